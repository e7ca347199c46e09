//! Computes the spans of one tile by sweeping a vertical capsule along each column.
//!
//! The heights are exact: the sweep is solved analytically against every nearby face and convex edge, four columns
//! at a time.

use glam::{BVec4A, IVec2, Vec2, Vec3, Vec3Swizzles, Vec4};

use super::{
    features::{FACE_THICKNESS, Feature, SweepDimensions},
    span::{COLUMNS_PER_TILE, Span, Support, TILE_SIZE, iter_rectangle},
};
use crate::{Mesh, math::simd::Lanes};

/// Triangles are expanded by this distance, in metres, so that no column passes between two because of rounding.
const EDGE_EPSILON: f32 = 1e-4;
/// Raises a ledge by this many metres, so that it is the support at a vertex that it shares with a ridge.
const LEDGE_BIAS: f32 = 5e-5;
/// A unit vector with a smaller y component counts as horizontal.
const HORIZONTAL_EPSILON: f32 = 1e-6;
/// Covers the rounding error of a surface crossing's height, in metres.
const HEIGHT_EPSILON: f32 = 1e-3;
const LANE_COUNT: usize = 4;
const GROUPS_PER_ROW: usize = TILE_SIZE as usize / LANE_COUNT;

/// An interval of foot heights at which the capsule intersects the mesh.
#[derive(Clone, Copy)]
struct BlockedInterval {
    min: f32,
    max: f32,
    /// The index of the feature that the capsule rests on at `max`.
    feature: usize,
}

/// One [`BlockedInterval`] for each of four adjacent columns. An empty one has `min > max`.
#[derive(Clone, Copy)]
struct IntervalLanes {
    min: Vec4,
    max: Vec4,
    feature: Vec4,
}

impl IntervalLanes {
    const EMPTY: Self = Self { min: Vec4::INFINITY, max: Vec4::NEG_INFINITY, feature: Vec4::ZERO };

    fn get_lane(&self, lane: usize) -> Option<BlockedInterval> {
        let (min, max) = (self.min[lane], self.max[lane]);
        (min <= max).then(|| BlockedInterval { min, max, feature: self.feature[lane] as usize })
    }
}

/// An intersection of a column's axis with the mesh.
#[derive(Clone, Copy)]
struct SurfaceCrossing {
    height: f32,
    has_air_above: bool,
}

/// One singly linked list for each column of a tile.
struct ColumnLists<T> {
    heads: Vec<u32>,
    /// Each item, and the index of the next.
    entries: Vec<(T, u32)>,
}

impl<T: Copy> ColumnLists<T> {
    fn new() -> Self {
        Self { heads: vec![u32::MAX; COLUMNS_PER_TILE], entries: Vec::with_capacity(4 * COLUMNS_PER_TILE) }
    }

    fn push(&mut self, column_index: usize, item: T) {
        let next = std::mem::replace(&mut self.heads[column_index], self.entries.len() as u32);
        self.entries.push((item, next));
    }

    fn iter(&self, column_index: usize) -> impl Iterator<Item = T> {
        let first = self.entries.get(self.heads[column_index] as usize);
        std::iter::successors(first, |entry| self.entries.get(entry.1 as usize)).map(|entry| entry.0)
    }
}

struct TileSweep<'a> {
    dimensions: &'a SweepDimensions,
    min_column: IVec2,
    /// The x coordinates of each group's columns, in metres.
    group_xs: [Vec4; GROUPS_PER_ROW],
    /// The interval that each column is extending. Features arrive in ascending order, so most overlap it.
    open_intervals: Vec<IntervalLanes>,
    /// The earlier intervals. They may overlap.
    closed_intervals: ColumnLists<BlockedInterval>,
    crossings: ColumnLists<SurfaceCrossing>,
}

/// The spans of `tile`, sorted by column and then by height. `chunks` must have every feature of the tile.
pub(super) fn compute_spans<'a>(
    dimensions: &SweepDimensions,
    tile: IVec2,
    chunks: impl Iterator<Item = (&'a Mesh, &'a [Feature])>,
) -> Vec<Span> {
    let features: Vec<(&Feature, [Vec3; 3])> = chunks
        .flat_map(|(mesh, features)| features.iter().map(|feature| (feature, mesh.corners(feature.vertices))))
        .collect();
    // The height in decimetres, then the index.
    let mut order: Vec<i64> = (features.iter().enumerate())
        .map(|(index, (_, [a, b, c]))| i64::from((10.0 * a.y.min(b.y).min(c.y)) as i32) << 32 | index as i64)
        .collect();
    order.sort_unstable();

    let mut sweep = TileSweep::new(dimensions, tile);
    for index in order.into_iter().map(|key| key as u32 as usize) {
        let (feature, corners) = features[index];
        if feature.support == Support::Face {
            sweep.intersect_face(feature, corners, index);
        } else {
            sweep.intersect_edge(feature, [corners[0], corners[1]], index);
        }
    }
    sweep.collect_spans(&features)
}

