//! Processes driven by flowing, standing and rising water.

use std::ops::Range;

use super::*;
use crate::plan::WallType;

/// The stations outside chambers and shafts, each with the diff that contains it.
fn iter_passage_stations(diffs: &[CaveDiff]) -> impl Iterator<Item = (&CaveDiff, &Station)> {
    diffs
        .iter()
        .flat_map(|diff| diff.cave.plan().stations.iter().map(move |station| (diff, station)))
        .filter(|(_, station)| station.chamber.is_none() && !station.is_shaft)
}

/// The erosion depths of one bank, at the bends whose curvature is in `curvatures`. `side` is 1 for the inner bank.
fn collect_bank_depths(diffs: &[CaveDiff], curvatures: Range<f32>, side: f32) -> Vec<f32> {
    iter_passage_stations(diffs)
        .filter(|(_, station)| curvatures.contains(&station.curvature.length()) && station.radius() > 0.9)
        .map(|(diff, station)| {
            diff.measure_depth(
                station.position - Vec3::Y * 0.3 * station.floor,
                station.curvature.normalize() * side,
            )
        })
        .collect()
}

#[test]
fn undercut_of_the_outer_bank_deepens_with_curvature() {
    const OUTER: f32 = -1.0;
    const INNER: f32 = 1.0;
    let diffs = diff_process("undercut", "style=tunnels");
    let sharp_depth = mean(collect_bank_depths(&diffs, 0.25..9.0, OUTER));
    // Regression ranges.
    assert_in!(sharp_depth, 0.4..1.5);
    assert_in!(mean(collect_bank_depths(&diffs, 0.1..0.2, OUTER)), 0.0..0.7 * sharp_depth);
    // Inner banks, and bends below `MIN_CURVATURE`, are not cut.
    assert_in!(quantile(collect_bank_depths(&diffs, 0.25..9.0, INNER), 0.8), -0.01..0.03);
    assert_in!(quantile(collect_bank_depths(&diffs, 0.001..0.05, OUTER), 0.6), -0.01..0.03);
}

#[test]
fn incision_cuts_a_narrow_meandering_canyon_and_preserves_the_ceiling() {
    /// The step of the scan across the passage, and its depth below the floor, in metres.
    const SCAN_STEP: f32 = 0.1;
    const SCAN_DEPTH: f32 = 0.6;
    let diffs = diff_process("incision", "style=tunnels");
    let mut relative_widths = Vec::new();
    let mut centre_offsets = Vec::new();
    for (diff, station) in iter_passage_stations(&diffs)
        .filter(|(_, station)| station.width > 2.2 && station.width > station.height)
    {
        let air_offsets: Vec<f32> = (-15..=15)
            .filter(|&index| {
                let point = station.position + station.flow.cross(Vec3::Y) * SCAN_STEP * index as f32
                    - Vec3::Y * (station.floor + SCAN_DEPTH);
                diff.after.distance(point.into()) < 0.0
            })
            .map(|index| SCAN_STEP * index as f32)
            .collect();
        if !air_offsets.is_empty() {
            relative_widths.push(SCAN_STEP * air_offsets.len() as f32 / station.width);
            centre_offsets.push(mean(air_offsets));
        }
    }
    // Regression ranges.
    assert_in!(relative_widths.len(), 20..);
    assert_in!(median(relative_widths), 0.1..0.35);
    assert_in!(quantile(centre_offsets.clone(), 0.85) - quantile(centre_offsets, 0.15), 0.6..);
    assert_in!(quantile(collect_depths(&diffs, |_, sample| sample.is_ceiling()), 0.99), -0.01..0.03);
    assert_absent("incision", "genesis=hypogene");
}

/// The height of `sample` above the former water table, in metres.
fn get_water_table_height(diff: &CaveDiff, sample: &DepthSample) -> f32 {
    diff.cave.plan().compute_paleo_water_table().height_above(sample.position)
}

/// The depths on the walls of large passages at `level` metres above the former water table.
fn collect_depths_at_level(diffs: &[CaveDiff], level: f32) -> Vec<f32> {
    collect_depths(diffs, |diff, sample| {
        sample.normal.y.abs() < 0.5
            && diff.get_station(sample).radius() > 1.3
            && (get_water_table_height(diff, sample) - level).abs() < 0.05
    })
}

