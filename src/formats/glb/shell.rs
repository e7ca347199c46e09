//! A coarse offset surface inside the rock, which blocks sunlight in engines whose shadows cull back faces.
//!
//! It is an isosurface of the unsigned distance to the walls, so unlike an offset along normals it cannot intersect a
//! passage. The distance is sampled in sparse blocks near the walls.

use std::collections::BTreeMap;

use glam::{IVec3, Vec3};
use petgraph::unionfind::UnionFind;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::{
    Field, Group, Mesh, Recipe, Result,
    math::iterate_lattice,
    mesh::marching_cubes,
    mesh::{ChunkedMesh, Collider, UnweldedMesh},
};

/// The thickness, in cells of the shell's lattice.
const THICKNESS: f32 = 1.5;
/// The distance at which the field is truncated, in cells.
const BAND_RADIUS: f32 = THICKNESS + 1.0;
/// Cells along one side of a block.
const BLOCK_SIZE: i32 = 16;
/// The simplification tolerance, in cells.
const TOLERANCE: f32 = 0.2;
/// The side of the chunks that are simplified in parallel, in cells.
const CHUNK_SIZE: f32 = 64.0;

/// Shell vertices outside the box and within this distance of an open edge would cover a portal, in cells.
const PORTAL_RADIUS: f32 = THICKNESS + 0.5;
/// Wall samples within this distance of a shell vertex determine its side, in cells.
const SIDE_TEST_RADIUS: f32 = THICKNESS + 0.3;

#[derive(Clone, Copy)]
struct WallSample {
    /// In cells.
    position: Vec3,
    normal: Vec3,
}

/// Builds the shell of `mesh`, whose box is `size` metres. Front faces point away from the cave, and portals stay open.
pub(super) fn build_shell(mesh: &Mesh, recipe: &Recipe, size: Vec3) -> Result<Mesh> {
    // A shell thinner than two voxels would pass between the mesh's vertices.
    let cell_size = recipe.export.shell_thickness.max(2.0 * recipe.voxel_size) / THICKNESS;
    let blocks = bin_wall_samples(mesh, cell_size);
    let block_meshes: Vec<Vec<UnweldedMesh>> = blocks
        .par_iter()
        .map(|(&block, wall_samples)| extract_block_surface(block.into(), wall_samples))
        .collect::<Result<_>>()?;
    let mut shell = Mesh::weld(&block_meshes.concat());
    let open_positions: Vec<Vec3> = (mesh.list_border_vertices().into_iter())
        .map(|vertex| Vec3::from(mesh.vertices[vertex as usize].position) / cell_size)
        .collect();
    let half_size = size / (2.0 * cell_size);
    let covers_portal: Vec<bool> = (shell.vertices.par_iter().map(|vertex| Vec3::from(vertex.position)))
        .map(|position| {
            // The rim of a terrain's collar is an opening inside the box.
            (position.abs().cmpgt(half_size).any() || recipe.terrain.is_enabled())
                && open_positions.iter().any(|point| point.distance(position) < PORTAL_RADIUS)
        })
        .collect();
    shell.triangles.retain(|triangle| !triangle.iter().any(|&corner| covers_portal[corner as usize]));
    remove_inner_components(&mut shell, &blocks);
    shell.groups[Group::Walls as usize] = 0..shell.triangles.len();
    shell.groups[1..].fill(0..0);
    for vertex in &mut shell.vertices {
        vertex.position = vertex.position.map(|coordinate| coordinate * cell_size);
    }
    let chunks = ChunkedMesh::from_mesh(&shell, CHUNK_SIZE * cell_size);
    Ok(Collider::new(&chunks, TOLERANCE * cell_size, None).chunks.to_mesh())
}

