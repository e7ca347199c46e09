//! Converts a layout graph to a plan, and fits a box to it.

use glam::Vec3;

use super::{drainage::build_network, layout_graph::LayoutGraph};
use crate::{
    Recipe, Result,
    plan::{
        assembly::{assemble_plan, create_portal},
        geology::Geology,
        keep_out::KeepOut,
        model::Plan,
        network::{PortalSite, sort_sides_by_distance},
        types::{BOX_MARGIN, WaterTableSurface},
    },
    recipe::Boundary,
};

/// The rock left around the passages for their carved features, in metres, in addition to `BOX_MARGIN`.
const FEATURE_MARGIN: f32 = 2.0;

/// Creates the plan of `graph` in the box and the rock of `recipe`.
fn create_plan(recipe: &Recipe, graph: &LayoutGraph) -> Result<Plan> {
    graph.validate()?;
    let network = build_network(recipe, graph);
    let spring = network.positions[network.springs[0]] + Vec3::Y * WaterTableSurface::SPRING_DEPTH;
    let water_table = WaterTableSurface { spring, gradient: recipe.hydrology.gradient };
    Ok(assemble_plan(recipe, &network, Geology::new(recipe), water_table, KeepOut::default()))
}

/// Creates the plan of `graph` in a box that fits it, with an entrance at the first station.
pub(super) fn create_fitted_plan(
    recipe: &Recipe,
    graph: &LayoutGraph,
    allow_top_entrance: bool,
) -> Result<Plan> {
    let mut half_extent =
        graph.points.iter().fold(Vec3::ZERO, |extent, point| extent.max(point.position.abs()));
    let provisional_recipe =
        Recipe { size: (2.0 * (half_extent + 2.0 * BOX_MARGIN)).into(), ..recipe.clone() };
    let mut plan = create_plan(&provisional_recipe, graph)?;
    for sweep in plan.build_sweeps() {
        let (min, max) = sweep.build_shape(1.0).compute_bounds(0.0);
        half_extent = half_extent.max((sweep.ends[0] + min).abs()).max((sweep.ends[0] + max).abs());
    }
    plan.fitted_size = Some(2.0 * (half_extent + BOX_MARGIN + FEATURE_MARGIN).ceil());
    add_entrance(&mut plan, recipe, 0, allow_top_entrance);
    Ok(plan)
}

