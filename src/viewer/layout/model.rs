//! The layout editor's state machine: the tool, the selection, and the gesture in progress.

use egui::Pos2;
use glam::Vec3;

use super::{
    camera::LayoutCameras,
    operations::{self, Attachment, DraftPoint, clamp_to_interior, is_same_position, snap_value},
    picking::{MARKER_PICK_RADIUS, Picker, PinHit, PinPart, get_centre_line},
    pin::{Pin, PinId, PinKind, list_pins},
    projection::{Constraint, ViewProjection},
    shape::{Dimension, PinShape},
};
use crate::{Recipe, Result, viewer::document::RecipeDocument};

/// A press becomes a drag once the pointer has moved this many points.
const DRAG_THRESHOLD: f32 = 4.0;
/// In metres.
const DEFAULT_SNAP_STEP: f32 = 1.0;
/// The snap steps of a chamber's size and of a passage's, as fractions of that of a position.
const CHAMBER_STEP_FRACTION: f32 = 0.5;
const PASSAGE_STEP_FRACTION: f32 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    Select,
    Add(PinKind),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Selection {
    pub id: PinId,
    /// An index into a passage's `points`.
    pub point_index: Option<usize>,
}

#[derive(Clone, Copy)]
pub struct PointerState<'a> {
    pub projection: &'a ViewProjection,
    pub position: Pos2,
    /// Whether a drag that starts now changes only the height.
    pub is_vertical: bool,
}

#[derive(Debug)]
pub struct LayoutModel {
    pub selection: Option<Selection>,
    /// In metres. At 0, positions are not snapped.
    pub snap_step: f32,
    /// A point of the plane on which pins are added.
    pub plane_origin: Vec3,
    pub cameras: LayoutCameras,
    tool: Tool,
    /// The passage that is being drawn.
    draft_points: Vec<DraftPoint>,
    /// Where the button went down on the first of `draft_points`, until it is released.
    draft_press_position: Option<Pos2>,
    drag: Option<Drag>,
}

/// Each step of a drag is computed from `initial_recipe`, so it does not depend on the path of the pointer.
#[derive(Debug)]
struct Drag {
    initial_recipe: Recipe,
    /// The result of the last step. If the document differs from it, something else has changed the recipe.
    latest_recipe: Recipe,
    hit: PinHit,
    /// Whether the press added the pin, in which case the drag sets its size.
    is_new_pin: bool,
    constraint: Constraint,
    /// The position of the press on `constraint`.
    grab_point: Vec3,
    /// The screen position of the press, until the pointer passes [`DRAG_THRESHOLD`].
    press_position: Option<Pos2>,
}

impl Default for LayoutModel {
    fn default() -> Self {
        Self {
            selection: None,
            snap_step: DEFAULT_SNAP_STEP,
            plane_origin: Vec3::ZERO,
            cameras: LayoutCameras::default(),
            tool: Tool::Select,
            draft_points: Vec::new(),
            draft_press_position: None,
            drag: None,
        }
    }
}

impl PointerState<'_> {
    pub fn create_picker<'a>(&'a self, pins: &'a [Pin]) -> Picker<'a> {
        Picker { pins, projection: self.projection, pointer_position: self.position }
    }
}

impl LayoutModel {
    pub fn tool(&self) -> Tool {
        self.tool
    }

    /// Also discards the passage that is being drawn.
    pub fn set_tool(&mut self, tool: Tool) {
        self.tool = tool;
        self.draft_points.clear();
        self.draft_press_position = None;
    }

    /// Stops the drag where it is, and returns to the select tool.
    pub fn end_gesture(&mut self) {
        self.drag = None;
        self.set_tool(Tool::Select);
    }

    pub fn draft_points(&self) -> &[DraftPoint] {
        &self.draft_points
    }

    pub fn selected_id(&self) -> Option<PinId> {
        self.selection.map(|selection| selection.id)
    }

    pub fn select_pin(&mut self, id: PinId) {
        self.selection = Some(Selection { id, point_index: None });
    }

    /// Whether a pin or a handle is being dragged.
    pub fn is_dragging(&self) -> bool {
        self.drag.is_some()
    }

