//! The layout editor's changes to a recipe. Each keeps the passages joined to the pins that it moves, renames or
//! deletes.

use glam::Vec3;

use super::{
    pin::{Endpoint, PinId, PinKind, list_pins, resolve_points},
    projection::VERTICAL_AXIS,
    shape::{Dimension, PinShape},
};
use crate::{
    Error, Recipe, Result,
    plan::{BOX_MARGIN, MERGE_DISTANCE, MIN_CHAMBER_HEIGHT, MIN_PASSAGE_SIZE},
    recipe::{Kind, PassagePin, Value, normalize_name},
};

/// Values are rounded to centimetres, which keeps a saved recipe readable.
const STEPS_PER_METRE: f32 = 100.0;
/// The width and height of a new passage, in metres.
const NEW_PASSAGE_SIZE: f32 = 3.0;
/// Half the horizontal size of a new keep-out box, which spans the cave's height, in metres.
const NEW_BOX_HALF_SIZE: f32 = 2.0;
/// The smallest side to which a box can be resized, in metres.
const MIN_BOX_SIZE: f32 = 0.5;

/// What a point of a new passage is joined to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Attachment {
    /// Nothing. Its coordinate on `normal_axis`, which the view did not show, is interpolated between the ends.
    Free { normal_axis: usize },
    /// The endpoint or the passage point that has the same position.
    Point,
    /// This passage, which gets a point at the same position.
    Segment(PinId),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DraftPoint {
    pub position: Vec3,
    pub attachment: Attachment,
}

/// Rounds `value` to a multiple of `step`, unless that is 0, and then to centimetres.
pub fn snap_value(value: f32, step: f32) -> f32 {
    let snapped = if step > 0.0 { (value / step).round() * step } else { value };
    // Adding zero turns -0 into 0.
    (snapped * STEPS_PER_METRE).round() / STEPS_PER_METRE + 0.0
}

/// Whether the two positions share a station.
pub fn is_same_position(a: Vec3, b: Vec3) -> bool {
    a.distance(b) < MERGE_DISTANCE
}

/// The nearest position to `position` at which a passage may have a point.
pub fn clamp_to_interior(recipe: &Recipe, position: Vec3) -> Vec3 {
    clamp_to_box(recipe, position, Vec3::splat(BOX_MARGIN))
}

/// Appends a pin with a default size and an unused name. Passages are added by [`add_passage`].
pub fn add_pin(recipe: &mut Recipe, kind: PinKind, position: Vec3) -> Result<PinId> {
    let mut items = kind.get_items(recipe)?;
    let id = PinId { kind, index: items.len() };
    items.push(kind.get_schema()?.default_item());
    kind.set_items(recipe, items)?;
    assign_unique_name(recipe, id)?;
    match id.find_pin(recipe)?.shape {
        PinShape::Box(_) if kind == PinKind::KeepOut => {
            let centre = position.with_y(0.0);
            let half_size = Vec3::splat(NEW_BOX_HALF_SIZE).with_y(recipe.size[VERTICAL_AXIS] / 2.0);
            set_bounds(recipe, id, [centre - half_size, centre + half_size])?;
        }
        shape => {
            let position = clamp_pin_position(recipe, kind, &shape, position);
            id.set_value(recipe, "position", Value::Size(position.into()))?;
        }
    }
    Ok(id)
}

/// Appends a passage through `draft_points`. An end at an entrance, a chamber or a doorway is stored by name.
pub fn add_passage(recipe: &mut Recipe, draft_points: &[DraftPoint]) -> Result<PinId> {
    for point in draft_points {
        if let Attachment::Segment(id) = point.attachment {
            insert_point_in_nearest_segment(recipe, id, point.position);
        }
    }
    let mut points = interpolate_free_points(draft_points);
    if let [_, inner_points @ .., _] = &mut points[..] {
        inner_points.iter_mut().for_each(|point| *point = clamp_to_interior(recipe, *point));
    }
    let id = PinId { kind: PinKind::Passage, index: recipe.pins.passages.len() };
    recipe.pins.passages.push(PassagePin {
        points: points.into_iter().map(Into::into).collect(),
        width: NEW_PASSAGE_SIZE,
        height: NEW_PASSAGE_SIZE,
        ..PassagePin::default()
    });
    assign_unique_name(recipe, id)?;
    attach_ends(recipe, id)?;
    Ok(id)
}

/// Moves a pin's marker towards `position`, as far as the box allows.
pub fn move_pin(recipe: &mut Recipe, id: PinId, position: Vec3) -> Result<()> {
    match id.find_pin(recipe)?.shape {
        PinShape::Box([min, max]) => {
            let offset = clamp_to_box(recipe, position, Vec3::ZERO) - min.midpoint(max);
            set_bounds(recipe, id, [min + offset, max + offset])
        }
        shape => {
            let position = clamp_pin_position(recipe, id.kind, &shape, position);
            set_pin_value(recipe, id, "position", Value::Size(position.into()))
        }
    }
}

