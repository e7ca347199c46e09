//! Processes driven by a free-surface stream in flood.

use std::ops::Range;

use super::*;
use crate::process::{ProcessInputs, constriction::compute_depth_fraction};

/// The nearest intersection of the two main joint sets.
fn find_joint_intersection(diff: &CaveDiff, sample: &DepthSample) -> Vec3 {
    let (intersection, _) = diff.cave.plan().geology.find_joint_intersection(sample.position);
    intersection
}

fn collect_intersection_distances(diff: &CaveDiff, samples: &[DepthSample]) -> Vec<f32> {
    samples.iter().map(|sample| find_joint_intersection(diff, sample).distance(sample.position)).collect()
}

#[test]
fn flood_processes_are_absent_without_a_stream() {
    for process in ["abrasion", "plucking", "constriction", "knickpoints", "karren", "potholes"] {
        assert_absent(process, "genesis=hypogene voxel_size=0.5");
    }
}

#[test]
fn abrasion_decays_with_height_and_is_concentrated_in_vortices() {
    let diffs = diff_process("abrasion", "style=tunnels");
    let [bed, low, high] = [0.0..0.2, 0.5..0.8, 1.2..2.0].map(|heights| {
        collect_depths(&diffs, |diff, sample| {
            let station = diff.get_station(sample);
            station.stream && station.discharge > 0.7 && heights.contains(&sample.height)
        })
    });
    let bed_depth = mean(bed.clone());
    // Regression range.
    assert_in!(bed_depth, 0.07..0.4);
    // Relative to the bed, (1 - height / `SCOUR_HEIGHT`)² is about 0.37 and at most 0.05.
    assert_in!(mean(low), 0.15 * bed_depth..0.6 * bed_depth);
    assert_in!(mean(high), -1e-3..0.1 * bed_depth);
    // Regression range.
    assert_in!(quantile(bed.clone(), 0.95) / quantile(bed, 0.3), 3.0..);
    // Scour ends at `MAX_SCOUR_FACING`.
    assert_in!(quantile(collect_depths(&diffs, |_, sample| sample.is_ceiling()), 0.999), -1e-3..0.01);
}

#[test]
fn abrasion_and_plunge_pools_peak_at_intermediate_sediment_load() {
    for process in ["abrasion", "knickpoints"] {
        let [low, intermediate, high] = [0.06, 0.35, 0.85].map(|load| {
            let diffs = diff_process(process, &format!("hydrology.sediment_load={load}"));
            mean(collect_depths(&diffs, |_, sample| sample.is_floor()))
        });
        // The abrasion efficiency is 0.36, 1.0 and 0.13 at these loads.
        assert_in!(low, 1e-4..0.7 * intermediate);
        assert_in!(high, 1e-5..0.5 * intermediate);
        assert_absent(process, "hydrology.sediment_load=0 voxel_size=0.5");
        assert_absent(process, "hydrology.sediment_load=1 voxel_size=0.5");
    }
}

#[test]
fn plucking_leaves_flat_block_sized_sockets_at_joint_intersections() {
    let [small_area, large_area] = [0.8, 1.4].map(|size| {
        let mut sample_counts = Vec::new();
        let mut base_reliefs = Vec::new();
        for diff in diff_process("plucking", &format!("plucking.block_size={size} layout.passage_size=1.4")) {
            let sockets = diff.find_peaks(0.4, 3.0);
            // Regression ranges.
            assert_in!(sockets.len(), 1..14);
            assert_in!(quantile(collect_intersection_distances(&diff, &sockets), 0.7), 0.0..2.0 * size);
            let normal = diff.cave.plan().geology.bed_normal;
            for socket in sockets {
                let elevations: Vec<f32> = diff
                    .query_sphere(socket.position, 2.0 * size)
                    .filter(|sample| sample.depth > 0.3)
                    .map(|sample| {
                        sample.position.dot(normal) - march_to_wall(&diff.after, sample.position, -normal)
                    })
                    .collect();
                sample_counts.push(elevations.len() as f32);
                base_reliefs.push(median(elevations.clone()) - quantile(elevations, 0.1));
            }
        }
        // Regression range. The base of a socket is one bedding plane.
        assert_in!(median(base_reliefs), 0.0..0.06);
        median(sample_counts)
    });
    // (1.4 / 0.8)² is 3.06.
    assert_in!(large_area / small_area, 2.0..4.5);
    assert_absent("plucking", "hydrology.recharge=0.1 voxel_size=0.5");
    assert_absent("plucking", "joints.sets=1 voxel_size=0.5");
}

/// A local minimum of a stream passage's radius.
struct Throat {
    /// The relative reduction in radius.
    narrowing: f32,
    /// The lowering of the bed two stations upstream and downstream, in metres.
    upstream_depth: f32,
    downstream_depth: f32,
}

