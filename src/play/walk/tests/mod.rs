//! Tests of [`Floor`] against analytic geometry.

mod incremental;
mod moves;
mod navmesh;
mod terrain;

use glam::{Vec3, vec3};
use proptest::prelude::*;

use super::{Access, Climb, Fault, Floor};
use crate::{Backend, Blueprint, Cave, Generator, Mesh, Preset, Recipe, Vertex, recipe::Walker};

/// A point in the air at the far end of a passage. The entrance is at [`Vec3::X`].
const ABOVE_FAR_END: Vec3 = vec3(11.0, 12.0, 0.0);

fn get_default_walker() -> Walker {
    Recipe::default().walker
}

fn append_quad(mesh: &mut Mesh, corners: [Vec3; 4]) {
    let base_vertex = mesh.vertices.len() as u32;
    mesh.vertices
        .extend(corners.map(|corner| Vertex { position: corner.into(), ..bytemuck::Zeroable::zeroed() }));
    mesh.triangles.extend([[0, 1, 2], [0, 2, 3]].map(|triangle| triangle.map(|corner| base_vertex + corner)));
}

/// Extrudes `profile`, an xy polygon wound anticlockwise around the air, from z = -`half_width` to `half_width`.
fn extrude_profile(profile: &[[f32; 2]], half_width: f32) -> Mesh {
    let mut mesh = Mesh::default();
    for (a, b) in profile.iter().zip(profile.iter().cycle().skip(1)) {
        let corners = [(a, -1.0), (a, 1.0), (b, 1.0), (b, -1.0)];
        append_quad(&mut mesh, corners.map(|([x, y], side)| vec3(*x, *y, side * half_width)));
    }
    for side in [-1.0, 1.0] {
        let cap = [[-1.0, -9.0], [13.0, -9.0], [13.0, 19.0], [-1.0, 19.0]];
        append_quad(&mut mesh, cap.map(|[x, y]| vec3(-side * (x - 6.0) + 6.0, y, side * half_width)));
    }
    mesh
}

/// A passage 12 m long and 3 m wide with its ceiling at 15 m. `floor_profile` has the floor's xy vertices between its ends.
fn create_passage(floor_profile: &[[f32; 2]]) -> Mesh {
    let end_height = floor_profile.last().map_or(0.0, |&[_, y]| y);
    extrude_profile(
        &[&[[0.0, 0.0]], floor_profile, &[[12.0, end_height], [12.0, 15.0], [0.0, 15.0]]].concat(),
        1.5,
    )
}

/// A passage with a pit of `depth` metres from x = 5 to 7.
fn create_passage_with_pit(depth: f32) -> Mesh {
    create_passage(&[[5.0, 0.0], [5.0, -depth], [7.0, -depth], [7.0, 0.0]])
}

fn compute_floor(mesh: &Mesh, walker: &Walker) -> Floor {
    Floor::new(mesh, walker, Vec3::X, &[]).unwrap()
}

fn get_far_end_access(floor: &Floor) -> Access {
    floor.spots()[floor.below(ABOVE_FAR_END).unwrap()].access
}

#[test]
fn flat_passage_has_expected_area_distance_and_headroom() {
    let floor = compute_floor(&create_passage(&[]), &get_default_walker());
    // The passage's 12 × 3 m, less the walker's radius of 0.35 m at each wall. The tolerance is a regression range.
    let safe_area = floor.area(Access::Safe);
    assert!((safe_area / (11.3 * 2.3) - 1.0).abs() < 0.06, "{safe_area}");
    assert_eq!(floor.area(Access::Unreachable) + floor.area(Access::Trap), 0.0);
    let end_index = floor.nearest(vec3(11.0, 0.5, 0.0), 1.0, |_| true).unwrap();
    let spot = floor.spots()[end_index];
    // Within about one grid pitch of the distance from x = 1 to 11.
    assert!((spot.distance - 10.0).abs() < 0.2, "{spot:?}");
    assert!((spot.headroom - 15.0).abs() < 0.1 && spot.position.y.abs() < 1e-3, "{spot:?}");
    assert_eq!(floor.neighbours(end_index).count(), 8);
    assert_eq!(floor.nearest(vec3(11.0, 5.0, 0.0), 1.0, |_| true), None);
}

