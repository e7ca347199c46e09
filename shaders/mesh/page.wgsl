// The buffers and addressing that the mesher's passes share. They process one page: the `args.count` slots from
// `args.first`, which are complete chunks.
//
// A brick owns the edges that start at its samples. The last brick of a chunk along an axis also owns copies of the
// edges in the next layer, so a chunk refers to no vertex of another.

#import common/atlas
#import common/dispatch
#import constants/mesh_table
#import constants/solid

struct Vertex {
    position: array<f32, 3>,
    normal: array<f32, 3>,
    // Until the vertex is built, this holds the sample id and axis of its edge.
    flow: u32,
    surface: u32,
    weights: u32,
}

// The size of an indirect dispatch, and its item count.
struct IndirectDispatch {
    groups: vec3u,
    count: u32,
}

struct Totals {
    vertices: IndirectDispatch,
    triangles: IndirectDispatch,
    // The vertices that the last mesh pass added, which are at the end of the buffer.
    added: IndirectDispatch,
}

// The weights that select a vertex's group. A border lies where two weights are equal, or where `wet` is 0.
struct MaterialWeights {
    // The depth of the vertex inside each deposit group, in metres.
    deposits: array<f32, 3>,
    // The depth of the vertex inside the eroded rock, in metres.
    rock: f32,
    wet: f32,
}

// The vertex count of each row, then the triangle count of each chunk, group and row, then a zero. The prefix sum
// replaces each count with an offset.
@group(0) @binding(16) var<storage, read_write> counts: array<u32>;
// For each of a brick's 81 columns: the mask of its edges that have a vertex, and the index of its first vertex.
@group(0) @binding(17) var<storage, read_write> columns: array<vec2u>;
@group(0) @binding(18) var<storage, read_write> vertices: array<Vertex>;
@group(0) @binding(19) var<storage, read_write> indices: array<u32>;
@group(0) @binding(20) var<storage> totals: Totals;
@group(0) @binding(24) var<storage, read_write> material_weights: array<MaterialWeights>;
// The result of `select_group` for each vertex.
@group(0) @binding(27) var<storage, read_write> vertex_groups: array<u32>;

fn to_array(vector: vec3f) -> array<f32, 3> {
    return array(vector.x, vector.y, vector.z);
}

fn from_array(values: array<f32, 3>) -> vec3f {
    return vec3(values[0], values[1], values[2]);
}

fn normalize_or(vector: vec3f, fallback: vec3f) -> vec3f {
    let length_squared = dot(vector, vector);
    return select(fallback, vector / sqrt(max(length_squared, 1e-20)), length_squared > 1e-20);
}

fn select_group(weights: MaterialWeights) -> u32 {
    let deposits = from_array(weights.deposits);
    let max_weight = max(deposits.x, max(deposits.y, deposits.z));
    let deposit = FIRST_DEPOSIT_GROUP + select(select(2u, 1u, deposits.y == max_weight), 0u, deposits.x == max_weight);
    return select(u32(weights.wet > 0.0), deposit, max_weight > weights.rock);
}

fn store_material_weights(vertex: u32, weights: MaterialWeights) {
    material_weights[vertex] = weights;
    vertex_groups[vertex] = select_group(weights);
}

// A row is the nine columns of a brick at one z. A brick has nine rows, including the next brick's first layer.
const ROWS_PER_BRICK: u32 = 9u;

fn get_vertex_counter_index(slot: u32, z: u32) -> u32 {
    return (slot - args.first) * ROWS_PER_BRICK + z;
}

fn get_triangle_counter_index(brick: Brick, slot: u32, z: u32, group: u32) -> u32 {
    let chunk_start = (brick.chunk_first - args.first) * GROUP_COUNT + group * brick.chunk_count;
    return (args.count + chunk_start + slot - brick.chunk_first) * ROWS_PER_BRICK + z;
}

fn get_column_index(slot: u32, x: u32, z: u32) -> u32 {
    return get_vertex_counter_index(slot, z) * 9u + x;
}

// The last sample along each axis whose edges a brick owns.
fn get_last_owned_sample(coordinate: vec3i) -> vec3i {
    return select(vec3(7), vec3(8), (coordinate & vec3(3)) == vec3(3));
}

// Packs a slot and a brick-local sample into a 32-bit id. The two low bits are free for an axis.
fn pack_sample_id(slot: u32, local: vec3u) -> u32 {
    return ((slot - args.first) << 14u) | (local.z << 10u) | (local.y << 6u) | (local.x << 2u);
}

fn unpack_slot(sample_id: u32) -> u32 {
    return args.first + (sample_id >> 14u);
}

fn unpack_sample_offset(sample_id: u32) -> vec3i {
    return vec3i(vec3(sample_id >> 2u, sample_id >> 6u, sample_id >> 10u) & vec3(15u));
}
