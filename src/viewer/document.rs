//! The recipe being edited, its undo history, and its file on disk.

use std::{
    any::Any,
    path::{Path, PathBuf},
    time::SystemTime,
};

use crate::{
    Error, Recipe, Result,
    formats::{Format, Output},
    recipe::{Declared, Edit},
};

const MAX_UNDO_STEPS: usize = 500;
/// Each undo step stores a full copy of `edits`. This limits their total count, to about 70 MB.
const MAX_EDITS_IN_HISTORY: usize = 1_000_000;

#[derive(Debug)]
pub(super) struct RecipeDocument<R: Declared = Recipe> {
    recipe: R,
    /// The recipe at the last [`Self::commit_undo_step`]. It lags behind `recipe` during a drag.
    committed_recipe: R,
    /// The recipe as it was at startup or at the last open or save, with any reloaded keys.
    saved_recipe: R,
    undo_stack: Vec<R>,
    redo_stack: Vec<R>,
    file: Option<TrackedFile<R>>,
    /// `file` and `saved_recipe` from before the last open, restored if the opened recipe fails to generate.
    before_open: Option<(Option<TrackedFile<R>>, R)>,
}

/// A recipe file as it was when last read or written.
#[derive(Debug)]
struct TrackedFile<R: Declared> {
    path: PathBuf,
    /// Replaces the preset that the file names, as `--preset` does.
    preset_override: Option<R::Preset>,
    version: Option<FileVersion>,
    recipe: R,
    /// Whether the file has values that the viewer rejected, because they failed to validate or to generate.
    has_rejected_values: bool,
}

/// The metadata by which a change on disk is detected.
#[derive(Clone, Copy, Debug, PartialEq)]
struct FileVersion {
    modified_time: SystemTime,
    byte_count: u64,
}

/// How a reload treats a key that has both an unsaved value and a different new value in the file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ConflictPolicy {
    /// Change nothing, and return [`ReloadStatus::Conflict`].
    Report,
    KeepUnsaved,
    UseFile,
}

#[derive(Debug, PartialEq)]
pub(super) enum ReloadStatus {
    Unchanged,
    Reloaded,
    /// The keys in conflict.
    Conflict(Vec<&'static str>),
}

impl FileVersion {
    fn read(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        Some(Self { modified_time: metadata.modified().ok()?, byte_count: metadata.len() })
    }
}

impl<R: Declared> TrackedFile<R> {
    fn read(path: &Path, preset_override: Option<R::Preset>) -> Result<Self> {
        let version = FileVersion::read(path);
        Ok(Self {
            path: path.into(),
            preset_override,
            version,
            recipe: R::open(path, preset_override)?,
            has_rejected_values: false,
        })
    }

    /// Reads the file with `preset`, which becomes an override if the file names a different one.
    fn read_with_preset(path: &Path, preset: R::Preset) -> Result<Self> {
        let is_override = R::open(path, None)?.base_preset() != preset;
        Self::read(path, is_override.then_some(preset))
    }
}

impl RecipeDocument {
    /// Appends to the recipe's `edits`. Unlike [`Self::modify_recipe`], it does not revalidate the earlier ones.
    pub fn append_edit(&mut self, edit: Edit) -> Result<()> {
        self.recipe.check_next_edit(&edit)?;
        self.recipe.edits.push(edit);
        Ok(())
    }
}

impl<R: Declared> RecipeDocument<R> {
    /// `recipe` may differ from the contents of `path`, as it does after `--set`.
    pub fn new(recipe: R, path: Option<&Path>) -> Result<Self> {
        Ok(Self {
            file: path.map(|path| TrackedFile::read_with_preset(path, recipe.base_preset())).transpose()?,
            committed_recipe: recipe.clone(),
            saved_recipe: recipe.clone(),
            recipe,
            undo_stack: Vec::new(),
            redo_stack: Vec::new(),
            before_open: None,
        })
    }

