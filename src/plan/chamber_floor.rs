//! The flat floors and the lakes of pinned chambers.
//!
//! Both are planned shapes that no process changes: the lobes lie on one level, the passages' floors are raised to it,
//! and a lake is a further set of lobes that slope down from it.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::{
    network::PassageNetwork,
    types::{Passage, SectionType},
};
use crate::{
    field::sdf::shape::{CrossSection, JUNCTION_BLEND, Sweep},
    math::random::angle_to_direction,
    recipe::ChamberPin,
};

/// The depth of a lake's surface below the floor of its chamber, in metres.
pub(super) const LAKE_FREEBOARD: f32 = 0.15;
/// The maximum depth of a lake in a playable cave, in chamber radii. Its beach then has a slope of about 30°.
pub(super) const MAX_WALKABLE_LAKE_DEPTH: f32 = 0.25;
/// The distances of the two ends of a lake's lobe from the chamber's centre, and their half-widths, in chamber radii.
const LAKE_END_DISTANCES: [f32; 2] = [0.25, 0.75];
const LAKE_HALF_WIDTHS: [f32; 2] = [0.2, 0.33];
/// The angle of each of a lake's lobes from its direction, in radians, and its fraction of the lake's length and depth.
const LAKE_LOBES: [(f32, f32); 3] = [(0.0, 1.0), (-0.42, 0.85), (0.38, 0.75)];
/// The height of a lake's lobe above its axis, and the height of that axis above the chamber's floor, in metres.
const LAKE_HEADROOM: f32 = 2.2;
const LAKE_AXIS_HEIGHT: f32 = 1.3;
/// A lobe narrows, to at least this fraction of its width, until the passages are this many metres from its shore.
const MIN_LAKE_WIDTH_FRACTION: f32 = 0.35;
const SHORE_CLEARANCE: f32 = 0.4;
const LAKE_DIRECTION_COUNT: u32 = 48;
/// A station further than this above or below a lake, in metres, does not affect its direction.
const LAKE_STATION_RANGE: f32 = 6.0;
/// The gradient at which the floors of passages descend from a level floor, and the least depth left below their axes.
const THRESHOLD_GRADIENT: f32 = 0.35;
const MIN_PASSAGE_DEPTH: f32 = 0.35;
/// The maximum half-width of a passage within such a floor, in metres. It widens again by a metre for each metre outside.
const MAX_CROSSING_HALF_WIDTH: f32 = 1.8;
/// How far inside the lobes a passage's floor has reached the level, in metres.
const THRESHOLD_INSET: f32 = 0.5;
/// The distance between the samples of a fixed floor, in metres.
pub(super) const FLOOR_SAMPLE_SPACING: f32 = 1.25;

/// The level floor of a chamber.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LevelFloor {
    /// In metres.
    pub height: f32,
    /// Whether all of it is fixed. Otherwise only the lake's bed and shore are.
    pub is_flat: bool,
    /// The point of the lake's surface above its deepest part.
    pub lake: Option<Vec3>,
    /// The index of the first of the chamber's lobes whose floor is fixed. The lake's come last.
    pub first_fixed_lobe: usize,
}

impl LevelFloor {
    /// The maximum height of water in the chamber, in metres.
    pub fn water_level(&self) -> f32 {
        self.height - LAKE_FREEBOARD
    }
}

/// The lobes of a lake of `depth` metres, deepest first. `origin` is the centre of the floor of a chamber of `radius`.
/// The lake lies where it is furthest from `passages`: the position and the half-width of each station.
pub(super) fn build_lake_lobes(
    origin: Vec3,
    radius: f32,
    depth: f32,
    passages: &[(Vec3, f32)],
) -> Vec<Sweep> {
    let discs: Vec<(Vec2, f32)> = (passages
        .iter()
        .map(|&(position, half_width)| (position - origin, half_width)))
    .filter(|(offset, _)| offset.y.abs() < LAKE_STATION_RANGE + depth && offset.xz().length() < 2.0 * radius)
    .map(|(offset, half_width)| (offset.xz(), half_width.min(MAX_CROSSING_HALF_WIDTH)))
    .collect();
    let measure_clearance = |point: Vec3| {
        discs
            .iter()
            .map(|(centre, half_width)| centre.distance(point.xz()) - half_width)
            .fold(f32::MAX, f32::min)
    };
    let angles = (0..LAKE_DIRECTION_COUNT).map(|index| TAU * index as f32 / LAKE_DIRECTION_COUNT as f32);
    let clearances = angles.map(|angle| (angle, measure_clearance(angle_to_direction(angle) * radius)));
    let angle = clearances.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0.0, |(angle, _)| angle);
    let lobes = LAKE_LOBES.map(|(angle_offset, scale)| {
        let outward = angle_to_direction(angle + angle_offset) * radius;
        let drop = scale * (depth + LAKE_FREEBOARD);
        let ends = [outward * LAKE_END_DISTANCES[0], outward * LAKE_END_DISTANCES[1] * scale];
        // The axis is level, and the bed deepens along it, so the bed is level again under the outer end.
        let sections = [0, 1].map(|end| {
            let floor = LAKE_AXIS_HEIGHT + drop * end as f32;
            let max_half_width = radius * LAKE_HALF_WIDTHS[end];
            let half_width = (measure_clearance(ends[end]) - SHORE_CLEARANCE)
                .clamp(MIN_LAKE_WIDTH_FRACTION * max_half_width, max_half_width);
            CrossSection { half_width, half_height: floor + LAKE_AXIS_HEIGHT, floor, ceiling: LAKE_HEADROOM }
        });
        Sweep::new(ends.map(|end| origin + end + Vec3::Y * LAKE_AXIS_HEIGHT), sections)
    });
    lobes.into()
}

