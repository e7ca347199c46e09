// Applies one batch of the edits that smooth or flatten, to the finished field and to the bedrock. There is one task for
// each brick that they overlap, and its one member is a filter. Smoothing reads adjacent bricks, so `filter_brick` writes
// to scratch bricks, and `store_filtered` then copies those.

#import common/atlas
#import common/brush
#import common/dispatch
#import common/noise
#import constants/filter

// A blend of the field towards a target: its local mean, or the distance to a plane through the brush's centre.
struct Filter {
    brush: Brush,
    // The plane's unit normal, towards the air.
    normal: vec3f,
    // 1 for the mean, and 0 for the plane.
    is_smoothing: u32,
}

@group(0) @binding(18) var<storage> filters: array<Filter>;
// Two bricks for each task: the finished field, then the bedrock.
@group(0) @binding(19) var filtered: texture_storage_3d<r32float, read_write>;

const KERNEL_SIZE: i32 = 2 * SMOOTHING_RADIUS + 1;
const PADDED_SIZE: i32 = 8 + 2 * SMOOTHING_RADIUS;

// The sum of both channels over the horizontal square around `centre`. Cells are clamped to the grid, since the rock past
// an open side is not a wall.
fn sum_layer(slot: u32, first_cell: vec3i, centre: vec3i) -> vec2f {
    var sum = vec2(0.0);
    for (var index = 0; index < KERNEL_SIZE * KERNEL_SIZE; index++) {
        let offset = vec3(index % KERNEL_SIZE - SMOOTHING_RADIUS, 0, index / KERNEL_SIZE - SMOOTHING_RADIUS);
        let local = clamp(centre + offset, grid.min_cell, grid.max_cell) - first_cell;
        let brick_ref = find_brick_near(slot, local);
        let texel = get_brick_texel(brick_ref, local);
        sum += vec2(
            resolve_sample(brick_ref, textureLoad(finished, texel).x, grid.truncation),
            resolve_sample(brick_ref, textureLoad(edited, texel).x, grid.truncation),
        );
    }
    return sum;
}

// Whether the next region of an endless cave has a sample at `cell` too. It would smooth that from other samples.
fn is_shared(cell: vec3i) -> bool {
    return grid.halo > 0 && any(min(cell - grid.min_cell, grid.max_cell - cell) <= vec3(2 * grid.halo));
}

@compute @workgroup_size(8, 8)
fn filter_brick(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    let task_index = get_group_index(group);
    if task_index >= args.count {
        return;
    }
    let task = load_task(args.first + task_index);
    let edit = filters[load_member(task.first)];
    let brush = edit.brush;
    let is_smoothing = edit.is_smoothing == 1u;
    let first_cell = load_brick(task.slot).coordinate * 8;
    let base_cell = first_cell + get_column_base(thread);
    var layer_sums: array<vec2f, PADDED_SIZE>;
    for (var y = 0; y < select(0, PADDED_SIZE, is_smoothing); y++) {
        layer_sums[y] = sum_layer(task.slot, first_cell, offset_y(base_cell, y - SMOOTHING_RADIUS));
    }
    let distances =
        Column(compute_brush_distances(brush, base_cell), compute_brush_distances(brush, offset_y(base_cell, 4)));
    let min_half_extent = min(brush.axes[0].w, min(brush.axes[1].w, brush.axes[2].w));
    let fade_depth = FILTER_FADE_FRACTION * (brush.radius + min_half_extent);
    for (var y = 0; y < 8; y++) {
        let cell = offset_y(base_cell, y);
        let local = offset_y(get_column_base(thread), y);
        let texel = get_texel(task.slot, local);
        let before = vec2(textureLoad(finished, texel).x, textureLoad(edited, texel).x);
        var sum = vec2(0.0);
        for (var layer = 0; layer < KERNEL_SIZE; layer++) {
            sum += layer_sums[y + layer];
        }
        let plane_depth = -dot(vec3f(cell - brush.cell) * grid.voxel_size - brush.offset, edit.normal);
        let unclamped = select(vec2(plane_depth), sum / f32(KERNEL_SIZE * KERNEL_SIZE * KERNEL_SIZE), is_smoothing);
        let goal = clamp(unclamped, vec2(-grid.truncation), vec2(grid.truncation));
        let weight = smooth_step(0.0, fade_depth, -get_column_sample(distances, y));
        let is_changed = is_editable(cell) && !(is_smoothing && is_shared(cell));
        let after = select(before, before + (goal - before) * weight, is_changed);
        textureStore(filtered, get_texel(2u * task_index, local), vec4(after.x));
        textureStore(filtered, get_texel(2u * task_index + 1u, local), vec4(after.y));
    }
}

@compute @workgroup_size(8, 8)
fn store_filtered(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    let task_index = get_group_index(group);
    if task_index >= args.count {
        return;
    }
    let slot = load_task(args.first + task_index).slot;
    for (var y = 0; y < 8; y++) {
        let local = offset_y(get_column_base(thread), y);
        textureStore(finished, get_texel(slot, local), textureLoad(filtered, get_texel(2u * task_index, local)));
        textureStore(edited, get_texel(slot, local), textureLoad(filtered, get_texel(2u * task_index + 1u, local)));
    }
}
