# Checks Godot 4's import of cave.glb against the file: node names, triangle counts, materials, vertex positions, the
# static bodies, and floor under each marker. The exit status is 1 if a check fails.
# docs/engines/godot.md says how to run it.
extends SceneTree

const SOURCE_PATH := "res://cave.glb"
const COLLIDER_SUFFIX := "-colonly"
## The greatest distance from a marker to the collider's floor, in metres.
const FLOOR_TOLERANCE := 0.5
## The greatest gap between copies of one vertex, in metres.
const MAX_CRACK_WIDTH := 1e-6

var failure_count := 0


func _initialize() -> void:
	if not check_condition(ResourceLoader.exists(SOURCE_PATH), "%s is missing or has not been imported" % SOURCE_PATH):
		quit(1)
		return
	var level: Node = load(SOURCE_PATH).instantiate()
	root.add_child(level)
	var bytes := FileAccess.get_file_as_bytes(SOURCE_PATH)
	var json_length := bytes.decode_u32(12)
	var gltf: Dictionary = JSON.parse_string(bytes.slice(20, 20 + json_length).get_string_from_utf8())
	var rock_positions: Array[Vector3] = []
	for node: Dictionary in gltf.nodes:
		var imported := level.find_child(node.name.trim_suffix(COLLIDER_SUFFIX))
		if check_condition(imported != null, "%s is missing" % node.name) and node.has("mesh"):
			check_mesh(gltf, node, imported)
			if node.name.begins_with("cave") and node.extras.get("lod", 0) == 0:
				for surface in imported.mesh.get_surface_count():
					rock_positions.append_array(imported.mesh.surface_get_arrays(surface)[Mesh.ARRAY_VERTEX])
	check_cracks(gltf, bytes.slice(28 + json_length), rock_positions)
	# Bodies reach the physics server a frame after they are added.
	await physics_frame
	await physics_frame
	for marker: Node3D in level.find_child("markers").get_children():
		check_floor(marker)
	print("%d checks failed" % failure_count)
	quit(mini(failure_count, 1))


func check_condition(condition: bool, message: String) -> bool:
	if not condition:
		failure_count += 1
		printerr(message)
	return condition


func check_mesh(gltf: Dictionary, node: Dictionary, imported: Node) -> void:
	var expected_count := 0
	var expected_materials := []
	for primitive: Dictionary in gltf.meshes[node.mesh].primitives:
		expected_count += int(gltf.accessors[primitive.indices].count) / 3
		expected_materials.append(gltf.materials[primitive.material].name)
	var triangle_count := 0
	if node.name.ends_with(COLLIDER_SUFFIX):
		if check_condition(imported is StaticBody3D, "%s is not a static body" % node.name):
			triangle_count = imported.get_child(0).shape.get_faces().size() / 3
	else:
		var materials := []
		for surface in imported.mesh.get_surface_count():
			var material: BaseMaterial3D = imported.mesh.surface_get_material(surface)
			var has_colors: bool = imported.mesh.surface_get_format(surface) & Mesh.ARRAY_FORMAT_COLOR != 0
			check_condition(material.vertex_color_use_as_albedo or not has_colors, "%s ignores its vertex colours" % material.resource_name)
			materials.append(material.resource_name)
			triangle_count += imported.mesh.surface_get_array_index_len(surface) / 3
		check_condition(materials == expected_materials, "%s has the materials %s" % [node.name, materials])
	check_condition(triangle_count == expected_count, "%s has %d of %d triangles" % [node.name, triangle_count, expected_count])
	print("%s: %s, %d triangles" % [node.name, imported.get_class(), triangle_count])


## Vertices with one position in the file must have one position after import, whichever primitive holds them.
func check_cracks(gltf: Dictionary, blob: PackedByteArray, imported_positions: Array[Vector3]) -> void:
	const CELL_SIZE := 0.02
	var source_cells := {}
	for node: Dictionary in gltf.nodes:
		if node.has("mesh") and node.name.begins_with("cave") and node.extras.get("lod", 0) == 0:
			for primitive: Dictionary in gltf.meshes[node.mesh].primitives:
				var view: Dictionary = gltf.bufferViews[gltf.accessors[primitive.attributes.POSITION].bufferView]
				for position in blob.slice(view.byteOffset, view.byteOffset + view.byteLength).to_vector3_array():
					for corner in 8:
						var cell := Vector3i((position / CELL_SIZE).floor()) + Vector3i(corner & 1, corner >> 1 & 1, corner >> 2)
						source_cells.get_or_add(cell, []).append(position)
	# The importer reorders vertices, so each is matched to the nearest in the file.
	var first_copies := {}
	var crack_width := 0.0
	for position in imported_positions:
		var nearest := Vector3.INF
		for source: Vector3 in source_cells[Vector3i((position / CELL_SIZE).round())]:
			if position.distance_to(source) < position.distance_to(nearest):
				nearest = source
		crack_width = maxf(crack_width, position.distance_to(first_copies.get_or_add(nearest, position)))
	print("widest crack: %.3f mm" % (1000 * crack_width))
	check_condition(crack_width <= MAX_CRACK_WIDTH, "the rock has cracks: set `meshes/force_disable_compression`")


func check_floor(marker: Node3D) -> void:
	var offset := FLOOR_TOLERANCE * Vector3.UP
	var ray := PhysicsRayQueryParameters3D.create(marker.global_position + offset, marker.global_position - offset)
	var hit := root.world_3d.direct_space_state.intersect_ray(ray)
	if check_condition(not hit.is_empty(), "%s has no floor" % marker.name):
		print("%s: floor %.3f m away" % [marker.name, hit.position.distance_to(marker.global_position)])
