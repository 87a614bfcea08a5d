class_name LockstepClient
extends Node
## A player or a spectator in a Lockstep match: on a server, in this process, or in a recording.
##
## An entity is an [int]. A field is named by its path, such as [code]"Position.at.x"[/code], and a
## shorter path gives all that lies under it. A call that fails pushes an error, emits
## [signal failed], and returns its [enum Error] or else an empty value.

## The room let this client in, at first or after a reconnect. Reads and inputs work from here on.
## The match's data, such as its map, has come by the first [signal updated].
signal joined
signal state_changed(state: State)
## The client's copy of the world has reached another tick.
signal updated(tick: int)
signal entity_entered(entity: int)
## The entity died, or else went out of view. Its last values can be read during the signal.
signal entity_left(entity: int, destroyed: bool)
## A one-off event from the game. It comes once, as soon as it is predicted or confirmed.
signal notice(type: String, fields: Dictionary, tick: int)
## A predicted notice comes here too, and again with the same [param id] once the server has ruled.
signal predicted_notice(id: int, stage: Stage, type: String, fields: Dictionary, tick: int)
## The server turned something down, and the match goes on.
signal warned(text: String)
## The match is over. [param result] is empty if the game declares none.
signal ended(result: Dictionary)
## The client has stopped for good: with [constant OK] after the end or [method leave].
signal closed(error: Error, message: String)
## A call failed, or the client was refused or lost.
signal failed(error: Error, message: String)

enum State { CONNECTING, WAITING, RUNNING, PAUSED, RECONNECTING, ENDED, CLOSED }
enum Stage { PREDICTED, CONFIRMED, CANCELLED }

const NO_ENTITY := 0
const VIEW_PUBLIC := -1
const VIEW_ALL := -2

@export var player_name := ""
@export var spectate := false
## The game's compiled rules, without the file's extension. Prediction, local play and replays need
## them. An exported game looks for a [code]res://[/code] module beside its executable.
@export var module := ""
## Run ahead of the server, so that inputs show at once. It does nothing without a [member module].
@export var predict := true
## Receive inputs in place of state, and run the whole game here.
@export var simulate := false

@export_group("Server")
@export var token := ""
## 64 hex digits. If it is empty, any key is trusted, an interceptor's too.
@export var server_key := ""
## With this or a [member module], a room that runs other rules refuses the client.
@export var game_name := ""
@export var rules_version := 0
@export var connect_timeout_ms := 10000
## 0 never tries to reconnect.
@export var reconnect_timeout_ms := 60000
## In [code]lockstep replay[/code], ask for a timeline that nobody else steers.
@export var own_timeline := false

@export_group("Timing")
## In this group, 0 is the library's default.
@export var interpolation_delay_ms := 0
@export var max_prediction_ms := 0
@export var input_delay_ms := 0
@export var smoothing_ms := 0

@export_group("Bad link")
## Added to the round trip, to feel how the game plays on such a link.
@export var lag_ms := 0
@export var jitter_ms := 0
@export_range(0, 1) var loss := 0.0

@export_group("Local play")
@export var match_seed := 1
## The settings to change, by name.
@export var settings := {}
## The path of a file for each data type that is not to have the game's default, by the type's name.
@export var data_files := {}
@export var bots := 0
## -1 takes the game's default.
@export var team := -1
## The fields of the game's join value.
@export var join_value := {}
## 0 sets no limit.
@export var last_tick := 0
## A recording to make, which must not exist.
@export var record_path := ""
## Time passes only in [method step].
@export var stepped := false

## What [method get_resume_token] gave an earlier client, whose seat this one takes.
var resume_token := ""
var state := State.CLOSED
## The seat, or -1 for a spectator and before the join.
var player := -1
## Each type's [code]role[/code] and [code]fields[/code] by its name, from the join on. A field has
## its [code]hint[/code], [code]is_owner[/code], [code]least[/code], [code]most[/code] and
## [code]capacity[/code], under its path.
var schema := {}
var last_error: Error = OK
var last_error_message := ""
## Whether the client has joined and is still open, so that it takes inputs.
var is_in_room: bool:
	get:
		return state in [State.WAITING, State.RUNNING, State.PAUSED]

var _connection := _new_connection()
var _is_open := false
var _is_polling := false


func _init() -> void:
	process_priority = -100 # Other nodes read what this frame's poll brought.
	process_mode = PROCESS_MODE_ALWAYS # A client that is not polled loses its seat.


func _process(_delta: float) -> void:
	poll()


## Starts to connect to [code]host[/code], [code]host:port[/code] or [code]host:port/room[/code].
func connect_to_server(address: String) -> Error:
	return _open({"address": address})


