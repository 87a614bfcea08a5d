extends SceneTree
## The player of tests/engines/scenario.py.

var client := LockstepClient.new()
var case := OS.get_environment("LOCKSTEP_CASE")
var joins := 0
var ticks_since_join := 0
var start: Variant = null
var said := {}


func _initialize() -> void:
	Engine.max_fps = 60
	root.add_child(client)
	client.player_name = "engine"
	client.module = OS.get_environment("LOCKSTEP_MODULE")
	client.token = OS.get_environment("LOCKSTEP_TOKEN")
	client.lag_ms = OS.get_environment("LOCKSTEP_LAG_MS").to_int()
	client.connect_timeout_ms = 60000
	client.joined.connect(_on_joined)
	client.updated.connect(func(_tick: int) -> void: ticks_since_join += 1)
	client.notice.connect(_on_notice)
	client.state_changed.connect(_on_state_changed)
	client.closed.connect(_finish)
	var error := client.connect_to_server(OS.get_environment("LOCKSTEP_ADDRESS"))
	if error:
		_finish(error, client.last_error_message)


func _process(_delta: float) -> bool:
	if case != "play" or not client.is_in_room or "view" in said:
		return false
	client.hold({"move_x": 1, "fire": true})
	var at: Variant = client.interpolate(client.find_owned("Hero"), "Position.at")
	if start == null:
		start = at
	elif at != null and at.distance_to(start) >= 1:
		_say_once("moved")
	if joins >= 2 and ticks_since_join >= 30 and client.get_status().exact:
		var stats := client.get_stats()
		print("predicting ", stats.steps if stats.predicting else 0)
		print("round_trip ", stats.round_trip_ms)
		_say_once("view", client.get_view_json())
		client.leave()
	return false


func _say_once(word: String, rest := "") -> void:
	if word not in said:
		said[word] = true
		print(word, " ", rest)


func _on_joined() -> void:
	print("joined")
	joins += 1
	ticks_since_join = 0
	if case == "unknown_field":
		client.read(LockstepClient.NO_ENTITY, "Position.altitude")
		_finish(client.last_error, client.last_error_message)


func _on_notice(type: String, fields: Dictionary, _tick: int) -> void:
	if type == "Shot" and fields.team == 0:
		_say_once("shot")


func _on_state_changed(state: LockstepClient.State) -> void:
	if state == LockstepClient.State.RECONNECTING:
		print("reconnecting")


func _finish(error: Error, message: String) -> void:
	if error:
		print("error ", error_string(error).replace(" ", "_"), " ", message)
	quit()
