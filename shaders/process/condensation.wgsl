// Condensation corrosion: droplets that condense on a cool ceiling dissolve shallow pits in it. Absent from floors
// and shafts, and where the flow is fast enough to remove the moisture.

#import common/atlas
#import common/noise
#import common/rock
#import common/sample_context

fn erode_condensation(sample: SampleContext, erosion: Erosion) -> Erosion {
    let spacing = max(PIT_SPACING, MIN_PIT_SPACING_VOXELS * grid.voxel_size);
    let cells = sample_scallop_cells(sample, 0u, spacing, vec3(0.0), 0.0);
    let pit_profile = max(cells.max_depth - PIT_RIM, 0.0) / (PIT_BOTTOM - PIT_RIM);
    let ceiling_mask = smooth_step(PIT_FACING_START, PIT_FACING_END, sample.facing);
    let max_depth = sample.strength * sample.weight * PIT_DEPTH * spacing;
    return add_chemical(erosion, max_depth * pit_profile * ceiling_mask);
}
