//! Marching cubes on the CPU, by chunk, with vertices and triangles in the order that the shaders write them.
//!
//! A brick owns the edges that start at its samples. The last brick of a chunk along an axis also owns
//! copies of the edges in the layer just past it, so a chunk refers to no vertex of another.

use glam::{IVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::{
    Field, Group, Mesh, Vertex,
    field::{
        BRICK_SAMPLES, BRICK_SIZE, CHUNK_SIZE,
        bricks::{BrickLayout, Chunk},
        get_sample_offset,
    },
    math::get_corner_offset,
    mesh::{
        UnweldedMesh,
        table::{CASES, EDGE_MARGIN},
    },
};

/// The intersection of the isosurface with a grid edge.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EdgeCrossing {
    pub slot: usize,
    pub local: IVec3,
    pub step: IVec3,
    /// The field at -1, 0, 1 and 2 steps from the edge's start.
    pub values: [f32; 4],
    /// The position along the edge, in `(0, 1)`.
    pub fraction: f32,
    pub normal: Vec3,
}

impl EdgeCrossing {
    pub fn build_plain_vertex(&self, bricks: &BrickLayout) -> Vertex {
        let cell = bricks.get_first_cell(self.slot) + self.local;
        let position = (cell.as_vec3() + self.step.as_vec3() * self.fraction) * bricks.grid.voxel_size;
        Vertex { position: position.into(), normal: self.normal.into(), ..bytemuck::Zeroable::zeroed() }
    }
}

/// The zero isosurface of `field`, with positions and normals only.
pub(crate) fn extract_isosurface(field: &Field) -> Mesh {
    Mesh::weld(&extract_chunk_meshes(field))
}

/// The equivalent of [`extract_isosurface`], with one unwelded mesh for each chunk.
pub(crate) fn extract_chunk_meshes(field: &Field) -> Vec<UnweldedMesh> {
    mesh_chunks(field, &field.bricks.chunks, |crossing, mesh| {
        mesh.vertices.push(crossing.build_plain_vertex(&field.bricks))
    })
}

/// Meshes each of `chunks` in parallel. `emit_vertex` must append exactly one vertex for the crossing to the chunk's mesh.
pub(crate) fn mesh_chunks(
    field: &Field,
    chunks: &[Chunk],
    emit_vertex: impl Fn(EdgeCrossing, &mut UnweldedMesh) + Sync,
) -> Vec<UnweldedMesh> {
    chunks
        .par_iter()
        .map(|chunk| {
            let mut mesh = UnweldedMesh::default();
            let edge_vertices = emit_vertices(field, chunk, &emit_vertex, &mut mesh);
            append_chunk(&mut mesh, build_triangles(field, chunk, &edge_vertices));
            mesh
        })
        .collect()
}

/// The vertex index of each crossed edge, by the edge's first cell and its axis.
type EdgeVertices = FxHashMap<(IVec3, usize), u32>;

fn emit_vertices(
    field: &Field,
    chunk: &Chunk,
    emit_vertex: &impl Fn(EdgeCrossing, &mut UnweldedMesh),
    mesh: &mut UnweldedMesh,
) -> EdgeVertices {
    let grid = field.bricks.grid.without_halo();
    let mut edge_vertices = EdgeVertices::default();
    for slot in chunk.slots.clone() {
        let first_cell = field.bricks.get_first_cell(slot);
        let last_owned =
            BRICK_SIZE - 1 + (field.bricks.coordinates[slot] & (CHUNK_SIZE - 1)) / (CHUNK_SIZE - 1);
        let columns = (0..=last_owned.z).flat_map(|z| (0..=last_owned.x).map(move |x| (x, z)));
        for ((x, z), axis) in columns.flat_map(|column| (0..3).map(move |axis| (column, axis))) {
            for local in
                (0..=last_owned.y).map(|y| IVec3::new(x, y, z)).filter(|local| local[axis] < BRICK_SIZE)
            {
                let end = local + get_corner_offset(1 << axis);
                let is_crossed =
                    (field.sample_near(slot, local) < 0.0) != (field.sample_near(slot, end) < 0.0);
                if is_crossed && grid.contains(first_cell + local) && grid.contains(first_cell + end) {
                    edge_vertices.insert((first_cell + local, axis), mesh.vertices.len() as u32);
                    emit_vertex(compute_crossing(field, slot, local, axis), mesh);
                }
            }
        }
    }
    edge_vertices
}

