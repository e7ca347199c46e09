//! `Live` reports the faults of a `playable` cave.

use speleo::{
    Preset, Recipe,
    glam::{IVec3, Quat, Vec3},
    live::{Event, Live},
    play::{Destination, Fault},
    recipe::{Boundary, Edit},
};

use super::support::{GPU, create_live, run_until_idle};

fn create_playable_recipe() -> Recipe {
    let mut recipe = Recipe::preset(Preset::Game);
    recipe.size = [32.0, 13.0, 25.0];
    recipe.export.collider = false;
    recipe
}

/// A `Live` that loads and post-processes one region.
fn create_checked_live(recipe: &Recipe) -> Live {
    let mut live = create_live(&GPU, recipe);
    live.settings.dressing = true;
    live.settings.reach = 0.0;
    live
}

/// Runs frames until `live` is idle. Returns the faults of each `Unplayable` event, which `last_event` must follow.
fn collect_fault_events_before(live: &mut Live, last_event: Event) -> Vec<Vec<Fault>> {
    let events = run_until_idle(&GPU, live).unwrap();
    assert_eq!(events.last(), Some(&last_event));
    let mut fault_lists = Vec::new();
    for [event, next_event] in events.array_windows() {
        if let Event::Unplayable { faults, .. } = event {
            assert_eq!(*next_event, last_event);
            fault_lists.push(faults.clone());
        }
    }
    fault_lists
}

/// The faults that are reported while the region is generated.
fn collect_fault_events(live: &mut Live) -> Vec<Vec<Fault>> {
    collect_fault_events_before(live, Event::Dressed(IVec3::ZERO))
}

fn get_region_faults(live: &Live) -> Option<Vec<Fault>> {
    live.region(IVec3::ZERO).unwrap().faults().map(<[Fault]>::to_vec)
}

#[test]
fn an_edit_that_blocks_a_route_is_reported_until_the_recipe_is_restored() {
    let mut live = create_checked_live(&create_playable_recipe());
    assert!(collect_fault_events(&mut live).is_empty());
    assert_eq!(get_region_faults(&live), Some(Vec::new()));

    live.edit(Edit::cuboid(Vec3::X * 7.0, Vec3::new(1.0, 14.0, 26.0), Quat::IDENTITY).added()).unwrap();
    let events = collect_fault_events_before(&mut live, Event::Verified(IVec3::ZERO));
    assert!(matches!(events[0][0], Fault::Unreached(Destination::Chamber(0), _)), "{events:?}");
    assert_eq!(events, [get_region_faults(&live).unwrap()]);

    // A stored recipe is repaired without its edits first, and only the final cave is reported.
    live.set_recipe(live.recipe().clone()).unwrap();
    let events = collect_fault_events(&mut live);
    assert!(matches!(events[0][0], Fault::Unreached(Destination::Chamber(0), _)), "{events:?}");
    assert_eq!(events, [get_region_faults(&live).unwrap()]);

    live.set_recipe(create_playable_recipe()).unwrap();
    assert!(collect_fault_events(&mut live).is_empty());
    assert_eq!(get_region_faults(&live), Some(Vec::new()));
}

#[test]
fn a_cave_that_cannot_be_repaired_is_reported_once() {
    let mut recipe = create_playable_recipe();
    // No ramp for this walker fits in the box.
    recipe.size = [12.0, 40.0, 12.0];
    recipe.voxel_size = 0.5;
    recipe.walker.slope = 25.0;
    recipe.walker.radius = 0.8;
    recipe.walker.height = 3.0;
    recipe.set("style", "vertical").unwrap();
    let mut live = create_checked_live(&recipe);
    let events = collect_fault_events(&mut live);
    let region = live.region(IVec3::ZERO).unwrap();
    // The round limit that `Cave::mended` documents.
    assert_eq!(region.report().mendings, 7);
    assert_eq!(events, [region.cave().unwrap().walk().unwrap().faults.clone()]);
}

#[test]
fn an_endless_region_is_playable_and_is_verified_only_on_request() {
    let mut recipe = create_playable_recipe();
    recipe.size = [24.0, 14.0, 22.0];
    recipe.boundary = Boundary::Endless;
    let mut live = create_checked_live(&recipe);
    assert!(collect_fault_events(&mut live).is_empty());
    assert_eq!(get_region_faults(&live), Some(Vec::new()));

    recipe.playable = false;
    live.set_recipe(recipe).unwrap();
    assert!(collect_fault_events(&mut live).is_empty());
    assert_eq!(get_region_faults(&live), None);
}
