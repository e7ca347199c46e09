//! Surface retreat, on analytic fields and on generated caves.

use glam::IVec3;

use super::*;
use crate::{
    Blueprint,
    field::sample_context::SampleContext,
    math::iterate_lattice,
    reference::retreat::{compute_curvature, compute_retreat_depth},
};

/// Retreat at strength 1, with each of its terms disabled.
const NO_TERMS: &str = "retreat.strength=1 retreat.curvature=0 retreat.reactivity=0 retreat.patchiness=0 retreat.slope_reactivity=0";

/// The retreat at the origin of `sdf` in one iteration, in metres. `sdf` is in voxels.
fn evaluate_retreat(overrides: &str, exposure: f32, crest: f32, sdf: impl Fn(Vec3) -> f32) -> f32 {
    let blueprint =
        Blueprint::new(&create_recipe(1, &format!("{NO_TERMS} {overrides} size=[16,12,16]"))).unwrap();
    let sample = SampleContext {
        recipe: blueprint.recipe(),
        strata: &blueprint.inputs.strata,
        seed: 0,
        voxel_size: 0.25,
        cell: IVec3::ZERO,
        position: Vec3::ZERO,
        facing: 0.0,
        weight: 1.0,
        strength: blueprint.recipe().retreat.strength,
        flow: Vec3::X,
        log_speed: 0.0,
        height: 1.0,
        radius: 1.0,
        reactant: 1.0,
        exposure,
    };
    compute_retreat_depth(&sample, 0, compute_curvature(|step| sdf(step.as_vec3())), crest)
}

/// A vertical cylinder of rock with a radius of 3 voxels, whose surface passes through the origin.
fn pillar_sdf(point: Vec3) -> f32 {
    3.0 - (point + Vec3::X * 3.0).with_y(0.0).length()
}

#[test]
fn curvature_term_erodes_convex_rock_only() {
    let exposed = evaluate_retreat("retreat.curvature=1", 1.0, 0.0, pillar_sdf);
    // Regression range.
    assert_in!(exposed, 0.015..0.03);
    assert_eq!(
        evaluate_retreat("retreat.curvature=1 retreat.slope_reactivity=1", 1.0, 0.0, |point| -pillar_sdf(
            point
        )),
        0.0
    );
    // An exposure of 0.1, or `CREST_PROTECTION` of 0.85, leaves at most 0.15 of the retreat.
    assert_in!(evaluate_retreat("retreat.curvature=1", 0.1, 0.0, pillar_sdf), 0.0..0.2 * exposed);
    assert_in!(evaluate_retreat("retreat.curvature=1", 1.0, 1.0, pillar_sdf), 0.0..0.2 * exposed);
}

fn evaluate_slope_term(sdf: impl Fn(Vec3) -> f32) -> f32 {
    evaluate_retreat("retreat.slope_reactivity=1", 1.0, 0.0, sdf)
}

#[test]
fn slope_term_erodes_corners_faster_than_edges_and_preserves_planes() {
    let edge_depth = evaluate_slope_term(|point| -point.x.max(point.y));
    // Regression ranges.
    assert_in!(edge_depth, 0.03..);
    assert_in!(evaluate_slope_term(|point| -point.max_element()), 1.1 * edge_depth..);
    for normal in iterate_lattice(IVec3::splat(-1), IVec3::new(2, 3, 1))
        .filter_map(|normal| normal.as_vec3().try_normalize())
    {
        // Zero, to within rounding error.
        assert!(evaluate_slope_term(|point| point.dot(normal)) < 1e-7);
    }
}

/// The effect of retreat with only the `terms` enabled.
fn diff_retreat(baseline: &str, terms: &str) -> Vec<CaveDiff> {
    diff_seeds(SEEDS, &format!("{baseline} retreat.strength=0"), &format!("{NO_TERMS} {terms}"))
}

/// The mean distance of the neighbouring wall behind the tangent plane at `sample`, in metres.
fn measure_convexity(diff: &CaveDiff, sample: &DepthSample) -> f32 {
    mean(
        diff.query_sphere(sample.position, 0.6)
            .map(|other| (sample.position - other.position).dot(sample.normal)),
    )
}

#[test]
fn retreat_rounds_ridges_and_adds_no_rock() {
    for diff in diff_retreat("relief.strength=1 incision.strength=1", "retreat.curvature=1") {
        assert!(diff.adds_no_rock());
        let mut ridge_depths = Vec::new();
        let mut recess_depths = Vec::new();
        for sample in diff.samples.iter().step_by(3) {
            let convexity = measure_convexity(&diff, sample);
            if convexity > 0.04 {
                ridge_depths.push(sample.depth);
            } else if convexity < -0.04 {
                recess_depths.push(sample.depth);
            }
        }
        let ridge_depth = mean(ridge_depths);
        // Regression ranges.
        assert_in!(ridge_depth, 0.015..);
        assert_in!(mean(recess_depths), 0.0..0.15 * ridge_depth);
    }
}

#[test]
fn etch_rate_varies_within_bounds() {
    let depths = collect_depths(&diff_retreat("", "retreat.reactivity=1"), |_, _| true);
    let [min_depth, max_depth] = [0.01, 0.99].map(|fraction| quantile(depths.clone(), fraction));
    // Regression range.
    assert_in!(min_depth, 0.005..);
    // `RATE_SPREAD` limits the ratio to 1.7 / 0.3, which is 5.7.
    assert_in!(max_depth / min_depth, 1.5..6.0);
}

#[test]
fn patches_are_smooth_elongated_along_the_flow_and_grow_with_iterations() {
    let [one_iteration, four_iterations] =
        [1, 4].map(|count| diff_retreat("", &format!("retreat.patchiness=1 retreat.iterations={count}")));
    let mut differences = DepthDifferences::default();
    let mut residuals = Vec::new();
    for diff in &four_iterations {
        for sample in diff.samples.iter().step_by(11) {
            if sample.flow.length() > 0.9 && diff.get_station(sample).radius() > 1.3 {
                residuals.push(
                    (mean(diff.query_sphere(sample.position, 0.3).map(|other| other.depth)) - sample.depth)
                        .abs(),
                );
                differences.add_pairs(diff, sample, sample.flow, [0.9, 1.1]);
            }
        }
    }
    let across_flow = mean(differences.across_flow);
    // Regression ranges.
    assert_in!(measure_coverage(&four_iterations, 0.01), 1.5 * measure_coverage(&one_iteration, 0.01)..0.8);
    assert_in!(mean(differences.along_flow), 0.0..0.8 * across_flow);
    assert_in!(mean(residuals), 0.0..0.2 * across_flow);
}
