//! Bedding: dissolution cuts notches in both walls along the weak contacts between beds. The contact from which a
//! passage developed stays open on each side of it, as a low wing. Shafts have no wings.

use glam::Vec3;

use super::{
    CarvePass, ErosionChannel, ErosionPass, Process, context::ProcessContext, interpolation::Linear,
};
use crate::{
    field::{
        sample_context::{Erosion, SampleContext},
        sdf::shape::{CrossSection, Sweep},
    },
    math::{
        random::{Random, sample_value_noise},
        streams,
    },
    plan::{Passage, STATION_SPACING, SectionType, WallType},
    recipe::Stage,
};

shader_constants! {
    /// The depth of the notch on the weakest contact, in metres.
    NOTCH_DEPTH: f32 = 0.5;
    /// The wavelength of the variation in that depth, in metres.
    NOTCH_WAVELENGTH: f32 = 5.0;
    /// The mean, the noise amplitude and the limits of the factor on that depth.
    MEAN_OPENNESS: f32 = 0.7;
    OPENNESS_VARIATION: f32 = 0.8;
    MIN_OPENNESS: f32 = 0.1;
    MAX_OPENNESS: f32 = 1.3;
}

/// The nominal extent of a wing past the wall, in metres.
const WING_SPAN: f32 = 2.3;
/// The factors on that span from the passage radius in metres, up to 1, and from the noise.
const SPAN_BY_RADIUS: Linear = Linear { base: 0.3, slope: 0.4 };
const SPAN_BY_NOISE: Linear = Linear { base: 0.5, slope: 0.6 };
/// The length scale of that noise, in metres.
const SPAN_NOISE_SCALE: f32 = 6.0;
/// The half-height of a wing from that of the passage, and its maximum, in metres.
const WING_HALF_HEIGHT: Linear = Linear { base: 0.12, slope: 0.14 };
const MAX_WING_HALF_HEIGHT: f32 = 0.4;
const WING_BLUNTNESS: f32 = 0.6;
/// A wing's contact lies within this fraction of the distance to the floor or the ceiling, plus a margin in metres.
const CONTACT_RANGE_FRACTION: f32 = 0.6;
const CONTACT_RANGE_MARGIN: f32 = 0.1;

pub(super) const PROCESS: Process = Process {
    carving: Some(CarvePass { stage: Stage::Shapes, build_shapes: build_wings }),
    erosion: Some(ErosionPass {
        stage: Stage::Structure,
        compute_weights,
        output_channels: &[ErosionChannel::Chemical],
        cpu_reference: erode,
        shader: include_str!("../../shaders/process/bedding.wgsl"),
        shader_constants: SHADER_CONSTANTS,
    }),
    ..Process::new(streams::BEDDING)
};

/// The cross-section of a passage's two wings at one station.
struct WingSlice {
    /// The coordinate of the contact along the bedding normal.
    contact: f32,
    centre: Vec3,
    section: CrossSection,
    /// The extent of the wider wing past the wall.
    span: f32,
}

fn build_wings(context: &ProcessContext<'_>, random: &mut Random) -> Vec<Sweep> {
    let up = context.plan.geology.bed_normal;
    let mut sweeps = Vec::new();
    for passage in context.plan.passages.iter().filter(|passage| passage.section_type != SectionType::Shaft) {
        let seed = random.next_u32();
        let mut contact = f32::MAX;
        let slices: Vec<Option<WingSlice>> = (0..passage.stations.len())
            .step_by(2)
            .map(|index| compute_wing_slice(context, passage, index, seed, &mut contact))
            .collect();
        for pair in slices.array_windows() {
            if let [Some(start), Some(end)] = pair
                && start.contact == end.contact
            {
                let sweep = Sweep::new([start.centre, end.centre], [start.section, end.section]);
                sweeps.push(Sweep {
                    up,
                    bluntness: WING_BLUNTNESS,
                    narrowing: start.span.max(end.span),
                    ..sweep
                });
            }
        }
    }
    sweeps
}

/// The wings at station `index` of `passage`. They follow `contact` while it is in range, and otherwise set it to
/// the weakest contact that is.
fn compute_wing_slice(
    context: &ProcessContext<'_>,
    passage: &Passage,
    index: usize,
    seed: u32,
    contact: &mut f32,
) -> Option<WingSlice> {
    let geology = &context.plan.geology;
    let normal = geology.bed_normal;
    let station = &context.plan.stations[passage.stations[index]];
    let section = passage.sections[index];
    let elevation = station.position.dot(normal);
    let min_elevation = elevation - CONTACT_RANGE_FRACTION * section.depth() - CONTACT_RANGE_MARGIN;
    let max_elevation = elevation + CONTACT_RANGE_FRACTION * section.headroom() + CONTACT_RANGE_MARGIN;
    if !(min_elevation..max_elevation).contains(contact) {
        *contact = geology.find_weakest_contact(min_elevation..max_elevation)?;
    }
    let wall_weight = match station.wall_type {
        WallType::Plain | WallType::Ledged => 1.0,
        WallType::Scalloped => 0.75,
        _ => return None,
    };
    let span = WING_SPAN * wall_weight * SPAN_BY_RADIUS.evaluate(station.radius()).min(1.0);
    let noise_position = index as f32 * STATION_SPACING / SPAN_NOISE_SCALE;
    let [left, right] = [0, 1]
        .map(|side| span * SPAN_BY_NOISE.evaluate(sample_value_noise(seed ^ side, noise_position)).max(0.0));
    let half_height = WING_HALF_HEIGHT.evaluate(section.half_height).min(MAX_WING_HALF_HEIGHT);
    Some(WingSlice {
        contact: *contact,
        centre: station.position
            + normal * (*contact - elevation)
            + normal.cross(station.flow) * (right - left) / 2.0,
        section: CrossSection::rounded(section.half_width + (left + right) / 2.0, half_height),
        span: left.max(right),
    })
}

fn compute_weights(context: &ProcessContext<'_>, _: &mut Random) -> Vec<f32> {
    context.map_stations(|station| match station.wall_type {
        WallType::Ledged | WallType::Chamber => 1.0,
        WallType::Plain => 0.55,
        _ => 0.3,
    })
}

fn erode(sample: &SampleContext<'_>, erosion: Erosion) -> Erosion {
    let variation = OPENNESS_VARIATION * sample.sample_noise(0, NOTCH_WAVELENGTH, 4);
    let openness = (MEAN_OPENNESS + variation).clamp(MIN_OPENNESS, MAX_OPENNESS);
    let contact_weakness = sample.strata.sample_bed(sample.cell).x;
    let depth = NOTCH_DEPTH * contact_weakness * openness * sample.compute_side_wall_weight();
    erosion.add_chemical(sample.strength * sample.weight * depth)
}
