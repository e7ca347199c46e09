//! Converts lattice routes to a passage network: resamples, smooths, meanders and grades each centre line.

use glam::{Vec3, Vec4, Vec4Swizzles};
use rustc_hash::FxHashMap;

use super::{
    builder::{LatticeRoute, RouteSet},
    lattice::{JointLattice, LatticeNode},
    pins::ResolvedPins,
    routes::compute_target_length,
};
use crate::{
    Recipe,
    math::{
        noise::smooth_step,
        random::{Random, sample_value_noise},
        streams,
    },
    plan::{
        network::{CentreLine, ChamberSite, PassageNetwork, PortalSite, sort_sides_by_distance},
        styles::StyleParameters,
        types::{PassageRole, STATION_SPACING},
    },
    recipe::{Genesis, Style},
};

/// Every routed passage is sized for at least this fraction of the recharge.
const MIN_FLOW_FRACTION: f32 = 0.008;
/// The minimum gradient of a stream.
const MIN_STREAM_GRADIENT: f32 = 0.012;
const VERTICAL_SMOOTHING_PASSES: usize = 14;
/// A lattice node maps to the first station that is at most this far before it, in nodes.
const NODE_INDEX_TOLERANCE: f32 = 0.1;

/// The mean wavelength of a meander, in metres.
const MEANDER_WAVELENGTH: f32 = 11.0;
/// The wavelength and amplitude of a trunk's meanders, relative to those of other passages.
const TRUNK_MEANDER_SCALE: f32 = 1.35;
/// The relative noise on the wavelength, and its length scale in metres.
const WAVELENGTH_NOISE: f32 = 0.35;
const WAVELENGTH_NOISE_SCALE: f32 = 9.0;
/// The mean and the noise of the relative amplitude, and the noise's length scale in metres.
const MEAN_AMPLITUDE: f32 = 0.8;
const AMPLITUDE_NOISE: f32 = 0.4;
const AMPLITUDE_NOISE_SCALE: f32 = 12.0;
/// In radians.
const MAX_INITIAL_PHASE: f32 = 3.0;
/// Meanders fade out over this many stations at each end.
const MEANDER_FADE_STATIONS: f32 = 2.5;

pub(super) fn build_network(
    recipe: &Recipe,
    lattice: &JointLattice<'_>,
    route_set: &RouteSet,
    pins: &ResolvedPins,
) -> PassageNetwork {
    let mut builder = NetworkBuilder {
        recipe,
        lattice,
        random: Random::new(recipe.seed, streams::MEANDERS),
        node_stations: route_set
            .pin_nodes
            .iter()
            .enumerate()
            .filter_map(|(station, &node)| Some((node?, station)))
            .collect(),
        positions: pins.positions.clone(),
        centre_lines: Vec::new(),
    };
    let trunk = &route_set.routes[0].nodes;
    if pins.entrances.is_empty() {
        builder.positions[0] = lattice.position(trunk[0]);
        builder.node_stations.insert(trunk[0], 0);
    }
    let mut inlets = vec![(0, PassageRole::Trunk)];
    for route in &route_set.routes {
        if !builder.node_stations.contains_key(&route.nodes[0]) {
            inlets.push((builder.get_or_add_station(route.nodes[0]), route.role));
        }
        builder.add_route(route);
    }
    let mut spring_station = builder.get_or_add_station(trunk[trunk.len() - 1]);
    if spring_station == 0 && pins.spring.is_none() {
        spring_station = builder.add_straight_trunk();
    }

    let drainage = lattice.geology.drainage;
    let is_entered_from_top = recipe.style == Style::Vertical && recipe.genesis != Genesis::Hypogene;
    let entrance_side = if is_entered_from_top { Vec3::Y } else { -drainage };
    let entrance =
        pins.entrances.first().copied().unwrap_or_else(|| builder.choose_portal(0, entrance_side, false));
    let spring = pins.spring.unwrap_or_else(|| builder.choose_portal(spring_station, drainage, true));
    let mut chambers = pins.chambers.clone();
    for &(node, radius) in route_set.chambers.iter().skip(pins.chambers.len()) {
        chambers.push(ChamberSite {
            centre: builder.get_or_add_station(node),
            radius,
            height: None,
            pin: None,
        });
    }
    builder.centre_lines.extend_from_slice(&pins.centre_lines);
    let mut network = PassageNetwork {
        positions: builder.positions,
        centre_lines: builder.centre_lines,
        inlets,
        fixed_inflows: Vec::new(),
        springs: vec![spring.station],
        portals: [entrance, spring].into_iter().chain(pins.entrances.iter().skip(1).copied()).collect(),
        chambers,
        drained_length: compute_target_length(recipe),
        min_flow_fraction: MIN_FLOW_FRACTION,
    };
    if !pins.keys.is_empty() {
        network.chambers.sort_by(|a, b| b.radius.total_cmp(&a.radius));
        add_missing_inlets(&mut network);
    }
    network
}

