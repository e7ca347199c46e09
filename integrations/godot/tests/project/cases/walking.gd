extends TestCase
## Godot's character body and navigation agent in generated caves. Run it with `--fixed-fps 60`.

## The horizontal distance at which a point counts as reached, in metres.
const ARRIVAL_DISTANCE := 0.15
## A body that does not reach its next point in this many frames is stuck.
const MAX_FRAMES_PER_POINT := 240
const GAME_CAVE := {"size": Vector3(40, 18, 32), "seed": 3}
const ENDLESS_CAVE := {"size": Vector3(24, 14, 24), "boundary": "endless", "seed": 3}


func add_walker(cave: SpeleoCave) -> SpeleoWalker:
	var walker := SpeleoWalker.new()
	walker.cave = cave
	add_child(walker)
	walker.global_transform = cave.get_spawn_transform()
	return walker


func steer_towards(walker: SpeleoWalker, target: Vector3) -> void:
	await get_tree().physics_frame
	walker.walk((target - walker.global_position).slide(Vector3.UP).normalized(), get_physics_process_delta_time())


## Steers straight at each of `points`, and returns whether the walker reached them all.
func follow_points(walker: SpeleoWalker, points: PackedVector3Array) -> bool:
	for point in points:
		var frame_count := 0
		while (point - walker.global_position).slide(Vector3.UP).length() > ARRIVAL_DISTANCE:
			await steer_towards(walker, point)
			frame_count += 1
			if frame_count > MAX_FRAMES_PER_POINT:
				return false
	return absf(walker.global_position.y - points[-1].y) < 0.6


func wait_for_navigation(cave: SpeleoCave) -> void:
	await wait_until_idle(cave)
	var map := get_world_3d().navigation_map
	# The server builds each region, and then the map, on other threads.
	var iteration_id := -1
	while iteration_id != NavigationServer3D.map_get_iteration_id(map):
		iteration_id = NavigationServer3D.map_get_iteration_id(map)
		for frame in 50:
			OS.delay_msec(10)
			await get_tree().physics_frame


func navigate_to(walker: SpeleoWalker, target: Vector3) -> bool:
	var agent := NavigationAgent3D.new()
	agent.path_desired_distance = 0.25
	agent.path_max_distance = 0.4
	agent.target_desired_distance = 0.5
	walker.add_child(agent)
	agent.target_position = target
	for frame in 6000:
		if agent.is_navigation_finished():
			break
		await steer_towards(walker, agent.get_next_path_position())
	agent.free()
	return walker.global_position.distance_to(target) < 0.6


## A level segment from the floor of a route through a wall to the floor of another: the shortest one.
func find_wall_crossing(cave: SpeleoCave, routes: Array[PackedVector3Array]) -> PackedVector3Array:
	var points := PackedVector3Array()
	for route in routes:
		for index in range(0, route.size(), 4):
			points.append(route[index])
	var shortest := PackedVector3Array()
	for start in points:
		for end in points:
			var length := start.distance_to(end)
			if absf(end.y - start.y) > 0.15 * length or (shortest and length >= shortest[0].distance_to(shortest[1])):
				continue
			var is_solid := func(weight: float) -> bool:
				var point := start.lerp(end, weight)
				return [-0.3, 0.3, 1.0, 2.0].all(func(height: float) -> bool: return cave.is_rock(point + Vector3.UP * height))
			if [0.4, 0.5, 0.6].all(is_solid):
				shortest = [start, end]
	return shortest


func test_body_walks_every_route_and_digs_through_a_wall() -> void:
	var cave := await generate_cave(GAME_CAVE)
	var walker := add_walker(cave)
	var routes := cave.get_routes()
	check(routes.size() >= 2, "the cave has %d routes" % routes.size())
	for route in routes:
		walker.global_transform = cave.get_spawn_transform()
		check(await follow_points(walker, route), "the route to %s ends at %s" % [route[-1], walker.global_position])

	var crossing := find_wall_crossing(cave, routes)
	if not check(not crossing.is_empty(), "two routes have a wall between them"):
		return
	walker.global_position = crossing[0]
	check(not await follow_points(walker, crossing), "the wall blocks the body")
	cave.dig_capsule(crossing[0] + Vector3.UP * 1.2, crossing[1] + Vector3.UP * 1.2, 1.3)
	await wait_until_idle(cave)
	check(await follow_points(walker, crossing.slice(1)), "the hole %s ends at %s" % [crossing, walker.global_position])


func test_agent_reaches_every_chamber() -> void:
	var cave := await generate_cave({})
	await wait_for_navigation(cave)
	var walker := add_walker(cave)
	var chambers := cave.get_markers("chamber")
	check(chambers.size() >= 2, "the cave has %d chambers" % chambers.size())
	for marker in chambers + cave.get_markers("exit"):
		var target := marker.global_position
		check(await navigate_to(walker, target), "the path to %s at %s ends at %s" % [marker.name, target, walker.global_position])


func test_climbs_are_navigation_links() -> void:
	var cave := await generate_cave(SMALL_CAVE.merged({"style": "vertical", "walker.climb": true, "size": Vector3(28, 24, 28)}, true))
	await wait_for_navigation(cave)
	var query := NavigationPathQueryParameters3D.new()
	query.map = get_world_3d().navigation_map
	query.start_position = cave.get_spawn_transform().origin
	var moves: Array[String] = []
	for marker in cave.get_markers("chamber") + cave.get_markers("exit"):
		var result := NavigationPathQueryResult3D.new()
		query.target_position = marker.global_position
		NavigationServer3D.query_path(query, result)
		check(result.path[-1].distance_to(marker.global_position) < 0.5, "a path reaches " + marker.name)
		for owner_id in result.path_owner_ids:
			moves.append(instance_from_id(owner_id).get_meta("move", "walk"))
	check("climb" in moves, "a path has a climb")


func test_body_crosses_a_seam_of_an_endless_cave() -> void:
	var cave := add_cave(ENDLESS_CAVE)
	cave.streaming_radius = 4.0
	var generations := record_signal(cave.generated)
	var removals := record_signal(cave.region_removed)
	await wait_until_idle(cave)
	var walker := add_walker(cave)
	cave.focus = walker
	var routes := cave.get_routes()
	routes.sort_custom(func(a: PackedVector3Array, b: PackedVector3Array) -> bool: return a[-1].x < b[-1].x)
	check(await follow_points(walker, routes[0]), "the route to the seam ends at %s" % walker.global_position)

	# The agent's path leads over the seam, and far enough for the first region to be unloaded.
	await get_tree().process_frame
	await wait_for_navigation(cave)
	routes = cave.get_routes(Vector3i.LEFT)
	if not check(not routes.is_empty(), "the next region is loaded"):
		return
	routes.sort_custom(func(a: PackedVector3Array, b: PackedVector3Array) -> bool: return a[-1].x < b[-1].x)
	var target := routes[0][-20]
	check(await navigate_to(walker, target), "the path to %s ends at %s" % [target, walker.global_position])
	check_equal(cave.get_region_at(walker.global_position), Vector3i.LEFT, "the walker's region")
	await wait_until_idle(cave)
	check([Vector3i.ZERO] in removals, "the first region is unloaded")
	check(cave.find_child("region_0_0_0", true, false) == null, "its nodes are freed")
	check_equal(generations.size(), 1, "the number of generated signals")
