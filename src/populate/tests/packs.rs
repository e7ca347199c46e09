use std::ops::Range;

use glam::{IVec2, Vec3, Vec3Swizzles};

use super::fixtures::populate_square;
use crate::{
    Backend, Generator, Preset, Recipe,
    play::Access,
    populate::{Demand, Director, Ground, Member, Pack, Plane, Population, Site, TERRITORY_COUNT},
    recipe::PopulationRules,
    tiles::{CavernRecipe, CavernStyle, LayersPreset, LayersRecipe, TileMap, TileRecipe},
};

fn iter_members(population: &Population) -> impl Iterator<Item = &Member> {
    population.packs.iter().flat_map(|pack| &pack.members)
}

fn assert_min_spacing(ground: &Ground, points: &[Vec3], min_spacing: f32) {
    for (index, &point) in points.iter().enumerate() {
        // The factor allows for rounding across the seam.
        assert!(
            points[..index]
                .iter()
                .all(|&other| ground.distance_between(point, other) >= 0.9999 * min_spacing),
            "{point}"
        );
    }
}

fn compute_mean_heat(population: &Population, openness: Range<f32>) -> f32 {
    let sites =
        population.ground().sites().iter().step_by(3).filter(|site| openness.contains(&site.openness));
    sites.clone().map(|site| population.heat(site)).sum::<f32>() / sites.count() as f32
}

/// Checks the spacing, quota, budget and heat rules in docs/population.md.
fn assert_invariants(population: &Population, spacing: f32, seed: u32) {
    let ground = population.ground();
    let rules = population.rules();
    let entrance = ground.sites()[ground.entrance().unwrap()].position;
    let spots: Vec<Vec3> = population.packs.iter().map(|pack| pack.position).chain([entrance]).collect();
    assert_min_spacing(ground, &spots, spacing);
    let member_positions: Vec<Vec3> = iter_members(population).map(|member| member.position).collect();
    assert_min_spacing(ground, &member_positions, ground.gap());
    for (zone, rule) in population.zones.iter().zip(&rules.zones) {
        let zone_packs: Vec<&Pack> = population.packs.iter().filter(|pack| pack.zone == zone.name).collect();
        assert!(rule.packs == 0 || zone_packs.len() == rule.packs as usize, "{zone:?}");
        for pack in zone_packs {
            assert!((zone.from..=zone.to).contains(&pack.distance));
            let expected_budget = rules.budget * rules.tier as f32 * rules.modifier * pack.heat * rule.factor;
            // `f32` rounding error.
            assert!((pack.budget / expected_budget - 1.0).abs() < 1e-5);
            let cost: f32 = pack.members.iter().map(|member| rules.monsters[member.species].cost).sum();
            assert!(cost == pack.spent && cost <= pack.budget);
            assert_eq!(pack.members[0].position, pack.position);
        }
    }
    let passage_heat = compute_mean_heat(population, 0.0..0.25);
    let chamber_heat = compute_mean_heat(population, 0.75..1.1);
    assert!(
        chamber_heat > passage_heat,
        "seed {seed}: {chamber_heat} in chambers, {passage_heat} in passages"
    );
}

/// Uses a separate flood fill, so that the check does not depend on `TileMap::ground`.
fn assert_members_reachable(map: &TileMap) {
    let width = map.tiles.size().x;
    let mut stack = vec![map.entrance.unwrap()];
    let mut is_reached = vec![false; map.tiles.cells().len()];
    while let Some(cell) = stack.pop() {
        let index = (cell.y * width + cell.x.rem_euclid(width)) as usize;
        if map.tile(cell).is_passable() && !std::mem::replace(&mut is_reached[index], true) {
            stack.extend(IVec2::AXES.into_iter().flat_map(|axis| [cell + axis, cell - axis]));
        }
    }
    for member in iter_members(&map.population) {
        let cell = member.position.xy().as_ivec2();
        assert!(map.is_walkable(cell) && is_reached[(cell.y * width + cell.x) as usize], "{cell}");
    }
}

fn create_cavern_recipe(seed: u32) -> CavernRecipe {
    CavernRecipe { seed, style: CavernStyle::ALL[seed as usize % 3], ..Default::default() }
}

fn create_site(position: Vec3) -> Site {
    Site { position, distance: 0.0, openness: 0.0, is_roomy: true }
}

#[test]
fn cavern_populations_satisfy_the_invariants_on_1000_seeds() {
    for seed in 0..1000 {
        let mut recipe = create_cavern_recipe(seed);
        // Only a grotto can have too little dry floor for equal fixed quotas.
        let quota_sets =
            if recipe.style == CavernStyle::Grotto { [[0; 3], [2, 3, 3]] } else { [[4; 3], [3, 0, 4]] };
        let quotas = quota_sets[seed as usize % 2];
        for (zone, quota) in recipe.population.zones.iter_mut().zip(quotas) {
            zone.packs = quota;
        }
        let map = recipe.generate().unwrap();
        assert_invariants(&map.population, 10.0, seed);
        // `packs.count`, unless every zone has a fixed quota.
        assert_eq!(map.population.packs.len(), if quotas == [2, 3, 3] { 8 } else { 12 });
        assert_members_reachable(&map);
    }
}

