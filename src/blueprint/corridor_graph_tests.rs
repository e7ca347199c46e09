//! The corridors of imported and endless caves, checked on their graphs. No field is generated.

use glam::{IVec3, Vec3, Vec3Swizzles};
use petgraph::unionfind::UnionFind;

use super::corridor::plan_corridor;
use crate::{
    Plan, Preset, Recipe,
    corridor::Corridor,
    plan::seams::create_region_recipe,
    process::ProcessInputs,
    recipe::{Boundary, Style},
};

fn create_corridor(recipe: &Recipe, attempt: u32) -> (Plan, Corridor) {
    let plan = Plan::new(recipe).unwrap();
    let inputs = ProcessInputs::new(
        create_region_recipe(recipe, &plan.seams),
        plan.clone().into(),
        &plan.build_sweeps(),
    );
    (plan, plan_corridor(&inputs.as_context(), attempt).unwrap())
}

/// Asserts that every destination is linked to the entrance, and that no two waypoints obstruct each other.
fn assert_is_walkable(corridor: &Corridor, label: &str) {
    /// The planner's own tolerance, and rounding error. In metres.
    const RISE_TOLERANCE: f32 = 0.16;
    let mut components = UnionFind::<usize>::new(corridor.points.len());
    for &[a, b] in &corridor.links {
        components.union(a, b);
    }
    for &point in corridor.chambers.iter().chain(&corridor.portals) {
        assert!(components.equiv(point, corridor.entrance), "{label}: {:?}", corridor.points[point]);
    }
    let dimensions = &corridor.dimensions;
    let positions: Vec<Vec3> = corridor.points.iter().map(|point| point.position).collect();
    for (index, a) in positions.iter().enumerate() {
        for b in &positions[..index] {
            let run = a.xz().distance(b.xz());
            let max_rise = dimensions.gradient * run + RISE_TOLERANCE;
            assert!(!dimensions.is_conflict(run, a.y - b.y, max_rise), "{label}: {a} and {b}");
        }
    }
}

#[test]
fn ramps_connect_every_destination_in_every_style() {
    for (&style, seed) in Style::ALL.iter().flat_map(|style| (0..4).map(move |seed| (style, seed))) {
        let (_, corridor) =
            create_corridor(&Recipe { style, seed, ..Recipe::preset(Preset::Game) }, seed / 3);
        assert_is_walkable(&corridor, &format!("{style:?} {seed}"));
    }
}

#[test]
fn ramps_connect_side_view_maps_that_are_larger_than_the_size_key() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for settings in ["width = 200\nheight = 120\nseed = 2", ""] {
        std::fs::write(&file, format!("kind = 'layers'\npreset = 'level'\n{settings}")).unwrap();
        let recipe = Recipe { map: file.path().into(), voxel_size: 0.5, ..Recipe::preset(Preset::Game) };
        let (plan, corridor) = create_corridor(&recipe, 0);
        assert!(plan.size(&recipe).y > 2.0 * recipe.size[1] && !corridor.ramps.is_empty());
        assert_is_walkable(&corridor, settings);
    }
}

#[test]
fn endless_corridor_reaches_all_six_seams_and_meets_its_neighbours_in_any_round_of_repair() {
    for (seed, size, slope) in
        [(1, [32.0, 13.0, 25.0], 45.0), (2, [64.0, 26.0, 50.0], 45.0), (3, [40.0, 20.0, 40.0], 30.0)]
    {
        let mut recipe = Recipe { seed, size, boundary: Boundary::Endless, ..Recipe::preset(Preset::Game) };
        recipe.walker.slope = slope;
        recipe.region = [1600, -4000, 2000];
        let (plan, corridor) = create_corridor(&recipe, 0);
        assert_is_walkable(&corridor, &format!("seed {seed}"));
        for (seam, &destination) in plan.seams.iter().zip(&corridor.portals) {
            let region = (IVec3::from(recipe.region) + seam.outward).into();
            let (_, neighbour) = create_corridor(&Recipe { region, ..recipe.clone() }, 3);
            assert_is_walkable(&neighbour, &format!("seed {seed}, region {region:?}"));
            let position = corridor.points[destination].position;
            let depth = (recipe.region_size() / 2.0).dot(seam.outward.abs().as_vec3())
                - position.dot(seam.outward.as_vec3());
            // At most one leg from the side.
            assert!((0.0..1.0).contains(&depth), "{depth}");
            let expected = position - seam.outward.as_vec3() * recipe.region_size();
            assert!(neighbour.points.iter().any(|point| point.position.distance(expected) < 1e-4));
        }
    }
}
