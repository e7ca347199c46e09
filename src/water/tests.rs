//! The local searches against a flood of the whole mesh, before and after edits, and the water at seams.

use std::collections::BTreeSet;

use glam::{IVec3, Vec3, Vec3Swizzles};
use rustc_hash::FxHashMap;

use super::{Pool, Water, drains::Drains};
use crate::{
    Backend, Blueprint, Cave, Generator, Preset, Recipe,
    math::{MinHeap, to_sort_key},
    mesh::{MeshIndex, PositionKey, to_position_key},
    recipe::{Boundary, Edit},
};

fn create_recipe(seed: u32) -> Recipe {
    Recipe {
        seed,
        size: [32.0, 16.0, 24.0],
        voxel_size: 0.5,
        playable: false,
        ..Recipe::preset(Preset::Game)
    }
}

fn index_rock(cave: &Cave) -> MeshIndex {
    MeshIndex::new(cave.get_rock_chunks().unwrap().clone(), None)
}

/// The spill height of every vertex, by one priority flood from all the drains.
fn flood_whole_mesh(rock: &MeshIndex, drains: &Drains) -> FxHashMap<PositionKey, f32> {
    let vertices = rock.chunks().iter().flat_map(|chunk| &chunk.mesh.vertices);
    let mut frontier: MinHeap<(i32, u32, [u32; 3])> = vertices
        .filter_map(|vertex| {
            let height = drains.get_height(vertex.position.into())?.max(vertex.position[1]);
            Some((to_sort_key(height), height.to_bits(), vertex.position.map(f32::to_bits)))
        })
        .collect();
    let mut spill_heights = FxHashMap::default();
    while let Some((_, height_bits, position_bits)) = frontier.pop() {
        let position = Vec3::from(position_bits.map(f32::from_bits));
        let key = to_position_key(position);
        if spill_heights.contains_key(&key) {
            continue;
        }
        spill_heights.insert(key, f32::from_bits(height_bits));
        rock.visit_neighbours(position, |neighbour| {
            let height = neighbour.y.max(f32::from_bits(height_bits));
            frontier.push((to_sort_key(height), height.to_bits(), neighbour.to_array().map(f32::to_bits)));
        });
    }
    spill_heights
}

#[track_caller]
fn assert_basins_are_full(water: &Water, rock: &MeshIndex, blueprint: &Blueprint) {
    let spill_heights = flood_whole_mesh(rock, &water.levels.drains);
    for inlet in water.levels.drains.list_inlets(blueprint) {
        for reach in water.levels.drainage.iter_reaches(inlet.vertex) {
            for &vertex in reach.vertices {
                let height = reach.basin.map_or(vertex.y, |basin| basin.level.max(vertex.y));
                assert_eq!(height, spill_heights[&to_position_key(vertex)], "at {vertex}");
            }
        }
    }
}

fn get_bottom(pool: &Pool) -> Vec3 {
    pool.position - Vec3::Y * pool.depth
}

/// Applies `edit` to `recipe`, and updates `water`. The result must equal the water of the edited rock alone.
fn apply_edit(generator: &mut Generator, recipe: &mut Recipe, water: &Water, edit: Edit) -> Water {
    recipe.edits.push(edit);
    let cave = generator.generate(recipe).unwrap();
    let mut chunks = cave.get_rock_chunks().unwrap().clone();
    for (chunk, old_mesh) in water.rock.iter() {
        if chunks.get(chunk) == Some(old_mesh) {
            chunks.replace(chunk, old_mesh.clone());
        }
    }
    let rock = MeshIndex::new(chunks, None);
    let updated = Water::new(cave.blueprint(), &rock, Some(water));
    assert_eq!(updated.pools(), cave.pools().unwrap());
    assert!(updated.chunks.to_mesh() == *cave.water().unwrap());
    assert_basins_are_full(&updated, &rock, cave.blueprint());
    updated
}

#[test]
fn flow_paths_have_the_spill_heights_of_a_whole_mesh_flood() {
    let mut generator = Generator::new(Backend::Cpu).unwrap();
    for (seed, boundary) in [(1, Boundary::Closed), (2, Boundary::Open)] {
        let cave = generator.generate(&Recipe { boundary, ..create_recipe(seed) }).unwrap();
        assert!(!cave.pools().unwrap().is_empty());
        assert_basins_are_full(cave.get_water().unwrap(), &index_rock(&cave), cave.blueprint());
    }
}

