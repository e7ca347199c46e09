//! The sections and the floors that pins fix. No process enlarges or narrows them.

use glam::Vec3;

use super::{
    chamber_floor::{FLOOR_SAMPLE_SPACING, sample_lobe_floor},
    chambers::Chamber,
    types::{Passage, SectionType, Station},
};
use crate::{
    field::sdf::shape::{CrossSection, Sweep},
    math::SpatialHash,
};

/// How far a finished passage's width and height may differ from the pinned ones, in metres.
pub(crate) const PINNED_SIZE_TOLERANCE: f32 = 0.3;
/// The minimum distance from a pinned wall to a carved form or a solid, in metres.
const WALL_MARGIN: f32 = 0.4;
/// A canyon starts this far from a pinned wall, in metres, and then deepens at this gradient.
const CANYON_SETBACK: f32 = 1.5;
const CANYON_GRADIENT: f32 = 0.3;
/// With the margin, spheres of this radius on the samples of a floor cover it, in metres.
const FLOOR_SPHERE_RADIUS: f32 = 0.4 * FLOOR_SAMPLE_SPACING;
const HASH_CELL_SIZE: f32 = 8.0;

/// The section of a pinned passage at one station outside any chamber.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PinnedSection {
    pub station: usize,
    pub centre: Vec3,
    pub section: CrossSection,
    pub is_shaft: bool,
}

/// A sphere that encloses a pinned section, or a part of a fixed floor.
#[derive(Clone, Copy, Debug, PartialEq)]
struct FixedSphere {
    centre: Vec3,
    radius: f32,
    is_floor: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PinnedSections {
    pub sections: Vec<PinnedSection>,
    /// `None` if nothing is fixed.
    spheres: Option<SpatialHash<FixedSphere>>,
}

impl PinnedSections {
    pub(super) fn new(passages: &[Passage], stations: &[Station], chambers: &[Chamber]) -> Self {
        let mut pinned = Self { sections: Vec::new(), spheres: None };
        for passage in passages.iter().filter(|passage| passage.size_pin.is_some()) {
            for (&station, &section) in passage.stations.iter().zip(&passage.sections) {
                if stations[station].chamber.is_none() {
                    let centre = stations[station].position;
                    let is_shaft = passage.section_type == SectionType::Shaft;
                    let radius = section.half_width.max(section.half_height);
                    pinned.add_sphere(FixedSphere { centre, radius, is_floor: false });
                    pinned.sections.push(PinnedSection { station, centre, section, is_shaft });
                }
            }
        }
        for centre in chambers.iter().flat_map(Chamber::fixed_lobes).flat_map(sample_lobe_floor) {
            pinned.add_sphere(FixedSphere { centre, radius: FLOOR_SPHERE_RADIUS, is_floor: true });
        }
        pinned
    }

    fn add_sphere(&mut self, sphere: FixedSphere) {
        let radius = sphere.radius + WALL_MARGIN;
        let spheres = self.spheres.get_or_insert_with(|| SpatialHash::new(HASH_CELL_SIZE));
        spheres.insert([sphere.centre - radius, sphere.centre + radius], sphere);
    }

    fn find_spheres_near(&self, bounds: [Vec3; 2]) -> impl Iterator<Item = &FixedSphere> {
        self.spheres.iter().flat_map(move |spheres| spheres.query_box(bounds))
    }

    /// Whether a solid within `bounds`, whose surface is `distance(point)` metres from a point, clears every section
    /// and floor. A dripstone need only clear the floors.
    pub fn are_clear_of_solid(
        &self,
        bounds: [Vec3; 2],
        is_dripstone: bool,
        distance: impl Fn(Vec3) -> f32,
    ) -> bool {
        self.find_spheres_near(bounds)
            .filter(|sphere| sphere.is_floor || !is_dripstone)
            .all(|sphere| distance(sphere.centre) > sphere.radius + WALL_MARGIN)
    }

    /// Whether the carved `form` clears every section.
    pub fn are_clear_of_form(&self, form: &Sweep) -> bool {
        self.spheres.is_none() || {
            let shape = form.build_shape(1.0);
            let bounds = <[Vec3; 2]>::from(shape.compute_bounds(0.0)).map(|corner| form.ends[0] + corner);
            self.are_clear_of_solid(bounds, false, |point| shape.full_strength_distance(point - form.ends[0]))
        }
    }

    /// Reduces the `depth` of a canyon below `position`, in metres, so that it tapers out before any section.
    pub fn limit_canyon_depth(&self, position: Vec3, depth: f32) -> f32 {
        if self.spheres.is_none() {
            return depth;
        }
        let range = CANYON_SETBACK + depth / CANYON_GRADIENT;
        self.find_spheres_near([position - range, position + range])
            .map(|pinned| {
                CANYON_GRADIENT * (pinned.centre.distance(position) - pinned.radius - CANYON_SETBACK)
            })
            .fold(depth, f32::min)
            .max(0.0)
    }
}
