// Moves each solid from the planned wall to the eroded wall. There is one thread for each solid.

#import common/atlas
#import common/dispatch
#import common/field
#import common/solid
#import common/table
#import constants/layout
#import constants/solid

struct GpuAnchorRay {
    cell: vec3i,
    slot: u32,
    step: vec3i,
    step_count: u32,
    planned_distance: f32,
}

@group(0) @binding(16) var solids: texture_3d<u32>;
// Two for each solid: one at its start and one at its end.
@group(0) @binding(17) var<storage> anchor_rays: array<GpuAnchorRay>;
// For each process: the strength that is compared with `strength_threshold` (`x`), and its own strength (`y`).
@group(0) @binding(18) var<storage> strengths: array<vec2f>;
@group(0) @binding(19) var new_anchored_solids: texture_storage_3d<rgba32uint, write>;

// The distance from the planned wall to the eroded wall along `ray`, in metres. ABSENT_OFFSET if the ray misses.
fn march_anchor_ray(ray: GpuAnchorRay) -> f32 {
    var slot = ray.slot;
    var local = ray.cell & vec3(7);
    var before = sample_near(slot, local);
    for (var index = 0u; index < ray.step_count && before < 0.0; index++) {
        local += ray.step;
        let brick_ref = find_brick_near(slot, local);
        let after = sample_brick(brick_ref, local);
        if after >= 0.0 {
            return (f32(index) + before / (before - after)) * grid.voxel_size - ray.planned_distance;
        }
        // Every brick that the ray crosses in air is stored.
        slot = brick_ref;
        local &= vec3(7);
        before = after;
    }
    return ABSENT_OFFSET;
}

@compute @workgroup_size(GROUP_THREADS)
fn anchor_solids(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let index = get_thread_index(group, thread);
    if index >= args.count {
        return;
    }
    var solid = load_solid(solids, index);
    let strength = strengths[solid.process];
    let shifts = vec2(march_anchor_ray(anchor_rays[2u * index]), march_anchor_ray(anchor_rays[2u * index + 1u]));
    let step = vec3f(anchor_rays[2u * index].step);
    if solid.strength_threshold < strength.x && all(shifts < vec2(ABSENT_OFFSET)) {
        solid.shape.offset += step * shifts.x + solid.shape.zero_strength_offset * (1.0 - strength.y);
        solid.shape.length += solid.length_compensation * shifts.x;
        solid.shear = step.y * (shifts.y - shifts.x) / solid.shape.length;
    } else {
        solid.shape.offset.y = ABSENT_OFFSET;
    }
    // Anchoring changes the second texel of the record, and the first word of the last.
    for (var texel = 0u; texel < SOLID_TEXELS; texel++) {
        var words = load_table_words(solids, SOLID_TEXELS * index + texel);
        words = select(words, bitcast<vec4u>(vec4(solid.shape.offset, solid.shape.length)), texel == 1u);
        words.x = select(words.x, bitcast<u32>(solid.shear), texel == SOLID_TEXELS - 1u);
        textureStore(new_anchored_solids, get_table_texel(SOLID_TEXELS * index + texel), words);
    }
}
