extends TestCase
## Regeneration, errors, edits and the freeing of nodes.


func count_threads() -> int:
	return DirAccess.get_directories_at("/proc/self/task").size()


func test_bad_recipe_logs_an_error_and_keeps_the_cave() -> void:
	var cave := await generate_cave(TINY_CAVE)
	var meshes := list_meshes(cave)
	var failures := record_signal(cave.generation_failed)
	check(not meshes.is_empty(), "the cave has meshes")

	write_file("user://bad.toml", "seed = 2\nvoxel_size = 'fine'\n")
	check_equal(cave.load_recipe("user://bad.toml"), FAILED, "loading")
	expect_error(["user://bad.toml", "line 2", "voxel_size", "fine"])

	# The first two are rejected at once, and the last by the generator.
	write_file("user://bad.3d", "not a survey")
	for entry: Array in [["region", Vector3i(1, 0, 0)], ["survey", "res://missing.3d"], ["survey", "user://bad.3d"]]:
		cave.set(entry[0], entry[1])
		await wait_until_idle(cave)
		expect_error([entry[0]])
		check_equal(list_meshes(cave), meshes, "the meshes after a bad " + entry[0])
		cave.set(entry[0], null)
	check_equal(failures.size(), 3, "the number of generation_failed signals")

	var generations := record_signal(cave.generated)
	cave.set("seed", 2)
	await wait_until_idle(cave)
	check_equal(generations.size(), 1, "the number of generated signals")
	check(list_meshes(cave).all(func(mesh: Mesh) -> bool: return mesh not in meshes), "a valid recipe replaces the meshes")


func test_rapid_changes_end_with_the_last_recipe() -> void:
	var cave := add_cave(TINY_CAVE)
	for index in 30:
		cave.set("seed", index)
		await get_tree().process_frame
	await wait_until_idle(cave)
	cave.position.x = 100.0
	var expected := await generate_cave(cave.get("parameters"))
	var list_bounds := func(root: Node) -> Array:
		var bounds := list_meshes(root).map(func(mesh: Mesh) -> String: return str(mesh.get_aabb()))
		bounds.sort()
		return bounds
	check_equal(list_bounds.call(cave), list_bounds.call(expected), "the bounds of the meshes")


func test_work_finished_is_emitted_once_while_the_focus_moves() -> void:
	var cave := add_cave(TINY_CAVE)
	var emissions := record_signal(cave.work_finished)
	cave.focus = Node3D.new()
	add_child(cave.focus)
	var move_focus := func() -> bool:
		cave.focus.position = Basis(Vector3.UP, 0.02 * Engine.get_process_frames()).x * 3.0
		return not emissions.is_empty()
	await wait_until(move_focus, "work_finished")
	var end_frame := Engine.get_process_frames() + 60
	await wait_until(func() -> bool: return move_focus.call() and Engine.get_process_frames() > end_frame, "60 frames")
	check_equal(emissions.size(), 1, "the number of work_finished signals")


func test_appearance_changes_the_materials_and_keeps_the_digs() -> void:
	var cave := await generate_cave(SMALL_CAVE)
	cave.dig(cave.get_spawn_transform().origin + Vector3.UP * 2.0)
	await wait_until_idle(cave)
	var generations := record_signal(cave.generated)
	var rock: MeshInstance3D = cave.find_child("rock", true, false).get_child(0)
	var water: MeshInstance3D = cave.find_child("water", true, false).get_child(0)
	var mesh := rock.mesh
	var uniform: PackedInt32Array = rock.get_active_material(0).get_shader_parameter("rock")

	cave.set("appearance/walls_color", Color.RED)
	cave.set("appearance/water_color", Color.RED)
	await wait_until_idle(cave)
	check(rock.get_active_material(0).get_shader_parameter("rock") != uniform, "the rock's uniform has changed")
	var color: Color = water.mesh.surface_get_arrays(0)[Mesh.ARRAY_COLOR][0]
	check(color.r > 0.5 and color.b == 0.0, "the water's colour %s is red" % color)
	check(rock.mesh == mesh and generations.is_empty(), "nothing was regenerated")
	check(not cave.get("edits").is_empty(), "the dig is in `edits`")


