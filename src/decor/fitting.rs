//! Fits one instance to the rock, and finds the parts of it that collide.
//!
//! No decor that stands on the floor is further than a step from the collider. A stone is shrunk until it is that near
//! to the rock. A taller stalagmite is drawn only where there is room for its hull.

use glam::{Vec3, Vec3Swizzles};

use super::{
    curtain,
    dripstone::{Footing, place_dripstone},
    ledge::{SLOPE_COSINES, place_ledge},
    piece::{Piece, Shape},
    profile::RIM_RADIUS,
    stone::place_stone,
};
use crate::{
    Blueprint, Group,
    math::noise::hash_u32,
    mesh::{Aabb, AirGap, Obstacle, VerticalHit, bounds},
    process::placer::{DecorInstance, DecorKind},
    recipe::Walker,
};

/// The maximum length of a speleothem, as a fraction of the distance from the floor to the ceiling.
const MAX_HEADROOM_FRACTION: f32 = 0.33;
/// The maximum nominal radius of a dripstone, and the maximum depth that it is sunk by, as fractions of its length.
const MAX_RADIUS_FRACTION: f32 = 0.5;
const MAX_SINK_FRACTION: f32 = 0.4;
/// The limits on the y component of the normal of the rock that each kind attaches to.
const MAX_STRAW_NORMAL_Y: f32 = -0.5;
const MAX_STALACTITE_NORMAL_Y: f32 = -0.4;
const MIN_STALAGMITE_NORMAL_Y: f32 = 0.6;
const MIN_CHIP_NORMAL_Y: f32 = 0.83;
/// Under a dripstone with a smaller nominal radius, in metres, the rock is assumed to be a plane.
const MIN_PROBED_RADIUS: f32 = 0.05;
/// Rock that is further from that plane under the rim, in nominal radii, is a wall or a ledge.
const MAX_RIM_DEVIATION: f32 = 2.0;

/// Decor collides if it projects by more than this fraction of `walker.step`. The rest allows for the collider's error.
const MIN_OBSTACLE_STEP_FRACTION: f32 = 0.8;
/// A stalactite with a smaller radius, in metres, looks fragile and does not collide.
const MIN_STALACTITE_RADIUS: f32 = 0.05;
/// An obstacle's two radii are those of the decor beyond these fractions of its length.
const RADIUS_HEIGHT_FRACTIONS: [f32; 2] = [0.05, 0.65];
/// A curtain collides as a row of posts: one for this many cross-sections, with this radius in metres.
const SECTIONS_PER_POST: usize = 6;
const POST_RADIUS: f32 = 0.1;
/// A stone takes the first of these scales at which it is low enough.
const STONE_SCALES: [f32; 6] = [1.0, 0.85, 0.7, 0.5, 0.3, 0.15];
/// The same for the length and the height of a ledge.
const LEDGE_SCALES: [[f32; 2]; 4] = [[1.0, 1.0], [0.8, 0.85], [0.6, 0.75], [0.45, 0.75]];
/// The top of a ledge or a stone is within these horizontal and vertical distances of the air, in metres.
const MAX_BURIAL: [f32; 2] = [0.2, 0.15];
/// The maximum distance from the root of a stone to a vertex, as a multiple of the sum of its two sizes.
const MAX_STONE_REACH: f32 = 2.5;
/// Rubble that lands on a block slides away from its heading, in at most this many steps of this length in metres.
const MAX_SLIDE_STEP_COUNT: usize = 7;
const SLIDE_STEP: f32 = 0.17;
/// It stays on the block only if it is shorter than this, in metres, and the y component of the normal exceeds this.
const MAX_PERCHED_LENGTH: f32 = 0.13;
const MIN_PERCHED_NORMAL_Y: f32 = 0.92;

/// The height above a stone's root from which it looks for other rock, in metres.
const STONE_PROBE_HEIGHT: f32 = 0.3;
/// A colliding dripstone keeps its tip on other rock if it then has at least this fraction of its length.
const MIN_STRETCH: f32 = 0.4;

/// Finds the floor and the ceiling at a point.
pub(super) type AirGapQuery<'a> = dyn Fn(Vec3) -> Option<AirGap> + Sync + 'a;

