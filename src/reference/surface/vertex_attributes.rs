//! Builds a cave's vertex from an edge crossing: snaps it to the analytic surface of a deposit, and computes its flow
//! attributes and material weights.

use glam::{IVec3, Vec3, Vec4};

use super::mesher::{SurfaceMesher, encode_coverage};
use crate::{
    Vertex,
    field::{
        BRICK_SIZE, VoxelGrid,
        frame::WETNESS_WEIGHT_INDEX,
        sdf::solid::{AnalyticSolid, BLOCK},
    },
    math::{
        noise::{
            PHASE_ONE, compute_phase, derive_seed, mix, rotate_to_lattice, sample_gradient_noise, smooth_step,
        },
        random::derive_stream_seed,
        streams,
    },
    mesh::{
        MaterialWeights,
        marching_cubes::{EdgeCrossing, normalize_or},
        surface_constants::{
            AGREEMENT_FADE_END, AGREEMENT_FADE_START, ATTRIBUTE_SCALE, BISECTION_STEPS, COVERAGE_FADE_WIDTH,
            DRYING_STRENGTH, GRADIENT_STEP, MAX_CURVATURE_CORRECTION, MIN_SEDIMENT_NORMAL_Y,
            MIN_SEDIMENT_THICKNESS, MIN_SPLASH_HEIGHT, ROOT_SEARCH_STEPS, SEDIMENT_SUPPORT_SCALE,
            SEEP_ELONGATION, SEEP_SPREAD_GAIN, SEEP_SPREAD_HEIGHT, SEEP_STREAK_GAIN, SEEP_THRESHOLD,
            SEEP_WIDTH, SPLASH_HEIGHT, SPLASH_PATCH_GAIN, SPLASH_STREAK_GAIN, STREAK_ELONGATION,
            STREAK_WIDTH, WETNESS_FADE_WIDTH,
        },
        table::EDGE_MARGIN,
    },
    process::{ProcessId, get_weight_index},
    recipe::sample_strength,
};

const SCALLOP_WEIGHT_INDEX: usize = get_weight_index(ProcessId::Scallops);

/// One Newton step from the linear crossing at `fraction` towards the root of the quadratic interpolant that
/// projection uses.
fn correct_for_curvature([before, start, end, after]: [f32; 4], fraction: f32) -> f32 {
    let second_difference = mix(before - 2.0 * start + end, start - 2.0 * end + after, fraction);
    let slope = end - start;
    let correction = 0.5 * fraction * (1.0 - fraction) * second_difference * slope / (slope * slope + 1e-12);
    fraction + correction.clamp(-MAX_CURVATURE_CORRECTION, MAX_CURVATURE_CORRECTION)
}

/// The fraction of `edge` at which the solid's surface crosses it, by bisection and then regula falsi, and the
/// solid's unnormalized gradient there.
fn find_solid_crossing(solid: &AnalyticSolid, start: Vec3, edge: Vec3, starts_in_rock: bool) -> (f32, Vec3) {
    let voxel_size = edge.element_sum();
    // The fractions that bracket the root, in rock and in air, and the solid's values there.
    let mut bracket = if starts_in_rock { [0.0, 1.0] } else { [1.0, 0.0] };
    let mut values = [voxel_size, -voxel_size];
    for iteration in 0..ROOT_SEARCH_STEPS {
        let fraction = if iteration < BISECTION_STEPS {
            0.5 * (bracket[0] + bracket[1])
        } else {
            find_secant_root(bracket, values)
        };
        let value = solid.evaluate_solid(start + edge * fraction);
        let side = usize::from(value < 0.0);
        bracket[side] = fraction;
        values[side] = value;
    }
    let fraction = find_secant_root(bracket, values);
    // Finite differences at the corners of a tetrahedron.
    let gradient = [Vec3::Z, Vec3::ONE, Vec3::X, Vec3::Y]
        .into_iter()
        .map(|corner| 2.0 * corner - 1.0)
        .map(|direction| {
            direction * solid.evaluate_solid(start + edge * fraction + direction * GRADIENT_STEP * voxel_size)
        })
        .sum();
    (fraction, gradient)
}

fn find_secant_root(bracket: [f32; 2], values: [f32; 2]) -> f32 {
    mix(bracket[0], bracket[1], values[0] / (values[0] - values[1]))
}

/// Gradient noise at `offset` voxels from `cell`, stretched vertically by `elongation`.
fn sample_drainage_noise(
    grid: &VoxelGrid,
    cell: IVec3,
    offset: Vec3,
    wavelength: f32,
    elongation: i32,
    seed: u32,
) -> f32 {
    let scale = IVec3::new(elongation, 1, elongation);
    let waves_per_cell = grid.voxel_size / (wavelength * elongation as f32);
    let phase_offset =
        (rotate_to_lattice(offset * scale.as_vec3()) * (waves_per_cell * PHASE_ONE)).as_ivec3();
    let phase = compute_phase((cell + grid.origin).wrapping_mul(scale), waves_per_cell);
    sample_gradient_noise(phase.wrapping_add(phase_offset.as_uvec3()), seed)
}

