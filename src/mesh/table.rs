//! The marching-cubes case table, generated from one disambiguation rule.
//!
//! On an ambiguous face, whose rock corners are diagonal, the air is connected and the rock is not. Adjacent cubes
//! therefore agree on every face. Rock is 6-connected and air is 18-connected; detachment uses the same connectivity.

use std::sync::LazyLock;

use crate::math::get_corner_offset;

shader_constants! {
    /// The minimum distance from a vertex to a sample, as a fraction of the edge. It prevents degenerate triangles.
    pub(crate) EDGE_MARGIN: f32 = 0.02;
    pub(crate) GROUP_COUNT: u32 = super::Group::ALL.len() as u32;
    /// The number of words in each case of [`pack_case_tables`]: a triangle count, then the triangles.
    pub(crate) CASE_WORDS: u32 = 6;
}

/// An edge of a cube.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CubeEdge {
    /// The index of its minimum [corner](crate::math::get_corner_offset).
    pub corner: usize,
    pub axis: usize,
}

impl CubeEdge {
    fn from_corners(a: usize, b: usize) -> Self {
        Self { corner: a & b, axis: (a ^ b).trailing_zeros() as usize }
    }
}

/// The triangles of each case. Bit `n` of a case is set if corner `n` is air.
pub(crate) static CASES: LazyLock<Vec<Vec<[CubeEdge; 3]>>> =
    LazyLock::new(|| (0..256).map(triangulate_case).collect());

/// The sub-triangles of a triangle, for each bit mask of split edges. Edge `n` runs from corner `n` to the next, and
/// point `3 + n` lies on it. An entry is three points, then the corner whose group the sub-triangle inherits.
pub(crate) const SPLIT_CASES: [&[[u8; 4]]; 8] = [
    &[[0, 1, 2, 0]],
    &[[0, 3, 2, 0], [3, 1, 2, 1]],
    &[[1, 4, 0, 1], [4, 2, 0, 2]],
    &[[3, 1, 4, 1], [0, 3, 4, 0], [0, 4, 2, 0]],
    &[[2, 5, 1, 2], [5, 0, 1, 0]],
    &[[5, 0, 3, 0], [2, 5, 3, 2], [2, 3, 1, 2]],
    &[[4, 2, 5, 2], [1, 4, 5, 1], [1, 5, 0, 1]],
    &[[5, 0, 3, 0], [3, 1, 4, 1], [4, 2, 5, 2], [3, 4, 5, 0]],
];

/// Packs [`CASES`] and then [`SPLIT_CASES`] for WGSL, in [`CASE_WORDS`] words for each case.
///
/// A marching-cubes triangle has one byte for each edge: `corner + 8 * axis`. A sub-triangle keeps its four bytes.
pub(crate) fn pack_case_tables() -> Vec<u32> {
    let mut words = Vec::new();
    for triangles in CASES.iter() {
        append_case(&mut words, triangles.iter().map(pack_triangle));
    }
    for sub_triangles in SPLIT_CASES {
        append_case(&mut words, sub_triangles.iter().copied().map(u32::from_le_bytes));
    }
    words
}

fn pack_triangle(triangle: &[CubeEdge; 3]) -> u32 {
    triangle.iter().rev().fold(0, |word, edge| word << 8 | (edge.corner + 8 * edge.axis) as u32)
}

fn append_case(words: &mut Vec<u32>, triangles: impl ExactSizeIterator<Item = u32>) {
    let end = words.len() + CASE_WORDS as usize;
    words.push(triangles.len() as u32);
    words.extend(triangles);
    words.resize(end, 0);
}

/// Chains the contour segments of the six faces into closed polygons, and triangulates each.
fn triangulate_case(case: usize) -> Vec<[CubeEdge; 3]> {
    let mut segments: Vec<[CubeEdge; 2]> = (0..6).flat_map(|face| find_face_segments(case, face)).collect();
    let mut triangles = Vec::new();
    while let Some([first, mut next]) = segments.pop() {
        let mut polygon = vec![first];
        while let Some(index) = segments.iter().position(|&[start, _]| start == next) {
            polygon.push(next);
            [_, next] = segments.remove(index);
        }
        triangles.extend(triangulate_polygon(&polygon).triangles);
    }
    triangles
}

/// The contour segments of one face: from the edge before each run of rock corners to the edge after it.
fn find_face_segments(case: usize, face: usize) -> Vec<[CubeEdge; 2]> {
    let (axis, side) = (face / 2, face % 2);
    let u = 1 << ((axis + 1) % 3);
    let v = 1 << ((axis + 2) % 3);
    // Anticlockwise, seen from outside the cube.
    let corners =
        if side == 1 { [0, u, u | v, v] } else { [0, v, u | v, u] }.map(|corner| corner | side << axis);
    let is_rock = |index: usize| case >> corners[index % 4] & 1 == 0;
    (0..4)
        .filter(|&index| !is_rock(index) && is_rock(index + 1))
        .filter_map(|before_run| {
            let last_rock = (before_run + 1..).find(|&index| !is_rock(index + 1))?;
            Some(
                [before_run, last_rock]
                    .map(|index| CubeEdge::from_corners(corners[index % 4], corners[(index + 1) % 4])),
            )
        })
        .collect()
}

#[derive(Default)]
struct Triangulation {
    cost: i32,
    triangles: Vec<[CubeEdge; 3]>,
}

/// The minimum-weight triangulation of `polygon`.
fn triangulate_polygon(polygon: &[CubeEdge]) -> Triangulation {
    let last = polygon.len() - 1;
    (1..last)
        .map(|apex| {
            let left = triangulate_polygon(&polygon[..=apex]);
            let right = triangulate_polygon(&polygon[apex..]);
            let diagonal_cost =
                compute_diagonal_cost(polygon, 0, apex) + compute_diagonal_cost(polygon, apex, last);
            let triangle = [polygon[0], polygon[apex], polygon[last]];
            Triangulation {
                cost: left.cost + right.cost + diagonal_cost,
                triangles: [left.triangles, vec![triangle], right.triangles].concat(),
            }
        })
        .min_by_key(|triangulation| triangulation.cost)
        .unwrap_or_default()
}

/// The squared length of the diagonal from vertex `start` to vertex `end`, in half cells. A polygon side costs 0.
fn compute_diagonal_cost(polygon: &[CubeEdge], start: usize, end: usize) -> i32 {
    /// The adjacent cube could also choose a diagonal that lies in their shared face, giving a non-manifold edge.
    const FACE_DIAGONAL_COST: i32 = 1000;
    let [a, b] = [polygon[start], polygon[end]]
        .map(|edge| get_corner_offset(edge.corner) * 2 + get_corner_offset(1 << edge.axis));
    let is_in_face = (0..3).any(|axis| a[axis] == b[axis] && a[axis] != 1);
    if end - start == 1 {
        0
    } else if is_in_face {
        FACE_DIAGONAL_COST
    } else {
        a.distance_squared(b)
    }
}
