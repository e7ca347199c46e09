// Boxwork: the rock between two intersecting sets of veins dissolves, and leaves the veins as discontinuous ribs.
// Absent outside a few dry reaches.

#import common/atlas
#import common/noise
#import common/sample_context

fn erode_boxwork(sample: SampleContext, erosion: Erosion) -> Erosion {
    let spacing = max(VEIN_SPACING, MIN_VEIN_SPACING_VOXELS * grid.voxel_size);
    let lattice_position = get_phase_fraction(compute_phase(sample.cell, grid.voxel_size / spacing));
    let warp_wavelength = VEIN_WARP_WAVELENGTH * spacing;
    let warp = vec2(sample_noise(sample, 0u, warp_wavelength, 1), sample_noise(sample, 1u, warp_wavelength, 1));
    // In spacings. Of the lattice's three families of planes, x and z intersect on both walls and ceilings.
    let vein_distances = abs(fract(lattice_position.xz + warp * VEIN_WARP) - 0.5);
    let rib_profile = smooth_step(RIB_BASE_HALF_WIDTH, RIB_TOP_HALF_WIDTH, min(vein_distances.x, vein_distances.y));
    let intact_mask =
        smooth_step(RIB_NOISE_START, RIB_NOISE_END, sample_noise(sample, 2u, RIB_GAP_WAVELENGTH * spacing, 1));
    let facing_mask = smooth_step(BOX_FACING_START, BOX_FACING_END, sample.facing);
    let intensity =
        sample.strength * smooth_step(BOX_WEIGHT_START, BOX_WEIGHT_END, sample.weight) * facing_mask;
    let depth = BOX_DEPTH * intensity * (1.0 - rib_profile * intact_mask);
    return Erosion(erosion.chemical + depth, erosion.mechanical, max(erosion.crest, intensity));
}
