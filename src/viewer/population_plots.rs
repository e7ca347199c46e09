//! Plots of the director's intensity over time, and of the loot tables' probabilities.

use egui::{Align2, Color32, FontId, Id, Pos2, Rect, ScrollArea, Sense, Shape, Slider, Stroke, Ui, vec2};

use super::{population_overlay::to_egui_color, theme::ACCENT_COLOR};
use crate::{
    populate::bonus_factor,
    recipe::{DirectorRules, Loot},
    render::population_overlay,
};

// Layout, in points.
const WINDOW_WIDTH: f32 = 380.0;
/// Places the window below the toolbar.
const WINDOW_TOP_OFFSET: f32 = 40.0;
const PLOT_HEIGHT: f32 = 130.0;
const PLOT_SIDE_MARGIN: f32 = 20.0;
const AXIS_LABEL_HEIGHT: f32 = 30.0;
const AXIS_FONT_SIZE: f32 = 10.0;
const LOOT_LIST_HEIGHT: f32 = 360.0;
const LOOT_BAR_WIDTH: f32 = 360.0;
const LOOT_BAR_HEIGHT: f32 = 12.0;

/// Gap between the plot and its axis labels, as a fraction of the plot's height.
const AXIS_LABEL_GAP: f32 = 0.03;
const PLOT_BACKGROUND: Color32 = Color32::from_gray(16);
const GRID_STROKE: Stroke = Stroke { width: 1.0, color: Color32::from_gray(70) };
const CURVE_STROKE: Stroke = Stroke { width: 1.5, color: ACCENT_COLOR };

const PLOT_DURATION_MINUTES: usize = 15;
const GRID_INTERVAL_MINUTES: usize = 3;
/// The director's intensity ranges from 0 to 1.
const MEAN_INTENSITY: f32 = 0.5;
const MAX_BONUS_PERCENT: f32 = 400.0;

/// Kept in egui's memory between frames.
#[derive(Clone, Copy, Default)]
struct PlotWindowState {
    is_open: bool,
    bonus_percent: f32,
}

/// The toolbar's "Plots" button, and the window that it opens.
pub(super) fn show_plots_toggle(ui: &mut Ui, seed: u32, director: &DirectorRules, loot: &Loot) {
    let id = Id::unique("plots");
    let mut state: PlotWindowState = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    ui.toggle_value(&mut state.is_open, "Plots")
        .on_hover_text("The director's intensity, and the odds of each drop.");
    egui::Window::new("Director and drops")
        .open(&mut state.is_open)
        .resizable(false)
        .default_width(WINDOW_WIDTH)
        .pivot(Align2::RIGHT_TOP)
        .default_pos(ui.max_rect().right_top() + vec2(0.0, WINDOW_TOP_OFFSET))
        .show(ui.ctx(), |ui| {
            ui.set_max_width(WINDOW_WIDTH);
            show_intensity_plot(ui, seed, director);
            ui.separator();
            let slider = Slider::new(&mut state.bonus_percent, 0.0..=MAX_BONUS_PERCENT);
            ui.add(slider.max_decimals(0).suffix("%").text("Bonus to drops"));
            let factor = bonus_factor([state.bonus_percent / 100.0]);
            ScrollArea::vertical()
                .max_height(LOOT_LIST_HEIGHT)
                .min_scrolled_height(LOOT_LIST_HEIGHT)
                .show(ui, |ui| show_loot_probabilities(ui, loot, factor));
        });
    ui.data_mut(|data| _ = data.insert_temp(id, state));
}

fn show_intensity_plot(ui: &mut Ui, seed: u32, director: &DirectorRules) {
    let samples: Vec<f32> =
        (0..=60 * PLOT_DURATION_MINUTES).map(|second| director.intensity(seed, second as f32)).collect();
    let crossing_count =
        samples.array_windows().filter(|[a, b]| (*a > MEAN_INTENSITY) != (*b > MEAN_INTENSITY)).count();
    ui.label(format!("Intensity passes its mean {crossing_count} times in {PLOT_DURATION_MINUTES} minutes"));

    let (response, painter) = ui.allocate_painter(vec2(WINDOW_WIDTH, PLOT_HEIGHT), Sense::hover());
    let plot_rect = response
        .rect
        .with_max_y(response.rect.bottom() - AXIS_LABEL_HEIGHT)
        .shrink2(vec2(PLOT_SIDE_MARGIN, 0.0));
    painter.rect_filled(plot_rect, 0.0, PLOT_BACKGROUND);
    painter.line_segment([plot_rect.left_center(), plot_rect.right_center()], GRID_STROKE);
    for minute in (0..=PLOT_DURATION_MINUTES).step_by(GRID_INTERVAL_MINUTES).map(|minute| minute as f32) {
        painter.line_segment(
            [0.0, 1.0].map(|intensity| to_plot_position(plot_rect, minute, intensity)),
            GRID_STROKE,
        );
        painter.text(
            to_plot_position(plot_rect, minute, -AXIS_LABEL_GAP),
            Align2::CENTER_TOP,
            format!("{minute} min\nlife ×{:.1}", director.danger(60.0 * minute).life),
            FontId::proportional(AXIS_FONT_SIZE),
            Color32::GRAY,
        );
    }
    let curve = samples
        .iter()
        .enumerate()
        .map(|(second, &intensity)| to_plot_position(plot_rect, second as f32 / 60.0, intensity));
    painter.add(Shape::line(curve.collect(), CURVE_STROKE));
}

fn to_plot_position(plot_rect: Rect, minute: f32, intensity: f32) -> Pos2 {
    plot_rect.lerp_inside([minute / PLOT_DURATION_MINUTES as f32, 1.0 - intensity])
}

/// One stacked bar for each loot table.
fn show_loot_probabilities(ui: &mut Ui, loot: &Loot, bonus_factor: f32) {
    for table in &loot.tables {
        ui.strong(&table.source);
        let (_, bar_rect) = ui.allocate_space(vec2(LOOT_BAR_WIDTH, LOOT_BAR_HEIGHT));
        ui.horizontal_wrapped(|ui| {
            let mut start = 0.0;
            for (index, (outcome, probability)) in table.odds(bonus_factor).into_iter().enumerate() {
                let end = start + probability as f32;
                let color = to_egui_color(population_overlay::get_category_color(index));
                let segment_rect =
                    Rect::from_min_max(bar_rect.lerp_inside([start, 0.0]), bar_rect.lerp_inside([end, 1.0]));
                ui.painter().rect_filled(segment_rect, 0.0, color);
                ui.colored_label(color, format!("{outcome} {:.2}%", 100.0 * probability));
                start = end;
            }
        });
    }
}
