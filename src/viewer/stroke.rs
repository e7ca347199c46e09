//! A stroke of the dig tool: the pointer's rays from a press to its release, and the edits that they become.
//!
//! Every ray is cast against the rock as it was when the stroke began. Otherwise a stroke that digs would tunnel away
//! from the camera, and one that fills would grow towards it.

use std::collections::VecDeque;

use egui::PointerButton;
use glam::{IVec3, Vec3};

use super::camera_controller::CameraController;
use crate::{
    live::{Hit, Snapshot},
    recipe::{Edit, EditMode},
};

/// The minimum distance between two points of a stroke, in radii.
const POINT_SPACING: f32 = 0.5;
/// Two hits that are further apart than this, in radii, are on different surfaces, and are not joined.
const MAX_SEGMENT_LENGTH: f32 = 3.0;
/// The maximum number of rays that are interpolated between two pointer positions.
const MAX_STEP_COUNT: f32 = 256.0;
/// Coordinates are rounded to millimetres, which keeps a saved recipe readable.
const POSITION_STEPS_PER_METRE: f32 = 1e3;
/// A plane is made level if its normal is within this cosine of vertical: 20°.
const LEVEL_COSINE: f32 = 0.94;
/// A plane's normal is the mean over a square of rays. This is half its side, in rays and in radii.
const NORMAL_GRID_RADIUS: i32 = 2;
const NORMAL_SPREAD: f32 = 0.7;
/// A normal is left out of that mean if its cosine with the central one is lower, as a wall's is beside a floor.
const MIN_NORMAL_COSINE: f32 = 0.35;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct PointerRay {
    /// The region from whose centre `origin` is measured.
    pub region: IVec3,
    pub origin: Vec3,
    /// A unit vector.
    pub direction: Vec3,
}

/// A position in a region.
#[derive(Clone, Copy, Debug)]
pub(super) struct RegionPoint {
    pub region: IVec3,
    pub position: Vec3,
}

impl RegionPoint {
    /// Its position relative to the scene's region.
    pub fn to_scene(self, controller: &CameraController) -> Vec3 {
        self.position + controller.get_region_offset(self.region)
    }
}

#[derive(Debug)]
pub(super) struct DigStroke {
    pub mode: EditMode,
    /// The secondary button adds rock.
    pub button: PointerButton,
    /// In metres.
    pub radius: f32,
    /// Whether the button is still down.
    pub is_held: bool,
    /// The rays that have not been cast yet.
    pub pending_rays: VecDeque<PointerRay>,
    /// The rock when the stroke began, for each region. `None` until then.
    pub snapshots: Option<Vec<(IVec3, Snapshot)>>,
    last_ray: Option<PointerRay>,
    /// Where the last edit ended.
    last_point: Option<RegionPoint>,
    /// The first point of a stroke that flattens, and the normal there.
    plane: Option<(RegionPoint, Vec3)>,
}

impl DigStroke {
    pub fn new(mode: EditMode, button: PointerButton, radius: f32, ray: PointerRay) -> Self {
        let pending_rays = VecDeque::from([ray]);
        Self {
            mode,
            button,
            radius,
            is_held: true,
            pending_rays,
            snapshots: None,
            last_ray: None,
            last_point: None,
            plane: None,
        }
    }

    /// Queues `ray`, unless it repeats the previous one.
    pub fn add_ray(&mut self, ray: PointerRay) {
        if self.pending_rays.back().or(self.last_ray.as_ref()) != Some(&ray) {
            self.pending_rays.push_back(ray);
        }
    }

    /// Casts the pending rays, if the stroke has begun. Returns each new edit, with the point at which it ends.
    pub fn take_edits(&mut self, controller: &CameraController) -> Vec<(Edit, RegionPoint)> {
        let Some(snapshots) = self.snapshots.take() else { return Vec::new() };
        let mut edits = Vec::new();
        while let Some(ray) = self.pending_rays.pop_front() {
            let previous = self.last_ray.replace(ray).unwrap_or(ray);
            let [start, end] =
                [previous, ray].map(|ray| ray.origin + controller.get_region_offset(ray.region));
            let get_depth = |origin: Vec3, direction: Vec3| {
                cast_ray(&snapshots, controller, origin, direction).map_or(0.0, |(_, hit)| hit.distance)
            };
            let depth = get_depth(start, previous.direction).max(get_depth(end, ray.direction));
            let length = start.distance(end) + depth * previous.direction.distance(ray.direction);
            // Two rays for each point, so that the spacing is even.
            let step_count = (2.0 * length / (POINT_SPACING * self.radius)).ceil().clamp(1.0, MAX_STEP_COUNT);
            for fraction in (1..=step_count as u32).map(|step| step as f32 / step_count) {
                let direction = previous.direction.lerp(ray.direction, fraction).normalize_or(ray.direction);
                edits.extend(self.extend_to_ray(
                    &snapshots,
                    controller,
                    start.lerp(end, fraction),
                    direction,
                ));
            }
        }
        self.snapshots = Some(snapshots);
        edits
    }

