//! The geometry of a triangle fan, four triangles at a time.
//!
//! Packet counts are constants, so that every loop is unrolled and a fan stays in registers.

use glam::{Vec3A, Vec4};

use super::vec3x4::{LANE_COUNT, Vec3x4, sqrt_lanes};

/// Keeps divisions by the area of a degenerate triangle finite.
const MIN_DIVISOR: Vec4 = Vec4::splat(1e-30);

/// The triangles between an apex and each pair of consecutive points of an arc. Lanes past the last triangle repeat it.
pub(super) struct Fan<const PACKET_COUNT: usize> {
    apex: Vec3A,
    /// The two other corners of each triangle, anticlockwise, relative to `apex`.
    corners: [[Vec3x4; 2]; PACKET_COUNT],
    /// Their cross products, whose length is twice the area.
    normals: [Vec3x4; PACKET_COUNT],
}

/// The first and the second of each of the `pair_count` pairs of consecutive `values`, for one packet.
#[inline(always)]
fn gather_pairs(packet: usize, pair_count: usize, values: &[Vec3A]) -> [Vec3x4; 2] {
    let last = pair_count - 1;
    let first = LANE_COUNT * packet;
    let [a, b, c, d] = [first.min(last), (first + 1).min(last), (first + 2).min(last), (first + 3).min(last)];
    let length = values.len();
    [
        Vec3x4::transpose([values[a], values[b], values[c], values[d]]),
        Vec3x4::transpose([
            values[(a + 1) % length],
            values[(b + 1) % length],
            values[(c + 1) % length],
            values[(d + 1) % length],
        ]),
    ]
}

impl<const PACKET_COUNT: usize> Fan<PACKET_COUNT> {
    /// The fan is closed if `triangle_count` is the length of `arc`.
    #[inline(always)]
    pub fn new(apex: Vec3A, arc: &[Vec3A], triangle_count: usize) -> Self {
        let mut fan = Self { apex, corners: [[Vec3x4::ZERO; 2]; _], normals: [Vec3x4::ZERO; _] };
        let apex = Vec3x4::splat(apex);
        for packet in 0..PACKET_COUNT {
            let [first, second] = gather_pairs(packet, triangle_count, arc);
            fan.corners[packet] = [first - apex, second - apex];
            fan.normals[packet] = (first - apex).cross(second - apex);
        }
        fan
    }

    /// For a closed fan of `VALENCE` triangles, the mean squared distance of each point of the arc from their planes,
    /// weighted by area, and its squared distance from the apex. Both are in m².
    #[inline(always)]
    pub fn evaluate_quadric<const VALENCE: usize>(&self) -> [[Vec4; PACKET_COUNT]; 2] {
        let mut squares = Vec3x4::ZERO;
        let mut products = Vec3x4::ZERO;
        for (packet, &normal) in self.normals.iter().enumerate() {
            let lanes = Vec4::new(0.0, 1.0, 2.0, 3.0) + (LANE_COUNT * packet) as f32;
            let weight = Vec4::select(lanes.cmplt(Vec4::splat(VALENCE as f32)), Vec4::ONE, Vec4::ZERO);
            let Vec3x4 { x, y, z } = normal * (weight / sqrt_lanes(normal.length_squared().max(MIN_DIVISOR)));
            squares = squares + Vec3x4 { x: x * normal.x, y: y * normal.y, z: z * normal.z };
            products = products + Vec3x4 { x: x * normal.y, y: y * normal.z, z: z * normal.x };
        }
        let diagonal = squares.sum_lanes();
        let scale = 1.0 / (diagonal.element_sum() + MIN_DIVISOR.x);
        let diagonal = Vec3x4::splat(diagonal);
        let mixed = Vec3x4::splat(2.0 * products.sum_lanes());
        let mut results = [[Vec4::ZERO; PACKET_COUNT]; 2];
        for packet in 0..PACKET_COUNT {
            let corner @ Vec3x4 { x, y, z } = self.corners[packet][0];
            let sum = x * (diagonal.x * x + mixed.x * y)
                + y * (diagonal.y * y + mixed.y * z)
                + z * (diagonal.z * z + mixed.z * x);
            results[0][packet] = sum.abs() * scale;
            results[1][packet] = corner.length_squared();
        }
        results
    }

    /// Compares each triangle with the one that has `old_apex` for its apex. Returns whether every cosine between their
    /// normals is over `min_cosine`, and whether the apex is within `max_height` metres of every old plane.
    #[inline(always)]
    pub fn compare_planes(&self, old_apex: Vec3A, min_cosine: f32, max_height: f32) -> (bool, bool) {
        let old_apex = Vec3x4::splat(old_apex - self.apex);
        let (mut rotated_bits, mut distant_bits) = (0, 0);
        for packet in 0..PACKET_COUNT {
            let [first, second] = self.corners[packet];
            let normal = self.normals[packet];
            let old_normal = (first - old_apex).cross(second - old_apex);
            let old_squared = old_normal.length_squared();
            let dot = old_normal.dot(normal);
            let limit = min_cosine * min_cosine * old_squared * normal.length_squared();
            rotated_bits |= (dot * dot.abs()).cmple(limit).bitmask();
            let height = old_normal.dot(old_apex);
            distant_bits |= (height * height).cmpgt(max_height * max_height * old_squared).bitmask();
        }
        (rotated_bits == 0, distant_bits == 0)
    }

