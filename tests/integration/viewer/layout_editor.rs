//! A level built in the real window with the mouse alone.
//!
//! The viewer handles pointer events in order however slow its frames are, so the test waits only where it needs a
//! result: for the position of the box on the screen, and for the files.

use glam::{Vec2, Vec3, vec2};
use speleo::{
    Recipe,
    recipe::{ChamberFloor, Kind, Parameter},
};

use super::{BYTES_PER_PIXEL, ChildGuard, VirtualDisplay, wait_for_value};
use crate::support;

const SCREEN_SIZE: [usize; 2] = [1000, 480];
const VIEWER_ARGUMENTS: &str = "--preset plain --set size=[96,30,64] --set layout.density=0.1 --set voxel_size=0.5 \
                                --set water.strength=1 --size 1000x480";
const BOX_SIZE: Vec3 = Vec3::new(96.0, 30.0, 64.0);
/// The colour of the box's outline, as blue, green and red.
const BOX_COLOR: [u8; 3] = [168, 122, 112];
/// A row or column with this many pixels of that colour is a side of the box.
const MIN_SIDE_PIXEL_COUNT: usize = 80;
/// In pixels: the error of the box's measured height, and the least distance from a centre line to its handle.
const MAX_OUTLINE_ERROR: f32 = 3.0;
const MIN_HANDLE_OFFSET: f32 = 16.0;
/// A size that is dragged to the nearest pixel is within this many metres of its target.
const SIZE_TOLERANCE: f32 = 0.51;

// Widget positions in a window of `SCREEN_SIZE`, in pixels.
const PLAN_TAB: Vec2 = vec2(508.0, 12.0);
const PROFILE_TAB: Vec2 = vec2(562.0, 12.0);
const LAYOUT_TOGGLE: Vec2 = vec2(694.0, 12.0);
const ENTRANCE_TOOL: Vec2 = vec2(450.0, 37.0);
const CHAMBER_TOOL: Vec2 = vec2(522.0, 37.0);
const PASSAGE_TOOL: Vec2 = vec2(590.0, 37.0);
const HILL_CHECKBOX: Vec2 = vec2(768.0, 37.0);
const UNDO_BUTTON: Vec2 = vec2(236.0, 20.0);
const SAVE_BUTTON: Vec2 = vec2(247.0, 432.0);
const EXPORT_BUTTON: Vec2 = vec2(183.0, 460.0);
/// The left end of the inspector's first widget, and the distance between its rows.
const FIRST_FIELD: Vec2 = vec2(126.0, 98.0);
const ROW_PITCH: f32 = 25.8;

/// The viewer, and the mapping from metres in its current view to pixels.
struct Session {
    viewer: ChildGuard,
    window: u32,
    display: VirtualDisplay,
    box_centre: Vec2,
    pixels_per_metre: Vec2,
}

impl Session {
    fn new() -> Self {
        let display = VirtualDisplay::with_size(SCREEN_SIZE);
        let mut viewer = display.spawn_viewer(VIEWER_ARGUMENTS);
        let window = display.wait_for_window(&mut viewer, "^Speleo:");
        Self { viewer, window, display, box_centre: Vec2::ZERO, pixels_per_metre: Vec2::ZERO }
    }

    fn click_pixel(&self, position: Vec2) {
        self.display.run_xdotool(&format!("{} click 1", format_move(position)));
    }

    fn drag_pixels(&self, start: Vec2, end: Vec2) {
        let [start, end] = [start, end].map(format_move);
        self.display.run_xdotool(&format!("{start} mousedown 1 {end} mouseup 1"));
    }

    /// `point` is x and z in the plan view, and x and y in the profile.
    fn to_pixel(&self, point: [f32; 2]) -> Vec2 {
        self.box_centre + Vec2::from(point) * self.pixels_per_metre
    }

    fn click_points(&self, tool: Vec2, points: &[[f32; 2]]) {
        self.click_pixel(tool);
        points.iter().for_each(|&point| self.click_pixel(self.to_pixel(point)));
    }

    fn drag_point(&self, start: [f32; 2], end: [f32; 2]) {
        self.drag_pixels(self.to_pixel(start), self.to_pixel(end));
    }

    /// Drags the handle of the selected passage that is in `direction` from `centre`, to change a size of 3 m.
    fn resize_passage(&self, centre: [f32; 2], direction: Vec2, size: f32) {
        let step = direction.normalize() * self.pixels_per_metre;
        let handle = self.to_pixel(centre) + step.normalize() * MIN_HANDLE_OFFSET;
        self.drag_pixels(handle.round(), handle.round() + step * (size - 3.0) / 2.0);
    }

