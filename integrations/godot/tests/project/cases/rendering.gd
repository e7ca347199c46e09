extends TestCase
## Draws the material. It needs a window.

const IMAGE_SIZE := Vector2i(160, 90)
## No rock has this colour, so it shows a crack or a culled face.
const BACKGROUND := Color.MAGENTA


func render_image(viewport: SubViewport) -> Image:
	for frame in 2:
		viewport.render_target_update_mode = SubViewport.UPDATE_ONCE
		RenderingServer.force_draw(false)
	return viewport.get_texture().get_image()


func list_pixels(image: Image) -> Array[Color]:
	var pixels: Array[Color] = []
	for index in IMAGE_SIZE.x * IMAGE_SIZE.y:
		@warning_ignore("integer_division")
		pixels.append(image.get_pixel(index % IMAGE_SIZE.x, index / IMAGE_SIZE.x))
	return pixels


func compute_mean_color(image: Image) -> Color:
	var pixels := list_pixels(image)
	return pixels.reduce(func(sum: Color, pixel: Color) -> Color: return sum + pixel) / pixels.size()


## The mean difference in luminance between horizontal neighbours.
func compute_contrast(image: Image) -> float:
	var pixels := list_pixels(image)
	var sum := 0.0
	for index in pixels.size() - 1:
		sum += absf(pixels[index].get_luminance() - pixels[index + 1].get_luminance())
	return sum / pixels.size()


func test_frame_shows_the_material() -> void:
	RenderingServer.render_loop_enabled = false
	var cave := await generate_cave(SMALL_CAVE, "gpu")
	var viewport := SubViewport.new()
	viewport.size = IMAGE_SIZE
	viewport.positional_shadow_atlas_size = 512
	add_child(viewport)
	var player := SpeleoPlayer.new()
	player.cave = cave
	viewport.add_child(player)
	player.camera.environment.background_color = BACKGROUND
	await get_tree().process_frame

	var image := render_image(viewport)
	var color := compute_mean_color(image)
	var is_background := func(pixel: Color) -> bool: return pixel.r > pixel.g + 0.4 and pixel.b > pixel.g + 0.4
	check_equal(list_pixels(image).filter(is_background).size(), 0, "the number of background pixels")
	check(color.r > color.g and color.g > color.b and color.b > 0.1, "the mean colour %s is that of lit limestone" % color)

	var plain_material := StandardMaterial3D.new()
	plain_material.albedo_color = Color(0.6, 0.55, 0.5)
	cave.rock_material_override = plain_material
	await get_tree().process_frame
	await get_tree().process_frame
	var contrasts: Array[float] = [compute_contrast(image), compute_contrast(render_image(viewport))]
	check(contrasts[0] > 1.3 * contrasts[1], "the contrasts of the material and of a plain one are %s" % [contrasts])

	cave.rock_material_override = null
	cave.set("appearance/walls_color_map", "user://green.png")
	var texture := Image.create_empty(4, 4, false, Image.FORMAT_RGB8)
	texture.fill(Color.GREEN)
	texture.save_png("user://green.png")
	await wait_until_idle(cave)
	color = compute_mean_color(render_image(viewport))
	check(color.g > 1.3 * color.r, "the mean colour %s is that of the user's texture" % color)
