//! A kinematic character controller that shares no code with the route finder.

use std::collections::HashMap;

use speleo::glam::{IVec3, Vec3};

/// The horizontal distance that the controller moves in one tick, in metres.
const TICK_DISTANCE: f32 = 0.06;
/// The resolution of the downward search for the ground, in metres.
const GROUND_TOLERANCE: f32 = 0.005;
/// The capsule is approximated by one more sphere than this, evenly spaced along its axis.
const CAPSULE_SEGMENT_COUNT: u8 = 12;
/// The heights by which a tick tries to lift the capsule, in order, as fractions of `step`.
const LIFT_FRACTIONS: [f32; 6] = [0.2, 0.4, 0.7, 1.0, 0.05, 0.0];
/// A descent of more than two steps plus this margin is a fall. In metres, like the rest.
const FALL_MARGIN: f32 = 0.1;
/// How far above a route the capsule starts, and how far above it the capsule climbs.
const START_HEIGHT: f32 = 0.1;
const CLIMB_OFFSET: f32 = 0.02;
/// How far from the line of a climb a route point may be, and still be on it.
const CLIMB_TOLERANCE: f32 = 0.01;
/// The horizontal distance at which a route point is reached.
const ARRIVAL_DISTANCE: f32 = 1e-4;
/// The height error allowed at a route point, in addition to one step.
const ROUTE_HEIGHT_TOLERANCE: f32 = 0.05;

/// A capsule that steps up, moves horizontally and snaps down in each tick.
#[derive(Clone)]
pub struct CharacterController {
    /// For each 1 m cell, the triangles that a sphere centred in it can touch.
    pub cells: HashMap<IVec3, Vec<[Vec3; 3]>>,
    /// The level's `walker` keys.
    pub radius: f32,
    pub height: f32,
    pub step: f32,
    pub slope: f32,
    /// The foot and the head of each climb.
    pub climbs: Vec<[Vec3; 2]>,
}

pub struct Landing {
    pub foot: Vec3,
    /// Whether a contact is within the slope limit.
    is_walkable: bool,
}

impl CharacterController {
    /// `walker` is the `walker` object of a level file.
    pub fn new(triangles: &[[Vec3; 3]], walker: &serde_json::Value, climbs: Vec<[Vec3; 2]>) -> Self {
        let [radius, height, step, slope] =
            ["radius", "height", "step", "slope"].map(|key| walker[key].as_f64().unwrap() as f32);
        let mut cells: HashMap<IVec3, Vec<[Vec3; 3]>> = HashMap::new();
        for &[a, b, c] in triangles {
            let [min, max] =
                [a.min(b).min(c) - radius, a.max(b).max(c) + radius].map(|corner| corner.floor().as_ivec3());
            for x in min.x..=max.x {
                for y in min.y..=max.y {
                    for z in min.z..=max.z {
                        cells.entry(IVec3::new(x, y, z)).or_default().push([a, b, c]);
                    }
                }
            }
        }
        Self { cells, radius, height, step, slope, climbs }
    }

    /// The closest point of each triangle that the sphere at `centre` intersects.
    fn iter_contacts(&self, centre: Vec3) -> impl Iterator<Item = Vec3> {
        let candidates = self.cells.get(&centre.floor().as_ivec3()).into_iter().flatten();
        candidates
            .filter(move |[a, b, c]| {
                centre.clamp(a.min(*b).min(*c), a.max(*b).max(*c)).distance(centre) < self.radius
            })
            .map(move |&triangle| find_closest_point(triangle, centre))
            .filter(move |contact| contact.distance(centre) < self.radius)
    }

    /// Whether the capsule at `foot` intersects no triangle.
    pub fn is_collision_free(&self, foot: Vec3) -> bool {
        let axis_length = self.height - 2.0 * self.radius;
        (0..=CAPSULE_SEGMENT_COUNT).all(|index| {
            let height = self.radius + axis_length * f32::from(index) / f32::from(CAPSULE_SEGMENT_COUNT);
            self.iter_contacts(foot + Vec3::Y * height).next().is_none()
        })
    }

