//! In-place edits: their extent, their replay from a saved recipe, and detached rock.

use speleo::{
    Blueprint, Group, Mesh, Recipe,
    glam::{IVec3, Quat, Vec3},
    live::{DetachedComponent, Event, Live},
    recipe::Edit,
};

use super::support::{
    GPU, assert_same_surface, create_live, create_small_recipe, generate_mesh, get_snapshot, run_frame,
    run_until_idle,
};

/// An arbitrary vertex of `group`, if it has enough triangles.
fn find_surface_point(mesh: &Mesh, group: Group) -> Option<Vec3> {
    mesh.group(group).get(9).map(|triangle| Vec3::from(mesh.vertices[triangle[0] as usize].position))
}

/// Edits that remove and add rock at chunk corners, in solid rock, through the sides of the box and in each group.
fn create_edits(mesh: &Mesh) -> Vec<Edit> {
    let chunk_corners = [Vec3::ZERO, Vec3::new(8.0, 0.0, -8.0), Vec3::new(-8.0, 0.0, 8.0)];
    let mut edits: Vec<Edit> = chunk_corners.into_iter().map(|corner| Edit::sphere(corner, 1.0)).collect();
    let surface_points = Group::ALL.into_iter().filter_map(|group| find_surface_point(mesh, group));
    edits.extend(surface_points.map(|point| Edit::sphere(point, 0.6)));
    let wall_point = find_surface_point(mesh, Group::Walls).unwrap();
    edits.extend([
        Edit::capsule(Vec3::new(-20.0, 6.0, -10.0), Vec3::new(20.0, -7.0, 9.0), 0.7),
        Edit::cuboid(Vec3::ZERO, Vec3::new(1.0, 6.0, 0.75), Quat::IDENTITY).added(),
        Edit::cuboid(wall_point, Vec3::new(3.0, 1.0, 2.0), Quat::from_rotation_z(0.6)).added(),
        Edit::sphere(Vec3::new(500.0, 0.0, 0.0), 2.0),
    ]);
    edits
}

fn create_box_edit(centre: Vec3, size: Vec3) -> Edit {
    Edit::cuboid(centre, size, Quat::IDENTITY)
}

/// Returns the chunks that were remeshed, and the components that were detached.
fn apply_edits(
    live: &mut Live,
    edits: impl IntoIterator<Item = Edit>,
) -> (Vec<IVec3>, Vec<DetachedComponent>) {
    for edit in edits {
        live.edit(edit).unwrap();
    }
    let mut remeshed_chunks = Vec::new();
    let mut detached_components = Vec::new();
    for event in run_until_idle(&GPU, live).unwrap() {
        if let Event::Edited { chunks, loose, .. } = event {
            remeshed_chunks.extend(chunks);
            detached_components.extend(loose);
        }
    }
    (remeshed_chunks, detached_components)
}

#[test]
fn edits_change_only_the_reported_chunks_and_replay_to_the_same_surface() {
    let mut supersampled_recipe = create_small_recipe(5);
    supersampled_recipe.size = [20.0, 13.0, 18.0];
    supersampled_recipe.surface.supersample = 2;
    supersampled_recipe.surface.refinement = 1;
    let mut playable_recipe = create_small_recipe(6);
    playable_recipe.playable = true;
    for recipe in [create_small_recipe(4), supersampled_recipe, playable_recipe] {
        let mut live = create_live(&GPU, &recipe);
        live.settings.dressing = recipe.playable;
        run_until_idle(&GPU, &mut live).unwrap();
        live.settings.dressing = false;
        for edit in create_edits(&get_snapshot(&live).mesh()) {
            let previous_snapshot = get_snapshot(&live).clone();
            let (remeshed_chunks, _) = apply_edits(&mut live, [edit]);
            for (chunk, mesh) in get_snapshot(&live).chunks() {
                assert!(
                    remeshed_chunks.contains(&chunk) || previous_snapshot.chunk(chunk) == Some(mesh),
                    "{chunk}"
                );
            }
        }
        let snapshot = get_snapshot(&live);
        let mesh = snapshot.mesh();
        let audit = mesh.audit();
        assert!(audit.is_manifold() && audit.open_edges == 0, "{audit:?}");
        let gpu_mesh = live.region(IVec3::ZERO).unwrap().mesh();
        assert_eq!(gpu_mesh.triangle_count(), mesh.triangles.len());
        assert_eq!(gpu_mesh.read().unwrap().vertices.len(), mesh.vertices.len());
        assert!(!snapshot.is_rock(Vec3::new(8.0, 0.0, -8.0)) && snapshot.is_rock(Vec3::ZERO));
        assert_same_surface(&mesh, &generate_mesh(&Recipe::from_toml(&live.recipe().to_toml()).unwrap()));
    }
}

