// Rimstone terraces: a lobed cone on a floor, whose height is quantized. The bedrock must be bound as `field`. Its CPU
// reference is `src/field/sdf/terraces.rs`, which documents each member.

#import common/atlas
#import common/coating
#import common/field
#import common/noise
#import common/shape
#import common/solid
#import constants/coating
#import constants/terraces

struct ColumnFloor {
    is_found: bool,
    height: f32,
    filtered_height: f32,
    gradient: vec2f,
}

// The lowest floor within the envelope's height, in the column of `slot` that starts at `local`, which is `cell`.
fn find_column_floor(solid: AnalyticSolid, slot: u32, local: vec3i, cell: vec3i) -> ColumnFloor {
    var result: ColumnFloor;
    var row = MIN_FLOOR_ROW - 1;
    // The samples of `row` and of the row above. The first iteration only loads the lowest row.
    var values = vec2(-1.0);
    loop {
        values = vec2(values.y, sample_near(slot, offset_y(local, row + 1)));
        result.is_found = values.x >= 0.0
            && values.y < 0.0
            && get_relative_position(solid.shape, offset_y(cell, row + 2)).y > -solid.shape.length;
        continuing {
            row += i32(!result.is_found);
            break if result.is_found || row >= MAX_FLOOR_ROW;
        }
    }
    let fraction = select(0.0, values.x / (values.x - values.y), result.is_found);
    // Beside the floor, the field is about the rise to the floor there.
    var sums = vec3(0.0);
    var tap = 0u;
    loop {
        let corner = 2 * get_corner_offset(tap).xy - 1;
        let beside = local + vec3(corner.x * FLOOR_FILTER_RADIUS, row, corner.y * FLOOR_FILTER_RADIUS);
        let lower = sample_near(slot, beside);
        sums += vec3(vec2f(corner), 1.0) * (lower + (sample_near(slot, offset_y(beside, 1)) - lower) * fraction);
        continuing {
            tap++;
            break if tap == 4u;
        }
    }
    result.height = get_relative_position(solid.shape, offset_y(cell, row)).y + fraction * grid.voxel_size;
    result.filtered_height = result.height + sums.z / 6.0;
    result.gradient = sums.xy / (4.0 * f32(FLOOR_FILTER_RADIUS) * grid.voxel_size);
    return result;
}

// The height of the flight before it is stepped, over a relative `point` of the floor.
fn compute_smooth_height(solid: AnalyticSolid, point: vec3f) -> f32 {
    let local = rotate_to_local(solid.shape, point);
    let width = solid.waves.y;
    let apex_distance = solid.shape.start_section.x;
    let run = (length(vec2(local.x, local.y + apex_distance)) - apex_distance) / width;
    let lobe = abs(sin(LOBE_FREQUENCY * local.x / width + LOBE_STAGGER * sin(STAGGER_FREQUENCY * run + solid.waves.z)));
    let cone = solid.detail.w + solid.waves.x * (LOBE_AMPLITUDE * lobe - run);
    let bank = point.y + min(BANK_SLOPE * (sample_coating(solid, point).depth - BORDER_WIDTH), solid.detail.x);
    return smooth_min(cone, bank, BANK_BLEND);
}

// The height of the terraces over `bedrock`, at the horizontal position of a relative `point`.
fn compute_terrace_height(solid: AnalyticSolid, point: vec3f, bedrock: ColumnFloor) -> f32 {
    // The smooth height here, and one voxel along x and along z.
    var heights: vec3f;
    var index = 0u;
    loop {
        let direction = vec2f(get_corner_offset(index).xy);
        let offset = vec3(direction.x, dot(bedrock.gradient, direction), direction.y) * grid.voxel_size;
        heights = vec3(heights.yz, compute_smooth_height(solid, vec3(point.x, bedrock.filtered_height, point.z) + offset));
        continuing {
            index++;
            break if index == 3u;
        }
    }
    let height = heights.x;
    let gradient = max(length(heights.yz - height) / grid.voxel_size, MIN_CONTOUR_GRADIENT);
    let step = solid.waves.x;
    let level = floor(height / step) * step;
    // The horizontal distances to the dam below and to the dam above, in voxels.
    let inside = (height - level) / (gradient * grid.voxel_size);
    let outside = (level + step - height) / (gradient * grid.voxel_size);
    let bed = level - solid.detail.z * smooth_step(CREST_WIDTH_VOXELS, CREST_WIDTH_VOXELS + INNER_SHOULDER_VOXELS, inside);
    // The second term keeps the face below the lower crest, however close the dams are.
    let fall =
        max(DAM_SLOPE * grid.voxel_size * outside * outside / (outside + OUTER_SHOULDER_VOXELS), level + step - height);
    return max(bed, level + step - fall);
}
