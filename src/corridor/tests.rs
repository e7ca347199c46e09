//! The floors and the pinned sizes of generated caves.

use glam::Vec3;

use crate::{
    Backend, Cave, Field, Generator, Group, Mesh, Recipe, decor::merge_surfaces, mesh::VerticalRaycaster,
    plan::PINNED_SIZE_TOLERANCE,
};

/// A crawl from the entrance to the spring. The second pin is a way round it that the walker fits.
const CRAWL: &str = "
    preset = 'game'
    size = [36, 14, 24]
    layout.density = 0.1
    pins.entrances = [{ position = [-18, 1, -4] }, { position = [18, -1, -4], spring = true }]
    [[pins.passages]]
    points = [[-18, 1, -4], [-8, 0.5, -4]]
    [[pins.passages]]
    points = [[8, -0.5, -4], [18, -1, -4]]
    [[pins.passages]]
    points = [[-8, 0.5, -4], [8, -0.5, -4]]
    width = 1.2
    height = 0.8
";
const BYPASS: &str = "
    [[pins.passages]]
    points = [[-8, 0.5, -4], [-7, 0.2, 5], [7, -0.2, 5], [8, -0.5, -4]]
    width = 2.5
    height = 2.6
";
const CRAWL_PIN: usize = 2;
/// A pinned size is not measured this near a junction, in stations.
const JUNCTION_MARGIN: usize = 3;
/// Nor at a sharper bend, in radians, where the lateral axis runs diagonally across the passage.
const MAX_BEND_ANGLE: f32 = 0.4;

fn generate_cave(generator: &mut Generator, toml: &str) -> (Cave, Field) {
    let cave = generator.generate(&Recipe::from_toml(toml).unwrap()).unwrap();
    (cave, generator.field().unwrap())
}

/// The distance from `origin` to the rock along `direction`, in metres, up to 8 m.
fn cast_ray(field: &Field, origin: Vec3, direction: Vec3) -> f32 {
    let mut distances = (0..800).map(|step| 0.01 * step as f32);
    distances.find(|&distance| field.distance((origin + direction * distance).into()) >= 0.0).unwrap_or(8.0)
}

/// The width and the height at each station of pin `index`.
fn measure_pin(cave: &Cave, field: &Field, index: usize) -> Vec<[f32; 2]> {
    let plan = cave.plan();
    let passage = plan.passages.iter().find(|passage| passage.size_pin == Some(index)).unwrap();
    let stations = &passage.stations[JUNCTION_MARGIN - 1..=passage.stations.len() - JUNCTION_MARGIN];
    let sizes = stations.array_windows().filter_map(|stations: &[usize; 3]| {
        let [before, centre, after] = stations.map(|station| plan.stations[station].position);
        let is_straight = (centre - before).angle_between(after - centre) < MAX_BEND_ANGLE;
        let axes = [(after - before).cross(Vec3::Y).normalize(), Vec3::Y];
        is_straight.then(|| axes.map(|axis| cast_ray(field, centre, axis) + cast_ray(field, centre, -axis)))
    });
    sizes.collect()
}

/// The total area of the `triangles` of `mesh` whose unit normal satisfies `predicate`, in m².
fn sum_area(mesh: &Mesh, triangles: &[[u32; 3]], predicate: impl Fn(Vec3) -> bool) -> f32 {
    let normals = triangles.iter().map(|&triangle| {
        let [a, b, c] = mesh.corners(triangle);
        (b - a).cross(c - a)
    });
    normals.filter(|normal| predicate(normal.normalize())).map(|normal| normal.length() / 2.0).sum()
}

#[test]
fn pinned_sizes_hold_if_the_walker_has_another_route() {
    let mut generator = Generator::new(Backend::Gpu).unwrap();
    for playable in [true, false] {
        let (cave, field) = generate_cave(&mut generator, &format!("playable = {playable}{CRAWL}{BYPASS}"));
        assert_eq!(cave.report().opened_pins, []);
        assert!(!playable || cave.verify().is_ok());
        for (index, expected) in [(CRAWL_PIN, [1.2, 0.8]), (CRAWL_PIN + 1, [2.5, 2.6])] {
            let sizes = measure_pin(&cave, &field, index);
            let holds = |size: &[f32; 2]| {
                (0..2).all(|axis| (size[axis] - expected[axis]).abs() <= PINNED_SIZE_TOLERANCE)
            };
            assert!(sizes.len() > 5 && sizes.iter().all(holds), "playable = {playable}: {sizes:.2?}");
        }
    }
}

