extends SceneTree
## The addon's features, in stepped local matches. It runs each function whose name starts with
## `test_`, and prints `passed NAME` for one that reaches its end with no mismatch.

const SKIRMISH := "res://games/skirmish"

var client: LockstepClient
var world: Node
var heard: Array[Array] = []
var agreed: bool


func _process(_delta: float) -> bool:
	for method in get_method_list():
		if method.name.begins_with("test_"):
			world = Node.new()
			root.add_child(world)
			client = LockstepClient.new()
			client.stepped = true
			world.add_child(client)
			heard = []
			agreed = true
			if call(method.name) and agreed:
				print("passed ", method.name)
			world.free()
	return true


func same(got: Variant, wanted: Variant) -> void:
	if typeof(got) != typeof(wanted) or got != wanted:
		agreed = false
		push_error("got %s, and not %s" % [var_to_str(got), var_to_str(wanted)])


func near(got: Vector2, wanted: Vector2) -> void:
	same(got if got.distance_to(wanted) > 0.001 else wanted, wanted)


func failed_with(error: Error, cause: String) -> void:
	same(client.last_error, error)
	same(cause if cause in client.last_error_message else client.last_error_message, cause)
	client.last_error = OK


func start(module: String, ticks := 3) -> void:
	client.module = module
	same(client.play_locally(), OK)
	same(client.step(ticks), OK)


func listen(to: Signal) -> void:
	to.connect(func(...arguments: Array) -> void: heard.append([to.get_name()] + arguments))


func add_entities() -> LockstepEntities:
	var entities := LockstepEntities.new()
	entities.client = client
	world.add_child(entities)
	return entities


func scene_of(node: Node) -> PackedScene:
	var scene := PackedScene.new()
	scene.pack(node)
	node.free()
	return scene


func test_every_kind_of_field_goes_out_and_comes_back() -> bool:
	start("res://games/echo")
	listen(client.notice)
	var sent := {
		"flag": true, "tiny": -128, "word": 1000, "wide": 0xffffffff, "huge": -(1 << 62) - 1,
		"mask": -1, "ratio": -1.25, "single": 0.5, "twice": 0.1, "who": 0, "mood": 2,
		"at": Vector2(3.5, -2), "label": "héllo", "both": [-1, 2],
		"bytes": PackedByteArray([1, 255]), "pairs": [{"low": -3, "high": 4}, {"low": 5, "high": 6}],
	}
	same(client.order("Say", {"load": sent}), 1)
	same(client.order("Say", {load = {mood = "cross", tiny = 1.6, at = Vector2i(1, 2)}}), 2)
	client.step(2)
	same(heard.size(), 2)
	same(heard[0].slice(1, 3), ["Said", {"load": sent}])
	var second: Dictionary = heard[1][2].load
	same([second.mood, second.tiny, second.at, second.word], [1, 2, Vector2(1, 2), 7])
	same(client.enum_names("Say.load.mood"), PackedStringArray(["calm", "cross", "sleepy"]))
	same(client.get_status().orders_applied, 2)
	return true


func test_a_value_that_does_not_fit_is_refused_by_name() -> bool:
	start("res://games/echo")
	for case: Array in [
		[{"tiny": 128}, "`Say.load.tiny` takes a number in its range"],
		[{"wide": -1}, "in its range"], [{"ratio": 40000}, "in its range"],
		[{"huge": 1e30}, "in its range"], [{"flag": 2}, "in its range"], [{"word": 1001}, "word"],
		[{"twice": NAN}, "takes a number"], [{"tiny": "3"}, "takes a number"],
		[{"tiny": null}, "takes a number"], [{"mood": "glad"}, "its enum's names"],
		[{"at": 1}, "takes a Vector2"], [{"label": "nine long"}, "at most 8 bytes"],
		[{"label": 5}, "takes a String"], [{"bytes": [1, 2, 3, 4]}, "at most 3 items"],
		[{"both": {}}, "takes an Array"], [{"pairs": [{"mid": 1}]}, "has no field `mid`"],
	]:
		same(client.order("Say", {"load": case[0]}), 0)
		failed_with(ERR_INVALID_PARAMETER, case[1])
	same(client.order("Said"), 0)
	failed_with(ERR_INVALID_PARAMETER, "not as order")
	same(client.hold({}), ERR_INVALID_PARAMETER)
	failed_with(ERR_INVALID_PARAMETER, "no held input")
	same(client.order("Say"), 1)
	return true


