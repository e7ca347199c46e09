// Lithology: soft beds dissolve faster, and leave the hard beds as ledges. Stylolites, which cluster in a few hard
// beds, open as thin grooves where they are exposed to the flow. Absent from scalloped and other patterned walls.

#import common/noise
#import common/sample_context
#import constants/recipe

fn erode_lithology(sample: SampleContext, erosion: Erosion) -> Erosion {
    let softness = sample.bed.y;
    let stylolite_mask = sample.bed.z;
    let exposure_mask = smooth_step(STYLOLITE_EXPOSURE_START, STYLOLITE_EXPOSURE_END, sample.exposure);
    let groove_depth = STYLOLITE_DEPTH * recipe.lithology_stylolites * stylolite_mask * exposure_mask;
    let depth = RECESS_DEPTH * softness + groove_depth;
    return add_chemical(erosion, sample.strength * sample.weight * depth * compute_side_wall_weight(sample));
}
