//! Flowstone: a film of seepage leaves a bedding plane, and coats the wall below with calcite. The sheet widens
//! downwards, thickens into ribbed canopies, and fans out over the floor. Beside a stream it ends above the
//! bed. It never forms on a ceiling.

use glam::{IVec3, Vec3};
use rayon::prelude::*;

use super::{
    Process,
    coatings::Envelope,
    interpolation::Interval,
    placer::{AnchorRay, AnchoredSolid, DepositPlacer},
    sites::place_spaced_sites,
};
use crate::{
    field::sdf::solid::AnalyticSolid,
    math::{random::Random, streams},
};

// Sites.
/// The probability of an attempt at a station of a dry passage and of a stream passage. It is 1 in a chamber.
const DRY_PROBABILITY: f32 = 0.5;
const STREAM_PROBABILITY: f32 = 0.12;
/// The minimum size of the passage, and the minimum distance between sheets, in metres.
const MIN_PASSAGE_WIDTH: f32 = 1.8;
const MIN_PASSAGE_HEIGHT: f32 = 1.6;
const SHEET_SPACING: f32 = 6.5;
/// The deepest carved recess, and the radius of unreserved wall, at the centre of a sheet, in metres.
const MAX_SHEET_RECESS: f32 = 0.8;
const SHEET_CLEARANCE: f32 = 0.8;
/// The maximum cosine between the wall's normal and the anchor ray.
const MAX_RAY_COSINE: f32 = -0.7;
/// The maximum distance from the wall at which the rays to the source and the foot start, in metres.
const MAX_RAY_DISTANCE: f32 = 1.6;

// The source and the foot.
/// The greatest height of the source above the floor, and its minimum, in metres.
const SOURCE_HEIGHT: Interval = Interval(3.0, 6.0);
const MIN_SOURCE_HEIGHT: f32 = 1.3;
/// The range of heights in which a bedding plane is sought, and the step between such ranges, in metres.
const SOURCE_SEARCH_STEP: f32 = 0.4;
/// The minimum y component of the wall's normal at the source. Below this, the wall is a ceiling.
const MIN_NORMAL_Y: f32 = -0.7;
/// The height of the foot above the planned floor, in metres.
const FOOT_HEIGHT: f32 = 0.35;

// Sheets.
/// The half-width at the source in metres, and at the floor in heights of the sheet, with its limits in metres.
const SOURCE_HALF_WIDTH: Interval = Interval(0.5, 1.1);
const FAN_RADIUS: Interval = Interval(0.6, 0.9);
const FAN_RADIUS_LIMITS: Interval = Interval(1.5, 3.0);
/// How far the eroded wall may be in front of and behind the line from the source to the foot, in metres. The sheet
/// fades out over a further `BACK_FADE`.
const WALL_TOLERANCE: [f32; 2] = [0.35, 1.3];
const BACK_FADE: f32 = 0.9;
/// The extent of the envelope above the source, below a dry foot and below one in a stream, in metres.
const SOURCE_MARGIN: f32 = 0.3;
const FOOT_MARGIN: f32 = 1.7;
const STREAM_FOOT_MARGIN: f32 = 0.3;
/// The rate at which the thickness decays over the floor, per m².
const FLOOR_DECAY: f32 = 1.2;
/// The thickness, in radii of the fan.
const THICKNESS: Interval = Interval(0.3, 0.44);
/// The depth in the envelope at which the thickness is full, in radii.
const CORE_DEPTH: f32 = 0.65;
/// The factors on the size and the thickness that are tried in turn, until a sheet leaves the passage clear.
const REDUCTIONS: [[f32; 2]; 4] = [[1.0, 1.0], [0.8, 0.75], [0.7, 0.45], [0.7, 0.15]];
/// The height of a tier and the width of a rib in metres, and their minimums in voxels.
const TIER_HEIGHT: Interval = Interval(0.8, 1.3);
const MIN_TIER_HEIGHT_VOXELS: f32 = 5.0;
const RIB_WIDTH: Interval = Interval(0.36, 0.5);
const MIN_RIB_WIDTH_VOXELS: f32 = 3.3;
/// The amplitudes of the tiers and the ribs, in thicknesses.
const TIER_AMPLITUDE: Interval = Interval(0.5, 0.75);
const RIB_AMPLITUDE: Interval = Interval(0.45, 0.65);
/// The radius of wall that is reserved below the source, in metres.
const RESERVED_RADIUS: f32 = 0.8;

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "no chamber or dry passage has a wall tall enough",
    place_deposits: Some(place_sheets),
    ..Process::new(streams::FLOWSTONE)
};

fn place_sheets(placer: &mut DepositPlacer<'_>, random: &mut Random) {
    let mut rays = Vec::new();
    for station in &placer.context.plan.stations {
        if station.width > MIN_PASSAGE_WIDTH
            && station.height > MIN_PASSAGE_HEIGHT
            && (station.chamber.is_some()
                || random.sample_bernoulli(if station.stream { STREAM_PROBABILITY } else { DRY_PROBABILITY }))
        {
            let step = [IVec3::X, IVec3::Z][random.sample_index(2)] * random.sample_sign() as i32;
            rays.push((station.position, step));
        }
    }
    let find_site = |(position, step): (Vec3, IVec3)| {
        let anchor = placer.cast_anchor(position, step, MAX_SHEET_RECESS)?;
        let normal = placer.compute_normal(anchor.wall_point);
        let ray_length = anchor.wall_point.distance(position).min(MAX_RAY_DISTANCE);
        (normal.dot(step.as_vec3()) < MAX_RAY_COSINE
            && placer.is_wall_available(anchor.wall_point, SHEET_CLEARANCE))
        .then(|| (anchor.wall_point, (anchor, normal.with_y(0.0).normalize(), ray_length)))
    };
    let sites: Vec<_> = rays.into_par_iter().filter_map(find_site).collect();
    place_spaced_sites(
        placer,
        &sites,
        SHEET_SPACING,
        random,
        |placer, _, &(anchor, outward, distance), random| {
            place_sheet(placer, anchor, outward, anchor.wall_point + outward * distance, random).is_some()
        },
    );
}

