//! The engine's side of a stream.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

use glam::{DVec3, IVec3, Vec3};

use super::{
    event::StreamEvent,
    mailbox::{Exchange, Mailbox, Message, Request},
    region::StreamRegion,
    settings::StreamSettings,
    worker::{DeviceSource, run_worker},
};
use crate::{
    Backend, Error, Recipe, Result,
    gpu::Gpu,
    live::{
        background::{BackgroundTask, drop_in_background},
        edit_command::{EditCommand, EditId},
        recipe_state::RecipeState,
        snapshot::{Hit, Snapshot},
    },
    recipe::{Edit, InputFiles},
};

/// A cave for an engine that has its own renderer: it generates, streams and digs on its own threads, and delivers
/// plain arrays by chunk. No method waits for that work.
///
/// Dropping it cancels the work and joins its threads, which waits for the stages in progress. To avoid that wait, give
/// it to a [`StreamReleaser`](super::StreamReleaser).
///
/// ```
/// use std::collections::HashMap;
/// use speleo::{Backend, Recipe, live::{CaveStream, StreamEvent}, recipe::InputFiles};
///
/// let recipe = Recipe::from_bytes(b"preset = 'plain'\nvoxel_size = 0.5")?;
/// let mut stream = CaveStream::new(Backend::Auto, recipe, InputFiles::default())?;
/// let mut objects = HashMap::new();
/// while stream.is_busy() {
///     for event in stream.poll() {
///         match event {
///             StreamEvent::ChunkAdded(key, data) | StreamEvent::ChunkChanged(key, data) => _ = objects.insert(key, data),
///             StreamEvent::ChunkRemoved(key) => _ = objects.remove(&key),
///             StreamEvent::Failed(error) => return Err(error),
///             _ => {}
///         }
///     }
/// #   std::thread::sleep(std::time::Duration::from_millis(1));
/// }
/// assert!(!objects.is_empty());
/// # Ok::<(), speleo::Error>(())
/// ```
#[derive(Debug)]
pub struct CaveStream {
    mailbox: Arc<Mailbox>,
    /// Taken from the mailbox, and not yet returned by a poll.
    messages: VecDeque<Message>,
    regions: BTreeMap<[i32; 3], StreamRegion>,
    worker: BackgroundTask<()>,
}

impl CaveStream {
    /// Starts to generate `recipe` on a device of its own, or on the CPU. If the backend cannot be opened, the stream
    /// reports [`StreamEvent::Failed`] and stops. The focus starts at the centre of the recipe's `region`.
    pub fn new(backend: Backend, recipe: Recipe, files: InputFiles) -> Result<Self> {
        Self::spawn(DeviceSource::Open(backend), recipe, files)
    }

    /// [`Self::new`] on the caller's device. The stream submits to its queue from other threads, so hold
    /// [`Gpu::pause_submissions`] while configuring a surface.
    pub fn with_gpu(gpu: &Gpu, recipe: Recipe, files: InputFiles) -> Result<Self> {
        Self::spawn(DeviceSource::Borrow(gpu.clone()), recipe, files)
    }

    fn spawn(device_source: DeviceSource, recipe: Recipe, files: InputFiles) -> Result<Self> {
        let focus = recipe.region_offset(recipe.region.into());
        let state = RecipeState::new(recipe, files)?;
        let mailbox = Arc::new(Mailbox::new(Request { state, focus, settings: StreamSettings::default() }));
        let worker_mailbox = mailbox.clone();
        let worker = BackgroundTask::spawn(move || run_worker(&worker_mailbox, device_source))?;
        Ok(Self { mailbox, messages: VecDeque::new(), regions: BTreeMap::new(), worker })
    }

    /// The events so far, in order. Call it once a frame, which also renews the GPU [budget](StreamSettings::budget).
    /// Events that are not taken from the iterator stay queued, so an engine can spread its uploads over frames.
    pub fn poll(&mut self) -> impl Iterator<Item = StreamEvent> {
        let mut exchange = self.mailbox.lock();
        exchange.has_polled = true;
        self.messages.append(&mut exchange.messages);
        drop(exchange);
        std::iter::from_fn(move || {
            loop {
                match self.messages.pop_front()? {
                    Message::Event(event) => return Some(event),
                    Message::Region(coordinate, Some(region)) => {
                        drop_in_background(self.regions.insert(coordinate.into(), region))
                    }
                    Message::Region(coordinate, None) => {
                        drop_in_background(self.regions.remove(&coordinate.to_array()))
                    }
                }
            }
        })
    }

    /// Whether any work or any event remains.
    pub fn is_busy(&self) -> bool {
        let exchange = self.mailbox.lock();
        let has_work = !exchange.is_stopping && (exchange.is_request_new || exchange.is_working);
        has_work || !exchange.messages.is_empty() || !self.messages.is_empty()
    }

    /// The recipe, including every edit so far. Saving it is enough to reproduce the cave.
    pub fn recipe(&self) -> Arc<Recipe> {
        self.mailbox.lock().request.state.recipe.clone()
    }

    /// The source of the files that [`Self::recipe`] names.
    pub fn input_files(&self) -> InputFiles {
        self.mailbox.lock().request.state.input_files.clone()
    }

