//! A simplified part of a surface, which can be cut, welded to other parts and simplified again.

use glam::{Vec3, Vec3A};
use rustc_hash::FxHashMap;

use super::{NONE, Simplifier, shared::SharedU32};
use crate::{Group, Mesh};

/// A mesh, with the state that keeps its error bounded when simplification resumes.
#[derive(Debug, Default)]
pub(crate) struct Patch {
    pub mesh: Mesh,
    /// For each vertex, the tolerance below which it is not worth testing, in metres. It may be empty.
    retry_tolerances: Vec<f32>,
    /// The positions of the removed vertices, in the order of the triangles that they are assigned to.
    removed_positions: Vec<Vec3>,
    /// The end of each triangle's range of `removed_positions`. It may be empty.
    removed_ends: Vec<u32>,
}

impl Patch {
    /// A patch that is not simplified further.
    pub fn from_mesh(mesh: Mesh) -> Self {
        Self { mesh, ..Self::default() }
    }

    /// Welds some triangles of each of several patches, by position. Each list of triangle indices must be ascending.
    pub fn weld(parts: &[(&Self, &[u32])]) -> Self {
        let triangle_count = parts.iter().map(|(_, triangles)| triangles.len()).sum();
        let mut welded = Self::default();
        welded.mesh.triangles.reserve_exact(triangle_count);
        let mut indices_by_position = FxHashMap::with_capacity_and_hasher(triangle_count, Default::default());
        let mut remaps: Vec<_> =
            parts.iter().map(|(patch, _)| vec![NONE; patch.mesh.vertices.len()]).collect();
        for group in Group::ALL {
            let first_triangle = welded.mesh.triangles.len();
            for (&(patch, triangles), vertex_remap) in parts.iter().zip(&mut remaps) {
                let range = &patch.mesh.groups[group as usize];
                let find_bound = |bound| triangles.partition_point(|&triangle| (triangle as usize) < bound);
                let triangles = &triangles[find_bound(range.start)..find_bound(range.end)];
                welded.append_removed_vertices(patch, triangles);
                for &triangle in triangles {
                    let mut corners = patch.mesh.triangles[triangle as usize];
                    for corner in &mut corners {
                        let index = *corner as usize;
                        if vertex_remap[index] == NONE {
                            let vertex = &patch.mesh.vertices[index];
                            let key: [u32; 3] = bytemuck::cast(vertex.position);
                            vertex_remap[index] = *indices_by_position.entry(key).or_insert_with(|| {
                                welded.retry_tolerances.extend(patch.retry_tolerances.get(index));
                                welded.mesh.vertices.push(*vertex);
                                welded.mesh.vertices.len() as u32 - 1
                            });
                        }
                        *corner = vertex_remap[index];
                    }
                    welded.mesh.triangles.push(corners);
                }
            }
            welded.mesh.groups[group as usize] = first_triangle..welded.mesh.triangles.len();
        }
        welded
    }

    /// Appends the removed vertices of some ascending `triangles` of `source`.
    fn append_removed_vertices(&mut self, source: &Self, triangles: &[u32]) {
        if source.removed_ends.is_empty() {
            return;
        }
        for run in triangles.chunk_by(|&previous, &next| previous + 1 == next) {
            let first = run[0] as usize;
            let ends = &source.removed_ends[first..first + run.len()];
            let start = first.checked_sub(1).map_or(0, |previous| source.removed_ends[previous]);
            let offset = self.removed_positions.len() as u32;
            self.removed_ends.extend(ends.iter().map(|end| end - start + offset));
            self.removed_positions
                .extend(&source.removed_positions[start as usize..ends[run.len() - 1] as usize]);
        }
    }
}

impl<'a> Simplifier<'a> {
    /// Resumes simplification. [`Self::error`] covers only the removed vertices that it assigns again.
    pub(in crate::mesh) fn from_patch(patch: &'a Patch) -> Self {
        let mut simplifier = Self::new(&patch.mesh);
        for (schedule, &tolerance) in simplifier.schedules.iter().zip(&patch.retry_tolerances) {
            schedule.retry_tolerance.set(tolerance);
        }
        let mut start = simplifier.positions.len() as u32;
        let first_index = start;
        simplifier.positions.extend(patch.removed_positions.iter().map(|&position| Vec3A::from(position)));
        simplifier
            .next_removed
            .extend((start..simplifier.positions.len() as u32).map(|index| SharedU32::new(index + 1)));
        for (triangle, end) in simplifier.triangles.iter().zip(&patch.removed_ends) {
            let end = first_index + end;
            triangle.first_removed.set(if start < end { start } else { NONE });
            // If the range is empty, this entry already ends a list.
            simplifier.next_removed[end as usize - 1].set(NONE);
            start = end;
        }
        simplifier
    }

    pub(in crate::mesh) fn to_patch(&self) -> Patch {
        let mesh = self.to_mesh();
        let get_retry_tolerance = |vertex: u32| self.schedules[vertex as usize].retry_tolerance.get();
        let retry_tolerances = self.vertices.iter().copied().map(get_retry_tolerance).collect();
        let mut removed_positions = Vec::with_capacity(self.positions.len() - mesh.vertices.len());
        let mut removed_ends = Vec::with_capacity(mesh.triangles.len());
        for &triangle in &self.triangle_indices {
            let mut vertex = self.triangles[triangle as usize].first_removed.get() as usize;
            while let Some(next) = self.next_removed.get(vertex) {
                removed_positions.push(self.positions[vertex].into());
                vertex = next.get() as usize;
            }
            removed_ends.push(removed_positions.len() as u32);
        }
        Patch { mesh, retry_tolerances, removed_positions, removed_ends }
    }
}
