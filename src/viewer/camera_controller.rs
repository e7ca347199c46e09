//! The displayed scene with its interior and exterior cameras, which persist across regenerations where they can.

use glam::{DVec3, IVec3, Vec3};

use super::{
    camera_input::{CameraInput, FLY_SPEED},
    display_settings::DisplaySettings,
    scene_stream::has_same_base_geometry,
    walk_controller::WalkController,
};
use crate::{
    Recipe, Result,
    plan::seams::create_region_grid,
    recipe::{Boundary, Stage},
    render::{Axis, Camera, Overlay, Scene, Shot, View},
};

/// The lights are placed again when the camera stops this many metres from the camera that they were placed for,
/// or when the cosine between the two view directions is below the second value (about 78°).
const RELIGHT_DISTANCE: f32 = 7.0;
const RELIGHT_COSINE: f32 = 0.2;
/// The streaming focus is quantised to this many metres, so that camera motion does not send a request every frame.
const FOCUS_GRID_SPACING: f32 = 4.0;
/// Length of the cycle of automatic viewpoints.
const VIEWPOINT_COUNT: usize = 12;

/// Positions are relative to the centre of the scene's region, which keeps them precise far from the origin.
#[derive(Debug)]
pub(super) struct CameraController {
    pub scene: Scene,
    /// The requested recipe. The scene's recipe may have a preview's voxel size, or a different `region`.
    recipe: Recipe,
    interior_shot: Shot,
    /// The camera for which the lights were last placed.
    lighting_camera: Camera,
    viewpoint_index: usize,
    /// Present while the interior camera walks on this scene's floor.
    walk_controller: Option<WalkController>,
    /// The last exterior shot, and the slice axis that it was created for.
    exterior_shot: Option<(Shot, Axis)>,
}

impl CameraController {
    pub fn new(scene: Scene, recipe: &Recipe) -> Result<Self> {
        let interior_shot = scene.shot(View::Inside, None)?;
        Ok(Self {
            scene,
            recipe: recipe.clone(),
            interior_shot,
            lighting_camera: interior_shot.camera,
            viewpoint_index: 0,
            walk_controller: None,
            exterior_shot: None,
        })
    }

    /// Replaces the scene. Returns whether the interior camera was reset, which happens for a different cave, or
    /// when a layout change leaves the camera inside rock.
    pub fn set_scene(&mut self, scene: Scene, recipe: &Recipe, has_new_layout: bool) -> Result<bool> {
        self.translate_cameras(-self.get_region_offset(scene.region()));
        let is_new_cave = is_different_cave(&self.recipe, recipe);
        if is_new_cave
            || has_layout_changed(&self.recipe, recipe)
                && !scene.has_clearance_at(self.interior_shot.camera.position)?
        {
            let exterior_shot = self.exterior_shot.filter(|_| !is_new_cave);
            *self = Self { exterior_shot, ..Self::new(scene, recipe)? };
            return Ok(true);
        }
        if !std::ptr::eq(scene.cave(), self.scene.cave()) {
            self.walk_controller = None;
        }
        self.scene = scene;
        self.recipe = recipe.clone();
        if has_new_layout {
            self.place_lights()?;
        }
        Ok(false)
    }

    /// The centre of `region` relative to the centre of the scene's region, in metres.
    pub fn get_region_offset(&self, region: IVec3) -> Vec3 {
        self.recipe.region_offset(region - self.scene.region()).as_vec3()
    }

    /// For an endless cave: the camera's region, and the number of loaded regions.
    pub fn loaded_regions(&self) -> Option<(IVec3, usize)> {
        (self.recipe.boundary == Boundary::Endless)
            .then(|| (self.scene.region(), self.scene.regions().count()))
    }

    /// The world position around which to load regions of `recipe`: the quantised interior camera position, or with
    /// `snap_to_centre` the centre of its region. `None` if the cave is bounded or `recipe` selects another region.
    pub fn compute_streaming_focus(&self, recipe: &Recipe, snap_to_centre: bool) -> Option<DVec3> {
        let is_endless = self.recipe.boundary == Boundary::Endless && recipe.boundary == Boundary::Endless;
        if !is_endless || recipe.region != self.recipe.region {
            return None;
        }
        let (region_delta, local_position) =
            self.recipe.locate(self.interior_shot.camera.position.as_dvec3());
        // Normalised, because `recipe` may have a different region size.
        let normalized_position =
            (local_position / FOCUS_GRID_SPACING).trunc() * FOCUS_GRID_SPACING / self.recipe.region_size();
        let local_focus =
            if snap_to_centre { Vec3::ZERO } else { normalized_position * recipe.region_size() };
        Some(recipe.region_offset(self.scene.region() + region_delta) + local_focus.as_dvec3())
    }

    pub fn place_lights(&mut self) -> Result<()> {
        self.set_interior_camera(self.interior_shot.camera)
    }

