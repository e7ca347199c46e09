//! The time and memory limits of a live cave.

use std::time::Duration;

/// The limits and the options of a [`Live`](super::Live) cave. Any field can change between frames.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The target GPU time of one frame's passes. A frame records at least one slice of a pass. The default is 2 ms.
    pub budget: Duration,
    /// The streaming radius of an endless cave, in metres. Regions within it of the focus are loaded, up to four in
    /// each direction. The default is 24.
    pub reach: f32,
    /// The maximum GPU and CPU memory of the loaded regions, in bytes. The farthest regions are unloaded first, and
    /// the one that contains the focus never is. The default is 1 GiB.
    pub memory_cap: u64,
    /// Whether to build each region's [`cave`](super::Region::cave), and update it after edits.
    /// That includes the check and [repair](crate::Cave::mended) of a `playable`
    /// cave, so without it there is no [`Event::Unplayable`](super::Event::Unplayable). The default is true.
    pub dressing: bool,
    /// Whether rock that a later dig detaches is removed, and reported as [`Event::RockDetached`](super::Event::RockDetached).
    /// Its removal inserts edits into the recipe, after the dig. The default is false.
    pub removes_detached_rock: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            budget: Duration::from_millis(2),
            reach: 24.0,
            memory_cap: 1 << 30,
            dressing: true,
            removes_detached_rock: false,
        }
    }
}
