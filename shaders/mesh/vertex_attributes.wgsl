// Builds a cave's vertex from an edge crossing: snaps it to the analytic surface of a deposit, and computes its flow
// attributes and material weights. WEIGHT_INDEX is that of the scallop process.

#import common/atlas
#import common/dispatch
#import common/field
#import common/frame
#import common/noise
#import common/shape
#import common/solid
#import constants/frame
#import constants/mesh_table
#import constants/noise
#import constants/recipe
#import constants/strengths
#import constants/surface
#import mesh/coverage
#import mesh/page
#import mesh/solid_query
#import mesh/vertices

// The field before any deposit.
@group(0) @binding(26) var bedrock: texture_storage_3d<r32float, read>;

fn sample_bedrock(stencil: Stencil, local: vec3i) -> f32 {
    let brick_ref = find_stencil_brick(stencil, local);
    return resolve_sample(brick_ref, textureLoad(bedrock, get_brick_texel(brick_ref, local)).x, grid.truncation);
}

// One Newton step from the linear crossing at `fraction` towards the root of the quadratic interpolant that
// `project.wgsl` uses.
fn correct_for_curvature(values: vec4f, fraction: f32) -> f32 {
    let second_difference = mix(values.x - 2.0 * values.y + values.z, values.y - 2.0 * values.z + values.w, fraction);
    let slope = values.z - values.y;
    let correction = 0.5 * fraction * (1.0 - fraction) * second_difference * slope / (slope * slope + 1e-12);
    return fraction + clamp(correction, -MAX_CURVATURE_CORRECTION, MAX_CURVATURE_CORRECTION);
}

// The fraction of `edge` at which the solid's surface crosses it (`w`), by bisection and then regula falsi, and the
// solid's unnormalized gradient there (`xyz`). The search and the four gradient samples share one loop, so that a
// software adapter evaluates the solid only once when `iteration_count` is 0.
fn find_solid_crossing(
    solid: AnalyticSolid,
    start: vec3f,
    edge: vec3f,
    starts_in_rock: bool,
    iteration_count: u32,
) -> vec4f {
    // The fractions that bracket the root, in rock and in air, and the solid's values there.
    var bracket = select(vec2(1.0, 0.0), vec2(0.0, 1.0), starts_in_rock);
    var values = vec2(grid.voxel_size, -grid.voxel_size);
    var result = vec4(0.0);
    for (var iteration = 0u; iteration < iteration_count; iteration++) {
        let is_search = iteration < ROOT_SEARCH_STEPS;
        let secant_root = mix(bracket.x, bracket.y, values.x / (values.x - values.y));
        result.w = select(secant_root, 0.5 * (bracket.x + bracket.y), iteration < BISECTION_STEPS);
        // Finite differences at the corners of a tetrahedron.
        let direction =
            select(vec3(-1.0), vec3(1.0), (vec3(iteration % 4u) == vec3(0u, 1u, 2u)) | vec3(iteration % 4u == 3u));
        let offset = select(direction * GRADIENT_STEP * grid.voxel_size, vec3(0.0), is_search);
        let value = evaluate_solid(solid, start + edge * result.w + offset);
        let is_replaced = vec2(value >= 0.0, value < 0.0) & vec2(is_search);
        bracket = select(bracket, result.ww, is_replaced);
        values = select(values, vec2(value), is_replaced);
        result += select(vec4(direction * value, 0.0), vec4(0.0), is_search);
    }
    return result;
}

// Gradient noise at `offset` voxels from `cell`, stretched vertically by `elongation`.
fn sample_drainage_noise(cell: vec3i, offset: vec3f, wavelength: f32, elongation: i32, stream_index: u32) -> f32 {
    let scale = vec3(elongation, 1, elongation);
    let waves_per_cell = grid.voxel_size / (wavelength * f32(elongation));
    let phase_offset = vec3i(rotate_to_lattice(offset * vec3f(scale)) * (waves_per_cell * PHASE_ONE));
    let phase = compute_phase((cell + grid.origin) * scale, waves_per_cell);
    return sample_gradient_noise(phase + bitcast<vec3u>(phase_offset), derive_seed(args.seed, stream_index));
}

// Positive where the rock is wet: in the splash zone of a stream, and under seeps that run down the walls.
fn compute_wetness(cell: vec3i, offset: vec3f, water_weight: f32, height: f32) -> f32 {
    let streaks = sample_drainage_noise(cell, offset, STREAK_WIDTH, STREAK_ELONGATION, 0u);
    let patches = sample_drainage_noise(cell, offset, SEEP_WIDTH, SEEP_ELONGATION, 1u);
    let position = (vec3f(cell) + offset) * grid.voxel_size;
    let strength = sample_strength(WETNESS_STRENGTH_INDEX, recipe.wetness_strength, position);
    let splash_variation = 1.0 + SPLASH_STREAK_GAIN * streaks + SPLASH_PATCH_GAIN * patches;
    let splash_depth =
        SPLASH_HEIGHT * strength * water_weight * splash_variation - max(height, 0.0) - MIN_SPLASH_HEIGHT;
    // The scale takes the bed of a passage with no stream out of the fade.
    let splash = splash_depth * mix(WETNESS_FADE_WIDTH / MIN_SPLASH_HEIGHT, 1.0, saturate(water_weight));
    let spread = SEEP_SPREAD_GAIN * smooth_step(SEEP_SPREAD_HEIGHT, 0.0, height);
    let seep = patches + SEEP_STREAK_GAIN * streaks + spread + strength * recipe.wetness_seepage - SEEP_THRESHOLD;
    let fade_start =
        select(DRYING_STRENGTH, min(DRYING_STRENGTH, recipe.wetness_strength), recipe.wetness_strength > 0.0);
    let wetness = max(splash, seep);
    return select(wetness, mix(-1.0, wetness, strength / fade_start), strength < fade_start);
}

