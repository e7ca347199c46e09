// Procedural patterns that several processes share. Its CPU reference is `src/field/rock.rs`.

#import common/atlas
#import common/noise
#import common/sample_context
#import common/strata
#import common/strata_tables
#import constants/noise
#import constants/recipe
#import constants/rock

// One octave of ridged noise, where octave 0 is the largest: 0 on a ridge, and about 0.5 in a depression.
fn sample_relief_octave(context: SampleContext, octave: u32, wavelength: f32) -> f32 {
    // Octave 0 is compressed vertically, like the beds, and biased towards depressions.
    let phase = compute_phase(context.cell * vec3(1, select(1, 2, octave == 0u), 1), grid.voxel_size / wavelength);
    let value = sample_gradient_noise(phase, derive_seed(strata.relief_seed, octave)) + select(0.0, 0.25, octave == 0u);
    return sqrt(value * value + RIDGE_ROUNDING * RIDGE_ROUNDING) - RIDGE_ROUNDING;
}

// The relative permeability of the rock, in [0, 1].
fn sample_permeability(context: SampleContext) -> f32 {
    let phase = compute_phase(context.cell, grid.voxel_size / PORE_WAVELENGTH);
    let sheet_noise = sample_gradient_noise(phase, derive_seed(strata.pore_seed, 0u));
    let tube_noise = sample_gradient_noise(phase, derive_seed(strata.pore_seed, 1u));
    // As the contrast rises, the zero set of one noise (sheets) narrows to that of both (tubes).
    let distance = length(vec2(sheet_noise, tube_noise * strata.contrast * strata.contrast));
    return smooth_step(0.6 - 0.42 * sqrt(strata.contrast), 0.04, distance);
}

// A sample of cellular (Worley) noise: its penetration depths into the nearby cells, in squared scallop lengths.
struct ScallopCells {
    max_depth: f32,
    second_depth: f32,
    // The Euclidean norm of all the depths: a smooth maximum, without crests.
    smooth_depth: f32,
}

// The depth of a scalloped wall, in scallop lengths. Cell centres lie at varying distances from the wall, which adds
// low-frequency variation. `flattening` is the fraction of it to subtract, and also widens the troughs.
fn compute_scallop_depth(cells: ScallopCells, flattening: f32) -> f32 {
    return SCALLOP_CURVATURE * max(cells.max_depth - flattening * (cells.smooth_depth - MEAN_SCALLOP_DEPTH), 0.0);
}

// 1 on the crest between two cells, falling to 0 beside it.
fn compute_crest_mask(cells: ScallopCells) -> f32 {
    return smooth_step(CREST_MASK_WIDTH, 0.0, cells.max_depth - cells.second_depth);
}

// The base-2 logarithm of the scallop length in metres, from Curl's relation, limited by the passage radius.
fn compute_log_scallop_length(context: SampleContext) -> f32 {
    let curl_log_length = log2(recipe.scallops_scale * CURL_CONSTANT) - context.log_speed;
    return min(
        curl_log_length,
        log2(max(MAX_SCALLOP_RADIUS_FRACTION * context.radius, MIN_SCALLOP_VOXELS * grid.voxel_size)),
    );
}

// Samples cellular noise with cells of size `length`. `asymmetry` steepens their upstream faces.
fn sample_scallop_cells(
    context: SampleContext,
    stream_index: u32,
    length: f32,
    flow: vec3f,
    asymmetry: f32,
) -> ScallopCells {
    let phase = compute_phase(context.cell, grid.voxel_size / length);
    // Relative to the minimum possible position of the middle cell's centre.
    let position = get_phase_fraction(phase) - 0.5 + JITTER;
    let lattice_flow = rotate_to_lattice(flow);
    let seed = derive_seed(context.seed, stream_index);
    var max_depth = 0.0;
    var second_depth = 0.0;
    var squared_sum = 0.0;
    let skews = vec2(DOWNSTREAM_SKEW, UPSTREAM_SKEW) * asymmetry;
    var z = -1;
    loop {
        for (var y = -1; y <= 1; y++) {
            for (var x = -1; x <= 1; x++) {
                let keys = compute_lattice_keys(phase, vec3(x, y, z));
                let centre = extract_hash_bytes(hash_lattice_point(keys.x ^ keys.y ^ (keys.z ^ seed)))
                    * (HASH_BYTE_SCALES * JITTER);
                let offset = position - vec3f(vec3(x, y, z)) - centre;
                let downstream = dot(offset, lattice_flow);
                let skew = select(skews.x, skews.y, downstream < 0.0);
                let depth = max(CELL_RADIUS_SQUARED - dot(offset, offset) - skew * downstream * downstream, 0.0);
                second_depth = max(second_depth, min(max_depth, depth));
                max_depth = max(max_depth, depth);
                squared_sum += depth * depth;
            }
        }
        continuing {
            z++;
            break if z > 1;
        }
    }
    return ScallopCells(max_depth, second_depth, sqrt(squared_sum));
}

// The phase difference between consecutive taps of streak noise.
fn compute_streak_step(context: SampleContext) -> vec3u {
    return bitcast<vec3u>(vec3i(rotate_to_lattice(context.flow) * (STREAK_STEP * PHASE_ONE)));
}

// Noise that is stretched along the flow by a three-tap line integral convolution. Unlike scaled coordinates, it does
// not distort where the flow turns.
fn sample_streak_noise(context: SampleContext, stream_index: u32, wavelength: f32) -> f32 {
    let phase = compute_phase(context.cell, grid.voxel_size / wavelength);
    let seed = derive_seed(context.seed, stream_index);
    let step = compute_streak_step(context);
    return STREAK_GAIN
        * (
            sample_gradient_noise(phase - step, seed)
                + sample_gradient_noise(phase, seed)
                + sample_gradient_noise(phase + step, seed)
        );
}
