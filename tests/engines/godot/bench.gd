extends SceneTree
## bench.c in GDScript. It also times a call for each entity.

const COUNT := 10000


func _least_us(work: Callable, times: int) -> int:
	var least := 1 << 62
	for i in times:
		var start := Time.get_ticks_usec()
		work.call()
		least = mini(least, Time.get_ticks_usec() - start)
	return least


func _initialize() -> void:
	var client := LockstepClient.new()
	client.module = OS.get_cmdline_user_args()[0]
	client.stepped = true
	client.predict = false
	client.settings = {"units": 20000}
	client.interpolation_delay_ms = 50
	client.play_locally()
	client.step(20)
	var entities := client.entities("Position").slice(0, COUNT)
	var least := _least_us(client.interpolate_vectors.bind(entities, "Position.at"), 200)
	var sum := 0.0
	for place in client.interpolate_vectors(entities, "Position.at"):
		sum += place.x
	print("read %d %.3f %.3f" % [least, sum, client.get_status().render_tick])

	var one_by_one := func() -> void:
		for entity in entities:
			client.interpolate(entity, "Position.at")
	print("each ", _least_us(one_by_one, 20))
	client.free()
	quit()
