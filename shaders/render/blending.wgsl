// Shapes the linear vertex weights into the borders of deposits and of wet rock.
// `render/material_base` explains the names of the constants.

#import common/noise
#import render/material_base
#import render/surface

// The opacity of each layer over those before it.
struct Coverage {
    wet: f32,
    breakdown: f32,
    sediment: f32,
    // The clear film at the edge of calcite, and its opaque body.
    glaze: f32,
    calcite: f32,
}

// Wet rock is a film of water inside a damp halo.
const WET_STREAKS = 0.16;
const WET_RUNNELS = 0.1;
const WET_EDGE = -0.2;
const HALO_START = 0.0;
const HALO_END = 0.55;
const HALO_OPACITY = 0.5;
const WATER_FILM_START = 0.42;
const WATER_FILM_END = 0.75;

const BREAKDOWN_EDGE = 0.35;
const BREAKDOWN_START = 0.25;
const BREAKDOWN_END = 0.75;

// Sediment fills the hollows of the relief first, inside a halo of dust.
const SEDIMENT_EDGE = -0.55;
const SEDIMENT_PATCHES = 0.12;
const SEDIMENT_START = 0.33;
const SEDIMENT_END = 0.67;
const SEDIMENT_DUST_OPACITY = 0.45;

// Calcite runs down in streaks.
const CALCITE_STREAKS = 0.3;
const CALCITE_RUNNELS = 0.22;
const CALCITE_EDGE = -0.25;
const GLAZE_START = 0.02;
const GLAZE_END = 0.4;
const CALCITE_START = 0.25;
const CALCITE_END = 0.9;

// Bounds the division by the part of the surface that upper layers leave.
const MIN_UNCOVERED_FRACTION = 0.01;

// Moves the contours of `weight` by `noise`, and leaves weights of 0 and 1 unchanged.
fn displace_weight(weight: f32, noise: f32) -> f32 {
    return weight + 4.0 * weight * (1.0 - weight) * noise;
}

fn compute_coverage(surface: Surface, octaves: NoiseOctaves) -> Coverage {
    let weights = surface.weights;
    let wet = displace_weight(weights.x,
        WET_STREAKS * octaves.streaks + WET_RUNNELS * octaves.runnels.w + WET_EDGE * octaves.edge_noise);
    let breakdown = displace_weight(saturate(weights.z / max(1.0 - weights.y - weights.w, MIN_UNCOVERED_FRACTION)),
        BREAKDOWN_EDGE * octaves.edge_noise);
    let sediment = displace_weight(saturate(weights.w / max(1.0 - weights.y, MIN_UNCOVERED_FRACTION)),
        SEDIMENT_EDGE * octaves.edge_noise + SEDIMENT_PATCHES * octaves.patches);
    let calcite = displace_weight(weights.y,
        CALCITE_STREAKS * octaves.streaks + CALCITE_RUNNELS * octaves.runnels.w + CALCITE_EDGE * octaves.edge_noise);
    return Coverage(
        mix(smooth_step(WATER_FILM_START, WATER_FILM_END, wet), smooth_step(HALO_START, HALO_END, wet), HALO_OPACITY),
        smooth_step(BREAKDOWN_START, BREAKDOWN_END, breakdown),
        mix(SEDIMENT_DUST_OPACITY * saturate(sediment), 1.0, smooth_step(SEDIMENT_START, SEDIMENT_END, sediment)),
        smooth_step(GLAZE_START, GLAZE_END, calcite),
        smooth_step(CALCITE_START, CALCITE_END, calcite),
    );
}
