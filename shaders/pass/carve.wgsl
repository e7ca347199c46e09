// Subtracts one process's features from the rock. There is one task for each brick that they overlap. A process's
// features are all sweeps or all prisms, and PRISMS selects the variant.

#import common/atlas
#import common/dispatch
#import common/noise
#import common/shape
#import common/statistics
#import constants/shape

@group(0) @binding(16) var carved: texture_storage_3d<r32float, read_write>;

fn evaluate_half_column(feature: Shape, point: vec3f) -> vec4f {
    let base = rotate_to_local(feature, point);
    let step = rotate_to_local(feature, vec3(0.0, grid.voxel_size, 0.0));
    if PRISMS {
        return vec4(
            prism_distance(feature, base),
            prism_distance(feature, base + step),
            prism_distance(feature, base + 2.0 * step),
            prism_distance(feature, base + 3.0 * step),
        );
    }
    return swept_distances(feature, base, step);
}

// The shape of a feature at a strength of `1 - attenuation`: narrowed and translated.
fn weaken_shape(feature: Shape, attenuation: f32) -> Shape {
    let reduction = vec4(1.0, f32(PRISMS), 0.0, 0.0) * feature.narrowing * attenuation;
    var weakened = feature;
    weakened.start_section = max(feature.start_section - reduction, vec4(MIN_SECTION_SIZE));
    weakened.section_delta =
        max(feature.start_section + feature.section_delta - reduction, vec4(MIN_SECTION_SIZE)) - weakened.start_section;
    weakened.offset += feature.zero_strength_offset * attenuation;
    return weakened;
}

// A weakened feature is intersected with its full-strength shape, which takes a second iteration.
fn distances_at_strength(feature: Shape, cell: vec3i) -> Column {
    let has_local_strength = feature.has_local_strength != 0u;
    let is_absent = has_local_strength && feature.local_strength == 0.0;
    let min_distances = vec4(select(-FAR_DISTANCE, FAR_DISTANCE, is_absent));
    var distances = Column(min_distances, min_distances);
    var attenuation = 1.0 - select(args.strength, feature.local_strength, has_local_strength);
    var is_full_strength = false;
    loop {
        let shape = weaken_shape(feature, attenuation);
        distances.lower = max(distances.lower, evaluate_half_column(shape, get_relative_position(shape, cell)));
        distances.upper =
            max(distances.upper, evaluate_half_column(shape, get_relative_position(shape, offset_y(cell, 4))));
        is_full_strength = attenuation == 0.0;
        attenuation = 0.0;
        continuing {
            break if is_full_strength;
        }
    }
    return distances;
}

@compute @workgroup_size(8, 8)
fn carve_features(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    if get_group_index(group) >= args.count {
        return;
    }
    let task = load_task(args.first + get_group_index(group));
    let cell = load_brick(task.slot).coordinate * 8 + get_column_base(thread);
    var nearest = Column(vec4(FAR_DISTANCE), vec4(FAR_DISTANCE));
    var member = 0u;
    loop {
        let distances = distances_at_strength(load_shape(load_member(task.first + member)), cell);
        nearest = Column(min(nearest.lower, distances.lower), min(nearest.upper, distances.upper));
        continuing {
            member++;
            break if member >= task.count;
        }
    }
    var statistics: PassStatistics;
    for (var y = 0; y < 8; y++) {
        let texel = get_texel(task.slot, offset_y(get_column_base(thread), y));
        let before = textureLoad(carved, texel).x;
        let min_value = max(before - args.max_carve_depth, -grid.truncation);
        let after = max(smooth_min(before, get_column_sample(nearest, y), LIP_BLEND), min_value);
        textureStore(carved, texel, vec4(after));
        statistics = add_sample(statistics, after, before - after);
    }
    flush_statistics(statistics, task.slot);
}
