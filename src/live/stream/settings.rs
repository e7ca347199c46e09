//! The limits and the optional outputs of a cave stream.

use std::time::Duration;

use crate::live::settings::Settings;

/// The limits and the optional outputs of a [`CaveStream`](super::CaveStream). Any field can change between frames.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct StreamSettings {
    /// The target GPU time of generation for each poll. At least one slice of a pass runs. The default is 2 ms.
    pub budget: Duration,
    /// As [`Settings::reach`].
    pub reach: f32,
    /// As [`Settings::memory_cap`].
    pub memory_cap: u64,
    /// Whether there is a [`Layer::Collider`](super::Layer::Collider). The default is true.
    pub collider: bool,
    /// Whether there are [`MaterialChanged`](super::StreamEvent::MaterialChanged) events. A server needs none, and then
    /// reads no textures. The default is true.
    pub material: bool,
    /// Whether there is a [`Layer::Navmesh`](super::Layer::Navmesh). The default is false.
    pub navmesh: bool,
    /// Rock beyond 1, 2 and 4 times this distance from the focus is simplified to within 4, 8 and 16 cm. It is in
    /// metres, and infinity keeps full detail. The default is 32.
    pub lod_distance: f32,
    /// Whether rock that a later dig detaches is removed, and reported as debris. The default is true.
    pub removes_detached_rock: bool,
}

impl Default for StreamSettings {
    fn default() -> Self {
        let Settings { budget, reach, memory_cap, .. } = Settings::default();
        Self {
            budget,
            reach,
            memory_cap,
            collider: true,
            material: true,
            navmesh: false,
            lod_distance: 32.0,
            removes_detached_rock: true,
        }
    }
}
