//! The colour, height and roughness of each tiling surface. Colours are nearly grey: a material's colour multiplies them.

use glam::{Vec2, Vec3};

use super::periodic_noise::{sample_periodic_noise, sample_worley_noise};
use crate::math::noise::{mix, smooth_min, smooth_step};

/// Scallops along each side of their map.
const SCALLOPS_PER_SIDE: i32 = 8;
/// Domain warp amplitudes, in tiles.
const ROCK_WARP: f32 = 0.006;
const SCALLOP_WARP: f32 = 0.008;
/// Quadratic coefficients of a scallop's profile along the flow. Across the flow it is 1.
const UPSTREAM_CURVATURE: f32 = 2.2;
const DOWNSTREAM_CURVATURE: f32 = 0.6;
/// Height per unit of the profile, in scallop lengths.
const SCALLOP_DEPTH: f32 = 0.3;
/// Smooth-minimum width at the crests, in units of the profile.
const CREST_SMOOTHING: f32 = 0.06;

// The weight of each noise layer in the edge noise and in the domain warp.
const EDGE_LUMPS: f32 = 0.5;
const EDGE_KNOBS: f32 = 0.35;
const EDGE_PORES: f32 = 0.22;
const EDGE_GRIT: f32 = 0.1;
const WARP_KNOBS: f32 = 0.5;
const WARP_PORES: f32 = 0.4;

// Etched hollows and pits. The depth variation is in squared cells. `_START` and `_END` are smoothstep edges.
const HOLLOW_DEPTH_VARIATION: f32 = 0.15;
const PIT_MIN_WEIGHT: f32 = 0.2;
const PIT_SOFT_ROCK_WEIGHT: f32 = 0.8;
const SOFT_ROCK_START: f32 = 0.4;
const SOFT_ROCK_END: f32 = -0.5;

// The masks of the crust and the cracks. The ridge distance is in squared cells.
const CRUST_START: f32 = -0.16;
const CRUST_END: f32 = -0.04;
const CRUST_PATCHES: f32 = 0.6;
const CRACK_RIDGE_DISTANCE: f32 = 0.05;
const CRACK_START: f32 = 0.3;
const CRACK_END: f32 = 0.7;
const CRACK_LUMPS: f32 = 0.7;

// The height of each layer, in tiles.
const LUMP_HEIGHT: f32 = 0.009;
const HOLLOW_HEIGHT: f32 = 0.016;
const KNOB_HEIGHT: f32 = 0.0022;
const PIT_HEIGHT: f32 = 0.0055;
const PORE_HEIGHT: f32 = 0.0006;
const GRIT_HEIGHT: f32 = 0.0003;
const CRUST_HEIGHT: f32 = 0.0016;

// The sRGB brightness of each layer, and the tint where the edge noise is low.
const BASE_BRIGHTNESS: f32 = 0.79;
const HOLLOW_BRIGHTNESS: f32 = 0.08;
const PIT_BRIGHTNESS: f32 = 0.13;
const PIT_NEUTRAL_LEVEL: f32 = 0.2;
const CRUST_BRIGHTNESS: f32 = 0.03;
const PORE_BRIGHTNESS: f32 = 0.045;
const GRIT_BRIGHTNESS: f32 = 0.06;
const CRACK_DARKENING: f32 = 0.18;
const STAIN_TINT: Vec3 = Vec3::new(1.01, 0.98, 0.94);
const STAIN_START: f32 = 0.4;
const STAIN_END: f32 = -0.6;

// A hollow's upstream offset in cells, and its random depth variation in units of the profile.
const SCALLOP_UPSTREAM_OFFSET: f32 = 0.1;
const SCALLOP_DEPTH_VARIATION: f32 = 0.06;

/// One texel of a material.
#[derive(Clone, Copy, Debug)]
pub(super) struct SurfaceTexel {
    /// In sRGB.
    pub color: Vec3,
    /// In tiles.
    pub height: f32,
    /// A factor on the material's roughness, from 0 to 1.
    pub roughness: f32,
}

/// The noise that the materials share, from the largest features to the smallest.
struct Layers {
    patches: f32,
    lumps: f32,
    knobs: f32,
    pores: f32,
    grit: f32,
    /// A weighted sum of the last four, which perturbs the edges of masks.
    edge_noise: f32,
    /// Horizontal and vertical streaks.
    laminae: f32,
    runnels: f32,
    /// Squared distances, in cells, to the nearest two large hollows and to the nearest small pit.
    hollows: [f32; 2],
    pit: f32,
    warped_uv: Vec2,
}

