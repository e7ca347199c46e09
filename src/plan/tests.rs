//! Invariants of routed plans, over many seeds and every style.

use petgraph::unionfind::UnionFind;

use super::{
    hydrology::{BoundaryCondition, solve_heads},
    model::Plan,
    types::{SectionType, Station},
};
use crate::{
    Blueprint, Preset, Recipe,
    recipe::{Genesis, Rock, Style},
};

const SEED_COUNT: u32 = 20;

fn generate_plans(style: Style, genesis: Genesis) -> impl Iterator<Item = Plan> {
    (0..SEED_COUNT).map(move |seed| Plan::new(&Recipe { seed, style, genesis, ..Recipe::default() }).unwrap())
}

fn generate_all_plans() -> impl Iterator<Item = Plan> {
    Style::ALL
        .iter()
        .flat_map(|&style| Genesis::ALL.iter().flat_map(move |&genesis| generate_plans(style, genesis)))
}

/// The cyclomatic number of a connected plan.
fn count_loops(plan: &Plan) -> usize {
    plan.legs.len() + 1 - plan.stations.len()
}

fn compute_shaft_fraction(plan: &Plan) -> f32 {
    plan.stations.iter().filter(|station| station.is_shaft).count() as f32 / plan.stations.len() as f32
}

fn is_near_main_joint(plan: &Plan, station: &Station) -> bool {
    plan.geology.joint_sets[..2].iter().any(|set| {
        let (distance, _) = set.find_nearest(station.position);
        distance.abs() < 0.6
    })
}

fn hash_stations(plan: &Plan) -> u32 {
    plan.stations
        .iter()
        .flat_map(|station| {
            station.position.to_array().into_iter().chain([
                station.width,
                station.height,
                station.discharge,
                station.reactant,
            ])
        })
        .fold(0, |digest, value| crate::math::noise::hash_u32(digest ^ value.to_bits()))
}

#[test]
fn every_station_is_connected_and_inside_the_box() {
    // Half the default `size`, less `BOX_MARGIN`, rounded up.
    let half_extent = glam::vec3(29.0, 10.0, 22.0);
    for plan in generate_all_plans() {
        let mut sets = UnionFind::<usize>::new(plan.stations.len());
        let union_count = plan.legs.iter().filter(|leg| sets.union(leg.from, leg.to)).count();
        assert_eq!(union_count, plan.stations.len() - 1);
        assert!(plan.stations.iter().all(|station| station.position.abs().cmplt(half_extent).all()));
    }
}

#[test]
fn flow_is_conserved_and_leaves_by_the_spring() {
    for plan in generate_all_plans() {
        let mut residuals: Vec<f32> = plan.stations.iter().map(|station| station.inflow).collect();
        for leg in &plan.legs {
            assert!(leg.discharge >= 0.0 && plan.stations[leg.from].head >= plan.stations[leg.to].head);
            residuals[leg.from] -= leg.discharge;
            residuals[leg.to] += leg.discharge;
        }
        residuals[plan.portals[1].station] -= Recipe::default().hydrology.recharge;
        // Zero, up to `f32` rounding.
        assert!(residuals.iter().all(|residual| residual.abs() < 1e-5), "{residuals:?}");
    }
}

#[test]
fn heads_of_parallel_conduits_match_analytic_solution() {
    // Two branches with series conductances of 1.5 and 0.5.
    let links = [([0, 1], 3.0), ([1, 3], 3.0), ([0, 2], 1.0), ([2, 3], 1.0)];
    let outlet = (3, BoundaryCondition::Head(1.0));
    assert_eq!(solve_heads(4, &links, &[(0, BoundaryCondition::Inflow(4.0)), outlet]), [3.0, 2.0, 2.0, 1.0]);
    assert_eq!(solve_heads(4, &links, &[(0, BoundaryCondition::Head(5.0)), outlet]), [5.0, 3.0, 3.0, 1.0]);
}

#[test]
fn streams_run_downhill_and_hypogene_caves_have_none() {
    for &style in Style::ALL {
        let mut stream_count = 0;
        for plan in generate_plans(style, Genesis::Epigene) {
            for leg in plan.legs.iter().filter(|leg| leg.stream) {
                assert!(plan.stations[leg.from].position.y > plan.stations[leg.to].position.y);
                stream_count += 1;
            }
        }
        // Regression range.
        assert!(stream_count > SEED_COUNT * 30, "{style:?} has {stream_count}");
        assert!(generate_plans(style, Genesis::Hypogene).all(|plan| plan.legs.iter().all(|leg| !leg.stream)));
    }
}

