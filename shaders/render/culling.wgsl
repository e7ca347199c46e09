// Frustum and occlusion culling of clusters: runs of CLUSTER_SIZE consecutive triangles of a page.
// Matches `src/render/culling.rs`.

#import common/draw_arguments
#import constants/render

struct Bounds {
    centre: vec3f,
    half_extent: vec3f,
}

struct CullingView {
    clip_from_model: mat4x4f,
}

// The part of an indirect draw of the page that lies between two triangle indices.
struct DrawWindow {
    draw_index: u32,
    start: u32,
    end: u32,
}

// A `Vertex`, of which only the position is read.
struct PageVertex {
    x: f32,
    y: f32,
    z: f32,
    attributes: array<u32, VERTEX_WORDS - 3u>,
}

@group(0) @binding(0) var<uniform> culling_view: CullingView;
@group(0) @binding(1) var<storage> page_vertices: array<PageVertex>;
@group(0) @binding(2) var<storage> page_indices: array<u32>;
@group(0) @binding(3) var<storage> page_draws: array<DrawArguments>;
@group(0) @binding(4) var<storage> draw_windows: array<DrawWindow>;
@group(0) @binding(5) var<storage, read_write> cluster_bounds: array<Bounds>;
@group(0) @binding(6) var<storage, read_write> cluster_visibility: array<u32>;
@group(0) @binding(7) var<storage, read_write> trimmed_draws: array<DrawArguments>;
// The farthest depth in each tile of the image, in row-major order. Depth is reversed: 0 is farthest.
@group(0) @binding(8) var<storage, read_write> tile_depths: array<f32>;
@group(0) @binding(9) var occluder_depth: texture_depth_2d;

const TILE_COUNTS = vec2(TILE_COLUMN_COUNT, TILE_ROW_COUNT);
// The padding of a cluster's bounds, in metres. It covers rounding in the projection.
const BOUNDS_PADDING = 0.01;

@compute @workgroup_size(CULLING_GROUP_SIZE)
fn bound_clusters(@builtin(global_invocation_id) id: vec3u) {
    let first = min(3u * CLUSTER_SIZE * id.x, arrayLength(&page_indices));
    let end = min(first + 3u * CLUSTER_SIZE, arrayLength(&page_indices));
    var low = vec3(1e30);
    var high = vec3(-1e30);
    for (var index = first; index < end; index++) {
        let vertex = &page_vertices[page_indices[index]];
        let position = vec3(vertex.x, vertex.y, vertex.z);
        low = min(low, position);
        high = max(high, position);
    }
    if first < end {
        cluster_bounds[id.x] = Bounds(0.5 * (low + high), 0.5 * (high - low) + BOUNDS_PADDING);
    }
}

@compute @workgroup_size(CULLING_GROUP_SIZE)
fn reduce_depth(@builtin(global_invocation_id) id: vec3u) {
    let tile = vec2(id.x % TILE_COLUMN_COUNT, id.x / TILE_COLUMN_COUNT);
    let size = textureDimensions(occluder_depth);
    let start = tile * size / TILE_COUNTS;
    let end = ((tile + 1u) * size + TILE_COUNTS - 1u) / TILE_COUNTS;
    var depth = 1.0;
    for (var y = start.y; y < end.y && depth > 0.0; y++) {
        for (var x = start.x; x < end.x; x++) {
            depth = min(depth, textureLoad(occluder_depth, vec2(x, y), 0));
        }
    }
    tile_depths[id.x] = depth;
}

@compute @workgroup_size(CULLING_GROUP_SIZE)
fn test_clusters(@builtin(global_invocation_id) id: vec3u) {
    let cluster = min(id.x, arrayLength(&cluster_bounds) - 1u);
    let bounds = cluster_bounds[cluster];
    // The largest signed distance of a corner inside each side plane of the frustum.
    var inside_distances = vec4(-1e30);
    var min_w = 1e30;
    var low = vec3(1e30);
    var high = vec3(-1e30);
    for (var corner = 0u; corner < 8u; corner++) {
        let signs = 2.0 * vec3f(vec3(corner, corner >> 1u, corner >> 2u) & vec3(1u)) - 1.0;
        let clip = culling_view.clip_from_model * vec4(bounds.centre + signs * bounds.half_extent, 1.0);
        inside_distances = max(inside_distances, clip.w + vec4(clip.xy, -clip.xy));
        min_w = min(min_w, clip.w);
        let projected = clip.xyz / max(clip.w, NEAR);
        low = min(low, projected);
        high = max(high, projected);
    }
    let is_in_frustum = all(inside_distances >= vec4(0.0));
    let first_tile = get_tile(vec2(low.x, high.y));
    let tile_counts = get_tile(vec2(high.x, low.y)) + 1u - first_tile;
    // A box that crosses the near plane has no bounded projection.
    var is_visible = is_in_frustum && min_w <= NEAR;
    var tile = vec2(0u, select(tile_counts.y, 0u, is_in_frustum));
    while tile.y < tile_counts.y && !is_visible {
        is_visible = high.z >= tile_depths[dot(first_tile + tile, vec2(1u, TILE_COLUMN_COUNT))];
        tile = select(vec2(0u, tile.y + 1u), vec2(tile.x + 1u, tile.y), tile.x + 1u < tile_counts.x);
    }
    if id.x == cluster {
        cluster_visibility[cluster] = u32(is_visible);
    }
}

// The tile at normalised device coordinates `point`, or the nearest one.
fn get_tile(point: vec2f) -> vec2u {
    return vec2u(clamp((point * vec2(0.5, -0.5) + 0.5) * vec2f(TILE_COUNTS), vec2(0.0), vec2f(TILE_COUNTS - 1u)));
}

// Shortens each window's draw to the range from its first visible cluster to its last.
@compute @workgroup_size(CULLING_GROUP_SIZE)
fn trim_draws(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&draw_windows) {
        return;
    }
    let window = draw_windows[id.x];
    let source = page_draws[window.draw_index];
    var start = max(window.start, source.first_index / 3u);
    var end = min(window.end, (source.first_index + source.index_count) / 3u);
    while start < end && cluster_visibility[start / CLUSTER_SIZE] == 0u {
        start = (start / CLUSTER_SIZE + 1u) * CLUSTER_SIZE;
    }
    while start < end && cluster_visibility[(end - 1u) / CLUSTER_SIZE] == 0u {
        end = (end - 1u) / CLUSTER_SIZE * CLUSTER_SIZE;
    }
    trimmed_draws[id.x] = DrawArguments(3u * (max(start, end) - start), u32(start < end), 3u * min(start, end), 0, 0u);
}
