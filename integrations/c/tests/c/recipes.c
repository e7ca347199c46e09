// Recipes, the parameter table, and input files from memory.

#include "support.h"

static void check_value(const SpeleoRecipe *recipe, const char *key, const char *expected) {
    SpeleoBytes value;
    CHECK_OK(speleo_recipe_get(recipe, key, &value));
    CHECK(value.length == strlen(expected) && !strcmp((const char *)value.data, expected));
    speleo_storage_release(value.storage);
}

static void test_every_preset_round_trips_through_toml(void) {
    SpeleoStringList presets;
    CHECK_OK(speleo_list_presets(&presets));
    CHECK(presets.count >= 5);
    for (size_t index = 0; index < presets.count; index++) {
        SpeleoRecipe *recipe, *parsed;
        SpeleoBytes toml, parsed_toml;
        CHECK_OK(speleo_recipe_create(presets.strings[index], &recipe));
        CHECK_OK(speleo_recipe_validate(recipe));
        CHECK_OK(speleo_recipe_to_toml(recipe, &toml));
        CHECK_OK(speleo_recipe_parse(toml.data, toml.length, &parsed));
        CHECK_OK(speleo_recipe_to_toml(parsed, &parsed_toml));
        CHECK(!strcmp((const char *)toml.data, (const char *)parsed_toml.data));
        speleo_storage_release(toml.storage);
        speleo_storage_release(parsed_toml.storage);
        speleo_recipe_destroy(recipe);
        speleo_recipe_destroy(parsed);
    }
    speleo_storage_release(presets.storage);
}

static void test_values_are_set_by_key_and_an_error_changes_nothing(void) {
    SpeleoRecipe *recipe = parse_recipe("\xef\xbb\xbfpreset = 'GAME'\r\nseed = 7\r\n"), *copy;
    check_value(recipe, "preset", "\"game\"");
    check_value(recipe, "seed", "7");
    CHECK_OK(speleo_recipe_copy(recipe, &copy));
    CHECK_OK(speleo_recipe_set(recipe, "size", "[32, 16, 32]"));
    CHECK_OK(speleo_recipe_set_number(recipe, "seed", UINT32_MAX));
    CHECK_OK(speleo_recipe_set_number(recipe, "voxel_size", 0.5));
    CHECK_ERROR(speleo_recipe_set(recipe, "sede", "1"), INVALID_VALUE, "`seed`");
    CHECK_ERROR(speleo_recipe_set(recipe, "size", "big"), INVALID_VALUE, "`size`");
    CHECK_ERROR(speleo_recipe_set_number(recipe, "seed", 0.5), INVALID_VALUE, "an integer");
    CHECK_ERROR(speleo_recipe_set_number(recipe, "voxel_size", 1e300), INVALID_VALUE, "`voxel_size`");
    check_value(recipe, "size", "[32.0, 16.0, 32.0]");
    check_value(copy, "seed", "7");
    double number;
    CHECK(speleo_recipe_get_number(recipe, "seed", &number) == SPELEO_STATUS_OK && number == UINT32_MAX);
    CHECK(speleo_recipe_get_number(recipe, "voxel_size", &number) == SPELEO_STATUS_OK && number == 0.5);
    CHECK(speleo_recipe_get_number(recipe, "appearance.walls_roughness", &number) == SPELEO_STATUS_EMPTY);
    CHECK_ERROR(speleo_recipe_get_number(recipe, "size", &number), INVALID_ARGUMENT, "\"size\"");

    SpeleoPalette palette;
    CHECK_OK(speleo_recipe_set(recipe, "appearance.sediment_color", "#ff0000"));
    CHECK_OK(speleo_recipe_get_palette(recipe, &palette));
    CHECK(palette.sediment.color.x == 1 && palette.sediment.color.y == 0 && palette.walls.color.y > 0);
    speleo_recipe_destroy(recipe);
    speleo_recipe_destroy(copy);
    CHECK_ERROR(speleo_recipe_create("gaem", &recipe), INVALID_VALUE, "game");
    CHECK(recipe == NULL);
    CHECK_ERROR(speleo_recipe_parse("\nseed = -1", 10, &recipe), INVALID_VALUE, "line 2");
}

