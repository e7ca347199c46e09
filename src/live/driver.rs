//! [`Live`]: advances streaming, generation, editing and post-processing by one frame at a time.

use std::time::Duration;

use glam::{DVec3, IVec3, Vec3};

use super::{
    background::drop_in_background,
    edit_command::EditCommand,
    editing::EditState,
    event::Event,
    generation::GenerationState,
    post_processing::{PostProcessingJob, needs_post_processing},
    recipe_state::RecipeState,
    region::{Region, RegionJob},
    region_store::RegionStore,
    settings::Settings,
    snapshot::{Hit, Snapshot},
    streaming::update_resident_regions,
    verification::{VerificationJob, needs_verification},
};
use crate::{
    Recipe, Result,
    gpu::{ChunkRemesher, Gpu, Pipeline},
    recipe::{Edit, InputFiles},
};

/// A cave in a running game. Dropping it joins its background threads.
#[derive(Debug)]
pub struct Live {
    /// Its time and memory limits.
    pub settings: Settings,
    /// `None` on the CPU backend, which only a stream uses.
    pub(super) gpu: Option<Gpu>,
    pub(super) store: RegionStore,
    focus: DVec3,
    /// The regions that should be loaded, nearest first.
    pub(super) target_regions: Vec<IVec3>,
    /// The largest memory use of any region with the current size and voxel size.
    max_region_bytes: u64,
    last_job_id: u64,
    pub(super) generation: GenerationState,
    editing: EditState,
    post_processing: Option<PostProcessingJob>,
    verification: Option<VerificationJob>,
}

impl Live {
    /// No work starts until the first [`Self::update`]. The focus starts at the centre of the recipe's `region`.
    pub fn new(gpu: &Gpu, recipe: Recipe) -> Result<Self> {
        Ok(Self::from_state(Some(gpu.clone()), RecipeState::new(recipe, InputFiles::default())?))
    }

    fn from_state(gpu: Option<Gpu>, state: RecipeState) -> Self {
        let region = state.recipe.region.into();
        Self {
            settings: Settings::default(),
            gpu,
            focus: state.recipe.region_offset(region),
            target_regions: vec![region],
            store: RegionStore::new(state),
            max_region_bytes: 0,
            last_job_id: 0,
            generation: GenerationState::default(),
            editing: EditState::default(),
            post_processing: None,
            verification: None,
        }
    }

    /// With no `pipeline` it runs on the CPU. Every edit is applied in place, so that any can be removed in place.
    pub(super) fn for_stream(pipeline: Option<Pipeline>, state: RecipeState) -> Self {
        let mut live = Self::from_state(pipeline.as_ref().map(|pipeline| pipeline.gpu().clone()), state);
        live.generation = GenerationState::from_pipeline(pipeline);
        live.store.bakes_edits = false;
        live
    }

    /// The recipe, including every edit so far. Saving it is enough to reproduce the cave.
    pub fn recipe(&self) -> &Recipe {
        &self.store.state.recipe
    }

    /// Regenerates from `recipe`, whose edits replace the current ones. Work on the previous recipe is cancelled, and
    /// each old region stays until its replacement can be drawn. Only the passes that the change affects are rerun.
    ///
    /// A change to `[appearance]` alone regenerates and cancels nothing. Each [`Region::cave`] has it after the next
    /// update.
    pub fn set_recipe(&mut self, recipe: Recipe) -> Result<()> {
        self.set_recipe_with_files(recipe, self.store.state.input_files.clone())
    }

    /// [`Self::set_recipe`], with `files` as the source of the files that this recipe and later ones name.
    pub fn set_recipe_with_files(&mut self, recipe: Recipe, files: InputFiles) -> Result<()> {
        self.set_state(self.store.state.with_recipe(recipe, files)?);
        Ok(())
    }

    pub(super) fn set_state(&mut self, state: RecipeState) {
        if state.recipe.region_size() != self.recipe().region_size()
            || state.recipe.voxel_size != self.recipe().voxel_size
        {
            self.max_region_bytes = 0;
        }
        self.store.set_state(state);
    }

