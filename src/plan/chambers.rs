//! Chambers: lobes that spread along the joints under a domed ceiling, with rock pillars between them.

use std::f32::consts::TAU;

use glam::Vec3;

use super::{
    chamber_floor::{LAKE_FREEBOARD, LevelFloor, build_lake_lobes, project_to_lobe_floor, sample_lobe_floor},
    geology::Geology,
    network::ChamberSite,
};
use crate::{
    field::sdf::shape::{CrossSection, PILLAR, Sweep},
    math::random::Random,
    recipe::{ChamberFloor, ChamberPin},
};

/// The depth of a chamber's floor below its station, in metres.
pub(crate) const FLOOR_DEPTH: f32 = 1.3;
/// The minimum rock between a chamber's ceiling and the top of the box, in metres.
pub(super) const MIN_OVERBURDEN: f32 = 2.2;

/// The bounds of a uniform distribution.
type UniformRange = [f32; 2];

/// The default rise (the height of the ceiling above the station) in radii, and its minimum in metres.
const RISE: UniformRange = [0.5, 0.65];
const MIN_RISE: f32 = 1.6;

/// A chamber has `MIN_LOBE_COUNT` lobes, plus one per `RADIUS_PER_LOBE` metres of radius.
const MIN_LOBE_COUNT: usize = 5;
const RADIUS_PER_LOBE: f32 = 3.0;
/// The jitter of a lobe's direction, as a fraction of the angle between lobes.
const LOBE_ANGLE_JITTER: f32 = 0.3;
/// A lobe's length in radii, and its scale: `SHORT_AXIS_SCALE`, plus `LONG_AXIS_GAIN` along the chamber's long axis.
const LOBE_LENGTH: UniformRange = [0.55, 0.95];
const SHORT_AXIS_SCALE: f32 = 0.62;
const LONG_AXIS_GAIN: f32 = 0.4;
/// The offset of a lobe's inner end from the centre, as a fraction of its length.
const LOBE_START_FRACTION: f32 = 0.15;
/// A lobe's half-widths in radii, and its half-heights in rises.
const INNER_HALF_WIDTH: UniformRange = [0.45, 0.58];
const OUTER_HALF_WIDTH: UniformRange = [0.24, 0.4];
const INNER_HALF_HEIGHT: UniformRange = [0.75, 1.0];
const OUTER_HALF_HEIGHT: UniformRange = [0.35, 0.7];
/// In metres.
const MIN_OUTER_HALF_HEIGHT: f32 = 1.2;
/// The limits of the vertical offset of a lobe's outer end: down in metres, and up in radii.
const MAX_LOBE_DROP: f32 = 0.4;
const MAX_LOBE_LIFT: f32 = 0.13;
/// The probability that a lobe's ceiling has collapsed to a flat bedding plane.
const FLAT_CEILING_PROBABILITY: f32 = 0.4;
/// The height of the plane that clips a lobe, in half-heights.
const FLAT_CEILING_HEIGHT: f32 = 0.72;
const DOMED_CEILING_HEIGHT: f32 = 1.5;
/// The minimum half-height of a lobe with a level floor, in metres. Most of its width then reaches the floor.
const MIN_LEVEL_HALF_HEIGHT: f32 = 2.6;
const LOBE_BLUNTNESS: f32 = 0.65;

/// A chamber has up to one pillar per this many m² of its squared radius.
const SQUARED_RADIUS_PER_PILLAR: f32 = 40.0;
const ATTEMPTS_PER_PILLAR: usize = 24;
/// The distance of a pillar from the centre, in radii.
const PILLAR_DISTANCE: UniformRange = [0.3, 0.8];
/// A pillar's radius in metres, which is enough to survive erosion from both sides.
const PILLAR_RADIUS: UniformRange = [1.35, 1.75];
/// A pillar's half-axes relative to that radius.
const PILLAR_BASE_WIDTH: UniformRange = [1.05, 1.45];
const PILLAR_TOP_WIDTH: f32 = 1.35;
const PILLAR_TOP_DEPTH: f32 = 1.1;
/// The length of a pillar below the floor and outside the chamber in total, and the offset of its top, in metres.
const PILLAR_EMBEDDING: f32 = 1.0;
const PILLAR_EXTRA_LENGTH: f32 = 1.5;
const PILLAR_LEAN: f32 = 0.5;
const PILLAR_BLUNTNESS: f32 = 0.7;
/// The minimum distance from a pillar to another pillar and to a station, in metres.
const PILLAR_SPACING: f32 = 6.5;
const PILLAR_CLEARANCE: f32 = 2.2;
/// Stations further than two radii plus this many metres from the centre cannot touch a pillar.
const STATION_SEARCH_MARGIN: f32 = 8.0;

