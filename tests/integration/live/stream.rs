//! `CaveStream` as an engine plugin uses it, on both backends.

use std::{collections::HashMap, sync::Arc, time::Duration};

use speleo::{
    Backend, Cave, ChunkedMesh, Error, Generator, Mesh, Preset, Recipe,
    glam::{DVec3, IVec3, Quat, Vec3},
    live::{CaveStream, ChunkData, EditCommand, EditId, Layer, StreamReleaser},
    recipe::{Boundary, Edit, InputFiles},
};

use super::{
    stream_support::{BACKENDS, Engine, create_coarse_recipe},
    support::assert_same_surface,
};

fn generate_cave(backend: Backend, recipe: &Recipe) -> Cave {
    let stored_recipe = Recipe::from_toml(&recipe.to_toml()).unwrap();
    Generator::new(backend).unwrap().generate(&stored_recipe).unwrap()
}

#[track_caller]
fn assert_replay_matches(engine: &Engine, backend: Backend) {
    let (rock, cave) = (engine.get_rock(), generate_cave(backend, &engine.stream.recipe()));
    assert_same_surface(&rock, cave.mesh().unwrap());
    // The CPU applies a brush with the same code in place and in a generation.
    assert!(backend != Backend::Cpu || rock == *cave.mesh().unwrap());
}

fn to_map(chunks: &ChunkedMesh) -> HashMap<IVec3, Arc<Mesh>> {
    chunks.iter().map(|(chunk, mesh)| (chunk, mesh.clone())).collect()
}

fn create_box_edit(centre: Vec3, size: Vec3) -> Edit {
    Edit::cuboid(centre, size, Quat::IDENTITY)
}

#[test]
fn every_layer_and_marker_of_a_playable_cave_matches_the_generator() {
    for backend in BACKENDS {
        let mut recipe = create_coarse_recipe(1);
        recipe.playable = true;
        let mut engine = Engine::new(backend, recipe.clone());
        engine.change_settings(|settings| settings.navmesh = true);
        assert_eq!(engine.run_until_idle().ready_regions, [IVec3::ZERO]);
        let cave = generate_cave(backend, &recipe);
        assert!(engine.get_rock() == *cave.mesh().unwrap());
        for (layer, chunks) in [
            (Layer::Collider, cave.collider_chunks()),
            (Layer::Water, cave.water_chunks()),
            (Layer::Decor, cave.decor_chunks()),
        ] {
            let meshes = engine.get_meshes(layer);
            assert!(!meshes.is_empty() && meshes == to_map(chunks.unwrap()), "{layer:?}");
        }
        let navmesh_chunks = &cave.navmesh().unwrap().chunks;
        let count_navmesh_chunks =
            |engine: &Engine| engine.chunks.keys().filter(|key| key.layer == Layer::Navmesh).count();
        assert!(!navmesh_chunks.is_empty() && count_navmesh_chunks(&engine) == navmesh_chunks.len());
        assert!(
            navmesh_chunks
                .iter()
                .all(|chunk| engine.chunks.values().any(|data| *data == ChunkData::Navmesh(chunk.clone())))
        );
        let markers = engine.markers[&IVec3::ZERO].clone();
        assert_eq!(markers[..], cave.list_markers().unwrap());
        assert_eq!((markers[0].kind(), Some(markers[0].position)), ("entrance", cave.spawn_point().unwrap()));
        let region = engine.stream.region(IVec3::ZERO).unwrap();
        assert_eq!(region.spawn_marker(), Some(&markers[0]));
        assert_eq!(region.routes(), Some(&cave.walk().unwrap().routes[..]));
        let (_, floor) =
            engine.stream.cast((markers[0].position + Vec3::Y).as_dvec3(), Vec3::NEG_Y, 3.0, 0.0).unwrap();
        assert!((floor.distance - 1.0).abs() < 0.5, "{floor:?}");

        let initial_faults = engine.faults.clone();
        let wall =
            engine.stream.edit(create_box_edit(Vec3::X * 2.0, Vec3::new(2.0, 17.0, 26.0)).added()).unwrap();
        let changes = engine.run_until_idle();
        assert!(
            changes.ready_regions.is_empty() && changes.chunks.iter().any(|key| key.layer == Layer::Navmesh)
        );
        assert_ne!(engine.faults, initial_faults);
        let region = engine.stream.region(IVec3::ZERO).unwrap();
        assert!(region.markers == markers && region.routes().is_some());
        engine.stream.remove_edit(wall).unwrap();
        engine.change_settings(|settings| (settings.navmesh, settings.collider) = (false, false));
        engine.run_until_idle();
        assert_eq!(engine.faults, initial_faults);
        assert_eq!((count_navmesh_chunks(&engine), engine.get_meshes(Layer::Collider).len()), (0, 0));
    }
}

