// Applies the stamps: the user's closed meshes, as air or as rock. There is one task for each brick that they overlap,
// and its members are `stamp_overlaps`. The CPU decides which samples are inside, and this computes their distances.

#import common/atlas
#import common/dispatch
#import common/noise
#import constants/stamp

// The base distance for eroded stamps, and the finished field for exact ones.
@group(0) @binding(16) var carved: texture_storage_3d<r32float, read_write>;
// An exact stamp changes the bedrock too, so that added rock is not classified as a deposit.
@group(0) @binding(17) var edited: texture_storage_3d<r32float, read_write>;
// The records of `src/field/sdf/stamp.rs`.
@group(0) @binding(18) var stamp_triangles: texture_3d<u32>;
@group(0) @binding(19) var stamp_clusters: texture_3d<u32>;
@group(0) @binding(20) var stamp_overlaps: texture_3d<u32>;

const OVERLAP_TEXELS: u32 = 5;

// A stamp at one sample.
struct StampSample {
    // 1 adds rock, and -1 removes it.
    sign: f32,
    // The distance to the surface, positive inside.
    depth: f32,
}

fn compute_squared_edge_distance(edge: vec3f, offset: vec3f) -> f32 {
    let rejection = offset - edge * clamp(dot(offset, edge) / max(dot(edge, edge), 1e-20), 0.0, 1.0);
    return dot(rejection, rejection);
}

fn compute_squared_distance(triangle_index: u32, point: vec3f) -> f32 {
    let a = load_table_floats(stamp_triangles, 3u * triangle_index);
    let b = load_table_floats(stamp_triangles, 3u * triangle_index + 1u);
    let c = load_table_floats(stamp_triangles, 3u * triangle_index + 2u);
    let normal = vec3(a.w, b.w, c.w);
    let edges = mat3x3(b.xyz - a.xyz, c.xyz - b.xyz, a.xyz - c.xyz);
    let offsets = mat3x3(point - a.xyz, point - b.xyz, point - c.xyz);
    let edge_distance = min(
        min(compute_squared_edge_distance(edges[0], offsets[0]), compute_squared_edge_distance(edges[1], offsets[1])),
        compute_squared_edge_distance(edges[2], offsets[2]),
    );
    let edge_functions = vec3(
        dot(cross(edges[0], offsets[0]), normal),
        dot(cross(edges[1], offsets[1]), normal),
        dot(cross(edges[2], offsets[2]), normal),
    );
    let height = dot(offsets[0], normal);
    return select(edge_distance, height * height, all(edge_functions > vec3(0.0)));
}

// The depth is exact up to `range` metres.
fn sample_stamp(overlap_index: u32, cell: vec3i, range: f32) -> StampSample {
    let header = load_table_words(stamp_overlaps, OVERLAP_TEXELS * overlap_index);
    let dilation = bitcast<f32>(header.w);
    let point = vec3f(cell) * grid.voxel_size;
    var nearest = (range + dilation) * (range + dilation);
    for (var member = header.x; member < header.x + header.y; member++) {
        let cluster = load_member(member);
        let lower = load_table_floats(stamp_clusters, 2u * cluster).xyz;
        let upper = load_table_floats(stamp_clusters, 2u * cluster + 1u).xyz;
        let gap = point - clamp(point, lower, upper);
        let triangle_count = select(0u, STAMP_CLUSTER_SIZE, dot(gap, gap) < nearest);
        for (var index = 0u; index < triangle_count; index++) {
            nearest = min(nearest, compute_squared_distance(STAMP_CLUSTER_SIZE * cluster + index, point));
        }
    }
    let bit = u32(dot(cell & vec3(7), vec3(8, 1, 64)));
    let words = load_table_words(stamp_overlaps, OVERLAP_TEXELS * overlap_index + 1u + bit / 128u);
    let pair = select(words.xy, words.zw, (bit & 64u) != 0u);
    let is_inside = ((select(pair.x, pair.y, (bit & 32u) != 0u) >> (bit & 31u)) & 1u) != 0u;
    let depth = select(-sqrt(nearest), sqrt(nearest), is_inside) + dilation;
    return StampSample(bitcast<f32>(header.z), depth + STAMP_BIAS_VOXELS * grid.voxel_size);
}

// A thread has two samples and not a column, because lavapipe allows it only 65,535 loop iterations in all.
fn get_local_position(thread: vec3u, half: i32) -> vec3i {
    return vec3(i32(thread.x), i32(thread.y), i32(thread.z) + 4 * half);
}

@compute @workgroup_size(8, 8, 4)
fn apply_eroded_stamps(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    if get_group_index(group) >= args.count {
        return;
    }
    let task = load_task(args.first + get_group_index(group));
    for (var half = 0; half < 2; half++) {
        let local = get_local_position(thread, half);
        let cell = load_brick(task.slot).coordinate * 8 + local;
        var value = textureLoad(carved, get_texel(task.slot, local)).x;
        for (var member = task.first; member < task.first + task.count; member++) {
            let stamp = sample_stamp(load_member(member), cell, grid.band_width + 2.0 * STAMP_BLEND);
            let blended = stamp.sign * smooth_max(stamp.sign * value, stamp.depth, STAMP_BLEND);
            value = clamp(blended, -grid.truncation, grid.band_width);
        }
        textureStore(carved, get_texel(task.slot, local), vec4(value));
    }
}

// The outer `border_layer_count` layers of the grid are unchanged.
@compute @workgroup_size(8, 8, 4)
fn apply_exact_stamps(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    if get_group_index(group) >= args.count {
        return;
    }
    let task = load_task(args.first + get_group_index(group));
    for (var half = 0; half < 2; half++) {
        let local = get_local_position(thread, half);
        let cell = load_brick(task.slot).coordinate * 8 + local;
        let texel = get_texel(task.slot, local);
        var values = vec2(textureLoad(carved, texel).x, textureLoad(edited, texel).x);
        for (var member = task.first; member < task.first + task.count; member++) {
            let stamp = sample_stamp(load_member(member), cell, grid.truncation + grid.voxel_size);
            values = stamp.sign * min(max(stamp.sign * values, vec2(stamp.depth)), vec2(grid.truncation));
        }
        if is_in_grid(cell - i32(args.border_layer_count)) && is_in_grid(cell + i32(args.border_layer_count)) {
            textureStore(carved, texel, vec4(values.x));
            textureStore(edited, texel, vec4(values.y));
        }
    }
}
