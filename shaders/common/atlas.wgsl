// Addressing of the sparse field: a brick's position in the world, its texels in the atlas, and its neighbours.
//
// A per-sample pass has one workgroup for each brick, and one thread for each vertical column of eight samples, so
// data that a column shares is loaded once.

#import common/table
#import constants/brick_ref
#import constants/layout

struct Grid {
    // The inclusive bounds of the samples in the box.
    min_cell: vec3i,
    voxel_size: f32,
    max_cell: vec3i,
    // The field's value in solid rock, in metres.
    truncation: f32,
    // The world-lattice coordinates of cell zero.
    origin: vec3i,
    // The distance to the carved shapes in solid rock, in metres.
    band_width: f32,
    // The number of sample layers on each side that overlap the next region of an endless cave. They are not meshed.
    halo: i32,
}

struct Brick {
    coordinate: vec3i,
    // The chunk whose flow frames cover the brick. After supersampling, it is a coarse chunk.
    frame_chunk: u32,
    chunk: u32,
    // The slot range of the brick's chunk.
    chunk_first: u32,
    chunk_count: u32,
    // The slot of the coarse brick that contains this brick.
    parent: u32,
}

// The range of `members` that applies to one brick or chunk.
struct BrickTask {
    slot: u32,
    first: u32,
    count: u32,
}

@group(0) @binding(1) var<uniform> grid: Grid;
@group(0) @binding(2) var bricks: texture_3d<u32>;
// 27 brick references for each slot. See `src/field/brick_ref.rs` for their encoding.
@group(0) @binding(3) var<storage> neighbours: array<u32>;
@group(0) @binding(4) var tasks: texture_3d<u32>;
@group(0) @binding(5) var members: texture_3d<u32>;

fn load_brick(slot: u32) -> Brick {
    let position = load_table_words(bricks, 2u * slot);
    let chunk = load_table_words(bricks, 2u * slot + 1u);
    return Brick(bitcast<vec3i>(position.xyz), position.w, chunk.x, chunk.y, chunk.z, chunk.w);
}

fn load_task(index: u32) -> BrickTask {
    let words = load_table_words(tasks, index);
    return BrickTask(words.x, words.y, words.z);
}

fn load_member(index: u32) -> u32 {
    let words = load_table_words(members, index / 4u);
    let pair = select(words.xy, words.zw, (index & 2u) != 0u);
    return select(pair.x, pair.y, (index & 1u) != 0u);
}

// A brick is a flat tile of 64 × 8 texels, with one row for each z. In a row-major texture its samples are then
// contiguous, whereas a cube would span 64 cache lines.
fn get_texel(slot: u32, local: vec3i) -> vec3i {
    let tile = vec2(
        (slot / ATLAS_DEPTH) % ATLAS_HEIGHT,
        slot % ATLAS_DEPTH + slot / (ATLAS_DEPTH * ATLAS_HEIGHT) * ATLAS_DEPTH,
    );
    return vec3(local.x + 8 * local.y, local.z + 8 * i32(tile.x), i32(tile.y));
}

// The texel of the sample `y` cells above `texel`, in the same brick.
fn offset_texel_y(texel: vec3i, y: i32) -> vec3i {
    return vec3(texel.x + 8 * y, texel.yz);
}

// The brick-local coordinates of the lowest sample of a thread's column.
fn get_column_base(thread: vec3u) -> vec3i {
    return vec3(i32(thread.x), 0, i32(thread.y));
}

fn offset_y(base: vec3i, y: i32) -> vec3i {
    return vec3(base.x, base.y + y, base.z);
}

// One value for each sample of a column.
struct Column {
    lower: vec4f,
    upper: vec4f,
}

// Unrolled, because FXC cannot assign to a dynamically indexed vector component.
fn load_half_column(channel: texture_3d<f32>, base: vec3i) -> vec4f {
    return vec4(
        textureLoad(channel, base, 0).x,
        textureLoad(channel, offset_texel_y(base, 1), 0).x,
        textureLoad(channel, offset_texel_y(base, 2), 0).x,
        textureLoad(channel, offset_texel_y(base, 3), 0).x,
    );
}