fn build_triangles(field: &Field, chunk: &Chunk, edge_vertices: &EdgeVertices) -> GroupedTriangles {
    let grid = field.bricks.grid.without_halo();
    let mut groups = GroupedTriangles::default();
    for slot in chunk.slots.clone() {
        for local in (0..BRICK_SAMPLES).map(get_sample_offset) {
            let cell = field.bricks.get_first_cell(slot) + local;
            let case = (0..8).fold(0usize, |case, index| {
                case | usize::from(field.sample_near(slot, local + get_corner_offset(index)) < 0.0) << index
            });
            if !CASES[case].is_empty() && grid.contains(cell) && grid.contains(cell + 1) {
                let first_rock_corner = get_corner_offset(case.trailing_ones() as usize);
                groups[field.get_group_near(slot, local + first_rock_corner)].extend(CASES[case].iter().map(
                    |triangle| {
                        triangle
                            .map(|edge| edge_vertices[&(cell + get_corner_offset(edge.corner), edge.axis)])
                    },
                ));
            }
        }
    }
    groups
}

/// The triangles of one chunk, by [`Group`].
pub(crate) type GroupedTriangles = [Vec<[u32; 3]>; Group::ALL.len()];

/// Appends one chunk's triangles to `mesh`, and records the range of each group.
pub(crate) fn append_chunk(mesh: &mut UnweldedMesh, groups: GroupedTriangles) {
    mesh.chunks.push(groups.map(|triangles| {
        let start = mesh.triangles.len();
        mesh.triangles.extend(&triangles);
        start..mesh.triangles.len()
    }));
}

/// Normalizes `vector`, or returns `fallback` if it is nearly zero. Unlike glam's version, it divides as WGSL does.
pub(crate) fn normalize_or(vector: Vec3, fallback: Vec3) -> Vec3 {
    if vector.length_squared() > 1e-20 { vector / vector.length() } else { fallback }
}

fn compute_crossing(field: &Field, slot: usize, local: IVec3, axis: usize) -> EdgeCrossing {
    // Address the edge from the brick that contains its first sample, so that its copies are bit-identical.
    let (owner, _) = field.bricks.locate_sample_near(slot, local);
    let (slot, local) =
        owner.slot().map_or((slot, local), |owner_slot| (owner_slot, local & (BRICK_SIZE - 1)));
    let step = get_corner_offset(1 << axis);
    let values @ [_, start, end, _] =
        [-1, 0, 1, 2].map(|offset| field.sample_in_box(slot, local + step * offset));
    let fraction = (start.abs() / (start.abs() + end.abs()).max(1e-30)).clamp(EDGE_MARGIN, 1.0 - EDGE_MARGIN);
    let start_gradient = compute_central_differences(field, slot, local);
    let end_gradient = compute_central_differences(field, slot, local + step);
    let gradient = start_gradient + (end_gradient - start_gradient) * fraction;
    // The gradients cancel across a sheet one voxel thick, so the fallback is the edge's direction towards the air.
    let fallback_normal = step.as_vec3() * if end < 0.0 { 1.0 } else { -1.0 };
    EdgeCrossing { slot, local, step, values, fraction, normal: normalize_or(-gradient, fallback_normal) }
}

fn compute_central_differences(field: &Field, slot: usize, local: IVec3) -> Vec3 {
    IVec3::AXES
        .map(|step| field.sample_in_box(slot, local + step) - field.sample_in_box(slot, local - step))
        .into()
}
