//! Tests the rules with a scripted player, which has only a human player's controls.

use speleo::glam::Vec2;

use crate::{
    camp::{Camp, get_shard_price},
    hero::{Card, Hero, SKILLS},
    jewels::{DEPTH_OFFSETS, Jewel, JewelInventory, SOCKET_COUNT, Slot, Stat},
    movement::{find_descent_direction, tile_centre},
    run::{BOSS_PERIOD, Event, Item, MAX_STEP_SECONDS, Monster, PORTAL_RADIUS, Rewards, Run, RunState},
};

const VIEW_HALF_SIZE: Vec2 = Vec2::new(17.0, 10.0);
const MAX_STEP_COUNT: usize = 20_000;
/// The scripted player keeps this many tiles from the portal while it fights.
const PORTAL_AVOIDANCE_RADIUS: f32 = 3.0;
/// It retreats by `RETREAT_DISTANCE` tiles when `compute_threat` exceeds `MAX_THREAT`.
const MAX_THREAT: f32 = 4.0;
const RETREAT_DISTANCE: f32 = 3.0;

/// Walks towards `get_goal` until `is_done`, and returns every event.
fn play_until(run: &mut Run, get_goal: impl Fn(&Run) -> Vec2, is_done: impl Fn(&Run) -> bool) -> Vec<Event> {
    let mut events = Vec::new();
    let mut goal_distances = run.map.steps_from(get_goal(run).as_ivec2());
    for _ in 0..MAX_STEP_COUNT {
        if is_done(run) {
            return events;
        }
        assert_eq!(run.state, RunState::Playing, "after {} s of endless play", run.director.time());
        let goal = get_goal(run);
        if goal_distances[goal.as_ivec2()] != 0 {
            goal_distances = run.map.steps_from(goal.as_ivec2());
        }
        run.hero.take_card(choose_card(&run.hero));
        let position = run.hero.position;
        step_and_check_power_ups(
            run,
            find_descent_direction(&goal_distances, position).unwrap_or(goal - position),
        );
        events.extend(&run.events);
    }
    panic!("the player is stuck at {} after {MAX_STEP_COUNT} steps", run.hero.position)
}

fn step_and_check_power_ups(run: &mut Run, move_direction: Vec2) {
    let previous_monster_count = run.monsters.len();
    let previous_gem_count = run.pickups.iter().filter(|pickup| pickup.is_gem()).count();
    run.step(MAX_STEP_SECONDS, move_direction, VIEW_HALF_SIZE).unwrap();
    if run.events.contains(&Event::Collected(Item::Blast)) {
        assert!(run.monsters.len() <= previous_monster_count);
        let mut visible_monsters = run
            .monsters
            .iter()
            .filter(|monster| (monster.position - run.hero.position).abs().cmple(VIEW_HALF_SIZE).all());
        assert!(visible_monsters.all(Monster::is_boss));
    }
    if run.events.contains(&Event::Collected(Item::Magnet)) {
        let collected_count =
            run.events.iter().filter(|event| matches!(event, Event::Collected(Item::Gem(_)))).count();
        let attracted_count = run.pickups.iter().filter(|pickup| pickup.is_attracted).count();
        assert_eq!(attracted_count + collected_count, previous_gem_count);
    }
}

fn choose_card(hero: &Hero) -> Card {
    const ROTATION: [Card; 4] = [Card::Might, Card::Might, Card::Rhythm, Card::Celerity];
    if hero.life < 0.6 * hero.max_life() {
        return Card::Vigour;
    }
    ROTATION[hero.card_counts.iter().sum::<u32>() as usize % ROTATION.len()]
}

/// The sum of the monsters' damage, with a softened inverse-square falloff.
fn compute_threat(run: &Run, position: Vec2) -> f32 {
    run.monsters
        .iter()
        .map(|monster| monster.damage / (0.5 + monster.position.distance_squared(position)))
        .sum()
}

fn is_clear_of_portal(run: &Run, position: Vec2) -> bool {
    run.portal.is_none_or(|portal| portal.position.distance(position) > PORTAL_AVOIDANCE_RADIUS)
}