#[test]
fn material_is_sent_for_each_generation_and_appearance_and_not_for_edits() {
    let mut recipe = create_coarse_recipe(3);
    let mut engine = Engine::new(Backend::Gpu, recipe.clone());
    let [first] = engine.run_until_idle().materials.try_into().unwrap();
    assert_eq!(
        first.rock,
        speleo::material::MaterialData::new(&generate_cave(Backend::Gpu, &recipe)).unwrap().rock
    );

    recipe.set("appearance.palette", "ice").unwrap();
    engine.stream.set_recipe(recipe.clone(), InputFiles::default()).unwrap();
    let changes = engine.run_until_idle();
    assert!(changes.chunks.is_empty() && changes.materials.len() == 1);
    assert_eq!(changes.materials[0].palette, recipe.appearance.resolve());
    assert!(Arc::ptr_eq(&changes.materials[0].user_textures, &first.user_textures));

    engine.stream.edit(Edit::sphere(Vec3::ZERO, 3.0)).unwrap();
    let changes = engine.run_until_idle();
    assert!(!changes.chunks.is_empty() && changes.materials.is_empty());

    recipe.seed += 1;
    engine.stream.set_recipe(recipe, InputFiles::default()).unwrap();
    let [last] = engine.run_until_idle().materials.try_into().unwrap();
    assert_ne!(last.bed_profile, first.bed_profile);
}

#[test]
fn removing_any_edit_rebuilds_only_its_chunks_and_matches_the_recipe_without_it() {
    for backend in BACKENDS {
        let mut recipe = create_coarse_recipe(2);
        recipe.surface.refinement = 1;
        let unedited_cave = generate_cave(backend, &recipe);
        let vertices = &unedited_cave.mesh().unwrap().vertices;
        let wall_point = vertices
            .iter()
            .map(|vertex| Vec3::from(vertex.position))
            .min_by(|a, b| a.x.total_cmp(&b.x))
            .unwrap();
        recipe.edits.push(Edit::sphere(wall_point, 1.5));
        let mut engine = Engine::new(backend, recipe);
        engine.change_settings(|settings| settings.removes_detached_rock = false);
        assert_eq!(engine.run_until_idle().ready_regions, [IVec3::ZERO]);
        assert!(!engine.stream.region(IVec3::ZERO).unwrap().snapshot.is_rock(wall_point));

        let ids = [
            Edit::sphere(wall_point + Vec3::Y, 1.2).added(),
            Edit::capsule(wall_point, wall_point + Vec3::new(1.0, 2.0, 1.0), 0.8),
            // A sealed cavity, in a chunk that has no other surface.
            Edit::sphere(Vec3::new(17.0, 6.5, 10.0), 0.7),
        ]
        .map(|edit| engine.stream.edit(edit).unwrap());
        engine.run_until_idle();
        // The first id is that of the stored edit.
        engine.stream.remove_edit(EditId(0)).unwrap();
        let changes = engine.run_until_idle();
        let rock_chunks = Vec::from_iter(changes.chunks.iter().filter(|key| key.layer == Layer::Rock));
        assert!(changes.ready_regions.is_empty() && !rock_chunks.is_empty());
        assert!(rock_chunks.iter().all(|key| key.chunk.x < 0), "{rock_chunks:?}");
        assert_replay_matches(&engine, backend);

        for id in ids {
            engine.stream.remove_edit(id).unwrap();
        }
        engine.run_until_idle();
        assert!(engine.get_rock() == *unedited_cave.mesh().unwrap());
        assert!(engine.get_meshes(Layer::Collider) == to_map(unedited_cave.collider_chunks().unwrap()));
        assert!(engine.stream.remove_edit(ids[0]).unwrap_err().to_string().contains("`id`"));
    }
}

