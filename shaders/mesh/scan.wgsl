// An in-place exclusive prefix sum (reduce, then scan) that uses no barriers or subgroup operations.
//
// Each thread processes one run of SCAN_RUN words. `reduce_runs` writes the sums of the runs after the `args.count`
// words at `args.first`. Those sums are scanned recursively, and then `scan_runs` scans each run from its prefix. The
// top level is a single run, whose prefix is 0.

#import common/dispatch
#import constants/layout

@group(0) @binding(16) var<storage, read_write> counts: array<u32>;

@compute @workgroup_size(GROUP_THREADS)
fn reduce_runs(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let run = get_thread_index(group, thread);
    if run * SCAN_RUN >= args.count {
        return;
    }
    var sum = 0u;
    for (var word = run * SCAN_RUN; word < min((run + 1u) * SCAN_RUN, args.count); word++) {
        sum += counts[args.first + word];
    }
    counts[args.first + args.count + run] = sum;
}

@compute @workgroup_size(GROUP_THREADS)
fn scan_runs(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let run = get_thread_index(group, thread);
    if run * SCAN_RUN >= args.count {
        return;
    }
    var sum = select(counts[args.first + args.count + run], 0u, args.is_top_level == 1u);
    for (var word = run * SCAN_RUN; word < min((run + 1u) * SCAN_RUN, args.count); word++) {
        let count = counts[args.first + word];
        counts[args.first + word] = sum;
        sum += count;
    }
}
