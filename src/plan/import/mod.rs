//! Imported layouts. A survey or a tile map is converted to a `LayoutGraph`, and the graph to a plan.

mod conversion;
mod drainage;
mod layout_graph;
mod survey;
mod tile_map;

pub(super) use survey::import_survey;
pub(crate) use survey::suggest_survey_prefixes;
pub(super) use tile_map::import_tile_map;
