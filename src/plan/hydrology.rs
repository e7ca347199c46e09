//! Steady flow through the passage network: heads and discharge, then reactant transport.

use super::types::{Leg, Station};
use crate::{Recipe, math::MinHeap, recipe::Genesis};

/// The shortest length that a leg is given, in metres, so that its conductance is finite.
pub(super) const MIN_LEG_LENGTH: f32 = 0.01;
/// Conductance is proportional to area to the power `1 + FOCUSING_EXPONENT * hydrology.focusing`.
const FOCUSING_EXPONENT: f32 = 1.5;
/// The e-folding length of the reactant for the full recharge at a Damköhler number of 1, in metres.
const PENETRATION_LENGTH: f32 = 70.0;
/// The lower limit on the fraction of the recharge that scales that length.
const MIN_FLOW_FRACTION: f32 = 1e-4;
/// The speed at which turbulence brings half of the flow to the wall, in m/s.
const MIXING_SPEED: f32 = 0.2;
/// The exposure of still water at a `hydrology.transverse_transport` of 1.
const MAX_TRANSVERSE_EXPOSURE: f32 = 0.8;

/// The condition at a station where water enters or leaves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum BoundaryCondition {
    /// A fixed inflow, in m³/s.
    Inflow(f64),
    /// A fixed head.
    Head(f64),
}

/// The off-diagonal entries of one row of the conductance matrix, sorted by column. Most rows have two.
#[derive(Clone, Default)]
struct SparseRow(Vec<(usize, f64)>);

impl SparseRow {
    fn add_entry(&mut self, column: usize, value: f64) {
        match self.0.binary_search_by_key(&column, |&(other, _)| other) {
            Ok(index) => self.0[index].1 += value,
            Err(index) => self.0.insert(index, (column, value)),
        }
    }
}

/// Solves for the heads that conserve flow at every station. Each link is two stations and a conductance.
///
/// Uses sparse Gaussian elimination in minimum-degree order, which creates no fill-in on a tree.
pub(super) fn solve_heads(
    station_count: usize,
    links: &[([usize; 2], f64)],
    conditions: &[(usize, BoundaryCondition)],
) -> Vec<f64> {
    let mut rows = vec![SparseRow::default(); station_count];
    for &([a, b], conductance) in links {
        rows[a].add_entry(b, conductance);
        rows[b].add_entry(a, conductance);
    }
    let mut heads = vec![0.0; station_count];
    let mut inflows = vec![0.0; station_count];
    let mut is_solved = vec![false; station_count];
    for &(station, condition) in conditions {
        match condition {
            BoundaryCondition::Inflow(discharge) => inflows[station] += discharge,
            BoundaryCondition::Head(head) => {
                heads[station] = head;
                is_solved[station] = true;
            }
        }
    }

    let mut queue: MinHeap<_> = (0..station_count).map(|station| (rows[station].0.len(), station)).collect();
    let mut eliminated = Vec::with_capacity(station_count);
    while let Some((degree, station)) = queue.pop() {
        if is_solved[station] || degree != rows[station].0.len() {
            continue;
        }
        is_solved[station] = true;
        let SparseRow(row) = std::mem::take(&mut rows[station]);
        let diagonal = row.iter().map(|&(_, conductance)| conductance).sum::<f64>().max(f64::MIN_POSITIVE);
        for &(a, conductance_a) in &row {
            rows[a].0.retain(|&(column, _)| column != station);
            inflows[a] += inflows[station] * conductance_a / diagonal;
            for &(b, conductance_b) in row.iter().filter(|&&(b, _)| b != a) {
                rows[a].add_entry(b, conductance_a * conductance_b / diagonal);
            }
            queue.push((rows[a].0.len(), a));
        }
        eliminated.push((station, row, diagonal));
    }

    // Back substitution.
    for (station, row, diagonal) in eliminated.into_iter().rev() {
        let weighted_sum: f64 = row.iter().map(|&(other, conductance)| conductance * heads[other]).sum();
        heads[station] = (inflows[station] + weighted_sum) / diagonal;
    }
    heads
}

