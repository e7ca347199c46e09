//! Detachment: removes disconnected rock and fills sealed air pockets. It needs the connected components of the whole
//! field, so it has a dedicated pass: `shaders/pass/detach.wgsl`.

use super::Process;
use crate::math::streams;

pub(super) const PROCESS: Process = Process {
    no_effect_reason: "no rock is loose and no air is sealed off",
    ..Process::new(streams::DETACHMENT)
};
