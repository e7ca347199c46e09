//! Positions the lights and the scale figure for a camera, as in cave photography: a backlight that brings out
//! relief and wet rock, and side lights at grazing angles to the walls.

use glam::Vec3;

use super::{Camera, occupancy::OccupancyRaycaster};

/// The maximum distance from the camera at which anything is placed, in metres.
const MAX_VIEW_DEPTH: f32 = 22.0;
/// The spacing of the view rays, as slopes from the camera's axis.
const RAY_SPACING_X: f32 = 0.11;
const RAY_SPACING_Y: f32 = 0.09;

// Lights. Lengths are in metres. A depth is a fraction of the main ray's length, and an offset is a fraction of the
// distance to the wall.
const LIGHT_CLEARANCE: f32 = 1.2;
const AXIS_CLEARANCE: f32 = 1.0;
const MAX_LIGHT_OFFSET: f32 = 10.0;
const MAX_SIDE_DISTANCE: f32 = 9.0;
const SIDE_LIGHT_DEPTH: f32 = 0.42;
/// Limits the side light's distance, as a multiple of the mean view depth.
const MAX_SIDE_LIGHT_DEPTH_RATIO: f32 = 1.25;
const SIDE_LIGHT_OFFSET: f32 = 0.65;
const FILL_LIGHT_DEPTH: f32 = 0.6;
const FILL_LIGHT_OFFSET: f32 = 0.35;
const BACKLIGHT_DEPTH: f32 = 0.8;
const BACKLIGHT_OFFSET: f32 = 0.5;
const MAX_FIGURE_BACKLIGHT_OFFSET: f32 = 4.0;

// The figure. Lengths are in metres.
const KNEE_HEIGHT: f32 = 0.6;
const CHEST_HEIGHT: f32 = 1.2;
const HEAD_HEIGHT: f32 = 1.75;
const FIGURE_HEIGHT: f32 = 1.8;
const MIN_HEADROOM: f32 = 2.0;
const MAX_FLOOR_DEPTH: f32 = 3.0;
/// The floor at this radius from the feet must be within `MAX_FLOOR_STEP` of their height.
const FOOTPRINT_RADIUS: f32 = 0.25;
const MAX_FLOOR_STEP: f32 = 0.1;
const FOOTPRINT_RAY_LENGTH: f32 = 0.9;
/// The fraction of the image's height that must contain the figure.
const FRAME_FRACTION: f32 = 0.78;
/// Candidates lie along each view ray at this spacing, from step `FIRST_FIGURE_STEP`.
const FIGURE_STEP: f32 = 0.5;
const FIRST_FIGURE_STEP: u32 = 6;
/// The preferred distance is this fraction of the ray's length, clamped to the range below.
const FIGURE_DEPTH: f32 = 0.55;
const MIN_FIGURE_DISTANCE: f32 = 5.0;
const MAX_FIGURE_DISTANCE: f32 = 9.0;
/// The cost of each position in the ranking of the rays, in metres from the preferred distance.
const RAY_RANK_COST: f32 = 0.1;
/// The tangent of the angle by which the figure turns from the main ray, away from the side light.
const FIGURE_TURN: f32 = 1.2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct LightPlacement {
    pub position: Vec3,
    /// The mean distance to the surrounding walls, in metres.
    pub clearance: f32,
}

impl LightPlacement {
    fn new(raycaster: &OccupancyRaycaster, position: Vec3) -> Self {
        Self { position, clearance: raycaster.estimate_clearance(position) }
    }

    /// Moves `position` away from the walls first.
    fn with_wall_clearance(raycaster: &OccupancyRaycaster, position: Vec3) -> Self {
        Self::new(raycaster, raycaster.push_from_walls(position, LIGHT_CLEARANCE))
    }

