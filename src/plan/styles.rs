//! The layout parameters of the five styles.

use crate::recipe::Style;

/// The cost of a step that a style does not allow.
pub(super) const FORBIDDEN: f32 = f32::INFINITY;

/// Routing cost multipliers, per metre of each kind of step.
#[derive(Clone, Copy, Debug)]
pub(super) struct StepCosts {
    /// Diagonally across the joints, within a horizon.
    pub oblique: f32,
    /// From one horizon to the next, along a joint.
    pub ramp: f32,
    /// Vertically, along the intersection of two joints.
    pub shaft: f32,
    /// Next to another passage.
    pub crowding: f32,
    /// Added per metre of distance from the water table.
    pub water_table: f32,
    /// Uphill, above the water table.
    pub uphill: f32,
}

const STREAM_COSTS: StepCosts =
    StepCosts { oblique: 1.15, ramp: 1.7, shaft: FORBIDDEN, crowding: 2.2, water_table: 0.04, uphill: 6.0 };

/// Heights are normalised: -1 at the bottom of the box and 1 at the top.
pub(super) struct StyleParameters {
    /// Metres of passage per square metre of the box's footprint.
    pub length_per_area: f32,
    pub spring_height: f32,
    pub entrance_height: f32,
    /// The minimum and maximum height at which tributaries start.
    pub sink_heights: [f32; 2],
    pub chambers_per_100_m: f32,
    /// The radius of the largest chamber, in metres.
    pub chamber_radius: f32,
    pub loops_per_tributary: f32,
    /// The mean radius, in metres, of a trunk that drains 400 m of passage.
    pub trunk_radius: f32,
    /// Radius is proportional to discharge to this power.
    pub radius_exponent: f32,
    /// The fraction of tributaries that are canyons.
    pub canyon_fraction: f32,
    /// In metres.
    pub meander_amplitude: f32,
    /// Smoothing passes over the corners of a route.
    pub smoothing_passes: usize,
    pub costs: StepCosts,
}

impl StyleParameters {
    pub fn new(style: Style) -> Self {
        let mixed = Self {
            length_per_area: 0.116,
            spring_height: -0.75,
            entrance_height: 0.2,
            sink_heights: [-0.5, 1.0],
            chambers_per_100_m: 0.6,
            chamber_radius: 8.0,
            loops_per_tributary: 0.22,
            trunk_radius: 1.7,
            radius_exponent: 0.42,
            canyon_fraction: 0.45,
            meander_amplitude: 1.15,
            smoothing_passes: 4,
            costs: StepCosts { shaft: 2.6, ..STREAM_COSTS },
        };
        match style {
            Style::Mixed => mixed,
            Style::Caverns => Self {
                length_per_area: 0.085,
                spring_height: -0.7,
                entrance_height: -0.2,
                sink_heights: [-0.7, 0.0],
                chambers_per_100_m: 1.6,
                chamber_radius: 12.0,
                trunk_radius: 1.75,
                canyon_fraction: 0.15,
                costs: STREAM_COSTS,
                ..mixed
            },
            Style::Tunnels => Self {
                length_per_area: 0.11,
                spring_height: -0.5,
                entrance_height: 0.15,
                sink_heights: [-0.2, 0.3],
                chambers_per_100_m: 0.0,
                loops_per_tributary: 0.0,
                trunk_radius: 1.4,
                radius_exponent: 0.47,
                canyon_fraction: 0.35,
                meander_amplitude: 1.35,
                costs: STREAM_COSTS,
                ..mixed
            },
            Style::Vertical => Self {
                length_per_area: 0.085,
                spring_height: -1.0,
                entrance_height: 1.0,
                sink_heights: [0.5, 1.0],
                chambers_per_100_m: 0.5,
                chamber_radius: 6.0,
                loops_per_tributary: 0.2,
                trunk_radius: 1.55,
                canyon_fraction: 0.8,
                costs: StepCosts { ramp: 9.0, shaft: 0.3, crowding: 3.0, water_table: 0.0, ..STREAM_COSTS },
                ..mixed
            },
            Style::Labyrinth => Self {
                length_per_area: 0.17,
                spring_height: -0.15,
                entrance_height: 0.15,
                sink_heights: [0.0, 0.0],
                chambers_per_100_m: 0.0,
                loops_per_tributary: 1.0,
                trunk_radius: 1.15,
                radius_exponent: 0.2,
                canyon_fraction: 0.0,
                meander_amplitude: 0.95,
                smoothing_passes: 1,
                costs: StepCosts {
                    oblique: FORBIDDEN,
                    ramp: 12.0,
                    shaft: FORBIDDEN,
                    crowding: 1.0,
                    water_table: 0.0,
                    uphill: 1.0,
                },
                ..mixed
            },
        }
    }
}