impl<'a> TileSweep<'a> {
    fn new(dimensions: &'a SweepDimensions, tile: IVec2) -> Self {
        let min_column = tile * TILE_SIZE;
        let group_xs = std::array::from_fn(|group| {
            let first = (min_column.x + (group * LANE_COUNT) as i32) as f32;
            (Vec4::new(0.0, 1.0, 2.0, 3.0) + first) * dimensions.pitch
        });
        Self {
            dimensions,
            min_column,
            group_xs,
            open_intervals: vec![IntervalLanes::EMPTY; COLUMNS_PER_TILE / LANE_COUNT],
            closed_intervals: ColumnLists::new(),
            crossings: ColumnLists::new(),
        }
    }

    /// Calls `visit` with the index of each group of columns near `feature`, and its x and z offsets from `origin`.
    #[inline(always)]
    fn for_each_group(
        &mut self,
        feature: &Feature,
        origin: Vec3,
        mut visit: impl FnMut(&mut Self, usize, Vec4, f32),
    ) {
        let [min, max] = feature.bounds.map(|column| column.as_usizevec2());
        for row in min.y..max.y + 1 {
            let z = (self.min_column.y + row as i32) as f32 * self.dimensions.pitch - origin.z;
            for group in min.x / LANE_COUNT..max.x / LANE_COUNT + 1 {
                let x = self.group_xs[group] - origin.x;
                visit(self, row * GROUPS_PER_ROW + group, x, z);
            }
        }
    }

    /// In the lanes of `is_hit`, blocks the capsule where a sphere centred from `min` to `max` would be part of it.
    #[inline(always)]
    fn block_centres(&mut self, group: usize, is_hit: BVec4A, [min, max]: [Vec4; 2], feature_index: usize) {
        let min = min - (self.dimensions.axis_length + self.dimensions.radius);
        let max = max - self.dimensions.radius;
        let open = &mut self.open_intervals[group];
        let is_disjoint = is_hit & (min.cmpgt(open.max) | max.cmplt(open.min));
        if is_disjoint.any() {
            for lane in iter_lanes(is_disjoint) {
                if let Some(interval) = open.get_lane(lane) {
                    self.closed_intervals.push(group * LANE_COUNT + lane, interval);
                }
            }
            open.min = Vec4::select(is_disjoint, Vec4::INFINITY, open.min);
            open.max = Vec4::select(is_disjoint, Vec4::NEG_INFINITY, open.max);
        }
        let is_higher = is_hit & max.cmpgt(open.max);
        open.feature = Vec4::select(is_higher, Vec4::splat(feature_index as f32), open.feature);
        open.max = Vec4::select(is_higher, max, open.max);
        open.min = Vec4::select(is_hit, min.min(open.min), open.min);
    }

    /// Solves the sweep in the edge's vertical plane, where the sphere's cross-section is a circle.
    fn intersect_edge(&mut self, feature: &Feature, [start, end]: [Vec3; 2], feature_index: usize) {
        let delta = end - start;
        let run = delta.xz().length().max(EDGE_EPSILON);
        let direction = delta.xz().normalize_or(Vec2::X);
        let gradient = delta.y / run;
        let slope_sine = delta.y / Vec2::new(run, delta.y).length();
        let base_height = start.y + if feature.support == Support::Ledge { LEDGE_BIAS } else { 0.0 };
        let radius_squared = self.dimensions.radius * self.dimensions.radius;
        let clamp_to_edge = |along: Vec4| along.max(Vec4::ZERO).min(Vec4::splat(run));
        self.for_each_group(feature, start, |sweep, group, x, z| {
            let along = x * direction.x + z * direction.y;
            let plane_distance = x * direction.y - z * direction.x;
            let circle_radius_squared = radius_squared - plane_distance * plane_distance;
            let overshoot = along - clamp_to_edge(along);
            let is_hit = circle_radius_squared.cmpgt(overshoot * overshoot);
            if !is_hit.any() {
                return;
            }
            let tangent_offset = Lanes::sqrt(circle_radius_squared.max(Vec4::ZERO)) * slope_sine;
            // The height of the centre of the circle that touches the edge from below (-1) or above (1).
            let compute_centre = |side: f32| {
                let contact = clamp_to_edge(along + tangent_offset * side);
                let gap_squared = circle_radius_squared - (contact - along) * (contact - along);
                contact * gradient + base_height + Lanes::sqrt(gap_squared.max(Vec4::ZERO)) * side
            };
            sweep.block_centres(group, is_hit, [compute_centre(-1.0), compute_centre(1.0)], feature_index);
        });
    }