    /// A number that is unique to each recipe that regenerates the cave. Edits and the appearance do not change it.
    pub fn recipe_version(&self) -> u64 {
        self.mailbox.lock().request.state.version
    }

    /// Regenerates from `recipe`, whose edits replace the current ones. Each old region stays until its replacement is
    /// complete. If the recipe fails before that, the previous one is restored, with its edits.
    ///
    /// A change to `[appearance]` or its textures alone regenerates nothing.
    pub fn set_recipe(&mut self, recipe: Recipe, files: InputFiles) -> Result<()> {
        self.update_state(|exchange| {
            let state = exchange.request.state.with_recipe(recipe, files)?;
            let previous = std::mem::replace(&mut exchange.request.state, state);
            if previous.version != exchange.request.state.version {
                exchange.fallback_state.get_or_insert(previous);
            }
            Ok(())
        })
    }

    /// Fails if the stream has stopped, because the change would never be delivered.
    fn update_state<T>(&self, modify: impl FnOnce(&mut Exchange) -> Result<T>) -> Result<T> {
        self.mailbox.update_request(|exchange| {
            if exchange.is_stopping {
                return Err(Error::invalid_state("this `CaveStream` has stopped; create a new one"));
            }
            modify(exchange)
        })
    }

    /// The current settings.
    pub fn settings(&self) -> StreamSettings {
        self.mailbox.lock().request.settings
    }

    /// Changes the settings, which regenerates nothing.
    pub fn set_settings(&mut self, settings: StreamSettings) {
        if settings != self.settings() {
            self.mailbox.update_request(|exchange| exchange.request.settings = settings);
        }
    }

    /// Sets the centre of streaming and of the levels of detail, in metres from the centre of the region `[0, 0, 0]`.
    /// A `focus` that is not finite is ignored.
    pub fn follow(&mut self, focus: DVec3) {
        let current_focus = self.mailbox.lock().request.focus;
        if focus.is_finite() && focus != current_focus {
            self.mailbox.update_request(|exchange| exchange.request.focus = focus);
        }
    }

    /// Removes or adds rock, and returns the edit's new id. The edit is in the recipe immediately.
    pub fn edit(&mut self, edit: Edit) -> Result<EditId> {
        self.update_state(|exchange| exchange.request.state.append_edit(edit))
    }

    /// [`Self::edit`], with `edit` moved to the world `position`. See [`Recipe::move_edit`].
    pub fn edit_at(&mut self, position: DVec3, edit: Edit) -> Result<EditId> {
        self.edit(self.recipe().move_edit(edit, position))
    }

    /// Undoes the edits with `id`, and restores any rock that they detached. Only their chunks are rebuilt.
    pub fn remove_edit(&mut self, id: EditId) -> Result<()> {
        self.apply_command(EditCommand::Remove(id))
    }

    /// Applies a command, such as one from another peer.
    pub fn apply_command(&mut self, command: EditCommand) -> Result<()> {
        self.update_state(|exchange| exchange.request.state.apply_command(command))
    }

    /// One command for each of the recipe's edits, in order. They bring a peer that has no edits up to date.
    pub fn list_commands(&self) -> Vec<EditCommand> {
        let state = self.mailbox.lock().request.state.clone();
        let entries = std::iter::zip(state.edit_ids.iter(), &state.recipe.edits);
        entries.map(|(&id, edit)| EditCommand::Append(id, edit.clone())).collect()
    }

    /// The regions, as of the last event that was taken.
    pub fn regions(&self) -> impl Iterator<Item = &StreamRegion> {
        self.regions.values()
    }

    /// The region at `coordinate`, if it has been delivered.
    pub fn region(&self, coordinate: IVec3) -> Option<&StreamRegion> {
        self.regions.get(&coordinate.to_array())
    }

    /// The delivered region that contains the world `position`, and that position relative to its centre.
    /// A bounded cave is a single region.
    pub fn locate(&self, position: DVec3) -> Option<(&StreamRegion, Vec3)> {
        self.regions().find_map(|region| {
            let (coordinate, local_position) = region.cave.recipe().locate(position);
            (coordinate == region.coordinate && position.is_finite()).then_some((region, local_position))
        })
    }

    /// As [`Live::cast`](crate::live::Live::cast), through [`Self::regions`].
    pub fn cast(
        &self,
        origin: DVec3,
        direction: Vec3,
        max_distance: f32,
        radius: f32,
    ) -> Option<(&StreamRegion, Hit)> {
        let regions =
            self.regions().map(|region| (region, region.offset, &region.snapshot, Some(&*region.cave)));
        Snapshot::cast_through_regions(regions, origin, direction, max_distance, radius)
    }

    /// Cancels all work for good, without waiting.
    pub fn stop(&mut self) {
        self.mailbox.update_request(|exchange| exchange.is_stopping = true);
    }

    /// Whether the stream's threads have ended: after [`Self::stop`], or because its backend could not be opened.
    pub fn is_stopped(&self) -> bool {
        !self.worker.is_running()
    }
}

impl Drop for CaveStream {
    fn drop(&mut self) {
        self.stop();
    }
}
