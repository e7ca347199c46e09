// Computes each vertex's edge crossing and gradient normal. There is one thread for each vertex. The importing file
// defines `build_vertex`, which writes the vertex.

#import common/atlas
#import common/dispatch
#import common/field
#import constants/layout
#import constants/mesh_table
#import mesh/page

// The intersection of the isosurface with a grid edge.
struct EdgeCrossing {
    // The brick that contains the edge's first sample, so that the copies in two chunks are bit-identical.
    slot: u32,
    brick: Brick,
    stencil: Stencil,
    local: vec3i,
    step: vec3i,
    // The field at -1, 0, 1 and 2 steps from the edge's start.
    values: vec4f,
    fraction: f32,
    normal: vec3f,
}

fn compute_crossing_position(crossing: EdgeCrossing) -> vec3f {
    let cell = crossing.brick.coordinate * 8 + crossing.local;
    return (vec3f(cell) + vec3f(crossing.step) * crossing.fraction) * grid.voxel_size;
}

fn compute_central_difference(stencil: Stencil, local: vec3i, step: vec3i) -> f32 {
    return sample_in_box(stencil, local + step) - sample_in_box(stencil, local - step);
}

fn compute_lateral_differences(stencil: Stencil, local: vec3i, step: vec3i) -> vec2f {
    return vec2(
        compute_central_difference(stencil, local, step.zxy),
        compute_central_difference(stencil, local, step.yzx),
    );
}

@compute @workgroup_size(GROUP_THREADS)
fn emit_vertices(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let vertex = get_thread_index(group, thread);
    if vertex >= totals.vertices.count {
        return;
    }
    let sample_id = vertices[vertex].flow;
    var owner = unpack_slot(sample_id);
    if any(unpack_sample_offset(sample_id) > vec3(7)) {
        owner = find_brick_near(owner, unpack_sample_offset(sample_id));
    }
    let slot = select(unpack_slot(sample_id), owner, is_stored(owner));
    let local = select(unpack_sample_offset(sample_id), unpack_sample_offset(sample_id) & vec3(7), is_stored(owner));
    let brick = load_brick(slot);
    let stencil = create_stencil(slot, brick.coordinate * 8, local);
    let step = get_corner_offset(1u << (sample_id & 3u));
    let next = local + step;
    let start = sample_in_box(stencil, local);
    let end = sample_in_box(stencil, next);
    let values = vec4(sample_in_box(stencil, local - step), start, end, sample_in_box(stencil, next + step));
    let fraction = clamp(abs(start) / max(abs(start) + abs(end), 1e-30), EDGE_MARGIN, 1.0 - EDGE_MARGIN);
    // The gradients at both ends, along the edge and then along the two other axes.
    let start_gradient = vec3(end - values.x, compute_lateral_differences(stencil, local, step));
    let end_gradient = vec3(values.w - start, compute_lateral_differences(stencil, next, step));
    let axis = vec3f(step);
    let gradient = mat3x3(axis, axis.zxy, axis.yzx) * (start_gradient + (end_gradient - start_gradient) * fraction);
    // The gradients cancel across a sheet one voxel thick, so the fallback is the edge's direction towards the air.
    let fallback_normal = axis * select(-1.0, 1.0, end < 0.0);
    let normal = normalize_or(-gradient, fallback_normal);
    build_vertex(vertex, EdgeCrossing(slot, brick, stencil, local, step, values, fraction, normal));
}
