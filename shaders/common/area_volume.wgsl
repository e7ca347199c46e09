// The shape of one of the recipe's areas, as a rounded box. Its CPU reference is `src/recipe/areas.rs`.

#import common/noise

// Lengths are in metres.
struct AreaVolume {
    centre: vec3f,
    softness: f32,
    half_size: vec3f,
    radius: f32,
}

// 1 inside the shape, and 0 from `softness` outside it.
fn compute_area_weight(volume: AreaVolume, position: vec3f) -> f32 {
    let distance = length(max(abs(position - volume.centre) - volume.half_size, vec3(0.0))) - volume.radius;
    return max(1.0 - smooth_step(0.0, volume.softness, distance), 0.0);
}