    /// Sets the point around which an endless cave is loaded, in metres from the centre of the region `[0, 0, 0]`.
    /// A `focus` that is not finite is ignored.
    pub fn follow(&mut self, focus: DVec3) {
        if focus.is_finite() {
            self.focus = focus;
        }
    }

    /// Removes or adds rock. The edit is in the recipe immediately, and in the regions that it overlaps a few frames later.
    pub fn edit(&mut self, edit: Edit) -> Result<()> {
        self.store.state.append_edit(edit).map(drop)
    }

    /// Removes the edit at `index` of the recipe's `edits`, and returns it. Only the chunks that it changed are rebuilt,
    /// unless it was already in the recipe when a region that it overlaps was generated: that region is generated again.
    ///
    /// With [`Settings::removes_detached_rock`], it also removes the edits that share its [id](super::EditId), which
    /// restores any rock that it detached.
    pub fn remove_edit(&mut self, index: usize) -> Result<Edit> {
        let state = &mut self.store.state;
        let id = state.edit_ids.get(index).copied().filter(|_| self.settings.removes_detached_rock);
        let edit = state.remove_edit(index)?;
        if let Some(id) = id.filter(|id| state.edit_ids.contains(id)) {
            state.apply_command(EditCommand::Remove(id))?;
        }
        self.store.compare_edits();
        Ok(edit)
    }

    /// Replaces the recipe's `edits`, by the equivalent of [`Self::remove_edit`] and [`Self::edit`].
    pub fn set_edits(&mut self, edits: &[Edit]) -> Result<()> {
        self.set_state(self.store.state.with_edits(edits)?);
        Ok(())
    }

    /// Applies a command, such as one from another peer.
    pub fn apply_command(&mut self, command: EditCommand) -> Result<()> {
        self.store.state.apply_command(command).inspect(|()| self.store.compare_edits())
    }

    /// Does one frame's work, and returns the events since the last call. Submit `encoder` to the device's queue
    /// before the next call.
    ///
    /// After an error, every loaded region remains. The region that failed is not retried until the next
    /// [`Self::set_recipe`], which may be the same recipe or a smaller one. If the device is lost, give
    /// [`Self::recipe`] to a new `Live` on a new device.
    pub fn update(&mut self, encoder: &mut wgpu::CommandEncoder) -> Result<Vec<Event>> {
        let mut events = self.advance(Some(encoder), Some(self.settings.budget))?;
        self.store.new_debris_edits.clear();
        for region in self.store.regions.values_mut() {
            let pieces = region.debris.drain(..).map(|(.., debris)| debris);
            events.extend(pieces.map(|debris| Event::RockDetached { region: region.job.coordinate, debris }));
        }
        Ok(events)
    }

    /// [`Self::update`]. With no `encoder` it records nothing, and with no `budget` only edits.
    pub(super) fn advance(
        &mut self,
        mut encoder: Option<&mut wgpu::CommandEncoder>,
        budget: Option<Duration>,
    ) -> Result<Vec<Event>> {
        profiling::scope!("Live::update");
        self.store.removes_detached_rock = self.settings.removes_detached_rock;
        self.target_regions =
            update_resident_regions(&mut self.store, self.focus, &self.settings, &mut self.max_region_bytes);
        let has_recorded_edit = self.run_for_region(self.editing.active_region(), |live| {
            live.editing.update(&mut live.store, encoder.as_deref_mut())
        })?;
        self.run_for_region(self.generation.active_region(), |live| {
            live.generation.poll(&mut live.store, &live.target_regions)?;
            // The player is waiting for an edit, so no generation pass shares its frame.
            match encoder.zip(budget) {
                Some((encoder, budget)) if !has_recorded_edit => {
                    live.generation.record_passes(encoder, budget)
                }
                _ => Ok(()),
            }
        })?;
        self.run_for_region(self.target_regions.first().copied(), Self::initialize_editing)?;
        self.start_next_generation()?;
        self.store.mark_caught_up_regions();
        self.update_post_processing()?;
        self.update_verification()?;
        self.store.update_appearances()?;
        Ok(std::mem::take(&mut self.store.events))
    }

    /// Whether an edit needs an encoder.
    pub(super) fn is_remeshing(&self) -> bool {
        matches!(self.editing, EditState::Remeshing(..))
    }