#[test]
fn a_dig_deepens_a_pool_and_a_breach_drains_it() {
    let mut generator = Generator::new(Backend::Cpu).unwrap();
    let mut recipe = create_recipe(1);
    let cave = generator.generate(&recipe).unwrap();
    let water = cave.get_water().unwrap();
    let lowest_pool = *water.pools().iter().min_by_key(|pool| to_sort_key(pool.position.y)).unwrap();
    let high_pools = water.pools().iter().filter(|pool| pool.position.y > lowest_pool.position.y + 2.0);
    let pool = *high_pools.max_by_key(|pool| to_sort_key(pool.depth)).unwrap();
    let find_pool = |water: &Water| {
        water.pools().iter().copied().find(|other| {
            other.position.xz().distance(pool.position.xz()) < 1.0
                && (other.position.y - pool.position.y).abs() < pool.depth / 2.0
        })
    };

    let deepened = apply_edit(&mut generator, &mut recipe, water, Edit::sphere(get_bottom(&pool), 0.8));
    let deepened_pool = find_pool(&deepened).unwrap_or_else(|| panic!("{pool:?}: {:?}", deepened.pools()));
    assert!(deepened_pool.depth > pool.depth + 0.4, "{deepened_pool:?} from {pool:?}");
    let changed_count = deepened.chunks.list_changes(&water.chunks).len();
    assert!(changed_count > 0 && changed_count < water.chunks.iter().len(), "{changed_count} chunks");

    let tunnel = Edit::capsule(get_bottom(&deepened_pool), lowest_pool.position, 1.0);
    let breached = apply_edit(&mut generator, &mut recipe, &deepened, tunnel);
    assert_eq!(find_pool(&breached), None);
}

#[test]
fn water_is_wadeable_for_a_walker_who_cannot_swim() {
    let cave = Generator::new(Backend::Cpu).unwrap().generate(&create_recipe(1)).unwrap();
    let wade_depth = 0.4;
    let measure_max_depth = |water: &Water| {
        let rock = cave.mesh().unwrap();
        let levels = water.sample_surface(rock).levels;
        rock.vertices
            .iter()
            .zip(levels)
            .map(|(vertex, level)| level.height - vertex.position[1])
            .fold(0.0, f32::max)
    };
    assert!(measure_max_depth(cave.get_water().unwrap()) > wade_depth);

    let mut recipe = Recipe { playable: true, ..cave.recipe().clone() };
    recipe.walker.wade_depth = wade_depth;
    let (blueprint, rock) = (cave.blueprint().with_recipe(recipe), index_rock(&cave));
    let water = Water::new(&blueprint, &rock, None);
    assert_basins_are_full(&water, &rock, &blueprint);
    let max_depth = measure_max_depth(&water);
    assert!(max_depth > wade_depth / 2.0 && max_depth <= wade_depth, "{max_depth} m");
}

#[test]
fn neighbouring_regions_have_the_same_water_at_their_seam() {
    let mut generator = Generator::new(Backend::Cpu).unwrap();
    let recipe = Recipe { boundary: Boundary::Endless, size: [40.0, 20.0, 40.0], ..create_recipe(1) };
    let mut generate_region =
        |region: IVec3| generator.generate(&Recipe { region: region.into(), ..recipe.clone() }).unwrap();
    let centre = generate_region(IVec3::ZERO);
    let mut wet_count = 0;
    for seam in &centre.plan().seams {
        let axis = seam.outward.abs().max_position();
        let neighbour = generate_region(seam.outward);
        let [own, other] = [(&centre, 1), (&neighbour, -1)].map(|(cave, sign)| {
            let side = (sign * seam.cell[axis]) as f32 * recipe.voxel_size;
            // In a floor or a ceiling of the box, the water is above the side.
            let rock_vertices = cave.mesh().unwrap().vertices.iter();
            let levels = cave.get_water().unwrap().sample_surface(cave.mesh().unwrap()).levels;
            let wet_vertices = rock_vertices.zip(levels).filter(|(vertex, level)| {
                vertex.position[axis] == side && level.covers(vertex.position.into())
            });
            let keys = wet_vertices.map(|(vertex, level)| {
                let mut position = Vec3::from(vertex.position);
                let depth_mm = (1000.0 * (level.height - position.y)).round() as i32;
                position[axis] = 0.0;
                (to_position_key(position), depth_mm, level.is_still)
            });
            keys.collect::<BTreeSet<_>>()
        });
        assert_eq!(own, other, "side {}", seam.outward);
        wet_count += usize::from(!own.is_empty());
    }
    assert!(wet_count > 0);
}
