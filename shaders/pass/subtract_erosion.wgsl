// Computes the field: subtracts the accumulated erosion from the carved shapes, and truncates the result.

#import common/atlas
#import common/dispatch
#import common/sample_context

@group(0) @binding(16) var base: texture_storage_3d<r32float, read>;
@group(0) @binding(17) var chemical: texture_storage_3d<r32float, read>;
// It holds the mechanical depth before this pass, so that the two channels can share a texture.
@group(0) @binding(18) var distance: texture_storage_3d<r32float, read_write>;

@compute @workgroup_size(8, 8)
fn subtract_erosion(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    if get_group_index(group) >= args.count {
        return;
    }
    for (var y = 0; y < 8; y++) {
        let texel = get_texel(get_group_index(group), offset_y(get_column_base(thread), y));
        let erosion = Erosion(textureLoad(chemical, texel).x, textureLoad(distance, texel).x, 0.0);
        let eroded = textureLoad(base, texel).x - compute_total_depth(erosion);
        textureStore(distance, texel, vec4(clamp(eroded, -grid.truncation, grid.truncation)));
    }
}