/// Moves every passage point that is at `old_position`, so that a junction stays joined.
pub fn move_junction(recipe: &mut Recipe, old_position: Vec3, new_position: Vec3) {
    move_points(recipe, &[(old_position, new_position)]);
}

/// Replaces each end of a passage that is at an endpoint by that endpoint's name, and names its pin if necessary.
pub fn attach_ends(recipe: &mut Recipe, id: PinId) -> Result<()> {
    let passage = &recipe.pins.passages[id.index];
    if passage.from.trim().is_empty()
        && let Some(&first) = passage.points.first()
        && let Some(name) = get_or_assign_endpoint_name(recipe, first.into())?
    {
        let passage = &mut recipe.pins.passages[id.index];
        passage.from = name;
        passage.points.remove(0);
    }
    let passage = &recipe.pins.passages[id.index];
    if passage.to.trim().is_empty()
        && let Some(&last) = passage.points.last()
        && let Some(name) = get_or_assign_endpoint_name(recipe, last.into())?
    {
        let passage = &mut recipe.pins.passages[id.index];
        passage.to = name;
        passage.points.pop();
    }
    Ok(())
}

/// Writes out the centre line of a passage that has the default one, so that its points can be changed.
pub fn store_default_points(recipe: &mut Recipe, id: PinId) {
    let passage = &recipe.pins.passages[id.index];
    if passage.from.trim().is_empty() && passage.to.trim().is_empty() {
        recipe.pins.passages[id.index].points =
            resolve_points(recipe, passage).into_iter().map(Into::into).collect();
    }
}

/// Inserts a point in the segment of a passage that starts at `segment_index` of its centre line. Returns its index
/// in `points`.
pub fn insert_point(recipe: &mut Recipe, id: PinId, segment_index: usize, position: Vec3) -> usize {
    store_default_points(recipe, id);
    let passage = &mut recipe.pins.passages[id.index];
    let point_index = segment_index + usize::from(passage.from.trim().is_empty());
    passage.points.insert(point_index, position.into());
    point_index
}

/// Sets `dimension` of a pin to `value`, clamped to its range.
pub fn resize_pin(recipe: &mut Recipe, id: PinId, dimension: Dimension, value: f32) -> Result<()> {
    let (key, value) = match (dimension, id.find_pin(recipe)?.shape) {
        (Dimension::Face { axis, side }, PinShape::Box(mut bounds)) => {
            bounds[side][axis] = match side {
                0 => value.min(bounds[1][axis] - MIN_BOX_SIZE),
                _ => value.max(bounds[0][axis] + MIN_BOX_SIZE),
            };
            return set_bounds(recipe, id, bounds);
        }
        (Dimension::Radius, PinShape::Chamber { position, .. }) => {
            let side_distances = Vec3::from(recipe.size) / 2.0 - position.abs();
            ("radius", value.min(round_down(side_distances.x.min(side_distances.z))))
        }
        (Dimension::Radius, PinShape::Sphere { .. }) => ("radius", value),
        (Dimension::Height, PinShape::Chamber { .. }) => ("height", value.max(MIN_CHAMBER_HEIGHT)),
        (Dimension::Width | Dimension::Height, PinShape::Passage { width, height, .. }) => {
            // An unspecified size would follow the one that changes.
            let passage = &mut recipe.pins.passages[id.index];
            [passage.width, passage.height] = [width, height];
            (if dimension == Dimension::Width { "width" } else { "height" }, value.max(MIN_PASSAGE_SIZE))
        }
        _ => return Err(Error::internal(format!("`{}` has no dimension {dimension:?}", id.key()))),
    };
    let Kind::Number { min, max } = id.kind.find_parameter(key)?.kind else { return Ok(()) };
    id.set_value(recipe, key, Value::Number(value.clamp(min, max)))
}

/// Sets a box's corners, which may be in any order.
pub fn set_bounds(recipe: &mut Recipe, id: PinId, [a, b]: [Vec3; 2]) -> Result<()> {
    let min = a.min(b);
    let max = a.max(b).max(min + MIN_BOX_SIZE);
    let values = match id.kind {
        PinKind::Area => [("position", min.midpoint(max)), ("size", max - min)],
        _ => [("min", min), ("max", max)],
    };
    values
        .into_iter()
        .try_for_each(|(key, vector)| id.set_value(recipe, key, Value::Size(round_position(vector).into())))
}

