@tool
extends EditorPlugin


func _enter_tree() -> void:
	if "editor" not in OS.get_cmdline_user_args():
		return
	await EditorInterface.get_resource_filesystem().filesystem_changed
	for frame in 30:
		await get_tree().process_frame
	var test_case: Node = load("res://cases/editor.gd").new()
	add_child(test_case)
	var has_passed: bool = await test_case.run_tests()
	test_case.free()
	get_tree().quit(0 if has_passed else 1)