/// A large cavity around a station.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Chamber {
    /// The index of the station at the centre.
    pub station: usize,
    /// The approximate horizontal radius, in metres.
    pub radius: f32,
    /// From floor to ceiling at the centre, in metres.
    pub height: f32,
    #[serde(skip)]
    pub(crate) lobes: Vec<Sweep>,
    #[serde(skip)]
    pub(crate) pillars: Vec<Sweep>,
    /// Its index in `pins.chambers`, if it is pinned.
    #[serde(skip)]
    pub(crate) pin: Option<usize>,
    #[serde(skip)]
    pub(crate) level_floor: Option<LevelFloor>,
}

impl Chamber {
    /// `max_rise` limits the default height of the ceiling above the station. `stations` has the position and the half-width of each.
    pub(super) fn new(
        site: &ChamberSite,
        pins: &[ChamberPin],
        max_rise: f32,
        stations: &[(Vec3, f32)],
        geology: &Geology,
        random: &mut Random,
    ) -> Self {
        let radius = site.radius;
        let default_rise = (radius * sample_uniform(random, RISE)).min(max_rise);
        let rise = site.height.map_or(default_rise, |height| height - FLOOR_DEPTH).max(MIN_RISE);
        let dome = ChamberDome { centre: stations[site.centre].0, radius, rise };
        let mut lobes = dome.generate_lobes(geology, random);
        let pin = site.pin.map(|index| &pins[index]).filter(|pin| pin.has_level_floor());
        let dry_lobe_count = lobes.len();
        let level_floor = pin.map(|pin| dome.level_lobes(&mut lobes, pin, stations));
        // A pillar stands only a little below the floor, so it keeps clear of the lake as it does of a station.
        let lake_points = lobes[dry_lobe_count..]
            .iter()
            .flat_map(sample_lobe_floor)
            .map(|point| point.with_y(dome.centre.y));
        let obstacles: Vec<Vec3> =
            stations.iter().map(|&(position, _)| position).chain(lake_points).collect();
        let mut pillars = dome.generate_pillars(&obstacles, random);
        pillars.retain(|_| !level_floor.as_ref().is_some_and(|floor| floor.is_flat));
        Self {
            station: site.centre,
            radius,
            height: rise + FLOOR_DEPTH,
            lobes,
            pillars,
            pin: site.pin,
            level_floor,
        }
    }

    /// Its level floor, if it has one and `point` is above it.
    pub(super) fn find_level_floor(&self, point: Vec3) -> Option<&LevelFloor> {
        self.level_floor.as_ref().filter(|_| self.is_over_lobes(&self.lobes, point, 0.0))
    }

    pub(crate) fn is_flat(&self) -> bool {
        self.level_floor.as_ref().is_some_and(|floor| floor.is_flat)
    }

    /// Whether `point` is on its level floor, above the surface of any lake.
    pub(crate) fn is_on_dry_level_floor(&self, point: Vec3) -> bool {
        self.level_floor.as_ref().is_some_and(|floor| (point.y - floor.height).abs() < LAKE_FREEBOARD)
            && self.is_over_lobes(&self.lobes, point, LAKE_FREEBOARD)
    }

    /// The lobes whose floors no process changes.
    pub(crate) fn fixed_lobes(&self) -> &[Sweep] {
        self.level_floor.as_ref().map_or(&[], |floor| &self.lobes[floor.first_fixed_lobe..])
    }

    /// Whether `point` is above the planned floor of any of `lobes`, or at most `tolerance` metres below it, and
    /// below the top of the chamber.
    pub(crate) fn is_over_lobes(&self, lobes: &[Sweep], point: Vec3, tolerance: f32) -> bool {
        lobes.iter().any(|lobe| {
            let (floor, distance) = project_to_lobe_floor(lobe, point);
            distance < 0.0
                && (floor.y - tolerance..lobe.ends[0].y + lobe.sections[0].headroom()).contains(&point.y)
        })
    }

    /// The depth of `point` inside the chamber in metres, negative outside.
    pub(super) fn compute_depth(&self, point: Vec3) -> f32 {
        self.lobes.iter().map(|lobe| -lobe.distance(point)).fold(f32::MIN, f32::max)
    }
}

/// The overall size of a chamber, in metres.
struct ChamberDome {
    centre: Vec3,
    radius: f32,
    rise: f32,
}

impl ChamberDome {
    /// Moves `lobes` on to one level, and appends those of the lake of `pin`.
    fn level_lobes(&self, lobes: &mut Vec<Sweep>, pin: &ChamberPin, stations: &[(Vec3, f32)]) -> LevelFloor {
        for lobe in lobes.iter_mut() {
            lobe.up = Vec3::Y;
            lobe.ends = lobe.ends.map(|end| end.with_y(self.centre.y));
            for section in &mut lobe.sections {
                section.ceiling = section.headroom();
                section.half_height = section.half_height.max(MIN_LEVEL_HALF_HEIGHT);
            }
        }
        let is_flat = pin.floor == ChamberFloor::Flat;
        let first_fixed_lobe = if is_flat { 0 } else { lobes.len() };
        let mut floor =
            LevelFloor { height: self.centre.y - FLOOR_DEPTH, is_flat, lake: None, first_fixed_lobe };
        if pin.water_depth > 0.0 {
            let lake_lobes =
                build_lake_lobes(self.centre.with_y(floor.height), self.radius, pin.water_depth, stations);
            floor.lake = Some(lake_lobes[0].ends[1].with_y(floor.water_level()));
            lobes.extend(lake_lobes);
        }
        floor
    }

