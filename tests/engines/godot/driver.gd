extends SceneTree
## Runs a project's scene as a player would, with LOCKSTEP_KEYS held, until LOCKSTEP_UNTIL is true.
## Then it saves LOCKSTEP_PICTURE, if that is set, and prints `reached` and the value of LOCKSTEP_REPORT.
## Both expressions may use this script's variables.

const PATIENCE_SECONDS := 100

var client: LockstepClient
var entities: LockstepEntities
var notices := {} # How many of each type have come.
var tick := 0
var avatar: Node2D
var moved := Vector2.ZERO # How far the avatar's node has gone.

var _last: Variant = null


func _initialize() -> void:
	Engine.max_fps = 30
	create_timer(PATIENCE_SECONDS).timeout.connect(_give_up)
	var scene := OS.get_environment("LOCKSTEP_SCENE")
	change_scene_to_file(scene if scene else ProjectSettings.get_setting("application/run/main_scene"))
	await scene_changed
	for node in current_scene.get_children():
		client = node if node is LockstepClient else client
		entities = node if node is LockstepEntities else entities
	client.updated.connect(func(newest: int) -> void: tick = newest)
	client.notice.connect(func(type: String, ..._rest: Array) -> void: notices[type] = notices.get(type, 0) + 1)
	client.closed.connect(func(_error: Error, _message: String) -> void: quit(1))
	while not _evaluate("LOCKSTEP_UNTIL"):
		await process_frame
		_follow_avatar()
	if OS.has_environment("LOCKSTEP_PICTURE"):
		await RenderingServer.frame_post_draw
		root.get_texture().get_image().save_png(OS.get_environment("LOCKSTEP_PICTURE"))
	print("reached ", _evaluate("LOCKSTEP_REPORT"))
	quit()


## How many pixels of the window have this colour.
func pixels_of(colour: Color) -> int:
	var image := root.get_texture().get_image()
	image.convert(Image.FORMAT_RGBA8)
	var pixel := PackedByteArray([colour.r8, colour.g8, colour.b8, 255]).decode_s32(0)
	return image.get_data().to_int32_array().count(pixel)


func _give_up() -> void:
	print("gave up at tick %d, with %s" % [tick, _evaluate("LOCKSTEP_REPORT")])
	quit(1)


func _evaluate(variable: String) -> Variant:
	var expression := Expression.new()
	expression.parse(OS.get_environment(variable))
	return expression.execute([], self)


func _follow_avatar() -> void:
	var component := OS.get_environment("LOCKSTEP_AVATAR")
	if not component or not client.is_in_room:
		return
	avatar = entities.nodes.get(client.find_owned(component))
	if not avatar:
		return
	if _last == null:
		_press_keys()
	moved += avatar.position - (_last if _last != null else avatar.position)
	_last = avatar.position


func _press_keys() -> void:
	for key in OS.get_environment("LOCKSTEP_KEYS").split(" ", false):
		var event: InputEvent
		if key == "Mouse":
			event = InputEventMouseButton.new()
			event.button_index = MOUSE_BUTTON_LEFT
		else:
			event = InputEventKey.new()
			event.keycode = OS.find_keycode_from_string(key)
			event.physical_keycode = event.keycode
		event.pressed = true
		Input.parse_input_event(event)
