//! Tests both backends' marching cubes against analytic geometry, as a shader and its CPU reference can share a bug.

use std::sync::{LazyLock, Mutex};

use proptest::{prelude::*, test_runner::RngSeed};
use speleo::{
    Backend, Field, Generator, Group, Mesh,
    glam::{IVec3, Vec3},
};

/// The maximum difference between the backends in a component of a position or a normal. Regression range.
const BACKEND_TOLERANCE: f32 = 1e-3;

static GENERATORS: LazyLock<Mutex<[Generator; 2]>> = LazyLock::new(|| {
    Mutex::new([Backend::Gpu, Backend::Cpu].map(|backend| Generator::new(backend).unwrap()))
});

fn sample_field(counts: [u32; 3], voxel_size: f32, sdf: impl Fn(IVec3) -> f32) -> Field {
    let [x, y, z] = counts.map(|count| count as i32);
    let values: Vec<f32> =
        (0..x * y * z).map(|index| sdf(IVec3::new(index % x, index / x % y, index / (x * y)))).collect();
    Field::from_samples(counts, voxel_size, &values).unwrap()
}

/// Returns the GPU's mesh, after asserting that the CPU reference matches it.
fn mesh_on_both_backends(field: &Field) -> Mesh {
    let [gpu, cpu] = GENERATORS.lock().unwrap().each_mut().map(|generator| generator.mesh(field).unwrap());
    assert!(gpu.triangles == cpu.triangles && gpu.groups == cpu.groups);
    for (gpu_vertex, cpu_vertex) in gpu.vertices.iter().zip(&cpu.vertices) {
        assert!(Vec3::from(gpu_vertex.position).abs_diff_eq(cpu_vertex.position.into(), BACKEND_TOLERANCE));
        assert!(Vec3::from(gpu_vertex.normal).abs_diff_eq(cpu_vertex.normal.into(), BACKEND_TOLERANCE));
    }
    gpu
}

#[test]
fn sphere_across_chunks_has_analytic_volume_area_and_normals() {
    let centre = Vec3::new(17.1, 16.3, 15.9);
    let radius = 12.0;
    let mesh = mesh_on_both_backends(&sample_field([70, 66, 65], 0.5, |cell| {
        (cell.as_vec3() * 0.5).distance(centre) - radius
    }));
    let audit = mesh.audit();
    let radius = f64::from(radius);
    assert!(audit.is_closed_cave(), "{audit:?}");
    // The tolerances on the volume, the area and the normals are regression ranges.
    assert!((audit.volume / (4.0 / 3.0 * std::f64::consts::PI * radius.powi(3)) - 1.0).abs() < 2e-3);
    assert!((audit.area / (4.0 * std::f64::consts::PI * radius.powi(2)) - 1.0).abs() < 2e-3);
    // Euler's formula for genus 0.
    assert_eq!(mesh.triangles.len(), 2 * mesh.vertices.len() - 4);
    for vertex in &mesh.vertices {
        assert!((centre - Vec3::from(vertex.position)).normalize().dot(vertex.normal.into()) > 0.9999);
    }
}

#[test]
fn solid_in_open_air_is_closed_and_faces_outwards() {
    let sphere =
        sample_field([70, 40, 70], 1.0, |cell| 9.0 - cell.as_vec3().distance(Vec3::new(35.2, 20.1, 33.7)));
    let audit = mesh_on_both_backends(&sphere).audit();
    assert!(audit.is_manifold() && audit.open_edges == 0 && audit.surfaces == 1, "{audit:?}");
    // 4/3 π 9³ = 3053.6, negative because the surface encloses rock. The tolerance is a regression range.
    assert!(
        (audit.volume / -3053.6 - 1.0).abs() < 0.01 && sphere.distance([2.0, 2.0, 2.0]) < 0.0,
        "{audit:?}"
    );
}

