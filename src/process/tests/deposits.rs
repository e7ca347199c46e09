//! Deposition processes, and the decor and water of a finished cave.

use std::sync::LazyLock;

use glam::IVec3;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::*;
use crate::{
    Audit, Group, Mesh, Preset,
    field::sdf::solid::{ABSENT_OFFSET, AnalyticSolid, BLOCK, CAVITY_GROUP, SPINDLE},
    math::iterate_lattice,
    mesh::{Triangle, VerticalRaycaster},
};

/// A cave with every process on.
pub(super) struct DepositFixture {
    pub cave: Cave,
    /// The eroded rock, before deposition.
    pub bedrock: Field,
    pub finished: Field,
    /// The solids that the `seat` pass kept.
    solids: Vec<AnalyticSolid>,
}

/// The number of fixtures with the voxel size of `game`. The other two have that of `showcase`.
const COARSE_FIXTURE_COUNT: u32 = 8;
pub(super) static FIXTURES: LazyLock<Vec<DepositFixture>> =
    LazyLock::new(|| (1..=COARSE_FIXTURE_COUNT + 2).map(DepositFixture::new).collect());

impl DepositFixture {
    fn new(seed: u32) -> Self {
        let mut recipe = Recipe { seed, ..Recipe::preset(Preset::Showcase) };
        if seed > COARSE_FIXTURE_COUNT {
            recipe.size = [44.0, 22.0, 34.0];
        } else {
            recipe.voxel_size = 0.25;
        }
        let (cave, finished) = generate_cave_and_field(&recipe);
        let (bedrock, mut solids) = GENERATOR.with_borrow(|generator| generator.read_bedrock());
        solids.retain(|solid| solid.shape.offset.y != ABSENT_OFFSET);
        Self { cave, bedrock, finished, solids }
    }

    pub fn iter_solids(&self, process: &str) -> impl Iterator<Item = &AnalyticSolid> {
        self.solids.iter().filter(move |solid| PROCESSES[solid.process as usize].name == process)
    }

    /// The world position of the start of the solid's axis.
    pub fn get_origin(&self, solid: &AnalyticSolid) -> Vec3 {
        -solid.shape.get_relative_position(IVec3::ZERO, self.bedrock.voxel_size())
    }

    /// The grid samples inside `solid`.
    fn collect_cells(&self, solid: &AnalyticSolid) -> Vec<IVec3> {
        let voxel_size = self.bedrock.voxel_size();
        let (min, max) = solid.compute_bounds(0.0);
        let [min, max] = [min, max].map(|corner| ((self.get_origin(solid) + corner) / voxel_size).as_ivec3());
        iterate_lattice(min - 1, max + 1)
            .filter(|&cell| {
                (solid.evaluate_solid(solid.shape.get_relative_position(cell, voxel_size)) > 0.0)
                    == (solid.group != CAVITY_GROUP)
            })
            .collect()
    }

    /// The volume inside `solid` that changed between rock and air, in m³.
    fn measure_changed_volume(&self, solid: &AnalyticSolid) -> f32 {
        let cells = self.collect_cells(solid).into_iter();
        let count = cells
            .filter(|&cell| (self.bedrock.sample(cell) < 0.0) != (self.finished.sample(cell) < 0.0))
            .count();
        count as f32 * self.bedrock.voxel_size().powi(3)
    }
}

#[test]
fn every_deposit_is_supported_and_exposed() {
    for process in ["breakdown", "sediment", "dripstones", "curtains"] {
        let mut count = 0;
        for fixture in FIXTURES.iter() {
            // The halves of a bar or a rib are one deposit with one strength threshold.
            let solids: Vec<&AnalyticSolid> = fixture
                .iter_solids(process)
                .filter(|solid| solid.group != CAVITY_GROUP && !solid.is_conformal())
                .collect();
            let is_multipart = !matches!(process, "breakdown" | "dripstones");
            for parts in solids.chunk_by(|a, b| is_multipart && a.strength_threshold == b.strength_threshold)
            {
                let label = format!(
                    "{process} at {} of seed {}",
                    fixture.get_origin(parts[0]),
                    fixture.cave.recipe().seed
                );
                let cells: Vec<IVec3> = parts.iter().flat_map(|solid| fixture.collect_cells(solid)).collect();
                let bedrock_count = cells.iter().filter(|&&cell| fixture.bedrock.sample(cell) >= 0.0).count();
                assert!(bedrock_count > 0, "{label} does not touch the bedrock");
                assert!(bedrock_count < cells.len(), "{label} is entirely inside the bedrock");
                assert!(
                    cells.iter().all(|&cell| fixture.finished.sample(cell) >= 0.0),
                    "{label} contains air in the finished field"
                );
                count += 1;
            }
        }
        // Regression range.
        assert!(count >= 2 * FIXTURES.len(), "{process} has only {count} deposits");
    }
    assert!(FIXTURES.iter().all(|fixture| fixture.cave.mesh().unwrap().audit().is_closed_cave()));
}

