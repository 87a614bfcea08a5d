class_name LockstepEntities
extends Node
## Draws a client's entities: as an instance of a scene each, or all together in a [MultiMesh].
##
## It finds their positions, headings and colours by the game's hints. Instances become children of
## this node's parent. In 3D, the game's x and y are x and z.

## [param node] has been placed, and has the entity in its metadata [code]entity[/code].
signal spawned(entity: int, node: Node)
## [param node] is freed at the end of the frame.
signal despawned(entity: int, node: Node)

@export var client: LockstepClient
## Only entities that have this component are drawn. By default, all that have a position are.
@export var component := ""
## Its root gets the properties [code]client[/code] and [code]entity[/code], if its script has them.
@export var scene: PackedScene
## If it uses colours, each instance gets its entity's.
@export var multimesh: MultiMesh
## The length of one of the game's units, in pixels or metres.
@export var unit_size := 1.0
## The colours of the colour field's values, such as teams. A field hinted as a colour needs none.
@export var palette := PackedColorArray([Color("60a5fa"), Color("f87171")])

@export_group("Fields")
## A path that has an x and a y. Each path here replaces what the hints would choose.
@export var position_field := ""
@export var heading_field := ""
@export var colour_field := ""

## The scene's instances, by entity.
var nodes: Dictionary[int, Node] = {}

var _schema := {} # The one that `_look` was made for.
var _look := {}
var _shown := PackedInt64Array()


func _init() -> void:
	process_priority = -50 # After the client's poll, and before the nodes that follow an instance.


func _process(_delta: float) -> void:
	refresh()


func _exit_tree() -> void:
	_keep_only(PackedInt64Array())


## Brings the instances up to date. The node does this on every frame.
func refresh() -> void:
	if not client:
		return
	if not is_same(client.schema, _schema): # Another match reuses the ids.
		_keep_only(PackedInt64Array())
		_schema = client.schema
		_look = {}
	if _schema and not _look:
		_look = _read_hints()
	var entities: PackedInt64Array = []
	if _look.get("usable"):
		entities = client.entities(component if component else _look.x.get_slice(".", 0))
	if scene:
		_place_nodes(entities)
	if multimesh:
		_fill_multimesh(entities)


# The first component field that has this role, of `component` if that has one.
func _find(role: String, suffix := "") -> String:
	for type: String in ([component] if component in _schema else []) + _schema.keys():
		if _schema[type].role != "component":
			continue
		for path: String in _schema[type].fields:
			var hint: String = _schema[type].fields[path].hint
			if hint.get_slice(" ", 0) == role and path.ends_with(suffix):
				return type + "." + path
	return ""


func _hint_of(path: String) -> PackedStringArray:
	var fields: Dictionary = _schema.get(path.get_slice(".", 0), {}).get("fields", {})
	return fields.get(path.substr(path.find(".") + 1), {}).get("hint", "").split(" ")


func _divisor_of(path: String) -> float:
	for item in _hint_of(path):
		if item.begins_with("per=") and item.trim_prefix("per=").to_float() > 0:
			return item.trim_prefix("per=").to_float()
	return 1.0


func _read_hints() -> Dictionary:
	var pair := position_field if position_field else _find("position", ".x").trim_suffix(".x")
	if not pair and not _find("x"):
		pair = "Position"
	var look := {
		"x": pair + ".x" if pair else _find("x"),
		"y": pair + ".y" if pair else _find("y"),
		"heading": heading_field if heading_field else _find("heading"),
		"colour": colour_field if colour_field else _find("colour"),
	}
	if not look.colour:
		look.colour = _find("team")
	look.is_rgb = _hint_of(look.colour)[0] == "colour"
	look.per = _divisor_of(look.x)
	look.turn = _divisor_of(look.heading)
	# A trial read reports a wrong name once, and not on every frame.
	var trial: PackedInt64Array = [LockstepClient.NO_ENTITY]
	look.merge({"capacity": 1, "scale": 1.0})
	look.usable = not client._connection.instance_buffer(trial, look, palette).is_empty()
	if component and _schema.get(component, {}).get("role") != "component":
		client.entities(component)
		look.usable = false
	return look


func _keep_only(entities: PackedInt64Array) -> void:
	var kept := {}
	for entity in entities:
		kept[entity] = true
	for entity: int in nodes.keys():
		if entity not in kept:
			var node: Variant = nodes[entity]
			nodes.erase(entity)
			if is_instance_valid(node):
				despawned.emit(entity, node)
				node.queue_free()
	_shown = entities


func _place_nodes(entities: PackedInt64Array) -> void:
	if entities != _shown:
		_keep_only(entities)
	if entities.is_empty():
		return
	var places: PackedVector2Array = client._connection.interpolate_pairs(entities, _look.x, _look.y)
	var headings: PackedFloat32Array = []
	if _look.heading:
		headings = client.interpolate_floats(entities, _look.heading)
	var scale: float = unit_size / _look.per
	var radians: float = TAU / _look.turn
	for i in places.size():
		var entity := entities[i]
		var is_new := entity not in nodes
		if is_new:
			nodes[entity] = scene.instantiate()
		var node: Variant = nodes[entity]
		if not is_instance_valid(node): # Its own script has freed it.
			continue
		_place(node, places[i] * scale, headings[i] * radians if headings else NAN)
		if is_new:
			node.set_meta(&"entity", entity)
			node.set(&"entity", entity)
			node.set(&"client", client)
			get_parent().add_child(node)
			spawned.emit(entity, node)


func _place(node: Node, at: Vector2, angle: float) -> void:
	if at.is_finite() and node is Node3D:
		node.position = Vector3(at.x, node.position.y, at.y)
	elif at.is_finite() and (node is Node2D or node is Control):
		node.position = at
	if not is_nan(angle) and node is Node3D:
		node.rotation.y = -angle
	elif not is_nan(angle) and (node is Node2D or node is Control):
		node.rotation = angle


func _fill_multimesh(entities: PackedInt64Array) -> void:
	if entities.size() > multimesh.instance_count:
		multimesh.visible_instance_count = 0
		multimesh.instance_count = entities.size() + (entities.size() >> 3) # Resizing is slow.
	multimesh.visible_instance_count = entities.size()
	if entities.is_empty():
		return
	_look.scale = unit_size / _look.per
	_look.capacity = multimesh.instance_count
	_look.is_3d = multimesh.transform_format == MultiMesh.TRANSFORM_3D
	_look.use_colors = multimesh.use_colors
	_look.use_custom_data = multimesh.use_custom_data
	var colours := PackedColorArray() if _look.is_rgb else palette
	multimesh.buffer = client._connection.instance_buffer(entities, _look, colours)
	multimesh.emit_changed() # Or a MultiMeshInstance2D is culled by its old bounds.
