// Conversions to the coordinate systems of Unity and Unreal.

#include "support.h"

static SpeleoVec3 subtract(SpeleoVec3 a, SpeleoVec3 b) { return (SpeleoVec3){a.x - b.x, a.y - b.y, a.z - b.z}; }

static float dot(SpeleoVec3 a, SpeleoVec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

static SpeleoVec3 cross(SpeleoVec3 a, SpeleoVec3 b) {
    return (SpeleoVec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static SpeleoVec3 rotate(SpeleoQuat q, SpeleoVec3 v) {
    SpeleoVec3 axis = {q.x, q.y, q.z}, a = cross(axis, v), b = cross(axis, a);
    return (SpeleoVec3){v.x + 2 * (q.w * a.x + b.x), v.y + 2 * (q.w * a.y + b.y), v.z + 2 * (q.w * a.z + b.z)};
}

static void test_positions_have_the_axes_and_the_unit_of_each_engine(void) {
    SpeleoDVec3 position = {1, 2, 3};
    CHECK_OK(speleo_convert_position(SPELEO_AXES_SPELEO, SPELEO_AXES_UNITY, position, &position));
    CHECK(compute_distance(position, (SpeleoDVec3){-1, 2, 3}) == 0);
    CHECK_OK(speleo_convert_position(SPELEO_AXES_UNITY, SPELEO_AXES_UNREAL, position, &position));
    CHECK(compute_distance(position, (SpeleoDVec3){100, 300, 200}) == 0);
    CHECK_OK(speleo_convert_position(SPELEO_AXES_UNREAL, SPELEO_AXES_SPELEO, position, &position));
    CHECK(compute_distance(position, (SpeleoDVec3){1, 2, 3}) == 0);
}

static void test_a_converted_rotation_turns_a_converted_direction_alike(void) {
    const SpeleoQuat rotation = {0.1f, 0.7f, -0.1f, 0.7f};
    const SpeleoVec3 direction = {1, 2, 3};
    for (uint32_t pair = 0; pair < 9; pair++) {
        SpeleoQuat converted_rotation;
        SpeleoVec3 converted, expected;
        CHECK_OK(speleo_convert_rotation(pair / 3, pair % 3, rotation, &converted_rotation));
        CHECK_OK(speleo_convert_direction(pair / 3, pair % 3, direction, &converted));
        CHECK_OK(speleo_convert_direction(pair / 3, pair % 3, rotate(rotation, direction), &expected));
        SpeleoVec3 error = subtract(rotate(converted_rotation, converted), expected);
        CHECK(dot(error, error) < 1e-9f && dot(converted, converted) == 14);
    }
}

static void test_a_floor_faces_up_by_the_rule_of_each_engine(void) {
    const SpeleoVertex vertices[] = {
        {.position = {0, 1, 0}, .normal = {0, 1, 0}},
        {.position = {0, 1, 1}, .normal = {0, 1, 0}},
        {.position = {1, 1, 0}, .normal = {0, 1, 0}},
    };
    const uint32_t source_indices[] = {0, 1, 2};
    const SpeleoMesh mesh = {vertices, 3, source_indices, 3, {0}};
    for (uint32_t axes = 0; axes < 3; axes++) {
        SpeleoVec3 positions[3], normals[3];
        uint32_t indices[3];
        CHECK_OK(speleo_mesh_convert(&mesh, axes, positions, normals, 3, indices, 3));
        SpeleoVec3 a = positions[indices[0]], b = positions[indices[1]], c = positions[indices[2]];
        bool is_unreal = axes == SPELEO_AXES_UNREAL;
        SpeleoVec3 up = {0, !is_unreal, is_unreal};
        SpeleoVec3 face = is_unreal ? cross(subtract(c, a), subtract(b, a)) : cross(subtract(b, a), subtract(c, a));
        CHECK(dot(face, up) > 0 && dot(normals[0], up) == 1 && dot(a, up) == (is_unreal ? 100 : 1));
    }
}

void test_axes(void) {
    test_positions_have_the_axes_and_the_unit_of_each_engine();
    test_a_converted_rotation_turns_a_converted_direction_alike();
    test_a_floor_faces_up_by_the_rule_of_each_engine();
}
