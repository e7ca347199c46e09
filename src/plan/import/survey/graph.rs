//! The graph of a survey's underground legs.

use glam::{DVec3, Vec3};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::survex::{LegKind, SurvexData, SurveyCoordinates};
use crate::{Error, Result};

/// The maximum number of underground legs, excluding splays: one per metre of `MAX_PASSAGE_LENGTH`.
const MAX_LEGS: usize = 30_000;
/// The maximum number of loops. The flow solver's worst case is cubic in it.
const MAX_LOOPS: usize = 2_000;
/// The maximum extent along an axis, in metres. An `f32` resolves millimetres within it.
const MAX_EXTENT: f64 = 16_000.0;
/// The maximum number of entrances that become portals.
const MAX_ENTRANCES: usize = 256;

pub(super) struct SurveyGraph {
    /// The survey coordinates of the centre of the box, in centimetres.
    pub origin: DVec3,
    pub station_indices: FxHashMap<SurveyCoordinates, usize>,
    pub positions: Vec<Vec3>,
    pub links: Vec<[usize; 2]>,
    pub neighbours: Vec<Vec<usize>>,
    pub component_count: usize,
}

impl SurveyGraph {
    pub fn new(survey: &SurvexData) -> Result<Self> {
        let legs = select_passage_legs(survey);
        let coordinates = legs.iter().flatten().map(|coordinates| coordinates.as_dvec3());
        let (Some(min), Some(max)) = (coordinates.clone().reduce(DVec3::min), coordinates.reduce(DVec3::max))
        else {
            return Err(Error::Survey("it has no underground legs, other than splays".into()));
        };
        let extent = (max - min).max_element() / 100.0;
        if extent > MAX_EXTENT {
            return Err(Error::TooLarge(format!(
                "the survey is {extent:.0} m across, and the limit is {MAX_EXTENT} m; if it is in several pieces, \
                 `*fix` them all in the same coordinates"
            )));
        }
        check_limit(legs.len(), MAX_LEGS, "underground legs, other than splays")?;
        let mut graph = Self {
            // Rounded to metres, so that positions convert back to survey coordinates easily.
            origin: ((min + max) / 200.0 + 0.5).floor() * 100.0,
            station_indices: FxHashMap::default(),
            positions: Vec::new(),
            links: Vec::new(),
            neighbours: Vec::new(),
            component_count: 0,
        };
        let mut sets = UnionFind::<usize>::new(2 * legs.len());
        let mut loop_count = 0;
        for leg in legs {
            let [a, b] = leg.map(|coordinates| graph.get_or_add_station(coordinates));
            graph.links.push([a, b]);
            graph.neighbours[a].push(b);
            graph.neighbours[b].push(a);
            loop_count += usize::from(!sets.union(a, b));
        }
        check_limit(loop_count, MAX_LOOPS, "loops")?;
        graph.component_count = graph.positions.len() + loop_count - graph.links.len();
        Ok(graph)
    }

    fn get_or_add_station(&mut self, coordinates: SurveyCoordinates) -> usize {
        let position = self.to_position(coordinates);
        *self.station_indices.entry(coordinates).or_insert_with(|| {
            self.positions.push(position);
            self.neighbours.push(Vec::new());
            self.positions.len() - 1
        })
    }

    /// Subtracts the origin in `f64`, since an `f32` cannot resolve centimetres in map coordinates.
    pub fn to_position(&self, coordinates: SurveyCoordinates) -> Vec3 {
        let offset = ((coordinates.as_dvec3() - self.origin) / 100.0).as_vec3();
        Vec3::new(offset.x, offset.z, -offset.y)
    }

    /// The horizontal direction to the right of the path through `stations`, at the middle one.
    pub fn compute_right_direction(&self, stations: [usize; 3]) -> Vec3 {
        let [previous, current, next] = stations.map(|station| self.positions[station]);
        ((current - previous).normalize_or_zero() + (next - current).normalize_or_zero())
            .cross(Vec3::Y)
            .normalize_or_zero()
    }

    /// The marked entrances, highest first. Without any: the highest end of a surface leg, or else the highest dead end.
    pub fn find_entrances(&self, survey: &SurvexData) -> Vec<usize> {
        let to_station = |coordinates: &SurveyCoordinates| self.station_indices.get(coordinates).copied();
        let surface_ends =
            survey.legs.iter().filter(|leg| leg.kind == LegKind::Surface).flat_map(|leg| &leg.ends);
        let dead_ends = (0..self.positions.len()).filter(|&station| self.neighbours[station].len() == 1);
        self.select_highest(survey.entrances.iter().filter_map(to_station), MAX_ENTRANCES)
            .or_else(|| self.select_highest(surface_ends.filter_map(to_station), 1))
            .or_else(|| self.select_highest(dead_ends, 1))
            .unwrap_or(vec![0])
    }

    /// The highest `max_count` distinct `stations`, or `None` if there are none.
    fn select_highest(&self, stations: impl Iterator<Item = usize>, max_count: usize) -> Option<Vec<usize>> {
        let mut stations: Vec<usize> = stations.collect();
        stations.sort_by(|&a, &b| self.positions[b].y.total_cmp(&self.positions[a].y).then(a.cmp(&b)));
        stations.dedup();
        stations.truncate(max_count);
        (!stations.is_empty()).then_some(stations)
    }
}

fn check_limit(count: usize, limit: usize, noun: &str) -> Result<()> {
    if count > limit {
        return Err(Error::TooLarge(format!("the survey has {count} {noun}, and the limit is {limit}")));
    }
    Ok(())
}

/// The passage legs, plus the duplicate legs that are needed to keep the cave connected.
fn select_passage_legs(survey: &SurvexData) -> Vec<[SurveyCoordinates; 2]> {
    let mut set_indices = FxHashMap::<SurveyCoordinates, usize>::default();
    let mut sets = UnionFind::<usize>::new_empty();
    let mut legs = Vec::new();
    let mut passage_count = 0;
    for kind in [LegKind::Passage, LegKind::Duplicate] {
        for leg in survey.legs.iter().filter(|leg| leg.kind == kind && leg.ends[0] != leg.ends[1]) {
            let [a, b] = leg.ends.map(|end| *set_indices.entry(end).or_insert_with(|| sets.new_set()));
            if sets.union(a, b) || kind == LegKind::Passage {
                legs.push(leg.ends);
                passage_count += usize::from(kind == LegKind::Passage);
            }
        }
    }
    prune_duplicate_branches(legs, passage_count)
}

/// Removes the dead-end branches that a resurvey leaves in the spanning forest. Duplicates follow `passage_count` legs.
fn prune_duplicate_branches(
    legs: Vec<[SurveyCoordinates; 2]>,
    passage_count: usize,
) -> Vec<[SurveyCoordinates; 2]> {
    let mut incident_legs: FxHashMap<SurveyCoordinates, Vec<usize>> = FxHashMap::default();
    for (index, leg) in legs.iter().enumerate() {
        for &end in leg {
            incident_legs.entry(end).or_default().push(index);
        }
    }
    let mut is_pruned = vec![false; legs.len()];
    for mut leaf in legs[passage_count..].iter().flatten().copied() {
        while let &[leg] = incident_legs[&leaf].as_slice()
            && leg >= passage_count
        {
            is_pruned[leg] = true;
            for end in legs[leg] {
                incident_legs.entry(end).or_default().retain(|&other| other != leg);
            }
            let [a, b] = legs[leg];
            leaf = if a == leaf { b } else { a };
        }
    }
    legs.into_iter().zip(is_pruned).filter_map(|(leg, is_pruned)| (!is_pruned).then_some(leg)).collect()
}
