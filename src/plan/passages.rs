//! Computes the cross-sections of each passage from its flow and its role.

use glam::Vec3;

use super::{
    geology::Geology,
    network::{CentreLine, PassageNetwork, lerp_sections},
    styles::StyleParameters,
    types::{Passage, PassageRole, STATION_SPACING, SectionType, WaterTableSurface},
};
use crate::{
    Recipe,
    field::sdf::shape::CrossSection,
    math::{
        noise::{mix, smooth_step},
        random::{Random, sample_value_noise},
        streams,
    },
    recipe::{Genesis, Style},
};

/// The minimum half-width and half-height of a passage, in metres.
const MIN_HALF_SIZE: f32 = 0.3;
/// The tangent of the random tilt of a section.
const TUBE_TILT: f32 = 0.12;
const CANYON_TILT: f32 = 0.14;
/// A supplied passage is a canyon or fissure if its height exceeds this multiple of its width on average.
const MIN_TALL_ASPECT_RATIO: f32 = 1.5;
const MAZE_FISSURE_PROBABILITY: f32 = 0.8;
const LOOP_FISSURE_PROBABILITY: f32 = 0.3;

/// The passage length for which a style gives its trunk radius, in metres.
const REFERENCE_LENGTH: f32 = 400.0;
/// Flow scales with passage length to this power, within these limits.
const CATCHMENT_EXPONENT: f32 = 0.6;
const MIN_CATCHMENT_SCALE: f32 = 0.7;
const MAX_CATCHMENT_SCALE: f32 = 3.0;
/// The per-station factor of the moving average of the flow, which widens a passage gradually below a confluence.
const FLOW_SMOOTHING: f32 = 0.35;
/// A fossil passage is sized for at least this fraction of the recharge.
const FOSSIL_FLOW_FRACTION: f32 = 0.45;

/// The amplitude of the noise on the logarithm of the radius, and the relative amplitude of its coarse octave.
const RADIUS_NOISE: f32 = 0.42;
const COARSE_RADIUS_NOISE: f32 = 0.8;
/// The length scales of the noise along a passage, in metres.
const FINE_RADIUS_SCALE: f32 = 6.5;
const COARSE_RADIUS_SCALE: f32 = 17.0;
const ASPECT_SCALE: f32 = 13.0;
const FILL_SCALE: f32 = 19.0;

/// The logarithm of width over height.
struct LogAspect {
    mean: f32,
    noise_amplitude: f32,
}

impl LogAspect {
    fn evaluate(&self, noise: f32) -> f32 {
        self.mean + self.noise_amplitude * noise
    }
}

const TUBE_ASPECT: LogAspect = LogAspect { mean: 0.72, noise_amplitude: 0.45 };
const CANYON_ASPECT: LogAspect = LogAspect { mean: -1.3, noise_amplitude: 0.3 };
const FISSURE_ASPECT: LogAspect = LogAspect { mean: -1.3, noise_amplitude: 0.35 };
const SHAFT_ASPECT: LogAspect = LogAspect { mean: 0.6, noise_amplitude: 0.25 };

/// Radii relative to that of a tube with the same flow.
const CANYON_RADIUS: f32 = 1.2;
const FISSURE_RADIUS: f32 = 1.25;
const SHAFT_TOP_RADIUS: f32 = 0.6;
/// The relative radius that spray adds at the foot of a shaft.
const SHAFT_FLARE: f32 = 0.35;
/// Added to the radius of every shaft, in metres.
const SHAFT_BASE_RADIUS: f32 = 0.55;
/// A canyon blends into a tube within this distance of the water table, in metres. No stream incises below it.
const CANYON_TRANSITION: f32 = 2.0;
/// The depth of a sediment floor below the centre line, in half-heights.
const FILLED_FLOOR_DEPTH: f32 = 0.62;
/// The noise value at which a tube's floor is fully filled.
const FULL_FILL_THRESHOLD: f32 = 0.7;

/// `flow_fractions` is each leg's fraction of the recharge, in the order of [`PassageNetwork::legs`].
pub(super) fn create_passages(
    recipe: &Recipe,
    geology: &Geology,
    water_table: &WaterTableSurface,
    network: &PassageNetwork,
    mut flow_fractions: &[f32],
) -> Vec<Passage> {
    let mut random = Random::new(recipe.seed, streams::SECTIONS);
    let mut passages = Vec::with_capacity(network.centre_lines.len());
    for line in &network.centre_lines {
        let line_flow = flow_fractions.split_off(..line.stations.len() - 1).unwrap_or_default();
        let section_type = choose_section_type(recipe, line, &mut random);
        let mut up = match section_type {
            SectionType::Shaft => geology.joint_sets[random.sample_index(2)].normal,
            SectionType::Tube => {
                (geology.bed_normal + random.sample_horizontal_direction() * TUBE_TILT).normalize()
            }
            SectionType::Canyon | SectionType::Fissure => {
                (Vec3::Y + random.sample_horizontal_direction() * CANYON_TILT).normalize()
            }
        };
        let mut sections =
            compute_sections(recipe, network, water_table, line, section_type, line_flow, random.next_u32());
        for (section, supplied) in sections.iter_mut().zip(&line.overrides) {
            if let Some(supplied) = supplied {
                *section = lerp_sections(*section, line.orient_section(supplied.section), supplied.weight);
            }
        }
        // A supplied floor has no sideways tilt.
        if section_type != SectionType::Shaft && line.overrides.iter().any(Option::is_some) {
            up = Vec3::Y;
        }
        passages.push(Passage {
            stations: line.stations.clone(),
            sections,
            role: line.role,
            section_type,
            size_pin: line.overrides.iter().flatten().find_map(|supplied| supplied.pin),
            up,
        });
    }
    passages
}

