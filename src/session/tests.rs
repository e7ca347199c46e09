//! The session's state transitions, with a mock executor in place of a device.

use std::sync::Arc;

use glam::Vec3;

use super::{Executor, GenerationSession};
use crate::{Blueprint, Cave, Error, Mesh, Preset, Recipe, Report, Result, recipe::Edit};

/// The limit that `Cave::mended` documents.
const MAX_REPAIR_ROUND_COUNT: u32 = 7;

/// Returns caves with an empty mesh, which always fail the playability check.
#[derive(Default)]
struct MockExecutor {
    /// The blueprint of each call.
    blueprints: Vec<Blueprint>,
    /// The index of the call that returns a device error.
    failing_call_index: Option<usize>,
}

impl Executor for MockExecutor {
    fn execute(
        &mut self,
        blueprint: Blueprint,
        is_superseded: &mut dyn FnMut() -> bool,
    ) -> Result<Option<Cave>> {
        let call_index = self.blueprints.len();
        self.blueprints.push(blueprint.clone());
        if self.failing_call_index == Some(call_index) {
            return Err(Error::device("mock failure"));
        }
        let report = Report::new(&blueprint, &[]);
        Ok((!is_superseded()).then(|| Cave::from_mesh(blueprint, report, Mesh::default())))
    }
}

fn create_session() -> GenerationSession<MockExecutor> {
    GenerationSession::new(MockExecutor::default())
}

fn create_recipe(seed: u32) -> Recipe {
    Recipe { seed, size: [20.0, 12.0, 16.0], voxel_size: 0.5, ..Recipe::preset(Preset::Plain) }
}

fn create_playable_recipe_with_edit() -> Recipe {
    Recipe { playable: true, edits: vec![Edit::sphere(Vec3::ZERO, 1.0)], ..create_recipe(1) }
}

fn shares_inputs(a: &Blueprint, b: &Blueprint) -> bool {
    Arc::ptr_eq(&a.inputs, &b.inputs)
}

/// The repair round and the number of applied edits of each blueprint that was executed.
fn list_rounds(session: &GenerationSession<MockExecutor>) -> Vec<(u32, usize)> {
    let inputs = session.executor.blueprints.iter().map(|blueprint| &blueprint.inputs);
    inputs.map(|inputs| (inputs.repair_state.round_count(), inputs.edit_count)).collect()
}

#[test]
fn preparation_reuses_the_last_blueprint_until_the_layout_changes() {
    let mut session = create_session();
    let mut recipe = create_recipe(1);
    let first = session.generate(&recipe).unwrap();
    recipe.export.collider_error *= 2.0;
    let second = session.generate(&recipe).unwrap();
    assert!(shares_inputs(first.blueprint(), second.blueprint()));
    assert_eq!(second.recipe(), &recipe);

    let third = session.generate(&create_recipe(2)).unwrap();
    assert!(!std::ptr::eq(third.plan(), second.plan()));
    assert_eq!(list_rounds(&session), [(0, 0); 3]);
}

#[test]
fn supplied_blueprint_keeps_its_preparation_time_until_it_is_built() {
    let recipe = create_recipe(1);
    let mut supplied = Blueprint::new(&recipe).unwrap();
    supplied.elapsed = std::time::Duration::from_hours(1000);
    let mut session = create_session();
    session.set_blueprint(supplied.clone());
    assert!(session.build_unless_superseded(supplied.clone(), &mut || true).unwrap().is_none());
    assert_eq!(session.prepare_unrepaired(&recipe).unwrap().elapsed, supplied.elapsed);

    session.build(supplied.clone()).unwrap();
    let revised = session.prepare_unrepaired(&recipe).unwrap();
    assert!(shares_inputs(&revised, &supplied));
    assert_ne!(revised.elapsed, supplied.elapsed);
}

#[test]
fn superseded_generation_returns_no_cave_and_its_preparation_is_reused() {
    let mut session = create_session();
    let mut recipe = create_recipe(1);
    let superseded = session.prepare_unrepaired(&recipe).unwrap();
    assert!(session.build_unless_superseded(superseded.clone(), &mut || true).unwrap().is_none());

    recipe.export.collider_error *= 2.0;
    let blueprint = session.prepare_unrepaired(&recipe).unwrap();
    let cave = session.build_unless_superseded(blueprint, &mut || false).unwrap().unwrap();
    assert!(shares_inputs(cave.blueprint(), &superseded));
    assert_eq!(cave.recipe(), &recipe);
}

#[test]
fn repair_runs_to_the_round_limit_without_edits_and_then_restores_them() {
    let mut session = create_session();
    let recipe = create_playable_recipe_with_edit();
    let cave = session.generate(&recipe).unwrap();
    let mut expected_rounds: Vec<_> = (0..=MAX_REPAIR_ROUND_COUNT).map(|round| (round, 0)).collect();
    expected_rounds.push((MAX_REPAIR_ROUND_COUNT, 1));
    assert_eq!(list_rounds(&session), expected_rounds);
    assert_eq!(cave.report().mendings, MAX_REPAIR_ROUND_COUNT);

    session.repair(cave).unwrap();
    assert_eq!(list_rounds(&session), expected_rounds, "a repaired cave is final");
    assert!(shares_inputs(&session.prepare_next(&recipe, None).unwrap(), &session.executor.blueprints[0]));
}

#[test]
fn pending_repair_precedes_the_recipe_and_only_repair_withholds_edits() {
    let mut session = create_session();
    let recipe = create_playable_recipe_with_edit();
    let first_round = session.prepare_next(&recipe, None).unwrap();
    assert_eq!(first_round.inputs.edit_count, 0);
    let repair = session.build(first_round).unwrap().mended().unwrap().unwrap();
    assert!(shares_inputs(&session.prepare_next(&recipe, Some(repair.clone())).unwrap(), &repair));
    assert_eq!(session.prepare_unrepaired(&recipe).unwrap().inputs.edit_count, 1);
}

#[test]
fn invalid_recipe_is_not_executed_and_keeps_the_last_blueprint() {
    let mut session = create_session();
    let recipe = create_recipe(1);
    let first = session.generate(&recipe).unwrap();
    let result = session.generate(&Recipe { voxel_size: -1.0, ..create_recipe(2) });
    assert!(matches!(result, Err(Error::InvalidValue { key, .. }) if key == "voxel_size"));
    assert_eq!(session.executor.blueprints.len(), 1);
    assert!(shares_inputs(session.generate(&recipe).unwrap().blueprint(), first.blueprint()));
}

#[test]
fn device_error_stops_repair_and_the_next_generation_starts_from_the_first_round() {
    let mut session = create_session();
    let recipe = create_playable_recipe_with_edit();
    session.executor.failing_call_index = Some(1);
    assert!(matches!(session.generate(&recipe), Err(Error::Device(_))));

    let blueprint = session.prepare_next(&recipe, None).unwrap();
    let cave = session.build(blueprint).unwrap();
    assert_eq!(list_rounds(&session), [(0, 0), (1, 0), (0, 0)]);
    assert!(shares_inputs(cave.blueprint(), &session.executor.blueprints[0]));
}
