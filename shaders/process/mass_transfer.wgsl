// Mass transfer: the ridges of the relief are exposed to undersaturated water and dissolve faster. Its recesses
// hold saturated water and dissolve more slowly, unless a strong flow flushes them. Mechanical erosion is
// unchanged. Absent without relief.

#import common/noise
#import common/rock
#import common/sample_context
#import constants/recipe
#import constants/strengths

fn erode_mass_transfer(sample: SampleContext, erosion: Erosion) -> Erosion {
    let recess = LARGE_BAND_WEIGHT * sample_relief_octave(sample, 0u, recipe.relief_scale)
        + MEDIUM_BAND_WEIGHT * sample_relief_octave(sample, 1u, recipe.relief_scale / RELIEF_LACUNARITY);
    let relief_strength = sample_strength(RELIEF_STRENGTH_INDEX, recipe.relief_strength, sample.position);
    // Positive on a ridge and negative in a recess.
    let protrusion = (1.0 - 2.0 * smooth_step(0.0, RECESS_BOTTOM, recess)) * sqrt(relief_strength);
    let shelter = 1.0 - MAX_FLUSHING * smooth_step(FLUSHING_LOG_SPEED_START, FLUSHING_LOG_SPEED_END, sample.log_speed);
    let gain = TRANSFER_GAIN * sample.strength * sample.weight;
    let rate_change = gain * (max(protrusion, 0.0) + shelter * min(protrusion, 0.0));
    return add_chemical(erosion, erosion.chemical * rate_change + RIDGE_LOSS * max(rate_change, 0.0));
}
