// One pass of edge splitting. With CUTS it splits the edges that cross a border between groups, and sorts the
// triangles by group. Otherwise it splits the edges whose chord error exceeds the tolerance.
//
// The decision depends only on an edge's endpoints, so its two triangles agree and leave no crack. Each writes its
// own copy of the new vertex. There is one thread for each row. `count_splits` counts; after the prefix sum,
// `list_splits` writes the triangles, and stores the endpoint indices in each new vertex.

#import common/atlas
#import common/dispatch
#import constants/layout
#import constants/mesh_table
#import constants/recipe
#import constants/surface
#import mesh/page

@group(0) @binding(21) var<storage> previous_counts: array<u32>;
// Between the two kernels, bit 31 of a corner is set if its outgoing edge is split, and bits 28 to 30 are its group.
@group(0) @binding(22) var<storage, read_write> previous_indices: array<u32>;
@group(0) @binding(23) var<storage> cases: array<u32>;

const INDEX_MASK: u32 = 0x0fffffffu;
// The only sub-triangle of a triangle with no split edge.
const WHOLE_TRIANGLE: u32 = 0x00020100u;

struct Row {
    slot: u32,
    brick: Brick,
    z: u32,
    // The row's triangle range before this pass, when all triangles are in group 0.
    first: u32,
    end: u32,
}

fn load_row(index: u32) -> Row {
    let slot = args.first + index / ROWS_PER_BRICK;
    let brick = load_brick(slot);
    let counter = get_triangle_counter_index(brick, slot, index % ROWS_PER_BRICK, 0u);
    let previous_vertex_total = previous_counts[args.count * ROWS_PER_BRICK];
    return Row(
        slot,
        brick,
        index % ROWS_PER_BRICK,
        previous_counts[counter] - previous_vertex_total,
        previous_counts[counter + 1u] - previous_vertex_total,
    );
}

fn fits_in_page(vertex_total: u32, total: u32) -> bool {
    return vertex_total <= args.vertex_capacity && total - vertex_total <= args.triangle_capacity;
}

fn load_corners(triangle: u32) -> vec3u {
    return vec3(
        previous_indices[3u * triangle],
        previous_indices[3u * triangle + 1u],
        previous_indices[3u * triangle + 2u],
    );
}

// Estimates an edge's chord error as the sagitta of an arc, `|dot(normal_delta, position_delta)| / 8`. The estimate
// is increased where the normals differ greatly, which indicates a corner. The sums are integer because a driver may
// fuse floating-point operations differently at each call site, and a one-bit difference would open a crack.
fn exceeds_chord_tolerance(start: Vertex, end: Vertex) -> bool {
    let normal_delta = vec3i((from_array(end.normal) - from_array(start.normal)) * NORMAL_DELTA_SCALE);
    let position_delta = vec3i((from_array(end.position) - from_array(start.position)) * POSITION_DELTA_SCALE);
    let sharpness = i32(NORMAL_DELTA_SCALE * NORMAL_DELTA_SCALE) + 2 * dot(normal_delta, normal_delta);
    return f32(abs(dot(normal_delta, position_delta))) * f32(sharpness) > recipe.surface_tolerance * CHORD_ERROR_SCALE;
}

fn classify_corners(corners: vec3u) -> vec3u {
    if CUTS {
        let groups = vec3(vertex_groups[corners.x], vertex_groups[corners.y], vertex_groups[corners.z]);
        return corners | (groups << vec3(28u)) | (vec3u(groups != groups.yzx) << vec3(31u));
    }
    let a = vertices[corners.x];
    let b = vertices[corners.y];
    let c = vertices[corners.z];
    return corners
        | (
            vec3u(
                vec3(exceeds_chord_tolerance(a, b), exceeds_chord_tolerance(b, c), exceeds_chord_tolerance(c, a)),
            ) << vec3(31u)
        );
}

// The offset of a triangle's split case in `cases`.
fn get_case_offset(corners: vec3u) -> u32 {
    return (256u + dot(corners >> vec3(31u), vec3(1u, 2u, 4u))) * CASE_WORDS;
}

// The top byte of a sub-triangle is the corner whose group it inherits.
fn get_sub_triangle_group(corners: vec3u, sub_triangle: u32) -> u32 {
    return (corners[sub_triangle >> 24u] >> 28u) & 7u;
}