/// Sets one key of a pin. The passages that name the pin, or have a point at it, follow its name and its position.
pub fn set_pin_value(recipe: &mut Recipe, id: PinId, key: &str, mut value: Value) -> Result<()> {
    if let ("name" | "from" | "to", Value::Text(name)) = (key, &mut value) {
        *name = name.trim().into();
        if key != "name" && id.kind == PinKind::Passage {
            return set_passage_end(recipe, id, key == "from", name);
        }
    }
    let old_endpoints = id.find_pin(recipe)?.endpoints;
    id.set_value(recipe, key, value)?;
    let new_endpoints = id.find_pin(recipe)?.endpoints;
    update_references(recipe, &old_endpoints, &new_endpoints);
    recipe.check_pin_names()
}

/// Removes a pin. A passage that ended at it gets a point there instead.
pub fn delete_pin(recipe: &mut Recipe, id: PinId) -> Result<()> {
    let endpoints = id.find_pin(recipe)?.endpoints;
    let mut items = id.kind.get_items(recipe)?;
    items.remove(id.index);
    id.kind.set_items(recipe, items)?;
    update_references(recipe, &endpoints, &[]);
    remove_degenerate_passages(recipe);
    Ok(())
}

/// Removes `points[point_index]` of a passage, and the passage if that leaves fewer than two different points.
pub fn delete_point(recipe: &mut Recipe, id: PinId, point_index: usize) {
    recipe.pins.passages[id.index].points.remove(point_index);
    remove_degenerate_passages(recipe);
}

/// The fraction of the way along `segment` of the point that is nearest to `point`.
pub fn find_nearest_fraction([start, end]: [Vec3; 2], point: Vec3) -> f32 {
    ((point - start).dot(end - start) / start.distance_squared(end).max(f32::MIN_POSITIVE)).clamp(0.0, 1.0)
}

fn round_position(position: Vec3) -> Vec3 {
    position.map(|coordinate| snap_value(coordinate, 0.0))
}

/// Rounds down to centimetres, except for an f32 rounding error.
fn round_down(length: f32) -> f32 {
    const TOLERANCE_IN_STEPS: f32 = 0.01;
    (length * STEPS_PER_METRE + TOLERANCE_IN_STEPS).floor() / STEPS_PER_METRE
}

/// The nearest position to `position` that is at least `margin` inside the box on each axis.
fn clamp_to_box(recipe: &Recipe, position: Vec3, margin: Vec3) -> Vec3 {
    let half_extent = (Vec3::from(recipe.size) / 2.0 - margin).max(Vec3::ZERO).map(round_down);
    round_position(position.clamp(-half_extent, half_extent))
}

fn clamp_pin_position(recipe: &Recipe, kind: PinKind, shape: &PinShape, position: Vec3) -> Vec3 {
    let mut margin = Vec3::splat(BOX_MARGIN);
    match (kind, shape) {
        // An entrance may be on one side of the box.
        (PinKind::Entrance, _) => {
            margin[(position.abs() - Vec3::from(recipe.size) / 2.0).max_position()] = 0.0
        }
        (_, &PinShape::Chamber { radius, .. }) => margin = margin.max(Vec3::new(radius, 0.0, radius)),
        _ => margin = Vec3::ZERO,
    }
    clamp_to_box(recipe, position, margin)
}

/// Names a pin after its kind, with the lowest number that is unused.
fn assign_unique_name(recipe: &mut Recipe, id: PinId) -> Result<String> {
    let pins = list_pins(recipe);
    let prefix = id.kind.label().to_lowercase().replace('-', "_");
    let name = (1..)
        .map(|number| format!("{prefix}_{number}"))
        .find(|name| pins.iter().all(|pin| normalize_name(&pin.name) != *name))
        .unwrap_or_default();
    id.set_value(recipe, "name", Value::Text(name.clone()))?;
    Ok(name)
}

/// The name of the endpoint at `position`, if there is one.
fn get_or_assign_endpoint_name(recipe: &mut Recipe, position: Vec3) -> Result<Option<String>> {
    for pin in list_pins(recipe) {
        let Some(index) =
            pin.endpoints.iter().position(|endpoint| is_same_position(endpoint.position, position))
        else {
            continue;
        };
        if pin.endpoints[index].name.trim().is_empty() {
            assign_unique_name(recipe, pin.id)?;
        }
        return Ok(Some(pin.id.find_pin(recipe)?.endpoints.swap_remove(index).name));
    }
    Ok(None)
}

