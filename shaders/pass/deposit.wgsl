// Adds one process's solids to the field, or subtracts them. There is one task for each brick that they overlap.

#import common/atlas
#import common/coating
#import common/dispatch
#import common/field
#import common/noise
#import common/shape
#import common/solid
#import common/statistics
#import common/terraces
#import constants/coating
#import constants/solid
#import constants/terraces

@group(0) @binding(16) var finished: texture_storage_3d<r32float, read_write>;

// The samples of the thread's column.
var<private> column: Column;

// Replaces the first sample, and moves it to the end. Eight rotations restore the order of the samples.
fn rotate_column(value: f32) {
    let after = clamp(value, -grid.truncation, grid.truncation);
    column = Column(vec4(column.lower.yzw, column.upper.x), vec4(column.upper.yzw, after));
}

// The sums of five consecutive values of `first` followed by `second`.
fn sum_windows(first: vec4f, second: vec4f) -> vec4f {
    return first + vec4(first.yzw, second.x) + vec4(first.zw, second.xy) + vec4(first.w, second.xyz) + second;
}

// The low-pass filtered distances to the bedrock, which is bound as `field`. The filter is a vertical box over five
// columns: the four diagonal ones, and the centre with twice their weight. It loads the first `tap_count` of them.
fn filter_bedrock(slot: u32, base: vec3i, cell: vec3i, tap_count: u32) -> Column {
    // The twelve rows from two below the brick to two above it.
    var rows: mat3x4f;
    var tap = 0u;
    loop {
        let offset = (2 * get_corner_offset(tap).xzy - vec3(1, 0, 1)) * select(FILTER_RADIUS, 0, tap == 4u);
        // The rock outside an open side of the box is not a wall.
        let local = base + select(vec3(0), offset, is_in_grid(vec3(cell.x + offset.x, 0, cell.z + offset.z)));
        let below = find_brick_near(slot, offset_y(local, -1));
        let middle = find_brick_near(slot, local);
        let above = find_brick_near(slot, offset_y(local, 8));
        let stored = load_field_column(get_brick_texel(middle, local));
        let skipped = vec4(resolve_sample(middle, 0.0, grid.truncation));
        let lower = select(skipped, stored.lower, is_stored(middle));
        let upper = select(skipped, stored.upper, is_stored(middle));
        rows += select(1.0, 2.0, tap == 4u) * mat3x4(
            vec4(sample_brick(below, offset_y(local, -2)), sample_brick(below, offset_y(local, -1)), lower.xy),
            vec4(lower.zw, upper.xy),
            vec4(upper.zw, sample_brick(above, offset_y(local, 8)), sample_brick(above, offset_y(local, 9))),
        );
        continuing {
            tap++;
            break if tap >= tap_count;
        }
    }
    let scale = 1.0 / f32(6 * (2 * FILTER_RADIUS + 1));
    return Column(
        expand_filtered_distances(sum_windows(rows[0], rows[1]) * scale),
        expand_filtered_distances(sum_windows(rows[1], rows[2]) * scale),
    );
}

fn has_coating(task: BrickTask) -> bool {
    var is_found = false;
    var member = 0u;
    loop {
        is_found = load_solid_kind(anchored_solids, load_member(task.first + member)) == COATING;
        continuing {
            member++;
            break if is_found || member >= task.count;
        }
    }
    return is_found;
}

fn is_present(solid: AnalyticSolid, kind: u32) -> bool {
    return solid.kind == kind && solid.shape.offset.y != ABSENT_OFFSET;
}

fn apply_coating(solid: AnalyticSolid, cell: vec3i, bedrock: Column) {
    if !is_present(solid, COATING) {
        return;
    }
    var y = 0;
    loop {
        let sample = sample_coating(solid, get_relative_position(solid.shape, offset_y(cell, y)));
        let value = get_column_sample(bedrock, y) + compute_coating_offset(solid, sample);
        rotate_column(smooth_max(column.lower.x, value, solid.blend_width));
        continuing {
            y++;
            break if y == 8;
        }
    }
}

fn apply_terraces(solid: AnalyticSolid, slot: u32, local: vec3i, cell: vec3i) {
    if !is_present(solid, TERRACES) {
        return;
    }
    let bedrock = find_column_floor(solid, slot, local, cell);
    if !bedrock.is_found {
        return;
    }
    let surface_height = compute_terrace_height(solid, get_relative_position(solid.shape, cell), bedrock);
    var y = 0;
    loop {
        let height = get_relative_position(solid.shape, offset_y(cell, y)).y;
        let value = min(surface_height - height, height - bedrock.height + FOOTING_VOXELS * grid.voxel_size);
        rotate_column(smooth_max(column.lower.x, value, solid.blend_width));
        continuing {
            y++;
            break if y == 8;
        }
    }
}

// Applies `solid` to the column, if it is present and has this `kind`. Each kind has its own loop, because a software
// adapter executes every side of a branch on each iteration.
fn apply_solid(solid: AnalyticSolid, kind: u32, cell: vec3i) {
    if !is_present(solid, kind) {
        return;
    }
    let solid_sign = get_solid_sign(solid);
    var y = 0;
    loop {
        let value = evaluate_solid_kind(solid, kind, get_relative_position(solid.shape, offset_y(cell, y)));
        rotate_column(solid_sign * smooth_max(solid_sign * column.lower.x, solid_sign * value, solid.blend_width));
        continuing {
            y++;
            break if y == 8;
        }
    }
}

fn load_finished_half_column(base: vec3i) -> vec4f {
    return vec4(
        textureLoad(finished, base).x,
        textureLoad(finished, offset_texel_y(base, 1)).x,
        textureLoad(finished, offset_texel_y(base, 2)).x,
        textureLoad(finished, offset_texel_y(base, 3)).x,
    );
}

@compute @workgroup_size(8, 8)
fn deposit_solids(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    if get_group_index(group) >= args.count {
        return;
    }
    let task = load_task(args.first + get_group_index(group));
    let cell = load_brick(task.slot).coordinate * 8 + get_column_base(thread);
    let base_texel = get_texel(task.slot, get_column_base(thread));
    let before = Column(load_finished_half_column(base_texel), load_finished_half_column(offset_texel_y(base_texel, 4)));
    column = before;
    let bedrock = filter_bedrock(task.slot, get_column_base(thread), cell, select(1u, 5u, has_coating(task)));
    var member = 0u;
    loop {
        let solid = load_solid(anchored_solids, load_member(task.first + member));
        apply_solid(solid, RIDGE, cell);
        apply_solid(solid, BLOCK, cell);
        apply_solid(solid, SPINDLE, cell);
        apply_coating(solid, cell, bedrock);
        apply_terraces(solid, task.slot, get_column_base(thread), cell);
        continuing {
            member++;
            break if member >= task.count;
        }
    }
    var statistics: PassStatistics;
    for (var y = 0; y < 8; y++) {
        let after = get_column_sample(column, y);
        textureStore(finished, offset_texel_y(base_texel, y), vec4(after));
        statistics = add_sample(statistics, after, get_column_sample(before, y) - after);
    }
    flush_statistics(statistics, task.slot);
}
