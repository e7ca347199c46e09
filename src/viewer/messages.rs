//! The commands and events between the UI thread and the worker, and the queue that coalesces requests.

use std::{
    collections::VecDeque,
    sync::mpsc::{Receiver, TryRecvError},
};

use glam::{DVec3, IVec3};

use crate::{
    Error, Recipe, Result,
    formats::Output,
    live::{DetachedComponent, Snapshot},
    recipe::MAX_REGION,
    render::{Scene, Shot},
};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct GenerationRequest {
    pub recipe: Recipe,
    pub needs_field: bool,
    /// Whether the floor and routes are required. A preview has none.
    pub needs_walk: bool,
    /// The name of the process that the effect overlay displays.
    pub effect: Option<&'static str>,
    /// Whether a control is being dragged, in which case a preview is sufficient.
    pub is_held: bool,
    /// Whether the cave must accept in-place edits.
    pub is_digging: bool,
    /// The camera position in an endless cave, in metres from the centre of the region `[0, 0, 0]`.
    pub focus: DVec3,
}

impl GenerationRequest {
    /// A request for the scene of `recipe.region`, with no optional data.
    pub fn new(recipe: Recipe) -> Self {
        let focus = recipe.region_offset(recipe.region.into());
        Self {
            recipe,
            needs_field: false,
            needs_walk: false,
            effect: None,
            is_held: false,
            is_digging: false,
            focus,
        }
    }

    /// Whether it needs a [`Field`](crate::Field), which a stream cannot provide.
    pub fn needs_full_field(&self) -> bool {
        self.needs_field || self.effect.is_some()
    }

    /// The camera's region.
    pub fn region(&self) -> IVec3 {
        self.recipe.locate(self.focus).0.clamp(IVec3::splat(-MAX_REGION), IVec3::splat(MAX_REGION))
    }

    /// The recipe to generate. Its appearance is the default, because the worker applies that afterwards.
    pub fn to_region_recipe(&self) -> Recipe {
        Recipe { region: self.region().into(), appearance: Default::default(), ..self.recipe.clone() }
    }
}

/// The view of a `.png` export.
#[derive(Clone, Copy, Debug)]
pub(super) struct ScreenshotRequest {
    pub shot: Shot,
    /// The region whose centre is the origin of `shot`.
    pub region: IVec3,
    pub size: [u32; 2],
}

#[derive(Debug)]
pub(super) enum WorkerCommand {
    Generate(Box<GenerationRequest>),
    Export(Output, Option<Box<ScreenshotRequest>>),
}

#[derive(Debug)]
pub(super) struct SceneUpdate {
    pub scene: Scene,
    pub is_preview: bool,
    /// Whether the layout is new at this detail. If so, the mesh has been read back for camera placement.
    pub has_new_layout: bool,
    /// Whether regions or edits are still pending.
    pub is_partial: bool,
    /// One for each region, if the cave accepts in-place edits.
    pub snapshots: Vec<(IVec3, Snapshot)>,
    /// The rock that edits have detached since the last update.
    pub detached_components: Vec<(IVec3, DetachedComponent)>,
}

impl SceneUpdate {
    /// A complete, full-detail scene with an unchanged layout.
    pub fn new(scene: Scene) -> Self {
        Self {
            scene,
            is_preview: false,
            has_new_layout: false,
            is_partial: false,
            snapshots: Vec::new(),
            detached_components: Vec::new(),
        }
    }
}

#[derive(Debug)]
pub(super) enum WorkerEvent {
    Generated(Box<GenerationRequest>, Result<Box<SceneUpdate>>),
    Exported(Output, Result<()>),
    /// One region failed, and the others continue to stream.
    RegionFailed(Error),
}

pub(super) struct CommandQueue {
    receiver: Receiver<WorkerCommand>,
    pending: VecDeque<WorkerCommand>,
}

impl CommandQueue {
    pub fn new(receiver: Receiver<WorkerCommand>) -> Self {
        Self { receiver, pending: VecDeque::new() }
    }

    /// Whether the current request is obsolete: the next command is another request, or the queue is closed and empty.
    pub fn is_superseded(&mut self) -> bool {
        loop {
            match self.receiver.try_recv() {
                Ok(command) => self.pending.push_back(command),
                Err(error) => {
                    let is_closed = error == TryRecvError::Disconnected;
                    return self
                        .pending
                        .front()
                        .map_or(is_closed, |next| matches!(next, WorkerCommand::Generate(_)));
                }
            }
        }
    }

    /// Whether the queue is open and empty.
    pub fn is_idle(&mut self) -> bool {
        !self.is_superseded() && self.pending.is_empty()
    }

    /// Blocks for the next command, skipping superseded requests. Returns `None` once the queue is closed and empty.
    pub fn wait_for_command(&mut self) -> Option<WorkerCommand> {
        loop {
            let command = self.pending.pop_front().or_else(|| self.receiver.recv().ok())?;
            if matches!(command, WorkerCommand::Export(..)) || !self.is_superseded() {
                return Some(command);
            }
        }
    }
}
