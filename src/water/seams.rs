//! The stream through a seam of an endless cave.
//!
//! Its surface depends only on the seam and on the vertices in the side of the box, which both regions have. Each
//! region fixes the water at those vertices, and treats them as drains at that height and as the source of a stream.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::channel::{MAX_DEPTH_RATIO, compute_channel_size};
use crate::{
    Plan, Recipe,
    field::VoxelGrid,
    math::{random::hash_to_unit, to_sort_key},
    mesh::{Aabb, MeshIndex, bounds},
    plan::seams::{Seam, compute_shared_extent},
};

/// The horizontal distance from the side over which the seam's water blends into the region's, in metres.
const BLEND_DISTANCE: f32 = 2.5;
/// A steeper passage is a shaft, in which a stream is only wet rock.
const MAX_GRADIENT: f32 = 0.8;
/// The range of the number of stations along which the stream continues in each region.
const CONTINUATION_STATION_COUNTS: [f32; 2] = [6.0, 18.0];

/// The stations through which the stream of each seam continues, each with its discharge in m³/s. They follow the
/// largest passage for a random distance, so that a stream does not start or end at a seam.
pub(super) fn list_continuations(plan: &Plan, recipe: &Recipe) -> Vec<(usize, f32)> {
    let mut stations: Vec<(usize, f32)> = Vec::new();
    for (seam, portal) in plan.seams.iter().zip(&plan.portals) {
        let Some(discharge) = seam.compute_stream_discharge(recipe) else { continue };
        let [min_count, max_count] = CONTINUATION_STATION_COUNTS;
        let count = min_count + (max_count - min_count) * hash_to_unit(seam.seed, &seam.outward.to_array());
        let mut path = vec![portal.station];
        while let Some(&last) = path.last().filter(|_| path.len() < count as usize) {
            let legs = plan.legs.iter().filter(|leg| leg.from == last || leg.to == last);
            let candidates = legs.map(|leg| (leg.from + leg.to - last, leg.discharge));
            let next =
                candidates.filter(|(station, _)| !path.contains(station)).max_by(|a, b| a.1.total_cmp(&b.1));
            let Some((next, _)) = next else { break };
            path.push(next);
        }
        stations.extend(path.into_iter().map(|station| (station, discharge)));
    }
    stations
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct SeamWater {
    /// The centre of the passage, and its width, in metres.
    pub centre: Vec3,
    pub width: f32,
    /// In m³/s.
    pub discharge: f32,
    /// The submerged vertices in the side of the box, and the deepest of them.
    pub vertices: Vec<Vec3>,
    pub deepest: Vec3,
    /// A box that contains every vertex that it wets.
    pub bounds: Aabb,
    /// The depth at `deepest`, in metres.
    depth: f32,
    /// The rise of the passage, and so of the surface, per metre along x and z.
    gradient: Vec2,
}

impl SeamWater {
    /// `None` if the seam is dry.
    pub fn new(seam: &Seam, recipe: &Recipe, grid: &VoxelGrid, rock: &MeshIndex) -> Option<Self> {
        let discharge = seam.compute_stream_discharge(recipe)?;
        let gradient = seam.flow.xz() * seam.flow.y / seam.flow.xz().length_squared();
        if !gradient.is_finite() || gradient.length() > MAX_GRADIENT {
            return None;
        }
        let centre = grid.cell_to_position(seam.cell);
        let axis = seam.outward.abs().max_position();
        // A sloping passage meets the top or the bottom of the box in a long ellipse.
        let elongation = seam.flow[axis].abs().recip();
        let radius = compute_shared_extent(grid)[1] * elongation;
        let search_bounds = bounds::expand([centre; 2], radius);
        let side_vertices: Vec<Vec3> = rock
            .find_chunks(&search_bounds)
            .flat_map(|chunk| &chunk.mesh.vertices)
            .map(|vertex| Vec3::from(vertex.position))
            .filter(|&vertex| vertex[axis] == centre[axis] && bounds::contains(&search_bounds, vertex))
            .collect();
        // Offsets from the centre are equal in both regions.
        let deepest = side_vertices.iter().copied().min_by_key(|&vertex| {
            let offset = vertex - centre;
            [offset.y - gradient.dot(offset.xz()), offset.x, offset.z].map(to_sort_key)
        })?;
        let [depth, _] = compute_channel_size(discharge, recipe.water.strength, recipe);
        let width = 2.0 * seam.section.half_width;
        let mut water = Self {
            centre,
            width,
            discharge,
            vertices: Vec::new(),
            deepest,
            bounds: bounds::EMPTY,
            depth,
            gradient,
        };
        water.vertices =
            side_vertices.into_iter().filter(|&vertex| water.get_surface_height(vertex) > vertex.y).collect();
        water.bounds = bounds::expand(bounds::enclose_points(water.vertices.iter().copied()), BLEND_DISTANCE);
        Some(water)
    }

    /// The height of the plane of the surface at `position`, in metres.
    pub fn get_surface_height(&self, position: Vec3) -> f32 {
        self.deepest.y + self.depth + self.gradient.dot((position - self.deepest).xz())
    }

    /// The minimum height of the water at `vertex`, in metres. It falls to the rock within the blend distance.
    pub fn compute_min_height(&self, vertex: Vec3) -> f32 {
        let distances = self.vertices.iter().map(|side_vertex| side_vertex.distance_squared(vertex));
        let fade = (distances.fold(f32::MAX, f32::min) / (BLEND_DISTANCE * BLEND_DISTANCE)).min(1.0);
        (self.get_surface_height(vertex) - self.depth * fade)
            .min(vertex.y + MAX_DEPTH_RATIO * self.depth * (1.0 - fade))
    }
}
