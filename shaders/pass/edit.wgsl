// Applies one batch of the edits that add or remove rock, to the finished field and to the bedrock. There is one task
// for each brick that they overlap.

#import common/atlas
#import common/brush
#import common/dispatch

@group(0) @binding(18) var<storage> brushes: array<Brush>;

// The values that a sample at negative and at positive infinity would have after some brushes, for four samples.
// Each brush is a clamp, and so is any composition of them, so one interval serves both fields.
struct ClampBounds {
    lower: vec4f,
    upper: vec4f,
}

// Beyond any truncated field value, in metres.
const UNBOUNDED: f32 = 1e9;

fn apply_brush(brush: Brush, cell: vec3i, before: ClampBounds) -> ClampBounds {
    let depths = -compute_brush_distances(brush, cell);
    let truncation = vec4(grid.truncation);
    return ClampBounds(
        brush.sign * min(max(brush.sign * before.lower, depths), truncation),
        brush.sign * min(max(brush.sign * before.upper, depths), truncation),
    );
}

// One thread for each column, so that a brush is loaded once for eight samples. The loop over brushes has no inner
// loop, which keeps it within lavapipe's limit of 65,535 iterations.
@compute @workgroup_size(8, 8)
fn apply_edits(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    if get_group_index(group) >= args.count {
        return;
    }
    let task = load_task(args.first + get_group_index(group));
    let base_cell = load_brick(task.slot).coordinate * 8 + get_column_base(thread);
    var lower_half = ClampBounds(vec4(-UNBOUNDED), vec4(UNBOUNDED));
    var upper_half = lower_half;
    for (var member = task.first; member < task.first + task.count; member++) {
        let brush = brushes[load_member(member)];
        lower_half = apply_brush(brush, base_cell, lower_half);
        upper_half = apply_brush(brush, offset_y(base_cell, 4), upper_half);
    }
    let base_texel = get_texel(task.slot, get_column_base(thread));
    for (var y = 0; y < 8; y++) {
        let cell = offset_y(base_cell, y);
        if is_editable(cell) {
            let texel = offset_texel_y(base_texel, y);
            let lower = vec4(get_column_sample(Column(lower_half.lower, upper_half.lower), y));
            let upper = vec4(get_column_sample(Column(lower_half.upper, upper_half.upper), y));
            textureStore(finished, texel, min(max(textureLoad(finished, texel), lower), upper));
            textureStore(edited, texel, min(max(textureLoad(edited, texel), lower), upper));
        }
    }
}
