//! The passage network: the centre lines and boundary conditions of a cave, before sizes and flow are known.

use glam::Vec3;

use super::types::PassageRole;
use crate::field::sdf::shape::{CrossSection, FLOOR_BLEND};

/// The fractions of an arched passage's height that lie above and below its centre line.
const ARCH_UP_FRACTION: f32 = 0.58;
const ARCH_DOWN_FRACTION: f32 = 0.42;

/// The size of a passage around its centre line before erosion, in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct PassageSize {
    pub width: f32,
    /// The distance to the ceiling, which is flat if `up < down`.
    pub up: f32,
    /// The distance to the floor, which is flat if `down < up`.
    pub down: f32,
}

impl PassageSize {
    /// An arch over a flat floor.
    pub fn arched(width: f32, height: f32) -> Self {
        Self { width, up: ARCH_UP_FRACTION * height, down: ARCH_DOWN_FRACTION * height }
    }

    pub fn to_section(self) -> CrossSection {
        let half_height = self.up.max(self.down);
        let [floor, ceiling] = [self.down, self.up]
            .map(|distance| if distance < half_height { distance } else { half_height + FLOOR_BLEND });
        CrossSection { half_width: self.width / 2.0, half_height, floor, ceiling }
    }
}

/// A pinned or imported cross-section, which replaces the one computed from the flow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct SectionOverride {
    pub section: CrossSection,
    /// The blend weight, from 0 to 1.
    pub weight: f32,
    /// The index in `pins.passages` of the pin that gives the section, if any does.
    pub pin: Option<usize>,
}

pub(super) fn lerp_sections(from: CrossSection, to: CrossSection, fraction: f32) -> CrossSection {
    let interpolate = |from: f32, to: f32| from * (1.0 - fraction) + to * fraction;
    CrossSection {
        half_width: interpolate(from.half_width, to.half_width),
        half_height: interpolate(from.half_height, to.half_height),
        floor: interpolate(from.floor, to.floor),
        ceiling: interpolate(from.ceiling, to.ceiling),
    }
}

/// The centre line of one passage. Its end stations may belong to other centre lines too.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct CentreLine {
    pub stations: Vec<usize>,
    /// One entry per station, or none for a routed passage.
    pub overrides: Vec<Option<SectionOverride>>,
    pub role: PassageRole,
    pub is_shaft: bool,
}

impl CentreLine {
    pub fn legs(&self) -> impl Iterator<Item = [usize; 2]> {
        self.stations.array_windows().copied()
    }

    /// Adapts a supplied `section` to this line. Its height is vertical, so in a shaft it only bounds the width.
    pub fn orient_section(&self, section: CrossSection) -> CrossSection {
        if self.is_shaft {
            CrossSection::rounded(section.half_width, section.half_height.min(section.half_width))
        } else {
            section
        }
    }
}

/// The position and size of a chamber. Its lobes extend up to 1.37 radii from the centre, and its floor is 1.3 m below.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct ChamberSite {
    /// The index of a station or, in a `LayoutGraph`, of a point.
    pub centre: usize,
    pub radius: f32,
    /// From floor to ceiling, in metres. `None` derives it from the radius.
    pub height: Option<f32>,
    /// Its index in `pins.chambers`, if it is pinned.
    pub pin: Option<usize>,
}

/// A station from which a straight passage leaves the box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct PortalSite {
    pub station: usize,
    /// The outward normal of the side that the passage leaves by.
    pub outward: Vec3,
    pub is_spring: bool,
}

impl PortalSite {
    /// Projects the station's `position` onto the portal's side of a box of `size`.
    pub fn project_to_side(&self, size: Vec3, position: Vec3) -> Vec3 {
        position + self.outward * compute_side_distance(size, position, self.outward)
    }
}

fn compute_side_distance(size: Vec3, position: Vec3, outward: Vec3) -> f32 {
    (size / 2.0).dot(outward.abs()) - position.dot(outward)
}

/// The outward normals of the top and the four sides of a box of `size`, nearest to `position` first.
pub(super) fn sort_sides_by_distance(size: Vec3, position: Vec3) -> [Vec3; 5] {
    let mut normals = [Vec3::Y, Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z];
    normals.sort_by(|&a, &b| {
        compute_side_distance(size, position, a).total_cmp(&compute_side_distance(size, position, b))
    });
    normals
}

pub(super) struct PassageNetwork {
    /// The position of each station.
    pub positions: Vec<Vec3>,
    pub centre_lines: Vec<CentreLine>,
    /// The stations that share the recharge, each with the role of its passage.
    pub inlets: Vec<(usize, PassageRole)>,
    /// The stations that have a fixed inflow instead, in m³/s.
    pub fixed_inflows: Vec<(usize, f32)>,
    /// The stations where water leaves: at least one per connected component. The first sets the water table.
    pub springs: Vec<usize>,
    pub portals: Vec<PortalSite>,
    /// Largest first.
    pub chambers: Vec<ChamberSite>,
    /// The passage length, in metres, from which the catchment area is estimated.
    pub drained_length: f32,
    /// Every passage is sized for at least this fraction of the recharge.
    pub min_flow_fraction: f32,
}

impl PassageNetwork {
    /// Every pair of adjacent stations, in the order of `centre_lines`.
    pub fn legs(&self) -> impl Iterator<Item = [usize; 2]> {
        self.centre_lines.iter().flat_map(CentreLine::legs)
    }
}
