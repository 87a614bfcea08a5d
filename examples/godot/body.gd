extends Node2D
## A unit, a rocket or the ball. LockstepEntities sets the two properties, and moves it.

const TILE := 28.0
const TEAMS: Array[Color] = [Color("60a5fa"), Color("f87171")]

var client: LockstepClient
var entity: int


func _process(_delta: float) -> void:
	queue_redraw()


func _draw() -> void:
	if client.has(entity, "Unit"):
		_draw_unit(client.read(entity, "Unit"), client.read(entity, "Health"))
	elif client.has(entity, "Ball"):
		draw_circle(Vector2.ZERO, client.read(entity, "Ball.radius") * TILE, Color("fef9c3"), true, -1, true)
	elif client.has(entity, "Rocket"):
		draw_circle(Vector2.ZERO, 6, Color.ORANGE, true, -1, true)


func _draw_unit(unit: Dictionary, health: Dictionary) -> void:
	var radius: float = unit.radius * TILE
	var colour := TEAMS[unit.team]
	if client.has(entity, "Wreck"):
		draw_circle(Vector2.ZERO, radius, colour, false, 2, true)
		return
	draw_circle(Vector2.ZERO, radius, colour, true, -1, true)
	draw_line(Vector2.ZERO, Vector2(radius * 1.5, 0), colour.lightened(0.6), 4, true)
	draw_set_transform(Vector2.ZERO, -rotation) # The bar and the name stay upright.
	draw_rect(Rect2(-radius, radius + 4, 2 * radius * health.hp / health.full, 3), Color.LIME_GREEN)
	if client.has(entity, "Hero"):
		var label: String = client.read(entity, "Hero.name")
		draw_string(ThemeDB.fallback_font, Vector2(-80, -radius - 8), label, HORIZONTAL_ALIGNMENT_CENTER, 160, 14)
