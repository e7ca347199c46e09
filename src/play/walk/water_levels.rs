//! The depth of the water over each span, from the water mesh.

use glam::{IVec2, Vec3, Vec3Swizzles};
use rustc_hash::FxHashMap;

use super::{
    features::{SweepDimensions, compute_column_bounds},
    span::{Span, Support, TILE_SIZE, get_index_in_tile, get_tile, iter_rectangle},
};
use crate::{Mesh, recipe::Walker};

/// Barycentric coordinates may be this negative, so that no column passes between two triangles.
const BARYCENTRIC_EPSILON: f32 = 1e-4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct WaterTriangle {
    corners: [Vec3; 3],
    /// The minimum and maximum columns under it.
    bounds: [IVec2; 2],
}

/// The triangles of the water surface, binned by tile.
#[derive(Clone, Debug)]
pub(super) struct WaterLevels {
    pitch: f32,
    capsule_height: f32,
    by_tile: FxHashMap<IVec2, Vec<WaterTriangle>>,
}

impl WaterLevels {
    pub fn new(water: &Mesh, walker: &Walker) -> Self {
        let pitch = SweepDimensions::new(walker).pitch;
        let mut levels = Self { pitch, capsule_height: walker.min_height(), by_tile: FxHashMap::default() };
        for &triangle in &water.triangles {
            let corners @ [a, b, c] = water.corners(triangle);
            let bounds = compute_column_bounds([a.min(b).min(c).xz(), a.max(b).max(c).xz()], pitch);
            if bounds[0].cmple(bounds[1]).all() {
                for tile in iter_rectangle(get_tile(bounds[0]), get_tile(bounds[1])) {
                    levels.by_tile.entry(tile).or_default().push(WaterTriangle { corners, bounds });
                }
            }
        }
        levels
    }

    pub fn get_triangles(&self, tile: IVec2) -> &[WaterTriangle] {
        self.by_tile.get(&tile).map_or(&[], Vec::as_slice)
    }

    /// The height of a triangle above the foot in `span`. It is 0 unless the triangle is over the foot and under the
    /// ceiling.
    fn compute_depth_under(&self, [a, b, c]: [Vec3; 3], span: &Span) -> f32 {
        let point = span.column.as_vec2() * self.pitch;
        let areas =
            [(b, c), (c, a), (a, b)].map(|(start, end)| (start.xz() - point).perp_dot(end.xz() - point));
        let weights = Vec3::from(areas) / Vec3::from(areas).element_sum();
        let level = weights.dot(Vec3::new(a.y, b.y, c.y));
        let is_over_span = weights.cmpge(Vec3::splat(-BARYCENTRIC_EPSILON)).all()
            && (span.bottom..span.top + self.capsule_height).contains(&level);
        if is_over_span { level - span.bottom } else { 0.0 }
    }

    /// The depth of the foot in `span`, in metres.
    pub fn compute_depth(&self, span: &Span) -> f32 {
        (self.get_triangles(get_tile(span.column)).iter())
            .filter(|triangle| span.column.clamp(triangle.bounds[0], triangle.bounds[1]) == span.column)
            .map(|triangle| self.compute_depth_under(triangle.corners, span))
            .fold(0.0, f32::max)
    }

    /// [`Self::compute_depth`] of each of `spans`, which are those of `tile` in order.
    pub fn compute_depths(&self, tile: IVec2, spans: &[Span]) -> Vec<f32> {
        let mut depths = vec![0.0f32; spans.len()];
        let [tile_min, tile_max] = [tile * TILE_SIZE, tile * TILE_SIZE + TILE_SIZE - 1];
        for &WaterTriangle { corners, bounds: [min, max] } in self.get_triangles(tile) {
            for column in iter_rectangle(min.max(tile_min), max.min(tile_max)) {
                let first =
                    spans.partition_point(|span| get_index_in_tile(span.column) < get_index_in_tile(column));
                let column_spans = spans[first..].iter().take_while(|span| span.column == column);
                for (span, depth) in column_spans.zip(&mut depths[first..]) {
                    *depth = depth.max(self.compute_depth_under(corners, span));
                }
            }
        }
        depths
    }

    /// Where the water is too deep to wade, raises a swimmer's span until it floats, and removes any other walker's.
    pub fn apply_wade_limit(&self, tile: IVec2, spans: &mut Vec<Span>, walker: &Walker) {
        let Some(wade_limit) = walker.wade_limit() else { return };
        let mut depths = self.compute_depths(tile, spans).into_iter();
        spans.retain_mut(|span| {
            let excess = depths.next().unwrap_or_default() - wade_limit;
            if excess <= 0.0 {
                return true;
            }
            *span = Span { bottom: span.bottom + excess, normal: Vec3::Y, support: Support::Water, ..*span };
            walker.swim && span.bottom < span.top
        });
    }
}
