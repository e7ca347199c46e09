//! Caves inside a running game: generated on the game's device, streamed around the player, edited and queried.
//!
//! An engine with its own renderer uses a [`CaveStream`], which delivers plain arrays and needs no wgpu types.
//!
//! Call [`Live::update`] once a frame. It never blocks: blueprints are prepared on background threads, passes are
//! recorded into the frame's encoder under a time budget, and results are reported as [`Event`]s.
//!
//! ```
//! use speleo::{Preset, Recipe, gpu::Gpu, live::{Event, Live}, recipe::Edit};
//!
//! let gpu = Gpu::open()?; // or Gpu::borrow(&device, &queue)
//! let mut live = Live::new(&gpu, Recipe::preset(Preset::Plain))?;
//! loop {
//!     let mut encoder = gpu.device.create_command_encoder(&Default::default());
//!     let events = live.update(&mut encoder)?;
//!     // Draw `region.mesh()` at `region.offset()`, for each of `live.regions()`.
//!     gpu.queue.submit([encoder.finish()]);
//!
//!     match events.first() {
//!         Some(&Event::Queryable(region)) => {
//!             let region = live.region(region).unwrap();
//!             let floor = region.snapshot().unwrap().floor_below(region.plan().stations[5].position, 20.0);
//!             live.edit(Edit::sphere(floor.unwrap().position, 1.0))?;
//!         }
//!         Some(Event::Edited { chunks, .. }) => break assert!(chunks.len() <= 8),
//!         _ => {}
//!     }
//! }
//! assert!(live.recipe().to_toml().contains("[[edits]]"));
//! # Ok::<(), speleo::Error>(())
//! ```

mod background;
mod debris;
mod detached;
mod driver;
mod edit_command;
mod edit_job;
mod edit_replay;
mod editing;
mod event;
#[cfg(test)]
mod filter_tests;
mod generation;
mod post_processing;
mod recipe_state;
mod region;
mod region_store;
mod settings;
mod snapshot;
mod stream;
mod streaming;
#[cfg(test)]
mod tests;
mod verification;

pub use debris::Debris;
pub use detached::DetachedComponent;
pub use driver::Live;
pub use edit_command::{EditCommand, EditId};
pub use event::Event;
pub use recipe_state::MAX_EDIT_BRICKS;
pub use region::Region;
pub use settings::Settings;
pub use snapshot::{Hit, Snapshot};
pub use stream::{
    CaveStream, ChunkData, ChunkKey, Layer, StreamEvent, StreamRegion, StreamReleaser, StreamSettings,
};
