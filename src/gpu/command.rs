//! Commands that are queued but not yet encoded. A dispatch can be split into slices that fit a frame's budget.

use std::{ops::Range, sync::Arc};

use super::{
    args::Args,
    kernels::Kernel,
    layout::{ATLAS_LAYER_SIZE, DISPATCH_PARTS, DISPATCH_WIDTH, MAX_AXIS_GROUPS, select_layer, to_extent},
};

/// The value of `Args::parts` for a dispatch that is not sliced.
pub(super) const ALL_PARTS: [u32; 2] = [0, DISPATCH_PARTS];

#[derive(Debug)]
pub(super) enum Command {
    Dispatch(Dispatch),
    Transfer(Transfer),
}

#[derive(Debug)]
pub(super) enum Transfer {
    ClearBuffer {
        buffer: wgpu::Buffer,
        byte_range: Range<u64>,
    },
    /// Fills `target_range` from the start of `source`.
    CopyBuffer {
        source: wgpu::Buffer,
        target: wgpu::Buffer,
        target_range: Range<u64>,
    },
    CopyAtlasLayers {
        source: wgpu::TextureView,
        source_layer: usize,
        target: wgpu::TextureView,
        target_layers: Range<usize>,
    },
}

/// The resource that is bound to one of a kernel's variables.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum BoundResource {
    Args,
    Buffer(wgpu::Buffer),
    Texture(wgpu::TextureView),
}

#[derive(Clone, Debug)]
pub(super) struct Dispatch {
    pub kernel: Arc<Kernel>,
    /// The report's name for the pass that it belongs to.
    pub pass_name: &'static str,
    /// One for each of the kernel's variables. The slices of a dispatch share them.
    pub resources: Arc<[BoundResource]>,
    pub args: Args,
    /// For an indirect dispatch, this is an upper bound if it runs over a brick list, and otherwise an estimate.
    pub group_count: usize,
    /// The buffer and byte offset of the indirect arguments.
    pub indirect: Option<(wgpu::Buffer, u64)>,
    pub is_sliceable: bool,
}

/// A consecutive range of a dispatch's parts.
#[derive(Clone, Copy, Debug)]
struct Slice {
    parts: [u32; 2],
    group_offset: usize,
    group_count: usize,
}

impl Slice {
    /// Removes about `max_group_count` workgroups from the front of `remaining_parts`. A brick list is distributed
    /// evenly over all the parts, and direct work fills them from the first.
    fn split_off(
        remaining_parts: &mut [u32; 2],
        total_group_count: usize,
        is_indirect: bool,
        max_group_count: usize,
    ) -> Self {
        // A part is an integer number of rows, so that no two overlap.
        let groups_per_part = total_group_count
            .div_ceil(DISPATCH_PARTS as usize)
            .max(1)
            .next_multiple_of(DISPATCH_WIDTH as usize);
        let [first_part, end_part] = *remaining_parts;
        let group_offset = first_part as usize * groups_per_part;
        let remaining_groups = total_group_count.saturating_sub(group_offset);
        let split_part = if max_group_count < remaining_groups {
            end_part.min(first_part + (max_group_count / groups_per_part).max(1) as u32)
        } else {
            end_part
        };
        let parts = [first_part, split_part];
        let mut group_count = (split_part - first_part) as usize * groups_per_part;
        if !is_indirect || parts == ALL_PARTS {
            group_count = group_count.min(remaining_groups);
        }
        let is_last = !is_indirect && group_count == remaining_groups;
        remaining_parts[0] = if is_last { end_part } else { split_part };
        Self { parts, group_offset, group_count }
    }
}

impl Command {
    /// Whether this is the remainder of a dispatch that has been sliced.
    pub fn is_remainder(&self) -> bool {
        matches!(self, Self::Dispatch(dispatch) if dispatch.args.parts != ALL_PARTS)
    }

    pub fn as_dispatch(&self) -> Option<&Dispatch> {
        match self {
            Self::Dispatch(dispatch) => Some(dispatch),
            Self::Transfer(_) => None,
        }
    }

    /// Whether both are dispatches whose time is reported under the same names, so that one compute pass holds them.
    pub fn shares_pass_with(&self, next: &Self) -> bool {
        self.as_dispatch().zip(next.as_dispatch()).is_some_and(|(first, second)| {
            first.pass_name == second.pass_name && first.args.process_mask == second.args.process_mask
        })
    }
}

impl Transfer {
    /// Shortens a copy to at most `max_layer_count` atlas layers, and returns the remainder if there is one.
    pub fn split_off(&mut self, max_layer_count: usize) -> Option<Self> {
        let Self::CopyAtlasLayers { source, source_layer, target, target_layers } = self else { return None };
        (max_layer_count < target_layers.len()).then(|| {
            let split_layer = target_layers.start + max_layer_count;
            Self::CopyAtlasLayers {
                source: source.clone(),
                source_layer: *source_layer + max_layer_count,
                target: target.clone(),
                target_layers: split_layer..std::mem::replace(&mut target_layers.end, split_layer),
            }
        })
    }

