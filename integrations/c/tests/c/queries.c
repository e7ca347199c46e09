// Casts, paths, routes and export. Files are written to the working directory.

#include "support.h"

static void test_queries_agree_on_the_floor(const Engine *engine) {
    SpeleoDVec3 eye = get_eye_position(engine);
    SpeleoHit floor, ray, sphere, nearest;
    float distance;
    CHECK_OK(speleo_stream_find_floor(engine->stream, eye, 3, &floor));
    CHECK(fabsf(floor.distance - 1) < 0.5f && floor.normal.y > 0.5f && floor.group <= SPELEO_GROUP_SEDIMENT);
    CHECK_OK(speleo_stream_cast(engine->stream, eye, (SpeleoVec3){0, -9, 0}, INFINITY, 0, &ray));
    CHECK(compute_distance(ray.position, floor.position) == 0);
    CHECK_OK(speleo_stream_cast(engine->stream, eye, (SpeleoVec3){0, -1, 0}, 3, 0.25f, &sphere));
    CHECK(sphere.distance > 0 && sphere.distance <= floor.distance - 0.249f);
    CHECK_OK(speleo_stream_find_nearest(engine->stream, eye, INFINITY, &nearest));
    CHECK(nearest.distance <= floor.distance && fabs(compute_distance(nearest.position, eye) - nearest.distance) < 1e-4);
    CHECK(speleo_stream_find_floor(engine->stream, eye, 0.1f, &floor) == SPELEO_STATUS_EMPTY && floor.distance == 0);
    CHECK(speleo_stream_get_distance(engine->stream, eye, &distance) == SPELEO_STATUS_OK && distance < 0);
    eye.y -= 2;
    CHECK(speleo_stream_get_distance(engine->stream, eye, &distance) == SPELEO_STATUS_OK && distance > 0);
}

static void check_polyline(const Engine *engine, const SpeleoPolyline *polyline) {
    double length = 0;
    for (size_t index = 0; index + 1 < polyline->point_count; index++) {
        double step = compute_distance(polyline->points[index], polyline->points[index + 1]);
        CHECK(step <= 0.2501 && polyline->moves[index] <= SPELEO_MOVE_CLIMB);
        length += step;
        SpeleoDVec3 waist = polyline->points[index];
        waist.y += 0.7;
        float distance;
        CHECK(speleo_stream_get_distance(engine->stream, waist, &distance) == SPELEO_STATUS_OK && distance < 0);
    }
    CHECK(fabs(length - polyline->length) <= 0.01 * length);
}

static void test_routes_and_paths_reach_every_chamber(const Engine *engine, const SpeleoRegion *region) {
    const SpeleoEvent *ready = &engine->last_events[SPELEO_EVENT_KIND_REGION_READY];
    SpeleoRouteList list;
    SpeleoPath path;
    CHECK_OK(speleo_region_list_routes(region, &list));
    uint32_t chamber_index = 0;
    for (const SpeleoMarker *marker = ready->markers; marker < ready->markers + ready->marker_count; marker++) {
        if (strcmp(marker->kind, "chamber")) continue;
        CHECK(chamber_index < list.count);
        const SpeleoRoute *route = &list.routes[chamber_index];
        CHECK(route->destination == SPELEO_DESTINATION_CHAMBER && route->destination_index == chamber_index++);
        check_polyline(engine, &route->polyline);
        CHECK(compute_distance(route->polyline.points[route->polyline.point_count - 1], marker->position) == 0);
        CHECK_OK(speleo_region_find_path(region, ready->spawn->position, marker->position, &path));
        check_polyline(engine, &path.polyline);
        CHECK(compute_distance(path.polyline.points[path.polyline.point_count - 1], marker->position) < 0.5);
        speleo_storage_release(path.storage);
    }
    CHECK(chamber_index > 0);
    CHECK(speleo_region_find_path(region, ready->spawn->position, (SpeleoDVec3){0, 99, 0}, &path) == SPELEO_STATUS_EMPTY);
    speleo_storage_release(list.storage);
}

static void check_file(const char *path, const SpeleoBytes *expected) {
    FILE *file = fopen(path, "rb");
    uint8_t *bytes = malloc(expected->length + 1);
    CHECK(file && fread(bytes, 1, expected->length + 1, file) == expected->length);
    CHECK(!memcmp(bytes, expected->data, expected->length));
    free(bytes);
    fclose(file);
}

static void test_an_export_is_the_same_in_memory_and_in_a_file(const Engine *engine, const SpeleoRegion *region) {
    size_t triangle_count = 0;
    for (const SpeleoEvent *chunk = engine->chunks; chunk < engine->chunks + MAX_SLOT_COUNT; chunk++) {
        if (chunk->layer == SPELEO_LAYER_ROCK) triangle_count += chunk->mesh.index_count / 3;
    }
    const struct {
        SpeleoFormat format;
        // Null if the file differs: an OBJ names its material library.
        const char *path;
        const char *text;
    } cases[] = {
        {SPELEO_FORMAT_GLB, "cave.glb", "glTF"},   {SPELEO_FORMAT_OBJ, NULL, "\nvn "},
        {SPELEO_FORMAT_PLY, "cave.PLY", "ply\n"},  {SPELEO_FORMAT_STL, "cave.stl", "speleo"},
        {SPELEO_FORMAT_JSON, "cave.json", "\"chambers\""}, {SPELEO_FORMAT_TOML, "cave.toml", "seed = 1"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        SpeleoBytes bytes;
        CHECK_OK(speleo_region_export(region, cases[index].format, NULL, &bytes));
        CHECK(strstr((const char *)bytes.data, cases[index].text));
        CHECK(cases[index].format != SPELEO_FORMAT_STL || bytes.length == 84 + 50 * triangle_count);
        if (cases[index].path) {
            CHECK_OK(speleo_region_save(region, cases[index].path, NULL));
            check_file(cases[index].path, &bytes);
        }
        speleo_storage_release(bytes.storage);
    }
    CHECK_ERROR(speleo_region_save(region, "cave.fbx", NULL), INVALID_VALUE, ".glb");
    CHECK(speleo_region_save(region, "cave.stl/cave.stl", NULL) < 0 && strstr(speleo_get_last_error(), "cave.stl"));
}

void test_queries(void) {
    Engine *engine = create_engine(SPELEO_BACKEND_CPU, SMALL_RECIPE);
    SpeleoRegion *region;
    CHECK(speleo_stream_find_region(engine->stream, (SpeleoDVec3){0}, &region) == SPELEO_STATUS_EMPTY && !region);
    run_until_idle(engine);
    CHECK_OK(speleo_stream_find_region(engine->stream, (SpeleoDVec3){0}, &region));
    test_queries_agree_on_the_floor(engine);
    test_routes_and_paths_reach_every_chamber(engine, region);
    test_an_export_is_the_same_in_memory_and_in_a_file(engine, region);
    speleo_region_destroy(region);
    destroy_engine(engine);
}
