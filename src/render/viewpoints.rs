//! Automatic camera placement: scores eye-level views from the stations, then selects a diverse set greedily.

use glam::Vec3;
use rayon::prelude::*;

use super::{
    Camera,
    occupancy::{OccupancyHit, OccupancyRaycaster},
};
use crate::{Group, Plan, plan::Station};

const MAX_STATION_COUNT: usize = 400;
/// Candidate yaw angles per station.
const HEADING_COUNT: usize = 16;
/// The view slopes that are tried for each heading, in addition to horizontal.
const SLOPES: [f32; 4] = [0.12, -0.12, 0.3, -0.3];

// Camera position. Lengths are in metres.
const EYE_HEIGHT: f32 = 1.6;
const MAX_EYE_HEADROOM_FRACTION: f32 = 0.55;
const MAX_FLOOR_DEPTH: f32 = 6.0;
const CAMERA_CLEARANCE: f32 = 0.7;
/// The distance to the camera's target, as a fraction of the view depth.
const TARGET_DEPTH_FRACTION: f32 = 0.6;

/// The score saturates at this view depth, in metres. A ray that travels twice as far has left the cave.
const MAX_DEPTH: f32 = 24.0;
/// Views shallower than this, in metres, get `SHALLOW_VIEW_PENALTY` and are not scored further.
const MIN_DEPTH: f32 = 3.0;
/// The grid of rays that scores a view, and its half extent as a multiple of the image's half height.
const RAY_COLUMN_COUNT: usize = 9;
const RAY_ROW_COUNT: usize = 5;
const RAY_GRID_HALF_WIDTH: f32 = 1.5;
const RAY_GRID_HALF_HEIGHT: f32 = 0.8;

// Score terms. Distances enter as the natural logarithm of metres, and coverages as fractions of the rays.
const MIN_RAY_DISTANCE: f32 = 0.3;
const MAX_LOG_DEPTH: f32 = 2.0;
const MAX_LOG_DEPTH_STEP: f32 = 0.9;
const CENTRE_DEPTH_WEIGHT: f32 = 0.4;
const DEPTH_CONTRAST_WEIGHT: f32 = 3.0;
const SPELEOTHEM_WEIGHT: f32 = 4.0;
const MAX_SPELEOTHEM_COVERAGE: f32 = 0.25;
const MAX_WET_COVERAGE: f32 = 0.2;
const SHALLOW_VIEW_PENALTY: f32 = 20.0;
const WITHIN_1_M_PENALTY: f32 = 3.0;
const WITHIN_2_M_PENALTY: f32 = 1.5;
const MISS_PENALTY: f32 = 8.0;

/// Each selected camera penalises candidates whose position or target is within these radii of its own, in metres.
const POSITION_PENALTY_RADIUS: f32 = 14.0;
const TARGET_PENALTY_RADIUS: f32 = 12.0;
const SIMILARITY_PENALTY: f32 = 1.5;

struct ScoredCamera {
    score: f32,
    camera: Camera,
}

/// Returns `count` cameras, best first, at distinct positions for as long as the cave has any left.
pub(super) fn select_viewpoints(plan: &Plan, raycaster: &OccupancyRaycaster, count: usize) -> Vec<Camera> {
    let stations = plan.stations.par_iter().step_by(plan.stations.len().div_ceil(MAX_STATION_COUNT).max(1));
    let mut candidates: Vec<ScoredCamera> =
        stations.flat_map_iter(|station| generate_candidates(station, raycaster)).collect();
    let mut selected = Vec::new();
    while selected.len() < count {
        let Some(&ScoredCamera { camera: best, .. }) =
            candidates.iter().max_by(|a, b| a.score.total_cmp(&b.score))
        else {
            break;
        };
        for ScoredCamera { score, camera } in &mut candidates {
            let position_similarity =
                (1.0 - camera.position.distance(best.position) / POSITION_PENALTY_RADIUS).max(0.0);
            let target_similarity =
                (1.0 - camera.target.distance(best.target) / TARGET_PENALTY_RADIUS).max(0.0);
            *score -= SIMILARITY_PENALTY * (position_similarity + target_similarity);
        }
        selected.push(best);
    }
    selected
}

