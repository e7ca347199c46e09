// Abrasion: a stream's sand and gravel scour its bed and the base of its walls, most deeply under standing
// vortices. Absent without a stream, or if the sediment load is zero or covers the bed.

#import common/noise
#import common/sample_context

var<private> vortex_noise: f32;

fn prepare_abrasion(column: SampleContext) {
    vortex_noise = sample_noise(column, 0u, VORTEX_SPACING, 0);
}

fn erode_abrasion(sample: SampleContext, erosion: Erosion) -> Erosion {
    let height_falloff = saturate(1.0 - sample.height / SCOUR_HEIGHT);
    let vortex = UNIFORM_SCOUR + VORTEX_SCOUR * smooth_step(0.0, VORTEX_CORE, vortex_noise);
    let facing_mask = smooth_step(MAX_SCOUR_FACING, 0.0, sample.facing);
    let max_depth = sample.strength * sample.weight * SCOUR_DEPTH;
    return add_mechanical(erosion, max_depth * height_falloff * height_falloff * vortex * facing_mask);
}