#[test]
fn all_256_cases_give_closed_surfaces() {
    // Each case is a block of 2³ samples in rock, and the blocks have every alignment with the brick boundaries.
    let field = sample_field([49, 4, 49], 1.0, |cell| {
        let (block, corner) = (cell / 3, cell % 3 - 1);
        let case = block.x + 16 * block.z;
        let is_air = corner.min_element() >= 0 && case >> corner.dot(IVec3::new(1, 2, 4)) & 1 == 1;
        if is_air { -1.0 } else { 1.0 }
    });
    let audit = mesh_on_both_backends(&field).audit();
    assert!(audit.is_manifold() && audit.open_edges == 0 && audit.volume > 0.0, "{audit:?}");
    // Air is disconnected only across a cube's body diagonal, so four cases have two surfaces and one has none.
    assert_eq!(audit.surfaces, 255 + 4);
}

#[test]
fn plane_through_samples_is_open_at_the_bounds_and_has_no_degenerate_triangle() {
    let audit = mesh_on_both_backends(&sample_field([33, 20, 41], 1.0, |cell| 8.0 - cell.y as f32)).audit();
    // The perimeter and the area of 32 × 40 cells.
    assert!(
        audit.is_manifold() && audit.open_edges == 2 * (32 + 40) && (audit.area - 32.0 * 40.0).abs() < 1e-3,
        "{audit:?}"
    );
}

#[test]
fn field_with_no_surface_has_an_empty_mesh() {
    for value in [1.0, -1.0, 0.0] {
        assert_eq!(mesh_on_both_backends(&sample_field([9, 9, 9], 1.0, |_| value)), Mesh::default());
    }
}

#[test]
fn triangles_are_grouped_by_the_material_of_their_samples() {
    let sphere = sample_field([50, 50, 50], 1.0, |cell| cell.as_vec3().distance(Vec3::splat(24.5)) - 22.0);
    let mesh = mesh_on_both_backends(&sphere.with_groups(|[x, _, _]| Group::ALL[x as usize / 10]));
    assert!(mesh.audit().is_closed_cave());
    for (index, group) in Group::ALL.into_iter().enumerate() {
        // The group's 10 samples along x, and one cell on each side.
        let x_range = 10.0 * index as f32 - 1.0..=10.0 * index as f32 + 10.0;
        // Regression range.
        assert!(mesh.group(group).len() > 1000);
        assert!(
            mesh.group(group)
                .as_flattened()
                .iter()
                .all(|&vertex| x_range.contains(&mesh.vertices[vertex as usize].position[0]))
        );
    }
}

fn get_field_error(counts: [u32; 3], voxel_size: f32, values: &[f32]) -> String {
    Field::from_samples(counts, voxel_size, values).unwrap_err().to_string()
}

#[test]
fn invalid_field_is_an_error_that_names_the_argument() {
    assert!(get_field_error([2, 2, 1], 1.0, &[0.0; 4]).contains("`counts`"));
    assert!(get_field_error([u32::MAX; 3], 1.0, &[]).contains("`counts`"));
    assert!(get_field_error([2; 3], 1.0, &[0.0; 7]).contains("8 samples"));
    assert!(get_field_error([2; 3], f32::NAN, &[0.0; 8]).contains("`voxel_size`"));
    assert!(get_field_error([2; 3], 1.0, &[f32::NAN; 8]).contains("NaN"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn random_samples_give_a_manifold(
        counts in [2u32..42, 2u32..42, 2u32..42],
        is_enclosed: bool,
        values in prop::collection::vec(prop_oneof![4 => -1.0f32..1.0, 1 => Just(0.0), 1 => Just(-1e-20)], 4099),
    ) {
        let max_cell = IVec3::from(counts.map(|count| count as i32 - 1));
        let field = sample_field(counts, 0.25, |cell| {
            let is_on_boundary = cell.min_element() == 0 || (max_cell - cell).min_element() == 0;
            let index = cell.dot(IVec3::new(1, 43, 1871)) as usize % values.len();
            if is_enclosed && is_on_boundary { 1.0 } else { values[index] }
        });
        let audit = mesh_on_both_backends(&field).audit();
        prop_assert!(audit.is_manifold() && (!is_enclosed || audit.open_edges == 0), "{audit:?}");
    }
}
