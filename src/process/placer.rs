//! Placement of deposits and decor.
//!
//! The plan gives the walls only before erosion. Each solid therefore has *anchor rays*: rows of samples that start
//! in air and end in rock, along which the `seat` pass finds the eroded wall.

use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{IVec3, Vec3, Vec4};

use super::{ProcessId, context::ProcessContext, spacing::HASH_CELL_SIZE};
use crate::{
    Group,
    field::{
        ENVELOPE_DEPTH, MAX_EROSION_DEPTH, VoxelGrid,
        sdf::{
            coating::filter_distance,
            shape::{CrossSection, Sweep},
            solid::{AnalyticSolid, BLOCK, CAVITY_GROUP, RIDGE, SPINDLE, TERRACES},
        },
    },
    math::SpatialHash,
    plan::ShapeSdf,
};

/// The typical displacement of a wall by erosion, in metres.
pub(super) const TYPICAL_EROSION_DEPTH: f32 = 0.35;
/// The distance from the start of an anchor ray to the planned wall, in metres. It exceeds the sphere-tracing error.
const RAY_SETBACK: f32 = 0.4;
/// The maximum displacement of a wall by erosion and retreat along an oblique ray, in metres.
const MAX_WALL_DISPLACEMENT: f32 = MAX_EROSION_DEPTH + 0.6;
/// The minimum distance from an anchor to the sides of the box, in metres. The envelope can occupy all of it.
const ENVELOPE_MARGIN: f32 = ENVELOPE_DEPTH + 0.15;
/// The minimum distance from a ray's origin to the planned wall, in metres.
const MIN_ORIGIN_CLEARANCE: f32 = 0.1;
/// The distance before the planned wall at which the trace of the carved shapes starts, in metres.
const CARVED_TRACE_SETBACK: f32 = 0.15;
/// An anchor needs `MIN_BACKING_THICKNESS` of rock round the point `BACKING_MARGIN` past the deepest erosion.
/// In metres.
const MIN_BACKING_THICKNESS: f32 = 0.45;
const BACKING_MARGIN: f32 = 0.1;
/// The central-difference step of a wall normal, in metres.
const NORMAL_STEP: f32 = 0.2;
/// The default width of a solid's fillet with the rock, in metres.
const DEFAULT_BLEND: f32 = 0.01;
const RIDGE_BLUNTNESS: f32 = 0.6;
/// The maximum distance that a sediment bar is assumed to sink with the floor, in metres, in addition to one voxel.
const BAR_SINK_MARGIN: f32 = 0.15;
/// A coating thinner than this obstructs nothing, in metres.
const FILM_THICKNESS: f32 = 0.12;
/// The most that the filter of the bedrock moves a wall, and the air that it must leave at a centre line, in voxels.
const MAX_FILTER_SHIFT_VOXELS: f32 = 2.5;
const FILTER_CLEARANCE_VOXELS: f32 = 0.2;
/// The height of the corridor's lowest spheres above its floor, and the thickness of rimstone allowed there, in metres.
const CORRIDOR_SPHERE_HEIGHT: f32 = 0.5;
const MAX_CORRIDOR_TERRACE_THICKNESS: f32 = 0.25;

/// An axis-aligned row of samples that crosses the wall.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct AnchorRay {
    /// The nearest possible position of the wall along the ray.
    pub wall_point: Vec3,
    /// The unit step from air towards rock.
    pub step: IVec3,
    /// The distances that the ray extends before and past the wall point, in metres.
    pub search_range: [f32; 2],
}

/// A solid on the planned wall, with the anchor rays of its start and its end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct AnchoredSolid {
    pub solid: AnalyticSolid,
    pub anchors: [AnchorRay; 2],
}

impl AnchoredSolid {
    /// The minimum and maximum corners of a box that contains the solid and `margin` metres round it, at every
    /// position that seating and strength can give it.
    pub fn compute_bounds(&self, voxel_size: f32, margin: f32) -> (Vec3, Vec3) {
        let solid = &self.solid;
        let start = -solid.shape.get_relative_position(IVec3::ZERO, voxel_size);
        let (min, max) = solid.compute_bounds(margin);
        // Only a ridge moves with its second anchor.
        let anchor_count = if solid.kind == RIDGE { 2 } else { 1 };
        let (mut min_shift, mut max_shift) = (Vec3::ZERO, Vec3::ZERO);
        for anchor in &self.anchors[..anchor_count] {
            for distance in [-anchor.search_range[0], anchor.search_range[1]] {
                let shift = anchor.step.as_vec3() * distance;
                min_shift = min_shift.min(shift);
                max_shift = max_shift.max(shift);
            }
        }
        let offset = solid.shape.zero_strength_offset;
        (start + min + min_shift + offset.min(Vec3::ZERO), start + max + max_shift + offset.max(Vec3::ZERO))
    }
}

