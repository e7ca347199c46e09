//! `[[areas]]`: soft-edged boxes and spheres that override process strengths, water and the palette.

use std::collections::BTreeMap;

use glam::Vec3;

use super::{appearance::PaletteName, value::Choice};
use crate::math::noise::{mix, smooth_step};

/// The maximum number of areas in a recipe.
pub const MAX_AREAS: usize = 64;
/// The lower clamp of an area's `softness`, in metres. It keeps the weight continuous.
const MIN_SOFTNESS: f32 = 0.05;

/// The tables whose `strength` an area can override. Detachment is not one, because connectivity is not local.
pub(crate) const STRENGTH_NAMES: &[&str] = &[
    "relief",
    "microstructure",
    "bedding",
    "lithology",
    "joints",
    "pockets",
    "boxwork",
    "scallops",
    "undercut",
    "incision",
    "water_table",
    "mixing",
    "cupolas",
    "feeders",
    "armoring",
    "mass_transfer",
    "abrasion",
    "plucking",
    "constriction",
    "knickpoints",
    "karren",
    "potholes",
    "condensation",
    "facets",
    "biogenic",
    "retreat",
    "breakdown",
    "block_scour",
    "sediment",
    "paragenesis",
    "dripstones",
    "flowstone",
    "rimstone",
    "curtains",
    "wetness",
    "water",
];

choice! {
    /// The shape of an area.
    AreaShape {
        /// An axis-aligned box of `size`.
        Box = "box",
        /// A sphere of `radius`.
        Sphere = "sphere",
    }
}

choice! {
    /// The water in an area.
    AreaWater {
        /// That of the cave round it.
        Inherit = "inherit",
        /// None: the strengths of `water` and `wetness` are 0.
        Dry = "dry",
        /// Every floor holds pools: those strengths and `water.pools` are 1.
        Wet = "wet",
    }
}

/// A palette, or `None` for that of the cave round the area.
type AreaPalette = Option<PaletteName>;

impl Choice for AreaPalette {
    const ALL: &[Self] = &{
        let mut choices = [None; PaletteName::ALL.len() + 1];
        let mut index = 1;
        while index < choices.len() {
            choices[index] = Some(PaletteName::ALL[index - 1]);
            index += 1;
        }
        choices
    };
    const NAMES: &[&str] = &{
        let mut names = ["inherit"; PaletteName::NAMES.len() + 1];
        names.split_at_mut(1).1.copy_from_slice(PaletteName::NAMES);
        names
    };

    fn index(self) -> usize {
        self.map_or(0, |name| name as usize + 1)
    }
}

item! {
    /// A box or a sphere in which some of the recipe is overridden.
    Area {
        /// Its name, which has no effect on the cave.
        name: String = String::new();
        /// Its shape.
        shape: AreaShape = AreaShape::Box;
        /// Its centre.
        position: Point = [0.0; 3], [-8192.0, 8192.0] "m";
        /// The sides of a box.
        size: Size = [12.0, 8.0, 12.0], [0.5, 2048.0] "m";
        /// The radius of a sphere.
        radius: f32 = 6.0, [0.25, 1024.0] "m";
        /// The distance outside the shape over which its overrides fade out.
        softness: f32 = 2.0, [0.0, 64.0] "m";
        /// The `strength` of each process that it overrides, as in `{ dripstones = 1, scallops = 0 }`.
        strengths: Strengths = BTreeMap::new(), [0.0, 1.0];
        /// `dry` has no water and no wet rock; in `wet`, every floor holds pools. `strengths` takes precedence.
        water: AreaWater = AreaWater::Inherit;
        /// The kind of rock, with the palette's own colours.
        palette: AreaPalette = None;
    }
}

impl Area {
    /// How fully the area applies at `position`: 1 inside its shape, and 0 from `softness` metres outside it.
    pub fn compute_weight(&self, position: Vec3) -> f32 {
        self.to_volume().compute_weight(position)
    }

    pub(crate) fn to_volume(&self) -> AreaVolume {
        let (half_size, radius) = match self.shape {
            AreaShape::Box => (Vec3::from(self.size) / 2.0, 0.0),
            AreaShape::Sphere => (Vec3::ZERO, self.radius),
        };
        AreaVolume {
            centre: self.position.into(),
            softness: self.softness.max(MIN_SOFTNESS),
            half_size,
            radius,
        }
    }

    /// Its override of the `strength` of the table `name`.
    pub(crate) fn find_strength(&self, name: &str) -> Option<f32> {
        let water_strength = match self.water {
            AreaWater::Dry | AreaWater::Wet if matches!(name, "water" | "wetness") => {
                Some(f32::from(self.water == AreaWater::Wet))
            }
            _ => None,
        };
        self.strengths.get(name).copied().or(water_strength)
    }
}

/// An area's shape, as a rounded box. The CPU reference of `shaders/common/area_volume.wgsl`. Lengths are in metres.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct AreaVolume {
    centre: Vec3,
    softness: f32,
    half_size: Vec3,
    radius: f32,
}

impl AreaVolume {
    pub fn compute_weight(&self, position: Vec3) -> f32 {
        let distance =
            ((position - self.centre).abs() - self.half_size).max(Vec3::ZERO).length() - self.radius;
        (1.0 - smooth_step(0.0, self.softness, distance)).max(0.0)
    }
}

/// A number of the recipe at `position`: `global_value`, blended in order with each override that `find_override` returns.
pub(crate) fn blend_overrides(
    areas: &[Area],
    position: Vec3,
    global_value: f32,
    find_override: impl Fn(&Area) -> Option<f32>,
) -> f32 {
    areas.iter().fold(global_value, |value, area| match area.compute_weight(position) {
        0.0 => value,
        weight => find_override(area).map_or(value, |target| mix(value, target, weight)),
    })
}

/// The `strength` of the table `name` at `position`, given that of the recipe.
pub(crate) fn sample_strength(areas: &[Area], name: &str, global_strength: f32, position: Vec3) -> f32 {
    blend_overrides(areas, position, global_strength, |area| area.find_strength(name))
}

/// The greatest value of [`sample_strength`] at any position.
pub(crate) fn find_max_strength(areas: &[Area], name: &str, global_strength: f32) -> f32 {
    areas.iter().filter_map(|area| area.find_strength(name)).fold(global_strength, f32::max)
}

/// Whether any of `areas` overrides the `strength` of the table `name`.
pub(crate) fn is_strength_overridden(areas: &[Area], name: &str) -> bool {
    areas.iter().any(|area| area.find_strength(name).is_some())
}
