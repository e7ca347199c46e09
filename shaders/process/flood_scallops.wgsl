// Flood scallops: floods overprint bands of a scalloped passage with younger, smaller scallops. In the middle of a
// long band, where water backs up, their direction is reversed. Absent if `scallops.history` is 0.

#import common/atlas
#import common/noise
#import common/rock
#import common/sample_context
#import constants/recipe

fn erode_flood_scallops(sample: SampleContext, erosion: Erosion) -> Erosion {
    let scallop_length = max(FLOOD_SCALLOP_LENGTH, MIN_FLOOD_SCALLOP_VOXELS * grid.voxel_size);
    let flow = sample.flow * (1.0 - 2.0 * smooth_step(FORWARD_WEIGHT, REVERSED_WEIGHT, sample.weight));
    let cells = sample_scallop_cells(sample, 0u, scallop_length, flow, recipe.scallops_asymmetry);
    let octaves = compute_log_scallop_length(sample) - log2(scallop_length);
    let overprint_mask = smooth_step(OVERPRINT_OCTAVES_START, OVERPRINT_OCTAVES_END, octaves);
    let intensity = sample.strength * smooth_step(0.0, FULL_DEPTH_WEIGHT, sample.weight) * overprint_mask;
    let depth = intensity * scallop_length * compute_scallop_depth(cells, FLOOD_SCALLOP_FLATTENING);
    return Erosion(
        erosion.chemical + depth,
        erosion.mechanical,
        max(erosion.crest, intensity * compute_crest_mask(cells)),
    );
}
