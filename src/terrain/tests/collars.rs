//! The finished mesh against the terrain that an engine builds from the heightmap and the hole mask.

use std::time::{Duration, Instant};

use glam::{IVec2, IVec3, Vec2, Vec3, Vec3Swizzles};
use rustc_hash::FxHashSet;

use super::{create_recipe_under, create_small_recipe, generate_cave, get_ridge_height};
use crate::{
    Backend, Cave, Generator, Mesh, Recipe,
    gpu::Gpu,
    live::Live,
    recipe::{Edit, InputFiles},
    render::{Camera, Look, Renderer, Scene, View},
    terrain::Ground,
};

/// The documented limit of the gap between a collar and the terrain, in metres.
const MAX_GAP: f32 = 0.001;
/// Ends a test that hangs. It is not a performance bound.
const TIMEOUT: Duration = Duration::from_secs(600);

/// The edges of the terrain's mesh that border a hole.
fn list_hole_edges(ground: &Ground) -> Vec<[Vec3; 2]> {
    let (heightmap, mask) = (ground.heightmap(), ground.build_hole_mask());
    let [width, height] = heightmap.resolution();
    let [low, high] = heightmap.height_range();
    let get_vertex = |sample: IVec2| {
        let value = f32::from(heightmap.samples()[(sample.y * width as i32 + sample.x) as usize]) / 65535.0;
        let point =
            (sample.as_vec2() / Vec2::new(width as f32 - 1.0, height as f32 - 1.0) - 0.5) * heightmap.size();
        heightmap.offset() + Vec3::new(point.x, low + (high - low) * value, point.y)
    };
    let is_hole =
        |cell: IVec2| mask.get_pixel_checked(cell.x as u32, cell.y as u32).is_some_and(|pixel| pixel[0] == 0);
    let mut edges = Vec::new();
    for cell in (0..height as i32).flat_map(|z| (0..width as i32).map(move |x| IVec2::new(x, z))) {
        for step in IVec2::AXES.into_iter().filter(|&step| is_hole(cell) != is_hole(cell - step)) {
            edges.push([cell, cell + IVec2::ONE - step].map(get_vertex));
        }
    }
    edges
}

fn list_open_edges(mesh: &Mesh) -> Vec<[Vec3; 2]> {
    let edges: FxHashSet<[u32; 2]> =
        mesh.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
    let open_edges = edges.iter().filter(|&&[start, end]| !edges.contains(&[end, start]));
    open_edges.map(|edge| edge.map(|index| mesh.vertices[index as usize].position.into())).collect()
}

/// The greatest distance from an end or the midpoint of any of `edges` to the nearest of `targets`, in metres.
fn measure_distance(edges: &[[Vec3; 2]], targets: &[[Vec3; 2]]) -> f32 {
    let measure_point = |point: Vec3| {
        let distances = targets.iter().map(|&[start, end]| {
            let fraction = ((point - start).dot(end - start) / start.distance_squared(end)).clamp(0.0, 1.0);
            point.distance_squared(start.lerp(end, fraction))
        });
        distances.fold(f32::MAX, f32::min).sqrt()
    };
    edges.iter().flat_map(|&[start, end]| [start, start.midpoint(end)]).map(measure_point).fold(0.0, f32::max)
}

/// The Hausdorff distance between the border of `mesh` and that of the terrain's holes, in metres.
fn measure_gap(mesh: &Mesh, ground: &Ground) -> f32 {
    let (open_edges, hole_edges) = (list_open_edges(mesh), list_hole_edges(ground));
    assert!(!open_edges.is_empty() && !hole_edges.is_empty());
    measure_distance(&open_edges, &hole_edges).max(measure_distance(&hole_edges, &open_edges))
}

