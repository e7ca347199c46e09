// The material of a surface: bedrock, sediment, calcite and the user's textures, blended by the vertex weights. It
// depends on neither the camera nor the lights. `render/material_base` explains the names of the constants.

#import common/noise
#import constants/render
#import render/bedrock
#import render/blending
#import render/calcite
#import render/material_base
#import render/rock
#import render/sediment
#import render/surface
#import render/user_textures

// How far the glaze at the edge of calcite tints, polishes and smooths what is under it.
const GLAZE_TINT_OPACITY = 0.45;
const GLAZE_POLISH = 0.8;
const GLAZE_SMOOTHING = 0.4;

// For each of colour, relief and roughness: `weight`, or 0 if a map of `group` replaces it.
fn get_procedural_weights(group: u32, weight: f32) -> vec3f {
    return weight * (1.0 - rock.texture_sets[group].has_maps);
}

// Adds `layer` to `sum`. `procedural` is the result of `get_procedural_weights`.
fn add_layer(sum: Layer, layer: Layer, weight: f32, procedural: vec3f) -> Layer {
    return Layer(
        sum.color + procedural.x * layer.color,
        sum.roughness + procedural.z * layer.roughness,
        sum.slope + procedural.y * layer.slope,
        sum.cavity + procedural.y * (layer.cavity - 1.0),
        sum.wetness + weight * layer.wetness,
        sum.translucency + weight * layer.translucency,
        sum.gravel_density + min(procedural.x, procedural.y) * layer.gravel_density,
    );
}

fn evaluate_cave_material(surface: Surface, octaves: NoiseOctaves) -> Material {
    let coverage = compute_coverage(surface, octaves);
    let sediment_weight = coverage.sediment * (1.0 - coverage.calcite);
    let rock_weight = 1.0 - coverage.calcite - sediment_weight;
    let breakdown_weight = coverage.breakdown * rock_weight;
    let wet_weight = coverage.wet * (rock_weight - breakdown_weight);
    let dry_weight = rock_weight - breakdown_weight - wet_weight;

    let maps = sample_user_textures(surface, dry_weight,
        vec4(wet_weight, coverage.calcite, breakdown_weight, sediment_weight));
    var sum = Layer(maps.color, maps.roughness, maps.slope, 1.0, 0.0, 0.0, 0.0);
    sum = add_layer(sum, evaluate_bedrock(surface, octaves, coverage.wet, coverage.breakdown), rock_weight,
        get_procedural_weights(WALLS, dry_weight) + get_procedural_weights(WET_WALLS, wet_weight)
            + get_procedural_weights(BREAKDOWN, breakdown_weight));
    sum = add_layer(sum, evaluate_sediment(surface, octaves, coverage.wet), sediment_weight,
        get_procedural_weights(SEDIMENT, sediment_weight));
    sum = add_layer(sum, evaluate_calcite(surface, octaves, coverage.wet), coverage.calcite,
        get_procedural_weights(SPELEOTHEMS, coverage.calcite));

    let glaze = coverage.glaze * (1.0 - coverage.calcite);
    sum.color *= mix(vec3(1.0), get_calcite_stain(surface), GLAZE_TINT_OPACITY * glaze);
    sum.roughness = mix(sum.roughness, surface.style.palette.speleothems.w, GLAZE_POLISH * glaze);
    sum.slope *= 1.0 - GLAZE_SMOOTHING * glaze;
    sum.wetness = max(sum.wetness, glaze);
    sum.gravel_density *= 1.0 - coverage.glaze;
    sum = add_gravel(sum, surface, octaves);
    return Material(saturate(sum.color), clamp(sum.roughness, MIN_ROUGHNESS, 1.0),
        perturb_normal(surface.normal, sum.slope), sum.cavity, sum.wetness, sum.translucency,
        max(coverage.calcite, surface.style.palette.translucency));
}

// The figure's cloth and gear.
const CLOTH_MUD_OPACITY = 0.6;
const CLOTH_MUD_START = -0.2;
const CLOTH_MUD_END = 0.5;
const CLOTH_CREASE_SLOPE = 0.3;
const GEAR_ROUGHNESS = 0.3;
const CLOTH_ROUGHNESS = 0.7;

// The figure's vertex attributes hold its colour and cloth weight. Cloth gets creases and mud.
fn evaluate_figure_material(surface: Surface, octaves: NoiseOctaves) -> Material {
    let color = mix(surface.attributes.rgb * surface.attributes.rgb, surface.style.palette.silt_color.rgb,
        CLOTH_MUD_OPACITY * smooth_step(CLOTH_MUD_START, CLOTH_MUD_END, octaves.edge_noise) * surface.attributes.w);
    let normal = perturb_normal(surface.normal, CLOTH_CREASE_SLOPE * surface.attributes.w * octaves.knobs.xyz);
    return Material(color, mix(GEAR_ROUGHNESS, CLOTH_ROUGHNESS, surface.attributes.w), normal, 1.0, 0.0, 0.0, 0.0);
}

// Water in the cutaway view is opaque, and brighter and rougher than the palette's so that it stands out.
const OPAQUE_WATER_BRIGHTNESS = 4.5;
const OPAQUE_WATER_MIN_ROUGHNESS = 0.16;

fn get_opaque_water_color(surface: Surface) -> vec3f {
    return saturate(OPAQUE_WATER_BRIGHTNESS * surface.style.palette.water.rgb);
}

fn evaluate_material(surface: Surface) -> Material {
    let octaves = sample_noise_octaves(surface);
    switch surface.material {
        case FIGURE: { return evaluate_figure_material(surface, octaves); }
        case WATER: {
            let roughness = mix(OPAQUE_WATER_MIN_ROUGHNESS, 1.0, surface.style.palette.water.w);
            return Material(get_opaque_water_color(surface), roughness, surface.normal, 1.0, 1.0, 0.0, 0.0);
        }
        default: { return evaluate_cave_material(surface, octaves); }
    }
}
