// Edits, undo, commands for a network, and detached rock.

#include "support.h"

static bool is_rock(const Engine *engine, double x, double y, double z) {
    float distance;
    CHECK_OK(speleo_stream_get_distance(engine->stream, (SpeleoDVec3){x, y, z}, &distance));
    return distance > 0;
}

static uint64_t apply_edit(Engine *engine, SpeleoEdit edit) {
    uint64_t id;
    CHECK_OK(speleo_stream_edit(engine->stream, &edit, &id));
    return id;
}

static void test_a_wall_is_a_fault_until_it_is_undone(Engine *engine) {
    uint64_t rock_hash = hash_layer(engine, SPELEO_LAYER_ROCK);
    SpeleoEdit wall = {.position = {2, 0, 0}, .shape = SPELEO_SHAPE_BOX, .size = {2, 17, 26}, .adds_rock = 1};
    uint64_t id = apply_edit(engine, wall);
    run_until_idle(engine);
    const SpeleoEvent *event = &engine->last_events[SPELEO_EVENT_KIND_FAULTS_CHANGED];
    CHECK(event->fault_count > 0 && strstr(event->faults[0].message, "no route"));

    SpeleoRegion *region;
    SpeleoBytes bytes;
    SpeleoRecipe *options = parse_recipe("export.allow_faults = true");
    CHECK_OK(speleo_stream_find_region(engine->stream, wall.position, &region));
    CHECK_ERROR(speleo_region_export(region, SPELEO_FORMAT_STL, NULL, &bytes), UNPLAYABLE, "export.allow_faults");
    CHECK_OK(speleo_region_export(region, SPELEO_FORMAT_STL, options, &bytes));
    speleo_storage_release(bytes.storage);
    speleo_recipe_destroy(options);
    speleo_region_destroy(region);

    CHECK_OK(speleo_stream_remove_edit(engine->stream, id));
    run_until_idle(engine);
    CHECK(event->fault_count == 0 && hash_layer(engine, SPELEO_LAYER_ROCK) == rock_hash);
}

static void test_detached_rock_is_reported_and_a_peer_has_the_same_cave(Engine *engine) {
    // A sealed cavity, which is rotated to be 12 m long in z, with a pillar across it.
    const SpeleoQuat quarter_turn = {0, 1, 0, 1};
    apply_edit(engine, (SpeleoEdit){.shape = SPELEO_SHAPE_BOX, .size = {16, 14, 16}, .adds_rock = 1});
    apply_edit(engine, (SpeleoEdit){.shape = SPELEO_SHAPE_BOX, .size = {12, 10, 6}, .rotation = quarter_turn});
    apply_edit(engine, (SpeleoEdit){.shape = SPELEO_SHAPE_CAPSULE, .position = {0.2, -6, 1.2}, .length = {0, 12, 0},
                                    .radius = 1, .adds_rock = 1});
    SpeleoEdit cut = {.shape = SPELEO_SHAPE_BOX, .position = {0.2, 2.7, 1.2}, .size = {3.5f, 1, 3.5f}};
    apply_edit(engine, cut);
    run_until_idle(engine);
    CHECK(!is_rock(engine, 0, 0, 5) && is_rock(engine, 5, 0, 0) && is_rock(engine, 0.2, 0, 1.2));
    uint64_t uncut_hash = hash_layer(engine, SPELEO_LAYER_ROCK);

    Engine *peer = create_engine(SPELEO_BACKEND_CPU, SMALL_RECIPE);
    SpeleoCommandList list;
    CHECK_OK(speleo_stream_list_commands(engine->stream, &list));
    for (const SpeleoCommand *command = list.commands; command < list.commands + list.count; command++) {
        CHECK_OK(speleo_stream_apply_command(peer->stream, command->bytes, command->length));
    }
    speleo_storage_release(list.storage);
    run_until_idle(peer);
    CHECK(hash_layer(peer, SPELEO_LAYER_ROCK) == uncut_hash);

    cut.position.y = -2.3;
    uint64_t id = apply_edit(engine, cut);
    SpeleoCommand command;
    CHECK_OK(speleo_stream_encode_edit(engine->stream, &cut, id, &command));
    CHECK_OK(speleo_stream_apply_command(peer->stream, command.bytes, command.length));
    run_until_idle(engine);
    run_until_idle(peer);
    CHECK(engine->event_counts[SPELEO_EVENT_KIND_ROCK_DETACHED] == 1 && !is_rock(engine, 0.2, 0, 1.2));
    // A cylinder with a radius of 1 m, and a height of 4 m.
    const SpeleoEvent *piece = &engine->last_events[SPELEO_EVENT_KIND_ROCK_DETACHED];
    CHECK(fabs(piece->volume / (3.1416 * 4) - 1) < 0.2);
    CHECK(compute_distance(piece->origin, (SpeleoDVec3){0.2, 0.2, 1.2}) < 0.3);
    CHECK(hash_layer(peer, SPELEO_LAYER_ROCK) == hash_layer(engine, SPELEO_LAYER_ROCK));

    CHECK_OK(speleo_encode_removal(id, &command));
    CHECK_OK(speleo_stream_apply_command(peer->stream, command.bytes, command.length));
    run_until_idle(peer);
    CHECK(hash_layer(peer, SPELEO_LAYER_ROCK) == uncut_hash);
    destroy_engine(peer);
}

static void test_flattening_makes_a_plane_and_smoothing_lowers_a_bump(Engine *engine) {
    apply_edit(engine, (SpeleoEdit){.shape = SPELEO_SHAPE_BOX, .size = {16, 14, 16}, .adds_rock = 1});
    apply_edit(engine, (SpeleoEdit){.radius = 4});
    apply_edit(engine, (SpeleoEdit){.position = {-4, 0, 0}, .radius = 0.5f, .adds_rock = 1});
    run_until_idle(engine);
    CHECK(!is_rock(engine, 3.6, 0, 0));
    apply_edit(engine,
               (SpeleoEdit){.position = {3, 0, 0}, .radius = 3, .mode = SPELEO_EDIT_MODE_FLATTEN, .normal = {-1, 0, 0}});
    run_until_idle(engine);
    CHECK(is_rock(engine, 3.4, 0, 0) && !is_rock(engine, 2.6, 0, 0));
    const SpeleoDVec3 tip = {-3.5, 0, 0};
    float before, after;
    CHECK_OK(speleo_stream_get_distance(engine->stream, tip, &before));
    apply_edit(engine, (SpeleoEdit){.position = {-4, 0, 0}, .radius = 2, .mode = SPELEO_EDIT_MODE_SMOOTH});
    run_until_idle(engine);
    CHECK_OK(speleo_stream_get_distance(engine->stream, tip, &after));
    CHECK(after < before - 0.1f);
}

void test_edits(void) {
    Engine *engine = create_engine(SPELEO_BACKEND_CPU, SMALL_RECIPE);
    run_until_idle(engine);
    test_a_wall_is_a_fault_until_it_is_undone(engine);
    test_detached_rock_is_reported_and_a_peer_has_the_same_cave(engine);
    test_flattening_makes_a_plane_and_smoothing_lowers_a_bump(engine);
    destroy_engine(engine);
}