/// Makes an inlet of every entrance and dead end that is not one yet.
fn add_missing_inlets(network: &mut PassageNetwork) {
    let mut degrees = vec![0; network.positions.len()];
    for station in network.legs().flatten() {
        degrees[station] += 1;
    }
    let mut needs_inlet: Vec<bool> = degrees.into_iter().map(|degree| degree == 1).collect();
    for portal in &network.portals {
        needs_inlet[portal.station] = !portal.is_spring;
    }
    for &(station, _) in &network.inlets {
        needs_inlet[station] = false;
    }
    network.inlets.extend(
        (0..needs_inlet.len())
            .filter(|&station| needs_inlet[station])
            .map(|station| (station, PassageRole::Tributary)),
    );
}

/// Whether the first step of `nodes` is vertical.
fn starts_with_shaft(nodes: &[LatticeNode]) -> bool {
    nodes[0].with_y(0) == nodes[1].with_y(0)
}

struct NetworkBuilder<'a> {
    recipe: &'a Recipe,
    lattice: &'a JointLattice<'a>,
    random: Random,
    node_stations: FxHashMap<LatticeNode, usize>,
    positions: Vec<Vec3>,
    centre_lines: Vec<CentreLine>,
}

impl NetworkBuilder<'_> {
    fn get_or_add_station(&mut self, node: LatticeNode) -> usize {
        *self.node_stations.entry(node).or_insert_with(|| {
            self.positions.push(self.lattice.position(node));
            self.positions.len() - 1
        })
    }

    /// For a box that holds a single node: adds a trunk from it through the centre, and returns the end station.
    fn add_straight_trunk(&mut self) -> usize {
        let start = self.positions[0];
        let end_station = self.positions.len();
        let direction = -start.with_y(-start.y).normalize_or(-self.lattice.geology.drainage);
        self.positions.push(direction * self.lattice.half_extent.min_element());
        self.centre_lines.push(CentreLine {
            stations: vec![0, end_station],
            overrides: Vec::new(),
            role: PassageRole::Trunk,
            is_shaft: false,
        });
        end_station
    }

    /// A portal on `preferred_side` or, if a keep-out box blocks that, on the nearest side that is clear.
    fn choose_portal(&self, station: usize, preferred_side: Vec3, is_spring: bool) -> PortalSite {
        let size = Vec3::from(self.recipe.size);
        let position = self.positions[station];
        let preferred = PortalSite { station, outward: preferred_side, is_spring };
        std::iter::once(preferred)
            .chain(sort_sides_by_distance(size, position).map(|outward| PortalSite { outward, ..preferred }))
            .find(|portal| {
                self.lattice.keep_out.is_segment_clear([position, portal.project_to_side(size, position)])
            })
            .unwrap_or(preferred)
    }

    /// Splits `route` at the ends of shafts, and at pins because smoothing only preserves the ends of a line.
    fn add_route(&mut self, route: &LatticeRoute) {
        let lattice = self.lattice;
        let steps: Vec<&[LatticeNode]> = route.nodes.windows(2).collect();
        let mut start = 0;
        for run in steps.chunk_by(|a, b| {
            starts_with_shaft(a) == starts_with_shaft(b) && !lattice.pinned.contains_key(&b[0])
        }) {
            self.add_centre_line(&route.nodes[start..=start + run.len()], route.role);
            start += run.len();
        }
    }

    fn add_centre_line(&mut self, nodes: &[LatticeNode], role: PassageRole) {
        let is_shaft = starts_with_shaft(nodes);
        let last = nodes.len() - 1;
        let [start_station, end_station] = [nodes[0], nodes[last]].map(|node| self.get_or_add_station(node));
        // `w` is the fractional index into `nodes`.
        let mut line: Vec<Vec4> = nodes
            .iter()
            .enumerate()
            .map(|(index, &node)| self.lattice.position(node).extend(index as f32))
            .collect();
        line[0] = self.positions[start_station].extend(0.0);
        line[last] = self.positions[end_station].extend(last as f32);
        line = resample_line(&line);
        let style = StyleParameters::new(self.recipe.style);
        smooth_line(&mut line, Vec4::X + Vec4::Z, style.smoothing_passes);
        smooth_line(&mut line, Vec4::Y, VERTICAL_SMOOTHING_PASSES);
        if !is_shaft {
            let scale = if matches!(role, PassageRole::Trunk | PassageRole::Fossil) {
                TRUNK_MEANDER_SCALE
            } else {
                1.0
            };
            add_meanders(
                &mut line,
                style.meander_amplitude * self.recipe.layout.meander,
                scale,
                self.random.next_u32(),
            );
            line = resample_line(&line);
            if self.recipe.genesis != Genesis::Hypogene
                && matches!(role, PassageRole::Trunk | PassageRole::Tributary)
            {
                self.grade_line(&mut line);
            }
        }

        let half_extent = self.lattice.half_extent;
        let mut stations = vec![start_station];
        for point in &line[1..line.len() - 1] {
            stations.push(self.positions.len());
            self.positions.push(self.lattice.keep_out.push_out(point.xyz()).clamp(-half_extent, half_extent));
        }
        stations.push(end_station);
        for (index, &node) in nodes.iter().enumerate().take(last).skip(1) {
            let nearest = line.partition_point(|point| point.w < index as f32 - NODE_INDEX_TOLERANCE);
            self.node_stations.insert(node, stations[nearest.min(stations.len() - 1)]);
        }
        self.centre_lines.push(CentreLine { stations, overrides: Vec::new(), role, is_shaft });
    }

    /// Makes the part of `line` above the water table descend monotonically, if its ends leave enough fall.
    fn grade_line(&self, line: &mut [Vec4]) {
        let min_fall = MIN_STREAM_GRADIENT * STATION_SPACING;
        let last = line.len() - 1;
        if line[0].y < line[last].y + min_fall * last as f32 {
            return;
        }
        let is_vadose = |point: Vec4| self.lattice.water_table.height_above(point.xyz()) > 0.0;
        for index in 1..last {
            if is_vadose(line[index - 1]) {
                line[index].y = line[index].y.min(line[index - 1].y - min_fall);
            }
        }
        for index in (1..last).rev() {
            if is_vadose(line[index + 1]) {
                line[index].y = line[index].y.max(line[index + 1].y + min_fall);
            }
        }
    }
}