/// The point of the planned floor of `lobe` below `point`, and the horizontal distance outside the lobe, in metres.
pub(super) fn project_to_lobe_floor(lobe: &Sweep, point: Vec3) -> (Vec3, f32) {
    let axis = (lobe.ends[1] - lobe.ends[0]).xz();
    let fraction = ((point - lobe.ends[0]).xz().dot(axis) / axis.length_squared().max(1e-6)).clamp(0.0, 1.0);
    let centre = lobe.ends[0].lerp(lobe.ends[1], fraction);
    let [start, end] = lobe.sections;
    let depth = start.depth() + (end.depth() - start.depth()) * fraction;
    let half_width = start.half_width + (end.half_width - start.half_width) * fraction;
    (point.with_y(centre.y - depth), point.xz().distance(centre.xz()) - half_width)
}

/// Points on the planned floor of `lobe`, on a lattice of [`FLOOR_SAMPLE_SPACING`].
pub(super) fn sample_lobe_floor(lobe: &Sweep) -> impl Iterator<Item = Vec3> {
    let half_width = lobe.sections[0].half_width.max(lobe.sections[1].half_width);
    let [min, max] =
        [lobe.ends[0].min(lobe.ends[1]) - half_width, lobe.ends[0].max(lobe.ends[1]) + half_width]
            .map(|corner| (corner / FLOOR_SAMPLE_SPACING).round().as_ivec3());
    (min.z..=max.z).flat_map(move |z| (min.x..=max.x).map(move |x| (x, z))).filter_map(|(x, z)| {
        let (point, distance) =
            project_to_lobe_floor(lobe, Vec3::new(x as f32, 0.0, z as f32) * FLOOR_SAMPLE_SPACING);
        (distance < 0.0).then_some(point)
    })
}

/// Narrows `passage` and raises its floor within `lobes`, until neither it nor its fillet cuts their floor at `height`.
pub(super) fn raise_passage_floor(passage: &mut Passage, positions: &[Vec3], lobes: &[Sweep], height: f32) {
    if passage.section_type == SectionType::Shaft {
        return;
    }
    for (&station, section) in passage.stations.iter().zip(&mut passage.sections) {
        let position = positions[station];
        if position.y > height {
            let outside =
                lobes.iter().map(|lobe| project_to_lobe_floor(lobe, position).1).fold(f32::MAX, f32::min);
            let min_height = height + (-THRESHOLD_GRADIENT * (outside + THRESHOLD_INSET)).min(JUNCTION_BLEND);
            section.floor = section.floor.min((position.y - min_height).max(MIN_PASSAGE_DEPTH));
            section.half_width = section.half_width.min(MAX_CROSSING_HALF_WIDTH + outside.max(0.0));
        }
    }
}

/// Raises the routed passages that descend from a chamber with a level floor, so that they do so only outside it.
/// The first `pinned_count` stations, and any beyond them, stay.
pub(super) fn level_approaches(network: &mut PassageNetwork, pins: &[ChamberPin], pinned_count: usize) {
    let sites: Vec<_> = network
        .chambers
        .iter()
        .filter(|site| site.pin.is_some_and(|pin| pins[pin].has_level_floor()))
        .copied()
        .collect();
    if sites.is_empty() {
        return;
    }
    let mut neighbours = vec![Vec::new(); network.positions.len()];
    for [a, b] in network.centre_lines.iter().filter(|line| !line.is_shaft).flat_map(|line| line.legs()) {
        neighbours[a].push(b);
        neighbours[b].push(a);
    }
    for site in sites {
        let centre = network.positions[site.centre];
        let mut is_visited = vec![false; neighbours.len()];
        let mut pending = neighbours[site.centre].clone();
        while let Some(station) = pending.pop() {
            if station < pinned_count || std::mem::replace(&mut is_visited[station], true) {
                continue;
            }
            let position = &mut network.positions[station];
            let outside = position.xz().distance(centre.xz()) - site.radius;
            let min_height = centre.y - THRESHOLD_GRADIENT * outside.max(0.0);
            if position.y < min_height || outside < 0.0 {
                position.y = position.y.max(min_height);
                pending.extend(&neighbours[station]);
            }
        }
    }
}
