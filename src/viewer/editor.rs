//! The state that the UI modifies, and the execution of commands on it. It has no access to the device.

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
    time::Duration,
};

use super::{
    application::CloseGuard,
    commands::{DestructiveAction, EditorCommand, PromptChoice, SceneAction},
    display_settings::DisplaySettings,
    document::{ConflictPolicy, RecipeDocument, ReloadStatus},
    file_dialog::{DialogPurpose, DialogRequest, FileDialog},
    layout::model::LayoutModel,
    notification::Notification,
    stroke::DigStroke,
};
use crate::{
    Recipe, Result,
    formats::Output,
    recipe::{Choice, Declared, Edit, Value},
};

/// Longest time between two calls to [`EditorState::poll_file`] while the document has a file.
pub(super) const FILE_POLL_INTERVAL: Duration = Duration::from_millis(400);

/// A [`DestructiveAction`] that is waiting for the user's [`PromptChoice`].
#[derive(Debug)]
pub(super) struct UnsavedPrompt {
    pub action: DestructiveAction,
    /// Destination of [`PromptChoice::Save`]. The sidebar's path cannot serve: it may name the file to open.
    pub save_path: String,
}

#[derive(Debug)]
pub(super) struct EditorState<R: Declared = Recipe> {
    pub document: RecipeDocument<R>,
    pub display: DisplaySettings,
    pub layout: LayoutModel,
    /// The contents of the sidebar's three text fields. A path that is not empty replaces the file dialog.
    pub search_query: String,
    pub recipe_path: String,
    pub export_path: String,
    /// The initial path of the export dialog: the last one that was chosen.
    pub suggested_export_path: PathBuf,
    pub file_dialog: FileDialog,
    /// Rejects a path to which this kind of recipe cannot be exported.
    pub create_export_output: fn(&Path) -> Result<Output>,
    pub notification: Option<Notification>,
    pub prompt: Option<UnsavedPrompt>,
    pub shows_panels: bool,
    pub shows_help: bool,
    pub shows_pass_timings: bool,
    /// Drained by the application.
    pub scene_actions: Vec<SceneAction>,
    /// Clicks that are waiting for geometry to be ray cast against, oldest first.
    pub queued_digs: VecDeque<DigStroke>,
    /// Saves and exports that are waiting for `queued_digs`, so that they include them.
    deferred_commands: Vec<EditorCommand>,
    is_closing: bool,
    /// Files written by this viewer, which it replaces without confirmation.
    written_paths: Vec<PathBuf>,
    /// The existing file that the last overwrite warning named.
    warned_path: Option<PathBuf>,
}

impl EditorState {
    /// Appends `edit` to the recipe, or shows the error.
    pub fn append_edit(&mut self, edit: Edit) {
        match self.document.append_edit(edit) {
            Ok(()) => self.notification = None,
            Err(error) => self.notify_error(error),
        }
    }

    /// Drops the queued strokes, and shows `reason` if there were any.
    pub fn discard_queued_digs(&mut self, reason: &str) {
        let count = std::mem::take(&mut self.queued_digs).len();
        if count > 0 {
            self.notify_error(format!("Discarded the queued digs ({count}): {reason}."));
        }
    }
}

impl<R: Declared> EditorState<R> {
    pub fn new(document: RecipeDocument<R>) -> Self {
        Self {
            recipe_path: String::new(),
            document,
            display: DisplaySettings::default(),
            layout: LayoutModel::default(),
            search_query: String::new(),
            export_path: String::new(),
            suggested_export_path: "cave.glb".into(),
            file_dialog: FileDialog::default(),
            create_export_output: |path| Output::new(path),
            notification: None,
            prompt: None,
            shows_panels: true,
            shows_help: false,
            shows_pass_timings: false,
            scene_actions: Vec::new(),
            queued_digs: VecDeque::new(),
            deferred_commands: Vec::new(),
            is_closing: false,
            written_paths: Vec::new(),
            warned_path: None,
        }
    }

    pub fn notify_info(&mut self, text: String) {
        self.notification = Some(Notification { text, is_error: false });
    }

    pub fn notify_error(&mut self, text: impl ToString) {
        self.notification = Some(Notification { text: text.to_string(), is_error: true });
    }

    pub fn has_unsaved_changes(&self) -> bool {
        self.document.has_unsaved_changes() || !self.queued_digs.is_empty()
    }

