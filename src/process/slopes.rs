//! The surfaces of the corridor's slopes. A raised slope in a chamber is talus, one under dripping water is flowstone,
//! and in any other the edges of the beds form steps.
//!
//! Nothing here can obstruct the walker. Talus and flowstone are coatings, and rubble and steps are decor that is lower
//! than `walker.step`: the grid of a playable cave is too coarse for a riser that low.

use glam::{IVec3, Vec3, Vec3Swizzles};

use super::{
    ProcessId,
    interpolation::Interval,
    placer::{AnchoredSolid, DecorInstance, DecorKind, DepositPlacer},
    rubble::sample_chip_size,
};
use crate::{
    Group,
    field::sdf::corridor_segment::CorridorSegment,
    math::{
        random::{Random, derive_stream_seed, hash_to_unit, sample_value_noise},
        streams,
    },
};

/// The processes that own the talus, the flowstone and the steps.
pub(crate) const SLOPE_PROCESSES: [ProcessId; 3] =
    [ProcessId::Breakdown, ProcessId::Flowstone, ProcessId::Bedding];

/// A gentler segment is not a slope.
const MIN_GRADIENT: f32 = 0.24;
/// The height above the tread of the origins of rays, in metres.
const ORIGIN_HEIGHT: f32 = 0.9;
/// A slope with air this far below it, and no apron, is a bridge. In metres.
const MAX_SUPPORT_DEPTH: f32 = 1.6;
/// The minimum half-width of the floor that is covered, in metres. It exceeds the corridor's, so no edge outlines it.
const MIN_HALF_WIDTH: f32 = 1.3;

/// The radius of a patch of talus, and its offset from the slope's axis, in metres.
const TALUS_RADIUS: Interval = Interval(1.5, 2.5);
const TALUS_OFFSET: f32 = 0.9;
/// The depth that is added to its material, in metres. Without it, a coating with no thickness is a translucent glaze.
const TALUS_COATING: f32 = 0.15;
/// The count of rubble per m² of a patch.
const RUBBLE_DENSITY: f32 = 4.0;

/// A slope is under dripping water if this many dripstones are within this distance of it, in metres.
const MIN_DRIPSTONE_COUNT: usize = 10;
const DRIP_RADIUS: f32 = 2.0;
/// The water flows where a noise with this length scale, in metres of height, exceeds the threshold.
const SEEP_NOISE_SCALE: f32 = 2.5;
const SEEP_THRESHOLD: f32 = 0.1;
/// The radius and the thickness of a patch of flowstone, and its offset from the slope's axis, in metres.
const FLOWSTONE_RADIUS: Interval = Interval(1.3, 1.9);
const FLOWSTONE_THICKNESS: f32 = 0.07;
const FLOWSTONE_OFFSET: f32 = 0.6;

/// The mean distance between the bedding planes that form steps, in metres, and the fraction of them that do.
const BED_THICKNESS: f32 = 0.24;
const EXPOSED_BED_FRACTION: f32 = 0.55;
/// The height of a riser, as a fraction of `walker.step`, and its maximum in metres.
const RISER_FRACTION: Interval = Interval(0.36, 0.66);
const MAX_RISER_HEIGHT: f32 = 0.28;
/// A step is a row of ledges with these lengths, in metres. Each advances by this fraction of its length, or is missing.
const LEDGE_LENGTH: Interval = Interval(0.8, 1.9);
const LEDGE_ADVANCE: f32 = 0.7;
const LEDGE_PROBABILITY: f32 = 0.75;
/// The maximum displacement of a ledge along the slope, in metres.
const LEDGE_JITTER: f32 = 0.15;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Surface {
    Talus,
    Flowstone,
    Bedrock,
}

/// One steep segment of the corridor.
pub(crate) struct Slope {
    ends: [Vec3; 2],
    half_width: f32,
    surface: Surface,
}

impl Slope {
    fn centre(&self) -> Vec3 {
        self.ends[0].midpoint(self.ends[1])
    }

    /// A horizontal unit vector across it.
    fn lateral_axis(&self) -> Vec3 {
        (self.ends[1] - self.ends[0]).cross(Vec3::Y).normalize_or(Vec3::X)
    }
}

/// The slopes among `segments`. `placer` must have the dripstones among its earlier placements.
pub(crate) fn classify_slopes(placer: &DepositPlacer<'_>, segments: &[CorridorSegment]) -> Vec<Slope> {
    let context = placer.context;
    let decor = placer.earlier.decor.iter().filter(|(process, _)| *process == ProcessId::Dripstones);
    let dripstones: Vec<Vec3> = decor.map(|(_, instance)| instance.origin).collect();
    let seed = derive_stream_seed(context.recipe.seed, streams::CORRIDOR);
    let classify = |segment: &CorridorSegment| {
        let ends = segment.compute_ends(placer.grid().voxel_size);
        let centre = ends[0].midpoint(ends[1]);
        let has_apron = segment.apron_depths.max_element() > 0.0;
        let is_supported =
            has_apron || context.shape_sdf.distance(centre - Vec3::Y * MAX_SUPPORT_DEPTH) > 0.0;
        let is_in_chamber = context.plan.chambers.iter().any(|chamber| {
            let offset = centre - context.plan.stations[chamber.station].position;
            offset.xz().length() < chamber.radius && offset.y.abs() < chamber.height
        });
        let is_wet = || {
            let origin = centre + Vec3::Y * ORIGIN_HEIGHT;
            sample_value_noise(seed, centre.y / SEEP_NOISE_SCALE) > SEEP_THRESHOLD
                && context.find_stream_station(centre).is_none()
                && dripstones.iter().filter(|other| other.distance(origin) < DRIP_RADIUS).count()
                    >= MIN_DRIPSTONE_COUNT
        };
        let surface = if has_apron && is_in_chamber {
            Surface::Talus
        } else if is_supported && is_wet() {
            Surface::Flowstone
        } else {
            Surface::Bedrock
        };
        Slope { ends, half_width: segment.passage_half_width.max_element().max(MIN_HALF_WIDTH), surface }
    };
    let is_slope = |segment: &&CorridorSegment| {
        segment.support_depth > 0.0
            && segment.half_width > 0.0
            && segment.gradient.abs() > MIN_GRADIENT
            && segment.headroom > context.recipe.walker.height
            && context.plan.ground().is_none_or(|ground| {
                let [start, _] = segment.compute_ends(placer.grid().voxel_size);
                ground.is_underground(start + Vec3::Y * segment.headroom)
            })
    };
    segments.iter().filter(is_slope).map(classify).collect()
}

