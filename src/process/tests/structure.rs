//! Processes controlled by the structure of the rock: its pores, beds, joints and veins.

use super::*;
use crate::plan::{
    WallType,
    geology::{BED_PERIOD, Bed},
};

/// The mean absolute difference between the depths averaged over two radii, on the walls of chambers.
fn measure_band_amplitude(diff: &CaveDiff, radii: [f32; 2]) -> f32 {
    let samples = diff
        .samples
        .iter()
        .step_by(101)
        .filter(|sample| diff.get_station(sample).wall_type == WallType::Chamber);
    mean(samples.map(|sample| {
        let [fine, coarse] =
            radii.map(|radius| mean(diff.query_sphere(sample.position, radius).map(|other| other.depth)));
        (fine - coarse).abs()
    }))
}

#[test]
fn relief_has_three_band_limited_bands_and_no_spikes() {
    for diff in diff_process("relief", FINE_GRID) {
        let [fine, medium, large] =
            [[0.01, 0.25], [0.25, 0.75], [0.75, 2.25]].map(|radii| measure_band_amplitude(&diff, radii));
        // Across a spike, the normal reverses within one triangle.
        let mesh = diff.cave.mesh().unwrap();
        let spike_fraction = true_fraction(mesh.triangles.iter().map(|triangle| {
            let [a, b, _] = triangle.map(|index| Vec3::from(mesh.vertices[index as usize].normal));
            a.dot(b) < 0.0
        }));
        // Regression ranges.
        assert_in!(fine, 0.004..medium);
        assert_in!(medium, 0.02..large);
        assert_in!(spike_fraction, 0.0..1e-3);
    }
    assert!(diff_process("relief", "voxel_size=0.5 relief.scale=2").iter().all(CaveDiff::is_unchanged));
}

#[test]
fn dissolution_concentrates_from_microporous_to_wormhole_rock() {
    // The fraction of the total depth that is in the deepest tenth of the wall.
    let [microporous, heterogeneous, wormhole] = ["microporous", "heterogeneous", "wormhole"].map(|rock| {
        let mut depths =
            collect_depths(&diff_process("microstructure", &format!("rock={rock}")), |_, _| true);
        depths.sort_by(f32::total_cmp);
        depths[depths.len() * 9 / 10..].iter().sum::<f32>() / depths.iter().sum::<f32>()
    });
    // Regression ranges. Uniform dissolution gives 0.1.
    assert_in!(microporous, 0.1..0.17);
    assert_in!(heterogeneous, microporous + 0.08..wormhole - 0.2);
    assert_in!(wormhole, 0.7..1.0);
}

/// The distance from `sample` to the base of the nearest bed that satisfies `predicate`, in metres.
fn measure_contact_distance(diff: &CaveDiff, sample: &DepthSample, predicate: impl Fn(&Bed) -> bool) -> f32 {
    let geology = &diff.cave.plan().geology;
    let elevation = sample.position.dot(geology.bed_normal).rem_euclid(BED_PERIOD);
    geology
        .beds
        .iter()
        .filter(|bed| predicate(bed))
        .map(|bed| (bed.base - elevation).abs())
        .fold(f32::MAX, f32::min)
}

fn is_on_weak_contact(diff: &CaveDiff, sample: &DepthSample) -> bool {
    sample.is_side_wall() && measure_contact_distance(diff, sample, |bed| bed.weakness > 0.5) < 0.08
}

#[test]
fn bedding_notches_lie_on_contacts_in_both_walls() {
    let diffs = diff_process("bedding", FINE_GRID);
    let between_contacts = collect_depths(&diffs, |diff, sample| {
        sample.is_side_wall() && measure_contact_distance(diff, sample, |_| true) > 0.55
    });
    // Regression ranges.
    assert_in!(median(collect_depths(&diffs, is_on_weak_contact)), 0.15..2.0);
    assert_in!(quantile(between_contacts, 0.9), -0.01..0.03);
    for side in [-1.0, 1.0] {
        let depths = collect_depths(&diffs, |diff, sample| {
            is_on_weak_contact(diff, sample) && sample.flow.cross(sample.normal).y * side > 0.5
        });
        assert_in!(quantile(depths, 0.1), 0.03..1.0);
    }
}

/// Whether `sample` is on a wall where lithology has a process weight of 1.
fn exposes_beds(diff: &CaveDiff, sample: &DepthSample) -> bool {
    sample.is_side_wall()
        && matches!(diff.get_station(sample).wall_type, WallType::Chamber | WallType::Ledged)
}

fn get_bed_softness(diff: &CaveDiff, sample: &DepthSample) -> f32 {
    let cell = (sample.position / diff.before.voxel_size()).round().as_ivec3();
    diff.cave.blueprint().inputs.strata.sample_bed(cell).y
}

