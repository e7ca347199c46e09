//! The walker's corridor and the pinned sections, as the segments that the `grade` and `corridor` passes read.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::local_strengths::find_form_strength;
use crate::{
    Plan, Recipe, Result,
    corridor::{Climb, Corridor, CorridorDimensions, PitFill, StreamCuts, Waypoint, list_seam_waypoints},
    field::sdf::{
        corridor_segment::{BLEND_RANGE, CorridorSegment},
        shape::Sweep,
    },
    math::{noise::mix, random::Random},
    plan::{Chamber, PinnedSection, STATION_SPACING},
    process::{PROCESSES, ProcessContext, ProcessId},
};

/// The processes whose forms the corridor follows the bottom of: canyons, and then two kinds of pool.
const STREAM_CUT_PROCESSES: [ProcessId; 3] =
    [ProcessId::Incision, ProcessId::Constriction, ProcessId::Knickpoints];
/// Blend weight of chamber and shaft segments in the base level. Corridor segments have 1.0.
const SIDE_AREA_WEIGHT: f32 = 0.5;
/// The half-width of a segment with no tread, and the depth of a pit fill or an apron that it lacks, in metres.
const DISABLED: f32 = -100.0;
/// How far a pit fill extends below the floor of its pit, in metres.
const PIT_FILL_OVERLAP: f32 = 0.5;
/// The lower clamp of a segment's horizontal length, in metres.
const MIN_HORIZONTAL_LENGTH: f32 = 0.01;
/// How far a bank stays below the passage's mean floor, in metres.
const BANK_DROP: f32 = 0.1;
/// A ledge's half-width, as a fraction of the corridor's.
const LEDGE_WIDTH_FRACTION: f32 = 0.6;
/// A climb's half-width, as a fraction of the corridor's.
const CLIMB_WIDTH_FRACTION: f32 = 0.9;
/// The tread's tolerance at the maximum gradient, as a fraction of that on level ground.
const STEEP_TOLERANCE_FRACTION: f32 = 0.1;
/// The distance outside a pinned section within which erosion is fully limited, in metres. It exceeds any erosion depth.
const PROTECTED_DEPTH: f32 = 1.35;
/// The depth of the slab below a fixed floor, in metres. Its protection then ends low on the walls.
const FLOOR_SLAB_DEPTH: f32 = 0.9;

/// Whether a change of process strengths moves the corridor.
pub(super) fn is_moved_by_change(before: &Recipe, after: &Recipe) -> bool {
    after.has_corridor()
        && STREAM_CUT_PROCESSES
            .iter()
            .any(|&id| PROCESSES[id].get_strength(before) != PROCESSES[id].get_strength(after))
}

pub(super) fn plan_corridor(context: &ProcessContext<'_>, attempt: u32) -> Result<Corridor> {
    profiling::scope!("corridor");
    let [canyons, constriction_pools, plunge_pools] =
        STREAM_CUT_PROCESSES.map(|id| build_forms_at_strength(context, id));
    let stream_cuts = StreamCuts { canyons, pools: [constriction_pools, plunge_pools].concat() };
    Corridor::new(context.recipe, context.plan, context.shape_sdf, &stream_cuts, attempt)
}

/// A process's carved forms, each offset for its strength.
fn build_forms_at_strength(context: &ProcessContext<'_>, id: ProcessId) -> Vec<Sweep> {
    let process = &PROCESSES[id];
    let is_enabled = process.get_max_strength(context.recipe) > 0.0;
    let Some(carving) = process.carving.filter(|_| is_enabled) else { return Vec::new() };
    let mut forms = (carving.build_shapes)(context, &mut Random::new(context.recipe.seed, process.stream));
    forms.retain(|form| context.plan.pinned.are_clear_of_form(form));
    let global_strength = process.get_strength(context.recipe);
    forms.retain_mut(|form| {
        let strength = find_form_strength(process, context.recipe, form).unwrap_or(global_strength);
        form.ends = form.ends.map(|end| end + form.zero_strength_offset * (1.0 - strength));
        strength > 0.0
    });
    forms
}