    /// Clicks `widget`, and waits for a view that shows the box `signed_height` metres high, from top to bottom.
    fn switch_view(&mut self, widget: Vec2, signed_height: f32) {
        self.click_pixel(widget);
        let [min, max] = wait_for_value("the outline of the box", || {
            assert_eq!(self.viewer.0.try_wait().unwrap(), None);
            // The title has a suffix until the image is stable.
            let find_stable_box =
                || (!self.display.get_title(self.window).ends_with(')')).then(|| self.find_box())?;
            let [min, max] = find_stable_box()?;
            let expected_height = (max.x - min.x) * signed_height.abs() / BOX_SIZE.x;
            let is_expected_view = (max.y - min.y - expected_height).abs() < MAX_OUTLINE_ERROR;
            // The first title may predate the click.
            (is_expected_view && find_stable_box() == Some([min, max])).then_some([min, max])
        });
        self.box_centre = min.midpoint(max);
        self.pixels_per_metre = vec2(1.0, signed_height.signum()) * (max.x - min.x) / BOX_SIZE.x;
    }

    /// The top left and bottom right corners of the box's outline.
    fn find_box(&self) -> Option<[Vec2; 2]> {
        let mut counts = SCREEN_SIZE.map(|length| vec![0; length]);
        for (index, pixel) in self.display.read_framebuffer().chunks(BYTES_PER_PIXEL).enumerate() {
            if pixel[..3] == BOX_COLOR {
                counts[0][index % SCREEN_SIZE[0]] += 1;
                counts[1][index / SCREEN_SIZE[0]] += 1;
            }
        }
        let is_side = |&count: &usize| count >= MIN_SIDE_PIXEL_COUNT;
        let [x_range, y_range] =
            counts.map(|counts| counts.iter().position(is_side).zip(counts.iter().rposition(is_side)));
        let ((left, right), (top, bottom)) = x_range.zip(y_range)?;
        Some([(left, top), (right, bottom)].map(|(x, y)| vec2(x as f32, y as f32) + 0.5))
    }
}

fn format_move(position: Vec2) -> String {
    format!("mousemove {} {}", position.x.round(), position.y.round())
}

/// The left end of the inspector's widget for `key` of an item of `list`.
fn locate_field(list: &str, key: &str) -> Vec2 {
    let Kind::List { item, .. } = Parameter::find(list).unwrap().kind else { panic!("{list} is not a list") };
    let row_index = item.parameters.iter().position(|parameter| parameter.key == key).unwrap();
    FIRST_FIELD + Vec2::Y * ROW_PITCH * row_index as f32
}

fn add_entrances_and_chambers(session: &mut Session) {
    session.switch_view(LAYOUT_TOGGLE, BOX_SIZE.z);
    session.click_points(ENTRANCE_TOOL, &[[-48.0, 0.0]]);
    session.click_points(ENTRANCE_TOOL, &[[48.0, 0.0]]);
    session.click_pixel(locate_field("pins.entrances", "spring") + Vec2::X * 7.0);

    session.click_pixel(CHAMBER_TOOL);
    session.drag_point([2.0, 0.0], [14.5, 0.0]);
    let floor_selector = locate_field("pins.chambers", "floor") + Vec2::X * 40.0;
    session.click_pixel(floor_selector);
    session.click_pixel(floor_selector + Vec2::Y * 52.0);
    session.click_pixel(locate_field("pins.chambers", "water_depth") + Vec2::X * 19.0);
    session.click_pixel(CHAMBER_TOOL);
    session.drag_point([8.0, -23.0], [11.5, -23.0]);

    session.switch_view(PROFILE_TAB, -BOX_SIZE.y);
    session.drag_point([8.0, 0.0], [8.0, -3.0]);
    session.drag_point([-48.0, 0.0], [-48.0, 4.0]);
    session.drag_point([48.0, 0.0], [48.0, -6.0]);
    session.drag_point([2.0, 0.0], [2.0, -4.0]);
    // The hall's floor is at -5.3 m, and its ceiling is drawn 7.55 m above that until it has a height.
    session.drag_point([2.0, 2.25], [2.0, 5.7]);
}

