//! Renders the images of `docs/geology.md`: the five styles, and each process off and on from the same camera.
//! It also renders the palettes of `docs/appearance.md`.
//!
//! `cargo run --release --example gallery [styles] [palettes] [PROCESS...]`

use image::{DynamicImage, GenericImage, RgbaImage, codecs::jpeg::JpegEncoder};
use speleo::{
    Backend, Cave, Field, Generator, Group, Preset, Recipe,
    glam::Vec3,
    recipe::{PaletteName, Parameter, Style, Value},
    render::{Camera, Look, Renderer, Scene, Sheet, View},
};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const SEED: u32 = 3;
const TILE_SIZE: [u32; 2] = [400, 250];
const JPEG_QUALITY: u8 = 80;
/// In degrees.
const FIELD_OF_VIEW: f32 = 72.0;

// The camera search. Lengths are in metres.
/// Displaced points within this distance of a candidate target are its subject.
const SUBJECT_RADIUS: f32 = 2.2;
const MIN_DISPLACEMENT: f32 = 0.03;
const MAX_POINT_COUNT: usize = 4000;
const MAX_TARGET_COUNT: usize = 150;
const CAMERA_DISTANCE_RANGE: std::ops::Range<f32> = 3.0..6.0;
const MIN_CAMERA_CLEARANCE: f32 = 0.3;
const MIN_PASSAGE_RADIUS: f32 = 0.9;
const MAX_PITCH_SINE: f32 = 0.8;
/// The camera is raised above its station by this fraction of the headroom, which is capped at [`MAX_HEADROOM`].
const CAMERA_HEIGHT_FRACTION: f32 = 0.3;
const MAX_HEADROOM: f32 = 2.0;

/// A surface point that a process displaced.
struct DisplacedPoint {
    position: Vec3,
    normal: Vec3,
    displacement: f32,
}

/// The recipe keys and values that make the effect of `process` visible.
fn get_overrides(process: &str) -> &'static [(&'static str, &'static str)] {
    match process {
        "microstructure" => &[("rock", "wormhole")],
        "armoring" => &[("condensation.strength", "1"), ("seed", "4")],
        "lithology" | "bedding" => &[("style", "vertical")],
        "undercut" => &[("style", "labyrinth"), ("layout.meander", "1.6"), ("layout.passage_size", "1.5")],
        "incision" => &[("style", "tunnels"), ("layout.passage_size", "1.3")],
        "mass_transfer" => &[
            ("relief.strength", "1"),
            ("rock", "microporous"),
            ("microstructure.strength", "1"),
            ("lithology.strength", "1"),
        ],
        "scallops" => &[("scallops.history", "0")],
        "block_scour" => &[("breakdown.strength", "1"), ("breakdown.count", "12")],
        "paragenesis" => &[("sediment.strength", "1"), ("hydrology.sediment_load", "0.8")],
        "water" => {
            &[("incision.strength", "0.5"), ("constriction.strength", "1"), ("wetness.strength", "0.8")]
        }
        "rimstone" => &[("flowstone.strength", "1"), ("water.strength", "1")],
        "biogenic" => &[("scallops.strength", "1")],
        "retreat" => &[
            ("relief.strength", "0"),
            ("plucking.strength", "1"),
            ("plucking.block_size", "1.6"),
            ("facets.strength", "1"),
            ("hydrology.transverse_transport", "1"),
            ("retreat.iterations", "8"),
            ("retreat.curvature", "1"),
            ("retreat.slope_reactivity", "1"),
            ("retreat.patchiness", "0"),
            ("retreat.reactivity", "0"),
        ],
        _ => &[],
    }
}

fn main() -> Result {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let is_requested = |name: &str| arguments.is_empty() || arguments.iter().any(|argument| argument == name);
    let mut generator = Generator::new(Backend::Gpu)?;
    let mut renderer = Renderer::new(generator.gpu().ok_or("no adapter")?)?;
    if is_requested("styles") {
        render_styles(&mut generator, &mut renderer)?;
    }
    if is_requested("palettes") {
        render_palettes(&mut generator, &mut renderer)?;
    }
    for strength in list_strength_parameters() {
        let process = strength.key.trim_end_matches(".strength");
        // Detachment only removes artefacts, so it has no image.
        if process != "detachment" && is_requested(process) {
            render_process(&mut generator, &mut renderer, process, strength)?;
        }
    }
    Ok(())
}

