//! The editing widget for each kind of parameter value.

use std::cell::Cell;

use egui::{
    Align, Button, CollapsingHeader, ComboBox, DragValue, Label, Layout, Rect, Slider, TextEdit, Ui, vec2,
};

use super::widgets::{set_accessible_label, to_sentence_case};
use crate::{
    Error, Recipe, Result,
    recipe::{Item, ItemSchema, Kind, MAX_LIST_LENGTH, Parameter, Value},
};

// Layout, in points.
const LABEL_WIDTH: f32 = 112.0;
const EDITOR_WIDTH: f32 = 174.0;
const NUMBER_FIELD_WIDTH: f32 = 66.0;
const ROW_HEIGHT: f32 = 18.0;

/// An integer with a wider range has only a number field, and no slider.
const MAX_SLIDER_STEPS: u32 = 1000;
/// A positive range gets a logarithmic slider when max / min exceeds this.
const LOGARITHMIC_RANGE_RATIO: f32 = 25.0;
/// In characters. A longer unit would push the reset button out of the panel, so only the tooltip shows it.
const MAX_UNIT_LENGTH: usize = 4;
/// In characters. In one of a vector's fields, a longer number is shown without its unit, for the same reason.
const MAX_COMPONENT_LENGTH: usize = 5;
/// Floats are displayed to four decimal places.
const DISPLAY_ROUNDING_SCALE: f64 = 1e4;
/// Change of an integer per point of pointer drag.
const INTEGER_DRAG_SPEED: f64 = 0.1;
/// A drag of this many points changes a float by its full range, or by `MAX_DRAG_RANGE` if that is smaller.
const FULL_DRAG_DISTANCE: f64 = 300.0;
const MAX_DRAG_RANGE: f64 = 100.0;

pub(super) struct ParameterWidget<'a, R> {
    pub parameter: &'a Parameter<R>,
    /// The full key, including list indices, as in `layers[1].roof`.
    pub key: String,
    /// The value to display while the parameter follows the palette.
    pub palette_value: Option<Value>,
}

