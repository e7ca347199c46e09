// Marching-cubes classification: finds the edges and cells that the surface crosses, from the packed signs. There is
// one thread for each row.
//
// `count_cells` counts them. After the prefix sum, `list_cells` finds them again and writes each one's sample id to
// its vertex or triangle. The expensive passes then have one thread for each item, and no idle threads.

#import common/atlas
#import common/dispatch
#import constants/layout
#import constants/mesh_table
#import mesh/page

@group(0) @binding(21) var<storage> signs: array<u32>;
@group(0) @binding(22) var<storage> cases: array<u32>;
@group(0) @binding(23) var material: texture_3d<f32>;

// The signs of twelve columns along x: three words for the brick's own height, and three for the brick above.
struct SignLine {
    lower: vec3u,
    upper: vec3u,
}

struct Row {
    slot: u32,
    brick: Brick,
    z: u32,
    near: SignLine,
    far: SignLine,
    // A mask of the nine samples of a column that are in the box.
    y_mask: u32,
}

fn load_sign_word(brick_ref: u32, word: u32) -> u32 {
    let stored = signs[select(0u, brick_ref, is_stored(brick_ref)) * 16u + word];
    return select(select(0u, ~0u, is_skipped_air(brick_ref)), stored, is_stored(brick_ref));
}

fn load_sign_words(slot: u32, y: i32, z: u32) -> vec3u {
    let brick_ref = find_brick_near(slot, vec3(0, y, i32(z)));
    let word = 2u * (z % 8u);
    return vec3(
        load_sign_word(brick_ref, word),
        load_sign_word(brick_ref, word + 1u),
        load_sign_word(find_brick_near(slot, vec3(8, y, i32(z))), word),
    );
}

fn load_row(index: u32) -> Row {
    let slot = args.first + index / ROWS_PER_BRICK;
    let z = index % ROWS_PER_BRICK;
    let brick = load_brick(slot);
    let near = SignLine(load_sign_words(slot, 0, z), load_sign_words(slot, 8, z));
    let far = SignLine(load_sign_words(slot, 0, z + 1u), load_sign_words(slot, 8, z + 1u));
    let y_bounds = vec2(grid.min_cell.y + grid.halo, grid.max_cell.y - grid.halo + 1);
    let y_range = vec2u(clamp(y_bounds - brick.coordinate.y * 8, vec2(0), vec2(9)));
    return Row(slot, brick, z, near, far, (1u << y_range.y) - (1u << y_range.x));
}

// The nine signs of one column.
fn get_column_signs(line: SignLine, x: u32) -> u32 {
    let pair = vec2(line.lower.x, line.upper.x);
    let words =
        select(select(pair, vec2(line.lower.y, line.upper.y), x >= 4u), vec2(line.lower.z, line.upper.z), x >= 8u);
    let bytes = words >> vec2(8u * (x % 4u));
    return (bytes.x & 255u) | ((bytes.y & 1u) << 8u);
}

// The signs of the four columns around the cells at `x`.
fn get_square_signs(row: Row, x: u32) -> vec4u {
    let near = vec2(get_column_signs(row.near, x), get_column_signs(row.near, x + 1u));
    return vec4(near, get_column_signs(row.far, x), get_column_signs(row.far, x + 1u));
}

// The masks of a column's crossed edges (`x`, nine bits for each axis) and crossed cells (`y`).
fn find_crossings(row: Row, x: u32) -> vec2u {
    let square = get_square_signs(row, x);
    let local = vec2i(vec2(x, row.z));
    let cell = row.brick.coordinate.xz * 8 + local;
    let last_owned = get_last_owned_sample(row.brick.coordinate);
    let is_owned = all(cell >= grid.min_cell.xz + grid.halo)
        && all(cell <= grid.max_cell.xz - grid.halo)
        && all(local <= last_owned.xz);
    let has_next = (cell < grid.max_cell.xz - grid.halo) & (local < vec2(8));
    let samples = select(0u, row.y_mask, is_owned);
    let horizontal_mask = samples & ((2u << u32(last_owned.y)) - 1u);
    let vertical_mask = samples & (samples >> 1u);
    let x_edges = select(0u, (square.x ^ square.y) & horizontal_mask, has_next.x);
    let y_edges = (square.x ^ (square.x >> 1u)) & vertical_mask;
    let z_edges = select(0u, (square.x ^ square.z) & horizontal_mask, has_next.y);
    let any_air = square.x | square.y | square.z | square.w;
    let all_air = square.x & square.y & square.z & square.w;
    let cells = (any_air | (any_air >> 1u)) & ~(all_air & (all_air >> 1u)) & vertical_mask;
    return vec2(x_edges | (y_edges << 9u) | (z_edges << 18u), select(0u, cells, all(has_next)));
}

// Shifts the mask of a column's eight cells to its position in the 64-bit mask of a row.
fn shift_to_row_mask(cells: u32, x: u32) -> vec2u {
    return select(vec2(0u), vec2(cells << (8u * (x % 4u))), vec2(0u, 1u) == vec2(x / 4u));
}