/// The segments of the corridor's links and isolated points, then of the pit fills, side areas and climbs.
pub(super) fn build_segments(
    context: &ProcessContext<'_>,
    corridor: &Corridor,
    pit_fills: &[PitFill],
) -> Vec<CorridorSegment> {
    let builder = SegmentBuilder { dimensions: &corridor.dimensions, voxel_size: context.recipe.voxel_size };
    // The gradient of each waypoint's steepest link.
    let mut max_gradients: Vec<Option<f32>> = vec![None; corridor.points.len()];
    for link in &corridor.links {
        let gradient =
            create_inert_segment(link.map(|point| corridor.points[point].position), builder.voxel_size)
                .gradient;
        for &point in link {
            max_gradients[point] = Some(max_gradients[point].unwrap_or_default().max(gradient.abs()));
        }
    }
    let isolated_points = (0..corridor.points.len())
        .filter(|&point| max_gradients[point].is_none() && !corridor.is_closed(point))
        .map(|point| ([point; 2], [None; 2]));
    let is_ledge = corridor.mark_ledges();
    let support_depths: Vec<f32> =
        corridor.points.iter().map(|point| corridor.find_support_depth(point.position)).collect();
    let is_shared = |link: &[usize; 2]| link.iter().all(|point| corridor.seam_heights.contains_key(point));
    let links = corridor.links.iter().copied().zip(corridor.plan_aprons(
        context.recipe,
        context.plan,
        context.shape_sdf,
    ));
    links
        .filter(|(link, _)| !is_shared(link))
        .chain(isolated_points)
        .map(|([a, b], apron_depths)| {
            let clearance = corridor.get_link_clearance([a, b]);
            let segment = builder.build_link([corridor.points[a], corridor.points[b]]);
            // A hollow at the foot of a slope, or a bump at its top, would steepen it.
            let max_gradient = max_gradients[a].unwrap_or_default().max(max_gradients[b].unwrap_or_default());
            CorridorSegment {
                half_width: clearance.half_width * if is_ledge[a] { LEDGE_WIDTH_FRACTION } else { 1.0 },
                headroom: clearance.headroom,
                // Rock under a ledge would hang in its shaft, and enclose pits, so only its headroom is cleared.
                support_depth: if is_ledge[a] { DISABLED } else { support_depths[a].min(support_depths[b]) },
                weight: if is_ledge[a] { 0.0 } else { segment.weight },
                tolerance: builder.compute_tolerance(max_gradient),
                apron_depths: apron_depths.map(|depth| depth.unwrap_or(DISABLED)).into(),
                ..segment
            }
        })
        .chain(pit_fills.iter().map(|fill| builder.build_pit_fill(fill)))
        .chain(corridor.side_areas.iter().map(|&ends| builder.build_side_area(ends)))
        .chain(corridor.climbs.iter().map(|climb| builder.build_climb(climb)))
        .collect()
}

/// The segments of the seams of an endless cave. They are the same in both regions, in any round of repair.
pub(super) fn build_seam_segments(recipe: &Recipe, plan: &Plan) -> Vec<CorridorSegment> {
    let builder =
        SegmentBuilder { dimensions: &CorridorDimensions::new(recipe, 0), voxel_size: recipe.voxel_size };
    let mut segments = Vec::new();
    for seam in plan.seams.iter().filter(|_| recipe.has_corridor()) {
        segments.extend(list_seam_waypoints(seam).array_windows().map(|&ends| {
            let segment = builder.build_link(ends);
            CorridorSegment { cell: segment.cell + seam.cell, ..segment }
        }));
    }
    segments
}

