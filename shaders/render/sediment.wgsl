// The material of sediment: damp clay, with gravel where the flow is fast.
// `render/material_base` explains the names of the constants.

#import common/noise
#import constants/render
#import render/material_base
#import render/rock
#import render/surface

// Sediment and its damp patches.
const DAMP_START = 0.0;
const DAMP_END = -0.7;
const SEDIMENT_BRIGHTNESS_EDGE = 0.3;
const SEDIMENT_BRIGHTNESS_GRIT = 0.3;
const DAMP_DARKENING = 0.25;
const SEDIMENT_RELIEF_SLOPE = 0.08;
const DAMP_ROUGHNESS_SCALE = 0.5;
const DAMP_WETNESS = 0.5;

// The density of gravel on sediment, at 1 m/s, and its change per doubling of the flow speed.
const SEDIMENT_GRAVEL_DENSITY = 0.9;
const SEDIMENT_GRAVEL_PATCHES = 0.5;
const SEDIMENT_GRAVEL_PER_LOG_SPEED = 0.12;

fn evaluate_sediment(surface: Surface, octaves: NoiseOctaves, wetness: f32) -> Layer {
    let base = surface.style.palette.sediment;
    let damp = max(smooth_step(DAMP_START, DAMP_END, octaves.patches + octaves.broad), wetness);
    let color = base.rgb * (1.0 + SEDIMENT_BRIGHTNESS_EDGE * octaves.edge_noise
        + SEDIMENT_BRIGHTNESS_GRIT * octaves.grit.w) * (1.0 - DAMP_DARKENING * damp);
    let slope = SEDIMENT_RELIEF_SLOPE * (octaves.lumps.xyz + octaves.knobs.xyz + octaves.pits.xyz + octaves.grit.xyz);
    let gravel_density = saturate(SEDIMENT_GRAVEL_DENSITY + SEDIMENT_GRAVEL_PATCHES * octaves.patches
        + SEDIMENT_GRAVEL_PER_LOG_SPEED * surface.log_speed);
    return Layer(color, base.w * mix(1.0, DAMP_ROUGHNESS_SCALE, damp), slope, 1.0, DAMP_WETNESS * damp,
        surface.style.palette.translucency, gravel_density);
}
