// A game's loop with no window: it loads a cave, walks to a chamber, digs there, saves the cave, and quits.
//
//     game_loop [OUTPUT.glb]

#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "speleo.h"

enum { MAX_EVENTS_PER_FRAME = 16, MAX_SLOT_COUNT = 16384 };
static const double EYE_HEIGHT = 1.6;

typedef enum { LOADING, WALKING, DIGGING, FINISHED } Phase;

typedef struct {
    SpeleoStream *stream;
    Phase phase;
    // A real game has a mesh or a physics body in each slot.
    size_t triangle_counts[MAX_SLOT_COUNT];
    SpeleoDVec3 player;
    SpeleoRouteList routes;
    const SpeleoPolyline *route;
    size_t route_index;
} Game;

static SpeleoStatus check_status(SpeleoStatus status) {
    if (status < 0) {
        fprintf(stderr, "speleo: %s\n", speleo_get_last_error());
        speleo_shutdown();
        exit(EXIT_FAILURE);
    }
    return status;
}

static size_t count_triangles(const Game *game) {
    size_t count = 0;
    for (size_t slot = 0; slot < MAX_SLOT_COUNT; slot++) count += game->triangle_counts[slot];
    return count;
}

// Spawns the player, and selects the longest route from the entrance.
static void start_walking(Game *game, const SpeleoMarker *spawn) {
    SpeleoRegion *region;
    game->player = spawn->position;
    check_status(speleo_stream_find_region(game->stream, game->player, &region));
    check_status(speleo_region_list_routes(region, &game->routes));
    speleo_region_destroy(region);
    for (size_t index = 0; index < game->routes.count; index++) {
        const SpeleoPolyline *route = &game->routes.routes[index].polyline;
        if (!game->route || route->length > game->route->length) game->route = route;
    }
    printf("loaded %zu triangles, and %zu routes\n", count_triangles(game), game->routes.count);
    game->phase = game->route ? WALKING : FINISHED;
}

static void apply_event(Game *game, const SpeleoEvent *event) {
    switch (event->kind) {
    case SPELEO_EVENT_KIND_CHUNK_ADDED:
    case SPELEO_EVENT_KIND_CHUNK_CHANGED:
    case SPELEO_EVENT_KIND_CHUNK_REMOVED:
        // Upload `event->mesh` here, and draw it at `event->origin`. A removed chunk has an empty mesh.
        if (event->layer == SPELEO_LAYER_ROCK && event->slot < MAX_SLOT_COUNT) {
            game->triangle_counts[event->slot] = event->mesh.index_count / 3;
        }
        break;
    case SPELEO_EVENT_KIND_REGION_READY:
        if (game->phase == LOADING && event->spawn) start_walking(game, event->spawn);
        break;
    case SPELEO_EVENT_KIND_ROCK_DETACHED:
        printf("%.1f cubic metres of rock fell\n", event->volume);
        break;
    case SPELEO_EVENT_KIND_FAILED:
        fprintf(stderr, "speleo: %s\n", event->message);
        break;
    }
}

static void dig_nearest_wall(Game *game) {
    SpeleoDVec3 eye = {game->player.x, game->player.y + EYE_HEIGHT, game->player.z};
    SpeleoHit hit;
    if (check_status(speleo_stream_cast(game->stream, eye, (SpeleoVec3){1, 0, 0}, 50, 0, &hit)) == SPELEO_STATUS_OK) {
        SpeleoEdit edit = {.position = hit.position, .radius = 1};
        uint64_t id;
        check_status(speleo_stream_edit(game->stream, &edit, &id));
        printf("dug into a wall %.1f m away\n", hit.distance);
    }
}

static void run_frame(Game *game) {
    SpeleoEvent events[MAX_EVENTS_PER_FRAME];
    size_t count;
    bool is_busy;
    check_status(speleo_stream_follow(game->stream, game->player));
    check_status(speleo_stream_poll(game->stream, events, MAX_EVENTS_PER_FRAME, &count));
    for (size_t index = 0; index < count; index++) apply_event(game, &events[index]);
    check_status(speleo_stream_is_busy(game->stream, &is_busy));

    if (game->phase != WALKING) {
        if (!is_busy) game->phase = FINISHED;
    } else if (game->route_index < game->route->point_count) {
        game->player = game->route->points[game->route_index++];
    } else {
        printf("walked %.0f m\n", game->route->length);
        dig_nearest_wall(game);
        game->phase = DIGGING;
    }
}

int main(int argument_count, char **arguments) {
    static Game game;
    SpeleoRecipe *recipe;
    check_status(speleo_recipe_create("game", &recipe));
    check_status(speleo_recipe_set(recipe, "size", "[36, 16, 24]"));
    check_status(speleo_recipe_set_number(recipe, "voxel_size", 0.5));
    // A player's digging can cut a route, and the cave is saved in any case.
    check_status(speleo_recipe_set(recipe, "export.allow_faults", "true"));
    check_status(speleo_stream_create(SPELEO_BACKEND_AUTO, recipe, &game.stream));
    speleo_recipe_destroy(recipe);

    while (game.phase != FINISHED) {
        run_frame(&game);
        nanosleep(&(struct timespec){.tv_nsec = 4000000}, NULL);
    }

    if (argument_count > 1 && game.route) {
        SpeleoRegion *region;
        check_status(speleo_stream_find_region(game.stream, game.player, &region));
        check_status(speleo_region_save(region, arguments[1], NULL));
        speleo_region_destroy(region);
        printf("saved %zu triangles to %s\n", count_triangles(&game), arguments[1]);
    }
    speleo_storage_release(game.routes.storage);
    speleo_stream_destroy(game.stream);
    return game.route ? EXIT_SUCCESS : EXIT_FAILURE;
}