fn list_strength_parameters() -> impl Iterator<Item = &'static Parameter> {
    Parameter::all().filter(|parameter| parameter.name() == "strength")
}

fn save_jpeg(image: &RgbaImage, name: &str) -> Result {
    let path = format!("{}/docs/images/{name}.jpg", env!("CARGO_MANIFEST_DIR"));
    let encoder = JpegEncoder::new_with_quality(std::fs::File::create(&path)?, JPEG_QUALITY);
    DynamicImage::from(image.clone()).to_rgb8().write_with_encoder(encoder)?;
    println!("{path}");
    Ok(())
}

/// One column per style, with the plan view above the profile.
fn render_styles(generator: &mut Generator, renderer: &mut Renderer) -> Result {
    const COLUMN_WIDTH: u32 = 360;
    const PLAN_VIEW_HEIGHT: u32 = 300;
    const PROFILE_HEIGHT: u32 = 150;
    let mut image = RgbaImage::new(COLUMN_WIDTH * Style::ALL.len() as u32, PLAN_VIEW_HEIGHT + PROFILE_HEIGHT);
    for (column, &style) in Style::ALL.iter().enumerate() {
        let mut recipe = Recipe::preset(Preset::Game);
        recipe.seed = SEED;
        recipe.style = style;
        let scene = Scene::new(&generator.generate(&recipe)?)?;
        for (view, top, height) in
            [(View::Plan, 0, PLAN_VIEW_HEIGHT), (View::Profile, PLAN_VIEW_HEIGHT, PROFILE_HEIGHT)]
        {
            let tile = renderer.picture(&scene, &scene.shot(view, None)?, [COLUMN_WIDTH, height], 8)?;
            image.copy_from(&tile, column as u32 * COLUMN_WIDTH, top)?;
        }
    }
    save_jpeg(&image, "styles")
}

/// One column per palette, from the same camera.
fn render_palettes(generator: &mut Generator, renderer: &mut Renderer) -> Result {
    const COLUMN_SIZE: [u32; 2] = [300, 340];
    let [width, height] = COLUMN_SIZE;
    let mut recipe = Recipe::default();
    recipe.seed = SEED;
    let scene = Scene::new(&generator.generate(&recipe)?)?;
    let shot = scene.shot(View::Inside, None)?;
    let mut image = RgbaImage::new(width * PaletteName::ALL.len() as u32, height);
    for (column, &palette) in (0..).zip(PaletteName::ALL) {
        recipe.appearance.palette = palette;
        let tile = renderer.picture(&scene.with_appearance(&recipe.appearance)?, &shot, COLUMN_SIZE, 8)?;
        image.copy_from(&tile, column * width, 0)?;
    }
    save_jpeg(&image, "palettes")
}

/// `process` at a `strength` of 0 on the left, and of 1 on the right.
fn render_process(
    generator: &mut Generator,
    renderer: &mut Renderer,
    process: &str,
    strength: &Parameter,
) -> Result {
    let mut recipe = Recipe::default();
    for parameter in list_strength_parameters() {
        parameter.set(&mut recipe, Value::Number(0.0))?;
    }
    recipe.seed = SEED;
    recipe.relief.strength = 0.4;
    for (key, value) in get_overrides(process) {
        recipe.set(key, value)?;
    }
    strength.set(&mut recipe, Value::Number(0.0))?;
    let cave_off = generator.generate(&recipe)?;
    let field_off = generator.field()?;
    strength.set(&mut recipe, Value::Number(1.0))?;
    let cave_on = generator.generate(&recipe)?;
    let camera = find_camera(&cave_on, process, &field_off, &generator.field()?)?;

    let mut sheet = Sheet::new(2, TILE_SIZE)?;
    for cave in [&cave_off, &cave_on] {
        let scene = Scene::new(cave)?;
        let mut shot = scene.shot(View::Inside, Some(camera))?;
        if !matches!(process, "wetness" | "water" | "rimstone") {
            shot.look = Look::Clay;
            shot.exposure = 0.6;
        }
        sheet.add(&renderer.picture(&scene, &shot, TILE_SIZE, 4)?);
    }
    save_jpeg(sheet.image(), &format!("geology/{process}"))
}