#[test]
fn removed_edit_is_reverted_in_place_unless_the_region_was_generated_with_it() {
    let mut recipe = create_small_recipe(4);
    recipe.voxel_size = 0.5;
    recipe.edits.push(Edit::sphere(Vec3::ZERO, 3.0).added());
    let mut live = create_live(&GPU, &recipe);
    run_until_idle(&GPU, &mut live).unwrap();
    apply_edits(&mut live, [Edit::sphere(Vec3::X, 2.0), Edit::sphere(Vec3::NEG_X, 1.5)]);
    for (index, is_regenerated) in [(1, false), (0, true)] {
        live.remove_edit(index).unwrap();
        let events = run_until_idle(&GPU, &mut live).unwrap();
        assert_eq!(events.contains(&Event::Drawable(IVec3::ZERO)), is_regenerated, "{events:?}");
        let mesh = get_snapshot(&live).mesh();
        assert_eq!(
            live.region(IVec3::ZERO).unwrap().mesh().read().unwrap().vertices.len(),
            mesh.vertices.len()
        );
        assert_same_surface(&mesh, &generate_mesh(live.recipe()));
    }
    assert!(live.remove_edit(1).unwrap_err().to_string().contains("`index`"));

    // An edit that is removed while its job runs leaves nothing behind.
    let (edits, expected_mesh) = (live.recipe().edits.clone(), get_snapshot(&live).mesh());
    live.edit(Edit::sphere(Vec3::Z * 4.0, 3.0)).unwrap();
    run_frame(&GPU, &mut live).unwrap();
    live.set_edits(&edits).unwrap();
    run_until_idle(&GPU, &mut live).unwrap();
    assert_same_surface(&get_snapshot(&live).mesh(), &expected_mesh);
}

#[test]
fn detached_component_is_reported_with_its_centre_and_volume_and_optionally_removed() {
    let mut live = create_live(&GPU, &create_small_recipe(2));
    run_until_idle(&GPU, &mut live).unwrap();
    // A pillar of 1 m² section, from the floor to the ceiling of a sealed cavity.
    let centre = Vec3::splat(0.1);
    apply_edits(
        &mut live,
        [
            create_box_edit(centre, Vec3::splat(11.0)).added(),
            create_box_edit(centre, Vec3::splat(7.0)),
            create_box_edit(centre, Vec3::new(1.0, 9.0, 1.0)).added(),
        ],
    );
    let cut_size = Vec3::new(3.0, 1.0, 3.0);
    let (_, components) = apply_edits(&mut live, [create_box_edit(centre + Vec3::Y * 1.5, cut_size)]);
    assert_eq!(components, [], "after one cut, both parts are still attached");

    let (_, components) = apply_edits(&mut live, [create_box_edit(centre - Vec3::Y * 1.5, cut_size)]);
    let [component] = components[..] else { panic!("expected 1 component, got {components:?}") };
    // The centre is within half of a 0.25 m voxel. The cuts leave 2 m of the pillar; the tolerance is under one voxel.
    assert!(
        component.centre.distance(centre) < 0.13 && (component.volume - 2.0).abs() < 0.01,
        "{component:?}"
    );
    assert!(get_snapshot(&live).is_rock(centre));

    // With the setting, the same cut removes the piece, and undoing the cut restores it.
    let edit_count = live.recipe().edits.len() - 1;
    let cut = live.remove_edit(edit_count).unwrap();
    run_until_idle(&GPU, &mut live).unwrap();
    let uncut_mesh = get_snapshot(&live).mesh();
    live.settings.removes_detached_rock = true;
    live.edit(cut.clone()).unwrap();
    let events = run_until_idle(&GPU, &mut live).unwrap();
    let [Event::Edited { loose, .. }, Event::RockDetached { debris, .. }] = &events[..] else {
        panic!("expected an edit and 1 piece, got {} events", events.len())
    };
    assert!(loose.is_empty() && !debris.mesh.triangles.is_empty() && !get_snapshot(&live).is_rock(centre));
    assert_eq!((debris.centre, debris.volume), (component.centre, component.volume));
    assert_same_surface(&get_snapshot(&live).mesh(), &generate_mesh(live.recipe()));
    assert_eq!(live.remove_edit(edit_count).unwrap(), cut);
    run_until_idle(&GPU, &mut live).unwrap();
    assert!(live.recipe().edits.len() == edit_count && get_snapshot(&live).mesh() == uncut_mesh);
}

#[test]
fn edit_is_rejected_before_the_recipe_exceeds_the_replay_limit() {
    let mut live = create_live(&GPU, &Recipe::default());
    let large_edit = create_box_edit(Vec3::ZERO, Vec3::splat(30.0));
    let error = (0..5000).find_map(|_| live.edit(large_edit.clone()).err()).unwrap();
    assert!(error.to_string().contains("`edits` together"), "{error}");
    // Regression range.
    assert!(live.recipe().edits.len() > 100);
    assert!(Blueprint::new(live.recipe()).is_ok());
}
