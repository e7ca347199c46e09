use std::{ops::Range, sync::LazyLock};

use glam::{Mat4, Vec2, Vec3, Vec3Swizzles, Vec4};

use super::fixtures::populate_square;
use crate::{
    populate::{Director, Order, Player, Population, Spawn, View},
    recipe::{Declared, DirectorRules, Value},
    tiles::{CavernRecipe, TileRecipe},
};

const VIEW_HALF_SIZE: Vec2 = Vec2::new(16.0, 9.0);
const MONSTER_LIFETIME_SECONDS: f32 = 20.0;
const SEED: u32 = 3;
static EMPTY_SQUARE: LazyLock<Population> =
    LazyLock::new(|| populate_square(200, SEED, &Default::default(), 0));

/// Each order of a simulation, with the player's position when it was issued.
type OrderLog = Vec<(Order, Vec3)>;

/// A player who runs in a circle, and loses 40% of its life for the second half of each minute.
fn get_circling_player(seconds: f64) -> Player {
    let position = Vec2::from_angle(seconds as f32 / 12.0) * 30.0 + Vec2::new(64.0, 48.0);
    Player { position: position.extend(0.0), life: if (seconds + 0.05) % 60.0 < 30.0 { 1.0 } else { 0.6 } }
}

/// Runs a director for `duration_seconds`. The monsters are stationary.
fn simulate_run(
    population: &Population,
    rules: &DirectorRules,
    frame_rate: u32,
    duration_seconds: u32,
    get_player: impl Fn(f64) -> Player,
) -> OrderLog {
    let mut director = Director::new(population, rules).unwrap();
    let mut living = Vec::<Spawn>::new();
    let mut log = Vec::new();
    for frame in 1..=frame_rate * duration_seconds {
        let player = get_player(f64::from(frame) / f64::from(frame_rate));
        let view = View::rectangle(player.position.xy(), VIEW_HALF_SIZE);
        living.retain(|spawn| director.time() < spawn.time + MONSTER_LIFETIME_SECONDS);
        let positions = living.iter().map(|spawn| spawn.position);
        for order in director.step(1.0 / frame_rate as f32, player, &view, positions) {
            match order {
                Order::Spawn(spawn) => living.push(spawn),
                Order::Move { monster, to } => living[monster].position = to,
            }
            log.push((order, player.position));
        }
        assert!(living.len() <= director.danger().limit);
    }
    log
}

fn filter_spawns(log: &OrderLog) -> impl Iterator<Item = &Spawn> {
    log.iter().filter_map(|(order, _)| if let Order::Spawn(spawn) = order { Some(spawn) } else { None })
}

fn compute_elite_fraction(spawns: &[&Spawn]) -> f32 {
    spawns.iter().filter(|spawn| spawn.is_elite).count() as f32 / spawns.len() as f32
}

/// The number of spawns during `interval`, for a stationary player whose life is `get_life(seconds)`.
fn count_spawns(get_life: fn(f64) -> f32, interval: Range<f32>) -> usize {
    let rules = DirectorRules { income: 10.0, limit: 1000, ..Default::default() };
    let log = simulate_run(&EMPTY_SQUARE, &rules, 10, 60, |seconds| Player {
        life: get_life(seconds),
        ..get_circling_player(0.0)
    });
    filter_spawns(&log).filter(|spawn| interval.contains(&spawn.time)).count()
}

#[test]
fn intensity_crosses_its_mean_about_25_times_in_15_minutes() {
    let rules = DirectorRules::default();
    let mut crossing_count = 0;
    for seed in 0..200 {
        let is_above_mean: Vec<bool> =
            (0..=900).map(|seconds| rules.intensity(seed, seconds as f32) > 0.5).collect();
        crossing_count += is_above_mean.windows(2).filter(|pair| pair[0] != pair[1]).count();
    }
    let mean = crossing_count as f32 / 200.0;
    // The default `director.crossings` is 25.
    assert!((24.0..26.0).contains(&mean), "{mean}");
}

#[test]
fn spawn_rate_follows_intensity_and_difficulty_follows_danger() {
    let rules = DirectorRules::default();
    let log = simulate_run(&EMPTY_SQUARE, &rules, 10, 905, |_| get_circling_player(0.0));
    // The life factors in docs/population.md, which has two significant digits.
    for (minutes, expected_life) in [(7.0, 5.5), (15.0, 16.0)] {
        let spawn = filter_spawns(&log).find(|spawn| spawn.time >= 60.0 * minutes).unwrap();
        assert!((spawn.danger.life / expected_life - 1.0).abs() < 0.015, "{spawn:?}");
    }
    let high_count =
        filter_spawns(&log).filter(|spawn| rules.intensity(SEED, spawn.time) > 0.5).count() as f32;
    let low_count = filter_spawns(&log).count() as f32 - high_count;
    let high_seconds = (0..905).filter(|&seconds| rules.intensity(SEED, seconds as f32) > 0.5).count() as f32;
    // Regression range.
    assert!(high_count / high_seconds > 1.7 * low_count / (905.0 - high_seconds));
    let [early, late] = [0.0..300.0, 600.0..900.0].map(|interval| {
        filter_spawns(&log).filter(|spawn| interval.contains(&spawn.time)).collect::<Vec<_>>()
    });
    // Regression ranges.
    assert!(late.len() > early.len() * 3 / 2);
    assert!(compute_elite_fraction(&late) > 2.0 * compute_elite_fraction(&early));
    assert!(late[0].danger.damage > 2.0 && late[0].danger.limit >= 120);
}

