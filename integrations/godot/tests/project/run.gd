extends SceneTree
## Runs files of tests: `godot -s run.gd -- NAME[:FILTER]...` runs `cases/NAME.gd`.


func _initialize() -> void:
	await process_frame
	var has_passed := true
	for argument in OS.get_cmdline_user_args():
		var script: GDScript = load("res://cases/%s.gd" % argument.get_slice(":", 0))
		if script == null or not script.can_instantiate():
			has_passed = false
			continue
		var test_case: TestCase = script.new()
		root.add_child(test_case)
		has_passed = await test_case.run_tests(argument.get_slice(":", 1) if ":" in argument else "") and has_passed
		test_case.free()
	quit(0 if has_passed else 1)