    pub fn layer_count(&self) -> usize {
        match self {
            Self::CopyAtlasLayers { target_layers, .. } => target_layers.len(),
            _ => 0,
        }
    }

    pub fn encode(&self, encoder: &mut wgpu::CommandEncoder) {
        match self {
            Self::ClearBuffer { buffer, byte_range } => {
                encoder.clear_buffer(buffer, byte_range.start, Some(byte_range.end - byte_range.start));
            }
            Self::CopyBuffer { source, target, target_range } => {
                let byte_count = target_range.end - target_range.start;
                encoder.copy_buffer_to_buffer(source, 0, target, target_range.start, byte_count);
            }
            Self::CopyAtlasLayers { source, source_layer, target, target_layers } => {
                encoder.copy_texture_to_texture(
                    select_layer(source, ATLAS_LAYER_SIZE, *source_layer),
                    select_layer(target, ATLAS_LAYER_SIZE, target_layers.start),
                    to_extent(ATLAS_LAYER_SIZE.with_z(ATLAS_LAYER_SIZE.z * target_layers.len() as u32)),
                );
            }
        }
    }
}

impl Dispatch {
    /// Returns a slice of about `max_group_count` workgroups, and the remainder if there is one.
    pub fn split(mut self, max_group_count: usize) -> (Self, Option<Self>) {
        let max_group_count = if self.is_sliceable { max_group_count } else { usize::MAX };
        let slice = Slice::split_off(
            &mut self.args.parts,
            self.group_count,
            self.indirect.is_some(),
            max_group_count,
        );
        let remainder = (self.args.parts[0] < self.args.parts[1]).then(|| self.clone());
        self.args.parts = slice.parts;
        self.args.group_offset = slice.group_offset as u32;
        self.group_count = slice.group_count;
        (self, remainder)
    }

    /// Encodes a slice from [`Self::split`]. `args` is the buffer range that holds `self.args`.
    pub fn encode(
        &self,
        device: &wgpu::Device,
        pass: &mut wgpu::ComputePass<'_>,
        args: &wgpu::BufferBinding<'_>,
    ) {
        let entries: Vec<_> = std::iter::zip(&self.kernel.variables, self.resources.iter())
            .map(|(variable, resource)| wgpu::BindGroupEntry {
                binding: variable.binding,
                resource: match resource {
                    BoundResource::Args => wgpu::BindingResource::Buffer(args.clone()),
                    BoundResource::Buffer(buffer) => buffer.as_entire_binding(),
                    BoundResource::Texture(view) => wgpu::BindingResource::TextureView(view),
                },
            })
            .collect();
        let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some(&self.kernel.label),
            layout: &self.kernel.layout,
            entries: &entries,
        });
        pass.set_pipeline(&self.kernel.pipeline);
        pass.set_bind_group(0, &bind_group, &[]);
        let group_count = self.group_count as u32;
        match &self.indirect {
            Some((buffer, offset)) if self.args.parts == ALL_PARTS => {
                pass.dispatch_workgroups_indirect(buffer, *offset);
            }
            _ if group_count <= MAX_AXIS_GROUPS => pass.dispatch_workgroups(group_count, 1, 1),
            _ => pass.dispatch_workgroups(DISPATCH_WIDTH, group_count.div_ceil(DISPATCH_WIDTH), 1),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn slices_give_each_task_or_listed_brick_one_workgroup(
            group_count in prop_oneof![0usize..300, 0usize..200_000],
            listed_fraction in 0.0f32..=1.0,
            is_indirect: bool,
            budgets in prop::collection::vec(prop_oneof![0usize..200, 0usize..100_000], 16),
        ) {
            let list_length = (listed_fraction * group_count as f32) as usize;
            let mut parts = ALL_PARTS;
            let mut next_item = 0;
            let mut budgets = budgets.into_iter();
            while parts[0] < parts[1] {
                let slice = Slice::split_off(&mut parts, group_count, is_indirect, budgets.next().unwrap());
                let [first, end] = match is_indirect {
                    true => slice.parts.map(|part| part as usize * list_length / DISPATCH_PARTS as usize),
                    false => [slice.group_offset, slice.group_offset + slice.group_count],
                };
                prop_assert!(first == next_item && end - first <= slice.group_count);
                prop_assert!(parts[0] == parts[1] || slice.group_count.is_multiple_of(DISPATCH_WIDTH as usize));
                next_item = end;
            }
            prop_assert_eq!(next_item, if is_indirect { list_length } else { group_count });
        }
    }
}
