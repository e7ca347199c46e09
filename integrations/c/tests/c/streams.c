// The events of generation, regeneration and streaming.

#include "support.h"

static void test_a_region_has_every_layer_and_its_markers(const Engine *engine) {
    for (SpeleoLayer layer = SPELEO_LAYER_ROCK; layer <= SPELEO_LAYER_NAVMESH; layer++) CHECK(hash_layer(engine, layer));
    CHECK(engine->event_counts[SPELEO_EVENT_KIND_REGION_ADDED] == 1);
    CHECK(engine->event_counts[SPELEO_EVENT_KIND_REGION_READY] == 1);
    const SpeleoEvent *ready = &engine->last_events[SPELEO_EVENT_KIND_REGION_READY];
    CHECK(ready->spawn && !strcmp(ready->spawn->kind, "entrance"));
    size_t chamber_count = 0;
    for (const SpeleoMarker *marker = ready->markers; marker < ready->markers + ready->marker_count; marker++) {
        CHECK(*marker->name && marker->properties[0] == '{' && strstr(marker->properties, marker->kind));
        CHECK(fabsf(hypotf(marker->facing.x, marker->facing.z) - 1) < 1e-4f);
        chamber_count += !strcmp(marker->kind, "chamber");
    }
    CHECK(chamber_count > 0);
}

static void test_water_is_transparent_at_the_shore_and_rock_is_opaque(const Engine *engine) {
    const SpeleoPalette *palette = &engine->last_events[SPELEO_EVENT_KIND_PALETTE_CHANGED].palette;
    const SpeleoLayer layers[] = {SPELEO_LAYER_ROCK, SPELEO_LAYER_WATER};
    for (size_t index = 0; index < COUNT_OF(layers); index++) {
        const SpeleoMesh *mesh = &find_largest_chunk(engine, layers[index])->mesh;
        SpeleoRgba *colors = malloc(mesh->vertex_count * sizeof *colors);
        CHECK_OK(speleo_mesh_compute_colors(mesh, layers[index], palette, NULL, colors, mesh->vertex_count));
        float min_alpha = 1, max_alpha = 0;
        for (size_t vertex = 0; vertex < mesh->vertex_count; vertex++) {
            CHECK(colors[vertex].g > 0 && colors[vertex].g <= 1);
            min_alpha = fminf(min_alpha, colors[vertex].a);
            max_alpha = fmaxf(max_alpha, colors[vertex].a);
            if (layers[index] == SPELEO_LAYER_ROCK && !memcmp(&mesh->vertices[vertex].weights, "\0\0\0", 4)) {
                CHECK(colors[vertex].r == palette->walls.color.x);
            }
        }
        CHECK(layers[index] == SPELEO_LAYER_ROCK ? min_alpha == 1 : min_alpha == 0 && max_alpha > 0.2f);
        free(colors);
    }
}

static void test_an_area_replaces_the_palette_inside_it(void) {
    const SpeleoVertex vertices[] = {{.position = {0, 0, 0}}, {.position = {30, 0, 0}}};
    const SpeleoMesh mesh = {.vertices = vertices, .vertex_count = COUNT_OF(vertices)};
    SpeleoRecipe *recipe = parse_recipe("areas = [{ palette = 'ice' }]");
    SpeleoRecipe *ice_recipe = parse_recipe("appearance.palette = 'ice'");
    SpeleoPalette palette = {0}, ice_palette;
    SpeleoRgba colors[COUNT_OF(vertices)];
    CHECK_OK(speleo_recipe_get_palette(ice_recipe, &ice_palette));
    CHECK_OK(speleo_mesh_compute_colors(&mesh, SPELEO_LAYER_ROCK, &palette, recipe, colors, COUNT_OF(colors)));
    CHECK(fabsf(colors[0].b - ice_palette.walls.color.z) < 1e-5f && colors[1].b == 0);
    speleo_recipe_destroy(recipe);
    speleo_recipe_destroy(ice_recipe);
}

