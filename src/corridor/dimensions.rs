//! The clearances that a corridor needs for a given walker and voxel size.

use crate::{
    Recipe,
    field::{
        TRUNCATION_VOXELS,
        sdf::{
            corridor_segment::{CLEAR_WIDTH_SCALE, UNDULATION_AMPLITUDE},
            shape::FAR_DISTANCE,
        },
    },
    plan::PINNED_SIZE_TOLERANCE,
};

/// Height differences up to this, in metres, are rounding error.
pub(super) const HEIGHT_TOLERANCE: f32 = 1e-3;

/// The half-width: multiples of the walker's radius and of the voxel size, and a margin in metres.
const HALF_WIDTH_PER_RADIUS: f32 = 1.45;
const HALF_WIDTH_PER_VOXEL: f32 = 0.3;
const HALF_WIDTH_MARGIN: f32 = 0.08;
/// The vertical margin: metres, and a multiple of the voxel size.
const VERTICAL_MARGIN: f32 = 0.3;
const VERTICAL_MARGIN_PER_VOXEL: f32 = 0.4;
/// The gradient: a fraction of the steepest that the walker can climb, and its upper limit.
const GRADIENT_FRACTION: f32 = 0.52;
const MAX_GRADIENT: f32 = 0.6;
/// Each retry up to `MAX_WIDENING_RETRIES` adds this half-width, in metres, and removes this fraction of the gradient.
const HALF_WIDTH_PER_RETRY: f32 = 0.03;
const GRADIENT_LOSS_PER_RETRY: f32 = 0.06;
const MAX_WIDENING_RETRIES: u32 = 3;
/// An apron is this much less steep than `walker.slope`, in degrees, and has at most this gradient.
const APRON_SLOPE_MARGIN: f32 = 14.0;
const MAX_APRON_GRADIENT: f32 = 0.7;
/// The floor thickness: metres at zero gradient, and its minimum in voxels.
const BASE_FLOOR_THICKNESS: f32 = 0.45;
const MIN_FLOOR_VOXELS: f32 = 1.2;
/// The radius of the floor around a waypoint, in half-widths.
pub(super) const FLOOR_RADIUS_FACTOR: f32 = 1.25;
/// Added to that radius to cover the floor between waypoints, in metres.
const FLOOR_RADIUS_MARGIN: f32 = 0.22;
/// The gaps between independent parts of the corridor, in metres.
const HORIZONTAL_GAP: f32 = 0.5;
const VERTICAL_GAP: f32 = 0.2;
/// Two links can pass closer than their waypoints: by this many metres, and down to this fraction of the distance.
const LINK_APPROACH: f32 = 0.4;
const MIN_LINK_DISTANCE_FRACTION: f32 = 0.3;

/// The depth of the rock that supports a bridge, without its shoulder, in metres.
const SUPPORT_DEPTH: f32 = 1.15;
/// In a pinned passage: the margins on the walker's radius and on its least height, in metres and in voxels.
const PINNED_WIDTH_MARGIN: f32 = 0.15;
const PINNED_WIDTH_MARGIN_PER_VOXEL: f32 = 0.2;
const PINNED_HEIGHT_MARGIN: f32 = 0.22;
/// A higher `walker.step` does not make the floors rougher, in metres.
const MAX_EFFECTIVE_STEP: f32 = 0.45;
/// Fractions of `walker.step`: the relief of a floor, the depth of a hollow, the depth of the base level below the
/// corridor, and the tolerance of a level tread.
const RELIEF_PER_STEP: f32 = 0.6;
const HOLLOW_DEPTH_PER_STEP: f32 = 0.8;
const BASE_LEVEL_DEPTH_PER_STEP: f32 = 0.35;
const TOLERANCE_PER_STEP: f32 = 0.3;
/// A hollow's depth is measured in the field, so it is limited to this fraction of the truncation distance.
const MAX_HOLLOW_TRUNCATION_FRACTION: f32 = 0.9;

/// The limits that keep the floors of a playable cave free of traps. Lengths are in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FloorLimits {
    /// How far an eroded floor may lie above or below its mean depth.
    pub relief: f32,
    /// The maximum depth of a pothole, a socket or a scour.
    pub max_hollow_depth: f32,
}

/// The limits for the walker of `recipe`. They have no effect if the cave has no corridor.
pub(crate) fn get_floor_limits(recipe: &Recipe) -> FloorLimits {
    if !recipe.has_corridor() {
        return FloorLimits { relief: FAR_DISTANCE, max_hollow_depth: FAR_DISTANCE };
    }
    let max_depth = MAX_HOLLOW_TRUNCATION_FRACTION * TRUNCATION_VOXELS * recipe.voxel_size;
    FloorLimits {
        relief: RELIEF_PER_STEP * recipe.walker.step.min(MAX_EFFECTIVE_STEP),
        max_hollow_depth: (HOLLOW_DEPTH_PER_STEP * recipe.walker.step).min(max_depth),
    }
}

/// The section that is kept clear along a link, in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Clearance {
    pub half_width: f32,
    pub headroom: f32,
}

