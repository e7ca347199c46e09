use glam::{IVec2, vec2};
use proptest::prelude::*;

use super::fixtures::create_seeded_config;
use crate::{
    Error,
    tiles::{Layers, LayersRecipe, LayersStep, Tile, TileMap, TileRecipe},
};

const WIDTH: usize = 900;

fn create_small_recipe(seed: u32) -> LayersRecipe {
    LayersRecipe { seed, width: WIDTH as u32, height: 500, ..Default::default() }
}

/// Of the open tiles with rock at `rock_offset`, the fraction whose right neighbour is one too.
fn measure_flatness(map: &TileMap, rock_offset: IVec2) -> f32 {
    let is_surface = |cell: IVec2| map.tile(cell).is_passable() && map.tile(cell + rock_offset) == Tile::Rock;
    let surface: Vec<IVec2> = map.tiles.positions().filter(|&cell| is_surface(cell)).collect();
    surface.iter().filter(|&&cell| is_surface(cell + IVec2::X)).count() as f32 / surface.len() as f32
}

#[test]
fn seam_is_as_smooth_as_any_other_column() {
    // Per column: the number of tiles that differ from their left neighbour.
    let mut transition_counts = vec![0; WIDTH];
    for seed in 0..40 {
        for row in create_small_recipe(seed).generate().unwrap().tiles.rows() {
            for (x, count) in transition_counts.iter_mut().enumerate() {
                *count += usize::from(row[x] != row[(x + WIDTH - 1) % WIDTH]);
            }
        }
    }
    let seam_count = transition_counts[0];
    transition_counts.sort_unstable();
    // The 1st to the 99th percentile.
    let expected = transition_counts[9]..=transition_counts[890];
    assert!(expected.contains(&seam_count), "{seam_count} is not within {expected:?}");
}

#[test]
fn floors_are_flatter_than_ceilings() {
    for seed in 0..6 {
        let map = create_small_recipe(seed).generate().unwrap();
        // Regression range.
        assert!(
            measure_flatness(&map, IVec2::Y) > measure_flatness(&map, IVec2::NEG_Y) + 0.05,
            "seed {seed}"
        );
    }
}

#[test]
fn default_world_is_sparse_and_mostly_one_cave() {
    for seed in 100..103 {
        let map = LayersRecipe { seed, ..Default::default() }.generate().unwrap();
        let report = map.report();
        assert_eq!((report.width, report.height), (3000, 1000));
        // Regression ranges.
        assert!((0.1..0.25).contains(&report.open_share) && report.largest_cave_share > 0.6, "{report}");
        assert!(report.chambers > 10 && report.sudden_drops > 5, "{report}");
        assert!(map.is_walkable(map.entrance.unwrap()));
    }
}

#[test]
fn every_step_changes_the_world() {
    let recipe = LayersRecipe { connect: true, ..create_small_recipe(3) };
    let snapshots: Vec<_> =
        LayersStep::ALL.iter().map(|&step| recipe.generate_until(step).unwrap().tiles).collect();
    assert!(snapshots.windows(2).all(|pair| pair[0] != pair[1]));
}

#[test]
fn oversized_world_is_available_only_in_valid_parts() {
    let world = Layers::new(&LayersRecipe { width: 65536, height: 16384, ..Default::default() }).unwrap();
    assert!(matches!(world.whole(), Err(Error::TooLarge(_))));
    assert!(world.part(IVec2::new(i32::MAX, 16000), IVec2::splat(300)).unwrap().report().open_share > 0.0);
    for (origin, size) in [([0, -1], [8, 8]), ([0, 16380], [8, 8]), ([0, 0], [0, 8]), ([0, 0], [8, i32::MIN])]
    {
        assert!(world.part(origin.into(), size.into()).unwrap_err().to_string().contains("`part`"));
    }
}

fn arbitrary_recipe() -> impl Strategy<Value = LayersRecipe> {
    let galleries = (8..90u32, 0.0..1.0f32, 1.0..40.0f32, 0.0..200.0f32);
    let worms = (24..200u32, 12.0..96.0f32, 0.0..2.0f32, 1.5..12.0f32, 0.0..60.0f32);
    (any::<u32>(), 64..700u32, 32..700u32, galleries, worms).prop_map(
        |(seed, width, height, galleries, worms)| {
            let mut recipe = LayersRecipe { seed, width, height, ..Default::default() };
            let layer = &mut recipe.layers[0];
            (layer.spacing, layer.open, layer.roof, layer.slope) = galleries;
            let worm = &mut recipe.worms[0];
            (worm.spacing, worm.length, worm.lean, worm.radius, worm.wander) = worms;
            recipe
        },
    )
}

proptest! {
    #![proptest_config(create_seeded_config(120))]

    #[test]
    fn any_part_equals_that_rectangle_of_the_world(
        recipe in arbitrary_recipe(),
        rectangles in prop::collection::vec((-2000..2000, prop::array::uniform3(0.0..1.0f32)), 4),
    ) {
        let world = Layers::new(&recipe).unwrap();
        let expected = world.whole().unwrap();
        for (x, [y_fraction, width_fraction, height_fraction]) in rectangles {
            // Squaring favours short parts.
            let size_fraction = vec2(width_fraction, height_fraction * height_fraction);
            let size = (world.size().as_vec2() * size_fraction).as_ivec2().max(IVec2::ONE);
            let origin = IVec2::new(x, (y_fraction * (world.size().y - size.y) as f32) as i32);
            let part = world.part(origin, size).unwrap().tiles;
            prop_assert!(part.positions().all(|cell| part[cell] == expected.tile(origin + cell)));
        }
    }

    #[test]
    fn connect_leaves_one_cave(mut recipe in arbitrary_recipe()) {
        recipe.connect = true;
        prop_assert!(recipe.generate().unwrap().report().caves <= 1);
    }
}
