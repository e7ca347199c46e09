//! Kernel fusion of the erosion processes.
//!
//! Most of a pointwise pass's cost is loading the flow frame and the samples. Consecutive processes that cover most of
//! the wall therefore share a kernel, which loads them once. A process that covers little has its own, so that it runs
//! on its own short list of bricks.

use std::{fmt::Write, sync::LazyLock};

use crate::{
    blueprint::Step,
    process::{ErosionChannel, PROCESSES, ProcessId, get_weight_index},
};

/// The processes that share the kernel of the erosion process before them, which must be in the same stage.
const FUSED_PROCESSES: [ProcessId; 7] = [
    ProcessId::Microstructure,
    ProcessId::Bedding,
    ProcessId::Lithology,
    ProcessId::Joints,
    ProcessId::WaterTable,
    ProcessId::Armoring,
    ProcessId::Abrasion,
];

/// Every erosion process, in order of weight index.
static EROSION_PROCESSES: LazyLock<Vec<ProcessId>> = LazyLock::new(|| {
    PROCESSES.iter().filter(|process| process.erosion.is_some()).map(|process| process.id).collect()
});

/// The consecutive erosion processes of one kernel. There is at least one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ErosionGroup {
    pub processes: &'static [ProcessId],
}

impl ErosionGroup {
    pub fn list_all() -> impl Iterator<Item = Self> {
        EROSION_PROCESSES
            .chunk_by(|_, next| FUSED_PROCESSES.contains(next))
            .map(|processes| Self { processes })
    }

    /// The group of an erosion step.
    pub fn from_step(step: Step) -> Option<Self> {
        let Step::Erode(process) = step else { return None };
        Self::list_all().find(|group| group.processes.contains(&process))
    }

    pub fn first_process(self) -> ProcessId {
        self.processes[0]
    }

    /// The index of the group's brick list, which is also the weight index of its first process.
    pub fn list_index(self) -> u32 {
        get_weight_index(self.first_process()) as u32
    }

    /// The WGSL that specializes `shaders/pass/erosion.wgsl` for this group.
    pub fn generate_wgsl(self) -> String {
        let passes = self.processes.iter().filter_map(|&process| PROCESSES[process].erosion);
        let mut text: String = passes.clone().map(|pass| (pass.shader_constants)()).collect();
        _ = writeln!(text, "const FIRST_WEIGHT_INDEX: u32 = {};", self.list_index());
        _ = writeln!(text, "const PROCESS_COUNT: u32 = {};", self.processes.len());
        for (name, channel) in [
            ("CHEMICAL", ErosionChannel::Chemical),
            ("MECHANICAL", ErosionChannel::Mechanical),
            ("CREST", ErosionChannel::Crest),
        ] {
            let is_changed = passes.clone().any(|pass| pass.output_channels.contains(&channel));
            _ = writeln!(text, "const CHANGES_{name}: bool = {is_changed};");
        }
        text += "fn prepare_processes() {\n";
        for (index, (&process, pass)) in self.processes.iter().zip(passes).enumerate() {
            let function = format!("prepare_{}", PROCESSES[process].name);
            if pass.shader.contains(&format!("fn {function}(")) {
                _ = writeln!(text, "    {function}(get_column_context({index}u));");
            }
        }
        text += "}\nfn apply_processes() {\n";
        for (index, &process) in self.processes.iter().enumerate() {
            let call = format!("erode_{}(current.sample, current.erosion)", PROCESSES[process].name);
            let table = PROCESSES[process].table_name();
            let strength = format!("{}_STRENGTH_INDEX, recipe.{table}_strength", table.to_uppercase());
            _ = writeln!(
                text,
                "    if begin_process({index}u, {strength}) {{ end_process({index}u, {call}); }}"
            );
        }
        text + "}\n"
    }
}

/// The value of `Args::process_mask` that selects `processes`.
pub(super) fn encode_process_mask(processes: impl IntoIterator<Item = ProcessId>) -> u32 {
    processes.into_iter().map(|process| 1 << get_weight_index(process)).sum()
}

pub(super) fn decode_process_mask(mask: u32) -> impl Iterator<Item = ProcessId> {
    EROSION_PROCESSES.iter().copied().filter(move |&process| mask & encode_process_mask([process]) != 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_group_spans_a_checkpoint_or_more_than_two_weight_texels() {
        for group in ErosionGroup::list_all() {
            let stage = Step::Erode(group.first_process()).stage();
            assert!(
                group.processes.iter().all(|&process| Step::Erode(process).stage() == stage),
                "{group:?}"
            );
            assert!(group.list_index() as usize % 4 + group.processes.len() <= 8, "{group:?}");
        }
    }
}
