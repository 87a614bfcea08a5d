extends Node2D
## Draws armies in one MultiMesh. It watches the server that the command line names, or else plays
## in this process, where a click rallies the units near it.

const GRID := 64
const GROUND := ["27402f", "1a3324", "5b6472"]

var _cell_size := 0.0

@onready var client: LockstepClient = $Client


func _ready() -> void:
	client.failed.connect(func(_error: Error, message: String) -> void: $Hud/Status.text = message)
	var arguments := OS.get_cmdline_user_args()
	client.spectate = not arguments.is_empty()
	if arguments:
		client.connect_to_server(arguments[0])
	else:
		client.play_locally()


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventMouseButton and event.pressed and _cell_size and not client.spectate:
		var cell := (get_global_mouse_position() / _cell_size).floor().clampf(0, GRID - 1)
		client.order("Rally", {"column": cell.x, "row": cell.y})


func _process(_delta: float) -> void:
	if not client.is_in_room:
		return
	var units: int = $Units.multimesh.visible_instance_count
	$Hud/Status.text = "Tick %d\n%d units" % [client.get_status().tick, units]
	var map: Variant = null if _cell_size else client.read_global("Map")
	if not map:
		return
	_cell_size = map.cell_size
	$Terrain.show_cells(map.ground, GRID, _cell_size, GROUND)
	$Camera.position = Vector2.ONE * GRID * _cell_size / 2
	$Camera.zoom = Vector2.ONE * get_viewport_rect().size.y / (GRID * _cell_size)
