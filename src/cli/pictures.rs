//! PNG output of a cave: a single image, or a contact sheet of several cameras or seeds.

use std::ops::Range;

use clap::{Args, builder::RangedI64ValueParser};
use indicatif::ProgressBar;
use speleo::{
    Cave, Error, Generator, Recipe, Result,
    formats::{Format, Output},
    glam::Vec3,
    gpu::Gpu,
    render::{Axis, Camera, Look, MAX_TILES, Overlay, Renderer, Scene, Sheet, View, check_picture},
};

use super::parsers::{parse_exposure, parse_image_size, parse_point, parse_seed_range, parse_slice_plane};

/// The default sizes of a single image and of each image of a sheet, in pixels.
const DEFAULT_IMAGE_SIZE: [u32; 2] = [1280, 720];
const DEFAULT_SHEET_TILE_SIZE: [u32; 2] = [480, 270];

#[derive(Args)]
#[command(next_help_heading = "Pictures (.png)")]
pub struct PictureArguments {
    /// The image size in pixels, 16 to 4096 per side [default: 1280x720, or 480x270 for each picture of a sheet]
    #[arg(long, value_name = "WxH", value_parser = parse_image_size)]
    size: Option<[u32; 2]>,
    /// The type of view.
    #[arg(long, default_value = "inside", ignore_case = true)]
    view: View,
    /// The lighting and material of the rock.
    #[arg(long, default_value = "photo", ignore_case = true)]
    look: Look,
    /// The data drawn over the rock.
    #[arg(long, default_value = "none", ignore_case = true)]
    overlay: Overlay,
    /// Colour the walls by the displacement that one process caused.
    #[arg(long, value_name = "PROCESS", conflicts_with = "overlay")]
    effect: Option<String>,
    /// The camera position, in metres [default: automatic]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_point, allow_hyphen_values = true, requires = "target")]
    camera: Option<Vec3>,
    /// The point that the camera looks at.
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_point, allow_hyphen_values = true, requires = "camera")]
    target: Option<Vec3>,
    /// The vertical field of view, 10 to 120 [default: 62 inside]
    #[arg(long, value_name = "DEGREES")]
    fov: Option<f32>,
    /// Use the Nth best interior camera instead of the first.
    #[arg(long, value_name = "N", value_parser = create_rank_parser(), conflicts_with_all = ["camera", "view", "slice"])]
    viewpoint: Option<u32>,
    /// Make a sheet of the N best interior cameras.
    #[arg(long, value_name = "N", value_parser = create_rank_parser(), conflicts_with_all = ["camera", "view", "slice", "viewpoint"])]
    cameras: Option<u32>,
    /// Make a sheet of the seeds from A up to, but not including, B. A sheet has at most 64 pictures.
    #[arg(long, value_name = "A..B", value_parser = parse_seed_range, conflicts_with = "seed")]
    seeds: Option<Range<u32>>,
    /// Show the field on a plane, such as y=-2.5.
    #[arg(long, value_name = "AXIS=METRES", value_parser = parse_slice_plane, conflicts_with_all = ["camera", "view"])]
    slice: Option<(Axis, f32)>,
    /// Add a figure 1.8 m tall to the interior view, for scale.
    #[arg(long)]
    figure: bool,
    /// Exposure compensation in stops, -4 to 4.
    #[arg(long, value_name = "STOPS", default_value_t = 0.0, allow_negative_numbers = true, value_parser = parse_exposure)]
    exposure: f32,
    /// Samples per pixel, 1 to 64.
    #[arg(long, value_name = "N", default_value_t = 4)]
    samples: u32,
}

/// Accepts a camera rank or count, from 1 to the capacity of a sheet.
fn create_rank_parser() -> RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..=MAX_TILES as i64)
}

impl PictureArguments {
    /// `--slice` implies the slice view.
    fn resolve_view(&self) -> View {
        if self.slice.is_some() { View::Slice } else { self.view }
    }

    fn apply_field_of_view(&self, mut camera: Camera) -> Camera {
        camera.field_of_view = self.fov.unwrap_or(camera.field_of_view);
        camera
    }
}

/// Fails if `--seeds` is given and an output is not a PNG: only a contact sheet can hold several seeds.
pub fn check_seed_outputs(seeds: Option<&Range<u32>>, outputs: &[Output]) -> Result<()> {
    let is_png_only = !outputs.is_empty() && outputs.iter().all(|output| output.format() == Format::Png);
    match seeds {
        Some(seeds) if !is_png_only => Err(Error::InvalidValue {
            key: "--seeds".into(),
            value: format!("{seeds:?}"),
            allowed: "omitted unless every output is a .png".into(),
        }),
        _ => Ok(()),
    }
}

/// The requested images, validated before generation, and the sheet that they are rendered into.
pub struct RenderBatch<'a> {
    arguments: &'a PictureArguments,
    /// From `--camera` and `--target`.
    explicit_camera: Option<Camera>,
    /// The size of each image, in pixels.
    image_size: [u32; 2],
    sheet: Sheet,
    /// The exterior camera of a sheet of seeds, which frames the first one's box. Sharing it gives them one scale.
    box_camera: Option<Camera>,
}