    /// Runs `work`, and marks the region at `coordinate` as failed if it returns an error.
    pub(super) fn run_for_region<T>(
        &mut self,
        coordinate: Option<IVec3>,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        work(self).inspect_err(|error| self.store.mark_region_failed(coordinate, error))
    }

    /// Creates the remesher, which shares the pipeline's kernels, if it is missing and no region has failed.
    fn initialize_editing(&mut self) -> Result<()> {
        if matches!(self.editing, EditState::Uninitialized) && self.store.failed_regions.is_empty() {
            if self.gpu.is_none() {
                self.editing = EditState::Idle(None);
            } else if let Some(pipeline) = self.generation.idle_pipeline() {
                self.editing = EditState::Idle(Some(Box::new(ChunkRemesher::new(pipeline)?)));
            }
        }
        Ok(())
    }

    fn start_next_generation(&mut self) -> Result<()> {
        if self.generation.active_region().is_none()
            && let Some(coordinate) = self.find_region_to_generate()
        {
            self.last_job_id += 1;
            let job =
                RegionJob { id: self.last_job_id, coordinate, recipe_version: self.store.state.version };
            self.generation.start_job(self.gpu.as_ref(), &mut self.store, job)?;
        }
        Ok(())
    }

    fn update_post_processing(&mut self) -> Result<()> {
        if let Some(job) = self.post_processing.take_if(|job| !job.is_running()) {
            let generating_region = self.generation.active_region();
            self.run_for_region(Some(job.coordinate()), |live| {
                job.store_result(&mut live.store, generating_region)
            })?;
        }
        if !self.settings.dressing {
            for snapshot in
                self.store.regions.values_mut().filter_map(|region| region.unedited_snapshot.take())
            {
                drop_in_background(snapshot);
            }
        } else if self.post_processing.is_none() {
            self.post_processing = PostProcessingJob::start_next(&mut self.store)?;
        }
        Ok(())
    }

    fn update_verification(&mut self) -> Result<()> {
        if let Some(job) = self.verification.take_if(|job| !job.is_running()) {
            let generating_region = self.generation.active_region();
            self.run_for_region(Some(job.coordinate()), |live| {
                job.store_result(&mut live.store, generating_region)
            })?;
        }
        if self.settings.dressing && self.verification.is_none() {
            self.verification = VerificationJob::start_next(&self.store)?;
        }
        Ok(())
    }

    /// The nearest target region that needs generation.
    fn find_region_to_generate(&self) -> Option<IVec3> {
        self.target_regions.iter().copied().find(|&coordinate| self.store.needs_generation(coordinate))
    }

    /// Whether work remains for the recipe and its edits, around the focus of the last update.
    pub fn is_busy(&self) -> bool {
        self.generation.active_region().is_some()
            || self.editing.active_region().is_some()
            || self.find_region_to_generate().is_some()
            || self.regions().any(|region| {
                self.store.has_pending_edits(region)
                    || self.settings.dressing
                        && (needs_post_processing(&self.store, region)
                            || needs_verification(&self.store, region))
            })
    }

    /// The regions that can be drawn.
    pub fn regions(&self) -> impl Iterator<Item = &Region> {
        self.store.regions.values()
    }

    /// The region at `coordinate`, if it is loaded. [`Recipe::locate`] gives the coordinate of a position.
    pub fn region(&self, coordinate: IVec3) -> Option<&Region> {
        self.store.regions.get(&coordinate.to_array())
    }

    /// [`Snapshot::sphere_cast`] through every region that has a snapshot. A `radius` of 0 casts a ray.
    /// It also hits the decor that collides, in each region that has a [`cave`](Region::cave).
    /// The hit's position is relative to the centre of the returned region.
    pub fn cast(
        &self,
        origin: DVec3,
        direction: Vec3,
        max_distance: f32,
        radius: f32,
    ) -> Option<(&Region, Hit)> {
        let regions = self
            .regions()
            .filter_map(|region| Some((region, region.offset(), region.snapshot()?, region.cave.as_deref())));
        Snapshot::cast_through_regions(regions, origin, direction, max_distance, radius)
    }
}
