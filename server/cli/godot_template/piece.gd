extends Node2D
## A player or a coin. LockstepEntities sets the two properties, and moves it.

var client: LockstepClient
var entity: int


func _draw() -> void:
	if client.has(entity, "Player"):
		var hue: float = 0.6 + client.read(entity, "Player.seat") * 0.38
		draw_circle(Vector2.ZERO, 17, Color.from_hsv(fposmod(hue, 1), 0.6, 1), true, -1, true)
	else:
		draw_circle(Vector2.ZERO, 9, Color.GOLD, true, -1, true)