/// Checks the rock and the collider against the terrain, and that every route starts on the ground outside.
#[track_caller]
fn assert_joined_and_playable(cave: &Cave) {
    let (seed, ground) = (cave.recipe().seed, cave.plan().ground().unwrap());
    let audit = cave.mesh().unwrap().audit();
    assert!(audit.is_manifold() && audit.surfaces == 1, "seed {seed}: {audit:?}");
    let gaps = [cave.mesh(), cave.collider()].map(|mesh| measure_gap(mesh.unwrap(), ground));
    println!("seed {seed}: gaps of {gaps:?} m");
    assert!(gaps.iter().all(|&gap| gap < MAX_GAP), "seed {seed}: {gaps:?}");

    assert_eq!(cave.walk().unwrap().faults, [], "seed {seed}");
    let start = cave.spawn_point().unwrap().unwrap();
    // The shoulder of a hollow and the corridor's tread lower the ground slightly.
    assert!((start.y - ground.heightmap().sample_height(start.xz())).abs() < 0.75, "seed {seed}: {start}");
    let routes = &cave.walk().unwrap().routes;
    assert_eq!(routes.len(), cave.plan().chambers.len() + cave.plan().portals.len() - 1);
    assert!(routes.iter().all(|route| route.points[0] == start));
}

/// The least distance from the ground to a vertex of the rock outside the collars, in metres.
fn measure_min_thickness(cave: &Cave) -> f32 {
    let ground = cave.plan().ground().unwrap();
    let positions = cave.mesh().unwrap().vertices.iter().map(|vertex| Vec3::from(vertex.position));
    let covered = positions.filter(|position| {
        ground.collars().iter().all(|collar| collar.compute_inset(position.xz()) < -0.01)
            && position.y
                > ground.heightmap().sample_height(position.xz()) - 2.0 * cave.recipe().terrain.thickness
    });
    let distances = covered.flat_map(|position| {
        (0..49).map(move |index| {
            let point = position.xz() + Vec2::new((index % 7 - 3) as f32, (index / 7 - 3) as f32);
            position.distance(point.extend(ground.heightmap().sample_height(point).max(position.y)).xzy())
        })
    });
    distances.fold(f32::MAX, f32::min)
}

#[test]
fn the_manuals_level_is_playable_from_outside_a_generated_hill_on_20_seeds() {
    let mut recipe = Recipe::from_toml(include_str!("../../../docs/level.toml")).unwrap();
    recipe.terrain.generate = true;
    recipe.voxel_size = 0.5;
    for seed in 1..=20 {
        let cave = generate_cave(&Recipe { seed, ..recipe.clone() }, &InputFiles::default());
        assert_joined_and_playable(&cave);
        assert!(measure_min_thickness(&cave) >= recipe.terrain.thickness, "seed {seed}");
    }
}

#[test]
fn collars_meet_a_rough_ridge_and_level_ground() {
    for seed in 1..=4 {
        let (mut recipe, files) = match seed % 2 {
            0 => create_recipe_under(seed, |_| 9.0),
            _ => create_recipe_under(seed, get_ridge_height),
        };
        recipe.voxel_size = 0.55 - 0.05 * seed as f32;
        recipe.surface.supersample = if seed == 1 { 2 } else { 1 };
        recipe.terrain.thickness = 1.0 + seed as f32;
        let cave = generate_cave(&recipe, &files);
        assert_joined_and_playable(&cave);
        assert!(measure_min_thickness(&cave) >= recipe.terrain.thickness, "seed {seed}");
    }
}

#[test]
fn collars_meet_a_terrain_that_has_cliffs_across_their_rims() {
    let get_height =
        |point: Vec2| 11.0 + 9.0 * (3.6 * libm::sinf(0.35 * point.x + 0.2 * point.y)).clamp(0.0, 1.0);
    let (mut recipe, files) = create_recipe_under(5, get_height);
    recipe.playable = false;
    let cave = generate_cave(&recipe, &files);
    assert_eq!(cave.report().triangles, cave.mesh().unwrap().triangles.len());
    let audit = cave.mesh().unwrap().audit();
    assert!(audit.is_manifold() && audit.surfaces == 1, "{audit:?}");
    let gap = measure_gap(cave.mesh().unwrap(), cave.plan().ground().unwrap());
    assert!(gap < MAX_GAP, "{gap}");
}

#[test]
fn the_cpu_backend_stitches_its_collars_and_an_unplayable_cave_starts_outside() {
    let mut recipe = Recipe { size: [24.0, 14.0, 24.0], playable: false, ..create_small_recipe(3) };
    recipe.terrain.generate = true;
    let cave = Generator::new(Backend::Cpu).unwrap().generate(&recipe).unwrap();
    let ground = cave.plan().ground().unwrap();
    assert!(measure_gap(cave.mesh().unwrap(), ground) < MAX_GAP);
    assert!(ground.is_outdoors(cave.spawn_point().unwrap().unwrap()));
}

