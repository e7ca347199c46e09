#define _POSIX_C_SOURCE 200809L
#include "support.h"

#include <time.h>

// Ends a test that hangs. It is not a performance bound.
enum { TIMEOUT_SECONDS = 600 };

void fail_test(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: failed: %s\nlast error: %s\n", file, line, condition, speleo_get_last_error());
    _Exit(1);
}

void sleep_one_millisecond(void) { nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL); }

SpeleoRecipe *parse_recipe(const char *toml) {
    SpeleoRecipe *recipe;
    CHECK_OK(speleo_recipe_parse(toml, strlen(toml), &recipe));
    return recipe;
}

Engine *create_engine(SpeleoBackend backend, const char *toml) {
    Engine *engine = calloc(1, sizeof *engine);
    SpeleoRecipe *recipe = parse_recipe(toml);
    CHECK_OK(speleo_stream_create(backend, recipe, &engine->stream));
    speleo_recipe_destroy(recipe);
    SpeleoSettings settings;
    CHECK_OK(speleo_stream_get_settings(engine->stream, &settings));
    settings.budget_ms = 1000;
    settings.reach = 0;
    settings.lod_distance = INFINITY;
    settings.has_navmesh = 1;
    CHECK_OK(speleo_stream_set_settings(engine->stream, &settings));
    return engine;
}

void destroy_engine(Engine *engine) {
    speleo_stream_destroy(engine->stream);
    for (size_t slot = 0; slot < MAX_SLOT_COUNT; slot++) speleo_storage_release(engine->chunks[slot].storage);
    for (size_t kind = 0; kind < EVENT_KIND_COUNT; kind++) speleo_storage_release(engine->last_events[kind].storage);
    free(engine);
}

static void check_mesh(const SpeleoMesh *mesh) {
    CHECK(mesh->index_count > 0 && mesh->index_count % 3 == 0);
    CHECK(mesh->group_starts[0] == 0 && mesh->group_starts[5] == mesh->index_count);
    for (size_t index = 0; index < mesh->index_count; index++) {
        CHECK(mesh->indices[index] < mesh->vertex_count);
        SpeleoVec3 normal = mesh->vertices[mesh->indices[index]].normal;
        CHECK(fabsf(normal.x * normal.x + normal.y * normal.y + normal.z * normal.z - 1) < 0.01f);
    }
}

static void check_navmesh(const SpeleoNavmesh *navmesh) {
    CHECK(navmesh->polygon_count > 0 && navmesh->polygon_starts[navmesh->polygon_count] == navmesh->index_count);
    for (size_t polygon = 0; polygon < navmesh->polygon_count; polygon++) {
        uint32_t start = navmesh->polygon_starts[polygon], count = navmesh->polygon_starts[polygon + 1] - start;
        CHECK(count >= 3 && navmesh->moves[polygon] <= SPELEO_MOVE_SWIM);
        double upward_area = 0;
        for (uint32_t corner = 0; corner < count; corner++) {
            CHECK(navmesh->indices[start + corner] < navmesh->vertex_count);
            SpeleoVec3 a = navmesh->vertices[navmesh->indices[start + corner]];
            SpeleoVec3 b = navmesh->vertices[navmesh->indices[start + (corner + 1) % count]];
            upward_area += (double)a.z * b.x - (double)a.x * b.z;
        }
        CHECK(upward_area > 0);
    }
}

static void replace_event(SpeleoEvent *stored, const SpeleoEvent *event) {
    speleo_storage_retain(event->storage);
    speleo_storage_release(stored->storage);
    *stored = *event;
}

