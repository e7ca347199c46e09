//! Drives a [`Live`] cave for the worker: edits apply in place, and an endless cave streams around the camera.

use std::{collections::BTreeMap, time::Duration};

use glam::IVec3;

use super::messages::{GenerationRequest, SceneUpdate};
use crate::{
    Recipe, Result,
    gpu::Gpu,
    live::{DetachedComponent, Event, Live, Snapshot},
    render::Scene,
};

/// The streaming radius on a hardware adapter, in metres. A software adapter uses the default.
const HARDWARE_STREAMING_RADIUS: f32 = 40.0;
/// How long a step with no events sleeps, to leave the CPU to the background threads.
const POLL_INTERVAL: Duration = Duration::from_millis(3);

/// `recipe` without the keys that do not affect the unedited rock of a given region.
fn to_base_recipe(recipe: &Recipe) -> Recipe {
    Recipe {
        edits: Vec::new(),
        region: [0; 3],
        export: Default::default(),
        appearance: Default::default(),
        ..recipe.clone()
    }
}

/// Whether two recipes describe the same cave, apart from their edits and their selected region.
pub(super) fn has_same_base_geometry(a: &Recipe, b: &Recipe) -> bool {
    // Repair depends on the collider.
    to_base_recipe(a) == to_base_recipe(b) && a.export.collider_error == b.export.collider_error
}

/// `recipe` without the post-processing that the viewer does not display, and without the appearance, which the
/// worker applies afterwards. The rock is the same.
fn to_streaming_recipe(recipe: &Recipe) -> Recipe {
    let mut recipe = Recipe { appearance: Default::default(), ..recipe.clone() };
    recipe.export.collider = false;
    recipe
}

struct DisplayedRegion {
    scene: Scene,
    snapshot: Snapshot,
}

pub(super) struct SceneStream {
    /// The latest request, with the user's recipe unmodified.
    pub request: GenerationRequest,
    gpu: Gpu,
    live: Live,
    /// The regions whose water and decor are ready.
    displayed_regions: BTreeMap<[i32; 3], DisplayedRegion>,
    /// The regions that were generated from the current recipe. Events of any other region are stale.
    current_regions: Vec<IVec3>,
    /// Cached composition of `displayed_regions`, relative to the camera's region.
    composed_scene: Option<Scene>,
    /// Since the last update.
    detached_components: Vec<(IVec3, DetachedComponent)>,
    has_new_layout: bool,
    /// Whether anything has changed since the last update.
    is_dirty: bool,
    /// Whether work may remain.
    is_busy: bool,
}

impl SceneStream {
    pub fn new(gpu: &Gpu, request: &GenerationRequest) -> Result<Self> {
        let mut live = Live::new(gpu, to_streaming_recipe(&request.recipe))?;
        if !gpu.is_software() {
            live.settings.reach = HARDWARE_STREAMING_RADIUS;
        }
        live.follow(request.focus);
        Ok(Self {
            request: request.clone(),
            gpu: gpu.clone(),
            live,
            displayed_regions: BTreeMap::new(),
            current_regions: Vec::new(),
            composed_scene: None,
            detached_components: Vec::new(),
            has_new_layout: true,
            is_dirty: true,
            is_busy: true,
        })
    }

    /// Edits are applied and removed in place. Any other change regenerates the cave.
    pub fn set_request(&mut self, request: &GenerationRequest) -> Result<()> {
        let is_same_cave = has_same_base_geometry(&self.request.recipe, &request.recipe);
        if !(is_same_cave && self.apply_edits(&request.recipe)) {
            self.live.set_recipe(to_streaming_recipe(&request.recipe))?;
            self.current_regions.clear();
            self.detached_components.clear();
        }
        if !is_same_cave {
            self.displayed_regions.clear();
            self.has_new_layout = true;
        }
        self.composed_scene.take_if(|scene| !is_same_cave || scene.region() != request.region());
        self.live.follow(request.focus);
        self.request = request.clone();
        self.is_dirty = true;
        self.is_busy = true;
        Ok(())
    }

    /// Returns false if an edit of `recipe` is too large to apply in place.
    fn apply_edits(&mut self, recipe: &Recipe) -> bool {
        let result = self.live.set_edits(&recipe.edits);
        result.inspect_err(|error| log::warn!("regenerating instead of editing in place: {error}")).is_ok()
    }

