extends TestCase
## The recipe as properties and files. Nothing here is in the tree, so nothing is generated.

var cave: SpeleoCave


func create_cave() -> SpeleoCave:
	var created := SpeleoCave.new()
	tree_exiting.connect(created.free)
	return created


func save_and_reload(original: Node) -> Node:
	var scene := PackedScene.new()
	scene.pack(original)
	check_equal(ResourceSaver.save(scene, "user://saved.tscn"), OK, "saving the scene")
	var loaded: PackedScene = ResourceLoader.load("user://saved.tscn", "", ResourceLoader.CACHE_MODE_IGNORE)
	var instance := loaded.instantiate()
	tree_exiting.connect(instance.free)
	return instance


## The keys of the core's reference page, as property names. Headings of three hashes start the keys of list items.
func list_documented_properties() -> Array[String]:
	var names: Array[String] = []
	for section in FileAccess.get_file_as_string("res://reference/parameters.md").split("\n## ").slice(1):
		var prefix := section.get_slice("[", 1).get_slice("]", 0) + "/" if section.begins_with("`[") else ""
		for line in section.get_slice("\n### ", 0).split("\n"):
			if line.begins_with("| `"):
				names.append(prefix + line.get_slice("`", 1))
	return names


## A valid value of `property` that differs from `value`.
func create_other_value(property: Dictionary, value: Variant) -> Variant:
	var bounds: PackedFloat64Array = property.hint_string.split_floats(",")
	match property.type:
		TYPE_BOOL:
			return not value
		TYPE_INT, TYPE_FLOAT:
			return type_convert(bounds[0] if value == bounds[1] else bounds[1], property.type)
		TYPE_VECTOR3, TYPE_VECTOR3I:
			return type_convert(Vector3(bounds[1], bounds[0], bounds[1]), property.type)
		TYPE_COLOR:
			return Color8(200, 100, 50)
		TYPE_PACKED_FLOAT32_ARRAY:
			return PackedFloat32Array(Array(value).map(func(number: float) -> float: return number + 1.0))
		TYPE_ARRAY:
			return value + [{}]
	if property.hint == PROPERTY_HINT_ENUM:
		var names: PackedStringArray = property.hint_string.split(",")
		return names[(names.find(value) + 1) % names.size()]
	return "res://a \"quoted\" \\ näme.png"


func test_every_parameter_is_a_property_that_survives_a_saved_scene() -> void:
	cave = create_cave()
	var properties := {}
	for property in cave.get_property_list():
		properties[property.name] = property
	var names := list_documented_properties()
	check(names.size() > 100, "the reference page has %d keys" % names.size())
	for name in names:
		if not check(name in properties and properties[name].usage & PROPERTY_USAGE_EDITOR, name + " is in the inspector"):
			continue
		var default_value: Variant = cave.get(name)
		var value: Variant = create_other_value(properties[name], default_value)
		cave.set(name, value)
		if value is Array:
			check_equal(cave.get(name).size(), value.size(), name)
		else:
			check_equal(cave.get(name), value, name)
		check(cave.property_can_revert(name), name + " can be reverted")
		check_equal(cave.property_get_revert(name), default_value, "the revert value of " + name)
	check_equal(cave.get("parameters").size(), names.size(), "the number of stored parameters")
	var reloaded := save_and_reload(cave)
	for name in names:
		check_equal(reloaded.get(name), cave.get(name), "reloaded " + name)


func test_scene_stores_only_differences_from_the_preset() -> void:
	cave = create_cave()
	cave.set("preset", "plain")
	# True is the default of the class, whose preset is `game`.
	cave.set("playable", true)
	cave.set("layout/density", 0.7)
	cave.set("seed", 5)
	cave.set("seed", cave.property_get_revert("seed"))
	check_equal(save_and_reload(cave).get("parameters"), {"playable": true, "layout.density": 0.7}, "parameters")
	check(FileAccess.get_file_as_string("user://saved.tscn").length() < 300, "the scene file is short")


func test_undoing_a_change_of_preset_restores_the_overrides() -> void:
	cave = create_cave()
	cave.set("playable", false)
	cave.set("preset", "showcase")
	check_equal(cave.get("voxel_size"), 0.125, "the new preset's voxel_size")
	cave.set("preset", "game")
	check_equal(cave.get("parameters"), {"playable": false}, "parameters")


func test_invalid_value_is_logged_and_changes_nothing() -> void:
	cave = create_cave()
	cave.set("layout/density", 9.0)
	expect_error(["layout.density", "9.0", "0.1 to 2"])
	cave.set("voxel_size", NAN)
	expect_error(["voxel_size", "nan"])
	cave.set("preset", "huge")
	expect_error(["preset", "huge", "showcase"])
	cave.set("pins/chambers", [{"radios": 3}])
	expect_error(["radios", "radius"])
	var cyclic := []
	cyclic.append(cyclic)
	cave.set("size", cyclic)
	cyclic.clear()
	expect_error(["size"])
	check_equal(cave.set_parameter("sead", 1), FAILED, "the status of an unknown key")
	expect_error(["sead", "seed"])
	check_equal(cave.get("parameters"), {}, "parameters")


func test_unknown_stored_key_is_kept() -> void:
	cave = create_cave()
	cave.set("parameters", {"seed": 4, "lava.depth": 2.0})
	expect_error(["lava.depth"])
	check_equal(cave.get("parameters"), {"seed": 4, "lava.depth": 2.0}, "parameters")


func test_recipe_file_keeps_its_comments_and_relative_paths() -> void:
	var text := "\ufeff# The mine\r\npreset = \"Plain\"\r\nseed = 9 # Lucky\r\nmap = \"../maps/den.toml\"\r\n"
	write_file("user://caves/mine.toml", text)
	cave = create_cave()
	cave.set("layout/loops", 2.0)
	check_equal(cave.load_recipe("user://caves/mine.toml"), OK, "loading")
	check_equal(cave.get("preset"), "plain", "preset")
	check_equal(cave.get("parameters"), {"seed": 9, "map": "user://maps/den.toml"}, "parameters")
	cave.set("seed", 10)
	check_equal(cave.save_recipe("user://caves/mine.toml"), OK, "saving")
	check_equal(FileAccess.get_file_as_bytes("user://caves/mine.toml"), text.replace("9", "10").to_utf8_buffer(), "the file")

	DirAccess.remove_absolute("user://new.toml")
	cave.save_recipe("user://new.toml")
	var copy := create_cave()
	copy.load_recipe("user://new.toml")
	check_equal([copy.get("preset"), copy.get("parameters")], ["plain", cave.get("parameters")], "a new file's recipe")


func test_saving_does_not_replace_another_kind_of_file() -> void:
	write_file("user://other.toml", "[package]\nname = 'game'\n")
	check_equal(create_cave().save_recipe("user://other.toml"), FAILED, "saving")
	expect_error(["user://other.toml", "not replaced"])
	check_equal(FileAccess.get_file_as_string("user://other.toml"), "[package]\nname = 'game'\n", "the file")


func test_class_reference_has_every_method_signal_and_property() -> void:
	var xml := FileAccess.get_file_as_string("res://reference/SpeleoCave.xml")
	var entries := ClassDB.class_get_method_list("SpeleoCave", true) + ClassDB.class_get_signal_list("SpeleoCave", true)
	for property in ClassDB.class_get_property_list("SpeleoCave", true):
		if property.usage & PROPERTY_USAGE_EDITOR:
			entries.append(property)
	check(entries.size() > 40, "the class has %d entries" % entries.size())
	for entry in entries:
		check('="%s"' % entry.name in xml, entry.name + " is documented")
