//! `Live` and `CaveStream` in a game's frame loop, through the public API alone.

mod edits;
mod endless;
mod faults;
mod generation;
mod input_files;
mod queries;
mod stream;
mod stream_support;
mod support;
