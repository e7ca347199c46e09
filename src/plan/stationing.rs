//! Places stations along a pinned or imported polyline, and splits it into shafts and passages.

use glam::Vec3;

use super::{
    network::{CentreLine, PassageSize, SectionOverride, lerp_sections},
    types::{PassageRole, STATION_SPACING},
};
use crate::math::{noise::smooth_step, random::sample_value_noise};

/// A control point without an id is dropped if it is closer than this to its neighbour, in metres.
const MIN_POINT_SPACING: f32 = 0.8;
/// The sine of the minimum slope of a shaft.
const MIN_SHAFT_SINE: f32 = 0.87;
/// The minimum depth of a shaft, in metres.
const MIN_SHAFT_DEPTH: f32 = 2.0;
/// The cosine of the maximum bend within one shaft, which follows straight joints.
const MIN_SHAFT_BEND_COSINE: f32 = 0.97;
/// The maximum length over which a corner is rounded, in metres.
const MAX_CORNER_LENGTH: f32 = 6.0;
/// The lateral noise between two control points: its amplitude per metre of segment, its limit and its scale in metres.
const NOISE_PER_METRE: f32 = 0.08;
const MAX_NOISE: f32 = 0.9;
const NOISE_SCALE: f32 = 4.5;

/// A vertex of a polyline.
#[derive(Clone, Copy)]
pub(super) struct ControlPoint {
    pub position: Vec3,
    /// `None` derives the size from the flow.
    pub size: Option<PassageSize>,
    /// A point with an id always becomes a station, which all polylines with that id share.
    pub id: Option<usize>,
}

/// Converts a polyline of at least two `points` to centre lines.
///
/// New stations are appended to `positions`, and those with an id are recorded in `stations_by_id`. `meander` scales
/// the curve between points: 0 is straight and 1 is natural.
pub(super) fn place_stations(
    points: &[ControlPoint],
    role: PassageRole,
    meander: f32,
    seed: u32,
    stations_by_id: &mut [Option<usize>],
    positions: &mut Vec<Vec3>,
) -> Vec<CentreLine> {
    let points = decimate_points(points);
    let polyline: Vec<Vec3> = points.iter().map(|point| point.position).collect();
    let mut lines: Vec<CentreLine> = Vec::new();
    let mut previous_station = get_or_add_station(&points[0], stations_by_id, positions);
    let mut start_distance = 0.0;
    let mut line_direction = Vec3::ZERO;
    for (segment, is_shaft) in classify_shaft_segments(&polyline).into_iter().enumerate() {
        let sizes = [points[segment].size, points[segment + 1].size];
        let span = polyline[segment + 1] - polyline[segment];
        let direction = span.normalize_or_zero();
        let length = span.length();
        let is_shaft_bend = is_shaft && direction.dot(line_direction) < MIN_SHAFT_BEND_COSINE;
        let mut line =
            lines.pop_if(|line| line.is_shaft == is_shaft && !is_shaft_bend).unwrap_or_else(|| {
                line_direction = direction;
                CentreLine {
                    stations: vec![previous_station],
                    overrides: vec![interpolate_override(sizes, 0.0)],
                    role,
                    is_shaft,
                }
            });
        let leg_count = (length / STATION_SPACING).round().max(1.0) as usize;
        for step in 1..leg_count {
            let fraction = step as f32 / leg_count as f32;
            let noise = sample_value_noise(seed, (start_distance + fraction * length) / NOISE_SCALE);
            let offset = if is_shaft {
                Vec3::ZERO
            } else {
                meander * compute_lateral_offset(&polyline, segment, fraction, noise)
            };
            line.stations.push(positions.len());
            positions.push(polyline[segment] + span * fraction + offset);
        }
        previous_station = get_or_add_station(&points[segment + 1], stations_by_id, positions);
        start_distance += length;
        line.stations.push(previous_station);
        line.overrides
            .extend((1..=leg_count).map(|step| interpolate_override(sizes, step as f32 / leg_count as f32)));
        lines.push(line);
    }
    lines
}

fn get_or_add_station(
    point: &ControlPoint,
    stations_by_id: &mut [Option<usize>],
    positions: &mut Vec<Vec3>,
) -> usize {
    let new_station = positions.len();
    let station = point.id.map_or(new_station, |id| *stations_by_id[id].get_or_insert(new_station));
    if station == new_station {
        positions.push(point.position);
    }
    station
}

/// The override at `fraction` of a segment with `sizes` at its ends. It fades out towards an end that has no size.
fn interpolate_override(sizes: [Option<PassageSize>; 2], fraction: f32) -> Option<SectionOverride> {
    let (section, weight) = match sizes.map(|size| size.map(PassageSize::to_section)) {
        [Some(start), Some(end)] => (lerp_sections(start, end, smooth_step(0.0, 1.0, fraction)), 1.0),
        [Some(start), None] => (start, 1.0 - fraction),
        [None, Some(end)] => (end, fraction),
        [None, None] => return None,
    };
    Some(SectionOverride { section, weight, pin: None })
}

/// Drops closely spaced points. Processes measure length in stations, so the spacing must be near `STATION_SPACING`.
fn decimate_points(points: &[ControlPoint]) -> Vec<ControlPoint> {
    let mut kept = vec![points[0]];
    for (index, point) in points.iter().enumerate().skip(1) {
        let is_far_from = |other: &ControlPoint| other.position.distance(point.position) >= MIN_POINT_SPACING;
        if point.id.is_some()
            || points.get(index + 1).is_none_or(|next| {
                is_far_from(&kept[kept.len() - 1]) && (next.id.is_none() || is_far_from(next))
            })
        {
            kept.push(*point);
        }
    }
    // A tiny loop would collapse to a leg from a station to itself.
    if kept.len() == 2 && kept[0].id.is_some() && kept[0].id == kept[1].id { points.to_vec() } else { kept }
}

/// Whether each segment of `polyline` is part of a shaft.
fn classify_shaft_segments(polyline: &[Vec3]) -> Vec<bool> {
    let spans: Vec<Vec3> = polyline.array_windows().map(|&[start, end]| end - start).collect();
    spans
        .chunk_by(|&a, &b| is_steep(a) == is_steep(b))
        .flat_map(|run| {
            let depth: f32 = run.iter().map(|span| span.y.abs()).sum();
            std::iter::repeat_n(is_steep(run[0]) && depth >= MIN_SHAFT_DEPTH, run.len())
        })
        .collect()
}

fn is_steep(span: Vec3) -> bool {
    span.y.abs() > MIN_SHAFT_SINE * span.length()
}

/// The horizontal offset of the passage at `fraction` of a segment: cubic Hermite corner rounding plus `noise`.
/// It is zero at both ends.
fn compute_lateral_offset(polyline: &[Vec3], segment: usize, fraction: f32, noise: f32) -> Vec3 {
    let span = polyline[segment + 1] - polyline[segment];
    let side = span.normalize_or_zero().cross(Vec3::Y);
    let previous = [segment.saturating_sub(1), segment];
    let next = [segment + 1, (segment + 2).min(polyline.len() - 1)];
    let [start_slope, end_slope] = [previous, next]
        .map(|[from, to]| 0.5 * (polyline[to] - polyline[from]).normalize_or_zero().dot(side));
    let rounding =
        span.length().min(MAX_CORNER_LENGTH) * (start_slope * (1.0 - fraction) - end_slope * fraction);
    side * fraction
        * (1.0 - fraction)
        * (rounding + 4.0 * noise * (NOISE_PER_METRE * span.length()).min(MAX_NOISE))
}