## Starts a match of [member module] inside this process, and joins it.
func play_locally() -> Error:
	var options := {
		"seed": match_seed,
		"settings": JSON.stringify(settings, "", false, true) if settings else "",
		"bots": bots,
		"last_tick": last_tick,
		"record_path": ProjectSettings.globalize_path(record_path),
		"team_from_1": team + 1,
		"join_value": JSON.stringify(join_value, "", false, true) if join_value else "",
	}
	var contents := {}
	for type: String in data_files:
		var path: String = data_files[type]
		if not FileAccess.file_exists(path):
			return _fail(ERR_FILE_NOT_FOUND, "%s: there is no such data file" % path)
		contents[type] = FileAccess.get_file_as_bytes(path)
	return _open(options, contents)


## Plays a recording of [member module], as a spectator.
func play_replay(path: String) -> Error:
	if not FileAccess.file_exists(path):
		return _fail(ERR_FILE_NOT_FOUND, "%s: there is no such recording" % path)
	if path.begins_with("res://"): # An exported game has it only in its pack.
		return _open({"replay_bytes": FileAccess.get_file_as_bytes(path)}, {})
	return _open({"replay_path": ProjectSettings.globalize_path(path)}, {})


## Gives up the seat. [signal closed] follows within a second.
func leave() -> void:
	_connection.leave()


## Receives, sends and emits signals. The node does this on every frame while it is in the tree.
func poll() -> void:
	if not _is_open or _is_polling:
		return
	var connection := _connection # A signal's handler may start another match.
	_is_polling = true
	var end: Variant = connection.poll()
	_is_polling = false
	if connection != _connection:
		return
	_is_open = end == null
	_follow_state()
	if end != null and connection == _connection:
		if end[0] != OK:
			_fail(end[0], end[1])
		closed.emit(end[0], end[1])


## Holds these fields of the game's input until the next call. The others take their defaults.
func hold(fields: Dictionary) -> Error:
	return _outcome(_connection.hold(fields))


## Sends an order, which is applied exactly once. Returns its sequence number, or 0.
func order(type: String, fields := {}) -> int:
	return _connection.order(type, fields)


## Asks only for the entities in this box, in the game's units. With a [param most] above 0, a box
## that holds more gives an even sample.
func set_area(area: Rect2, most := 0) -> Error:
	if not _is_open:
		return _fail(ERR_UNCONFIGURED, "start a match before setting its area")
	return _outcome(
		_connection.set_area(area.position.x, area.position.y, area.end.x, area.end.y, most)
	)


func clear_area() -> void:
	_connection.clear_area()


## A spectator sees what a seat sees, or [constant VIEW_PUBLIC] or [constant VIEW_ALL].
func choose_view(view: int) -> Error:
	if not _is_open:
		return _fail(ERR_UNCONFIGURED, "start a match before choosing its view")
	return _outcome(_connection.choose_view(view))


## The entities in view, or those of them that have [param component].
func entities(component := "") -> PackedInt64Array:
	return _connection.entities(component)


## An entity of this player's that has [param component], or [constant NO_ENTITY].
func find_owned(component: String) -> int:
	var candidates := entities(component)
	for type: String in schema:
		if schema[type].role != "component":
			continue
		for path: String in schema[type].fields:
			if not schema[type].fields[path].is_owner:
				continue
			var owners := read_ints(candidates, type + "." + path)
			for i in owners.size():
				if owners[i] == player and has(candidates[i], type):
					return candidates[i]
	return NO_ENTITY


func has(entity: int, component: String) -> bool:
	return _connection.has(entity, component)


## False where the component is missing or disabled.
func is_enabled(entity: int, component: String) -> bool:
	return _connection.is_enabled(entity, component)


func is_predicted(entity: int) -> bool:
	return _connection.is_predicted(entity)


## The newest value, which is the predicted one if there is one. Null if the entity lacks it.
func read(entity: int, path: String) -> Variant:
	return _connection.read(entity, path)


## The value that the server last sent.
func read_confirmed(entity: int, path: String) -> Variant:
	return _connection.read_confirmed(entity, path)


## Reads a singleton, the settings, a data type or the result. Null until it has arrived.
func read_global(path: String) -> Variant:
	return _connection.read_global(path)


## The value to draw in this frame: a [Vector2] for what has an x and a y, and otherwise a [float].
## Null if the entity lacks it.
func interpolate(entity: int, path: String) -> Variant:
	return _connection.interpolate(entity, path)


## [method interpolate] for many entities in one call. One that lacks the component gets NAN.
func interpolate_vectors(of: PackedInt64Array, path: String) -> PackedVector2Array:
	return _connection.interpolate_pairs(of, path + ".x", path + ".y")


func interpolate_floats(of: PackedInt64Array, path: String) -> PackedFloat32Array:
	return _connection.interpolate_floats(of, path)


