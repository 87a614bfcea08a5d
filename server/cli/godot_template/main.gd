extends Node2D
## Plays GAME_NAME in this process, or with `godot -- HOST:PORT` on a server.

@onready var client: LockstepClient = $Client


func _ready() -> void:
	client.failed.connect(func(_error: Error, message: String) -> void: $Status.text = message)
	var arguments := OS.get_cmdline_user_args()
	if arguments:
		client.connect_to_server(arguments[0])
	else:
		client.play_locally()


func _process(_delta: float) -> void:
	if not client.is_in_room:
		return
	client.hold({
		"move_x": Input.get_axis("ui_left", "ui_right"),
		"move_y": Input.get_axis("ui_up", "ui_down"),
	})
	var avatar := client.find_owned("Player")
	if avatar:
		$Status.text = "Score: %d. Steer with the arrow keys." % client.read(avatar, "Player.score")