/// A column that contains every ray that fitting `instance` casts.
pub(super) fn compute_footprint(instance: &DecorInstance) -> Aabb {
    const ROUNDING_MARGIN: f32 = 1e-3;
    let [length, radius] = instance.size;
    let stone_reach = MAX_STONE_REACH * (0.5 * length + radius);
    let (trace_length, margin) = match instance.kind {
        DecorKind::Curtain => (length, 0.0),
        DecorKind::Clast | DecorKind::Talus | DecorKind::Ledge => (0.0, stone_reach),
        DecorKind::Chip => (-SLIDE_STEP * MAX_SLIDE_STEP_COUNT as f32, stone_reach),
        _ => (0.0, RIM_RADIUS * radius),
    };
    let ends = [instance.origin, instance.origin + instance.heading * trace_length];
    bounds::to_column(bounds::expand(bounds::enclose_points(ends), margin + ROUNDING_MARGIN))
}

/// `None` if the rock above or below `instance` is unsuitable for its kind, or if it would obstruct the corridor.
pub(super) fn fit_instance(
    blueprint: &Blueprint,
    instance: &DecorInstance,
    find_air_gap: &AirGapQuery<'_>,
) -> Option<Piece> {
    let gap @ AirGap { floor, ceiling } = find_air_gap(instance.origin)?;
    let seed = hash_u32(hash_u32(instance.size[0].to_bits()) ^ instance.size[1].to_bits());
    let fitter = Fitter { instance: *instance, seed, walker: &blueprint.recipe.walker, find_air_gap };
    let piece = match instance.kind {
        DecorKind::Straw if ceiling.normal.y < MAX_STRAW_NORMAL_Y => fitter.fit_dripstone(&gap),
        DecorKind::Stalactite if ceiling.normal.y < MAX_STALACTITE_NORMAL_Y => fitter.fit_dripstone(&gap),
        DecorKind::Stalagmite if floor.normal.y > MIN_STALAGMITE_NORMAL_Y => fitter.fit_dripstone(&gap),
        DecorKind::Curtain => fitter.fit_curtain(),
        DecorKind::Clast if floor.group == Group::Sediment => fitter.fit_stone(floor),
        DecorKind::Chip => fitter.fit_rubble(floor),
        DecorKind::Talus if floor.normal.y > MIN_CHIP_NORMAL_Y => fitter.fit_stone(floor),
        DecorKind::Ledge if matches!(floor.group, Group::Walls | Group::WetWalls) => fitter.fit_ledge(floor),
        _ => None,
    }?;
    let is_clear = blueprint.inputs.corridor.as_ref().is_none_or(|corridor| {
        piece.obstacles.iter().all(|obstacle| {
            let base = obstacle.root.min(obstacle.tip());
            corridor.is_clear(base, obstacle.radii[0], obstacle.tip_height.abs())
        })
    });
    is_clear.then_some(piece)
}

/// `piece` on other rock, such as a simplified copy, with no more triangles. `None` if that rock covers it.
pub(super) fn refit_piece(piece: &Piece, find_air_gap: &AirGapQuery<'_>) -> Option<Piece> {
    let Piece { instance, seed, .. } = *piece;
    let find_root = |probe_height: f32| {
        let gap = find_air_gap(piece.root.position + Vec3::Y * probe_height)
            .or_else(|| find_air_gap(instance.origin))?;
        Some(get_root(instance.kind, &gap))
    };
    let (shape, root) = match instance.kind {
        DecorKind::Curtain => {
            let gaps = curtain::trace_ceiling(&instance, find_air_gap);
            (
                curtain::build_curtain(&instance, &gaps, MAX_HEADROOM_FRACTION, seed)?,
                gaps[gaps.len() / 2].ceiling,
            )
        }
        DecorKind::Clast | DecorKind::Chip | DecorKind::Talus => {
            let root = find_root(STONE_PROBE_HEIGHT)?;
            (place_stone(&instance, &root, seed), root)
        }
        DecorKind::Ledge => {
            let root = find_root(STONE_PROBE_HEIGHT)?;
            let translation = piece.shape.translation + root.position - piece.root.position;
            (Shape { translation, ..piece.shape.clone() }, root)
        }
        _ => {
            let [length, radius] = instance.size;
            let sign = piece.root.normal.y.signum();
            let root = find_root(sign * length)?;
            // The tip stays in its hull.
            let stretched = length + sign * (piece.root.position.y - root.position.y);
            let is_stretched = !piece.obstacles.is_empty() && stretched > MIN_STRETCH * length;
            let size = [if is_stretched { stretched } else { length }, radius];
            let (footing, _) = probe_footing(&root, size, find_air_gap);
            let shapes = [footing, Footing::from_plane(root.position, Vec3::Y, radius)]
                .map(|footing| place_dripstone(instance.kind, &footing, size, seed));
            (shapes.into_iter().find(|shape| is_exposed(shape, &root, size[0]))?, root)
        }
    };
    Some(Piece { shape, root, obstacles: piece.obstacles.clone(), ..*piece })
}

