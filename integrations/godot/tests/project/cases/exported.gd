extends TestCase
## Run from an exported pack, where `res://` is not a directory and an image has only its imported texture.


func test_recipe_map_and_texture_load_from_the_pack() -> void:
	check(not FileAccess.file_exists("res://fixtures/green.svg"), "the pack has no image file")
	var cave := add_cave({})
	check_equal(cave.load_recipe("res://fixtures/mapped.toml"), OK, "loading")
	await wait_until_idle(cave)
	var rock: MeshInstance3D = cave.find_child("rock", true, false).get_child(0)
	var colors: Texture2DArray = rock.get_active_material(0).get_shader_parameter("user_colors")
	check_equal(colors.get_width(), 8, "the width of the texture")
