extends Node2D
## Plays skirmish: on the server that the command line names, or else in this process.

const TILES := ["1c3a36", "414f69", "4fa3b8", "4a3f2a", "27504a", "1d6fa5", "b03a3a"]
const HELP := "WASD runs, a click shoots, a right click fires a rocket, Space kicks, Shift dashes"
const EFFECT_SECONDS := 0.3

var _effects: Array[Dictionary] = []
var _headline := HELP

@onready var client: LockstepClient = $Client
@onready var bodies: LockstepEntities = $Bodies
@onready var tile: float = bodies.unit_size


func _ready() -> void:
	client.notice.connect(_on_notice)
	client.failed.connect(func(_error: Error, message: String) -> void: _headline = message)
	client.ended.connect(func(_result: Dictionary) -> void: _headline = "The match is over")
	var arguments := OS.get_cmdline_user_args()
	if arguments:
		client.connect_to_server(arguments[0])
	else:
		client.play_locally()


func _process(delta: float) -> void:
	$Hud/Status.text = _headline
	for effect in _effects:
		effect.life -= delta / EFFECT_SECONDS
	_effects = _effects.filter(func(effect: Dictionary) -> bool: return effect.life > 0)
	queue_redraw()
	if not client.is_in_room:
		return
	var hero: Node2D = bodies.nodes.get(client.find_owned("Hero"))
	if not hero:
		return
	if not $Terrain.texture:
		_show_map()
	$Camera.position = hero.position
	var turns := (get_global_mouse_position() - hero.position).angle() / TAU
	client.hold({
		"move_x": _axis(KEY_A, KEY_D),
		"move_y": _axis(KEY_W, KEY_S),
		"aim": posmod(roundi(turns * 65536), 65536),
		"fire": Input.is_mouse_button_pressed(MOUSE_BUTTON_LEFT),
		"rocket": Input.is_mouse_button_pressed(MOUSE_BUTTON_RIGHT),
		"dash": Input.is_physical_key_pressed(KEY_SHIFT),
		"kick": Input.is_physical_key_pressed(KEY_SPACE),
	})
	$Hud/Status.text = "Blue %d : %d Red\n" % client.read_global("Score.goals") + _headline


func _draw() -> void:
	for effect in _effects:
		if "to" in effect:
			var colour := Color(bodies.palette[effect.team].lightened(0.5), effect.life)
			draw_line(effect.from * tile, effect.to * tile, colour, 3, true)
		else:
			draw_circle(effect.at * tile, effect.radius * tile, Color(Color.ORANGE, effect.life / 2))


func _show_map() -> void:
	var map: Dictionary = client.read_global("Map")
	$Terrain.show_cells(map.tiles, map.width, tile, TILES)
	$Camera.limit_left = 0
	$Camera.limit_top = 0
	$Camera.limit_right = map.width * tile
	$Camera.limit_bottom = map.height * tile


func _axis(less: Key, more: Key) -> int:
	return int(Input.is_physical_key_pressed(more)) - int(Input.is_physical_key_pressed(less))


func _on_notice(type: String, fields: Dictionary, _tick: int) -> void:
	if type in ["Shot", "Blast"]:
		_effects.append(fields.merged({"life": 1.0}))
	elif type == "Kill":
		_headline = "{killer} shot {victim}".format(fields)
