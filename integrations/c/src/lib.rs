//! The C API of Speleo. `include/speleo.h` and the C# declarations are generated from these files, so their doc
//! comments are written for C callers.

#![expect(clippy::missing_safety_doc, reason = "the header's preamble states the contract of every pointer")]

mod arguments;
mod axes;
mod colors;
mod edit;
mod event;
mod geometry;
mod parameters;
mod query;
mod recipe;
mod region;
mod settings;
mod status;
mod storage;
mod stream;
mod values;

pub use axes::*;
pub use colors::*;
pub use edit::*;
pub use event::*;
pub use geometry::*;
pub use parameters::*;
pub use query::*;
pub use recipe::*;
pub use region::*;
pub use settings::*;
pub use status::*;
pub use storage::*;
pub use stream::*;
pub use values::*;