fn choose_section_type(recipe: &Recipe, line: &CentreLine, random: &mut Random) -> SectionType {
    let sample = random.sample_range(0.0, 1.0);
    if line.is_shaft {
        return SectionType::Shaft;
    }
    let tall_type =
        if recipe.genesis == Genesis::Hypogene { SectionType::Fissure } else { SectionType::Canyon };
    let excess_height = line
        .overrides
        .iter()
        .flatten()
        .map(|supplied| supplied.section.half_height - MIN_TALL_ASPECT_RATIO * supplied.section.half_width)
        .reduce(|sum, excess| sum + excess);
    if let Some(excess_height) = excess_height {
        return if excess_height > 0.0 { tall_type } else { SectionType::Tube };
    }
    match (recipe.style, line.role) {
        (Style::Labyrinth, _) if sample < MAZE_FISSURE_PROBABILITY => SectionType::Fissure,
        (Style::Vertical, PassageRole::Trunk) | (_, PassageRole::Tributary)
            if sample < StyleParameters::new(recipe.style).canyon_fraction =>
        {
            tall_type
        }
        (_, PassageRole::Loop) if sample < LOOP_FISSURE_PROBABILITY => SectionType::Fissure,
        _ => SectionType::Tube,
    }
}

/// The section at each station of `line`. `flow_fractions` has one entry per leg of the line.
fn compute_sections(
    recipe: &Recipe,
    network: &PassageNetwork,
    water_table: &WaterTableSurface,
    line: &CentreLine,
    section_type: SectionType,
    flow_fractions: &[f32],
    seed: u32,
) -> Vec<CrossSection> {
    let style = StyleParameters::new(recipe.style);
    let leg_count = flow_fractions.len();
    // A longer cave has a larger catchment, so its trunk grows while its inlets stay about the same size.
    let catchment_scale = libm::powf(network.drained_length / REFERENCE_LENGTH, CATCHMENT_EXPONENT)
        .clamp(MIN_CATCHMENT_SCALE, MAX_CATCHMENT_SCALE);
    let min_flow =
        if line.role == PassageRole::Fossil { FOSSIL_FLOW_FRACTION } else { network.min_flow_fraction };
    let mut flow = flow_fractions[0];
    let mut sections = Vec::with_capacity(line.stations.len());
    for (index, &station) in line.stations.iter().enumerate() {
        flow = mix(flow, flow_fractions[index.min(leg_count - 1)], FLOW_SMOOTHING);
        let distance = index as f32 * STATION_SPACING;
        let radius_noise = sample_value_noise(seed, distance / FINE_RADIUS_SCALE)
            + COARSE_RADIUS_NOISE * sample_value_noise(seed ^ 1, distance / COARSE_RADIUS_SCALE);
        let tube_radius = style.trunk_radius
            * recipe.layout.passage_size
            * libm::powf(flow.max(min_flow) * catchment_scale, style.radius_exponent)
            * libm::expf(RADIUS_NOISE * radius_noise);
        let aspect_noise = sample_value_noise(seed ^ 2, distance / ASPECT_SCALE);
        let (radius, log_aspect) = match section_type {
            SectionType::Tube => (tube_radius, TUBE_ASPECT.evaluate(aspect_noise)),
            SectionType::Canyon => {
                let height = water_table.height_above(network.positions[station]);
                let vadose_weight = smooth_step(-CANYON_TRANSITION, CANYON_TRANSITION, height);
                let log_aspect = mix(
                    TUBE_ASPECT.evaluate(aspect_noise),
                    CANYON_ASPECT.evaluate(aspect_noise),
                    vadose_weight,
                );
                (CANYON_RADIUS * tube_radius, log_aspect)
            }
            SectionType::Fissure => (FISSURE_RADIUS * tube_radius, FISSURE_ASPECT.evaluate(aspect_noise)),
            SectionType::Shaft => {
                let scale = SHAFT_TOP_RADIUS + SHAFT_FLARE * index as f32 / leg_count as f32;
                (SHAFT_BASE_RADIUS + tube_radius * scale, SHAFT_ASPECT.evaluate(aspect_noise))
            }
        };
        let elongation = libm::expf(log_aspect / 2.0);
        let mut section = CrossSection::rounded(
            (radius * elongation).max(MIN_HALF_SIZE),
            (radius / elongation).max(MIN_HALF_SIZE),
        );
        if section_type != SectionType::Shaft {
            // Sediment flattens the floor of fossil and narrow passages everywhere, and of other tubes in patches.
            let fill = if line.role == PassageRole::Fossil || section_type != SectionType::Tube {
                1.0
            } else {
                smooth_step(0.0, FULL_FILL_THRESHOLD, sample_value_noise(seed ^ 3, distance / FILL_SCALE))
            };
            section.floor =
                mix(section.floor, (FILLED_FLOOR_DEPTH * section.half_height).max(MIN_HALF_SIZE), fill);
        }
        sections.push(section);
    }
    sections
}
