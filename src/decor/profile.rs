//! The outlines of small dripstones. A point's `x` is its radius and its `y` its distance from the rock, both in
//! nominal radii.

use glam::Vec2;

use crate::math::{
    noise::{mix, smooth_step},
    random::{hash_to_unit, sample_value_noise},
};

const SAMPLE_COUNT: usize = 96;
/// The root's flare is the sum of a thin foot and a fillet: the radius that each adds, and its decay length. The foot
/// meets the rock at about 10°.
const FLARE_TERMS: [(f32, f32); 2] = [(0.6, 0.12), (0.5, 0.8)];
/// The radius of a shaft at the rock, and that of its flared rim.
const SHAFT_RADIUS: f32 = 0.8;
pub(super) const RIM_RADIUS: f32 = SHAFT_RADIUS + FLARE_TERMS[0].0 + FLARE_TERMS[1].0;

/// The radius of the straw that a stalactite ends in, and the cell size of the noise that makes its bulges.
const STALACTITE_TIP_RADIUS: f32 = 0.11;
const BULGE_SPACING: f32 = 1.3;

/// A tier of a stalagmite widens over the first of these ranges of its height, and closes over the second.
const TIER_RISE: [f32; 2] = [0.0, 0.4];
const TIER_FALL: [f32; 2] = [0.72, 1.0];
/// The amplitude of the noise in the tiers' spacing, in tiers, and in their radii, relative to the shaft.
const TIER_SPACING_NOISE: f32 = 0.45;
const TIER_RADIUS_NOISE: f32 = 0.13;
/// The outline of a stalagmite's crown: its radius relative to the shaft, and its depth below the top in shaft radii.
const CROWN: [Vec2; 3] = [Vec2::new(0.93, 0.2), Vec2::new(0.76, 0.04), Vec2::new(0.55, 0.0)];
const CROWN_HEIGHT: f32 = 0.5;

#[derive(Clone, Copy)]
pub(super) enum Profile {
    /// A tube of constant radius.
    Straw,
    /// A cone whose radius is a power `taper` of the distance to the tip, with bulges of relative amplitude `bulge`.
    Stalactite { taper: f32, bulge: f32 },
    /// A stack of tiers, each from one period of dripping, with a splash cup in its top. `top_radius`, `tier_depth`
    /// and `cup_depth` are relative to the shaft's radius.
    Stalagmite { top_radius: f32, tier_count: f32, tier_depth: f32, cup_depth: f32 },
}

impl Profile {
    /// A dense polyline from the rock to the axis at the tip, for a dripstone that is `length` long. `flare`, from 0
    /// to 1, scales the flare of its root.
    pub fn sample_outline(self, length: f32, flare: f32, seed: u32) -> Vec<Vec2> {
        let shaft_length = match self {
            Self::Stalagmite { top_radius, .. } => length - CROWN_HEIGHT * SHAFT_RADIUS * top_radius,
            _ => 0.985 * length,
        };
        let mut outline: Vec<Vec2> = (0..=SAMPLE_COUNT)
            .map(|index| {
                // The samples are densest in the flare.
                let t = libm::powf(index as f32 / SAMPLE_COUNT as f32, 1.5);
                let height = t * shaft_length;
                let terms = FLARE_TERMS.map(|(radius, decay)| radius * libm::expf(-height / decay));
                Vec2::new(self.compute_shaft_radius(t, height, seed) + flare * (terms[0] + terms[1]), height)
            })
            .collect();
        let mut tip_height = length;
        if let Self::Stalagmite { cup_depth, .. } = self {
            let radius = outline[SAMPLE_COUNT].x;
            let depth_unit = (length - shaft_length) / CROWN_HEIGHT;
            outline.extend(CROWN.map(|point| Vec2::new(point.x * radius, length - point.y * depth_unit)));
            tip_height -= cup_depth * depth_unit;
        }
        outline.push(Vec2::new(0.0, tip_height));
        outline
    }

    /// `t` runs from 0 at the rock to 1 at the end of the shaft, which is `height` from the rock.
    fn compute_shaft_radius(self, t: f32, height: f32, seed: u32) -> f32 {
        match self {
            Self::Straw => 1.0,
            Self::Stalactite { taper, bulge } => {
                let noise = sample_value_noise(seed, height / BULGE_SPACING) * smooth_step(0.0, 0.15, t);
                mix(STALACTITE_TIP_RADIUS, SHAFT_RADIUS, libm::powf(1.0 - t, taper)) * (1.0 + bulge * noise)
            }
            Self::Stalagmite { top_radius, tier_count, tier_depth, .. } => {
                // The shaft ends at the widest part of the last tier.
                let jitter =
                    TIER_SPACING_NOISE * sample_value_noise(seed, t * tier_count) * 4.0 * t * (1.0 - t);
                let phase = (t * (tier_count - 1.0 + TIER_FALL[0]) + jitter).max(0.0);
                let [rise, fall] =
                    [TIER_RISE, TIER_FALL].map(|[start, end]| smooth_step(start, end, phase.fract()));
                let tier_noise = TIER_RADIUS_NOISE * (2.0 * hash_to_unit(seed, &[phase as i32]) - 1.0);
                let relief =
                    (rise - fall) * (tier_depth + tier_noise) - 0.5 * tier_depth * smooth_step(0.0, 0.2, t);
                SHAFT_RADIUS * mix(1.0, top_radius, t) * (1.0 + relief)
            }
        }
    }
}

/// The ends of `outline`, and the points between them that Douglas-Peucker refinement adds first: `count` in all.
pub(super) fn simplify_outline(outline: &[Vec2], count: usize) -> Vec<Vec2> {
    let mut kept = vec![0, outline.len() - 1];
    while kept.len() < count {
        let deviations = kept.array_windows().flat_map(|&[start, end]| {
            let direction = (outline[end] - outline[start]).normalize();
            (start + 1..end)
                .map(move |index| (direction.perp_dot(outline[index] - outline[start]).abs(), index))
        });
        let Some((_, index)) = deviations.max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
        kept.insert(kept.partition_point(|&other| other < index), index);
    }
    kept.into_iter().map(|index| outline[index]).collect()
}