/// Solves the flow through sized passages and stores it in `stations`. Each conduit is two stations and an area in m².
///
/// Returns the legs directed downstream, in topological order.
pub(super) fn solve_flow(
    recipe: &Recipe,
    stations: &mut [Station],
    conduits: &[([usize; 2], f32)],
    conditions: &[(usize, BoundaryCondition)],
) -> Vec<Leg> {
    let exponent = 1.0 + FOCUSING_EXPONENT * recipe.hydrology.focusing;
    let links: Vec<_> = conduits
        .iter()
        .map(|&(ends, area)| {
            (ends, f64::from(libm::powf(area, exponent) / compute_leg_length(stations, ends)))
        })
        .collect();
    let potentials = solve_heads(stations.len(), &links, conditions);
    let mut legs: Vec<Leg> = links
        .iter()
        .zip(conduits)
        .map(|(&([a, b], conductance), &(_, area))| {
            let (from, to) = if potentials[a] >= potentials[b] { (a, b) } else { (b, a) };
            let discharge = (conductance * (potentials[from] - potentials[to])) as f32;
            let length = compute_leg_length(stations, [a, b]);
            Leg { from, to, length, discharge, velocity: discharge / area, stream: false }
        })
        .collect();
    legs.sort_by(|a, b| potentials[b.from].total_cmp(&potentials[a.from]));
    for &(station, condition) in conditions {
        if let BoundaryCondition::Inflow(discharge) = condition {
            stations[station].inflow += discharge as f32;
        }
    }
    let outlet = conditions
        .iter()
        .find(|(_, condition)| matches!(condition, BoundaryCondition::Head(_)))
        .map_or(0, |&(station, _)| station);
    set_heads(recipe, stations, &potentials, outlet);
    if recipe.genesis != Genesis::Hypogene {
        mark_streams(stations, &mut legs);
    }
    transport_reactant(recipe, stations, &legs);
    legs
}

fn compute_leg_length(stations: &[Station], [a, b]: [usize; 2]) -> f32 {
    stations[a].position.distance(stations[b].position).max(MIN_LEG_LENGTH)
}

/// Scales `potentials` to metres, so that the mean slope from `outlet` to the farthest station is `hydrology.gradient`.
fn set_heads(recipe: &Recipe, stations: &mut [Station], potentials: &[f64], outlet: usize) {
    let spring = stations[outlet].position;
    let max_distance = stations.iter().map(|station| station.position.distance(spring)).fold(0.0, f32::max);
    let max_potential = potentials.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    for (station, potential) in stations.iter_mut().zip(potentials) {
        station.head =
            spring.y + recipe.hydrology.gradient * max_distance * (potential / max_potential) as f32;
    }
}

/// Marks the legs with a free surface: those that run downhill from above their head and above any pond downstream.
fn mark_streams(stations: &mut [Station], legs: &mut [Leg]) {
    let mut spill_heights = vec![None::<f32>; stations.len()];
    for leg in legs.iter_mut().rev() {
        let [from_height, to_height] = [leg.from, leg.to].map(|station| stations[station].position.y);
        let pond_height = spill_heights[leg.to].unwrap_or(to_height);
        leg.stream =
            from_height > to_height && from_height > pond_height && from_height > stations[leg.from].head;
        spill_heights[leg.from] =
            Some(spill_heights[leg.from].unwrap_or(f32::MAX).min(pond_height.max(from_height)));
        stations[leg.from].stream |= leg.stream;
    }
}

/// Accumulates discharge and exponentially decaying reactant downstream, then derives each station's flow properties.
fn transport_reactant(recipe: &Recipe, stations: &mut [Station], legs: &[Leg]) {
    let hydrology = &recipe.hydrology;
    // Reactant is summed as a flux, and divided by the discharge once all upstream legs are processed.
    let mut fluxes: Vec<f32> = stations.iter().map(|station| station.inflow).collect();
    for station in stations.iter_mut() {
        station.discharge = station.inflow;
    }
    for leg in legs {
        let concentration = fluxes[leg.from] / stations[leg.from].discharge.max(f32::MIN_POSITIVE);
        let flow_fraction = (leg.discharge / hydrology.recharge).max(MIN_FLOW_FRACTION);
        let penetration_length = PENETRATION_LENGTH / hydrology.damkohler * flow_fraction.sqrt().sqrt();
        fluxes[leg.to] += leg.discharge * concentration * libm::expf(-leg.length / penetration_length);
        stations[leg.to].discharge += leg.discharge;
        let direction = (stations[leg.to].position - stations[leg.from].position) / leg.length;
        for end in [leg.from, leg.to] {
            stations[end].flow += direction * leg.discharge;
        }
    }
    for (station, flux) in stations.iter_mut().zip(fluxes) {
        station.flow = station.flow.normalize_or_zero();
        station.reactant = (flux / station.discharge.max(f32::MIN_POSITIVE)).min(1.0);
        station.velocity = station.discharge / station.area();
        let mixed_fraction = station.velocity / (station.velocity + MIXING_SPEED);
        station.exposure =
            1.0 - (1.0 - mixed_fraction) * (1.0 - MAX_TRANSVERSE_EXPOSURE * hydrology.transverse_transport);
    }
}
