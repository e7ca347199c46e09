@tool
extends TestCase
## Runs in the editor. It leaves `baked.scn`, which `tests/plain_project` loads.


## Chooses an item of the cave's menu, and then a file in its dialog.
func use_menu(label: String, path: String) -> void:
	var menu: MenuButton = EditorInterface.get_base_control().find_child("SpeleoCaveMenu", true, false)
	check(menu.visible, "the menu is visible")
	for index in menu.get_popup().item_count:
		if menu.get_popup().get_item_text(index) == label:
			menu.get_popup().index_pressed.emit(index)
	var dialog: EditorFileDialog = menu.get_child(0)
	dialog.hide()
	dialog.file_selected.emit(path)


func test_cave_is_generated_inspected_saved_and_baked() -> void:
	write_file("res://edited.tscn", '[gd_scene format=3]\n[node name="Cave" type="SpeleoCave"]\nbackend = "cpu"\nparameters = %s\n' % var_to_str(TINY_CAVE))
	EditorInterface.open_scene_from_path("res://edited.tscn")
	var cave: SpeleoCave = EditorInterface.get_edited_scene_root()
	EditorInterface.edit_node(cave)
	await wait_until_idle(cave)
	check(not list_meshes(cave).is_empty(), "the cave has meshes")
	var editors := list_nodes(EditorInterface.get_inspector(), "EditorProperty")
	var names := editors.map(func(editor: EditorProperty) -> StringName: return editor.get_edited_property())
	check([&"preset", &"seed", &"scallops/strength", &"pins/chambers"].all(names.has), "the inspector has the parameters")

	write_file("res://small.toml", 'preset = "game"\nseed = 3\nsize = [32, 16, 32]\nvoxel_size = 0.5\n')
	use_menu("Load Recipe...", "res://small.toml")
	check_equal(cave.get("parameters"), SMALL_CAVE, "the loaded parameters")
	var manager := EditorInterface.get_editor_undo_redo()
	var history := manager.get_history_undo_redo(manager.get_object_history_id(cave))
	history.undo()
	check_equal(cave.get("parameters"), TINY_CAVE, "the parameters after undo")
	history.redo()
	await wait_until_idle(cave)

	use_menu("Save Recipe...", "res://saved.toml")
	check("seed = 3" in FileAccess.get_file_as_string("res://saved.toml"), "the saved recipe has the seed")
	EditorInterface.save_scene_as("res://edited.tscn", false)
	check_equal(FileAccess.get_file_as_string("res://edited.tscn").count("[node"), 1, "the number of saved nodes")
	use_menu("Bake Scene...", "res://baked.scn")
	var baked: Node = load("res://baked.scn").instantiate()
	for type: String in ["MeshInstance3D", "StaticBody3D", "NavigationRegion3D", "Marker3D"]:
		check_equal(list_nodes(baked, type).size(), list_nodes(cave, type).size(), "the number of baked " + type)
	baked.free()
