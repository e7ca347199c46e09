//! Request coalescing, previews, incremental regeneration and exports on the worker thread.

use super::support::{GPU, TIMEOUT, create_small_recipe, receive_updates};
use crate::{
    Blueprint, Cave, Recipe,
    formats::Output,
    viewer::{
        messages::{GenerationRequest, WorkerCommand, WorkerEvent},
        worker::Worker,
    },
};

fn send_request(worker: &Worker, request: GenerationRequest) {
    worker.send_command(WorkerCommand::Generate(Box::new(request))).unwrap();
}

fn has_run_pass(cave: &Cave, pass_name: &str) -> bool {
    cave.report().passes_ms.iter().any(|(name, _)| *name == pass_name)
}

#[test]
fn only_the_latest_request_is_generated_and_a_late_parameter_reruns_only_late_passes() {
    // The worker blocks after its first event until `blocker` is dropped, so the next five requests queue up.
    let (blocker, receiver) = std::sync::mpsc::sync_channel::<()>(0);
    let worker =
        Worker::spawn(&GPU, Blueprint::new(&create_small_recipe(1)).unwrap(), move || _ = receiver.recv());
    send_request(&worker, GenerationRequest::new(create_small_recipe(1)));
    worker.events.recv_timeout(TIMEOUT).unwrap();
    for seed in 2..=6 {
        send_request(&worker, GenerationRequest::new(create_small_recipe(seed)));
    }
    drop(blocker);
    let updates = receive_updates(&worker, &create_small_recipe(6));
    assert!(updates.iter().all(|update| update.scene.cave().recipe().seed == 6));
    let first_cave = updates.last().unwrap().scene.cave();
    if GPU.is_software() {
        let [preview, _] = &updates[..] else { panic!("expected 2 updates, got {}", updates.len()) };
        assert!(preview.is_preview);
        // Voxels 2.5 times larger give about 2.5² = 6.25 times fewer triangles. The bound is half of that.
        assert!(3 * preview.scene.cave().report().triangles < first_cave.report().triangles);
    }

    let mut modified_recipe = create_small_recipe(6);
    modified_recipe.retreat.strength /= 2.0;
    send_request(&worker, GenerationRequest::new(modified_recipe.clone()));
    let update = receive_updates(&worker, &modified_recipe).pop().unwrap();
    let second_cave = update.scene.cave();
    assert!(!update.has_new_layout && std::ptr::eq(second_cave.plan(), first_cave.plan()));
    assert!(has_run_pass(first_cave, "scallops"));
    assert!(!has_run_pass(second_cave, "scallops") && has_run_pass(second_cave, "mesh"));
}

#[test]
fn a_change_of_appearance_restyles_the_same_cave_and_reaches_exports() {
    let directory = tempfile::tempdir().unwrap();
    let mut recipe = Recipe { voxel_size: 0.5, playable: false, ..create_small_recipe(1) };
    let worker = Worker::spawn(&GPU, Blueprint::new(&recipe).unwrap(), || {});
    let request_scene = |recipe: &Recipe| {
        send_request(&worker, GenerationRequest::new(recipe.clone()));
        receive_updates(&worker, recipe).pop().unwrap().scene
    };
    let first_scene = request_scene(&recipe);
    recipe.set("appearance.palette", "ice").unwrap();
    let second_scene = request_scene(&recipe);
    assert!(std::ptr::eq(first_scene.cave(), second_scene.cave()) && first_scene.id != second_scene.id);

    let mut invalid_recipe = recipe.clone();
    invalid_recipe.appearance.walls_color_map = directory.path().join("missing.png");
    send_request(&worker, GenerationRequest::new(invalid_recipe));
    let event = worker.events.recv_timeout(TIMEOUT).unwrap();
    assert!(
        matches!(event, WorkerEvent::Generated(_, Err(error)) if error.to_string().contains("missing.png"))
    );
    assert_eq!(request_scene(&recipe).id, second_scene.id);

    let path = directory.path().join("a.glb");
    worker.send_command(WorkerCommand::Export(Output::new(&path).unwrap(), None)).unwrap();
    drop(worker);
    assert!(String::from_utf8_lossy(&std::fs::read(path).unwrap()).contains(r#"palette = \"ice\""#));
}

#[test]
fn export_uses_the_preceding_request_and_finishes_when_the_worker_is_dropped() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a.toml");
    let worker = Worker::spawn(&GPU, Blueprint::new(&create_small_recipe(1)).unwrap(), || {});
    send_request(&worker, GenerationRequest::new(create_small_recipe(1)));
    worker.send_command(WorkerCommand::Export(Output::new(&path).unwrap(), None)).unwrap();
    send_request(
        &worker,
        GenerationRequest { is_held: true, ..GenerationRequest::new(create_small_recipe(2)) },
    );
    drop(worker);
    assert_eq!(Recipe::open(path, None).unwrap(), create_small_recipe(1));
}
