//! The aprons of the corridor: banks of rock that join a raised link to the floor or the wall beside it.
//!
//! Without one, the link's steep side and a wall, a block or a stalagmite can enclose a pit. The walker can climb an
//! apron, so nothing beside it is a trap. A side has none if it has no floor or wall in range, or if other parts of the
//! cave need the space. The link is then a bridge.

use glam::{Vec3, Vec3Swizzles};

use super::{floors::compute_half_extent, graph::Corridor};
use crate::{
    Plan, Recipe,
    field::sdf::corridor_segment::{APRON_CREST_WIDTH, APRON_END_SCALE},
    plan::ShapeSdf,
};

/// An apron's surface is traced downwards in this many steps of this depth, in metres.
const TRACE_STEP_COUNT: u32 = 7;
const TRACE_STEP: f32 = 0.25;
/// A point this far inside the planned rock is still rock after typical erosion, in metres.
const MIN_ROCK_DEPTH: f32 = 0.4;
/// A link is raised if there is air this far below its edge, in metres.
const MIN_RAISED_HEIGHT: f32 = 0.3;
/// How far an apron extends below the point at which it meets the rock, in metres.
const ROOT_DEPTH: f32 = 0.5;
/// The minimum depth of an apron, in metres.
const MIN_DEPTH: f32 = 0.75;
/// The gap between an apron and a station or the headroom of a lower waypoint, in metres.
const CLEARANCE: f32 = 0.45;
/// A waypoint is on a link's own slope if it is at most this far below that slope, in metres.
const SLOPE_TOLERANCE: f32 = 0.2;

/// One side of a link's apron.
struct Apron {
    ends: [Vec3; 2],
    /// The horizontal unit vector from the link to this side.
    outward: Vec3,
    gradient: f32,
    depth: f32,
}

impl Apron {
    /// The horizontal distance from the link to the surface at `depth`.
    fn compute_width(&self, depth: f32) -> f32 {
        APRON_CREST_WIDTH + depth / self.gradient
    }

    /// Whether it comes within `radius` metres of the vertical line that rises `height` metres from `base`.
    fn intersects_column(&self, base: Vec3, radius: f32, height: f32) -> bool {
        let [start, end] = self.ends;
        let axis = (end - start).xz();
        let fraction = ((base - start).xz().dot(axis) / axis.length_squared()).clamp(0.0, 1.0);
        let offset = base - start.lerp(end, fraction);
        let lateral = offset.dot(self.outward);
        let overshoot = offset.xz().dot(axis.normalize());
        lateral > -radius
            && (-self.depth - height..0.0).contains(&offset.y)
            && libm::hypotf(lateral, APRON_END_SCALE * overshoot) - radius
                < self.compute_width(self.depth.min(-offset.y))
    }
}

impl Corridor {
    /// For each link, the depth in metres of the apron on its left and on its right, looking from its first waypoint.
    pub fn plan_aprons(&self, recipe: &Recipe, plan: &Plan, sdf: &ShapeSdf) -> Vec<[Option<f32>; 2]> {
        let half_extent = compute_half_extent(recipe, plan);
        let is_ledge = self.mark_ledges();
        let is_eligible = |&point: &usize| {
            !is_ledge[point]
                && !self.pinned_points.contains_key(&point)
                && !self.seam_heights.contains_key(&point)
        };
        let plan_side = |link: &[usize; 2], sign: f32| {
            let ends = link.map(|point| self.points[point].position);
            let outward = (ends[1] - ends[0]).cross(Vec3::Y).try_normalize()? * sign;
            let apron = Apron { ends, outward, gradient: self.dimensions.apron_gradient, depth: 0.0 };
            let centre = ends[0].midpoint(ends[1]);
            let is_rock = |position: Vec3| sdf.distance(position) > MIN_ROCK_DEPTH;
            if is_rock(centre + outward * APRON_CREST_WIDTH - Vec3::Y * MIN_RAISED_HEIGHT) {
                return None;
            }
            let trace_depth = |origin: Vec3| {
                let mut depths = (1..=TRACE_STEP_COUNT).map(|step| step as f32 * TRACE_STEP);
                depths.find(|&depth| is_rock(origin + outward * apron.compute_width(depth) - Vec3::Y * depth))
            };
            let centre_depth = trace_depth(centre)?;
            let max_depth = ends.into_iter().filter_map(trace_depth).reduce(f32::max)?.max(centre_depth);
            // Above a lower part of the corridor it is thinner, and may have no root.
            let mut depths = (0..)
                .map(|step| max_depth + ROOT_DEPTH - step as f32 * TRACE_STEP)
                .take_while(|&depth| depth >= (centre_depth - TRACE_STEP).max(MIN_DEPTH));
            depths.find(|&depth| {
                let apron = Apron { depth, ..apron };
                // It must end before the samples that the next region shares.
                let extent = Vec3::splat(apron.compute_width(depth)).with_y(depth);
                let is_inside = plan.seams.is_empty() || (centre.abs() + extent).cmplt(half_extent).all();
                is_inside && !self.is_obstructed_by(&apron)
            })
        };
        let plan_link = |link: &[usize; 2]| {
            if link.iter().all(is_eligible) {
                [-1.0, 1.0].map(|sign| plan_side(link, sign))
            } else {
                [None; 2]
            }
        };
        self.links.iter().map(plan_link).collect()
    }

    /// Whether `apron` would cover a station, or obstruct a climb or a lower part of the corridor.
    fn is_obstructed_by(&self, apron: &Apron) -> bool {
        let dimensions = &self.dimensions;
        let centre = apron.ends[0].midpoint(apron.ends[1]);
        let range = apron.compute_width(apron.depth) + apron.ends[0].distance(centre) + dimensions.half_width;
        let obstructs_waypoint = |(point, run): (usize, f32)| {
            let position = self.points[point].position;
            let is_on_slope = centre.y - position.y < dimensions.gradient * run + SLOPE_TOLERANCE;
            (!is_on_slope || self.is_closed(point) || self.pinned_points.contains_key(&point))
                && apron.intersects_column(position, dimensions.half_width, dimensions.headroom + CLEARANCE)
        };
        self.find_points_near(centre, range).any(obstructs_waypoint)
            || self
                .iter_stations_near(centre, range)
                .any(|station| apron.intersects_column(station - Vec3::Y * CLEARANCE, 0.0, 2.0 * CLEARANCE))
            || self.climbs.iter().any(|climb| {
                let height = climb.head.y - climb.foot.y + dimensions.headroom;
                apron.intersects_column(climb.foot, dimensions.half_width + CLEARANCE, height)
            })
    }
}
