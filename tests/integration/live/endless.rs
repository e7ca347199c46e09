//! Seams and streaming of an endless cave.

use std::collections::BTreeSet;

use speleo::{
    Blueprint, Mesh, Preset, Recipe,
    glam::{DVec3, IVec3, Vec3},
    gpu::Pipeline,
    live::{Event, Live, Region},
    recipe::{Boundary, Edit, Normals},
};

use super::support::{GPU, POSITION_TOLERANCE, create_live, run_until_idle};

/// In metres.
const REGION_WIDTH: f32 = 24.0;

fn create_endless_recipe(seed: u32) -> Recipe {
    let mut recipe = Recipe::preset(Preset::Game);
    recipe.seed = seed;
    recipe.size = [REGION_WIDTH, 14.0, 22.0];
    recipe.boundary = Boundary::Endless;
    recipe
}

fn generate_region_mesh(pipeline: &mut Pipeline, recipe: &Recipe, coordinate: IVec3) -> Mesh {
    let mut recipe = recipe.clone();
    recipe.region = coordinate.into();
    pipeline.generate(Blueprint::new(&recipe).unwrap()).unwrap().mesh().unwrap().clone()
}

/// The bits of the in-plane position and the normal of each vertex whose `axis` coordinate is `plane_offset`.
fn collect_seam_vertices(mesh: &Mesh, axis: usize, plane_offset: f32) -> BTreeSet<[[u32; 3]; 2]> {
    let seam_vertices = mesh.vertices.iter().filter(|vertex| vertex.position[axis] == plane_offset);
    seam_vertices
        .map(|vertex| {
            let mut position = vertex.position;
            position[axis] = 0.0;
            [position, vertex.normal].map(|vector| vector.map(f32::to_bits))
        })
        .collect()
}

fn list_loaded_x_coordinates(live: &Live) -> Vec<i32> {
    live.regions().map(|region| region.coordinate().x).collect()
}

#[test]
fn seams_are_bit_identical_on_all_six_faces_near_and_far_from_the_origin() {
    let mut pipeline = Pipeline::new(&GPU).unwrap();
    let mut refined_recipe = create_endless_recipe(2);
    refined_recipe.voxel_size = 0.3;
    refined_recipe.size = [29.0, 15.0, 27.0];
    refined_recipe.retreat.iterations = 3;
    refined_recipe.surface.refinement = 2;
    refined_recipe.surface.smoothing = 0.5;
    refined_recipe.surface.normals = Normals::Faces;
    let mut supersampled_recipe = create_endless_recipe(3);
    supersampled_recipe.surface.supersample = 2;
    // The last two regions are 100 km from the origin along every axis.
    for (mut recipe, coordinate) in [
        (create_endless_recipe(1), IVec3::ZERO),
        (refined_recipe, IVec3::new(3500, -7000, 3800)),
        (supersampled_recipe, IVec3::new(-4200, 7200, 4600)),
    ] {
        let half_size = recipe.region_size() / 2.0;
        recipe.edits.push(Edit::sphere(half_size * Vec3::new(1.0, 0.2, 1.0), 1.3).in_region(coordinate));
        let mesh = generate_region_mesh(&mut pipeline, &recipe, coordinate);
        let audit = mesh.audit();
        // One surface is the cave, which connects all six faces. The other is the edit.
        assert!(audit.is_manifold() && audit.surfaces == 2, "{audit:?}");
        let max_corner = mesh.vertices.iter().fold(Vec3::ZERO, |max, vertex| max.max(vertex.position.into()));
        assert!(max_corner.distance(half_size) < POSITION_TOLERANCE);

        let mut seam_indices = BTreeSet::new();
        for (axis, sign) in (0..3).flat_map(|axis| [(axis, -1), (axis, 1)]) {
            let neighbour_mesh =
                generate_region_mesh(&mut pipeline, &recipe, coordinate + IVec3::AXES[axis] * sign);
            let plane_offset = max_corner[axis] * sign as f32;
            let seam_vertices = collect_seam_vertices(&mesh, axis, plane_offset);
            // Regression range.
            assert!(seam_vertices.len() > 20);
            assert!(
                seam_vertices == collect_seam_vertices(&neighbour_mesh, axis, -plane_offset),
                "region {coordinate}, axis {axis}, sign {sign}"
            );
            seam_indices.extend(
                (0..mesh.vertices.len()).filter(|&index| mesh.vertices[index].position[axis] == plane_offset),
            );
        }
        // A boundary loop has as many edges as vertices, so no edge is open away from the seams.
        assert_eq!(audit.open_edges, seam_indices.len());
    }
}

#[test]
fn streaming_keeps_the_nearest_regions_under_the_memory_cap_and_edits_cross_seams() {
    let mut live = create_live(&GPU, &create_endless_recipe(4));
    live.settings.reach = 5.0;
    live.follow(DVec3::X * 10.0);
    run_until_idle(&GPU, &mut live).unwrap();
    assert_eq!(list_loaded_x_coordinates(&live), [0, 1]);

    live.edit(Edit::capsule(Vec3::new(9.0, 5.0, -8.0), Vec3::new(15.0, 5.0, -8.0), 0.8)).unwrap();
    run_until_idle(&GPU, &mut live).unwrap();
    let [left_mesh, right_mesh] =
        [IVec3::ZERO, IVec3::X].map(|coordinate| live.region(coordinate).unwrap().snapshot().unwrap().mesh());
    let half_width = REGION_WIDTH / 2.0;
    assert!(
        collect_seam_vertices(&left_mesh, 0, half_width)
            == collect_seam_vertices(&right_mesh, 0, -half_width)
    );
    // The capsule ends at x = 15.8 m, which is 5.8 m from the ray's origin. The bound allows 0.1 m for meshing.
    let (region, hit) = live.cast(DVec3::new(10.0, 5.0, -8.0), Vec3::X, 99.0, 0.0).unwrap();
    assert!(region.coordinate() == IVec3::X && hit.distance > 5.7);

    let memory_cap = 4 * live.regions().map(Region::memory_bytes).max().unwrap();
    live.settings.reach = 30.0;
    live.settings.memory_cap = memory_cap;
    for region_x in 1..=3 {
        live.follow(DVec3::X * f64::from(REGION_WIDTH) * f64::from(region_x));
        let events = run_until_idle(&GPU, &mut live).unwrap();
        assert!(live.regions().map(Region::memory_bytes).sum::<u64>() <= memory_cap);
        let loaded_x_coordinates = list_loaded_x_coordinates(&live);
        assert!(loaded_x_coordinates.contains(&region_x) && loaded_x_coordinates.len() > 1);
        assert!(region_x == 1 || events.iter().any(|event| matches!(event, Event::Unloaded(_))));
    }
}
