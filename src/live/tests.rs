//! The products of an edited region equal those that are built from its rock alone.

use std::{sync::Arc, time::Duration};

use glam::{IVec3, Vec3};

use super::{Event, Live};
use crate::{
    Cave, Preset, Recipe,
    gpu::Gpu,
    mesh::{GraftedCollider, MeshIndex},
    recipe::Edit,
};

pub(super) fn run_until_idle(gpu: &Gpu, live: &mut Live) -> Vec<Event> {
    let mut events = Vec::new();
    while live.is_busy() {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        events.extend(live.update(&mut encoder).unwrap());
        gpu.queue.submit([encoder.finish()]);
        std::thread::sleep(Duration::from_millis(2));
    }
    events
}

fn get_cave(live: &Live) -> Arc<Cave> {
    live.region(IVec3::ZERO).unwrap().cave().unwrap().clone()
}

#[test]
fn edits_update_only_nearby_chunks_and_give_the_products_of_a_new_cave() {
    let gpu = Gpu::open().unwrap();
    let recipe = Recipe { size: [40.0, 16.0, 32.0], ..Recipe::preset(Preset::Game) };
    let mut live = Live::new(&gpu, recipe).unwrap();
    live.settings.budget = Duration::from_secs(1);
    run_until_idle(&gpu, &mut live);
    let first_cave = get_cave(&live);

    let obstacle =
        *first_cave.get_cached_obstacles().iter().find(|obstacle| obstacle.tip_height > 0.0).unwrap();
    let origin = obstacle.tip() + Vec3::Y * 0.1;
    let (_, hit) = live.cast(origin.as_dvec3(), Vec3::NEG_Y, 1.0, 0.0).unwrap();
    assert!(hit.position.distance(obstacle.tip()) < 0.01, "{hit:?} on {obstacle:?}");

    let pool_bottoms = first_cave.pools().unwrap().iter().map(|pool| pool.position - Vec3::Y * pool.depth);
    let snapshot = live.region(IVec3::ZERO).unwrap().snapshot().unwrap().clone();
    let cast_from_stations = |has_stream: bool, direction: Vec3| -> Vec<Vec3> {
        let stations = first_cave.plan().stations.iter().filter(|station| station.stream == has_stream);
        let hits =
            stations.step_by(10).filter_map(|station| snapshot.ray_cast(station.position, direction, 20.0));
        hits.map(|hit| hit.position).take(2).collect()
    };
    let mut centres = vec![obstacle.root];
    let stream_floors = cast_from_stations(true, Vec3::NEG_Y);
    for centre in pool_bottoms.take(2).chain(stream_floors).chain(cast_from_stations(false, Vec3::Y)) {
        // A dig in the hole of an earlier one might change nothing.
        if centres.iter().all(|other| other.distance(centre) > 1.0) {
            centres.push(centre);
        }
    }
    assert!(centres.len() >= 5, "{centres:?}");
    let mut previous = first_cave.clone();
    for centre in centres {
        live.edit(Edit::sphere(centre, 1.0)).unwrap();
        let events = run_until_idle(&gpu, &mut live);
        assert_eq!(events[1], Event::Dressed(IVec3::ZERO), "{events:?}");
        assert_eq!(events.last(), Some(&Event::Verified(IVec3::ZERO)));

        let cave = get_cave(&live);
        let rock = Arc::new(MeshIndex::new(cave.get_rock_chunks().unwrap().clone(), None));
        let expected = Cave::from_index(cave.blueprint().clone(), cave.report().clone(), rock);
        assert_eq!(cave.pools().unwrap(), expected.pools().unwrap());
        assert!(cave.water().unwrap() == expected.water().unwrap(), "water after a dig at {centre}");
        assert!(cave.decor().unwrap() == expected.decor().unwrap(), "decor after a dig at {centre}");
        let rock_collider = &cave.get_rock_collider().unwrap().chunks;
        let expected_collider = GraftedCollider::new(rock_collider, expected.get_cached_obstacles(), None);
        assert!(*cave.collider().unwrap() == expected_collider.chunks.to_mesh());

        let chunk_size = rock_collider.chunk_size;
        for chunk in cave.decor_chunks().unwrap().list_changes(previous.decor_chunks().unwrap()) {
            let offset = (chunk.as_vec3() + 0.5) * chunk_size - centre;
            assert!(offset.with_y(0.0).abs().max_element() < chunk_size, "chunk {chunk}, dig at {centre}");
        }
        previous = cave;
    }
    // No cave keeps an earlier one alive.
    assert_eq!(Arc::strong_count(&first_cave), 1);
}
