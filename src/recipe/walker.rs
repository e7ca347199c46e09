//! The `[walker]` table beyond its declaration: the moves that its keys enable.

use super::table::Walker;

/// The minimum height of a crouching walker, in metres. It is also the minimum `walker.height`.
const MIN_CROUCH_HEIGHT: f32 = 0.5;
/// The `walker.wade_depth` that stands for no limit, in metres.
const UNLIMITED_WADE_DEPTH: f32 = 10.0;
/// The fraction of `walker.wade_depth` to which standing water is limited.
const WADE_DEPTH_FRACTION: f32 = 0.8;

impl Walker {
    /// The capsule's total height when upright, in metres: at least its diameter.
    pub(crate) fn standing_height(&self) -> f32 {
        self.height.max(2.0 * self.radius)
    }

    /// The capsule's smallest total height, in metres: crouched if it can crouch, and at least its diameter.
    pub(crate) fn min_height(&self) -> f32 {
        if self.crouch_height > 0.0 {
            self.crouch_height.max(MIN_CROUCH_HEIGHT).min(self.height).max(2.0 * self.radius)
        } else {
            self.standing_height()
        }
    }

    pub(crate) fn can_jump(&self) -> bool {
        self.jump_height > self.step
    }

    /// The depth of water beyond which it must swim, in metres. `None` if it wades through any depth.
    pub(crate) fn wade_limit(&self) -> Option<f32> {
        (self.wade_depth < UNLIMITED_WADE_DEPTH).then_some(self.wade_depth)
    }

    /// The maximum depth of standing water in a playable cave, in metres. `None` if it swims, or wades through any depth.
    pub(crate) fn max_water_depth(&self) -> Option<f32> {
        self.wade_limit().filter(|_| !self.swim).map(|limit| WADE_DEPTH_FRACTION * limit)
    }
}
