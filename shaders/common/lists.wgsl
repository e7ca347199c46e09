// The compacted brick lists that `pass/select.wgsl` builds, so that a pass runs only on the bricks that it affects.

#import common/dispatch
#import constants/layout

struct Lists {
    // Each list's indirect dispatch size (`xyz`) and length (`w`).
    headers: array<vec4u, LIST_COUNT>,
    // The lists, interleaved.
    slots: array<u32>,
}

@group(0) @binding(7) var<storage> lists: Lists;

const NO_SLOT: u32 = ~0u;

// The slot of a workgroup's brick, or NO_SLOT. Each slice of a dispatch covers a proportional range of the list.
fn get_listed_slot(list: u32, group: vec3u) -> u32 {
    let entry_range = args.parts * lists.headers[list].w / DISPATCH_PARTS;
    let index = entry_range.x + get_group_index(group) - args.group_offset;
    return select(NO_SLOT, lists.slots[index * LIST_COUNT + list], index < entry_range.y);
}
