// Armoring: patches of clay and oxide coat the wall, and reduce its dissolution by up to a factor of ten.
// Mechanical erosion is unchanged. Absent in fast water, which strips the coating.

#import common/noise
#import common/rock
#import common/sample_context

fn erode_armoring(sample: SampleContext, erosion: Erosion) -> Erosion {
    let patch_mask =
        smooth_step(COATING_NOISE_START, COATING_NOISE_END, sample_streak_noise(sample, 0u, COATING_WAVELENGTH));
    let coating = sample.strength * sample.weight * patch_mask;
    let chemical_depth = erosion.chemical * (1.0 - COATING_PROTECTION * coating);
    return Erosion(chemical_depth, erosion.mechanical, max(erosion.crest, coating));
}
