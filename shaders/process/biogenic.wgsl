// Biogenic corrosion: the warm, acidic air of a colony replaces small scallops with megascallops, flutes along the
// air flow, and spongework in the ceiling. Absent under fast water, where the small scallops remain.

#import common/atlas
#import common/noise
#import common/rock
#import common/sample_context

fn erode_biogenic(sample: SampleContext, erosion: Erosion) -> Erosion {
    let cells = sample_scallop_cells(sample, 0u, MEGASCALLOP_LENGTH, sample.flow, MEGASCALLOP_ASYMMETRY);
    let scallop_depth =
        MEGASCALLOP_CREST_DEPTH + MEGASCALLOP_LENGTH * compute_scallop_depth(cells, MEGASCALLOP_FLATTENING);

    let flute_wavelength = max(FLUTE_WAVELENGTH, MIN_FLUTE_VOXELS * grid.voxel_size);
    let wall_mask = smooth_step(FLUTE_FACING_START, FLUTE_FACING_END, abs(sample.facing));
    let flute_depth =
        FLUTE_DEPTH * flute_wavelength * abs(sample_streak_noise(sample, 1u, flute_wavelength)) * wall_mask;

    // Spongework forms at the tops of the megascallops, where warm air collects.
    let sponge_wavelength = max(SPONGE_WAVELENGTH, MIN_SPONGE_VOXELS * grid.voxel_size);
    let pore_mask = smooth_step(SPONGE_NOISE_START, SPONGE_NOISE_END, sample_noise(sample, 2u, sponge_wavelength, 1));
    let ceiling_mask = smooth_step(SPONGE_FACING_START, SPONGE_FACING_END, sample.facing);
    let cell_mask = smooth_step(SPONGE_CELL_START, SPONGE_CELL_END, cells.max_depth);
    let sponge_depth = SPONGE_DEPTH * sponge_wavelength * pore_mask * (ceiling_mask * cell_mask);

    let facing_mask = smooth_step(CORROSION_FACING_START, CORROSION_FACING_END, sample.facing);
    let intensity = sample.strength * sample.weight * facing_mask;
    let depth = intensity * max(scallop_depth + flute_depth + sponge_depth - erosion.chemical, 0.0);
    return Erosion(
        erosion.chemical + depth,
        erosion.mechanical,
        mix(erosion.crest, compute_crest_mask(cells), intensity),
    );
}