    /// Moves the interior camera to the next automatic viewpoint. In an exterior view, frames the whole cave.
    pub fn cycle_viewpoint(&mut self, view: View) -> Result<()> {
        if view != View::Inside {
            self.exterior_shot = None;
            return Ok(());
        }
        self.viewpoint_index = (self.viewpoint_index + 1) % VIEWPOINT_COUNT;
        self.walk_controller = None;
        match self.scene.viewpoints(self.viewpoint_index + 1)?.pop() {
            Some(camera) => self.set_interior_camera(camera),
            None => Ok(()),
        }
    }

    /// Applies `input` to the camera of `display.view`, and returns the shot to render.
    pub fn update_shot(&mut self, display: &mut DisplaySettings, input: &CameraInput) -> Result<Shot> {
        let is_interior = display.view == View::Inside;
        let shot = if is_interior {
            self.update_interior_shot(display.is_walking, input)?
        } else {
            self.update_exterior_shot(display, input)?
        };
        Ok(Shot {
            look: display.look,
            overlay: display.overlay,
            figure: display.shows_figure,
            exposure: if is_interior { display.exposure } else { 0.0 },
            ..shot
        })
    }

    /// `shot`, with a fallback for a view or overlay whose data the worker has not delivered yet.
    pub fn apply_fallbacks(&self, mut shot: Shot) -> Shot {
        if shot.view == View::Slice && self.scene.field.is_none() {
            shot.view = View::Plan;
        }
        if shot.overlay == Overlay::Effect && self.scene.effect.is_none()
            || shot.overlay.needs_walk() && self.scene.cave().cached_walk().is_none()
        {
            shot.overlay = Overlay::None;
        }
        shot
    }

    fn translate_cameras(&mut self, offset: Vec3) {
        self.interior_shot = self.interior_shot.translate(offset);
        self.lighting_camera = self.lighting_camera.translate(offset);
        self.exterior_shot = self.exterior_shot.map(|(shot, axis)| (shot.translate(offset), axis));
    }

    /// Also places the lights for `camera`.
    fn set_interior_camera(&mut self, camera: Camera) -> Result<()> {
        self.interior_shot = self.scene.shot(View::Inside, Some(camera))?;
        self.lighting_camera = camera;
        Ok(())
    }

    /// A walking camera can only rotate until the scene's floor has been computed.
    fn update_interior_shot(&mut self, is_walking: bool, input: &CameraInput) -> Result<Shot> {
        let fly_input = if is_walking {
            CameraInput { look_delta: input.look_delta, ..CameraInput::default() }
        } else {
            *input
        };
        let mut camera = fly_input.move_camera(self.interior_shot.camera, View::Inside);
        let floor = self.scene.cave().cached_walk().filter(|_| is_walking).map(|walk| &walk.floor);
        self.walk_controller = floor
            .and_then(|floor| self.walk_controller.or_else(|| WalkController::spawn_near(floor, &camera)));
        if let Some((walk_controller, floor)) = self.walk_controller.as_mut().zip(floor) {
            camera = walk_controller.move_camera(floor, camera, input.movement);
        }
        self.interior_shot.camera = camera;

        let is_lighting_stale = camera.position.distance(self.lighting_camera.position) > RELIGHT_DISTANCE
            || camera.axes()[2].dot(self.lighting_camera.axes()[2]) < RELIGHT_COSINE;
        if is_lighting_stale && *input == CameraInput::default() {
            self.place_lights()?;
        }
        Ok(self.interior_shot)
    }

    fn update_exterior_shot(&mut self, display: &mut DisplaySettings, input: &CameraInput) -> Result<Shot> {
        let DisplaySettings { view, slice_axis, .. } = *display;
        let mut shot = match self.exterior_shot {
            Some((shot, axis)) if shot.view == view && axis == slice_axis => shot,
            _ => self
                .scene
                .shot(view, (view == View::Slice).then(|| self.scene.slice_camera(slice_axis, None)))?,
        };
        shot.camera = input.move_camera(shot.camera, view);
        if view == View::Slice {
            // The slice plane passes through the camera's target.
            let axis_index = slice_axis as usize;
            let half_extent = self.scene.cave().report().size_m[axis_index] / 2.0;
            let previous_position = display.slice_position.unwrap_or(shot.camera.target[axis_index]);
            let position =
                (previous_position + input.movement.y * FLY_SPEED).clamp(-half_extent, half_extent);
            shot.camera.position[axis_index] += position - shot.camera.target[axis_index];
            shot.camera.target[axis_index] = position;
            display.slice_position = Some(position);
        }
        self.exterior_shot = Some((shot, slice_axis));
        Ok(shot)
    }
}

/// Whether a camera position in the cave of `old` has no meaning in the cave of `new`.
fn is_different_cave(old: &Recipe, new: &Recipe) -> bool {
    old.seed != new.seed
        || old.style != new.style
        || old.size != new.size
        || old.survey != new.survey
        || old.map != new.map
        || old.region != new.region
        || (old.boundary == Boundary::Endless) != (new.boundary == Boundary::Endless)
}

/// Whether the passages may have moved.
fn has_layout_changed(old: &Recipe, new: &Recipe) -> bool {
    !has_same_base_geometry(old, new)
        && (old.first_change(new) == Some(Stage::Network)
            || new.boundary == Boundary::Endless && create_region_grid(old) != create_region_grid(new))
}
