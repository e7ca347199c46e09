//! The rock that stays solid: keep-out boxes, and the terrain's overburden. Erosion is bounded, so it is enough that
//! every shape keeps a fixed clearance from them.

use glam::Vec3;

use super::types::Passage;
use crate::{
    Error, Recipe, Result,
    field::{
        MAX_EROSION_DEPTH,
        sdf::shape::{CrossSection, JUNCTION_BLEND, LIP_BLEND, PILLAR, Shape, Sweep},
    },
    math::get_corner_offset,
    terrain::Overburden,
};

/// The largest voxel size that the clearance allows for, in metres. The plan never depends on the actual size.
pub(crate) const MAX_KEEP_OUT_VOXEL_SIZE: f32 = 0.5;
/// The maximum distance that retreat moves a wall, in voxels.
pub(super) const MAX_RETREAT_VOXELS: f32 = 1.3;
/// The maximum distance from a shape to the final wall, in metres: erosion, retreat and smooth-union fillets.
pub(super) const SHAPE_CLEARANCE: f32 = MAX_EROSION_DEPTH
    + MAX_RETREAT_VOXELS * MAX_KEEP_OUT_VOXEL_SIZE
    + (JUNCTION_BLEND + 3.0 * LIP_BLEND) / 4.0;
/// The half-size to which a narrow passage may be widened so that it meshes, in metres.
const MIN_HALF_SIZE: f32 = 0.65;
/// The minimum distance from a station to a box, in metres. It fits the narrowest passage.
const STATION_CLEARANCE: f32 = SHAPE_CLEARANCE + MIN_HALF_SIZE + 0.2;
/// The minimum distance from a route to a box, in metres. It leaves a margin for meanders and width.
pub(crate) const ROUTE_CLEARANCE: f32 = STATION_CLEARANCE + 0.7;
/// The minimum distance from a pinned wall to a box as the recipe gives it, in metres.
pub(super) const WALL_CLEARANCE: f32 = SHAPE_CLEARANCE + MAX_KEEP_OUT_VOXEL_SIZE;
/// A shape that starts within this distance of an entrance's station needs no overburden, in metres.
pub(super) const ENTRANCE_RADIUS: f32 = 20.0;
/// A route's required depth falls to `MIN_ROUTE_DEPTH` over this distance from a pinned entrance, in metres.
const ROUTE_DESCENT_LENGTH: f32 = 16.0;
const MIN_ROUTE_DEPTH: f32 = 1.5;
/// A shape that is too close to a box is scaled by `SHRINK_FACTOR`, up to `MAX_SHRINK_STEPS` times.
const SHRINK_FACTOR: f32 = 0.88;
const MAX_SHRINK_STEPS: usize = 28;
/// The intersection test treats an undecided box with a smaller half-diagonal as intersecting, in metres.
const MIN_SUBDIVISION_RADIUS: f32 = 0.1;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct KeepOut {
    /// The `[min, max]` corners of each box, expanded by one voxel to contain every cell that the box touches.
    boxes: Vec<[Vec3; 2]>,
    overburden: Option<Overburden>,
    /// The stations of the pinned entrances, near which routes may enter the overburden.
    entrances: Vec<Vec3>,
}

impl KeepOut {
    pub(super) fn new(recipe: &Recipe) -> Result<Self> {
        let mut boxes = Vec::new();
        for (index, pin) in recipe.pins.keep_out.iter().enumerate() {
            let [min, max] = [pin.min, pin.max].map(Vec3::from);
            if min.cmpgt(max).any() {
                let allowed = format!("at least its `min`, {min}, along each axis");
                return Err(Error::invalid_value(&format!("pins.keep_out[{index}].max"), max, allowed));
            }
            boxes.push([min - MAX_KEEP_OUT_VOXEL_SIZE, max + MAX_KEEP_OUT_VOXEL_SIZE]);
        }
        Ok(Self { boxes, ..Self::default() })
    }

    pub(super) fn set_overburden(&mut self, overburden: Overburden, entrances: Vec<Vec3>) {
        (self.overburden, self.entrances) = (Some(overburden), entrances);
    }

    fn distance_to_entrances(&self, point: Vec3) -> f32 {
        self.entrances.iter().map(|entrance| entrance.distance(point)).fold(f32::MAX, f32::min)
    }

    /// The distance from `point` up to the overburden that routes avoid, in metres.
    fn distance_to_overburden(&self, point: Vec3) -> f32 {
        self.overburden.as_ref().map_or(f32::MAX, |overburden| {
            let proximity = (1.0 - self.distance_to_entrances(point) / ROUTE_DESCENT_LENGTH).max(0.0);
            overburden.distance(point)
                + proximity * (overburden.thickness + ROUTE_CLEARANCE - MIN_ROUTE_DEPTH)
        })
    }

    /// The distance from `point` to the nearest box or to the overburden, in metres.
    pub fn route_distance(&self, point: Vec3) -> f32 {
        self.distance(point).min(self.distance_to_overburden(point))
    }

