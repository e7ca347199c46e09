//! The elements of a plan, and the constants that every part of the layout stage shares.

use glam::{DVec3, Vec3};

use crate::field::sdf::shape::{CrossSection, Sweep};

/// The maximum total passage length of a cave, in metres.
pub const MAX_PASSAGE_LENGTH: f32 = 30_000.0;
/// The target distance between stations, in metres.
pub(crate) const STATION_SPACING: f32 = 1.25;
/// The minimum distance from a station to a side of the box, in metres. It clears the rock that closes the box.
pub(crate) const BOX_MARGIN: f32 = 3.6;

/// A point on the centre line of a passage. It is always in air.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Station {
    /// Metres from the centre of the box.
    pub position: Vec3,
    /// The width of the passage or chamber before erosion, in metres.
    pub width: f32,
    /// The height of the passage or chamber before erosion, in metres.
    pub height: f32,
    /// The distance down to the floor before erosion, in metres.
    pub floor: f32,
    /// The hydraulic head, as a height in metres.
    pub head: f32,
    /// The water that enters the cave at this station, in m³/s.
    pub inflow: f32,
    /// The total flow through this station, in m³/s.
    pub discharge: f32,
    /// The flow speed when the passage is full, in m/s.
    pub velocity: f32,
    /// The flow direction.
    pub flow: Vec3,
    /// The remaining fraction of the water's dissolving capacity.
    pub reactant: f32,
    /// The fraction of the flow that reaches the wall, from 0 to 1.
    pub exposure: f32,
    /// Whether a free-surface stream leaves this station.
    pub stream: bool,
    /// The index of the chamber that contains this station, if any.
    pub chamber: Option<usize>,
    #[serde(skip)]
    pub(crate) is_shaft: bool,
    /// The horizontal curvature of the passage in radians per metre, pointing to the inside of the bend.
    #[serde(skip)]
    pub(crate) curvature: Vec3,
    #[serde(skip)]
    pub(crate) wall_type: WallType,
}

impl Station {
    /// The cross-sectional area, in m².
    pub fn area(&self) -> f32 {
        std::f32::consts::FRAC_PI_4 * self.width * self.height
    }

    /// The radius of a circle of the same area, in metres.
    pub fn radius(&self) -> f32 {
        (self.width * self.height).sqrt() / 2.0
    }
}

/// The segment between two adjacent stations, directed downstream.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Leg {
    /// The index of the upstream station.
    pub from: usize,
    /// The index of the downstream station.
    pub to: usize,
    /// The length, in metres.
    pub length: f32,
    /// The flow, in m³/s.
    pub discharge: f32,
    /// The flow speed when the passage is full, in m/s.
    pub velocity: f32,
    /// Whether the water has a free surface. Such a leg always runs downhill.
    pub stream: bool,
}

/// Where a passage meets a side of the box. With a closed boundary, the passage ends in rock just before the side.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Portal {
    /// The index of the last station before the portal.
    pub station: usize,
    /// The centre, on the side of the box. The entrance of a closed survey or map is at its station.
    pub position: Vec3,
    /// The outward normal of the side.
    pub outward: Vec3,
    /// Whether water leaves the cave here. Otherwise this is an entrance.
    pub spring: bool,
    #[serde(skip)]
    pub(crate) sweep: Sweep,
}

/// The list in `[pins]` that a pin is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PinKind {
    /// `pins.entrances`, which includes the spring.
    Entrance,
    /// `pins.chambers`.
    Chamber,
    /// `pins.passages`.
    Passage,
    /// `pins.keep_out`.
    KeepOut,
}

/// A pin that has a `name`, and its part of the plan.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct NamedPin {
    /// The list that it is in.
    pub kind: PinKind,
    /// As the recipe spells it.
    pub name: String,
    /// Its `position`, the middle station of a passage, or the centre of a box.
    pub position: Vec3,
    /// The indices of its stations, in order. A box has none.
    pub stations: Vec<usize>,
}

/// The box that was fitted to a survey, and its position in survey coordinates.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct SurveyBox {
    /// The size of the box, in metres. It replaces the recipe's `size`.
    pub size: Vec3,
    /// The survey's easting, northing and altitude at the centre of the box, in metres.
    pub origin: DVec3,
    /// The number of connected components in the survey.
    pub pieces: usize,
}

/// The dominant wall morphology of a reach.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum WallType {
    #[default]
    Plain,
    Scalloped,
    /// Beds form ledges and notches.
    Ledged,
    Chamber,
    Boxwork,
    Faceted,
    /// Corroded by the humid airflow around a colony.
    Biogenic,
}

/// The function of a passage in the drainage network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PassageRole {
    /// The main passage from the entrance to the spring.
    Trunk,
    /// A former trunk above the present water table.
    Fossil,
    Tributary,
    /// A passage that closes a cycle.
    Loop,
}

/// The type of a passage's cross-section.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SectionType {
    /// Phreatic: a lens along the bedding.
    Tube,
    /// Vadose: tall and narrow, incised by a stream.
    Canyon,
    /// Phreatic: a vertical lens along a joint.
    Fissure,
    /// A vertical passage.
    Shaft,
}

/// A sequence of stations with one role and section type.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Passage {
    pub stations: Vec<usize>,
    /// The cross-section at each station.
    pub sections: Vec<CrossSection>,
    pub role: PassageRole,
    pub section_type: SectionType,
    /// The index in `pins.passages` of the pin that fixes its size, if any does.
    pub size_pin: Option<usize>,
    /// The direction of the sections' height axis.
    pub(super) up: Vec3,
}

impl Passage {
    pub(super) fn leg_count(&self) -> usize {
        self.stations.len() - 1
    }

    /// The shape from `stations[leg]` to `stations[leg + 1]`. `positions` is indexed by station.
    pub(super) fn build_sweep(&self, positions: &[Vec3], leg: usize) -> Sweep {
        let ends = [leg, leg + 1].map(|index| positions[self.stations[index]]);
        let bluntness = match self.section_type {
            SectionType::Tube => 0.5,
            SectionType::Canyon => 0.8,
            SectionType::Fissure => 0.35,
            SectionType::Shaft => 0.6,
        };
        Sweep { up: self.up, bluntness, ..Sweep::new(ends, [self.sections[leg], self.sections[leg + 1]]) }
    }
}

/// The water table: a cone that rises from the spring.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct WaterTableSurface {
    pub spring: Vec3,
    /// Rise over horizontal distance from the spring.
    pub gradient: f32,
}

impl WaterTableSurface {
    /// The height of the water table above the spring's station, in metres.
    pub(super) const SPRING_DEPTH: f32 = 0.5;

    /// The height of `point` above the water table, in metres.
    pub fn height_above(&self, point: Vec3) -> f32 {
        let offset = point - self.spring;
        offset.y - self.gradient * offset.with_y(0.0).length()
    }
}
