//! The forms of flowstone, rimstone and dripstones.

use rustc_hash::FxHashMap;

use super::{
    deposits::{DepositFixture, FIXTURES},
    *,
};
use crate::{
    Preset,
    field::sdf::solid::{AnalyticSolid, SPINDLE, TERRACES},
    process::{ProcessId, placer::DecorKind},
};

#[test]
fn flowstone_runs_from_wall_to_floor_and_thins_out() {
    let diffs = diff_process("flowstone", "");
    let is_coated = |sample: &DepthSample| sample.depth < -0.02;
    let coated: Vec<_> = iter_samples(&diffs).filter(|(_, sample)| is_coated(sample)).collect();
    let border_thicknesses = coated
        .iter()
        .filter(|(diff, sample)| diff.query_sphere(sample.position, 0.3).any(|other| !is_coated(other)))
        .map(|(_, sample)| -sample.depth);
    // Regression ranges.
    assert_in!(median(border_thicknesses), 0.0..0.1);
    assert_in!(quantile(coated.iter().map(|(_, sample)| -sample.depth), 0.95), 0.3..0.9);
    assert_in!(true_fraction(coated.iter().map(|(_, sample)| sample.is_floor())), 0.2..0.8);
    assert_in!(true_fraction(coated.iter().map(|(_, sample)| sample.is_side_wall())), 0.1..0.6);
    assert_in!(true_fraction(coated.iter().map(|(_, sample)| sample.is_ceiling())), 0.0..0.05);
    assert!(iter_samples(&diffs).all(|(_, sample)| sample.depth < 1e-3), "flowstone removes rock");
}

/// The area of still water over `flight` in m², for each of its heights above the start of the flight in metres.
fn measure_pools(fixture: &DepositFixture, flight: &AnalyticSolid) -> Vec<(f32, f32)> {
    let water = fixture.cave.water().unwrap();
    let origin = fixture.get_origin(flight);
    let mut areas = FxHashMap::<u32, f32>::default();
    for &triangle in &water.triangles {
        let [a, b, c] = water.corners(triangle).map(|corner| corner - origin);
        let [depth, _] = flight.evaluate_envelope(a);
        if depth > 0.3 && a.y == b.y && a.y == c.y {
            *areas.entry(a.y.to_bits()).or_default() += (b - a).cross(c - a).length() / 2.0;
        }
    }
    areas
        .into_iter()
        .map(|(bits, area)| (f32::from_bits(bits), area))
        .filter(|&(_, area)| area > 0.1)
        .collect()
}

#[test]
fn rimstone_holds_stepped_pools_behind_level_dams() {
    for voxel_size in [0.25, 0.125] {
        let mut pool_counts = Vec::new();
        let mut freeboards = Vec::new();
        for fixture in FIXTURES.iter().filter(|fixture| fixture.bedrock.voxel_size() == voxel_size) {
            let dam_height = fixture.cave.recipe().rimstone.dam_height;
            for flight in fixture.iter_solids("rimstone") {
                let pools = measure_pools(fixture, flight);
                pool_counts.push(pools.len() as f32);
                // Crests are at multiples of `dam_height`. Water stands at the lowest point of its dam.
                freeboards.extend(pools.iter().map(|&(height, _)| (-height).rem_euclid(dam_height)));
            }
        }
        // Regression ranges. The median freeboard of unrelated heights would be 0.1 m.
        assert_in!(median(pool_counts), 2.0..);
        assert_in!(median(freeboards), 0.0..0.05);
    }
}

#[test]
fn rimstone_is_lower_than_the_walkers_step_and_needs_no_repair() {
    let mut recipe = Recipe { seed: 11, ..Recipe::preset(Preset::Game) };
    recipe.rimstone.dam_height = 0.4;
    recipe.rimstone.strength = 1.0;
    let cave = generate_cave(&recipe);
    let flights = cave.blueprint().inputs.deposits.solids.iter().filter(|solid| solid.kind == TERRACES);
    let max_dam_height = flights.map(|flight| flight.waves.x).reduce(f32::max).unwrap();
    // docs/geology.md: at most 60% of `walker.step`.
    assert_in!(max_dam_height / recipe.walker.step, 0.5..0.601);
    assert_eq!(cave.report().mendings, 0);
}

