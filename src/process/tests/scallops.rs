//! Scallops and flood scallops.

use super::*;
use crate::{
    Plan,
    math::random::Random,
    plan::{STATION_SPACING, WallType},
    process::{ProcessInputs, flood_scallops},
};

/// Uniform scallops, in passages large enough that only the flow speed determines their length.
const UNIFORM_SCALLOPS: &str = "voxel_size=0.1 size=[36,18,26] style=tunnels layout.passage_size=1.6 layout.density=0.3 \
                                hydrology.recharge=3.2 scallops.maturity=0 scallops.variability=0 scallops.history=0";
/// The step of the search for a crest, in metres.
const PROFILE_STEP: f32 = 0.025;
/// The kinematic viscosity of water at 10 °C, in m²/s.
const VISCOSITY: f32 = 1.307e-6;

/// The section of one scallop along the flow, through its deepest point.
struct ScallopProfile {
    /// From crest to crest, in metres.
    length: f32,
    /// The depth below the line between the crests, as a fraction of the length.
    depth_ratio: f32,
    /// The distance from the upstream crest to the deepest point, as a fraction of the length.
    trough_position: f32,
    /// The flow speed, in m/s.
    speed: f32,
}

fn measure_profile(diff: &CaveDiff, trough: &DepthSample) -> Option<ScallopProfile> {
    if diff.get_station(trough).wall_type != WallType::Scalloped {
        return None;
    }
    let flow = trough.flow.reject_from(trough.normal).try_normalize()?;
    let depth_at = |offset: f32| {
        diff.measure_depth(trough.position + flow * offset + trough.normal * 0.3, -trough.normal)
    };
    let [upstream, downstream] = [-PROFILE_STEP, PROFILE_STEP].map(|step| {
        (3..70).map(|index| step * index as f32).find(|&offset| depth_at(offset + step) > depth_at(offset))
    });
    let (upstream, downstream) = (upstream?, downstream?);
    let length = downstream - upstream;
    let trough_position = -upstream / length;
    let crest_depth = depth_at(upstream) + (depth_at(downstream) - depth_at(upstream)) * trough_position;
    Some(ScallopProfile {
        length,
        depth_ratio: (depth_at(0.0) - crest_depth) / length,
        trough_position,
        speed: trough.speed,
    })
}

fn collect_profiles(overrides: &str) -> Vec<ScallopProfile> {
    let mut profiles = Vec::new();
    for diff in diff_process("scallops", &format!("{UNIFORM_SCALLOPS} {overrides}")) {
        profiles
            .extend(diff.find_peaks(0.05, 0.3).iter().filter_map(|trough| measure_profile(&diff, trough)));
    }
    // Regression range.
    assert_in!(profiles.len(), 200..);
    profiles
}

#[test]
fn scallop_length_follows_curl_relation() {
    const SCALE: f32 = 6.0;
    let profiles: Vec<ScallopProfile> = [1.5, 3.0]
        .into_iter()
        .flat_map(|recharge| {
            collect_profiles(&format!("scallops.scale={SCALE} hydrology.recharge={recharge}"))
        })
        .collect();
    let [slow_length, _, fast_length] = [0.17, 0.23, 0.3].map(|speed: f32| {
        let matching = profiles.iter().filter(|profile| (profile.speed / speed).ln().abs() < 0.12);
        let length = median(matching.map(|profile| profile.length));
        // `CURL_CONSTANT` corresponds to a scallop Reynolds number of 23,000.
        assert_in!(length * speed / SCALE / VISCOSITY, 18_000.0..28_000.0);
        length
    });
    // 0.3 / 0.17 is 1.76.
    assert_in!(slow_length / fast_length, 1.4..2.0);
}

#[test]
fn scallop_depth_ratio_and_asymmetry_match_curl_profile() {
    let profiles = collect_profiles("");
    // docs/geology.md: the depth is an eighth of the length.
    assert_in!(median(profiles.iter().map(|profile| profile.depth_ratio)), 0.1..0.15);
    // Regression range. Below 0.5, the upstream side is the steeper one.
    assert_in!(median(profiles.iter().map(|profile| profile.trough_position)), 0.35..0.45);
    // A symmetric profile has 0.5.
    let symmetric = collect_profiles("scallops.asymmetry=0");
    assert_in!(median(symmetric.iter().map(|profile| profile.trough_position)), 0.47..0.53);
}

/// The range from the 15th to the 85th percentile of the logarithms of `values`.
fn measure_log_spread(values: &[f32]) -> f32 {
    let [low, high] = [0.15, 0.85].map(|fraction| quantile(values.iter().map(|value| value.ln()), fraction));
    high - low
}

