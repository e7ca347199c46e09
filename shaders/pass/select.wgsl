// Stream compaction of the bricks that later passes affect. It has no CPU reference, which tests each sample instead.
//
// By default it reads the carved shapes, and lists for each erosion group the bricks that have a sample in the
// narrow band and a positive weight of one of its processes.
// With `is_near_list` it reads the field, and lists the bricks that have an untruncated sample. The order within a
// list is nondeterministic, and affects no result.
//
// FIRST_PROCESS_MASK has a bit for the weight index of each group's first process, which is the index of its list.

#import common/atlas
#import common/dispatch
#import common/field
#import common/frame
#import constants/frame
#import constants/layout

struct NewLists {
    headers: array<array<atomic<u32>, 4>, LIST_COUNT>,
    slots: array<u32>,
}

@group(0) @binding(16) var<storage, read_write> new_lists: NewLists;
// `mark_bricks` sets a brick's word, and `list_bricks` clears it. One that an abandoned job left set is harmless.
@group(0) @binding(17) var<storage, read_write> brick_marks: array<atomic<u32>>;

fn append_slot(list: u32, slot: u32) {
    let index = atomicAdd(&new_lists.headers[list][3], 1u);
    new_lists.slots[index * LIST_COUNT + list] = slot;
    if index % DISPATCH_WIDTH == 0u {
        atomicStore(&new_lists.headers[list][0], DISPATCH_WIDTH);
        atomicAdd(&new_lists.headers[list][1], 1u);
        atomicStore(&new_lists.headers[list][2], 1u);
    }
}

// A mask with one bit for each process whose weight is positive somewhere in the brick.
fn mask_process_weights(slot: u32) -> u32 {
    let brick = load_brick(slot);
    var mask = 0u;
    for (var index = 0u; index < 2u * MAX_PROCESS_WEIGHTS; index++) {
        let corner = (brick.coordinate & vec3(3)) + get_corner_offset(index);
        let weight_index = index / 8u * 4u;
        let weights = load_frame_texel(get_frame_texel(brick.frame_chunk, corner, get_weight_texel(weight_index)));
        mask |= dot(vec4u(weights > vec4(0.0)), vec4(1u, 2u, 4u, 8u)) << weight_index;
    }
    return mask & ~(1u << WETNESS_WEIGHT_INDEX);
}

@compute @workgroup_size(8, 8)
fn mark_bricks(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    let slot = get_group_index(group);
    if slot >= args.count {
        return;
    }
    let rock_value = select(grid.band_width, grid.truncation, args.is_near_list == 1u);
    let column = load_field_column(get_texel(slot, get_column_base(thread)));
    if mask_samples_between(column, -grid.truncation, rock_value) != 0u {
        atomicStore(&brick_marks[slot], 1u);
    }
}

// One thread for each brick.
@compute @workgroup_size(GROUP_THREADS)
fn list_bricks(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let slot = get_thread_index(group, thread);
    if slot >= args.count || atomicExchange(&brick_marks[slot], 0u) == 0u {
        return;
    }
    var remaining_mask = 1u << NEAR_LIST;
    if args.is_near_list == 0u {
        remaining_mask = mask_process_weights(slot);
    }
    while remaining_mask != 0u {
        let earlier_mask = (2u << firstLeadingBit(remaining_mask)) - 1u;
        let list = firstLeadingBit((FIRST_PROCESS_MASK | (1u << NEAR_LIST)) & earlier_mask);
        append_slot(list, slot);
        remaining_mask &= (1u << list) - 1u;
    }
}