#[test]
fn fallen_blocks_lie_below_a_scar_of_similar_volume() {
    let mut scar_volume = 0.0;
    let mut block_volume = 0.0;
    for fixture in FIXTURES.iter() {
        let solids: Vec<&AnalyticSolid> = fixture.iter_solids("breakdown").collect();
        for rockfall in solids.chunk_by(|a, b| a.strength_threshold == b.strength_threshold) {
            let (scar, blocks) = rockfall.split_first().unwrap();
            let volume = fixture.measure_changed_volume(scar);
            // Regression range.
            assert!(scar.group == CAVITY_GROUP && volume > 0.2, "no scar at {}", fixture.get_origin(scar));
            // docs/geology.md: two to nine blocks, each in one or two parts.
            let planned = fixture.cave.blueprint().inputs.deposits.solids.iter().filter(|solid| {
                solid.group == Group::Breakdown as u32 && solid.strength_threshold == scar.strength_threshold
            });
            assert_in!(planned.count(), 2..=18);
            // The `seat` pass omits a block whose floor erosion has removed.
            assert!(!blocks.is_empty());
            for block in blocks {
                let to_scar = fixture.get_origin(scar) - fixture.get_origin(block);
                // Regression ranges.
                assert!(
                    block.kind == BLOCK
                        && to_scar.y > 0.5
                        && to_scar.with_y(0.0).length() < 1.5 * scar.shape.start_section.x
                );
                // The minimum `BLOCK_TILT`, 0.2, gives a cosine of 0.98.
                assert!(block.shape.axis.y < 0.99, "a block is not tilted");
            }
            scar_volume += volume;
            block_volume += blocks.iter().map(|block| fixture.measure_changed_volume(block)).sum::<f32>();
        }
    }
    // The planned volumes are equal. Seating may change the ratio by a factor of two.
    assert_in!(block_volume / scar_volume, 0.5..2.0);
}

#[test]
fn blocks_have_normals_that_face_outwards_and_rubble_of_many_sizes_beside_them() {
    let [mut block_area, mut opposed_area] = [0.0; 2];
    let mut lengths = Vec::new();
    let mut perched_count = 0;
    for fixture in FIXTURES.iter() {
        let mesh = fixture.cave.mesh().unwrap();
        for &triangle in mesh.group(Group::Breakdown) {
            let [a, b, c] = mesh.corners(triangle);
            let area_vector = (b - a).cross(c - a);
            let is_opposed =
                |&index: &u32| area_vector.dot(mesh.vertices[index as usize].normal.into()) < 0.0;
            block_area += area_vector.length();
            opposed_area += if triangle.iter().any(is_opposed) { area_vector.length() } else { 0.0 };
        }
        for piece in fixture.cave.get_decor().unwrap().iter_pieces() {
            if piece.shape.prototype.name.as_ref().is_some_and(|name| name.starts_with("rubble")) {
                lengths.push(piece.shape.scale.x);
                perched_count += usize::from(piece.root.group == Group::Breakdown);
            }
        }
    }
    // Regression ranges. What is opposed is in cracks narrower than a voxel.
    assert_in!(opposed_area / block_area, 0.0..0.008);
    assert_in!(lengths.len() / FIXTURES.len(), 300..2000);
    assert_in!(perched_count as f32 / lengths.len() as f32, 0.0..0.1);
    // Most fragments are small, and a few are many times larger.
    let [median, large] = [0.5, 0.98].map(|fraction| quantile(lengths.clone(), fraction));
    assert_in!(large / median, 2.5..);
}

