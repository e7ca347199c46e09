//! Turns the regions of a [`Live`] into events, once each is final: repaired, and with its edits.
//!
//! The meshes and the navmesh each have one background task, so that the navmesh never delays a dig.

use std::{collections::BTreeMap, sync::Arc};

use glam::IVec3;

use super::{
    delivery::{MeshLayers, NavmeshLayer},
    detail::Viewpoint,
    event::StreamEvent,
    mailbox::{Message, Request},
    region::StreamRegion,
};
use crate::{
    Cave, Marker, Result,
    live::{
        background::{BackgroundTask, run_on_background_pool},
        driver::Live,
        region::{Region, RegionJob},
        verification::needs_verification,
    },
    material::MaterialData,
    play::Fault,
};

#[derive(Debug)]
struct PublishedRegion {
    job: RegionJob,
    cave: Arc<Cave>,
    material: Option<Arc<MaterialData>>,
    meshes: MeshLayers,
    navmesh: NavmeshLayer,
    /// Whether `navmesh` is that of `cave`, or has failed for it.
    is_navmesh_current: bool,
    faults: Vec<Fault>,
    markers: Arc<[Marker]>,
}

#[derive(Debug)]
struct MeshJob {
    region_job: RegionJob,
    region: StreamRegion,
    cave_revision: Option<u64>,
    task: BackgroundTask<Result<MeshJobOutput>>,
}

#[derive(Debug)]
struct MeshJobOutput {
    meshes: MeshLayers,
    /// Only for the first cave of a generation.
    markers: Option<Vec<Marker>>,
    material: Option<Arc<MaterialData>>,
}

#[derive(Debug)]
struct NavmeshJob {
    region_job: RegionJob,
    cave: Arc<Cave>,
    task: BackgroundTask<Result<NavmeshLayer>>,
}

#[derive(Debug, Default)]
pub(super) struct Publisher {
    regions: BTreeMap<[i32; 3], PublishedRegion>,
    mesh_job: Option<MeshJob>,
    navmesh_job: Option<NavmeshJob>,
    /// The next material can share its textures.
    last_material: Option<Arc<MaterialData>>,
    pub messages: Vec<Message>,
}

impl Publisher {
    /// Whether any work is in progress, after an update that succeeded.
    pub fn is_busy(&self) -> bool {
        self.mesh_job.is_some() || self.navmesh_job.is_some()
    }

    pub fn has_region_of(&self, recipe_version: u64) -> bool {
        self.regions.values().any(|region| region.job.recipe_version == recipe_version)
    }

    pub fn update(&mut self, live: &mut Live, request: &Request) -> Result<()> {
        if let Some(job) = self.mesh_job.take_if(|job| !job.task.is_running()) {
            live.run_for_region(Some(job.region.coordinate), |live| self.publish_meshes(live, job))?;
        }
        if let Some(job) = self.navmesh_job.take_if(|job| !job.task.is_running()) {
            self.publish_navmesh(job)?;
        }
        self.remove_unloaded_regions(live);
        self.publish_faults(live);
        if self.mesh_job.is_none() {
            self.start_mesh_job(live, request)?;
        }
        if !request.settings.navmesh {
            self.remove_navmeshes();
        } else if self.navmesh_job.is_none() {
            self.start_navmesh_job(live)?;
        }
        Ok(())
    }

    fn send_events(&mut self, events: Vec<StreamEvent>) {
        self.messages.extend(events.into_iter().map(Message::Event));
    }

