//! The prototypes of straws, stalactites and stalagmites, and the choice of one for a site.
//!
//! The axis of a dripstone is vertical, and its flared root lies in the plane of the rock. A node's transform cannot
//! shear, so each form has a prototype for each of a few slopes, whose rock rises towards +x.

use std::{
    f32::consts::TAU,
    sync::{Arc, LazyLock},
};

use glam::{Mat3, Quat, Vec2, Vec3};

use super::{
    piece::{Prototype, Shape},
    profile::{Profile, RIM_RADIUS, simplify_outline},
    surface::{Surface, SurfaceVertex},
};
use crate::{
    Group,
    math::{
        noise::{hash_u32, mix, smooth_step},
        random::{angle_to_direction, hash_to_unit, sample_value_noise},
    },
    process::placer::DecorKind,
};

// Lengths are in nominal radii.
/// The ring that is buried in the rock: its radius relative to the next, and its depth. Then the depth of the pole.
const SKIRT_SCALE: f32 = 1.12;
const SKIRT_DEPTH: f32 = 0.7;
const POLE_DEPTH: f32 = 2.0;
/// The decay length of the root's weight.
const ROOT_FADE_LENGTH: f32 = 0.45;
/// The cell size of the noise along the axis, and the distance that it moves the axis.
const NOISE_SCALE: f32 = 1.6;
const AXIS_WANDER: f32 = 0.17;
/// The relative amplitude of the lobes of a cross-section on the shaft and at the rim, and the slope of a tier.
const LOBE_AMPLITUDES: [f32; 2] = [0.08, 0.11];
const TIER_TILT: f32 = 0.26;
/// The limits on how far a rim is sunk into the rock, and how far it may stand out of it.
const MIN_SINK_DEPTH: f32 = 0.03;
const MAX_RIM_EXPOSURE: f32 = 0.04;
/// The random term in the choice of a form, which otherwise has the nearest logarithm of the aspect ratio.
const FORM_JITTER: f32 = 1.2;

struct Tessellation {
    side_count: usize,
    /// The first ring is buried.
    ring_count: usize,
    /// The scale of the root's flare, from 0 to 1. It is 0 if there is no ring to spare for it.
    flare: f32,
}

const fn tessellate(side_count: usize, ring_count: usize, flare: f32) -> Tessellation {
    Tessellation { side_count, ring_count, flare }
}

/// The prototypes of one kind.
struct Family {
    name: &'static str,
    /// 1 if it stands, and -1 if it hangs.
    sign: f32,
    /// The nominal radius of the prototypes, in metres.
    radius: f32,
    /// The visible area, as a multiple of the length times the nominal radius.
    visibility: f32,
    /// The length in nominal radii, and the profile, of each form.
    forms: &'static [(f32, Profile)],
    /// The tangents of the rock's slope.
    slopes: &'static [f32],
    levels: &'static [Tessellation],
}

const STRAWS: Family = Family {
    name: "straw",
    sign: -1.0,
    radius: 0.006,
    visibility: 1.0,
    forms: &[(60.0, Profile::Straw)],
    slopes: &[0.0],
    levels: &[tessellate(3, 2, 0.0), tessellate(3, 1, 0.0)],
};
const STALACTITES: Family = Family {
    name: "stalactite",
    sign: -1.0,
    radius: 0.06,
    visibility: 1.0,
    forms: &[
        (5.0, Profile::Stalactite { taper: 1.3, bulge: 0.15 }),
        (7.5, Profile::Stalactite { taper: 0.75, bulge: 0.25 }),
        (8.5, Profile::Stalactite { taper: 1.7, bulge: 0.3 }),
        (13.0, Profile::Stalactite { taper: 0.9, bulge: 0.25 }),
    ],
    slopes: &[0.0, 0.35, 0.75, 1.3],
    levels: &[tessellate(8, 9, 1.0), tessellate(6, 5, 0.8), tessellate(4, 2, 0.0), tessellate(3, 1, 0.0)],
};
const STALAGMITES: Family = Family {
    name: "stalagmite",
    sign: 1.0,
    radius: 0.1,
    visibility: 14.0,
    forms: &[
        (2.4, Profile::Stalagmite { top_radius: 0.8, tier_count: 2.0, tier_depth: 0.18, cup_depth: 0.35 }),
        (3.6, Profile::Stalagmite { top_radius: 0.55, tier_count: 3.0, tier_depth: 0.18, cup_depth: 0.25 }),
        (5.0, Profile::Stalagmite { top_radius: 0.75, tier_count: 5.0, tier_depth: 0.22, cup_depth: 0.35 }),
        (6.0, Profile::Stalagmite { top_radius: 0.42, tier_count: 4.0, tier_depth: 0.16, cup_depth: 0.1 }),
        (7.5, Profile::Stalagmite { top_radius: 0.7, tier_count: 4.0, tier_depth: 0.13, cup_depth: 0.25 }),
    ],
    slopes: &[0.0, 0.3, 0.7],
    levels: &[tessellate(10, 22, 1.0), tessellate(8, 15, 1.0), tessellate(6, 7, 0.7), tessellate(4, 2, 0.0)],
};
const FAMILIES: [Family; 3] = [STRAWS, STALACTITES, STALAGMITES];