#[test]
fn the_only_route_is_opened_by_the_minimum_and_reported() {
    let mut generator = Generator::new(Backend::Gpu).unwrap();
    for (crouch_height, expected_heights) in [(0.0, 1.9..2.45), (1.0, 1.1..1.65)] {
        let (cave, field) =
            generate_cave(&mut generator, &format!("walker.crouch_height = {crouch_height:?}{CRAWL}"));
        cave.verify().unwrap();
        let opened: Vec<usize> = cave.report().opened_pins.iter().map(|pin| pin.passage).collect();
        assert_eq!(opened, [CRAWL_PIN]);
        let sizes = measure_pin(&cave, &field, CRAWL_PIN);
        assert!(
            sizes.iter().all(|[width, height]| *width < 1.6 && expected_heights.contains(height)),
            "walker.crouch_height = {crouch_height}: {sizes:.2?}"
        );
    }
}

#[test]
fn floors_are_bedrock_and_every_span_is_thick_or_has_an_apron() {
    let mut generator = Generator::new(Backend::Gpu).unwrap();
    let (mut bridge_point_count, mut thick_point_count) = (0, 0);
    let mut apron_samples = Vec::new();
    for settings in ["style = 'vertical'\nseed = 1", "style = 'mixed'\nseed = 2"] {
        let (cave, field) =
            generate_cave(&mut generator, &format!("preset = 'game'\nsize = [40, 24, 32]\n{settings}"));
        cave.verify().unwrap();
        let mesh = cave.mesh().unwrap();
        let sediment = mesh.group(Group::Sediment);
        let is_floor = |normal: Vec3| normal.y > 0.7;
        let sediment_fraction =
            sum_area(mesh, sediment, is_floor) / sum_area(mesh, &mesh.triangles, is_floor);
        let overhang_area = sum_area(mesh, sediment, |normal| normal.y < -0.5);
        assert!(
            sediment_fraction < 0.2 && overhang_area < 2.0,
            "{settings}: {sediment_fraction}, {overhang_area} m²"
        );

        let is_rock = |position: Vec3| field.distance(position.into()) > 0.0;
        assert!(!cave.plan().stations.iter().any(|station| is_rock(station.position)), "{settings}");
        let corridor = cave.blueprint().inputs.corridor.as_ref().unwrap();
        // The walker only falls past a ledge.
        for (point, _) in
            corridor.points.iter().zip(corridor.mark_ledges()).filter(|&(_, is_ledge)| !is_ledge)
        {
            let is_rock_at = |depth: f32| is_rock(point.position - Vec3::Y * depth);
            assert!(
                !is_rock_at(-0.35) && is_rock_at(0.35) && is_rock_at(0.55),
                "{settings}: {}",
                point.position
            );
            let is_bridge = (3..=10).any(|step| !is_rock_at(0.2 * step as f32));
            bridge_point_count += usize::from(is_bridge);
            thick_point_count += usize::from(is_bridge && is_rock_at(0.75) && is_rock_at(1.0));
        }
        for segment in &cave.blueprint().inputs.corridor_segments {
            let [start, end] = segment.compute_ends(cave.recipe().voxel_size);
            let right = (end - start).cross(Vec3::Y).normalize_or_zero();
            let sides = segment.apron_depths.to_array().into_iter().zip([-1.0, 1.0]);
            for (_, sign) in sides.filter(|&(depth, _)| depth > 1.1) {
                // Outside the shoulder of a bridge, and 0.3 m under the apron.
                let position = start.midpoint(end) + right * sign * 1.7 - Vec3::Y * 0.8;
                apron_samples.push(is_rock(position));
            }
        }
    }
    // Noise lowers an apron, and a lower part of its own slope may cut it.
    let rock_count = apron_samples.iter().filter(|&&is_rock| is_rock).count();
    assert!(rock_count > 5 && 4 * rock_count >= 3 * apron_samples.len(), "{apron_samples:?}");
    // A bridge is thinner only where it leaves headroom for a passage below.
    assert!(2 * thick_point_count > bridge_point_count, "{thick_point_count} of {bridge_point_count}");
}