/// A feature too small for the grid. It is attached to the finished mesh, vertically above or below its origin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct DecorInstance {
    pub kind: DecorKind,
    pub origin: Vec3,
    /// Its length and its radius, in metres. For a curtain, its length along the ceiling and its depth.
    pub size: [f32; 2],
    /// The horizontal direction of the flow past a clast, or along a curtain.
    pub heading: Vec3,
    /// As [`AnalyticSolid::strength_threshold`].
    pub strength_threshold: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DecorKind {
    Straw,
    Stalactite,
    Stalagmite,
    Curtain,
    Clast,
    Chip,
    /// Rubble that stays on the breakdown material, where a chip would slide off as it does from a block.
    Talus,
    /// The edge of a bed in a slope. Its size is its length and its height, and its heading is the normal of the bed.
    Ledge,
}

/// A sphere on the wall in which no later process may place deposits.
#[derive(Clone, Copy)]
struct WallReservation {
    centre: Vec3,
    radius: f32,
}

/// What one or more processes have placed.
#[derive(Clone, Default)]
pub(crate) struct Placement {
    pub solids: Vec<AnchoredSolid>,
    pub decor: Vec<(ProcessId, DecorInstance)>,
    reservations: Vec<WallReservation>,
}

impl Placement {
    /// Sets the strength threshold of every solid and decor instance.
    pub(super) fn set_strength_threshold(&mut self, strength_threshold: f32) {
        self.solids.iter_mut().for_each(|placed| placed.solid.strength_threshold = strength_threshold);
        self.decor.iter_mut().for_each(|(_, instance)| instance.strength_threshold = strength_threshold);
    }

    pub fn append(&mut self, other: Self) {
        self.solids.extend(other.solids);
        self.decor.extend(other.decor);
        self.reservations.extend(other.reservations);
    }
}

/// The carved cave that deposits are placed in.
pub(crate) struct PlacementSpace {
    pub grid: VoxelGrid,
    /// The passages and every carved shape, at strength 1.
    carved_sdf: ShapeSdf,
    /// The centres and radii of the spheres that fill the corridor of a playable cave.
    corridor: SpatialHash<(Vec3, f32)>,
}

impl PlacementSpace {
    /// No deposit is added within `corridor_spheres`, each a centre and a radius.
    pub fn new(
        grid: VoxelGrid,
        carved_shapes: &[Sweep],
        corridor_spheres: impl Iterator<Item = (Vec3, f32)>,
    ) -> Self {
        let mut corridor = SpatialHash::new(HASH_CELL_SIZE);
        corridor_spheres.for_each(|(centre, radius)| {
            corridor.insert([centre - radius, centre + radius], (centre, radius))
        });
        Self { grid, carved_sdf: ShapeSdf::new(carved_shapes), corridor }
    }

    /// Whether a deposit within `bounds`, with the signed distance function `sdf`, clears the corridor.
    fn clears_corridor(&self, [min, max]: [Vec3; 2], sdf: impl Fn(Vec3) -> f32) -> bool {
        self.corridor.query_box([min, max]).all(|&(centre, radius)| {
            centre.clamp(min, max).distance_squared(centre) > radius * radius || sdf(centre) > radius
        })
    }
}

/// Collects the solids and the decor of one deposition process.
pub(crate) struct DepositPlacer<'a> {
    pub(super) context: &'a ProcessContext<'a>,
    grid: VoxelGrid,
    space: &'a PlacementSpace,
    /// What the earlier processes placed, and an index of its reservations.
    pub(super) earlier: &'a Placement,
    earlier_reservations: Arc<SpatialHash<WallReservation>>,
    current_process: ProcessId,
    pub placement: Placement,
}

