// Blends the flow frames at the 125 brick corners of each chunk. There is one task for each chunk. The first
// `seam_count` sources lie along the seams of an endless cave.

#import common/atlas
#import common/dispatch
#import common/frame
#import common/table
#import constants/frame

struct FlowSource {
    cell: vec3i,
    length: f32,
    offset: vec3f,
    wall_distance: f32,
    frame: array<vec4f, FRAME_TEXELS>,
}

@group(0) @binding(16) var sources: texture_storage_3d<rgba32uint, read>;
@group(0) @binding(17) var new_frames: texture_storage_3d<rgba32float, write>;

fn load_source(index: u32) -> FlowSource {
    let first = (2u + u32(FRAME_TEXELS)) * index;
    let start = textureLoad(sources, get_table_texel(first));
    let offset = bitcast<vec4f>(textureLoad(sources, get_table_texel(first + 1u)));
    var source: FlowSource;
    source.cell = bitcast<vec3i>(start.xyz);
    source.length = bitcast<f32>(start.w);
    source.offset = offset.xyz;
    source.wall_distance = offset.w;
    for (var texel = 0; texel < FRAME_TEXELS; texel++) {
        source.frame[texel] = bitcast<vec4f>(textureLoad(sources, get_table_texel(first + 2u + u32(texel))));
    }
    return source;
}

// The blend weight at `offset` metres from a source. The quartic falloff makes the nearest passage dominate.
fn compute_blend_weight(source: FlowSource, offset: vec3f) -> f32 {
    let outside_distance = max(length(offset) - source.wall_distance, 0.0);
    let falloff = max(1.0 - outside_distance / FLOW_SOURCE_RANGE, 0.0) / (1.0 + outside_distance);
    return source.length * (falloff * falloff) * (falloff * falloff);
}

// The fraction of the frame that comes from the region's passages, at `offset` metres from a seam's source and `depth`
// metres inside the region.
fn compute_seam_blend(seam: FlowSource, offset: vec3f, depth: f32) -> f32 {
    return saturate(max(depth - seam.length, length(offset) - seam.wall_distance) / SEAM_FRAME_FADE);
}

fn compute_source_offset(source: FlowSource, cell: vec3i) -> vec3f {
    return vec3f(cell - source.cell) * grid.voxel_size - source.offset;
}

fn get_source_texel(source: FlowSource, texel: i32, offset: vec3f) -> vec4f {
    return source.frame[texel] + vec4(select(0.0, offset.y, texel == PASSAGE_TEXEL), 0.0, 0.0, 0.0);
}

// Replaces the height and the wetness weight in a texel of the region's frame, if `cell` is a corner of a brick at a
// side of an endless region. The next region knows neither.
fn neutralize_at_side(mean: vec4f, texel: i32, cell: vec3i) -> vec4f {
    let components = 4 * texel + vec4(0, 1, 2, 3);
    let is_height = components == vec4(4 * PASSAGE_TEXEL);
    let is_wetness = components == vec4(4 * FIRST_WEIGHT_TEXEL + i32(WETNESS_WEIGHT_INDEX));
    let neutral = select(select(mean, vec4(SIDE_FRAME_HEIGHT), is_height), vec4(0.0), is_wetness);
    return select(mean, neutral, grid.halo > 0 && compute_depth_in_box(cell) < 8.0 * grid.voxel_size);
}

@compute @workgroup_size(128)
fn blend_frames(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    if get_group_index(group) >= args.count || thread >= 125u {
        return;
    }
    let task = load_task(args.first + get_group_index(group));
    let brick = load_brick(task.slot);
    let corner = vec3i(vec3(thread, thread / 5u, thread / 25u) % vec3(5u));
    let cell = ((brick.coordinate & vec3(~3)) + corner) * 8;
    var sums: array<vec4f, FRAME_TEXELS>;
    var weight_sum = 1e-20;
    for (var member = task.first; member < task.first + task.count; member++) {
        let source = load_source(load_member(member));
        let offset = compute_source_offset(source, cell);
        let weight = compute_blend_weight(source, offset);
        for (var texel = 0; texel < FRAME_TEXELS; texel++) {
            sums[texel] += get_source_texel(source, texel, offset) * weight;
        }
        weight_sum += weight;
    }
    let depth = compute_depth_in_box(cell);
    // No seam reaches a corner deep inside the region.
    let seam_count = select(0u, args.seam_count, depth < load_source(0u).length + SEAM_FRAME_FADE);
    var nearest_index = 0u;
    var nearest_squared = 1e20;
    for (var index = 0u; index < seam_count; index++) {
        let offset = compute_source_offset(load_source(index), cell);
        nearest_index = select(nearest_index, index, dot(offset, offset) < nearest_squared);
        nearest_squared = min(nearest_squared, dot(offset, offset));
    }
    let nearest_seam = load_source(nearest_index);
    let seam_blend = compute_seam_blend(nearest_seam, compute_source_offset(nearest_seam, cell), depth);
    let region_weight = select(1.0, seam_blend, seam_count > 0u);
    for (var texel = 0; texel < FRAME_TEXELS; texel++) {
        let seam_texel = get_source_texel(nearest_seam, texel, compute_source_offset(nearest_seam, cell));
        let region_mean = neutralize_at_side(sums[texel] / weight_sum, texel, cell);
        let mean = select(region_mean, seam_texel + (region_mean - seam_texel) * region_weight, region_weight < 1.0);
        let weights = max((mean - WEIGHT_THRESHOLD) / (1.0 - WEIGHT_THRESHOLD), vec4(0.0));
        textureStore(
            new_frames,
            get_frame_texel(brick.chunk, corner, texel),
            select(mean, weights, texel >= FIRST_WEIGHT_TEXEL),
        );
    }
}
