//! Updates after an edit, and independence from the chunking and the triangulation.

use std::sync::Arc;

use glam::{Vec3, Vec3Swizzles, vec3};

use super::{
    get_default_walker,
    terrain::{ABOVE_CENTRE, create_terrain},
};
use crate::{
    Mesh,
    mesh::ChunkedMesh,
    play::{Floor, Navmesh, walk::floor::FloorInputs},
};

const CHUNK_SIZE: f32 = 4.0;

fn compute_floor(collider: &ChunkedMesh, previous: Option<&Floor>) -> Floor {
    let inputs = FloorInputs {
        collider,
        water: &Mesh::default(),
        walker: &get_default_walker(),
        entrance: ABOVE_CENTRE,
        fallback_radius: 0.0,
        climbs: &[],
        chambers: Default::default(),
    };
    Floor::from_inputs(inputs, previous).unwrap()
}

/// Lowers the vertices within 1 m of `centre` by `depth` metres. The other chunks keep their meshes.
fn dig_pit(collider: &ChunkedMesh, centre: Vec3, depth: f32) -> ChunkedMesh {
    let mut dug = collider.clone();
    for (chunk, old_mesh) in collider.iter() {
        let mut mesh = Mesh::clone(old_mesh);
        for vertex in &mut mesh.vertices {
            if Vec3::from(vertex.position).xz().distance(centre.xz()) < 1.0 {
                vertex.position[1] -= depth;
            }
        }
        if mesh != **old_mesh {
            dug.replace(chunk, Arc::new(mesh));
        }
    }
    dug
}

fn count_shared<T>(first: &[Arc<T>], second: &[Arc<T>]) -> usize {
    first.iter().filter(|item| second.iter().any(|other| Arc::ptr_eq(item, other))).count()
}

#[test]
fn update_equals_a_rebuild_and_keeps_the_other_tiles() {
    let no_water = Mesh::default();
    let mut collider = ChunkedMesh::from_mesh(&create_terrain(2), CHUNK_SIZE);
    let mut floor = compute_floor(&collider, None);
    let mut navmesh = Navmesh::new(&floor, &no_water, None);
    // Inside one tile, across the border of two, and near a border. The tiles' borders are at 0 and ±5.6 m.
    for (centre, depth, changed_tile_count, changed_graph_count) in [
        (vec3(2.8, 0.0, 2.8), 2.0, 1, 1),
        (vec3(-2.8, 0.0, 0.0), 0.2, 2, 2),
        (vec3(1.7, 0.0, -2.8), 0.2, 1, 2),
    ] {
        collider = dig_pit(&collider, centre, depth);
        let (updated, rebuilt) = (compute_floor(&collider, Some(&floor)), compute_floor(&collider, None));
        assert!(updated.spots() == rebuilt.spots() && updated.spots() != floor.spots());
        assert_eq!(format!("{:?}", updated.graph.tiles), format!("{:?}", rebuilt.graph.tiles));
        let tiles = &updated.graph.grid.tiles;
        assert_eq!(count_shared(tiles, &floor.graph.grid.tiles), tiles.len() - changed_tile_count);
        assert_eq!(count_shared(&updated.graph.tiles, &floor.graph.tiles), tiles.len() - changed_graph_count);

        let updated_navmesh = Navmesh::new(&updated, &no_water, Some(&navmesh));
        assert_eq!(updated_navmesh.chunks, Navmesh::new(&rebuilt, &no_water, None).chunks);
        let shared_count = count_shared(&updated_navmesh.chunks, &navmesh.chunks);
        assert!((4..navmesh.chunks.len()).contains(&shared_count), "{shared_count}");
        (floor, navmesh) = (updated, updated_navmesh);
    }

    let (chunk, _) = collider.iter().next().unwrap();
    collider.replace(chunk, Arc::default());
    assert!(compute_floor(&collider, Some(&floor)).spots() == compute_floor(&collider, None).spots());
}

#[test]
fn spawn_column_is_unaffected_by_the_error_of_a_collider() {
    let entrance = vec3(0.08, 0.4, -0.26);
    let spawn_points = [0.0, 0.05, -0.05].map(|error| {
        let mut mesh = create_terrain(1);
        for (index, vertex) in mesh.vertices.iter_mut().enumerate() {
            vertex.position[1] = 0.3 * vertex.position[0] + error * (index % 2) as f32;
        }
        Floor::new(&mesh, &get_default_walker(), entrance, &[]).unwrap().spawn_point().unwrap()
    });
    // The column nearest to `entrance`, at a pitch of 0.175 m.
    assert!(spawn_points.iter().all(|point| point.xz() == glam::vec2(0.0, -0.175)), "{spawn_points:?}");
}
