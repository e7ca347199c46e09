//! Divides the passages into reaches and assigns each a dominant wall type.
//!
//! All processes applied everywhere would sum to noise. Each wall type goes to the reaches whose conditions favour
//! it most, and the remaining reaches stay plain.

use super::types::{Passage, SectionType, Station, WallType};
use crate::{
    Recipe,
    math::{random::Random, streams},
};

/// The target number of stations in a reach: about 11 m.
const REACH_STATION_COUNT: usize = 9;
const MIN_REACH_STATION_COUNT: usize = 3;
/// Subtracted from a reach's score for each station that it lacks.
const SHORT_REACH_PENALTY: f32 = 0.15;
/// The maximum random addition to a score.
const SCORE_JITTER: f32 = 0.5;

/// A run of consecutive stations, with means over its stations.
struct StreamReach {
    stations: Vec<usize>,
    section_type: SectionType,
    radius: f32,
    velocity: f32,
    /// The fraction of stations without a stream.
    dry_fraction: f32,
}

impl StreamReach {
    fn new(indices: &[usize], section_type: SectionType, stations: &[Station]) -> Self {
        let compute_mean = |value: fn(&Station) -> f32| {
            indices.iter().map(|&index| value(&stations[index])).sum::<f32>() / indices.len() as f32
        };
        Self {
            stations: indices.to_vec(),
            section_type,
            radius: compute_mean(Station::radius),
            velocity: compute_mean(|station| station.velocity),
            dry_fraction: compute_mean(|station| f32::from(!station.stream)),
        }
    }
}

/// Assigns `wall_type` to the unassigned reaches with the highest `score`, up to `fraction` of all reaches.
struct WallTypeRule {
    wall_type: WallType,
    fraction: f32,
    score: fn(&StreamReach) -> f32,
}

/// Applied in order.
const RULES: [WallTypeRule; 6] = [
    WallTypeRule {
        wall_type: WallType::Scalloped,
        fraction: 0.12,
        score: |reach| reach.velocity.sqrt() * reach.radius.min(1.6) * 3.0,
    },
    WallTypeRule {
        wall_type: WallType::Biogenic,
        fraction: 0.03,
        score: |reach| reach.dry_fraction + 0.5 * reach.radius.min(2.0) - 4.0 * reach.velocity,
    },
    WallTypeRule {
        wall_type: WallType::Faceted,
        fraction: 0.04,
        score: |reach| {
            reach.dry_fraction
                + f32::from(reach.section_type == SectionType::Tube)
                + 2.0 * reach.radius.min(1.5)
        },
    },
    WallTypeRule {
        wall_type: WallType::Boxwork,
        fraction: 0.03,
        score: |reach| reach.dry_fraction + 0.7 * reach.radius.min(1.3) - 3.0 * reach.velocity,
    },
    WallTypeRule {
        wall_type: WallType::Ledged,
        fraction: 0.2,
        score: |reach| f32::from(reach.section_type != SectionType::Tube) + 0.6 * reach.radius,
    },
    WallTypeRule {
        wall_type: WallType::Scalloped,
        fraction: 0.3,
        score: |reach| 3.0 * reach.velocity + 0.5 * reach.radius.min(1.2),
    },
];

pub(super) fn assign_wall_types(recipe: &Recipe, passages: &[Passage], stations: &mut [Station]) {
    for station in stations.iter_mut() {
        station.wall_type = match (station.chamber, station.is_shaft) {
            (Some(_), _) => WallType::Chamber,
            (None, true) => WallType::Ledged,
            (None, false) => WallType::Plain,
        };
    }
    let mut random = Random::new(recipe.seed, streams::REACHES);
    let mut unassigned = split_into_reaches(passages, stations);
    let reach_count = unassigned.len() as f32;
    for rule in RULES {
        let mut scored: Vec<(f32, StreamReach)> = unassigned
            .drain(..)
            .map(|reach| {
                let penalty =
                    SHORT_REACH_PENALTY * REACH_STATION_COUNT.saturating_sub(reach.stations.len()) as f32;
                ((rule.score)(&reach) - penalty + random.sample_range(0.0, SCORE_JITTER), reach)
            })
            .collect();
        scored.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        let mut ranked = scored.into_iter().map(|(_, reach)| reach);
        let selected_count = (rule.fraction * reach_count).round().max(1.0) as usize;
        for index in ranked.by_ref().take(selected_count).flat_map(|reach| reach.stations) {
            stations[index].wall_type = rule.wall_type;
        }
        unassigned.extend(ranked);
    }
}

/// Groups the stations that are still plain into reaches. A junction belongs to the first of its passages.
fn split_into_reaches(passages: &[Passage], stations: &[Station]) -> Vec<StreamReach> {
    let mut reaches = Vec::new();
    let mut is_available: Vec<bool> =
        stations.iter().map(|station| station.wall_type == WallType::Plain).collect();
    for passage in passages {
        let runs = passage.stations.split(|&station| !std::mem::take(&mut is_available[station]));
        for run in runs.filter(|run| run.len() >= MIN_REACH_STATION_COUNT) {
            let reach_length = run.len().div_ceil((run.len() / REACH_STATION_COUNT).max(1));
            reaches.extend(
                run.chunks(reach_length)
                    .map(|indices| StreamReach::new(indices, passage.section_type, stations)),
            );
        }
    }
    reaches
}
