// The shape of an edit, and the two channels that edits change.

#import common/atlas
#import common/dispatch

// An oriented rounded box. Zero half-extents give a capsule or a sphere.
struct Brush {
    cell: vec3i,
    // 1 adds rock, and -1 removes it.
    sign: f32,
    offset: vec3f,
    radius: f32,
    // The box's unit axes (`xyz`) and half-extents (`w`).
    axes: array<vec4f, 3>,
}

@group(0) @binding(16) var finished: texture_storage_3d<r32float, read_write>;
// The bedrock is edited too, so that added rock is not classified as a deposit.
@group(0) @binding(17) var edited: texture_storage_3d<r32float, read_write>;

// The distances to a brush from `cell` and the three cells above it.
fn compute_brush_distances(brush: Brush, cell: vec3i) -> vec4f {
    let offset = cell - brush.cell;
    let x = f32(offset.x) * grid.voxel_size - brush.offset.x;
    let y = vec4f(offset.y + vec4(0, 1, 2, 3)) * grid.voxel_size - brush.offset.y;
    let z = f32(offset.z) * grid.voxel_size - brush.offset.z;
    let outside_x = measure_outside_slab(brush.axes[0], x, y, z);
    let outside_y = measure_outside_slab(brush.axes[1], x, y, z);
    let outside_z = measure_outside_slab(brush.axes[2], x, y, z);
    let zero = vec4(0.0);
    let a = max(outside_x, zero);
    let b = max(outside_y, zero);
    let c = max(outside_z, zero);
    return sqrt(a * a + b * b + c * c) + min(max(outside_x, max(outside_y, outside_z)), zero) - brush.radius;
}

fn measure_outside_slab(axis: vec4f, x: f32, y: vec4f, z: f32) -> vec4f {
    return abs(x * axis.x + y * axis.y + z * axis.z) - axis.w;
}

// Edits leave the outer `border_layer_count` layers of the grid unchanged.
fn is_editable(cell: vec3i) -> bool {
    return is_in_grid(cell - i32(args.border_layer_count)) && is_in_grid(cell + i32(args.border_layer_count));
}
