// Runs a group of erosion processes at every sample in the narrow band.
//
// `src/gpu/erosion_group.rs` generates FIRST_WEIGHT_INDEX, PROCESS_COUNT, the CHANGES constants and two functions.
// `apply_processes` calls each process's `erode_NAME` between `begin_process` and `end_process`. `prepare_processes`
// calls `prepare_NAME` once for each column, if the process has one, for the noise that is constant in y.

#import common/atlas
#import common/dispatch
#import common/frame
#import common/lists
#import common/sample_context
#import common/statistics
#import common/strata
#import common/strata_tables
#import constants/recipe
#import constants/strengths

@group(0) @binding(16) var base: texture_3d<f32>;
@group(0) @binding(17) var chemical: texture_storage_3d<r32float, read_write>;
@group(0) @binding(18) var mechanical: texture_storage_3d<r32float, read_write>;
@group(0) @binding(19) var crest: texture_storage_3d<r32float, read_write>;

// What a thread keeps for one process.
struct ProcessState {
    seed: u32,
    // The weight at the bottom and top of the column. It is 0 if the process is not in `args.process_mask`.
    end_weights: vec2f,
    statistics: PassStatistics,
}

// The sample that is being eroded.
struct SampleState {
    sample: SampleContext,
    height_fraction: f32,
    base_distance: f32,
    erosion: Erosion,
    total_depth: f32,
}

var<private> processes: array<ProcessState, PROCESS_COUNT>;
var<private> current: SampleState;

// Only the seed and the horizontal coordinates of its cell are meaningful.
fn get_column_context(index: u32) -> SampleContext {
    var context = current.sample;
    context.seed = processes[index].seed;
    return context;
}

// Returns whether the process applies to the current sample.
fn begin_process(index: u32, strength_index: u32, global_strength: f32) -> bool {
    let end_weights = processes[index].end_weights;
    current.sample.seed = processes[index].seed;
    current.sample.weight = mix(end_weights.x, end_weights.y, current.height_fraction);
    current.sample.strength = sample_strength(strength_index, global_strength, current.sample.position);
    return current.sample.weight > 0.0;
}

fn end_process(index: u32, erosion: Erosion) {
    let depth = compute_total_depth(erosion);
    processes[index].statistics =
        add_sample(processes[index].statistics, current.base_distance - depth, depth - current.total_depth);
    current.erosion = erosion;
    current.total_depth = depth;
}

// Initializes `processes`, and returns the sum of their weights at the bottom and top of the column.
fn load_processes(brick: Brick, column_fraction: vec2f) -> vec2f {
    // A group's weights span at most two texels.
    const FIRST_TEXEL = FIRST_WEIGHT_TEXEL + i32(FIRST_WEIGHT_INDEX / 4u);
    const LAST_TEXEL = FIRST_WEIGHT_TEXEL + i32((FIRST_WEIGHT_INDEX + PROCESS_COUNT - 1u) / 4u);
    let first = load_frame_column(brick.frame_chunk, brick.coordinate, FIRST_TEXEL, column_fraction);
    var last = first;
    if LAST_TEXEL > FIRST_TEXEL {
        last = load_frame_column(brick.frame_chunk, brick.coordinate, LAST_TEXEL, column_fraction);
    }
    var sums = vec2(0.0);
    for (var index = 0u; index < PROCESS_COUNT; index++) {
        let weight_index = FIRST_WEIGHT_INDEX + index;
        let is_last_texel = get_weight_texel(weight_index) > FIRST_TEXEL;
        let end_weights = vec2(
            select(first.bottom, last.bottom, is_last_texel)[weight_index % 4u],
            select(first.top, last.top, is_last_texel)[weight_index % 4u],
        );
        processes[index].seed = recipe.process_seeds[weight_index / 4u][weight_index % 4u];
        processes[index].end_weights = end_weights * f32((args.process_mask >> weight_index) & 1u);
        sums += processes[index].end_weights;
    }
    return sums;
}

fn sample_base_near(slot: u32, local: vec3i) -> f32 {
    let brick_ref = find_brick_near(slot, local);
    return resolve_sample(brick_ref, textureLoad(base, get_brick_texel(brick_ref, local), 0).x, grid.band_width);
}

// A group that changes no crest does not read one.
fn load_erosion(texel: vec3i) -> Erosion {
    var erosion = Erosion(textureLoad(chemical, texel).x, textureLoad(mechanical, texel).x, 0.0);
    if CHANGES_CREST {
        erosion.crest = textureLoad(crest, texel).x;
    }
    return erosion;
}

fn store_erosion(texel: vec3i, erosion: Erosion) {
    if CHANGES_CHEMICAL {
        textureStore(chemical, texel, vec4(erosion.chemical));
    }
    if CHANGES_MECHANICAL {
        textureStore(mechanical, texel, vec4(erosion.mechanical));
    }
    if CHANGES_CREST {
        textureStore(crest, texel, vec4(erosion.crest));
    }
}

@compute @workgroup_size(8, 8)
fn accumulate_erosion(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    let slot = get_listed_slot(args.list_index, group);
    if slot == NO_SLOT {
        return;
    }
    let brick = load_brick(slot);
    let local = get_column_base(thread);
    let column_fraction = vec2f(local.xz) / 8.0;
    let flow_column = load_frame_column(brick.frame_chunk, brick.coordinate, FLOW_TEXEL, column_fraction);
    let passage_column = load_frame_column(brick.frame_chunk, brick.coordinate, PASSAGE_TEXEL, column_fraction);
    let end_weights = load_processes(brick, column_fraction);
    let base_texel = get_texel(slot, local);
    let base_distances = load_column(base, base_texel);
    let apron_distances = vec2(sample_base_near(slot, offset_y(local, -1)), sample_base_near(slot, offset_y(local, 8)));
    // Visit only the samples in the narrow band that have a positive weight, which skips about a third of them.
    let weight_mask = select(select(0u, 0xfeu, end_weights.y > 0.0), 0xffu, end_weights.x > 0.0);
    var remaining_mask = mask_samples_between(base_distances, -grid.truncation, grid.band_width) & weight_mask;
    if remaining_mask == 0u {
        return;
    }
    current.sample.cell = grid.origin + brick.coordinate * 8 + local;
    prepare_processes();
    let facing_scale = 0.5 / grid.voxel_size;
    loop {
        let y = i32(countTrailingZeros(remaining_mask));
        let below = select(get_column_sample(base_distances, y - 1), apron_distances.x, y == 0);
        let above = select(get_column_sample(base_distances, y + 1), apron_distances.y, y == 7);
        let facing = clamp((above - below) * facing_scale, -1.0, 1.0);
        let cell = brick.coordinate * 8 + offset_y(local, y);
        let height_fraction = f32(y) / 8.0;
        let flow = interpolate_frame_column(flow_column, height_fraction);
        let passage = interpolate_frame_column(passage_column, height_fraction);
        let texel = offset_texel_y(base_texel, y);
        let erosion = load_erosion(texel);
        current = SampleState(
            create_sample_context(0u, cell, facing, flow, passage),
            height_fraction,
            get_column_sample(base_distances, y),
            erosion,
            compute_total_depth(erosion),
        );
        current.sample.bed = sample_bed(current.sample.cell);
        apply_processes();
        store_erosion(texel, current.erosion);
        continuing {
            remaining_mask &= remaining_mask - 1u;
            break if remaining_mask == 0u;
        }
    }
    for (var index = 0u; index < PROCESS_COUNT; index++) {
        flush_statistics_to(args.statistics_index + index, processes[index].statistics, slot);
    }
}
