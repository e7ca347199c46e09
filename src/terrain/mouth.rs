//! The form of a cave entrance: a passage that flares into an arch, in the headwall of a hollow in the ground.
//!
//! The floor runs straight from a portal's station until it meets the ground. On a slope it is nearly level, and the
//! hollow is a pocket valley. Under level ground it is a ramp, and the hollow is a collapse doline.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::{boulder::Boulder, heightmap::Heightmap, noise::sample_plane_noise};
use crate::{
    field::sdf::{
        corridor_segment::EROSION_ALLOWANCE,
        shape::{CrossSection, Sweep},
    },
    math::{
        noise::{mix, smooth_min, smooth_step},
        random::Random,
    },
};

/// The horizontal distance between the points of the floor, in metres.
const STEP_LENGTH: f32 = 1.25;
/// The maximum number of steps from a station to the ground.
const MAX_STEP_COUNT: usize = 64;
/// The maximum number of steps that the path continues over the ground.
const OUTDOOR_STEP_COUNT: usize = 3;
/// The minimum distance from the path to the edge of the heightmap, in metres.
const EDGE_MARGIN: f32 = 8.0;

/// The arch's width and height relative to the passage's, and their ranges in metres.
const ARCH_SCALE: Vec2 = Vec2::new(1.8, 1.15);
const MIN_ARCH_SIZE: Vec2 = Vec2::new(5.0, 3.2);
const MAX_ARCH_SIZE: Vec2 = Vec2::new(9.0, 6.0);
/// The minimum width and height of the passage to the arch, in metres.
const MIN_PASSAGE_SIZE: Vec2 = Vec2::new(2.2, 2.4);
/// The passage widens over this length behind the headwall, in metres, and continues this many steps past it.
const FLARE_LENGTH: f32 = 7.0;
const OVERSHOOT_STEP_COUNT: usize = 1;
/// The relative variation of the passage's size.
const SIZE_VARIATION: f32 = 0.14;
/// The greatest lateral offset of the passage from the path, in passage widths.
const LATERAL_VARIATION: f32 = 0.1;
/// The range of the height of the passage's axis above its floor, in metres.
const AXIS_HEIGHT: [f32; 2] = [0.8, 1.4];
const BLUNTNESS: f32 = 0.45;
/// The thickness of the rock over the arch before erosion, in metres.
const BROW_THICKNESS: f32 = 3.2;
/// The alcove beside the arch: its outer end's lateral offset in arch widths, and its size relative to the arch.
const ALCOVE_OFFSET: [f32; 2] = [0.35, 0.6];
const ALCOVE_SCALE: Vec2 = Vec2::new(0.75, 0.55);
/// The joint in the arch's roof: its lateral offset in arch widths, its width in metres, and its relative height.
const JOINT_OFFSET: [f32; 2] = [0.05, 0.22];
const JOINT_WIDTH: f32 = 1.3;
const JOINT_HEIGHT_SCALE: f32 = 1.22;
/// The notch along a bed under the arch's brow: its size and its height relative to the arch, and its greatest dip.
const NOTCH_SCALE: Vec2 = Vec2::new(1.25, 0.42);
const NOTCH_HEIGHT: f32 = 0.6;
const MAX_NOTCH_DIP: f32 = 0.22;
/// The forms beside the arch start and end this far past the headwall, in metres.
const SIDE_FORM_SPAN: [f32; 2] = [-3.5, 0.5];

/// The gradients of the hollow's sides and of its headwall.
const SIDE_GRADIENT: f32 = 0.62;
const HEADWALL_GRADIENT: f32 = 3.5;
/// The radius of the hollow's rounded bottom, in arch widths.
const BOTTOM_RADIUS: f32 = 0.45;
/// The headwall is a parabola in plan. This is its coefficient, per metre.
const HEADWALL_CURVATURE: f32 = 0.045;
/// The noise on the headwall's position and on the sides' gradient: wavelengths in metres, and amplitudes.
const HEADWALL_WAVELENGTH: f32 = 6.5;
const HEADWALL_NOISE: f32 = 2.2;
const BUTTRESS_WAVELENGTH: f32 = 3.4;
const BUTTRESS_NOISE: f32 = 2.4;
const SIDE_WAVELENGTH: f32 = 8.0;
const SIDE_NOISE: f32 = 0.5;
/// The width of the fillet between the hollow and the ground, in metres.
const SHOULDER_BLEND: f32 = 1.4;
/// The distances over which the hollow fades out, in metres: past the path, to each side and behind the headwall.
const FRONT_FADE: [f32; 2] = [0.0, 4.0];
const SIDE_FADE: [f32; 2] = [10.0, 16.0];
const BACK_FADE: [f32; 2] = [6.0, 10.0];
/// The fallen blocks: the number that are tried, the range of their radii, their distance from the path, and the range
/// of their distance from the headwall, in metres.
const BOULDER_ATTEMPT_COUNT: usize = 12;
const BOULDER_RADIUS: [f32; 2] = [0.5, 1.2];
const BOULDER_PATH_CLEARANCE: f32 = 1.6;
const BOULDER_SPAN: [f32; 2] = [2.8, 7.0];
/// A shallower part of the hollow does not extend the collar, in metres.
const MIN_HOLLOW_DEPTH: f32 = 0.005;