    /// The square of each lane's lowest ratio of a triangle's height to its longest edge: 0.75 if it is equilateral.
    #[inline(always)]
    pub fn compute_squared_height_ratios(&self) -> Vec4 {
        let mut minimum = Vec4::INFINITY;
        for packet in 0..PACKET_COUNT {
            let [first, second] = self.corners[packet];
            let longest =
                first.length_squared().max(second.length_squared()).max((second - first).length_squared());
            minimum = minimum.min(self.normals[packet].length_squared() / (longest * longest));
        }
        minimum
    }

    /// The signed square of each lane's lowest cosine between a triangle's normal and the mean of its vertex normals.
    /// `arc_normals` and `triangle_count` correspond to the arguments of [`Self::new`].
    #[inline(always)]
    pub fn compute_squared_shading_cosines(
        &self,
        apex_normal: Vec3A,
        arc_normals: &[Vec3A],
        triangle_count: usize,
    ) -> Vec4 {
        let mut minimum = Vec4::INFINITY;
        for (packet, &normal) in self.normals.iter().enumerate() {
            let mut sums = [apex_normal; LANE_COUNT];
            for (lane, sum) in sums.iter_mut().enumerate() {
                let index = (LANE_COUNT * packet + lane).min(triangle_count - 1);
                *sum += arc_normals[index] + arc_normals[(index + 1) % arc_normals.len()];
            }
            let sum = Vec3x4::transpose(sums);
            let dot = normal.dot(sum);
            let divisor = (sum.length_squared() * normal.length_squared()).max(MIN_DIVISOR);
            minimum = minimum.min(dot * dot.abs() / divisor);
        }
        minimum
    }

    /// Prepares distance queries.
    #[inline(always)]
    pub fn to_locator(&self) -> FanLocator<PACKET_COUNT> {
        let mut gradients = [[Vec3x4::ZERO; 2]; PACKET_COUNT];
        for (packet, gradients) in gradients.iter_mut().enumerate() {
            let [first, second] = self.corners[packet];
            let normal = self.normals[packet];
            let scaled = normal * normal.length_squared().max(MIN_DIVISOR).recip();
            *gradients = [second.cross(scaled), scaled.cross(first)];
        }
        FanLocator { apex: self.apex, corners: self.corners, gradients }
    }
}

/// Finds a triangle of a [`Fan`] that is near a point.
pub(super) struct FanLocator<const PACKET_COUNT: usize> {
    apex: Vec3A,
    corners: [[Vec3x4; 2]; PACKET_COUNT],
    /// The gradient of each of those corners' barycentric coordinates.
    gradients: [[Vec3x4; 2]; PACKET_COUNT],
}

impl<const PACKET_COUNT: usize> FanLocator<PACKET_COUNT> {
    /// The index of a triangle, and an upper bound on its squared distance from `point`. If the bound is over `limit`,
    /// so is the squared distance of every triangle.
    #[inline(always)]
    pub fn locate_point(&self, point: Vec3A, limit: f32) -> (usize, f32) {
        let point = Vec3x4::splat(point - self.apex);
        let mut distances = [Vec4::ZERO; PACKET_COUNT];
        for (packet, distances) in distances.iter_mut().enumerate() {
            // Clamped barycentric coordinates give a point of the triangle, even if a sliver makes them inaccurate.
            let [first, second] = self.corners[packet];
            let u = self.gradients[packet][0].dot(point).max(Vec4::ZERO).min(Vec4::ONE);
            let v = self.gradients[packet][1].dot(point).max(Vec4::ZERO).min(Vec4::ONE - u);
            *distances = (point - first * u - second * v).length_squared();
        }
        let nearest = find_minimum_lane(&distances);
        if nearest.1 <= limit { nearest } else { self.locate_on_edges(point, distances) }
    }

    /// Makes `distances` exact for the triangles whose nearest point is on an edge.
    #[inline(never)]
    fn locate_on_edges(&self, point: Vec3x4, mut distances: [Vec4; PACKET_COUNT]) -> (usize, f32) {
        for (distances, &[first, second]) in distances.iter_mut().zip(&self.corners) {
            *distances = distances
                .min(point.segment_distance_squared(first))
                .min(point.segment_distance_squared(second))
                .min((point - first).segment_distance_squared(second - first));
        }
        find_minimum_lane(&distances)
    }
}

/// The index of the first of the lowest `values`, and that value.
#[inline(always)]
pub(super) fn find_minimum_lane<const PACKET_COUNT: usize>(values: &[Vec4; PACKET_COUNT]) -> (usize, f32) {
    let mut minimum = values[0];
    for &packet in &values[1..] {
        minimum = minimum.min(packet);
    }
    let minimum = minimum.min_element();
    let mut bits = 0;
    for (index, packet) in values.iter().enumerate() {
        bits |= packet.cmpeq(Vec4::splat(minimum)).bitmask() << (LANE_COUNT * index);
    }
    (bits.trailing_zeros() as usize % 32, minimum)
}