#[test]
fn dripstones_are_paired_vary_in_length_and_avoid_streams() {
    for fixture in FIXTURES.iter() {
        let (stalactites, stalagmites): (Vec<&AnalyticSolid>, Vec<&AnalyticSolid>) = fixture
            .iter_solids("dripstones")
            .filter(|solid| solid.kind == SPINDLE)
            .partition(|solid| solid.shape.axis.y < 0.0);
        let floor_roots: Vec<Vec3> = stalagmites.iter().map(|solid| fixture.get_origin(solid)).collect();
        for station in fixture.cave.plan().stations.iter().filter(|station| station.stream) {
            for root in &floor_roots {
                let offset = station.position - root;
                // The minimum `STREAM_HALF_WIDTH` is 1 m.
                assert!(
                    offset.with_y(0.0).length() > 0.9 || !(0.0..station.floor).contains(&offset.y),
                    "{root}"
                );
            }
        }
        if fixture.bedrock.voxel_size() < 0.2 {
            let paired_fraction = true_fraction(floor_roots.iter().map(|root| {
                stalactites.iter().any(|solid| (fixture.get_origin(solid) - root).with_y(0.0).length() < 1e-3)
            }));
            let [short, long] = [0.05, 0.95]
                .map(|fraction| quantile(stalactites.iter().map(|solid| solid.shape.length), fraction));
            // Regression ranges.
            assert_in!(stalactites.len() + stalagmites.len(), 36..);
            assert_in!(paired_fraction, 0.8..=1.0);
            assert_in!(long / short, 2.0..);
        }
    }
}

#[test]
fn mesh_reaches_stalactite_tips() {
    let fixture = &FIXTURES[COARSE_FIXTURE_COUNT as usize];
    let mesh = fixture.cave.mesh().unwrap();
    let calcite_points: Vec<Vec3> =
        mesh.group(Group::Speleothems).iter().map(|&triangle| mesh.corners(triangle)[0]).collect();
    let stalactites = fixture.iter_solids("dripstones").filter(|solid| {
        solid.kind == SPINDLE && solid.shape.axis.y < 0.0 && solid.length_compensation == 0.0
    });
    let tip_errors_in_voxels = stalactites.map(|solid| {
        let tip = fixture.get_origin(solid) + solid.shape.axis * solid.shape.length;
        calcite_points.iter().map(|point| point.distance(tip)).fold(f32::MAX, f32::min)
            / fixture.bedrock.voxel_size()
    });
    // Regression range.
    assert_in!(quantile(tip_errors_in_voxels, 0.9), 0.0..0.25);
}

#[test]
fn bars_are_elongated_along_the_flow_and_clasts_dip_upstream() {
    let mut downstream_area = 0.0;
    let mut total_area = 0.0;
    for fixture in FIXTURES.iter() {
        let stations = &fixture.cave.plan().stations;
        let halves: Vec<&AnalyticSolid> = fixture.iter_solids("sediment").collect();
        for bar in halves.chunks(2) {
            let (head, tail) = (bar[0], bar[1]);
            // A bar is longer than it is wide.
            assert!(head.shape.length + tail.shape.length > 2.0 * head.shape.start_section.x);
            // Regression range.
            assert!(stations.iter().any(|station| {
                station.position.distance(fixture.get_origin(tail)) < 4.0
                    && tail.shape.axis.dot(station.flow) > 0.3
            }));
        }
        let decor = fixture.cave.decor().unwrap();
        for &triangle in decor.group(Group::Walls) {
            let [a, b, c] = decor.corners(triangle);
            let area_vector = (b - a).cross(c - a);
            if area_vector.normalize().y > 0.6 {
                let station =
                    stations.iter().min_by_key(|station| station.position.distance(a).to_bits()).unwrap();
                downstream_area += area_vector.dot(station.flow.with_y(0.0).normalize_or_zero());
                total_area += area_vector.length();
            }
        }
    }
    // Regression range. It is negative because the top faces of the clasts point upstream.
    assert_in!(downstream_area / total_area, -0.7..-0.1);
}

