// Inverts every connected component of one phase (rock or air) that is not anchored.
//
// Components are labelled by flood fill within each brick, and joined across bricks by a lock-free union-find. Its
// nodes are the `region_count` regions of skipped bricks, then the components. Node 0 is the host rock, and is the
// root of every anchored component in both phases.
//
// Each `break if` tests a variable declared outside its loop, because naga's Metal backend mistranslates a `let`
// there.
//
// As in marching cubes, rock is 6-connected and air is 18-connected.

#import common/atlas
#import common/dispatch
#import common/mask
#import common/statistics
#import constants/brick_ref
#import constants/layout

struct Component {
    samples: SampleMask,
    // The index of the brick's next component, or 0. A brick's first component is at its slot.
    next: u32,
}

@group(0) @binding(16) var<storage, read_write> signs: array<SampleMask>;
@group(0) @binding(17) var<storage, read_write> components: array<Component>;
// For each phase, the number of components requested beyond one for each brick. It keeps counting on overflow.
@group(0) @binding(18) var<storage, read_write> extra_components: array<atomic<u32>, 2>;
@group(0) @binding(19) var<storage, read_write> parents: array<atomic<u32>>;
// Each anchor's brick reference, and its sample index in that brick.
@group(0) @binding(20) var<storage> anchors: array<vec2u>;
@group(0) @binding(21) var<storage, read_write> new_neighbours: array<u32>;
@group(0) @binding(22) var inverted: texture_storage_3d<r32float, read_write>;

fn is_air_phase() -> bool {
    return args.is_air_phase == 1u;
}

// Parents are stored as keys, and the smaller key becomes the root. A key is an invertible multiplicative hash of its
// node, which keeps the trees shallow when components form a long chain. Node 0 has the smallest key.
fn node_to_key(node: u32) -> u32 {
    return node * 0x9e3779b1u;
}

fn key_to_node(key: u32) -> u32 {
    return key * 0x0e8b2f51u;
}

fn get_component_key(component: u32) -> u32 {
    return node_to_key(args.region_count + component);
}

fn get_region_key(brick_ref: u32) -> u32 {
    return node_to_key(brick_ref & (BRICK_AIR_BIT - 1u));
}

fn find_root(start: u32) -> u32 {
    var key = start;
    var is_root = false;
    loop {
        let parent = atomicLoad(&parents[key_to_node(key)]);
        is_root = parent == key;
        key = parent;
        continuing {
            break if is_root;
        }
    }
    if key != start {
        atomicMin(&parents[key_to_node(start)], key);
    }
    return key;
}

fn unite_sets(first_key: u32, second_key: u32) {
    var pair = vec2(first_key, second_key);
    var is_joined = false;
    loop {
        let roots = vec2(find_root(pair.x), find_root(pair.y));
        let smaller = min(roots.x, roots.y);
        let larger = max(roots.x, roots.y);
        var before = larger;
        if smaller != larger {
            before = atomicMin(&parents[key_to_node(larger)], smaller);
        }
        // If another thread linked the larger root first, retry with the parent that it set.
        pair = vec2(before, smaller);
        is_joined = before == larger;
        continuing {
            break if is_joined;
        }
    }
}

fn flood_fill(start: SampleMask, domain: SampleMask) -> SampleMask {
    var filled = start;
    var is_done = false;
    loop {
        let dilated_x = dilate_x(filled);
        let dilated_y = dilate_y(filled);
        let face_neighbours = unite_masks(unite_masks(dilated_x, dilated_y), dilate_z(filled));
        let edge_neighbours = unite_masks(dilate_y(dilated_x), dilate_z(unite_masks(dilated_x, dilated_y)));
        let next = intersect_masks(domain, select_mask(face_neighbours, edge_neighbours, is_air_phase()));
        is_done = is_empty(xor_masks(next, filled));
        filled = next;
        continuing {
            break if is_done;
        }
    }
    return filled;
}

// One thread for each brick, and for each region.
@compute @workgroup_size(GROUP_THREADS)
fn label_components(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let slot = get_thread_index(group, thread);
    if slot < args.region_count {
        atomicStore(&parents[slot], node_to_key(slot));
    }
    if slot >= args.count {
        return;
    }
    var remaining = select_mask(xor_masks(signs[slot], FULL_MASK), signs[slot], is_air_phase());
    var component = slot;
    var next = 0u;
    loop {
        let samples =
            flood_fill(intersect_masks(remaining, create_single_sample_mask(find_lowest_sample(remaining))), remaining);
        remaining = xor_masks(remaining, samples);
        next = 0u;
        if !is_empty(remaining) {
            next = args.count + atomicAdd(&extra_components[args.is_air_phase], 1u);
        }
        let has_capacity = next < args.component_capacity;
        components[component] = Component(samples, select(0u, next, has_capacity));
        atomicStore(&parents[args.region_count + component], get_component_key(component));
        component = select(component, next, has_capacity);
        continuing {
            break if next == 0u;
        }
    }
}