#[test]
fn a_supersampled_cave_is_remeshed_on_the_cpu_as_in_a_replay() {
    let mut recipe = create_coarse_recipe(5);
    (recipe.size, recipe.surface.supersample) = ([20.0, 13.0, 18.0], 2);
    let mut engine = Engine::new(Backend::Cpu, recipe);
    engine.change_settings(|settings| settings.collider = false);
    engine.stream.edit(Edit::capsule(Vec3::new(-9.0, 3.0, -6.0), Vec3::new(9.0, -4.0, 7.0), 0.8)).unwrap();
    engine.run_until_idle();
    assert_replay_matches(&engine, Backend::Cpu);
}

#[test]
fn detached_rock_is_handed_over_and_stays_removed_in_a_replay_and_on_a_peer() {
    let centre = Vec3::splat(0.2);
    let mut recipe = create_coarse_recipe(3);
    // A slanted pillar across a sealed cavity, and a floating sphere that a stored dig touches.
    let (axis, sphere_centre) = (Vec3::new(0.3, 1.0, 0.2), centre + Vec3::new(2.8, -2.0, -2.8));
    recipe.edits = vec![
        create_box_edit(centre, Vec3::splat(14.0)).added(),
        create_box_edit(centre, Vec3::splat(10.0)),
        Edit::capsule(centre - 6.0 * axis, centre + 6.0 * axis, 1.0).added(),
        Edit::sphere(sphere_centre, 1.0).added(),
        Edit::sphere(sphere_centre + Vec3::Y, 0.6),
    ];
    let cuts = [2.5, -2.5].map(|height| create_box_edit(centre + height * axis, Vec3::new(3.5, 1.0, 3.5)));
    for backend in BACKENDS {
        let mut engine = Engine::new(backend, recipe.clone());
        engine.stream.edit(cuts[0].clone()).unwrap();
        assert!(engine.run_until_idle().debris.is_empty());
        let rock_before = engine.get_rock();

        let dig = engine.stream.edit(cuts[1].clone()).unwrap();
        // This edit follows the removal however the two are batched, so its rock stays.
        let filler = engine.stream.edit(Edit::sphere(centre + axis, 0.6).added()).unwrap();
        let changes = engine.run_until_idle();
        let [debris] = &changes.debris[..] else { panic!("expected 1 piece, got {}", changes.debris.len()) };
        let audit = debris.mesh.audit();
        assert!(audit.is_manifold() && audit.open_edges == 0 && audit.surfaces == 1, "{audit:?}");
        // A cylinder with a radius of 1 m, between planes 4 m apart.
        let expected_volume = std::f32::consts::PI * 4.0 * axis.length();
        for volume in [debris.volume, audit.volume.abs() as f32] {
            assert!((volume / expected_volume - 1.0).abs() < 0.2, "{volume} m³");
        }
        assert!(debris.centre.distance(centre) < 0.3, "{}", debris.centre);
        assert!(
            debris
                .mesh
                .vertices
                .iter()
                .all(|vertex| Vec3::from(vertex.position).dot(vertex.normal.into()) > 0.0)
        );
        let snapshot = &engine.stream.region(IVec3::ZERO).unwrap().snapshot;
        assert_eq!(
            [centre - axis, centre + axis, sphere_centre].map(|point| snapshot.is_rock(point)),
            [false, true, true]
        );
        assert_replay_matches(&engine, backend);

        if backend == Backend::Cpu {
            let mut peer = Engine::new(backend, recipe.clone());
            for command in &engine.stream.list_commands()[recipe.edits.len()..] {
                peer.stream.apply_command(EditCommand::from_bytes(&command.to_bytes()).unwrap()).unwrap();
            }
            assert!(peer.run_until_idle().debris.is_empty() && peer.get_rock() == engine.get_rock());
        }

        engine.stream.remove_edit(dig).unwrap();
        engine.stream.remove_edit(filler).unwrap();
        engine.run_until_idle();
        assert!(
            engine.get_rock() == rock_before && engine.stream.recipe().edits.len() == recipe.edits.len() + 1
        );
    }
}

