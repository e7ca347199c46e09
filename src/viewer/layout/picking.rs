//! Finds the part of a pin that is under the pointer.

use egui::Pos2;
use glam::Vec3;

use super::{
    operations::find_nearest_fraction,
    pin::{Pin, PinId, PinKind},
    projection::ViewProjection,
    shape::{PinShape, ResizeHandle},
};

/// The greatest distance from the pointer to a marker or a handle, and to a line, in points.
pub const MARKER_PICK_RADIUS: f32 = 9.0;
const LINE_PICK_RADIUS: f32 = 6.0;
/// Of markers that overlap, that of the selected pin is picked. This is its advantage, in points.
const SELECTION_BIAS: f32 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PinPart {
    /// The marker, a doorway or the outline, which move the pin.
    Body,
    Handle(ResizeHandle),
    /// The point of a passage's centre line with this index. The count includes a named start.
    Point(usize),
    /// The segment that starts at the point with this index.
    Segment(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PinHit {
    pub id: PinId,
    pub part: PinPart,
    pub position: Vec3,
}

pub struct Picker<'a> {
    pub pins: &'a [Pin],
    pub projection: &'a ViewProjection,
    pub pointer_position: Pos2,
}

impl Picker<'_> {
    /// What a press selects or drags. Only the pin `selected_id` has handles.
    pub fn pick_part(&self, selected_id: Option<PinId>) -> Option<PinHit> {
        let markers = self.pins.iter().flat_map(|pin| {
            let position = pin.shape.position();
            let marker = position.map(|position| PinHit { id: pin.id, part: PinPart::Body, position });
            marker.into_iter().chain(list_junctions(pin))
        });
        // A passage's named end is at another pin's marker, which must stay on top.
        let preferred_id = selected_id.filter(|id| id.kind != PinKind::Passage);
        self.pick_handle(selected_id)
            .or_else(|| self.pick_marker(markers, preferred_id))
            .or_else(|| self.pick_segment())
            .or_else(|| self.pick_outline(|_| true))
    }

    /// What a new passage is joined to.
    pub fn pick_passage_target(&self) -> Option<PinHit> {
        self.pick_junction(|_| true)
            .or_else(|| self.pick_outline(|pin| pin.id.kind == PinKind::Chamber))
            .or_else(|| self.pick_segment())
    }

    /// The nearest endpoint or passage point whose position satisfies `is_allowed`.
    pub fn pick_junction(&self, is_allowed: impl Fn(Vec3) -> bool) -> Option<PinHit> {
        let markers = self.pins.iter().flat_map(list_junctions);
        self.pick_marker(markers.filter(|marker| is_allowed(marker.position)), None)
    }

    fn pick_handle(&self, selected_id: Option<PinId>) -> Option<PinHit> {
        let pin = self.pins.iter().find(|pin| Some(pin.id) == selected_id)?;
        let candidates = pin.shape.list_handles(self.projection).into_iter().map(|handle| {
            let hit = PinHit { id: pin.id, part: PinPart::Handle(handle), position: handle.origin };
            (hit, handle.screen_position.distance(self.pointer_position))
        });
        select_nearest(candidates, MARKER_PICK_RADIUS)
    }

    fn pick_marker(
        &self,
        markers: impl Iterator<Item = PinHit>,
        preferred_id: Option<PinId>,
    ) -> Option<PinHit> {
        let candidates = markers.filter_map(|hit| {
            let distance = self.projection.project_point(hit.position)?.distance(self.pointer_position);
            Some((hit, distance - if Some(hit.id) == preferred_id { SELECTION_BIAS } else { 0.0 }))
        });
        select_nearest(candidates, MARKER_PICK_RADIUS)
    }

    fn pick_segment(&self) -> Option<PinHit> {
        let candidates = self.pins.iter().flat_map(|pin| {
            get_centre_line(pin).array_windows().enumerate().filter_map(|(index, &[start, end])| {
                let segment = [self.projection.project_point(start)?, self.projection.project_point(end)?];
                let (fraction, distance) = self.measure_segment(segment);
                let position = start.lerp(end, fraction);
                Some((PinHit { id: pin.id, part: PinPart::Segment(index), position }, distance))
            })
        });
        select_nearest(candidates, LINE_PICK_RADIUS)
    }

    /// The nearest outline, or else the smallest chamber around the pointer. A box is not picked by its interior,
    /// which often covers other pins.
    fn pick_outline(&self, is_allowed: impl Fn(&Pin) -> bool) -> Option<PinHit> {
        let mut edge_candidates = Vec::new();
        let mut interior_candidates = Vec::new();
        for pin in self.pins.iter().filter(|pin| is_allowed(pin)) {
            let Some(position) = pin.shape.position() else { continue };
            let hit = PinHit { id: pin.id, part: PinPart::Body, position };
            for outline in pin.shape.list_outlines(self.projection) {
                let edges =
                    outline.iter().zip(outline.iter().cycle().skip(1)).map(|(&start, &end)| [start, end]);
                edge_candidates.extend(edges.clone().map(|edge| (hit, self.measure_segment(edge).1)));
                // The even-odd rule, on a ray towards +x.
                let Pos2 { x, y } = self.pointer_position;
                let crossings = edges.filter(|[a, b]| {
                    (a.y > y) != (b.y > y) && x < a.x + (y - a.y) / (b.y - a.y) * (b.x - a.x)
                });
                if let PinShape::Chamber { radius, .. } = pin.shape
                    && crossings.count() % 2 == 1
                {
                    interior_candidates.push((hit, radius));
                }
            }
        }
        select_nearest(edge_candidates, LINE_PICK_RADIUS)
            .or_else(|| select_nearest(interior_candidates, f32::INFINITY))
    }

    /// The fraction along `segment` that is nearest to the pointer, and the distance to it in points.
    fn measure_segment(&self, [start, end]: [Pos2; 2]) -> (f32, f32) {
        let [a, b, pointer] =
            [start, end, self.pointer_position].map(|point| Vec3::new(point.x, point.y, 0.0));
        let fraction = find_nearest_fraction([a, b], pointer);
        (fraction, a.lerp(b, fraction).distance(pointer))
    }
}

/// Empty unless `pin` is a passage.
pub fn get_centre_line(pin: &Pin) -> &[Vec3] {
    if let PinShape::Passage { points, .. } = &pin.shape { points } else { &[] }
}

/// The positions of `pin` at which a passage can join it.
fn list_junctions(pin: &Pin) -> impl Iterator<Item = PinHit> {
    let endpoints = pin.endpoints.iter().map(|endpoint| (PinPart::Body, endpoint.position));
    let points =
        get_centre_line(pin).iter().enumerate().map(|(index, &point)| (PinPart::Point(index), point));
    endpoints.chain(points).map(|(part, position)| PinHit { id: pin.id, part, position })
}

/// The first candidate with the least distance, if that is at most `max_distance`.
fn select_nearest(candidates: impl IntoIterator<Item = (PinHit, f32)>, max_distance: f32) -> Option<PinHit> {
    let nearest = candidates.into_iter().min_by(|(_, a), (_, b)| a.total_cmp(b));
    nearest.filter(|&(_, distance)| distance <= max_distance).map(|(hit, _)| hit)
}
