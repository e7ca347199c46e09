@tool
class_name TestCase
extends Node3D
## The base of a file of tests. Each method whose name starts with `test_` is run with no children and an empty log.
## An error or a warning in Godot's log that no `expect_error` takes fails the test.

const TIMEOUT_MS := 300_000
## A `game` cave that takes little time to generate.
const SMALL_CAVE := {"size": Vector3(32, 16, 32), "voxel_size": 0.5, "seed": 3}
const TINY_CAVE := {"size": Vector3(16, 12, 16), "voxel_size": 0.5, "playable": false}


class ErrorRecorder:
	extends Logger

	var _messages: Array[String] = []
	var _mutex := Mutex.new()

	func _log_error(
		_function: String, _file: String, _line: int, code: String, rationale: String, _notifies_editor: bool,
		_type: int, _backtraces: Array[ScriptBacktrace]
	) -> void:
		_mutex.lock()
		_messages.append(code + " " + rationale)
		_mutex.unlock()

	func take_messages() -> Array[String]:
		_mutex.lock()
		var messages := _messages
		_messages = []
		_mutex.unlock()
		return messages


var _recorder := ErrorRecorder.new()
var _failure_count := 0


## Runs the tests whose names contain `filter`, and returns whether all passed.
func run_tests(filter := "") -> bool:
	OS.add_logger(_recorder)
	var test_count := 0
	for method: Dictionary in get_script().get_script_method_list():
		if not method.name.begins_with("test_") or (filter and filter not in method.name):
			continue
		var previous_failure_count := _failure_count
		await call(method.name)
		for child in get_children():
			child.free()
		await get_tree().process_frame
		check_equal(_recorder.take_messages(), [], "unexpected errors")
		print("%s ... %s" % [method.name, "ok" if _failure_count == previous_failure_count else "FAILED"])
		test_count += 1
	OS.remove_logger(_recorder)
	return test_count > 0 and _failure_count == 0


func check(condition: bool, description: String) -> bool:
	if not condition:
		_failure_count += 1
		print("  failed: ", description)
	return condition


func check_equal(actual: Variant, expected: Variant, description: String) -> bool:
	var is_equal: bool = typeof(actual) == typeof(expected) and actual == expected
	return is_equal or check(false, "%s: %s, expected %s" % [description, var_to_str(actual), var_to_str(expected)])


## Checks that an error has been logged since the last call, and that every message has each of `fragments`.
func expect_error(fragments: Array[String]) -> void:
	var messages := _recorder.take_messages()
	check(not messages.is_empty(), "nothing was logged, expected %s" % [fragments])
	for message in messages:
		check(fragments.all(message.contains), "logged %s, expected %s" % [message, fragments])


## Runs frames until `condition` is true. It sleeps in each, to leave the processors to the cave's threads.
func wait_until(condition: Callable, description: String) -> bool:
	var deadline := Time.get_ticks_msec() + TIMEOUT_MS
	while not condition.call():
		if Time.get_ticks_msec() > deadline:
			return check(false, "timeout: " + description)
		OS.delay_msec(5)
		await get_tree().process_frame
	return true


func wait_until_idle(cave: SpeleoCave) -> void:
	await wait_until(func() -> bool: return not cave.is_busy(), "the cave is idle")
	await get_tree().process_frame


func add_cave(parameters: Dictionary, backend := "cpu") -> SpeleoCave:
	var cave := SpeleoCave.new()
	cave.backend = backend
	cave.set("parameters", parameters)
	add_child(cave)
	return cave


func generate_cave(parameters: Dictionary, backend := "cpu") -> SpeleoCave:
	var cave := add_cave(parameters, backend)
	await wait_until_idle(cave)
	return cave


## Returns an array that gets the arguments of each emission of `source`.
func record_signal(source: Signal) -> Array[Array]:
	var emissions: Array[Array] = []
	source.connect(func(...arguments: Array) -> void: emissions.append(arguments))
	return emissions


func list_nodes(root: Node, type: String) -> Array[Node]:
	return root.find_children("*", type, true, false)


func list_meshes(root: Node) -> Array:
	return list_nodes(root, "MeshInstance3D").map(func(node: MeshInstance3D) -> Mesh: return node.mesh)


func write_file(path: String, text: String) -> void:
	DirAccess.make_dir_recursive_absolute(path.get_base_dir())
	FileAccess.open(path, FileAccess.WRITE).store_string(text)
