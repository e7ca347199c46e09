// Replaces each triangle's sample id and case entry with its three vertex indices. There is one thread for each
// triangle.

#import common/atlas
#import common/dispatch
#import constants/layout
#import mesh/page

@group(0) @binding(21) var<storage> cases: array<u32>;

// The index of the vertex on `edge` of `cell`. `edge` is `corner + 8 * axis`.
fn find_edge_vertex(slot: u32, last_owned: vec3i, cell: vec3i, edge: u32) -> u32 {
    let start = cell + get_corner_offset(edge);
    let step = vec3i(start > last_owned);
    var owner = slot;
    if any(step != vec3(0)) {
        owner = neighbours[get_neighbour_index(slot, step)];
    }
    let local = vec3u(start - 8 * step);
    let column = columns[get_column_index(owner, local.x, local.z)];
    return column.y + countOneBits(column.x & ((1u << (9u * (edge >> 3u) + local.y)) - 1u));
}

@compute @workgroup_size(GROUP_THREADS)
fn build_triangles(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let triangle = get_thread_index(group, thread);
    if triangle >= totals.triangles.count {
        return;
    }
    let sample_id = indices[3u * triangle];
    let edges = cases[indices[3u * triangle + 1u]];
    let slot = unpack_slot(sample_id);
    let last_owned = get_last_owned_sample(load_brick(slot).coordinate);
    for (var index = 0u; index < 3u; index++) {
        indices[3u * triangle + index] = find_edge_vertex(
            slot,
            last_owned,
            unpack_sample_offset(sample_id),
            (edges >> (8u * index)) & 255u,
        );
    }
}
