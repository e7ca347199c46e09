// Bedding: dissolution cuts notches in both walls along the weak contacts between beds.

#import common/sample_context

fn erode_bedding(sample: SampleContext, erosion: Erosion) -> Erosion {
    let variation = OPENNESS_VARIATION * sample_noise(sample, 0u, NOTCH_WAVELENGTH, 4);
    let openness = clamp(MEAN_OPENNESS + variation, MIN_OPENNESS, MAX_OPENNESS);
    let contact_weakness = sample.bed.x;
    let depth = NOTCH_DEPTH * contact_weakness * openness * compute_side_wall_weight(sample);
    return add_chemical(erosion, sample.strength * sample.weight * depth);
}
