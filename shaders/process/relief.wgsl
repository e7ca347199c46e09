// Relief: three bands of roughness on every wall, deeper in larger passages and shallower on floors. A band is
// absent if its wavelength is too short for the grid.

#import common/noise
#import common/rock
#import common/sample_context
#import constants/recipe

fn erode_relief(sample: SampleContext, erosion: Erosion) -> Erosion {
    // The wavelengths of the bands.
    let large = recipe.relief_scale;
    let medium = large / RELIEF_LACUNARITY;
    let fine = large / (RELIEF_LACUNARITY * RELIEF_LACUNARITY);
    let large_depth =
        LARGE_BAND_DEPTH * large * compute_band_limit_weight(large / 2.0) * sample_relief_octave(sample, 0u, large);
    let detail = medium * compute_band_limit_weight(medium) * sample_relief_octave(sample, 1u, medium)
        + fine * compute_band_limit_weight(fine) * sample_relief_octave(sample, 2u, fine);
    let depth = sample.weight * (large_depth + FINE_BAND_DEPTH * recipe.relief_roughness * detail);
    let facing_factor =
        mix(FLOOR_RELIEF_FRACTION, 1.0, smooth_step(RELIEF_FACING_START, RELIEF_FACING_END, sample.facing));
    return add_mechanical(erosion, depth * sample.strength * facing_factor);
}
