//! The corridor in passages with a pinned size. One that the walker does not fit, or that is too steep for it, stays
//! out of the corridor unless a destination has no other route. It is then opened by the minimum, and reported.

use rustc_hash::FxHashMap;

use super::graph::{Corridor, OpenedPin, PinnedPoint};
use crate::{
    Plan, Recipe,
    math::shortest_paths::compute_shortest_paths,
    plan::{PINNED_SIZE_TOLERANCE, Passage, SectionType},
};

/// The length of the mouth of a passage, in stations.
const MOUTH_LENGTH: usize = 2;

/// Removes the links of the pinned passages that stay closed, and records the clearance in the others.
/// `station_points` is each station's waypoint.
pub(super) fn apply_pins(
    corridor: &mut Corridor,
    recipe: &Recipe,
    plan: &Plan,
    station_points: &[usize],
    attempt: u32,
) {
    let passages = || {
        plan.passages
            .iter()
            .filter(|passage| passage.size_pin.is_some() && passage.section_type != SectionType::Shaft)
    };
    if passages().next().is_none() {
        return;
    }
    let is_walled = |station: usize| plan.stations[station].chamber.is_none();
    let mut is_optional = FxHashMap::default();
    for passage in passages() {
        let [width, height] = get_size(passage);
        let is_enterable = width + PINNED_SIZE_TOLERANCE > 2.0 * recipe.walker.radius
            && height + PINNED_SIZE_TOLERANCE > recipe.walker.min_height();
        // The fault that an earlier attempt had may be in a passage that the walker can enter.
        let may_close = (attempt == 0 || !is_enterable)
            && (corridor.dimensions.fit_clearance(width, height).1
                || is_steep(plan, passage, corridor.dimensions.gradient));
        for &[a, b] in passage.stations.array_windows().filter(|&&[a, b]| is_walled(a) || is_walled(b)) {
            is_optional.insert(sort_link([station_points[a], station_points[b]]), may_close);
        }
    }
    close_unneeded_links(corridor, |link| is_optional.get(&sort_link(link)) == Some(&true));

    let adjacency = corridor.build_adjacency(&corridor.links);
    for passage in passages() {
        let [width, height] = get_size(passage);
        let (clearance, is_tight) = corridor.dimensions.fit_clearance(width, height);
        for (index, &station) in
            passage.stations.iter().enumerate().filter(|&(_, &station)| is_walled(station))
        {
            let point = station_points[station];
            let neighbours =
                &passage.stations[index.saturating_sub(1)..passage.stations.len().min(index + 2)];
            if adjacency[point].is_empty() && !corridor.is_destination(point) {
                corridor.closed_points.insert(point);
            } else if neighbours.iter().any(|&other| adjacency[point].contains(&station_points[other])) {
                let position = plan.stations[station].position;
                let pin = OpenedPin { passage: passage.size_pin.unwrap_or_default(), position };
                let initial_height = corridor.get_height(point);
                let nearby = passage.stations.get(index.wrapping_sub(MOUTH_LENGTH)..=index + MOUTH_LENGTH);
                let is_at_mouth = !nearby.is_some_and(|stations| stations.iter().copied().all(is_walled));
                let pinned = PinnedPoint { pin, clearance, is_tight, is_at_mouth, initial_height };
                // At a junction, the smallest passage decides.
                let entry = corridor.pinned_points.entry(point).or_insert(pinned);
                if (!is_tight, clearance.headroom) < (!entry.is_tight, entry.clearance.headroom) {
                    *entry = pinned;
                }
            }
        }
    }
}

/// The pinned width and height, in metres.
fn get_size(passage: &Passage) -> [f32; 2] {
    let section = passage.sections[0];
    [2.0 * section.half_width, section.depth() + section.headroom()]
}

fn sort_link([a, b]: [usize; 2]) -> [usize; 2] {
    [a.min(b), a.max(b)]
}

/// Whether grading `passage` alone to `gradient` would lower its floor by more than the tolerance.
fn is_steep(plan: &Plan, passage: &Passage, gradient: f32) -> bool {
    let mut cuts = [0.0f32; 2];
    passage.stations.array_windows().any(|&[a, b]| {
        let [start, end] = [a, b].map(|station| plan.stations[station].position);
        let max_rise = gradient * (end - start).with_y(0.0).length();
        cuts = [cuts[0] + end.y - start.y, cuts[1] + start.y - end.y].map(|cut| (cut - max_rise).max(0.0));
        cuts[0].max(cuts[1]) > PINNED_SIZE_TOLERANCE
    })
}

/// Connects each destination to the entrance through the fewest optional links, by Dijkstra's
/// algorithm, and removes the other optional links.
fn close_unneeded_links(corridor: &mut Corridor, is_optional: impl Fn([usize; 2]) -> bool) {
    let adjacency = corridor.build_adjacency(&corridor.links);
    let is_optional = &is_optional;
    let paths = compute_shortest_paths(corridor.points.len(), corridor.entrance, 1.0, |point| {
        adjacency[point].iter().map(move |&next| (next, f32::from(is_optional([point, next]))))
    });
    let get_predecessor =
        |point: usize| paths[point].is_reachable().then_some(paths[point].predecessor as usize);
    let mut is_needed = vec![false; corridor.points.len()];
    for mut point in corridor.chambers.iter().chain(&corridor.portals).copied() {
        while !std::mem::replace(&mut is_needed[point], true) {
            point = get_predecessor(point).unwrap_or(point);
        }
    }
    let is_tree_link = |point: usize, other: usize| is_needed[point] && get_predecessor(point) == Some(other);
    corridor.links.retain(|&[a, b]| !is_optional([a, b]) || is_tree_link(a, b) || is_tree_link(b, a));
}

impl Corridor {
    /// The pinned passages whose size does not hold, in the order of the recipe.
    pub fn list_opened_pins(&self) -> Vec<OpenedPin> {
        let mut opened: Vec<(usize, OpenedPin)> = self
            .pinned_points
            .iter()
            .filter(|&(&point, pinned)| {
                pinned.is_tight || !pinned.is_at_mouth && pinned.is_opened(self.get_height(point))
            })
            .map(|(&point, pinned)| (point, pinned.pin))
            .collect();
        opened.sort_by_key(|&(point, pin)| (pin.passage, point));
        opened.dedup_by_key(|(_, pin)| pin.passage);
        opened.into_iter().map(|(_, pin)| pin).collect()
    }
}
