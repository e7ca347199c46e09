// The primitive from which all caves are carved: a cross-section swept along a line segment. Its CPU reference is
// `src/field/sdf/shape.rs`, which documents each member.

#import common/atlas
#import common/table
#import constants/shape

struct Shape {
    cell: vec3i,
    chain: u32,
    offset: vec3f,
    length: f32,
    axis: vec3f,
    bluntness: f32,
    up: vec3f,
    side_count: u32,
    // The half-width, half-height, floor and ceiling at the start.
    start_section: vec4f,
    // The end section minus the start section.
    section_delta: vec4f,
    zero_strength_offset: vec3f,
    narrowing: f32,
    // The cosine and sine of the angle between adjacent planes of a prism.
    side_rotation: vec2f,
    local_strength: f32,
    has_local_strength: u32,
}

// The texels of a shape in a table.
alias ShapeRecord = array<vec4u, 8>;

@group(0) @binding(9) var shapes: texture_storage_3d<rgba32uint, read>;

fn decode_shape(record: ShapeRecord) -> Shape {
    return Shape(
        bitcast<vec3i>(record[0].xyz), record[0].w,
        bitcast<vec3f>(record[1].xyz), bitcast<f32>(record[1].w),
        bitcast<vec3f>(record[2].xyz), bitcast<f32>(record[2].w),
        bitcast<vec3f>(record[3].xyz), record[3].w,
        bitcast<vec4f>(record[4]),
        bitcast<vec4f>(record[5]),
        bitcast<vec3f>(record[6].xyz), bitcast<f32>(record[6].w),
        bitcast<vec2f>(record[7].xy), bitcast<f32>(record[7].z), record[7].w,
    );
}

fn load_shape(index: u32) -> Shape {
    // A record of eight texels never spans two rows.
    let first = get_table_texel(8u * index);
    return decode_shape(
        array(
            textureLoad(shapes, first),
            textureLoad(shapes, first + vec3(1u, 0u, 0u)),
            textureLoad(shapes, first + vec3(2u, 0u, 0u)),
            textureLoad(shapes, first + vec3(3u, 0u, 0u)),
            textureLoad(shapes, first + vec3(4u, 0u, 0u)),
            textureLoad(shapes, first + vec3(5u, 0u, 0u)),
            textureLoad(shapes, first + vec3(6u, 0u, 0u)),
            textureLoad(shapes, first + vec3(7u, 0u, 0u)),
        ),
    );
}

// The position of `cell` relative to the shape's start, in metres.
fn get_relative_position(shape: Shape, cell: vec3i) -> vec3f {
    return vec3f(cell - shape.cell) * grid.voxel_size - shape.offset;
}

// Rotates `vector` into the shape's local frame: lateral, up and axial.
fn rotate_to_local(shape: Shape, vector: vec3f) -> vec3f {
    return vec3(dot(vector, cross(shape.up, shape.axis)), dot(vector, shape.up), dot(vector, shape.axis));
}

// The signed distances to a lens (two circular arcs with rounded edges) from four points in the first quadrant.
fn lens_distances(lateral: vec4f, up: vec4f, half_width: vec4f, half_height: vec4f, bluntness: f32) -> vec4f {
    let x = select(up, lateral, half_width >= half_height);
    let y = select(lateral, up, half_width >= half_height);
    let edge_radius = min(half_width, half_height) * bluntness * MAX_EDGE_RADIUS_FRACTION;
    let major = max(half_width, half_height) - edge_radius;
    let minor = min(half_width, half_height) - edge_radius;
    let centre = (major * major - minor * minor) / (2.0 * minor);
    let is_beyond_arc = (x - major) * centre > y * major;
    let pivot_distance = compute_hypotenuse(select(x, x - major, is_beyond_arc), select(y + centre, y, is_beyond_arc));
    // The distance to the arc, rearranged to avoid cancellation when its centre is distant.
    let arc_distance = (x * x + y * y + 2.0 * y * centre - major * major) / (pivot_distance + centre + minor);
    return select(arc_distance, pivot_distance, is_beyond_arc) - edge_radius;
}

fn compute_hypotenuse(x: vec4f, y: vec4f) -> vec4f {
    return sqrt(x * x + y * y);
}

// The signed distances at `base + i * step` in the local frame, for `i` from 0 to 3. The four are vectorized to hide
// the latency of the divisions and square roots.
fn swept_distances(shape: Shape, base: vec3f, step: vec3f) -> vec4f {
    let indices = vec4(0.0, 1.0, 2.0, 3.0);
    let up = base.y + step.y * indices;
    let axial = base.z + step.z * indices;
    let clamped_axial = clamp(axial, vec4(0.0), vec4(shape.length));
    let fraction = clamped_axial * (1.0 / shape.length);
    // Beyond each end the section is revolved about the up axis, so that bends have no gaps.
    let lateral = compute_hypotenuse(base.x + step.x * indices, axial - clamped_axial);
    let half_width = shape.start_section.x + shape.section_delta.x * fraction;
    let half_height = shape.start_section.y + shape.section_delta.y * fraction;
    let floor_depth = shape.start_section.z + shape.section_delta.z * fraction;
    let ceiling_height = shape.start_section.w + shape.section_delta.w * fraction;
    let lens = lens_distances(lateral, abs(up), half_width, half_height, shape.bluntness);
    let slab = max(-up - floor_depth, up - ceiling_height);
    let overlap = max(FLOOR_BLEND - abs(lens - slab), vec4(0.0));
    return max(lens, slab) + overlap * overlap * (0.25 / FLOOR_BLEND);
}

fn swept_distance(shape: Shape, local: vec3f) -> f32 {
    return swept_distances(shape, local, vec3(0.0)).x;
}

// `shape.side_count` must be at least 1.
fn prism_distance(shape: Shape, local: vec3f) -> f32 {
    let section = shape.start_section + shape.section_delta * saturate(local.z / shape.length);
    var normal = vec2(0.0, 1.0);
    var distance = max(max(-local.z, local.z - shape.length), -local.y - section.z);
    var side = 0u;
    loop {
        distance = max(distance, dot(normal, local.xy) - length(normal * section.xy));
        normal = vec2(
            normal.x * shape.side_rotation.x - normal.y * shape.side_rotation.y,
            normal.x * shape.side_rotation.y + normal.y * shape.side_rotation.x,
        );
        continuing {
            side++;
            break if side >= shape.side_count;
        }
    }
    return distance;
}