    /// A sphere touches a triangle's interior while its centre is in the prism that the triangle sweeps along its
    /// normal, up to `radius` from the plane.
    fn intersect_face(&mut self, feature: &Feature, [a, b, c]: [Vec3; 3], feature_index: usize) {
        let invert = |y: f32| 1.0 / y.abs().max(HORIZONTAL_EPSILON).copysign(y);
        let normal = (b - a).cross(c - a).normalize_or_zero();
        // Each side plane's inward normal, its distance from `a`, and the reciprocal of the normal's y component.
        let side_planes = [(a, b), (b, c), (c, a)].map(|(start, end)| {
            let inward = normal.cross(end - start).normalize_or_zero();
            (inward, (a - start).dot(inward) + EDGE_EPSILON, invert(inward.y))
        });
        let inverse_normal_y = invert(normal.y);
        let is_vertical = normal.y.abs() < HORIZONTAL_EPSILON;
        let [front, back] = [self.dimensions.radius, -FACE_THICKNESS].map(|offset| offset * inverse_normal_y);
        let (min_offset, max_offset) = (front.min(back), front.max(back));
        self.for_each_group(feature, a, |sweep, group, x, z| {
            // Clip the axis against the side planes. Heights are relative to `a`.
            let (mut min, mut max) = (Vec4::MIN, Vec4::MAX);
            for &(inward, distance, inverse_y) in &side_planes {
                let height = (x * inward.x + (z * inward.z + distance)) * -inverse_y;
                if inverse_y > 0.0 {
                    min = min.max(height);
                } else {
                    max = max.min(height);
                }
            }
            let plane_height = (x * normal.x + z * normal.z) * -inverse_normal_y;
            let is_crossing = min.cmple(plane_height) & plane_height.cmple(max);
            if is_crossing.any() && !is_vertical {
                for lane in iter_lanes(is_crossing) {
                    let crossing =
                        SurfaceCrossing { height: a.y + plane_height[lane], has_air_above: normal.y > 0.0 };
                    sweep.crossings.push(group * LANE_COUNT + lane, crossing);
                }
            }
            // Where a side plane clips `max`, the edge or the face beyond that side is higher, and is the support.
            let min = min.max(plane_height + min_offset);
            let max = max.min(plane_height + max_offset);
            sweep.block_centres(group, min.cmplt(max), [min + a.y, max + a.y], feature_index);
        });
    }

    /// The gap above each blocked interval, unless the gap is inside rock.
    fn collect_spans(&self, features: &[(&Feature, [Vec3; 3])]) -> Vec<Span> {
        let SweepDimensions { pitch, radius, .. } = *self.dimensions;
        let mut spans = Vec::with_capacity(2 * COLUMNS_PER_TILE);
        let mut intervals: Vec<BlockedInterval> = Vec::new();
        for (index, column) in iter_rectangle(self.min_column, self.min_column + TILE_SIZE - 1).enumerate() {
            let Some(open) = self.open_intervals[index / LANE_COUNT].get_lane(index % LANE_COUNT) else {
                continue;
            };
            intervals.clear();
            intervals.extend(self.closed_intervals.iter(index));
            intervals.reverse();
            intervals.push(open);
            intervals.sort_unstable_by(|a, b| a.min.total_cmp(&b.min));
            let mut highest = intervals[0];
            for next_index in 1..=intervals.len() {
                let next = intervals.get(next_index);
                let top = next.map_or(f32::INFINITY, |next| next.min);
                if top > highest.max && self.is_in_air(index, highest.max + radius + HEIGHT_EPSILON) {
                    let (feature, corners) = features[highest.feature];
                    let centre =
                        Vec3::new(column.x as f32 * pitch, highest.max + radius, column.y as f32 * pitch);
                    let normal = compute_contact_normal(feature.support, corners, centre);
                    spans.push(Span { column, bottom: highest.max, top, normal, support: feature.support });
                }
                highest = next.copied().filter(|next| next.max > highest.max).unwrap_or(highest);
            }
        }
        spans.shrink_to_fit();
        spans
    }

    fn is_in_air(&self, column_index: usize, height: f32) -> bool {
        let crossings_below = self.crossings.iter(column_index).filter(|crossing| crossing.height < height);
        crossings_below
            .max_by(|a, b| a.height.total_cmp(&b.height))
            .is_some_and(|nearest| nearest.has_air_above)
    }
}

#[inline]
fn iter_lanes(mask: BVec4A) -> impl Iterator<Item = usize> {
    let bits = mask.bitmask();
    (0..LANE_COUNT).filter(move |lane| bits >> lane & 1 == 1)
}

/// The normal at which a sphere at `centre` touches a face, or the edge from `a` to `b`.
fn compute_contact_normal(support: Support, [a, b, c]: [Vec3; 3], centre: Vec3) -> Vec3 {
    if support == Support::Face {
        return (b - a).cross(c - a).normalize_or_zero();
    }
    let fraction = (centre - a).dot(b - a) / a.distance_squared(b).max(f32::MIN_POSITIVE);
    (centre - a.lerp(b, fraction.clamp(0.0, 1.0))).normalize_or_zero()
}
