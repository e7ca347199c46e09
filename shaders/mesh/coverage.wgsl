// Converts a vertex's material weights to the `weights` attribute that materials are blended by.

#import common/atlas
#import constants/surface
#import mesh/page

// The sparsemax threshold if the scores that are at least `score` are its support.
fn compute_threshold(scores: vec4f, score: f32) -> f32 {
    let is_included = vec4f(scores >= vec4(score));
    return (dot(scores, is_included) - 1.0) / dot(is_included, vec4(1.0));
}

// The coverages are the sparsemax of the material weights: their Euclidean projection on to the simplex, which is
// linear across a border and exactly 0 away from it.
fn encode_coverage(weights: MaterialWeights) -> u32 {
    let deposits = from_array(weights.deposits);
    // A solid at the truncation distance is absent, even where the rock's weight is as low.
    let solids = min(deposits.xy, 2.0 * deposits.xy + grid.truncation - COVERAGE_FADE_WIDTH);
    let scores = vec4(solids, deposits.z, weights.rock) / COVERAGE_FADE_WIDTH;
    let threshold = max(
        max(compute_threshold(scores, scores.x), compute_threshold(scores, scores.y)),
        max(compute_threshold(scores, scores.z), compute_threshold(scores, scores.w)),
    );
    return pack4x8unorm(vec4(0.5 + 0.5 * weights.wet / WETNESS_FADE_WIDTH, scores.xyz - threshold));
}
