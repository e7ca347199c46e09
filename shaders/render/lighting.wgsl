// Inside views: direct light with shadow maps, approximate indirect light, and fog.

#import common/noise
#import constants/render
#import render/flat_color
#import render/frame
#import render/gbuffer
#import render/material
#import render/patterns
#import render/rock

@group(0) @binding(5) var shadow_maps: texture_depth_2d_array;
@group(0) @binding(6) var shadow_sampler: sampler_comparison;

// The fog's extinction coefficient, per metre.
const FOG_EXTINCTION: f32 = 0.012;
const FOG_COLOR: vec3f = vec3(0.62, 0.80, 1.0);
// Indirect light, as a fraction of the direct light on the walls around a light.
const INDIRECT_ALBEDO = 0.085;
// The light that a translucent material scatters into its shadows, as the same fraction.
const SUBSURFACE_GLOW = 0.09;
const MAX_SPECULAR: f32 = 6.0;
// Ambient occlusion radii, in metres.
const OCCLUSION_RADIUS: f32 = 1.1;
const CLAY_OCCLUSION_RADIUS: f32 = 0.8;

// `light_space` is in metres from the light, with z along the map's axis. `filter_offset` is in texels.
fn sample_shadow_map(layer: u32, light_space: vec3f, tan_half_fov: f32, filter_offset: vec2f) -> f32 {
    let view_depth = max(light_space.z, NEAR);
    let uv = light_space.xy / (view_depth * tan_half_fov) * vec2(0.5, -0.5) + 0.5
        + filter_offset / f32(SHADOW_MAP_SIZE);
    return textureSampleCompareLevel(shadow_maps, shadow_sampler, uv, layer, NEAR / view_depth);
}

// The shadow factor of light `index` at `point`. The cube faces match `src/render/shadows.rs`.
fn sample_light_visibility(index: u32, point: vec3f, filter_offset: vec2f) -> f32 {
    let offset = point - frame.lights[index].position;
    if index == 0u {
        return sample_shadow_map(0u, offset * mat3x3(frame.right, frame.up, frame.forward), HEADLAMP_TAN_HALF_FOV,
            filter_offset);
    }
    let size = abs(offset);
    let axis = select(select(2u, 1u, size.y >= size.z), 0u, size.x >= max(size.y, size.z));
    let light_space = select(select(offset, offset.zxy, axis == 1u), offset.yzx, axis == 0u);
    let layer = 6u * index - 5u + 2u * axis + u32(light_space.z < 0.0);
    return sample_shadow_map(layer, vec3(-light_space.x * sign(light_space.z), light_space.y, abs(light_space.z)),
        CUBE_FACE_TAN_HALF_FOV, filter_offset);
}

fn evaluate_beam(light: Light, outward: vec3f) -> f32 {
    let cosine = saturate(dot(outward, light.direction));
    let squared = cosine * cosine;
    return mix(squared * cosine, 1.0, light.spill);
}

// Limits the specular term at grazing view angles.
const MIN_N_DOT_V = 0.05;

// The specular factor of dry rock, and the rate at which the tint of wrapped light fades with the cosine.
const DRY_SPECULAR = 0.3;
const SUBSURFACE_FADE_RATE = 3.0;

// Wrapped diffuse and GGX specular reflection, multiplied by the cosine and by pi.
fn evaluate_brdf(material: Material, to_eye: vec3f, to_light: vec3f) -> vec3f {
    let cosine = dot(material.normal, to_light);
    let n_dot_l = saturate(cosine);
    let n_dot_v = max(dot(material.normal, to_eye), MIN_N_DOT_V);
    let half_vector = safe_normalize(to_eye + to_light);
    let alpha = material.roughness * material.roughness;
    let n_dot_h = saturate(dot(material.normal, half_vector));
    let sqrt_distribution = alpha / (n_dot_h * n_dot_h * (alpha * alpha - 1.0) + 1.0);
    // Hammon's approximation of the height-correlated Smith term.
    let smith_visibility = 0.5 / mix(2.0 * n_dot_l * n_dot_v, n_dot_l + n_dot_v, alpha);
    let grazing = 1.0 - saturate(dot(half_vector, to_eye));
    // Schlick's approximation for a dielectric.
    let fresnel = 0.04 + 0.96 * grazing * grazing * grazing * grazing * grazing;
    // Dry rock is porous, which weakens its specular reflection.
    let specular = min(sqrt_distribution * sqrt_distribution * smith_visibility * fresnel * n_dot_l, MAX_SPECULAR)
        * mix(DRY_SPECULAR, 1.0, material.wetness);
    let wrapped = saturate((cosine + material.translucency) / (1.0 + material.translucency));
    return material.color * wrapped
        * mix(get_subsurface_tint(material), vec3(1.0), saturate(SUBSURFACE_FADE_RATE * n_dot_l)) + specular;
}

// Light that travels under the surface is absorbed for longer, which deepens the material's hue.
fn get_subsurface_tint(material: Material) -> vec3f {
    return normalize_hue(material.color);
}

