//! A palette, and how a recipe overrides it.

use glam::Vec3;

use super::{decode_srgb, encode_srgb};
use crate::{Group, recipe::Appearance};

/// The lower bound on a component of the rock's colour when another colour is divided by it to give a tint.
const MIN_TINT_BASE: f32 = 1e-3;

/// The base colour and roughness of one material.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MaterialStyle {
    /// In linear RGB.
    pub color: Vec3,
    /// Perceptual roughness, from 0 to 1.
    pub roughness: f32,
}

impl MaterialStyle {
    pub(super) const fn new(color: [f32; 3], roughness: f32) -> Self {
        Self { color: Vec3::from_array(color), roughness }
    }

    fn with_overrides(self, color: Option<[u8; 3]>, roughness: Option<f32>) -> Self {
        Self { color: color.map_or(self.color, decode_srgb), roughness: roughness.unwrap_or(self.roughness) }
    }
}

/// The strength of each pattern in the bedrock, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RockPattern {
    /// Partings between beds, and laminae.
    pub bedding: f32,
    /// Etched pits, a flaking crust and moonmilk.
    pub weathering: f32,
    /// Grains of sand.
    pub grain: f32,
    /// Folded bands and thin veins, in the seepage tint.
    pub veins: f32,
    /// Sets of inclined laminae.
    pub cross_bedding: f32,
    /// Gas bubbles.
    pub vesicles: f32,
    /// The specular reflection of dry rock, from that of a porous surface to that of a wet one.
    pub polish: f32,
    /// Subsurface scattering, which also makes cracks and bubbles bright.
    pub translucency: f32,
}

/// Every colour of a cave, in linear RGB. A tint is a factor on the rock's colour.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Palette {
    /// In the order of [`Group::ALL`].
    pub materials: [MaterialStyle; 5],
    /// The tint of the darkest beds.
    pub dark_bed_tint: Vec3,
    /// The tint of the lightest beds.
    pub light_bed_tint: Vec3,
    /// The tint of a full iron stain.
    pub stain_tint: Vec3,
    /// The tint of the streaks under seeps.
    pub seepage_tint: Vec3,
    /// The film of mud on floors.
    pub silt_color: Vec3,
    /// Deep water.
    pub water: MaterialStyle,
    /// What distinguishes the rock, apart from its colours.
    pub pattern: RockPattern,
}

impl Palette {
    /// The style of `group`.
    pub fn material(&self, group: Group) -> MaterialStyle {
        self.materials[group as usize]
    }

    /// The factor that takes the colour of `source` to that of `group`.
    pub fn compute_tint(&self, source: Group, group: Group) -> Vec3 {
        let get_color = |group: Group| self.material(group).color.max(Vec3::splat(MIN_TINT_BASE));
        get_color(group) / get_color(source)
    }
}

impl Group {
    /// Its base colour in the default palette, in linear RGB.
    pub fn color(self) -> [f32; 3] {
        Appearance::default().resolve().material(self).color.into()
    }

    /// Its perceptual roughness in the default palette, from 0 to 1.
    pub fn roughness(self) -> f32 {
        Appearance::default().resolve().material(self).roughness
    }
}

impl Appearance {
    /// The selected palette, with this table's overrides.
    pub fn resolve(&self) -> Palette {
        let base = Palette::new(self.palette);
        let materials = [
            base.material(Group::Walls).with_overrides(self.walls_color, self.walls_roughness),
            base.material(Group::WetWalls).with_overrides(self.wet_walls_color, self.wet_walls_roughness),
            base.material(Group::Speleothems)
                .with_overrides(self.speleothems_color, self.speleothems_roughness),
            base.material(Group::Breakdown).with_overrides(self.breakdown_color, self.breakdown_roughness),
            base.material(Group::Sediment).with_overrides(self.sediment_color, self.sediment_roughness),
        ];
        let rock_color = materials[Group::Walls as usize].color.max(Vec3::splat(MIN_TINT_BASE));
        let resolve_tint =
            |color: Option<[u8; 3]>, tint: Vec3| color.map_or(tint, |color| decode_srgb(color) / rock_color);
        Palette {
            materials,
            dark_bed_tint: resolve_tint(self.dark_beds_color, base.dark_bed_tint),
            light_bed_tint: resolve_tint(self.light_beds_color, base.light_bed_tint),
            stain_tint: resolve_tint(self.stains_color, base.stain_tint),
            seepage_tint: resolve_tint(self.seepage_color, base.seepage_tint),
            silt_color: self.silt_color.map_or(base.silt_color, decode_srgb),
            water: base.water.with_overrides(self.water_color, self.water_roughness),
            pattern: base.pattern,
        }
    }

    /// This table with the palette's value in every colour and roughness that it does not override.
    pub fn to_explicit(&self) -> Self {
        let palette = self.resolve();
        let [walls, wet_walls, speleothems, breakdown, sediment] = palette.materials;
        let encode = |color: Vec3| Some(encode_srgb(color));
        Self {
            walls_color: encode(walls.color),
            walls_roughness: Some(walls.roughness),
            wet_walls_color: encode(wet_walls.color),
            wet_walls_roughness: Some(wet_walls.roughness),
            speleothems_color: encode(speleothems.color),
            speleothems_roughness: Some(speleothems.roughness),
            breakdown_color: encode(breakdown.color),
            breakdown_roughness: Some(breakdown.roughness),
            sediment_color: encode(sediment.color),
            sediment_roughness: Some(sediment.roughness),
            dark_beds_color: self.dark_beds_color.or(encode(walls.color * palette.dark_bed_tint)),
            light_beds_color: self.light_beds_color.or(encode(walls.color * palette.light_bed_tint)),
            stains_color: self.stains_color.or(encode(walls.color * palette.stain_tint)),
            seepage_color: self.seepage_color.or(encode(walls.color * palette.seepage_tint)),
            silt_color: encode(palette.silt_color),
            water_color: encode(palette.water.color),
            water_roughness: Some(palette.water.roughness),
            ..self.clone()
        }
    }
}
