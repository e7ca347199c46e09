//! The blending of materials, the keys of `[appearance]` and the user's textures.

use std::path::{Path, PathBuf};

use bytemuck::Zeroable;
use image::{Rgb, RgbImage};

use super::*;
use crate::{
    Mesh, Vertex,
    gpu::GpuMesh,
    recipe::{Kind, PaletteName, Parameter, Stage, Value},
};

static BOX_SCENE: LazyLock<Scene> = LazyLock::new(|| create_box_scene(Group::Walls, false));

fn upload_mesh(mesh: &Mesh) -> CullableMesh {
    CullableMesh::from_mesh(GpuMesh::upload(&GPU, mesh).unwrap())
}

/// The box, with the vertex weights that `get_weights` returns for each position, and all triangles in `group`.
fn create_weighted_scene(group: Group, get_weights: impl Fn(Vec3) -> [u8; 4]) -> Scene {
    let mut mesh = BOX_SCENE.cave().mesh().unwrap().clone();
    for vertex in &mut mesh.vertices {
        vertex.weights = get_weights(vertex.position.into());
    }
    mesh.groups = Group::ALL.map(|other| 0..if other == group { mesh.triangles.len() } else { 0 });
    let mut scene = BOX_SCENE.clone();
    scene.rock_mesh = upload_mesh(&mesh);
    (scene.decor, scene.water) = (None, None);
    scene
}

/// Five stripes along x, one for each group.
fn get_stripe_weights(position: Vec3) -> [u8; 4] {
    Vertex::encode_weights(Group::ALL[((position.z / 1.3 + 2.5) as usize).min(4)])
}

/// Sees the wall at x = 4 and the floor below it.
fn create_wide_shot() -> Shot {
    let camera = Camera::new(Vec3::X * -0.5, Vec3::new(4.0, -1.0, 0.0)).unwrap();
    BOX_SCENE.shot(View::Inside, Some(camera)).unwrap()
}

/// Sees only the wall at x = 4, with the lights at `light_position`.
fn create_wall_shot(light_position: Vec3) -> Shot {
    let camera = Camera::new(Vec3::X * 2.0, Vec3::X * 4.0).unwrap();
    Shot {
        lighting: LightingSetup::from_placement(LightPlacement { position: light_position, clearance: 2.0 }),
        ..BOX_SCENE.shot(View::Inside, Some(camera)).unwrap()
    }
}

fn compute_mean_difference(a: &RgbaImage, b: &RgbaImage) -> f32 {
    a.iter().zip(b.iter()).map(|(&a, &b)| f32::from(a.abs_diff(b))).sum::<f32>() / a.len() as f32
}

pub(super) fn write_map(directory: &Path, name: &str, get_texel: impl Fn(u32, u32) -> [u8; 3]) -> PathBuf {
    let path = directory.join(format!("{name}.png"));
    RgbImage::from_fn(256, 200, |x, y| Rgb(get_texel(x, y))).save(&path).unwrap();
    path
}

#[test]
fn the_picture_does_not_depend_on_the_group_of_a_triangle() {
    let pictures = Group::ALL
        .map(|group| render_image(&create_weighted_scene(group, get_stripe_weights), &create_wide_shot()));
    assert!(pictures.iter().all(|picture| *picture == pictures[0]));
}

#[test]
fn materials_change_gradually_with_their_weights() {
    let shot = create_wall_shot(Vec3::Y);
    for channel in 0..4 {
        let pictures = Vec::from_iter((0..=u8::MAX).step_by(15).map(|weight| {
            let weights = std::array::from_fn(|index| if index == channel { weight } else { 0 });
            render_image(&create_weighted_scene(Group::Walls, |_| weights), &shot)
        }));
        let total = compute_mean_difference(&pictures[0], &pictures[pictures.len() - 1]);
        let steps = pictures.array_windows().map(|[a, b]| compute_mean_difference(a, b) / total);
        let max_step = steps.fold(0.0, f32::max);
        // Regression ranges. A hard border would make the whole change in one of the 17 steps.
        assert!(total > 3.0 && max_step < 0.35, "weight {channel}: {max_step} of {total}");
    }
}

