//! A passage that has no stations: a seam of an endless cave, or a ramp of a playable one.

use glam::IVec3;

use crate::field::sdf::shape::Sweep;

/// Its flow and its deposits depend only on these fields, so two regions that share one give it the same.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Conduit {
    /// The legs from upstream to downstream, in metres from the cell `origin`.
    pub sweeps: Vec<Sweep>,
    pub origin: IVec3,
    pub seed: u32,
    pub has_stream: bool,
    /// For a seam, the index of the axis that is normal to its side. The side passes through `origin`.
    pub side_axis: Option<usize>,
}
