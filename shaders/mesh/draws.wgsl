// Writes the page's totals, and the indirect draw arguments of each group and chunk. There is one thread for each
// brick. A page that overflows draws nothing.

#import common/atlas
#import common/dispatch
#import common/draw_arguments
#import constants/layout
#import constants/mesh_table
#import mesh/page

@group(0) @binding(21) var<storage, read_write> new_totals: Totals;
@group(0) @binding(22) var<storage, read_write> draws: array<DrawArguments>;

fn create_indirect_dispatch(count: u32, fits: bool) -> IndirectDispatch {
    let group_count = select(0u, (count + GROUP_THREADS - 1u) / GROUP_THREADS, fits);
    let tiled_size = vec3(DISPATCH_WIDTH, (group_count + DISPATCH_WIDTH - 1u) / DISPATCH_WIDTH, 1u);
    return IndirectDispatch(select(tiled_size, vec3(group_count, 1u, 1u), group_count <= MAX_AXIS_GROUPS), count);
}

@compute @workgroup_size(GROUP_THREADS)
fn write_draws(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let slot = args.first + get_thread_index(group, thread);
    if slot >= args.first + args.count || load_brick(slot).chunk_first != slot {
        return;
    }
    let vertex_total = counts[args.count * ROWS_PER_BRICK];
    let triangle_total = counts[args.count * ROWS_PER_BRICK * (1u + GROUP_COUNT)] - vertex_total;
    let fits = vertex_total <= args.vertex_capacity && triangle_total <= args.triangle_capacity;
    if slot == args.first {
        // The page's totals are zero before the first mesh pass.
        let added = create_indirect_dispatch(vertex_total - new_totals.vertices.count, fits);
        new_totals =
            Totals(create_indirect_dispatch(vertex_total, fits), create_indirect_dispatch(triangle_total, fits), added);
    }
    let brick = load_brick(slot);
    for (var material_group = 0u; material_group < GROUP_COUNT; material_group++) {
        let start = counts[get_triangle_counter_index(brick, slot, 0u, material_group)];
        let end = counts[get_triangle_counter_index(brick, slot, 0u, material_group + 1u)];
        let index_range = select(vec2(0u), 3u * vec2(start - vertex_total, end - start), fits);
        draws[material_group * args.chunk_count + brick.chunk - load_brick(args.first).chunk] = DrawArguments(
            index_range.y,
            1u,
            index_range.x,
            0,
            0u,
        );
    }
}