func test_misuse_is_an_error_and_never_a_crash() -> bool:
	same([client.entities(), client.read(1, "A.b"), client.state], [PackedInt64Array(), null, 6])
	failed_with(ERR_INVALID_PARAMETER, "has not joined")
	same(client.step(), ERR_INVALID_PARAMETER)
	same([client.set_area(Rect2()), client.choose_view(0)], [ERR_UNCONFIGURED, ERR_UNCONFIGURED])
	same(client.play_locally(), ERR_UNCONFIGURED)
	client.module = "res://games/absent"
	same(client.play_locally(), ERR_CANT_OPEN)
	client.module = SKIRMISH
	same(client.play_replay("res://absent.lsrec"), ERR_FILE_NOT_FOUND)
	same(client.play_replay("res://project.godot") != OK, true)
	client.bots = -1
	same(client.play_locally(), ERR_INVALID_PARAMETER)
	failed_with(ERR_INVALID_PARAMETER, "`bots` is -1")
	client.bots = 0
	start(SKIRMISH)
	var all := client.entities()
	for path: String in ["", ".", "Position.", "Position.at.x.y", "Nothing", "x".repeat(5000)]:
		same([client.read(all[0], path), client.interpolate(all[0], path)], [null, null])
		same(client.interpolate_floats(all, path), PackedFloat32Array())
		failed_with(ERR_DOES_NOT_EXIST, "has no")
	same(client.interpolate(all[0], "Hero.name"), null)
	failed_with(ERR_INVALID_PARAMETER, "not a single number")
	same(client.read_ints(all, "Position.at.x"), PackedInt64Array())
	failed_with(ERR_INVALID_PARAMETER, "not an integer")
	same(client.read(all[0], "Score"), null)
	failed_with(ERR_INVALID_PARAMETER, "not a component")
	same(client.read_global("Position"), null)
	failed_with(ERR_INVALID_PARAMETER, "not a singleton")
	same([client.step(-1), client.choose_view(1 << 40), client.set_area(Rect2(0, 0, -1, NAN))],
		[ERR_INVALID_PARAMETER, ERR_INVALID_PARAMETER, ERR_INVALID_PARAMETER])
	same([client.read(-1, "Position"), client.get_seat(-1), client.get_seat(256)], [null, {}, {}])
	same(is_nan(client.interpolate_vectors([-1], "Position.at")[0].x), true)
	return true


func test_a_handler_may_start_another_match_but_not_step() -> bool:
	start("res://games/scouts")
	var restart := func(_tick: int) -> void:
		same(client.step(), ERR_BUSY)
		client.module = "res://games/echo"
		same(client.play_locally(), OK)
	client.updated.connect(restart, CONNECT_ONE_SHOT)
	client.step(5)
	client.step(2)
	same([client.get_status().game, client.state], ["echo", LockstepClient.State.RUNNING])
	return true


func test_a_simulating_client_predicts_a_shot_that_is_then_confirmed() -> bool:
	client.simulate = true
	client.lag_ms = 200
	listen(client.predicted_notice)
	start(SKIRMISH, 90)
	client.hold({"fire": true})
	client.step(30)
	var stages := heard.filter(func(each: Array) -> bool: return each[1] == heard[0][1])
	same(stages.map(func(each: Array) -> int: return each[2]), [0, 1])
	same([stages[0][3], client.get_stats().desyncs], ["Shot", 0])
	return true


func test_a_local_match_takes_its_options_and_its_recording_replays() -> bool:
	var file := FileAccess.open("user://second.json", FileAccess.WRITE)
	file.store_string('{"gap": 20, "noise": [4, 5]}')
	file.close()
	client.data_files = {"Course": "user://second.json"}
	client.settings = {"sight": 2}
	client.join_value = {"password": 9}
	client.team = 0
	client.bots = 1
	client.player_name = "Zoë"
	client.record_path = "res://match.lsrec"
	for each: Signal in [client.joined, client.entity_entered, client.ended, client.closed]:
		listen(each)
	start("res://games/scouts")
	var own := client.find_owned("Scout")
	same(heard, [[&"joined"], [&"entity_entered", own]] as Array[Array])
	same([client.player, client.get_seat(0)], [0, {"name": "Zoë", "team": 0}])
	same([client.read(own, "Scout.password"), client.read_global("Course.noise")], [9, [4, 5]])
	client.hold({"move": 1})
	client.order("Shout", {"word": 3})
	client.step(4)
	same(client.read(own, "Scout.x"), 4)
	client.pause_match(true)
	client.step(2)
	same([client.state, client.read(own, "Scout.x")], [LockstepClient.State.PAUSED, 4])
	client.pause_match(false)
	same(client.change_setting("sight", 50), OK)
	client.step(3)
	same([client.read_global("Rules.sight"), client.entities("Scout").size()], [50, 2])
	heard = []
	same(client.end_match(), OK)
	client.step(2)
	same(heard, [[&"ended", {"shouts": 1}], [&"closed", OK, ""]] as Array[Array])

	for path in ["res://match.lsrec", ProjectSettings.globalize_path("res://match.lsrec")]:
		same(client.play_replay(path), OK)
		client.step(1)
		client.set_replay_speed(0)
		client.seek_replay(5)
		client.step(2)
		same([client.get_status().tick, client.entities().size()], [5, 2])
		same(client.get_status().last_tick > 5, true)
		heard = []
		var on_left := func(entity: int, destroyed: bool) -> void:
			heard.append([client.read(entity, "Scout.seat"), destroyed])
		client.entity_left.connect(on_left)
		client.choose_view(1)
		client.step(2)
		client.entity_left.disconnect(on_left)
		same(client.read_ints(client.entities(), "Scout.seat"), PackedInt64Array([1]))
		same([0, false] in heard, true)
	return true