#[test]
fn each_water_table_stage_leaves_one_continuous_notch() {
    // From the defaults of `water_table.level` and `water_table.drop`.
    const NOTCH_LEVELS: [f32; 3] = [2.5, 1.6, 0.7];
    const HALF_DROP: f32 = 0.45;
    for stage_count in [1, 3] {
        let diffs = diff_process(
            "water_table",
            &format!("{FINE_GRID} water_table.stages={stage_count} water_table.fluctuation=0"),
        );
        for (stage, level) in NOTCH_LEVELS.into_iter().enumerate() {
            // Regression ranges. `NOTCH_DEPTH` is 0.6 m.
            if stage < stage_count {
                assert_in!(quantile(collect_depths_at_level(&diffs, level), 0.05), 0.2..0.7);
            } else {
                assert_in!(quantile(collect_depths_at_level(&diffs, level), 0.95), -0.01..0.02);
            }
            assert_in!(median(collect_depths_at_level(&diffs, level - HALF_DROP)), -0.01..0.03);
        }
    }
    let mut deviations = Vec::new();
    for diff in diff_process("water_table", "water_table.stages=1 water_table.fluctuation=0.6") {
        deviations.extend(
            diff.find_peaks(0.4, 0.5)
                .iter()
                .map(|peak| (get_water_table_height(&diff, peak) - NOTCH_LEVELS[0]).abs()),
        );
    }
    // Regression range.
    assert_in!(mean(deviations), 0.08..0.4);
    assert_absent("water_table", "genesis=hypogene");
}

/// The stations with more than one inflow, each with the fraction of its discharge that the smallest inflow carries.
fn find_confluences(diff: &CaveDiff) -> Vec<(&Station, f32)> {
    let plan = diff.cave.plan();
    let mut confluences = Vec::new();
    for (index, station) in plan.stations.iter().enumerate() {
        let inflows = plan.legs.iter().filter(|leg| leg.to == index);
        if inflows.clone().count() > 1 {
            confluences
                .push((station, inflows.map(|leg| leg.discharge / station.discharge).fold(1.0, f32::min)));
        }
    }
    confluences
}

#[test]
fn mixing_alcoves_lie_at_confluences_and_deepen_with_flow_balance() {
    for diff in diff_process("mixing", "style=tunnels") {
        let confluences = find_confluences(&diff);
        let alcoves = diff.find_peaks(0.15, 1.5);
        // Regression ranges.
        assert_in!(alcoves.len(), confluences.len() / 2..2 * confluences.len());
        assert!(alcoves.iter().all(|alcove| {
            confluences
                .iter()
                .any(|(station, _)| station.position.distance(alcove.position) < station.width + 1.0)
        }));
        assert_in!(quantile(alcoves.iter().map(|alcove| alcove.depth), 0.7), 0.3..1.4);
    }
    let mut balanced_depths = Vec::new();
    let mut unbalanced_depths = Vec::new();
    for diff in diff_seeds(1..9, "style=tunnels voxel_size=0.35", "mixing.strength=1") {
        for (station, tributary_fraction) in find_confluences(&diff) {
            let depth = diff
                .query_sphere(station.position, station.width)
                .map(|sample| sample.depth)
                .fold(0.0, f32::max);
            if depth > 0.1 && station.radius() > 1.0 {
                if tributary_fraction > 0.15 {
                    balanced_depths.push(depth);
                } else if tributary_fraction < 0.06 {
                    unbalanced_depths.push(depth);
                }
            }
        }
    }
    // Regression range.
    assert_in!(mean(balanced_depths) / mean(unbalanced_depths), 1.15..);
    assert_absent("mixing", "style=tunnels layout.density=0.1");
}

fn is_on_chamber_floor(diff: &CaveDiff, sample: &DepthSample) -> bool {
    let plan = diff.cave.plan();
    sample.normal.y > 0.0
        && plan.chambers.iter().any(|chamber| {
            plan.stations[chamber.station].position.distance(sample.position) < chamber.radius + 3.0
        })
}

#[test]
fn rising_water_leaves_cupolas_in_ceilings_and_feeders_below_chambers() {
    let cupola_diffs = diff_process("cupolas", "genesis=hypogene");
    // Regression ranges.
    assert_in!(measure_eroded_fraction(&cupola_diffs, 0.3, |_, sample| sample.normal.y < 0.0), 0.97..=1.0);
    for diff in &cupola_diffs {
        let domes = diff.find_peaks(1.0, 1.5);
        assert_in!(domes.len(), 6..60);
        let half_tube_samples = diff.samples.iter().filter(|sample| {
            (0.2..0.7).contains(&sample.depth) && domes.iter().all(|dome| dome.distance(sample) > 2.0)
        });
        assert_in!(half_tube_samples.count(), 30..);
    }
    let feeder_diffs = diff_process("feeders", "genesis=mixed");
    // Regression ranges.
    assert_in!(measure_eroded_fraction(&feeder_diffs, 0.5, is_on_chamber_floor), 0.9..=1.0);
    assert_in!(quantile(collect_depths(&feeder_diffs, |_, sample| sample.depth > 0.5), 0.95), 1.8..);
    assert_absent("cupolas", "genesis=epigene");
    assert_absent("feeders", "genesis=epigene");
}

