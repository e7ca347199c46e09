//! Which chamber a standing position belongs to.

use glam::{IVec3, Vec3};

use crate::{Plan, field::sdf::shape::Shape};

/// How far erosion may have moved a chamber's floor from its planned shape, in metres.
const EROSION_MARGIN: f32 = 0.4;
/// How far a chamber's lobes may extend beyond twice its radius, in metres.
const BOUNDS_MARGIN: f32 = 2.0;
/// The range of heights above a spot at which chamber membership is tested, in metres. The maximum is the depth of the
/// deepest canyon whose bed counts as part of the chamber above it.
const MIN_SAMPLE_HEIGHT: f32 = 1.0;
const MAX_SAMPLE_HEIGHT: f32 = 4.0;
/// How far below the ceiling that test point stays, in metres.
const SAMPLE_CEILING_MARGIN: f32 = 0.5;

#[derive(Clone, Debug)]
struct ChamberShape {
    centre: Vec3,
    bounding_radius: f32,
    lobes: Vec<Shape>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct ChamberShapes(Vec<ChamberShape>);

impl ChamberShapes {
    pub fn new(plan: &Plan) -> Self {
        let shapes = plan.chambers.iter().map(|chamber| ChamberShape {
            centre: plan.stations[chamber.station].position,
            bounding_radius: 2.0 * chamber.radius + BOUNDS_MARGIN,
            lobes: chamber.lobes.iter().map(|lobe| lobe.build_shape(1.0)).collect(),
        });
        Self(shapes.collect())
    }

    /// An upper bound on the distance from `point` to a foot position in `chamber`, in metres.
    pub fn compute_max_distance(&self, chamber: usize, point: Vec3) -> f32 {
        self.0[chamber].centre.distance(point) + self.0[chamber].bounding_radius + MAX_SAMPLE_HEIGHT
    }

    /// Tests a point in the air above `foot`, so a canyon's bed belongs to the chamber above it. Where chambers
    /// overlap, the smaller one wins.
    pub fn find_chamber(&self, foot: Vec3, headroom: f32) -> Option<usize> {
        self.0.iter().rposition(|chamber| {
            let sample_height = (chamber.centre.y - foot.y)
                .min(headroom - SAMPLE_CEILING_MARGIN)
                .clamp(MIN_SAMPLE_HEIGHT, MAX_SAMPLE_HEIGHT);
            let sample = foot + Vec3::Y * sample_height;
            chamber.centre.distance(sample) < chamber.bounding_radius
                && chamber.lobes.iter().any(|lobe| {
                    lobe.distance(sample + lobe.get_relative_position(IVec3::ZERO, 1.0)) < EROSION_MARGIN
                })
        })
    }
}