static void change_recipe(Engine *engine, const char *key, const char *value) {
    SpeleoRecipe *recipe;
    CHECK_OK(speleo_stream_copy_recipe(engine->stream, &recipe));
    CHECK_OK(speleo_recipe_set(recipe, key, value));
    CHECK_OK(speleo_stream_set_recipe(engine->stream, recipe));
    speleo_recipe_destroy(recipe);
}

static void test_an_appearance_changes_only_the_palette(Engine *engine) {
    change_recipe(engine, "appearance.walls_color", "#00ff00");
    run_until_idle(engine);
    CHECK(engine->event_counts[SPELEO_EVENT_KIND_PALETTE_CHANGED] == 1);
    CHECK(!engine->event_counts[SPELEO_EVENT_KIND_CHUNK_CHANGED] && !engine->event_counts[SPELEO_EVENT_KIND_REGION_READY]);
    SpeleoVec3 color = engine->last_events[SPELEO_EVENT_KIND_PALETTE_CHANGED].palette.walls.color;
    CHECK(color.x == 0 && color.y == 1);
}

static void test_a_bad_recipe_is_reported_and_the_old_cave_stays(Engine *engine) {
    uint64_t rock_hash = hash_layer(engine, SPELEO_LAYER_ROCK);
    SpeleoRecipe *recipe = parse_recipe("preset = 'system'\nvoxel_size = 0.03");
    CHECK_OK(speleo_stream_set_recipe(engine->stream, recipe));
    collect_events(engine);
    const SpeleoEvent *failure = &engine->last_events[SPELEO_EVENT_KIND_FAILED];
    CHECK(failure->status == SPELEO_STATUS_TOO_LARGE && strstr(failure->message, "`voxel_size`"));
    CHECK(engine->event_counts[SPELEO_EVENT_KIND_FAILED] == 1 && hash_layer(engine, SPELEO_LAYER_ROCK) == rock_hash);
    speleo_recipe_destroy(recipe);

    // The previous recipe has been restored.
    change_recipe(engine, "seed", "2");
    run_until_idle(engine);
    CHECK(engine->event_counts[SPELEO_EVENT_KIND_REGION_CHANGED] == 1);
    CHECK(hash_layer(engine, SPELEO_LAYER_ROCK) != rock_hash);
}

static void test_settings_remove_layers(Engine *engine) {
    SpeleoSettings settings;
    CHECK_OK(speleo_stream_get_settings(engine->stream, &settings));
    CHECK(settings.budget_ms == 1000 && settings.memory_cap == 1 << 30 && settings.has_collider && settings.has_navmesh);
    settings.has_collider = settings.has_navmesh = 0;
    CHECK_OK(speleo_stream_set_settings(engine->stream, &settings));
    run_until_idle(engine);
    CHECK(!hash_layer(engine, SPELEO_LAYER_COLLIDER) && !hash_layer(engine, SPELEO_LAYER_NAVMESH));
}