    /// Prefix of the window title.
    pub fn unsaved_marker(&self) -> &'static str {
        if self.has_unsaved_changes() { "*" } else { "" }
    }

    /// Applies `modify` to the recipe, or shows the error and leaves the recipe unchanged.
    pub fn modify_recipe(&mut self, modify: impl FnOnce(&mut R) -> Result<()>) {
        match self.document.modify_recipe(modify) {
            Ok(()) => self.notification = None,
            Err(error) => self.notify_error(error),
        }
    }

    /// Executes `command`, or shows the error.
    pub fn execute_command(&mut self, command: EditorCommand) {
        if let Err(error) = self.try_execute_command(command) {
            self.notify_error(error);
        }
    }

    /// Executes the saves and exports that were waiting for queued digs, once there are none.
    pub fn execute_deferred_commands(&mut self) {
        if self.queued_digs.is_empty() {
            for command in std::mem::take(&mut self.deferred_commands) {
                self.execute_command(command);
            }
        }
    }

    /// Reloads the recipe file if it changed on disk, and prompts if that would replace an unsaved value.
    pub fn poll_file(&mut self) {
        if self.prompt.is_some() || self.is_closing {
            return;
        }
        match self.document.reload_file(ConflictPolicy::Report) {
            Ok(ReloadStatus::Unchanged) => {}
            Ok(ReloadStatus::Reloaded) => {
                self.notify_info("The recipe's file changed, and was reloaded.".into())
            }
            Ok(ReloadStatus::Conflict(conflicting_keys)) => {
                self.request_action(DestructiveAction::Reload { conflicting_keys })
            }
            Err(error) => self.notify_error(error),
        }
    }

    /// Opens the file dialog. [`Self::poll_file_dialog`] acts on its result.
    pub fn open_file_dialog(&mut self, purpose: DialogPurpose) {
        let suggested_path = match purpose {
            DialogPurpose::Export => self.suggested_export_path.clone(),
            _ => format_save_path(&self.document).into(),
        };
        if !self.file_dialog.open(DialogRequest { purpose, suggested_path }) {
            self.notify_error("A file dialog is already open.");
        }
    }

    /// Opens, saves or exports the chosen file, once the dialog has closed and the queued digs are applied.
    pub fn poll_file_dialog(&mut self, context: &egui::Context) {
        if !self.queued_digs.is_empty() {
            return;
        }
        match self.file_dialog.poll_result(context) {
            None => {}
            Some((_, None)) => {
                self.notify_info("No file was chosen. A path can also be typed in the panel.".into())
            }
            Some((request, Some(path))) => {
                self.use_chosen_path(&request, path).unwrap_or_else(|error| self.notify_error(error))
            }
        }
    }

    /// Performs `action`, or prompts first if there are unsaved changes. Ignored while a prompt is open.
    pub fn request_action(&mut self, action: DestructiveAction) {
        if self.prompt.is_some() || self.is_closing {
            return;
        }
        if !self.has_unsaved_changes() {
            return self.perform_action(action).unwrap_or_else(|error| self.notify_error(error));
        }
        let save_path = match (self.document.path(), &action) {
            (None, DestructiveAction::Close) if !self.recipe_path.trim().is_empty() => {
                self.recipe_path.clone()
            }
            _ => format_save_path(&self.document),
        };
        self.prompt = Some(UnsavedPrompt { action, save_path });
        self.notification = None;
        self.warned_path = None;
    }

    /// Applies the user's choice. The prompt stays open if the changes were to be saved and were not.
    pub fn resolve_prompt(&mut self, choice: PromptChoice) {
        if let Err(error) = self.try_resolve_prompt(choice) {
            self.notify_error(error);
        }
    }

    /// Saves any unsaved changes to a new file in `directory`, and returns its path. For use after a fatal error.
    pub fn save_recovery_file(&mut self, directory: &Path) -> Result<Option<PathBuf>> {
        if !self.document.has_unsaved_changes() || self.is_closing {
            return Ok(None);
        }
        let path = self.find_unused_path(|number| directory.join(format!("speleo-unsaved-{number}.toml")));
        self.document.save_file(&path)?;
        Ok(Some(path))
    }

    fn try_execute_command(&mut self, command: EditorCommand) -> Result<()> {
        let recipe_path = parse_typed_path(&self.recipe_path);
        match command {
            EditorCommand::StepSeed(offset) => {
                self.set_parameter("seed", self.seed()?.wrapping_add_signed(offset))
            }
            EditorCommand::SetStyle(style) => self.set_parameter("style", style.name()),
            EditorCommand::SetRock(rock) => self.set_parameter("rock", rock.name()),
            EditorCommand::ApplyPreset(index) => {
                let seed = self.seed()?.to_string();
                self.modify_recipe(|recipe| {
                    *recipe = R::from_preset(R::Preset::ALL[index]);
                    recipe.set("seed", &seed)
                });
            }
            EditorCommand::Undo => self.document.undo(),
            EditorCommand::Redo => self.document.redo(),
            EditorCommand::Open => match recipe_path {
                Some(path) => self.request_action(DestructiveAction::Open(path)),
                None => self.open_file_dialog(DialogPurpose::Open),
            },
            EditorCommand::Save | EditorCommand::Export if !self.queued_digs.is_empty() => {
                self.deferred_commands.push(command)
            }
            EditorCommand::Save => match recipe_path.or_else(|| self.document.path().map(Path::to_owned)) {
                Some(path) => _ = self.save_recipe(&path)?,
                None => self.open_file_dialog(DialogPurpose::Save),
            },
            EditorCommand::SaveAs => self.open_file_dialog(DialogPurpose::Save),
            EditorCommand::Export => match parse_typed_path(&self.export_path) {
                Some(path) => self.queue_export(&path)?,
                None => self.open_file_dialog(DialogPurpose::Export),
            },
            EditorCommand::SaveScreenshot => {
                let seed = self.seed()?;
                self.queue_export(
                    &self.find_unused_path(|number| format!("speleo-{seed}-{number}.png").into()),
                )?;
            }
            EditorCommand::CycleView => self.display.cycle_view(),
            EditorCommand::CycleOverlay => self.display.cycle_overlay(),
            EditorCommand::CycleViewpoint if self.display.is_editing_layout() => {
                self.layout.cameras.reset_cameras()
            }
            EditorCommand::CycleViewpoint => self.scene_actions.push(SceneAction::CycleViewpoint),
            EditorCommand::PlaceLights => self.scene_actions.push(SceneAction::PlaceLights),
            EditorCommand::ToggleFigure => self.display.shows_figure ^= true,
            EditorCommand::ToggleWalking => self.display.toggle_walking(),
            EditorCommand::ToggleDigging => self.display.is_digging ^= true,
            EditorCommand::CycleDigMode => self.display.cycle_dig_mode(),
            EditorCommand::StepDigRadius(step_count) => self.display.step_dig_radius(step_count),
            EditorCommand::ToggleLayoutEditor => self.display.toggle_layout_editor(),
            EditorCommand::TogglePanels => self.shows_panels ^= true,
            EditorCommand::ToggleHelp => self.shows_help ^= true,
        }
        Ok(())
    }

    /// A path to write that has no extension gets that of the suggested path.
    fn use_chosen_path(&mut self, request: &DialogRequest, mut path: PathBuf) -> Result<()> {
        if request.purpose != DialogPurpose::Open {
            if path.extension().is_some() {
                // The dialog has asked about replacing this file.
                self.written_paths.push(path.clone());
            } else {
                path.set_extension(request.suggested_path.extension().unwrap_or_default());
            }
        }
        match (request.purpose, &mut self.prompt) {
            (DialogPurpose::Open, _) => self.request_action(DestructiveAction::Open(path)),
            (DialogPurpose::SaveFromPrompt, Some(prompt)) => {
                prompt.save_path = path.display().to_string();
                self.try_resolve_prompt(PromptChoice::Save)?;
            }
            (DialogPurpose::Save | DialogPurpose::SaveFromPrompt, _) => _ = self.save_recipe(&path)?,
            (DialogPurpose::Export, _) => {
                self.queue_export(&path)?;
                self.suggested_export_path = path;
            }
        }
        Ok(())
    }

    fn try_resolve_prompt(&mut self, choice: PromptChoice) -> Result<()> {
        if let (PromptChoice::Save, Some(prompt)) = (choice, &self.prompt) {
            let save_path = PathBuf::from(prompt.save_path.trim());
            // The file may have changed while the prompt was open.
            self.document.reload_file(ConflictPolicy::KeepUnsaved)?;
            if !self.save_recipe(&save_path)? {
                return Ok(());
            }
        }
        let Some(UnsavedPrompt { action, .. }) = self.prompt.take() else { return Ok(()) };
        self.warned_path = None;
        self.notification.take_if(|notification| notification.is_error);
        match (choice, action) {
            (PromptChoice::Cancel, DestructiveAction::Reload { .. }) => {
                self.document.reload_file(ConflictPolicy::KeepUnsaved).map(drop)
            }
            (PromptChoice::Cancel, _) => Ok(()),
            (PromptChoice::Save | PromptChoice::Discard, action) => self.perform_action(action),
        }
    }

    fn perform_action(&mut self, action: DestructiveAction) -> Result<()> {
        match action {
            DestructiveAction::Close => {
                self.is_closing = true;
                self.queued_digs.clear();
                self.deferred_commands.retain(|&command| command != EditorCommand::Save);
            }
            DestructiveAction::Open(path) => {
                self.document.open_file(&path)?;
                self.recipe_path.clear();
                self.queued_digs.clear();
                self.deferred_commands.clear();
                self.notify_info(format!("Opened {}", path.display()));
            }
            DestructiveAction::Reload { .. } => _ = self.document.reload_file(ConflictPolicy::UseFile)?,
        }
        Ok(())
    }

    fn seed(&self) -> Result<u32> {
        Ok(if let Value::Integer(seed) = R::parameter("seed")?.get(self.document.recipe()) {
            seed
        } else {
            0
        })
    }

    fn set_parameter(&mut self, key: &str, value: impl ToString) {
        self.modify_recipe(|recipe| recipe.set(key, &value.to_string()));
    }

    /// Returns false if the save would lose text in `path` and the user has yet to confirm it.
    fn save_recipe(&mut self, path: &Path) -> Result<bool> {
        let is_confirmed = if self.document.path() == Some(path) {
            !self.document.has_unmerged_file_changes()
                || self.confirm_by_repeating(path, "has changes that were not loaded")
        } else {
            self.confirm_write(path)
        };
        if !is_confirmed {
            return Ok(false);
        }
        self.document.save_file(path)?;
        self.recipe_path.clear();
        self.notify_info(format!("Saved {}", path.display()));
        Ok(true)
    }

    fn queue_export(&mut self, path: &Path) -> Result<()> {
        let output = (self.create_export_output)(path)?;
        Output::check_all(std::slice::from_ref(&output), self.document.recipe(), self.document.path())?;
        if self.confirm_write(path) {
            self.notify_info(format!("Writing {}…", path.display()));
            self.scene_actions.push(SceneAction::Export(output));
        }
        Ok(())
    }

    /// Whether `path` may be written. For an existing file that this viewer did not write, the first call shows a
    /// warning and returns false; repeating the request confirms it.
    fn confirm_write(&mut self, path: &Path) -> bool {
        if self.written_paths.iter().any(|written_path| written_path == path) {
            return true;
        }
        let is_confirmed = !path.exists() || self.confirm_by_repeating(path, "exists");
        if is_confirmed {
            self.written_paths.push(path.into());
        }
        is_confirmed
    }

    /// Returns false and shows `warning` about `path`, unless the last warning was about the same path.
    fn confirm_by_repeating(&mut self, path: &Path, warning: &str) -> bool {
        if self.warned_path.take().as_deref() == Some(path) {
            return true;
        }
        self.warned_path = Some(path.into());
        self.notify_error(format!("{} {warning}. Ask again to replace it.", path.display()));
        false
    }

    /// The first of `format_path(1)`, `format_path(2)`, … that neither exists nor has an export in progress.
    fn find_unused_path(&self, format_path: impl Fn(u32) -> PathBuf) -> PathBuf {
        (1..)
            .map(format_path)
            .find(|path| !path.exists() && !self.written_paths.contains(path))
            .unwrap_or_default()
    }
}

impl<R: Declared> CloseGuard for EditorState<R> {
    fn request_close(&mut self) {
        self.request_action(DestructiveAction::Close);
    }

    /// Closing waits until the application has taken every requested export.
    fn should_close(&self) -> bool {
        self.is_closing && self.scene_actions.is_empty() && self.deferred_commands.is_empty()
    }

    fn handle_fatal_error(&mut self) {
        match self.save_recovery_file(Path::new(".")) {
            Ok(None) => {}
            Ok(Some(path)) => eprintln!("The unsaved changes were written to {}", path.display()),
            Err(error) => eprintln!("The unsaved changes could not be written: {error}"),
        }
    }
}

/// The path in a text field, or `None` if it is blank.
fn parse_typed_path(text: &str) -> Option<PathBuf> {
    Some(text.trim()).filter(|text| !text.is_empty()).map(PathBuf::from)
}

/// The document's path, or a default name for a recipe that has no file.
fn format_save_path<R: Declared>(document: &RecipeDocument<R>) -> String {
    document.path().map_or(format!("{}.toml", R::KIND), |path| path.display().to_string())
}
