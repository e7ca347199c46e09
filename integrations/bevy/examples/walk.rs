//! A first-person walk with a headlamp.
//!
//! W, A, S and D walk, and a click captures the mouse. The left button then digs, the right adds rock, Z undoes, and R
//! generates a new cave. Saving the recipe reloads it. An argument names another recipe in `assets`.

use avian3d::prelude::PhysicsPlugins;
use bevy::{input::common_conditions::input_just_pressed, prelude::*, window::CursorOptions};
use bevy_speleo::{
    Cave, CaveQuery, CaveReady, CaveRecipe, EditCave, SpeleoPlugin,
    player::{Player, PlayerCamera, PlayerPlugin},
};

/// In metres.
const MAX_DIG_DISTANCE: f32 = 6.0;
const DIG_RADIUS: f32 = 1.1;
const FILL_RADIUS: f32 = 0.6;

fn main() -> AppExit {
    App::new()
        .add_plugins((DefaultPlugins, PhysicsPlugins::default(), SpeleoPlugin::default(), PlayerPlugin))
        .add_systems(Startup, spawn_scene)
        .add_systems(
            Update,
            (
                edit_rock,
                undo_edit.run_if(input_just_pressed(KeyCode::KeyZ)),
                increment_seed.run_if(input_just_pressed(KeyCode::KeyR)),
            ),
        )
        .run()
}

fn spawn_scene(mut commands: Commands, assets: Res<AssetServer>) {
    let path = std::env::args().nth(1).unwrap_or_else(|| "game.cave.toml".into());
    commands.spawn(Cave(assets.load(path))).observe(|_: On<CaveReady>| info!("the cave is ready"));
    commands.spawn(Player::default());
}

fn edit_rock(
    buttons: Res<ButtonInput<MouseButton>>,
    cursor: Single<Ref<CursorOptions>>,
    camera: Single<&GlobalTransform, With<PlayerCamera>>,
    caves: CaveQuery,
    mut edits: MessageWriter<EditCave>,
) {
    // The click that captures the cursor does not dig.
    if cursor.visible || cursor.is_changed() {
        return;
    }
    let ray = Ray3d::new(camera.translation(), camera.forward());
    let Some(hit) = caves.cast_ray(ray, MAX_DIG_DISTANCE) else { return };
    if buttons.just_pressed(MouseButton::Left) {
        edits.write(EditCave::dig(hit.cave, hit.position, DIG_RADIUS));
    } else if buttons.just_pressed(MouseButton::Right) {
        edits.write(EditCave::fill(hit.cave, hit.position, FILL_RADIUS));
    }
}

fn undo_edit(cave: Single<Entity, With<Cave>>, mut edits: MessageWriter<EditCave>) {
    edits.write(EditCave::undo(*cave));
}

fn increment_seed(cave: Single<&Cave>, mut recipes: ResMut<Assets<CaveRecipe>>) {
    if let Some(mut asset) = recipes.get_mut(&cave.0) {
        asset.recipe.seed = asset.recipe.seed.wrapping_add(1);
    }
}