/// For each block, the wall samples within `BAND_RADIUS`, about half a cell apart.
fn bin_wall_samples(mesh: &Mesh, cell_size: f32) -> BTreeMap<[i32; 3], Vec<WallSample>> {
    let mut occupied_cells = FxHashSet::default();
    let mut blocks = BTreeMap::<_, Vec<WallSample>>::new();
    for vertex in &mesh.vertices {
        let position = Vec3::from(vertex.position) / cell_size;
        if occupied_cells.insert((2.0 * position).floor().as_ivec3()) {
            for block in iterate_lattice(
                get_block_coordinate(position - BAND_RADIUS),
                get_block_coordinate(position + BAND_RADIUS),
            ) {
                blocks
                    .entry(block.into())
                    .or_default()
                    .push(WallSample { position, normal: vertex.normal.into() });
            }
        }
    }
    blocks
}

fn get_block_coordinate(position: Vec3) -> IVec3 {
    (position / BLOCK_SIZE as f32).floor().as_ivec3()
}

/// Extracts one block's isosurface, in cells. Adjacent blocks share border samples, so their meshes weld exactly.
fn extract_block_surface(block: IVec3, wall_samples: &[WallSample]) -> Result<Vec<UnweldedMesh>> {
    const SAMPLES_PER_SIDE: i32 = BLOCK_SIZE + 1;
    let origin = block * BLOCK_SIZE;
    let mut squared_distances = vec![BAND_RADIUS * BAND_RADIUS; SAMPLES_PER_SIDE.pow(3) as usize];
    for &WallSample { position, .. } in wall_samples {
        let (min, max) =
            ((position - BAND_RADIUS).ceil().as_ivec3(), (position + BAND_RADIUS).floor().as_ivec3());
        for sample in iterate_lattice(min.max(origin), max.min(origin + BLOCK_SIZE)) {
            let squared = &mut squared_distances[(sample - origin).dot(IVec3::new(
                1,
                SAMPLES_PER_SIDE,
                SAMPLES_PER_SIDE * SAMPLES_PER_SIDE,
            )) as usize];
            *squared = squared.min(position.distance_squared(sample.as_vec3()));
        }
    }
    let values: Vec<f32> = squared_distances.into_iter().map(|squared| THICKNESS - squared.sqrt()).collect();
    let mut block_meshes = marching_cubes::extract_chunk_meshes(&Field::from_samples(
        [SAMPLES_PER_SIDE as u32; 3],
        1.0,
        &values,
    )?);
    for vertex in block_meshes.iter_mut().flat_map(|block_mesh| &mut block_mesh.vertices) {
        vertex.position = (Vec3::from(vertex.position) + origin.as_vec3()).into();
    }
    Ok(block_meshes)
}

/// Removes the isosurface components that lie in the air of wide passages. Components are found by union-find, and
/// classified by the sum of their vertices' signed distances to nearby wall tangent planes.
fn remove_inner_components(shell: &mut Mesh, blocks: &BTreeMap<[i32; 3], Vec<WallSample>>) {
    let mut components = UnionFind::<u32>::new(shell.vertices.len());
    for &[a, b, c] in &shell.triangles {
        components.union(a, b);
        components.union(a, c);
    }
    let signed_distances: Vec<f32> =
        shell.vertices.par_iter().map(|vertex| sum_plane_distances(vertex.position.into(), blocks)).collect();
    let components = components.into_labeling();
    let mut distance_sums = vec![0.0; signed_distances.len()];
    for (&component, distance) in components.iter().zip(signed_distances) {
        distance_sums[component as usize] += distance;
    }
    shell.triangles.retain(|triangle| distance_sums[components[triangle[0] as usize] as usize] < 0.0);
}

/// Sums the signed distances from `position` to the tangent planes of nearby wall samples. Positive is in air.
fn sum_plane_distances(position: Vec3, blocks: &BTreeMap<[i32; 3], Vec<WallSample>>) -> f32 {
    let samples = blocks.get(&get_block_coordinate(position).to_array()).into_iter().flatten();
    samples
        .filter(|sample| sample.position.distance_squared(position) < SIDE_TEST_RADIUS.powi(2))
        .map(|sample| sample.normal.dot(position - sample.position))
        .sum()
}
