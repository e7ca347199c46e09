//! Edits that smooth and flatten: their effect, and their replay in place, by the pass and by the reference.

use std::time::Duration;

use glam::{IVec3, Quat, Vec3};

use super::{Live, Snapshot, tests::run_until_idle};
use crate::{
    Backend, Blueprint, Generator, Preset, Recipe,
    gpu::Gpu,
    math::iterate_lattice,
    recipe::{Boundary, Edit},
};

/// The height of the floor that [`create_recipe`] builds, which is between two layers of samples.
const FLOOR_HEIGHT: f32 = -1.1;
/// In metres. Regression range: the rounding of some tens of edits.
const REPLAY_TOLERANCE: f32 = 1e-5;

/// A cave with a level floor across its middle, and open air above that.
fn create_recipe() -> Recipe {
    let edits = vec![
        Edit::cuboid(Vec3::Y * (FLOOR_HEIGHT - 1.0), Vec3::new(14.0, 8.0, 14.0), Quat::IDENTITY).added(),
        Edit::cuboid(Vec3::Y * (FLOOR_HEIGHT + 2.5), Vec3::new(12.0, 5.0, 12.0), Quat::IDENTITY),
    ];
    Recipe { size: [16.0, 12.0, 16.0], edits, ..Recipe::preset(Preset::Plain) }
}

fn create_live(gpu: &Gpu, recipe: Recipe) -> Live {
    let mut live = Live::new(gpu, recipe).unwrap();
    live.settings.budget = Duration::from_secs(1);
    live.settings.dressing = false;
    run_until_idle(gpu, &mut live);
    live
}

fn set_edits(gpu: &Gpu, live: &mut Live, edits: &[Edit]) -> Snapshot {
    live.set_edits(&[&create_recipe().edits[..], edits].concat()).unwrap();
    run_until_idle(gpu, live);
    live.region(IVec3::ZERO).unwrap().snapshot().unwrap().clone()
}

/// The height of the surface above the floor of [`create_recipe`], in metres.
fn measure_height(snapshot: &Snapshot, x: f32, z: f32) -> f32 {
    snapshot.ray_cast(Vec3::new(x, 2.0, z), Vec3::NEG_Y, 10.0).unwrap().position.y - FLOOR_HEIGHT
}

#[test]
fn smoothing_keeps_a_plane_and_lowers_a_bump_and_flattening_gives_its_plane() {
    /// Vertices stay 2% of a voxel from the samples.
    const TOLERANCE: f32 = 0.006;

    let gpu = Gpu::open().unwrap();
    let mut live = create_live(&gpu, create_recipe());
    let centre = Vec3::Y * FLOOR_HEIGHT;
    let smoothing = Edit::sphere(centre, 3.0).smoothed();
    let snapshot = set_edits(&gpu, &mut live, std::slice::from_ref(&smoothing));
    // The filter's box is wider than the part of the field that is linear, but as much on one side as on the other.
    assert!(measure_height(&snapshot, 0.1, 0.1).abs() < 0.02);

    let mut edits =
        vec![Edit::sphere(centre, 0.6).added(), Edit::sphere(centre + Vec3::X * 4.5, 0.6).added()];
    let mut heights = Vec::new();
    for _ in 0..4 {
        let snapshot = set_edits(&gpu, &mut live, &edits);
        heights.push(measure_height(&snapshot, 0.01, 0.01));
        assert!(
            (measure_height(&snapshot, 4.51, 0.01) - 0.6).abs() < 0.03,
            "the bump outside the brush has changed"
        );
        edits.push(smoothing.clone());
    }
    assert!(
        heights.is_sorted_by(|a, b| a > b) && heights[1] < 0.7 * heights[0] && heights[3] > 0.0,
        "{heights:?}"
    );

    let normal = Vec3::new(0.3, 1.0, -0.2).normalize();
    let edits =
        [edits[0].clone(), Edit::sphere(centre - Vec3::X, 0.5), Edit::sphere(centre, 3.0).flattened(normal)];
    let snapshot = set_edits(&gpu, &mut live, &edits);
    for [x, z] in [[0.01, 0.01], [-1.01, 0.01], [0.6, 0.7], [0.3, -0.9]] {
        let expected = -0.3 * x + 0.2 * z;
        assert!((measure_height(&snapshot, x, z) - expected).abs() < TOLERANCE, "{x}, {z}");
    }
    assert!(measure_height(&snapshot, 3.3, 0.1).abs() < TOLERANCE);
}

