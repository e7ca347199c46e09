//! Checks rendered images against known properties of their caves. These tests fail without an adapter. Bounds on
//! colours, pixel counts and pixel fractions are regression ranges unless a comment gives their source.

mod appearance;

use std::sync::{LazyLock, Mutex};

use glam::{Vec2, Vec3};

use super::{
    annotations::{MAX_SCALE_BAR_FRACTION, round_down_length},
    culling::CullableMesh,
    draw_list::DrawUniform,
    figure::build_figure_mesh,
    frame_uniform::FrameUniform,
    lighting_setup::LightPlacement,
    lights::LightUniform,
    pipelines::RenderModule,
    slice::SliceUniform,
    *,
};
use crate::{
    Blueprint, Cave, Field, Generator, Group, Preset, Recipe,
    gpu::{Gpu, Pipeline, shaders::assert_portable},
    material::{tables::build_contact_table, uniforms::RockUniform},
    recipe::{Appearance, Boundary, Style},
};

const SIZE: [u32; 2] = [160, 90];

static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::open().expect("these tests need an adapter"));
static PIPELINE: LazyLock<Mutex<Pipeline>> = LazyLock::new(|| Pipeline::new(&GPU).unwrap().into());
static RENDERER: LazyLock<Mutex<Renderer>> = LazyLock::new(|| Renderer::new(&GPU).unwrap().into());
static SMALL_CAVE: LazyLock<TestCave> = LazyLock::new(|| generate_cave(&create_small_recipe()));

struct TestCave {
    scene: Scene,
    field: Field,
}

fn create_small_recipe() -> Recipe {
    let mut recipe = Recipe::preset(Preset::Game);
    recipe.size = [36.0, 20.0, 28.0];
    recipe
}

fn generate_cave(recipe: &Recipe) -> TestCave {
    let mut pipeline = PIPELINE.lock().unwrap();
    let cave = pipeline.generate(Blueprint::new(recipe).unwrap()).unwrap();
    TestCave { scene: Scene::new(&cave).unwrap(), field: pipeline.field().unwrap() }
}

fn render_image(scene: &Scene, shot: &Shot) -> RgbaImage {
    RENDERER.lock().unwrap().picture(scene, shot, SIZE, 2).unwrap()
}

fn compute_pixel_fraction(picture: &RgbaImage, predicate: impl Fn([i32; 3]) -> bool) -> f32 {
    let matching = picture.pixels().filter(|pixel| predicate([0, 1, 2].map(|channel| pixel[channel].into())));
    matching.count() as f32 / picture.pixels().len() as f32
}

/// The fraction of pixels in which a channel differs by more than 6 of 255.
fn compute_difference(a: &RgbaImage, b: &RgbaImage) -> f32 {
    let differing =
        a.pixels().zip(b.pixels()).filter(|(a, b)| (0..3).any(|channel| a[channel].abs_diff(b[channel]) > 6));
    differing.count() as f32 / a.pixels().len() as f32
}

/// An 8 × 4 × 8 m box of one `group`, centred on the origin, with a pillar at x = 1 if `has_pillar`.
fn create_box_scene(group: Group, has_pillar: bool) -> Scene {
    let sample_distance = |index: u32| {
        let point =
            Vec3::new((index % 48) as f32, (index / 48 % 48) as f32, (index / (48 * 48)) as f32) * 0.25 - 5.9;
        let pillar = if has_pillar { 0.4 - Vec2::new(point.x - 1.0, point.z).length() } else { -9.0 };
        (point.abs() - Vec3::new(4.0, 2.0, 4.0)).max_element().max(pillar)
    };
    let field =
        Field::from_samples([48; 3], 0.25, &(0..48 * 48 * 48).map(sample_distance).collect::<Vec<_>>())
            .unwrap();
    let mut mesh = Generator::new(crate::Backend::Cpu).unwrap().mesh(&field.with_groups(|_| group)).unwrap();
    for vertex in &mut mesh.vertices {
        // Encodes a height of 4 m above the stream bed, so there are no flood marks.
        vertex.surface[1] = 128;
        vertex.weights = crate::Vertex::encode_weights(group);
        vertex.position = vertex.position.map(|coordinate| coordinate - 5.9);
    }
    let template = SMALL_CAVE.scene.cave();
    Scene::on(&GPU, &Cave::from_mesh(template.blueprint().clone(), template.report().clone(), mesh)).unwrap()
}

#[test]
fn every_shader_translates_to_every_backend() {
    for module in [
        RenderModule::Geometry,
        RenderModule::Shading,
        RenderModule::Daylight,
        RenderModule::Tonemap,
        RenderModule::Blit,
        RenderModule::Culling,
        RenderModule::MaterialSamples,
        RenderModule::PbrMaterial,
    ] {
        assert_portable(&module.link().unwrap());
    }
}

