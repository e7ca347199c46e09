// Positions the vertices that edge splitting added. There is one thread for each.

#import common/atlas
#import common/dispatch
#import common/field
#import common/noise
#import common/shape
#import common/solid
#import constants/layout
#import constants/mesh_table
#import constants/solid
#import constants/surface
#import mesh/coverage
#import mesh/page
#import mesh/solid_query

struct SplitEdge {
    endpoints: array<Vertex, 2>,
    weights: array<MaterialWeights, 2>,
}

// The endpoints are sorted by position, so that both triangles of an edge compute bit-identical vertices.
fn load_edge(vertex: u32) -> SplitEdge {
    let stored = vec2(vertices[vertex].flow, vertices[vertex].surface);
    let delta = from_array(vertices[stored.y].position) - from_array(vertices[stored.x].position);
    let endpoints = select(stored.yx, stored, dot(sign(delta), vec3(4.0, 2.0, 1.0)) > 0.0);
    return SplitEdge(
        array(vertices[endpoints.x], vertices[endpoints.y]),
        array(material_weights[endpoints.x], material_weights[endpoints.y]),
    );
}

fn interpolate_position(edge: SplitEdge, fraction: f32) -> vec3f {
    let start = from_array(edge.endpoints[0].position);
    return start + (from_array(edge.endpoints[1].position) - start) * fraction;
}

fn interpolate_normal(edge: SplitEdge, fraction: f32) -> vec3f {
    let start = from_array(edge.endpoints[0].normal);
    return normalize_or(mix(start, from_array(edge.endpoints[1].normal), fraction), start);
}

fn store_vertex(vertex: u32, edge: SplitEdge, fraction: f32, position: vec3f, normal: vec3f) {
    let flow = mix(unpack4x8snorm(edge.endpoints[0].flow), unpack4x8snorm(edge.endpoints[1].flow), fraction);
    let surface = mix(unpack4x8unorm(edge.endpoints[0].surface), unpack4x8unorm(edge.endpoints[1].surface), fraction);
    let deposits = mix(from_array(edge.weights[0].deposits), from_array(edge.weights[1].deposits), fraction);
    let rock = mix(edge.weights[0].rock, edge.weights[1].rock, fraction);
    let wet = mix(edge.weights[0].wet, edge.weights[1].wet, fraction);
    let weights = MaterialWeights(to_array(deposits), rock, wet);
    vertices[vertex] = Vertex(
        to_array(position),
        to_array(normal),
        pack4x8snorm(flow),
        pack4x8unorm(surface),
        encode_coverage(weights),
    );
    store_material_weights(vertex, weights);
}

// The weight of `first_group` minus that of `second_group`, or the wetness if both are wall groups.
fn compute_weight_difference(vertex_weights: MaterialWeights, first_group: u32, second_group: u32) -> f32 {
    let scores = vec4(from_array(vertex_weights.deposits), vertex_weights.rock);
    let score_indices = min(vec2(first_group, second_group) - FIRST_DEPOSIT_GROUP, vec2(3u));
    return select(
        scores[score_indices.x] - scores[score_indices.y],
        vertex_weights.wet,
        score_indices.x == score_indices.y,
    );
}

// Finds the point of each edge where the weights of its endpoints' groups are equal.
@compute @workgroup_size(GROUP_THREADS)
fn place_border_vertex(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    if get_thread_index(group, thread) >= totals.added.count {
        return;
    }
    let vertex = totals.vertices.count - totals.added.count + get_thread_index(group, thread);
    let edge = load_edge(vertex);
    let groups = vec2(select_group(edge.weights[0]), select_group(edge.weights[1]));
    let differences = abs(
        vec2(
            compute_weight_difference(edge.weights[0], groups.x, groups.y),
            compute_weight_difference(edge.weights[1], groups.x, groups.y),
        ),
    );
    let edge_length = distance(from_array(edge.endpoints[0].position), from_array(edge.endpoints[1].position));
    let margin = clamp(EDGE_MARGIN * grid.voxel_size / edge_length, SPLIT_MARGIN, 0.5);
    let fraction = clamp(differences.x / max(differences.x + differences.y, 1e-20), margin, 1.0 - margin);
    store_vertex(vertex, edge, fraction, interpolate_position(edge, fraction), interpolate_normal(edge, fraction));
}

// The second differences along the three axes (`xyz`) and the sample (`w`).
fn compute_second_differences(stencil: Stencil, local: vec3i) -> vec4f {
    let sums = vec3(
        sample_in_box(stencil, local - vec3(1, 0, 0)) + sample_in_box(stencil, local + vec3(1, 0, 0)),
        sample_in_box(stencil, local - vec3(0, 1, 0)) + sample_in_box(stencil, local + vec3(0, 1, 0)),
        sample_in_box(stencil, local - vec3(0, 0, 1)) + sample_in_box(stencil, local + vec3(0, 0, 1)),
    );
    let value = sample_in_box(stencil, local);
    return vec4(sums - 2.0 * value, value);
}

// The second differences at the four corners of a cell that have the z of `local`.
fn compute_face_differences(stencil: Stencil, local: vec3i) -> mat4x4f {
    return mat4x4(
        compute_second_differences(stencil, local),
        compute_second_differences(stencil, local + vec3(1, 0, 0)),
        compute_second_differences(stencil, local + vec3(0, 1, 0)),
        compute_second_differences(stencil, local + vec3(1, 1, 0)),
    );
}