    /// The edit that continues the stroke to where a ray hits, if that is far enough from the last point.
    fn extend_to_ray(
        &mut self,
        snapshots: &[(IVec3, Snapshot)],
        controller: &CameraController,
        origin: Vec3,
        direction: Vec3,
    ) -> Option<(Edit, RegionPoint)> {
        let (region, hit) = cast_ray(snapshots, controller, origin, direction)?;
        let mut point = RegionPoint { region, position: hit.position };
        let mut normal = Vec3::Y;
        if self.mode == EditMode::Flatten {
            let estimate_plane =
                || (point, estimate_normal(snapshots, controller, origin, direction, &hit, self.radius));
            let (plane_point, plane_normal) = *self.plane.get_or_insert_with(estimate_plane);
            let height = (point.to_scene(controller) - plane_point.to_scene(controller)).dot(plane_normal);
            // The pointer is on another surface, and the plane under it may be deep in the rock.
            if height.abs() > self.radius {
                return None;
            }
            (point.position, normal) = (point.position - plane_normal * height, plane_normal);
        }
        point.position = round_position(point.position);
        let span = self.last_point.map(|last| last.to_scene(controller) - point.to_scene(controller));
        if span.is_some_and(|span| span.length() < POINT_SPACING * self.radius) {
            return None;
        }
        let edit = match (self.mode, span.filter(|span| span.length() < MAX_SEGMENT_LENGTH * self.radius)) {
            (EditMode::Smooth, _) => Edit::sphere(point.position, self.radius).smoothed(),
            (EditMode::Flatten, _) => Edit::sphere(point.position, self.radius).flattened(normal),
            (EditMode::Solid, span) => {
                let shape = span.map_or(Edit::sphere(point.position, self.radius), |span| Edit {
                    length: round_position(span).into(),
                    ..Edit::capsule(point.position, point.position, self.radius)
                });
                Edit { add: self.button == PointerButton::Secondary, ..shape }
            }
        };
        self.last_point = Some(point);
        Some((edit.in_region(region), point))
    }
}

fn round_position(position: Vec3) -> Vec3 {
    (position * POSITION_STEPS_PER_METRE).round() / POSITION_STEPS_PER_METRE
}

/// The mean normal of the surface within `radius` metres of `hit`, which the ray gave. A nearly level one is made vertical.
fn estimate_normal(
    snapshots: &[(IVec3, Snapshot)],
    controller: &CameraController,
    origin: Vec3,
    direction: Vec3,
    hit: &Hit,
    radius: f32,
) -> Vec3 {
    let centre = origin + direction * hit.distance;
    let (tangent, bitangent) = hit.normal.any_orthonormal_pair();
    let range = -NORMAL_GRID_RADIUS..=NORMAL_GRID_RADIUS;
    let normals = range.clone().flat_map(|u| range.clone().map(move |v| (u, v))).filter_map(|(u, v)| {
        let offset =
            (tangent * u as f32 + bitangent * v as f32) * NORMAL_SPREAD * radius / NORMAL_GRID_RADIUS as f32;
        let direction = (centre + offset - origin).try_normalize()?;
        let (_, other) = cast_ray(snapshots, controller, origin, direction)?;
        let is_near = (origin + direction * other.distance).distance(centre) < 2.0 * radius;
        (is_near && other.normal.dot(hit.normal) > MIN_NORMAL_COSINE).then_some(other.normal)
    });
    let normal = normals.sum::<Vec3>().normalize_or(hit.normal);
    if normal.y.abs() > LEVEL_COSINE { Vec3::Y * normal.y.signum() } else { normal }
}

/// The nearest hit among the regions' `snapshots`. `origin` is relative to the scene's region, and the hit to its own.
pub(super) fn cast_ray(
    snapshots: &[(IVec3, Snapshot)],
    controller: &CameraController,
    origin: Vec3,
    direction: Vec3,
) -> Option<(IVec3, Hit)> {
    let hits = snapshots.iter().filter_map(|(region, snapshot)| {
        let local_origin = origin - controller.get_region_offset(*region);
        Some((*region, snapshot.ray_cast(local_origin, direction, f32::INFINITY)?))
    });
    hits.min_by(|(_, a), (_, b)| a.distance.total_cmp(&b.distance))
}