/// Resamples `line` by arc length to at least three points, about `STATION_SPACING` apart.
fn resample_line(line: &[Vec4]) -> Vec<Vec4> {
    let segment_length = |segment: usize| line[segment].xyz().distance(line[segment + 1].xyz()).max(1e-6);
    let length: f32 = (0..line.len() - 1).map(segment_length).sum();
    let step_count = (length / STATION_SPACING).round().max(2.0) as usize;
    let mut segment = 0;
    let mut segment_start = 0.0;
    (0..=step_count)
        .map(|step| {
            let distance = length * step as f32 / step_count as f32;
            while segment + 2 < line.len() && segment_start + segment_length(segment) < distance {
                segment_start += segment_length(segment);
                segment += 1;
            }
            line[segment]
                .lerp(line[segment + 1], ((distance - segment_start) / segment_length(segment)).min(1.0))
        })
        .collect()
}

/// Applies a [1, 2, 1] / 4 filter to the components of `line` that are 1 in `axis_mask`. The ends are fixed.
fn smooth_line(line: &mut [Vec4], axis_mask: Vec4, pass_count: usize) {
    for _ in 0..pass_count {
        let mut previous = line[0];
        for index in 1..line.len() - 1 {
            let current = line[index];
            line[index] += ((previous + line[index + 1]) * 0.25 - current * 0.5) * axis_mask;
            previous = current;
        }
    }
}

/// Offsets `line` sideways by a noise-modulated sine. `scale` multiplies both `amplitude`, in metres, and the wavelength.
fn add_meanders(line: &mut [Vec4], amplitude: f32, scale: f32, seed: u32) {
    let original = line.to_vec();
    let last = line.len() - 1;
    let mut phase = MAX_INITIAL_PHASE * sample_value_noise(seed, 0.0);
    for index in 1..last {
        let distance = index as f32 * STATION_SPACING;
        let wavelength = scale
            * MEANDER_WAVELENGTH
            * (1.0 + WAVELENGTH_NOISE * sample_value_noise(seed ^ 1, distance / WAVELENGTH_NOISE_SCALE));
        phase += std::f32::consts::TAU * STATION_SPACING / wavelength;
        let tangent = original[(index + 2).min(last)] - original[index.saturating_sub(2)];
        let side = tangent.xyz().cross(Vec3::Y).normalize_or_zero();
        let fade = smooth_step(0.0, MEANDER_FADE_STATIONS, index.min(last - index) as f32);
        let modulation =
            MEAN_AMPLITUDE + AMPLITUDE_NOISE * sample_value_noise(seed ^ 2, distance / AMPLITUDE_NOISE_SCALE);
        let offset = amplitude * scale * fade * modulation * libm::sinf(phase);
        line[index] += (side * offset).extend(0.0);
    }
}
