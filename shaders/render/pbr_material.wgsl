// The material in the terms of a stock metallic-roughness model, for baking and for other renderers.

#import render/local_style
#import render/material
#import render/material_base
#import render/math
#import render/surface

struct PbrMaterial {
    color: vec3f,
    roughness: f32,
    normal: vec3f,
    translucency: f32,
}

// A stock model cannot weaken the specular reflection of dry rock, as our lighting does. This factor spreads it instead.
const DRY_ROUGHNESS_GAIN = 1.4;

// The arguments are the interpolated fields of a vertex, and the side of a pixel in metres.
fn shade_surface(
    position: vec3f,
    normal: vec3f,
    flow: vec4f,
    attributes: vec4f,
    weights: vec4f,
    footprint: f32,
) -> PbrMaterial {
    var surface: Surface;
    surface.position = position;
    surface.normal = safe_normalize(normal);
    surface.footprint = footprint;
    surface.flow = flow.xyz;
    surface.log_speed = ATTRIBUTE_LOG_SPEED_RANGE * flow.w;
    surface.attributes = attributes;
    surface.weights = weights;
    surface.style = sample_style(position);
    let material = evaluate_cave_material(surface, sample_noise_octaves(surface));
    // Micro-occlusion darkens direct light too, which an occlusion map does not.
    let roughness = saturate(material.roughness * mix(DRY_ROUGHNESS_GAIN, 1.0, material.wetness));
    return PbrMaterial(material.color * material.cavity, roughness, material.normal, material.translucency);
}