struct Cell {
    local: vec3u,
    // The offset of the cell's case in `cases`.
    case_start: u32,
    group: u32,
    // The row's cell mask with this cell removed.
    remaining: vec2u,
}

fn pop_cell(row: Row, cells: vec2u) -> Cell {
    let is_in_second_word = cells.x == 0u;
    let bit = select(countTrailingZeros(cells.x), 32u + countTrailingZeros(cells.y), is_in_second_word) % 64u;
    let local = vec3(bit / 8u, bit % 8u, row.z);
    let pairs = get_square_signs(row, local.x) >> vec4(local.y);
    let corner_bits = (pairs & vec4(1u)) | ((pairs & vec4(2u)) << vec4(1u));
    let air_corners = corner_bits.x | (corner_bits.y << 1u) | (corner_bits.z << 4u) | (corner_bits.w << 5u);
    var group = 0u;
    if HAS_MATERIALS {
        let rock_corner = vec3i(local) + get_corner_offset(countTrailingZeros(~air_corners));
        let brick_ref = find_brick_near(row.slot, rock_corner);
        group =
            select(0u, u32(textureLoad(material, get_brick_texel(brick_ref, rock_corner), 0).x), is_stored(brick_ref));
    }
    return Cell(local, air_corners * CASE_WORDS, group, cells & (cells - vec2(1u, u32(is_in_second_word))));
}

// A row has at most 320 triangles, so each group's count takes ten bits, three to a word.
fn add_group_count(group_counts: vec2u, group: u32, triangles: u32) -> vec2u {
    return group_counts + select(vec2(0u), vec2(triangles << (10u * (group % 3u))), vec2(0u, 1u) == vec2(group / 3u));
}

fn get_group_count(group_counts: vec2u, group: u32) -> u32 {
    return (select(group_counts.x, group_counts.y, group >= 3u) >> (10u * (group % 3u))) & 1023u;
}

@compute @workgroup_size(GROUP_THREADS)
fn count_cells(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let index = get_thread_index(group, thread);
    if index >= args.count * ROWS_PER_BRICK {
        return;
    }
    let row = load_row(index);
    var edges = 0u;
    var cells = vec2(0u);
    for (var x = 0u; x < 9u; x++) {
        let crossed = find_crossings(row, x);
        edges += countOneBits(crossed.x);
        cells |= shift_to_row_mask(crossed.y, x);
    }
    var group_counts = vec2(0u);
    while any(cells != vec2(0u)) {
        let cell = pop_cell(row, cells);
        group_counts = add_group_count(group_counts, cell.group, cases[cell.case_start]);
        cells = cell.remaining;
    }
    counts[index] = edges;
    for (var material_group = 0u; material_group < GROUP_COUNT; material_group++) {
        counts[get_triangle_counter_index(row.brick, row.slot, row.z, material_group)] = get_group_count(
            group_counts,
            material_group,
        );
    }
    if index == 0u {
        counts[args.count * ROWS_PER_BRICK * (1u + GROUP_COUNT)] = 0u;
    }
}

@compute @workgroup_size(GROUP_THREADS)
fn list_cells(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let index = get_thread_index(group, thread);
    let vertex_total = counts[args.count * ROWS_PER_BRICK];
    let triangle_total = counts[args.count * ROWS_PER_BRICK * (1u + GROUP_COUNT)] - vertex_total;
    if index >= args.count * ROWS_PER_BRICK
        || vertex_total > args.vertex_capacity
        || triangle_total > args.triangle_capacity
    {
        return;
    }
    let row = load_row(index);
    var vertex = counts[index];
    var cells = vec2(0u);
    for (var x = 0u; x < 9u; x++) {
        let crossed = find_crossings(row, x);
        cells |= shift_to_row_mask(crossed.y, x);
        if crossed.x != 0u {
            columns[get_column_index(row.slot, x, row.z)] = vec2(crossed.x, vertex);
        }
        for (var edges = crossed.x; edges != 0u; edges &= edges - 1u) {
            let bit = countTrailingZeros(edges);
            let axis = u32(bit >= 9u) + u32(bit >= 18u);
            vertices[vertex].flow = pack_sample_id(row.slot, vec3(x, bit - 9u * axis, row.z)) | axis;
            vertex++;
        }
    }
    var group_counts = vec2(0u);
    while any(cells != vec2(0u)) {
        let cell = pop_cell(row, cells);
        let triangles = cases[cell.case_start];
        let row_start = counts[get_triangle_counter_index(row.brick, row.slot, row.z, cell.group)] - vertex_total;
        let first = row_start + get_group_count(group_counts, cell.group);
        for (var triangle = 0u; triangle < triangles; triangle++) {
            indices[3u * (first + triangle)] = pack_sample_id(row.slot, cell.local);
            indices[3u * (first + triangle) + 1u] = cell.case_start + 1u + triangle;
        }
        group_counts = add_group_count(group_counts, cell.group, triangles);
        cells = cell.remaining;
    }
}