func test_edits_are_undone_and_replicated() -> void:
	var caves: Array[SpeleoCave] = [add_cave(TINY_CAVE), add_cave(TINY_CAVE)]
	caves[0].transform = Transform3D(Basis(Vector3.UP, 1.0), Vector3(100, 5, 0))
	await wait_until_idle(caves[0])
	await wait_until_idle(caves[1])
	caves[0].edited.connect(caves[1].apply_command)
	var point := Vector3(5, 3.5, 5)
	check(caves[1].is_rock(point), "the point starts in rock")
	var id := caves[0].dig(caves[0].to_global(point), 1.2)
	await wait_until_idle(caves[0])
	await wait_until_idle(caves[1])
	check(not caves[0].is_rock(caves[0].to_global(point)) and not caves[1].is_rock(point), "both caves are dug")
	check_equal(caves[1].list_commands(), caves[0].list_commands(), "the peer's commands")

	check_equal(caves[0].remove_edit(id), OK, "undoing")
	await wait_until_idle(caves[0])
	await wait_until_idle(caves[1])
	check(caves[1].is_rock(point), "the peer's rock is restored")
	check_equal(caves[0].dig(point, 99.0), -1, "the id of an invalid dig")
	expect_error(["radius", "99"])
	check_equal(caves[0].apply_command(PackedByteArray([9, 9])), FAILED, "applying a malformed command")
	expect_error(["command"])


func test_detached_rock_is_handed_over() -> void:
	var cave := await generate_cave(TINY_CAVE)
	cave.position = Vector3(0, 50, 0)
	var pieces := record_signal(cave.rock_detached)
	cave.dig(cave.position, 4.0)
	await wait_until_idle(cave)
	# A ball on a stalk, whose foot is then dug away.
	cave.add_edit({"add": true, "position": cave.position, "radius": 1.2})
	cave.add_edit({"shape": "box", "add": true, "position": cave.position + Vector3(0, -2.5, 0), "size": Vector3(1.2, 5, 1.2)})
	await wait_until_idle(cave)
	pieces.clear()
	cave.dig(cave.position + Vector3(0, -2.8, 0), 1.3)
	await wait_until_idle(cave)
	if check_equal(pieces.size(), 1, "the number of pieces"):
		check(pieces[0][0].get_faces().size() > 100, "the piece has a mesh")
		check(pieces[0][1].origin.distance_to(cave.position) < 0.6, "the piece is at %s" % pieces[0][1].origin)
		check(absf(pieces[0][2] - 7.5) < 2.0, "the piece has %s m³" % pieces[0][2])
	check(not cave.is_rock(cave.position), "the piece has left the cave")


func test_settings_apply_to_existing_nodes() -> void:
	var cave := await generate_cave(SMALL_CAVE)
	cave.collision_layer = 4
	cave.rock_material_override = StandardMaterial3D.new()
	cave.navigation_enabled = false
	await get_tree().process_frame
	await wait_until_idle(cave)
	check_equal(list_nodes(cave, "StaticBody3D")[0].collision_layer, 4, "collision_layer")
	check_equal(cave.find_child("rock", true, false).get_child(0).material_override, cave.rock_material_override, "material")
	check_equal(list_nodes(cave, "NavigationRegion3D").size(), 0, "the number of navigation regions")
	var copy := cave.duplicate()
	check_equal(copy.get_child_count(true), 0, "the children of a duplicate")
	check_equal(copy.get("parameters"), cave.get("parameters"), "the parameters of a duplicate")
	copy.free()


## Godot also reports any leaked object when it exits, which fails the run.
func test_freeing_during_generation_leaves_no_objects_or_threads() -> void:
	# The first cave starts the thread pools that the process keeps.
	(await generate_cave(TINY_CAVE)).free()
	await get_tree().process_frame
	var thread_count := count_threads()
	for frame_count: int in [0, 1, 5, 20, 60]:
		var cave := add_cave(SMALL_CAVE)
		for frame in frame_count:
			OS.delay_msec(5)
			await get_tree().process_frame
		check(cave.is_busy(), "the cave is busy after %d frames" % frame_count)
		cave.free()
	var uploading := add_cave(TINY_CAVE)
	uploading.frame_budget_ms = 0.0
	await wait_until(func() -> bool: return not list_meshes(uploading).is_empty(), "the first mesh")
	check(uploading.is_busy(), "the cave is busy during its upload")
	var mesh_id: int = list_meshes(uploading)[0].get_instance_id()
	var shader_id: int = list_meshes(uploading)[0].surface_get_material(0).shader.get_instance_id()
	uploading.free()
	await wait_until(func() -> bool: return count_threads() <= thread_count, "the threads have ended")
	check(not is_instance_id_valid(mesh_id) and not is_instance_id_valid(shader_id), "the resources are freed")
	check_equal(Node.get_orphan_node_ids().size(), 0, "the number of orphan nodes")
