//! Preparation gives the same inputs on any pool, and selects every brick that a shape or a solid changes.

use glam::IVec3;

use super::Blueprint;
use crate::{
    Preset, Recipe,
    field::{
        BRICK_SIZE,
        brick_set::BrickBox,
        sdf::{
            shape::{LIP_BLEND, ShapeUnion},
            solid::CAVITY_GROUP,
        },
    },
    math::{iterate_lattice, random::Random},
    process::PROCESSES,
    recipe::{Stage, Style},
};

fn create_recipe(seed: u32, style: Style) -> Recipe {
    Recipe { seed, style, size: [40.0, 20.0, 32.0], voxel_size: 0.2, ..Recipe::preset(Preset::Showcase) }
}

#[test]
fn pass_inputs_do_not_depend_on_the_thread_count() {
    let [serial, parallel] = [1, 5].map(|thread_count| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
        pool.install(|| {
            let blueprint = Blueprint::new(&Recipe::preset(Preset::Game)).unwrap();
            blueprint.wait_until_prepared();
            blueprint.inputs
        })
    });
    assert!(serial.deposits.solids.len() > 20);
    assert!(*serial.deposits == *parallel.deposits && serial.work == parallel.work);
    assert!(serial.bricks.neighbours() == parallel.bricks.neighbours());
}

#[test]
fn neighbour_table_matches_brick_lookup() {
    let bricks = Blueprint::new(&create_recipe(1, Style::Labyrinth)).unwrap().inputs.bricks.clone();
    for (&brick, neighbours) in bricks.coordinates.iter().zip(bricks.neighbours()) {
        assert!(iterate_lattice(brick - 1, brick + 1).map(|other| bricks.find_brick(other)).eq(*neighbours));
    }
}

#[test]
fn a_brick_lists_every_shape_that_changes_its_samples() {
    for (seed, style) in [(1, Style::Caverns), (2, Style::Vertical)] {
        let inputs = Blueprint::new(&create_recipe(seed, style)).unwrap().inputs;
        let (grid, work) = (inputs.bricks.grid, &inputs.work);
        let list_members = |tasks: &std::ops::Range<usize>, slot: Option<usize>| -> Vec<usize> {
            let task = work.tasks[tasks.clone()].iter().find(|task| Some(task.slot as usize) == slot);
            task.into_iter().flat_map(|task| work.list_members(task)).collect()
        };
        let list_all_members = |tasks: &std::ops::Range<usize>| {
            let members = work.tasks[tasks.clone()].iter().flat_map(|task| work.list_members(task));
            members.clone().min().unwrap_or(1)..=members.max().unwrap_or(0)
        };
        let passages = list_all_members(&work.shapes);
        let forms: Vec<_> = work.forms.iter().map(list_all_members).collect();
        let all_bricks = BrickBox::from_cells(&grid, grid.min_cell, grid.max_cell);
        for (index, brick) in iterate_lattice(all_bricks.min, all_bricks.max).enumerate().step_by(3) {
            // The corners of a brick are the farthest from where it is tested.
            let mut random = Random::for_item(seed, index);
            let cell = BRICK_SIZE * (brick + IVec3::from([(); 3].map(|()| random.sample_index(2) as i32)));
            let slot = inputs.bricks.find_slot(brick);
            let compute_distance = |member: usize| {
                let shape = &inputs.shapes[member];
                shape.full_strength_distance(shape.get_relative_position(cell, grid.voxel_size))
            };
            let compute_union = |members: Vec<usize>| {
                let add_shape = |union: ShapeUnion, member: usize| {
                    union.add_shape(&inputs.shapes[member], compute_distance(member))
                };
                members
                    .into_iter()
                    .fold(ShapeUnion::EMPTY, add_shape)
                    .distance()
                    .clamp(-grid.truncation(), grid.band_width())
            };
            if !grid.contains(cell) {
                continue;
            }
            assert_eq!(
                compute_union(list_members(&work.shapes, slot)),
                compute_union(passages.clone().collect()),
                "{cell}"
            );
            for process in PROCESSES {
                let Some(carving) = process.carving else { continue };
                let rock_distance =
                    if carving.stage == Stage::Finish { grid.truncation() } else { grid.band_width() };
                for member in forms[process.id]
                    .clone()
                    .filter(|&member| compute_distance(member) < rock_distance + LIP_BLEND)
                {
                    assert!(
                        list_members(&work.forms[process.id], slot).contains(&member),
                        "{} at {cell}",
                        process.name
                    );
                }
            }
        }
    }
}

#[test]
fn only_processes_that_declare_cavities_subtract_solids() {
    let inputs = Blueprint::new(&Recipe::preset(Preset::Showcase)).unwrap().inputs;
    let cavities: Vec<_> =
        inputs.deposits.solids.iter().filter(|solid| solid.group == CAVITY_GROUP).collect();
    assert!(!cavities.is_empty());
    assert!(cavities.iter().all(|solid| PROCESSES[solid.process as usize].has_cavities));
}

#[test]
fn every_anchor_ray_starts_in_its_stored_brick() {
    for seed in 0..4 {
        let inputs = Blueprint::new(&create_recipe(seed, Style::Caverns)).unwrap().inputs;
        assert!(!inputs.deposits.anchor_rays.is_empty());
        for ray in inputs.deposits.anchor_rays.as_flattened() {
            assert_eq!(inputs.final_bricks.coordinates[ray.slot as usize], ray.cell >> BRICK_SIZE.ilog2());
        }
    }
}