impl<R> ParameterWidget<'_, R> {
    /// Returns `value` after this frame's input. It is an error if typed text does not parse; the range is not checked.
    pub fn show(&self, ui: &mut Ui, value: Value, default_value: &Value) -> Result<Value> {
        ui.push_id(&self.key, |ui| {
            let value = ui.horizontal(|ui| self.show_row(ui, value, default_value)).inner?;
            self.show_list_entries(ui, value)
        })
        .inner
    }

    /// The label, the value editor and the reset button.
    fn show_row(&self, ui: &mut Ui, value: Value, default_value: &Value) -> Result<Value> {
        ui.allocate_ui_with_layout(
            vec2(LABEL_WIDTH, ROW_HEIGHT),
            Layout::left_to_right(Align::Center),
            |ui| {
                ui.set_min_width(LABEL_WIDTH);
                let label = Label::new(to_sentence_case(self.parameter.name()))
                    .truncate()
                    .show_tooltip_when_elided(false);
                ui.add(label).on_hover_ui(|ui| self.show_tooltip(ui, default_value));
            },
        );
        let is_modified = value != *default_value;
        let new_value = ui.scope(|ui| self.show_editor(ui, value)).inner;
        let reset_button = ui.add_visible(is_modified, Button::new("×").small());
        set_accessible_label(&reset_button, format!("reset {}", self.key));
        if reset_button.on_hover_text(format!("Reset to {}", self.summarize_value(default_value))).clicked() {
            return Ok(default_value.clone());
        }
        new_value
    }

    fn show_tooltip(&self, ui: &mut Ui, default_value: &Value) {
        ui.label(self.parameter.doc);
        let default_text = self.summarize_value(default_value);
        ui.weak(format!("{}: {}. The preset has {default_text}.", self.key, self.parameter.allowed()));
    }

    fn summarize_value(&self, value: &Value) -> String {
        match value {
            Value::List(items) => format!("a list of {}", items.len()),
            _ => self.parameter.format(value),
        }
    }

    /// For a list, this is only its "Add" button.
    fn show_editor(&self, ui: &mut Ui, mut value: Value) -> Result<Value> {
        let key = self.key.as_str();
        ui.set_min_width(EDITOR_WIDTH);
        ui.spacing_mut().slider_width = EDITOR_WIDTH - NUMBER_FIELD_WIDTH - ui.spacing().item_spacing.x;
        match (self.parameter.kind, &mut value) {
            (Kind::Number { min, max }, Value::Number(number)) => {
                let is_logarithmic = min > 0.0 && max > LOGARITHMIC_RANGE_RATIO * min;
                self.show_slider(ui, Slider::new(number, min..=max).logarithmic(is_logarithmic));
                *number = self.show_float_field(ui, key, *number, [min, max], NUMBER_FIELD_WIDTH)?;
            }
            (Kind::Integer { min, max }, Value::Integer(number)) => {
                *number = self.show_integer_editor(ui, *number, [min, max])?;
            }
            (
                Kind::Size { min, max } | Kind::Point { min, max } | Kind::Cell { min, max },
                Value::Size(vector),
            ) => {
                *vector = self.show_vector_fields(ui, key, *vector, [min, max])?;
            }
            (Kind::Choice(names), Value::Choice(index)) => {
                let combo_box = ComboBox::from_id_salt("choice").width(EDITOR_WIDTH);
                let response = combo_box.show_index(ui, index, names.len(), |index| names[index]);
                set_accessible_label(&response.on_hover_text(self.parameter.doc), key);
            }
            (Kind::Override { min, max }, Value::Override(number)) => {
                *number = self.show_override_editor(ui, *number, [min, max])?;
            }
            (_, Value::Color(color)) => return self.show_color_editor(ui, *color),
            (_, Value::Flag(flag)) => {
                set_accessible_label(&ui.checkbox(flag, "").on_hover_text(self.parameter.doc), key);
            }
            (_, Value::Text(text)) => {
                if let Some(new_text) = self.show_text_field(ui, text, EDITOR_WIDTH) {
                    *text = new_text;
                }
            }
            (_, Value::File(path)) => {
                if let Some(new_text) = self.show_text_field(ui, &path.to_string_lossy(), EDITOR_WIDTH) {
                    *path = new_text.trim().into();
                }
            }
            (Kind::Numbers { min, max }, Value::Numbers(numbers)) => {
                if self.show_add_button(ui, numbers.len() < MAX_LIST_LENGTH) {
                    numbers.push(numbers.last().copied().unwrap_or(0f32.clamp(min, max)));
                }
            }
            (Kind::Points { min, max }, Value::Points(points)) => {
                if self.show_add_button(ui, points.len() < MAX_LIST_LENGTH) {
                    points.push(points.last().copied().unwrap_or([0f32.clamp(min, max); 3]));
                }
            }
            (Kind::NamedNumbers { names, max, .. }, Value::NamedNumbers(numbers)) => {
                let combo_box = ComboBox::from_id_salt("add").width(EDITOR_WIDTH).selected_text("Add");
                let menu = combo_box.show_ui(ui, |ui| {
                    for &name in names {
                        if !numbers.contains_key(name) && ui.selectable_label(false, name).clicked() {
                            numbers.insert(name.into(), max);
                        }
                    }
                });
                set_accessible_label(
                    &menu.response.on_hover_text(self.parameter.doc),
                    format!("add to {key}"),
                );
            }
            (Kind::List { max, item: schema, .. }, Value::List(items)) => {
                items.extend(self.show_add_button(ui, items.len() < max).then(|| schema.default_item()));
            }
            _ => {}
        }
        Ok(value)
    }

    /// The rows below a list parameter. Other kinds have none.
    fn show_list_entries(&self, ui: &mut Ui, mut value: Value) -> Result<Value> {
        let indent = LABEL_WIDTH + ui.spacing().item_spacing.x;
        match (self.parameter.kind, &mut value) {
            (Kind::Numbers { min, max }, Value::Numbers(numbers)) => {
                self.show_removable_rows(ui, numbers, |ui, key, number| {
                    ui.add_space(indent);
                    self.show_float_field(ui, key, *number, [min, max], EDITOR_WIDTH)
                })?
            }
            (Kind::Points { min, max }, Value::Points(points)) => {
                self.show_removable_rows(ui, points, |ui, key, point| {
                    ui.add_space(indent);
                    self.show_vector_fields(ui, key, *point, [min, max])
                })?
            }
            (Kind::NamedNumbers { min, max, .. }, Value::NamedNumbers(numbers)) => {
                let mut entries = Vec::from_iter(std::mem::take(numbers));
                self.show_removable_rows(ui, &mut entries, |ui, _, (name, number)| {
                    ui.add_sized([LABEL_WIDTH, ROW_HEIGHT], Label::new(to_sentence_case(name)).truncate());
                    let key = format!("{}.{name}", self.key);
                    Ok((name.clone(), self.show_float_field(ui, &key, *number, [min, max], EDITOR_WIDTH)?))
                })?;
                numbers.extend(entries);
            }
            (Kind::List { item: schema, .. }, Value::List(items)) => {
                self.show_removable_rows(ui, items, |ui, key, item| {
                    ui.vertical(|ui| show_table_item(ui, schema, key, item)).inner
                })?
            }
            _ => {}
        }
        Ok(value)
    }

    /// Draws each entry with `show_entry` and a remove button, and updates `entries` with the results.
    fn show_removable_rows<T>(
        &self,
        ui: &mut Ui,
        entries: &mut Vec<T>,
        show_entry: impl Fn(&mut Ui, &str, &T) -> Result<T>,
    ) -> Result<()> {
        // Errors are collected, so that every row is drawn before the first is returned.
        let mut results = Vec::new();
        for (index, entry) in entries.iter().enumerate() {
            let key = format!("{}[{index}]", self.key);
            ui.push_id(index, |ui| {
                ui.horizontal_top(|ui| {
                    let button_corner = ui.max_rect().right_top() - vec2(ROW_HEIGHT, 0.0);
                    let result = show_entry(ui, &key, entry);
                    let button_rect = Rect::from_min_size(button_corner, vec2(ROW_HEIGHT, ROW_HEIGHT));
                    let remove_button =
                        ui.place(button_rect, Button::new("−").small()).on_hover_text("Remove this entry.");
                    set_accessible_label(&remove_button, format!("remove {key}"));
                    if !remove_button.clicked() {
                        results.push(result);
                    }
                })
            });
        }
        *entries = results.into_iter().collect::<Result<_>>()?;
        Ok(())
    }

    /// Returns whether the button was clicked.
    fn show_add_button(&self, ui: &mut Ui, is_enabled: bool) -> bool {
        let button = ui.add_enabled(is_enabled, Button::new("Add")).on_hover_text(self.parameter.doc);
        set_accessible_label(&button, format!("add to {}", self.key));
        button.clicked()
    }

    fn show_slider(&self, ui: &mut Ui, slider: Slider<'_>) {
        let slider = slider.show_value(false).trailing_fill(true).clamping(egui::SliderClamping::Edits);
        set_accessible_label(&ui.add(slider).on_hover_text(self.parameter.doc), &self.key);
    }

    /// Returns the new text when the field loses focus. Until then it is buffered in egui's memory.
    fn show_text_field(&self, ui: &mut Ui, text: &str, width: f32) -> Option<String> {
        let id = ui.make_persistent_id("text buffer");
        let mut buffer =
            ui.data_mut(|data| data.remove_temp::<String>(id)).unwrap_or_else(|| text.to_owned());
        let response = ui.add_sized([width, ROW_HEIGHT], TextEdit::singleline(&mut buffer));
        set_accessible_label(&response, &self.key);
        if response.has_focus() {
            ui.data_mut(|data| _ = data.insert_temp(id, buffer.clone()));
        }
        response.on_hover_text(self.parameter.doc).lost_focus().then_some(buffer)
    }

    /// Shows the palette's number until the user changes it.
    fn show_override_editor(
        &self,
        ui: &mut Ui,
        number: Option<f32>,
        [min, max]: [f32; 2],
    ) -> Result<Option<f32>> {
        let displayed = match (number, &self.palette_value) {
            (Some(number), _) | (None, &Some(Value::Override(Some(number)))) => number,
            _ => min,
        };
        let mut edited = displayed;
        self.show_slider(ui, Slider::new(&mut edited, min..=max));
        edited = self.show_float_field(ui, &self.key, edited, [min, max], NUMBER_FIELD_WIDTH)?;
        Ok(if edited == displayed { number } else { Some(edited) })
    }

    /// A swatch that opens a colour picker, and the value as a recipe spells it.
    fn show_color_editor(&self, ui: &mut Ui, color: Option<[u8; 3]>) -> Result<Value> {
        let mut edited = match (color, &self.palette_value) {
            (Some(color), _) | (None, &Some(Value::Color(Some(color)))) => color,
            _ => [0; 3],
        };
        let swatch = ui.color_edit_button_srgb(&mut edited);
        set_accessible_label(&swatch, format!("pick {}", self.key));
        let value = Value::Color(if swatch.changed() { Some(edited) } else { color });
        let width = EDITOR_WIDTH - swatch.rect.width() - ui.spacing().item_spacing.x;
        let Some(text) = self.show_text_field(ui, self.parameter.format(&value).trim_matches('"'), width)
        else {
            return Ok(value);
        };
        let mut recipe = Recipe::default();
        recipe.set(&self.key, &text)?;
        Ok(Parameter::find(&self.key)?.get(&recipe))
    }

    fn show_integer_editor(&self, ui: &mut Ui, mut number: u32, [min, max]: [u32; 2]) -> Result<u32> {
        let has_slider = max - min <= MAX_SLIDER_STEPS;
        if has_slider {
            self.show_slider(ui, Slider::new(&mut number, min..=max));
        }
        let width = if has_slider { NUMBER_FIELD_WIDTH } else { EDITOR_WIDTH };
        let entered =
            self.show_number_field(ui, &self.key, number.into(), [min, max].map(f64::from), width)?;
        if f64::from(entered as u32) != entered {
            return Err(Error::invalid_value(&self.key, entered, self.parameter.allowed()));
        }
        Ok(entered as u32)
    }

    fn show_vector_fields(
        &self,
        ui: &mut Ui,
        key: &str,
        vector: [f32; 3],
        range: [f32; 2],
    ) -> Result<[f32; 3]> {
        let width = (EDITOR_WIDTH - 2.0 * ui.spacing().item_spacing.x) / 3.0;
        let [x, y, z] = [(0, "x"), (1, "y"), (2, "z")].map(|(index, axis)| {
            self.show_float_field(ui, &format!("{key} {axis}"), vector[index], range, width)
        });
        Ok([x?, y?, z?])
    }

    fn show_float_field(
        &self,
        ui: &mut Ui,
        label: &str,
        number: f32,
        range: [f32; 2],
        width: f32,
    ) -> Result<f32> {
        Ok(self.show_number_field(ui, label, number.into(), range.map(f64::from), width)? as f32)
    }

    /// A dragged value is clamped to the range. A typed one is not, so that validation can report it.
    fn show_number_field(
        &self,
        ui: &mut Ui,
        label: &str,
        mut number: f64,
        [min, max]: [f64; 2],
        width: f32,
    ) -> Result<f64> {
        let is_integer = matches!(self.parameter.kind, Kind::Integer { .. } | Kind::Cell { .. });
        let drag_speed = if is_integer {
            INTEGER_DRAG_SPEED
        } else {
            (max - min).min(MAX_DRAG_RANGE) / FULL_DRAG_DISTANCE
        };
        let fits_unit =
            width >= NUMBER_FIELD_WIDTH || format_number(number, is_integer).len() <= MAX_COMPONENT_LENGTH;
        let invalid_text: Cell<Option<String>> = Cell::default();
        let field = DragValue::new(&mut number)
            .speed(drag_speed)
            .suffix(format_unit_suffix(if fits_unit { self.parameter.unit } else { "" }))
            .update_while_editing(false)
            .custom_formatter(|number, _| format_number(number, is_integer))
            .custom_parser(|text| {
                let parsed = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
                invalid_text.set(parsed.is_none().then(|| format!("{text:?}")));
                parsed
            });
        let response = ui.add_sized([width, ROW_HEIGHT], field).on_hover_text(self.parameter.doc);
        set_accessible_label(&response, label);
        if let Some(text) = invalid_text.take() {
            return Err(Error::invalid_value(&self.key, text, self.parameter.allowed()));
        }
        if response.dragged() {
            number = if is_integer { number.round() } else { number }.clamp(min, max);
        }
        Ok(number)
    }
}

/// One element of an array of tables, as a collapsible group of widgets.
fn show_table_item(ui: &mut Ui, schema: &ItemSchema, key: &str, item: &Item) -> Result<Item> {
    let default_item = schema.default_item();
    let mut values: Vec<Result<Value>> = item.0.iter().cloned().map(Ok).collect();
    CollapsingHeader::new(key).show_unindented(ui, |ui| {
        for (parameter, value) in schema.parameters.iter().zip(&mut values) {
            let widget =
                ParameterWidget { parameter, key: format!("{key}.{}", parameter.key), palette_value: None };
            *value = widget.show(ui, parameter.get(item), &parameter.get(&default_item));
        }
    });
    Ok(Item(values.into_iter().collect::<Result<_>>()?))
}

fn format_number(number: f64, is_integer: bool) -> String {
    if is_integer { number } else { (number * DISPLAY_ROUNDING_SCALE).round() / DISPLAY_ROUNDING_SCALE }
        .to_string()
}

fn format_unit_suffix(unit: &str) -> String {
    if (1..=MAX_UNIT_LENGTH).contains(&unit.chars().count()) { format!(" {unit}") } else { String::new() }
}