    /// Whether `sweep` could enter the overburden after erosion, other than near a pinned entrance.
    pub fn intersects_overburden(&self, sweep: &Sweep) -> bool {
        self.overburden.as_ref().is_some_and(|overburden| {
            self.distance_to_entrances(sweep.ends[0]) >= ENTRANCE_RADIUS
                && !overburden.covers(sweep, SHAPE_CLEARANCE)
        })
    }

    /// A copy with further `[min, max]` boxes.
    pub(super) fn with_boxes(&self, boxes: &[[Vec3; 2]]) -> Self {
        let mut extended = self.clone();
        extended.boxes.extend(boxes);
        extended
    }

    pub(super) fn is_empty(&self) -> bool {
        self.boxes.is_empty()
    }

    /// The distance from `point` to the nearest box, in metres.
    pub fn distance(&self, point: Vec3) -> f32 {
        self.boxes.iter().map(|&[min, max]| point.clamp(min, max).distance(point)).fold(f32::MAX, f32::min)
    }

    /// Whether the narrowest passage fits along the segment between `ends`.
    pub(super) fn is_segment_clear(&self, ends: [Vec3; 2]) -> bool {
        self.find_intersecting_box(&Sweep::new(
            ends,
            [CrossSection::rounded(MIN_HALF_SIZE, MIN_HALF_SIZE); 2],
        ))
        .is_none()
    }

    /// Moves `point` out to `STATION_CLEARANCE` from each box in turn, and then from the overburden.
    pub(super) fn push_out(&self, mut point: Vec3) -> Vec3 {
        for &[min, max] in &self.boxes {
            let offset = point - point.clamp(min, max);
            if offset.length() < STATION_CLEARANCE {
                point = point - offset + offset.normalize_or_zero() * STATION_CLEARANCE;
            }
        }
        point - Vec3::Y * (STATION_CLEARANCE - self.distance_to_overburden(point)).max(0.0)
    }

    /// The index of the first box that `sweep` could intersect after widening and erosion.
    pub fn find_intersecting_box(&self, sweep: &Sweep) -> Option<usize> {
        if self.boxes.is_empty() || sweep.chain == PILLAR {
            return None;
        }
        let sections = sweep.sections.map(|section| scale_section(section, 1.0, MIN_HALF_SIZE));
        let shape = Sweep { sections, ..*sweep }.build_shape(1.0);
        let origin = sweep.ends[0];
        let (shape_min, shape_max) = shape.compute_bounds(SHAPE_CLEARANCE);
        self.boxes.iter().position(|&[min, max]| {
            let [min, max] = [shape_min.max(min - origin), shape_max.min(max - origin)];
            min.cmple(max).all() && may_violate_clearance(&shape, min, max)
        })
    }

    /// Narrows each leg of `passage` until it is clear. `positions` is indexed by station.
    pub(super) fn narrow_passage(&self, passage: &mut Passage, positions: &[Vec3]) {
        if self.is_empty() && self.overburden.is_none() {
            return;
        }
        for leg in 0..passage.leg_count() {
            for _ in 0..MAX_SHRINK_STEPS {
                let sweep = passage.build_sweep(positions, leg);
                // A pinned size that does not fit under the terrain is an error.
                if self.find_intersecting_box(&sweep).is_none()
                    && (passage.size_pin.is_some() || !self.intersects_overburden(&sweep))
                {
                    break;
                }
                for section in &mut passage.sections[leg..=leg + 1] {
                    *section = shrink_section(*section);
                }
            }
        }
    }

    /// Shrinks `sweep` until it is clear. Each step also shortens it by the fraction `retraction`.
    pub(super) fn shrink_sweep(&self, sweep: &mut Sweep, retraction: f32) {
        for _ in 0..MAX_SHRINK_STEPS {
            if self.find_intersecting_box(sweep).is_none() && !self.intersects_overburden(sweep) {
                break;
            }
            sweep.sections = sweep.sections.map(shrink_section);
            sweep.ends[1] += (sweep.ends[0] - sweep.ends[1]) * retraction;
        }
    }
}

fn shrink_section(section: CrossSection) -> CrossSection {
    scale_section(section, SHRINK_FACTOR, MIN_HALF_SIZE / 2.0)
}

fn scale_section(section: CrossSection, factor: f32, min_length: f32) -> CrossSection {
    let [half_width, half_height, floor, ceiling] =
        [section.half_width, section.half_height, section.floor, section.ceiling]
            .map(|length| (length * factor).max(min_length));
    CrossSection { half_width, half_height, floor, ceiling }
}

/// Whether the distance to `shape` may be under `SHAPE_CLEARANCE` in the box `[min, max]`, given relative to the
/// shape's start. Subdivides the box as an octree until the shape's Lipschitz bound decides.
fn may_violate_clearance(shape: &Shape, min: Vec3, max: Vec3) -> bool {
    let centre = min.midpoint(max);
    let radius = min.distance(max) / 2.0;
    let margin = shape.full_strength_distance(centre) - SHAPE_CLEARANCE;
    margin < 0.0
        || margin < radius * shape.lipschitz_bound()
            && (radius < MIN_SUBDIVISION_RADIUS
                || (0..8).any(|octant| {
                    let octant_min = min + (centre - min) * get_corner_offset(octant).as_vec3();
                    may_violate_clearance(shape, octant_min, octant_min + centre - min)
                }))
}
