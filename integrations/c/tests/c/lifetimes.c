// Destruction in the middle of generation, data that outlives its stream, and concurrent calls.
// The sanitizers report any leak or use after free.

#include <pthread.h>

#include "support.h"

static void poll_for_frames(SpeleoStream *stream, int frame_count) {
    for (int frame = 0; frame < frame_count; frame++) {
        SpeleoEvent events[2];
        size_t count;
        CHECK_OK(speleo_stream_poll(stream, events, COUNT_OF(events), &count));
        sleep_one_millisecond();
    }
}

// Starts a cave that takes far longer than `frame_count` frames.
static SpeleoStream *start_generation(SpeleoBackend backend, int frame_count) {
    SpeleoRecipe *recipe = parse_recipe("preset = 'game'");
    SpeleoStream *stream;
    bool is_busy;
    CHECK_OK(speleo_stream_create(backend, recipe, &stream));
    speleo_recipe_destroy(recipe);
    poll_for_frames(stream, frame_count);
    CHECK(speleo_stream_is_busy(stream, &is_busy) == SPELEO_STATUS_OK && is_busy);
    return stream;
}

static void test_streams_are_destroyed_during_generation(SpeleoBackend backend) {
    speleo_stream_destroy(start_generation(backend, 0));
    speleo_stream_destroy(start_generation(backend, 150));
    speleo_stream_destroy_async(start_generation(backend, 20));
    SpeleoStream *stream = start_generation(backend, 20);
    speleo_shutdown();
    uint64_t id;
    CHECK_ERROR(speleo_stream_edit(stream, &(SpeleoEdit){.radius = 1}, &id), INVALID_STATE, "stopped");
    speleo_stream_destroy(stream);
}

typedef struct {
    SpeleoStream *stream;
    SpeleoDVec3 position;
} QueryJob;

static void *run_queries(void *argument) {
    const QueryJob *job = argument;
    for (int index = 0; index < 200; index++) {
        SpeleoHit hit;
        SpeleoRegion *region;
        CHECK_OK(speleo_stream_find_nearest(job->stream, job->position, INFINITY, &hit));
        CHECK_OK(speleo_stream_find_region(job->stream, job->position, &region));
        speleo_region_destroy(region);
        sleep_one_millisecond();
    }
    return NULL;
}

static void test_other_threads_query_during_edits(Engine *engine) {
    QueryJob job = {engine->stream, get_eye_position(engine)};
    pthread_t threads[2];
    for (size_t index = 0; index < COUNT_OF(threads); index++) CHECK(!pthread_create(&threads[index], NULL, run_queries, &job));
    uint64_t id;
    CHECK_OK(speleo_stream_edit(engine->stream, &(SpeleoEdit){.position = job.position, .radius = 2}, &id));
    run_until_idle(engine);
    CHECK(engine->event_counts[SPELEO_EVENT_KIND_CHUNK_CHANGED] > 0);
    for (size_t index = 0; index < COUNT_OF(threads); index++) CHECK(!pthread_join(threads[index], NULL));
}

static void test_chunks_and_regions_outlive_their_stream(Engine *engine) {
    SpeleoRegion *region;
    SpeleoBytes toml;
    uint64_t rock_hash = hash_layer(engine, SPELEO_LAYER_ROCK), id;
    CHECK_OK(speleo_stream_find_region(engine->stream, (SpeleoDVec3){0}, &region));
    // The stream is destroyed with an edit in progress.
    CHECK_OK(speleo_stream_edit(engine->stream, &(SpeleoEdit){.radius = 7.5f}, &id));
    poll_for_frames(engine->stream, 5);
    speleo_stream_destroy(engine->stream);
    engine->stream = NULL;
    CHECK(hash_layer(engine, SPELEO_LAYER_ROCK) == rock_hash);
    CHECK_OK(speleo_region_export(region, SPELEO_FORMAT_TOML, NULL, &toml));
    speleo_region_destroy(region);
    CHECK(strstr((const char *)toml.data, "radius = 2.0") && !strstr((const char *)toml.data, "radius = 7.5"));
    speleo_storage_release(toml.storage);
}

void test_lifetimes(void) {
    test_streams_are_destroyed_during_generation(SPELEO_BACKEND_CPU);
    Engine *engine = create_engine(SPELEO_BACKEND_CPU, SMALL_RECIPE);
    run_until_idle(engine);
    test_other_threads_query_during_edits(engine);
    test_chunks_and_regions_outlive_their_stream(engine);
    destroy_engine(engine);
}

// It ends with a stream in the middle of generation, as a game that quits does.
void test_gpu(void) {
    Engine *engine = create_engine(SPELEO_BACKEND_GPU, SMALL_RECIPE);
    run_until_idle(engine);
    test_other_threads_query_during_edits(engine);
    SpeleoRegion *region;
    SpeleoBytes png;
    CHECK_OK(speleo_stream_find_region(engine->stream, (SpeleoDVec3){0}, &region));
    CHECK_OK(speleo_region_export(region, SPELEO_FORMAT_PNG, NULL, &png));
    CHECK(png.length > 10000 && !memcmp(png.data, "\x89PNG", 4));
    speleo_storage_release(png.storage);
    speleo_region_destroy(region);

    SpeleoRecipe *recipe = parse_recipe("preset = 'game'");
    CHECK_OK(speleo_stream_set_recipe(engine->stream, recipe));
    speleo_recipe_destroy(recipe);
    poll_for_frames(engine->stream, 150);
    speleo_stream_destroy_async(start_generation(SPELEO_BACKEND_GPU, 20));
    speleo_shutdown();
}
