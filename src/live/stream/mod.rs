//! [`CaveStream`]: a [`Live`](super::Live) on a worker thread, whose regions are delivered as plain arrays.

mod delivery;
mod detail;
mod event;
mod handle;
mod mailbox;
mod publisher;
mod region;
mod releaser;
mod settings;
mod worker;

pub use event::{ChunkData, ChunkKey, Layer, StreamEvent};
pub use handle::CaveStream;
pub use region::StreamRegion;
pub use releaser::StreamReleaser;
pub use settings::StreamSettings;