fn load_column(channel: texture_3d<f32>, base: vec3i) -> Column {
    return Column(load_half_column(channel, base), load_half_column(channel, offset_texel_y(base, 4)));
}

fn get_column_sample(column: Column, y: i32) -> f32 {
    let half = select(column.lower, column.upper, y >= 4);
    let pair = select(half.xy, half.zw, (y & 2) != 0);
    return select(pair.x, pair.y, (y & 1) != 0);
}

// A mask with one bit for each sample that is strictly between `lower_bound` and `upper_bound`.
fn mask_samples_between(column: Column, lower_bound: f32, upper_bound: f32) -> u32 {
    let lower = vec4u((column.lower > vec4(lower_bound)) & (column.lower < vec4(upper_bound)));
    let upper = vec4u((column.upper > vec4(lower_bound)) & (column.upper < vec4(upper_bound)));
    return dot(lower + 16u * upper, vec4(1u, 2u, 4u, 8u));
}

fn get_corner_offset(index: u32) -> vec3i {
    return vec3i(vec3(index, index >> 1u, index >> 2u) & vec3(1u));
}

fn is_in_grid(cell: vec3i) -> bool {
    return all(cell >= grid.min_cell) && all(cell <= grid.max_cell);
}

fn get_neighbour_index(slot: u32, step: vec3i) -> u32 {
    return slot * 27u + u32(dot(step + 1, vec3(1, 3, 9)));
}

// The reference to the brick that contains the sample at `local` relative to `slot`.
fn find_brick_near(slot: u32, local: vec3i) -> u32 {
    return neighbours[get_neighbour_index(slot, local >> vec3(3u))];
}

fn is_stored(brick_ref: u32) -> bool {
    return (brick_ref & BRICK_SKIPPED_BIT) == 0u;
}

fn is_skipped_air(brick_ref: u32) -> bool {
    return (brick_ref & BRICK_AIR_BIT) != 0u;
}

// The texel of a sample in the referenced brick. For a skipped brick it is an arbitrary valid texel.
fn get_brick_texel(brick_ref: u32, local: vec3i) -> vec3i {
    return get_texel(select(0u, brick_ref, is_stored(brick_ref)), local & vec3(7));
}

// `stored_value` for a stored brick, `rock_value` for skipped rock, and the negative truncation for skipped air.
fn resolve_sample(brick_ref: u32, stored_value: f32, rock_value: f32) -> f32 {
    return select(select(rock_value, -grid.truncation, is_skipped_air(brick_ref)), stored_value, is_stored(brick_ref));
}

// The references to the 2 × 2 bricks that a horizontal stencil of at most eight samples overlaps, with x varying
// first. `low` and `high` are the steps from `slot` to the bricks of its corners. An entry that it does not overlap is
// arbitrary.
fn find_brick_square(slot: u32, low: vec3i, high: vec3i) -> vec4u {
    var brick_refs = vec4(slot);
    let first = get_neighbour_index(slot, low);
    if any(low != vec3(0)) {
        brick_refs.x = neighbours[first];
    }
    if high.x > low.x {
        brick_refs.y = neighbours[first + 1u];
    }
    if high.z > low.z {
        brick_refs.z = neighbours[first + 9u];
    }
    if high.x > low.x && high.z > low.z {
        brick_refs.w = neighbours[first + 10u];
    }
    return brick_refs;
}

// The entry of `find_brick_square` that contains the sample at `local`.
fn select_square_brick(brick_refs: vec4u, low: vec3i, local: vec3i) -> u32 {
    let is_high = (local.xz >> vec2(3u)) > low.xz;
    let row = select(brick_refs.xy, brick_refs.zw, is_high.y);
    return select(row.x, row.y, is_high.x);
}

// The distance from `cell` to the nearest side of the meshed box, in metres. Negative outside.
fn compute_depth_in_box(cell: vec3i) -> f32 {
    let depths = min(cell - grid.min_cell, grid.max_cell - cell);
    return f32(min(depths.x, min(depths.y, depths.z)) - grid.halo) * grid.voxel_size;
}
