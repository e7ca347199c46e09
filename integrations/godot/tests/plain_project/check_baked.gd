extends SceneTree
## Checks `baked.scn` in a project that has no extension.


func _initialize() -> void:
	var cave: Node3D = load("res://baked.scn").instantiate()
	root.add_child(cave)
	await process_frame
	var world := cave.get_world_3d()
	for frame in 100:
		OS.delay_msec(10)
		await physics_frame

	var material: ShaderMaterial = cave.find_child("rock").get_child(0).get_active_material(0)
	var results := {
		"the extension is absent": not ClassDB.class_exists("SpeleoCave"),
		"the shader parses": material.shader.get_shader_uniform_list().size() == 7,
		"the uniforms are stored": not material.get_shader_parameter("rock").is_empty(),
		"the tables are stored": not material.get_shader_parameter("bed_profile").get_image().is_empty(),
		"there are chambers": not cave.find_children("chamber_*").is_empty(),
	}
	var entrance: Vector3 = cave.find_child("entrance").global_position
	for marker: Marker3D in cave.find_children("chamber_*"):
		var foot := marker.global_position
		var ray := PhysicsRayQueryParameters3D.create(foot + Vector3.UP, foot + 0.5 * Vector3.DOWN)
		var path := NavigationServer3D.map_get_path(world.navigation_map, entrance, foot, true)
		results[marker.name + " has a floor"] = not world.direct_space_state.intersect_ray(ray).is_empty()
		results[marker.name + " has a path"] = not path.is_empty() and path[-1].distance_to(foot) < 0.5
	for description: String in results:
		print("baked scene: %s ... %s" % [description, "ok" if results[description] else "FAILED"])
	quit(1 if false in results.values() else 0)
