// Gives back bedrock that erosion removed, where a floor would trap the walker or a wall has a pinned size, and blends
// the floor into the corridor's tread. There is one task for each brick, and its members are corridor segments.
// `src/reference/grade.rs` describes each term.

#import common/atlas
#import common/corridor_segment
#import common/dispatch
#import common/noise
#import constants/corridor_segment
#import constants/shape

@group(0) @binding(16) var carved: texture_storage_3d<r32float, read_write>;
@group(0) @binding(18) var base: texture_3d<f32>;

// Accumulators for four samples.
struct FloorSums {
    base_level_sum: vec4f,
    base_level_weight_sum: vec4f,
    tread_sum: vec4f,
    tolerance_sum: vec4f,
    tread_weight_sum: vec4f,
    support_distance: vec4f,
    fill_distance: vec4f,
    protection: vec4f,
}

// A sample at this height above the base level is unchanged.
fn get_max_height() -> f32 {
    return max(grid.truncation + BASE_LEVEL_BLEND + UNDULATION_AMPLITUDE + BASE_LEVEL_ROUGHNESS, 1.0);
}

fn compute_apron_distance(
    segment: CorridorSegment,
    projection: SegmentProjection,
    height: vec4f,
    undulation: f32,
) -> vec4f {
    let lateral = projection.lateral_offset;
    let distance = length(vec2(lateral, APRON_END_SCALE * projection.overshoot));
    let fall = segment.apron_gradient * max(distance - (APRON_CREST_WIDTH + APRON_WIDTH_VARIATION * undulation), 0.0);
    let base_distance = min(
        max(-height - segment.apron_depths.x, vec4(lateral - APRON_OVERLAP)),
        max(-height - segment.apron_depths.y, vec4(-lateral - APRON_OVERLAP)),
    );
    return smooth_max_lanes(height + (segment.base_level_depth + fall), base_distance, APRON_BLEND);
}

fn accumulate_segment(
    before: FloorSums,
    segment: CorridorSegment,
    projection: SegmentProjection,
    height: vec4f,
    undulation: f32,
) -> FloorSums {
    var sums = before;
    let distance = projection.horizontal_distance;
    let max_height = vec4(get_max_height());
    let wall_distance = distance - mix(segment.passage_half_width.x, segment.passage_half_width.y, projection.fraction);
    let horizontal_excess = max(wall_distance, 0.0);
    let ceiling_height = mix(segment.ceiling_height.x, segment.ceiling_height.y, projection.fraction);
    let vertical_excess = max(max(-height, height - ceiling_height), vec4(0.0));
    let excess_squared = horizontal_excess * horizontal_excess + vertical_excess * vertical_excess;
    let window = max(1.0 - excess_squared * (1.0 / (BLEND_RANGE * BLEND_RANGE)), vec4(0.0));
    let falloff = window / (FALLOFF_OUTSIDE * excess_squared + (FALLOFF_LATERAL * distance * distance + FALLOFF_BIAS));
    let weight = segment.weight * falloff * falloff;
    let max_bank_height = mix(segment.bank_height.x, segment.bank_height.y, projection.fraction);
    let bank_height = min(max(BANK_SLOPE * (distance - BANK_START), 0.0), max_bank_height);
    sums.base_level_sum += weight * clamp(height + (segment.base_level_depth - bank_height), -max_height, max_height);
    sums.base_level_weight_sum += weight;
    let pit_distance =
        max(max(vec4(wall_distance - PIT_ROCK_MARGIN), height + PIT_ROCK_DEPTH), -height - segment.pit_fill_depth);
    sums.fill_distance =
        min(sums.fill_distance, min(pit_distance, compute_apron_distance(segment, projection, height, undulation)));
    sums.protection = max(sums.protection, segment.protection * window);

    let vertical_distance = max(height - TREAD_CUT_HEIGHT, -height - segment.support_depth);
    let tread_weight = projection.tread_weight * saturate(1.0 - vertical_distance * (1.0 / TREAD_RANGE));
    sums.tread_sum += tread_weight * clamp(height - projection.plane_offset, -max_height, max_height);
    sums.tolerance_sum += tread_weight * segment.tolerance;
    sums.tread_weight_sum += tread_weight;
    let side_distance = (distance - TREAD_WIDTH_FRACTION * segment.half_width)
        + SUPPORT_TAPER * max(-height - SUPPORT_TAPER_DEPTH, vec4(0.0));
    sums.support_distance = min(sums.support_distance, max(side_distance, vertical_distance));
    return sums;
}

