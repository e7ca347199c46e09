//! Block scour: in a flood, the horseshoe vortex at the largest block of each pile scours a hollow upstream of it, with a lobe
//! down each side and a long, shallow wake. Bed roughness weakens the vortex. Absent without blocks in a stream.

use glam::{IVec3, Vec3};

use super::{
    Process, ProcessId,
    interpolation::Interval,
    placer::{AnchoredSolid, DepositPlacer},
};
use crate::{
    Group,
    corridor::get_floor_limits,
    field::sdf::shape::CrossSection,
    math::{random::Random, streams},
};

/// The scour depth at flood power 1 on a smooth bed, in block radii.
const MAX_DEPTH: f32 = 0.9;
/// The fraction of that depth at flood power 0 and 1.
const DEPTH_BY_POWER: Interval = Interval(0.6, 1.0);
/// The fraction of the depth that is lost at `block_scour.roughness` 1.
const ROUGHNESS_DAMPING: f32 = 0.5;
/// The centre lines of one lobe and of the wake.
const LOBE: [ScourPoint; 3] = [
    ScourPoint { downstream: -1.45, lateral: 0.3, depth: 0.8 },
    ScourPoint { downstream: -0.95, lateral: 1.1, depth: 1.0 },
    ScourPoint { downstream: 0.3, lateral: 1.45, depth: 0.4 },
];
const WAKE: [ScourPoint; 2] = [
    ScourPoint { downstream: 1.6, lateral: 0.0, depth: 0.36 },
    ScourPoint { downstream: 4.2, lateral: 0.0, depth: 0.15 },
];
/// The half-widths of a lobe and of the wake, and the radius reserved round each anchor, in block radii.
const LOBE_HALF_WIDTH: f32 = 0.55;
const WAKE_HALF_WIDTH: f32 = 0.8;
const RESERVED_RADIUS: f32 = 0.7;
/// The height of an anchor ray's origin above the block's base, and the deepest carved recess that it accepts,
/// in metres.
const RAY_HEIGHT: f32 = 0.6;
const MAX_RECESS: f32 = 0.7;
/// The width of the fillet at the rim, in metres.
const BLEND: f32 = 0.12;

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "no fallen block lies in a stream",
    depends_on: Some(ProcessId::Breakdown),
    place_deposits: Some(place_scours),
    has_cavities: true,
    ..Process::new(streams::BLOCK_SCOUR)
};

/// An offset from a block, in block radii, and the fraction of the scour depth there.
#[derive(Clone, Copy)]
struct ScourPoint {
    downstream: f32,
    lateral: f32,
    depth: f32,
}

/// The position, orientation and scale of one block's scour.
struct Scour {
    origin: Vec3,
    flow: Vec3,
    block_radius: f32,
    depth: f32,
}

fn place_scours(placer: &mut DepositPlacer<'_>, _: &mut Random) {
    let context = placer.context;
    // The blocks of a rockfall share the anchor of its scar. The first is the largest, and shelters the others.
    for pile in placer.earlier.solids.chunk_by(|a, b| a.anchors[1] == b.anchors[1]) {
        let largest = pile.iter().find(|block| block.solid.group == Group::Breakdown as u32);
        let Some(&AnchoredSolid { solid, anchors: [floor, _] }) = largest else { continue };
        let Some(station) = context.find_stream_station(floor.wall_point) else { continue };
        let block_radius = solid.shape.start_section.x.midpoint(solid.shape.start_section.y);
        let scour = Scour {
            origin: floor.wall_point,
            flow: station.flow.with_y(0.0).normalize_or(Vec3::X),
            block_radius,
            depth: (MAX_DEPTH
                * block_radius
                * DEPTH_BY_POWER.lerp(context.compute_flood_power(station))
                * (1.0 - ROUGHNESS_DAMPING * context.recipe.block_scour.roughness))
                .min(get_floor_limits(context.recipe).max_hollow_depth),
        };
        let mut hollows = Vec::new();
        for side in [-1.0, 1.0] {
            for &ends in LOBE.array_windows() {
                hollows.extend(create_hollow(placer, &scour, ends, side, LOBE_HALF_WIDTH));
            }
        }
        hollows.extend(create_hollow(placer, &scour, WAKE, 0.0, WAKE_HALF_WIDTH));
        if placer.try_add_solids(solid.strength_threshold, &hollows) {
            for anchor in hollows.iter().flat_map(|hollow| hollow.anchors) {
                placer.reserve_wall(anchor.wall_point, RESERVED_RADIUS * block_radius);
            }
        }
    }
}

/// One segment of a scour. `side` is the sign of the lateral offsets, and `half_width` is in block radii.
fn create_hollow(
    placer: &DepositPlacer<'_>,
    scour: &Scour,
    ends: [ScourPoint; 2],
    side: f32,
    half_width: f32,
) -> Option<AnchoredSolid> {
    let [start, end] = ends.map(|point| {
        let offset = scour.flow * point.downstream + scour.flow.cross(Vec3::Y) * point.lateral * side;
        scour.origin + offset * scour.block_radius + Vec3::Y * RAY_HEIGHT
    });
    let anchors = [
        placer.cast_anchor(start, IVec3::NEG_Y, MAX_RECESS)?,
        placer.cast_anchor(end, IVec3::NEG_Y, MAX_RECESS)?,
    ];
    let sections =
        ends.map(|point| CrossSection::rounded(half_width * scour.block_radius, scour.depth * point.depth));
    let mut hollow = placer.create_ridge(Group::Walls, anchors, 0.0, sections);
    hollow.solid.shape.zero_strength_offset = Vec3::Y * scour.depth;
    hollow.solid.blend_width = BLEND;
    Some(hollow)
}