    /// Whether the primary button edits the layout. Otherwise it moves the camera.
    pub fn has_pointer_capture(&self) -> bool {
        self.is_dragging() || self.tool != Tool::Select
    }

    /// Drops the drag and the selection if an undo, a reload or a failed generation has made them stale.
    pub fn discard_stale_state(&mut self, recipe: &Recipe) {
        self.drag.take_if(|drag| drag.latest_recipe != *recipe);
        self.selection.take_if(|selection| selection.id.find_pin(recipe).is_err());
        if let Some(Selection { id, point_index }) = &mut self.selection {
            point_index.take_if(|index| *index >= recipe.pins.passages[id.index].points.len());
        }
    }

    /// The position that a click would give to a new pin or to the next point of a passage.
    pub fn locate_cursor(&self, recipe: &Recipe, pointer: PointerState<'_>) -> Option<DraftPoint> {
        let normal_axis = pointer.projection.normal_axis();
        let plane = Constraint::Plane(normal_axis);
        let origin = self.draft_points.last().map_or(self.plane_origin, |point| point.position);
        let free_position = pointer.projection.unproject_point(pointer.position, origin, plane);
        let free_point = free_position.map(|position| DraftPoint {
            position: self.snap_position(position, plane),
            attachment: Attachment::Free { normal_axis },
        });
        if self.tool != Tool::Add(PinKind::Passage) {
            return free_point;
        }
        let point = match pointer.create_picker(&list_pins(recipe)).pick_passage_target() {
            Some(PinHit { id, part: PinPart::Segment(_), position }) => DraftPoint {
                position: self.snap_position(position, plane),
                attachment: Attachment::Segment(id),
            },
            Some(hit) => return Some(DraftPoint { position: hit.position, attachment: Attachment::Point }),
            None => free_point?,
        };
        Some(DraftPoint { position: clamp_to_interior(recipe, point.position), ..point })
    }

    /// Handles a press of the primary button.
    pub fn press_button(&mut self, document: &mut RecipeDocument, pointer: PointerState<'_>) -> Result<()> {
        document.commit_undo_step();
        match self.tool {
            Tool::Select => {
                let recipe = document.recipe();
                let hit = pointer.create_picker(&list_pins(recipe)).pick_part(self.selected_id());
                self.selection =
                    hit.map(|hit| Selection { id: hit.id, point_index: get_point_index(recipe, &hit) });
                self.drag = hit.and_then(|hit| Drag::new(recipe, hit, pointer, false));
                Ok(())
            }
            Tool::Add(PinKind::Passage) => {
                self.draft_press_position = self.draft_points.is_empty().then_some(pointer.position);
                self.add_draft_point(document, pointer)
            }
            Tool::Add(kind) => {
                let Some(DraftPoint { position, .. }) = self.locate_cursor(document.recipe(), pointer) else {
                    return Ok(());
                };
                let id = document.modify_recipe(|recipe| operations::add_pin(recipe, kind, position))?;
                self.set_tool(Tool::Select);
                self.select_pin(id);
                self.drag =
                    Drag::new(document.recipe(), PinHit { id, part: PinPart::Body, position }, pointer, true);
                Ok(())
            }
        }
    }

    /// Continues the drag. On an error the recipe keeps the result of the previous step.
    pub fn move_pointer(&mut self, document: &mut RecipeDocument, pointer: PointerState<'_>) -> Result<()> {
        self.discard_stale_state(document.recipe());
        let Some(mut drag) = self.drag.take() else { return Ok(()) };
        drag.press_position.take_if(|position| position.distance(pointer.position) > DRAG_THRESHOLD);
        let point = pointer.projection.unproject_point(pointer.position, drag.hit.position, drag.constraint);
        let result = point.filter(|_| drag.press_position.is_none()).map_or(Ok(()), |point| {
            document.modify_recipe(|recipe| {
                recipe.clone_from(&drag.initial_recipe);
                self.apply_drag(recipe, &drag, point - drag.grab_point, pointer)
            })
        });
        drag.latest_recipe.clone_from(document.recipe());
        self.drag = Some(drag);
        result
    }