// `slope` is the change in `planned` per metre of height.
fn grade_samples(
    sums: FloorSums,
    before: vec4f,
    planned: vec4f,
    slope: vec4f,
    undulation: f32,
    roughness: vec4f,
) -> vec4f {
    let truncation = vec4(grid.truncation);
    let openness = saturate((truncation - before) / (SOLID_FADE * grid.truncation));
    let erosion = planned - before;

    let excess = erosion - EROSION_ALLOWANCE;
    let relative_excess = excess / args.floor_relief;
    let limited_excess = excess / sqrt(1.0 + relative_excess * relative_excess);
    let floor_weight = saturate((-slope - FLOOR_FADE_START) * (1.0 / (FLOOR_FADE_END - FLOOR_FADE_START)));
    let limited = before + (excess - limited_excess) * floor_weight * openness;

    let protection = saturate(sums.protection);
    let pinned_erosion = saturate(erosion * (1.0 / PINNED_EROSION_FADE)) * clamp(
        PINNED_EROSION_GAIN * (erosion - PINNED_EROSION_CENTRE),
        vec4(MIN_PINNED_EROSION),
        vec4(MAX_PINNED_EROSION),
    );
    let protected_rock = limited + (planned - pinned_erosion - limited) * protection;

    let base_level_height = min(sums.base_level_sum / sums.base_level_weight_sum, sums.fill_distance)
        - UNDULATION_AMPLITUDE * undulation - BASE_LEVEL_ROUGHNESS * roughness;
    let natural = clamp(smooth_max_lanes(protected_rock, -base_level_height, BASE_LEVEL_BLEND), -truncation, truncation);

    let tread_height =
        sums.tread_sum / sums.tread_weight_sum - UNDULATION_AMPLITUDE * undulation - TREAD_ROUGHNESS * roughness;
    let tolerance = sums.tolerance_sum / sums.tread_weight_sum;
    let deviation = natural + tread_height;
    let tread = clamp(deviation * tolerance / (tolerance + abs(deviation) + 1e-6) - tread_height, -truncation, truncation);
    let coverage = saturate(1.0 - (sums.support_distance - SHOULDER_ROUGHNESS * roughness) * (1.0 / SHOULDER_WIDTH));
    let change = (tread - natural) * coverage;
    return natural + max(change, change * openness * (1.0 - protection));
}

fn sample_base_near(slot: u32, local: vec3i) -> f32 {
    let brick_ref = find_brick_near(slot, local);
    return resolve_sample(brick_ref, textureLoad(base, get_brick_texel(brick_ref, local), 0).x, grid.band_width);
}

fn sample_roughness(cell: vec3i) -> f32 {
    let phase = compute_phase(cell + grid.origin, grid.voxel_size / ROUGHNESS_WAVELENGTH);
    return sample_gradient_noise(phase, derive_seed(args.seed, 1u));
}

fn load_carved(texel: vec3i) -> vec4f {
    return vec4(
        textureLoad(carved, texel).x,
        textureLoad(carved, offset_texel_y(texel, 1)).x,
        textureLoad(carved, offset_texel_y(texel, 2)).x,
        textureLoad(carved, offset_texel_y(texel, 3)).x,
    );
}

@compute @workgroup_size(8, 8)
fn grade_bedrock(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    if get_group_index(group) >= args.count {
        return;
    }
    let task = load_task(args.first + get_group_index(group));
    let local = get_column_base(thread);
    let cell = load_brick(task.slot).coordinate * 8 + local;
    let texel = get_texel(task.slot, local);
    let before = Column(load_carved(texel), load_carved(offset_texel_y(texel, 4)));
    // Solid rock is unchanged.
    let member_count = select(task.count, 0u, all(min(before.lower, before.upper) >= vec4(grid.truncation)));

    // The small initial weights define the means where no segment is in range.
    let zero = vec4(0.0);
    let far = vec4(FAR_DISTANCE);
    let initial_weight = vec4(INITIAL_TREAD_WEIGHT);
    var lower = FloorSums(vec4(1e-5 * get_max_height()), vec4(1e-5), zero, zero, initial_weight, far, far, zero);
    var upper = lower;
    let lower_offset = compute_halo_offset(cell);
    let upper_offset = compute_halo_offset(offset_y(cell, 4));
    let undulation = sample_undulation(cell);
    for (var member = 0u; member < member_count; member++) {
        let index = load_member(task.first + member);
        let segment = load_segment(index);
        let is_local = f32(index >= args.seam_count);
        let projection = project_cell(segment, cell);
        let lower_height = projection.height + lower_offset * is_local;
        let upper_height = projection.height + 4.0 * grid.voxel_size + upper_offset * is_local;
        lower = accumulate_segment(lower, segment, projection, lower_height, undulation);
        upper = accumulate_segment(upper, segment, projection, upper_height, undulation);
    }

    let planned = load_column(base, texel);
    let below = vec4(sample_base_near(task.slot, offset_y(local, -1)), planned.lower.xyz);
    let above = vec4(planned.upper.yzw, sample_base_near(task.slot, offset_y(local, 8)));
    let slope_scale = 0.5 / grid.voxel_size;
    let slope = Column(
        (vec4(planned.lower.yzw, planned.upper.x) - below) * slope_scale,
        (above - vec4(planned.lower.w, planned.upper.xyz)) * slope_scale,
    );
    let noise = vec3(sample_roughness(cell), sample_roughness(offset_y(cell, 4)), sample_roughness(offset_y(cell, 8)));
    let fractions = vec4(0.0, 0.25, 0.5, 0.75);
    let roughness = Column(noise.x + (noise.y - noise.x) * fractions, noise.y + (noise.z - noise.y) * fractions);
    let after = Column(
        grade_samples(lower, before.lower, planned.lower, slope.lower, undulation, roughness.lower),
        grade_samples(upper, before.upper, planned.upper, slope.upper, undulation, roughness.upper),
    );
    for (var y = 0; y < 8; y++) {
        let sample = get_column_sample(before, y);
        let graded = select(get_column_sample(after, y), sample, sample >= grid.truncation);
        textureStore(carved, offset_texel_y(texel, y), vec4(graded));
    }
}