fn add_passages(session: &mut Session) {
    let (hall, junction) = ([2.0, 0.0], [-36.0, 0.0]);
    session.switch_view(PLAN_TAB, BOX_SIZE.z);
    session.click_points(PASSAGE_TOOL, &[[-48.0, 0.0], junction, junction]);
    session.click_points(PASSAGE_TOOL, &[[-20.0, 0.0], hall]);
    session.click_points(PASSAGE_TOOL, &[[8.0, -23.0], hall]);
    session.click_points(PASSAGE_TOOL, &[junction, [-30.0, 18.0], [-10.0, 24.0], [8.0, 20.0], hall]);
    session.click_pixel(PASSAGE_TOOL);
    session.drag_point(hall, [48.0, 0.0]);
    session.drag_point([34.0, 0.0], [28.0, 3.0]);

    // The passages follow the hall, and one undo reverts the second drag.
    session.drag_point(hall, [5.0, 0.0]);
    session.drag_point([5.0, 0.0], [9.0, 2.0]);
    session.click_pixel(UNDO_BUTTON);

    session.click_points(PASSAGE_TOOL, &[junction, [-29.0, -3.0], [-20.0, 0.0]]);
    session.resize_passage([-24.5, -1.5], vec2(-3.0, 9.0), 1.2);
    session.switch_view(PROFILE_TAB, -BOX_SIZE.y);
    session.resize_passage([-24.5, 1.1], Vec2::Y, 0.8);
}

#[track_caller]
fn assert_sizes<const N: usize>(sizes: [f32; N], expected_sizes: [f32; N]) {
    let is_near = |(size, expected): (&f32, f32)| (size - expected).abs() < SIZE_TOLERANCE;
    assert!(sizes.iter().zip(expected_sizes).all(is_near), "{sizes:?} is not {expected_sizes:?}");
}

#[test]
fn level_built_with_the_mouse_is_saved_and_the_command_line_makes_the_same_cave() {
    let mut session = Session::new();
    add_entrances_and_chambers(&mut session);
    add_passages(&mut session);
    session.click_pixel(HILL_CHECKBOX);
    session.click_pixel(SAVE_BUTTON);
    let text = String::from_utf8(session.display.wait_for_file("cave.toml")).unwrap();

    let Recipe { pins, terrain, .. } = Recipe::from_toml(&text).unwrap();
    assert!(terrain.generate);
    let entrances: Vec<_> = pins.entrances.iter().map(|pin| (pin.position, pin.spring)).collect();
    assert_eq!(entrances, [([-48.0, 4.0, 0.0], false), ([48.0, -6.0, 0.0], true)]);
    let [hall, treasure_room] = &pins.chambers[..] else { panic!("{pins:?}") };
    assert_eq!([hall.position, treasure_room.position], [[5.0, -4.0, 0.0], [8.0, -3.0, -23.0]]);
    assert_eq!(hall.floor, ChamberFloor::Flat);
    assert_sizes([hall.radius, hall.height, hall.water_depth, treasure_room.radius], [12.5, 11.0, 1.5, 3.5]);
    let passages: Vec<_> = (pins.passages.iter())
        .map(|pin| {
            (pin.from.as_str(), Vec::from_iter(pin.points.iter().map(|&[x, _, z]| [x, z])), pin.to.as_str())
        })
        .collect();
    let expected_passages = [
        ("entrance_1", vec![[-36.0, 0.0]], ""),
        ("", vec![[-20.0, 0.0]], "chamber_1"),
        ("chamber_2", vec![], "chamber_1"),
        ("", vec![[-36.0, 0.0], [-30.0, 18.0], [-10.0, 24.0], [8.0, 20.0]], "chamber_1"),
        ("chamber_1", vec![[28.0, 3.0]], "entrance_2"),
        ("", vec![[-36.0, 0.0], [-29.0, -3.0], [-20.0, 0.0]], ""),
    ];
    assert_eq!(passages, expected_passages);
    let [first, approach, _, return_loop, _, crawl] = &pins.passages[..] else { unreachable!() };
    assert_eq!([crawl.points[0], return_loop.points[0]], [first.points[0]; 2]);
    assert_eq!(crawl.points[2], approach.points[0]);
    assert_sizes([crawl.width, crawl.height], [1.2, 0.8]);

    session.click_pixel(EXPORT_BUTTON);
    let exported_cave = session.display.wait_for_file("cave.glb");
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("cave.toml"), text).unwrap();
    support::run_successfully(&directory, "cave cave.toml -o cave.glb");
    assert!(
        std::fs::read(directory.path().join("cave.glb")).unwrap() == exported_cave,
        "the GLB files differ"
    );
}