impl<'a> DepositPlacer<'a> {
    pub fn new(
        context: &'a ProcessContext<'a>,
        space: &'a PlacementSpace,
        earlier: &'a Placement,
        process: ProcessId,
    ) -> Self {
        let mut reservations = SpatialHash::new(HASH_CELL_SIZE);
        for &reservation in &earlier.reservations {
            let WallReservation { centre, radius } = reservation;
            reservations.insert([centre - radius, centre + radius], reservation);
        }
        Self {
            context,
            grid: space.grid,
            space,
            earlier,
            earlier_reservations: Arc::new(reservations),
            current_process: process,
            placement: Placement::default(),
        }
    }

    /// A placer for the same process, with an empty placement.
    pub(super) fn fork(&self) -> Self {
        Self {
            earlier_reservations: self.earlier_reservations.clone(),
            placement: Placement::default(),
            ..*self
        }
    }

    /// The voxel size of the field that is meshed, after supersampling, in metres.
    pub(super) fn voxel_size(&self) -> f32 {
        self.grid.voxel_size / self.context.recipe.surface.supersample as f32
    }

    /// The anchor ray along `step` from the sample nearest to `origin`.
    ///
    /// Returns `None` if that sample is not in air, if carving has deepened the wall by `max_recess` metres or more,
    /// or if the rock behind the wall is too thin.
    pub(super) fn cast_anchor(&self, origin: Vec3, step: IVec3, max_recess: f32) -> Option<AnchorRay> {
        let planned_sdf = self.context.shape_sdf;
        let direction = step.as_vec3();
        let cell = (origin / self.grid.voxel_size).round().as_ivec3();
        let origin = self.grid.cell_to_position(cell);
        if self.grid.compute_depth_in_box(cell) < ENVELOPE_MARGIN
            || planned_sdf.distance(origin) > -MIN_ORIGIN_CLEARANCE
        {
            return None;
        }
        let box_corner = self.grid.meshed_bounds()[usize::from(step.element_sum() > 0)];
        let envelope_distance = (box_corner - origin).dot(direction) - ENVELOPE_MARGIN;
        let planned_distance = planned_sdf.sphere_trace(origin, direction)?.distance(origin);
        let near = planned_distance.min(envelope_distance);
        let trace_start = origin + direction * (planned_distance - CARVED_TRACE_SETBACK).max(0.0);
        let far = self.space.carved_sdf.sphere_trace(trace_start, direction)?.distance(origin);
        let backing_point = origin + direction * (far + MAX_EROSION_DEPTH + BACKING_MARGIN);
        let has_backing = self.space.carved_sdf.distance(backing_point) > MIN_BACKING_THICKNESS
            && self.context.plan.ground().is_none_or(|ground| ground.is_underground(backing_point));
        (far - near < max_recess && has_backing).then(|| self.create_anchor(origin, step, [near, far]))
    }

    /// The anchor ray from the sample at `origin`, for a wall that is between `near` and `far` metres away before erosion.
    pub(super) fn create_anchor(&self, origin: Vec3, step: IVec3, [near, far]: [f32; 2]) -> AnchorRay {
        AnchorRay {
            wall_point: origin + step.as_vec3() * near,
            step,
            search_range: [
                near - ((near - RAY_SETBACK).max(0.0) / self.grid.voxel_size).floor() * self.grid.voxel_size,
                far - near + MAX_WALL_DISPLACEMENT,
            ],
        }
    }

    pub(super) fn grid(&self) -> &VoxelGrid {
        &self.grid
    }

    /// Moves `placed` by `offset` cells of the grid before supersampling. Its shape moves with no rounding error.
    pub(super) fn translate_solid(&self, mut placed: AnchoredSolid, offset: IVec3) -> AnchoredSolid {
        placed.solid.shape.cell += offset * self.context.recipe.surface.supersample as i32;
        for anchor in &mut placed.anchors {
            anchor.wall_point += self.grid.cell_to_position(offset);
        }
        placed
    }

    /// The unit normal of the planned wall at `point`, towards the air.
    pub(super) fn compute_normal(&self, point: Vec3) -> Vec3 {
        let sdf = self.context.shape_sdf;
        let differences = Vec3::AXES
            .map(|axis| sdf.distance(point - axis * NORMAL_STEP) - sdf.distance(point + axis * NORMAL_STEP));
        Vec3::from(differences).normalize_or(Vec3::Y)
    }