/// Audits the decor of the fixture's recipe with curtains as the only process that has any.
fn audit_curtains(fixture: &DepositFixture) -> Audit {
    let mut recipe = fixture.cave.recipe().clone();
    recipe.dripstones.strength = 0.0;
    recipe.sediment.strength = 0.0;
    recipe.breakdown.strength = 0.0;
    generate_cave(&recipe).decor().unwrap().audit()
}

#[test]
fn curtains_are_thin() {
    let audits: Vec<Audit> =
        FIXTURES[..3].iter().map(audit_curtains).filter(|audit| audit.surfaces > 0).collect();
    assert!(audits.iter().all(|audit| audit.is_manifold() && audit.open_edges == 0));
    // Regression range.
    assert_in!(audits.iter().map(|audit| audit.surfaces).sum::<usize>(), 2..);
    for audit in &audits {
        // The volume of rock is negative, and the area includes both sides. docs/geology.md: about 2 cm thick.
        assert_in!(-2.0 * audit.volume / audit.area, 0.005..0.04);
    }
}

#[test]
fn decor_is_closed_and_intersects_the_wall() {
    for fixture in FIXTURES.iter() {
        let decor = fixture.cave.decor().unwrap();
        let audit = decor.audit();
        assert!(audit.is_manifold() && audit.open_edges == 0 && audit.volume < 0.0, "{audit:?}");
        let mut components = UnionFind::<u32>::new(decor.vertices.len());
        for &[a, b, c] in &decor.triangles {
            components.union(a, b);
            components.union(a, c);
        }
        let rock = VerticalRaycaster::new(fixture.cave.mesh().unwrap());
        // Regression range. Decor is fitted to the mesh, which deviates from the interpolated field. It does so by more
        // than this on a thin deposit, which refinement gives its exact shape.
        let tolerance = 0.5 * fixture.finished.voxel_size();
        let mut sides: FxHashMap<u32, [bool; 2]> = FxHashMap::default();
        for (vertex, component) in decor.vertices.iter().zip(components.into_labeling()) {
            let distance = fixture.finished.distance(vertex.position);
            let [is_in_air, is_in_rock] = sides.entry(component).or_default();
            *is_in_air |= distance < tolerance;
            *is_in_rock =
                *is_in_rock || distance > -tolerance || rock.find_air_gap(vertex.position.into()).is_none();
        }
        for (vertex, sides) in sides {
            assert_eq!(sides, [true; 2], "at {:?}", decor.vertices[vertex as usize].position);
        }
    }
}

#[test]
fn block_scour_is_deepest_upstream_and_adds_no_rock() {
    let baseline = "breakdown.strength=1 breakdown.count=12";
    let diffs = diff_process("block_scour", baseline);
    assert!(diffs.iter().all(CaveDiff::adds_no_rock));
    let mut upstream_depths = Vec::new();
    let mut downstream_depths = Vec::new();
    for diff in &diffs {
        let solids = &diff.cave.blueprint().inputs.deposits.solids;
        // Only the first block of each pile has a scour.
        let block_positions: Vec<Vec3> = solids
            .chunk_by(|a, b| a.strength_threshold == b.strength_threshold)
            .filter_map(|pile| pile.iter().find(|solid| solid.group == Group::Breakdown as u32))
            .map(|block| -block.shape.get_relative_position(IVec3::ZERO, diff.after.voxel_size()))
            .collect();
        for sample in diff.samples.iter().filter(|sample| sample.depth > 0.03 && sample.is_floor()) {
            let block =
                block_positions.iter().min_by_key(|block| block.distance(sample.position).to_bits()).unwrap();
            // Regression range.
            assert!(block.distance(sample.position) < 6.0);
            if (sample.position - block).dot(sample.flow) < 0.0 {
                upstream_depths.push(sample.depth);
            } else {
                downstream_depths.push(sample.depth);
            }
        }
    }
    let rough_diffs = diff_process("block_scour", &format!("{baseline} block_scour.roughness=1"));
    let [rough_total, default_total] = [&rough_diffs, &diffs]
        .map(|diffs| collect_depths(diffs, |_, sample| sample.depth > 0.0).iter().sum::<f32>());
    // Regression ranges.
    assert_in!(mean(upstream_depths) / mean(downstream_depths), 1.2..);
    assert_in!(rough_total / default_total, 0.0..0.85);
    assert_absent("block_scour", "");
    assert_absent("block_scour", "breakdown.strength=1 genesis=hypogene");
}