fn generate_candidates(
    station: &Station,
    raycaster: &OccupancyRaycaster,
) -> impl Iterator<Item = ScoredCamera> {
    let standing_eye = raycaster
        .find_floor(station.position, MAX_FLOOR_DEPTH)
        .map(|(floor, headroom)| floor + Vec3::Y * EYE_HEIGHT.min(MAX_EYE_HEADROOM_FRACTION * headroom))
        .filter(|&eye| raycaster.has_line_of_sight(station.position, eye));
    let eye = raycaster.push_from_walls(standing_eye.unwrap_or(station.position), CAMERA_CLEARANCE);
    (0..HEADING_COUNT).map(move |heading| {
        let yaw = std::f32::consts::TAU * heading as f32 / HEADING_COUNT as f32;
        let (depth, direction) = find_deepest_direction(raycaster, eye, yaw);
        let camera = Camera::new_unchecked(eye, eye + direction * (TARGET_DEPTH_FRACTION * depth).max(1.0));
        let score = if depth < MIN_DEPTH {
            depth - SHALLOW_VIEW_PENALTY
        } else {
            score_view(&camera, raycaster) + CENTRE_DEPTH_WEIGHT * depth.ln()
        };
        ScoredCamera { score, camera }
    })
}

/// The greatest view depth at `yaw` radians, discounted by slope, and its direction.
fn find_deepest_direction(raycaster: &OccupancyRaycaster, eye: Vec3, yaw: f32) -> (f32, Vec3) {
    let (sine, cosine) = yaw.sin_cos();
    let measure_depth = |slope: f32| {
        let direction = Vec3::new(cosine, slope, sine).normalize();
        (raycaster.measure_distance(eye, direction, MAX_DEPTH) * (1.0 - slope.abs()), direction)
    };
    let (mut best_depth, mut best_direction) = measure_depth(0.0);
    for (depth, direction) in SLOPES.map(measure_depth) {
        if depth > best_depth {
            (best_depth, best_direction) = (depth, direction);
        }
    }
    (best_depth, best_direction)
}

fn score_view(camera: &Camera, raycaster: &OccupancyRaycaster) -> f32 {
    let [right, up, forward] = camera.axes();
    let hits: [OccupancyHit; RAY_COLUMN_COUNT * RAY_ROW_COUNT] = std::array::from_fn(|index| {
        let x = (index % RAY_COLUMN_COUNT) as f32 / (RAY_COLUMN_COUNT - 1) as f32 * 2.0 - 1.0;
        let y = (index / RAY_COLUMN_COUNT) as f32 / (RAY_ROW_COUNT - 1) as f32 * 2.0 - 1.0;
        let direction = forward
            + (right * x * RAY_GRID_HALF_WIDTH + up * y * RAY_GRID_HALF_HEIGHT) * camera.tan_half_fov();
        raycaster.cast_ray(camera.position, direction.normalize(), 2.0 * MAX_DEPTH)
    });
    let log_depths = hits.map(|hit| hit.distance.clamp(MIN_RAY_DISTANCE, MAX_DEPTH).ln());
    let mean_log_depth =
        log_depths.iter().map(|depth| depth.min(MAX_LOG_DEPTH)).sum::<f32>() / hits.len() as f32;
    // Horizontal depth discontinuities indicate pillars, arches and openings.
    let adjacent_pairs = log_depths.chunks(RAY_COLUMN_COUNT).flat_map(|row| row.array_windows());
    let depth_steps = adjacent_pairs.map(|[left, right]| (left - right).abs().min(MAX_LOG_DEPTH_STEP));
    let depth_contrast = depth_steps.sum::<f32>() / hits.len() as f32;
    let speleothem_coverage =
        compute_coverage(&hits, |hit| hit.group == Some(Group::Speleothems)).min(MAX_SPELEOTHEM_COVERAGE);
    let wet_coverage =
        compute_coverage(&hits, |hit| hit.group == Some(Group::WetWalls)).min(MAX_WET_COVERAGE);
    mean_log_depth
        + DEPTH_CONTRAST_WEIGHT * depth_contrast
        + SPELEOTHEM_WEIGHT * speleothem_coverage
        + wet_coverage
        - WITHIN_1_M_PENALTY * compute_coverage(&hits, |hit| hit.distance < 1.0)
        - WITHIN_2_M_PENALTY * compute_coverage(&hits, |hit| hit.distance < 2.0)
        - MISS_PENALTY * compute_coverage(&hits, |hit| hit.group.is_none())
}

/// The fraction of `hits` that satisfy `predicate`.
fn compute_coverage(hits: &[OccupancyHit], predicate: impl Fn(&OccupancyHit) -> bool) -> f32 {
    hits.iter().filter(|hit| predicate(hit)).count() as f32 / hits.len() as f32
}