fn sample_frame(chunk: u32, brick: vec3i, texel: i32, fraction: vec3f) -> vec4f {
    return interpolate_frame_column(load_frame_column(chunk, brick, texel, fraction.xz), fraction.y);
}

fn build_vertex(vertex: u32, linear_crossing: EdgeCrossing) {
    var crossing = linear_crossing;
    let brick = crossing.brick;
    let cell = brick.coordinate * 8 + crossing.local;
    let edge = vec3f(crossing.step) * grid.voxel_size;
    let bedrock_values = vec2(
        sample_bedrock(crossing.stencil, crossing.local),
        sample_bedrock(crossing.stencil, crossing.local + crossing.step),
    );
    let rock_depth = mix(bedrock_values.x - crossing.values.y, bedrock_values.y - crossing.values.z, crossing.fraction);
    let query = query_solids(crossing.slot, cell, edge * crossing.fraction);
    let solid = load_nearest_solid(query);
    let weight = compute_analytic_weight(query, solid, rock_depth);
    let iteration_count = select(0u, ROOT_SEARCH_STEPS + 4u, weight > 0.0);
    let analytic =
        find_solid_crossing(
            solid,
            get_relative_position(solid.shape, cell),
            edge,
            crossing.values.y >= 0.0,
            iteration_count,
        );
    let fraction = select(
        crossing.fraction,
        correct_for_curvature(crossing.values, crossing.fraction),
        recipe.surface_refinement > 0.0,
    );
    crossing.fraction = clamp(mix(fraction, analytic.w, weight), EDGE_MARGIN, 1.0 - EDGE_MARGIN);
    let solid_normal = normalize_or(-analytic.xyz, crossing.normal);
    let agreement = smooth_step(AGREEMENT_FADE_START, AGREEMENT_FADE_END, dot(solid_normal, crossing.normal));
    let normal_weight = weight * select(1.0, agreement, solid.kind == BLOCK);
    let normal = normalize_or(mix(crossing.normal, solid_normal, normal_weight), crossing.normal);

    let offset = vec3f(crossing.step) * crossing.fraction;
    let coarse_brick = brick.coordinate >> vec3(args.supersample_shift);
    let coarse_origin = coarse_brick << vec3(3u + args.supersample_shift);
    let brick_fraction = (vec3f(cell - coarse_origin) + offset) / f32(8u << args.supersample_shift);
    let flow = sample_frame(brick.frame_chunk, coarse_brick, FLOW_TEXEL, brick_fraction);
    let passage = sample_frame(brick.frame_chunk, coarse_brick, PASSAGE_TEXEL, brick_fraction);
    let scallop_weight = sample_frame(
        brick.frame_chunk,
        coarse_brick,
        get_weight_texel(WEIGHT_INDEX),
        brick_fraction,
    )[WEIGHT_INDEX % 4u];
    let water_weight = sample_frame(
        brick.frame_chunk,
        coarse_brick,
        get_weight_texel(WETNESS_WEIGHT_INDEX),
        brick_fraction,
    )[WETNESS_WEIGHT_INDEX % 4u];
    // Added rock that belongs to no solid is sediment. Its weight is scaled so that bare rock has no coverage.
    let fill_thickness = -rock_depth - grid.truncation - max(query.deposits.x, query.deposits.y);
    let fill_weight = rock_depth + COVERAGE_FADE_WIDTH * (fill_thickness / MIN_SEDIMENT_THICKNESS - 1.0);
    // Sediment cannot hang, so its underside is the rock that carries it.
    let max_sediment_weight = rock_depth + SEDIMENT_SUPPORT_SCALE * (normal.y - MIN_SEDIMENT_NORMAL_Y);
    let deposits = vec3(query.deposits.xy, min(max(query.deposits.z, fill_weight), max_sediment_weight));
    let wetness = compute_wetness(cell, offset, water_weight, passage.x);
    let weights = MaterialWeights(to_array(deposits), rock_depth, wetness);
    vertices[vertex] = Vertex(
        to_array(compute_crossing_position(crossing)),
        to_array(normal),
        pack4x8snorm(vec4(flow.xyz, flow.w * ATTRIBUTE_SCALE)),
        pack4x8unorm(vec4(passage.w, passage.x * ATTRIBUTE_SCALE, passage.z, scallop_weight)),
        encode_coverage(weights),
    );
    store_material_weights(vertex, weights);
}