#[test]
fn paragenesis_cuts_ceilings_and_walls_and_deepens_with_sediment_load() {
    let [low_load, high_load] = [0.15, 0.9].map(|load| {
        diff_process("paragenesis", &format!("sediment.strength=1 hydrology.sediment_load={load}"))
    });
    let [low_load_depth, high_load_depth] = [&low_load, &high_load].map(|diffs| {
        quantile(collect_depths(diffs, |_, sample| sample.is_ceiling() && sample.depth > 0.1), 0.9)
    });
    // Regression ranges.
    assert_in!(measure_coverage(&high_load, 0.1), 0.003..0.1);
    assert_in!(measure_eroded_fraction(&high_load, 0.15, |_, sample| sample.height > 0.4), 0.9..=1.0);
    assert_in!(measure_eroded_fraction(&high_load, 0.15, |_, sample| sample.is_side_wall()), 0.1..0.7);
    assert_in!(high_load_depth / low_load_depth, 1.3..);
    assert_absent("paragenesis", "");
    assert_absent("paragenesis", "sediment.strength=1 hydrology.sediment_load=0");
}

/// Whether a triangle of `water` that does not contain `edge` is within `tolerance` of `point`.
fn touches_other_triangle(water: &Mesh, edge: [u32; 2], point: Vec3, tolerance: f32) -> bool {
    water.triangles.iter().filter(|triangle| edge.iter().any(|vertex| !triangle.contains(vertex))).any(
        |&triangle| Triangle::new(water.corners(triangle)).closest_point(point).distance(point) < tolerance,
    )
}

#[test]
fn water_is_bounded_by_rock_and_pools_are_horizontal() {
    let (mut pool_count, mut level_vertex_count) = (0, 0);
    for fixture in FIXTURES.iter() {
        let water = fixture.cave.water().unwrap();
        // Regression range. Water is fitted to the mesh, which deviates from the interpolated field.
        let tolerance = 0.5 * fixture.finished.voxel_size();
        let edges: FxHashSet<[u32; 2]> =
            water.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
        for &boundary_edge in edges.iter().filter(|&&[a, b]| !edges.contains(&[b, a])) {
            let [start, end] =
                boundary_edge.map(|vertex| Vec3::from(water.vertices[vertex as usize].position));
            let midpoint = start.midpoint(end);
            // Round a submerged overhang, one sheet of water ends on another.
            assert!(
                fixture.finished.distance(midpoint.into()) > -tolerance
                    || touches_other_triangle(water, boundary_edge, midpoint, tolerance),
                "the water has a boundary edge in air at {midpoint}"
            );
        }
        let area_vectors = water
            .triangles
            .iter()
            .map(|&triangle| water.corners(triangle))
            .map(|[a, b, c]| (b - a).cross(c - a));
        let steep_area: f32 =
            area_vectors.clone().filter(|vector| vector.normalize().y < 0.7).map(Vec3::length).sum();
        // Regression range.
        assert_in!(steep_area / area_vectors.map(Vec3::length).sum::<f32>(), 0.0..0.015);
        for pool in fixture.cave.pools().unwrap() {
            // Another pool can be as near, behind a rimstone dam, so only the vertices that are joined to it count.
            let get_position = |vertex: u32| Vec3::from(water.vertices[vertex as usize].position);
            let joined_vertices = edges.iter().filter(|&&[start, _]| get_position(start) == pool.position);
            for &[_, vertex] in joined_vertices {
                let crate::Vertex { position, flow, surface, .. } = water.vertices[vertex as usize];
                if flow == crate::Vertex::NO_FLOW && surface[1] > 0 {
                    assert_eq!(position[1], pool.position.y);
                    level_vertex_count += 1;
                }
            }
            assert!(
                fixture.finished.distance((pool.position - Vec3::Y * pool.depth / 2.0).into()) < tolerance
            );
            pool_count += 1;
        }
    }
    // Regression range.
    assert_in!(pool_count, 3 * FIXTURES.len()..);
    assert_in!(level_vertex_count, 2 * pool_count..);
}
