//! The interface between a session and the backend that runs its passes.

use crate::{Blueprint, Cave, Result};

/// Runs the field and mesh passes of a blueprint.
pub(crate) trait Executor {
    /// Blocks until the cave is complete. An executor that can stop between passes calls `is_superseded` there, and
    /// returns `None` if it is true.
    fn execute(
        &mut self,
        blueprint: Blueprint,
        is_superseded: &mut dyn FnMut() -> bool,
    ) -> Result<Option<Cave>>;
}