    pub fn recipe(&self) -> &R {
        &self.recipe
    }

    pub fn path(&self) -> Option<&Path> {
        self.file.as_ref().map(|file| file.path.as_path())
    }

    pub fn has_unsaved_changes(&self) -> bool {
        self.recipe != self.saved_recipe
    }

    /// Whether saving to [`Self::path`] would remove values that are in the file and were never merged.
    pub fn has_unmerged_file_changes(&self) -> bool {
        self.file.as_ref().is_some_and(|file| {
            file.has_rejected_values
                || FileVersion::read(&file.path).is_some_and(|version| Some(version) != file.version)
        })
    }

    /// Applies `modify` atomically: the recipe is unchanged if it fails or the result is invalid.
    pub fn modify_recipe<T>(&mut self, modify: impl FnOnce(&mut R) -> Result<T>) -> Result<T> {
        let mut recipe = self.recipe.clone();
        let output = modify(&mut recipe)?;
        recipe.validate()?;
        self.recipe = recipe;
        Ok(output)
    }

    /// Reverts all modifications since the last [`Self::commit_undo_step`].
    pub fn discard_uncommitted_changes(&mut self) {
        self.recipe.clone_from(&self.committed_recipe);
    }

    /// Records all modifications since the last call as one undo step.
    pub fn commit_undo_step(&mut self) {
        if self.recipe == self.committed_recipe {
            return;
        }
        self.undo_stack.push(std::mem::replace(&mut self.committed_recipe, self.recipe.clone()));
        let max_step_count = MAX_UNDO_STEPS.min(MAX_EDITS_IN_HISTORY / count_edits(&self.recipe).max(1));
        self.undo_stack.drain(..self.undo_stack.len().saturating_sub(max_step_count));
        self.redo_stack.clear();
    }

    /// Replaces a recipe that failed to generate with `last_good_recipe`, and leaves no undo step for it. If the history
    /// has later steps, whose generation was superseded, it restores the last of those instead.
    pub fn revert_to(&mut self, last_good_recipe: &R) {
        let previous_step = self.undo_stack.last().filter(|_| self.undo_stack.contains(last_good_recipe));
        let last_good_recipe = &previous_step.unwrap_or(last_good_recipe).clone();
        // Otherwise a save would write the previous file's recipe over the file that failed.
        let is_failed_open = !self.has_unsaved_changes() && self.recipe != *last_good_recipe;
        if let Some(before_open) = self.before_open.take().filter(|_| is_failed_open) {
            (self.file, self.saved_recipe) = before_open;
        } else if let Some(file) = &mut self.file {
            file.has_rejected_values |= R::parameters().any(|parameter| {
                let saved_value = parameter.get(&self.saved_recipe);
                parameter.get(&self.recipe) == saved_value && parameter.get(last_good_recipe) != saved_value
            });
        }
        self.undo_stack.pop_if(|recipe| recipe == last_good_recipe);
        self.replace_recipe(last_good_recipe.clone());
    }

    pub fn can_undo(&self) -> bool {
        !self.undo_stack.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo_stack.is_empty()
    }

    pub fn undo(&mut self) {
        self.commit_undo_step();
        if let Some(recipe) = self.undo_stack.pop() {
            let replaced_recipe = self.replace_recipe(recipe);
            self.redo_stack.push(replaced_recipe);
        }
    }

    pub fn redo(&mut self) {
        self.commit_undo_step();
        if let Some(recipe) = self.redo_stack.pop() {
            let replaced_recipe = self.replace_recipe(recipe);
            self.undo_stack.push(replaced_recipe);
        }
    }

    /// Sets the recipe without creating an undo step, and returns the previous one.
    fn replace_recipe(&mut self, recipe: R) -> R {
        self.committed_recipe = recipe.clone();
        std::mem::replace(&mut self.recipe, recipe)
    }

