//! Estimates passage sizes from a survey's LRUD (left, right, up, down) measurements and splays.

use glam::Vec3;

use super::{
    graph::SurveyGraph,
    survex::{LegKind, SurvexData},
};
use crate::plan::{
    chambers::FLOOR_DEPTH,
    import::layout_graph::LayoutPoint,
    network::{ChamberSite, PassageSize},
};

/// The limits of a passage's width and height, in metres. Smaller would not mesh, and larger is a data error.
const MIN_SIZE: f32 = 0.6;
const MAX_SIZE: f32 = 80.0;
/// The number of splays that determine a section.
const MIN_SPLAY_COUNT: usize = 4;
/// The number of splays that take precedence over LRUD, which software has then usually derived from them.
const PREFERRED_SPLAY_COUNT: usize = 6;
/// The cosine of the maximum angle between a splay and the wall direction that it measures: about 45°.
const MIN_SPLAY_COSINE: f32 = 0.7;
/// The typical wall retreat, in metres. A survey measures the walls after erosion, and a plan holds them before it.
pub(super) const TYPICAL_EROSION: f32 = 0.25;
/// The maximum increase in width over a station's widest neighbour, per metre between them.
const MAX_WIDTH_GRADIENT: f32 = 0.6;
/// The sine of the minimum slope of a pitch, where up or down is measured along the passage instead of across it.
const MIN_PITCH_SINE: f32 = 0.8;
/// A station without a size takes one from a measured station up to this many legs away, with these limits in metres.
const MAX_PROPAGATION_LEGS: usize = 3;
const MAX_PROPAGATED_WIDTH: f32 = 2.5;
const MAX_PROPAGATED_HEIGHT: f32 = 3.0;
/// The limit on a width that is copied from the height, or the reverse, in metres.
const MAX_COPIED_SIZE: f32 = 2.0;
/// The minimum size of a chamber, in metres.
const MIN_CHAMBER_WIDTH: f32 = 7.0;
const MIN_CHAMBER_HEIGHT: f32 = 3.0;
/// A chamber's radius as a fraction of the surveyed width. It keeps the lobes approximately within the walls.
const CHAMBER_RADIUS_FRACTION: f32 = 0.4;

/// The surveyed cross-section at a station, in metres.
#[derive(Clone, Copy)]
struct SurveyedSection {
    /// From the station, which is often on a wall, to the centre of the passage.
    offset: Vec3,
    width: f32,
    height: f32,
}

impl SurveyedSection {
    /// Converts left, right, up and down `distances`. `None` if all are zero, which survey software writes for "unmeasured".
    fn from_distances(
        graph: &SurveyGraph,
        station: usize,
        right_direction: Vec3,
        distances: [Option<f32>; 4],
    ) -> Option<Self> {
        // A missing distance is taken from the opposite wall.
        let [left, right, up, down] = std::array::from_fn(|wall| {
            distances[wall].or(distances[wall ^ 1]).unwrap_or(0.0).min(MAX_SIZE / 2.0)
        });
        let width = if left + right > 0.0 { left + right } else { (up + down).min(MAX_COPIED_SIZE) };
        // At a pitch the distance runs along the passage, which the legs already describe.
        let [up, down] = [(up, Vec3::Y), (down, Vec3::NEG_Y)].map(|(distance, direction)| {
            if has_pitch(graph, station, direction) { distance.min(width / 2.0) } else { distance }
        });
        let offset = (right_direction * (right - left) + Vec3::Y * (up - down)) / 2.0;
        let height = if up + down > 0.0 { up + down } else { width.min(MAX_COPIED_SIZE) };
        (width > 0.0).then_some(Self { offset, width, height })
    }

    fn compare_areas(&self, other: &Self) -> std::cmp::Ordering {
        (self.width * self.height).total_cmp(&(other.width * other.height))
    }
}

/// The centre and size of the passage at each station, and the stations large enough for a chamber, which may overlap.
pub(super) fn compute_layout_points(
    survey: &SurvexData,
    graph: &SurveyGraph,
) -> (Vec<LayoutPoint>, Vec<ChamberSite>) {
    let splays = collect_splays(survey, graph);
    let mut sections = compute_lrud_sections(survey, graph);
    for (station, (section, splays)) in sections.iter_mut().zip(&splays).enumerate() {
        *section = match splays.len() {
            ..MIN_SPLAY_COUNT => *section,
            MIN_SPLAY_COUNT..PREFERRED_SPLAY_COUNT => {
                section.or(compute_splay_section(graph, station, splays))
            }
            _ => compute_splay_section(graph, station, splays).or(*section),
        };
    }
    for _ in 0..MAX_PROPAGATION_LEGS {
        sections = (0..sections.len())
            .map(|station| sections[station].or_else(|| propagate_section(graph, &sections, station)))
            .collect();
    }
    let points = (0..sections.len()).map(|station| create_point(graph, &sections, station)).collect();
    let chambers = sections
        .iter()
        .enumerate()
        .filter_map(|(centre, section)| {
            let SurveyedSection { width, height, .. } = (*section)?;
            let site = ChamberSite {
                centre,
                radius: CHAMBER_RADIUS_FRACTION * width,
                height: Some(height / 2.0 + FLOOR_DEPTH),
                pin: None,
            };
            (width >= MIN_CHAMBER_WIDTH && height >= MIN_CHAMBER_HEIGHT).then_some(site)
        })
        .collect();
    (points, chambers)
}