    /// Starts on the nearest region with a new cave, or else on the nearest whose levels of detail are outdated.
    fn start_mesh_job(&mut self, live: &Live, request: &Request) -> Result<()> {
        let (has_collider, has_material) = (request.settings.collider, request.settings.material);
        let get_viewpoint = |region: &Region| Viewpoint {
            position: (request.focus - region.offset()).as_vec3(),
            lod_distance: request.settings.lod_distance,
        };
        let candidates = live.target_regions.iter().filter_map(|&coordinate| {
            let region = live.region(coordinate).filter(|region| is_final(live, region))?;
            let cave = region.cave()?;
            let published =
                self.regions.get(&coordinate.to_array()).filter(|old| old.job.id == region.job.id);
            let has_same_cave = published.is_some_and(|old| {
                Arc::ptr_eq(&old.cave, cave)
                    && old.meshes.collider.is_some() == has_collider
                    && old.material.is_some() == has_material
            });
            let is_outdated = !has_same_cave
                || published.is_some_and(|old| old.meshes.rock.is_outdated(get_viewpoint(region)));
            is_outdated.then_some((has_same_cave, region, cave, region.snapshot()?, published))
        });
        let Some((_, region, cave, snapshot, published)) = candidates.min_by_key(|candidate| candidate.0)
        else {
            return Ok(());
        };
        let (task_cave, viewpoint) = (cave.clone(), get_viewpoint(region));
        let rock = published.map(|old| old.meshes.rock.clone());
        let last_material = self.last_material.clone();
        let task = BackgroundTask::spawn(move || {
            run_on_background_pool(1, || {
                let markers = rock.is_none().then(|| task_cave.list_markers()).transpose()?;
                let build_material = || MaterialData::with_textures_of(&task_cave, last_material.as_deref());
                let material = has_material.then(build_material).transpose()?.map(Arc::new);
                let meshes = MeshLayers::new(&task_cave, rock.unwrap_or_default(), viewpoint, has_collider)?;
                Ok(MeshJobOutput { meshes, markers, material })
            })
        })?;
        let stream_region = StreamRegion {
            coordinate: region.coordinate(),
            offset: region.offset(),
            recipe_version: region.job.recipe_version,
            snapshot: snapshot.clone(),
            cave: cave.clone(),
            markers: Arc::default(),
        };
        self.mesh_job = Some(MeshJob {
            region_job: region.job,
            region: stream_region,
            cave_revision: region.cave_revision,
            task,
        });
        Ok(())
    }

    fn publish_meshes(&mut self, live: &mut Live, job: MeshJob) -> Result<()> {
        let MeshJob { region_job, region: mut stream_region, cave_revision, task } = job;
        let edit_ids = live.store.state.edit_ids.clone();
        let is_current = region_job.recipe_version == live.store.state.version;
        let Some(source) = live.store.find_region_by_job(region_job.id).filter(|_| is_current) else {
            return Ok(());
        };
        let MeshJobOutput { meshes, markers, material } = task.join()??;
        self.last_material.clone_from(&material);
        let (region, offset) = (stream_region.coordinate, stream_region.offset);
        let mut events = Vec::new();
        let published = self.regions.entry(region.into()).or_insert_with(|| {
            events.push(StreamEvent::RegionAdded { region, offset });
            PublishedRegion {
                job: region_job,
                cave: stream_region.cave.clone(),
                material: None,
                meshes: MeshLayers::default(),
                navmesh: NavmeshLayer::default(),
                is_navmesh_current: false,
                faults: Vec::new(),
                markers: Arc::default(),
            }
        });
        if published.job.id != region_job.id {
            events.push(StreamEvent::RegionChanged { region, offset });
            published.navmesh.replace(NavmeshLayer::default(), region, &mut events);
            published.material = None;
        }
        if let Some(material) = &material
            && published.material.as_ref().is_none_or(|old| !old.has_same_appearance(material))
        {
            events.push(StreamEvent::MaterialChanged { region, material: material.clone() });
        }
        published.material = material;
        published.is_navmesh_current &= Arc::ptr_eq(&published.cave, &stream_region.cave);
        (published.job, published.cave) = (region_job, stream_region.cave.clone());
        published.meshes.replace(meshes, region, &mut events);
        if let Some(markers) = markers {
            published.markers = markers.into();
            events.push(StreamEvent::RegionReady { region, markers: published.markers.clone() });
        }
        stream_region.markers = published.markers.clone();
        let debris = source.debris.extract_if(.., |(revision, ..)| Some(*revision) <= cave_revision);
        // A dig that has been undone has restored its rock.
        let debris = debris.filter(|(_, dig_id, _)| edit_ids.contains(dig_id));
        events.extend(debris.map(|(.., debris)| StreamEvent::RockDetached { region, debris }));
        self.messages.push(Message::Region(region, Some(stream_region)));
        self.send_events(events);
        Ok(())
    }

