extends SceneTree
## Quits with one cave in the tree and one just freed, both generating. The argument is the delay, in milliseconds.


func _initialize() -> void:
	var caves: Array[SpeleoCave] = [SpeleoCave.new(), SpeleoCave.new()]
	caves[1].backend = "cpu"
	for cave in caves:
		root.add_child(cave)
	var end_time := Time.get_ticks_msec() + int(OS.get_cmdline_user_args()[0])
	while Time.get_ticks_msec() < end_time:
		OS.delay_msec(5)
		await process_frame
	var is_busy := caves[0].is_busy() and caves[1].is_busy()
	caves[1].free()
	print("quitting while generating ... ", "ok" if is_busy else "FAILED")
	quit(0 if is_busy else 1)
