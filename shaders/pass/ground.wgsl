// Opens the air above the ground within each collar's patch. A steep slope near a mouth becomes an outcrop. There is
// one task for each brick of a patch, and its members are the tile of its columns and the highest cell to change.

#import common/atlas
#import common/dispatch
#import common/noise
#import common/table
#import constants/ground

// `src/terrain/column.rs` documents each member.
struct GroundColumn {
    height: f32,
    normal_y: f32,
    relief: f32,
    foot_height: f32,
}

@group(0) @binding(16) var carved: texture_storage_3d<r32float, read_write>;
@group(0) @binding(17) var ground_tiles: texture_3d<u32>;

// The relief of an outcrop, from -1 to 0: ledges along the beds, and crags with sharp clefts.
fn sample_outcrop(cell: vec3i, voxel_size: f32, seed: u32) -> f32 {
    let ledge_phase = compute_phase(cell * vec3(1, LEDGE_ELONGATION, 1), voxel_size / LEDGE_WAVELENGTH);
    let ledges = smooth_step(-LEDGE_NOISE_RANGE, LEDGE_NOISE_RANGE, sample_gradient_noise(ledge_phase, seed));
    let crags = sample_gradient_noise(compute_phase(cell, voxel_size / CRAG_WAVELENGTH), derive_seed(seed, 1));
    return mix(min(2.0 * abs(crags), 1.0), ledges, LEDGE_WEIGHT) - 1.0;
}

@compute @workgroup_size(8, 8)
fn open_ground(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    if get_group_index(group) >= args.count {
        return;
    }
    let task = load_task(args.first + get_group_index(group));
    let base_cell = load_brick(task.slot).coordinate * 8 + get_column_base(thread);
    let words = load_table_floats(ground_tiles, 64u * load_member(task.first) + thread.x + 8u * thread.y);
    let column = GroundColumn(words.x, words.y, words.z, words.w);
    let top_cell = bitcast<i32>(load_member(task.first + 1u));
    for (var local_y = 0; local_y < 8; local_y++) {
        let cell = offset_y(base_cell, local_y);
        let texel = get_texel(task.slot, offset_y(get_column_base(thread), local_y));
        let before = textureLoad(carved, texel).x;
        let y = f32(cell.y) * grid.voxel_size;
        let relief = column.relief * smooth_step(0.0, FOOT_FADE, y - column.foot_height);
        let depth = (column.height - y) * column.normal_y + relief * sample_outcrop(cell, grid.voxel_size, args.seed);
        let air_distance = max(depth, grid.truncation - f32(top_cell - cell.y) * grid.voxel_size);
        // The fillet would otherwise lower solid rock, next to bricks that the pass does not visit.
        let blended = smooth_min(before, air_distance, GROUND_BLEND_VOXELS * grid.voxel_size);
        let weight = smooth_step(grid.truncation, grid.voxel_size, min(before, air_distance));
        textureStore(carved, texel, vec4(max(mix(min(before, air_distance), blended, weight), -grid.truncation)));
    }
}
