//! Crouching, jumping, wading, swimming and climbing, and the margins of routes.

use std::collections::BTreeSet;

use glam::{Vec3, vec3};

use super::{
    append_quad, compute_floor, create_passage, create_passage_with_pit, extrude_profile, get_default_walker,
    get_far_end_access,
};
use crate::{
    Mesh, Recipe,
    play::{
        Access, Climb, Floor, Move, Path, Walk,
        walk::floor::{FloorInputs, to_single_chunk},
    },
    recipe::Walker,
};

/// The path from the entrance to the floor at the far end of a passage.
fn find_path_to_far_end(floor: Floor, water: &Mesh) -> Option<Path> {
    let end = floor.spots()[floor.below(super::ABOVE_FAR_END)?].position;
    let path = Walk::from_floor(floor).find_path(water, Vec3::X, end)?;
    (path.points[path.points.len() - 1].distance(end) < 0.1).then_some(path)
}

fn list_moves(path: &Path) -> Vec<Move> {
    BTreeSet::from_iter(path.moves.iter().copied()).into_iter().collect()
}

/// The minimum and maximum x of the segments of `path` that have `movement`.
fn get_move_extent(path: &Path, movement: Move) -> [f32; 2] {
    let segments = path.points.windows(2).zip(&path.moves).filter(|&(_, &other)| other == movement);
    segments.fold([f32::MAX, f32::MIN], |[min, max], (ends, _)| [min.min(ends[0].x), max.max(ends[1].x)])
}

#[test]
fn crouching_walker_passes_a_low_ceiling_and_the_path_says_where() {
    let beam = [[7.0, 15.0], [7.0, 1.2], [5.0, 1.2], [5.0, 15.0]];
    let profile = [&[[0.0, 0.0], [12.0, 0.0], [12.0, 15.0]][..], &beam, &[[0.0, 15.0]]].concat();
    let compute = |crouch_height| {
        compute_floor(&extrude_profile(&profile, 1.5), &Walker { crouch_height, ..get_default_walker() })
    };
    assert_eq!([0.0, 1.25].map(|height| get_far_end_access(&compute(height))), [Access::Unreachable; 2]);
    let path = find_path_to_far_end(compute(1.0), &Mesh::default()).unwrap();
    assert_eq!(list_moves(&path), [Move::Walk, Move::Crouch]);
    // An upright capsule touches the beam from one radius, 0.35 m, away.
    let [min, max] = get_move_extent(&path, Move::Crouch);
    assert!((4.1..4.65).contains(&min) && (7.35..7.9).contains(&max), "{min} {max}");

    let walk = Walk::from_floor(compute(1.0));
    let navmesh = walk.get_navmesh(&Mesh::default());
    for (polygon, &movement) in navmesh.polygons.iter().zip(&navmesh.moves) {
        let is_under_beam =
            polygon.iter().any(|&vertex| (4.7..7.3).contains(&navmesh.vertices[vertex as usize].x));
        assert!(movement == Move::Crouch || !is_under_beam);
    }
}

#[test]
fn jumping_walker_mounts_a_ledge_by_a_link() {
    let compute = |jump_height| {
        compute_floor(
            &create_passage(&[[6.0, 0.0], [6.0, 0.8]]),
            &Walker { jump_height, ..get_default_walker() },
        )
    };
    assert_eq!([0.0, 0.7].map(|height| get_far_end_access(&compute(height))), [Access::Unreachable; 2]);
    // It can just make the jump, so no path relies on it.
    assert_eq!(get_far_end_access(&compute(0.85)), Access::Safe);
    assert_eq!(find_path_to_far_end(compute(0.85), &Mesh::default()), None);

    let path = find_path_to_far_end(compute(1.0), &Mesh::default()).unwrap();
    assert_eq!(list_moves(&path), [Move::Walk, Move::Jump]);
    let walk = Walk::from_floor(compute(1.0));
    let links = &walk.get_navmesh(&Mesh::default()).links;
    assert!((1..=4).contains(&links.len()), "{links:?}");
    for link in links {
        assert!(link.movement == Move::Jump && link.start.y.abs() < 0.01 && link.end.y > 0.7, "{link:?}");
    }
}

#[test]
fn jumping_escapes_shallow_pits_and_reaches_new_ones() {
    let jumper = Walker { jump_height: 1.0, ..get_default_walker() };
    let count_traps =
        |mesh: &Mesh| [get_default_walker(), jumper].map(|walker| compute_floor(mesh, &walker).traps().len());
    assert_eq!(count_traps(&create_passage_with_pit(0.8)), [1, 0]);
    let pit_behind_ledge =
        create_passage(&[[4.0, 0.0], [4.0, 0.8], [7.0, 0.8], [7.0, -2.0], [9.0, -2.0], [9.0, 0.8]]);
    assert_eq!(count_traps(&pit_behind_ledge), [0, 1]);
}