/// A vertical cylinder that encloses each pinned section, and then a slab below each fixed floor.
pub(super) fn build_pinned_segments(plan: &Plan, voxel_size: f32) -> impl Iterator<Item = CorridorSegment> {
    let protection = 1.0 / (1.0 - PROTECTED_DEPTH * PROTECTED_DEPTH / (BLEND_RANGE * BLEND_RANGE));
    let floors = plan.chambers.iter().flat_map(Chamber::fixed_lobes).map(move |lobe| {
        let depths = Vec2::from(lobe.sections.map(|section| section.depth()));
        CorridorSegment {
            passage_half_width: lobe.sections.map(|section| section.half_width).into(),
            ceiling_height: depths - depths.x,
            protection,
            ..create_inert_segment(
                [0, 1].map(|end| lobe.ends[end] - Vec3::Y * (depths[end] + FLOOR_SLAB_DEPTH)),
                voxel_size,
            )
        }
    });
    let sections =
        plan.pinned.sections.iter().map(move |&PinnedSection { centre, section, is_shaft, .. }| {
            let [depth, headroom] =
                if is_shaft { [STATION_SPACING / 2.0; 2] } else { [section.depth(), section.headroom()] };
            CorridorSegment {
                passage_half_width: Vec2::splat(section.half_width),
                ceiling_height: Vec2::splat(depth + headroom),
                protection,
                ..create_inert_segment([centre - Vec3::Y * depth; 2], voxel_size)
            }
        });
    sections.chain(floors)
}

/// A segment between `ends` that changes nothing.
fn create_inert_segment([start, end]: [Vec3; 2], voxel_size: f32) -> CorridorSegment {
    let displacement = end - start;
    let cell = (start / voxel_size).round().as_ivec3();
    let horizontal_length = displacement.xz().length().max(MIN_HORIZONTAL_LENGTH);
    CorridorSegment {
        cell,
        horizontal_length,
        offset: start - cell.as_vec3() * voxel_size,
        gradient: displacement.y / horizontal_length,
        direction: displacement.xz().normalize_or(Vec2::X),
        half_width: DISABLED,
        support_depth: DISABLED,
        pit_fill_depth: DISABLED,
        apron_depths: Vec2::splat(DISABLED),
        ..bytemuck::Zeroable::zeroed()
    }
}

struct SegmentBuilder<'a> {
    dimensions: &'a CorridorDimensions,
    /// Before supersampling.
    voxel_size: f32,
}

impl SegmentBuilder<'_> {
    /// The tread's tolerance at `gradient`. A slope near the walker's limit has no margin for bumps.
    fn compute_tolerance(&self, gradient: f32) -> f32 {
        let steepness = (gradient.abs() / self.dimensions.gradient).min(1.0);
        self.dimensions.tread_tolerance() * mix(1.0, STEEP_TOLERANCE_FRACTION, steepness)
    }

    fn build_link(&self, ends: [Waypoint; 2]) -> CorridorSegment {
        let dimensions = self.dimensions;
        let segment = create_inert_segment(ends.map(|end| end.position), self.voxel_size);
        CorridorSegment {
            half_width: dimensions.half_width,
            tolerance: self.compute_tolerance(segment.gradient),
            apron_gradient: dimensions.apron_gradient,
            passage_half_width: ends.map(|end| end.extent.half_width.max(dimensions.half_width)).into(),
            ceiling_height: ends
                .map(|end| (end.extent.ceiling - end.position.y).max(dimensions.headroom))
                .into(),
            support_depth: dimensions.support_depth(),
            weight: 1.0,
            base_level_depth: dimensions.base_level_depth(),
            headroom: dimensions.headroom,
            bank_height: ends.map(|end| (end.extent.floor - BANK_DROP - end.position.y).max(0.0)).into(),
            ..segment
        }
    }

    fn build_side_area(&self, ends: [Waypoint; 2]) -> CorridorSegment {
        CorridorSegment { half_width: DISABLED, weight: SIDE_AREA_WEIGHT, ..self.build_link(ends) }
    }

    fn build_climb(&self, climb: &Climb) -> CorridorSegment {
        CorridorSegment {
            half_width: CLIMB_WIDTH_FRACTION * self.dimensions.half_width,
            headroom: climb.head.y - climb.foot.y + self.dimensions.headroom,
            ..create_inert_segment([climb.foot; 2], self.voxel_size)
        }
    }

    fn build_pit_fill(&self, fill: &PitFill) -> CorridorSegment {
        CorridorSegment {
            passage_half_width: Vec2::splat(fill.radius),
            pit_fill_depth: fill.depth + PIT_FILL_OVERLAP,
            ..create_inert_segment([fill.top; 2], self.voxel_size)
        }
    }
}