static void test_every_listed_parameter_can_be_read_and_set(void) {
    SpeleoRecipe *recipe = parse_recipe(SMALL_RECIPE);
    SpeleoParameterList list;
    CHECK_OK(speleo_list_parameters(&list));
    CHECK(list.count > 100);
    size_t list_count = 0;
    for (const SpeleoParameter *parameter = list.parameters; parameter < list.parameters + list.count; parameter++) {
        CHECK(*parameter->description && *parameter->allowed && parameter->min <= parameter->max);
        CHECK(parameter->regenerates == (strncmp(parameter->key, "appearance.", 11) != 0));
        CHECK((parameter->choice_count > 0) == (parameter->kind == SPELEO_PARAMETER_KIND_CHOICE));
        CHECK((parameter->item_parameter_count > 0) == (parameter->kind == SPELEO_PARAMETER_KIND_LIST));
        list_count += parameter->item_parameter_count && *parameter->item_parameters[0].key;
        SpeleoBytes value;
        CHECK_OK(speleo_recipe_get(recipe, parameter->key, &value));
        for (size_t index = 0; index < parameter->choice_count; index++) {
            CHECK_OK(speleo_recipe_set(recipe, parameter->key, parameter->choices[index]));
        }
        if (parameter->kind == SPELEO_PARAMETER_KIND_NUMBER || parameter->kind == SPELEO_PARAMETER_KIND_INTEGER) {
            CHECK_OK(speleo_recipe_set_number(recipe, parameter->key, parameter->max));
            CHECK(speleo_recipe_set_number(recipe, parameter->key, parameter->max + 1) == SPELEO_STATUS_INVALID_VALUE);
        }
        CHECK_OK(speleo_recipe_set(recipe, parameter->key, (const char *)value.data));
        check_value(recipe, parameter->key, (const char *)value.data);
        speleo_storage_release(value.storage);
    }
    CHECK(list_count > 0);
    speleo_storage_release(list.storage);
    speleo_recipe_destroy(recipe);
}

static void test_a_map_is_read_from_memory(void) {
    Engine *engine = create_engine(SPELEO_BACKEND_CPU, "preset = 'plain'\nvoxel_size = 0.5\nmap = 'pack/den.toml'");
    collect_events(engine);
    const SpeleoEvent *failure = &engine->last_events[SPELEO_EVENT_KIND_FAILED];
    CHECK(failure->status == SPELEO_STATUS_IO && strstr(failure->message, "pack/den.toml"));

    SpeleoRecipe *recipe;
    SpeleoStringList paths;
    CHECK_OK(speleo_stream_copy_recipe(engine->stream, &recipe));
    CHECK_OK(speleo_recipe_list_files(recipe, &paths));
    CHECK(paths.count == 1 && !strcmp(paths.strings[0], "pack/den.toml"));
    const char *map = "kind = 'cavern'\nwidth = 44\nheight = 24\narena.radius = 4\npacks.count = 2";
    CHECK_OK(speleo_recipe_add_file(recipe, paths.strings[0], map, strlen(map)));
    CHECK_OK(speleo_stream_set_recipe(engine->stream, recipe));
    speleo_storage_release(paths.storage);
    speleo_recipe_destroy(recipe);

    // A copy of the stream's recipe has its files.
    CHECK_OK(speleo_stream_copy_recipe(engine->stream, &recipe));
    CHECK_OK(speleo_recipe_set_number(recipe, "seed", 9));
    CHECK_OK(speleo_stream_set_recipe(engine->stream, recipe));
    run_until_idle(engine);
    CHECK(engine->event_counts[SPELEO_EVENT_KIND_REGION_READY] == 1 && hash_layer(engine, SPELEO_LAYER_ROCK));
    speleo_recipe_destroy(recipe);
    destroy_engine(engine);
}

void test_recipes(void) {
    test_every_preset_round_trips_through_toml();
    test_values_are_set_by_key_and_an_error_changes_nothing();
    test_every_listed_parameter_can_be_read_and_set();
    test_a_map_is_read_from_memory();
}
