//! Dispatches each step of a blueprint's schedule to its reference pass.

use rayon::prelude::*;

use super::{
    anchor_solids::anchor_solids,
    atlas::Atlas,
    boundary::{apply_envelope, seal_boundary},
    carve::carve_features,
    corridor::apply_corridor,
    deposit::deposit_solids,
    detach,
    edit::apply_edits,
    erosion::accumulate_erosion,
    frames::blend_frames,
    grade::grade_bedrock,
    ground::open_ground,
    retreat::apply_retreat,
    shapes::evaluate_shapes,
    stamp::{apply_eroded_stamps, apply_exact_stamps},
    subtract_erosion::subtract_erosion,
    supersample::supersample_field,
};
use crate::{
    Blueprint,
    blueprint::{StampPass, Step},
    field::Samples,
    report::PassStatistics,
};

impl Atlas {
    /// Runs `step`. The statistics are empty for a step that reports none.
    pub fn run_step(&mut self, blueprint: &Blueprint, step: Step) -> PassStatistics {
        match step {
            Step::Carve(process) => return carve_features(blueprint, process, self),
            Step::Erode(process) => return accumulate_erosion(blueprint, process, self),
            Step::Retreat(iteration) => return apply_retreat(blueprint, iteration, self),
            Step::Detach(phase) => {
                return detach::invert_detached_components(
                    &blueprint.inputs.anchor_cells,
                    phase,
                    &mut self.field,
                );
            }
            Step::Deposit(process) => return deposit_solids(blueprint, process, self),
            Step::SaveBedrock => self.bedrock.clone_from(&self.field.distance),
            Step::AnchorSolids => self.anchored_solids = anchor_solids(blueprint, &self.field),
            Step::Grade => grade_bedrock(blueprint, self),
            Step::Corridor => apply_corridor(blueprint, &mut self.field.distance),
            Step::Edit => apply_edits(blueprint, self),
            Step::Stamp(StampPass::Eroded) => apply_eroded_stamps(blueprint, &mut self.base),
            Step::Stamp(pass) => apply_exact_stamps(blueprint, pass, self),
            Step::Frames => self.frames = blend_frames(blueprint),
            Step::Shapes => evaluate_shapes(blueprint, &mut self.base),
            Step::Envelope => apply_envelope(blueprint, &mut self.base),
            Step::Ground => open_ground(blueprint, &mut self.field.distance),
            Step::Seal => seal_boundary(blueprint, &mut self.field.distance),
            Step::ClearErosion => {
                for channel in &mut self.erosion {
                    clear_channel(channel);
                }
            }
            Step::SaveErosion => self.saved_erosion.clone_from_slice(&self.erosion[..2]),
            Step::RestoreErosion => {
                let [depths @ .., crest] = &mut self.erosion;
                depths.clone_from_slice(&self.saved_erosion);
                clear_channel(crest);
            }
            Step::SubtractErosion => self.field = subtract_erosion(blueprint, self),
            Step::Supersample => self.field = supersample_field(&self.field, &blueprint.inputs.final_bricks),
        }
        PassStatistics::default()
    }
}

fn clear_channel(channel: &mut [Samples]) {
    channel.par_iter_mut().for_each(|samples| samples.fill(0.0));
}
