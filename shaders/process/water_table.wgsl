// Water table: each stillstand of a falling water table dissolves a continuous notch along the side walls. Absent
// in a hypogene cave.

#import common/atlas
#import common/noise
#import common/sample_context
#import common/strata
#import common/strata_tables
#import constants/recipe

var<private> fluctuation_noise: f32;

fn prepare_water_table(column: SampleContext) {
    fluctuation_noise = sample_noise(column, 0u, FLUCTUATION_WAVELENGTH, 0);
}

fn erode_water_table(sample: SampleContext, erosion: Erosion) -> Erosion {
    let stage_drop = recipe.water_table_drop;
    let fluctuation = recipe.water_table_fluctuation * fluctuation_noise;
    let depth_below_highest = recipe.water_table_level - compute_height_above_water(sample.position) + fluctuation;
    let stage = clamp(floor(depth_below_highest / stage_drop + 0.5), 0.0, recipe.water_table_stages - 1.0);
    let half_height = min(max(NOTCH_HALF_HEIGHT, MIN_NOTCH_HALF_HEIGHT_VOXELS * grid.voxel_size), 0.5 * stage_drop);
    let offset = (depth_below_highest - stage * stage_drop) / half_height;
    let profile = max(1.0 - offset * offset, 0.0) * (1.0 - STAGE_DEPTH_DECAY * stage);
    let size_mask = smooth_step(0.0, FULL_NOTCH_RADIUS, sample.radius);
    let wall_mask = smooth_step(1.0, FULL_NOTCH_FACING, abs(sample.facing));
    let max_depth = sample.strength * sample.weight * NOTCH_DEPTH;
    return add_chemical(erosion, max_depth * profile * size_mask * wall_mask);
}
