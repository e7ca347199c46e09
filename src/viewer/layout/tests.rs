//! The layout model, driven by pointer positions, with no widgets and no device.

use egui::{Pos2, Rect, pos2};
use glam::{Vec2, Vec3, vec3};
use proptest::{prelude::*, test_runner::RngSeed};

use super::{
    model::{LayoutModel, PointerState, Tool},
    operations::{clamp_to_interior, set_pin_value},
    pin::{PinId, PinKind, list_pins, resolve_points},
    projection::{Constraint, ViewProjection},
    shape::{Dimension, PinShape},
};
use crate::{
    Plan, Recipe, Result,
    recipe::Value,
    render::{Camera, View},
    viewer::{camera_input::CameraInput, document::RecipeDocument},
};

const VIEWS: [View; 3] = [View::Plan, View::Profile, View::Cutaway];
const VIEWPORT_RECT: Rect = Rect::from_min_max(pos2(100.0, 50.0), pos2(1100.0, 750.0));
const HALL: PinId = PinId { kind: PinKind::Chamber, index: 0 };
const HALL_POSITION: Vec3 = vec3(10.0, -4.0, 0.0);
const MOUTH_POSITION: Vec3 = vec3(-48.0, 4.0, 0.0);
/// The first passage refers to the hall in another letter case, and the second repeats its position.
const LEVEL: &str = r#"
    pins.entrances = [{ name = "mouth", position = [-48, 4, 0] }]
    pins.chambers = [{ name = "hall", position = [10, -4, 0], radius = 8 }, { position = [20, -2, -20] }]
    pins.passages = [
        { from = "mouth", points = [[-30, 2, 10]], to = "HALL" },
        { points = [[-30, 2, 10], [-10, 0, 24], [10, -4, 0]] },
    ]
"#;

struct Fixture {
    model: LayoutModel,
    document: RecipeDocument,
    view: View,
    is_vertical: bool,
}

impl Fixture {
    fn new(pins: &str) -> Self {
        let recipe =
            Recipe::from_toml(&format!("size = [96, 30, 64]\nlayout.density = 0.1\n{pins}")).unwrap();
        let document = RecipeDocument::new(recipe, None).unwrap();
        Self { model: LayoutModel::default(), document, view: View::Plan, is_vertical: false }
    }

    fn recipe(&self) -> &Recipe {
        self.document.recipe()
    }

    fn create_projection(&self) -> ViewProjection {
        let scene_camera = Camera::new(vec3(4.0, 7.0, 8.0), Vec3::ZERO).unwrap();
        self.model.cameras.create_projection(
            self.view,
            VIEWPORT_RECT,
            self.recipe().size.into(),
            scene_camera,
        )
    }

    fn project_point(&self, point: Vec3) -> Pos2 {
        self.create_projection().project_point(point).unwrap()
    }