    /// A playable region waits for its verification, which computes the same floor.
    fn start_navmesh_job(&mut self, live: &Live) -> Result<()> {
        let published = live.target_regions.iter().find_map(|&coordinate| {
            let region = live.region(coordinate).filter(|region| !needs_verification(&live.store, region))?;
            self.regions
                .get(&coordinate.to_array())
                .filter(|old| old.job.id == region.job.id && !old.is_navmesh_current)
        });
        let Some(published) = published else { return Ok(()) };
        let cave = published.cave.clone();
        let task = BackgroundTask::spawn(move || run_on_background_pool(1, || NavmeshLayer::new(&cave)))?;
        self.navmesh_job = Some(NavmeshJob { region_job: published.job, cave: published.cave.clone(), task });
        Ok(())
    }

    fn publish_navmesh(&mut self, job: NavmeshJob) -> Result<()> {
        let region = job.region_job.coordinate;
        let published =
            self.regions.get_mut(&region.to_array()).filter(|old| old.job.id == job.region_job.id);
        let Some(published) = published else { return Ok(()) };
        published.is_navmesh_current = Arc::ptr_eq(&published.cave, &job.cave);
        let mut events = Vec::new();
        published.navmesh.replace(job.task.join()??, region, &mut events);
        self.send_events(events);
        Ok(())
    }

    fn remove_navmeshes(&mut self) {
        let mut events = Vec::new();
        for published in self.regions.values_mut() {
            published.navmesh.replace(NavmeshLayer::default(), published.job.coordinate, &mut events);
            published.is_navmesh_current = false;
        }
        self.send_events(events);
    }

    fn publish_faults(&mut self, live: &Live) {
        for published in self.regions.values_mut() {
            if let Some(region) = live.region(published.job.coordinate)
                && region.job.id == published.job.id
                && !needs_verification(&live.store, region)
                && let faults = region.faults().unwrap_or_default()
                && faults != published.faults
            {
                published.faults = faults.to_vec();
                let event =
                    StreamEvent::FaultsChanged { region: region.coordinate(), faults: faults.to_vec() };
                self.messages.push(Message::Event(event));
            }
        }
    }

    /// The regions of the previous recipe stay until the first of the current one is delivered.
    fn remove_unloaded_regions(&mut self, live: &Live) {
        if !self.has_region_of(live.store.state.version) {
            return;
        }
        let is_unloaded = |coordinate: &[i32; 3]| !live.target_regions.contains(&IVec3::from(*coordinate));
        let removed: Vec<_> = self.regions.extract_if(.., |coordinate, _| is_unloaded(coordinate)).collect();
        for (_, mut published) in removed {
            let region = published.job.coordinate;
            let mut events = Vec::new();
            published.navmesh.replace(NavmeshLayer::default(), region, &mut events);
            published.meshes.replace(MeshLayers::default(), region, &mut events);
            events.push(StreamEvent::RegionRemoved(region));
            self.messages.push(Message::Region(region, None));
            self.send_events(events);
        }
    }
}

/// Whether the cave of `region` is from the current recipe, needs no repair, and has the recipe's stored edits.
fn is_final(live: &Live, region: &Region) -> bool {
    live.store.is_current(region)
        && region.pending_repair.is_none()
        && live.generation.active_region() != Some(region.coordinate())
        && region.has_caught_up
        && region.cave_revision.is_some_and(|revision| revision > 0 || region.mesh_revision == 0)
}