/// The texel of each group's material, in the order of `Group::ALL`.
pub(super) fn sample_materials(uv: Vec2) -> [SurfaceTexel; 5] {
    let periods = [([4, 4], 1), ([8, 16], 2), ([32, 32], 3), ([64, 64], 4), ([256, 256], 5)];
    let [patches, lumps, knobs, pores, grit] =
        periods.map(|(period, layer)| sample_periodic_noise(uv, period, layer));
    let warped_uv =
        uv + CELL_OFFSET + ROCK_WARP * Vec2::new(lumps + WARP_KNOBS * knobs, knobs - WARP_PORES * pores);
    let metric = |offset: Vec2, random: f32| offset.length_squared() + HOLLOW_DEPTH_VARIATION * random;
    let layers = Layers {
        patches,
        lumps,
        knobs,
        pores,
        grit,
        edge_noise: EDGE_LUMPS * lumps + EDGE_KNOBS * knobs + EDGE_PORES * pores + EDGE_GRIT * grit,
        laminae: sample_periodic_noise(uv.lerp(warped_uv, STREAK_WARP), [2, 32], 17),
        runnels: sample_periodic_noise(uv.lerp(warped_uv, STREAK_WARP), [32, 2], 12),
        hollows: sample_worley_noise(warped_uv, 8, 6, metric),
        pit: sample_worley_noise(warped_uv, 32, 7, metric)[0],
        warped_uv,
    };
    [sample_rock, sample_wet_rock, sample_calcite, sample_breakdown, sample_sediment]
        .map(|sample| sample(&layers))
}

/// In tiles. Ridges follow the borders of Worley cells, and this keeps those off the sides of the tile.
const CELL_OFFSET: f32 = 0.055;
/// The fraction of the domain warp that streaks get.
const STREAK_WARP: f32 = 0.5;
// The height and the brightness of the rock's laminae, and its roughness on the crust and off it.
const LAMINA_HEIGHT: f32 = 0.0012;
const LAMINA_BRIGHTNESS: f32 = 0.025;
const ROCK_ROUGHNESS: [f32; 2] = [0.97, 0.8];

/// Etched rock, with sharp ridges between hollows of two sizes. The small ones pit only the softer rock.
fn sample_rock(layers: &Layers) -> SurfaceTexel {
    let &Layers { patches, lumps, knobs, pores, grit, edge_noise, laminae, pit, .. } = layers;
    let [hollow, adjacent_hollow] = layers.hollows;
    let pit_weight =
        PIT_MIN_WEIGHT + PIT_SOFT_ROCK_WEIGHT * smooth_step(SOFT_ROCK_START, SOFT_ROCK_END, patches + lumps);
    // A weathered crust has flaked off in patches, and some ridges are cracked.
    let crust = smooth_step(CRUST_START, CRUST_END, CRUST_PATCHES * patches + edge_noise);
    let crack = smooth_step(CRACK_RIDGE_DISTANCE, 0.0, adjacent_hollow - hollow)
        * smooth_step(CRACK_START, CRACK_END, CRACK_LUMPS * lumps - patches);
    let height = LUMP_HEIGHT * lumps
        + HOLLOW_HEIGHT * hollow
        + KNOB_HEIGHT * knobs
        + pit_weight * (PIT_HEIGHT * pit + PORE_HEIGHT * pores)
        + LAMINA_HEIGHT * laminae
        + GRIT_HEIGHT * grit
        + CRUST_HEIGHT * (crust - crack);
    let brightness = BASE_BRIGHTNESS
        + HOLLOW_BRIGHTNESS * hollow
        + PIT_BRIGHTNESS * pit_weight * (pit - PIT_NEUTRAL_LEVEL)
        + CRUST_BRIGHTNESS * (crust + knobs)
        + PORE_BRIGHTNESS * pores
        + LAMINA_BRIGHTNESS * laminae
        + GRIT_BRIGHTNESS * grit
        - CRACK_DARKENING * crack;
    SurfaceTexel {
        color: brightness * Vec3::ONE.lerp(STAIN_TINT, smooth_step(STAIN_START, STAIN_END, edge_noise)),
        height,
        roughness: mix(ROCK_ROUGHNESS[0], ROCK_ROUGHNESS[1], crust),
    }
}

