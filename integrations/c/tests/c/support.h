// Assertions, and a model of an engine that checks the order and the contents of a stream's events.

#ifndef SUPPORT_H
#define SUPPORT_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "speleo.h"

#define CHECK(condition) ((condition) ? (void)0 : fail_test(__FILE__, __LINE__, #condition))
#define CHECK_OK(call) CHECK((call) == SPELEO_STATUS_OK)
// Checks that `call` returns `status`, with a message that contains `text`.
#define CHECK_ERROR(call, status, text) \
    CHECK((call) == SPELEO_STATUS_##status && strstr(speleo_get_last_error(), text))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum { MAX_SLOT_COUNT = 4096, EVENT_KIND_COUNT = SPELEO_EVENT_KIND_FAILED + 1 };

// A playable cave with every process, at a low resolution.
#define SMALL_RECIPE "preset = 'game'\nseed = 1\nsize = [36, 16, 24]\nvoxel_size = 0.5\n"

typedef struct {
    SpeleoStream *stream;
    // The last event of each slot, retained. The storage of a free slot is null.
    SpeleoEvent chunks[MAX_SLOT_COUNT];
    // The last event of each kind, retained.
    SpeleoEvent last_events[EVENT_KIND_COUNT];
    // The number of each kind in the last `run_until_idle`.
    size_t event_counts[EVENT_KIND_COUNT];
} Engine;

void fail_test(const char *file, int line, const char *condition);
void sleep_one_millisecond(void);
SpeleoRecipe *parse_recipe(const char *toml);
// The stream has full detail and a navmesh, and loads only the region of its focus.
Engine *create_engine(SpeleoBackend backend, const char *toml);
void destroy_engine(Engine *engine);
// Applies events until none remains. A failure is only counted.
void collect_events(Engine *engine);
// `collect_events`, with no failure.
void run_until_idle(Engine *engine);
// A hash of the geometry of a layer's chunks, which does not depend on their slots.
uint64_t hash_layer(const Engine *engine, SpeleoLayer layer);
// The chunk of `layer` with the most indices.
const SpeleoEvent *find_largest_chunk(const Engine *engine, SpeleoLayer layer);
// A position 1 m above the spawn point of the last ready region.
SpeleoDVec3 get_eye_position(const Engine *engine);
double compute_distance(SpeleoDVec3 a, SpeleoDVec3 b);

void test_recipes(void);
void test_arguments(void);
void test_axes(void);
void test_streams(void);
void test_edits(void);
void test_queries(void);
void test_lifetimes(void);
void test_gpu(void);
void test_no_adapter(void);

#endif