fn find_nearest_goal(run: &Run, positions: impl Iterator<Item = Vec2>) -> Option<Vec2> {
    positions
        .filter(|&position| is_clear_of_portal(run, position))
        .min_by_key(|position| position.distance(run.hero.position) as u32)
}

/// Retreats from nearby threats, or else goes to a power-up, a gem or a monster, in that order.
fn choose_combat_goal(run: &Run) -> Vec2 {
    let hero = run.hero.position;
    if compute_threat(run, hero) > MAX_THREAT || !is_clear_of_portal(run, hero) {
        return (0..16)
            .map(|index| hero + RETREAT_DISTANCE * Vec2::from_angle(index as f32 * 0.39))
            .filter(|&goal| is_clear_of_portal(run, goal))
            .filter(|&goal| {
                [goal, goal.midpoint(hero)].iter().all(|point| run.map.is_walkable(point.as_ivec2()))
            })
            .min_by(|&a, &b| compute_threat(run, a).total_cmp(&compute_threat(run, b)))
            .unwrap_or(hero);
    }
    [false, true]
        .into_iter()
        .find_map(|is_gem| {
            let pickups =
                run.pickups.iter().filter(|pickup| !pickup.is_attracted && pickup.is_gem() == is_gem);
            find_nearest_goal(run, pickups.map(|pickup| pickup.position))
        })
        .or_else(|| find_nearest_goal(run, run.monsters.iter().map(|monster| monster.position)))
        .unwrap_or(hero)
}

/// Closes in on a weakened boss, so that the portal opens under the hero.
fn choose_boss_goal(run: &Run) -> Vec2 {
    let boss = run.monsters.iter().find(|monster| monster.is_boss());
    boss.filter(|boss| boss.life < 0.4 * boss.max_life)
        .map_or_else(|| choose_combat_goal(run), |boss| boss.position)
}

#[test]
fn scripted_player_completes_a_run_and_spends_its_rewards() {
    let mut camp = Camp::new(3);
    assert!(camp.start_run(2).unwrap().is_none() && camp.buy_shard(1).is_err());
    let mut run = camp.start_run(1).unwrap().unwrap();

    let mut events = play_until(&mut run, choose_boss_goal, |run| run.portal.is_some());
    let portal = run.portal.unwrap().position;
    assert!(portal.distance(run.hero.position) < PORTAL_RADIUS && run.rewards.jewels.len() == 1);
    events.extend(play_until(&mut run, |_| portal, |run| run.director.time() > 3.0));
    // The portal is inactive. The hero is within one step (0.3 tiles) of its centre.
    assert!(run.state == RunState::Playing && portal.distance(run.hero.position) < 0.2);

    let entrance = tile_centre(run.map.entrance.unwrap());
    events.extend(play_until(&mut run, |_| entrance, |run| run.hero.position.distance(portal) > 22.0));
    events.extend(play_until(&mut run, choose_combat_goal, |run| run.events.contains(&Event::BossSpawned)));
    // Regression range: the search for a spawn position can take several ticks.
    assert!((BOSS_PERIOD..BOSS_PERIOD + 2.0).contains(&run.director.time()));
    events.extend(play_until(&mut run, choose_combat_goal, |run| run.rewards.jewels.len() == 2));
    for power_up in [Event::Collected(Item::Blast), Event::Collected(Item::Magnet)] {
        if !events.contains(&power_up) {
            events.extend(play_until(&mut run, choose_combat_goal, |run| run.events.contains(&power_up)));
        }
    }
    play_until(&mut run, |_| portal, |run| run.state == RunState::Exited);

    let rewards = camp.finish_run(&run);
    // Two minutes of endless play give a payout factor of 1 + 2 × 0.25.
    assert!(2 * rewards.gold >= 3 * run.rewards.gold);
    assert!(camp.gold == rewards.gold && camp.shard_counts[2] == 1);
    assert!(camp.buy_shard(2).unwrap_err().contains("beaten"));
    camp.buy_shard(1).unwrap();
    assert_eq!(camp.gold, rewards.gold - get_shard_price(1));
    camp.jewels.swap_slots(Slot::Bag(0), Slot::Socket(0)).unwrap();
    assert!(camp.jewels.swap_slots(Slot::Bag(0), Slot::Socket(4)).is_err());
    camp.jewels.swap_slots(Slot::Bag(0), Slot::Socket(1)).unwrap();
    assert!(rewards.jewels[..2].iter().all(|jewel| camp.jewels.total_bonus(jewel.stat) > 0.0));
    let next_run = camp.start_run(2).unwrap().unwrap();
    assert!(next_run.map.tiles != run.map.tiles);
    // Regression range.
    assert!(next_run.monsters.len() > 60);
}