// Wet rock: the fraction of the dry rock's relief and contrast that remains, and its small scallops and its streaks.
const WET_RELIEF: f32 = 0.55;
const WET_CONTRAST: f32 = 0.8;
const WET_SCALLOP_HEIGHT: f32 = 0.003;
const WET_STREAK_BRIGHTNESS: f32 = 0.04;
const WET_ROUGHNESS: f32 = 0.85;
const WET_STREAK_ROUGHNESS: f32 = 0.15;

/// The dry rock, polished into small scallops. Its features line up with the dry rock's at a border.
fn sample_wet_rock(layers: &Layers) -> SurfaceTexel {
    let rock = sample_rock(layers);
    SurfaceTexel {
        color: Vec3::splat(BASE_BRIGHTNESS).lerp(rock.color, WET_CONTRAST)
            + WET_STREAK_BRIGHTNESS * layers.runnels,
        height: WET_RELIEF * rock.height + WET_SCALLOP_HEIGHT * layers.pit,
        roughness: WET_ROUGHNESS + WET_STREAK_ROUGHNESS * layers.runnels,
    }
}

// Calcite: its clean and its stained colour, the mask between them, and the weights of its layers.
const CALCITE_COLORS: [Vec3; 2] = [Vec3::splat(0.92), Vec3::new(0.83, 0.79, 0.74)];
const CALCITE_STAIN_START: f32 = -0.8;
const CALCITE_STAIN_END: f32 = 0.9;
const CALCITE_STAIN_LAYERS: f32 = 0.5;
const CALCITE_SPECKLE: f32 = 0.05;
const RUNNEL_HEIGHT: f32 = 0.003;
const RING_HEIGHT: f32 = 0.0008;
const CALCITE_KNOB_HEIGHT: f32 = 0.002;
const CALCITE_ROUGHNESS: f32 = 0.85;
const CALCITE_ROUGHNESS_EDGE: f32 = 0.2;

/// Runnels and growth rings, with iron stains along them.
fn sample_calcite(layers: &Layers) -> SurfaceTexel {
    let &Layers { patches, knobs, pores, grit, edge_noise, laminae, runnels, .. } = layers;
    let stain = smooth_step(
        CALCITE_STAIN_START,
        CALCITE_STAIN_END,
        runnels + CALCITE_STAIN_LAYERS * (patches + knobs),
    );
    SurfaceTexel {
        color: CALCITE_COLORS[0].lerp(CALCITE_COLORS[1], stain) + CALCITE_SPECKLE * (edge_noise + grit),
        height: RUNNEL_HEIGHT * runnels
            + RING_HEIGHT * laminae
            + CALCITE_KNOB_HEIGHT * (knobs + EDGE_KNOBS * pores)
            + GRIT_HEIGHT * grit,
        roughness: CALCITE_ROUGHNESS + CALCITE_ROUGHNESS_EDGE * edge_noise,
    }
}

// Breakdown: the heights of its facets, creases and laminae, the steepness of a lamina's step, and its brightness.
const FACET_HEIGHT: f32 = 0.014;
const CREASE_HEIGHT: f32 = 0.003;
const LEDGE_HEIGHT: f32 = 0.0012;
const LEDGE_SHARPNESS: f32 = 5.0;
const BREAKDOWN_BRIGHTNESS_EDGE: f32 = 0.1;
const BREAKDOWN_BRIGHTNESS_LEDGE: f32 = 0.025;
const BREAKDOWN_ROUGHNESS: f32 = 0.9;

/// Fresh fracture facets, stepped along the laminae.
fn sample_breakdown(layers: &Layers) -> SurfaceTexel {
    let &Layers { knobs, pores, grit, edge_noise, laminae, hollows: [hollow, adjacent_hollow], .. } = layers;
    let ledge = (LEDGE_SHARPNESS * laminae).clamp(-1.0, 1.0);
    let brightness = BASE_BRIGHTNESS
        + BREAKDOWN_BRIGHTNESS_EDGE * edge_noise
        + BREAKDOWN_BRIGHTNESS_LEDGE * ledge
        + GRIT_BRIGHTNESS * grit;
    // The difference between two squared distances is linear in position.
    let facets = FACET_HEIGHT * (adjacent_hollow - hollow) - CREASE_HEIGHT * knobs.abs();
    SurfaceTexel {
        color: Vec3::splat(brightness),
        height: facets + LEDGE_HEIGHT * ledge + PORE_HEIGHT * pores + GRIT_HEIGHT * grit,
        roughness: BREAKDOWN_ROUGHNESS + GRIT_BRIGHTNESS * grit,
    }
}