/// A portal's station.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MouthSite {
    /// The point of the planned floor below the station.
    pub floor: Vec3,
    /// The height of the station above `floor`, in metres.
    pub axis_height: f32,
    /// The passage's width and height, in metres.
    pub size: Vec2,
    /// The horizontal unit vector that continues the passage.
    pub heading: Vec2,
}

/// A straight floor from a station to the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Approach {
    start: Vec3,
    /// A horizontal unit vector.
    pub direction: Vec2,
    pub gradient: f32,
    step_count: usize,
}

impl Approach {
    /// The maximum horizontal length, in metres.
    pub const MAX_LENGTH: f32 = MAX_STEP_COUNT as f32 * STEP_LENGTH;

    /// `None` if the floor from `start` does not meet the ground within [`Self::MAX_LENGTH`] and within `heightmap`.
    pub fn new(heightmap: &Heightmap, start: Vec3, direction: Vec2, gradient: f32) -> Option<Self> {
        let approach = Self { start, direction, gradient, step_count: 0 };
        let step_count = (1..=MAX_STEP_COUNT)
            .take_while(|&step| heightmap.contains(approach.get_floor(step).xz(), EDGE_MARGIN))
            .find(|&step| approach.measure_depth(heightmap, step) < EROSION_ALLOWANCE)?;
        Some(Self { step_count, ..approach })
    }

    /// The horizontal length, in metres.
    pub fn length(&self) -> f32 {
        self.step_count as f32 * STEP_LENGTH
    }

    /// The points of the floor after the station's.
    pub fn iter_floor(&self) -> impl Iterator<Item = Vec3> {
        (1..=self.step_count).map(|step| self.get_floor(step))
    }

    fn get_floor(&self, step: usize) -> Vec3 {
        self.to_position(step as f32 * STEP_LENGTH, 0.0)
    }

    /// The point in the floor's plane at `distance` metres from the station, and `lateral_offset` metres to the side.
    fn to_position(self, distance: f32, lateral_offset: f32) -> Vec3 {
        let offset = self.direction * distance + self.direction.perp() * lateral_offset;
        self.start + offset.extend(self.gradient * distance).xzy()
    }

    fn measure_depth(&self, heightmap: &Heightmap, step: usize) -> f32 {
        let floor = self.get_floor(step);
        heightmap.sample_height(floor.xz()) - floor.y
    }
}

/// The opening of one portal.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Mouth {
    /// The index of the portal.
    pub portal: usize,
    pub approach: Approach,
    /// The centre of the arch.
    pub centre: Vec3,
    /// The passage to the arch and the forms beside it. Equal `chain`s are consecutive, and count from 0.
    pub sweeps: Vec<Sweep>,
    /// The eroded floor from after the station to a point on the ground outside.
    pub path: Vec<Vec3>,
    /// The number of steps from the station to the headwall.
    pub headwall_step: usize,
    /// The arch's width and height, in metres.
    pub arch_size: Vec2,
    pub boulders: Vec<Boulder>,
    seed: u32,
}

impl Mouth {
    /// Outdoors, the path ends before any ground that is steeper than `max_gradient`.
    pub fn new(
        heightmap: &Heightmap,
        portal: usize,
        site: &MouthSite,
        approach: Approach,
        max_gradient: f32,
        random: &mut Random,
    ) -> Self {
        let arch_size = (site.size * ARCH_SCALE).clamp(MIN_ARCH_SIZE, MAX_ARCH_SIZE);
        let headwall_step = (0..approach.step_count)
            .take_while(|&step| approach.measure_depth(heightmap, step) >= arch_size.y + BROW_THICKNESS)
            .last()
            .unwrap_or(0);
        let mut mouth = Self {
            portal,
            approach,
            centre: approach.get_floor(headwall_step) + Vec3::Y * arch_size.y / 2.0,
            sweeps: Vec::new(),
            path: Vec::new(),
            headwall_step,
            arch_size,
            boulders: Vec::new(),
            seed: random.next_u32(),
        };
        mouth.sweeps = mouth.build_sweeps(site, random);
        mouth.path = mouth.trace_path(heightmap, max_gradient);
        mouth.boulders = mouth.place_boulders(heightmap, random);
        mouth
    }

