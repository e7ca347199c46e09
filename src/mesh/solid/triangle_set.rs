//! Triangles in k-d order with a BVH, for nearest-point and vertical-line queries.

use glam::{DVec2, Vec2, Vec3, Vec3Swizzles};

use crate::field::sdf::stamp::StampTriangle;
use crate::mesh::{Aabb, MeshBvh, bounds};

/// The positions of a triangle's corners.
pub(crate) type Corners = [Vec3; 3];
/// Triangles that are connected by manifold edges.
pub(crate) type Shell = Vec<Corners>;

/// The k-d sort stops at this many triangles, which is a leaf of the BVH.
const LEAF_SIZE: usize = 8;

#[derive(Clone, Debug)]
pub(crate) struct TriangleSet {
    /// Any aligned run whose length is a power of two is compact.
    pub triangles: Vec<Corners>,
    /// The tag that each triangle was given.
    pub(super) tags: Vec<u32>,
    pub bounds: Aabb,
    bvh: MeshBvh,
}

impl PartialEq for TriangleSet {
    fn eq(&self, other: &Self) -> bool {
        self.triangles == other.triangles
    }
}

impl TriangleSet {
    /// Each triangle has a tag.
    pub(super) fn new(mut tagged: Vec<(Corners, u32)>) -> Self {
        sort_spatially(&mut tagged);
        let (triangles, tags): (Vec<Corners>, Vec<u32>) = tagged.into_iter().unzip();
        let bounds = bounds::enclose_points(triangles.as_flattened().iter().copied());
        Self { bvh: MeshBvh::from_corners(&triangles), triangles, tags, bounds }
    }

    /// Calls `visit`, in ascending order, with the index of each triangle that may be within `range` of `region`.
    pub fn for_each_near(&self, region: Aabb, mut range: f32, mut visit: impl FnMut(usize)) {
        self.bvh.traverse(&mut range, |node| bounds::compute_gap(node, &region), |index, _| visit(index));
    }

    /// The index of the triangle that is nearest to `point`, and its distance, if that is less than `max_distance`.
    pub fn find_nearest(&self, point: Vec3, mut max_distance: f32) -> Option<(usize, f32)> {
        let mut nearest = None;
        let compute_gap = |node: &Aabb| bounds::compute_gap(node, &[point; 2]);
        self.bvh.traverse(&mut max_distance, compute_gap, |index, limit| {
            let distance = StampTriangle::new(self.triangles[index]).compute_squared_distance(point).sqrt();
            if distance < *limit {
                (*limit, nearest) = (distance, Some((index, distance)));
            }
        });
        nearest
    }

    /// The ranges of heights at which the vertical line through `column` has a positive winding number, from the
    /// bottom. Ranges less than `min_gap` apart are joined. The triangles must be closed.
    pub(super) fn list_inside_spans(&self, column: Vec2, min_gap: f32) -> Vec<[f32; 2]> {
        let mut crossings = Vec::new();
        let line = bounds::to_column([column.extend(0.0).xzy(); 2]);
        self.for_each_near(line, 0.0, |index| {
            crossings.extend(find_crossing(&self.triangles[index], column))
        });
        crossings.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut spans: Vec<[f32; 2]> = Vec::new();
        let (mut winding, mut start) = (0, 0.0);
        for (height, change) in crossings {
            winding += change;
            match (winding, change) {
                (1, 1) => {
                    start = spans.pop_if(|span| height - span[1] < min_gap).map_or(height, |span| span[0])
                }
                (0, -1) => spans.push([start, height]),
                _ => {}
            }
        }
        spans
    }
}

/// Median splits along the longest axis, at powers of two.
fn sort_spatially(tagged: &mut [(Corners, u32)]) {
    if tagged.len() > LEAF_SIZE {
        let compute_key = |([a, b, c], _): &(Corners, u32)| a + b + c;
        let [min, max] = bounds::enclose_points(tagged.iter().map(compute_key));
        let axis = (max - min).max_position();
        let middle = tagged.len().next_power_of_two() / 2;
        tagged.select_nth_unstable_by(middle, |a, b| compute_key(a)[axis].total_cmp(&compute_key(b)[axis]));
        let (lower, upper) = tagged.split_at_mut(middle);
        sort_spatially(lower);
        sort_spatially(upper);
    }
}

/// The height at which the vertical line through `column` crosses a triangle, and the change in the winding number.
///
/// The test is watertight: an edge function is exactly antisymmetric, and symbolic perturbation breaks a tie.
fn find_crossing(corners: &Corners, column: Vec2) -> Option<(f32, i32)> {
    let [a, b, c] = corners.map(|corner| corner.xz().as_dvec2() - column.as_dvec2());
    let evaluate_edge = |[from, to]: [DVec2; 2]| {
        let terms = [from.x * to.y - from.y * to.x, from.y - to.y, to.x - from.x];
        (terms[0], terms.into_iter().find(|&term| term != 0.0).map_or(0, |term| term.signum() as i32))
    };
    let [(weight_a, sign), (weight_b, sign_b), (weight_c, sign_c)] =
        [[b, c], [c, a], [a, b]].map(evaluate_edge);
    let weight_sum = weight_a + weight_b + weight_c;
    (sign != 0 && sign == sign_b && sign == sign_c).then(|| {
        let [base, second, third] = corners.map(|corner| f64::from(corner.y));
        let rise = weight_b * (second - base) + weight_c * (third - base);
        ((base + if weight_sum == 0.0 { 0.0 } else { rise / weight_sum }) as f32, sign)
    })
}