#[test]
fn deep_water_needs_swimming() {
    // A pool from x = 2 to 10, with a level bed 1.5 m under its surface.
    let collider = to_single_chunk(create_passage(&[[2.0, 0.0], [5.0, -1.5], [7.0, -1.5], [10.0, 0.0]]));
    let mut water = Mesh::default();
    append_quad(
        &mut water,
        [[2.0, -1.5], [2.0, 1.5], [10.0, 1.5], [10.0, -1.5]].map(|[x, z]| vec3(x, 0.0, z)),
    );
    let compute = |wade_depth: f32, swim: bool| {
        let inputs = FloorInputs {
            collider: &collider,
            water: &water,
            walker: &Walker { wade_depth, swim, ..get_default_walker() },
            entrance: Vec3::X,
            fallback_radius: 0.0,
            climbs: &[],
            chambers: Default::default(),
        };
        Floor::from_inputs(inputs, None).unwrap()
    };
    let get_depth = |path: &Path| -path.points.iter().map(|point| point.y).fold(0.0, f32::min);
    for wade_depth in [get_default_walker().wade_depth, 1.6] {
        let path = find_path_to_far_end(compute(wade_depth, false), &water).unwrap();
        assert_eq!(list_moves(&path), [Move::Walk, Move::Wade]);
        assert!((get_depth(&path) - 1.5).abs() < 0.05);
    }
    let blocked = compute(1.0, false);
    assert!(get_far_end_access(&blocked) == Access::Unreachable && blocked.traps().is_empty());

    let path = find_path_to_far_end(compute(1.0, true), &water).unwrap();
    assert_eq!(list_moves(&path), [Move::Walk, Move::Wade, Move::Swim]);
    // The bed is 1 m deep at x = 4 and 8.
    let [min, max] = get_move_extent(&path, Move::Swim);
    assert!((min - 4.0).abs() < 0.35 && (max - 8.0).abs() < 0.35 && get_depth(&path) < 1.05, "{min} {max}");
}

#[test]
fn climb_is_an_off_mesh_link() {
    let climbs = [Climb { foot: vec3(5.4, 0.0, 0.0), head: vec3(6.4, 5.0, 0.0) }];
    let walker = Walker { climb: true, ..get_default_walker() };
    let floor = Floor::new(&create_passage(&[[6.0, 0.0], [6.0, 5.0]]), &walker, Vec3::X, &climbs).unwrap();
    let path = find_path_to_far_end(floor, &Mesh::default()).unwrap();
    assert_eq!(list_moves(&path), [Move::Walk, Move::Climb]);
    assert!((path.length - 15.0).abs() < 0.3, "{}", path.length);
}

#[test]
fn paths_keep_a_margin_from_the_limits() {
    let create_ramp = |degrees: f32, step: f32| {
        let height = 2.0 * degrees.to_radians().tan();
        let mut profile = vec![[4.0, 0.0], [6.0, height], [6.0, height + step]];
        profile.dedup();
        create_passage(&profile)
    };
    // A step under a ceiling, which leaves `spare` metres over the walker's head on top of it.
    let create_low_step = |spare: f32| {
        let ceiling = [[12.0, 15.0], [8.0, 15.0], [8.0, 2.0 + spare], [0.0, 2.0 + spare]];
        extrude_profile(&[&[[0.0, 0.0], [6.0, 0.0], [6.0, 0.2], [12.0, 0.2]][..], &ceiling].concat(), 1.5)
    };
    for (index, (mesh, has_path)) in [
        (create_ramp(40.0, 0.0), true),
        (create_ramp(43.0, 0.0), false),
        (create_ramp(0.0, 0.28), true),
        (create_ramp(0.0, 0.33), false),
        (create_ramp(15.0, 0.12), true),
        (create_ramp(38.0, 0.08), false),
        (create_low_step(0.3), true),
        (create_low_step(0.12), false),
    ]
    .into_iter()
    .enumerate()
    {
        let floor = compute_floor(&mesh, &get_default_walker());
        assert_eq!(get_far_end_access(&floor), Access::Safe, "case {index}");
        assert_eq!(find_path_to_far_end(floor, &Mesh::default()).is_some(), has_path, "case {index}");
    }
}

#[test]
fn crouch_height_is_limited_by_the_height_and_the_diameter() {
    for (value, expected) in [(0.0, 1.8), (0.2, 0.7), (1.0, 1.0), (1.9, 1.8)] {
        let recipe = Recipe::from_toml(&format!("[walker]\ncrouch_height = {value}")).unwrap();
        recipe.validate().unwrap();
        assert_eq!(recipe.walker.min_height(), expected, "{value}");
    }
}