impl<'a> RenderBatch<'a> {
    pub fn new(arguments: &'a PictureArguments, recipe: &Recipe, outputs: &[Output]) -> Result<Self> {
        check_seed_outputs(arguments.seeds.as_ref(), outputs)?;
        if let Some(process) = &arguments.effect {
            // Validates the process name.
            Scene::recipe_without(recipe, process)?;
        }
        let explicit_camera = arguments
            .camera
            .zip(arguments.target)
            .map(|(position, target)| Camera::new(position, target))
            .transpose()?;
        // Validates `--fov` on an arbitrary camera.
        arguments.apply_field_of_view(Camera::new(Vec3::ZERO, Vec3::X)?).validate()?;
        let seed_count = arguments.seeds.as_ref().map_or(1, Range::len);
        let image_count = seed_count.saturating_mul(arguments.cameras.unwrap_or(1) as usize);
        let default_size = if image_count > 1 { DEFAULT_SHEET_TILE_SIZE } else { DEFAULT_IMAGE_SIZE };
        let image_size = arguments.size.unwrap_or(default_size);
        check_picture(image_size, arguments.samples)?;
        Ok(Self {
            arguments,
            explicit_camera,
            image_size,
            sheet: Sheet::new(image_count, image_size)?,
            box_camera: None,
        })
    }

    /// Returns `recipe` with the first seed of `--seeds`, if that is given.
    pub fn apply_first_seed(&self, mut recipe: Recipe) -> Recipe {
        recipe.seed = self.arguments.seeds.as_ref().map_or(recipe.seed, |seeds| seeds.start);
        recipe
    }

    /// Renders `first_cave`, which must be the latest output of `generator`, and then each remaining seed.
    pub fn render_sheet(
        mut self,
        gpu: &Gpu,
        generator: &mut Generator,
        first_cave: &Cave,
        progress: &ProgressBar,
    ) -> Result<Sheet> {
        let mut renderer = Renderer::new(gpu)?;
        let first_scene = self.create_scene(gpu, generator, first_cave)?;
        self.box_camera =
            first_scene.frame_box(self.arguments.resolve_view()).filter(|_| self.arguments.seeds.is_some());
        self.render_scene(&mut renderer, &first_scene)?;
        drop(first_scene);
        let mut recipe = first_cave.recipe().clone();
        for seed in self.arguments.seeds.clone().into_iter().flatten().skip(1) {
            progress.set_message(format!("seed {seed}"));
            recipe.seed = seed;
            let cave = generator.generate(&recipe)?;
            self.render_scene(&mut renderer, &self.create_scene(gpu, generator, &cave)?)?;
        }
        Ok(self.sheet)
    }

    /// `--slice` needs the field of `cave`. `--effect` needs the field generated without that process.
    fn create_scene(&self, gpu: &Gpu, generator: &mut Generator, cave: &Cave) -> Result<Scene> {
        let scene = Scene::on(gpu, cave)?;
        if self.arguments.resolve_view() == View::Slice {
            return Ok(scene.with_field(generator.field()?));
        }
        let Some(process) = &self.arguments.effect else { return Ok(scene) };
        generator.generate(&Scene::recipe_without(cave.recipe(), process)?)?;
        scene.with_effect(&generator.field()?)
    }

    fn select_cameras(&self, scene: &Scene) -> Result<Vec<Camera>> {
        let arguments = self.arguments;
        Ok(match (self.explicit_camera, arguments.slice, arguments.resolve_view()) {
            (Some(camera), ..) => vec![camera],
            (_, Some((axis, offset)), _) => vec![scene.slice_camera(axis, Some(offset))],
            (.., View::Inside) => {
                let ranked =
                    scene.viewpoints(arguments.cameras.or(arguments.viewpoint).unwrap_or(1) as usize)?;
                ranked.into_iter().skip(arguments.viewpoint.unwrap_or(1) as usize - 1).collect()
            }
            (.., view) => match self.box_camera {
                Some(camera) => vec![camera],
                None => vec![scene.shot(view, None)?.camera],
            },
        })
    }

    /// Adds one image to the sheet for each selected camera, labelled with its seed or camera rank.
    fn render_scene(&mut self, renderer: &mut Renderer, scene: &Scene) -> Result<()> {
        let arguments = self.arguments;
        let seed_label = arguments.seeds.is_some().then(|| scene.cave().recipe().seed);
        for (camera, rank) in self.select_cameras(scene)?.into_iter().zip(1..) {
            let mut shot =
                scene.shot(arguments.resolve_view(), Some(arguments.apply_field_of_view(camera)))?;
            shot.look = arguments.look;
            shot.figure = arguments.figure;
            shot.exposure = arguments.exposure;
            shot.overlay = if arguments.effect.is_some() { Overlay::Effect } else { arguments.overlay };
            shot.label = seed_label.or(arguments.cameras.map(|_| rank));
            self.sheet.add(&renderer.picture(scene, &shot, self.image_size, arguments.samples)?);
        }
        Ok(())
    }
}