/// Baselines for the processes that change the rate of dissolution.
const UNIFORM_DISSOLUTION: &str = "rock=microporous microstructure.strength=1";
const MECHANICAL_EROSION_ONLY: &str = "relief.strength=0.01 abrasion.strength=1";

#[test]
fn armoring_reduces_dissolution_up_to_tenfold_in_sheltered_patches() {
    /// The depth below which a sample counts as coated, in metres.
    const COATED_DEPTH: f32 = 0.04;
    // The ratios of coated to bare depth, and the coated fraction of each coated sample's neighbours.
    let mut slow_ratios = Vec::new();
    let mut fast_ratios = Vec::new();
    let mut coherences = Vec::new();
    for seed in SEEDS {
        let [bare, coated] = ["", "armoring.strength=1"].map(|armoring| {
            CaveDiff::new(seed, "rock=microporous", &format!("{UNIFORM_DISSOLUTION} {armoring}"))
        });
        for (bare_sample, sample) in
            bare.samples.iter().zip(&coated.samples).filter(|(bare_sample, _)| bare_sample.depth > 0.05)
        {
            let ratios = if sample.speed > 0.4 { &mut fast_ratios } else { &mut slow_ratios };
            ratios.push(sample.depth / bare_sample.depth);
        }
        for sample in coated.samples.iter().step_by(13).filter(|sample| sample.depth < COATED_DEPTH) {
            coherences.push(true_fraction(
                coated.query_sphere(sample.position, 0.6).map(|other| other.depth < COATED_DEPTH),
            ));
        }
    }
    // 1 - `COATING_PROTECTION` is 0.1.
    assert_in!(quantile(slow_ratios.clone(), 0.002), 0.08..0.25);
    // Regression ranges.
    assert_in!(true_fraction(slow_ratios.iter().map(|&ratio| ratio < 0.7)), 0.08..0.5);
    assert_in!(mean(coherences), 0.7..=1.0);
    assert_in!(quantile(fast_ratios, 0.1), 0.9..1.01);
    // Regression range. A coating also reduces retreat.
    let retreat_changes =
        collect_depths(&diff_process("armoring", "retreat.strength=1 retreat.reactivity=1"), |_, _| true);
    assert_in!(quantile(retreat_changes, 0.05), -0.2..-0.01);
    assert!(diff_process("armoring", MECHANICAL_EROSION_ONLY).iter().all(CaveDiff::is_unchanged));
}

/// The mean depths that mass transfer adds to the ridges and to the recesses of chamber ceilings, in metres.
fn measure_mass_transfer(recharge: f32) -> (f32, f32) {
    let baseline = format!("rock=microporous hydrology.recharge={recharge}");
    let mut ridge_depths = Vec::new();
    let mut recess_depths = Vec::new();
    for seed in SEEDS {
        let relief = CaveDiff::new(seed, &baseline, "relief.strength=1");
        let diff = CaveDiff::new(
            seed,
            &format!("{baseline} {UNIFORM_DISSOLUTION} relief.strength=1"),
            "mass_transfer.strength=1",
        );
        for sample in diff.samples.iter().step_by(3) {
            if diff.get_station(sample).wall_type == WallType::Chamber
                && sample.is_ceiling()
                && let Some(nearest) = relief
                    .query_sphere(sample.position, 1.2)
                    .min_by_key(|other| other.distance(sample).to_bits())
            {
                if nearest.depth < 0.15 {
                    ridge_depths.push(sample.depth);
                } else if nearest.depth > 0.6 {
                    recess_depths.push(sample.depth);
                }
            }
        }
    }
    (mean(ridge_depths), mean(recess_depths))
}

#[test]
fn mass_transfer_erodes_ridges_and_shelters_unflushed_recesses() {
    let (ridge_depth, sheltered_depth) = measure_mass_transfer(0.5);
    let (_, flushed_depth) = measure_mass_transfer(20.0);
    // Regression ranges.
    assert_in!(ridge_depth, 0.05..0.4);
    assert_in!(sheltered_depth, -0.1..-0.005);
    assert_in!(flushed_depth, 0.8 * sheltered_depth..0.0);
    // Sheltering reduces only dissolution, so without any, no recess becomes shallower.
    let diffs = diff_process("mass_transfer", "relief.strength=1 abrasion.strength=1");
    assert_in!(quantile(collect_depths(&diffs, |_, _| true), 0.001), -1e-4..1e-4);
}
