//! Generation on a wgpu device that the caller owns, with wgpu's default limits and no features.
//!
//! A [`Pipeline`] holds the compiled shaders and the atlas. A generation is a job: a list of passes
//! that can be recorded a few at a time, and whose [`GpuMesh`] is drawn with no readback. A [`Mesher`] runs only
//! the last part, on any field.
//!
//! ```
//! use speleo::{Blueprint, Preset, Recipe, gpu::{Gpu, Pipeline}};
//!
//! let gpu = Gpu::open()?; // or Gpu::borrow(&device, &queue)
//! let mut pipeline = Pipeline::new(&gpu)?;
//! pipeline.start(Blueprint::new(&Recipe::preset(Preset::Plain))?)?;
//! let cave = loop {
//!     // Once a frame:
//!     let mut encoder = gpu.device.create_command_encoder(&Default::default());
//!     pipeline.record(&mut encoder, 4)?;
//!     gpu.queue.submit([encoder.finish()]);
//!     if let Some(cave) = pipeline.poll()? {
//!         break cave;
//!     }
//! };
//! assert!(cave.gpu_mesh().is_some());
//! # Ok::<(), speleo::Error>(())
//! ```

mod args;
mod command;
mod command_counts;
mod context;
pub(crate) mod device;
mod erosion_group;
mod field_passes;
pub(crate) mod ids;
mod inputs;
mod job;
pub(crate) mod kernel_modules;
mod kernels;
mod layout;
pub(crate) mod mesh;
mod mesh_passes;
mod mesher;
mod page_pool;
mod pipeline;
mod recorder;
mod remesher;
mod resources;
mod scan;
pub(crate) mod shaders;
mod status;
mod strength_overrides;
mod submission_gate;
#[cfg(test)]
mod tests;
mod timing;
pub(crate) mod upload;

pub use command_counts::CommandCounts;
pub use device::Gpu;
pub use mesh::{GpuMesh, Page};
pub use mesher::Mesher;
pub(crate) use pipeline::JobOutput;
pub use pipeline::Pipeline;
pub(crate) use remesher::ChunkRemesher;
pub use submission_gate::SubmissionPause;
