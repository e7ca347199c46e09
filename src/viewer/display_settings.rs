//! Settings of the cave viewer that are not part of the recipe.

use crate::recipe::EditMode;
use crate::render::{Axis, Look, Overlay, View};

/// In the order of the tabs and of the shortcut's cycle.
pub(super) const VIEWS: [View; 5] = [View::Inside, View::Cutaway, View::Plan, View::Profile, View::Slice];
pub(super) const OVERLAYS: [Overlay; 10] = [
    Overlay::None,
    Overlay::Groups,
    Overlay::Network,
    Overlay::Flow,
    Overlay::Walk,
    Overlay::Heat,
    Overlay::Zones,
    Overlay::Territories,
    Overlay::Packs,
    Overlay::Effect,
];

/// Limits of [`DisplaySettings::dig_radius`], and its change per key press, in metres.
pub(super) const MIN_DIG_RADIUS: f32 = 0.25;
pub(super) const MAX_DIG_RADIUS: f32 = 4.0;
const DIG_RADIUS_STEP: f32 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct DisplaySettings {
    pub view: View,
    pub look: Look,
    pub overlay: Overlay,
    /// The process that [`Overlay::Effect`] shows.
    pub effect_process: &'static str,
    pub shows_figure: bool,
    /// Whether the interior camera walks with collision. Otherwise it flies.
    pub is_walking: bool,
    /// Whether a click or a drag in the viewport edits the rock.
    pub is_digging: bool,
    pub dig_mode: EditMode,
    /// Radius of the brush, in metres.
    pub dig_radius: f32,
    /// Whether the views that show pins also edit them, unless `is_digging`.
    pub is_layout_editor_enabled: bool,
    /// Exposure compensation, in stops.
    pub exposure: f32,
    pub slice_axis: Axis,
    /// Position of the slice plane along `slice_axis`, in metres. `None` selects the largest cavity.
    pub slice_position: Option<f32>,
}

impl Default for DisplaySettings {
    fn default() -> Self {
        Self {
            view: View::Inside,
            look: Look::Photo,
            overlay: Overlay::None,
            effect_process: "scallops",
            shows_figure: true,
            is_walking: false,
            is_digging: false,
            dig_mode: EditMode::Solid,
            dig_radius: 1.0,
            is_layout_editor_enabled: false,
            exposure: 0.0,
            slice_axis: Axis::Y,
            slice_position: None,
        }
    }
}

impl DisplaySettings {
    pub fn cycle_view(&mut self) {
        self.view = get_next_option(&VIEWS, self.view);
    }

    pub fn cycle_overlay(&mut self) {
        self.overlay = get_next_option(&OVERLAYS, self.overlay);
    }

    pub fn shows_pins(&self) -> bool {
        matches!(self.view, View::Cutaway | View::Plan | View::Profile)
    }

    pub fn is_editing_layout(&self) -> bool {
        self.is_layout_editor_enabled && self.shows_pins() && !self.is_digging
    }

    /// Enabling it stops digging, and switches to the plan view from a view that shows no pins.
    pub fn toggle_layout_editor(&mut self) {
        self.is_layout_editor_enabled = !self.is_editing_layout();
        self.is_digging = false;
        if !self.shows_pins() {
            self.view = View::Plan;
        }
    }

    /// From an exterior view, this always switches to walking inside.
    pub fn toggle_walking(&mut self) {
        self.is_walking = !self.is_walking || self.view != View::Inside;
        self.view = View::Inside;
    }

    /// While not digging, this starts digging with the current brush.
    pub fn cycle_dig_mode(&mut self) {
        if std::mem::replace(&mut self.is_digging, true) {
            self.dig_mode = get_next_option(EditMode::ALL, self.dig_mode);
        }
    }

    pub fn step_dig_radius(&mut self, step_count: i32) {
        let radius = self.dig_radius + step_count as f32 * DIG_RADIUS_STEP;
        self.dig_radius = radius.clamp(MIN_DIG_RADIUS, MAX_DIG_RADIUS);
    }
}

/// The element of `options` after `current`, wrapping at the end.
fn get_next_option<T: Copy + PartialEq>(options: &[T], current: T) -> T {
    let index = options.iter().position(|&option| option == current);
    options[index.map_or(0, |index| (index + 1) % options.len())]
}
