//! Drives a [`GenerationSession`] without blocking, one region at a time.
//!
//! Preparation and readback run on a background thread, which owns the session meanwhile. The passes between them
//! are recorded into the frame's encoder. With no GPU, that thread runs the passes too.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use glam::IVec3;

use super::{
    background::{BackgroundTask, drop_in_background, run_on_background_pool},
    event::Event,
    recipe_state::RecipeState,
    region::{Region, RegionJob},
    region_store::RegionStore,
    snapshot::Snapshot,
};
use crate::{
    Blueprint, Error, Recipe, Report, Result,
    blueprint::PassInputs,
    field::{editable::EditableField, sdf::solid::AnalyticSolid},
    gpu::{Gpu, GpuMesh, Pipeline},
    recipe::Stage,
    session::{GenerationSession, IncrementalExecutor, generate_on_cpu},
};

/// It has no executor on the CPU backend.
type LiveSession = Box<GenerationSession<Option<IncrementalExecutor>>>;

/// The result of the CPU backend; `None` if the job was cancelled.
type CpuRegion = Option<(Blueprint, Report, RegionReadback)>;

/// The CPU copy of a generated region.
#[derive(Debug)]
pub(super) struct RegionReadback {
    snapshot: Snapshot,
    snapshot_bytes: u64,
    anchored_solids: Vec<AnalyticSolid>,
}

#[derive(Debug, Default)]
pub(super) enum GenerationState {
    /// Before the first job, and after a background thread was lost with the session.
    #[default]
    Uninitialized,
    Idle(LiveSession),
    Preparing(RegionJob, BackgroundTask<(LiveSession, Result<()>)>),
    Recording(RegionJob, LiveSession),
    ReadingBack(RegionJob, BackgroundTask<(LiveSession, Result<RegionReadback>)>),
    /// Dropping the token cancels the task. It precedes the task, so that it is dropped before the task is joined.
    RunningOnCpu(RegionJob, Option<Arc<()>>, BackgroundTask<(LiveSession, Result<CpuRegion>)>),
}

impl GenerationState {
    /// An idle state with a compiled `pipeline`, or on the CPU backend.
    pub fn from_pipeline(pipeline: Option<Pipeline>) -> Self {
        Self::Idle(Box::new(GenerationSession::new(pipeline.map(IncrementalExecutor::from_pipeline))))
    }

    /// Whether the job needs an encoder to advance.
    pub fn is_recording(&self) -> bool {
        matches!(self, Self::Recording(..))
    }

    pub fn has_passes_left(&self) -> bool {
        let Self::Recording(_, session) = self else { return false };
        session
            .executor
            .as_ref()
            .and_then(IncrementalExecutor::pipeline)
            .is_some_and(|pipeline| pipeline.passes_left() > 0)
    }

    /// The region that is being generated.
    pub fn active_region(&self) -> Option<IVec3> {
        match self {
            Self::Uninitialized | Self::Idle(_) => None,
            Self::Preparing(job, _)
            | Self::Recording(job, _)
            | Self::ReadingBack(job, _)
            | Self::RunningOnCpu(job, ..) => Some(job.coordinate),
        }
    }

    /// The pipeline, if it is compiled and has no job.
    pub fn idle_pipeline(&self) -> Option<&Pipeline> {
        let Self::Idle(session) = self else { return None };
        session.executor.as_ref()?.pipeline()
    }

    /// Starts `job`. There must be no active region, and all recorded passes must have been submitted.
    pub fn start_job(&mut self, gpu: Option<&Gpu>, store: &mut RegionStore, job: RegionJob) -> Result<()> {
        log::debug!("generating region {}", job.coordinate);
        let mut session = match std::mem::take(self) {
            Self::Idle(session) => session,
            _ => Box::new(GenerationSession::new(gpu.map(IncrementalExecutor::new))),
        };
        let pending_repair = store
            .regions
            .get_mut(&job.coordinate.to_array())
            .filter(|region| region.job.recipe_version == job.recipe_version)
            .and_then(|region| region.pending_repair.take());
        let (state, bakes_edits) = (store.state.clone(), store.bakes_edits);
        let prepare = move |session: &mut LiveSession| {
            session.input_files = state.input_files.clone();
            let recipe = create_region_recipe(&state, job.coordinate, bakes_edits);
            session.prepare_next(&recipe, pending_repair.map(|blueprint| *blueprint))
        };
        *self = if gpu.is_some() {
            let task = BackgroundTask::spawn(move || {
                let result =
                    prepare(&mut session).and_then(|blueprint| start_pipeline(&mut session, blueprint));
                (session, result)
            })?;
            Self::Preparing(job, task)
        } else {
            let token = Arc::new(());
            let weak_token = Arc::downgrade(&token);
            let task = BackgroundTask::spawn(move || {
                let result = prepare(&mut session).and_then(|blueprint| {
                    run_on_background_pool(1, || generate_region_on_cpu(blueprint, &weak_token))
                });
                (session, result)
            })?;
            Self::RunningOnCpu(job, Some(token), task)
        };
        Ok(())
    }

