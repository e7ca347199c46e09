//! Renders `docs/images/bevy.jpg` with no window.

#[path = "support/offscreen.rs"]
mod offscreen;

use std::fs::File;

use bevy::prelude::*;
use bevy_speleo::{
    Cave, CaveRecipe, CaveSettings, CaveState, SpeleoPlugin,
    player::create_headlamp_camera,
    speleo::{Preset, Recipe, render::Scene},
};
use image::codecs::jpeg::JpegEncoder;

const OUTPUT_PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/images/bevy.jpg");
const IMAGE_SIZE: [u32; 2] = [1280, 560];
const JPEG_QUALITY: u8 = 80;
const HEADLAMP_LUMENS: f32 = 8e5;
/// The position relative to the camera, the colour and the lumens of each light besides the headlamp.
const LANTERNS: [(Vec3, Color, f32); 2] = [
    (Vec3::new(1.5, 0.0, -5.5), Color::srgb(1.0, 0.85, 0.65), 8e5),
    (Vec3::new(-3.0, 0.3, -11.0), Color::srgb(0.7, 0.85, 1.0), 9e5),
];

fn main() -> Result {
    let mut app = App::new();
    app.add_plugins((offscreen::create_offscreen_plugins(), SpeleoPlugin::default()));
    app.finish();
    app.cleanup();

    let mut recipe = Recipe::preset(Preset::Game);
    recipe.seed = 4;
    let mut settings = CaveSettings::default();
    (settings.collider, settings.lod_distance) = (false, f32::INFINITY);
    let recipe = app.world_mut().add_asset(CaveRecipe::from(recipe));
    let cave = app.world_mut().spawn((Cave(recipe), settings)).id();
    offscreen::update_until(&mut app, |app| app.world().get(cave).is_some_and(CaveState::is_idle));

    // The viewer's own choice of camera.
    let stream = app.world().get(cave).and_then(CaveState::stream).ok_or("the cave has no stream")?;
    let region = stream.regions().next().ok_or("the cave has no region")?;
    let viewpoint = Scene::new(&region.cave)?.viewpoints(1)?[0];
    let [position, target] = [viewpoint.position, viewpoint.target].map(|point| Vec3::from(point.to_array()));
    let transform = Transform::from_translation(position).looking_at(target, Vec3::Y);
    let camera = app.world_mut().spawn((create_headlamp_camera(), transform)).id();
    app.world_mut().query::<&mut SpotLight>().single_mut(app.world_mut())?.intensity = HEADLAMP_LUMENS;
    for (offset, color, intensity) in LANTERNS {
        let lantern = PointLight { color, intensity, range: 40.0, shadow_maps_enabled: true, ..default() };
        app.world_mut().spawn((lantern, Transform::from_translation(transform * offset)));
    }
    let image = offscreen::capture_image(&mut app, camera, IMAGE_SIZE);
    Ok(image.write_with_encoder(JpegEncoder::new_with_quality(File::create(OUTPUT_PATH)?, JPEG_QUALITY))?)
}