#[test]
fn uniform_sizes_match_wgsl_structs() {
    let modules = [RenderModule::Geometry, RenderModule::Shading]
        .map(|module| module.link().unwrap().parse().unwrap().0);
    let sizes = [
        size_of::<DrawUniform>(),
        size_of::<FrameUniform>(),
        size_of::<LightUniform>(),
        size_of::<RockUniform>(),
        size_of::<SliceUniform>(),
    ];
    for (name, size) in ["Draw", "Frame", "Light", "Rock", "SlicePlane"].into_iter().zip(sizes) {
        let declared = modules.iter().find_map(|module| {
            let (_, declaration) =
                module.types.iter().find(|(_, declaration)| declaration.name.as_deref() == Some(name))?;
            Some(declaration.inner.size(module.to_ctx()) as usize)
        });
        assert_eq!(declared, Some(size), "{name}");
    }
}

#[test]
fn every_style_has_cameras_in_air_and_correct_exposure() {
    for (&style, seed) in Style::ALL.iter().zip(2..) {
        let TestCave { scene, field } = generate_cave(&Recipe { style, seed, ..create_small_recipe() });
        let cameras = scene.viewpoints(6).unwrap();
        assert_eq!(cameras.len(), 6);
        for camera in &cameras {
            // Regression ranges: the clearance here, and the camera separation below.
            assert!(field.distance(camera.position.into()) < -0.2, "{style:?}: {camera:?}");
            assert!(scene.has_clearance_at(camera.position).unwrap());
        }
        assert!(cameras[0].position.distance(cameras[1].position) > 2.0, "{style:?}");
        for look in [Look::Photo, Look::Headlamp, Look::Clay] {
            let picture = render_image(&scene, &Shot { look, ..scene.shot(View::Inside, None).unwrap() });
            let black = compute_pixel_fraction(&picture, |color| color.iter().all(|&channel| channel < 14));
            let clipped =
                compute_pixel_fraction(&picture, |color| color.iter().any(|&channel| channel > 248));
            assert!(black < 0.25 && clipped < 0.01, "{style:?} {look:?}: {black} black, {clipped} blown");
        }
    }
    assert!(!SMALL_CAVE.scene.has_clearance_at(Vec3::new(17.9, 9.9, 13.9)).unwrap());
}

#[test]
fn groups_have_distinct_materials_and_overlay_colors() {
    let scenes = Group::ALL.map(|group| create_box_scene(group, false));
    let inside = scenes[0].shot(View::Inside, Some(Camera::new(Vec3::ZERO, Vec3::X).unwrap())).unwrap();
    for shot in [inside, Shot { overlay: Overlay::Groups, ..inside }] {
        let pictures = scenes.each_ref().map(|scene| render_image(scene, &shot));
        for (index, picture) in pictures.iter().enumerate() {
            for (earlier, other) in pictures[..index].iter().enumerate() {
                assert!(
                    compute_difference(picture, other) > 0.1,
                    "{:?}: {earlier} and {index}",
                    shot.overlay
                );
            }
        }
    }
    let clay = Shot { look: Look::Clay, ..inside };
    assert_eq!(render_image(&scenes[0], &clay), render_image(&scenes[2], &clay));
}

#[test]
fn pillar_casts_shadow_on_wall() {
    let (without_pillar, with_pillar) =
        (create_box_scene(Group::Walls, false), create_box_scene(Group::Walls, true));
    // The pillar is outside this narrow view, between the visible wall and the aligned lights.
    let camera = Camera {
        field_of_view: 10.0,
        ..Camera::new(Vec3::new(1.0, 0.0, 3.0), Vec3::new(4.0, 0.0, 0.0)).unwrap()
    };
    let render_with_lights = |scene: &Scene, light_position: Vec3| {
        let shot = Shot {
            lighting: LightingSetup::from_placement(LightPlacement {
                position: light_position,
                clearance: 3.0,
            }),
            ..scene.shot(View::Inside, Some(camera)).unwrap()
        };
        render_image(scene, &shot)
    };
    let (aligned, unaligned) = (Vec3::new(-2.0, 0.0, 0.0), Vec3::new(1.0, 0.0, -3.0));
    assert!(
        compute_difference(
            &render_with_lights(&without_pillar, aligned),
            &render_with_lights(&with_pillar, aligned)
        ) > 0.3
    );
    assert_eq!(
        compute_difference(
            &render_with_lights(&without_pillar, unaligned),
            &render_with_lights(&with_pillar, unaligned)
        ),
        0.0
    );
}

