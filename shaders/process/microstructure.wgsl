// Microstructure: the pore structure of the rock controls its dissolution. Connected microporosity gives uniform
// retreat. Increasing permeability contrast concentrates the retreat into channels, and then into a few conduits.

#import common/noise
#import common/rock
#import common/sample_context
#import common/strata
#import common/strata_tables

fn erode_microstructure(sample: SampleContext, erosion: Erosion) -> Erosion {
    let contrast = strata.contrast;
    let coverage = min(COVERAGE_GAIN * sample.weight, 1.0);
    let uniform_depth = UNIFORM_DEPTH * strata.microporosity * coverage;
    // Conduits are sparse enough to have their full depth on every wall type.
    let conduit_weight = mix(sample.weight, 1.0, smooth_step(CONDUIT_CONTRAST, 1.0, contrast) * coverage);
    let conduit_depth = CONDUIT_DEPTH * contrast * contrast * sample_permeability(sample) * conduit_weight;
    let rate = sample.strength * mix(SATURATED_RATE, 1.0, sample.reactant);
    return add_chemical(erosion, rate * (uniform_depth + conduit_depth));
}