/// Sets `from`, or else `to`. A passage whose end loses its name gets a point there instead.
fn set_passage_end(recipe: &mut Recipe, id: PinId, is_start: bool, name: &str) -> Result<()> {
    let mut passage = recipe.pins.passages[id.index].clone();
    let old_name = std::mem::replace(if is_start { &mut passage.from } else { &mut passage.to }, name.into());
    if name.is_empty()
        && let Some(position) = recipe.find_named_position(&old_name)
    {
        passage.points.insert(if is_start { 0 } else { passage.points.len() }, position);
    }
    recipe.pins.passages[id.index] = passage;
    recipe.resolve_passage_points(&recipe.pins.passages[id.index]).map(drop)
}

/// Makes the passages follow each of `old_endpoints` to its counterpart in `new_endpoints`. Where that is missing or
/// has no name, a named end becomes a point.
fn update_references(recipe: &mut Recipe, old_endpoints: &[Endpoint], new_endpoints: &[Endpoint]) {
    let mut moves = Vec::new();
    let mut names = Vec::new();
    for (index, old) in old_endpoints.iter().enumerate() {
        let new = if new_endpoints.len() == old_endpoints.len() {
            new_endpoints.get(index)
        } else {
            new_endpoints.iter().find(|new| new.name == old.name)
        };
        // Only an entrance allows a point on a side of the box.
        let position = new.map_or_else(|| clamp_to_interior(recipe, old.position), |new| new.position);
        moves.push((old.position, position));
        let new_name = new.map_or("", |new| new.name.trim());
        if !old.name.trim().is_empty() && old.name.trim() != new_name {
            names.push((normalize_name(&old.name), new_name, position));
        }
    }
    move_points(recipe, &moves);
    for PassagePin { from, to, points, .. } in &mut recipe.pins.passages {
        for (name, is_start) in [(from, true), (to, false)] {
            if let Some(&(_, new_name, position)) =
                names.iter().find(|(old_name, ..)| *old_name == normalize_name(name))
            {
                *name = new_name.into();
                if new_name.is_empty() {
                    points.insert(if is_start { 0 } else { points.len() }, position.into());
                }
            }
        }
    }
}

/// Applies each pair of an old and a new position to every passage point.
fn move_points(recipe: &mut Recipe, moves: &[(Vec3, Vec3)]) {
    for point in recipe.pins.passages.iter_mut().flat_map(|passage| &mut passage.points) {
        if let Some(&(_, new)) =
            moves.iter().find(|&&(old, new)| old != new && is_same_position(old, (*point).into()))
        {
            *point = new.into();
        }
    }
}

fn remove_degenerate_passages(recipe: &mut Recipe) {
    let has_length = |passage: &&PassagePin| {
        let points = resolve_points(recipe, passage);
        // A passage with a name that does not resolve has no points, and stays so that the name can be corrected.
        points.is_empty()
            || points
                .array_windows()
                .any(|&[a, b]| !is_same_position(clamp_to_interior(recipe, a), clamp_to_interior(recipe, b)))
    };
    recipe.pins.passages = recipe.pins.passages.iter().filter(has_length).cloned().collect();
}

fn insert_point_in_nearest_segment(recipe: &mut Recipe, id: PinId, position: Vec3) {
    let Some(passage) = recipe.pins.passages.get(id.index) else { return };
    let points = resolve_points(recipe, passage);
    let distances = points.array_windows().map(|&[start, end]| {
        start.lerp(end, find_nearest_fraction([start, end], position)).distance(position)
    });
    if !points.iter().any(|&point| is_same_position(point, position))
        && let Some((segment_index, _)) = distances.enumerate().min_by(|(_, a), (_, b)| a.total_cmp(b))
    {
        insert_point(recipe, id, segment_index, position);
    }
}

/// The positions of `draft_points`. If both ends are attached, the free points get a constant gradient between them.
fn interpolate_free_points(draft_points: &[DraftPoint]) -> Vec<Vec3> {
    let mut positions: Vec<Vec3> = draft_points.iter().map(|point| point.position).collect();
    let [first, .., last] = draft_points else { return positions };
    if [first, last].iter().any(|end| matches!(end.attachment, Attachment::Free { .. })) {
        return positions;
    }
    for (index, point) in draft_points.iter().enumerate() {
        let Attachment::Free { normal_axis } = point.attachment else { continue };
        let measure_length = |points: &[DraftPoint]| -> f32 {
            let offsets = points.array_windows().map(|[a, b]| b.position - a.position);
            offsets.map(|offset| offset.reject_from_normalized(Vec3::AXES[normal_axis]).length()).sum()
        };
        let fraction =
            measure_length(&draft_points[..=index]) / measure_length(draft_points).max(MERGE_DISTANCE);
        positions[index][normal_axis] =
            snap_value(first.position.lerp(last.position, fraction)[normal_axis], 0.0);
    }
    positions
}