#[test]
fn lithology_recesses_soft_beds_and_grooves_only_stylolites() {
    let diffs = diff_process("lithology", "lithology.stylolites=0");
    let soft_depth = mean(collect_depths(&diffs, |diff, sample| {
        exposes_beds(diff, sample) && get_bed_softness(diff, sample) > 0.5
    }));
    let hard_depth = mean(collect_depths(&diffs, |diff, sample| {
        exposes_beds(diff, sample) && get_bed_softness(diff, sample) < 0.15
    }));
    // `RECESS_DEPTH` is 0.55 m at softness 1.
    assert_in!(soft_depth, 0.2..0.6);
    // Regression range.
    assert_in!(hard_depth, 0.0..soft_depth / 4.0);

    let baseline = format!("{FINE_GRID} lithology.strength=1 lithology.stylolites=0");
    let diffs = diff_seeds(1..6, &baseline, "lithology.stylolites=1");
    let stylolite_fraction = measure_eroded_fraction(&diffs, 0.04, |diff, sample| {
        measure_contact_distance(diff, sample, |bed| bed.stylolite) < 0.35
    });
    let contact_depths = collect_depths(&diffs, |diff, sample| {
        exposes_beds(diff, sample) && measure_contact_distance(diff, sample, |_| true) < 0.05
    });
    // Regression ranges.
    assert_in!(stylolite_fraction, 0.95..=1.0);
    assert_in!(true_fraction(contact_depths.iter().map(|&depth| depth > 0.04)), 0.02..0.4);
}

/// The joint of one set that is nearest to a sample.
struct JointProximity {
    /// In metres.
    distance: f32,
    aperture: f32,
}

fn find_nearest_joint(diff: &CaveDiff, sample: &DepthSample, set_index: usize) -> JointProximity {
    let joint_set = &diff.cave.plan().geology.joint_sets[set_index];
    let index = joint_set.index_at(sample.position);
    JointProximity {
        distance: (joint_set.offset(index) - sample.position.dot(joint_set.normal)).abs(),
        aperture: joint_set.joint(index).aperture,
    }
}

/// The distance from `sample` to the nearest joint of the two main sets, in metres.
fn measure_joint_distance(diff: &CaveDiff, sample: &DepthSample) -> f32 {
    find_nearest_joint(diff, sample, 0).distance.min(find_nearest_joint(diff, sample, 1).distance)
}

#[test]
fn slots_and_rifts_lie_on_joints_of_both_sets() {
    let diffs = diff_process("joints", "");
    let on_joint_fraction = measure_eroded_fraction(&diffs, 0.12, |diff, sample| {
        measure_joint_distance(diff, sample) < 0.7 || diff.get_station(sample).is_shaft
    });
    // Regression ranges.
    assert_in!(on_joint_fraction, 0.95..=1.0);
    for set_index in [0, 1] {
        let set_fraction = measure_eroded_fraction(&diffs, 0.12, |diff, sample| {
            find_nearest_joint(diff, sample, set_index).distance < 0.4
        });
        assert_in!(set_fraction, 0.25..0.8);
    }
    for diff in &diffs {
        assert_in!(diff.find_peaks(1.5, 3.0).iter().filter(|peak| peak.is_ceiling()).count(), 1..30);
    }
}

/// Disables every control that varies the aperture within a joint.
const UNIFORM_JOINTS: &str = "joints.aperture_variability=0 joints.stress_control=0 joints.flow_feedback=0";

/// A sample on the centre line of a slot in a chamber.
struct SlotSample {
    aperture: f32,
    depth_per_aperture: f32,
}

fn collect_slot_samples(overrides: &str) -> Vec<SlotSample> {
    let diffs = diff_process("joints", &format!("{UNIFORM_JOINTS} {overrides}"));
    iter_samples(&diffs)
        .filter_map(|(diff, sample)| {
            let JointProximity { distance, aperture } = find_nearest_joint(diff, sample, 0);
            let station = diff.get_station(sample);
            let is_in_slot = distance < 0.08
                && sample.normal.y < 0.0
                && sample.depth < 1.0
                && !station.is_shaft
                && station.wall_type == WallType::Chamber;
            is_in_slot.then_some(SlotSample { aperture, depth_per_aperture: sample.depth / aperture })
        })
        .collect()
}

/// The interquartile range of the depth per aperture, relative to its mean.
fn measure_dispersion(slots: &[SlotSample]) -> f32 {
    let depths = slots.iter().map(|slot| slot.depth_per_aperture);
    (quantile(depths.clone(), 0.75) - quantile(depths.clone(), 0.25)) / mean(depths)
}

