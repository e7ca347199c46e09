//! The recipe of a running cave, with the ids of its edits and the limits on them.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use super::edit_command::{EditCommand, EditId};
use crate::{
    Error, Recipe, Result,
    blueprint::{check_brick_overlaps, estimate_edit_size},
    recipe::{Edit, InputFiles, Stage},
};

/// The maximum number of bricks of 8³ samples that one edit of a live cave may overlap.
pub const MAX_EDIT_BRICKS: usize = 65_536;

static NEXT_VERSION: AtomicU64 = AtomicU64::new(0);

/// Clones are cheap, and copy on write. A method that fails changes nothing.
#[derive(Clone, Debug)]
pub(super) struct RecipeState {
    pub recipe: Arc<Recipe>,
    pub input_files: InputFiles,
    /// Unique to each new recipe. Edits and the appearance do not change it.
    pub version: u64,
    /// One for each of the recipe's edits.
    pub edit_ids: Arc<Vec<EditId>>,
    /// How many of the first edits came with the recipe. Rock that they detach is never removed.
    pub stored_edit_count: usize,
    next_edit_id: EditId,
    /// The number of bricks that each edit overlaps, summed over the recipe's edits.
    brick_overlap_count: u64,
}

/// The edits that remove the rock that a dig has detached. They follow the dig, and share its id.
#[derive(Clone, Debug)]
pub(super) struct DebrisEdits {
    pub recipe_version: u64,
    pub dig_id: EditId,
    pub dig: Edit,
    pub edits: Vec<Edit>,
}

impl RecipeState {
    pub fn new(recipe: Recipe, input_files: InputFiles) -> Result<Self> {
        recipe.validate()?;
        let edit_count = recipe.edits.len();
        Ok(Self {
            input_files,
            version: NEXT_VERSION.fetch_add(1, Ordering::Relaxed),
            edit_ids: Arc::new((0..edit_count as u64).map(EditId).collect()),
            stored_edit_count: edit_count,
            next_edit_id: EditId(edit_count as u64),
            brick_overlap_count: recipe
                .edits
                .iter()
                .map(|edit| estimate_edit_size(edit, &recipe).overlap_count)
                .sum(),
            recipe: Arc::new(recipe),
        })
    }

    /// The state after `recipe` is set. It has the same version if only the appearance or its textures differ.
    pub fn with_recipe(&self, recipe: Recipe, input_files: InputFiles) -> Result<Self> {
        let changes_only_appearance = match self.recipe.first_change(&recipe) {
            Some(stage) => stage == Stage::Appearance,
            None => !self.input_files.is_same_source(&input_files),
        };
        if changes_only_appearance && self.input_files.has_same_layout_files(&input_files, &recipe) {
            recipe.validate()?;
            Ok(Self { recipe: Arc::new(recipe), input_files, ..self.clone() })
        } else {
            Self::new(recipe, input_files)
        }
    }

    /// Whether the edits are within the limits on those that are applied in place.
    pub fn can_apply_edits_in_place(&self) -> bool {
        check_brick_overlaps(self.brick_overlap_count).is_ok()
            && self.recipe.edits.iter().all(|edit| count_brick_overlaps(edit, &self.recipe).is_ok())
    }

    /// Appends `edit` with a new id.
    pub fn append_edit(&mut self, edit: Edit) -> Result<EditId> {
        let id = self.next_edit_id;
        self.insert_edit(self.edit_ids.len(), id, edit).map(|()| id)
    }

    fn insert_edit(&mut self, index: usize, id: EditId, edit: Edit) -> Result<()> {
        self.recipe.check_next_edit(&edit)?;
        let overlap_count = self.brick_overlap_count + count_brick_overlaps(&edit, &self.recipe)?;
        // The recipe must stay within the limit that preparation enforces, or it could not be replayed.
        check_brick_overlaps(overlap_count)?;
        self.brick_overlap_count = overlap_count;
        // The last id has no successor. After it, new ids continue from the largest other one.
        self.next_edit_id = self.next_edit_id.max(EditId(id.0.wrapping_add(1)));
        Arc::make_mut(&mut self.recipe).edits.insert(index, edit);
        Arc::make_mut(&mut self.edit_ids).insert(index, id);
        Ok(())
    }

    pub fn remove_edit(&mut self, index: usize) -> Result<Edit> {
        if index >= self.edit_ids.len() {
            let allowed = format!("less than the number of `edits`, {}", self.edit_ids.len());
            return Err(Error::invalid_value("index", index, allowed));
        }
        Arc::make_mut(&mut self.edit_ids).remove(index);
        let edit = Arc::make_mut(&mut self.recipe).edits.remove(index);
        self.stored_edit_count -= usize::from(index < self.stored_edit_count);
        let overlap_count = estimate_edit_size(&edit, &self.recipe).overlap_count;
        self.brick_overlap_count -= overlap_count;
        Ok(edit)
    }

    pub fn apply_command(&mut self, command: EditCommand) -> Result<()> {
        match command {
            EditCommand::Append(id, edit) => self.insert_edit(self.edit_ids.len(), id, edit),
            EditCommand::Remove(id) => {
                let indices: Vec<usize> =
                    (0..self.edit_ids.len()).filter(|&index| self.edit_ids[index] == id).collect();
                if indices.is_empty() {
                    return Err(Error::invalid_value("id", id.0, "the id of one of the `edits`"));
                }
                indices.into_iter().rev().try_for_each(|index| self.remove_edit(index).map(drop))
            }
        }
    }

    /// The state with `edits` in place of the recipe's. Their common prefix keeps its ids.
    pub fn with_edits(&self, edits: &[Edit]) -> Result<Self> {
        let mut state = self.clone();
        let common_count = count_common_edits(&self.recipe.edits, edits);
        for index in (common_count..self.edit_ids.len()).rev() {
            state.remove_edit(index)?;
        }
        for edit in &edits[common_count..] {
            state.append_edit(edit.clone())?;
        }
        Ok(state)
    }

    /// Returns false, and changes nothing, if the dig is no longer in the recipe or the edits would exceed a limit.
    pub fn insert_debris_edits(&mut self, debris: &DebrisEdits) -> bool {
        let mut entries = std::iter::zip(self.edit_ids.iter(), &self.recipe.edits);
        let dig_index = entries.rposition(|(&id, edit)| id == debris.dig_id && *edit == debris.dig);
        let Some(dig_index) = dig_index.filter(|_| self.version == debris.recipe_version) else {
            return false;
        };
        let mut state = self.clone();
        for (edit, index) in debris.edits.iter().zip(dig_index + 1..) {
            if let Err(error) = state.insert_edit(index, debris.dig_id, edit.clone()) {
                log::warn!("keeping the rock that an edit detached: {error}");
                return false;
            }
        }
        *self = state;
        true
    }
}

/// The length of the common prefix of two lists.
pub(super) fn count_common_edits(a: &[Edit], b: &[Edit]) -> usize {
    std::iter::zip(a, b).take_while(|(a, b)| a == b).count()
}

/// Fails if `edit` is too large to apply in place.
fn count_brick_overlaps(edit: &Edit, recipe: &Recipe) -> Result<u64> {
    let edit_size = estimate_edit_size(edit, recipe);
    if edit_size.brick_count > MAX_EDIT_BRICKS as f32 {
        return Err(Error::TooLarge(format!(
            "this edit touches about {:.0} bricks of samples, and the limit is {MAX_EDIT_BRICKS}; make it in smaller parts",
            edit_size.brick_count
        )));
    }
    Ok(edit_size.overlap_count)
}
