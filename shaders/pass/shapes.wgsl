// Evaluates the smooth union of passages, chambers and pillars. There is one task for each brick.
//
// Shapes in the same chain are joined without a fillet. Only the two nearest chains are blended, so the result is
// independent of distant shapes.

#import common/atlas
#import common/dispatch
#import common/noise
#import common/shape
#import constants/shape

@group(0) @binding(16) var base: texture_storage_3d<r32float, write>;

// The state of the union at four samples of a column.
struct ShapeUnion {
    current_distance: vec4f,
    nearest_distance: vec4f,
    second_distance: vec4f,
    pillar_distance: vec4f,
}

fn end_chain(state: ShapeUnion) -> ShapeUnion {
    let second_distance = min(state.second_distance, max(state.nearest_distance, state.current_distance));
    return ShapeUnion(
        vec4(FAR_DISTANCE),
        min(state.nearest_distance, state.current_distance),
        second_distance,
        state.pillar_distance,
    );
}

// `base_point` is the first of the four samples, and `step` is their spacing, both in the shape's local frame.
fn add_shape(before: ShapeUnion, shape: Shape, is_new_chain: bool, base_point: vec3f, step: vec3f) -> ShapeUnion {
    let distance = swept_distances(shape, base_point, step);
    var state = before;
    if is_new_chain {
        state = end_chain(state);
    }
    if shape.chain == PILLAR {
        state.pillar_distance = min(state.pillar_distance, distance);
    } else {
        state.current_distance = min(state.current_distance, distance);
    }
    return state;
}

fn store_distances(state: ShapeUnion, base_texel: vec3i) {
    for (var y = 0; y < 4; y++) {
        let air = smooth_min(state.nearest_distance[y], state.second_distance[y], JUNCTION_BLEND);
        let distance = smooth_max(air, -state.pillar_distance[y], PILLAR_BLEND);
        textureStore(base, offset_texel_y(base_texel, y), vec4(clamp(distance, -grid.truncation, grid.band_width)));
    }
}

@compute @workgroup_size(8, 8)
fn evaluate_shapes(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    if get_group_index(group) >= args.count {
        return;
    }
    let task = load_task(args.first + get_group_index(group));
    let cell = load_brick(task.slot).coordinate * 8 + get_column_base(thread);
    var lower = ShapeUnion(vec4(FAR_DISTANCE), vec4(FAR_DISTANCE), vec4(FAR_DISTANCE), vec4(FAR_DISTANCE));
    var upper = lower;
    var chain = PILLAR;
    var member = 0u;
    // The condition is at the end because a software adapter executes a loop with a leading condition one extra time.
    if task.count > 0u {
        loop {
            let shape = load_shape(load_member(task.first + member));
            let base_point = rotate_to_local(shape, get_relative_position(shape, cell));
            let step = rotate_to_local(shape, vec3(0.0, grid.voxel_size, 0.0));
            lower = add_shape(lower, shape, shape.chain != chain, base_point, step);
            upper = add_shape(upper, shape, shape.chain != chain, base_point + 4.0 * step, step);
            chain = shape.chain;
            continuing {
                member++;
                break if member >= task.count;
            }
        }
    }
    let texel = get_texel(task.slot, get_column_base(thread));
    store_distances(end_chain(lower), texel);
    store_distances(end_chain(upper), offset_texel_y(texel, 4));
}