// The rate at which the field falls along `normal` at a sample, by central differences, in metres per metre.
fn compute_slope(stencil: Stencil, local: vec3i, normal: vec3f) -> f32 {
    let differences = vec3(
        sample_in_box(stencil, local - vec3(1, 0, 0)) - sample_in_box(stencil, local + vec3(1, 0, 0)),
        sample_in_box(stencil, local - vec3(0, 1, 0)) - sample_in_box(stencil, local + vec3(0, 1, 0)),
        sample_in_box(stencil, local - vec3(0, 0, 1)) - sample_in_box(stencil, local + vec3(0, 0, 1)),
    );
    return dot(differences, normal) * (0.5 / grid.voxel_size);
}

// The least slope at the four corners of a cell that have the z of `local`.
fn compute_face_slope(stencil: Stencil, local: vec3i, normal: vec3f) -> f32 {
    let above = offset_y(local, 1);
    return min(
        min(compute_slope(stencil, local, normal), compute_slope(stencil, local + vec3(1, 0, 0), normal)),
        min(compute_slope(stencil, above, normal), compute_slope(stencil, above + vec3(1, 0, 0), normal)),
    );
}

// Trilinear interpolation within a cell, plus a quadratic correction from the corners' second differences.
fn interpolate_quadratic(near: mat4x4f, far: mat4x4f, fraction: vec3f) -> f32 {
    let weights = vec4(1.0 - fraction.x, fraction.x, 1.0 - fraction.x, fraction.x)
        * vec4(1.0 - fraction.y, 1.0 - fraction.y, fraction.y, fraction.y);
    return dot(mix(near * weights, far * weights, fraction.z), vec4(-0.5 * fraction * (1.0 - fraction), 1.0));
}

// Projects a point of each edge on to the isosurface, by Newton's method along the mean normal of its endpoints.
@compute @workgroup_size(GROUP_THREADS)
fn project_vertex(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    if get_thread_index(group, thread) >= totals.added.count {
        return;
    }
    let vertex = totals.vertices.count - totals.added.count + get_thread_index(group, thread);
    let slot = u32(vertices[vertex].position[0]);
    let edge = load_edge(vertex);
    let delta = from_array(edge.endpoints[1].position) - from_array(edge.endpoints[0].position);
    let start_normal = from_array(edge.endpoints[0].normal);
    let end_normal = from_array(edge.endpoints[1].normal);
    let normal_delta = end_normal - start_normal;
    // Across a crease, start below the intersection of the endpoints' tangent planes. Otherwise start at the
    // midpoint.
    let plane_distances = abs(vec2(dot(start_normal, delta), dot(end_normal, delta))) + 1e-3 * grid.voxel_size;
    let crease_fraction =
        clamp(plane_distances.y / (plane_distances.x + plane_distances.y), SPLIT_MARGIN, 1.0 - SPLIT_MARGIN);
    let fraction =
        mix(0.5, crease_fraction, smooth_step(CREASE_FADE_START, CREASE_FADE_END, dot(normal_delta, normal_delta)));
    let start = interpolate_position(edge, fraction);
    let normal = interpolate_normal(edge, 0.5);
    let cell = vec3i(floor(start / grid.voxel_size));
    let offset = start - vec3f(cell) * grid.voxel_size;
    let first_cell = load_brick(slot).coordinate * 8;
    let stencil = create_stencil(slot, first_cell, cell - first_cell);
    let near = compute_face_differences(stencil, cell - first_cell);
    let far = compute_face_differences(stencil, cell - first_cell + vec3(0, 0, 1));
    let min_slope = min(
        compute_face_slope(stencil, cell - first_cell, normal),
        compute_face_slope(stencil, cell - first_cell + vec3(0, 0, 1), normal),
    );
    let query = query_solids(find_brick_near(slot, cell - first_cell), cell, offset);
    let solid = load_nearest_solid(query);
    let weight = compute_analytic_weight(query, solid, mix(edge.weights[0].rock, edge.weights[1].rock, fraction));
    let max_displacement = 0.5 * length(delta);
    var displacement = 0.0;
    var previous_value = 0.0;
    // Each Newton step takes two iterations, for the value and the finite difference.
    for (var iteration = 0u; iteration < 2u * NEWTON_STEPS; iteration++) {
        let point = offset + normal * (displacement + f32(iteration % 2u) * GRADIENT_STEP * grid.voxel_size);
        let analytic = evaluate_solid(solid, get_relative_position(solid.shape, cell) + point);
        let value =
            mix(interpolate_quadratic(near, far, point / grid.voxel_size), select(0.0, analytic, weight > 0.0), weight);
        let slope = max((previous_value - value) / (GRADIENT_STEP * grid.voxel_size), MIN_GRADIENT);
        displacement = select(
            displacement,
            clamp(displacement + previous_value / slope, -max_displacement, max_displacement),
            iteration % 2u == 1u,
        );
        previous_value = value;
    }
    // The vertex stays on its edge where moving it could make triangles intersect.
    let tilt = abs(dot(normal, delta)) / length(delta);
    displacement *=
        smooth_step(SLOPE_FADE_START, SLOPE_FADE_END, min_slope) * smooth_step(TILT_FADE_END, TILT_FADE_START, tilt);
    // A vertex on an open side of the box stays in that plane, and no other vertex reaches it.
    let bounds =
        array(vec3f(grid.min_cell + grid.halo) * grid.voxel_size, vec3f(grid.max_cell - grid.halo) * grid.voxel_size);
    let is_on_side = any((start == bounds[0]) | (start == bounds[1]));
    let projected = start + normal * (displacement * PROJECTION_FRACTION);
    let position = clamp(projected, 0.5 * (start + bounds[0]), 0.5 * (start + bounds[1]));
    store_vertex(vertex, edge, fraction, select(position, start, is_on_side), normal);
}
