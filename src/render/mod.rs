//! A deferred renderer for windows and images, which draws directly from the generator's buffers.
//!
//! ```
//! use speleo::{Backend, Generator, Preset, Recipe, render::{Look, Renderer, Scene, View}};
//!
//! let cave = Generator::new(Backend::Gpu)?.generate(&Recipe::preset(Preset::Plain))?;
//! let scene = Scene::new(&cave)?;
//! let mut shot = scene.shot(View::Inside, None)?; // or Some(Camera::new(position, target)?)
//! shot.look = Look::Clay;
//! let picture = Renderer::new(scene.gpu())?.picture(&scene, &shot, [160, 90], 1)?;
//! assert_eq!(picture.dimensions(), (160, 90));
//! # Ok::<(), speleo::Error>(())
//! ```
//!
//! The mesh is rasterised into a G-buffer and shaded once per pixel. Each additional sample jitters the pixel, the
//! shadow filter and the ambient occlusion taps, and is averaged with the previous ones.

mod annotations;
mod camera;
mod culling;
mod daylight;
mod draw_list;
mod figure;
mod frame_uniform;
mod ground_lines;
mod lighting_setup;
mod lights;
mod material_buffers;
mod material_sampler;
mod occupancy;
mod picture;
mod pipeline_cache;
mod pipelines;
mod plan_marks;
pub(crate) mod population_overlay;
mod renderer;
mod scene;
mod shader_interface;
mod shadows;
mod shot;
mod slice;
mod stroke_font;
mod targets;
#[cfg(test)]
mod tests;
mod user_textures;
mod viewpoints;

pub use camera::Camera;
pub use image::RgbaImage;
pub use lighting_setup::LightingSetup;
pub(crate) use material_sampler::{MaterialSample, MaterialSampler, SurfaceSample};
pub use picture::{MAX_SAMPLES, MAX_SIDE, MAX_TILES, MIN_SIDE, Sheet, check_picture, write_png};
pub use pipelines::material_wgsl;
pub use renderer::Renderer;
pub use scene::Scene;
pub use shot::{Axis, Look, Overlay, Shot, View};
#[cfg(feature = "viewer")]
pub(crate) use {
    picture::read_picture,
    targets::{RenderTargets, begin_render_pass, create_render_texture},
    user_textures::UserTextures,
};
