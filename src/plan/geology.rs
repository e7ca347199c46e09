//! The host rock: dipping beds and joint sets. Routing and every process share this model.

use std::{f32::consts::FRAC_PI_2, ops::Range};

use glam::{DVec3, Vec3};

use crate::{
    Recipe,
    field::strata::JOINT_PERIOD,
    math::{
        random::{Random, angle_to_direction},
        streams,
    },
};

/// The sequence of beds repeats after this many metres.
pub(crate) const BED_PERIOD: f32 = 128.0;
pub(crate) const MAX_JOINT_SETS: usize = 4;

/// The maximum angle between the dip direction and the drainage direction, in radians.
const MAX_DIP_DEVIATION: f32 = 0.9;
/// Bed thickness in soft and hard packages, relative to `bedding.thickness`, and the spread of its logarithm.
const SOFT_BED_THICKNESS: f32 = 0.6;
const HARD_BED_THICKNESS: f32 = 1.25;
const BED_THICKNESS_SPREAD: f32 = 0.45;
/// The minimum thickness of the last bed of a period, in metres.
const MIN_TOP_BED_THICKNESS: f32 = 0.2;
const MAX_BEDS_PER_PACKAGE: usize = 3;
const MIN_SOFT_PACKAGE_SOFTNESS: f32 = 0.55;
const MAX_HARD_PACKAGE_SOFTNESS: f32 = 0.15;
/// The minimum softness of a bed, relative to its package.
const MIN_RELATIVE_SOFTNESS: f32 = 0.8;
/// The probability that a hard package has stylolites.
const STYLOLITE_PROBABILITY: f32 = 0.35;

/// Horizons per bed period. A box lower than `LOW_BOX_HEIGHT` metres has more.
const HORIZON_COUNT: usize = 28;
const LOW_BOX_HORIZON_COUNT: usize = 42;
const LOW_BOX_HEIGHT: f32 = 20.0;
/// The maximum offset of a horizon from even spacing, in metres.
const MAX_HORIZON_OFFSET: f32 = 0.6;

/// The aperture scale and the relative spacing of each joint set.
const JOINT_SET_APERTURES: [f32; MAX_JOINT_SETS] = [1.0, 0.85, 0.6, 0.5];
const JOINT_SET_SPACINGS: [f32; MAX_JOINT_SETS] = [1.0, 1.0, 1.5, 1.7];
/// The range of the angle between the first set's strike and the long axis of the box, in radians.
const MIN_JOINT_SKEW: f32 = 0.15;
const MAX_JOINT_SKEW: f32 = 0.55;
/// The maximum deviation of the two main sets from perpendicular, and of any set from vertical, in radians.
const MAX_JOINT_ANGLE_DEVIATION: f32 = 0.3;
const MAX_JOINT_TILT: f32 = 0.07;
const MIN_APERTURE: f32 = 0.1;

/// A bed, and the contact at its base.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bed {
    /// The offset of the contact along the bed normal, in metres.
    pub base: f32,
    /// How readily the contact opens, from 0 to 1.
    pub weakness: f32,
    /// How readily the bed dissolves, from 0 to 1. It is similar throughout a package of beds.
    pub softness: f32,
    /// Whether the contact is a stylolite.
    pub stylolite: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Joint {
    /// The position within the joint's interval of the set's spacing, from 0.3 to 0.7.
    pub offset_fraction: f32,
    /// From 0 (tight) to 1 (open).
    pub aperture: f32,
}

/// Parallel joints, one in each interval of `spacing` along `normal`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct JointSet {
    pub normal: Vec3,
    /// In metres.
    pub spacing: f32,
    pub joints: [Joint; JOINT_PERIOD as usize],
    /// The offset of the centre of the box along `normal`, in metres, modulo the period.
    origin_offset: f32,
}

impl JointSet {
    fn generate(recipe: &Recipe, set_index: usize, azimuth: f32, random: &mut Random) -> Self {
        let max_aperture =
            if set_index < recipe.joints.sets as usize { JOINT_SET_APERTURES[set_index] } else { 0.0 };
        Self {
            normal: (angle_to_direction(azimuth) + Vec3::Y * random.sample_symmetric(MAX_JOINT_TILT))
                .normalize(),
            spacing: recipe.joints.spacing * JOINT_SET_SPACINGS[set_index],
            joints: std::array::from_fn(|_| Joint {
                offset_fraction: random.sample_range(0.3, 0.7),
                aperture: max_aperture * random.sample_range(MIN_APERTURE, 1.0),
            }),
            origin_offset: 0.0,
        }
    }

