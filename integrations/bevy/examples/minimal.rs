use avian3d::prelude::PhysicsPlugins;
use bevy::prelude::*;
use bevy_speleo::{Cave, SpeleoPlugin, player};

fn main() -> AppExit {
    App::new()
        .add_plugins((DefaultPlugins, PhysicsPlugins::default()))
        .add_plugins((SpeleoPlugin::default(), player::PlayerPlugin))
        .add_systems(Startup, |mut commands: Commands, assets: Res<AssetServer>| {
            commands.spawn(Cave(assets.load("game.cave.toml")));
            commands.spawn(player::Player::default());
        })
        .run()
}