fn find_throats(diff: &CaveDiff) -> Vec<Throat> {
    let plan = diff.cave.plan();
    let inputs = ProcessInputs::new(diff.cave.recipe().clone(), plan.clone().into(), &[]);
    let context = inputs.as_context();
    let mut throats = Vec::new();
    for passage in &plan.passages {
        for indices in context.order_downstream(passage).array_windows::<9>() {
            let stations = indices.map(|index| &plan.stations[index]);
            let throat = stations[4];
            if throat.stream
                && !throat.is_shaft
                && stations.iter().all(|station| station.radius() >= throat.radius())
            {
                let [upstream_radius, downstream_radius] = [&stations[..4], &stations[5..]]
                    .map(|side| side.iter().map(|station| station.radius()).fold(0.0, f32::max));
                throats.push(Throat {
                    narrowing: 1.0 - throat.radius() / (upstream_radius * downstream_radius).sqrt(),
                    upstream_depth: diff.measure_depth(stations[2].position, Vec3::NEG_Y),
                    downstream_depth: diff.measure_depth(stations[6].position, Vec3::NEG_Y),
                });
            }
        }
    }
    throats
}

#[test]
fn constriction_pools_are_downstream_and_peak_at_intermediate_narrowing() {
    // The baseline has no canyon, so the pools are measured from the floor.
    let diffs = diff_seeds(
        0..12,
        "style=tunnels hydrology.recharge=0.05 incision.depth=0.5",
        "constriction.strength=1",
    );
    let throats: Vec<Throat> = diffs.iter().flat_map(find_throats).collect();
    let [negligible, slight, intermediate] = [0.0..0.12, 0.13..0.2, 0.28..0.42].map(|range| {
        median(
            throats
                .iter()
                .filter(|throat| range.contains(&throat.narrowing))
                .map(|throat| throat.downstream_depth),
        )
    });
    // Regression ranges.
    assert_in!(intermediate, 0.6..1.5);
    assert_in!(slight, 0.2..0.85 * intermediate);
    // There is no pool below `MIN_NARROWING`, 0.13, or upstream of a throat.
    assert_in!(negligible, -0.01..0.02);
    assert_in!(quantile(throats.iter().map(|throat| throat.upstream_depth), 0.85), -0.01..0.02);
    // Severe narrowings are too rare to measure, so the curve is evaluated directly. The peaks are from
    // docs/geology.md.
    for (flood_power, expected_peak) in [(0.0, 35), (1.0, 50)] {
        let evaluate = |percent: i32| compute_depth_fraction(percent as f32 / 100.0, flood_power);
        assert_eq!((0..100).max_by_key(|&percent| evaluate(percent).to_bits()), Some(expected_peak));
        // Regression range.
        assert_in!(evaluate(90), 0.0..0.65 * evaluate(expected_peak));
    }
}

#[test]
fn plunge_pools_extend_downstream_and_undercut_the_headwall() {
    let mut near_depths = Vec::new();
    let mut far_depths = Vec::new();
    let mut undercut_depths = Vec::new();
    for diff in diff_process("knickpoints", "style=vertical incision.depth=0.5") {
        let plan = diff.cave.plan();
        for leg in &plan.legs {
            let (base, next) = (&plan.stations[leg.from], &plan.stations[leg.to]);
            let is_shaft_base = base.is_shaft && !next.is_shaft && base.chamber.is_none();
            if is_shaft_base
                && plan.legs.iter().any(|inflow| {
                    inflow.to == leg.from && inflow.stream && plan.stations[inflow.from].is_shaft
                })
            {
                let downstream = (next.position - base.position).with_y(0.0).normalize();
                near_depths.push(diff.measure_depth(base.position + downstream * 0.3, Vec3::NEG_Y));
                far_depths.push(diff.measure_depth(base.position + downstream * 1.8, Vec3::NEG_Y));
                undercut_depths
                    .push(diff.measure_depth(base.position - Vec3::Y * 0.7 * base.floor, -downstream));
            }
        }
    }
    // Regression ranges.
    assert_in!(near_depths.len(), 6..);
    let pool_depth = median(near_depths);
    assert_in!(pool_depth, 0.7..2.5);
    assert_in!(median(far_depths), 0.3..2.5);
    assert_in!(median(undercut_depths), 0.05..pool_depth);
    assert_absent(
        "knickpoints",
        "style=labyrinth bedding.dip=1 hydrology.gradient=0.01 layout.density=0.3 voxel_size=0.5",
    );
}

/// The mean lowering of the floor half a metre from `sample`, along and against `direction`.
fn measure_adjacent_depth(diff: &CaveDiff, sample: &DepthSample, direction: Vec3) -> f32 {
    let [behind, ahead] = [-0.5, 0.5]
        .map(|offset| diff.measure_depth(sample.position + direction * offset + Vec3::Y * 0.4, Vec3::NEG_Y));
    (behind + ahead) / 2.0
}