impl SurfaceMesher<'_> {
    pub(super) fn build_vertex(self, mut crossing: EdgeCrossing) -> (Vertex, MaterialWeights) {
        let recipe = &self.blueprint.recipe;
        let bricks = &self.atlas.field.bricks;
        let EdgeCrossing { slot, local, step, values, fraction: linear_fraction, normal } = crossing;
        let cell = bricks.get_first_cell(slot) + local;
        let edge = step.as_vec3() * bricks.grid.voxel_size;
        let bedrock_values = [local, local + step].map(|local| self.atlas.sample_bedrock_near(slot, local));
        let rock_depth = mix(bedrock_values[0] - values[1], bedrock_values[1] - values[2], linear_fraction);
        let query = self.query_solids(Some(slot), cell, edge * linear_fraction, rock_depth);
        if recipe.surface.refinement > 0 {
            crossing.fraction = correct_for_curvature(values, linear_fraction);
        }
        if let Some((solid, weight)) = query.analytic {
            let start = solid.shape.get_relative_position(cell, bricks.grid.voxel_size);
            let (solid_fraction, gradient) = find_solid_crossing(solid, start, edge, values[1] >= 0.0);
            crossing.fraction = mix(crossing.fraction, solid_fraction, weight);
            let solid_normal = normalize_or(-gradient, normal);
            let agreement = smooth_step(AGREEMENT_FADE_START, AGREEMENT_FADE_END, solid_normal.dot(normal));
            let normal_weight = weight * if solid.kind == BLOCK { agreement } else { 1.0 };
            crossing.normal = normalize_or(normal.lerp(solid_normal, normal_weight), normal);
        }
        crossing.fraction = crossing.fraction.clamp(EDGE_MARGIN, 1.0 - EDGE_MARGIN);

        let offset = step.as_vec3() * crossing.fraction;
        let coarse_brick_size = BRICK_SIZE * recipe.surface.supersample as i32;
        let coarse_brick = bricks.coordinates[slot] >> (recipe.surface.supersample - 1);
        let brick_fraction =
            ((cell - coarse_brick * coarse_brick_size).as_vec3() + offset) / coarse_brick_size as f32;
        let frames = self.get_brick_frames(coarse_brick);
        let flow = frames.sample_flow(brick_fraction) * Vec4::new(1.0, 1.0, 1.0, ATTRIBUTE_SCALE);
        let [height, _, reactant, exposure] = frames.sample_passage(brick_fraction).to_array();
        let scallop_weight = frames.sample_weight(brick_fraction, SCALLOP_WEIGHT_INDEX);
        // Added rock that belongs to no solid is sediment. Its weight is scaled so that bare rock has no coverage.
        let [calcite, blocks, sediment] = query.deposits;
        let fill_thickness = -rock_depth - bricks.truncation - calcite.max(blocks);
        let fill_weight = rock_depth + COVERAGE_FADE_WIDTH * (fill_thickness / MIN_SEDIMENT_THICKNESS - 1.0);
        // Sediment cannot hang, so its underside is the rock that carries it.
        let max_sediment_weight =
            rock_depth + SEDIMENT_SUPPORT_SCALE * (crossing.normal.y - MIN_SEDIMENT_NORMAL_Y);
        let sediment = sediment.max(fill_weight).min(max_sediment_weight);
        let water_weight = frames.sample_weight(brick_fraction, WETNESS_WEIGHT_INDEX as usize);
        let wet = self.compute_wetness(cell, offset, water_weight, height);
        let weights = MaterialWeights { deposits: [calcite, blocks, sediment], rock: rock_depth, wet };
        let vertex = Vertex {
            flow: flow.to_array().map(|value| (value.clamp(-1.0, 1.0) * 127.0).round() as i8),
            surface: [exposure, height * ATTRIBUTE_SCALE, reactant, scallop_weight]
                .map(|value| (value * 255.0).round() as u8),
            weights: encode_coverage(&weights, bricks.truncation),
            ..crossing.build_plain_vertex(bricks)
        };
        (vertex, weights)
    }

    /// Positive where the rock is wet: in the splash zone of a stream, and under seeps that run down the walls.
    fn compute_wetness(self, cell: IVec3, offset: Vec3, water_weight: f32, height: f32) -> f32 {
        let recipe = &self.blueprint.recipe;
        let grid = &self.blueprint.inputs.final_bricks.grid;
        let seed = derive_stream_seed(recipe.seed, streams::WETNESS);
        let streaks =
            sample_drainage_noise(grid, cell, offset, STREAK_WIDTH, STREAK_ELONGATION, derive_seed(seed, 0));
        let patches =
            sample_drainage_noise(grid, cell, offset, SEEP_WIDTH, SEEP_ELONGATION, derive_seed(seed, 1));
        let global_strength = recipe.wetness.strength;
        let position = (cell.as_vec3() + offset) * grid.voxel_size;
        let strength = sample_strength(&recipe.areas, "wetness", global_strength, position);
        let splash_variation = 1.0 + SPLASH_STREAK_GAIN * streaks + SPLASH_PATCH_GAIN * patches;
        let splash_depth =
            SPLASH_HEIGHT * strength * water_weight * splash_variation - height.max(0.0) - MIN_SPLASH_HEIGHT;
        // The scale takes the bed of a passage with no stream out of the fade.
        let splash =
            splash_depth * mix(WETNESS_FADE_WIDTH / MIN_SPLASH_HEIGHT, 1.0, water_weight.clamp(0.0, 1.0));
        let spread = SEEP_SPREAD_GAIN * smooth_step(SEEP_SPREAD_HEIGHT, 0.0, height);
        let seep = patches + SEEP_STREAK_GAIN * streaks + spread + strength * recipe.wetness.seepage
            - SEEP_THRESHOLD;
        let fade_start =
            if global_strength > 0.0 { DRYING_STRENGTH.min(global_strength) } else { DRYING_STRENGTH };
        let wetness = splash.max(seep);
        if strength < fade_start { mix(-1.0, wetness, strength / fade_start) } else { wetness }
    }
}
