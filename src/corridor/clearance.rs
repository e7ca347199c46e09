//! The volume that the corridor occupies: the shapes that open it, and the queries that keep it unobstructed.

use glam::{Vec3, Vec3Swizzles};

use super::{
    dimensions::Clearance,
    floors::EROSION_ALLOWANCE,
    graph::{Climb, Corridor, Waypoint},
};
use crate::{
    field::sdf::shape::{CrossSection, PILLAR, Sweep},
    math::{
        random::{derive_stream_seed, sample_value_noise},
        streams,
    },
    plan::ShapeSdf,
    recipe::Walker,
};

/// The chain id of the corridor's cuts.
const CUT_CHAIN: u32 = PILLAR - 1;
const CUT_BLUNTNESS: f32 = 0.7;
/// A passage needs a cut where its clearance is under this fraction of the corridor's half-width.
const MIN_CLEARANCE_FRACTION: f32 = 0.6;
/// The section extends this far below its flat floor, in metres, so that it keeps its width at the floor.
const FLOOR_OVERLAP: f32 = 0.2;
/// The noise on a cut: in metres on its height, and as a fraction of its width.
const HEIGHT_NOISE: f32 = 0.25;
const WIDTH_NOISE: f32 = 0.25;
/// The noise is sampled at `(x + NOISE_SKEW * z) / NOISE_SCALE`, in metres.
const NOISE_SKEW: f32 = 0.7;
const NOISE_SCALE: f32 = 3.0;
/// The maximum distance along a link to its nearer waypoint, in metres.
const HALF_LINK_LENGTH: f32 = 0.75;
/// A swimmer's head stays this far below the planned ceiling, in metres.
const SWIM_HEAD_MARGIN: f32 = 0.3;
/// The water at a station may cover the waypoints within these horizontal and vertical distances of it, in metres.
const POOL_RADIUS: f32 = 4.5;
const POOL_DEPTH: f32 = 3.5;

impl Corridor {
    /// The canyons that open the corridor where the passages are too tight. They are eroded like any other shape.
    pub fn build_cuts(&self, seed: u32, sdf: &ShapeSdf) -> Vec<Sweep> {
        let seed = derive_stream_seed(seed, streams::CORRIDOR_CLEARANCE);
        let is_tight: Vec<bool> = (0..self.points.len())
            .map(|point| match self.pinned_points.get(&point) {
                Some(pinned) => pinned.is_opened(self.get_height(point)),
                None => self.is_tight(self.points[point].position, sdf),
            })
            .collect();
        let tight_links =
            self.links.iter().filter(|link| link.iter().any(|&point| is_tight[point])).map(|&link| {
                link.map(|point| {
                    self.compute_cut_end(point, self.get_height(point), self.get_link_clearance(link), seed)
                })
            });
        // A walker who steps off the top of a pitch must be able to fall down it.
        let pitch_tops = self.pitches.iter().map(|&[upper, lower]| {
            [upper, lower].map(|point| {
                self.compute_cut_end(point, self.get_height(upper), self.dimensions.clearance(), seed)
            })
        });
        tight_links
            .chain(pitch_tops)
            .map(|[(start, start_section), (end, end_section)]| Sweep {
                bluntness: CUT_BLUNTNESS,
                chain: CUT_CHAIN,
                ..Sweep::new([start, end], [start_section, end_section])
            })
            .chain(self.climbs.iter().map(|climb| self.build_chimney(climb)))
            .collect()
    }

    /// Whether the passage lacks the corridor's width or headroom above `floor`.
    fn is_tight(&self, floor: Vec3, sdf: &ShapeSdf) -> bool {
        let half_width = self.dimensions.half_width;
        let [lower, upper] = [half_width + EROSION_ALLOWANCE, self.dimensions.headroom - half_width]
            .map(|height| -sdf.distance(floor + Vec3::Y * height));
        lower.min(upper) < MIN_CLEARANCE_FRACTION * half_width
    }

