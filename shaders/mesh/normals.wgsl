// Computes vertex normals from the adjacent faces or, with `is_smoothing`, smooths them once within each group.
//
// A hash table gives the copies of a vertex one representative, and triangles add to the representative's sum. The
// choice of representative is nondeterministic, but the integer sums are not. A vertex on the border of the page
// keeps its normal, which must match that of its copy in the next page.

#import common/dispatch
#import common/noise
#import constants/layout
#import constants/recipe
#import constants/surface
#import mesh/page

// An open-addressing hash table with `2 * vertex_capacity` entries. An entry is a vertex index plus 1, or 0 if empty.
@group(0) @binding(21) var<storage, read_write> weld_table: array<atomic<u32>>;
@group(0) @binding(22) var<storage, read_write> representatives: array<u32>;
// The fixed-point normal sum, then the sum of `next - previous` over the triangles, which is 0 for a closed fan.
@group(0) @binding(23) var<storage, read_write> normal_sums: array<array<atomic<i32>, 4>>;

@compute @workgroup_size(GROUP_THREADS)
fn weld_vertices(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let vertex = get_thread_index(group, thread);
    if vertex >= totals.vertices.count {
        return;
    }
    let bits = bitcast<vec3u>(from_array(vertices[vertex].position));
    var entry = hash_u32(bits.x ^ hash_u32(bits.y ^ hash_u32(bits.z))) % (2u * args.vertex_capacity);
    var representative = vertex;
    var is_found = false;
    // Linear probing terminates, because the table has more entries than the page has vertices.
    loop {
        let claim = atomicCompareExchangeWeak(&weld_table[entry], 0u, vertex + 1u);
        representative = select(claim.old_value - 1u, vertex, claim.old_value == 0u);
        let is_same = all(bitcast<vec3u>(from_array(vertices[representative].position)) == bits);
        is_found = claim.exchanged || (claim.old_value != 0u && is_same);
        entry = (entry + u32(!is_same)) % (2u * args.vertex_capacity);
        continuing {
            break if is_found;
        }
    }
    representatives[vertex] = representative;
}

@compute @workgroup_size(GROUP_THREADS)
fn gather_normals(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let triangle = get_thread_index(group, thread);
    if triangle >= totals.triangles.count {
        return;
    }
    var corners = vec3(
        representatives[indices[3u * triangle]],
        representatives[indices[3u * triangle + 1u]],
        representatives[indices[3u * triangle + 2u]],
    );
    for (var corner = 0u; corner < 3u; corner++) {
        let position = from_array(vertices[corners.x].position);
        let to_next = normalize_or(from_array(vertices[corners.y].position) - position, vec3(0.0));
        let to_previous = normalize_or(from_array(vertices[corners.z].position) - position, vec3(0.0));
        let is_same_group = vertex_groups[corners.x] == vertex_groups[corners.y];
        let neighbour_normal = select(vec3(0.0), from_array(vertices[corners.y].normal), is_same_group);
        let contribution =
            vec3i(select(cross(to_next, to_previous), neighbour_normal, args.is_smoothing == 1u) * NORMAL_SUM_SCALE);
        for (var axis = 0u; axis < 3u; axis++) {
            atomicAdd(&normal_sums[corners.x][axis], contribution[axis]);
        }
        atomicAdd(&normal_sums[corners.x][3], i32(corners.y) - i32(corners.z));
        corners = corners.yzx;
    }
}

@compute @workgroup_size(GROUP_THREADS)
fn apply_normals(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let vertex = get_thread_index(group, thread);
    if vertex >= totals.vertices.count || atomicLoad(&normal_sums[representatives[vertex]][3]) != 0 {
        return;
    }
    let representative = representatives[vertex];
    let normal = from_array(vertices[vertex].normal);
    let sum = vec3f(
        vec3(
            atomicLoad(&normal_sums[representative][0]),
            atomicLoad(&normal_sums[representative][1]),
            atomicLoad(&normal_sums[representative][2]),
        ),
    );
    let fraction = select(1.0, SMOOTHING_FRACTION * recipe.surface_smoothing, args.is_smoothing == 1u);
    vertices[vertex].normal = to_array(normalize_or(mix(normal, normalize_or(sum, normal), fraction), normal));
}