fn get_root(kind: DecorKind, gap: &AirGap) -> VerticalHit {
    if matches!(kind, DecorKind::Straw | DecorKind::Stalactite) { gap.ceiling } else { gap.floor }
}

/// Whether enough of a dripstone of `length` is outside the rock.
fn is_exposed(shape: &Shape, root: &VerticalHit, length: f32) -> bool {
    (shape.translation.y - root.position.y).abs() < MAX_SINK_FRACTION * length
}

/// The rock round `root`, and whether it is even, with air beside the tip of a dripstone of this size.
fn probe_footing(
    root: &VerticalHit,
    [length, radius]: [f32; 2],
    find_air_gap: &AirGapQuery<'_>,
) -> (Footing, bool) {
    let mut footing = Footing::from_plane(root.position, root.normal, radius);
    if radius < MIN_PROBED_RADIUS {
        return (footing, true);
    }
    let sign = root.normal.y.signum();
    let mut is_even = true;
    for point in &mut footing.rim_points {
        let Some(gap) = find_air_gap(root.position + point.with_y(sign * length)) else {
            is_even = false;
            continue;
        };
        let height = if sign > 0.0 { gap.floor } else { gap.ceiling }.position.y - root.position.y;
        is_even &= (height - point.y).abs() < MAX_RIM_DEVIATION * radius;
        // A wall covers the rim, and a ledge exposes it.
        if sign * (height - point.y) < MAX_RIM_DEVIATION * radius {
            point.y = height;
        }
    }
    footing.fit_gradient();
    (footing, is_even)
}

struct Fitter<'a> {
    instance: DecorInstance,
    seed: u32,
    walker: &'a Walker,
    find_air_gap: &'a AirGapQuery<'a>,
}

