//! The cave viewer's UI around the viewport: the toolbar, the status bar and the pass timings.

use egui::{
    Align, Align2, ComboBox, DragValue, Grid, Label, Layout, Panel, ProgressBar, RichText, ScrollArea,
    Slider, Ui,
};
use glam::IVec3;

use super::{
    commands::EditorCommand,
    display_settings::{DisplaySettings, MAX_DIG_RADIUS, MIN_DIG_RADIUS, OVERLAYS, VIEWS},
    editor::EditorState,
    frame_end::finish_frame,
    layout::panels::{show_layout_inspector, show_layout_toolbar},
    population_plots::show_plots_toggle,
    shortcuts::{Keymap, handle_input, show_help_window},
    sidebar::show_sidebar,
    theme::{ACCENT_COLOR, VIEWPORT_MARGIN},
    widgets::{format_count, set_accessible_label, show_tabs},
};
use crate::recipe::EditMode;
use crate::{
    Report,
    play::Walk,
    process::PROCESSES,
    render::{Axis, Look, Overlay, View},
};

// Layout, in points.
const SLICE_SLIDER_WIDTH: f32 = 220.0;
const MAX_TIMINGS_HEIGHT: f32 = 420.0;
const TIMING_BAR_WIDTH: f32 = 110.0;
const TIMING_BAR_HEIGHT: f32 = 6.0;

/// Change of the dig radius in metres, and of the exposure in stops, per point of pointer drag.
const DRAG_SPEED: f64 = 0.02;
/// In stops, positive or negative: the range that a shot accepts.
const MAX_EXPOSURE: f32 = 4.0;
/// Lower bound of the timing bars' full scale, which avoids a division by zero.
const MIN_TIMING_SCALE_MS: f64 = 1e-3;
const BYTES_PER_MIB: f64 = 1024.0 * 1024.0;

/// The generation state that the panels display.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct GenerationStatus<'a> {
    /// The report of the displayed cave.
    pub report: Option<&'a Report>,
    /// Its walkability analysis, if that has been computed.
    pub walk: Option<&'a Walk>,
    /// For an endless cave: the camera's region, and the number of loaded regions.
    pub regions: Option<(IVec3, usize)>,
    pub is_preview: bool,
    pub is_generating: bool,
    /// Mean frame time during the last camera motion.
    pub frame_time_ms: Option<f32>,
}

/// Handles shortcuts and shows every panel. The space left in `ui` is the viewport.
pub(super) fn show_cave_panels(ui: &mut Ui, editor: &mut EditorState, status: GenerationStatus<'_>) {
    handle_input(ui.ctx(), editor, Keymap::Cave);
    if editor.shows_panels {
        show_sidebar(ui, editor, status.report, show_layout_inspector);
        Panel::top("toolbar")
            .show(ui, |ui| ui.horizontal_wrapped(|ui| show_toolbar(ui, editor, status.report)));
        if editor.display.is_editing_layout() {
            Panel::top("layout tools")
                .show(ui, |ui| ui.horizontal_wrapped(|ui| show_layout_toolbar(ui, editor)));
        }
        Panel::bottom("status").show(ui, |ui| ui.horizontal(|ui| show_status_bar(ui, editor, status)));
    }
    let viewport_rect = ui.available_rect_before_wrap();
    show_help_window(ui.ctx(), &mut editor.shows_help, Keymap::Cave);
    if let Some(report) = status.report {
        egui::Window::new("Time by pass")
            .open(&mut editor.shows_pass_timings)
            .resizable(false)
            .pivot(Align2::LEFT_BOTTOM)
            .default_pos(viewport_rect.shrink(VIEWPORT_MARGIN).left_bottom())
            .show(ui.ctx(), |ui| show_pass_timings(ui, report));
    }
    finish_frame(ui, editor, viewport_rect);
}

fn show_toolbar(ui: &mut Ui, editor: &mut EditorState, report: Option<&Report>) {
    let cave_size = report.map_or(editor.document.recipe().size, |report| report.size_m);
    let display = &mut editor.display;
    show_tabs(ui, &mut display.view, &VIEWS);
    ui.separator();
    let layout_toggle = ui.selectable_label(display.is_editing_layout(), "Edit layout");
    if layout_toggle.on_hover_text("Add and move chambers, passages and other pins with the mouse.").clicked()
    {
        display.toggle_layout_editor();
    }
    if !matches!(display.view, View::Plan | View::Profile) {
        ui.separator();
    }
    if display.view == View::Slice {
        show_slice_controls(ui, display, cave_size);
    } else if !display.view.is_parallel() {
        show_tabs(ui, &mut display.look, &[Look::Photo, Look::Headlamp, Look::Clay]);
    }
    ui.separator();
    show_overlay_selector(ui, display);
    if !display.view.is_parallel() {
        show_dig_controls(ui, display);
    }
    if display.view == View::Inside {
        show_interior_controls(ui, editor);
    }
    let recipe = editor.document.recipe();
    show_plots_toggle(ui, recipe.seed, &recipe.director, &recipe.loot);
    ui.toggle_value(&mut editor.shows_help, "Keys (H)");
}

fn show_slice_controls(ui: &mut Ui, display: &mut DisplaySettings, cave_size: [f32; 3]) {
    if show_tabs(ui, &mut display.slice_axis, &[Axis::X, Axis::Y, Axis::Z]) {
        display.slice_position = None;
    }
    let half_extent = cave_size[display.slice_axis as usize] / 2.0;
    if let Some(position) = &mut display.slice_position {
        ui.spacing_mut().slider_width = SLICE_SLIDER_WIDTH;
        ui.add(Slider::new(position, -half_extent..=half_extent).suffix(" m").max_decimals(2).text("Plane"));
    }
}

