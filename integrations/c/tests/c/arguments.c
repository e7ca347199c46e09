// Invalid arguments give a status and a message that names them.

#include <float.h>
#include <pthread.h>

#include "support.h"

#define CHECK_REJECTED(call, name) CHECK_ERROR(call, INVALID_ARGUMENT, "`" name "`")

static const SpeleoDVec3 ORIGIN = {0, 0, 0};
static const SpeleoVec3 DOWN = {0, -1, 0};

static void test_recipe_arguments(void) {
    SpeleoRecipe *recipe = parse_recipe(""), *output;
    SpeleoBytes bytes;
    SpeleoStringList strings;
    SpeleoPalette palette;
    double numbers[2];
    CHECK_REJECTED(speleo_list_presets(NULL), "names");
    CHECK_REJECTED(speleo_list_parameters(NULL), "list");
    CHECK_REJECTED(speleo_recipe_create(NULL, &output), "preset");
    CHECK_REJECTED(speleo_recipe_create("game", NULL), "recipe");
    CHECK_ERROR(speleo_recipe_create("ga\xffme", &output), INVALID_ARGUMENT, "invalid at byte 2");
    CHECK_REJECTED(speleo_recipe_parse(NULL, 1, &output), "toml");
    CHECK_REJECTED(speleo_recipe_parse("", SIZE_MAX, &output), "toml");
    CHECK_ERROR(speleo_recipe_parse("seed = \xff", 8, &output), INVALID_VALUE, "UTF-8");
    CHECK_ERROR(speleo_recipe_parse("\"a\\u0000b\" = 1", 14, &output), INVALID_VALUE, "the nearest is");
    CHECK_OK(speleo_recipe_parse(NULL, 0, &output));
    speleo_recipe_destroy(output);
    CHECK_REJECTED(speleo_recipe_copy(NULL, &output), "recipe");
    CHECK_REJECTED(speleo_recipe_copy(recipe, NULL), "copy");
    CHECK_REJECTED(speleo_recipe_set(NULL, "seed", "1"), "recipe");
    CHECK_REJECTED(speleo_recipe_set(recipe, NULL, "1"), "key");
    CHECK_REJECTED(speleo_recipe_set(recipe, "seed", NULL), "value");
    CHECK_REJECTED(speleo_recipe_set(recipe, "seed", "\xc3"), "value");
    CHECK_REJECTED(speleo_recipe_set_number(recipe, "voxel_size", NAN), "value");
    memset(&bytes, 0xff, sizeof bytes);
    CHECK_REJECTED(speleo_recipe_get(NULL, "seed", &bytes), "recipe");
    CHECK(!bytes.storage && !bytes.data && !bytes.length);
    CHECK_REJECTED(speleo_recipe_get(recipe, "\x80", &bytes), "key");
    CHECK_REJECTED(speleo_recipe_get(recipe, "seed", NULL), "value");
    CHECK_REJECTED(speleo_recipe_get_number(NULL, "seed", numbers), "recipe");
    CHECK_ERROR(speleo_recipe_get_number(recipe, "seed", (double *)((char *)numbers + 1)), INVALID_ARGUMENT, "aligned");
    CHECK_REJECTED(speleo_recipe_validate(NULL), "recipe");
    CHECK_REJECTED(speleo_recipe_to_toml(NULL, &bytes), "recipe");
    CHECK_REJECTED(speleo_recipe_list_files(NULL, &strings), "recipe");
    CHECK_REJECTED(speleo_recipe_add_file(NULL, "a", "", 0), "recipe");
    CHECK_REJECTED(speleo_recipe_add_file(recipe, NULL, "", 0), "path");
    CHECK_REJECTED(speleo_recipe_add_file(recipe, "a", NULL, 1), "bytes");
    CHECK_REJECTED(speleo_recipe_get_palette(NULL, &palette), "recipe");
    SpeleoStream *stream;
    CHECK_REJECTED(speleo_stream_create(3, recipe, &stream), "backend");
    CHECK_REJECTED(speleo_stream_create(SPELEO_BACKEND_CPU, NULL, &stream), "recipe");
    CHECK_REJECTED(speleo_stream_create(SPELEO_BACKEND_CPU, recipe, NULL), "stream");
    speleo_recipe_destroy(recipe);

    speleo_recipe_destroy(NULL);
    speleo_stream_destroy(NULL);
    speleo_stream_destroy_async(NULL);
    speleo_region_destroy(NULL);
    speleo_storage_retain(NULL);
    speleo_storage_release(NULL);
}