impl Fitter<'_> {
    /// The height above which decor needs a hull, in metres.
    fn get_max_free_height(&self) -> f32 {
        MIN_OBSTACLE_STEP_FRACTION * self.walker.step
    }

    /// Whether a form that hangs `length` metres into `gap` is long enough to collide, and low enough to touch the walker.
    fn hangs_low(&self, gap: &AirGap, length: f32) -> bool {
        length > self.get_max_free_height() && gap.height() - length < self.walker.height + self.walker.step
    }

    fn create_piece(
        &self,
        shape: Shape,
        root: VerticalHit,
        size: [f32; 2],
        obstacles: Vec<Obstacle>,
    ) -> Piece {
        let instance = DecorInstance { size, ..self.instance };
        let piece = Piece { shape, root, level: 0, instance, seed: self.seed, obstacles };
        Piece { level: piece.select_level(), ..piece }
    }

    fn fit_dripstone(&self, gap: &AirGap) -> Option<Piece> {
        let kind = self.instance.kind;
        let root = get_root(kind, gap);
        let length = self.instance.size[0].min(MAX_HEADROOM_FRACTION * gap.height());
        let radius = self.instance.size[1].min(MAX_RADIUS_FRACTION * length);
        let (footing, is_even) = probe_footing(&root, [length, radius], self.find_air_gap);
        let shape = Some(place_dripstone(kind, &footing, [length, radius], self.seed))
            .filter(|shape| is_exposed(shape, &root, length))?;
        let tip_height = shape.translation.y + length.copysign(root.normal.y) - root.position.y;
        let collides = match kind {
            DecorKind::Stalagmite => tip_height > self.get_max_free_height(),
            _ => radius >= MIN_STALACTITE_RADIUS && self.hangs_low(gap, -tip_height),
        };
        let obstacles =
            Vec::from_iter(collides.then(|| enclose_dripstone(&shape, root.position, tip_height)));
        (is_even || !collides).then(|| self.create_piece(shape, root, [length, radius], obstacles))
    }

    fn fit_curtain(&self) -> Option<Piece> {
        let gaps = curtain::trace_ceiling(&self.instance, self.find_air_gap);
        let instance = curtain::limit_length(&self.instance, gaps.len());
        let shape = curtain::build_curtain(&instance, &gaps, MAX_HEADROOM_FRACTION, self.seed)?;
        let sections = gaps.iter().zip(curtain::iter_edge_heights(&shape)).step_by(SECTIONS_PER_POST);
        let posts = sections.filter_map(|(gap, edge_height)| {
            let root = gap.ceiling.position;
            let tip_height = edge_height - root.y;
            let post = Obstacle { root, tip_height, radii: [POST_RADIUS; 2], group: Group::Speleothems };
            self.hangs_low(gap, -tip_height).then_some(post)
        });
        let obstacles = posts.collect();
        Some(Piece {
            level: 0,
            ..self.create_piece(shape, gaps[gaps.len() / 2].ceiling, instance.size, obstacles)
        })
    }

    /// `floor` is below the origin.
    fn fit_rubble(mut self, mut floor: VerticalHit) -> Option<Piece> {
        let is_small = self.instance.size[0] < MAX_PERCHED_LENGTH;
        for _ in 0..MAX_SLIDE_STEP_COUNT {
            let min_normal_y = match floor.group {
                Group::Breakdown if is_small => MIN_PERCHED_NORMAL_Y,
                Group::Breakdown => f32::MAX,
                // Calcite has grown over any rubble.
                Group::Speleothems => return None,
                _ => MIN_CHIP_NORMAL_Y,
            };
            if floor.normal.y > min_normal_y {
                return self.fit_stone(floor);
            }
            self.instance.origin -= self.instance.heading * SLIDE_STEP;
            floor = (self.find_air_gap)(self.instance.origin)?.floor;
        }
        None
    }

    fn fit_stone(&self, floor: VerticalHit) -> Option<Piece> {
        STONE_SCALES.into_iter().find_map(|scale| {
            let size = self.instance.size.map(|length| scale * length);
            let shape = place_stone(&DecorInstance { size, ..self.instance }, &floor, self.seed);
            self.is_low(&shape, &floor).then(|| self.create_piece(shape, floor, size, Vec::new()))
        })
    }

    /// A ledge is shortened until it is low, its base is in the rock, and its top is not deep in a wall.
    fn fit_ledge(&self, floor: VerticalHit) -> Option<Piece> {
        let is_sloping = SLOPE_COSINES.contains(&floor.normal.dot(self.instance.heading));
        LEDGE_SCALES.into_iter().filter(|_| is_sloping).find_map(|[length_scale, height_scale]| {
            let size = [length_scale * self.instance.size[0], height_scale * self.instance.size[1]];
            let shape = place_ledge(&DecorInstance { size, ..self.instance }, &floor, self.seed);
            let fits = shape.iter_points().all(|(point, tip_fraction)| {
                let is_base = tip_fraction == 0.0;
                if let Some(gap) = (self.find_air_gap)(point) {
                    return !is_base && point.y - gap.floor.position.y <= self.get_max_free_height();
                }
                is_base || self.is_near_air(point, &shape)
            });
            fits.then(|| self.create_piece(shape, floor, size, Vec::new()))
        })
    }

    /// Whether `shape`, which is rooted at `floor`, is low enough to need no hull, and its top is not deep in a wall.
    fn is_low(&self, shape: &Shape, floor: &VerticalHit) -> bool {
        let max_height = self.get_max_free_height();
        shape.iter_points().all(|(point, _)| {
            point.distance(floor.position) <= max_height
                || (self.find_air_gap)(point).map_or_else(
                    || point.y < floor.position.y || self.is_near_air(point, shape),
                    |gap| point.y - gap.floor.position.y <= max_height,
                )
        })
    }

    /// Whether a buried `point` of `shape` is within [`MAX_BURIAL`] of the air.
    fn is_near_air(&self, point: Vec3, shape: &Shape) -> bool {
        let inward = point.move_towards(shape.translation, MAX_BURIAL[0]);
        (self.find_air_gap)(inward + Vec3::Y * MAX_BURIAL[1]).is_some()
    }
}

/// The obstacle for `shape`, whose tip is `tip_height` metres above `root`.
fn enclose_dripstone(shape: &Shape, root: Vec3, tip_height: f32) -> Obstacle {
    let radii = RADIUS_HEIGHT_FRACTIONS.map(|min_fraction| {
        let points = shape.iter_points().filter(|&(_, tip_fraction)| tip_fraction > min_fraction);
        points.map(|(point, _)| point.xz().distance(root.xz())).fold(0.0, f32::max)
    });
    Obstacle { root, tip_height, radii: [radii[0], radii[1].max(radii[0] / 4.0)], group: Group::Speleothems }
}