    #[cfg(any(test, feature = "viewer"))]
    fn translate(self, offset: Vec3) -> Self {
        Self { position: self.position + offset, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct FigurePose {
    pub foot_position: Vec3,
    /// A horizontal unit vector.
    pub facing: Vec3,
}

#[derive(Clone, Copy)]
struct ViewRay {
    direction: Vec3,
    /// The distance to the wall, in metres.
    length: f32,
}

/// The positions of the lights and the figure. Use the same value in two shots to light two caves identically.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LightingSetup {
    /// The geometric mean of the distances to the visible walls, in metres.
    pub(super) mean_depth: f32,
    pub(super) backlight: LightPlacement,
    pub(super) side_light: LightPlacement,
    pub(super) fill_light: LightPlacement,
    /// The backlight's placement when the figure is shown and hides it from the camera.
    pub(super) figure_backlight: LightPlacement,
    pub(super) figure: Option<FigurePose>,
}

impl LightingSetup {
    /// For views that use no placed lights.
    pub(super) const NONE: Self =
        Self::from_placement(LightPlacement { position: Vec3::ZERO, clearance: 1.0 });

    /// All lights at `placement`, and no figure.
    pub(super) const fn from_placement(placement: LightPlacement) -> Self {
        Self {
            mean_depth: 4.0,
            backlight: placement,
            side_light: placement,
            fill_light: placement,
            figure_backlight: placement,
            figure: None,
        }
    }

    #[cfg(any(test, feature = "viewer"))]
    pub(super) fn translate(self, offset: Vec3) -> Self {
        Self {
            backlight: self.backlight.translate(offset),
            side_light: self.side_light.translate(offset),
            fill_light: self.fill_light.translate(offset),
            figure_backlight: self.figure_backlight.translate(offset),
            figure: self.figure.map(|pose| FigurePose { foot_position: pose.foot_position + offset, ..pose }),
            ..self
        }
    }

    pub(super) fn new(raycaster: &OccupancyRaycaster, camera: &Camera) -> Self {
        let [right, up, forward] = camera.axes();
        let eye = camera.position;
        let mut rays = cast_view_rays(raycaster, camera);
        let mean_depth =
            (rays.iter().map(|ray| ray.length.max(1.0).ln()).sum::<f32>() / rays.len() as f32).exp();
        // Long rays near the centre of the image rank first. The lights are placed along the first: the main ray.
        let score_ray = |ray: &ViewRay| ray.length * ray.direction.dot(forward).powi(3);
        rays.sort_by(|a, b| score_ray(b).total_cmp(&score_ray(a)));
        let ViewRay { direction: axis, length } = rays[0];

        let side_light_depth = (SIDE_LIGHT_DEPTH * length).min(MAX_SIDE_LIGHT_DEPTH_RATIO * mean_depth);
        let middle = raycaster.push_from_walls(eye + axis * side_light_depth, AXIS_CLEARANCE);
        let [right_distance, left_distance] =
            [right, -right].map(|side| raycaster.measure_distance(middle, side, MAX_SIDE_DISTANCE));
        let side = if right_distance > left_distance { right } else { -right };

        // Prefer a backlight that is occluded from the camera, so that only its illumination is visible.
        let far = raycaster.push_from_walls(eye + axis * BACKLIGHT_DEPTH * length, AXIS_CLEARANCE);
        let backlight = [side, -side, axis + side, axis - side, up]
            .into_iter()
            .map(|direction| place_towards_wall(raycaster, far, direction.normalize(), BACKLIGHT_OFFSET))
            .filter(|light| !raycaster.has_line_of_sight(eye, light.position))
            .max_by(|a, b| a.clearance.total_cmp(&b.clearance))
            .unwrap_or_else(|| LightPlacement::with_wall_clearance(raycaster, far));

        let foot_position = find_figure_position(raycaster, camera, &rays);
        let figure_backlight = foot_position.map_or(backlight, |foot_position| {
            let chest = foot_position + Vec3::Y * CHEST_HEIGHT;
            let direction = (chest - eye).normalize_or(axis);
            let wall_distance = raycaster.measure_distance(chest, direction, MAX_FIGURE_BACKLIGHT_OFFSET);
            LightPlacement::new(raycaster, chest + direction * (BACKLIGHT_OFFSET * wall_distance))
        });
        let fill_origin = eye + axis * FILL_LIGHT_DEPTH * length;
        let facing = (axis - FIGURE_TURN * side).with_y(0.0).normalize_or(Vec3::X);
        Self {
            mean_depth,
            backlight,
            side_light: place_towards_wall(raycaster, middle, side, SIDE_LIGHT_OFFSET),
            fill_light: place_towards_wall(
                raycaster,
                fill_origin,
                (up - side).normalize(),
                FILL_LIGHT_OFFSET,
            ),
            figure_backlight,
            figure: foot_position.map(|foot_position| FigurePose { foot_position, facing }),
        }
    }
}

/// Casts a 13 × 5 grid of rays from the camera.
fn cast_view_rays(raycaster: &OccupancyRaycaster, camera: &Camera) -> Vec<ViewRay> {
    let [right, up, forward] = camera.axes();
    let mut rays = Vec::new();
    for column in -6..=6 {
        for row in -2..=2 {
            let direction =
                (forward + right * (RAY_SPACING_X * column as f32) + up * (RAY_SPACING_Y * row as f32))
                    .normalize();
            let length = raycaster.measure_distance(camera.position, direction, MAX_VIEW_DEPTH);
            rays.push(ViewRay { direction, length });
        }
    }
    rays
}

/// Places a light at `fraction` of the distance from `origin` to the wall in `direction`.
fn place_towards_wall(
    raycaster: &OccupancyRaycaster,
    origin: Vec3,
    direction: Vec3,
    fraction: f32,
) -> LightPlacement {
    let wall_distance = raycaster.measure_distance(origin, direction, MAX_LIGHT_OFFSET);
    LightPlacement::with_wall_clearance(raycaster, origin + direction * fraction * wall_distance)
}

/// The valid foot position below `rays` that is closest to the preferred distance. `rays` are ordered best first.
fn find_figure_position(raycaster: &OccupancyRaycaster, camera: &Camera, rays: &[ViewRay]) -> Option<Vec3> {
    let candidates = rays.iter().enumerate().flat_map(|(rank, ray)| {
        let preferred_distance = (FIGURE_DEPTH * ray.length).clamp(MIN_FIGURE_DISTANCE, MAX_FIGURE_DISTANCE);
        (FIRST_FIGURE_STEP..(ray.length / FIGURE_STEP) as u32).filter_map(move |step| {
            let distance = FIGURE_STEP * step as f32;
            let (floor, headroom) =
                raycaster.find_floor(camera.position + ray.direction * distance, MAX_FLOOR_DEPTH)?;
            let cost = (distance - preferred_distance).abs() + RAY_RANK_COST * rank as f32;
            (headroom > MIN_HEADROOM && is_valid_figure_position(raycaster, camera, floor))
                .then_some((cost, floor))
        })
    });
    candidates.min_by(|(a, _), (b, _)| a.total_cmp(b)).map(|(_, position)| position)
}

/// Whether a figure at `foot_position` is in frame, on a horizontal floor and unoccluded.
fn is_valid_figure_position(raycaster: &OccupancyRaycaster, camera: &Camera, foot_position: Vec3) -> bool {
    let [_, up, forward] = camera.axes();
    let eye = camera.position;
    let knee = foot_position + Vec3::Y * KNEE_HEIGHT;
    [foot_position, foot_position + Vec3::Y * FIGURE_HEIGHT].into_iter().all(|point| {
        (point - eye).dot(up).abs() < FRAME_FRACTION * camera.tan_half_fov() * (point - eye).dot(forward)
    }) && [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z].into_iter().all(|direction| {
        let floor = raycaster.find_floor(knee + FOOTPRINT_RADIUS * direction, FOOTPRINT_RAY_LENGTH);
        floor.is_some_and(|(floor, _)| (floor.y - foot_position.y).abs() < MAX_FLOOR_STEP)
    }) && [KNEE_HEIGHT, CHEST_HEIGHT, HEAD_HEIGHT]
        .into_iter()
        .all(|height| raycaster.has_line_of_sight(eye, foot_position + Vec3::Y * height))
}