    /// Ends the gesture, which becomes one undo step. A drag with the passage tool draws a whole passage.
    pub fn release_button(&mut self, document: &mut RecipeDocument, pointer: PointerState<'_>) -> Result<()> {
        let mut result = self.move_pointer(document, pointer);
        self.drag = None;
        let draft_press_position = self.draft_press_position.take();
        if draft_press_position
            .is_some_and(|position| position.distance(pointer.position) > MARKER_PICK_RADIUS)
        {
            result = self.add_draft_point(document, pointer);
            if self.draft_points.len() > 1 {
                result = self.finish_passage(document);
            }
        }
        document.commit_undo_step();
        result
    }

    /// Adds the passage that is being drawn, if it has two points, and returns to the select tool.
    pub fn finish_passage(&mut self, document: &mut RecipeDocument) -> Result<()> {
        let draft_points = std::mem::take(&mut self.draft_points);
        self.set_tool(Tool::Select);
        if draft_points.len() > 1 {
            self.select_pin(document.modify_recipe(|recipe| operations::add_passage(recipe, &draft_points))?);
        }
        Ok(())
    }

    /// Cancels the drag, or else the tool, or else the selection.
    pub fn cancel_gesture(&mut self, document: &mut RecipeDocument) {
        if self.drag.take().is_some() {
            document.discard_uncommitted_changes();
        } else if self.tool != Tool::Select {
            self.set_tool(Tool::Select);
        } else {
            self.selection = None;
        }
    }

    /// Deletes the last point that was drawn, or else the selected point, or else the selected pin.
    pub fn delete_selection(&mut self, document: &mut RecipeDocument) -> Result<()> {
        if self.draft_points.pop().is_some() {
            return Ok(());
        }
        self.discard_stale_state(document.recipe());
        let Some(Selection { id, point_index }) = self.selection.take() else { return Ok(()) };
        document.modify_recipe(|recipe| match point_index {
            Some(point_index) => {
                operations::delete_point(recipe, id, point_index);
                Ok(())
            }
            None => operations::delete_pin(recipe, id),
        })
    }

    /// A point that is attached, or a second click on the last point, finishes the passage.
    fn add_draft_point(&mut self, document: &mut RecipeDocument, pointer: PointerState<'_>) -> Result<()> {
        let Some(point) = self.locate_cursor(document.recipe(), pointer) else { return Ok(()) };
        let is_repeated = self.draft_points.last().is_some_and(|last| {
            let last_screen_position = pointer.projection.project_point(last.position);
            is_same_position(last.position, point.position)
                || last_screen_position
                    .is_some_and(|position| position.distance(pointer.position) < MARKER_PICK_RADIUS)
        });
        if !is_repeated {
            self.draft_points.push(point);
        }
        let is_attached = !matches!(point.attachment, Attachment::Free { .. });
        if self.draft_points.len() > 1 && (is_repeated || is_attached) {
            self.finish_passage(document)?;
        }
        Ok(())
    }

    /// `offset` is the motion of the pointer since the press, in metres.
    fn apply_drag(
        &mut self,
        recipe: &mut Recipe,
        drag: &Drag,
        offset: Vec3,
        pointer: PointerState<'_>,
    ) -> Result<()> {
        let PinHit { id, part, position } = drag.hit;
        let target = self.snap_position(position + offset, drag.constraint);
        match (part, id.find_pin(recipe)?.shape) {
            (PinPart::Handle(handle), _) => {
                let value = handle.value + handle.gain * offset.dot(handle.direction);
                self.resize_pin(recipe, id, handle.dimension, value)
            }
            (PinPart::Body, PinShape::Box(mut bounds)) if drag.is_new_pin => {
                for axis in (0..3).filter(|&axis| drag.constraint.is_axis_free(axis)) {
                    [bounds[0][axis], bounds[1][axis]] = [position[axis], target[axis]];
                }
                operations::set_bounds(recipe, id, bounds)
            }
            // The corners stay on the grid, which the centre need not be.
            (PinPart::Body, PinShape::Box([min, _])) => operations::move_pin(
                recipe,
                id,
                position + self.snap_position(min + offset, drag.constraint) - min,
            ),
            // The hit may be on a doorway, away from the marker.
            (PinPart::Body, PinShape::Point(marker)) => {
                operations::move_pin(recipe, id, self.snap_position(marker + offset, drag.constraint))
            }
            (PinPart::Body, _) if drag.is_new_pin => {
                self.resize_pin(recipe, id, Dimension::Radius, offset.length())
            }
            (PinPart::Body, _) => operations::move_pin(recipe, id, target),
            (PinPart::Point(_), _) => {
                operations::store_default_points(recipe, id);
                operations::move_junction(recipe, position, locate_point(recipe, drag, target, pointer));
                operations::attach_ends(recipe, id)
            }
            (PinPart::Segment(index), _) => {
                let point_index =
                    operations::insert_point(recipe, id, index, locate_point(recipe, drag, target, pointer));
                self.selection = Some(Selection { id, point_index: Some(point_index) });
                Ok(())
            }
        }
    }