fn count_in_range(values: &[f32], range: Range<f32>) -> f32 {
    values.iter().filter(|value| range.contains(value)).count() as f32
}

#[test]
fn karren_grooves_the_floor_along_both_joint_sets() {
    let diffs = diff_process("karren", FINE_GRID);
    // Grooves start at `GROOVE_FACING_START`, -0.45.
    assert_in!(measure_eroded_fraction(&diffs, 0.05, |_, sample| sample.normal.y > 0.3), 0.99..=1.0);
    // From the bottom of a groove, the floor stays low along one set's strike, and rises along the bisector.
    let mut counts_by_set = [0, 0];
    let mut strike_depths = Vec::new();
    let mut bisector_depths = Vec::new();
    let mut flow_cosines = Vec::new();
    for diff in &diffs {
        let strikes = [0, 1].map(|set_index| diff.cave.plan().geology.joint_sets[set_index].strike());
        for sample in diff.samples.iter().filter(|sample| sample.depth > 0.18).step_by(5) {
            let depths = strikes.map(|strike| measure_adjacent_depth(diff, sample, strike));
            let set_index = usize::from(depths[1] > depths[0]);
            counts_by_set[set_index] += 1;
            flow_cosines.push(strikes[set_index].dot(sample.flow.normalize_or_zero()).abs());
            strike_depths.push(depths[set_index]);
            bisector_depths.push(measure_adjacent_depth(diff, sample, (strikes[0] + strikes[1]).normalize()));
        }
    }
    // Regression ranges.
    assert_in!(mean(strike_depths), 2.0 * mean(bisector_depths)..);
    assert_in!(counts_by_set[0] as f32 / (counts_by_set[0] + counts_by_set[1]) as f32, 0.2..0.8);
    // Regression range. More deep grooves are within 30° of the flow than within 30° of its perpendicular.
    assert_in!(count_in_range(&flow_cosines, 0.866..1.1) / count_in_range(&flow_cosines, 0.0..0.5), 1.5..);
    // One groove is at most `GROOVE_DEPTH`, 0.34 m, deep. An intersection is at most 1.6 times that.
    assert_in!(quantile(collect_depths(&diffs, |_, _| true), 1.0), 0.36..0.6);
    assert_absent("karren", "joints.sets=1 voxel_size=0.5");
    assert_absent("karren", "hydrology.recharge=0.1 voxel_size=0.5");
}

/// The deepest sample of each pothole.
fn find_potholes(diff: &CaveDiff) -> Vec<DepthSample> {
    diff.find_peaks(0.5, 1.2).into_iter().filter(DepthSample::is_floor).collect()
}

#[test]
fn potholes_lie_at_joint_intersections_and_depend_on_gravel_size() {
    let [(fine_shift, fine_area), (coarse_shift, coarse_area)] = [0, 1].map(|gravel_size| {
        let mut shifts = Vec::new();
        let mut sample_counts = Vec::new();
        for diff in diff_process(
            "potholes",
            &format!("{FINE_GRID} potholes.gravel_size={gravel_size} incision.depth=0.5"),
        ) {
            let holes = find_potholes(&diff);
            // Regression ranges.
            assert_in!(holes.len(), 2..30);
            assert_in!(quantile(collect_intersection_distances(&diff, &holes), 1.0), 0.0..1.0);
            for hole in &holes {
                let intersection = find_joint_intersection(&diff, hole);
                let downstream_offsets: Vec<f32> = diff
                    .query_sphere(hole.position, 1.2)
                    .filter(|sample| sample.depth > 0.4)
                    .map(|sample| (sample.position - intersection).dot(diff.get_station(hole).flow))
                    .collect();
                sample_counts.push(downstream_offsets.len() as f32);
                shifts.push(mean(downstream_offsets));
            }
        }
        (median(shifts), median(sample_counts))
    });
    // Regression range.
    assert_in!(fine_shift - coarse_shift, 0.05..);
    // From `RADIUS`: (0.4 / 0.62)² is 0.42.
    assert_in!(coarse_area / fine_area, 0.2..0.7);
    assert_absent("potholes", "joints.sets=1 voxel_size=0.5");
}

#[test]
fn high_power_potholes_have_a_pit_in_the_base() {
    // The fraction of a pothole's area that is near its full depth. A pit makes it small.
    let [low_power, high_power] = [0.35, 20.0].map(|recharge| {
        let mut fractions = Vec::new();
        for diff in diff_process(
            "potholes",
            &format!("{FINE_GRID} hydrology.recharge={recharge} potholes.gravel_size=0.5"),
        ) {
            for hole in find_potholes(&diff) {
                let interior = diff.query_sphere(hole.position, 1.2).filter(|sample| sample.depth > 0.3);
                fractions.push(true_fraction(interior.map(|sample| sample.depth > hole.depth - 0.25)));
            }
        }
        median(fractions)
    });
    // Regression range.
    assert_in!(high_power, 0.02..0.4 * low_power);
}