#[test]
fn low_ceiling_or_narrow_passage_blocks_walker() {
    let walker = get_default_walker();
    // On either side of `walker.height`, 1.8 m.
    for (height, expected_access) in [(1.78, Access::Unreachable), (1.9, Access::Safe)] {
        let beam = [[6.1, 15.0], [6.1, height], [6.0, height], [6.0, 15.0]];
        let profile = [&[[0.0, 0.0], [12.0, 0.0], [12.0, 15.0]][..], &beam, &[[0.0, 15.0]]].concat();
        assert_eq!(
            get_far_end_access(&compute_floor(&extrude_profile(&profile, 1.5), &walker)),
            expected_access
        );
    }
    // On either side of `walker.radius`, 0.35 m, with its skin.
    for (half_width, has_entrance) in [(0.34, false), (0.39, true)] {
        let mesh = extrude_profile(&[[0.0, 0.0], [12.0, 0.0], [12.0, 3.0], [0.0, 3.0]], half_width);
        assert_eq!(compute_floor(&mesh, &walker).entrance().is_some(), has_entrance);
    }
}

#[test]
fn pit_is_reported_as_trap_and_crack_as_wedge() {
    let floor = compute_floor(&create_passage_with_pit(2.0), &get_default_walker());
    assert!(
        matches!(floor.traps()[..], [trap] if (5.0..7.0).contains(&trap.x) && (trap.y + 2.0).abs() < 0.01)
    );
    assert_eq!(get_far_end_access(&floor), Access::Unreachable);
    assert!(floor.wedges().is_empty());

    let floor =
        compute_floor(&create_passage(&[[5.0, 0.0], [5.95, -6.0], [6.9, 0.0]]), &get_default_walker());
    assert!(floor.traps().is_empty());
    // Regression range.
    assert!(matches!(floor.wedges(), [wedge] if wedge.y < -2.0), "{:?}", floor.wedges());
}

#[test]
fn pit_fills_reach_the_rim_unless_the_pit_is_too_deep() {
    let compute_fills = |depth: f32| {
        compute_floor(&create_passage_with_pit(depth), &get_default_walker()).compute_pit_fills()
    };
    let fills = compute_fills(1.0).unwrap();
    // On the rim, the walker's foot is up to 0.11 m below the floor.
    assert!(
        fills.iter().all(|fill| (4.9..7.1).contains(&fill.top.x) && (-0.11..0.01).contains(&fill.top.y)),
        "{fills:?}"
    );
    for point in [vec3(5.2, 0.0, 1.2), vec3(6.0, 0.0, 0.0), vec3(6.8, 0.0, -1.2)] {
        assert!(fills.iter().any(|fill| fill.top.distance(point) < fill.radius), "{point}");
    }
    // Deeper than the fill limit of 2.5 m, and shallower than `walker.step`.
    assert_eq!(compute_fills(4.0), None);
    assert_eq!(compute_fills(0.2), Some(Vec::new()));
}

/// Builds `blueprint` with its base level 1.5 m below the corridor, which leaves pits in feeders and plunge pools.
fn build_with_low_base_level(generator: &mut Generator, mut blueprint: Blueprint) -> Cave {
    for segment in &mut std::sync::Arc::get_mut(&mut blueprint.inputs).unwrap().corridor_segments {
        segment.base_level_depth = 1.5;
        segment.bank_height = glam::Vec2::ZERO;
    }
    generator.build(blueprint).unwrap()
}

#[test]
fn repair_fills_the_pits_of_a_cave_with_a_low_base_level() {
    let mut generator = Generator::new(Backend::Gpu).unwrap();
    let (original, repaired) = (1..20)
        .find_map(|seed| {
            let recipe = Recipe {
                seed,
                size: [30.0, 16.0, 24.0],
                genesis: crate::recipe::Genesis::Hypogene,
                ..Recipe::preset(Preset::Game)
            };
            let cave = build_with_low_base_level(&mut generator, Blueprint::new(&recipe).unwrap());
            let blueprint = cave
                .mended()
                .unwrap()
                .filter(|blueprint| !blueprint.inputs.repair_state.pit_fills().is_empty())?;
            Some((cave, build_with_low_base_level(&mut generator, blueprint)))
        })
        .unwrap();
    assert!(repaired.report().mendings == 1 && std::ptr::eq(original.plan(), repaired.plan()));
    let faults = &original.walk().unwrap().faults;
    assert!(!faults.is_empty());
    let repaired_floor = &repaired.walk().unwrap().floor;
    for position in faults.iter().map(Fault::position) {
        assert_eq!(
            repaired_floor.nearest(position, 0.1, |spot| spot.access == Access::Trap),
            None,
            "{position}"
        );
    }
}