#[test]
fn filters_give_the_same_field_in_place_after_removals_and_from_a_saved_recipe() {
    let gpu = Gpu::open().unwrap();
    let mut live = create_live(&gpu, create_recipe());
    let get_point = |x: f32| Vec3::new(x, FLOOR_HEIGHT, 0.3 * x);
    // Each smoothing carries the first bump's effect further, past the bricks of that edit.
    let mut edits = vec![Edit::capsule(get_point(-6.0), get_point(-5.0), 0.9).added()];
    for step in 0..9 {
        let point = get_point(step as f32 - 5.0);
        edits.extend([Edit::sphere(point, 2.5).smoothed(), Edit::sphere(point + Vec3::Z, 0.4)]);
    }
    edits.extend([
        Edit::capsule(get_point(0.0), get_point(5.0), 1.5).flattened(Vec3::new(0.2, 1.0, 0.1)),
        Edit::cuboid(Vec3::X * 7.0, Vec3::new(5.0, 4.0, 3.0), Quat::from_rotation_y(0.4)).smoothed(),
    ]);
    let mut generators = [Backend::Gpu, Backend::Cpu].map(|backend| Generator::new(backend).unwrap());
    for removed_index in [None, Some(0), Some(6), Some(17)] {
        removed_index.map(|index| edits.remove(index));
        let snapshot = set_edits(&gpu, &mut live, &edits);
        let saved_recipe = Recipe::from_toml(&live.recipe().to_toml()).unwrap();
        for generator in &mut generators[..if removed_index.is_none() { 2 } else { 1 }] {
            generator.generate(&saved_recipe).unwrap();
            let field = generator.field().unwrap();
            let cells = iterate_lattice(field.bricks.grid.min_cell, field.bricks.grid.max_cell);
            let error = cells
                .map(|cell| (field.sample(cell) - snapshot.field.sample(cell)).abs())
                .fold(0.0, f32::max);
            assert!(error < REPLAY_TOLERANCE, "{error} m after removing {removed_index:?}");
        }
        assert!(snapshot.mesh().audit().is_manifold());
    }
}

#[test]
fn filters_that_are_far_apart_share_a_batch() {
    let strokes =
        [-12.0, 0.0, 12.0].map(|x| std::iter::repeat_n(Edit::sphere(Vec3::X * x, 1.0).smoothed(), 5));
    let recipe = Recipe { edits: strokes.into_iter().flatten().collect(), ..Recipe::preset(Preset::Plain) };
    assert_eq!(Blueprint::new(&recipe).unwrap().inputs.edits.batches.len(), 5);
}

#[test]
fn two_regions_of_an_endless_cave_agree_on_the_samples_that_filters_overlap() {
    let mut recipe =
        Recipe { boundary: Boundary::Endless, size: [24.0, 16.0, 24.0], ..Recipe::preset(Preset::Plain) };
    let side = Vec3::X * 12.0;
    recipe.edits = vec![
        Edit::cuboid(side, Vec3::new(5.0, 2.0, 2.0), Quat::from_rotation_z(0.3)),
        Edit::sphere(side, 4.0).smoothed(),
        Edit::sphere(side, 4.0).smoothed(),
        Edit::sphere(side + Vec3::Z, 2.0).flattened(Vec3::Y),
    ];
    let mut generator = Generator::new(Backend::Gpu).unwrap();
    let [first, second] = [[0; 3], [1, 0, 0]].map(|region| {
        generator.generate(&Recipe { region, ..recipe.clone() }).unwrap();
        generator.field().unwrap()
    });
    let cells = iterate_lattice(IVec3::new(47, -16, -16), IVec3::new(49, 16, 16));
    assert!(cells.clone().any(|cell| first.sample(cell) < 0.0));
    assert!(cells.into_iter().all(|cell| first.sample(cell) == second.sample(cell - IVec3::X * 96)));
}