/// Adds a portal from `station` to the nearest side of a fitted box. The top counts as a side if `allow_top`.
pub(super) fn add_entrance(plan: &mut Plan, recipe: &Recipe, station: usize, allow_top: bool) {
    let size = plan.size(recipe);
    let position = plan.stations[station].position;
    let [nearest, second_nearest, ..] = sort_sides_by_distance(size, position);
    let outward = if nearest == Vec3::Y && !allow_top { second_nearest } else { nearest };
    let mut portal = create_portal(size, &PortalSite { station, outward, is_spring: false }, &plan.stations);
    if recipe.boundary == Boundary::Closed {
        // A tunnel to a closed side would be a dead end that the layout does not have.
        portal.position = position;
        portal.sweep.ends[1] = position;
    }
    plan.portals.push(portal);
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use glam::vec3;
    use proptest::prelude::*;

    use super::*;
    use crate::plan::{
        import::layout_graph::{LayoutPoint, LayoutPortal},
        network::{ChamberSite, PassageSize},
        types::SectionType,
    };

    fn create_graph(positions: &[Vec3], links: &[[usize; 2]], size: Option<PassageSize>) -> LayoutGraph {
        let points = positions.iter().map(|&position| LayoutPoint { position, size }).collect();
        LayoutGraph { points, links: links.to_vec(), meander: 1.0, ..LayoutGraph::default() }
    }

    #[test]
    fn plan_preserves_sizes_chambers_and_portals_and_detects_shafts() {
        let positions =
            [vec3(-32.0, 6.0, 0.0), vec3(0.0, 5.0, 4.0), vec3(0.0, -5.0, 4.0), vec3(20.0, -6.0, 0.0)];
        let mut graph =
            create_graph(&positions, &[[1, 0], [1, 2], [3, 2]], Some(PassageSize::arched(3.0, 2.5)));
        graph.chambers.push(ChamberSite { centre: 3, radius: 4.0, height: Some(5.0), pin: None });
        graph.portals = vec![
            LayoutPortal { point: 0, outward: Vec3::NEG_X, is_spring: false, inflow: Some(0.75) },
            LayoutPortal { point: 3, outward: Vec3::NEG_Y, is_spring: true, inflow: None },
        ];
        let plan = create_plan(&Recipe::default(), &graph).unwrap();
        let section_types: Vec<SectionType> =
            plan.passages.iter().map(|passage| passage.section_type).collect();
        assert_eq!(section_types, [SectionType::Tube, SectionType::Shaft, SectionType::Tube]);
        // The sizes and the inflow are those of the graph, up to rounding. Legs are near `STATION_SPACING`.
        let station = &plan.stations[10];
        assert!((station.width - 3.0).abs() < 1e-4 && (station.height - 2.5).abs() < 1e-4 && station.stream);
        assert!(plan.legs.iter().all(|leg| (leg.discharge - 0.75).abs() < 1e-5 && leg.length < 1.5));
        assert_eq!(plan.stations[plan.chambers[0].station].position, positions[3]);
        assert_eq!(plan.chambers[0].height, 5.0);
        assert_eq!(
            [plan.portals[0].position, plan.portals[1].position],
            [positions[0], vec3(20.0, -13.0, 0.0)]
        );
    }

    #[test]
    fn invalid_point_reference_is_rejected() {
        let positions = [Vec3::ZERO, Vec3::X];
        for (links, expected) in [(&[[0, 2]][..], "`link`"), (&[], "`entrance`"), (&[[0, 0]], "`entrance`")] {
            let error = create_plan(&Recipe::default(), &create_graph(&positions, links, None)).unwrap_err();
            assert!(error.to_string().contains(expected), "{error}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(150) })]

        #[test]
        fn any_graph_preserves_cycles_conserves_flow_and_has_finite_pass_inputs(
            cells in prop::collection::vec([-2..3i8, -2..3i8, -2..3i8], 9),
            mut links in prop::collection::vec([0..9usize, 0..9usize], 0..14),
            scale in prop::sample::select(vec![0.1f32, 1.0, 4.0]),
            size in prop::option::of(Just(PassageSize::arched(2.0, 2.0))),
        ) {
            links.push([0, 1]);
            let positions: Vec<Vec3> = cells.iter().map(|cell| Vec3::from(cell.map(f32::from)) * scale).collect();
            let recipe = Recipe { voxel_size: 1.0, ..Recipe::default() };
            let plan = create_plan(&recipe, &create_graph(&positions, &links, size)).unwrap();
            let edges: BTreeSet<_> = links.iter().filter(|[a, b]| a != b).map(|&[a, b]| [a.min(b), a.max(b)]).collect();
            let vertices: BTreeSet<_> = edges.iter().flatten().collect();
            // Subdividing edges preserves the Euler characteristic.
            prop_assert_eq!(plan.legs.len() + vertices.len(), plan.stations.len() + edges.len());
            prop_assert_eq!(plan.stations[0].position, positions[0]);
            let mut outflows: Vec<f32> = plan.stations.iter().map(|station| station.inflow).collect();
            for leg in &plan.legs {
                outflows[leg.from] -= leg.discharge;
                outflows[leg.to] += leg.discharge;
            }
            // Conservation of mass, up to rounding.
            prop_assert!(outflows.iter().all(|&outflow| outflow > -1e-4));
            prop_assert!((outflows.iter().sum::<f32>() - recipe.hydrology.recharge).abs() < 1e-3);
            let grid = crate::field::VoxelGrid::from_size(recipe.size.into(), recipe.voxel_size);
            let blueprint =
                crate::Blueprint::from_plan(&recipe, plan.into(), grid, crate::blueprint::Coverage::NearWalls).unwrap();
            let inputs = &blueprint.inputs;
            prop_assert!(inputs.shapes.iter().all(|shape| shape.offset.is_finite() && shape.start_section.is_finite()));
            prop_assert!(inputs.sources.iter().flat_map(|source| source.frame.weights).all(f32::is_finite));
        }
    }
}