    pub fn joint(&self, index: i32) -> Joint {
        self.joints[index.rem_euclid(JOINT_PERIOD as i32) as usize]
    }

    /// The offset of joint `index` along the normal, in metres.
    pub fn offset(&self, index: i32) -> f32 {
        (index as f32 + self.joint(index).offset_fraction) * self.spacing - self.origin_offset
    }

    /// The index of the joint whose interval contains `point`.
    pub fn index_at(&self, point: Vec3) -> i32 {
        ((point.dot(self.normal) + self.origin_offset) / self.spacing).floor() as i32
    }

    /// The signed distance in metres from `point` to the joint of [`Self::index_at`], and that joint's aperture.
    pub fn find_nearest(&self, point: Vec3) -> (f32, f32) {
        let index = self.index_at(point);
        (self.offset(index) - point.dot(self.normal), self.joint(index).aperture)
    }

    /// The horizontal direction along the joints.
    pub fn strike(&self) -> Vec3 {
        self.normal.cross(Vec3::Y).normalize()
    }
}

/// A contact along which passages develop.
pub(super) struct Horizon {
    /// The offset along the bed normal, in metres.
    pub offset: f32,
    pub weakness: f32,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Geology {
    /// The axis of the box along which water drains, pointing to the spring.
    pub drainage: Vec3,
    pub bed_normal: Vec3,
    /// One period of beds, lowest first.
    pub beds: Vec<Bed>,
    /// The indices in `beds` of the horizons, which are a few metres apart.
    horizon_beds: Vec<usize>,
    /// Widest aperture first. Sets beyond the recipe's `joints.sets` have zero aperture.
    pub joint_sets: [JointSet; MAX_JOINT_SETS],
    /// The offset of the centre of the box along `bed_normal`, in metres, modulo the period.
    origin_offset: f32,
}

impl Geology {
    pub fn new(recipe: &Recipe) -> Self {
        Self::with_drainage(recipe, None)
    }

    /// Water drains along the axis of the box that is nearest to `direction`. With `None`, along the long axis.
    pub fn with_drainage(recipe: &Recipe, direction: Option<Vec3>) -> Self {
        let mut random = Random::new(recipe.seed, streams::STRUCTURE);
        let long_azimuth = if recipe.size[0] >= recipe.size[2] { 0.0 } else { FRAC_PI_2 };
        let default_azimuth = long_azimuth + FRAC_PI_2 * (1.0 + random.sample_sign());
        let drainage_azimuth = direction.map_or(default_azimuth, |direction| {
            (libm::atan2f(direction.z, direction.x) / FRAC_PI_2).round() * FRAC_PI_2
        });
        let dip = recipe.bedding.dip.to_radians();
        let bed_normal = Vec3::Y * libm::cosf(dip)
            + angle_to_direction(drainage_azimuth + random.sample_symmetric(MAX_DIP_DEVIATION))
                * libm::sinf(dip);

        let first_azimuth = long_azimuth
            + FRAC_PI_2
            + random.sample_sign() * random.sample_range(MIN_JOINT_SKEW, MAX_JOINT_SKEW);
        let main_angle = FRAC_PI_2 + random.sample_symmetric(MAX_JOINT_ANGLE_DEVIATION);
        let set_angles = [0.0, main_angle, main_angle / 2.0, main_angle / 2.0 + FRAC_PI_2];
        let joint_sets = std::array::from_fn(|index| {
            JointSet::generate(recipe, index, first_azimuth + set_angles[index], &mut random)
        });

        let mut beds = generate_beds(recipe);
        let horizon_count =
            if recipe.size[1] < LOW_BOX_HEIGHT { LOW_BOX_HORIZON_COUNT } else { HORIZON_COUNT };
        let horizon_beds = (0..horizon_count)
            .map(|level| open_horizon(&mut beds, (level as f32 + 0.5) * BED_PERIOD / horizon_count as f32))
            .collect();
        Self {
            drainage: angle_to_direction(drainage_azimuth).round(),
            bed_normal,
            beds,
            horizon_beds,
            joint_sets,
            origin_offset: 0.0,
        }
    }

    /// The same rock in a box whose centre is at `origin`, in metres.
    pub fn with_origin(mut self, origin: DVec3) -> Self {
        let project = |normal: Vec3, period: f64| origin.dot(normal.as_dvec3()).rem_euclid(period) as f32;
        self.origin_offset = project(self.bed_normal, BED_PERIOD.into());
        for set in &mut self.joint_sets {
            set.origin_offset = project(set.normal, f64::from(set.spacing) * f64::from(JOINT_PERIOD));
        }
        self
    }