static void apply_chunk_event(Engine *engine, const SpeleoEvent *event) {
    CHECK(event->slot < MAX_SLOT_COUNT);
    SpeleoEvent *stored = &engine->chunks[event->slot];
    CHECK((stored->storage == NULL) == (event->kind == SPELEO_EVENT_KIND_CHUNK_ADDED));
    if (stored->storage) {
        CHECK(stored->layer == event->layer && !memcmp(&stored->chunk, &event->chunk, sizeof event->chunk));
        CHECK(!memcmp(&stored->region, &event->region, sizeof event->region));
    }
    if (event->kind == SPELEO_EVENT_KIND_CHUNK_REMOVED) {
        replace_event(stored, &(SpeleoEvent){0});
        return;
    }
    if (event->layer == SPELEO_LAYER_NAVMESH) check_navmesh(&event->navmesh);
    else check_mesh(&event->mesh);
    replace_event(stored, event);
}

void collect_events(Engine *engine) {
    memset(engine->event_counts, 0, sizeof engine->event_counts);
    time_t start_time = time(NULL);
    for (bool is_busy = true; is_busy; sleep_one_millisecond()) {
        // The other events stay queued for the next frame.
        SpeleoEvent events[7];
        size_t count;
        CHECK_OK(speleo_stream_poll(engine->stream, events, COUNT_OF(events), &count));
        for (const SpeleoEvent *event = events; event < events + count; event++) {
            CHECK(event->kind < EVENT_KIND_COUNT);
            engine->event_counts[event->kind]++;
            replace_event(&engine->last_events[event->kind], event);
            if (event->kind >= SPELEO_EVENT_KIND_CHUNK_ADDED && event->kind <= SPELEO_EVENT_KIND_CHUNK_REMOVED) {
                apply_chunk_event(engine, event);
            }
            if (event->kind == SPELEO_EVENT_KIND_ROCK_DETACHED) check_mesh(&event->mesh);
        }
        CHECK_OK(speleo_stream_is_busy(engine->stream, &is_busy));
        CHECK(time(NULL) - start_time < TIMEOUT_SECONDS);
    }
}

void run_until_idle(Engine *engine) {
    collect_events(engine);
    if (engine->event_counts[SPELEO_EVENT_KIND_FAILED]) {
        fail_test(__FILE__, __LINE__, engine->last_events[SPELEO_EVENT_KIND_FAILED].message);
    }
}

// FNV-1a.
static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length) {
    for (size_t index = 0; index < length; index++) hash = (hash ^ ((const uint8_t *)bytes)[index]) * 0x100000001b3;
    return hash;
}

uint64_t hash_layer(const Engine *engine, SpeleoLayer layer) {
    uint64_t sum = 0;
    for (const SpeleoEvent *chunk = engine->chunks; chunk < engine->chunks + MAX_SLOT_COUNT; chunk++) {
        if (!chunk->storage || chunk->layer != layer) continue;
        uint64_t hash = hash_bytes(1, chunk->mesh.vertices, chunk->mesh.vertex_count * sizeof(SpeleoVertex));
        hash = hash_bytes(hash, chunk->mesh.indices, chunk->mesh.index_count * sizeof(uint32_t));
        sum += hash_bytes(hash, chunk->navmesh.vertices, chunk->navmesh.vertex_count * sizeof(SpeleoVec3));
    }
    return sum;
}

const SpeleoEvent *find_largest_chunk(const Engine *engine, SpeleoLayer layer) {
    const SpeleoEvent *largest = NULL;
    for (const SpeleoEvent *chunk = engine->chunks; chunk < engine->chunks + MAX_SLOT_COUNT; chunk++) {
        bool is_larger = !largest || chunk->mesh.index_count > largest->mesh.index_count;
        if (chunk->storage && chunk->layer == layer && is_larger) largest = chunk;
    }
    CHECK(largest);
    return largest;
}

SpeleoDVec3 get_eye_position(const Engine *engine) {
    const SpeleoMarker *spawn = engine->last_events[SPELEO_EVENT_KIND_REGION_READY].spawn;
    CHECK(spawn);
    return (SpeleoDVec3){spawn->position.x, spawn->position.y + 1, spawn->position.z};
}

double compute_distance(SpeleoDVec3 a, SpeleoDVec3 b) { return hypot(hypot(a.x - b.x, a.y - b.y), a.z - b.z); }