#[test]
fn only_leaf_sockets_of_a_full_tree_can_be_emptied() {
    let mut jewels = JewelInventory::new();
    jewels.bag = vec![Jewel { stat: Stat::Gold, grade: 1 }; SOCKET_COUNT];
    for socket in 0..SOCKET_COUNT {
        jewels.swap_slots(Slot::Bag(0), Slot::Socket(socket)).unwrap();
    }
    let removable = (0..SOCKET_COUNT)
        .filter(|&socket| jewels.clone().swap_slots(Slot::Socket(socket), Slot::Bag(0)).is_ok());
    assert!(removable.eq(DEPTH_OFFSETS[5]..SOCKET_COUNT));
}

/// Kills 20,000 monsters with a jewel of `stat` in the root socket. Returns one measurement per [`Stat`].
fn measure_stats(stat: Option<Stat>) -> [f32; 6] {
    let mut camp = Camp::new(1);
    camp.jewels.bag.extend(stat.map(|stat| Jewel { stat, grade: 20 }));
    camp.jewels.swap_slots(Slot::Bag(0), Slot::Socket(0)).unwrap();
    let mut run = camp.start_run(1).unwrap().unwrap();
    run.monsters = vec![Monster { life: 0.0, ..run.monsters[0] }; 20_000];
    run.step(MAX_STEP_SECONDS, Vec2::ZERO, VIEW_HALF_SIZE).unwrap();
    let [magnet_count, large_gem_count] = [Item::Magnet, Item::Gem(9)]
        .map(|item| run.pickups.iter().filter(|pickup| pickup.item == item).count() as f32);
    [
        magnet_count,
        large_gem_count,
        run.rewards.shard_tiers.len() as f32,
        run.map.population.packs[0].budget,
        run.rewards.gold as f32,
        run.rewards.orbs as f32,
    ]
}

#[test]
fn jewels_raise_budgets_and_drop_rates() {
    let baseline = measure_stats(None);
    for stat in Stat::ALL {
        let gain = measure_stats(Some(stat))[stat as usize] / baseline[stat as usize];
        // Grade 20 in the root socket is a factor of 1 + 20 × 0.05 = 2; the range allows for sampling noise.
        assert!((1.5..2.6).contains(&gain), "{stat:?}: {gain}");
    }
}

#[test]
fn skill_period_follows_its_formula_and_has_a_minimum() {
    let mut hero = Hero::new(Vec2::ZERO);
    // 1.4 + 1.5 × 0.6.
    assert!((hero.compute_period(&SKILLS[1]) - 2.3).abs() < 1e-6);
    hero.card_counts = [0, 1, 1, 0];
    // 2.3 / 1.15 × 0.9.
    assert!((hero.compute_period(&SKILLS[1]) - 1.8).abs() < 1e-6);
    hero.card_counts = [0, 20, 20, 0];
    assert_eq!(hero.compute_period(&SKILLS[1]), 0.5);
}

#[test]
fn death_loses_the_rewards_and_allows_another_run() {
    let mut camp = Camp::new(2);
    let mut run = camp.start_run(1).unwrap().unwrap();
    run.rewards.gold = 50;
    run.hero.life = -1.0;
    run.step(MAX_STEP_SECONDS, Vec2::ZERO, VIEW_HALF_SIZE).unwrap();
    assert!(run.state == RunState::Died && camp.finish_run(&run) == Rewards::default());
    assert!(camp.max_cleared_tier == 0 && camp.start_run(1).unwrap().is_some());
}