/// For each family: its prototypes by form, then by slope.
static PROTOTYPES: LazyLock<[Vec<Arc<Prototype>>; 3]> =
    LazyLock::new(|| FAMILIES.map(|family| family.build_prototypes()));

impl Family {
    fn build_prototypes(&self) -> Vec<Arc<Prototype>> {
        let mut prototypes = Vec::new();
        for (form_index, &(length, profile)) in self.forms.iter().enumerate() {
            for (slope_index, &slope) in self.slopes.iter().enumerate() {
                let seed = hash_u32(hash_u32(length.to_bits()) ^ slope.to_bits());
                let levels = self.levels.iter().map(|level| {
                    self.revolve_outline(
                        &build_outline(profile, length, level, seed),
                        level,
                        length,
                        slope,
                        seed,
                    )
                });
                prototypes.push(Arc::new(Prototype {
                    name: Some(format!("{}_{}", self.name, form_index * self.slopes.len() + slope_index)),
                    group: Group::Speleothems,
                    visible_area: self.visibility * length * self.radius * self.radius,
                    levels: levels.collect(),
                }));
            }
        }
        prototypes
    }

    /// `outline` has a point for each ring, then the tip.
    fn revolve_outline(
        &self,
        outline: &[Vec2],
        level: &Tessellation,
        length: f32,
        slope: f32,
        seed: u32,
    ) -> Surface {
        let create_vertex = |point: Vec2, angle: f32| {
            let tip_fraction = (point.y / length).max(0.0);
            let root_weight = libm::expf(-point.y.max(0.0) / ROOT_FADE_LENGTH);
            let sample_noise = |layer: u32| sample_value_noise(seed ^ layer, point.y.max(0.0) / NOISE_SCALE);
            let lobes = [2, 3].map(|frequency| {
                libm::sinf(
                    frequency as f32 * angle
                        + TAU * hash_to_unit(seed, &[frequency as i32])
                        + sample_noise(frequency),
                )
            });
            let lobe_amplitude = mix(LOBE_AMPLITUDES[0], LOBE_AMPLITUDES[1], root_weight) * level.flare;
            let radial = angle_to_direction(self.sign * angle)
                * point.x
                * (1.0 + lobe_amplitude * (lobes[0] + lobes[1]));
            let shaft_weight = smooth_step(0.0, NOISE_SCALE, point.y);
            let axis = Vec3::new(sample_noise(4), 0.0, sample_noise(5)) * AXIS_WANDER * shaft_weight;
            let tier_gradient = Vec3::new(sample_noise(6), 0.0, sample_noise(7)) * TIER_TILT * shaft_weight;
            let rise = slope * radial.x * (1.0 - tip_fraction).powi(2) + tier_gradient.dot(radial);
            let position = (axis + radial).with_y(self.sign * point.y + rise);
            SurfaceVertex::new(position * self.radius, root_weight * level.flare, tip_fraction)
        };
        let mut vertices = Vec::new();
        for &point in &outline[..outline.len() - 1] {
            vertices.extend(
                (0..level.side_count)
                    .map(|side| create_vertex(point, TAU * side as f32 / level.side_count as f32)),
            );
        }
        vertices.extend(
            [Vec2::new(0.0, -POLE_DEPTH), outline[outline.len() - 1]].map(|point| create_vertex(point, 0.0)),
        );
        let mut surface = Surface::from_loft(vertices, level.side_count);
        let rock_normal = self.sign * Vec3::new(-slope, 1.0, 0.0).normalize();
        for vertex in &mut surface.vertices {
            vertex.normal =
                vertex.normal.lerp(rock_normal, vertex.shading.root_weight).normalize_or(rock_normal);
        }
        surface
    }
}