/// At most [`MAX_POINT_COUNT`] vertices of `cave` that are off the surface of `field_off`.
fn sample_displaced_points(cave: &Cave, process: &str, field_off: &Field) -> Result<Vec<DisplacedPoint>> {
    // The first three displace little or no rock, so every vertex of their geometry counts.
    let (mesh, min_displacement) = match process {
        "water" => (cave.water()?, 1.0),
        "wetness" => (cave.mesh()?, 1.0),
        "curtains" => (cave.decor()?, 1.0),
        _ => (cave.mesh()?, 0.0),
    };
    let triangles = match process {
        "wetness" => mesh.group(Group::WetWalls),
        "breakdown" => mesh.group(Group::Breakdown),
        _ => &mesh.triangles,
    };
    let points: Vec<DisplacedPoint> = triangles
        .iter()
        .map(|triangle| &mesh.vertices[triangle[0] as usize])
        .map(|vertex| DisplacedPoint {
            position: vertex.position.into(),
            normal: vertex.normal.into(),
            displacement: field_off.distance(vertex.position).abs().max(min_displacement),
        })
        .filter(|point| point.displacement > MIN_DISPLACEMENT)
        .collect();
    let stride = points.len() / MAX_POINT_COUNT + 1;
    Ok(points.into_iter().step_by(stride).collect())
}

/// Samples the segment at fixed steps, and stops short of `point`, which is on the wall.
fn has_line_of_sight(field: &Field, eye: Vec3, point: Vec3) -> bool {
    const STEP_COUNT: u32 = 25;
    (0..STEP_COUNT - 1)
        .all(|step| field.distance(eye.lerp(point, step as f32 / STEP_COUNT as f32).into()) < 0.0)
}

/// The camera at a station that maximises the visible displacement, weighted by the cosine of the viewing angle.
fn find_camera(cave: &Cave, process: &str, field_off: &Field, field_on: &Field) -> Result<Camera> {
    let points = sample_displaced_points(cave, process, field_off)?;
    let mut best_score = 0.0;
    let mut best_view = None;
    for target in points.iter().step_by(points.len() / MAX_TARGET_COUNT + 1) {
        let subject: Vec<_> =
            points.iter().filter(|point| point.position.distance(target.position) < SUBJECT_RADIUS).collect();
        let centroid = subject.iter().map(|point| point.position).sum::<Vec3>() / subject.len() as f32;
        for station in &cave.plan().stations {
            let headroom = (station.height - station.floor).min(MAX_HEADROOM);
            let eye = station.position + Vec3::Y * CAMERA_HEIGHT_FRACTION * headroom;
            let is_usable = CAMERA_DISTANCE_RANGE.contains(&eye.distance(centroid))
                && field_off.distance(eye.into()) < -MIN_CAMERA_CLEARANCE
                && station.radius() > MIN_PASSAGE_RADIUS
                && (eye - centroid).normalize().y.abs() < MAX_PITCH_SINE;
            if !is_usable {
                continue;
            }
            let score: f32 = subject
                .iter()
                .filter(|point| has_line_of_sight(field_on, eye, point.position))
                .map(|point| {
                    point.displacement * point.normal.dot((eye - point.position).normalize()).max(0.0)
                })
                .sum();
            if score > best_score {
                best_score = score;
                best_view = Some((eye, centroid));
            }
        }
    }
    let (eye, target) =
        best_view.ok_or_else(|| format!("the effect of `{process}` is visible from no station"))?;
    let mut camera = Camera::new(eye, target)?;
    camera.field_of_view = FIELD_OF_VIEW;
    Ok(camera)
}
