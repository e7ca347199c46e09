//! Offscreen images of the material under Bevy's lights. Set `SPELEO_TEST_IMAGES` to a directory to save them.

use std::{io::Cursor, path::Path};

use bevy::{
    core_pipeline::prepass::{DepthPrepass, MotionVectorPrepass, NormalPrepass},
    prelude::*,
};
use bevy_speleo::{
    CaveChunk, CaveDebris, EditCave,
    player::create_headlamp_camera,
    speleo::{
        self, glam,
        live::Layer,
        recipe::Edit,
        render::{Look, Renderer, Scene, View},
    },
};
use image::{DynamicImage, GrayImage, ImageFormat, Rgb, RgbImage, imageops};

use crate::{
    editing::create_cavity_recipe,
    offscreen::{capture_image, update_until},
    support::{GAME_RECIPE, TestApp, parse_recipe, take_logged_errors, to_bevy_vector},
};

const IMAGE_SIZE: [u32; 2] = [320, 180];

fn save_image(image: &RgbImage, name: &str) {
    if let Some(directory) = std::env::var_os("SPELEO_TEST_IMAGES") {
        image.save(Path::new(&directory).join(name).with_extension("png")).unwrap();
    }
}

fn render_image(app: &mut TestApp, camera: Entity, name: &str) -> RgbImage {
    let image = capture_image(app, camera, IMAGE_SIZE);
    save_image(&image, name);
    image
}

fn compute_mean_color(image: &RgbImage) -> Vec3 {
    image.pixels().map(|pixel| Vec3::from(pixel.0.map(f32::from))).sum::<Vec3>() / image.pixels().len() as f32
}

fn compute_mean_difference(a: &RgbImage, b: &RgbImage) -> f32 {
    a.iter().zip(b.iter()).map(|(a, b)| f32::from(a.abs_diff(*b))).sum::<f32>() / a.len() as f32
}

/// A difference of Gaussians of the log luminance, which keeps the surface detail and removes the light's falloff.
fn extract_detail(image: &RgbImage) -> Vec<f32> {
    let luminance: GrayImage = imageops::grayscale(image);
    let [fine, coarse] = [1.0, 4.0].map(|sigma| imageops::fast_blur(&luminance, sigma));
    let to_logarithm = |value: &u8| (f32::from(*value) + 16.0).ln();
    fine.iter().zip(coarse.iter()).map(|(fine, coarse)| to_logarithm(fine) - to_logarithm(coarse)).collect()
}

/// The normalised cross-correlation of the detail of two images.
fn correlate_detail(a: &RgbImage, b: &RgbImage) -> f32 {
    let [a, b] = [a, b].map(extract_detail);
    let compute_dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    compute_dot(&a, &b) / (compute_dot(&a, &a) * compute_dot(&b, &b)).sqrt()
}

#[test]
fn image_matches_the_viewers_under_any_transform_and_with_prepasses_and_fog() {
    let mut app = TestApp::new_offscreen();
    let cave = app.spawn_cave(parse_recipe(GAME_RECIPE), ());
    app.wait_until_idle();
    let scene = Scene::new(&app.get_region(cave, IVec3::ZERO).cave).unwrap();
    let viewpoint = scene.viewpoints(1).unwrap()[0];
    let viewer_camera = speleo::render::Camera::new(viewpoint.position, viewpoint.target).unwrap();
    let mut shot = scene.shot(View::Inside, Some(viewer_camera)).unwrap();
    shot.look = Look::Headlamp;
    let expected = Renderer::new(scene.gpu()).unwrap().picture(&scene, &shot, IMAGE_SIZE, 4).unwrap();
    let expected = DynamicImage::from(expected).to_rgb8();
    save_image(&expected, "viewer");

    let transform = Transform::from_translation(to_bevy_vector(viewpoint.position))
        .looking_at(to_bevy_vector(viewpoint.target), Vec3::Y);
    let camera = app.world_mut().spawn((create_headlamp_camera(), transform, ChildOf(cave))).id();
    let image = render_image(&mut app, camera, "headlamp");
    let correlation = correlate_detail(&image, &expected);
    let [hue, expected_hue] = [&image, &expected].map(|image| compute_mean_color(image).normalize());
    assert!(correlation > 0.75, "the correlation with the viewer's image is {correlation}");
    assert!(hue.distance(expected_hue) < 0.04, "the hue is {hue}, and the viewer's is {expected_hue}");

    // The camera is a child of the cave, so the image stays the same if the patterns move with the rock.
    let rotation = Quat::from_euler(EulerRot::YXZ, 2.0, 0.7, 0.0);
    app.world_mut().entity_mut(cave).insert(Transform::from_xyz(40.0, 9.0, -70.0).with_rotation(rotation));
    app.world_mut().entity_mut(camera).insert((DepthPrepass, NormalPrepass, MotionVectorPrepass));
    let difference = compute_mean_difference(&render_image(&mut app, camera, "moved"), &image);
    assert!(difference < 1.0, "the mean difference is {difference}");

    let falloff = FogFalloff::Linear { start: 0.0, end: 20.0 };
    app.world_mut().entity_mut(camera).insert(DistanceFog {
        color: Color::srgb(0.0, 0.0, 1.0),
        falloff,
        ..default()
    });
    let fog_color = compute_mean_color(&render_image(&mut app, camera, "fog"));
    assert!(fog_color.z > 1.5 * fog_color.x, "{fog_color}");

    let mut chunks = app.world_mut().query::<(&CaveChunk, Has<MeshMaterial3d<StandardMaterial>>)>();
    assert!(chunks.iter(app.world()).any(|(chunk, _)| chunk.key.layer == Layer::Water));
    assert!(
        chunks
            .iter(app.world())
            .all(|(chunk, has_material)| has_material == (chunk.key.layer == Layer::Water))
    );
    assert_eq!(take_logged_errors(), [""; 0]);
}

