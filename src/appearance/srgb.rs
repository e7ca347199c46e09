//! The sRGB transfer function.

use glam::Vec3;

/// Converts an 8-bit sRGB colour to linear RGB.
pub(crate) fn decode_srgb(color: [u8; 3]) -> Vec3 {
    linearize_srgb(Vec3::from(color.map(f32::from)) / 255.0)
}

/// Converts an sRGB colour with components in [0, 1] to linear RGB.
pub(crate) fn linearize_srgb(color: Vec3) -> Vec3 {
    color.map(|value| if value <= 0.04045 { value / 12.92 } else { libm::powf((value + 0.055) / 1.055, 2.4) })
}

/// Converts a linear RGB colour to 8-bit sRGB. Components are clamped to [0, 1].
pub(crate) fn encode_srgb(color: Vec3) -> [u8; 3] {
    color.to_array().map(|value| {
        let encoded =
            if value <= 0.003_130_8 { 12.92 * value } else { 1.055 * libm::powf(value, 1.0 / 2.4) - 0.055 };
        (255.0 * encoded + 0.5) as u8
    })
}