#[test]
fn a_live_cave_stays_joined_after_an_edit_beside_the_rim() {
    let gpu = Gpu::open().expect("this test needs an adapter");
    let mut recipe = Recipe { size: [24.0, 14.0, 24.0], playable: false, ..create_small_recipe(3) };
    recipe.terrain.generate = true;
    let plan = crate::Plan::new(&recipe).unwrap();
    let ground = plan.ground().unwrap();
    let mut live = Live::new(&gpu, recipe).unwrap();
    live.settings.budget = Duration::from_secs(1);
    live.settings.dressing = false;
    let point = ground.collars()[0].bounds[0] + 4.0;
    let mut triangle_counts = Vec::new();
    for edit in [None, Some(Edit::sphere(point.extend(ground.sample_surface(point)).xzy(), 1.5))] {
        if let Some(edit) = edit {
            live.edit(edit).unwrap();
        }
        let start_time = Instant::now();
        loop {
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            live.update(&mut encoder).unwrap();
            gpu.queue.submit([encoder.finish()]);
            if !live.is_busy() {
                break;
            }
            assert!(start_time.elapsed() < TIMEOUT);
            std::thread::sleep(Duration::from_millis(2));
        }
        let region = live.region(IVec3::ZERO).unwrap();
        let mesh = region.snapshot().unwrap().mesh();
        assert!(measure_gap(&mesh, ground) < MAX_GAP);
        triangle_counts.push(mesh.triangles.len());
        // The mesh on the device has no enclosure over the ground either.
        let drawn = region.mesh().read().unwrap();
        for &triangle in drawn.triangles.iter().filter(|triangle| triangle[0] != triangle[1]) {
            let [corner, ..] = drawn.corners(triangle);
            assert!(corner.y < ground.heightmap().sample_height(corner.xz()) + 1.0, "{corner}");
        }
    }
    assert_ne!(triangle_counts[0], triangle_counts[1]);
}

#[test]
fn pictures_show_turf_and_sky_outside_and_daylight_in_the_mouth() {
    let mut recipe = Recipe { playable: false, ..create_small_recipe(1) };
    recipe.terrain.generate = true;
    let cave = generate_cave(&recipe, &InputFiles::default());
    let scene = Scene::new(&cave).unwrap();
    let mut renderer = Renderer::new(scene.gpu()).unwrap();
    // The fractions of the picture that are blue and green.
    let mut measure_colors = |view: View, camera: Option<Camera>| {
        let mut shot = scene.shot(view, camera).unwrap();
        shot.look = Look::Headlamp;
        let picture = renderer.picture(&scene, &shot, [160, 90], 1).unwrap();
        let predicates: [fn([i32; 3]) -> bool; 2] = [
            |[red, green, blue]| blue > red + 15 && blue > green,
            |[red, green, blue]| green > red && green > blue + 15,
        ];
        predicates.map(|predicate| {
            let pixels =
                picture.pixels().filter(|pixel| predicate([0, 1, 2].map(|channel| pixel[channel].into())));
            pixels.count() as f32 / picture.pixels().len() as f32
        })
    };
    // Regression ranges.
    let [sky, turf] = measure_colors(View::Inside, None);
    assert!(sky > 0.05 && turf > 0.2, "{sky} {turf}");
    let mouth = &cave.plan().mouths()[0];
    let inside = mouth.centre - 4.0 * cave.plan().portals[0].outward;
    let [sky, turf] = measure_colors(View::Inside, Some(Camera::new(inside, mouth.centre).unwrap()));
    assert!(sky + turf > 0.05, "{sky} {turf}");
    let deep_camera = scene.viewpoints(4).unwrap().into_iter().max_by_key(|camera| {
        cave.plan().mouths().iter().map(|mouth| mouth.centre.distance(camera.position) as i32).min()
    });
    assert!(measure_colors(View::Inside, deep_camera)[1] < 0.02);
    assert!(measure_colors(View::Cutaway, None)[1] > 0.01);
}