/// Places a sheet on the wall that faces along `outward` towards `origin`. Returns `None` if it placed nothing.
fn place_sheet(
    placer: &mut DepositPlacer<'_>,
    anchor: AnchorRay,
    outward: Vec3,
    origin: Vec3,
    random: &mut Random,
) -> Option<()> {
    let sdf = placer.context.shape_sdf;
    let floor_y = sdf.sphere_trace(origin, Vec3::NEG_Y)?.y;
    let foot = sdf.sphere_trace(origin.with_y(floor_y + FOOT_HEIGHT), -outward)?;
    let ceiling_y = sdf.sphere_trace(origin, Vec3::Y).map_or(f32::MAX, |ceiling| ceiling.y);
    let max_y = ceiling_y.min(floor_y + SOURCE_HEIGHT.sample(random));
    let source = find_source(placer, origin, outward, [floor_y + MIN_SOURCE_HEIGHT, max_y])?;
    let strength_threshold = random.sample_range(0.0, 1.0);
    let is_in_stream = placer.context.find_stream_station(foot).is_some();
    let sheet = REDUCTIONS
        .into_iter()
        .map(|reduction| {
            create_sheet(
                placer,
                anchor,
                [source, foot],
                outward,
                reduction,
                is_in_stream,
                &mut random.clone(),
            )
        })
        .find(|sheet| placer.can_place(sheet))?;
    placer.add_solids(strength_threshold, &[sheet]);
    placer.reserve_wall(source - Vec3::Y * RESERVED_RADIUS / 2.0, RESERVED_RADIUS);
    Some(())
}

/// The highest point between `min_y` and `max_y` of the wall that faces `origin`, on a bedding plane if one is near.
fn find_source(
    placer: &DepositPlacer<'_>,
    origin: Vec3,
    outward: Vec3,
    [min_y, max_y]: [f32; 2],
) -> Option<Vec3> {
    let geology = &placer.context.plan.geology;
    let trace_wall = |y: f32| placer.context.shape_sdf.sphere_trace(origin.with_y(y), -outward);
    let heights = (0..).map(|index| max_y - index as f32 * SOURCE_SEARCH_STEP).take_while(|&y| y > min_y);
    let point =
        heights.filter_map(trace_wall).find(|&point| placer.compute_normal(point).y > MIN_NORMAL_Y)?;
    let offset = point.dot(geology.bed_normal);
    let contact = geology.find_weakest_contact(offset - SOURCE_SEARCH_STEP..offset);
    Some(contact.and_then(|contact| trace_wall(point.y + contact - offset)).unwrap_or(point))
}

/// A sheet from `source` down to `foot`, on a planned wall that faces along the horizontal unit vector `outward`. The
/// two scales, up to 1, are factors on its width and its thickness.
pub(super) fn create_sheet(
    placer: &DepositPlacer<'_>,
    anchor: AnchorRay,
    [source, foot]: [Vec3; 2],
    outward: Vec3,
    [width_scale, thickness_scale]: [f32; 2],
    is_in_stream: bool,
    random: &mut Random,
) -> AnchoredSolid {
    let drop = source.y - foot.y + SOURCE_MARGIN + FOOT_HEIGHT;
    let fan_radius = FAN_RADIUS_LIMITS.clamp(drop * FAN_RADIUS.sample(random));
    let envelope = Envelope {
        top: source + Vec3::Y * SOURCE_MARGIN,
        height: drop + if is_in_stream { STREAM_FOOT_MARGIN } else { FOOT_MARGIN },
        heading: outward,
        radii: [SOURCE_HALF_WIDTH.sample(random), fan_radius * width_scale],
        elongation: WALL_TOLERANCE,
        max_back_extent: WALL_TOLERANCE[1] + BACK_FADE,
        lean: (foot - source).dot(outward),
        drop,
    };
    let thickness = fan_radius * THICKNESS.sample(random) * thickness_scale;
    let mut sheet = placer.create_coating(anchor, &envelope, thickness, random);
    let voxel_size = placer.voxel_size();
    sheet.solid.shape.section_delta.w = CORE_DEPTH;
    sheet.solid.detail.y = 1.0;
    sheet.solid.detail.z = TIER_AMPLITUDE.sample(random);
    sheet.solid.detail.w = RIB_AMPLITUDE.sample(random);
    sheet.solid.waves.x = 1.0 / TIER_HEIGHT.sample(random).max(MIN_TIER_HEIGHT_VOXELS * voxel_size);
    sheet.solid.waves.y = 1.0 / RIB_WIDTH.sample(random).max(MIN_RIB_WIDTH_VOXELS * voxel_size);
    sheet.solid.waves.w = FLOOR_DECAY;
    sheet
}

/// The point of the planned floor below the foot of `sheet`, on a grid with `voxel_size`.
pub(super) fn find_foot(sheet: &AnalyticSolid, voxel_size: f32) -> Vec3 {
    let shape = &sheet.shape;
    shape.up * shape.section_delta.y + shape.axis * shape.section_delta.z
        - shape.get_relative_position(IVec3::ZERO, voxel_size)
}