func test_prediction_shows_an_input_before_the_server_confirms_it() -> bool:
	for predicts: bool in [true, false]:
		client.predict = predicts
		client.lag_ms = 200
		start("res://games/scouts", 60)
		var own := client.find_owned("Scout")
		client.hold({"move": 1})
		client.step(4)
		same([client.read(own, "Scout.x") > 0, client.is_predicted(own)], [predicts, predicts])
		same(client.read_confirmed(own, "Scout.x"), 0)
	return true


func test_an_area_limits_what_is_sent() -> bool:
	client.predict = false
	start("res://games/armies")
	var whole := client.entities().size()
	var places := client.interpolate_vectors(client.entities(), "Position.at")
	var area := Rect2(places[0] - Vector2(4, 4), Vector2(8, 8))
	same(client.set_area(area), OK)
	client.step(5)
	same([client.entities().size() > 0, client.entities().size() * 2 < whole], [true, true])
	same(client.get_status().area_sampling, 1)
	client.clear_area()
	client.step(5)
	same(client.entities().size() >= whole, true)
	return true


func test_each_entity_has_an_instance_while_it_is_in_view() -> bool:
	var flat := add_entities()
	flat.scene = scene_of(Node2D.new())
	flat.unit_size = 10
	flat.component = "Rocket"
	var solid := add_entities()
	solid.scene = scene_of(Node3D.new())
	listen(flat.spawned)
	listen(flat.despawned)
	start(SKIRMISH)
	client.hold({"rocket": true, "aim": 8192})
	client.step(2)
	client.hold({})
	flat.refresh()
	solid.refresh()
	var rocket := client.entities("Rocket")[0]
	var node: Node2D = flat.nodes[rocket]
	near(node.position, client.interpolate(rocket, "Position.at") * 10)
	near(Vector2.from_angle(node.rotation), Vector2.ONE.normalized())
	same([node.get_parent(), node.get_meta("entity")], [world, rocket])
	same(solid.nodes.size(), client.entities("Position").size())
	var place: Vector3 = solid.nodes[rocket].position
	near(Vector2(place.x, place.z), node.position / 10)
	client.step(90)
	flat.refresh()
	same([heard[0], [&"despawned", rocket, node] in heard], [[&"spawned", rocket, node], true])
	same(node.is_queued_for_deletion(), true)

	var wrong := add_entities()
	wrong.position_field = "Position.place"
	wrong.refresh()
	failed_with(ERR_DOES_NOT_EXIST, "has no field `place`")
	wrong.refresh()
	same(client.last_error, OK)
	return true


func test_a_multimesh_gets_each_place_heading_and_colour() -> bool:
	start(SKIRMISH, 100)
	var units := client.entities("Unit")
	for format: MultiMesh.TransformFormat in [MultiMesh.TRANSFORM_2D, MultiMesh.TRANSFORM_3D]:
		var crowd := add_entities()
		crowd.component = "Unit"
		crowd.unit_size = 2
		crowd.colour_field = "Unit.kind"
		crowd.palette = [Color.RED, Color.GREEN, Color.BLUE, Color.WHITE]
		crowd.multimesh = MultiMesh.new()
		crowd.multimesh.transform_format = format
		crowd.multimesh.use_colors = true
		crowd.multimesh.use_custom_data = format == MultiMesh.TRANSFORM_3D
		crowd.refresh()
		same(crowd.multimesh.visible_instance_count, units.size())
		for i in units.size():
			var pose: Transform2D
			if format == MultiMesh.TRANSFORM_2D:
				pose = crowd.multimesh.get_instance_transform_2d(i)
			else:
				var solid := crowd.multimesh.get_instance_transform(i)
				pose.origin = Vector2(solid.origin.x, solid.origin.z)
				pose.x = Vector2(solid.basis.x.x, solid.basis.x.z)
			near(pose.origin, client.interpolate(units[i], "Position.at") * 2)
			near(pose.x, Vector2.from_angle(client.interpolate(units[i], "Intent.facing") * TAU / 256))
			same(crowd.multimesh.get_instance_color(i), crowd.palette[client.read(units[i], "Unit.kind")])
	return true