#[test]
fn maturity_increases_scallop_length_and_variability_its_spread() {
    // The product of length and speed is independent of the flow.
    let [baseline, mature, variable] =
        ["", "scallops.maturity=1", "scallops.variability=1"].map(|overrides| {
            collect_profiles(overrides)
                .iter()
                .map(|profile| profile.length * profile.speed)
                .collect::<Vec<f32>>()
        });
    // Regression range.
    assert_in!(measure_log_spread(&variable), 1.1 * measure_log_spread(&baseline)..);
    // `MATURITY_OCTAVES`, 0.4, is a factor of 1.32.
    assert_in!(median(mature) / median(baseline), 1.12..1.5);
}

/// The steepest gradient of the depth between `sample` and its coplanar neighbours.
fn measure_max_slope(diff: &CaveDiff, sample: &DepthSample) -> f32 {
    diff.query_sphere(sample.position, 0.2)
        .filter(|other| other.distance(sample) > 0.1 && other.normal.dot(sample.normal) > 0.98)
        .map(|other| (other.depth - sample.depth).abs() / other.distance(sample))
        .fold(0.0, f32::max)
}

/// The second difference of the depth along a tangent. It is positive on a crest.
fn measure_second_difference(diff: &CaveDiff, sample: &DepthSample) -> f32 {
    let step = sample.normal.any_orthonormal_vector() * 0.15;
    let origin = sample.position + sample.normal * 0.3;
    let [before, centre, after] =
        [-1.0, 0.0, 1.0].map(|offset| diff.measure_depth(origin + step * offset, -sample.normal));
    before + after - 2.0 * centre
}

#[test]
fn scallops_cover_walls_with_sharp_crests_and_no_discontinuity() {
    for diff in diff_process("scallops", &format!("{FINE_GRID} scallops.history=0")) {
        for wall_type in [WallType::Scalloped, WallType::Chamber] {
            let depths = collect_depths(std::slice::from_ref(&diff), |diff, sample| {
                diff.get_station(sample).wall_type == wall_type && !sample.is_floor()
            });
            // Regression range.
            assert_in!(quantile(depths, 0.1), 0.02..);
        }
        // Regression range. A discontinuity would be steeper than any side of a scallop.
        let slopes = diff.samples.iter().step_by(7).map(|sample| measure_max_slope(&diff, sample));
        assert_in!(quantile(slopes, 0.998), 0.4..1.5);
        let second_differences: Vec<f32> = diff
            .samples
            .iter()
            .step_by(5)
            .filter(|sample| diff.get_station(sample).wall_type == WallType::Chamber && sample.is_ceiling())
            .map(|sample| measure_second_difference(&diff, sample))
            .collect();
        // Regression range. Crests are sharper than troughs.
        assert_in!(quantile(second_differences.clone(), 0.9) / -quantile(second_differences, 0.1), 1.5..);
    }
}

#[test]
fn flood_scallops_are_small_localised_and_add_no_rock() {
    let baseline = format!("{FINE_GRID} layout.passage_size=1.4 scallops.strength=1 scallops.history=0");
    let diffs = diff_seeds(SEEDS, &baseline, "scallops.history=0.6");
    // Regression range.
    assert_in!(measure_coverage(&diffs, 0.01), 0.03..0.45);
    for diff in &diffs {
        assert!(diff.adds_no_rock());
        let troughs = diff.find_peaks(0.08, 0.25);
        let nearest_neighbour_distances = troughs.iter().map(|trough| {
            troughs
                .iter()
                .map(|other| other.distance(trough))
                .filter(|&distance| distance > 0.0)
                .fold(f32::MAX, f32::min)
        });
        // Regression range, round `FLOOD_SCALLOP_LENGTH` of 0.6 m.
        assert_in!(median(nearest_neighbour_distances), 0.3..0.7);
    }
}

#[test]
fn flood_scallops_reverse_only_in_long_bands() {
    let process = flood_scallops::PROCESS;
    let mut reversed_count = 0;
    for seed in 0..10 {
        let recipe = create_recipe(seed, "scallops.history=0.8 layout.passage_size=1.4");
        let plan = Plan::new(&recipe).unwrap();
        let inputs = ProcessInputs::new(recipe.clone(), plan.clone().into(), &plan.build_sweeps());
        let context = inputs.as_context();
        let weights =
            (process.erosion.unwrap().compute_weights)(&context, &mut Random::new(seed, process.stream));
        for band in
            plan.passages.iter().flat_map(|passage| passage.stations.split(|&index| weights[index] == 0.0))
        {
            let interior = band.get(1..band.len().saturating_sub(1)).unwrap_or_default();
            if interior.iter().filter(|&&index| weights[index] == 1.0).count() > 1 {
                reversed_count += 1;
                // `MIN_REVERSED_BAND_LENGTH`, in metres.
                assert_in!(band.len() as f32 * STATION_SPACING, 12.0..);
            }
        }
    }
    // Regression range.
    assert_in!(reversed_count, 2..);
}
