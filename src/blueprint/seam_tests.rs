//! The deposits, the decor and the water at the seams of an endless cave.

use glam::{IVec3, Vec3};

use crate::{
    Backend, Blueprint, Generator, Group, Recipe,
    field::sdf::solid::AnalyticSolid,
    mesh::bounds,
    plan::seams::Seam,
    process::{ProcessId, placer::DecorKind},
};

fn create_recipe(seed: u32, region: IVec3) -> Recipe {
    let recipe = Recipe::from_toml("preset = 'game'\nsize = [32, 13, 25]\nboundary = 'endless'").unwrap();
    Recipe { seed, region: region.into(), ..recipe }
}

/// The solids whose anchor rays start in the side of `seam`, relative to its cell.
fn list_shared_solids(blueprint: &Blueprint, seam: &Seam) -> Vec<AnalyticSolid> {
    let deposits = &blueprint.inputs.deposits;
    let axis = seam.outward.abs().max_position();
    let solids = deposits.solids.iter().zip(&deposits.anchor_rays);
    let shared = solids.filter(|(_, [ray, _])| ray.cell[axis] == seam.cell[axis] && ray.step[axis] == 0);
    let to_relative = |mut solid: AnalyticSolid| {
        solid.shape.cell -= seam.cell;
        solid
    };
    shared.map(|(&solid, _)| to_relative(solid)).collect()
}

#[test]
fn both_regions_place_the_same_bars_and_flowstone_and_no_stalagmite_in_a_stream() {
    let mut solids = Vec::new();
    for seed in 1..=3 {
        let recipe = create_recipe(seed, IVec3::ZERO);
        let blueprint = Blueprint::new(&recipe).unwrap();
        for seam in &blueprint.plan.seams {
            let neighbour = Blueprint::new(&create_recipe(seed, seam.outward)).unwrap();
            let other_seam =
                neighbour.plan.seams.iter().find(|other| other.outward == -seam.outward).unwrap();
            let own_solids = list_shared_solids(&blueprint, seam);
            assert_eq!(
                own_solids,
                list_shared_solids(&neighbour, other_seam),
                "seed {seed}, {}",
                seam.outward
            );
            solids.extend(own_solids);
            let mut decor = blueprint.inputs.deposits.decor.iter().map(|(_, instance)| instance);
            let has_stalagmite = decor.any(|instance| {
                instance.kind == DecorKind::Stalagmite && instance.origin.distance(seam.origin) < 2.0
            });
            assert!(!has_stalagmite || seam.compute_stream_discharge(&recipe).is_none(), "seed {seed}");
        }
    }
    assert!(solids.iter().any(|solid| solid.group == Group::Sediment as u32));
    assert!(solids.iter().any(|solid| solid.process == ProcessId::Flowstone as u32));
}

#[test]
fn streams_continue_into_the_region_and_inclines_have_decor() {
    let mut generator = Generator::new(Backend::Gpu).unwrap();
    let (mut station_count, mut wet_count) = (0, 0);
    for seed in 1..=2 {
        let cave = generator.generate(&create_recipe(seed, IVec3::ZERO)).unwrap();
        let (plan, water) = (cave.plan(), cave.water().unwrap());
        for (seam, portal) in plan.seams.iter().zip(&plan.portals) {
            if seam.outward.y > 0 {
                // The ceiling above these pieces is in the next region.
                let roots = cave.get_decor().unwrap().iter_pieces().map(|piece| piece.root);
                let count =
                    roots.filter(|root| root.normal.y > 0.0 && root.position.y > seam.origin.y - 1.5).count();
                assert!(count > 2, "seed {seed}: {count}");
            } else if seam.outward.y == 0 && seam.compute_stream_discharge(cave.recipe()).is_some() {
                let end = plan.stations[portal.station].position;
                for station in plan.stations.iter().filter(|station| station.position.distance(end) < 4.5) {
                    let extent = Vec3::new(1.2, 3.0, 1.2);
                    let below = [station.position - extent, station.position + extent.with_y(0.0)];
                    station_count += 1;
                    wet_count += usize::from(
                        water.vertices.iter().any(|vertex| bounds::contains(&below, vertex.position.into())),
                    );
                }
            }
        }
    }
    assert!(station_count > 6 && 10 * wet_count >= 8 * station_count, "{wet_count} of {station_count}");
}
