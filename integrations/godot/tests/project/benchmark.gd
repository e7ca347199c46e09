extends SceneTree
## Prints the cave's share of the main thread, and the resident memory over many regenerations.
## The arguments select among `regenerate`, `dig`, `stream` and `memory`.

## The sleep in each frame, which stands for the rest of a game.
const FRAME_DELAY_MS := 8
const REGENERATION_COUNT := 3
const DIG_COUNT := 20
const STREAMED_REGION_COUNT := 3
const MEMORY_REGENERATION_COUNT := 200

var start_time_ms := 0.0
## The cave's CPU time in each frame.
var frame_times_ms: Array[float] = []


## Calls a function in each frame, before or after the cave, whose priority is 0.
class Probe:
	extends Node

	var callback: Callable

	func _init(priority: int, function: Callable) -> void:
		process_priority = priority
		callback = function

	func _process(_delta: float) -> void:
		callback.call()


func get_cpu_time_ms() -> float:
	return ClassDB.class_call_static("SpeleoThreadClock", "get_cpu_time_ms")


func _initialize() -> void:
	RenderingServer.render_loop_enabled = false
	root.add_child(Probe.new(-1, func() -> void: start_time_ms = get_cpu_time_ms()))
	root.add_child(Probe.new(1, func() -> void: frame_times_ms.append(get_cpu_time_ms() - start_time_ms)))
	await process_frame
	for name in OS.get_cmdline_user_args():
		var cave := SpeleoCave.new()
		cave.backend = "cpu"
		await call("measure_" + name, cave)
		cave.free()
	quit()


func wait_until_idle(cave: SpeleoCave) -> void:
	await process_frame
	while cave.is_busy():
		OS.delay_msec(FRAME_DELAY_MS)
		await process_frame


func start_cave(cave: SpeleoCave, parameters: Dictionary) -> void:
	cave.set("parameters", parameters)
	root.add_child(cave)
	await wait_until_idle(cave)
	frame_times_ms.clear()


func format_percentiles(times_ms: Array[float]) -> String:
	times_ms.sort()
	var count := times_ms.size()
	return "%d frames, median %.2f ms, p99 %.2f ms, max %.2f ms" % [count, times_ms[count >> 1], times_ms[int(count * 0.99)], times_ms[-1]]


## Most frames only wait for the generator, and the more so on a slow machine. The second line leaves them out.
func print_frame_times(label: String) -> void:
	print("%s: %s" % [label, format_percentiles(frame_times_ms)])
	print("  over 0.25 ms: ", format_percentiles(frame_times_ms.filter(func(time: float) -> bool: return time > 0.25)))


func measure_regenerate(cave: SpeleoCave) -> void:
	await start_cave(cave, {})
	for index in REGENERATION_COUNT:
		cave.set("seed", index + 2)
		await wait_until_idle(cave)
	print_frame_times("regenerating")


func measure_dig(cave: SpeleoCave) -> void:
	await start_cave(cave, {})
	var route := cave.get_routes()[0]
	for index in DIG_COUNT:
		cave.dig(route[index * 7 % route.size()] + Vector3(1.0, 1.5, 1.0), 1.2)
		await wait_until_idle(cave)
	print_frame_times("digging")


func measure_stream(cave: SpeleoCave) -> void:
	var focus := Node3D.new()
	cave.add_child(focus)
	cave.focus = focus
	cave.streaming_radius = 10.0
	await start_cave(cave, {"boundary": "endless"})
	for step in STREAMED_REGION_COUNT * 4:
		focus.position.x += cave.get("size").x / 4.0
		await wait_until_idle(cave)
	print_frame_times("streaming")


func get_resident_mib() -> float:
	var file := FileAccess.open("/proc/self/status", FileAccess.READ)
	var line := ""
	while not line.begins_with("VmRSS:"):
		line = file.get_line()
	return line.to_int() / 1024.0


func measure_memory(cave: SpeleoCave) -> void:
	await start_cave(cave, {"size": Vector3(16, 12, 16), "voxel_size": 0.5, "playable": false})
	for index in range(1, MEMORY_REGENERATION_COUNT + 1):
		cave.set("seed", index % 10 + 2)
		await wait_until_idle(cave)
		frame_times_ms.clear()
		if index == 10 or index % 50 == 0:
			var object_count := Performance.get_monitor(Performance.OBJECT_COUNT)
			print("after %d regenerations: %.1f MiB resident, %d objects" % [index, get_resident_mib(), object_count])