/// A point for each ring of `level`, then the tip.
fn build_outline(profile: Profile, length: f32, level: &Tessellation, seed: u32) -> Vec<Vec2> {
    let dense_outline = profile.sample_outline(length, level.flare, seed);
    let has_rim = level.flare > 0.0;
    let mut outline = simplify_outline(&dense_outline, level.ring_count + usize::from(!has_rim));
    let skirt = Vec2::new(SKIRT_SCALE * outline[0].x, -SKIRT_DEPTH);
    outline.splice(..usize::from(!has_rim), [skirt]);
    outline
}

/// The rock round a dripstone's axis.
pub(super) struct Footing {
    /// Where the axis meets the rock.
    pub position: Vec3,
    /// The horizontal gradient of the rock's height.
    pub gradient: Vec3,
    /// Points of the rock under the rim, relative to `position`.
    pub rim_points: [Vec3; Self::RIM_POINT_COUNT],
}

impl Footing {
    pub const RIM_POINT_COUNT: usize = 6;

    /// The plane through `position` with `normal`, for a dripstone of nominal `radius`.
    pub fn from_plane(position: Vec3, normal: Vec3, radius: f32) -> Self {
        static DIRECTIONS: LazyLock<[Vec3; Footing::RIM_POINT_COUNT]> = LazyLock::new(|| {
            std::array::from_fn(|index| {
                angle_to_direction(TAU * index as f32 / Footing::RIM_POINT_COUNT as f32)
            })
        });
        let gradient = -normal.with_y(0.0) / normal.y;
        let rim_points =
            DIRECTIONS.map(|direction| direction.with_y(gradient.dot(direction)) * RIM_RADIUS * radius);
        Self { position, gradient, rim_points }
    }

    /// Sets `gradient` to the least-squares fit of `rim_points`.
    pub fn fit_gradient(&mut self) {
        let moments =
            self.rim_points.map(|point| point.with_y(0.0) * point.y / point.with_y(0.0).length_squared());
        self.gradient = moments.iter().sum::<Vec3>() * 2.0 / Self::RIM_POINT_COUNT as f32;
    }
}

/// A dripstone of `kind` on `footing`, sunk until its rim meets the rock all round. `size` is its length and its
/// nominal radius, in metres.
pub(super) fn place_dripstone(
    kind: DecorKind,
    footing: &Footing,
    [length, radius]: [f32; 2],
    seed: u32,
) -> Shape {
    let family_index = match kind {
        DecorKind::Straw => 0,
        DecorKind::Stalactite => 1,
        _ => 2,
    };
    let family = &FAMILIES[family_index];
    let form_index = find_min_index(family.forms.len(), |index| {
        libm::logf(family.forms[index].0 * radius / length).abs()
            + FORM_JITTER * hash_to_unit(seed, &[1, index as i32])
    });
    let scale = Vec3::new(radius, length / family.forms[form_index].0, radius) / family.radius;
    let get_slope = |index: usize| family.slopes[index] * scale.y / scale.x;
    let slope_index =
        find_min_index(family.slopes.len(), |index| (get_slope(index) - footing.gradient.length()).abs());
    let uphill = if slope_index == 0 {
        angle_to_direction(TAU * hash_to_unit(seed, &[0]))
    } else {
        footing.gradient.normalize_or(Vec3::X)
    };
    let exposures =
        footing.rim_points.map(|point| family.sign * (get_slope(slope_index) * uphill.dot(point) - point.y));
    let sink_depth = exposures
        .into_iter()
        .fold(MIN_SINK_DEPTH * radius, |depth, exposure| depth.max(exposure - MAX_RIM_EXPOSURE * radius));
    Shape {
        prototype: PROTOTYPES[family_index][form_index * family.slopes.len() + slope_index].clone(),
        translation: footing.position - Vec3::Y * family.sign * sink_depth,
        rotation: Quat::from_mat3(&Mat3::from_cols(uphill, Vec3::Y, uphill.cross(Vec3::Y))),
        scale,
    }
}

fn find_min_index(count: usize, compute_cost: impl Fn(usize) -> f32) -> usize {
    let costs = (0..count).map(|index| (compute_cost(index), index));
    costs.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, index)| index)
}

#[cfg(test)]
pub(super) fn iter_prototypes() -> impl Iterator<Item = &'static Arc<Prototype>> {
    PROTOTYPES.iter().flatten()
}
