use std::collections::BTreeSet;

use glam::{IVec2, Vec3};
use proptest::prelude::*;

use super::fixtures::{create_cavern_recipes, create_seeded_config, generate_caverns};
use crate::{
    Error,
    tiles::{
        CavernArena, CavernFloor, CavernLiquid, CavernPacks, CavernRecipe, CavernRoute, CavernStep,
        CavernStyle, Tile, TileMap, TileRecipe, cavern::check::find_faults, grid::iter_rectangle,
    },
};

const NO_FAULTS: [&str; 0] = [];

/// Flood-fills the text form with a 2 × 2 body. It shares no code with the generator or with `find_faults`.
fn count_unreachable_tiles(text: &str) -> usize {
    let rows: Vec<&[u8]> = text.lines().map(str::as_bytes).collect();
    let cells = (0..rows.len()).flat_map(|y| (0..rows[0].len()).map(move |x| (x, y)));
    let is_passable = |(x, y): (usize, usize)| !b"#~".contains(&rows[y][x]);
    let mut stack: Vec<_> = cells.clone().filter(|&(x, y)| rows[y][x] == b'E').collect();
    let mut visited = BTreeSet::new();
    let mut covered = BTreeSet::new();
    while let Some((x, y)) = stack.pop() {
        let body = [(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)];
        if body.into_iter().all(is_passable) && visited.insert((x, y)) {
            covered.extend(body);
            stack.extend([(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]);
        }
    }
    cells.filter(|&cell| is_passable(cell) && !covered.contains(&cell)).count()
}

/// The number of tiles that differ from both of their neighbours along either axis, after `step`.
fn count_thin_tiles(recipe: &CavernRecipe, step: CavernStep) -> usize {
    let map = recipe.generate_until(step).unwrap();
    map.tiles
        .positions()
        .filter(|&cell| {
            IVec2::AXES.iter().any(|&axis| {
                map.tile(cell + axis) != map.tile(cell) && map.tile(cell - axis) != map.tile(cell)
            })
        })
        .count()
}

fn compute_mean_clearance(map: &TileMap) -> f32 {
    map.openness().cells().iter().sum::<f32>()
        / (map.report().open_share as f32 * map.tiles.cells().len() as f32)
}

fn parse_number_after(message: &str, prefix: &str) -> Option<u32> {
    message.split(prefix).nth(1)?.split([' ', ',']).next()?.parse().ok()
}

#[test]
fn text_form_has_the_expected_markers_and_no_unreachable_floor() {
    for recipe in create_cavern_recipes(0..6) {
        let text = recipe.generate().unwrap().to_text();
        // The default `height`, `width` and `packs.count`.
        assert!(text.lines().count() == 96 && text.lines().all(|line| line.len() == 128));
        assert_eq!(['E', 'B', 'P'].map(|glyph| text.matches(glyph).count()), [1, 1, 12]);
        assert!(text.chars().all(|glyph| "#.~=EBP\n".contains(glyph)));
        assert_eq!(count_unreachable_tiles(&text), 0, "{recipe:?}");
    }
}

#[test]
fn gate_never_opens_onto_rock() {
    for mut recipe in create_cavern_recipes(0..30) {
        // The minimum floor, so that only the gate's approach is open there.
        recipe.floor.chance = 0.4;
        recipe.floor.reach = 0.2;
        recipe.arena.gate = 2 + recipe.seed % 4;
        let map = recipe.generate().unwrap();
        let arena = map.arena.unwrap();
        let outward = (arena.gate - arena.centre).signum();
        assert!((-4..=4).all(|offset| map.is_walkable(arena.gate + outward * offset)), "{recipe:?}");
        assert_eq!(find_faults(&recipe, &map), NO_FAULTS, "{recipe:?}");
    }
}

#[test]
fn widen_leaves_no_thin_rock_or_floor() {
    let mut initial_count = 0;
    for recipe in create_cavern_recipes(0..30) {
        initial_count += count_thin_tiles(&recipe, CavernStep::Prune);
        assert_eq!(count_thin_tiles(&recipe, CavernStep::Widen), 0, "{recipe:?}");
    }
    // More than one per map, so that the step has work to do.
    assert!(initial_count > 90, "{initial_count}");
}

#[test]
fn grotto_fits_its_packs_at_the_maximum_liquid_amount() {
    for mut recipe in create_cavern_recipes(0..60).filter(|recipe| recipe.style == CavernStyle::Grotto) {
        recipe.liquid.amount = 2.0;
        let map = recipe.generate().unwrap();
        // docs/tile-maps.md: a grotto is mostly flooded.
        assert!(map.report().liquid_share > 0.5);
        assert_eq!(map.pack_tiles().len(), 12);
        for spot in map.pack_tiles() {
            assert!(iter_rectangle(spot - 1, spot + 1).all(|cell| map.is_walkable(cell)));
        }
        assert_eq!(find_faults(&recipe, &map), NO_FAULTS, "{recipe:?}");
    }
}

#[test]
fn check_reports_each_violated_invariant() {
    let recipe = CavernRecipe::default();
    let valid_map = recipe.generate().unwrap();
    let arena = valid_map.arena.unwrap();
    let assert_reports = |expected: &str, corrupt: &dyn Fn(&mut TileMap)| {
        let mut map = valid_map.clone();
        corrupt(&mut map);
        assert!(find_faults(&recipe, &map).iter().any(|fault| fault.contains(expected)), "{expected}");
    };
    assert_reports("to the arena", &|map| map.tiles[arena.gate] = Tile::Liquid);
    assert_reports("to the floor", &|map| map.tiles[IVec2::ONE] = Tile::Floor);
    assert_reports("besides its gate", &|map| map.tiles.fill_disc(arena.gate, 7.0, Tile::Floor));
    assert_reports("11 of 12", &|map| _ = map.population.packs.pop());
    assert_reports("within `packs.spacing`", &|map| {
        map.population.packs[1].position = map.population.packs[0].position + Vec3::X
    });
    assert_reports("dry floor", &|map| map.population.packs[0].position = arena.centre.as_vec2().extend(0.0));
}

#[test]
fn styles_differ_in_clearance_liquid_and_direction() {
    for seed in 100..106 {
        let maps: Vec<TileMap> = generate_caverns(seed..seed + 1).collect();
        let [ashen, warrens, grotto] = &maps[..] else { unreachable!() };
        // Regression ranges.
        assert!(compute_mean_clearance(ashen) > 1.5 * compute_mean_clearance(warrens));
        assert!(grotto.report().liquid_share > 0.5 && ashen.report().liquid_share < 0.3);
        // The route climbs more than half of the default `height`.
        assert!(warrens.arena.unwrap().centre.y + 48 < warrens.entrance.unwrap().y);
        assert!([ashen, grotto].iter().all(|map| map.tiles.cells().contains(&Tile::Causeway)));
    }
}

proptest! {
    #![proptest_config(create_seeded_config(400))]

    #[test]
    fn any_size_satisfies_the_invariants_or_reports_the_required_size(
        (seed, style) in (any::<u32>(), prop::sample::select(CavernStyle::ALL)),
        (width, height) in (1..150u32, 1..150u32),
        (radius, gate, count, spacing) in (4..20u32, 2..=5u32, 0..24u32, 3..16u32),
        (reach, chance, rounds, amount) in (0.2..3.0f32, 0.4..0.95f32, 0..8u32, 0.0..2.0f32),
        (swing, pitch, wander, pillars) in (0.0..1.0f32, 0.5..3.0f32, 0.0..2.0f32, 0.0..3.0f32),
    ) {
        let mut recipe = CavernRecipe {
            seed, style, width, height,
            route: CavernRoute { swing, pitch, wander },
            floor: CavernFloor { reach, chance, rounds, pillars, ..Default::default() },
            arena: CavernArena { radius, gate },
            liquid: CavernLiquid { amount },
            packs: CavernPacks { count, spacing },
            ..Default::default()
        };
        if let Err(error) = recipe.generate() {
            prop_assert!(matches!(error, Error::NoRoom(_)));
            let message = error.to_string();
            recipe.width = parse_number_after(&message, "`width` of ").unwrap();
            recipe.height = parse_number_after(&message, "`height` of ").unwrap();
        }
        let map = recipe.generate().unwrap();
        prop_assert_eq!(find_faults(&recipe, &map), NO_FAULTS);
    }
}
