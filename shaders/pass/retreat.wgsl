// One iteration of wall retreat: curvature flow rounds exposed convex rock and blunts edges, and the wall is etched
// in patches along the flow. It only removes rock, and the crest mask protects scallop crests.

#import common/atlas
#import common/dispatch
#import common/field
#import common/frame
#import common/lists
#import common/noise
#import common/rock
#import common/sample_context
#import common/statistics
#import constants/layout
#import constants/recipe
#import constants/retreat
#import constants/retreat_pass
#import constants/rock
#import constants/strengths

// `field` is a copy of `distance` from before this iteration.
@group(0) @binding(16) var crest: texture_3d<f32>;
@group(0) @binding(17) var distance: texture_storage_3d<r32float, write>;
// The first iteration writes it. Retreat only removes rock, so later ones visit no other sample.
@group(0) @binding(18) var etch_pattern: texture_storage_3d<r32float, read_write>;

// The step to the first of the bricks that contain a 3 × 3 horizontal layer of samples around `local`.
fn get_layer_step(local: vec3i) -> vec3i {
    return (local - vec3(1, 0, 1)) >> vec3(3u);
}

fn find_layer_bricks(slot: u32, local: vec3i) -> vec4u {
    return find_brick_square(slot, get_layer_step(local), (local + vec3(1, 0, 1)) >> vec3(3u));
}

fn sample_row(brick_refs: vec4u, low: vec3i, local: vec3i) -> vec3f {
    let before = local - vec3(1, 0, 0);
    let after = local + vec3(1, 0, 0);
    return vec3(
        sample_brick(select_square_brick(brick_refs, low, before), before),
        sample_brick(select_square_brick(brick_refs, low, local), local),
        sample_brick(select_square_brick(brick_refs, low, after), after),
    );
}

// Nine samples at one height, indexed by z and then x.
fn sample_layer(brick_refs: vec4u, local: vec3i) -> mat3x3f {
    let low = get_layer_step(local);
    return mat3x3(
        sample_row(brick_refs, low, local - vec3(0, 0, 1)),
        sample_row(brick_refs, low, local),
        sample_row(brick_refs, low, local + vec3(0, 0, 1)),
    );
}

// The curvature of the isosurface through a sample, with lengths in voxels.
struct Curvature {
    // The sum of the principal curvatures. Positive where the rock is convex.
    sum: f32,
    // The sum of the squares of the principal curvatures.
    squared_sum: f32,
}

fn compute_curvature(below: mat3x3f, centre: mat3x3f, above: mat3x3f) -> Curvature {
    let forward = vec3(centre[1].z, above[1].y, centre[2].y);
    let backward = vec3(centre[1].x, below[1].y, centre[0].y);
    let gradient = 0.5 * (forward - backward);
    let diagonal = forward + backward - 2.0 * centre[1].y;
    let xy = 0.25 * ((above[1].z - below[1].z) - (above[1].x - below[1].x));
    let xz = 0.25 * ((centre[2].z - centre[0].z) - (centre[2].x - centre[0].x));
    let yz = 0.25 * ((above[2].y - below[2].y) - (above[0].y - below[0].y));
    let hessian = mat3x3(vec3(diagonal.x, xy, xz), vec3(xy, diagonal.y, yz), vec3(xz, yz, diagonal.z));
    // The gradient vanishes at the centre of a thin sheet. There the whole Hessian contributes.
    let inverse_gradient_squared = 1.0 / max(dot(gradient, gradient), MIN_GRADIENT_SQUARED);
    let hessian_gradient = hessian * gradient;
    let normal_component = dot(gradient, hessian_gradient) * inverse_gradient_squared;
    let frobenius_squared = dot(diagonal, diagonal) + 2.0 * (xy * xy + xz * xz + yz * yz);
    return Curvature(
        (normal_component - (diagonal.x + diagonal.y + diagonal.z)) * sqrt(inverse_gradient_squared),
        (
            frobenius_squared
                - 2.0 * dot(hessian_gradient, hessian_gradient) * inverse_gradient_squared
                + normal_component * normal_component
        )
            * inverse_gradient_squared,
    );
}

// Two octaves of streak noise, or the first iteration's result. The taps share one loop, because a software adapter
// executes both sides of a branch.
fn sample_etch_pattern(context: SampleContext, texel: vec3i) -> f32 {
    if args.iteration > 0u {
        return textureLoad(etch_pattern, texel).x;
    }
    let fine_wavelength = PATCH_WAVELENGTH / ETCH_LACUNARITY;
    let fine_gain = ETCH_OCTAVE_GAIN * compute_band_limit_weight(fine_wavelength);
    let phases = array(
        compute_phase(context.cell, grid.voxel_size / PATCH_WAVELENGTH),
        compute_phase(context.cell, grid.voxel_size / fine_wavelength),
    );
    let step = compute_streak_step(context);
    let tap_count = select(3u, 6u, fine_gain > 0.0);
    var pattern = 0.0;
    var tap = 0u;
    loop {
        let is_fine = tap >= 3u;
        let phase = select(phases[0], phases[1], is_fine) + step * (tap - select(1u, 4u, is_fine));
        let noise = sample_gradient_noise(phase, derive_seed(context.seed, u32(is_fine)));
        pattern += select(1.0, fine_gain, is_fine) * noise;
        continuing {
            tap++;
            break if tap == tap_count;
        }
    }
    pattern *= STREAK_GAIN;
    textureStore(etch_pattern, texel, vec4(pattern));
    return pattern;
}

