//! The fracture faces and bed ledges that are cut from a block's prism. The CPU reference of
//! `shaders/common/fracture.wgsl`.

use glam::{UVec4, Vec2, Vec3, Vec3Swizzles, Vec4, Vec4Swizzles};

use super::shape::{FAR_DISTANCE, Shape};
use crate::math::noise::{hash_u32, mix};

shader_constants! {
    /// The number of fractures round a block, and the cosine and sine of the angle between their mean bearings.
    FRACTURE_COUNT: u32 = 5;
    FRACTURE_COSINE: f32 = 0.309_017;
    FRACTURE_SINE: f32 = 0.951_056_5;
    /// The tangent of the maximum deviation from a mean bearing.
    BEARING_JITTER: f32 = 0.45;
    /// The range of the tangent of a fracture's tilt from the axis. A positive tilt chips the top of the block.
    MIN_FRACTURE_TILT: f32 = -0.4;
    MAX_FRACTURE_TILT: f32 = 0.7;
    /// The range of a fracture's distance from the axis at half height, relative to the prism's inscribed ellipse.
    MIN_FRACTURE_RADIUS: f32 = 0.88;
    MAX_FRACTURE_RADIUS: f32 = 1.2;
    /// The mean inset of a ledge, relative to its amplitude. A negative inset cuts little or nothing.
    LEDGE_BIAS: f32 = 0.2;
}

/// A lower bound on the signed distance from `local` to what the cuts leave of `shape`, in metres. Each fracture has a
/// ledge on the opposite side, above which the beds are set back.
///
/// `parameters` has an integer seed (`x`), the heights of two bedding planes above the base (`y`, `z`), and the
/// amplitude of the ledges' insets (`w`), in metres.
pub(super) fn fracture_distance(shape: &Shape, parameters: Vec4, local: Vec3) -> f32 {
    let mut direction = Vec2::new(0.8, 0.6);
    let mut distance = -FAR_DISTANCE;
    for index in 0..FRACTURE_COUNT {
        let bits =
            UVec4::splat(hash_u32(FRACTURE_COUNT * parameters.x as u32 + index)) >> UVec4::new(0, 8, 16, 24);
        let random = (bits & 255).as_vec4() * (1.0 / 255.0);
        let normal = (direction + direction.perp() * (BEARING_JITTER * (2.0 * random.x - 1.0))).normalize();
        let radius = (normal * shape.start_section.xy()).length();
        let tilt = mix(MIN_FRACTURE_TILT, MAX_FRACTURE_TILT, random.y);
        let lateral =
            normal.dot(local.xy()) - radius * mix(MIN_FRACTURE_RADIUS, MAX_FRACTURE_RADIUS, random.z);
        let fracture = (lateral + tilt * (local.z - 0.5 * shape.length)) / (1.0 + tilt * tilt).sqrt();
        let bed_height = if index % 2 == 1 { parameters.z } else { parameters.y };
        let inset = parameters.w * (2.0 * random.w - 1.0 + LEDGE_BIAS);
        let ledge = (local.z - bed_height).min(inset - normal.dot(local.xy()) - radius);
        distance = distance.max(fracture.max(ledge));
        direction = Vec2::new(FRACTURE_COSINE, FRACTURE_SINE).rotate(direction);
    }
    distance
}
