//! The requests that input produces, and that the editor executes or queues.

use std::path::PathBuf;

use crate::{
    formats::Output,
    recipe::{Rock, Style},
};

/// The action of a keyboard shortcut or a button.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum EditorCommand {
    /// Adds this offset to the seed, wrapping.
    StepSeed(i32),
    SetStyle(Style),
    SetRock(Rock),
    /// Replaces the recipe with the preset at this index, and keeps the seed.
    ApplyPreset(usize),
    Undo,
    Redo,
    Open,
    Save,
    SaveAs,
    Export,
    SaveScreenshot,
    CycleView,
    CycleOverlay,
    CycleViewpoint,
    PlaceLights,
    ToggleFigure,
    ToggleWalking,
    ToggleDigging,
    CycleDigMode,
    /// Changes the dig radius by this number of steps.
    StepDigRadius(i32),
    ToggleLayoutEditor,
    TogglePanels,
    ToggleHelp,
}

impl EditorCommand {
    pub fn applies_to_tile_maps(self) -> bool {
        matches!(
            self,
            Self::StepSeed(_)
                | Self::Undo
                | Self::Redo
                | Self::Open
                | Self::Save
                | Self::SaveAs
                | Self::Export
                | Self::SaveScreenshot
                | Self::TogglePanels
                | Self::ToggleHelp
        )
    }
}

/// Work that needs the generated scene, which the editor therefore queues for the application.
#[derive(Debug)]
pub(super) enum SceneAction {
    Export(Output),
    CycleViewpoint,
    PlaceLights,
}

/// An action that would lose unsaved changes.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum DestructiveAction {
    Close,
    Open(PathBuf),
    Reload { conflicting_keys: Vec<&'static str> },
}

/// The user's answer to the prompt for a [`DestructiveAction`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum PromptChoice {
    Save,
    Discard,
    Cancel,
}