    /// Lowers the capsule from `start` until it touches the collider, in coarse and then fine increments.
    pub fn snap_to_ground(&self, start: Vec3) -> Result<Landing, String> {
        let mut foot = start;
        for increment in [10.0 * GROUND_TOLERANCE, GROUND_TOLERANCE] {
            while self.iter_contacts(foot + Vec3::Y * (self.radius - increment)).next().is_none() {
                foot.y -= increment;
                if start.y - foot.y > 2.0 * self.step + FALL_MARGIN {
                    return Err(format!("the capsule falls at {start}"));
                }
            }
        }
        let centre = foot + Vec3::Y * (self.radius - GROUND_TOLERANCE);
        let is_walkable = self
            .iter_contacts(centre)
            .any(|contact| (centre - contact).angle_between(Vec3::Y).to_degrees() <= self.slope);
        Ok(Landing { foot, is_walkable })
    }

    fn is_on_climb(&self, point: Vec3) -> bool {
        self.climbs.iter().any(|&[foot, head]| {
            let detour_length = (point - foot).with_y(0.0).length() + (point - head).with_y(0.0).length();
            detour_length < (head - foot).with_y(0.0).length() + CLIMB_TOLERANCE
                && (foot.y - CLIMB_TOLERANCE..head.y + self.step).contains(&point.y)
        })
    }

    /// Steers horizontally towards each point of `route` in order. A point's height is used only on a climb.
    pub fn follow_route(&self, route: &[Vec3]) -> Result<(), String> {
        let mut foot = self.snap_to_ground(route[0] + Vec3::Y * START_HEIGHT)?.foot;
        let mut ground_height = foot.y;
        for &target in route {
            if self.is_on_climb(target) {
                foot = target + Vec3::Y * CLIMB_OFFSET;
                ground_height = target.y;
                if !self.is_collision_free(foot) {
                    return Err(format!("the climb is blocked at {target}"));
                }
            }
            while foot.with_y(target.y).distance(target) > ARRIVAL_DISTANCE {
                let next = foot.move_towards(target.with_y(foot.y), TICK_DISTANCE);
                let lift = LIFT_FRACTIONS
                    .map(|fraction| Vec3::Y * fraction * self.step)
                    .into_iter()
                    .find(|&lift| self.is_collision_free(next + lift) && self.is_collision_free(foot + lift))
                    .ok_or_else(|| format!("the capsule is blocked at {next}"))?;
                let landing = self.snap_to_ground(next + lift)?;
                foot = landing.foot;
                if (foot.y - ground_height).abs() > self.step + GROUND_TOLERANCE {
                    return Err(format!(
                        "the capsule is more than `step` from the last walkable ground at {foot}"
                    ));
                }
                if landing.is_walkable {
                    ground_height = foot.y;
                }
            }
            if (foot.y - target.y).abs() > self.step + ROUTE_HEIGHT_TOLERANCE {
                return Err(format!("the capsule is at {foot}, but the route is at {target}"));
            }
        }
        Ok(())
    }
}

fn find_closest_point([a, b, c]: [Vec3; 3], point: Vec3) -> Vec3 {
    let normal = (b - a).cross(c - a);
    let edges = [(a, b), (b, c), (c, a)];
    if edges.iter().all(|&(start, end)| (end - start).cross(point - start).dot(normal) > 0.0) {
        return point - (point - a).project_onto(normal);
    }
    let edge_points = edges.map(|(start, end)| {
        start.lerp(end, ((point - start).dot(end - start) / start.distance_squared(end)).clamp(0.0, 1.0))
    });
    edge_points
        .into_iter()
        .min_by(|p, q| p.distance_squared(point).total_cmp(&q.distance_squared(point)))
        .unwrap()
}