#[test]
fn rock_casts_and_receives_shadows_and_reloads_its_texture() {
    let mut app = TestApp::new_offscreen();
    let encode_texture = |color: [u8; 3]| {
        let mut bytes = Cursor::new(Vec::new());
        RgbImage::from_pixel(8, 8, Rgb(color)).write_to(&mut bytes, ImageFormat::Png).unwrap();
        bytes.into_inner()
    };
    // A pillar hangs from the ceiling between the lamp and the wall that the camera faces.
    let mut recipe = create_cavity_recipe();
    recipe.edits.push(Edit::capsule(glam::Vec3::Y * 5.0, glam::Vec3::NEG_Y, 0.9).added());
    // An absolute path starts at the asset directory.
    recipe.set("appearance.walls_color_map", "/rock.png").unwrap();
    app.write_asset("rock.png", encode_texture([200, 30, 30]));
    app.write_asset("test.cave.toml", recipe.to_toml());
    let cave = app.load_cave("test.cave.toml");
    app.wait_until_idle();
    let lens = Projection::Perspective(PerspectiveProjection { fov: 0.3, ..default() });
    let camera = (Camera3d::default(), lens, AmbientLight { brightness: 0.0, ..default() });
    let camera = app.world_mut().spawn((camera, Transform::from_xyz(0.0, 0.0, -2.0))).id();
    let lamp = SpotLight { intensity: 2e6, shadow_maps_enabled: true, ..default() };
    app.world_mut().spawn((lamp, Transform::from_xyz(0.0, 0.0, 3.0)));
    // The rock keeps out a light from beyond the cave.
    let sun = DirectionalLight { shadow_maps_enabled: true, ..default() };
    let cascades =
        bevy::light::CascadeShadowConfigBuilder { num_cascades: 1, maximum_distance: 10.0, ..default() };
    app.world_mut().spawn((
        sun,
        cascades.build(),
        Transform::IDENTITY.looking_to(Vec3::new(0.5, -1.0, -0.5), Vec3::Y),
    ));
    let shadow_color = compute_mean_color(&render_image(&mut app, camera, "shadow"));
    assert!(shadow_color.max_element() < 3.0, "{shadow_color}");

    // The detached tip of the pillar has no physics here, so it still casts its shadow until it is hidden.
    app.apply_edit(EditCave::dig(cave, Vec3::Y * 2.5, 1.5));
    let debris_color = compute_mean_color(&render_image(&mut app, camera, "debris"));
    assert!(debris_color.max_element() < 3.0, "{debris_color}");
    let debris = app.events().detachments[0].debris;
    assert!(app.world().entity(debris).contains::<CaveDebris>());
    app.world_mut().entity_mut(debris).insert(Visibility::Hidden);
    let lit_color = compute_mean_color(&render_image(&mut app, camera, "lit"));
    assert!(lit_color.x > 60.0 && lit_color.x > 1.5 * lit_color.y, "{lit_color}");

    let old_cave = app.get_region(cave, IVec3::ZERO).cave;
    app.write_asset("rock.png", encode_texture([30, 200, 30]));
    update_until(&mut app, |app| {
        let stream = app.world().get::<bevy_speleo::CaveState>(cave).unwrap().stream().unwrap();
        stream.regions().any(|region| !std::sync::Arc::ptr_eq(&region.cave, &old_cave))
    });
    app.wait_until_idle();
    let reloaded_color = compute_mean_color(&render_image(&mut app, camera, "reloaded"));
    assert!(reloaded_color.y > 1.5 * reloaded_color.x, "{reloaded_color}");
    assert_eq!(app.events().ready.len(), 1);
    assert_eq!(take_logged_errors(), [""; 0]);
}