static void test_stream_arguments(SpeleoStream *stream) {
    SpeleoEvent event;
    SpeleoSettings settings, unchanged;
    SpeleoRecipe *recipe;
    size_t count;
    bool is_busy;
    CHECK_REJECTED(speleo_stream_poll(NULL, &event, 1, &count), "stream");
    CHECK_REJECTED(speleo_stream_poll(stream, NULL, 1, &count), "events");
    CHECK_REJECTED(speleo_stream_poll(stream, &event, SIZE_MAX, &count), "events");
    CHECK_REJECTED(speleo_stream_poll(stream, &event, 1, NULL), "count");
    CHECK(speleo_stream_poll(stream, NULL, 0, &count) == SPELEO_STATUS_OK && count == 0);
    CHECK_REJECTED(speleo_stream_is_busy(NULL, &is_busy), "stream");
    CHECK_REJECTED(speleo_stream_follow(NULL, ORIGIN), "stream");
    CHECK_REJECTED(speleo_stream_follow(stream, (SpeleoDVec3){0, NAN, 0}), "focus");
    CHECK_REJECTED(speleo_stream_set_recipe(stream, NULL), "recipe");
    CHECK_REJECTED(speleo_stream_copy_recipe(NULL, &recipe), "stream");
    CHECK_REJECTED(speleo_stream_get_settings(NULL, &settings), "stream");
    CHECK_REJECTED(speleo_stream_set_settings(stream, NULL), "settings");
    CHECK_OK(speleo_stream_get_settings(stream, &unchanged));
    const float invalid_numbers[] = {NAN, -1, -INFINITY};
    for (size_t index = 0; index < 3 * COUNT_OF(invalid_numbers); index++) {
        settings = unchanged;
        float *fields[] = {&settings.budget_ms, &settings.reach, &settings.lod_distance};
        *fields[index % 3] = invalid_numbers[index / 3];
        CHECK_ERROR(speleo_stream_set_settings(stream, &settings), INVALID_ARGUMENT, "`settings.");
    }
    CHECK_OK(speleo_stream_get_settings(stream, &settings));
    CHECK(!memcmp(&settings, &unchanged, sizeof settings));
}

