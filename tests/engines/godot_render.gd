# Renders Godot's import of cave.glb with its stock materials, under a lamp at the camera.
#
#     godot -s godot_render.gd -- IMAGE WIDTHxHEIGHT CAMERA_X,Y,Z TARGET_X,Y,Z
extends SceneTree

## The viewer's vertical field of view in degrees, and its headlamp's position relative to the camera in metres.
const FIELD_OF_VIEW := 62.0
const LAMP_OFFSET := Vector3(-0.12, 0.16, 0.0)
const FRAME_COUNT := 3


func _initialize() -> void:
	var arguments := OS.get_cmdline_user_args()
	var size := arguments[1].split_floats("x")
	var viewport := SubViewport.new()
	viewport.size = Vector2i(int(size[0]), int(size[1]))
	viewport.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	viewport.msaa_3d = Viewport.MSAA_4X
	viewport.positional_shadow_atlas_size = 2048
	viewport.add_child(load("res://cave.glb").instantiate())

	var camera := Camera3D.new()
	camera.fov = FIELD_OF_VIEW
	camera.look_at_from_position(parse_point(arguments[2]), parse_point(arguments[3]))
	camera.environment = Environment.new()
	camera.environment.background_mode = Environment.BG_COLOR
	camera.environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
	camera.environment.ambient_light_color = Color(1.0, 0.95, 0.9)
	camera.environment.ambient_light_energy = 0.03
	viewport.add_child(camera)

	var lamp := SpotLight3D.new()
	lamp.position = LAMP_OFFSET
	lamp.light_color = Color(1.0, 0.98, 0.945)
	lamp.light_energy = 9.0
	lamp.spot_angle = 70.0
	lamp.spot_range = 40.0
	lamp.spot_attenuation = 1.0
	lamp.shadow_enabled = true
	lamp.shadow_normal_bias = 2.0
	camera.add_child(lamp)

	root.add_child(viewport)
	for frame in FRAME_COUNT:
		await RenderingServer.frame_post_draw
	quit(viewport.get_texture().get_image().save_png(arguments[0]))


func parse_point(text: String) -> Vector3:
	var coordinates := text.split_floats(",")
	return Vector3(coordinates[0], coordinates[1], coordinates[2])
