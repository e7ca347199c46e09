//! The palette as a function of position. The CPU reference of `shaders/render/local_style.wgsl`.

use glam::Vec3;

use super::palette::{MaterialStyle, Palette, RockPattern};
use crate::{
    math::noise::mix,
    recipe::{Appearance, Area, AreaVolume, PaletteName},
};

/// The palette of a cave, and those of its areas.
#[derive(Clone, Debug, PartialEq)]
pub struct PaletteMap {
    base: Palette,
    /// The areas that have a palette, in order.
    areas: Vec<(AreaVolume, PaletteName)>,
}

impl PaletteMap {
    /// The palette of `appearance`, overridden by each of `areas` that names one.
    pub fn new(appearance: &Appearance, areas: &[Area]) -> Self {
        let areas = areas.iter().filter_map(|area| Some((area.to_volume(), area.palette?)));
        Self { base: appearance.resolve(), areas: areas.collect() }
    }

    /// The same areas, with `base` outside them.
    pub fn with_base(self, base: Palette) -> Self {
        Self { base, ..self }
    }

    /// The palette outside every area.
    pub fn base(&self) -> &Palette {
        &self.base
    }

    /// The palette at `position`, in cave coordinates.
    #[inline]
    pub fn sample(&self, position: impl Into<Vec3>) -> Palette {
        let (position, mut palette) = (position.into(), self.base);
        for &(volume, name) in &self.areas {
            let weight = volume.compute_weight(position);
            if weight > 0.0 {
                palette = mix_palettes(&palette, &Palette::new(name), weight);
            }
        }
        palette
    }

    /// Whether any area changes the palette at `position`.
    pub(crate) fn is_overridden_at(&self, position: Vec3) -> bool {
        self.areas.iter().any(|(volume, _)| volume.compute_weight(position) > 0.0)
    }

    /// The component-wise maximum of `get_color` over the base palette and those of the areas.
    pub(crate) fn find_max_color(&self, get_color: impl Fn(&Palette) -> Vec3) -> Vec3 {
        self.areas
            .iter()
            .map(|&(_, name)| get_color(&Palette::new(name)))
            .fold(get_color(&self.base), Vec3::max)
    }
}

fn mix_palettes(start: &Palette, end: &Palette, fraction: f32) -> Palette {
    let mix_styles = |start: MaterialStyle, end: MaterialStyle| MaterialStyle {
        color: start.color.lerp(end.color, fraction),
        roughness: mix(start.roughness, end.roughness, fraction),
    };
    let mix_patterns = |get_strength: fn(&RockPattern) -> f32| {
        mix(get_strength(&start.pattern), get_strength(&end.pattern), fraction)
    };
    Palette {
        materials: std::array::from_fn(|index| mix_styles(start.materials[index], end.materials[index])),
        dark_bed_tint: start.dark_bed_tint.lerp(end.dark_bed_tint, fraction),
        light_bed_tint: start.light_bed_tint.lerp(end.light_bed_tint, fraction),
        stain_tint: start.stain_tint.lerp(end.stain_tint, fraction),
        seepage_tint: start.seepage_tint.lerp(end.seepage_tint, fraction),
        silt_color: start.silt_color.lerp(end.silt_color, fraction),
        water: mix_styles(start.water, end.water),
        pattern: RockPattern {
            bedding: mix_patterns(|pattern| pattern.bedding),
            weathering: mix_patterns(|pattern| pattern.weathering),
            grain: mix_patterns(|pattern| pattern.grain),
            veins: mix_patterns(|pattern| pattern.veins),
            cross_bedding: mix_patterns(|pattern| pattern.cross_bedding),
            vesicles: mix_patterns(|pattern| pattern.vesicles),
            polish: mix_patterns(|pattern| pattern.polish),
            translucency: mix_patterns(|pattern| pattern.translucency),
        },
    }
}