#[test]
fn every_appearance_key_changes_the_picture() {
    let directory = tempfile::tempdir().unwrap();
    let map = write_map(directory.path(), "map", |x, _| [x as u8, 30, 200]);
    let mut scene = create_weighted_scene(Group::Walls, get_stripe_weights);
    let corners = [[2.0, -4.0], [2.0, 4.0], [2.6, 0.0]].map(|[x, z]| [x, -1.6, z]);
    let vertices = corners.map(|position| Vertex { position, normal: [0.0, 1.0, 0.0], ..Vertex::zeroed() });
    scene.water = Some(upload_mesh(&Mesh::from_groups(&vertices, [&[[0, 1, 2]], &[], &[], &[], &[]])));
    let shot = create_wide_shot();
    let render_recipe =
        |recipe: &Recipe| render_image(&scene.with_appearance(&recipe.appearance).unwrap(), &shot);
    let default_picture = render_recipe(&Recipe::default());
    for parameter in Parameter::all().filter(|parameter| parameter.key.starts_with("appearance.")) {
        let mut recipe = Recipe::default();
        let mut baseline = default_picture.clone();
        let value = match parameter.kind {
            Kind::Choice(names) => Value::Choice(names.len() - 1),
            Kind::Color => Value::Color(Some([200, 0, 255])),
            Kind::Override { .. } => Value::Override(Some(0.5)),
            Kind::File => Value::File(map.clone()),
            _ => {
                recipe.appearance.walls_color_map = map.clone();
                baseline = render_recipe(&recipe);
                Value::Number(0.7)
            }
        };
        parameter.set(&mut recipe, value).unwrap();
        assert_eq!(Recipe::default().first_change(&recipe), Some(Stage::Appearance));
        let difference = compute_difference(&render_recipe(&recipe), &baseline);
        assert!(difference > 0.0, "{}", parameter.key);
    }
}

#[test]
fn palettes_are_distinct_and_do_not_change_the_mesh() {
    let pictures = Vec::from_iter(PaletteName::ALL.iter().map(|&palette| {
        let appearance = Appearance { palette, ..Appearance::default() };
        render_image(&BOX_SCENE.with_appearance(&appearance).unwrap(), &create_wide_shot())
    }));
    for (index, picture) in pictures.iter().enumerate() {
        assert!(pictures[..index].iter().all(|other| compute_difference(picture, other) > 0.5), "{index}");
    }
    let mut recipe = create_small_recipe();
    recipe.set("appearance.palette", "ice").unwrap();
    let scene = generate_cave(&recipe).scene;
    assert!(scene.cave().mesh().unwrap() == SMALL_CAVE.scene.cave().mesh().unwrap());
    let shot = scene.shot(View::Inside, None).unwrap();
    let restyled_scene = SMALL_CAVE.scene.with_appearance(&recipe.appearance).unwrap();
    assert!(render_image(&scene, &shot) == render_image(&restyled_scene, &shot));
}

#[test]
fn automatic_exposure_keeps_white_rock_brighter_than_black_rock() {
    let [black, white] = [40, 230].map(|level| {
        let appearance = Appearance { walls_color: Some([level; 3]), ..Appearance::default() };
        let picture =
            render_image(&BOX_SCENE.with_appearance(&appearance).unwrap(), &create_wall_shot(Vec3::Y));
        picture.pixels().map(|pixel| f32::from(pixel[1])).sum::<f32>()
    });
    assert!(white > 1.5 * black, "{white} and {black}");
}

#[test]
fn a_color_map_covers_its_group_and_the_groups_that_inherit_it() {
    let directory = tempfile::tempdir().unwrap();
    let appearance = Appearance {
        walls_color_map: write_map(directory.path(), "green", |_, _| [0, 160, 0]),
        sediment_color_map: write_map(directory.path(), "blue", |_, _| [0, 0, 160]),
        ..Appearance::default()
    };
    let expected_channels = [1, 1, 0, 1, 2];
    for (group, expected_channel) in Group::ALL.into_iter().zip(expected_channels) {
        let scene = create_weighted_scene(group, |_| Vertex::encode_weights(group));
        let picture = render_image(&scene.with_appearance(&appearance).unwrap(), &create_wall_shot(Vec3::Y));
        let fraction = compute_pixel_fraction(&picture, |color| {
            color.iter().all(|&other| other <= color[expected_channel])
        });
        assert!(fraction > 0.95, "{group:?}: {fraction}");
    }
}

#[test]
fn maps_are_upright_and_mipmapped() {
    let directory = tempfile::tempdir().unwrap();
    let scene = create_weighted_scene(Group::Walls, |_| [0; 4]);
    let render_map = |texture_size: f32, get_texel: &dyn Fn(u32, u32) -> [u8; 3], light_position: Vec3| {
        let name = format!("{texture_size}{:?}", get_texel(0, 0));
        let appearance = Appearance {
            walls_color_map: write_map(directory.path(), "grey", |_, _| [128; 3]),
            walls_normal_map: write_map(directory.path(), &name, get_texel),
            walls_roughness: Some(1.0),
            texture_size,
            ..Appearance::default()
        };
        render_image(&scene.with_appearance(&appearance).unwrap(), &create_wall_shot(light_position))
    };
    // A tile starts at y = 0 and z = 0, the centre of the picture. Only the corner of the map that is above and to the
    // right of there is tilted, and it is brighter if it faces the light.
    for (tilt, light_position) in
        [([128, 218, 218], Vec3::new(3.0, 1.8, 1.0)), ([218, 128, 218], Vec3::new(3.0, 0.5, 3.8))]
    {
        let [facing, opposite] = [tilt, [255 - tilt[0], 255 - tilt[1], tilt[2]]].map(|tilt| {
            let get_texel =
                |x: u32, y: u32| if x < 128 && y >= 100 || x + y == 0 { tilt } else { [128, 128, 255] };
            let picture = render_map(16.0, &get_texel, light_position);
            i32::from(picture.get_pixel(110, 20)[1]) - i32::from(picture.get_pixel(50, 20)[1])
        });
        assert!(facing > opposite + 20, "{tilt:?}: {facing} and {opposite}");
    }
    // The stripes are a seventh of a pixel wide.
    let striped = render_map(0.23, &|x, _| [if x % 8 < 4 { 38 } else { 218 }, 128, 218], Vec3::Y);
    let flat = render_map(0.23, &|_, _| [128, 128, 218], Vec3::Y);
    assert_eq!(compute_difference(&striped, &flat), 0.0);
}

