//! The settings of one image of a scene.

use glam::Vec3;

use super::{Camera, LightingSetup, camera::Projection};
use crate::{Error, Result};

/// How the cave is seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum View {
    /// From a passage.
    #[default]
    Inside,
    /// From outside, with the near walls left out.
    Cutaway,
    /// A survey from above, with a scale bar.
    Plan,
    /// A survey from the side, with a scale bar.
    Profile,
    /// The field on one plane.
    Slice,
}

impl View {
    /// Whether the projection is orthographic.
    pub(crate) fn is_parallel(self) -> bool {
        !matches!(self, Self::Inside | Self::Cutaway)
    }
}

/// How the rock is lit and coloured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Look {
    /// Full materials, by a headlamp and placed lights.
    #[default]
    Photo,
    /// Full materials, by the headlamp alone.
    Headlamp,
    /// The untextured mesh in one colour, under raking light.
    Clay,
}

/// What is shown on the walls or over them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Overlay {
    /// Nothing.
    #[default]
    None,
    /// A colour for each group of triangles.
    Groups,
    /// The stations and legs.
    Network,
    /// The speed of the water on the walls, and arrows downstream.
    Flow,
    /// The walker's routes and climbs, floor that it cannot reach, and traps.
    Walk,
    /// The heat of the floor, from blue to red, and each pack's spot.
    Heat,
    /// A colour for each zone, and each pack's spot.
    Zones,
    /// A colour for each territory, and each pack's spot.
    Territories,
    /// Each monster, coloured by its species.
    Packs,
    /// Where one process moved the walls. It needs a scene made `with_effect`.
    #[cfg_attr(feature = "cli", value(skip))]
    Effect,
}

impl Overlay {
    /// The overlays that show a population.
    pub(crate) const POPULATION_OVERLAYS: [Self; 4] =
        [Self::Heat, Self::Zones, Self::Territories, Self::Packs];

    /// Whether the overlay requires the walk analysis.
    pub(crate) fn needs_walk(self) -> bool {
        self == Self::Walk || Self::POPULATION_OVERLAYS.contains(&self)
    }
}

/// An axis of the box.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Axis {
    /// East.
    X,
    /// Up.
    #[default]
    Y,
    /// South.
    Z,
}

impl Axis {
    pub(crate) fn direction(self) -> Vec3 {
        Vec3::AXES[self as usize]
    }
}

/// One picture's settings. [`Scene::shot`](super::Scene::shot) makes one, whose fields can then be changed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shot {
    /// The kind of view. A slice is the plane through the camera's target, normal to the axis nearest its direction.
    pub view: View,
    /// The camera.
    pub camera: Camera,
    /// The positions of the lights and the figure.
    pub lighting: LightingSetup,
    /// How the rock is lit and coloured.
    pub look: Look,
    /// The overlay.
    pub overlay: Overlay,
    /// Whether to show a caver 1.8 m tall for scale, if the view has a valid position for one.
    pub figure: bool,
    /// Exposure compensation in stops, from -4 to 4.
    pub exposure: f32,
    /// A number drawn in the top left corner, such as the seed.
    pub label: Option<u32>,
    /// Whether a plan or a profile shows the names of the pins.
    pub names: bool,
}

impl Shot {
    /// Returns the shot with the camera, the lights and the figure translated by `offset`.
    #[cfg(any(test, feature = "viewer"))]
    pub(crate) fn translate(self, offset: Vec3) -> Self {
        Self { camera: self.camera.translate(offset), lighting: self.lighting.translate(offset), ..self }
    }

    pub(super) fn validate(&self) -> Result<()> {
        if !(-4.0..=4.0).contains(&self.exposure) {
            return Err(Error::invalid_value("exposure", self.exposure, "a number from -4 to 4 stops"));
        }
        self.camera.validate()
    }

    pub(super) fn to_projection(self, [width, height]: [u32; 2]) -> Projection {
        self.camera.to_projection(width as f32 / height as f32, self.view.is_parallel())
    }

    /// Whether the lights of the cave shade the materials.
    pub(super) fn is_lit(&self) -> bool {
        self.view == View::Inside && !self.uses_flat_colors()
    }

    /// Whether the walls use flat colours instead of materials.
    pub(super) fn uses_flat_colors(&self) -> bool {
        self.look == Look::Clay
            || !(matches!(self.overlay, Overlay::None | Overlay::Network) || self.overlay.needs_walk())
    }
}