    /// Advances past a finished stage. Cancels a job whose recipe is outdated, or whose region is not in `target_regions`.
    pub fn poll(&mut self, store: &mut RegionStore, target_regions: &[IVec3]) -> Result<()> {
        match std::mem::take(self) {
            Self::Preparing(job, task) if !task.is_running() => {
                let (session, result) = task.join()?;
                *self = if result.is_ok() { Self::Recording(job, session) } else { Self::Idle(session) };
                // The error of a superseded recipe is not reported.
                if job.recipe_version == store.state.version {
                    result?;
                }
            }
            Self::Recording(job, session)
                if job.recipe_version != store.state.version || !target_regions.contains(&job.coordinate) =>
            {
                log::debug!("cancelled the generation of region {}", job.coordinate);
                *self = Self::Idle(session);
            }
            Self::Recording(job, mut session) => match get_pipeline(&mut session).and_then(Pipeline::poll) {
                Ok(None) => *self = Self::Recording(job, session),
                Ok(Some(cave)) => {
                    let (blueprint, report, mesh) = cave.into_parts();
                    let mesh = mesh.ok_or_else(|| Error::internal("the pipeline returned no GPU mesh"))?;
                    let inputs = blueprint.inputs.clone();
                    store.insert_region(Region::new(job, blueprint, report, Some(mesh.clone())));
                    let task = BackgroundTask::spawn(move || {
                        let result = read_back_region(&mut session, &mesh, &inputs);
                        (session, result)
                    })?;
                    *self = Self::ReadingBack(job, task);
                }
                Err(error) => {
                    *self = Self::Idle(session);
                    return Err(error);
                }
            },
            Self::ReadingBack(job, task) if !task.is_running() => {
                let (session, result) = task.join()?;
                *self = Self::Idle(session);
                store_readback(store, job, result?);
            }
            Self::RunningOnCpu(job, token, task) => {
                let is_requested =
                    job.recipe_version == store.state.version && target_regions.contains(&job.coordinate);
                if task.is_running() {
                    *self = Self::RunningOnCpu(job, token.filter(|_| is_requested), task);
                    return Ok(());
                }
                let (session, result) = task.join()?;
                *self = Self::Idle(session);
                if is_requested && let Some((blueprint, report, readback)) = result? {
                    store.insert_region(Region::new(job, blueprint, report, None));
                    store_readback(store, job, readback);
                }
            }
            unchanged => *self = unchanged,
        }
        Ok(())
    }

    /// Records about `budget` of GPU work. An error ends the job.
    pub fn record_passes(&mut self, encoder: &mut wgpu::CommandEncoder, budget: Duration) -> Result<()> {
        let Self::Recording(_, session) = self else { return Ok(()) };
        let result = get_pipeline(session)?.record_within(encoder, budget);
        if result.is_err()
            && let Self::Recording(_, session) = std::mem::take(self)
        {
            *self = Self::Idle(session);
        }
        result
    }
}

fn create_region_recipe(state: &RecipeState, coordinate: IVec3, bakes_edits: bool) -> Recipe {
    let mut recipe = Recipe { region: coordinate.into(), ..Recipe::clone(&state.recipe) };
    if !bakes_edits && state.can_apply_edits_in_place() {
        recipe.edits = Vec::new();
    }
    recipe
}

fn get_pipeline(session: &mut LiveSession) -> Result<&mut Pipeline> {
    let executor =
        session.executor.as_mut().ok_or_else(|| Error::internal("the CPU backend has no pipeline"))?;
    executor.get_or_compile_pipeline()
}

/// Stops after the current pass once `token` has been dropped.
fn generate_region_on_cpu(blueprint: Blueprint, token: &Weak<()>) -> Result<CpuRegion> {
    let Some((cave, atlas)) = generate_on_cpu(blueprint, &mut || token.strong_count() == 0)? else {
        return Ok(None);
    };
    let field = EditableField::new(&atlas.field, &atlas.bedrock);
    let snapshot = Snapshot::from_chunks(cave.get_rock_chunks()?.clone(), field, None);
    let (blueprint, report, _) = cave.into_parts();
    let readback = RegionReadback {
        snapshot_bytes: snapshot.count_bytes(),
        snapshot,
        anchored_solids: atlas.anchored_solids,
    };
    Ok(Some((blueprint, report, readback)))
}

fn start_pipeline(session: &mut LiveSession, blueprint: Blueprint) -> Result<()> {
    let pipeline = get_pipeline(session)?;
    pipeline.start(blueprint)?;
    // This keeps the large uploads off the frame thread. The deposits are placed while the erosion passes run.
    pipeline.upload_inputs(Stage::Finish)
}

fn read_back_region(
    session: &mut LiveSession,
    mesh: &GpuMesh,
    inputs: &PassInputs,
) -> Result<RegionReadback> {
    profiling::scope!("read back region");
    let pipeline = get_pipeline(session)?;
    let (bedrock, anchored_solids) = pipeline.read_bedrock()?;
    let snapshot = Snapshot::with_chunks(
        inputs.ground.stitch_chunks(mesh.read_chunks()?),
        EditableField::new(&pipeline.field()?, &bedrock.distance),
        None,
    );
    Ok(RegionReadback { snapshot_bytes: snapshot.count_bytes(), snapshot, anchored_solids })
}

fn store_readback(store: &mut RegionStore, job: RegionJob, readback: RegionReadback) {
    let Some(region) = store.find_region_by_job(job.id) else { return drop_in_background(readback) };
    region.unedited_snapshot = Some(readback.snapshot.clone());
    region.generated_field = Some(readback.snapshot.field.clone());
    region.snapshot = Some(readback.snapshot);
    region.snapshot_bytes = readback.snapshot_bytes;
    region.anchored_solids = readback.anchored_solids.into();
    store.events.push(Event::Queryable(job.coordinate));
}