@compute @workgroup_size(GROUP_THREADS)
fn count_splits(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let index = get_thread_index(group, thread);
    if index >= args.count * ROWS_PER_BRICK {
        return;
    }
    let row = load_row(index);
    let last_index = args.count * ROWS_PER_BRICK * (1u + GROUP_COUNT);
    let vertex_total = previous_counts[args.count * ROWS_PER_BRICK];
    // An overflowed page has no triangles to read, so it keeps its counts.
    let end = select(row.first, row.end, fits_in_page(vertex_total, previous_counts[last_index]));
    var added_vertex_count = select(0u, vertex_total, index == 0u);
    var group_counts = array<u32, GROUP_COUNT>();
    group_counts[0] = row.end - end;
    for (var triangle = row.first; triangle < end; triangle++) {
        let stored_corners = load_corners(triangle);
        let corners = classify_corners(stored_corners);
        if any(corners != stored_corners) {
            previous_indices[3u * triangle] = corners.x;
            previous_indices[3u * triangle + 1u] = corners.y;
            previous_indices[3u * triangle + 2u] = corners.z;
        }
        let splits = dot(corners >> vec3(31u), vec3(1u));
        added_vertex_count += splits;
        if CUTS && splits > 0u {
            for (var word = 1u; word <= 1u + splits; word++) {
                group_counts[get_sub_triangle_group(corners, cases[get_case_offset(corners) + word])] += 1u;
            }
        } else {
            group_counts[select(0u, get_sub_triangle_group(corners, 0u), CUTS)] += 1u + splits;
        }
    }
    counts[index] = added_vertex_count;
    for (var material_group = 0u; material_group < GROUP_COUNT; material_group++) {
        counts[get_triangle_counter_index(row.brick, row.slot, row.z, material_group)] = group_counts[material_group];
    }
    if index == 0u {
        counts[last_index] = 0u;
    }
}

@compute @workgroup_size(GROUP_THREADS)
fn list_splits(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let index = get_thread_index(group, thread);
    let vertex_total = counts[args.count * ROWS_PER_BRICK];
    if index >= args.count * ROWS_PER_BRICK
        || !fits_in_page(vertex_total, counts[args.count * ROWS_PER_BRICK * (1u + GROUP_COUNT)])
    {
        return;
    }
    let row = load_row(index);
    var vertex = select(counts[index], previous_counts[args.count * ROWS_PER_BRICK], index == 0u);
    var next_triangle = array<u32, GROUP_COUNT>();
    for (var material_group = 0u; material_group < GROUP_COUNT; material_group++) {
        next_triangle[material_group] =
            counts[get_triangle_counter_index(row.brick, row.slot, row.z, material_group)] - vertex_total;
    }
    for (var triangle = row.first; triangle < row.end; triangle++) {
        let corners = load_corners(triangle);
        let splits = corners >> vec3(31u);
        let corner_vertices = corners & vec3(INDEX_MASK);
        let edge_vertices = vertex + vec3(0u, splits.x, splits.x + splits.y);
        for (var split_mask = dot(splits, vec3(1u, 2u, 4u)); split_mask != 0u; split_mask &= split_mask - 1u) {
            let edge = countTrailingZeros(split_mask);
            vertices[vertex].position[0] = f32(row.slot);
            vertices[vertex].flow = corner_vertices[edge];
            vertices[vertex].surface = corner_vertices.yzx[edge];
            vertex++;
        }
        var word = get_case_offset(corners) + 1u;
        let last_index = word + dot(splits, vec3(1u));
        var is_done = false;
        loop {
            var sub_triangle = WHOLE_TRIANGLE;
            if any(splits != vec3(0u)) {
                sub_triangle = cases[word];
            }
            let material_group = select(0u, get_sub_triangle_group(corners, sub_triangle), CUTS);
            for (var corner = 0u; corner < 3u; corner++) {
                let point = (sub_triangle >> (8u * corner)) & 255u;
                indices[3u * next_triangle[material_group] + corner] = select(
                    corner_vertices,
                    edge_vertices,
                    point >= 3u,
                )[point % 3u];
            }
            next_triangle[material_group] += 1u;
            is_done = word == last_index;
            word++;
            continuing {
                break if is_done;
            }
        }
    }
}
