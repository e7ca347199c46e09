// The arguments of a dispatch, and the mapping from workgroups to work items.

#import constants/layout

// Mirrored by `src/gpu/args.rs`. A member whose name starts with `is_` is 0 or 1.
struct Args {
    // A dispatch may run in slices. This slice covers this range of its DISPATCH_PARTS.
    parts: vec2u,
    // The number of workgroups in earlier slices.
    group_offset: u32,
    // The range of tasks, slots or words to process.
    first: u32,
    count: u32,
    // The seed of the pass's random stream.
    seed: u32,
    // The strength of the pass's process.
    strength: f32,
    // The index of the statistics record that the pass adds to.
    statistics_index: u32,

    // The number of leading `sources` or `corridor_segments` that belong to the seams of an endless cave.
    seam_count: u32,
    // `pass/select`: whether to build NEAR_LIST instead of the processes' lists.
    is_near_list: u32,
    // `pass/erosion`: the brick list of the group, and the processes to apply, with one bit for each weight index.
    list_index: u32,
    process_mask: u32,
    // `pass/carve`: the greatest depth of a form below the surface before it, in metres.
    max_carve_depth: f32,
    // `pass/grade` and `pass/corridor`: how far an eroded floor may lie above or below its mean depth, in metres.
    floor_relief: f32,
    // `pass/retreat`: the iteration, counted from 0.
    iteration: u32,
    // `pass/boundary`: whether the outermost samples of the box become rock.
    is_closed: u32,
    // `pass/edit`: the number of sample layers at each side of the box that edits leave unchanged.
    border_layer_count: u32,

    // `pass/detach`: whether components of air are labelled, instead of rock.
    is_air_phase: u32,
    // `pass/detach`: the number of regions of skipped bricks, which are the first union-find nodes.
    region_count: u32,
    // `pass/detach`: the length of `components`.
    component_capacity: u32,
    // `pass/detach`: the number of neighbour directions that each brick links.
    direction_count: u32,
    // `pass/detach`: the length of `anchors`.
    anchor_count: u32,

    // `mesh/scan`: whether this level is a single run, whose prefix is 0.
    is_top_level: u32,
    // `mesh/page`: the page's capacity, and its number of chunks.
    vertex_capacity: u32,
    triangle_capacity: u32,
    chunk_count: u32,
    // `pass/corridor` and `mesh/vertex_attributes`: the base-2 logarithm of the supersampling factor.
    supersample_shift: u32,
    // `mesh/normals`: whether to smooth the normals instead of computing them from the faces.
    is_smoothing: u32,
}

@group(0) @binding(0) var<uniform> args: Args;

// A dispatch is one row of groups, or rows of DISPATCH_WIDTH.
fn get_group_index(group: vec3u) -> u32 {
    return args.group_offset + group.y * DISPATCH_WIDTH + group.x;
}

fn get_thread_index(group: vec3u, thread: u32) -> u32 {
    return get_group_index(group) * GROUP_THREADS + thread;
}
