// Accumulates a pass's effect on the samples at the wall, for the report.

#import common/atlas
#import common/dispatch
#import constants/layout
#import constants/report

struct PassStatistics {
    sample_count: u32,
    max_depth: f32,
}

// Each statistics record is striped over several counters, to reduce atomic contention.
@group(0) @binding(8) var<storage, read_write> statistics_counters: array<atomic<u32>>;

// Records a sample that changed by `change` and is at `distance` from the wall.
fn add_sample(statistics: PassStatistics, distance: f32, change: f32) -> PassStatistics {
    let is_counted = abs(distance) < 0.5 * grid.voxel_size && abs(change) > MIN_CHANGE;
    return PassStatistics(
        statistics.sample_count + u32(is_counted),
        select(statistics.max_depth, max(statistics.max_depth, abs(change)), is_counted),
    );
}

fn flush_statistics(statistics: PassStatistics, slot: u32) {
    flush_statistics_to(args.statistics_index, statistics, slot);
}

fn flush_statistics_to(record_index: u32, statistics: PassStatistics, slot: u32) {
    if statistics.sample_count > 0u {
        let word = (record_index * STATISTICS_STRIPES + (slot >> 8u) % STATISTICS_STRIPES) * STRIPE_WORDS;
        atomicAdd(&statistics_counters[word], statistics.sample_count);
        // Positive floats have the same order as their bit patterns.
        atomicMax(&statistics_counters[word + 1u], bitcast<u32>(statistics.max_depth));
    }
}