    pub(super) fn create_solid(&self, kind: u32, group: Group, sweep: &Sweep) -> AnalyticSolid {
        AnalyticSolid {
            shape: sweep.build_shape(self.voxel_size()),
            kind,
            group: group as u32,
            blend_width: DEFAULT_BLEND,
            process: self.current_process as u32,
            ..AnalyticSolid::zeroed()
        }
    }

    /// A lens swept between two anchors, with its axis `axis_depth` metres past the wall.
    pub(super) fn create_ridge(
        &self,
        group: Group,
        anchors: [AnchorRay; 2],
        axis_depth: f32,
        sections: [CrossSection; 2],
    ) -> AnchoredSolid {
        let ends = anchors.map(|anchor| anchor.wall_point + anchor.step.as_vec3() * axis_depth);
        let sweep = Sweep { bluntness: RIDGE_BLUNTNESS, ..Sweep::new(ends, sections) };
        AnchoredSolid { solid: self.create_solid(RIDGE, group, &sweep), anchors }
    }

    /// A prism with one corner cut off by `clip_plane`. `prism.sides` must be set.
    pub(super) fn create_block(
        &self,
        group: Group,
        anchor: AnchorRay,
        prism: &Sweep,
        clip_plane: Vec4,
    ) -> AnchoredSolid {
        // Without a fillet, the crease with the rock would alias on the grid.
        let blend_voxels = if group == Group::Walls { 2.0 } else { 1.0 };
        let blend_width = self.voxel_size() * blend_voxels;
        AnchoredSolid {
            solid: AnalyticSolid {
                detail: clip_plane,
                blend_width,
                ..self.create_solid(BLOCK, group, prism)
            },
            anchors: [anchor; 2],
        }
    }

    /// A smooth calcite cone. `ends` and `radii` are those of its root and its tip.
    pub(super) fn create_spindle(
        &self,
        anchor: AnchorRay,
        ends: [Vec3; 2],
        radii: [f32; 2],
    ) -> AnchoredSolid {
        let sections = radii.map(|radius| CrossSection::rounded(radius, radius));
        let cone = Sweep { up: Vec3::X, bluntness: 0.0, ..Sweep::new(ends, sections) };
        AnchoredSolid { solid: self.create_solid(SPINDLE, Group::Speleothems, &cone), anchors: [anchor; 2] }
    }

    /// Whether a subtracted solid is inside the box, or an added one clears the centre lines and the corridor.
    pub(super) fn can_place(&self, candidate: &AnchoredSolid) -> bool {
        let solid = &candidate.solid;
        let (min, max) = candidate.compute_bounds(self.voxel_size(), self.grid.voxel_size);
        let local_origin = solid.shape.get_relative_position(IVec3::ZERO, self.voxel_size());
        let surface_distance = |point: Vec3| {
            if solid.is_conformal() {
                -solid.evaluate_envelope(local_origin + point)[0]
            } else {
                solid.evaluate_solid(local_origin + point).abs()
            }
        };
        if !self.context.plan.pinned.are_clear_of_solid([min, max], solid.kind == SPINDLE, surface_distance) {
            return false;
        }
        let is_region = self.grid.halo > 0;
        if solid.group == CAVITY_GROUP || is_region {
            // The solid must not affect any sample that an adjacent region shares.
            let margin = if is_region {
                2.0 * self.grid.truncation() + solid.blend_width.max(solid.coating_width)
            } else {
                0.0
            };
            let [box_min, box_max] = self.grid.meshed_bounds();
            let is_inside = (min - margin).cmpgt(box_min).all() && (max + margin).cmplt(box_max).all();
            if solid.group == CAVITY_GROUP || !is_inside {
                return is_inside;
            }
        }
        if solid.is_conformal() {
            return self.is_passage_clear_of_calcite(solid, [min, max]);
        }
        let sdf = |point: Vec3| -solid.evaluate_solid(local_origin + point) - self.grid.voxel_size;
        // A bar is low and sinks with the eroded floor. The corridor is cut through it, as through all sediment.
        if solid.group == Group::Sediment as u32 {
            let sink_depth = TYPICAL_EROSION_DEPTH.min(self.grid.voxel_size + BAR_SINK_MARGIN);
            return self.context.clears_centre_line([min, max], |point| sdf(point) + sink_depth);
        }
        self.context.clears_centre_line([min, max], sdf) && self.space.clears_corridor([min, max], sdf)
    }

