// Collapses the triangles of the rock that encloses the air over each collar, and of the ground outside the collar.

#import common/dispatch
#import constants/layout
#import mesh/page

// `src/terrain/clip.rs` documents each member.
struct ClipRegion {
    kept_bounds: vec4f,
    enclosure_bounds: vec4f,
    first_cell: vec2i,
    cell_counts: vec2i,
    max_height: f32,
    voxel_size: f32,
    first_height: u32,
    // Whether another region follows.
    has_next: u32,
}

@group(0) @binding(21) var<storage> clip_regions: array<ClipRegion>;
@group(0) @binding(22) var<storage> clip_heights: array<f32>;

fn is_within(point: vec2f, bounds: vec4f) -> bool {
    return all(point > bounds.xy) && all(point < bounds.zw);
}

fn is_clipped(region: ClipRegion, centroid: vec3f) -> bool {
    let cell = clamp(vec2i(floor(centroid.xz / region.voxel_size)) - region.first_cell, vec2(0), region.cell_counts - 1);
    let ground_height = clip_heights[region.first_height + u32(cell.x + region.cell_counts.x * cell.y)];
    let max_height = select(ground_height, region.max_height, is_within(centroid.xz, region.kept_bounds));
    return is_within(centroid.xz, region.enclosure_bounds) && centroid.y > max_height;
}

@compute @workgroup_size(GROUP_THREADS)
fn clip_triangles(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let triangle = get_thread_index(group, thread);
    if triangle >= totals.triangles.count {
        return;
    }
    let corners = vec3(indices[3u * triangle], indices[3u * triangle + 1u], indices[3u * triangle + 2u]);
    let centroid = (from_array(vertices[corners.x].position) + from_array(vertices[corners.y].position)
        + from_array(vertices[corners.z].position)) / 3.0;
    var index = 0u;
    loop {
        let region = clip_regions[index];
        if is_clipped(region, centroid) {
            indices[3u * triangle + 1u] = corners.x;
            indices[3u * triangle + 2u] = corners.x;
        }
        continuing {
            index++;
            break if region.has_next == 0u;
        }
    }
}
