//! Detachment on synthetic fields, on both backends.

use std::sync::Arc;

use glam::{IVec3, Vec3};

use super::{create_pipeline, create_small_recipe, run_step};
use crate::{
    Blueprint, Field,
    blueprint::{Phase, Step},
    gpu::ids::{BufferId, TextureId},
    math::{iterate_lattice, noise::hash_u32},
    reference,
};

/// A cube of `side`³ samples of `value`, enclosed by two layers of rock.
fn create_enclosed_field(side: i32, value: impl Fn(IVec3) -> f32) -> Field {
    let sample_cell =
        |cell: IVec3| if cell.min_element() < 2 || cell.max_element() > side - 3 { 1.0 } else { value(cell) };
    let values: Vec<f32> = iterate_lattice(IVec3::ZERO, IVec3::splat(side - 1)).map(sample_cell).collect();
    Field::from_samples([side as u32; 3], 1.0, &values).unwrap()
}

/// The field after both phases. The shaders must give the same bits as the reference.
fn run_detachment(mut field: Field, anchor: IVec3) -> Field {
    let mut blueprint = Blueprint::new(&create_small_recipe(1)).unwrap();
    let inputs = Arc::get_mut(&mut blueprint.inputs).unwrap();
    inputs.bricks = field.bricks.clone();
    inputs.final_bricks = field.bricks.clone();
    inputs.anchor_cells = vec![anchor];
    let mut pipeline = create_pipeline();
    pipeline.start(blueprint.clone()).unwrap();
    pipeline.context.recorder.resources.upload_atlas(TextureId::Finished, field.distance.iter()).unwrap();
    pipeline
        .context
        .recorder
        .resources
        .upload_buffer(BufferId::FinalNeighbours, &field.build_neighbour_table())
        .unwrap();
    pipeline.context.recorder.resources.submit_uploads();
    for phase in [Phase::Air, Phase::Rock] {
        run_step(&mut pipeline, &blueprint, Step::Detach(phase));
        reference::detach::invert_detached_components(&[anchor], phase, &mut field);
        let resources = &pipeline.context.recorder.resources;
        assert!(
            resources.read_atlas(TextureId::Finished, field.bricks.len()).unwrap() == field.distance,
            "{phase:?}"
        );
        let neighbours = resources.read_buffer::<[crate::field::bricks::BrickRef; 27]>(
            BufferId::FinalNeighbours,
            field.bricks.len(),
        );
        assert!(neighbours.unwrap() == field.build_neighbour_table(), "{phase:?}");
    }
    field
}

fn is_closed_cave(field: &Field) -> bool {
    crate::mesh::marching_cubes::extract_isosurface(field).audit().is_closed_cave()
}

#[test]
fn helix_is_kept_while_attached_and_removed_when_cut() {
    // A helix of rock, about 2,500 samples long, that rises from the floor of an empty box.
    let sample_helix = |cell: IVec3| {
        let position = cell.as_vec3() - Vec3::new(48.0, 0.0, 48.0);
        let height_offset = (position.y - 6.0 * position.z.atan2(position.x) / std::f32::consts::TAU + 3.0)
            .rem_euclid(6.0)
            - 3.0;
        if cell.y > 88 { -1.0 } else { 1.6 - height_offset.hypot(position.with_y(0.0).length() - 30.0) }
    };
    let anchor = IVec3::splat(48);
    let top = IVec3::new(78, 84, 48);
    let attached = create_enclosed_field(96, sample_helix);
    assert!(
        run_detachment(attached.clone(), anchor).distance == attached.distance && attached.sample(top) > 0.0
    );
    let cut = run_detachment(
        create_enclosed_field(96, |cell| if cell.y == 12 { -1.0 } else { sample_helix(cell) }),
        anchor,
    );
    assert!(cut.sample(top) < 0.0 && cut.sample(top.with_y(6)) > 0.0 && is_closed_cave(&cut));
}

#[test]
fn nested_shells_with_skipped_bricks_are_removed() {
    // From the centre outwards: rock, enclosed air, detached rock, the cave, host rock.
    let distance_from_centre = |cell: IVec3| cell.as_vec3().distance(Vec3::splat(68.0));
    let shells = create_enclosed_field(136, |cell| {
        if (14.0..38.0).contains(&distance_from_centre(cell)) || distance_from_centre(cell) > 60.0 {
            -1.0
        } else {
            1.0
        }
    });
    // Regression range.
    assert!(shells.region_air.len() > 3, "the shells must be thick enough to hold skipped bricks");
    let emptied = run_detachment(shells, IVec3::splat(12));
    assert!(
        iterate_lattice(IVec3::splat(2), IVec3::splat(133)).step_by(7).all(|cell| emptied.sample(cell) < 0.0)
    );
    assert!(is_closed_cave(&emptied));
}

#[test]
fn detachment_reduces_white_noise_to_one_surface() {
    for (seed, air_percent) in [(1, 18), (2, 30), (3, 50), (4, 68), (5, 85)] {
        let anchor = IVec3::splat(20);
        let is_air = |cell: IVec3| {
            cell.distance_squared(anchor) < 9
                || hash_u32(cell.dot(IVec3::new(1, 64, 4096)) as u32 + (seed << 20)) % 100 < air_percent
        };
        let noisy = create_enclosed_field(40, |cell| if is_air(cell) { -1.0 } else { 1.0 });
        assert!(!is_closed_cave(&noisy));
        assert!(is_closed_cave(&run_detachment(noisy, anchor)), "{air_percent}% air");
    }
}
