//! The layout editor's widgets: its toolbar, and the selected pin's keys and the list of pins in the sidebar.

use egui::{Align, ComboBox, DragValue, Layout, RichText, Ui};

use super::{
    model::{Selection, Tool},
    operations::set_pin_value,
    painter::get_pin_color,
    pin::{PinKind, list_pins},
    projection::VERTICAL_AXIS,
};
use crate::{
    Result,
    recipe::Kind,
    render::{Axis, View},
    viewer::{editor::EditorState, parameter_widget::ParameterWidget, widgets::set_accessible_label},
};

/// The kinds of pin that have a tool, with its tooltip.
const ADD_TOOLS: &[(PinKind, &str)] = &[
    (PinKind::Entrance, "Add an entrance."),
    (PinKind::Chamber, "Add a chamber."),
    (PinKind::Passage, "Draw a passage between chambers, entrances or other passages."),
    (PinKind::KeepOut, "Add a box that stays solid rock."),
    (PinKind::Area, "Add an area with its own process strengths, water and palette."),
];
/// In metres. 0 turns snapping off.
const SNAP_STEPS: [f32; 6] = [0.0, 0.25, 0.5, 1.0, 2.0, 5.0];
/// Motion of the plane in metres, per point of pointer drag.
const PLANE_DRAG_SPEED: f64 = 0.1;
/// In points.
const SNAP_SELECTOR_WIDTH: f32 = 60.0;

pub fn show_layout_toolbar(ui: &mut Ui, editor: &mut EditorState) {
    let layout = &mut editor.layout;
    let select_tool = (Tool::Select, "Select", "Select, move and resize pins.");
    let add_tools = ADD_TOOLS.iter().map(|&(kind, tooltip)| (Tool::Add(kind), kind.label(), tooltip));
    for (tool, label, tooltip) in [select_tool].into_iter().chain(add_tools) {
        if ui.selectable_label(layout.tool() == tool, label).on_hover_text(tooltip).clicked() {
            layout.set_tool(tool);
        }
    }
    let mut has_hill = editor.document.recipe().terrain.generate;
    if ui
        .checkbox(&mut has_hill, "Hill")
        .on_hover_text("Generate a hill for the entrances to open into.")
        .changed()
    {
        editor.modify_recipe(|recipe| recipe.set("terrain.generate", &has_hill.to_string()));
    }
    ui.separator();
    show_grid_controls(ui, editor);
}

fn show_grid_controls(ui: &mut Ui, editor: &mut EditorState) {
    let layout = &mut editor.layout;
    let format_step = |step: f32| if step > 0.0 { format!("Snap {step} m") } else { "No snap".into() };
    let snap_selector = ComboBox::from_id_salt("snap")
        .width(SNAP_SELECTOR_WIDTH)
        .selected_text(format_step(layout.snap_step))
        .show_ui(ui, |ui| {
            for step in SNAP_STEPS {
                ui.selectable_value(&mut layout.snap_step, step, format_step(step));
            }
        });
    set_accessible_label(&snap_selector.response, "snap");

    let is_profile = editor.display.view == View::Profile;
    let axis = if is_profile { layout.cameras.profile_axis as usize } else { VERTICAL_AXIS };
    let half_extent = editor.document.recipe().size[axis] / 2.0;
    let plane_field = DragValue::new(&mut layout.plane_origin[axis])
        .range(-half_extent..=half_extent)
        .speed(PLANE_DRAG_SPEED)
        .max_decimals(1)
        .prefix(format!("Add at {} = ", ["x", "y", "z"][axis]))
        .suffix(" m");
    let response = ui.add(plane_field).on_hover_text("The plane of the grid, on which pins are added.");
    set_accessible_label(&response, "plane");
    if is_profile && ui.button("Turn").on_hover_text("Look along the other horizontal axis.").clicked() {
        let profile_axis = &mut layout.cameras.profile_axis;
        *profile_axis = if *profile_axis == Axis::Z { Axis::X } else { Axis::Z };
    }
}

/// The selected pin's keys, and a button for each pin, while the layout is being edited.
pub fn show_layout_inspector(ui: &mut Ui, editor: &mut EditorState) {
    if !editor.display.is_editing_layout() {
        return;
    }
    editor.layout.discard_stale_state(editor.document.recipe());
    if let Some(selection) = editor.layout.selection {
        if let Err(error) = show_selection(ui, editor, selection) {
            editor.notify_error(error);
        }
        ui.separator();
    }
    let pins = list_pins(editor.document.recipe());
    if pins.is_empty() {
        ui.weak("No pins yet. Choose a tool above the view, and click to add one.");
    }
    ui.horizontal_wrapped(|ui| {
        for pin in pins {
            let text = RichText::new(pin.label()).color(get_pin_color(pin.id.kind));
            if ui.selectable_label(editor.layout.selected_id() == Some(pin.id), text).clicked() {
                editor.layout.select_pin(pin.id);
            }
        }
    });
    ui.separator();
}

fn show_selection(
    ui: &mut Ui,
    editor: &mut EditorState,
    Selection { id, point_index }: Selection,
) -> Result<()> {
    let (is_pin_deleted, is_point_deleted) = ui
        .horizontal(|ui| {
            ui.label(RichText::new(id.kind.label()).strong().color(get_pin_color(id.kind)));
            ui.weak(id.key());
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                (ui.button("Delete").clicked(), point_index.is_some() && ui.button("Delete point").clicked())
            })
            .inner
        })
        .inner;

    let schema = id.kind.get_schema()?;
    let item = id.get_item(editor.document.recipe())?;
    let default_item = schema.default_item();
    // Lists come last, so that the other rows stay in position while their lengths change.
    let mut parameters: Vec<_> = schema.parameters.iter().collect();
    parameters.sort_by_key(|parameter| {
        matches!(parameter.kind, Kind::Points { .. } | Kind::List { .. } | Kind::NamedNumbers { .. })
    });
    ui.push_id("inspector", |ui| {
        for parameter in parameters {
            let value = parameter.get(&item);
            let key = format!("{}.{}", id.key(), parameter.key);
            let widget = ParameterWidget { parameter, key, palette_value: None };
            let new_value = widget.show(ui, value.clone(), &parameter.get(&default_item));
            if new_value.as_ref().ok() != Some(&value) {
                editor.modify_recipe(|recipe| set_pin_value(recipe, id, parameter.key, new_value?));
            }
        }
    });

    if is_pin_deleted || is_point_deleted {
        editor.layout.set_tool(Tool::Select);
        editor.layout.selection =
            Some(Selection { id, point_index: point_index.filter(|_| is_point_deleted) });
        editor.layout.delete_selection(&mut editor.document)?;
    }
    Ok(())
}