    fn generate_lobes(&self, geology: &Geology, random: &mut Random) -> Vec<Sweep> {
        let long_axis = geology.joint_sets[random.sample_index(2)].strike();
        let lobe_count = MIN_LOBE_COUNT + (self.radius / RADIUS_PER_LOBE) as usize;
        (0..lobe_count)
            .map(|index| {
                let angle =
                    TAU * (index as f32 + random.sample_symmetric(LOBE_ANGLE_JITTER)) / lobe_count as f32;
                let outward = long_axis * libm::cosf(angle) + long_axis.cross(Vec3::Y) * libm::sinf(angle);
                let scale = SHORT_AXIS_SCALE + LONG_AXIS_GAIN * outward.dot(long_axis).abs();
                let span = outward.reject_from_normalized(geology.bed_normal)
                    * self.radius
                    * scale
                    * sample_uniform(random, LOBE_LENGTH);
                self.generate_lobe(span, geology.bed_normal, random)
            })
            .collect()
    }

    /// A lobe whose outer end is near `centre + span`.
    fn generate_lobe(&self, span: Vec3, up: Vec3, random: &mut Random) -> Sweep {
        let ceiling = if random.sample_bernoulli(FLAT_CEILING_PROBABILITY) {
            FLAT_CEILING_HEIGHT
        } else {
            DOMED_CEILING_HEIGHT
        };
        let inner = [
            self.radius * sample_uniform(random, INNER_HALF_WIDTH),
            self.rise * sample_uniform(random, INNER_HALF_HEIGHT),
        ];
        let outer = [
            self.radius * sample_uniform(random, OUTER_HALF_WIDTH),
            (self.rise * sample_uniform(random, OUTER_HALF_HEIGHT)).max(MIN_OUTER_HALF_HEIGHT),
        ];
        let sections = [inner, outer].map(|[half_width, half_height]| CrossSection {
            half_width,
            half_height,
            floor: FLOOR_DEPTH,
            ceiling: half_height * ceiling,
        });
        let lift = random.sample_range(-MAX_LOBE_DROP, MAX_LOBE_LIFT * self.radius);
        let ends = [self.centre + span * LOBE_START_FRACTION, self.centre + span + Vec3::Y * lift];
        Sweep { up, bluntness: LOBE_BLUNTNESS, ..Sweep::new(ends, sections) }
    }

    /// Places pillars by rejection sampling, clear of each other and of the stations at `positions`.
    fn generate_pillars(&self, positions: &[Vec3], random: &mut Random) -> Vec<Sweep> {
        let max_count = (self.radius * self.radius / SQUARED_RADIUS_PER_PILLAR) as usize;
        let mut pillars: Vec<Sweep> = Vec::new();
        for _ in 0..ATTEMPTS_PER_PILLAR * max_count {
            let pillar = self.generate_pillar(random);
            if pillars.len() < max_count
                && pillars.iter().all(|other| other.ends[0].distance(pillar.ends[0]) > PILLAR_SPACING)
                && positions
                    .iter()
                    .filter(|position| {
                        position.distance(self.centre) < 2.0 * self.radius + STATION_SEARCH_MARGIN
                    })
                    .all(|&position| pillar.distance(position) > PILLAR_CLEARANCE)
            {
                pillars.push(pillar);
            }
        }
        pillars
    }

    fn generate_pillar(&self, random: &mut Random) -> Sweep {
        let base = self.centre
            + random.sample_horizontal_direction() * self.radius * sample_uniform(random, PILLAR_DISTANCE)
            - Vec3::Y * (FLOOR_DEPTH + PILLAR_EMBEDDING);
        let top = base
            + Vec3::Y * (self.rise + FLOOR_DEPTH + PILLAR_EXTRA_LENGTH)
            + random.sample_horizontal_direction() * PILLAR_LEAN;
        let radius = sample_uniform(random, PILLAR_RADIUS);
        let sections = [
            CrossSection::rounded(radius * sample_uniform(random, PILLAR_BASE_WIDTH), radius),
            CrossSection::rounded(PILLAR_TOP_WIDTH * radius, PILLAR_TOP_DEPTH * radius),
        ];
        Sweep {
            up: random.sample_horizontal_direction(),
            bluntness: PILLAR_BLUNTNESS,
            chain: PILLAR,
            ..Sweep::new([base, top], sections)
        }
    }
}

fn sample_uniform(random: &mut Random, [min, max]: UniformRange) -> f32 {
    random.sample_range(min, max)
}
