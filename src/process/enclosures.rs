//! Keeps the stalagmites of a playable cave from enclosing a piece of floor, which would be a trap.
//!
//! Obstacles are joined in a graph wherever the walker does not fit between them, and every cycle of that graph
//! encloses floor. A stalagmite that would close a cycle with room for the walker inside is omitted, or if it is decor,
//! shortened until the walker steps over it. Rows and tight clusters remain.

use glam::{Vec3, Vec3Swizzles};
use petgraph::unionfind::UnionFind;

use super::{
    ProcessId,
    context::ProcessContext,
    placer::{AnchoredSolid, DecorKind, Placement},
    spacing::HASH_CELL_SIZE,
};
use crate::{Group, math::SpatialHash, recipe::Walker};

/// The gap that the walker certainly fits through, in walker radii. It allows for hulls and for the grid of the check.
const PASSABLE_GAP: f32 = 3.0;
/// Decor is an obstacle if it is longer than this fraction of `walker.step`, which is also the length it is shortened to.
const MAX_FREE_LENGTH_FRACTION: f32 = 0.7;
/// Obstacles whose heights differ by more than this stand on different floors, in metres.
const MAX_HEIGHT_DIFFERENCE: f32 = 1.8;

/// The footprint of something that stands on the floor.
#[derive(Clone, Copy, Debug)]
struct Disc {
    centre: Vec3,
    radius: f32,
}

struct ObstacleGraph {
    walker_radius: f32,
    discs: Vec<Disc>,
    grid: SpatialHash<usize>,
    components: UnionFind<usize>,
}

impl ObstacleGraph {
    fn new(walker: &Walker) -> Self {
        Self {
            walker_radius: walker.radius,
            discs: Vec::new(),
            grid: SpatialHash::new(HASH_CELL_SIZE),
            components: UnionFind::new_empty(),
        }
    }

    fn compute_bounds(&self, disc: Disc) -> [Vec3; 2] {
        let extent = Vec3::splat(disc.radius + PASSABLE_GAP * self.walker_radius / 2.0)
            .with_y(MAX_HEIGHT_DIFFERENCE / 2.0);
        [disc.centre - extent, disc.centre + extent]
    }

    fn are_joined(&self, a: Disc, b: Disc) -> bool {
        (a.centre.y - b.centre.y).abs() < MAX_HEIGHT_DIFFERENCE
            && a.centre.xz().distance(b.centre.xz()) < a.radius + b.radius + PASSABLE_GAP * self.walker_radius
    }

    /// Whether the walker has no room between three discs. The estimate is exact for an equilateral triangle.
    fn is_tight(&self, [a, b, c]: [Disc; 3]) -> bool {
        let perimeter: f32 =
            [[a, b], [b, c], [c, a]].iter().map(|[a, b]| a.centre.xz().distance(b.centre.xz())).sum();
        perimeter / 3f32.sqrt() < 3.0 * self.walker_radius + a.radius + b.radius + c.radius
    }

    /// Adds `disc` and returns true, unless it `is_optional` and would enclose floor.
    fn try_insert(&mut self, disc: Disc, is_optional: bool) -> bool {
        let bounds = self.compute_bounds(disc);
        let mut neighbours: Vec<usize> = self
            .grid
            .query_box(bounds)
            .copied()
            .filter(|&other| self.are_joined(disc, self.discs[other]))
            .collect();
        neighbours.sort_unstable();
        neighbours.dedup();
        let encloses_floor = |first: usize, second: usize| {
            let [a, b] = [self.discs[first], self.discs[second]];
            self.components.equiv(first, second) && !(self.are_joined(a, b) && self.is_tight([disc, a, b]))
        };
        let mut pairs = (0..neighbours.len()).flat_map(|end| (0..end).map(move |start| [start, end]));
        if is_optional && pairs.any(|[start, end]| encloses_floor(neighbours[start], neighbours[end])) {
            return false;
        }
        let index = self.components.new_set();
        for neighbour in neighbours {
            self.components.union(index, neighbour);
        }
        self.discs.push(disc);
        self.grid.insert(bounds, index);
        true
    }
}

fn get_footprint(placed: &AnchoredSolid) -> Disc {
    Disc { centre: placed.anchors[0].wall_point, radius: placed.solid.shape.start_section.x }
}

/// Removes or shortens each stalagmite of `placement` that would enclose floor. Longer decor has priority.
pub(crate) fn open_enclosures(context: &ProcessContext<'_>, placement: &mut Placement) {
    let walker = &context.recipe.walker;
    let mut graph = ObstacleGraph::new(walker);
    for block in placement.solids.iter().filter(|placed| placed.solid.group == Group::Breakdown as u32) {
        graph.try_insert(get_footprint(block), false);
    }
    placement.solids.retain(|placed| {
        let is_stalagmite =
            placed.solid.process == ProcessId::Dripstones as u32 && placed.anchors[0].step.y < 0;
        let is_column = placed.solid.length_compensation > 0.0;
        !is_stalagmite || graph.try_insert(get_footprint(placed), !is_column)
    });

    let max_length = MAX_FREE_LENGTH_FRACTION * walker.step;
    let instances = placement.decor.iter_mut().map(|(_, instance)| instance);
    let mut stalagmites: Vec<_> = instances
        .filter(|instance| instance.kind == DecorKind::Stalagmite && instance.size[0] > max_length)
        .collect();
    stalagmites.sort_by(|a, b| b.size[0].total_cmp(&a.size[0]));
    for stalagmite in stalagmites {
        let centre =
            context.shape_sdf.sphere_trace(stalagmite.origin, Vec3::NEG_Y).unwrap_or(stalagmite.origin);
        if !graph.try_insert(Disc { centre, radius: stalagmite.size[1] }, true) {
            stalagmite.size[0] = max_length;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Recipe, math::random::angle_to_direction};

    /// How many of the stalagmites at `centres` are kept.
    fn count_kept(centres: impl Iterator<Item = Vec3>) -> usize {
        let mut graph = ObstacleGraph::new(&Recipe::default().walker);
        centres.filter(|&centre| graph.try_insert(Disc { centre, radius: 0.1 }, true)).count()
    }

    #[test]
    fn a_ring_is_opened_only_if_the_walker_fits_inside_it() {
        let create_ring = |count: u32, radius: f32| {
            (0..count).map(move |index| {
                angle_to_direction(std::f32::consts::TAU * index as f32 / count as f32) * radius
            })
        };
        assert_eq!(count_kept(create_ring(3, 0.3)), 3);
        assert_eq!(count_kept(create_ring(3, 0.55)), 2);
        assert_eq!(count_kept(create_ring(12, 1.8)), 11);
        // The walker fits between the members of this ring.
        assert_eq!(count_kept(create_ring(6, 1.4)), 6);
        assert_eq!(count_kept((0..9).map(|index| Vec3::X * 0.5 * index as f32)), 9);
    }
}