#[test]
fn an_invalid_texture_file_is_reported_with_its_key() {
    let directory = tempfile::tempdir().unwrap();
    let valid = std::fs::read(write_map(directory.path(), "valid", |x, y| [x as u8, y as u8, 0])).unwrap();
    std::fs::write(directory.path().join("truncated.png"), &valid[..valid.len() / 2]).unwrap();
    std::fs::write(directory.path().join("text.png"), "not an image").unwrap();
    RgbImage::new(crate::appearance::MAX_TEXTURE_SIDE + 1, 1)
        .save(directory.path().join("wide.png"))
        .unwrap();
    for name in ["missing.png", "truncated.png", "text.png", "wide.png"] {
        let appearance =
            Appearance { sediment_normal_map: directory.path().join(name), ..Appearance::default() };
        let error = BOX_SCENE.with_appearance(&appearance).unwrap_err().to_string();
        assert!(error.contains("appearance.sediment_normal_map") && error.contains(name), "{error}");
    }
}

#[test]
fn area_has_the_material_of_its_overrides_inside_and_of_the_recipe_outside() {
    let blueprint = SMALL_CAVE.scene.cave().blueprint();
    let vertices = &SMALL_CAVE.scene.cave().mesh().unwrap().vertices;
    let surfaces =
        Vec::from_iter(vertices.iter().step_by(7).map(|&vertex| SurfaceSample { vertex, footprint: 0.01 }));
    let evaluate = |text: &str| {
        let Recipe { appearance, areas, joints, .. } = Recipe::from_toml(text).unwrap();
        let blueprint =
            blueprint.with_recipe(Recipe { appearance, areas, joints, ..blueprint.recipe().clone() });
        MaterialSampler::new(&GPU, &blueprint).unwrap().evaluate(&surfaces).unwrap()
    };
    let [outer, inner] = ["", "appearance.palette = 'ice'\njoints.strength = 0"].map(evaluate);
    let actual = evaluate(
        "[[areas]]\nposition = [-50, 0, 0]\nsize = [100, 100, 100]\npalette = 'basalt'\nstrengths.joints = 0
         [[areas]]\nposition = [-50, 0, 0]\nsize = [100, 100, 100]\npalette = 'ice'",
    );
    // The numbers of samples inside and outside, and the number of each that differ from the other side's material.
    let mut counts = [[0; 2]; 2];
    for (index, surface) in surfaces.iter().enumerate() {
        let (side, expected, other) = match surface.vertex.position[0] {
            ..0.0 => (0, &inner, &outer),
            2.0.. => (1, &outer, &inner),
            _ => continue,
        };
        let matches = |samples: &[MaterialSample]| {
            let (a, b) = (actual[index], samples[index]);
            (0..3).all(|channel| a.color[channel].abs_diff(b.color[channel]) <= 1)
                && a.roughness.abs_diff(b.roughness) <= 1
        };
        assert!(matches(expected), "{:?}", surface.vertex.position);
        counts[side] = [counts[side][0] + 1, counts[side][1] + usize::from(!matches(other))];
    }
    assert!(
        counts.iter().all(|&[count, differing_count]| count > 100 && count == differing_count),
        "{counts:?}"
    );
}

#[test]
fn picture_inside_an_area_is_that_of_its_palette() {
    let mut recipe = create_small_recipe();
    recipe.set("areas[0]", "{ size = [200, 200, 200], palette = 'ice' }").unwrap();
    let shot = Shot { camera: SMALL_CAVE.scene.viewpoints(1).unwrap()[0], ..create_wide_shot() };
    let appearance = Appearance { palette: PaletteName::Ice, ..Appearance::default() };
    let expected = render_image(&SMALL_CAVE.scene.with_appearance(&appearance).unwrap(), &shot);
    assert_eq!(compute_difference(&render_image(&generate_cave(&recipe).scene, &shot), &expected), 0.0);
    assert!(compute_difference(&render_image(&SMALL_CAVE.scene, &shot), &expected) > 0.3);
}