#[test]
fn heavy_damage_starts_a_breather_and_gradual_damage_does_not() {
    let [unhurt, heavy_damage, gradual_damage]: [fn(f64) -> f32; 3] =
        [|_| 1.0, |seconds| if seconds < 30.0 { 1.0 } else { 0.6 }, |seconds| 1.0 - seconds as f32 / 60.0];
    // The default `director.breather` is 8 s. The ratios are regression ranges.
    assert!(3 * count_spawns(heavy_damage, 30.0..38.0) < count_spawns(unhurt, 30.0..38.0));
    assert!(4 * count_spawns(heavy_damage, 38.0..60.0) > 3 * count_spawns(unhurt, 38.0..60.0));
    assert_eq!(count_spawns(gradual_damage, 0.0..60.0), count_spawns(unhurt, 0.0..60.0));
}

#[test]
fn orders_target_floor_just_outside_the_view_and_ignore_the_frame_rate() {
    for seed in 0..3 {
        let map = CavernRecipe { seed, ..Default::default() }.generate().unwrap();
        let [log, fast_log] = [30, 240].map(|frame_rate| {
            simulate_run(&map.population, &Default::default(), frame_rate, 900, get_circling_player)
        });
        assert!(log == fast_log);
        let spawn_count = filter_spawns(&log).count();
        // Regression range.
        assert!(spawn_count > 500, "{spawn_count}");
        assert!(log.len() > spawn_count, "expected at least one `Order::Move`");
        for (Order::Spawn(Spawn { position, .. }) | Order::Move { to: position, .. }, player) in log {
            let outside_distance = ((position - player).xy().abs() - VIEW_HALF_SIZE).max_element();
            // From `director.margin` (1.5) to that plus 1.5 search radii (3.75).
            assert!((1.499..5.3).contains(&outside_distance), "{outside_distance}");
            assert!(map.is_walkable(position.xy().as_ivec2()), "{position}");
        }
    }
}

#[test]
fn only_a_monster_beyond_the_leash_is_moved() {
    let mut director =
        Director::new(&EMPTY_SQUARE, &DirectorRules { income: 0.0, ..Default::default() }).unwrap();
    let player = get_circling_player(0.0);
    // The default `director.leash` is 40.
    let monsters = [3.0, 39.0, 41.0].map(|distance| player.position + Vec3::X * distance);
    let orders = director.step(5.0, player, &View::rectangle(player.position.xy(), VIEW_HALF_SIZE), monsters);
    // The view's corner is 18.4 away; the margin and the search add less than 6.6.
    assert!(matches!(orders[..], [Order::Move { monster: 2, to }] if to.distance(player.position) < 25.0));
    // A visible monster is not moved at any distance.
    let wide_view = View::rectangle(player.position.xy(), VIEW_HALF_SIZE * 3.0);
    assert_eq!(director.step(5.0, player, &wide_view, monsters), []);
    for invalid_dt in [f32::NAN, -1.0] {
        let invalid_player = Player { position: Vec3::NAN, life: f32::NAN };
        director.step(invalid_dt, invalid_player, &View::from_matrix(Mat4::ZERO), monsters);
    }
    assert_eq!(director.time(), 10.0);
}

#[test]
fn spawns_are_outside_a_tilted_perspective_frustum() {
    let player = Player { position: Vec3::new(100.0, 100.0, 0.0), life: 1.0 };
    let eye = player.position + Vec3::new(0.0, -12.0, 16.0);
    let forward = Vec3::new(0.0, 0.6, -0.8);
    let up = Vec3::new(0.0, 0.8, 0.6);
    let [x, y, w] = [Vec3::X * 1.2, up * 2.0, forward].map(|axis| axis.extend(-axis.dot(eye)));
    let to_clip = Mat4::from_cols(x, y, Vec4::W, w).transpose();
    let rules = DirectorRules { income: 20.0, limit: 999, ..Default::default() };
    let orders =
        Director::new(&EMPTY_SQUARE, &rules).unwrap().step(60.0, player, &View::from_matrix(to_clip), []);
    // Regression range.
    assert!(orders.len() > 200);
    for Order::Spawn(Spawn { position, .. }) | Order::Move { to: position, .. } in orders {
        let max_ndc = to_clip.project_point3(position).xy().abs().max_element();
        // The frustum ends at 1. The upper bound is a regression range.
        assert!((1.0..1.9).contains(&max_ndc), "{position}: {max_ndc}");
    }
}

#[test]
fn every_director_key_changes_the_orders() {
    let mut recipe = CavernRecipe::default();
    recipe.director.income = 6.0;
    recipe.director.elites = 0.1;
    let baseline = simulate_run(&EMPTY_SQUARE, &recipe.director, 10, 240, get_circling_player);
    for parameter in CavernRecipe::parameters().filter(|parameter| parameter.key.starts_with("director.")) {
        let factor = if parameter.name() == "life_compound" { 1.1 } else { 1.6 };
        let value = match parameter.get(&recipe) {
            Value::Number(number) => Value::Number(number * factor),
            _ => Value::Integer(9),
        };
        let mut changed = recipe.clone();
        parameter.set(&mut changed, value).unwrap();
        let log = simulate_run(&EMPTY_SQUARE, &changed.director, 10, 240, get_circling_player);
        assert!(log != baseline, "`{}` has no effect", parameter.key);
    }
}
