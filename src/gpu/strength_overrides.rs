//! The strengths that areas override, for the kernels that read a strength at each sample or vertex. Each such kernel
//! has a second variant, which is linked with `shaders/common/local_strengths.wgsl` and compiled on first use.

use std::fmt::Write;

use glam::UVec4;

use super::{erosion_group::ErosionGroup, ids::KernelId};
use crate::{
    Recipe,
    blueprint::Step,
    process::{PROCESSES, ProcessId},
    recipe::{STRENGTH_NAMES, is_strength_overridden},
};

/// The WGSL constant `NAME_STRENGTH_INDEX` of each table whose strength an area can override.
pub(super) fn declare_strength_indices() -> String {
    let mut text = String::new();
    for (index, name) in STRENGTH_NAMES.iter().enumerate() {
        _ = writeln!(text, "const {}_STRENGTH_INDEX: u32 = {index};", name.to_uppercase());
    }
    text
}

/// The table `strength_overrides`, unless no area overrides a strength.
///
/// For each of `STRENGTH_NAMES`, a texel has the range of texels of its overrides. An override is three texels: two of
/// its `AreaVolume`, and its strength.
pub(super) fn encode_strength_overrides(recipe: &Recipe) -> Option<Vec<UVec4>> {
    let mut texels = vec![UVec4::ZERO; STRENGTH_NAMES.len()];
    for (index, name) in STRENGTH_NAMES.iter().enumerate() {
        texels[index].x = texels.len() as u32;
        for area in &recipe.areas {
            if let Some(strength) = area.find_strength(name) {
                texels.extend(bytemuck::cast::<_, [UVec4; 2]>(area.to_volume()));
                texels.push(UVec4::splat(strength.to_bits()));
            }
        }
        texels[index].y = texels.len() as u32;
    }
    (texels.len() > STRENGTH_NAMES.len()).then_some(texels)
}

impl KernelId {
    /// The variant of this kernel that applies the areas, and the tables whose strengths it reads.
    pub fn find_local_variant(self) -> Option<(Self, Vec<&'static str>)> {
        match self {
            Self::Erode(process) => {
                let processes = ErosionGroup::from_step(Step::Erode(process))?.processes;
                // Mass transfer follows the relief.
                let relief = processes.contains(&ProcessId::MassTransfer).then_some(&ProcessId::Relief);
                let names = processes.iter().chain(relief).map(|&process| PROCESSES[process].table_name());
                Some((Self::LocalErode(process), names.collect()))
            }
            Self::Retreat => Some((Self::LocalRetreat, vec!["retreat"])),
            Self::Vertices => Some((Self::LocalVertices, vec!["wetness"])),
            _ => None,
        }
    }

    /// This kernel, or its local variant if an area of `recipe` overrides a strength that it reads.
    pub fn select_variant(self, recipe: &Recipe) -> Self {
        match self.find_local_variant() {
            Some((variant, names))
                if names.iter().any(|name| is_strength_overridden(&recipe.areas, name)) =>
            {
                variant
            }
            _ => self,
        }
    }
}
