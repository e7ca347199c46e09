//! The layout stage: geology, passage network and hydrology.
//!
//! It runs on the CPU for both backends and makes every discrete choice of layout. It uses only correctly rounded
//! arithmetic and `libm`, so a [`Plan`] is bit-identical on every platform. It does not depend on the voxel size, so
//! a coarse preview and a fine export show the same cave.
//!
//! ```
//! use speleo::{Plan, Recipe};
//!
//! let plan = Plan::new(&Recipe::default())?;
//! let spring = plan.portals.iter().find(|portal| portal.spring).unwrap();
//! assert!(plan.length() > 300.0 && plan.stations[spring.station].head < plan.stations[0].head);
//! # Ok::<(), speleo::Error>(())
//! ```

// `routing` and `import` each produce a `PassageNetwork`, which `assembly` turns into a `Plan`.
mod assembly;
mod chamber_floor;
mod chambers;
mod conduit;
mod doorway;
pub(crate) mod geology;
mod hydrology;
mod import;
pub(crate) mod keep_out;
mod model;
mod network;
mod passages;
mod pinned;
mod room_floor;
mod rooms;
mod routing;
mod seam_line;
pub(crate) mod seams;
mod shape_sdf;
mod stamp;
mod stationing;
mod styles;
mod surface;
#[cfg(test)]
mod tests;
mod types;
mod wall_types;

pub use chambers::Chamber;
pub(crate) use conduit::Conduit;
pub(crate) use import::suggest_survey_prefixes;
pub(crate) use keep_out::KeepOut;
pub use model::Plan;
pub(crate) use pinned::{PINNED_SIZE_TOLERANCE, PinnedSection};
pub(crate) use shape_sdf::ShapeSdf;
pub(crate) use stamp::PlacedStamp;
pub use types::{Leg, MAX_PASSAGE_LENGTH, NamedPin, PinKind, Portal, Station, SurveyBox};
pub(crate) use types::{Passage, PassageRole, STATION_SPACING, SectionType, WallType};
#[cfg(feature = "viewer")]
pub(crate) use {
    chambers::FLOOR_DEPTH,
    routing::pins::{MERGE_DISTANCE, MIN_CHAMBER_HEIGHT, MIN_PASSAGE_SIZE},
    types::BOX_MARGIN,
};

use std::sync::Arc;

use crate::{
    Error, Recipe, Result,
    recipe::{Boundary, InputFiles},
    terrain::load_heightmap,
};

impl Plan {
    /// Routes a cave through the rock that `recipe` describes, or imports its `survey` or `map`, and solves the flow.
    pub fn new(recipe: &Recipe) -> Result<Self> {
        Self::with_input_files(recipe, &InputFiles::default())
    }

    /// [`Self::new`], with the files that the recipe names from `files`.
    pub fn with_input_files(recipe: &Recipe, files: &InputFiles) -> Result<Self> {
        recipe.validate()?;
        if recipe.survey.as_os_str().is_empty() && !recipe.survey_prefix.trim().is_empty() {
            let value = format!("{:?}", recipe.survey_prefix);
            return Err(Error::invalid_value("survey_prefix", value, "\"\" unless `survey` names a file"));
        }
        if recipe.terrain.is_enabled() && recipe.boundary == Boundary::Endless {
            return Err(Error::invalid_value("boundary", "\"endless\"", "closed or open with `terrain`"));
        }
        let heightmap = load_heightmap(&recipe.terrain, files)?.map(Arc::new);
        let stamps = stamp::place_stamps(recipe, files)?;
        let rooms = rooms::Rooms::new(recipe, &stamps)?;
        let extended = rooms.add_pins(recipe);
        let mut plan = if !recipe.map.as_os_str().is_empty() {
            import::import_tile_map(recipe, files)
        } else if !recipe.survey.as_os_str().is_empty() {
            import::import_survey(recipe, files)
        } else {
            routing::route_cave(&extended, heightmap.as_ref(), &rooms)
        }?;
        if recipe.terrain.is_enabled() {
            surface::add_ground(recipe, &mut plan, heightmap, &stamps)?;
        }
        stamps.iter().try_for_each(|stamp| stamp.check_in_box(recipe, plan.size(recipe)))?;
        rooms.check_crossings(&extended, &stamps)?;
        rooms.add_chambers(recipe, &mut plan);
        Ok(Self { stamps: stamps.into(), ..plan })
    }
}