    /// Whether a conformal `solid` within `bounds` clears the centre lines, and is no more than a film on the corridor.
    fn is_passage_clear_of_calcite(&self, solid: &AnalyticSolid, bounds: [Vec3; 2]) -> bool {
        let local_origin = solid.shape.get_relative_position(IVec3::ZERO, self.voxel_size());
        let get_thickness = |point: Vec3| {
            let point = local_origin + point;
            if solid.kind == TERRACES {
                solid.compute_smooth_height(point) - point.y
            } else {
                solid.evaluate_envelope(point)[1]
            }
        };
        let centre_line_sdf = |point: Vec3| match get_thickness(point) {
            _ if solid.kind != TERRACES
                && self.is_filled_by_coating(point, solid.compute_max_offset(local_origin + point)) =>
            {
                0.0
            }
            ..FILM_THICKNESS => f32::MAX,
            thickness => -self.context.shape_sdf.distance(point) - thickness,
        };
        let corridor_sdf = |point: Vec3| {
            let is_clear = if solid.kind == TERRACES {
                get_thickness(point - Vec3::Y * CORRIDOR_SPHERE_HEIGHT) < MAX_CORRIDOR_TERRACE_THICKNESS
            } else {
                get_thickness(point) < FILM_THICKNESS
            };
            if is_clear { f32::MAX } else { 0.0 }
        };
        self.context.clears_centre_line(bounds, centre_line_sdf)
            && self.space.clears_corridor(bounds, corridor_sdf)
    }

    /// Whether a coating with `offset` may cover `point`. It follows the filtered bedrock, in which a passage of a few
    /// voxels is already closed.
    fn is_filled_by_coating(&self, point: Vec3, offset: f32) -> bool {
        let (voxel_size, truncation) = (self.voxel_size(), self.grid.truncation());
        let offset = offset + FILTER_CLEARANCE_VOXELS * voxel_size;
        let get_distance =
            |point: Vec3| self.context.shape_sdf.distance(point).clamp(-truncation, truncation);
        let get_sample =
            |column: IVec3, y: i32| get_distance(point + column.with_y(y).as_vec3() * voxel_size);
        offset > -truncation
            && self.context.shape_sdf.distance(point) + MAX_FILTER_SHIFT_VOXELS * voxel_size + offset > 0.0
            && filter_distance(truncation, get_sample) + offset > 0.0
    }

    /// Whether `point` is inside the corridor. It is far cheaper than building a solid to test.
    pub(super) fn is_in_corridor(&self, point: Vec3) -> bool {
        !self.space.clears_corridor([point; 2], |centre| centre.distance(point))
    }

    /// Adds all of `parts` if every one can be placed, and returns whether it did.
    pub(super) fn try_add_solids(&mut self, strength_threshold: f32, parts: &[AnchoredSolid]) -> bool {
        let can_place = parts.iter().all(|part| self.can_place(part));
        if can_place {
            self.add_solids(strength_threshold, parts);
        }
        can_place
    }

    pub(super) fn add_solids(&mut self, strength_threshold: f32, parts: &[AnchoredSolid]) {
        self.placement.solids.extend(parts.iter().map(|part| AnchoredSolid {
            solid: AnalyticSolid { strength_threshold, ..part.solid },
            ..*part
        }));
    }

    pub(super) fn add_decor(&mut self, instance: DecorInstance) {
        if instance.kind != DecorKind::Stalagmite || !self.context.plan.is_over_fixed_floor(instance.origin) {
            self.placement.decor.push((self.current_process, instance));
        }
    }

    /// Whether no earlier process has reserved the wall within `radius` metres of `point`.
    pub(super) fn is_wall_available(&self, point: Vec3, radius: f32) -> bool {
        self.earlier_reservations
            .query_box([point - radius, point + radius])
            .all(|other| other.centre.distance(point) > radius + other.radius)
    }

    /// Reserves the wall within `radius` metres of `centre` against the later processes.
    pub(super) fn reserve_wall(&mut self, centre: Vec3, radius: f32) {
        self.placement.reservations.push(WallReservation { centre, radius });
    }
}
