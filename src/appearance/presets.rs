//! The values of the named palettes.

use glam::Vec3;

use super::palette::{MaterialStyle, Palette, RockPattern};
use crate::recipe::PaletteName;

impl Palette {
    /// The palette called `name`, with no overrides.
    pub const fn new(name: PaletteName) -> Self {
        match name {
            PaletteName::Limestone => LIMESTONE,
            PaletteName::Marble => MARBLE,
            PaletteName::Sandstone => SANDSTONE,
            PaletteName::Basalt => BASALT,
            PaletteName::Ice => ICE,
        }
    }
}

const LIMESTONE: Palette = Palette {
    materials: [
        MaterialStyle::new([0.42, 0.36, 0.28], 0.7),
        MaterialStyle::new([0.22, 0.18, 0.14], 0.28),
        MaterialStyle::new([0.7, 0.64, 0.52], 0.3),
        MaterialStyle::new([0.33, 0.3, 0.25], 0.85),
        MaterialStyle::new([0.15, 0.098, 0.058], 0.9),
    ],
    dark_bed_tint: Vec3::new(0.58, 0.63, 0.73),
    light_bed_tint: Vec3::new(1.2, 1.16, 1.06),
    stain_tint: Vec3::new(1.12, 0.72, 0.4),
    seepage_tint: Vec3::new(0.34, 0.33, 0.35),
    silt_color: Vec3::new(0.2, 0.135, 0.08),
    water: MaterialStyle::new([0.012, 0.06, 0.062], 0.05),
    pattern: RockPattern {
        bedding: 1.0,
        weathering: 1.0,
        grain: 0.0,
        veins: 0.0,
        cross_bedding: 0.0,
        vesicles: 0.0,
        polish: 0.0,
        translucency: 0.0,
    },
};

const MARBLE: Palette = Palette {
    materials: [
        MaterialStyle::new([0.62, 0.63, 0.64], 0.42),
        MaterialStyle::new([0.48, 0.5, 0.52], 0.2),
        MaterialStyle::new([0.86, 0.84, 0.8], 0.3),
        MaterialStyle::new([0.58, 0.57, 0.55], 0.6),
        MaterialStyle::new([0.17, 0.155, 0.135], 0.9),
    ],
    dark_bed_tint: Vec3::new(0.8, 0.84, 0.9),
    light_bed_tint: Vec3::new(1.25, 1.25, 1.24),
    stain_tint: Vec3::new(1.04, 0.96, 0.85),
    seepage_tint: Vec3::new(0.24, 0.27, 0.32),
    silt_color: Vec3::new(0.4, 0.385, 0.35),
    water: MaterialStyle::new([0.01, 0.08, 0.1], 0.05),
    pattern: RockPattern {
        bedding: 0.15,
        weathering: 0.15,
        grain: 0.0,
        veins: 1.0,
        cross_bedding: 0.0,
        vesicles: 0.0,
        polish: 0.6,
        translucency: 0.25,
    },
};

const SANDSTONE: Palette = Palette {
    materials: [
        MaterialStyle::new([0.48, 0.24, 0.12], 1.0),
        MaterialStyle::new([0.28, 0.13, 0.06], 0.5),
        MaterialStyle::new([0.7, 0.56, 0.4], 0.6),
        MaterialStyle::new([0.45, 0.24, 0.125], 1.0),
        MaterialStyle::new([0.42, 0.25, 0.13], 1.0),
    ],
    dark_bed_tint: Vec3::new(0.72, 0.55, 0.5),
    light_bed_tint: Vec3::new(1.25, 1.45, 1.6),
    stain_tint: Vec3::new(1.05, 0.7, 0.5),
    seepage_tint: Vec3::new(0.4, 0.36, 0.4),
    silt_color: Vec3::new(0.45, 0.28, 0.15),
    water: MaterialStyle::new([0.022, 0.036, 0.024], 0.05),
    pattern: RockPattern {
        bedding: 1.0,
        weathering: 0.2,
        grain: 1.0,
        veins: 0.0,
        cross_bedding: 1.0,
        vesicles: 0.0,
        polish: 0.0,
        translucency: 0.0,
    },
};

const BASALT: Palette = Palette {
    materials: [
        MaterialStyle::new([0.085, 0.083, 0.085], 0.6),
        MaterialStyle::new([0.045, 0.045, 0.048], 0.3),
        MaterialStyle::new([0.12, 0.11, 0.11], 0.35),
        MaterialStyle::new([0.07, 0.068, 0.07], 0.9),
        MaterialStyle::new([0.06, 0.05, 0.042], 0.95),
    ],
    dark_bed_tint: Vec3::new(0.7, 0.72, 0.78),
    light_bed_tint: Vec3::new(1.3, 1.25, 1.2),
    stain_tint: Vec3::new(1.45, 1.0, 0.8),
    seepage_tint: Vec3::new(0.5, 0.5, 0.52),
    silt_color: Vec3::new(0.1, 0.085, 0.07),
    water: MaterialStyle::new([0.008, 0.03, 0.035], 0.05),
    pattern: RockPattern {
        bedding: 0.2,
        weathering: 0.7,
        grain: 0.3,
        veins: 0.0,
        cross_bedding: 0.0,
        vesicles: 1.0,
        polish: 0.0,
        translucency: 0.0,
    },
};

const ICE: Palette = Palette {
    materials: [
        MaterialStyle::new([0.34, 0.58, 0.78], 0.22),
        MaterialStyle::new([0.24, 0.5, 0.72], 0.12),
        MaterialStyle::new([0.66, 0.88, 1.0], 0.15),
        MaterialStyle::new([0.46, 0.68, 0.82], 0.35),
        MaterialStyle::new([0.78, 0.87, 0.96], 0.8),
    ],
    dark_bed_tint: Vec3::new(0.66, 0.86, 1.0),
    light_bed_tint: Vec3::new(1.4, 1.2, 1.08),
    stain_tint: Vec3::new(0.78, 0.96, 1.08),
    seepage_tint: Vec3::new(0.5, 0.72, 0.9),
    silt_color: Vec3::new(0.74, 0.86, 0.96),
    water: MaterialStyle::new([0.01, 0.08, 0.15], 0.05),
    pattern: RockPattern {
        bedding: 0.3,
        weathering: 0.05,
        grain: 0.0,
        veins: 0.2,
        cross_bedding: 0.0,
        vesicles: 0.4,
        polish: 1.0,
        translucency: 1.0,
    },
};
