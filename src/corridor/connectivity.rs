//! Finds unreachable destinations, and rejects an imported layout that cannot be made playable, before any field is generated.

use petgraph::unionfind::UnionFind;

use super::graph::Corridor;
use crate::{Error, Plan, Recipe, Result, fault::Destination};

/// Whether a disconnected destination is an error. A routed cave is connected, and repair may still fix its corridor.
fn requires_connectivity(recipe: &Recipe) -> bool {
    recipe.playable && recipe.has_layout_file() && !recipe.export.allow_faults
}

/// Fails if a chamber or a portal of a playable cave is in another connected component than the entrance.
pub(crate) fn check_plan_connectivity(recipe: &Recipe, plan: &Plan) -> Result<()> {
    let piece_count = plan.survey.map_or(1, |survey| survey.pieces);
    if piece_count == 1 || !requires_connectivity(recipe) {
        return Ok(());
    }
    let mut pieces = UnionFind::<usize>::new(plan.stations.len());
    for leg in &plan.legs {
        pieces.union(leg.from, leg.to);
    }
    let chambers = plan.chambers.iter().map(|chamber| chamber.station);
    let portals = plan.portals.iter().map(|portal| portal.station);
    match enumerate_destinations(chambers, portals).find(|&(_, station)| !pieces.equiv(0, station)) {
        Some((destination, station)) => Err(Error::Disconnected(format!(
            "the survey is in {piece_count} separate pieces, and no leg leads from the entrance to {} at {:.1}. Join \
             the pieces with a leg or an `*equate`, or set `playable = false`",
            format_destination(destination),
            plan.stations[station].position
        ))),
        None => Ok(()),
    }
}

impl Corridor {
    /// A destination that the walker cannot reach, and its waypoint. `is_reachable` is indexed by waypoint.
    pub(super) fn find_unreached_destination(&self, is_reachable: &[bool]) -> Option<(Destination, usize)> {
        enumerate_destinations(self.chambers.iter().copied(), self.portals.iter().copied())
            .find(|&(_, point)| !is_reachable[point])
    }

    /// The ends of the pitches that lead towards an unreached destination, from a reachable waypoint or into a seam.
    pub(super) fn list_enclosed_points(&self, is_reachable: &[bool]) -> Vec<usize> {
        let mut components = UnionFind::<usize>::new(self.points.len());
        for &[a, b] in self
            .links
            .iter()
            .chain(&self.pitches)
            .filter(|edge| !is_reachable[edge[0]] && !is_reachable[edge[1]])
        {
            components.union(a, b);
        }
        let leads_to_destination = |point: usize| {
            self.chambers.iter().chain(&self.portals).any(|&other| components.equiv(point, other))
        };
        let ends = self.pitches.iter().flat_map(|&[upper, lower]| [[upper, lower], [lower, upper]]);
        let mut points: Vec<usize> = ends
            .filter(|&[point, other]| is_reachable[other] || self.seam_heights.contains_key(&point))
            .map(|[point, _]| point)
            .filter(|&point| !is_reachable[point] && leads_to_destination(point))
            .collect();
        points.sort_unstable();
        points.dedup();
        points
    }

    /// Fails if the walker of an imported layout cannot reach a destination.
    pub(super) fn check_connectivity(&self, recipe: &Recipe, is_reachable: &[bool]) -> Result<()> {
        match self.find_unreached_destination(is_reachable) {
            Some((destination, point)) if requires_connectivity(recipe) => Err(Error::Disconnected(format!(
                "no ramp fits between the passages that lead to {} at {:.1}. Set `walker.climb = true`, raise \
                 `walker.slope` from {}, or use a smaller walker",
                format_destination(destination),
                self.points[point].position,
                recipe.walker.slope
            ))),
            _ => Ok(()),
        }
    }
}

/// Pairs each item with the destination that has its index.
fn enumerate_destinations(
    chambers: impl Iterator<Item = usize>,
    portals: impl Iterator<Item = usize>,
) -> impl Iterator<Item = (Destination, usize)> {
    (0..).map(Destination::Chamber).zip(chambers).chain((0..).map(Destination::Portal).zip(portals))
}

fn format_destination(destination: Destination) -> String {
    match destination {
        Destination::Chamber(index) => format!("chamber {index}"),
        Destination::Portal(index) => format!("portal {index}"),
    }
}
