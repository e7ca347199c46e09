//! Crouching, swimming and jumping in generated caves, checked against the exported collider and the water.

use speleo::{
    Backend, Cave, Generator, Mesh, Recipe,
    glam::{Vec3, Vec3Swizzles},
    play::Move,
};

use super::{CharacterController, parse_level};

/// The only route to the spring is a crawl from x = -5 to 5.
const CRAWL: &str = "
    preset = 'game'
    size = [26, 12, 16]
    layout.density = 0.1
    walker.crouch_height = 1.0
    pins.entrances = [{ position = [-13, 1, -2] }, { position = [13, -1, -2], spring = true }]
    pins.passages = [
        { points = [[-13, 1, -2], [-5, 0.3, -2]] },
        { points = [[5, -0.3, -2], [13, -1, -2]] },
        { points = [[-5, 0.3, -2], [5, -0.3, -2]], width = 1.2, height = 1.2 },
    ]
";
const POOLS: &str = "
    preset = 'game'
    size = [32, 13, 25]
    style = 'caverns'
    water = { pools = 1.0, depth = 1.5 }
    walker = { wade_depth = 0.3, swim = true, jump_height = 1.0 }
";
/// A capsule is tested this far above a point, in metres, as a path is straight between columns.
const LIFT: Vec3 = Vec3::new(0.0, 0.06, 0.0);

fn list_triangles(mesh: &Mesh) -> Vec<[Vec3; 3]> {
    let get_position = |vertex: u32| Vec3::from(mesh.vertices[vertex as usize].position);
    mesh.triangles.iter().map(|triangle| triangle.map(get_position)).collect()
}

fn generate_cave(toml: &str) -> (Cave, CharacterController) {
    let cave = Generator::new(Backend::Gpu).unwrap().generate(&Recipe::from_toml(toml).unwrap()).unwrap();
    let triangles = list_triangles(cave.collider().unwrap());
    let controller = CharacterController::new(&triangles, &parse_level(&cave)["walker"], Vec::new());
    (cave, controller)
}

/// The points and the moves of each route, and of the path between its ends.
fn list_paths(cave: &Cave) -> Vec<(Vec<Vec3>, Vec<Move>)> {
    let routes = cave.walk().unwrap().routes.iter();
    let paths = routes.flat_map(|route| {
        let path = cave.find_path(route.points[0], route.points[route.points.len() - 1]).unwrap().unwrap();
        [(route.points.clone(), cave.find_moves(route).unwrap()), (path.points, path.moves)]
    });
    paths.collect()
}

/// The depth of `foot` below the triangles of `water`, in metres. It is 0 if there are none within 2 m above it.
fn measure_water_depth(water: &[[Vec3; 3]], foot: Vec3) -> f32 {
    let depths = water.iter().filter_map(|&[a, b, c]| {
        let weights =
            [(b, c), (c, a), (a, b)].map(|(start, end)| (end - start).xz().perp_dot((foot - start).xz()));
        let weights = Vec3::from(weights) / weights.iter().sum::<f32>();
        weights.cmpge(Vec3::ZERO).all().then(|| weights.dot(Vec3::new(a.y, b.y, c.y)) - foot.y)
    });
    depths.filter(|&depth| depth < 2.0).fold(0.0, f32::max)
}

#[test]
fn paths_crouch_wherever_the_upright_walker_does_not_fit() {
    let (cave, upright) = generate_cave(CRAWL);
    let crouched = CharacterController { height: cave.recipe().walker.crouch_height, ..upright.clone() };
    let mut crawl_count = 0;
    for (points, moves) in list_paths(&cave) {
        assert_eq!(crouched.follow_route(&points), Ok(()));
        for (&point, &movement) in points.iter().zip(&moves) {
            assert!(
                movement == Move::Crouch || upright.is_collision_free(point + LIFT),
                "{movement:?} at {point}"
            );
        }
        if moves.iter().filter(|&&movement| movement == Move::Crouch).count() > 20 {
            assert!(
                upright.follow_route(&points).is_err()
                    && moves.iter().any(|&movement| movement < Move::Crouch)
            );
            crawl_count += 1;
        }
    }
    assert!(crawl_count >= 2);
}

#[test]
fn paths_swim_in_deep_water_and_jumps_are_unobstructed() {
    /// The error of the depth between two columns, in metres.
    const DEPTH_TOLERANCE: f32 = 0.12;
    let (cave, controller) = generate_cave(POOLS);
    let walker = cave.recipe().walker;
    let water = list_triangles(cave.water().unwrap());
    let spawn_point = cave.spawn_point().unwrap().unwrap();
    let navmesh = cave.navmesh().unwrap();
    let get_centre = |polygon: &Vec<u32>| {
        polygon.iter().map(|&vertex| navmesh.vertices[vertex as usize]).sum::<Vec3>() / polygon.len() as f32
    };
    let pools = navmesh.polygons.iter().zip(&navmesh.moves).filter(|&(_, &movement)| movement == Move::Swim);
    let pool_paths = pools.step_by(4).map(|(polygon, _)| [spawn_point, get_centre(polygon)]);
    let jumps = navmesh.links.iter().map(|link| [link.start, link.end]);
    let mut paths = list_paths(&cave);
    paths.extend(pool_paths.chain(jumps).map(|[from, to]| {
        let path = cave.find_path(from, to).unwrap().unwrap();
        (path.points, path.moves)
    }));

    let (mut swim_count, mut jump_count) = (0, 0);
    for (points, moves) in paths {
        // The moves on both sides of each inner point.
        for (&point, sides) in points[1..].iter().zip(moves.array_windows::<2>()) {
            let depth = measure_water_depth(&water, point);
            assert!(
                depth < walker.wade_depth + DEPTH_TOLERANCE,
                "{sides:?} in {depth} m of water at {point}"
            );
            if *sides == [Move::Swim; 2] {
                assert!(depth > 0.0, "swims out of the water at {point}");
                swim_count += usize::from(depth > walker.wade_depth - DEPTH_TOLERANCE);
            }
            if sides.contains(&Move::Jump) {
                assert!(controller.is_collision_free(point + LIFT), "the jump is blocked at {point}");
                jump_count += 1;
            }
        }
    }
    assert!(swim_count > 20 && jump_count > 0, "{swim_count} points swum, {jump_count} jumped");
    for link in &navmesh.links {
        assert!(link.movement == Move::Jump && link.end.y - link.start.y < walker.jump_height, "{link:?}");
    }
}