    fn send_event(
        &mut self,
        handle_event: fn(&mut LayoutModel, &mut RecipeDocument, PointerState<'_>) -> Result<()>,
        position: Pos2,
    ) {
        let pointer =
            PointerState { projection: &self.create_projection(), position, is_vertical: self.is_vertical };
        handle_event(&mut self.model, &mut self.document, pointer).unwrap();
    }

    fn drag_pixels(&mut self, start: Pos2, end: Pos2) {
        self.send_event(LayoutModel::press_button, start);
        self.send_event(LayoutModel::move_pointer, start.lerp(end, 0.5));
        self.send_event(LayoutModel::release_button, end);
    }

    fn drag_point(&mut self, start: Vec3, end: Vec3) {
        self.drag_pixels(self.project_point(start), self.project_point(end));
    }

    fn click_points(&mut self, tool: Tool, points: &[Vec3]) {
        self.model.set_tool(tool);
        points.iter().for_each(|&point| self.drag_point(point, point));
    }

    /// Drags a handle of the pin `id` by `distance` metres.
    fn drag_handle(&mut self, id: PinId, dimension: Dimension, distance: f32) {
        self.model.select_pin(id);
        let projection = self.create_projection();
        let handles = id.find_pin(self.recipe()).unwrap().shape.list_handles(&projection);
        let handle = handles.iter().find(|handle| handle.dimension == dimension).unwrap();
        let step = projection.project_direction(handle.origin, handle.direction).unwrap();
        self.drag_pixels(handle.screen_position, handle.screen_position + step * distance);
    }

    fn set_text(&mut self, id: PinId, key: &str, text: &str) -> Result<()> {
        self.document.modify_recipe(|recipe| set_pin_value(recipe, id, key, Value::Text(text.into())))
    }

    fn delete_selection(&mut self) {
        self.model.delete_selection(&mut self.document).unwrap();
        self.document.commit_undo_step();
    }

    fn list_centre_lines(&self) -> Vec<Vec<Vec3>> {
        self.recipe().pins.passages.iter().map(|passage| resolve_points(self.recipe(), passage)).collect()
    }

    fn get_shape(&self, kind: PinKind) -> PinShape {
        PinId { kind, index: 0 }.find_pin(self.recipe()).unwrap().shape
    }
}

#[test]
fn click_adds_a_snapped_pin_with_an_unused_name_on_the_plane_of_each_view() {
    for (view, click_position, expected_position) in [
        (View::Plan, vec3(12.3, 0.0, -7.4), [12.0, -3.0, -7.0]),
        (View::Profile, vec3(12.3, 5.4, 0.0), [12.0, 5.0, 6.0]),
        (View::Cutaway, vec3(12.3, -3.0, -7.4), [12.0, -3.0, -7.0]),
    ] {
        let mut fixture = Fixture { view, ..Fixture::new("pins.entrances = [{ name = 'Chamber_1' }]") };
        fixture.model.plane_origin = vec3(0.0, -3.0, 6.0);
        fixture.click_points(Tool::Add(PinKind::Chamber), &[click_position]);
        let chamber = &fixture.recipe().pins.chambers[0];
        assert_eq!((chamber.name.as_str(), chamber.position), ("chamber_2", expected_position), "{view:?}");
        assert_eq!((fixture.model.tool(), fixture.model.selected_id()), (Tool::Select, Some(HALL)));
    }
}

#[test]
fn dragging_a_new_pin_sets_its_size() {
    let mut fixture = Fixture::new("");
    for kind in [PinKind::Chamber, PinKind::KeepOut, PinKind::Area] {
        fixture.model.set_tool(Tool::Add(kind));
        fixture.drag_point(vec3(10.0, 0.0, 4.0), vec3(4.0, 0.0, 12.0));
    }
    assert_eq!(fixture.recipe().pins.chambers[0].radius, 10.0);
    assert_eq!(
        fixture.get_shape(PinKind::KeepOut),
        PinShape::Box([vec3(4.0, -15.0, 4.0), vec3(10.0, 15.0, 12.0)])
    );
    assert_eq!(
        fixture.get_shape(PinKind::Area),
        PinShape::Box([vec3(4.0, -4.0, 4.0), vec3(10.0, 4.0, 12.0)])
    );
}

#[test]
fn passages_follow_a_dragged_chamber_and_the_drag_is_one_undo_step() {
    for (view, is_vertical, offset) in [
        (View::Plan, false, vec3(5.0, 0.0, 3.0)),
        (View::Profile, false, vec3(-5.0, 3.0, 0.0)),
        (View::Cutaway, false, vec3(5.0, 0.0, 3.0)),
        (View::Cutaway, true, vec3(0.0, 3.0, 0.0)),
    ] {
        let mut fixture = Fixture { view, is_vertical, ..Fixture::new(LEVEL) };
        let initial_recipe = fixture.recipe().clone();
        fixture.drag_point(HALL_POSITION, HALL_POSITION + offset);
        let ends: Vec<Vec3> = fixture.list_centre_lines().iter().map(|points| points[2]).collect();
        assert_eq!(ends, [HALL_POSITION + offset; 2], "{view:?}");
        assert_eq!(fixture.recipe().pins.passages[0], initial_recipe.pins.passages[0]);
        fixture.document.undo();
        assert!(*fixture.recipe() == initial_recipe && !fixture.document.can_undo());
    }
}

#[test]
fn click_does_not_snap_a_pin_and_escape_or_undo_ends_a_drag() {
    let mut fixture = Fixture::new("pins.chambers = [{ position = [0.3, 0, 0.3] }]");
    let initial_recipe = fixture.recipe().clone();
    let start = fixture.project_point(Vec3::ZERO);
    fixture.drag_pixels(start, start + egui::vec2(2.0, 2.0));
    assert_eq!((fixture.recipe(), fixture.model.selected_id()), (&initial_recipe, Some(HALL)));

    let interruptions: [fn(&mut Fixture); 2] =
        [|fixture| fixture.model.cancel_gesture(&mut fixture.document), |fixture| fixture.document.undo()];
    for interrupt in interruptions {
        fixture.send_event(LayoutModel::press_button, start);
        fixture.send_event(LayoutModel::move_pointer, start + egui::vec2(50.0, 0.0));
        assert_ne!(fixture.recipe(), &initial_recipe);
        interrupt(&mut fixture);
        fixture.send_event(LayoutModel::release_button, start + egui::vec2(90.0, 0.0));
        assert!(*fixture.recipe() == initial_recipe && !fixture.document.can_undo());
    }
}

#[test]
fn failed_generation_reverts_one_gesture_even_if_the_previous_one_was_not_generated() {
    let mut fixture = Fixture::new(LEVEL);
    let generated_recipe = fixture.recipe().clone();
    fixture.click_points(Tool::Add(PinKind::Area), &[Vec3::ZERO]);
    let expected_recipe = fixture.recipe().clone();
    fixture.click_points(Tool::Add(PinKind::KeepOut), &[HALL_POSITION]);
    assert!(Plan::new(fixture.recipe()).is_err());
    fixture.document.revert_to(&generated_recipe);
    assert_eq!(fixture.recipe(), &expected_recipe);
    fixture.document.undo();
    assert!(*fixture.recipe() == generated_recipe && !fixture.document.can_undo());
}

#[test]
fn pins_dragged_out_of_the_box_stop_where_they_can_be_planned() {
    let mut fixture = Fixture::new(LEVEL);
    fixture.drag_point(MOUTH_POSITION, vec3(-90.0, 4.0, -40.0));
    fixture.drag_point(HALL_POSITION, vec3(90.0, -4.0, 60.0));
    fixture.drag_point(vec3(-10.0, 0.0, 24.0), vec3(-10.0, 0.0, 60.0));
    fixture.drag_handle(HALL, Dimension::Radius, 5.0);
    let pins = &fixture.recipe().pins;
    assert_eq!(pins.entrances[0].position, [-48.0, 4.0, -28.4]);
    assert_eq!((pins.chambers[0].position, pins.chambers[0].radius), ([40.0, -4.0, 24.0], 8.0));
    assert_eq!(pins.passages[1].points[1], [-10.0, 0.0, 28.4]);
    Plan::new(fixture.recipe()).unwrap();
}

#[test]
fn handles_resize_each_shape_within_its_limits() {
    let boxes =
        "pins.keep_out = [{ min = [-40, -9, -28], max = [-30, 9, -20] }]\nareas = [{ shape = 'sphere' }]";
    let mut fixture = Fixture::new(&format!("{LEVEL}{boxes}"));
    let [passage, keep_out, area] =
        [PinKind::Passage, PinKind::KeepOut, PinKind::Area].map(|kind| PinId { kind, index: 0 });
    fixture.drag_handle(HALL, Dimension::Radius, 2.4);
    fixture.drag_handle(area, Dimension::Radius, 2.0);
    fixture.drag_handle(passage, Dimension::Width, 1.0);
    fixture.drag_handle(keep_out, Dimension::Face { axis: 0, side: 0 }, 3.0);
    fixture.drag_handle(keep_out, Dimension::Face { axis: 2, side: 1 }, -30.0);
    assert_eq!(
        (fixture.recipe().pins.passages[0].width, fixture.recipe().pins.passages[0].height),
        (4.0, 2.0)
    );
    fixture.view = View::Profile;
    fixture.drag_handle(HALL, Dimension::Height, -20.0);
    fixture.drag_handle(passage, Dimension::Height, -20.0);
    let recipe = fixture.recipe();
    assert_eq!((recipe.pins.chambers[0].radius, recipe.pins.chambers[0].height), (10.5, 3.0));
    assert_eq!((recipe.pins.passages[0].height, recipe.areas[0].radius), (0.6, 8.0));
    assert_eq!(
        fixture.get_shape(PinKind::KeepOut),
        PinShape::Box([vec3(-43.0, -9.0, -28.0), vec3(-30.0, 9.0, -27.5)])
    );
}

#[test]
fn passage_is_stored_by_name_and_its_points_have_a_constant_gradient() {
    let mut fixture = Fixture::new(LEVEL);
    // The clicks are inside the two chambers, and not on their markers.
    let clicks = [vec3(12.0, 0.0, -4.0), vec3(10.0, 0.0, -30.0), vec3(22.0, 0.0, -21.0)];
    fixture.click_points(Tool::Add(PinKind::Passage), &clicks);
    let pins = &fixture.recipe().pins;
    let passage = &pins.passages[2];
    assert_eq!([&passage.from, &passage.to, &pins.chambers[1].name], ["hall", "chamber_1", "chamber_1"]);
    // The point is clamped to the interior, 28.4 m along a plan length of 28.4 + 13.06 m that rises by 2 m.
    assert_eq!(passage.points, [[10.0, -2.63, -28.4]]);
    fixture.document.undo();
    assert_eq!(fixture.recipe(), Fixture::new(LEVEL).recipe());
}

#[test]
fn passage_that_starts_on_another_shares_a_point_with_it() {
    let mut fixture = Fixture::new(LEVEL);
    let junction = vec3(-20.0, 1.0, 17.0);
    fixture.model.set_tool(Tool::Add(PinKind::Passage));
    fixture.drag_point(junction, vec3(-30.0, 0.0, 25.0));
    fixture.drag_point(junction, junction + Vec3::X * 4.0);
    let lines = fixture.list_centre_lines();
    assert_eq!(lines[2], [vec3(-16.0, 1.0, 17.0), vec3(-30.0, 1.0, 25.0)]);
    assert_eq!((lines[1].len(), lines[1][1]), (4, lines[2][0]));
}

#[test]
fn dragging_a_segment_inserts_a_point_and_dragging_an_end_to_a_chamber_attaches_it() {
    let mut fixture = Fixture::new(LEVEL);
    fixture.drag_point(vec3(-39.0, 3.0, 5.0), vec3(-39.0, 3.0, -5.0));
    assert_eq!(fixture.recipe().pins.passages[0].points, [[-39.0, 3.0, -5.0], [-30.0, 2.0, 10.0]]);
    fixture.delete_selection();
    assert_eq!(fixture.recipe(), Fixture::new(LEVEL).recipe());

    let free_end = vec3(30.0, 0.0, 10.0);
    fixture.click_points(Tool::Add(PinKind::Passage), &[HALL_POSITION, free_end, free_end]);
    fixture.drag_point(free_end, vec3(20.0, 0.0, -20.0));
    let passage = &fixture.recipe().pins.passages[2];
    assert_eq!((passage.from.as_str(), passage.points.len(), passage.to.as_str()), ("hall", 0, "chamber_1"));
}

#[test]
fn passage_with_the_default_centre_line_can_be_bent() {
    let mut fixture = Fixture::new("pins.passages = [{}]");
    fixture.drag_point(Vec3::ZERO, Vec3::Z * 3.0);
    assert_eq!(
        fixture.recipe().pins.passages[0].points,
        [[-2.0, 0.0, 0.0], [0.0, 0.0, 3.0], [2.0, 0.0, 0.0]]
    );
}

#[test]
fn renaming_keeps_every_centre_line_and_rejects_a_duplicate() {
    let mut fixture = Fixture::new(LEVEL);
    let expected_lines = fixture.list_centre_lines();
    let passage = PinId { kind: PinKind::Passage, index: 0 };
    assert!(
        fixture.set_text(HALL, "name", "Mouth").unwrap_err().to_string().contains("pins.chambers[0].name")
    );
    assert!(
        fixture.set_text(passage, "to", "attic").unwrap_err().to_string().contains("pins.passages[0].to")
    );
    for (id, key, text, expected_to) in [
        (HALL, "name", " boss hall ", "boss hall"),
        (passage, "from", "", "boss hall"),
        (HALL, "name", "", ""),
    ] {
        fixture.set_text(id, key, text).unwrap();
        assert_eq!(fixture.recipe().pins.passages[0].to, expected_to);
        assert_eq!(fixture.list_centre_lines(), expected_lines, "{key} = {text:?}");
    }
}

#[test]
fn passage_ends_at_a_doorway_and_follows_its_stamp() {
    let doorways =
        "[{ name = 'north', position = [0, 0, -5] }, { name = 'west', position = [-5, 0, 0], height = 2 }]";
    let mut fixture =
        Fixture::new(&format!("{LEVEL}stamps = [{{ position = [35, 0, 15], doorways = {doorways} }}]"));
    let stamp = PinId { kind: PinKind::Stamp, index: 0 };
    let doorway_position = vec3(30.0, 1.0, 15.0);
    fixture.click_points(Tool::Add(PinKind::Passage), &[HALL_POSITION, doorway_position]);
    fixture.drag_point(doorway_position, doorway_position + Vec3::Z * 4.0);
    assert_eq!(fixture.recipe().stamps[0].position, [35.0, 0.0, 19.0]);

    // Removing the other doorway changes the index of this one.
    let doorways_parameter = PinKind::Stamp.find_parameter("doorways").unwrap();
    let Value::List(items) = doorways_parameter.get(&stamp.get_item(fixture.recipe()).unwrap()) else {
        panic!()
    };
    let remaining_doorways = Value::List(items[1..].to_vec());
    fixture
        .document
        .modify_recipe(|recipe| set_pin_value(recipe, stamp, "doorways", remaining_doorways))
        .unwrap();
    assert_eq!(fixture.recipe().pins.passages[2].to, "west");
    fixture.delete_selection();
    assert_eq!(fixture.list_centre_lines()[2], [HALL_POSITION, vec3(30.0, 1.0, 19.0)]);
}

#[test]
fn deleting_a_pin_keeps_its_passages_valid() {
    let mut fixture = Fixture::new(LEVEL);
    let mut expected_lines = fixture.list_centre_lines();
    expected_lines[0][0].x = -44.4;
    for position in [HALL_POSITION, MOUTH_POSITION] {
        fixture.click_points(Tool::Select, &[position]);
        fixture.delete_selection();
    }
    assert_eq!(fixture.list_centre_lines(), expected_lines);
    Plan::new(fixture.recipe()).unwrap();

    // A passage goes with its last point but one.
    for (position, expected_count) in [(expected_lines[0][0], 2), (HALL_POSITION, 1)] {
        fixture.click_points(Tool::Select, &[position]);
        fixture.delete_selection();
        assert_eq!(fixture.recipe().pins.passages.len(), expected_count);
    }
}

#[test]
fn zoom_keeps_the_point_under_the_pointer_and_each_view_keeps_its_camera() {
    let mut fixture = Fixture::new("");
    let point = vec3(30.0, 0.0, -20.0);
    let initial_positions = [point, Vec3::ZERO].map(|point| fixture.project_point(point));
    let input = CameraInput { scroll_delta: 200.0, pan_delta: Vec2::ZERO, ..CameraInput::default() };
    let mut projection = fixture.create_projection();
    fixture.model.cameras.apply_input(&mut projection, &input, Some(initial_positions[0]));
    assert!(fixture.project_point(point).distance(initial_positions[0]) < 0.1);
    assert!(fixture.project_point(Vec3::ZERO).distance(initial_positions[1]) > 100.0);
    fixture.view = View::Profile;
    assert_eq!(fixture.project_point(Vec3::ZERO), VIEWPORT_RECT.center());
}

/// The tool's index, the view's, whether the gesture starts at an existing marker, its two positions as fractions of
/// the viewport, and whether the selection is then deleted.
type Gesture = (usize, usize, Option<prop::sample::Index>, [[f32; 2]; 2], bool);

fn create_gesture_strategy() -> impl Strategy<Value = Gesture> {
    let create_position = || [0.0..1f32, 0.0..1f32];
    (
        0..9usize,
        0..VIEWS.len(),
        any::<Option<prop::sample::Index>>(),
        [create_position(), create_position()],
        prop::bool::weighted(0.2),
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(48) })]

    #[test]
    fn unprojection_inverts_projection(view_index in 0..VIEWS.len(), point in [-48.0..48f32, -15.0..15f32, -32.0..32f32]) {
        let projection = Fixture { view: VIEWS[view_index], ..Fixture::new("") }.create_projection();
        let point = Vec3::from(point);
        let screen_position = projection.project_point(point).unwrap();
        prop_assert!(VIEWPORT_RECT.contains(screen_position));
        let axis = projection.normal_axis();
        let origin = point * Vec3::AXES[axis];
        let result = projection.unproject_point(screen_position, origin, Constraint::Plane(axis)).unwrap();
        prop_assert!(result.distance(point) < 1e-2, "{result}");
    }

    #[test]
    fn any_gestures_keep_names_and_points_valid_and_each_is_one_undo_step(
        gestures in prop::collection::vec(create_gesture_strategy(), 1..16),
    ) {
        const KINDS: [PinKind; 6] =
            [PinKind::Entrance, PinKind::Chamber, PinKind::Passage, PinKind::Passage, PinKind::KeepOut, PinKind::Area];
        let mut fixture = Fixture::new(LEVEL);
        let mut history = vec![fixture.recipe().clone()];
        for (tool_index, view_index, marker_index, fractions, deletes_selection) in gestures {
            fixture.view = VIEWS[view_index];
            fixture.model.set_tool(KINDS.get(tool_index).map_or(Tool::Select, |&kind| Tool::Add(kind)));
            let mut markers = fixture.list_centre_lines().concat();
            markers.extend(list_pins(fixture.recipe()).iter().filter_map(|pin| pin.shape.position()));
            let [mut start, end] = fractions.map(|fraction| VIEWPORT_RECT.lerp_inside(fraction));
            if let Some(index) = marker_index.filter(|_| !markers.is_empty()) {
                start = fixture.project_point(*index.get(&markers));
            }
            fixture.drag_pixels(start, end);
            history.push(fixture.recipe().clone());
            if deletes_selection {
                fixture.delete_selection();
                history.push(fixture.recipe().clone());
            }

            let recipe = fixture.recipe();
            recipe.check_pin_names().unwrap();
            for points in fixture.list_centre_lines() {
                prop_assert!(points.len() >= 2);
                for point in points {
                    let is_entrance = recipe.pins.entrances.iter().any(|pin| pin.position == point.to_array());
                    prop_assert!(is_entrance || clamp_to_interior(recipe, point).distance(point) < 1e-2, "{point}");
                }
            }
        }
        history.dedup();
        while let Some(expected_recipe) = history.pop() {
            prop_assert_eq!(fixture.recipe(), &expected_recipe);
            prop_assert_eq!(fixture.document.can_undo(), !history.is_empty());
            fixture.document.undo();
        }
    }
}
