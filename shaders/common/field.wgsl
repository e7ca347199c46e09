// Samples the field across brick borders.

#import common/atlas

@group(0) @binding(6) var field: texture_storage_3d<r32float, read>;

// The equivalent of `load_column`. naga's Metal backend cannot pass a storage texture to a function.
fn load_field_column(base: vec3i) -> Column {
    return Column(load_field_half_column(base), load_field_half_column(offset_texel_y(base, 4)));
}

fn load_field_half_column(base: vec3i) -> vec4f {
    return vec4(
        textureLoad(field, base).x,
        textureLoad(field, offset_texel_y(base, 1)).x,
        textureLoad(field, offset_texel_y(base, 2)).x,
        textureLoad(field, offset_texel_y(base, 3)).x,
    );
}

fn sample_brick(brick_ref: u32, local: vec3i) -> f32 {
    return resolve_sample(brick_ref, textureLoad(field, get_brick_texel(brick_ref, local)).x, grid.truncation);
}

// The sample at `local` relative to `slot`, at most one brick outside it.
fn sample_near(slot: u32, local: vec3i) -> f32 {
    return sample_brick(find_brick_near(slot, local), local);
}

// The bricks around the samples from -1 to 2 cells from one cell. It saves a neighbour lookup for each sample.
struct Stencil {
    // The bounds of the box, relative to the first cell of the brick that the stencil was created for.
    min_local: vec3i,
    max_local: vec3i,
    // The step from that brick to the first of the stencil's.
    low: vec3i,
    lower_bricks: vec4u,
    upper_bricks: vec4u,
}

// `local` is relative to `first_cell`, the first cell of `slot`.
fn create_stencil(slot: u32, first_cell: vec3i, local: vec3i) -> Stencil {
    var stencil: Stencil;
    stencil.min_local = grid.min_cell - first_cell;
    stencil.max_local = grid.max_cell - first_cell;
    stencil.low = clamp(local - 1, stencil.min_local, stencil.max_local) >> vec3(3u);
    let high = clamp(local + 2, stencil.min_local, stencil.max_local) >> vec3(3u);
    stencil.lower_bricks = find_brick_square(slot, stencil.low, high);
    if high.y > stencil.low.y {
        stencil.upper_bricks = find_brick_square(slot, offset_y(stencil.low, 1), high);
    }
    return stencil;
}

fn find_stencil_brick(stencil: Stencil, local: vec3i) -> u32 {
    let brick_refs = select(stencil.lower_bricks, stencil.upper_bricks, (local.y >> 3u) > stencil.low.y);
    return select_square_brick(brick_refs, stencil.low, local);
}

// The equivalent of `sample_near`, with `local` clamped to the box.
fn sample_in_box(stencil: Stencil, local: vec3i) -> f32 {
    let clamped = clamp(local, stencil.min_local, stencil.max_local);
    return sample_brick(find_stencil_brick(stencil, clamped), clamped);
}
