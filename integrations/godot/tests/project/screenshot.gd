extends SceneTree
## Renders a cave by the player's headlamp: `godot -s screenshot.gd -- IMAGE WIDTHxHEIGHT RECIPE CAMERA_X,Y,Z TARGET_X,Y,Z [LAMP_X,Y,Z]...`

const JPEG_QUALITY := 0.85


func parse_point(text: String) -> Vector3:
	var coordinates := text.split_floats(",")
	return Vector3(coordinates[0], coordinates[1], coordinates[2])


func create_lamp(position: Vector3) -> OmniLight3D:
	var lamp := OmniLight3D.new()
	lamp.position = position
	lamp.light_color = Color(1.0, 0.85, 0.65)
	lamp.light_energy = 12.0
	lamp.omni_range = 25.0
	lamp.omni_attenuation = 1.4
	lamp.shadow_enabled = true
	lamp.shadow_normal_bias = 3.0
	return lamp


func _initialize() -> void:
	RenderingServer.render_loop_enabled = false
	await process_frame
	var arguments := OS.get_cmdline_user_args()
	var size := arguments[1].split_floats("x")
	var viewport := SubViewport.new()
	viewport.size = Vector2i(int(size[0]), int(size[1]))
	viewport.scaling_3d_scale = 2.0
	viewport.positional_shadow_atlas_size = 4096
	root.add_child(viewport)

	var cave := SpeleoCave.new()
	cave.backend = "cpu"
	cave.lod_distance = 0.0
	cave.navigation_enabled = false
	cave.frame_budget_ms = 100.0
	cave.load_recipe(arguments[2])
	viewport.add_child(cave)
	var player := SpeleoPlayer.new()
	player.cave = cave
	viewport.add_child(player)
	player.set_physics_process(false)
	player.headlamp.light_energy = 4.5
	for argument in arguments.slice(5):
		viewport.add_child(create_lamp(parse_point(argument)))
	while cave.is_busy():
		OS.delay_msec(10)
		await process_frame
	await process_frame

	player.camera.look_at_from_position(parse_point(arguments[3]), parse_point(arguments[4]))
	await process_frame
	viewport.render_target_update_mode = SubViewport.UPDATE_ONCE
	RenderingServer.force_draw(false)
	var image := viewport.get_texture().get_image()
	quit(image.save_png(arguments[0]) if arguments[0].ends_with(".png") else image.save_jpg(arguments[0], JPEG_QUALITY))
