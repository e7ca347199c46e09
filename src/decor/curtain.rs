//! Curtains: thin, folded sheets of calcite that hang from a line on a sloping ceiling. Lengths are in metres.

use std::{
    f32::consts::{PI, TAU},
    sync::Arc,
};

use glam::{Quat, Vec3};

use super::{
    piece::{Prototype, Shape},
    surface::{Surface, SurfaceVertex},
};
use crate::{
    Group,
    math::{noise::smooth_step, random::sample_value_noise},
    mesh::AirGap,
    process::placer::DecorInstance,
};

/// The horizontal distance between two cross-sections.
const SEGMENT_LENGTH: f32 = 0.05;
const MIN_SEGMENT_COUNT: usize = 10;
/// A curtain ends where the ceiling's height changes by this much in one segment.
const MAX_CEILING_STEP: f32 = 0.3;
/// The half-width of the moving average of the ceiling's height, in segments.
const SMOOTHING_RADIUS: usize = 4;
/// How far the top edge and the two poles are embedded in the ceiling.
const ROOT_DEPTH: f32 = 0.08;
const POLE_DEPTH: f32 = 0.04;

const FOLD_WAVELENGTH: f32 = 0.56;
/// The sideways amplitude of the folds at the lower edge: as a fraction of the drop, and its maximum. The cross-sections
/// would show as facets on a deeper fold.
const FOLD_AMPLITUDE: f32 = 0.2;
const MAX_FOLD_AMPLITUDE: f32 = 0.085;
/// The amplitude of the value noise in the folds' phase, in wavelengths, and its cell size.
const PHASE_NOISE_AMPLITUDE: f32 = 0.5;
const PHASE_NOISE_SCALE: f32 = 0.7;

/// The drop is the distance from the ceiling to the lower edge. It grows down the slope, and ends where the water
/// drips off. These are the smoothstep edges of both, as fractions of the curtain's length.
const DROP_GROWTH_RANGE: [f32; 2] = [-0.1, 0.8];
const DROP_FALLOFF_RANGE: [f32; 2] = [0.82, 1.02];
/// The relative amplitude of the ripple in the drop, which has one period in each fold.
const DROP_RIPPLE: f32 = 0.08;
const MIN_DROP: f32 = 0.02;

/// The half-thickness at the lower edge, and the flare that is added towards the top edge, where it joins the rib.
const EDGE_HALF_THICKNESS: f32 = 0.006;
const ROOT_FLARE: f32 = 0.035;
/// For each vertex of a cross-section: its fraction of the distance from the top edge to the lower edge, and its side.
const CROSS_SECTION: [(f32, f32); 7] =
    [(0.0, 1.0), (0.45, 1.0), (0.95, 1.0), (1.0, 0.0), (0.95, -1.0), (0.45, -1.0), (0.0, -1.0)];
/// The index in it of the lower edge.
const EDGE_INDEX: usize = 3;
/// For each level of detail: the stride between its cross-sections, and the vertices that it keeps of each.
const LEVELS: [(usize, &[usize]); 3] = [(1, &[0, 1, 2, 3, 4, 5, 6]), (2, &[0, 1, 3, 5, 6]), (4, &[0, 3, 6])];
/// The weight of the rock's material at the top edge.
const ROOT_WEIGHT: f32 = 1.0;
/// The visible area, as a multiple of the length times the requested drop.
const VISIBILITY: f32 = 4.0;