// Crystals: their size in metres, and the slope of their facets.
const CRYSTAL_SIZE = 0.005;
const CRYSTAL_SLOPE = 1.1;
// A glint's intensity, and its falloff per unit of the cosine between the facet and the half vector.
const GLINT_GAIN = 3.5;
const GLINT_FALLOFF = 1200.0;

// The normal of the crystal facet at a point, and the intensity of its glint.
fn sample_crystal_facet(surface: Surface, material: Material) -> vec4f {
    let point = rotate_to_lattice(to_pattern_space(surface.position, vec3(1.0 / CRYSTAL_SIZE)));
    let slope = CRYSTAL_SLOPE * hash_to_vector(hash_lattice_point(hash_periodic_point(vec3i(floor(point)))));
    return vec4(perturb_normal(surface.normal, slope),
        GLINT_GAIN * material.sparkle * compute_lod_weight(2.0 * CRYSTAL_SIZE, surface.footprint));
}

fn evaluate_glint(facet: vec4f, to_eye: vec3f, to_light: vec3f) -> f32 {
    return facet.w * saturate(1.0 - GLINT_FALLOFF * (1.0 - dot(facet.xyz, safe_normalize(to_eye + to_light))));
}

// The distance added to an omnidirectional light in metres, and the scattering that remains in shadow.
const SCATTERING_SOFTENING = 2.5;
const SHADOWED_SCATTERING = 0.08;

// Single scattering from light `index` along the view ray: analytic for an unoccluded point light, with shadows
// estimated by equiangular sampling.
fn integrate_scattering(index: u32, surface: Surface, dither: f32) -> vec3f {
    let light = frame.lights[index];
    let closest_t = dot(frame.eye - light.position, surface.to_eye);
    // A light that the figure does not hide has more spill. Its singularity is softened, so that no halo is visible.
    let ray_distance = distance(frame.eye - surface.to_eye * closest_t, light.position)
        + light.spill * SCATTERING_SOFTENING;
    let start_angle = atan(-closest_t / ray_distance);
    let end_angle = atan((distance(frame.eye, surface.position) - closest_t) / ray_distance);
    var visibility_sum = 0.0;
    for (var step = 0; step < 3; step++) {
        let point = frame.eye - surface.to_eye
            * (closest_t + ray_distance * tan(mix(start_angle, end_angle, (f32(step) + dither) / 3.0)));
        visibility_sum += sample_light_visibility(index, point, vec2(0.0))
            * evaluate_beam(light, safe_normalize(point - light.position));
    }
    return light.color * FOG_COLOR * light.scattering * (SHADOWED_SCATTERING + visibility_sum / 3.0)
        * (end_angle - start_angle) / ray_distance;
}

// The shadow filter's radius in texels, and the multiplier that decorrelates it from the angle.
const SHADOW_FILTER_MIN_RADIUS = 0.4;
const SHADOW_FILTER_RADIUS_RANGE = 1.4;
const SHADOW_FILTER_DITHER_SCALE = 5.0;

// Shadow biases: in metres, per metre from the light, in voxels, and in metres towards the light.
const SHADOW_NORMAL_BIAS = 0.015;
const SHADOW_DISTANCE_BIAS = 0.007;
const SHADOW_GRAZING_BIAS = 0.25;
const SHADOW_LIGHT_BIAS = 0.02;

// Direct light: a fraction of LIGHT_RANGE, a factor on the squared clearance, and cosines at the horizon.
const LIGHT_FADE_FRACTION = 0.7;
const DIRECT_SOFTENING = 0.18;
const HORIZON_START = -0.12;
const HORIZON_END = 0.1;

// Indirect light: a factor on the squared clearance, and dimensionless weights.
const INDIRECT_SOFTENING = 2.0;
const INDIRECT_BEAM_WEIGHT = 0.3;
const INDIRECT_SPILL_WEIGHT = 0.7;
const INDIRECT_AMBIENT = 0.9;
const INDIRECT_DIRECTIONAL = 0.6;
const INDIRECT_GAIN = 2.6;

// The fraction of direct light that ambient occlusion leaves, and the fog's brightness relative to the headlamp.
const DIRECT_MIN_VISIBILITY = 0.4;
const FOG_BRIGHTNESS = 0.03;

