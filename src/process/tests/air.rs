//! Processes driven by cave air: condensation, facets and biogenic corrosion.

use super::*;
use crate::plan::WallType;

#[test]
fn condensation_pits_only_ceilings_over_slow_flow() {
    let diffs = diff_process("condensation", FINE_GRID);
    let pits: Vec<DepthSample> = diffs.iter().flat_map(|diff| diff.find_peaks(0.04, 0.3)).collect();
    // Regression range.
    assert_in!(pits.len(), 100..);
    // `PIT_DEPTH` × `PIT_SPACING` is 0.17 m.
    assert_in!(quantile(pits.iter().map(|pit| pit.depth), 0.98), 0.08..0.25);
    // Pits start at `PIT_FACING_START`, 0.35, and the process weight is 0 above 0.16 m/s.
    assert_in!(measure_eroded_fraction(&diffs, 0.02, |_, sample| sample.normal.y < -0.2), 0.995..=1.0);
    assert_in!(quantile(collect_depths(&diffs, |_, sample| sample.speed > 0.25), 0.99), -1e-3..0.02);
    assert_absent("condensation", "hydrology.recharge=20 style=tunnels layout.density=0.1 voxel_size=0.5");
}

/// The fraction of the vertices of `cave`, near the facets of `diff`, whose neighbours have the same normal.
fn measure_flatness(cave: &Cave, diff: &CaveDiff) -> f32 {
    let vertices: Vec<(Vec3, Vec3)> = cave
        .mesh()
        .unwrap()
        .vertices
        .iter()
        .map(|vertex| (Vec3::from(vertex.position), Vec3::from(vertex.normal)))
        .filter(|&(position, normal)| {
            normal.y < 0.5 && diff.query_sphere(position, 0.6).any(|sample| sample.depth > 0.15)
        })
        .collect();
    true_fraction(vertices.iter().map(|&(position, normal)| {
        vertices
            .iter()
            .filter(|(other_position, _)| other_position.distance(position) < 0.25)
            .all(|(_, other_normal)| other_normal.dot(normal) > 0.9995)
    }))
}

#[test]
fn facets_are_planar_and_localised() {
    let diffs = diff_process("facets", FINE_GRID);
    // Regression ranges.
    assert_in!(measure_coverage(&diffs, 0.05), 0.005..0.12);
    for diff in &diffs {
        let baseline = generate_cave(&create_recipe(diff.cave.recipe().seed, FINE_GRID));
        assert_in!(measure_flatness(&diff.cave, diff), 0.1 + 1.5 * measure_flatness(&baseline, diff)..);
    }
}

/// The depths of the hollows that `change` makes in the walls and ceilings of biogenic reaches.
fn collect_hollow_depths(change: &str) -> Vec<f32> {
    let baseline = format!("{FINE_GRID} scallops.history=0 scallops.scale=1.5");
    let mut depths = Vec::new();
    for seed in SEEDS {
        let diff = CaveDiff::new(seed, &baseline, change);
        for peak in diff.find_peaks(0.03, 0.4) {
            if diff.get_station(&peak).wall_type == WallType::Biogenic && peak.normal.y < 0.4 {
                depths.push(peak.depth);
            }
        }
    }
    depths
}

#[test]
fn megascallops_replace_scallops_except_under_fast_water() {
    let scallops = collect_hollow_depths("scallops.strength=1");
    let megascallops = collect_hollow_depths("scallops.strength=1 biogenic.strength=1");
    // Regression ranges.
    assert_in!(megascallops.len() as f32 / scallops.len() as f32, 0.1..0.8);
    assert_in!(median(megascallops) / median(scallops), 2.0..);

    // Flutes and megascallops are both elongated along the air flow.
    let mut differences = DepthDifferences::default();
    for diff in diff_process("biogenic", FINE_GRID) {
        for sample in
            diff.samples.iter().filter(|sample| sample.depth > 0.3 && (-0.6..0.2).contains(&sample.normal.y))
        {
            differences.add_pairs(&diff, sample, sample.flow.normalize_or_zero(), [0.3, 0.4]);
        }
    }
    // Regression range.
    assert_in!(mean(differences.along_flow) / mean(differences.across_flow), 0.0..0.9);

    let diffs = diff_process("biogenic", "scallops.strength=1");
    // Regression range.
    assert_in!(measure_coverage(&diffs, 0.05), 0.005..0.15);
    // The process weight is 0 above 0.35 m/s.
    assert_in!(quantile(collect_depths(&diffs, |_, sample| sample.speed > 0.35), 0.99), -1e-3..1e-3);
}
