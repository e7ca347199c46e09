//! GPU timestamps, and the cost model that uses them to spread a job over frames.

use rustc_hash::FxHashMap;

/// The assumed cost of a workgroup until its pass has been measured.
const HARDWARE_SECONDS_PER_GROUP: f64 = 25e-9;
const SOFTWARE_SECONDS_PER_GROUP: f64 = 6e-6;

/// One encoded compute pass.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct PassTiming {
    pub pass_name: &'static str,
    /// The erosion processes that share the pass, as in `Args`. It is 0 for any other pass.
    pub process_mask: u32,
    pub group_count: usize,
    /// `None` if the pass has no valid pair of timestamps.
    pub elapsed_ms: Option<f64>,
}

/// The time between two timestamps, unless one is invalid: Metal resolves a sample that it did not take to 0, and
/// one that failed to `u64::MAX`.
pub(super) fn compute_elapsed_ms([start, end]: [u64; 2], nanoseconds_per_tick: f32) -> Option<f64> {
    let is_valid = start != 0 && start <= end && end != u64::MAX;
    is_valid.then(|| (end - start) as f64 * f64::from(nanoseconds_per_tick) / 1e6)
}

/// Whether `timings` can be reported. A few may be invalid, as drivers can skip the timestamps of an empty dispatch.
pub(super) fn are_timings_usable(timings: &[PassTiming]) -> bool {
    let measured = timings.iter().filter_map(|timing| timing.elapsed_ms);
    2 * measured.clone().count() > timings.len() && measured.sum::<f64>() > 0.0
}

/// Estimates the GPU time of one workgroup of each pass.
#[derive(Debug)]
pub(super) struct PassCostModel {
    is_software: bool,
    /// From the last run of each pass that was measured.
    seconds_per_group: FxHashMap<&'static str, f64>,
}

impl PassCostModel {
    pub fn new(is_software: bool) -> Self {
        Self { is_software, seconds_per_group: FxHashMap::default() }
    }

    /// Updates the estimates from one job. A software adapter's timestamps are near zero on a device that also
    /// renders, so they are ignored.
    pub fn record_timings(&mut self, timings: &[PassTiming]) {
        if self.is_software {
            return;
        }
        let mut totals: FxHashMap<&'static str, (f64, usize)> = FxHashMap::default();
        for timing in timings {
            if let Some(elapsed_ms) = timing.elapsed_ms {
                let (seconds, group_count) = totals.entry(timing.pass_name).or_default();
                *seconds += elapsed_ms / 1e3;
                *group_count += timing.group_count;
            }
        }
        for (pass_name, (seconds, group_count)) in totals {
            if seconds > 0.0 && group_count > 0 {
                self.seconds_per_group.insert(pass_name, seconds / group_count as f64);
            }
        }
    }

    pub fn estimate_seconds_per_group(&self, pass_name: &str) -> f64 {
        let default = if self.is_software { SOFTWARE_SECONDS_PER_GROUP } else { HARDWARE_SECONDS_PER_GROUP };
        self.seconds_per_group.get(pass_name).copied().unwrap_or(default)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A dispatch of 1,000 workgroups, with ticks of 2 ns.
    fn create_timing(ticks: [u64; 2]) -> PassTiming {
        PassTiming {
            pass_name: "shapes",
            process_mask: 0,
            group_count: 1000,
            elapsed_ms: compute_elapsed_ms(ticks, 2.0),
        }
    }

    #[test]
    fn invalid_timestamps_give_no_duration() {
        assert_eq!(compute_elapsed_ms([100, 500_100], 2.0), Some(1.0));
        for ticks in [[0, 0], [0, 1 << 50], [1 << 50, 0], [200, 100], [100, u64::MAX], [u64::MAX; 2]] {
            assert_eq!(compute_elapsed_ms(ticks, 2.0), None, "{ticks:?}");
        }
    }

    #[test]
    fn zero_timestamps_are_not_reported() {
        let valid = create_timing([100, 500_100]);
        let invalid = create_timing([0, 0]);
        assert!(are_timings_usable(&[valid, invalid, valid]));
        assert!(!are_timings_usable(&[invalid, valid, invalid]));
        assert!(!are_timings_usable(&[invalid; 3]));
        assert!(!are_timings_usable(&[create_timing([100, 100]); 3]));
        assert!(!are_timings_usable(&[]));
    }

    #[test]
    fn invalid_timestamps_do_not_change_the_cost_model() {
        let mut model = PassCostModel::new(false);
        model.record_timings(&[create_timing([0, 0]), create_timing([0, 1 << 50])]);
        assert_eq!(model.estimate_seconds_per_group("shapes"), HARDWARE_SECONDS_PER_GROUP);
        model.record_timings(&[create_timing([100, 500_100]), create_timing([0, 0])]);
        model.record_timings(&[create_timing([0, 0]), create_timing([100, 100])]);
        assert!((model.estimate_seconds_per_group("shapes") - 1e-6).abs() < 1e-15);
    }
}