    /// The distance from the station to the headwall, in metres.
    fn headwall_distance(&self) -> f32 {
        self.headwall_step as f32 * STEP_LENGTH
    }

    fn build_sweeps(&self, site: &MouthSite, random: &mut Random) -> Vec<Sweep> {
        // The axis is parallel to the floor, so the flat floors of the sweeps' end caps are coplanar.
        let axis_height = site.axis_height.clamp(AXIS_HEIGHT[0], AXIS_HEIGHT[1]);
        let create_sweep = |ends: [(Vec3, Vec2); 2], chain: u32| {
            let sections = ends.map(|(_, size)| CrossSection {
                floor: axis_height,
                ..CrossSection::rounded(size.x / 2.0, (size.y - axis_height).max(axis_height))
            });
            let ends = ends.map(|(floor, _)| floor + Vec3::Y * axis_height);
            Sweep { bluntness: BLUNTNESS, chain, ..Sweep::new(ends, sections) }
        };
        let headwall = self.headwall_distance();
        let passage_size = site.size.clamp(MIN_PASSAGE_SIZE, self.arch_size);
        let ends: Vec<(Vec3, Vec2)> = (0..=self.headwall_step + OVERSHOOT_STEP_COUNT)
            .map(|step| {
                let flare = smooth_step(headwall - FLARE_LENGTH, headwall, step as f32 * STEP_LENGTH);
                let size = passage_size.lerp(self.arch_size, if step == 0 { 0.0 } else { flare });
                let offset = random.sample_symmetric(LATERAL_VARIATION) * size.x * f32::from(step > 0);
                (
                    self.approach.to_position(step as f32 * STEP_LENGTH, offset),
                    size * (1.0 + random.sample_symmetric(SIZE_VARIATION)),
                )
            })
            .collect();
        let mut sweeps: Vec<Sweep> = ends.array_windows().map(|&ends| create_sweep(ends, 0)).collect();

        let side = random.sample_sign() * self.arch_size.x;
        let [inner, outer] = SIDE_FORM_SPAN.map(|offset| (headwall + offset).max(0.0));
        let alcove_offset = side * random.sample_range(ALCOVE_OFFSET[0], ALCOVE_OFFSET[1]);
        let alcove_size = self.arch_size * ALCOVE_SCALE;
        let alcove_ends = [
            (self.approach.to_position(inner, 0.0), MIN_PASSAGE_SIZE),
            (self.approach.to_position(outer, alcove_offset), alcove_size),
        ];
        let joint_offset = -side * random.sample_range(JOINT_OFFSET[0], JOINT_OFFSET[1]);
        let joint_size = Vec2::new(JOINT_WIDTH, JOINT_HEIGHT_SCALE * self.arch_size.y);
        let joint_ends = [
            (self.approach.to_position(inner, 0.0), joint_size.with_y(passage_size.y)),
            (self.approach.to_position(outer, joint_offset), joint_size),
        ];
        let notch_half_size = self.arch_size * NOTCH_SCALE / 2.0;
        let notch = Sweep {
            up: Vec3::Y
                + (self.approach.direction.perp() * random.sample_symmetric(MAX_NOTCH_DIP)).extend(0.0).xzy(),
            bluntness: BLUNTNESS,
            chain: 3,
            ..Sweep::new(
                [inner, outer].map(|distance| {
                    self.approach.to_position(distance, 0.0) + Vec3::Y * NOTCH_HEIGHT * self.arch_size.y
                }),
                [0.5, 1.0].map(|scale| CrossSection::rounded(scale * notch_half_size.x, notch_half_size.y)),
            )
        };
        sweeps.extend([create_sweep(alcove_ends, 1), create_sweep(joint_ends, 2), notch]);
        sweeps
    }

    fn trace_path(&self, heightmap: &Heightmap, max_gradient: f32) -> Vec<Vec3> {
        let mut path: Vec<Vec3> = Vec::new();
        for step in 1..=self.approach.step_count + OUTDOOR_STEP_COUNT {
            let floor = self.approach.get_floor(step) - Vec3::Y * EROSION_ALLOWANCE;
            let position = if step <= self.headwall_step {
                floor
            } else {
                floor.with_y(self.carve_hollow(floor.xz(), heightmap.sample_height(floor.xz())))
            };
            let is_steep =
                path.last().is_some_and(|last| (position.y - last.y).abs() > max_gradient * STEP_LENGTH);
            if step >= self.approach.step_count && is_steep {
                break;
            }
            path.push(position);
        }
        path
    }