    fn resize_pin(&self, recipe: &mut Recipe, id: PinId, dimension: Dimension, value: f32) -> Result<()> {
        let step_fraction = match (dimension, id.kind) {
            (Dimension::Face { .. }, _) => 1.0,
            (_, PinKind::Passage) => PASSAGE_STEP_FRACTION,
            _ => CHAMBER_STEP_FRACTION,
        };
        operations::resize_pin(recipe, id, dimension, snap_value(value, step_fraction * self.snap_step))
    }

    /// Snaps the coordinates that `constraint` leaves free.
    fn snap_position(&self, position: Vec3, constraint: Constraint) -> Vec3 {
        Vec3::from_array(std::array::from_fn(|axis| {
            if constraint.is_axis_free(axis) {
                snap_value(position[axis], self.snap_step)
            } else {
                position[axis]
            }
        }))
    }
}

impl Drag {
    /// `None` if the pin cannot be moved in this view.
    fn new(recipe: &Recipe, hit: PinHit, pointer: PointerState<'_>, is_new_pin: bool) -> Option<Self> {
        let constraint = match hit.part {
            PinPart::Handle(handle) => Constraint::Line(handle.direction),
            _ if pointer.is_vertical && !is_new_pin => Constraint::Line(Vec3::Y),
            _ => Constraint::Plane(pointer.projection.normal_axis()),
        };
        Some(Self {
            grab_point: pointer.projection.unproject_point(pointer.position, hit.position, constraint)?,
            initial_recipe: recipe.clone(),
            latest_recipe: recipe.clone(),
            hit,
            is_new_pin,
            constraint,
            press_position: Some(pointer.position),
        })
    }
}

/// The index in a passage's `points` of the point that `hit` is on.
fn get_point_index(recipe: &Recipe, hit: &PinHit) -> Option<usize> {
    let PinPart::Point(index) = hit.part else { return None };
    let passage = &recipe.pins.passages[hit.id.index];
    index
        .checked_sub(usize::from(!passage.from.trim().is_empty()))
        .filter(|&index| index < passage.points.len())
}

/// The new position of a dragged passage point: that of a junction under the pointer, or else `target`.
fn locate_point(recipe: &Recipe, drag: &Drag, target: Vec3, pointer: PointerState<'_>) -> Vec3 {
    let pins = list_pins(recipe);
    let contains_point =
        |pin: &Pin, position| get_centre_line(pin).iter().any(|&point| is_same_position(point, position));
    // A passage that the drag changes is never joined to itself.
    let changed_pins: Vec<&Pin> =
        pins.iter().filter(|pin| pin.id == drag.hit.id || contains_point(pin, drag.hit.position)).collect();
    let is_allowed = |position| !changed_pins.iter().any(|pin| contains_point(pin, position));
    let junction = pointer
        .create_picker(&pins)
        .pick_junction(is_allowed)
        .filter(|_| !matches!(drag.constraint, Constraint::Line(_)));
    junction.map_or_else(|| clamp_to_interior(recipe, target), |hit| hit.position)
}