#[test]
fn a_recipe_that_is_invalid_or_fails_keeps_the_old_cave_editable() {
    // `Auto` opens a device of its own.
    for backend in [Backend::Cpu, Backend::Auto] {
        let mut engine = Engine::new(backend, create_coarse_recipe(1));
        engine.stream.edit(Edit::sphere(Vec3::ZERO, 1.0)).unwrap();
        engine.run_until_idle();
        let recipe = engine.stream.recipe();

        let mut bad_recipe = Recipe::preset(Preset::System);
        bad_recipe.voxel_size = -1.0;
        assert!(engine.stream.set_recipe(bad_recipe.clone(), InputFiles::default()).is_err());
        bad_recipe.voxel_size = 0.03;
        engine.stream.set_recipe(bad_recipe, InputFiles::default()).unwrap();
        let changes = engine.collect_changes();
        assert!(
            matches!(changes.errors[..], [Error::TooLarge(_)]) && changes.chunks.is_empty(),
            "{changes:?}"
        );
        assert_eq!(engine.stream.recipe(), recipe);
        let version = engine.stream.recipe_version();
        assert_eq!(engine.stream.region(IVec3::ZERO).unwrap().recipe_version, version);
        engine.stream.edit(Edit::sphere(Vec3::X * 5.0, 2.0).added()).unwrap();
        engine.stream.edit(Edit::sphere(Vec3::X * 5.0, 1.0)).unwrap();
        let changes = engine.run_until_idle();
        assert!(changes.ready_regions.is_empty() && !changes.chunks.is_empty());

        // Only the last of several recipes is delivered.
        for seed in 2..5 {
            engine.stream.set_recipe(create_coarse_recipe(seed), InputFiles::default()).unwrap();
        }
        assert_eq!(engine.run_until_idle().ready_regions, [IVec3::ZERO]);
        assert_ne!(engine.stream.recipe_version(), version);
        assert_eq!(engine.stream.region(IVec3::ZERO).unwrap().recipe_version, engine.stream.recipe_version());
        assert_replay_matches(&engine, backend);
    }
}

#[test]
fn an_endless_cave_follows_the_focus_and_keeps_its_edits() {
    for backend in BACKENDS {
        let mut recipe = create_coarse_recipe(1);
        (recipe.boundary, recipe.size) = (Boundary::Endless, [36.0, 16.0, 36.0]);
        let mut engine = Engine::new(backend, recipe.clone());
        engine.run_until_idle();
        let region = IVec3::new(1600, 0, -3);
        engine.stream.edit(Edit::sphere(Vec3::ZERO, 3.0).added().in_region(region)).unwrap();
        let position = recipe.region_offset(region) + DVec3::X * 0.001;
        engine.stream.edit_at(position, Edit::sphere(Vec3::ZERO, 1.5)).unwrap();
        assert_eq!(engine.stream.recipe().edits[1], Edit::sphere(Vec3::X * 0.001, 1.5).in_region(region));
        assert!(engine.stream.locate(position).is_none());
        assert!(engine.run_until_idle().chunks.is_empty());

        engine.stream.follow(recipe.region_offset(region));
        assert_eq!(engine.run_until_idle().ready_regions, [region]);
        assert_eq!(engine.offsets, HashMap::from([(region, recipe.region_offset(region))]));
        let (located_region, local_position) = engine.stream.locate(position).unwrap();
        assert_eq!((located_region.coordinate, local_position), (region, Vec3::X * 0.001));
        let mut expected_recipe = Recipe::clone(&engine.stream.recipe());
        expected_recipe.region = region.into();
        assert_same_surface(&engine.get_rock(), generate_cave(backend, &expected_recipe).mesh().unwrap());
    }
}

