//! Runs one erosion process at every sample in the narrow band.

use glam::IVec3;
use rayon::prelude::*;

use super::{atlas::Atlas, frames::BrickFrames};
use crate::{
    Blueprint,
    field::{
        BRICK_SIZE, Samples,
        bricks::BrickLayout,
        get_sample_offset,
        sample_context::{Erosion, SampleContext},
    },
    math::random::derive_stream_seed,
    process::{PROCESSES, ProcessId, get_weight_index},
    recipe::sample_strength,
    report::PassStatistics,
};

/// The distance to the carved shapes at `local` relative to `slot`.
pub(super) fn sample_base_near(bricks: &BrickLayout, base: &[Samples], slot: usize, local: IVec3) -> f32 {
    let (brick_ref, index) = bricks.locate_sample_near(slot, local);
    match brick_ref.slot() {
        Some(slot) => base[slot][index],
        None if brick_ref.is_air() => -bricks.grid.truncation(),
        None => bricks.grid.band_width(),
    }
}

pub(super) fn accumulate_erosion(
    blueprint: &Blueprint,
    process: ProcessId,
    atlas: &mut Atlas,
) -> PassStatistics {
    let Some(pass) = PROCESSES[process].erosion else { return PassStatistics::default() };
    let bricks = &blueprint.inputs.bricks;
    let grid = bricks.grid;
    let seed = derive_stream_seed(blueprint.recipe.seed, PROCESSES[process].stream);
    let (table_name, global_strength) =
        (PROCESSES[process].table_name(), PROCESSES[process].get_strength(&blueprint.recipe));
    let weight_index = get_weight_index(process);
    let [chemical, mechanical, crest] = &mut atlas.erosion;
    (chemical, mechanical, crest)
        .into_par_iter()
        .enumerate()
        .map(|(slot, (chemical, mechanical, crest))| {
            let frames = BrickFrames::new(blueprint, &atlas.frames, bricks.coordinates[slot]);
            let mut statistics = PassStatistics::default();
            for (index, &base) in atlas.base[slot].iter().enumerate() {
                let local = get_sample_offset(index);
                let weight = frames.sample_weight(local.as_vec3() / BRICK_SIZE as f32, weight_index);
                if base <= -grid.truncation() || base >= grid.band_width() || weight <= 0.0 {
                    continue;
                }
                let above = sample_base_near(bricks, &atlas.base, slot, local + IVec3::Y);
                let below = sample_base_near(bricks, &atlas.base, slot, local - IVec3::Y);
                let facing = ((above - below) / (2.0 * grid.voxel_size)).clamp(-1.0, 1.0);
                let context = frames.create_sample_context(blueprint, seed, slot, local);
                let strength =
                    sample_strength(&blueprint.recipe.areas, table_name, global_strength, context.position);
                let context = SampleContext { facing, weight, strength, ..context };
                let before =
                    Erosion { chemical: chemical[index], mechanical: mechanical[index], crest: crest[index] };
                let after = (pass.cpu_reference)(&context, before);
                chemical[index] = after.chemical;
                mechanical[index] = after.mechanical;
                crest[index] = after.crest;
                statistics.add_sample(
                    base - after.compute_total_depth(),
                    after.compute_total_depth() - before.compute_total_depth(),
                    grid.voxel_size,
                );
            }
            statistics
        })
        .reduce(PassStatistics::default, PassStatistics::merge)
}