#[test]
fn potholes_remain_and_are_no_deeper_than_a_step() {
    let recipe = Recipe::from_toml("preset = 'game'\nsize = [40, 16, 32]\nstyle = 'caverns'").unwrap();
    let cave = Generator::new(Backend::Gpu).unwrap().generate(&recipe).unwrap();
    let (_, effect) = cave.report().processes.iter().find(|(name, _)| *name == "potholes").unwrap();
    assert!(effect.wall_area_m2 > 1.0, "{effect:?}");
    assert!((0.5 * recipe.walker.step..recipe.walker.step).contains(&effect.greatest_depth_m), "{effect:?}");
}

#[test]
fn water_stays_wadeable_for_a_walker_that_cannot_swim() {
    const WADE_DEPTH: f32 = 0.3;
    let mut generator = Generator::new(Backend::Gpu).unwrap();
    let settings =
        "preset = 'game'\nsize = [40, 16, 32]\nvoxel_size = 0.5\nwater.pools = 1.0\nwater.depth = 1.5";
    for swim in [true, false] {
        let toml = format!("{settings}\nwalker.wade_depth = {WADE_DEPTH}\nwalker.swim = {swim}");
        let (cave, _) = generate_cave(&mut generator, &toml);
        cave.verify().unwrap();
        let max_depth = cave.pools().unwrap().iter().map(|pool| pool.depth).fold(0.0, f32::max);
        assert!(max_depth > 0.0 && (max_depth > WADE_DEPTH) == swim, "walker.swim = {swim}: {max_depth} m");
    }
}

#[test]
fn slopes_have_steps_talus_and_flowstone() {
    let mut generator = Generator::new(Backend::Gpu).unwrap();
    let (cave, _) =
        generate_cave(&mut generator, "preset = 'game'\nsize = [48, 24, 36]\nstyle = 'vertical'\nseed = 3");
    let rock = VerticalRaycaster::new(cave.mesh().unwrap());
    let pieces = cave.get_decor().unwrap().iter_pieces();
    let ledges = pieces
        .filter(|piece| piece.shape.prototype.name.as_ref().is_some_and(|name| name.starts_with("ledge")));
    let mut riser_heights: Vec<f32> = ledges
        .map(|ledge| {
            assert!((ledge.shape.rotation * Vec3::Y).distance(cave.plan().geology.bed_normal) < 1e-3);
            let (mesh, _) = merge_surfaces(&[ledge.get_surface()]);
            let points = mesh.vertices.iter().map(|vertex| Vec3::from(vertex.position));
            points
                .filter_map(|point| Some(point.y - rock.find_air_gap(point)?.floor.position.y))
                .fold(0.0, f32::max)
        })
        .collect();
    riser_heights.sort_by(f32::total_cmp);
    let count = riser_heights.len();
    assert!(count > 40, "{count}");
    let [low, high, max] = [count / 10, count * 9 / 10, count - 1].map(|index| riser_heights[index]);
    assert!(low > 0.05 && high > 1.4 * low && max < 0.86 * cave.recipe().walker.step, "{low}, {high}, {max}");

    let segments = cave.blueprint().inputs.corridor_segments.iter();
    let slopes = segments.filter(|segment| segment.half_width > 0.0 && segment.gradient.abs() > 0.3);
    let groups: Vec<Group> = slopes
        .filter_map(|segment| {
            let [start, end] = segment.compute_ends(cave.recipe().voxel_size);
            Some(rock.find_air_gap(start.midpoint(end) + Vec3::Y)?.floor.group)
        })
        .collect();
    let [talus_count, flowstone_count, sediment_count] =
        [Group::Breakdown, Group::Speleothems, Group::Sediment]
            .map(|group| groups.iter().filter(|&&other| other == group).count());
    assert!(talus_count > 0 && flowstone_count > 0, "{groups:?}");
    assert!(2 * (talus_count + flowstone_count + sediment_count) < groups.len(), "{groups:?}");
}