#[test]
fn stalagmites_are_stacked_and_cupped_and_stand_on_an_apron() {
    let mut bulge_counts = Vec::new();
    let mut have_cups = Vec::new();
    let mut apron_thicknesses = Vec::new();
    for fixture in FIXTURES.iter().filter(|fixture| fixture.bedrock.voxel_size() < 0.2) {
        let stalagmites = fixture.iter_solids("dripstones").filter(|solid| {
            solid.kind == SPINDLE && solid.shape.axis.y > 0.0 && solid.length_compensation == 0.0
        });
        for solid in stalagmites {
            let (length, root_radius) = (solid.shape.length, solid.shape.start_section.x);
            let count_inside = |start: Vec3, step: Vec3| {
                (0..).take_while(|&index| solid.evaluate_solid(start + step * index as f32) > 0.0).count()
            };
            let mut radii: Vec<usize> = (0..40)
                .map(|index| count_inside(Vec3::Y * length * index as f32 / 45.0, Vec3::X * 0.002))
                .collect();
            radii.dedup();
            bulge_counts.push(radii.array_windows().filter(|[a, b, c]| b > a && b > c).count() as f32);

            let tip_radius = root_radius + solid.shape.section_delta.x;
            let heights = (-6..=6).map(|index| {
                count_inside(Vec3::new(tip_radius * index as f32 / 8.0, 0.9 * length, 0.0), Vec3::Y * 0.001)
            });
            let heights: Vec<usize> = heights.collect();
            let is_dip = |index: usize| {
                [&heights[..index], &heights[index..]]
                    .iter()
                    .all(|side| side.iter().any(|&y| y > heights[index]))
            };
            // A section through the axis can miss the cup of a tip that has wandered.
            have_cups.push((1..12).any(is_dip));

            let above = fixture.get_origin(solid) + Vec3::new(root_radius + 0.15, 0.6, 0.0);
            let [bare, coated] =
                [&fixture.bedrock, &fixture.finished].map(|field| march_to_wall(field, above, Vec3::NEG_Y));
            apron_thicknesses.push(bare - coated);
        }
    }
    // Regression ranges.
    assert_in!(median(bulge_counts), 2.0..);
    assert_in!(true_fraction(have_cups), 0.6..=1.0);
    assert_in!(median(apron_thicknesses), 0.04..0.4);
}

#[test]
fn small_stalactites_crowd_along_joints_and_a_few_are_long() {
    let mut max_counts = Vec::new();
    let mut joint_distances = Vec::new();
    let mut lengths = Vec::new();
    for fixture in FIXTURES.iter() {
        let instances =
            fixture.cave.blueprint().inputs.deposits.decor.iter().filter(|(process, instance)| {
                *process == ProcessId::Dripstones && instance.kind != DecorKind::Stalagmite
            });
        let origins: Vec<Vec3> = instances.clone().map(|(_, instance)| instance.origin).collect();
        let count_near =
            |centre: &Vec3| origins.iter().filter(|origin| origin.distance(*centre) < 2.0).count();
        max_counts.push(origins.iter().step_by(10).map(count_near).max().unwrap_or(0) as f32);
        let joint_sets = &fixture.cave.plan().geology.joint_sets[..2];
        joint_distances.extend(origins.iter().map(|&origin| {
            joint_sets.iter().map(|set| set.find_nearest(origin).0.abs()).fold(f32::MAX, f32::min)
        }));
        lengths.extend(instances.map(|(_, instance)| instance.size[0]));
    }
    // Regression ranges.
    assert_in!(median(max_counts), 100.0..);
    assert_in!(median(joint_distances), 0.0..0.3);
    assert_in!(quantile(lengths.iter().copied(), 0.98) / median(lengths), 4.0..);
}