    pub fn is_busy(&self) -> bool {
        self.is_busy
    }

    /// Whether any loaded region was generated from the current recipe.
    pub fn has_generated_region(&self) -> bool {
        !self.current_regions.is_empty()
    }

    /// Runs one [`Live::update`]. Returns the scene if it has changed, or if the work has finished.
    pub fn run_step(&mut self) -> Result<Option<SceneUpdate>> {
        // The encoder is submitted even if the update fails.
        let events = self.gpu.submit_and_wait(|encoder| Ok(self.live.update(encoder)))??;
        if events.is_empty() {
            std::thread::sleep(POLL_INTERVAL);
        }
        for event in events {
            self.handle_event(event)?;
        }
        self.is_busy = self.live.is_busy();
        if !self.is_dirty && self.is_busy {
            return Ok(None);
        }
        let Some(scene) = self.compose_scene() else { return Ok(None) };
        self.is_dirty = false;
        if self.request.needs_walk {
            scene.cave().walk()?;
        }
        Ok(Some(SceneUpdate {
            scene,
            is_preview: false,
            has_new_layout: std::mem::take(&mut self.has_new_layout),
            is_partial: self.is_busy,
            snapshots: self
                .displayed_regions
                .iter()
                .map(|(&coordinate, region)| (coordinate.into(), region.snapshot.clone()))
                .collect(),
            detached_components: std::mem::take(&mut self.detached_components),
        }))
    }

    /// One scene of all displayed regions, or `None` until the camera's region is among them.
    pub fn compose_scene(&mut self) -> Option<Scene> {
        let camera_region = self.displayed_regions.get(&self.request.region().to_array())?;
        let scenes = self.displayed_regions.values().map(|region| &region.scene);
        Some(self.composed_scene.get_or_insert_with(|| camera_region.scene.with_neighbors(scenes)).clone())
    }

    fn handle_event(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Drawable(coordinate) => self.current_regions.push(coordinate),
            Event::Queryable(_)
            | Event::Verified(_)
            | Event::Unplayable { .. }
            | Event::RockDetached { .. } => {}
            Event::Dressed(coordinate) => self.update_region(coordinate, true)?,
            Event::Edited { region, loose, .. } => {
                self.detached_components.extend(loose.into_iter().map(|component| (region, component)));
                self.update_region(region, false)?;
            }
            Event::Unloaded(coordinate) => {
                self.current_regions.retain(|&current| current != coordinate);
                self.displayed_regions.remove(&coordinate.to_array());
                self.invalidate_scene();
            }
        }
        Ok(())
    }

    /// Displays the latest mesh of a region. Its water and decor are uploaded again only if `has_new_cave`.
    fn update_region(&mut self, coordinate: IVec3, has_new_cave: bool) -> Result<()> {
        let Some(region) =
            self.live.region(coordinate).filter(|_| self.current_regions.contains(&coordinate))
        else {
            return Ok(());
        };
        let Some((cave, snapshot)) = region.cave().zip(region.snapshot()) else { return Ok(()) };
        let scene = match self.displayed_regions.get(&coordinate.to_array()) {
            Some(displayed) if !has_new_cave => displayed.scene.with_edited_rock(region.mesh()),
            _ => Scene::from_live_region(cave, region.mesh())?,
        };
        scene.prepare_occupancy_grids()?;
        self.displayed_regions
            .insert(coordinate.into(), DisplayedRegion { scene, snapshot: snapshot.clone() });
        self.invalidate_scene();
        Ok(())
    }

    fn invalidate_scene(&mut self) {
        self.composed_scene = None;
        self.is_dirty = true;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Preset, recipe::Boundary};

    #[test]
    fn streaming_recipe_has_no_collider_and_keeps_the_corridor() {
        for boundary in [Boundary::Open, Boundary::Endless] {
            let recipe = Recipe { boundary, ..Recipe::preset(Preset::Game) };
            let streaming_recipe = to_streaming_recipe(&recipe);
            assert!(recipe.playable && !streaming_recipe.export.collider);
            assert_eq!(streaming_recipe.has_corridor(), recipe.has_corridor());
        }
    }
}