// Directions 0 to 2 cross faces, and 3 to 8 cross edges. With their opposites they cover all 18 neighbours.
fn get_direction(index: u32) -> vec3i {
    let first = get_corner_offset(1u << (index % 3u));
    let second = first.zxy * select(select(0, 1, index >= 3u), -1, index >= 6u);
    return first + second;
}

// The samples of the adjacent brick in direction `step` that are connected to `samples`.
fn find_adjacent_samples(samples: SampleMask, step: vec3i) -> SampleMask {
    let dilated_x = select_mask(dilate_x(samples), samples, step.x != 0);
    let dilated_y = select_mask(dilate_y(samples), samples, step.y != 0);
    let dilated = unite_masks(unite_masks(dilated_x, dilated_y), select_mask(dilate_z(samples), samples, step.z != 0));
    return shift_across_border(select_mask(samples, dilated, is_air_phase() && dot(step, step) == 1), step);
}

// Unites `key` with each component of the brick at `slot` that intersects `samples`.
fn unite_components(key: u32, samples: SampleMask, slot: u32) {
    var other = slot;
    loop {
        let component = components[other];
        if !is_empty(intersect_masks(samples, component.samples)) {
            unite_sets(key, get_component_key(other));
        }
        other = component.next;
        continuing {
            break if other == 0u;
        }
    }
}

// One thread for each brick and direction.
@compute @workgroup_size(GROUP_THREADS)
fn link_components(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let slot = get_thread_index(group, thread) / args.direction_count;
    if slot >= args.count {
        return;
    }
    let step = get_direction(get_thread_index(group, thread) % args.direction_count);
    let forward_brick = neighbours[get_neighbour_index(slot, step)];
    let backward_brick = neighbours[get_neighbour_index(slot, -step)];
    var component_index = slot;
    loop {
        let component = components[component_index];
        let forward_samples = find_adjacent_samples(component.samples, step);
        if is_stored(forward_brick) && !is_empty(forward_samples) {
            unite_components(get_component_key(component_index), forward_samples, forward_brick);
        }
        // A stored brick in direction `-step` makes this link in its own thread. A skipped brick has no thread.
        let touches_border = vec2(!is_empty(forward_samples), !is_empty(shift_across_border(component.samples, -step)));
        for (var side = 0u; side < 2u; side++) {
            let brick_ref = select(forward_brick, backward_brick, side == 1u);
            if touches_border[side] && !is_stored(brick_ref) && is_skipped_air(brick_ref) == is_air_phase() {
                unite_sets(get_component_key(component_index), get_region_key(brick_ref));
            }
        }
        component_index = component.next;
        continuing {
            break if component_index == 0u;
        }
    }
}

// One thread for each anchor.
@compute @workgroup_size(GROUP_THREADS)
fn anchor_components(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    if get_thread_index(group, thread) >= args.anchor_count {
        return;
    }
    let anchor = anchors[get_thread_index(group, thread)];
    if is_stored(anchor.x) {
        unite_components(0u, create_single_sample_mask(anchor.y), anchor.x);
    } else if is_skipped_air(anchor.x) == is_air_phase() {
        unite_sets(0u, get_region_key(anchor.x));
    }
}

// One thread for each brick. Detached samples are rare, so the thread inverts them serially.
@compute @workgroup_size(GROUP_THREADS)
fn invert_detached_components(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let slot = get_thread_index(group, thread);
    if slot >= args.count {
        return;
    }
    for (var index = slot * 27u; index < slot * 27u + 27u; index++) {
        let brick_ref = new_neighbours[index];
        if !is_stored(brick_ref)
            && is_skipped_air(brick_ref) == is_air_phase()
            && find_root(get_region_key(brick_ref)) != 0u
        {
            new_neighbours[index] = brick_ref ^ BRICK_AIR_BIT;
        }
    }
    var detached = SampleMask();
    var component = slot;
    loop {
        detached = select_mask(
            detached,
            unite_masks(detached, components[component].samples),
            find_root(get_component_key(component)) != 0u,
        );
        component = components[component].next;
        continuing {
            break if component == 0u;
        }
    }
    signs[slot] = xor_masks(signs[slot], detached);
    var statistics: PassStatistics;
    while !is_empty(detached) {
        let index = find_lowest_sample(detached);
        let texel = get_texel(slot, vec3i(vec3(index / 8u, index, index / 64u) % vec3(8u)));
        // Only one side of the wall is inverted, so samples count to twice the usual distance.
        statistics = add_sample(statistics, 0.5 * textureLoad(inverted, texel).x, grid.voxel_size);
        textureStore(inverted, texel, vec4(select(-grid.truncation, grid.truncation, is_air_phase())));
        detached = xor_masks(detached, create_single_sample_mask(index));
    }
    flush_statistics(statistics, slot);
}
