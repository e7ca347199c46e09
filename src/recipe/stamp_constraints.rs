//! The stamps in relation to the rest of a recipe.

use super::{
    stamps::StampFill,
    table::{Boundary, Recipe},
};
use crate::{Error, Result};

impl Recipe {
    /// The name and the centre of each doorway.
    pub(super) fn iterate_doorway_positions(&self) -> impl Iterator<Item = (String, [f32; 3])> {
        self.stamps.iter().flat_map(|stamp| {
            let doorways = stamp.doorways.iter();
            doorways.map(|doorway| (doorway.name.clone(), stamp.compute_doorway_centre(doorway).into()))
        })
    }

    /// Checks the constraints between the stamps and the other keys.
    pub(super) fn check_stamps(&self) -> Result<()> {
        for (index, stamp) in self.stamps.iter().enumerate().filter(|(_, stamp)| stamp.has_file()) {
            if self.boundary == Boundary::Endless {
                return Err(Error::invalid_value("boundary", "\"endless\"", "closed or open with `stamps`"));
            }
            let allowed = match stamp.fill {
                _ if stamp.doorways.is_empty() => continue,
                StampFill::Rock => "empty unless `fill` is \"air\"",
                StampFill::Air if self.has_layout_file() => "empty with a `survey` or a `map`",
                StampFill::Air => continue,
            };
            let value = format!("{} tables", stamp.doorways.len());
            return Err(Error::invalid_value(&format!("stamps[{index}].doorways"), value, allowed));
        }
        Ok(())
    }
}