    /// The centre and section of a cut at `point` whose floor is at height `floor` after erosion.
    fn compute_cut_end(
        &self,
        point: usize,
        floor: f32,
        clearance: Clearance,
        seed: u32,
    ) -> (Vec3, CrossSection) {
        let Waypoint { position, extent } = self.points[point];
        let coordinate = (position.x + NOISE_SKEW * position.z) / NOISE_SCALE;
        let top = (floor + clearance.headroom + HEIGHT_NOISE * sample_value_noise(seed, coordinate))
            .max(extent.axis);
        let floor = if self.pinned_points.contains_key(&point) { floor } else { floor + EROSION_ALLOWANCE };
        let half_height = (top - floor) / 2.0;
        let half_width =
            clearance.half_width * (1.0 + WIDTH_NOISE * sample_value_noise(seed ^ 1, coordinate));
        let section = CrossSection {
            floor: half_height - FLOOR_OVERLAP,
            ..CrossSection::rounded(half_width, half_height + FLOOR_OVERLAP)
        };
        (position.with_y(floor + half_height - FLOOR_OVERLAP), section)
    }

    fn build_chimney(&self, climb: &Climb) -> Sweep {
        let ends = [climb.foot.y, climb.head.y]
            .map(|floor| climb.foot.with_y(floor + self.dimensions.headroom / 2.0));
        let section = CrossSection::rounded(self.dimensions.half_width, self.dimensions.half_width);
        Sweep { up: Vec3::X, chain: CUT_CHAIN, ..Sweep::new(ends, [section; 2]) }
    }

    /// The centres and radii of spheres that fill the width and headroom of every link and climb.
    pub fn clearance_spheres(&self) -> impl Iterator<Item = (Vec3, f32)> {
        let radius = self.dimensions.half_width;
        // Each waypoint once, then the positions between the ends of each link.
        let open_points = (0..self.points.len()).filter(|&point| !self.is_closed(point));
        let link_columns = open_points
            .map(|point| self.points[point].position)
            .chain(self.links.iter().flat_map(move |link| {
                let [start, end] = link.map(|point| self.points[point].position);
                let step_count = (start.distance(end) / radius).ceil();
                (1..step_count as usize).map(move |step| start.lerp(end, step as f32 / step_count))
            }))
            .map(|floor| [floor; 2]);
        let climb_columns = self.climbs.iter().map(|climb| [climb.foot, climb.foot.with_y(climb.head.y)]);
        link_columns
            .chain(climb_columns)
            .flat_map(move |[lower, upper]| {
                sample_segment(
                    [lower + Vec3::Y * radius, upper + Vec3::Y * (self.dimensions.headroom - radius)],
                    radius,
                )
            })
            .map(move |centre| (centre, radius))
    }

    /// The highest level of the water at `station`, in metres, at which the floating `walker` fits under the ceilings of
    /// the corridor near it. With `is_conservative`, a passage counts as no higher than the corridor.
    pub fn find_max_swim_level(&self, station: Vec3, walker: &Walker, is_conservative: bool) -> f32 {
        let levels = self.find_points_near(station, POOL_RADIUS).filter_map(|(point, _)| {
            let Waypoint { position, extent } = self.points[point];
            let headroom = self.get_link_clearance([point; 2]).headroom;
            // The rock that closes a portal leaves only the corridor.
            let is_low = is_conservative || self.portals.contains(&point);
            let ceiling = (position.y + headroom).max(if is_low { f32::MIN } else { extent.ceiling });
            let max_foot_height = (ceiling - walker.min_height() - SWIM_HEAD_MARGIN).max(position.y);
            (0.0..POOL_DEPTH)
                .contains(&(station.y - position.y))
                .then_some(max_foot_height + walker.wade_depth)
        });
        levels.fold(f32::MAX, f32::min)
    }

    /// Whether a vertical cylinder that stands on `base` leaves the corridor its width and headroom.
    pub fn is_clear(&self, base: Vec3, radius: f32, height: f32) -> bool {
        let range = radius + self.dimensions.half_width;
        let overlaps_vertically = |lower_floor: f32, upper_floor: f32| {
            base.y < upper_floor + self.dimensions.headroom
                && base.y + height > lower_floor - self.dimensions.floor_thickness()
        };
        !self
            .find_points_near(base, libm::hypotf(range, HALF_LINK_LENGTH))
            .any(|(point, _)| overlaps_vertically(self.get_height(point), self.get_height(point)))
            && !self.climbs.iter().any(|climb| {
                climb.foot.xz().distance(base.xz()) < range && overlaps_vertically(climb.foot.y, climb.head.y)
            })
    }
}

/// Evenly spaced points at most `max_spacing` apart, including both ends.
fn sample_segment([start, end]: [Vec3; 2], max_spacing: f32) -> impl Iterator<Item = Vec3> {
    let step_count = (start.distance(end) / max_spacing).ceil().max(1.0);
    (0..=step_count as usize).map(move |step| start.lerp(end, step as f32 / step_count))
}