/// Places the part of each slope's surface that belongs to `process`, one of [`SLOPE_PROCESSES`].
pub(crate) fn place_slope_deposits(placer: &mut DepositPlacer<'_>, process: ProcessId, slopes: &[Slope]) {
    let seed = derive_stream_seed(placer.context.recipe.seed, streams::CORRIDOR);
    for (index, slope) in slopes.iter().enumerate() {
        let random = &mut Random::for_item(seed ^ process as u32, index);
        match (process, slope.surface) {
            (ProcessId::Breakdown, Surface::Talus) => place_talus(placer, slope, random),
            (ProcessId::Flowstone, Surface::Flowstone) => {
                let size = [FLOWSTONE_RADIUS.sample(random), FLOWSTONE_THICKNESS];
                let patch = create_patch(placer, slope, size, FLOWSTONE_OFFSET, random);
                placer.try_add_solids(0.0, &[patch]);
            }
            (ProcessId::Bedding, Surface::Bedrock) => place_steps(placer, slope, seed, random),
            _ => {}
        }
    }
}

/// A coating that is anchored on `slope`, and displaced across it by up to `max_offset` metres.
fn create_patch(
    placer: &DepositPlacer<'_>,
    slope: &Slope,
    [radius, thickness]: [f32; 2],
    max_offset: f32,
    random: &mut Random,
) -> AnchoredSolid {
    let voxel_size = placer.grid().voxel_size;
    let origin = ((slope.centre() + Vec3::Y * ORIGIN_HEIGHT) / voxel_size).round() * voxel_size;
    let anchor = placer.create_anchor(origin, IVec3::NEG_Y, [origin.y - slope.centre().y; 2]);
    let mut patch = placer.create_patch(anchor, Vec3::ZERO, [radius, ORIGIN_HEIGHT, thickness], random);
    patch.solid.shape.offset += slope.lateral_axis() * random.sample_symmetric(max_offset);
    patch
}

fn place_talus(placer: &mut DepositPlacer<'_>, slope: &Slope, random: &mut Random) {
    let radius = TALUS_RADIUS.sample(random);
    let mut patch = create_patch(placer, slope, [radius, 0.0], TALUS_OFFSET, random);
    patch.solid.group = Group::Breakdown as u32;
    patch.solid.coating_width = TALUS_COATING;
    placer.try_add_solids(0.0, &[patch]);
    for _ in 0..2 {
        let centre = slope.centre()
            + Vec3::Y * ORIGIN_HEIGHT
            + slope.lateral_axis() * random.sample_symmetric(2.0 * TALUS_OFFSET);
        for _ in 0..(RUBBLE_DENSITY * std::f32::consts::FRAC_PI_2 * radius * radius) as usize {
            let heading = random.sample_horizontal_direction();
            let origin = centre + heading * random.sample_range(0.0, radius);
            let size = sample_chip_size(random);
            placer.add_decor(DecorInstance {
                kind: DecorKind::Talus,
                origin,
                size,
                heading,
                strength_threshold: 0.0,
            });
        }
    }
}

/// Places a row of ledges across `slope` wherever it crosses the plane of an exposed bed.
fn place_steps(placer: &mut DepositPlacer<'_>, slope: &Slope, seed: u32, random: &mut Random) {
    let bed_normal = placer.context.plan.geology.bed_normal;
    let step_height = placer.context.recipe.walker.step;
    let [start, end] = slope.ends.map(|end| end.dot(bed_normal) / BED_THICKNESS);
    for bed in start.min(end).floor() as i32..=start.max(end).floor() as i32 {
        let fraction = (bed as f32 + hash_to_unit(seed, &[bed, 0]) - start) / (end - start);
        if !(0.0..1.0).contains(&fraction) || hash_to_unit(seed, &[bed, 1]) > EXPOSED_BED_FRACTION {
            continue;
        }
        let centre = slope.ends[0].lerp(slope.ends[1], fraction) + Vec3::Y * ORIGIN_HEIGHT;
        let mut offset = -slope.half_width - random.sample_range(0.0, LEDGE_LENGTH.0 / 2.0);
        while offset < slope.half_width - LEDGE_LENGTH.0 / 2.0 {
            let length = LEDGE_LENGTH.sample(random);
            let jitter = slope.lateral_axis().cross(Vec3::Y) * random.sample_symmetric(LEDGE_JITTER);
            let origin = centre + slope.lateral_axis() * (offset + length / 2.0) + jitter;
            let size = [length, (RISER_FRACTION.sample(random) * step_height).min(MAX_RISER_HEIGHT)];
            if random.sample_bernoulli(LEDGE_PROBABILITY) {
                let kind = DecorKind::Ledge;
                placer.add_decor(DecorInstance {
                    kind,
                    origin,
                    size,
                    heading: bed_normal,
                    strength_threshold: 0.0,
                });
            }
            offset += LEDGE_ADVANCE * length;
        }
    }
}