fn show_overlay_selector(ui: &mut Ui, display: &mut DisplaySettings) {
    let overlay_selector = ComboBox::from_id_salt("overlay")
        .selected_text(format!("Overlay: {:?}", display.overlay))
        .show_ui(ui, |ui| show_tabs(ui, &mut display.overlay, &OVERLAYS));
    set_accessible_label(&overlay_selector.response, "overlay");
    if display.overlay == Overlay::Effect {
        let process_selector =
            ComboBox::from_id_salt("process").selected_text(display.effect_process).show_ui(ui, |ui| {
                for process in PROCESSES.iter() {
                    ui.selectable_value(&mut display.effect_process, process.name, process.name);
                }
            });
        set_accessible_label(&process_selector.response, "process");
    }
}

fn show_dig_controls(ui: &mut Ui, display: &mut DisplaySettings) {
    ui.checkbox(&mut display.is_digging, "Dig").on_hover_text(
        "Click or drag to dig, and use the right button to add rock. Hold Ctrl to look around.",
    );
    if display.is_digging {
        for (mode, label, description) in [
            (EditMode::Solid, "Carve", "Digs; with the right button, adds rock."),
            (EditMode::Smooth, "Smooth", "Blurs the surface. Each stroke smooths it more."),
            (EditMode::Flatten, "Flatten", "Extends the plane at the start of the stroke."),
        ] {
            ui.selectable_value(&mut display.dig_mode, mode, label).on_hover_text(description);
        }
        let radius_field = DragValue::new(&mut display.dig_radius)
            .range(MIN_DIG_RADIUS..=MAX_DIG_RADIUS)
            .speed(DRAG_SPEED)
            .fixed_decimals(2)
            .suffix(" m");
        set_accessible_label(&ui.add(radius_field).on_hover_text("The radius of the brush."), "dig radius");
    }
}

fn show_interior_controls(ui: &mut Ui, editor: &mut EditorState) {
    ui.checkbox(&mut editor.display.is_walking, "Walking");
    ui.checkbox(&mut editor.display.shows_figure, "Figure");
    let exposure_field = DragValue::new(&mut editor.display.exposure)
        .range(-MAX_EXPOSURE..=MAX_EXPOSURE)
        .speed(DRAG_SPEED)
        .fixed_decimals(1)
        .suffix(" EV");
    let response = ui.add(exposure_field).on_hover_text("Stops brighter than the metered exposure.");
    set_accessible_label(&response, "exposure");
    if ui.button("Next viewpoint").clicked() {
        editor.execute_command(EditorCommand::CycleViewpoint);
    }
}

fn show_status_bar(ui: &mut Ui, editor: &mut EditorState, status: GenerationStatus<'_>) {
    if let Some(report) = status.report {
        let timings = report.timings_ms;
        let total_time = format!("{:.0} ms", timings.plan + timings.field + timings.mesh);
        ui.toggle_value(&mut editor.shows_pass_timings, total_time).on_hover_text("Show the time by pass.");
        ui.label(format!(
            "{} triangles  ·  {:.0} MiB  ·  {:.0} m of passage",
            format_count(report.triangles),
            report.memory_bytes as f64 / BYTES_PER_MIB,
            report.passage_m
        ));
    }
    if let Some((region, region_count)) = status.regions {
        ui.label(format!("Region {region}, of {region_count} loaded"));
    }
    if let Some(walk) = status.walk {
        if walk.faults.is_empty() {
            ui.label("Proven playable");
        } else {
            ui.colored_label(ACCENT_COLOR, "Not playable")
                .on_hover_text(crate::fault::format_faults(&walk.faults));
        }
    }
    if let Some(frame_time_ms) = status.frame_time_ms {
        ui.weak(format!("{frame_time_ms:.0} ms a frame"));
    }
    if status.is_generating {
        ui.colored_label(
            ACCENT_COLOR,
            if status.is_preview { "Coarse preview; refining…" } else { "Generating…" },
        );
    }
    if editor.queued_digs.iter().any(|stroke| stroke.snapshots.is_none()) {
        ui.colored_label(ACCENT_COLOR, format!("Queued digs: {}", editor.queued_digs.len()));
    }
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        if let Some(report) = status.report {
            ui.add(Label::new(RichText::new(&report.adapter).weak()).truncate());
        }
    });
}

fn show_pass_timings(ui: &mut Ui, report: &Report) {
    let plan_timing = [("plan", report.timings_ms.plan)];
    let timings = plan_timing.iter().chain(&report.passes_ms);
    let max_elapsed_ms =
        timings.clone().map(|&(_, elapsed_ms)| elapsed_ms).fold(MIN_TIMING_SCALE_MS, f64::max);
    ui.weak("The passes that the last change reran.");
    ScrollArea::vertical().max_height(MAX_TIMINGS_HEIGHT).show(ui, |ui| {
        Grid::new("passes").show(ui, |ui| {
            for &(pass_name, elapsed_ms) in timings {
                ui.label(pass_name);
                let bar = ProgressBar::new((elapsed_ms / max_elapsed_ms) as f32);
                ui.add(bar.desired_width(TIMING_BAR_WIDTH).desired_height(TIMING_BAR_HEIGHT));
                ui.label(format!("{elapsed_ms:.1} ms"));
                ui.end_row();
            }
        });
    });
}
