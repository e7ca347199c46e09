// The segments that the `grade` and `corridor` passes read. Its CPU reference is `src/field/sdf/corridor_segment.rs`,
// which documents each member.

#import common/atlas
#import common/dispatch
#import common/noise
#import common/table
#import constants/corridor_segment
#import constants/shape

struct CorridorSegment {
    cell: vec3i,
    horizontal_length: f32,
    offset: vec3f,
    gradient: f32,
    direction: vec2f,
    half_width: f32,
    tolerance: f32,
    passage_half_width: vec2f,
    ceiling_height: vec2f,
    support_depth: f32,
    weight: f32,
    base_level_depth: f32,
    protection: f32,
    headroom: f32,
    pit_fill_depth: f32,
    bank_height: vec2f,
    apron_depths: vec2f,
    apron_gradient: f32,
    padding: f32,
}

@group(0) @binding(17) var corridor_segments: texture_3d<u32>;

fn load_segment(index: u32) -> CorridorSegment {
    let first_texel = 7u * index;
    let start = load_table_words(corridor_segments, first_texel);
    let offset = load_table_floats(corridor_segments, first_texel + 1u);
    let tread = load_table_floats(corridor_segments, first_texel + 2u);
    let passage = load_table_floats(corridor_segments, first_texel + 3u);
    let bedrock = load_table_floats(corridor_segments, first_texel + 4u);
    let clearance = load_table_floats(corridor_segments, first_texel + 5u);
    let apron = load_table_floats(corridor_segments, first_texel + 6u);
    return CorridorSegment(
        bitcast<vec3i>(start.xyz), bitcast<f32>(start.w),
        offset.xyz, offset.w,
        tread.xy, tread.z, tread.w,
        passage.xy, passage.zw,
        bedrock.x, bedrock.y, bedrock.z, bedrock.w,
        clearance.x, clearance.y, clearance.zw,
        apron.xy, apron.z, apron.w,
    );
}

// The position of a sample and the three above it, relative to a segment.
struct SegmentProjection {
    horizontal_distance: f32,
    lateral_offset: f32,
    overshoot: f32,
    height: vec4f,
    // The height of the segment's extrapolated plane above its nearest point.
    plane_offset: f32,
    fraction: f32,
    tread_weight: f32,
}

fn project_cell(segment: CorridorSegment, cell: vec3i) -> SegmentProjection {
    let point = vec3f(cell - (segment.cell << vec3(args.supersample_shift))) * grid.voxel_size - segment.offset;
    let axial_distance = dot(point.xz, segment.direction);
    let clamped_distance = clamp(axial_distance, 0.0, segment.horizontal_length);
    let horizontal_distance = length(point.xz - segment.direction * clamped_distance);
    let falloff = max(1.0 - horizontal_distance / (segment.half_width + TREAD_RANGE), 0.0);
    let overshoot = (axial_distance - clamped_distance) * (1.0 / TREAD_OVERSHOOT);
    let falloff_squared = falloff * falloff;
    let tread_weight = segment.weight * falloff_squared * falloff_squared * falloff / (1.0 + overshoot * overshoot);
    return SegmentProjection(
        horizontal_distance,
        segment.direction.x * point.z - segment.direction.y * point.x,
        axial_distance - clamped_distance,
        point.y - segment.gradient * clamped_distance + vec4(0.0, 1.0, 2.0, 3.0) * grid.voxel_size,
        segment.gradient * (axial_distance - clamped_distance),
        clamped_distance / segment.horizontal_length,
        select(0.0, tread_weight, segment.half_width > 0.0),
    );
}

// For `cell` and the three above it: a height that puts a sample in the halo out of a segment's range, or else 0. It is
// added for every segment but the first `args.seam_count`, which the next region has too.
fn compute_halo_offset(cell: vec3i) -> vec4f {
    let side_depths = min(cell.xz - grid.min_cell.xz, grid.max_cell.xz - cell.xz);
    let y = cell.y + vec4(0, 1, 2, 3);
    let depths = min(min(y - grid.min_cell.y, grid.max_cell.y - y), vec4(min(side_depths.x, side_depths.y)));
    return select(vec4(0.0), vec4(FAR_DISTANCE * f32(grid.halo > 0)), depths <= vec4(2 * grid.halo));
}

// The noise on the height of the tread and the base level, in the column of `cell`.
fn sample_undulation(cell: vec3i) -> f32 {
    let phase = compute_phase((cell + grid.origin) * vec3(1, 0, 1), grid.voxel_size / UNDULATION_WAVELENGTH);
    return sample_gradient_noise(phase, args.seed);
}

// `smooth_max` for four samples.
fn smooth_max_lanes(a: vec4f, b: vec4f, width: f32) -> vec4f {
    let overlap = max(width - abs(a - b), vec4(0.0));
    return max(a, b) + overlap * overlap * (0.25 / width);
}