/// The smallest section among the neighbours of `station`. An unmeasured station is more often a crawl than a chamber.
fn propagate_section(
    graph: &SurveyGraph,
    sections: &[Option<SurveyedSection>],
    station: usize,
) -> Option<SurveyedSection> {
    let smallest = graph.neighbours[station]
        .iter()
        .filter_map(|&other| sections[other])
        .min_by(SurveyedSection::compare_areas)?;
    Some(SurveyedSection {
        offset: Vec3::ZERO,
        width: smallest.width.min(MAX_PROPAGATED_WIDTH),
        height: smallest.height.min(MAX_PROPAGATED_HEIGHT),
    })
}

fn create_point(graph: &SurveyGraph, sections: &[Option<SurveyedSection>], station: usize) -> LayoutPoint {
    let position = graph.positions[station];
    let Some(section) = sections[station] else { return LayoutPoint { position, size: None } };
    // A shape's end cap is as long as it is wide, so an isolated large width would cut a disc.
    let max_width = graph.neighbours[station]
        .iter()
        .map(|&other| {
            let distance = position.distance(graph.positions[other]);
            sections[other].map_or(section.width, |neighbour| neighbour.width + MAX_WIDTH_GRADIENT * distance)
        })
        .fold(0.0, f32::max);
    let [width, height] = [max_width.min(section.width), section.height]
        .map(|size| (size - 2.0 * TYPICAL_EROSION).max(MIN_SIZE));
    let size = PassageSize::arched(width, height);
    LayoutPoint {
        position: position + section.offset - Vec3::Y * (size.up - size.down) / 2.0,
        size: Some(size),
    }
}

/// The LRUD section at each station. A station in several passages takes the largest.
fn compute_lrud_sections(survey: &SurvexData, graph: &SurveyGraph) -> Vec<Option<SurveyedSection>> {
    let mut sections = vec![None::<SurveyedSection>; graph.positions.len()];
    for tube in &survey.tubes {
        let (stations, distances): (Vec<usize>, Vec<_>) = tube
            .iter()
            .filter_map(|lrud| Some((*graph.station_indices.get(&lrud.coordinates)?, lrud.distances)))
            .unzip();
        for (index, &station) in stations.iter().enumerate() {
            let previous = stations[index.saturating_sub(1)];
            let next = stations[(index + 1).min(stations.len() - 1)];
            let right = graph.compute_right_direction([previous, station, next]);
            let section = SurveyedSection::from_distances(graph, station, right, distances[index]);
            sections[station] =
                sections[station].into_iter().chain(section).max_by(SurveyedSection::compare_areas);
        }
    }
    sections
}

/// The splay vectors from each station.
fn collect_splays(survey: &SurvexData, graph: &SurveyGraph) -> Vec<Vec<Vec3>> {
    let mut splays = vec![Vec::new(); graph.positions.len()];
    for [a, b] in survey.legs.iter().filter(|leg| leg.kind == LegKind::Splay).map(|leg| leg.ends) {
        for (from, to) in [(a, b), (b, a)] {
            if let Some(&station) = graph.station_indices.get(&from) {
                splays[station].push(graph.to_position(to) - graph.positions[station]);
            }
        }
    }
    splays
}

fn compute_splay_section(graph: &SurveyGraph, station: usize, splays: &[Vec3]) -> Option<SurveyedSection> {
    let neighbours = &graph.neighbours[station];
    let right =
        graph.compute_right_direction([neighbours[0], station, *neighbours.get(1).unwrap_or(&station)]);
    let distances = [-right, right, Vec3::Y, Vec3::NEG_Y]
        .map(|direction| Some(estimate_wall_distance(splays, direction)));
    SurveyedSection::from_distances(graph, station, right, distances)
}

/// The median extent of the `splays` near `direction`. The longest may have gone down an adjoining passage.
fn estimate_wall_distance(splays: &[Vec3], direction: Vec3) -> f32 {
    let mut distances: Vec<f32> = splays
        .iter()
        .filter(|splay| splay.dot(direction) > MIN_SPLAY_COSINE * splay.length())
        .map(|splay| splay.dot(direction))
        .collect();
    distances.sort_by(f32::total_cmp);
    distances.get(distances.len() / 2).copied().unwrap_or(0.0)
}

/// Whether a leg leaves `station` steeply in the vertical `direction`.
fn has_pitch(graph: &SurveyGraph, station: usize, direction: Vec3) -> bool {
    graph.neighbours[station]
        .iter()
        .map(|&other| graph.positions[other] - graph.positions[station])
        .any(|leg| leg.dot(direction) > MIN_PITCH_SINE * leg.length())
}
