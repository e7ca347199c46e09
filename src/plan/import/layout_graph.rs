//! The format-independent description of an imported layout.

use glam::Vec3;

use crate::{
    Error, Result,
    plan::{
        network::{ChamberSite, PassageSize},
        types::MAX_PASSAGE_LENGTH,
    },
};

/// A point on a centre line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct LayoutPoint {
    /// Metres from the centre of the box.
    pub position: Vec3,
    /// `None` derives the size from the flow.
    pub size: Option<PassageSize>,
}

/// A straight passage from a point to a side of the box. The point may lie on that side.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct LayoutPortal {
    pub point: usize,
    /// The outward normal of any of the six sides.
    pub outward: Vec3,
    /// Whether water leaves here. Otherwise it enters.
    pub is_spring: bool,
    /// The inflow in m³/s. `None` takes a fraction of the recharge.
    pub inflow: Option<f32>,
}

/// An undirected graph of points, possibly with several connected components.
///
/// Water enters at every dead end. It leaves by the springs, or by the lowest end of a component that has none.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct LayoutGraph {
    /// Points without a link are ignored.
    pub points: Vec<LayoutPoint>,
    /// Pairs of point indices. A link may have any length.
    pub links: Vec<[usize; 2]>,
    pub chambers: Vec<ChamberSite>,
    /// They become the plan's portals, in this order.
    pub portals: Vec<LayoutPortal>,
    /// The point that becomes the first station.
    pub entrance: usize,
    /// Scales the curve of a passage between its points: 0 is straight and 1 is natural.
    pub meander: f32,
}

impl LayoutGraph {
    /// The straight distance between two points, in metres.
    pub fn distance(&self, [a, b]: [usize; 2]) -> f32 {
        self.points[a].position.distance(self.points[b].position)
    }

    pub fn validate(&self) -> Result<()> {
        for point in &self.points {
            let mut lengths = point.size.iter().flat_map(|size| [size.width, size.up, size.down]);
            if !(point.position.is_finite() && lengths.all(|length| length.is_finite() && length > 0.0)) {
                return Err(Error::invalid_value(
                    "point",
                    format!("{point:?}"),
                    "finite, with sizes above 0",
                ));
            }
        }
        let mut is_linked = vec![false; self.points.len()];
        for link @ &[a, b] in &self.links {
            if a.max(b) >= self.points.len() {
                return Err(Error::invalid_value("link", format!("{link:?}"), "two of the layout's points"));
            }
            if a != b {
                is_linked[a] = true;
                is_linked[b] = true;
            }
        }
        let chambers = self.chambers.iter().map(|site| ("chamber", site.centre));
        let portals = self.portals.iter().map(|portal| ("portal", portal.point));
        for (name, point) in [("entrance", self.entrance)].into_iter().chain(chambers).chain(portals) {
            if is_linked.get(point) != Some(&true) {
                return Err(Error::invalid_value(name, format!("at point {point}"), "on a passage"));
            }
        }
        let length: f32 = self.links.iter().map(|&link| self.distance(link)).sum();
        if length > MAX_PASSAGE_LENGTH {
            return Err(Error::TooLarge(format!(
                "the layout has {length:.0} m of passage, and the limit is {MAX_PASSAGE_LENGTH} m"
            )));
        }
        Ok(())
    }
}