// Sediment: the cells per side and the largest radius, in cells, of gravel and of cobbles, and their profile.
const STONE_LAYERS: [(i32, f32); 2] = [(64, 0.5), (16, 0.34)];
const STONE_RADIUS_START: f32 = -0.5;
const STONE_RADIUS_END: f32 = 1.0;
const STONE_RADIUS_PATCHES: f32 = 0.7;
const STONE_COVERAGE_START: f32 = 1.0;
const STONE_COVERAGE_END: f32 = 0.75;
const STONE_FLATTENING: f32 = 0.55;
/// Stones are bluer than the clay, so that they are grey under its brown.
const STONE_COLOR: Vec3 = Vec3::new(0.84, 0.9, 0.97);
const STONE_BRIGHTNESS_KNOBS: f32 = 0.12;
const STONE_ROUGHNESS: f32 = 0.7;
const CLAY_BRIGHTNESS: f32 = 0.76;
const CLAY_BRIGHTNESS_EDGE: f32 = 0.08;
const CLAY_RELIEF: f32 = 0.5;
const CLAY_ROUGHNESS: f32 = 0.92;

/// Clay, with patches of gravel and cobbles.
fn sample_sediment(layers: &Layers) -> SurfaceTexel {
    let &Layers { patches, lumps, knobs, pores, grit, edge_noise, warped_uv, .. } = layers;
    let mut texel = SurfaceTexel {
        color: Vec3::splat(CLAY_BRIGHTNESS + CLAY_BRIGHTNESS_EDGE * edge_noise + GRIT_BRIGHTNESS * grit),
        height: CLAY_RELIEF * (LUMP_HEIGHT * lumps + KNOB_HEIGHT * knobs + PORE_HEIGHT * pores)
            + GRIT_HEIGHT * grit,
        roughness: CLAY_ROUGHNESS,
    };
    for (layer, (cell_count, max_radius)) in (13..).zip(STONE_LAYERS) {
        // The squared distance, in radii of the stone.
        let [distance, _] = sample_worley_noise(warped_uv, cell_count, layer, |offset, random| {
            let growth =
                smooth_step(STONE_RADIUS_START, STONE_RADIUS_END, random + STONE_RADIUS_PATCHES * patches);
            offset.length_squared() / (max_radius * growth).powi(2).max(f32::EPSILON)
        });
        let coverage = smooth_step(STONE_COVERAGE_START, STONE_COVERAGE_END, distance);
        texel.color = texel.color.lerp(STONE_COLOR + STONE_BRIGHTNESS_KNOBS * knobs, coverage);
        texel.height += STONE_FLATTENING * max_radius * (1.0 - distance).max(0.0) / cell_count as f32;
        texel.roughness = mix(texel.roughness, STONE_ROUGHNESS, coverage);
    }
    texel
}

// Water: the heights of its swell and its ripples, and the swell's warp of the ripples, in tiles.
const SWELL_HEIGHT: f32 = 0.0016;
const RIPPLE_HEIGHT: f32 = 0.0003;
const RIPPLE_WARP: f32 = 0.02;

/// The height of the water, in tiles.
pub(super) fn sample_water_height(uv: Vec2) -> f32 {
    let swell = sample_periodic_noise(uv, [8, 8], 15);
    SWELL_HEIGHT * swell + RIPPLE_HEIGHT * sample_periodic_noise(uv + RIPPLE_WARP * swell, [32, 32], 16)
}

/// The scallop height, in tiles. Each hollow is steep upstream and rises gently to the next crest.
pub(super) fn sample_scallop_height(uv: Vec2) -> f32 {
    let warped_uv = uv
        + SCALLOP_WARP
            * Vec2::new(sample_periodic_noise(uv, [8, 8], 8), sample_periodic_noise(uv, [8, 8], 9));
    let metric = |offset: Vec2, random: f32| {
        let along = offset.x + SCALLOP_UPSTREAM_OFFSET;
        along * along * if along < 0.0 { UPSTREAM_CURVATURE } else { DOWNSTREAM_CURVATURE }
            + offset.y * offset.y
            + SCALLOP_DEPTH_VARIATION * random
    };
    let [lowest, second_lowest] = sample_worley_noise(warped_uv, SCALLOPS_PER_SIDE, 10, metric);
    SCALLOP_DEPTH * smooth_min(lowest, second_lowest, CREST_SMOOTHING) / SCALLOPS_PER_SIDE as f32
}