static void test_an_endless_cave_follows_the_focus_in_world_positions(void) {
    Engine *engine = create_engine(
        SPELEO_BACKEND_CPU, "preset = 'game'\nboundary = 'endless'\nsize = [36, 16, 36]\nvoxel_size = 0.5");
    run_until_idle(engine);
    const SpeleoDVec3 focus = {36 * 20000.0, 0, -36 * 3}, start = get_eye_position(engine);
    float distance;
    CHECK(speleo_stream_get_distance(engine->stream, focus, &distance) == SPELEO_STATUS_EMPTY);
    CHECK_OK(speleo_stream_follow(engine->stream, focus));
    run_until_idle(engine);
    CHECK(engine->event_counts[SPELEO_EVENT_KIND_REGION_REMOVED] == 1);
    CHECK(speleo_stream_get_distance(engine->stream, start, &distance) == SPELEO_STATUS_EMPTY);
    const SpeleoEvent *chunk = find_largest_chunk(engine, SPELEO_LAYER_ROCK);
    CHECK(chunk->region.x == 20000 && chunk->region.z == -3 && compute_distance(chunk->origin, focus) == 0);

    SpeleoDVec3 eye = get_eye_position(engine);
    SpeleoHit floor;
    CHECK_OK(speleo_stream_find_floor(engine->stream, eye, 2, &floor));
    CHECK(fabs(floor.position.x - eye.x) < 1e-4 && fabs(eye.y - floor.position.y - floor.distance) < 1e-4);
    SpeleoRegion *region;
    SpeleoRouteList list;
    CHECK_OK(speleo_stream_find_region(engine->stream, focus, &region));
    CHECK_OK(speleo_region_list_routes(region, &list));
    CHECK(list.count > 0 && fabs(compute_distance(list.routes[0].polyline.points[0], eye) - 1) < 1e-3);
    speleo_storage_release(list.storage);
    speleo_region_destroy(region);

    uint64_t id;
    CHECK_OK(speleo_stream_edit(engine->stream, &(SpeleoEdit){.position = eye, .radius = 1, .adds_rock = 1}, &id));
    run_until_idle(engine);
    CHECK(speleo_stream_get_distance(engine->stream, eye, &distance) == SPELEO_STATUS_OK && distance > 0);
    destroy_engine(engine);
}

static void test_a_walker_that_jumps_has_links_between_floors(Engine *engine) {
    CHECK(!engine->last_events[SPELEO_EVENT_KIND_LINKS_CHANGED].link_count);
    change_recipe(engine, "walker.jump_height", "1.5");
    run_until_idle(engine);
    const SpeleoEvent *event = &engine->last_events[SPELEO_EVENT_KIND_LINKS_CHANGED];
    CHECK(event->link_count > 0);
    for (const SpeleoLink *link = event->links; link < event->links + event->link_count; link++) {
        SpeleoHit floor;
        CHECK(link->movement == SPELEO_MOVE_JUMP && link->end.y > link->start.y && link->end.y - link->start.y <= 1.5);
        CHECK_OK(speleo_stream_find_nearest(engine->stream, link->end, 0.5f, &floor));
    }
}

// The caller hides every graphics driver.
void test_no_adapter(void) {
    Engine *engine = create_engine(SPELEO_BACKEND_GPU, SMALL_RECIPE);
    collect_events(engine);
    const SpeleoEvent *failure = &engine->last_events[SPELEO_EVENT_KIND_FAILED];
    CHECK(failure->status == SPELEO_STATUS_DEVICE && strstr(failure->message, "no graphics adapter"));
    uint64_t id;
    CHECK_ERROR(speleo_stream_edit(engine->stream, &(SpeleoEdit){.radius = 1}, &id), INVALID_STATE, "stopped");
    destroy_engine(engine);

    engine = create_engine(SPELEO_BACKEND_AUTO, SMALL_RECIPE);
    run_until_idle(engine);
    CHECK(hash_layer(engine, SPELEO_LAYER_ROCK));
    destroy_engine(engine);
}

void test_streams(void) {
    Engine *engine = create_engine(SPELEO_BACKEND_CPU, SMALL_RECIPE);
    run_until_idle(engine);
    test_a_region_has_every_layer_and_its_markers(engine);
    test_water_is_transparent_at_the_shore_and_rock_is_opaque(engine);
    test_an_area_replaces_the_palette_inside_it();
    test_an_appearance_changes_only_the_palette(engine);
    test_a_bad_recipe_is_reported_and_the_old_cave_stays(engine);
    test_a_walker_that_jumps_has_links_between_floors(engine);
    test_settings_remove_layers(engine);
    destroy_engine(engine);
    test_an_endless_cave_follows_the_focus_in_world_positions();
}