static void test_edit_arguments(SpeleoStream *stream) {
    uint64_t id;
    SpeleoCommand command;
    SpeleoCommandList list;
    const struct {
        SpeleoEdit edit;
        const char *name;
    } cases[] = {
        {{.shape = 3, .radius = 1}, "edit.shape"},
        {{.mode = 3, .radius = 1}, "edit.mode"},
        {{.mode = SPELEO_EDIT_MODE_FLATTEN, .radius = 1}, "edit.normal"},
        {{.radius = NAN}, "radius"},
        {{.radius = 0}, "radius"},
        {{.radius = 1, .position = {INFINITY, 0, 0}}, "edit.position"},
        {{.radius = 1, .position = {1e8, 0, 0}}, "position"},
        {{.shape = SPELEO_SHAPE_CAPSULE, .radius = 1, .length = {0, NAN, 0}}, "length"},
        {{.shape = SPELEO_SHAPE_BOX, .size = {1, 1, -1}}, "size"},
        {{.shape = SPELEO_SHAPE_BOX, .size = {1, 1, 1}, .rotation = {0, NAN, 0, 1}}, "edit.rotation"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        SpeleoStatus status = speleo_stream_edit(stream, &cases[index].edit, &id);
        CHECK(status == SPELEO_STATUS_INVALID_ARGUMENT || status == SPELEO_STATUS_INVALID_VALUE);
        CHECK(strstr(speleo_get_last_error(), cases[index].name));
        CHECK(speleo_stream_encode_edit(stream, &cases[index].edit, 0, &command) == status);
        CHECK(strstr(speleo_get_last_error(), cases[index].name));
    }
    const SpeleoEdit edit = {.radius = 1};
    CHECK_REJECTED(speleo_stream_edit(NULL, &edit, &id), "stream");
    CHECK_REJECTED(speleo_stream_edit(stream, NULL, &id), "edit");
    CHECK_REJECTED(speleo_stream_edit(stream, &edit, NULL), "id");
    CHECK_REJECTED(speleo_stream_remove_edit(NULL, 0), "stream");
    CHECK_ERROR(speleo_stream_remove_edit(stream, 99), INVALID_VALUE, "`id`");
    CHECK_REJECTED(speleo_stream_encode_edit(NULL, &edit, 0, &command), "stream");
    CHECK_REJECTED(speleo_encode_removal(0, NULL), "command");
    CHECK_REJECTED(speleo_stream_apply_command(stream, NULL, 10), "bytes");
    CHECK_OK(speleo_stream_encode_edit(stream, &edit, 0, &command));
    CHECK_REJECTED(speleo_stream_apply_command(NULL, command.bytes, command.length), "stream");
    for (size_t length = 0; length <= sizeof command.bytes; length++) {
        if (length == command.length) continue;
        CHECK_ERROR(speleo_stream_apply_command(stream, command.bytes, length), INVALID_VALUE, "`command");
    }
    CHECK_REJECTED(speleo_stream_list_commands(NULL, &list), "stream");
    CHECK(speleo_stream_list_commands(stream, &list) == SPELEO_STATUS_OK && list.count == 0);
    speleo_storage_release(list.storage);
}

static void test_query_arguments(SpeleoStream *stream) {
    SpeleoHit hit;
    SpeleoRegion *region;
    SpeleoPath path;
    SpeleoRouteList routes;
    SpeleoBytes bytes;
    float distance;
    const SpeleoDVec3 invalid = {0, 0, NAN};
    CHECK_REJECTED(speleo_stream_cast(NULL, ORIGIN, DOWN, 1, 0, &hit), "stream");
    CHECK_REJECTED(speleo_stream_cast(stream, invalid, DOWN, 1, 0, &hit), "origin");
    CHECK_REJECTED(speleo_stream_cast(stream, ORIGIN, (SpeleoVec3){0, 0, 0}, 1, 0, &hit), "direction");
    CHECK_REJECTED(speleo_stream_cast(stream, ORIGIN, (SpeleoVec3){NAN, 1, 0}, 1, 0, &hit), "direction");
    CHECK_REJECTED(speleo_stream_cast(stream, ORIGIN, DOWN, NAN, 0, &hit), "max_distance");
    CHECK_REJECTED(speleo_stream_cast(stream, ORIGIN, DOWN, 1, INFINITY, &hit), "radius");
    CHECK_REJECTED(speleo_stream_cast(stream, ORIGIN, DOWN, 1, 0, NULL), "hit");
    CHECK_REJECTED(speleo_stream_find_floor(NULL, ORIGIN, 1, &hit), "stream");
    CHECK_REJECTED(speleo_stream_find_floor(stream, invalid, 1, &hit), "position");
    CHECK_REJECTED(speleo_stream_find_nearest(NULL, ORIGIN, 1, &hit), "stream");
    CHECK_REJECTED(speleo_stream_find_nearest(stream, ORIGIN, -1, &hit), "max_distance");
    CHECK_REJECTED(speleo_stream_get_distance(NULL, ORIGIN, &distance), "stream");
    CHECK_REJECTED(speleo_stream_get_distance(stream, invalid, &distance), "position");
    CHECK_REJECTED(speleo_stream_find_region(NULL, ORIGIN, &region), "stream");
    CHECK_OK(speleo_stream_find_region(stream, ORIGIN, &region));
    CHECK_REJECTED(speleo_region_find_path(NULL, ORIGIN, ORIGIN, &path), "region");
    CHECK_REJECTED(speleo_region_find_path(region, ORIGIN, invalid, &path), "end");
    CHECK_REJECTED(speleo_region_list_routes(NULL, &routes), "region");
    CHECK_REJECTED(speleo_region_export(NULL, SPELEO_FORMAT_STL, NULL, &bytes), "region");
    CHECK_REJECTED(speleo_region_export(region, UINT32_MAX, NULL, &bytes), "format");
    CHECK_REJECTED(speleo_region_save(NULL, "cave.stl", NULL), "region");
    CHECK_REJECTED(speleo_region_save(region, "\xff.stl", NULL), "path");

    // The extremes that are allowed cause no overflow.
    const double coordinates[] = {-1e9, 1e9, DBL_MIN};
    const float lengths[] = {0, FLT_MIN, FLT_MAX, INFINITY};
    for (size_t index = 0; index < COUNT_OF(coordinates) * COUNT_OF(lengths); index++) {
        double coordinate = coordinates[index % COUNT_OF(coordinates)];
        float length = lengths[index / COUNT_OF(coordinates)];
        SpeleoDVec3 position = {coordinate, -coordinate, coordinate};
        SpeleoVec3 direction = {index % 2 ? FLT_MAX : FLT_MIN, 0, 0};
        CHECK(speleo_stream_cast(stream, position, direction, length, index % 3 * 500.0f, &hit) >= 0);
        CHECK(speleo_stream_find_floor(stream, position, length, &hit) >= 0);
        CHECK(speleo_stream_find_nearest(stream, position, length, &hit) >= 0);
        CHECK(speleo_stream_get_distance(stream, position, &distance) == SPELEO_STATUS_OK && isfinite(distance));
        CHECK(speleo_region_find_path(region, position, position, &path) >= 0);
        speleo_storage_release(path.storage);
    }
    speleo_region_destroy(region);
}

static void test_mesh_arguments(void) {
    const SpeleoVertex vertices[3] = {0};
    const uint32_t source_indices[] = {0, 1, 2};
    SpeleoMesh mesh = {vertices, 3, source_indices, 3, {0}};
    SpeleoPalette palette = {0};
    SpeleoRgba colors[3] = {{7, 7, 7, 7}};
    SpeleoVec3 positions[3] = {{7, 7, 7}}, normals[3];
    uint32_t indices[3];
    CHECK_ERROR(speleo_mesh_compute_colors(&mesh, SPELEO_LAYER_ROCK, &palette, NULL, colors, 2), BUFFER_TOO_SMALL, "needs 3");
    CHECK_ERROR(speleo_mesh_convert(&mesh, 0, positions, normals, 2, indices, 3), BUFFER_TOO_SMALL, "`positions`");
    CHECK_ERROR(speleo_mesh_convert(&mesh, 0, positions, normals, 3, indices, 2), BUFFER_TOO_SMALL, "`indices`");
    CHECK(colors[0].r == 7 && positions[0].x == 7);
    CHECK_REJECTED(speleo_mesh_compute_colors(NULL, SPELEO_LAYER_ROCK, &palette, NULL, colors, 3), "mesh");
    CHECK_REJECTED(speleo_mesh_compute_colors(&mesh, SPELEO_LAYER_NAVMESH, &palette, NULL, colors, 3), "layer");
    CHECK_REJECTED(speleo_mesh_compute_colors(&mesh, SPELEO_LAYER_ROCK, NULL, NULL, colors, 3), "palette");
    CHECK_REJECTED(speleo_mesh_compute_colors(&mesh, SPELEO_LAYER_ROCK, &palette, NULL, NULL, 3), "colors");
    palette.water.color.x = NAN;
    CHECK_REJECTED(speleo_mesh_compute_colors(&mesh, SPELEO_LAYER_WATER, &palette, NULL, colors, 3), "palette");
    CHECK_REJECTED(speleo_mesh_convert(NULL, 0, positions, normals, 3, indices, 3), "mesh");
    CHECK_REJECTED(speleo_mesh_convert(&mesh, 3, positions, normals, 3, indices, 3), "to_axes");
    CHECK_REJECTED(speleo_mesh_convert(&mesh, 0, positions, NULL, 3, indices, 3), "normals");
    mesh.index_count = 2;
    CHECK_REJECTED(speleo_mesh_convert(&mesh, 0, positions, normals, 3, indices, 3), "mesh.index_count");
    mesh.vertices = NULL;
    CHECK_REJECTED(speleo_mesh_convert(&mesh, 0, positions, normals, 3, indices, 3), "mesh.vertices");

    SpeleoDVec3 position;
    SpeleoQuat rotation;
    CHECK_REJECTED(speleo_convert_position(9, 0, ORIGIN, &position), "from_axes");
    CHECK_REJECTED(speleo_convert_position(0, 1, (SpeleoDVec3){NAN, 0, 0}, &position), "position");
    CHECK_REJECTED(speleo_convert_direction(0, 1, DOWN, NULL), "converted");
    CHECK_REJECTED(speleo_convert_rotation(0, 1, (SpeleoQuat){INFINITY, 0, 0, 0}, &rotation), "rotation");
}

static void *fail_on_another_thread(void *argument) {
    CHECK(!*speleo_get_last_error());
    CHECK_REJECTED(speleo_list_parameters(NULL), "list");
    return argument;
}

static void test_each_thread_has_its_own_message(void) {
    pthread_t thread;
    CHECK_REJECTED(speleo_list_presets(NULL), "names");
    CHECK(!pthread_create(&thread, NULL, fail_on_another_thread, NULL) && !pthread_join(thread, NULL));
    CHECK(strstr(speleo_get_last_error(), "`names`"));
}

void test_arguments(void) {
    test_recipe_arguments();
    test_mesh_arguments();
    test_each_thread_has_its_own_message();
    Engine *engine = create_engine(SPELEO_BACKEND_CPU, SMALL_RECIPE);
    run_until_idle(engine);
    test_stream_arguments(engine->stream);
    test_edit_arguments(engine->stream);
    test_query_arguments(engine->stream);
    destroy_engine(engine);
}