/// A curtain with one cross-section at each of `gaps`; `None` if they are too few. Its drop is limited to
/// `max_headroom_fraction` of the distance to the floor.
pub(super) fn build_curtain(
    instance: &DecorInstance,
    gaps: &[AirGap],
    max_headroom_fraction: f32,
    seed: u32,
) -> Option<Shape> {
    let segment_count = gaps.len().checked_sub(1).filter(|&count| count >= MIN_SEGMENT_COUNT)?;
    let [length, requested_drop] = instance.size;
    let side_axis = Vec3::Y.cross(instance.heading);
    let rings = gaps.iter().enumerate().map(|(index, gap)| {
        let window =
            &gaps[index.saturating_sub(SMOOTHING_RADIUS)..(index + SMOOTHING_RADIUS + 1).min(gaps.len())];
        let mean_ceiling_height =
            window.iter().map(|gap| gap.ceiling.position.y).sum::<f32>() / window.len() as f32;
        let distance = index as f32 * SEGMENT_LENGTH;
        let phase = distance / FOLD_WAVELENGTH
            + PHASE_NOISE_AMPLITUDE * sample_value_noise(seed, distance / PHASE_NOISE_SCALE);
        let drop = requested_drop.min(max_headroom_fraction * gap.height())
            * compute_drop_scale(index as f32 / segment_count as f32, phase);
        let ceiling = gap.ceiling.position;
        let edge_height = (mean_ceiling_height - drop).min(ceiling.y - MIN_DROP);
        build_cross_section(ceiling, edge_height, side_axis, phase)
    });
    let poles = [(0, -SEGMENT_LENGTH), (segment_count, SEGMENT_LENGTH)].map(|(index, offset)| {
        gaps[index].ceiling.position + instance.heading * offset + Vec3::Y * POLE_DEPTH
    });
    let rings: Vec<[Vec3; CROSS_SECTION.len()]> = rings.collect();
    let levels = LEVELS.map(|(stride, kept_indices)| {
        let mut vertices = Vec::new();
        for ring in (0..segment_count).step_by(stride).chain([segment_count]) {
            vertices.extend(kept_indices.iter().map(|&index| {
                let (fraction, _) = CROSS_SECTION[index];
                SurfaceVertex::new(
                    rings[ring][index],
                    if fraction == 0.0 { ROOT_WEIGHT } else { 0.0 },
                    fraction,
                )
            }));
        }
        vertices.extend(poles.map(|pole| SurfaceVertex::new(pole, ROOT_WEIGHT, 0.0)));
        Surface::from_loft(vertices, kept_indices.len())
    });
    let visible_area = VISIBILITY * length * requested_drop;
    let prototype = Prototype { name: None, group: Group::Speleothems, visible_area, levels: levels.into() };
    Some(Shape {
        prototype: Arc::new(prototype),
        translation: Vec3::ZERO,
        rotation: Quat::IDENTITY,
        scale: Vec3::ONE,
    })
}

/// The height of the lower edge at each cross-section of `curtain`.
pub(super) fn iter_edge_heights(curtain: &Shape) -> impl Iterator<Item = f32> {
    curtain.iter_points().skip(EDGE_INDEX).step_by(CROSS_SECTION.len()).map(|(point, _)| point.y)
}

/// `instance`, with the length at which [`trace_ceiling`] finds at most `section_count` cross-sections.
pub(super) fn limit_length(instance: &DecorInstance, section_count: usize) -> DecorInstance {
    DecorInstance { size: [(section_count as f32 - 0.5) * SEGMENT_LENGTH, instance.size[1]], ..*instance }
}

/// The floor and the ceiling at each cross-section along `instance.heading`, up to the first discontinuity in the ceiling.
pub(super) fn trace_ceiling(
    instance: &DecorInstance,
    find_air_gap: impl Fn(Vec3) -> Option<AirGap>,
) -> Vec<AirGap> {
    let [length, _] = instance.size;
    let mut gaps: Vec<AirGap> = (0..=(length / SEGMENT_LENGTH) as usize)
        .map_while(|index| find_air_gap(instance.origin + instance.heading * SEGMENT_LENGTH * index as f32))
        .collect();
    let segment_count = gaps
        .array_windows()
        .take_while(|[a, b]| (a.ceiling.position.y - b.ceiling.position.y).abs() < MAX_CEILING_STEP)
        .count();
    gaps.truncate(segment_count + 1);
    gaps
}

/// The relative drop at fraction `t` of the curtain's length. `phase` is in fold wavelengths.
fn compute_drop_scale(t: f32, phase: f32) -> f32 {
    let [growth, falloff] =
        [DROP_GROWTH_RANGE, DROP_FALLOFF_RANGE].map(|[start, end]| smooth_step(start, end, t));
    growth * libm::sinf(PI * (0.5 + 0.5 * falloff)) * (1.0 + DROP_RIPPLE * libm::cosf(TAU * phase))
}

/// The ring that hangs from the point `ceiling` down to `edge_height`.
fn build_cross_section(
    ceiling: Vec3,
    edge_height: f32,
    side_axis: Vec3,
    phase: f32,
) -> [Vec3; CROSS_SECTION.len()] {
    let fold_sine = libm::sinf(TAU * phase);
    CROSS_SECTION.map(|(fraction, side)| {
        let fold_offset =
            (FOLD_AMPLITUDE * (ceiling.y - edge_height)).min(MAX_FOLD_AMPLITUDE) * fraction * fold_sine;
        let side_offset = side * (EDGE_HALF_THICKNESS + ROOT_FLARE * (1.0 - fraction).powi(4));
        let height = ceiling.y + ROOT_DEPTH + (edge_height - ceiling.y - ROOT_DEPTH) * fraction;
        (ceiling + side_axis * (fold_offset + side_offset)).with_y(height)
    })
}
