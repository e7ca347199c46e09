// Scallops: packed, asymmetric hollows that flowing water dissolves. Their length is inversely proportional to the
// flow speed (Curl's relation), and their steep side is upstream. Absent where they are too short for the grid.

#import common/atlas
#import common/noise
#import common/rock
#import common/sample_context
#import constants/recipe

// The scallops of one level: their depth in metres (x) and their crest mask (y).
fn evaluate_level(sample: SampleContext, level: u32) -> vec2f {
    let scallop_length = BASE_LEVEL_LENGTH * f32(1u << (level / 2u)) * select(1.0, sqrt(2.0), level % 2u == 1u);
    let cells = sample_scallop_cells(sample, level, scallop_length, sample.flow, recipe.scallops_asymmetry);
    let depth = scallop_length
        * compute_scallop_depth(cells, mix(YOUNG_FLATTENING, MATURE_FLATTENING, recipe.scallops_maturity));
    return vec2(depth, compute_crest_mask(cells)) * compute_band_limit_weight(scallop_length);
}

fn erode_scallops(sample: SampleContext, erosion: Erosion) -> Erosion {
    let length_noise = sample_noise(sample, VARIABILITY_NOISE_INDEX, VARIABILITY_WAVELENGTH, 1);
    let octaves = compute_log_scallop_length(sample) - log2(BASE_LEVEL_LENGTH)
        + MATURITY_OCTAVES * recipe.scallops_maturity
        + VARIABILITY_OCTAVES * recipe.scallops_variability * length_noise;
    let level = clamp(2.0 * octaves, 0.0, MAX_LENGTH_LEVEL);
    let crossfade = smooth_step(CROSSFADE_START, CROSSFADE_END, fract(level));
    // Outside the cross-fade, only one of the two levels is evaluated.
    var blended = vec2(0.0);
    var level_offset = u32(crossfade == 1.0);
    loop {
        let level_weight = select(1.0 - crossfade, crossfade, level_offset == 1u);
        blended += evaluate_level(sample, u32(level) + level_offset) * level_weight;
        continuing {
            level_offset++;
            break if level_offset > u32(crossfade > 0.0);
        }
    }
    let bare_floor = smooth_step(BARE_FLOOR_WEIGHT_START, BARE_FLOOR_WEIGHT_END, sample.weight);
    let bare_mask = mix(bare_floor, 1.0, smooth_step(-1.0, SEDIMENT_COVER_FACING, sample.facing));
    let size_mask =
        smooth_step(SCALLOP_RADIUS_VOXELS_START, SCALLOP_RADIUS_VOXELS_END, sample.radius / grid.voxel_size);
    let scaled = blended * sample.strength * sample.weight * bare_mask * size_mask;
    return Erosion(erosion.chemical + scaled.x, erosion.mechanical, max(erosion.crest, scaled.y));
}