#[test]
fn figure_has_documented_height_and_floor_contact() {
    let top =
        build_figure_mesh().unwrap().vertices.iter().map(|vertex| vertex.position[1]).fold(0.0, f32::max);
    // `Shot::figure` documents 1.8 m. The tolerance is about one of the figure's voxels.
    assert!((top - 1.8).abs() < 0.03, "{top}");
    let scene = create_box_scene(Group::Walls, false);
    let camera = Camera::new(Vec3::new(-3.4, -0.4, -3.4), Vec3::new(0.0, -0.6, 0.0)).unwrap();
    let shot = Shot { figure: true, look: Look::Clay, ..scene.shot(View::Inside, Some(camera)).unwrap() };
    // The floor is at y = -2. The tolerance is half an occupancy cell.
    assert!((shot.lighting.figure.unwrap().foot_position.y + 2.0).abs() < 0.13);
    let red =
        |shot: &Shot| compute_pixel_fraction(&render_image(&scene, shot), |[red, green, _]| red > green + 30);
    assert!(red(&shot) > 0.001 && red(&Shot { figure: false, ..shot }) == 0.0);
}

#[test]
fn distant_seam_renders_equally_from_both_regions() {
    let create_region_recipe = |region| Recipe {
        boundary: Boundary::Endless,
        size: [24.0, 14.0, 22.0],
        region,
        ..create_small_recipe()
    };
    let [west, east] = [4200, 4201].map(|x| generate_cave(&create_region_recipe([x, -7000, 4500])).scene);
    let region_offset = Vec3::X * 24.0;
    let seam =
        west.cave().plan().seams.iter().find(|seam| seam.outward.x == 1).unwrap().cell.as_vec3() * 0.25;
    let camera = Camera::new(seam - Vec3::X, seam + Vec3::new(1.0, -0.5, 0.7)).unwrap();
    let combined_scene = west.with_neighbors([&east]);
    let shot = combined_scene.shot(View::Inside, Some(camera)).unwrap();
    let picture = render_image(&combined_scene, &shot);
    let difference = compute_difference(
        &picture,
        &render_image(&east.with_neighbors([&west]), &shot.translate(-region_offset)),
    );
    assert!(difference < 0.01, "{difference}");
    assert!(compute_difference(&picture, &render_image(&west, &shot)) > 0.3);

    // The region's width is not a multiple of the texture's size.
    let directory = tempfile::tempdir().unwrap();
    let walls_color_map = appearance::write_map(directory.path(), "ramp", |x, y| [x as u8, y as u8, 90]);
    let appearance = Appearance { walls_color_map, texture_size: 1.7, ..Appearance::default() };
    let difference = compute_difference(
        &render_image(&combined_scene.with_appearance(&appearance).unwrap(), &shot),
        &render_image(
            &east.with_neighbors([&west]).with_appearance(&appearance).unwrap(),
            &shot.translate(-region_offset),
        ),
    );
    assert!(difference < 0.01, "{difference}");
}

#[test]
fn culling_changes_no_pixel() {
    let scene = &SMALL_CAVE.scene;
    let mut unculled = scene.clone().with_field(SMALL_CAVE.field.clone());
    for mesh in [&mut unculled.rock_mesh].into_iter().chain(&mut unculled.decor).chain(&mut unculled.water) {
        *mesh = CullableMesh::without_culling(mesh.mesh.clone());
    }
    let close = Camera::new(Vec3::new(3.0, 12.0, 2.0), Vec3::new(3.0, 0.0, 2.0)).unwrap();
    let inside_views = scene.viewpoints(3).unwrap().into_iter().map(|camera| (View::Inside, Some(camera)));
    for (view, camera) in inside_views.chain([(View::Cutaway, None), (View::Plan, Some(close))]) {
        let shot = scene.shot(view, camera).unwrap();
        assert_eq!(
            compute_difference(&render_image(scene, &shot), &render_image(&unculled, &shot)),
            0.0,
            "{view:?}"
        );
    }
}

#[test]
fn survey_views_match_scale_bar_and_contain_all_stations() {
    let scene = &SMALL_CAVE.scene;
    for view in [View::Plan, View::Profile] {
        let shot = scene.shot(view, None).unwrap();
        let picture = RENDERER.lock().unwrap().picture(scene, &shot, [640, 360], 1).unwrap();
        let [right, up, _] = shot.camera.axes();
        let scale = 180.0 / (shot.camera.target_distance() * shot.camera.tan_half_fov());
        let background = picture.get_pixel(2, 2);
        for station in &scene.cave().plan().stations {
            let offset = (station.position - shot.camera.target) * scale;
            let pixel =
                picture.get_pixel((320.0 + offset.dot(right)) as u32, (180.0 - offset.dot(up)) as u32);
            assert!(pixel[2].abs_diff(background[2]) > 6, "{view:?}: no cave at {}", station.position);
        }
        let bar = (0..200).filter(|&x| picture.get_pixel(x, 344)[0] < 150).count() as f32;
        let metres = round_down_length(MAX_SCALE_BAR_FRACTION * 640.0 / scale);
        assert!((bar - metres * scale).abs() < 3.0, "{view:?}: {bar} pixels for {metres} m at {scale}");
    }
}

