//! Counts a job's commands. On a hardware adapter they decide its latency, and they are the same on every adapter.

use super::command::{BoundResource, Command, Transfer};

/// The commands of one job, from [`Pipeline::command_counts`](super::Pipeline::command_counts).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CommandCounts {
    /// Compute dispatches, with each slice counted.
    pub dispatches: usize,
    /// Those of the dispatches that are indirect.
    pub indirect_dispatches: usize,
    /// Compute passes.
    pub compute_passes: usize,
    /// Copies and clears between the passes. Uploads and the status readback are not counted.
    pub transfers: usize,
    /// Dispatches and transfers that must wait for an earlier one, because either writes a resource that both use.
    pub barriers: usize,
    /// The number of times that a blocking call left the device idle until the CPU had its result.
    pub round_trips: usize,
}

#[derive(Debug, Default)]
pub(super) struct CommandCounter {
    pub counts: CommandCounts,
    /// The resources that have been used since the last barrier, each with whether it was written.
    accesses: Vec<(BoundResource, bool)>,
}

impl CommandCounter {
    pub fn count_command(&mut self, command: &Command) {
        let accesses = list_accesses(command);
        let has_hazard = accesses.iter().any(|(resource, is_written)| {
            self.accesses
                .iter()
                .any(|(earlier, was_written)| (*is_written || *was_written) && earlier == resource)
        });
        if has_hazard {
            self.counts.barriers += 1;
            self.accesses.clear();
        }
        self.accesses.extend(accesses);
        match command {
            Command::Dispatch(dispatch) => {
                self.counts.dispatches += 1;
                self.counts.indirect_dispatches += usize::from(dispatch.indirect.is_some());
            }
            Command::Transfer(_) => self.counts.transfers += 1,
        }
    }

    /// Drops the handles of the resources that were used last.
    pub fn release(&mut self) {
        self.accesses.clear();
    }
}

/// The resources that `command` uses, each with whether it is written.
fn list_accesses(command: &Command) -> Vec<(BoundResource, bool)> {
    use BoundResource::{Buffer, Texture};
    match command {
        Command::Dispatch(dispatch) => {
            let is_written = dispatch.kernel.variables.iter().map(|variable| variable.is_written);
            let indirect = dispatch.indirect.iter().map(|(buffer, _)| (Buffer(buffer.clone()), false));
            dispatch.resources.iter().cloned().zip(is_written).chain(indirect).collect()
        }
        Command::Transfer(Transfer::ClearBuffer { buffer, .. }) => vec![(Buffer(buffer.clone()), true)],
        Command::Transfer(Transfer::CopyBuffer { source, target, .. }) => {
            vec![(Buffer(source.clone()), false), (Buffer(target.clone()), true)]
        }
        Command::Transfer(Transfer::CopyAtlasLayers { source, target, .. }) => {
            vec![(Texture(source.clone()), false), (Texture(target.clone()), true)]
        }
    }
}