## The newest values of an integer, enum, bool or entity field. One that lacks the component gets 0.
func read_ints(of: PackedInt64Array, path: String) -> PackedInt64Array:
	return _connection.read_ints(of, path)


## The names of an enum field's values, from 0.
func enum_names(path: String) -> PackedStringArray:
	return _connection.enum_names(path).split(" ", false)


## The seat's [code]name[/code] and [code]team[/code], or nothing if it is empty.
func get_seat(seat: int) -> Dictionary:
	return _connection.seat(seat)


## [code]tick exact render_tick tick_rate_hz room game rules_version hints server_key
## orders_applied area_sampling[/code], and for local play [code]last_tick diverged[/code].
func get_status() -> Dictionary:
	return _connection.status()


## [code]round_trip_ms jitter_ms loss reconnects bytes_received bytes_sent view_mismatches desyncs
## predicting predicted_tick steps rollbacks corrections[/code].
func get_stats() -> Dictionary:
	return _connection.stats()


## A secret that returns to this seat while the server holds it. Empty until the join is recorded.
func get_resume_token() -> String:
	return _connection.resume_token()


## What the server has confirmed, as [code]lockstep dump --view[/code] prints it.
func get_view_json() -> String:
	return _connection.view_json()


## 0 pauses.
func set_replay_speed(speed: float) -> void:
	_connection.replay_speed(speed)


func seek_replay(tick: int) -> void:
	_connection.replay_seek(tick)


## Lets this many ticks pass in a [member stepped] match or replay.
func step(ticks := 1) -> Error:
	if _is_polling:
		return _fail(ERR_BUSY, "a signal's handler may not step the match")
	var connection := _connection
	_is_polling = true
	var outcome := _outcome(connection.step(ticks))
	_is_polling = false
	poll()
	return outcome


func pause_match(paused: bool) -> Error:
	return _outcome(_connection.pause_match(paused))


## Changes a setting of a local match from the next tick on.
func change_setting(key: String, value: Variant) -> Error:
	var text: String = value if value is String else JSON.stringify(value, "", false, true)
	return _outcome(_connection.change_setting(key, text))


## Ends a local match, and completes its recording.
func end_match() -> Error:
	return _outcome(_connection.end_match())


func _new_connection() -> LockstepConnection:
	var connection := LockstepConnection.new()
	connection.listen(_on_event.bind(connection.get_instance_id()))
	return connection


# With `files`, which holds each data file's bytes by its type, the match is a local one.
func _open(options: Dictionary, files: Variant = null) -> Error:
	for option: String in [
		"player_name", "spectate", "predict", "simulate", "token", "server_key", "resume_token",
		"game_name", "rules_version", "connect_timeout_ms", "reconnect_timeout_ms", "own_timeline",
		"interpolation_delay_ms", "max_prediction_ms", "input_delay_ms", "smoothing_ms", "lag_ms",
		"jitter_ms", "loss", "stepped"
	]:
		options[option] = get(option)
	var connection := _new_connection()
	_connection = connection
	_is_open = false
	schema = {}
	player = -1
	state = State.CLOSED
	if not module and (simulate or files != null):
		return _fail(ERR_UNCONFIGURED, "set `module` to the game's compiled rules first")
	if (
		(module and not connection.load_module(_module_file()))
		or (files != null and not connection.create_match(options, files))
		or not connection.open(options)
	):
		return last_error
	_is_open = true
	_follow_state()
	return OK


func _module_file() -> String:
	var file := module.trim_suffix(".so").trim_suffix(".dll")
	file += ".dll" if OS.has_feature("windows") else ".so"
	if file.begins_with("res://") and OS.has_feature("template"):
		return OS.get_executable_path().get_base_dir().path_join(file.get_file())
	return ProjectSettings.globalize_path(file)


func _follow_state() -> void:
	var now: State = _connection.state()
	if now == state:
		return
	state = now
	var result: Variant = null
	for type: String in schema if now == State.ENDED else {}:
		if schema[type].role == "result":
			result = read_global(type)
	state_changed.emit(now)
	if now == State.ENDED:
		ended.emit(result if result else {})


func _on_event(event: String, arguments: Array, source: int) -> void:
	if source != _connection.get_instance_id():
		return
	if event == "failed":
		_fail(arguments[0], arguments[1])
		return
	if event == "joined":
		player = _connection.player()
		if not schema:
			schema = _connection.schema()
	emit_signal.callv([event] + arguments)


func _outcome(succeeded: bool) -> Error:
	return OK if succeeded else last_error


func _fail(error: Error, message: String) -> Error:
	last_error = error
	last_error_message = message
	push_error("Lockstep: " + message)
	failed.emit(error, message)
	return error
