// Keeps the corridor of a playable cave open after the deposits. Sediment fills the hollows in its tread and the pits
// that repair found, and whatever obstructs it is removed. There is one task for each brick that the corridor or a
// pit overlaps, and its members are corridor segments.

#import common/atlas
#import common/corridor_segment
#import common/dispatch
#import constants/corridor_segment
#import constants/shape

@group(0) @binding(16) var finished: texture_storage_3d<r32float, read_write>;

// Accumulators for four samples. The height above the tread and its tolerance are weighted means over the segments.
struct ClearanceSums {
    tread_sum: vec4f,
    tolerance_sum: vec4f,
    weight_sum: vec4f,
    fill_distance: vec4f,
    cut_distance: vec4f,
    headroom_distance: vec4f,
    pit_distance: vec4f,
}

fn accumulate_segment(
    before: ClearanceSums,
    segment: CorridorSegment,
    projection: SegmentProjection,
    height: vec4f,
    undulation: f32,
) -> ClearanceSums {
    var sums = before;
    let distance = projection.horizontal_distance;
    let weight = projection.tread_weight * saturate(1.0 - (abs(height) - TREAD_FILL_DEPTH) * (1.0 / TREAD_RANGE));
    sums.tread_sum += weight * (height - projection.plane_offset);
    sums.tolerance_sum += weight * segment.tolerance;
    sums.weight_sum += weight;

    // A climb has no tread.
    let slab_distance = abs(height) + (FAR_DISTANCE * f32(segment.weight == 0.0) - TREAD_FILL_DEPTH);
    sums.fill_distance =
        min(sums.fill_distance, max(vec4(distance - TREAD_WIDTH_FRACTION * segment.half_width), slab_distance));
    let side_distance = vec4(distance - segment.half_width * (CLEAR_WIDTH_SCALE + CLEAR_WIDTH_VARIATION * undulation));
    sums.cut_distance = min(sums.cut_distance, max(side_distance, slab_distance - HEADROOM_START));
    let ceiling_distance = height - (segment.headroom + UNDULATION_AMPLITUDE * undulation);
    sums.headroom_distance = min(
        sums.headroom_distance,
        max(smooth_max_lanes(side_distance, ceiling_distance, CLEAR_CEILING_BLEND), HEADROOM_START - height),
    );
    let sediment_depth = min(segment.pit_fill_depth, PIT_SEDIMENT_DEPTH);
    sums.pit_distance = min(
        sums.pit_distance,
        max(max(vec4(distance - segment.passage_half_width.x), height), -height - sediment_depth),
    );
    return sums;
}

fn clear_samples(sums: ClearanceSums, undulation: f32, cell: vec3i, texel: vec3i) {
    let tread_height = sums.tread_sum / sums.weight_sum - UNDULATION_AMPLITUDE * undulation;
    let tolerance = sums.tolerance_sum / sums.weight_sum;
    let deposit_tolerance = DEPOSIT_TOLERANCE_FRACTION * args.floor_relief;
    let filled = -max(tread_height + (tolerance + deposit_tolerance), sums.fill_distance);
    let max_height = tolerance + min(vec4(deposit_tolerance), MAX_DEPOSIT_TOLERANCE_RATIO * tolerance);
    let cleared =
        min(smooth_max_lanes(max_height - tread_height, sums.cut_distance, CLEAR_FLOOR_BLEND), sums.headroom_distance);
    for (var y = 0; y < 4; y++) {
        let before = textureLoad(finished, offset_texel_y(texel, y)).x;
        let silted = smooth_max(before, -sums.pit_distance[y], BASE_LEVEL_BLEND);
        let after = smooth_min(smooth_max(silted, filled[y], RIM_BLEND), cleared[y], RIM_BLEND);
        let truncated = clamp(after, -grid.truncation, grid.truncation);
        textureStore(
            finished,
            offset_texel_y(texel, y),
            vec4(select(before, truncated, is_in_grid(offset_y(cell, y)))),
        );
    }
}

@compute @workgroup_size(8, 8)
fn apply_corridor(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    if get_group_index(group) >= args.count {
        return;
    }
    let task = load_task(args.first + get_group_index(group));
    let cell = load_brick(task.slot).coordinate * 8 + get_column_base(thread);
    let undulation = sample_undulation(cell);
    let far = vec4(FAR_DISTANCE);
    // The small initial weight defines the means where no segment is in range.
    var lower = ClearanceSums(vec4(0.0), vec4(0.0), vec4(INITIAL_TREAD_WEIGHT), far, far, far, far);
    var upper = lower;
    let lower_offset = compute_halo_offset(cell);
    let upper_offset = compute_halo_offset(offset_y(cell, 4));
    var member = 0u;
    loop {
        let index = load_member(task.first + member);
        let segment = load_segment(index);
        let is_local = f32(index >= args.seam_count);
        let projection = project_cell(segment, cell);
        let lower_height = projection.height + lower_offset * is_local;
        let upper_height = projection.height + 4.0 * grid.voxel_size + upper_offset * is_local;
        lower = accumulate_segment(lower, segment, projection, lower_height, undulation);
        upper = accumulate_segment(upper, segment, projection, upper_height, undulation);
        continuing {
            member++;
            break if member >= task.count;
        }
    }
    let texel = get_texel(task.slot, get_column_base(thread));
    clear_samples(lower, undulation, cell, texel);
    clear_samples(upper, undulation, offset_y(cell, 4), offset_texel_y(texel, 4));
}