#[test]
fn climb_requires_climbing_walker_and_clearance() {
    let cliff = create_passage(&[[6.0, 0.0], [6.0, 5.0]]);
    let overhang = create_passage(&[[6.0, 0.0], [6.0, 4.0], [4.0, 4.0], [4.0, 5.0]]);
    let climbs = [Climb { foot: vec3(5.4, 0.0, 0.0), head: vec3(6.4, 5.0, 0.0) }];
    for (mesh, climb, expected_access, expected_climb_count) in [
        (&cliff, true, Access::Safe, 1),
        (&cliff, false, Access::Unreachable, 0),
        (&overhang, true, Access::Unreachable, 0),
    ] {
        let floor = Floor::new(mesh, &Walker { climb, ..get_default_walker() }, Vec3::X, &climbs).unwrap();
        assert_eq!(get_far_end_access(&floor), expected_access);
        assert_eq!(floor.climbs().len(), expected_climb_count);
    }
}

#[test]
fn moving_walker_climbs_steps_and_slides_along_walls() {
    let mesh = create_passage(&[[4.0, 0.0], [4.0, 0.3], [8.0, 0.3], [8.0, 1.0]]);
    let floor = compute_floor(&mesh, &get_default_walker());
    // It stops about one radius, 0.35 m, before the ledge at x = 8, and as far from the wall at z = 1.5.
    let blocked = floor.moved(Vec3::X, Vec3::X * 20.0);
    assert!((7.4..7.7).contains(&blocked.x) && (blocked.y - 0.3).abs() < 0.01, "{blocked}");
    let deflected = floor.moved(Vec3::X, vec3(3.0, 0.0, 3.0));
    assert!(deflected.x > 3.0 && deflected.z < 1.15, "{deflected}");
}

#[test]
fn invalid_input_gives_a_named_error_or_no_entrance() {
    let walker = get_default_walker();
    let get_error = |mesh: &Mesh, walker| Floor::new(mesh, &walker, Vec3::X, &[]).unwrap_err().to_string();
    assert!(get_error(&create_passage(&[]), Walker { radius: 0.0, ..walker }).contains("walker.radius"));
    assert!(
        get_error(&extrude_profile(&[[0.0, 0.0], [9e4, 0.0], [0.0, 9.0]], 9e4), walker).contains("too large")
    );
    let mut mesh_with_nan = create_passage(&[]);
    mesh_with_nan.vertices[0].position[0] = f32::NAN;
    assert!(get_error(&mesh_with_nan, walker).contains("triangle"));
    assert_eq!(Floor::new(&create_passage(&[]), &walker, Vec3::NAN, &[]).unwrap().entrance(), None);
    assert!(compute_floor(&Mesh::default(), &walker).spots().is_empty());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn ledge_is_passable_up_to_the_step_height(radius in 0.2f32..0.6, step in 0.3f32..0.6, ledge_x in 5.0f32..6.0) {
        let walker = Walker { radius, step, ..get_default_walker() };
        // Ledge heights as multiples of `walker.step`.
        let accesses = [0.9, -0.9, 1.15, -1.15].map(|rise: f32| {
            get_far_end_access(&compute_floor(&create_passage(&[[ledge_x, 0.0], [ledge_x, rise * step]]), &walker))
        });
        prop_assert_eq!(accesses, [Access::Safe, Access::Safe, Access::Unreachable, Access::Trap]);
    }

    #[test]
    fn ramp_is_passable_up_to_the_slope_limit(slope in 25.0f32..60.0) {
        let walker = Walker { slope, ..get_default_walker() };
        let [steep_floor, floor] = [slope + 2.0, slope - 2.0].map(|degrees| {
            compute_floor(&create_passage(&[[3.0, 0.0], [7.0, 4.0 * degrees.to_radians().tan()]]), &walker)
        });
        prop_assert_eq!(get_far_end_access(&steep_floor), Access::Unreachable);
        let route = floor.route(floor.below(ABOVE_FAR_END).unwrap()).unwrap();
        prop_assert!(route[0].x < 1.1 && route[route.len() - 1].x > 10.9);
        // The spacing that `Floor::route` documents.
        prop_assert!(route.windows(2).all(|pair| pair[0].distance(pair[1]) <= 0.25));
    }
}