#[test]
fn slice_color_matches_field_sign() {
    let field = &SMALL_CAVE.field;
    let scene = SMALL_CAVE.scene.clone().with_field(field.clone());
    for axis in [Axis::X, Axis::Y, Axis::Z] {
        let shot = scene.shot(View::Slice, Some(scene.slice_camera(axis, None))).unwrap();
        let picture = RENDERER.lock().unwrap().picture(&scene, &shot, [480, 270], 1).unwrap();
        let [right, up, _] = shot.camera.axes();
        // The scale bar and the north arrow lie outside these columns.
        let mut air_pixel_count = 0;
        for (x, y, pixel) in picture.enumerate_pixels().filter(|(x, _, _)| (160..420).contains(x)) {
            let offset = (right * (x as f32 - 239.5) - up * (y as f32 - 134.5))
                * shot.camera.target_distance()
                * shot.camera.tan_half_fov()
                / 135.0;
            let distance = field.distance((shot.camera.target + offset).into());
            assert!(
                distance.abs() < 0.6 || (pixel[2] > pixel[0]) == (distance < 0.0),
                "{axis:?} at {x}, {y}"
            );
            air_pixel_count += usize::from(distance < -0.6);
        }
        assert!(air_pixel_count > 10, "{axis:?}");
    }
}

#[test]
fn overlays_are_visible_and_effect_requires_displacement() {
    let TestCave { scene, field: same_field } = &*SMALL_CAVE;
    let baseline = Shot { look: Look::Clay, ..scene.shot(View::Cutaway, None).unwrap() };
    for overlay in [Overlay::Network, Overlay::Flow].into_iter().chain(Overlay::POPULATION_OVERLAYS) {
        assert!(
            compute_difference(
                &render_image(scene, &baseline),
                &render_image(scene, &Shot { overlay, ..baseline })
            ) > 0.01,
            "{overlay:?}"
        );
    }
    let field_without_relief =
        generate_cave(&Scene::recipe_without(&create_small_recipe(), "relief").unwrap()).field;
    let measure_erosion_fraction = |field: &Field| {
        let picture = render_image(
            &scene.clone().with_effect(field).unwrap(),
            &Shot { overlay: Overlay::Effect, ..baseline },
        );
        compute_pixel_fraction(&picture, |[red, _, blue]| red > blue + 60)
    };
    assert!(
        measure_erosion_fraction(&field_without_relief) > 0.02
            && measure_erosion_fraction(same_field) < 0.002,
        "{} {}",
        measure_erosion_fraction(&field_without_relief),
        measure_erosion_fraction(same_field)
    );
}

#[test]
fn contact_table_aligns_with_bed_profile() {
    let blueprint = SMALL_CAVE.scene.cave().blueprint();
    let entries = build_contact_table(blueprint).into_iter().zip(&blueprint.inputs.strata.profile);
    let weak: Vec<f32> = entries
        .filter(|(contact, _)| contact.x.abs() < 0.02 && contact.y > 0.6)
        .map(|(_, bed)| bed.x)
        .collect();
    // Regression range.
    assert!(weak.len() > 10 && weak.iter().all(|&notch| notch > 0.3), "{weak:?}");
}

#[test]
fn invalid_shots_report_the_parameter() {
    let scene = &SMALL_CAVE.scene;
    let mut renderer = Renderer::new(&GPU).unwrap();
    let valid = scene.shot(View::Plan, None).unwrap();
    let with_position = |position: Vec3| Shot { camera: Camera { position, ..valid.camera }, ..valid };
    for (shot, size, samples, expected) in [
        (valid, [0, 90], 1, "`size`"),
        (valid, [160, MAX_SIDE + 1], 1, "`size`"),
        (valid, SIZE, 0, "`samples`"),
        (with_position(Vec3::NAN), SIZE, 1, "`camera`"),
        (with_position(valid.camera.target), SIZE, 1, "`target`"),
        (Shot { exposure: f32::NAN, ..valid }, SIZE, 1, "`exposure`"),
        (Shot { view: View::Slice, ..valid }, SIZE, 1, "with_field"),
        (Shot { overlay: Overlay::Effect, ..valid }, SIZE, 1, "with_effect"),
    ] {
        let error = renderer.picture(scene, &shot, size, samples).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    assert_eq!(renderer.picture(scene, &valid, SIZE, 2).unwrap(), render_image(scene, &valid));
    assert!(Sheet::new(MAX_TILES + 1, SIZE).is_err() && Sheet::new(MAX_TILES, [MAX_SIDE; 2]).is_err());
}