#[test]
fn distant_chunks_are_simplified_with_no_cracks() {
    let count_triangles = |engine: &Engine| {
        engine.get_meshes(Layer::Rock).values().map(|mesh| mesh.triangles.len()).sum::<usize>()
    };
    let mut engine = Engine::new(Backend::Cpu, create_coarse_recipe(1));
    engine.stream.follow(DVec3::new(-20.0, 4.0, 4.0));
    engine.run_until_idle();
    let (full_chunks, full_count) = (engine.get_meshes(Layer::Rock), count_triangles(&engine));

    engine.change_settings(|settings| settings.lod_distance = 4.1);
    assert!(engine.run_until_idle().chunks.iter().all(|key| key.layer == Layer::Rock));
    let chunks = engine.get_meshes(Layer::Rock);
    assert!(count_triangles(&engine) < full_count * 3 / 4, "{} of {full_count}", count_triangles(&engine));
    assert!(chunks.iter().any(|(chunk, mesh)| Arc::ptr_eq(mesh, &full_chunks[chunk])));
    // In a surface with no crack, each directed edge has an opposite one.
    let mut edge_balances: HashMap<[[u32; 3]; 2], i32> = HashMap::new();
    for mesh in chunks.values() {
        for triangle in &mesh.triangles {
            let [a, b, c] = triangle.map(|index| mesh.vertices[index as usize].position.map(f32::to_bits));
            for (from, to) in [(a, b), (b, c), (c, a)] {
                *edge_balances.entry([from.min(to), from.max(to)]).or_default() +=
                    if from < to { 1 } else { -1 };
            }
        }
    }
    assert!(edge_balances.values().all(|&balance| balance == 0));

    // The nearest chunks cross the first threshold, and stay within the hysteresis.
    engine.stream.follow(DVec3::new(-20.3, 4.0, 4.0));
    assert!(engine.run_until_idle().chunks.is_empty());
    engine.change_settings(|settings| settings.lod_distance = f32::INFINITY);
    engine.run_until_idle();
    assert!(engine.get_meshes(Layer::Rock) == full_chunks);
}

#[test]
fn dropping_a_stream_during_generation_releases_its_data() {
    fn assert_thread_safe<T: Send + Sync>() {}
    assert_thread_safe::<CaveStream>();
    for backend in BACKENDS {
        let mut engine = Engine::new(backend, create_coarse_recipe(1));
        engine.run_until_idle();
        let cave = Arc::downgrade(&engine.stream.region(IVec3::ZERO).unwrap().cave);
        engine.stream.set_recipe(Recipe::preset(Preset::Game), InputFiles::default()).unwrap();
        let recipe = Arc::downgrade(&engine.stream.recipe());
        engine.change_settings(|settings| settings.budget = Duration::ZERO);
        for _ in 0..20 {
            assert_eq!(engine.stream.poll().count(), 0);
            std::thread::sleep(Duration::from_millis(5));
        }
        assert!(engine.stream.is_busy());
        if backend == Backend::Gpu {
            engine.stream.stop();
            while !engine.stream.is_stopped() {
                std::thread::sleep(Duration::from_millis(2));
            }
            assert!(!engine.stream.is_busy());
        }
        drop(engine);
        assert_eq!((cave.strong_count(), recipe.strong_count()), (0, 0));
    }
}

#[test]
fn a_released_stream_is_dropped_before_its_releaser() {
    for backend in BACKENDS {
        let releaser = StreamReleaser::new();
        let mut engine = Engine::new(backend, Recipe::preset(Preset::Game));
        let recipe = Arc::downgrade(&engine.stream.recipe());
        assert_eq!(engine.stream.poll().count(), 0);
        releaser.release(engine.stream);
        drop(releaser);
        assert_eq!(recipe.strong_count(), 0);
    }
}

#[test]
fn a_stopped_stream_rejects_recipes_and_edits() {
    let mut stream = Engine::new(Backend::Cpu, create_coarse_recipe(1)).stream;
    stream.stop();
    let results = [
        stream.set_recipe(create_coarse_recipe(2), InputFiles::default()),
        stream.edit(Edit::default()).map(drop),
        stream.apply_command(EditCommand::Append(EditId(0), Edit::default())),
    ];
    assert!(results.iter().all(|result| matches!(result, Err(Error::InvalidState(_)))), "{results:?}");
    assert_eq!(*stream.recipe(), create_coarse_recipe(1));
}

#[test]
fn separate_arrays_have_every_field_of_a_chunk() {
    let mut engine = Engine::new(Backend::Cpu, create_coarse_recipe(1));
    engine.run_until_idle();
    let mesh = engine.get_rock();
    let arrays = mesh.to_arrays();
    assert_eq!(arrays.indices.as_chunks(), (&mesh.triangles[..], &[][..]));
    assert!(!mesh.vertices.is_empty() && arrays.positions.len() == mesh.vertices.len());
    for (index, vertex) in mesh.vertices.iter().enumerate() {
        assert_eq!((arrays.positions[index], arrays.normals[index]), (vertex.position, vertex.normal));
        assert_eq!(
            (arrays.flow[index], arrays.surface[index], arrays.weights[index]),
            (vertex.flow, vertex.surface, vertex.weights)
        );
    }
}