/// The median depth per aperture on wide joints, relative to that on narrow ones.
fn measure_aperture_bias(slots: &[SlotSample]) -> f32 {
    median(slots.iter().filter(|slot| slot.aperture > 0.65).map(|slot| slot.depth_per_aperture))
        / median(slots.iter().filter(|slot| slot.aperture < 0.45).map(|slot| slot.depth_per_aperture))
}

#[test]
fn joint_controls_change_the_distribution_of_slot_depth() {
    let uniform = collect_slot_samples("");
    // Regression ranges.
    for control in ["joints.aperture_variability=1", "joints.stress_control=1"] {
        assert_in!(measure_dispersion(&collect_slot_samples(control)), 2.0 * measure_dispersion(&uniform)..);
    }
    let feedback = collect_slot_samples("joints.flow_feedback=1");
    assert_in!(measure_aperture_bias(&feedback), 2.5 * measure_aperture_bias(&uniform)..);
    let [saturated_depth, undersaturated_depth] = [8.0, 0.05].map(|damkohler| {
        let slots = collect_slot_samples(&format!("joints.flow_feedback=1 hydrology.damkohler={damkohler}"));
        mean(slots.iter().map(|slot| slot.depth_per_aperture))
    });
    assert_in!(saturated_depth, 0.0..0.7 * undersaturated_depth);
}

#[test]
fn flow_feedback_widens_slots_at_joint_intersections() {
    let diffs = diff_seeds(
        SEEDS,
        &format!("{FINE_GRID} joints.strength=1 {UNIFORM_JOINTS}"),
        "joints.flow_feedback=1",
    );
    // Just outside `SLOT_HALF_WIDTH` from a joint of the first set, at two distances from one of the second.
    let [near_intersection, far_from_intersection] = [0.3..0.45, 1.0..3.0].map(|second_distances| {
        collect_depths(&diffs, |diff, sample| {
            let [first, second] = [0, 1].map(|set_index| find_nearest_joint(diff, sample, set_index));
            (0.3..0.34).contains(&first.distance)
                && second_distances.contains(&second.distance)
                && first.aperture.min(second.aperture) > 0.5
                && sample.normal.y < 0.0
        })
    });
    // Regression range.
    assert_in!(quantile(near_intersection, 0.75), 0.005..);
    // Widening ends at `INTERSECTION_RANGE` half-widths, which is 0.9 m.
    assert_in!(quantile(far_from_intersection, 0.75), -1e-3..1e-3);
}

#[test]
fn pockets_are_small_overhead_and_mostly_on_joints() {
    let diffs = diff_process("pockets", "");
    let pockets: Vec<(&CaveDiff, DepthSample)> = diffs
        .iter()
        .flat_map(|diff| diff.find_peaks(0.4, 0.8).into_iter().map(move |peak| (diff, peak)))
        .collect();
    // Regression ranges.
    assert_in!(pockets.len(), 25..200);
    assert_in!(
        true_fraction(pockets.iter().map(|(diff, peak)| measure_joint_distance(diff, peak) < 0.5)),
        0.75..=1.0
    );
    assert_in!(true_fraction(pockets.iter().map(|(_, peak)| peak.normal.y < 0.0)), 0.9..=1.0);
    assert_in!(quantile(pockets.iter().map(|(_, peak)| peak.depth), 0.85), 0.5..2.0);
    assert_in!(measure_coverage(&diffs, 0.1), 0.003..0.05);
}

fn is_near_boxwork_station(diff: &CaveDiff, sample: &DepthSample) -> bool {
    let stations = &diff.cave.plan().stations;
    stations.iter().any(|station| {
        station.wall_type == WallType::Boxwork && station.position.distance(sample.position) < 6.0
    })
}

/// Whether `sample` is uneroded, with a deep box on each side within half a metre.
fn is_on_rib(diff: &CaveDiff, sample: &DepthSample) -> bool {
    if sample.depth >= 0.06 {
        return false;
    }
    let box_directions: Vec<Vec3> = diff
        .query_sphere(sample.position, 0.5)
        .filter(|other| other.depth > 0.18)
        .map(|other| (other.position - sample.position).normalize())
        .collect();
    box_directions.iter().any(|a| box_directions.iter().any(|&b| a.dot(b) < -0.8))
}

#[test]
fn boxwork_leaves_ribs_in_its_reaches_and_adds_no_rock() {
    let diffs = diff_process("boxwork", FINE_GRID);
    // Regression ranges.
    assert_in!(measure_eroded_fraction(&diffs, 0.02, is_near_boxwork_station), 0.99..=1.0);
    assert_in!(measure_coverage(&diffs, 0.02), 0.003..0.12);
    assert_in!(collect_depths(&diffs, is_on_rib).len(), 200..);
    assert!(diffs.iter().all(CaveDiff::adds_no_rock));
}
