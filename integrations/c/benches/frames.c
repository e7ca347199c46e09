// Prints Speleo's CPU time on the main thread for each frame, and resident memory over many regenerations. It needs glibc.
//
//     frames cpu|gpu [REGENERATION_COUNT]

#define _POSIX_C_SOURCE 200809L
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "speleo.h"

enum { MAX_EVENTS_PER_FRAME = 8, MAX_FRAME_COUNT = 1 << 20, MAX_ELEMENT_COUNT = 1 << 20 };

static SpeleoStream *stream;
static double frame_times[MAX_FRAME_COUNT];
static size_t frame_count;

static void check_status(SpeleoStatus status, const char *message) {
    if (status >= 0) return;
    fprintf(stderr, "%s\n", message ? message : speleo_get_last_error());
    _Exit(EXIT_FAILURE);
}

static double get_thread_milliseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1e3 + time.tv_nsec * 1e-6;
}

static double get_resident_mebibytes(void) {
    long page_count = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || fscanf(file, "%*d %ld", &page_count) != 1) check_status(SPELEO_STATUS_IO, "cannot read /proc/self/statm");
    fclose(file);
    return page_count * (sysconf(_SC_PAGESIZE) / 1048576.0);
}

// Sets any `recipe`, and runs frames until the stream is idle. Each converts its meshes, as a Unity plugin would.
static void run_until_idle(const SpeleoRecipe *recipe, SpeleoDVec3 focus) {
    static SpeleoVec3 positions[MAX_ELEMENT_COUNT], normals[MAX_ELEMENT_COUNT];
    static uint32_t indices[MAX_ELEMENT_COUNT];
    for (bool is_busy = true; is_busy; recipe = NULL) {
        double start_time = get_thread_milliseconds();
        SpeleoEvent events[MAX_EVENTS_PER_FRAME];
        size_t count;
        if (recipe) check_status(speleo_stream_set_recipe(stream, recipe), NULL);
        check_status(speleo_stream_follow(stream, focus), NULL);
        check_status(speleo_stream_poll(stream, events, MAX_EVENTS_PER_FRAME, &count), NULL);
        for (const SpeleoEvent *event = events; event < events + count; event++) {
            check_status(event->status, event->message);
            check_status(speleo_mesh_convert(&event->mesh, SPELEO_AXES_UNITY, positions, normals, MAX_ELEMENT_COUNT,
                                             indices, MAX_ELEMENT_COUNT), NULL);
        }
        check_status(speleo_stream_is_busy(stream, &is_busy), NULL);
        if (frame_count < MAX_FRAME_COUNT) frame_times[frame_count++] = get_thread_milliseconds() - start_time;
        nanosleep(&(struct timespec){.tv_nsec = 16000000}, NULL);
    }
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_frame_times(const char *name) {
    qsort(frame_times, frame_count, sizeof *frame_times, compare_times);
    printf("%s, %zu frames: median %.3f ms, 99th percentile %.3f ms, maximum %.3f ms\n", name, frame_count,
           frame_times[frame_count / 2], frame_times[frame_count * 99 / 100], frame_times[frame_count - 1]);
    frame_count = 0;
}

static SpeleoRecipe *parse_recipe(const char *toml) {
    SpeleoRecipe *recipe;
    check_status(speleo_recipe_parse(toml, strlen(toml), &recipe), NULL);
    return recipe;
}

int main(int argument_count, char **arguments) {
    if (argument_count < 2 || (strcmp(arguments[1], "cpu") && strcmp(arguments[1], "gpu"))) {
        check_status(SPELEO_STATUS_INVALID_ARGUMENT, "usage: frames cpu|gpu [REGENERATION_COUNT]");
    }
    SpeleoBackend backend = strcmp(arguments[1], "cpu") ? SPELEO_BACKEND_GPU : SPELEO_BACKEND_CPU;
    int regeneration_count = argument_count > 2 ? atoi(arguments[2]) : 200;
    SpeleoRecipe *recipe = parse_recipe("preset = 'game'\nsize = [24, 14, 24]\nvoxel_size = 0.5\nplayable = false");
    SpeleoSettings settings;
    check_status(speleo_stream_create(backend, recipe, &stream), NULL);
    check_status(speleo_stream_get_settings(stream, &settings), NULL);
    // A software adapter would otherwise run one slice of a pass in each frame.
    settings.budget_ms = 50;
    settings.reach = 0;
    check_status(speleo_stream_set_settings(stream, &settings), NULL);
    for (int index = 0; index <= regeneration_count; index++) {
        check_status(speleo_recipe_set_number(recipe, "seed", index), NULL);
        run_until_idle(recipe, (SpeleoDVec3){0, 0, 0});
        if (index % 25 == 0) {
            struct mallinfo2 heap = mallinfo2();
            printf("after %d regenerations: %.1f MiB resident, %.1f MiB allocated\n", index, get_resident_mebibytes(),
                   (heap.uordblks + heap.hblkhd) / 1048576.0);
        }
    }
    print_frame_times("regenerating");
    speleo_recipe_destroy(recipe);

    recipe = parse_recipe("preset = 'game'\nboundary = 'endless'\nsize = [36, 16, 36]");
    for (int index = 0; index < 3; index++) run_until_idle(index ? NULL : recipe, (SpeleoDVec3){36 * index, 0, 0});
    print_frame_times("streaming");
    speleo_recipe_destroy(recipe);
    speleo_stream_destroy(stream);
    return EXIT_SUCCESS;
}
