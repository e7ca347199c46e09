//! The centre line of a seam's passage, relative to the point at which it crosses a side of its region.
//!
//! It runs downstream, from `BOX_MARGIN` inside one region to `BOX_MARGIN` inside the other. Through the top and the
//! bottom it is a curved incline that the walker can use.

use std::f32::consts::{PI, TAU};

use glam::Vec3;

use super::types::BOX_MARGIN;
use crate::{
    math::random::{Random, angle_to_direction},
    recipe::Walker,
};

/// The number of legs on each side of a vertical face.
const LEVEL_LEG_COUNT: i32 = 4;
/// The ranges of a level passage's lateral and downward offset per metre of depth.
const MAX_SKEW: f32 = 0.5;
const FALL: [f32; 2] = [0.015, 0.11];
/// The ranges of the amplitude and the wavelength of its bends, in metres.
const BEND_AMPLITUDE: [f32; 2] = [0.35, 0.85];
const BEND_WAVELENGTH: [f32; 2] = [9.0, 14.0];

/// The gradient of an incline, for a walker whose slope limit is at least 45°. It is within the corridor's gradient in
/// every round of repair.
const MAX_GRADIENT: f32 = 0.42;
/// The maximum horizontal length of an incline's legs, in metres.
const MAX_LEG_RUN: f32 = 1.15;
/// The minimum radius of an incline, and the minimum fall in one full turn, in metres.
const MIN_RADIUS: f32 = 2.4;
const MIN_HELIX_PITCH: f32 = 4.6;
/// The range of its initial curvature, in radians per metre, and the factor on it until the incline fits.
const CURVATURE: [f32; 2] = [0.02, 0.12];
const CURVATURE_GROWTH: f32 = 1.25;
/// The range of the amplitude of its meanders, in radians. They fade as the curvature approaches its limit.
const MEANDER_ANGLE: [f32; 2] = [0.35, 0.8];

/// The distance between the points of an approach in metres, and their number.
const APPROACH_SPACING: f32 = 2.3;
const APPROACH_POINT_COUNT: i32 = 2;
/// The gradient of an incline's approaches, as a fraction of its own.
const APPROACH_GRADIENT_FRACTION: f32 = 0.25;

pub(super) struct SeamLine {
    pub points: Vec<Vec3>,
    /// The points that continue the line beyond its upstream and its downstream end, nearest first. Each belongs to
    /// the region on its side, and keeps that region's routes from doubling back under the line.
    pub approaches: [Vec<Vec3>; 2],
}

impl SeamLine {
    /// A bending line through a vertical face with normal `flow`. Within the face it stays inside `bounds`.
    pub fn new_level(flow: Vec3, [min, max]: [Vec3; 2], random: &mut Random) -> Self {
        let side = flow.cross(Vec3::Y);
        let skew = random.sample_symmetric(MAX_SKEW);
        let [fall, amplitude, wavelength] =
            [FALL, BEND_AMPLITUDE, BEND_WAVELENGTH].map(|[low, high]| random.sample_range(low, high));
        let phase = random.sample_symmetric(PI);
        let compute_point = |depth: f32| {
            let bend = libm::sinf(TAU * depth / wavelength + phase) - libm::sinf(phase);
            flow * depth + side * (skew * depth + amplitude * bend) - Vec3::Y * fall * depth
        };
        let mut line = Self {
            points: (-LEVEL_LEG_COUNT..=LEVEL_LEG_COUNT)
                .map(|index| compute_point(BOX_MARGIN * index as f32 / LEVEL_LEG_COUNT as f32))
                .collect(),
            approaches: [-1.0, 1.0].map(|sign| {
                (1..=APPROACH_POINT_COUNT)
                    .map(|index| compute_point(sign * (BOX_MARGIN + APPROACH_SPACING * index as f32)))
                    .collect()
            }),
        };
        let [line_min, line_max] = line.compute_bounds();
        let fitting_scale =
            (min.abs() / (line_min.abs() + f32::EPSILON)).min(max / (line_max + f32::EPSILON));
        let scale = fitting_scale.min(Vec3::ONE).max(flow.abs());
        for point in line.points.iter_mut().chain(line.approaches.iter_mut().flatten()) {
            *point *= scale;
        }
        line
    }

    /// A line that descends through a horizontal face. It is curled until its horizontal extent is within `max_size`,
    /// which must be at least twice [`compute_min_incline_radius`].
    pub fn new_incline(walker: &Walker, max_size: Vec3, random: &mut Random) -> Self {
        let gradient = compute_incline_gradient(walker);
        let leg_count = (BOX_MARGIN / gradient / MAX_LEG_RUN).ceil();
        let leg_run = BOX_MARGIN / gradient / leg_count;
        let [heading, phase] = [(); 2].map(|()| random.sample_symmetric(PI));
        let [mut curvature, meander_angle, wavelength] =
            [CURVATURE, MEANDER_ANGLE, BEND_WAVELENGTH].map(|[low, high]| random.sample_range(low, high));
        let turn_sign = random.sample_sign();
        let max_curvature = compute_min_incline_radius(walker).recip();
        loop {
            let amplitude = meander_angle * (1.0 - curvature / max_curvature);
            let get_direction = |distance: f32| {
                let meander = amplitude * libm::sinf(TAU * distance / wavelength + phase);
                angle_to_direction(heading + turn_sign * curvature * distance + meander)
            };
            // Each half starts at the face.
            let [(mut points, upstream), (downstream_points, downstream)] = [-1.0, 1.0].map(|sign: f32| {
                let mut distance = 0.0;
                let mut position = Vec3::ZERO;
                let mut advance = |run: f32, gradient: f32| {
                    position +=
                        (get_direction(sign * (distance + run / 2.0)) - Vec3::Y * gradient) * sign * run;
                    distance += run;
                    position
                };
                let points: Vec<Vec3> = (0..leg_count as usize).map(|_| advance(leg_run, gradient)).collect();
                let approach: Vec<Vec3> = (0..APPROACH_POINT_COUNT)
                    .map(|_| advance(APPROACH_SPACING, APPROACH_GRADIENT_FRACTION * gradient))
                    .collect();
                (points, approach)
            });
            points.reverse();
            points.push(Vec3::ZERO);
            points.extend(downstream_points);
            let line = Self { points, approaches: [upstream, downstream] };
            let [min, max] = line.compute_bounds();
            if (max - min).with_y(0.0).cmple(max_size).all() || curvature == max_curvature {
                return line;
            }
            curvature = (curvature * CURVATURE_GROWTH).min(max_curvature);
        }
    }

    /// The minimum and maximum corners of the line and its approaches.
    pub fn compute_bounds(&self) -> [Vec3; 2] {
        let points = self.points.iter().chain(self.approaches.iter().flatten());
        points.fold([Vec3::ZERO; 2], |[min, max], &point| [min.min(point), max.max(point)])
    }
}

fn compute_incline_gradient(walker: &Walker) -> f32 {
    MAX_GRADIENT * libm::tanf(walker.slope.to_radians()).min(1.0)
}

/// The radius of the tightest incline that does not run into itself, in metres.
pub(super) fn compute_min_incline_radius(walker: &Walker) -> f32 {
    MIN_RADIUS.max(MIN_HELIX_PITCH / (TAU * compute_incline_gradient(walker)))
}
