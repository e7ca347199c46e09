//! Finds the point of a chart that each texel shows.

use glam::{UVec2, Vec2, Vec3};

use super::atlas::AtlasChart;

/// A texel is baked if its centre is within this many texels of the chart, which covers every bilinear tap.
const BLEED_DISTANCE: f32 = 1.42;

/// The point of a chart that is nearest to the centre of a texel.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fragment {
    /// An index into the chart's faces.
    pub face: u32,
    pub barycentric: Vec3,
    /// From that point to the centre, in texels. It is zero inside the chart.
    pub offset: Vec2,
}

/// A fragment for each texel of the chart's bounding box that is baked, in row-major order.
pub(super) fn rasterize_chart(chart: &AtlasChart) -> Vec<Option<Fragment>> {
    let size = chart.outline.size();
    let mut fragments: Vec<Option<Fragment>> = vec![None; size.element_product() as usize];
    for (face, (_, corners)) in (0..).zip(&chart.faces) {
        let corners @ [a, b, c] = corners.map(|corner| chart.vertices[corner as usize].position);
        let edges = [c - b, a - c, b - a];
        let min_areas = -BLEED_DISTANCE * Vec3::from(edges.map(Vec2::length));
        let first = (a.min(b).min(c) - BLEED_DISTANCE + 0.5).as_uvec2();
        let last = (a.max(b).max(c) + BLEED_DISTANCE - 0.5).as_uvec2().min(size - 1);
        for y in first.y..=last.y {
            for x in first.x..=last.x {
                let centre = UVec2::new(x, y).as_vec2() + 0.5;
                // Faces are clockwise here, because v increases downwards.
                let areas = Vec3::new(
                    (centre - b).perp_dot(edges[0]),
                    (centre - c).perp_dot(edges[1]),
                    (centre - a).perp_dot(edges[2]),
                );
                let slot = &mut fragments[(y * size.x + x) as usize];
                if areas.min_element() > 0.0 {
                    *slot =
                        Some(Fragment { face, barycentric: areas / areas.element_sum(), offset: Vec2::ZERO });
                } else if areas.cmpge(min_areas).all() {
                    let max_distance_squared =
                        slot.map_or(BLEED_DISTANCE.powi(2), |old| old.offset.length_squared());
                    if max_distance_squared > 0.0 {
                        *slot = find_nearest_on_edges(face, corners, centre, max_distance_squared).or(*slot);
                    }
                }
            }
        }
    }
    fragments
}

#[inline]
fn find_nearest_on_edges(
    face: u32,
    corners: [Vec2; 3],
    point: Vec2,
    mut max_distance_squared: f32,
) -> Option<Fragment> {
    let mut nearest = None;
    for (start, end) in [(0, 1), (1, 2), (2, 0)] {
        let edge = corners[end] - corners[start];
        let fraction = ((point - corners[start]).dot(edge) / edge.length_squared().max(f32::MIN_POSITIVE))
            .clamp(0.0, 1.0);
        let offset = point - corners[start] - fraction * edge;
        if offset.length_squared() < max_distance_squared {
            max_distance_squared = offset.length_squared();
            nearest = Some(Fragment {
                face,
                barycentric: Vec3::AXES[start].lerp(Vec3::AXES[end], fraction),
                offset,
            });
        }
    }
    nearest
}