// The distance by which one iteration moves the wall at a sample, in metres.
fn compute_retreat_depth(context: SampleContext, curvature: Curvature, pattern: f32, crest: f32) -> f32 {
    let convexity = max(curvature.sum, 0.0);
    let rounding_rate = recipe.retreat_curvature * ROUNDING_RATE * context.exposure;
    // A groove is also classified as an edge, but its convexity is 0, so it is preserved.
    let edge_rate = recipe.retreat_slope_reactivity
        * EDGE_RATE
        * smooth_step(EDGE_CURVATURE_START, EDGE_CURVATURE_END, curvature.squared_sum);
    let threshold = ETCH_THRESHOLD - PATCH_GROWTH * f32(args.iteration);
    let patch_depth =
        recipe.retreat_patchiness * PATCH_DEPTH * smooth_step(threshold, threshold + ETCH_EDGE_WIDTH, pattern);
    let rate = 1.0 + recipe.retreat_reactivity * RATE_SPREAD * (sample_permeability(context) + context.exposure - 1.0);
    let curvature_depth = min(rate * (rounding_rate + edge_rate), STABLE_RATE) * convexity * grid.voxel_size;
    let depth = (curvature_depth + rate * (patch_depth + recipe.retreat_reactivity * ETCH_DEPTH))
        * (1.0 - CREST_PROTECTION * crest);
    return context.strength
        * min(depth, LONGEST_RETREAT * grid.voxel_size / max(recipe.retreat_iterations, 2.0));
}

@compute @workgroup_size(8, 8)
fn apply_retreat(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    let slot = get_listed_slot(NEAR_LIST, group);
    if slot == NO_SLOT {
        return;
    }
    let brick = load_brick(slot);
    let local = get_column_base(thread);
    let flow_column = load_frame_column(brick.frame_chunk, brick.coordinate, FLOW_TEXEL, vec2f(local.xz) / 8.0);
    let passage_column = load_frame_column(brick.frame_chunk, brick.coordinate, PASSAGE_TEXEL, vec2f(local.xz) / 8.0);
    let base_texel = get_texel(slot, local);
    let active_mask = mask_samples_between(load_field_column(base_texel), -grid.truncation, grid.truncation);
    if active_mask == 0u {
        return;
    }
    // Visit only the range of the column that is not truncated.
    var y = i32(countTrailingZeros(active_mask));
    let inner_bricks = find_layer_bricks(slot, local);
    var bottom_bricks = inner_bricks;
    if y == 0 {
        bottom_bricks = find_layer_bricks(slot, offset_y(local, -1));
    }
    var top_bricks: vec4u;
    if active_mask >= 0x80u {
        top_bricks = find_layer_bricks(slot, offset_y(local, 8));
    }
    let inverse_voxel_size = 1.0 / grid.voxel_size;
    var below = sample_layer(bottom_bricks, offset_y(local, y - 1));
    var centre = sample_layer(inner_bricks, offset_y(local, y));
    var statistics: PassStatistics;
    loop {
        let above = sample_layer(select(inner_bricks, top_bricks, y == 7), offset_y(local, y + 1));
        let texel = offset_texel_y(base_texel, y);
        let before = centre[1].y;
        let curvature =
            compute_curvature(below * inverse_voxel_size, centre * inverse_voxel_size, above * inverse_voxel_size);
        let cell = brick.coordinate * 8 + offset_y(local, y);
        let flow = interpolate_frame_column(flow_column, f32(y) / 8.0);
        let passage = interpolate_frame_column(passage_column, f32(y) / 8.0);
        var context = create_sample_context(args.seed, cell, 0.0, flow, passage);
        context.strength = sample_strength(RETREAT_STRENGTH_INDEX, recipe.retreat_strength, context.position);
        // Retreat is 0 at the truncation distance, so skipped bricks are unaffected.
        let falloff = smooth_step(grid.truncation, RETREAT_FADE_START * grid.truncation, abs(before));
        let fade = select(0.0, falloff, abs(before) < grid.truncation);
        let pattern = sample_etch_pattern(context, texel);
        let depth = fade * compute_retreat_depth(context, curvature, pattern, textureLoad(crest, texel, 0).x);
        let after = max(before - depth, -grid.truncation);
        textureStore(distance, texel, vec4(after));
        statistics = add_sample(statistics, after, depth);
        below = centre;
        centre = above;
        continuing {
            y++;
            break if (active_mask >> u32(y)) == 0u;
        }
    }
    flush_statistics(statistics, slot);
}