    /// The distance of `point` past the headwall, and to the side of the path, in metres.
    fn to_local(&self, point: Vec2) -> Vec2 {
        let offset = point - self.centre.xz();
        Vec2::new(offset.dot(self.approach.direction), offset.dot(self.approach.direction.perp()))
    }

    /// The length of the hollow's floor, in metres.
    fn hollow_length(&self) -> f32 {
        self.approach.length() - self.headwall_distance()
    }

    /// Lowers the ground's `height` at `point` to the hollow in front of the arch.
    pub fn carve_hollow(&self, point: Vec2, height: f32) -> f32 {
        let Vec2 { x: forward, y: lateral } = self.to_local(point);
        let weight = smooth_step(FRONT_FADE[1], FRONT_FADE[0], forward - self.hollow_length())
            * smooth_step(SIDE_FADE[1], SIDE_FADE[0], lateral.abs())
            * smooth_step(BACK_FADE[1], BACK_FADE[0], -forward);
        if weight == 0.0 {
            return height;
        }
        let radius = BOTTOM_RADIUS * self.arch_size.x;
        let side_gradient =
            SIDE_GRADIENT * (1.0 + SIDE_NOISE * sample_plane_noise(point, SIDE_WAVELENGTH, self.seed, 0));
        let side_rise = side_gradient * (Vec2::new(lateral, radius).length() - radius);
        let buttress_noise =
            BUTTRESS_NOISE * sample_plane_noise(point, BUTTRESS_WAVELENGTH, self.seed, 2).abs();
        let headwall_noise = (HEADWALL_NOISE * sample_plane_noise(point, HEADWALL_WAVELENGTH, self.seed, 1)
            + buttress_noise)
            * smooth_step(0.0, self.arch_size.x, lateral.abs());
        let setback = HEADWALL_CURVATURE * lateral * lateral + headwall_noise - forward;
        let floor = self.approach.to_position(self.headwall_distance() + forward, 0.0).y - EROSION_ALLOWANCE;
        let hollow = floor + Vec2::new(side_rise, HEADWALL_GRADIENT * setback.max(0.0)).length();
        mix(height, smooth_min(height, hollow, SHOULDER_BLEND), weight)
    }

    /// Places fallen blocks in front of the headwall, clear of the path and of each other.
    fn place_boulders(&self, heightmap: &Heightmap, random: &mut Random) -> Vec<Boulder> {
        let mut boulders: Vec<Boulder> = Vec::new();
        for _ in 0..BOULDER_ATTEMPT_COUNT {
            let radius = random.sample_range(BOULDER_RADIUS[0], BOULDER_RADIUS[1]);
            let lateral = random.sample_sign()
                * (BOULDER_PATH_CLEARANCE + radius + random.sample_range(0.0, self.arch_size.x / 2.0));
            let forward = HEADWALL_CURVATURE * lateral * lateral
                + random.sample_range(BOULDER_SPAN[0], BOULDER_SPAN[1]);
            let point = self.approach.to_position(self.headwall_distance() + forward, lateral).xz();
            let centre = point.extend(self.carve_hollow(point, heightmap.sample_height(point))).xzy();
            let boulder = Boulder::new(centre, radius, random);
            if boulders.iter().all(|other| boulder.is_clear_of(other)) {
                boulders.push(boulder);
            }
        }
        boulders
    }

    /// The horizontal bounds of the hollow, of the blocks and of the path past the headwall, in metres.
    pub fn compute_hollow_bounds(&self, heightmap: &Heightmap) -> [Vec2; 2] {
        let [back, front, side] = [-BACK_FADE[1], self.hollow_length() + FRONT_FADE[1], SIDE_FADE[1]]
            .map(|distance| distance as i32);
        let points = (back..=front).flat_map(|forward| {
            (-side..=side).map(move |lateral| {
                self.approach.to_position(self.headwall_distance() + forward as f32, lateral as f32).xz()
            })
        });
        let lowered_points = points.filter(|&point| {
            let height = heightmap.sample_height(point);
            self.carve_hollow(point, height) < height - MIN_HOLLOW_DEPTH
        });
        lowered_points
            .chain(self.boulders.iter().flat_map(Boulder::compute_bounds))
            .chain(self.path.iter().skip(self.headwall_step).map(|position| position.xz()))
            .fold([self.centre.xz(); 2], |[min, max], point| [min.min(point), max.max(point)])
    }
}