#[test]
fn world_populations_satisfy_the_invariants_across_the_seam() {
    for seed in 0..6 {
        let mut recipe =
            LayersRecipe { seed, connect: seed % 2 == 0, ..LayersRecipe::preset(LayersPreset::Level) };
        recipe.packs.density = 20.0;
        recipe.population.zones[2].packs = 3;
        let map = recipe.generate().unwrap();
        assert_invariants(&map.population, 30.0, seed);
        assert_members_reachable(&map);
        let [left_heat, right_heat] =
            [0.1, 799.9].map(|x| map.population.heat(&create_site(Vec3::new(x, 90.0, 0.0))));
        // Regression ranges.
        assert!(map.population.packs.len() > 9, "seed {seed}");
        assert!((left_heat - right_heat).abs() < 0.02);
    }
}

#[test]
fn cave_populations_satisfy_the_invariants_on_safe_floor() {
    let mut generator = Generator::new(Backend::Gpu).unwrap();
    for seed in 0..3 {
        let mut recipe = Recipe { seed, size: [44.0, 18.0, 34.0], ..Recipe::preset(Preset::Game) };
        recipe.population.zones[2].packs = 1;
        let cave = generator.generate(&recipe).unwrap();
        let population = cave.population().unwrap();
        assert_invariants(population, 6.0, seed);
        // Regression range.
        assert!(population.packs.len() > 2, "seed {seed}");
        let floor = &cave.walk().unwrap().floor;
        for member in iter_members(population) {
            // A monster is directly above its spot: on the full mesh, where that is higher than the collider.
            let spot = floor.nearest(member.position, 0.15, |spot| spot.access == Access::Safe).unwrap();
            let offset = member.position - floor.spots()[spot].position;
            assert!(offset.with_y(0.0).length() < 0.01 && offset.y >= 0.0, "{offset}");
        }
    }
}

#[test]
fn packs_prefer_high_heat_and_each_territory_favours_a_distinct_species() {
    let mut rules = PopulationRules { heat_noise: 1.0, ..Default::default() };
    for species in &mut rules.monsters {
        species.cost = 1.0;
        species.weight = 1.0;
    }
    let population = populate_square(400, 1, &rules, 300);
    let sites = population.ground().sites();
    let mean_site_heat = sites.iter().map(|site| population.heat(site)).sum::<f32>() / sites.len() as f32;
    let mean_pack_heat = population.packs.iter().map(|pack| pack.heat).sum::<f32>() / 300.0;
    // Regression range.
    assert!(mean_pack_heat > mean_site_heat + 0.1);
    let mut favourites = Vec::new();
    for territory in 0..TERRITORY_COUNT {
        let members =
            population.packs.iter().filter(|pack| pack.territory == territory).flat_map(|pack| &pack.members);
        let favourite = population.favourite(territory).unwrap();
        let fraction = members.clone().filter(|member| member.species == favourite).count() as f32
            / members.count() as f32;
        // `population.favour` is 6, against five other species of weight 1.
        assert!((fraction - 6.0 / 11.0).abs() < 0.1, "territory {territory}: {fraction}");
        assert!(!favourites.contains(&favourite));
        favourites.push(favourite);
    }
}

#[test]
fn members_follow_a_vogel_spiral() {
    let population =
        populate_square(200, 2, &PopulationRules { formation: 4.0, tier: 4, ..Default::default() }, 1);
    let pack = &population.packs[0];
    let offsets: Vec<_> =
        pack.members[4..].iter().map(|member| (member.position - pack.position).xy()).collect();
    // Regression range.
    assert!(offsets.len() > 8);
    // The golden angle is 137.5°, and the radius is 0.9 × `formation` × √n. Snapping to a site moves a member by up to √½.
    for (pair, member_index) in offsets.windows(2).zip(4..) {
        assert!((pair[0].angle_to(pair[1]).to_degrees() - 137.5).abs() < 12.0, "{pair:?}");
        assert!((pair[0].length() - 3.6 * (member_index as f32).sqrt()).abs() < 0.75);
    }
}

#[test]
fn errors_name_the_invalid_table_or_quota() {
    for (key, value, expected) in [
        ("population.zones[1].packs", "60", "zone \"depths\" has a quota of 60 packs"),
        ("population.zones[1].packs", "60", "`population.zones[1].packs`"),
        ("population.monsters", "[{ name = 'ogre', cost = 5 }]", "\"ogre\", costs 5"),
        ("population.monsters", "[{ name = 'ogre', cost = 5 }]", "zone \"approach\" has a budget of 4.20"),
        ("population.monsters", "[]", "`population.monsters`"),
        ("population.zones", "[{ share = 0.01 }, { density = 0 }]", "`packs.count`"),
        ("loot.tables[2].rarities[0].chance", "1.2", "`loot.tables[2].rarities[0].chance` cannot be 1.2"),
    ] {
        let mut recipe = create_cavern_recipe(0);
        let message = recipe.set(key, value).and_then(|()| recipe.generate()).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    let error = Ground::new(vec![create_site(Vec3::NAN)], Plane::Xz, 1.0).unwrap_err();
    assert!(error.to_string().contains("`sites[0]`"));
}

#[test]
fn empty_zones_or_empty_ground_give_no_packs() {
    let mut recipe = create_cavern_recipe(0);
    recipe.population.zones.clear();
    recipe.population.monsters.clear();
    assert!(recipe.generate().unwrap().population.packs.is_empty() && recipe.faults().unwrap().is_empty());
    let ground = Ground::new(Vec::new(), Plane::Xz, 1.0).unwrap();
    let demand = Demand { packs: 5, spacing: 3.0, is_strict: false };
    let population = Population::new(ground, 0, &Default::default(), demand).unwrap();
    assert!(population.packs.is_empty() && Director::new(&population, &Default::default()).is_err());
}