/// The walker's size plus margins for the grid, the collider and the floor search. Lengths are in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct CorridorDimensions {
    pub half_width: f32,
    pub headroom: f32,
    /// The maximum planned rise over run. Blending at junctions can increase it by 50%.
    pub gradient: f32,
    /// The gradient of the apron beside a raised part of the corridor.
    pub apron_gradient: f32,
    /// The least that the walker needs, crouched if it can crouch.
    min_clearance: Clearance,
    step: f32,
    voxel_size: f32,
}

impl CorridorDimensions {
    pub fn new(recipe: &Recipe, attempt: u32) -> Self {
        let walker = &recipe.walker;
        let voxel_size = recipe.voxel_size;
        let retries = attempt.min(MAX_WIDENING_RETRIES) as f32;
        let compute_gradient = |margin: f32| libm::tanf((walker.slope - margin).to_radians());
        Self {
            half_width: HALF_WIDTH_PER_RADIUS * walker.radius
                + HALF_WIDTH_MARGIN
                + HALF_WIDTH_PER_VOXEL * voxel_size
                + HALF_WIDTH_PER_RETRY * retries,
            headroom: walker.height.max(2.0 * walker.radius)
                + VERTICAL_MARGIN
                + VERTICAL_MARGIN_PER_VOXEL * voxel_size,
            gradient: (GRADIENT_FRACTION * compute_gradient(0.0)).min(MAX_GRADIENT)
                * (1.0 - GRADIENT_LOSS_PER_RETRY * retries),
            apron_gradient: compute_gradient(APRON_SLOPE_MARGIN).min(MAX_APRON_GRADIENT),
            min_clearance: Clearance {
                half_width: walker.radius + PINNED_WIDTH_MARGIN + PINNED_WIDTH_MARGIN_PER_VOXEL * voxel_size,
                headroom: walker.min_height() + PINNED_HEIGHT_MARGIN + VERTICAL_MARGIN_PER_VOXEL * voxel_size,
            },
            step: walker.step.min(MAX_EFFECTIVE_STEP),
            voxel_size,
        }
    }

    pub fn clearance(&self) -> Clearance {
        Clearance { half_width: self.half_width, headroom: self.headroom }
    }

    /// The clearance in a passage with a pinned `width` and `height`, and whether it exceeds them by more than the tolerance.
    pub fn fit_clearance(&self, width: f32, height: f32) -> (Clearance, bool) {
        let to_half_width = |width: f32| width / (2.0 * CLEAR_WIDTH_SCALE);
        let clearance = Clearance {
            half_width: to_half_width(width).min(self.half_width).max(self.min_clearance.half_width),
            headroom: height.min(self.headroom).max(self.min_clearance.headroom),
        };
        let is_tight = clearance.half_width > to_half_width(width + PINNED_SIZE_TOLERANCE)
            || clearance.headroom + UNDULATION_AMPLITUDE > height + PINNED_SIZE_TOLERANCE;
        (clearance, is_tight)
    }

    /// How far the natural floor may lie above or below a level tread.
    pub fn tread_tolerance(&self) -> f32 {
        TOLERANCE_PER_STEP * self.step
    }

    /// The depth below the corridor of the lowest floor beside it.
    pub fn base_level_depth(&self) -> f32 {
        BASE_LEVEL_DEPTH_PER_STEP * self.step
    }

    /// The depth of the rock that supports a bridge, without its shoulder.
    pub fn support_depth(&self) -> f32 {
        SUPPORT_DEPTH
    }

    /// The minimum thickness of the rock below the corridor.
    pub fn floor_thickness(&self) -> f32 {
        (BASE_FLOOR_THICKNESS + self.gradient * self.half_width).max(MIN_FLOOR_VOXELS * self.voxel_size)
    }

    /// The maximum horizontal distance from any part of the floor to a waypoint.
    pub fn floor_radius(&self) -> f32 {
        FLOOR_RADIUS_FACTOR * self.half_width + FLOOR_RADIUS_MARGIN
    }

    /// The minimum height above the floor at which a station is in air.
    pub fn station_clearance(&self) -> f32 {
        VERTICAL_MARGIN + VERTICAL_MARGIN_PER_VOXEL * self.voxel_size
    }

    /// The horizontal distance at which two waypoints are independent.
    pub fn horizontal_separation(&self) -> f32 {
        2.0 * self.half_width + HORIZONTAL_GAP
    }

    /// The height difference at which two waypoints are independent.
    pub fn vertical_separation(&self) -> f32 {
        self.headroom.max(2.0 * self.floor_thickness()) + self.floor_thickness() + VERTICAL_GAP
    }

    /// The maximum height difference of two unlinked waypoints at horizontal distance `run` that share a slope.
    pub fn max_unlinked_rise(&self, run: f32) -> f32 {
        self.gradient * (run - LINK_APPROACH).max(MIN_LINK_DISTANCE_FRACTION * run)
    }

    /// Whether two waypoints offset by `run` and `rise` are neither independent nor within `max_rise` of each other.
    pub fn is_conflict(&self, run: f32, rise: f32, max_rise: f32) -> bool {
        run < self.horizontal_separation()
            && rise.abs() < self.vertical_separation()
            && rise.abs() > max_rise + HEIGHT_TOLERANCE
    }
}