    pub fn open_file(&mut self, path: &Path) -> Result<()> {
        let file = TrackedFile::<R>::read(path, None)?;
        file.recipe.validate().map_err(|error| error.in_file(path))?;
        self.recipe = file.recipe.clone();
        let previous_saved_recipe = std::mem::replace(&mut self.saved_recipe, file.recipe.clone());
        self.before_open = Some((self.file.replace(file), previous_saved_recipe));
        Ok(())
    }

    /// Writes the recipe to `path`, which becomes the document's file. An existing recipe is updated in place.
    pub fn save_file(&mut self, path: &Path) -> Result<()> {
        create_output(path, Format::Toml, ".toml")?.write_recipe(&self.recipe)?.commit()?;
        self.file = Some(TrackedFile::read(path, None)?);
        self.saved_recipe = self.recipe.clone();
        self.before_open = None;
        Ok(())
    }

    /// Three-way merge: applies the keys that changed in the file since it was last read, and keeps other changes.
    pub fn reload_file(&mut self, policy: ConflictPolicy) -> Result<ReloadStatus> {
        let Some(file) = &mut self.file else { return Ok(ReloadStatus::Unchanged) };
        // A text editor may briefly remove or truncate a file while it saves.
        let version = FileVersion::read(&file.path).filter(|version| version.byte_count > 0);
        if version.is_none() || version == file.version {
            return Ok(ReloadStatus::Unchanged);
        }
        // Stored before parsing, so that an invalid file is reported once.
        let previous_version = std::mem::replace(&mut file.version, version);
        // A successful merge replaces `file`, which clears this.
        file.has_rejected_values = true;
        let new_file = TrackedFile::<R>::read(&file.path, file.preset_override)?;

        let mut merged_recipe = self.recipe.clone();
        let mut saved_recipe = self.saved_recipe.clone();
        let mut conflicting_keys = Vec::new();
        let new_preset = new_file.recipe.base_preset();
        if new_preset != file.recipe.base_preset() {
            merged_recipe.set_base_preset(new_preset);
            saved_recipe.set_base_preset(new_preset);
        }
        for parameter in R::parameters() {
            let file_value = parameter.get(&new_file.recipe);
            if file_value == parameter.get(&file.recipe) {
                continue;
            }
            let current_value = parameter.get(&self.recipe);
            let is_conflict =
                current_value != parameter.get(&self.saved_recipe) && current_value != file_value;
            if is_conflict && policy != ConflictPolicy::UseFile {
                conflicting_keys.push(parameter.key);
            } else {
                parameter.set(&mut merged_recipe, file_value.clone())?;
            }
            parameter.set(&mut saved_recipe, file_value)?;
        }
        if policy == ConflictPolicy::Report && !conflicting_keys.is_empty() {
            file.version = previous_version;
            return Ok(ReloadStatus::Conflict(conflicting_keys));
        }
        merged_recipe.validate()?;

        let has_changed = new_file.recipe != file.recipe;
        self.recipe = merged_recipe;
        self.saved_recipe = saved_recipe;
        self.file = Some(new_file);
        self.before_open = None;
        Ok(if has_changed { ReloadStatus::Reloaded } else { ReloadStatus::Unchanged })
    }
}

/// The length of a cave recipe's `edits`, or 0 for any other kind of recipe.
pub(super) fn count_edits(recipe: &dyn Any) -> usize {
    recipe.downcast_ref::<Recipe>().map_or(0, |recipe| recipe.edits.len())
}

/// Checks that `path` is writable and names `format`. `extension` is that format's, for the error message.
pub(super) fn create_output(path: &Path, format: Format, extension: &str) -> Result<Output> {
    if Format::of(path).ok() != Some(format) {
        let actual_extension = format!("{:?}", path.extension().unwrap_or_default());
        return Err(Error::invalid_value("extension", actual_extension, extension).in_file(path));
    }
    Output::new(path)
}
