// Closes the sides of the box: a noisy envelope of rock ends the passages, and a seal keeps the mesh inside. There is
// one task for each brick near a side, and its members are the open portals.

#import common/atlas
#import common/dispatch
#import common/noise
#import common/shape
#import constants/boundary
#import constants/grid

@group(0) @binding(16) var carved: texture_storage_3d<r32float, read_write>;

// Adds the envelope, except at open portals. It is eroded later, so it is thicker than the maximum erosion depth.
@compute @workgroup_size(8, 8)
fn apply_envelope(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    if get_group_index(group) >= args.count {
        return;
    }
    let task = load_task(args.first + get_group_index(group));
    let base_cell = load_brick(task.slot).coordinate * 8 + get_column_base(thread);
    for (var y = 0; y < 8; y++) {
        let cell = offset_y(base_cell, y);
        let phase = compute_phase(cell + grid.origin, grid.voxel_size / ENVELOPE_WAVELENGTH);
        let variation =
            smooth_step(-ENVELOPE_NOISE_RANGE, ENVELOPE_NOISE_RANGE, sample_gradient_noise(phase, args.seed));
        var portal_distance = grid.band_width + ENVELOPE_DEPTH;
        for (var member = task.first; member < task.first + task.count; member++) {
            let portal = load_shape(load_member(member));
            portal_distance = min(
                portal_distance,
                swept_distance(portal, rotate_to_local(portal, get_relative_position(portal, cell))),
            );
        }
        let texel = get_texel(task.slot, offset_y(get_column_base(thread), y));
        let depth = compute_depth_in_box(cell);
        let envelope =
            min(mix(MAX_EROSION_DEPTH + ENVELOPE_MARGIN, ENVELOPE_DEPTH, variation) - depth, portal_distance);
        let closed = min(smooth_max(textureLoad(carved, texel).x, envelope, ENVELOPE_BLEND), grid.band_width);
        // Where two regions overlap, the field contains only the portal that they share.
        let overlap = f32(grid.halo) * grid.voxel_size;
        let fade_end = min(overlap + mix(SEAM_FADE, MAX_SEAM_FADE, variation), ENVELOPE_DEPTH + ENVELOPE_BLEND);
        let region_weight = smooth_step(overlap, fade_end, depth);
        let seam_distance = clamp(portal_distance, -grid.truncation, grid.band_width);
        let blended = seam_distance + (closed - seam_distance) * region_weight;
        textureStore(carved, texel, vec4(select(closed, blended, grid.halo > 0 && region_weight < 1.0)));
    }
}

// Sets the samples outside the box to rock, and also the outermost samples of a closed box.
@compute @workgroup_size(8, 8)
fn seal_boundary(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    if get_group_index(group) >= args.count {
        return;
    }
    let slot = load_task(args.first + get_group_index(group)).slot;
    let base_cell = load_brick(slot).coordinate * 8 + get_column_base(thread);
    for (var y = 0; y < 8; y++) {
        let cell = offset_y(base_cell, y);
        let texel = get_texel(slot, offset_y(get_column_base(thread), y));
        let before = textureLoad(carved, texel).x;
        let sealed = max(before, SEAL_DEPTH_VOXELS * grid.voxel_size - compute_depth_in_box(cell));
        let inside = select(before, sealed, args.is_closed == 1u);
        textureStore(carved, texel, vec4(select(grid.truncation, inside, is_in_grid(cell))));
    }
}