fn compute_radiance(pixel: vec2f, surface: Surface, material: Material) -> vec3f {
    let dither = sample_dither(pixel);
    let ambient_visibility = compute_ambient_visibility(pixel, surface, OCCLUSION_RADIUS);
    let filter_offset = vec2(cos(2.0 * PI * dither), sin(2.0 * PI * dither))
        * (SHADOW_FILTER_MIN_RADIUS + SHADOW_FILTER_RADIUS_RANGE * fract(SHADOW_FILTER_DITHER_SCALE * dither));
    let facet = sample_crystal_facet(surface, material);
    var direct = vec3(0.0);
    var indirect = vec3(0.0);
    var index = 0u;
    // The condition is at the end because a software adapter executes a loop with a leading condition one extra time.
    loop {
        let light = frame.lights[index];
        let light_distance = distance(light.position, surface.position);
        let to_light = safe_normalize(light.position - surface.position);
        // Normal-offset bias: one shadow texel, plus the mesh's faceting at grazing angles.
        let grazing = 1.0 - saturate(dot(surface.normal, to_light));
        let biased_position = surface.position
            + surface.normal * (SHADOW_NORMAL_BIAS + SHADOW_DISTANCE_BIAS * light_distance
                + SHADOW_GRAZING_BIAS * rock.voxel_size * grazing) + to_light * SHADOW_LIGHT_BIAS;
        // The falloff is that of an area light, so that nearby rock is not overexposed.
        let falloff = smooth_step(LIGHT_RANGE, LIGHT_FADE_FRACTION * LIGHT_RANGE, light_distance)
            / (light_distance * light_distance + DIRECT_SOFTENING * light.clearance * light.clearance);
        // The geometric normal masks light from below the horizon, whatever the shading normal.
        let horizon = smooth_step(HORIZON_START - material.translucency, HORIZON_END, dot(surface.normal, to_light));
        direct += light.color
            * (evaluate_brdf(material, surface.to_eye, to_light) + evaluate_glint(facet, surface.to_eye, to_light))
            * (falloff * horizon * evaluate_beam(light, -to_light)
                * sample_light_visibility(index, biased_position, filter_offset));
        let softened_squared = light_distance * light_distance + INDIRECT_SOFTENING * light.clearance * light.clearance;
        indirect += light.color * (INDIRECT_BEAM_WEIGHT + INDIRECT_SPILL_WEIGHT * light.spill)
            * (INDIRECT_AMBIENT + INDIRECT_DIRECTIONAL * dot(material.normal, to_light))
            * INDIRECT_GAIN * light.clearance * inverseSqrt(softened_squared) / softened_squared;
        continuing {
            index++;
            break if index == LIGHT_COUNT;
        }
    }
    let indirect_response = INDIRECT_ALBEDO * normalize_hue(surface.style.palette.walls.rgb) * ambient_visibility
        + SUBSURFACE_GLOW * material.translucency * get_subsurface_tint(material)
            * mix(ambient_visibility, 1.0, DIRECT_MIN_VISIBILITY);
    let surface_radiance = (direct * mix(ambient_visibility, 1.0, DIRECT_MIN_VISIBILITY)
        + material.color * indirect_response * indirect) * material.cavity * surface.hit;
    let transmittance = exp(-FOG_EXTINCTION * distance(frame.eye, surface.position));
    let fog = FOG_COLOR * FOG_BRIGHTNESS * get_luminance(frame.lights[0].color)
        / (frame.lights[0].clearance * frame.lights[0].clearance);
    return mix(fog, surface_radiance, transmittance) + integrate_scattering(1u, surface, dither);
}

@fragment
fn shade_lit(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let surface = load_surface(pixel.xy);
    return compress_hdr(compute_radiance(pixel.xy, surface, evaluate_material(surface)));
}

// The clay look's lights. Directions are in view space, and the falloff is per metre of depth.
const CLAY_KEY_DIRECTION = vec3(-0.62, 0.55, 0.56);
const CLAY_FILL_DIRECTION = vec3(0.6, -0.55, 0.58);
const CLAY_KEY_COLOR = vec3(1.0, 0.96, 0.9);
const CLAY_FILL_COLOR = vec3(0.42, 0.5, 0.62);
const CLAY_HEADLIGHT = 0.08;
const CLAY_AMBIENT = 0.02;
const CLAY_MIN_VISIBILITY = 0.1;
const CLAY_GAIN = 2.5;
const CLAY_DEPTH_FALLOFF = 0.07;

// A warm key light from the upper left and a cool fill light from the lower right. Both depend only on the camera, so
// that images of two caves are comparable.
@fragment
fn shade_clay(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let surface = load_surface(pixel.xy);
    let view_normal = vec3(dot(surface.normal, frame.right), dot(surface.normal, frame.up),
        -dot(surface.normal, frame.forward));
    let key = saturate(dot(view_normal, CLAY_KEY_DIRECTION));
    let fill = saturate(dot(view_normal, CLAY_FILL_DIRECTION));
    let n_dot_v = saturate(dot(surface.normal, surface.to_eye));
    let light = CLAY_KEY_COLOR * key * key + CLAY_FILL_COLOR * fill * fill + CLAY_HEADLIGHT * n_dot_v + CLAY_AMBIENT;
    let ambient_visibility = mix(compute_ambient_visibility(pixel.xy, surface, CLAY_OCCLUSION_RADIUS), 1.0,
        CLAY_MIN_VISIBILITY);
    return compress_hdr(get_flat_color(surface, CLAY_COLOR) * light * ambient_visibility * surface.hit * CLAY_GAIN
        / (1.0 + CLAY_DEPTH_FALLOFF * surface.view_depth));
}