#[test]
fn reactant_at_spring_decreases_with_damkohler_number() {
    let reactants = [0.05, 0.5, 5.0].map(|damkohler| {
        let mut recipe = Recipe::default();
        recipe.hydrology.damkohler = damkohler;
        let plan = Plan::new(&recipe).unwrap();
        assert_eq!(plan.stations[0].reactant, 1.0);
        plan.stations[plan.portals[1].station].reactant
    });
    // Regression range.
    assert!(reactants[0] > 0.9 && reactants[1] < 0.8 && reactants[2] < 0.15, "{reactants:?}");
}

#[test]
fn each_style_has_its_characteristic_topology() {
    // Regression ranges, except that `showcase` must have 300 m of passage.
    for plan in generate_plans(Style::Caverns, Genesis::Mixed) {
        assert!(plan.chambers.len() >= 3 && plan.chambers[0].radius > 1.5 * plan.chambers[1].radius);
        assert!(plan.chambers.iter().any(|chamber| !chamber.pillars.is_empty()));
    }
    for plan in generate_plans(Style::Tunnels, Genesis::Mixed) {
        assert!(count_loops(&plan) == 0 && plan.chambers.is_empty() && plan.passages.len() >= 7);
    }
    assert!(generate_plans(Style::Vertical, Genesis::Mixed).all(|plan| compute_shaft_fraction(&plan) > 0.15));
    assert!(generate_plans(Style::Labyrinth, Genesis::Mixed).all(|plan| count_loops(&plan) >= 12));
    for plan in generate_plans(Style::Mixed, Genesis::Mixed) {
        assert!(count_loops(&plan) >= 1 && !plan.chambers.is_empty() && plan.length() >= 300.0);
        assert!(plan.passages.iter().any(|passage| passage.section_type == SectionType::Shaft));
    }
}

#[test]
fn maze_follows_joints() {
    for plan in generate_plans(Style::Labyrinth, Genesis::Mixed) {
        let near_count = plan.stations.iter().filter(|station| is_near_main_joint(&plan, station)).count();
        // Regression range. Uniformly random positions would give 42%.
        assert!(near_count > plan.stations.len() * 7 / 10);
    }
}

#[test]
fn trunk_spans_narrow_box() {
    for (size, style, dip) in
        [([200.0, 12.0, 12.0], Style::Mixed, 5.0), ([200.0, 13.0, 25.0], Style::Labyrinth, 20.0)]
    {
        for seed in 0..10 {
            let mut recipe = Recipe { seed, size, style, ..Recipe::default() };
            recipe.bedding.dip = dip;
            let plan = Plan::new(&recipe).unwrap();
            // Regression ranges.
            assert!(
                plan.portals
                    .iter()
                    .all(|portal| portal.position.distance(plan.stations[portal.station].position) < 16.0)
            );
            assert!(plan.legs.iter().all(|leg| leg.length < 3.0));
        }
    }
}

#[test]
fn every_shape_has_orthonormal_axes_and_positive_section() {
    // Brick selection relies on this. Some of these seeds have an entrance shaft that is parallel to its `up` vector.
    for &style in Style::ALL {
        for seed in 300..312 {
            let blueprint =
                Blueprint::new(&Recipe { seed, style, voxel_size: 1.0, ..Recipe::default() }).unwrap();
            for shape in &blueprint.inputs.shapes {
                // Orthogonal, up to `f32` rounding.
                assert!(shape.up.dot(shape.axis).abs() < 1e-4, "{shape:?}");
                assert!(shape.up.is_normalized() && shape.axis.is_normalized(), "{shape:?}");
                // Regression range.
                assert!(
                    shape.start_section.min(shape.start_section + shape.section_delta).min_element() > 0.05,
                    "{shape:?}"
                );
                assert!(shape.zero_strength_offset.is_finite(), "{shape:?}");
            }
        }
    }
}

#[test]
fn system_preset_has_two_kilometres_of_passage() {
    for seed in 0..5 {
        assert!(Plan::new(&Recipe { seed, ..Recipe::preset(Preset::System) }).unwrap().length() > 2000.0);
    }
}

#[test]
fn layout_is_independent_of_rock_voxel_size_and_processes() {
    let mut recipe = Recipe { rock: Rock::Wormhole, voxel_size: 0.5, ..Recipe::default() };
    recipe.scallops.scale = 3.0;
    recipe.incision.depth = 1.0;
    recipe.relief.strength = 0.0;
    assert_eq!(Plan::new(&recipe).unwrap(), Plan::new(&Recipe::default()).unwrap());
}

#[test]
fn plans_match_golden_hashes() {
    let hashes: Vec<u32> = Style::ALL
        .iter()
        .map(|&style| hash_stations(&Plan::new(&Recipe { style, ..Recipe::default() }).unwrap()))
        .collect();
    // Equal on every platform. A change to these changes users' caves, and needs a changelog entry.
    assert_eq!(hashes, [3567968433, 1995635728, 1202828588, 1014005048, 4114811770]);
}
