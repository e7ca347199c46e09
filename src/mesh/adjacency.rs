//! Which triangles share an edge.

use rayon::prelude::*;

/// The neighbour across an open edge.
pub(crate) const NO_TRIANGLE: u32 = u32::MAX;

/// For each triangle and corner, the triangle across the edge that starts at that corner.
pub(crate) fn find_neighbors(triangles: &[[u32; 3]]) -> Vec<[u32; 3]> {
    let mut edges: Vec<(u64, u32)> = (0..3 * triangles.len())
        .map(|index| {
            let corners = triangles[index / 3];
            let (start, end) = (corners[index % 3], corners[(index + 1) % 3]);
            (u64::from(start.min(end)) << 32 | u64::from(start.max(end)), index as u32)
        })
        .collect();
    edges.par_sort_unstable();
    let mut neighbors = vec![[NO_TRIANGLE; 3]; triangles.len()];
    for pair in edges.chunk_by(|a, b| a.0 == b.0) {
        if let &[(_, first), (_, second)] = pair {
            neighbors.as_flattened_mut()[first as usize] = second / 3;
            neighbors.as_flattened_mut()[second as usize] = first / 3;
        }
    }
    neighbors
}
