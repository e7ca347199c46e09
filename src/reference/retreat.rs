//! One iteration of wall retreat: curvature flow rounds exposed convex rock and blunts edges, and the wall is etched
//! in patches along the flow. It only removes rock, and the crest mask protects scallop crests.

use glam::{IVec3, Mat3, Vec3};
use rayon::prelude::*;

use super::{atlas::Atlas, frames::BrickFrames};
use crate::{
    Blueprint,
    field::{
        Samples, get_sample_offset,
        retreat::{
            EDGE_CURVATURE_END, EDGE_CURVATURE_START, ETCH_EDGE_WIDTH, ETCH_LACUNARITY, ETCH_OCTAVE_GAIN,
            ETCH_THRESHOLD, MIN_GRADIENT_SQUARED, RETREAT_FADE_START,
        },
        sample_context::SampleContext,
    },
    math::{noise::smooth_step, random::derive_stream_seed, streams},
    process::retreat::{
        CREST_PROTECTION, EDGE_RATE, ETCH_DEPTH, LONGEST_RETREAT, PATCH_DEPTH, PATCH_GROWTH,
        PATCH_WAVELENGTH, RATE_SPREAD, ROUNDING_RATE, STABLE_RATE,
    },
    recipe::sample_strength,
    report::PassStatistics,
};

pub(super) fn apply_retreat(blueprint: &Blueprint, iteration: u32, atlas: &mut Atlas) -> PassStatistics {
    let (distance, statistics): (Vec<Samples>, Vec<PassStatistics>) = (0..blueprint.inputs.bricks.len())
        .into_par_iter()
        .map(|slot| retreat_brick(blueprint, iteration, atlas, slot))
        .unzip();
    atlas.field.distance = distance;
    statistics.into_iter().fold(PassStatistics::default(), PassStatistics::merge)
}

fn retreat_brick(
    blueprint: &Blueprint,
    iteration: u32,
    atlas: &Atlas,
    slot: usize,
) -> (Samples, PassStatistics) {
    let (recipe, bricks) = (&blueprint.recipe, &blueprint.inputs.bricks);
    let seed = derive_stream_seed(recipe.seed, streams::RETREAT);
    let frames = BrickFrames::new(blueprint, &atlas.frames, bricks.coordinates[slot]);
    let [_, _, crest] = &atlas.erosion;
    let mut samples = atlas.field.distance[slot];
    let mut statistics = PassStatistics::default();
    for (index, sample) in
        samples.iter_mut().enumerate().filter(|(_, sample)| sample.abs() < bricks.truncation)
    {
        let local = get_sample_offset(index);
        let curvature =
            compute_curvature(|step| atlas.field.sample_near(slot, local + step) / bricks.grid.voxel_size);
        let mut context = frames.create_sample_context(blueprint, seed, slot, local);
        context.strength =
            sample_strength(&recipe.areas, "retreat", recipe.retreat.strength, context.position);
        // Retreat is 0 at the truncation distance, so skipped bricks are unaffected.
        let fade = smooth_step(bricks.truncation, RETREAT_FADE_START * bricks.truncation, sample.abs());
        let retreat_depth = fade * compute_retreat_depth(&context, iteration, curvature, crest[slot][index]);
        *sample = (*sample - retreat_depth).max(-bricks.truncation);
        statistics.add_sample(*sample, retreat_depth, bricks.grid.voxel_size);
    }
    (samples, statistics)
}

/// The curvature of the isosurface through a sample, with lengths in voxels.
#[derive(Clone, Copy)]
pub(crate) struct Curvature {
    /// The sum of the principal curvatures. Positive where the rock is convex.
    sum: f32,
    /// The sum of the squares of the principal curvatures.
    squared_sum: f32,
}

/// Computes the curvature by finite differences. `sample_field` returns the field, in voxels, at an offset from the sample.
pub(crate) fn compute_curvature(sample_field: impl Fn(IVec3) -> f32) -> Curvature {
    let gradient = Vec3::from(IVec3::AXES.map(|axis| 0.5 * (sample_field(axis) - sample_field(-axis))));
    let [xx, yy, zz] =
        IVec3::AXES.map(|axis| sample_field(axis) + sample_field(-axis) - 2.0 * sample_field(IVec3::ZERO));
    let [xy, xz, yz] = [(IVec3::X, IVec3::Y), (IVec3::X, IVec3::Z), (IVec3::Z, IVec3::Y)].map(|(a, b)| {
        0.25 * ((sample_field(a + b) - sample_field(a - b)) - (sample_field(b - a) - sample_field(-a - b)))
    });
    let hessian = Mat3::from_cols(Vec3::new(xx, xy, xz), Vec3::new(xy, yy, yz), Vec3::new(xz, yz, zz));
    // The gradient vanishes at the centre of a thin sheet. There the whole Hessian contributes.
    let gradient_squared = gradient.length_squared().max(MIN_GRADIENT_SQUARED);
    let hessian_gradient = hessian * gradient;
    let normal_component = gradient.dot(hessian_gradient) / gradient_squared;
    let frobenius_squared = xx * xx + yy * yy + zz * zz + 2.0 * (xy * xy + xz * xz + yz * yz);
    Curvature {
        sum: (normal_component - (xx + yy + zz)) / gradient_squared.sqrt(),
        squared_sum: (frobenius_squared - 2.0 * hessian_gradient.length_squared() / gradient_squared
            + normal_component * normal_component)
            / gradient_squared,
    }
}

/// The distance by which one iteration moves the wall at a sample, in metres.
pub(crate) fn compute_retreat_depth(
    context: &SampleContext<'_>,
    iteration: u32,
    curvature: Curvature,
    crest: f32,
) -> f32 {
    let retreat = &context.recipe.retreat;
    let convexity = curvature.sum.max(0.0);
    let rounding_rate = retreat.curvature * ROUNDING_RATE * context.exposure;
    // A groove is also classified as an edge, but its convexity is 0, so it is preserved.
    let edge_rate = retreat.slope_reactivity
        * EDGE_RATE
        * smooth_step(EDGE_CURVATURE_START, EDGE_CURVATURE_END, curvature.squared_sum);
    let fine_wavelength = PATCH_WAVELENGTH / ETCH_LACUNARITY;
    let pattern = context.sample_streak_noise(0, PATCH_WAVELENGTH)
        + ETCH_OCTAVE_GAIN
            * context.compute_band_limit_weight(fine_wavelength)
            * context.sample_streak_noise(1, fine_wavelength);
    let threshold = ETCH_THRESHOLD - PATCH_GROWTH * iteration as f32;
    let patch_depth =
        retreat.patchiness * PATCH_DEPTH * smooth_step(threshold, threshold + ETCH_EDGE_WIDTH, pattern);
    let rate =
        1.0 + retreat.reactivity * RATE_SPREAD * (context.sample_permeability() + context.exposure - 1.0);
    let curvature_depth =
        (rate * (rounding_rate + edge_rate)).min(STABLE_RATE) * convexity * context.voxel_size;
    let depth = (curvature_depth + rate * (patch_depth + retreat.reactivity * ETCH_DEPTH))
        * (1.0 - CREST_PROTECTION * crest);
    context.strength * depth.min(LONGEST_RETREAT * context.voxel_size / (retreat.iterations as f32).max(2.0))
}