    /// The intersection, at the height of `point`, of the nearest joints of the two main sets, and their smaller aperture.
    pub fn find_joint_intersection(&self, point: Vec3) -> (Vec3, f32) {
        let [first, second, ..] = &self.joint_sets;
        let (first_distance, first_aperture) = first.find_nearest(point);
        let second_index = second.index_at(point);
        let on_first = point + second.strike() * first_distance / second.strike().dot(first.normal);
        let second_distance = second.offset(second_index) - on_first.dot(second.normal);
        let intersection = on_first + first.strike() * second_distance / first.strike().dot(second.normal);
        (intersection, first_aperture.min(second.joint(second_index).aperture))
    }

    /// The offset of the weakest contact within `offsets` along the bed normal, if there is one.
    pub fn find_weakest_contact(&self, offsets: Range<f32>) -> Option<f32> {
        let offsets = offsets.start + self.origin_offset..offsets.end + self.origin_offset;
        let period_start = (offsets.start / BED_PERIOD).floor() * BED_PERIOD;
        let first = self.beds.partition_point(|bed| bed.base + period_start < offsets.start);
        (first..)
            .map(|index| {
                let bed = self.beds[index % self.beds.len()];
                (bed.base + period_start + (index / self.beds.len()) as f32 * BED_PERIOD, bed.weakness)
            })
            .take_while(|&(offset, _)| offset < offsets.end)
            .max_by(|(_, a), (_, b)| a.total_cmp(b))
            .map(|(offset, _)| offset - self.origin_offset)
    }

    /// The mean distance between horizons, in metres.
    pub(super) fn horizon_spacing(&self) -> f32 {
        BED_PERIOD / self.horizon_beds.len() as f32
    }

    /// Horizon `level`. Level 0 is near the centre of the box.
    pub(super) fn get_horizon(&self, level: i32) -> Horizon {
        let count = self.horizon_beds.len() as i32;
        let level = level + (self.origin_offset / self.horizon_spacing()).round() as i32;
        let bed = self.beds[self.horizon_beds[level.rem_euclid(count) as usize]];
        Horizon {
            offset: bed.base + level.div_euclid(count) as f32 * BED_PERIOD - self.origin_offset,
            weakness: bed.weakness,
        }
    }
}

/// Generates one period of alternating packages: soft and thinly bedded, then hard and massive.
fn generate_beds(recipe: &Recipe) -> Vec<Bed> {
    let mut random = Random::new(recipe.seed, streams::BEDS);
    let mut beds: Vec<Bed> = Vec::new();
    let mut base = 0.0;
    let mut is_soft = random.sample_bernoulli(0.5);
    while base < BED_PERIOD - recipe.bedding.thickness {
        is_soft = !is_soft;
        let relative_thickness = if is_soft { SOFT_BED_THICKNESS } else { HARD_BED_THICKNESS };
        let package_softness = if is_soft {
            random.sample_range(MIN_SOFT_PACKAGE_SOFTNESS, 1.0)
        } else {
            random.sample_range(0.0, MAX_HARD_PACKAGE_SOFTNESS)
        };
        let stylolite = !is_soft && random.sample_bernoulli(STYLOLITE_PROBABILITY);
        for _ in 0..=random.sample_index(MAX_BEDS_PER_PACKAGE) {
            let sample = random.sample_range(0.0, 1.0);
            let softness = package_softness * random.sample_range(MIN_RELATIVE_SOFTNESS, 1.0);
            beds.push(Bed { base, weakness: sample * sample, softness, stylolite });
            base += recipe.bedding.thickness
                * relative_thickness
                * random.sample_log_normal(BED_THICKNESS_SPREAD);
        }
    }
    beds.retain(|bed| bed.base < BED_PERIOD - MIN_TOP_BED_THICKNESS);
    beds
}

/// Weakens the contact nearest to `offset`, or splits a bed there if no contact is near, and returns its index.
fn open_horizon(beds: &mut Vec<Bed>, offset: f32) -> usize {
    let above = beds.partition_point(|bed| bed.base <= offset);
    let distance_to = |index: usize| beds.get(index).map_or(f32::MAX, |bed| (bed.base - offset).abs());
    let mut index = if distance_to(above) < distance_to(above - 1) { above } else { above - 1 };
    if distance_to(index) > MAX_HORIZON_OFFSET {
        index = above;
        beds.insert(index, Bed { base: offset, ..beds[above - 1] });
    }
    beds[index].weakness = 0.5 + 0.5 * beds[index].weakness;
    index
}
