//! The searchable list of parameters, generated from the recipe's parameter tables.

use std::any::Any;

use egui::{CollapsingHeader, RichText, Ui};

use super::{
    document::count_edits,
    editor::EditorState,
    parameter_widget::ParameterWidget,
    widgets::{format_count, to_sentence_case},
};
use crate::{
    Recipe, Report,
    recipe::{Declared, Kind, Parameter, Table, Value},
};

/// Beyond this count `edits` is shown as a summary row, because converting and drawing each entry slows every frame.
const MAX_LISTED_EDITS: usize = 12;
/// Names of the tables that start expanded. The top-level table has the empty name.
const EXPANDED_TABLES: [&str; 2] = ["", "layout"];
/// Gap below an expanded table, in points.
const TABLE_PADDING: f32 = 4.0;

/// One collapsible section for each table that has a parameter matching the search query.
pub(super) fn show_parameter_list<R: Declared>(
    ui: &mut Ui,
    editor: &mut EditorState<R>,
    report: Option<&Report>,
) {
    let preset_recipe = R::from_preset(editor.document.recipe().base_preset());
    let mut has_matches = false;
    for table in R::tables() {
        let parameters: Vec<&Parameter<R>> = table
            .parameters
            .iter()
            .filter(|parameter| matches_query(&editor.search_query, table, parameter))
            .collect();
        if !parameters.is_empty() {
            has_matches = true;
            show_table(ui, editor, table, &parameters, &preset_recipe, report);
        }
    }
    if !has_matches {
        ui.weak("No parameter has those words.");
    }
}

/// Whether every word of `query` occurs in the parameter's key or description, or the table's, ignoring case.
fn matches_query<R>(query: &str, table: &Table<R>, parameter: &Parameter<R>) -> bool {
    let text = format!("{} {} {}", parameter.key, parameter.doc, table.doc).to_lowercase();
    query.to_lowercase().split_whitespace().all(|word| text.contains(word))
}

fn show_table<R: Declared>(
    ui: &mut Ui,
    editor: &mut EditorState<R>,
    table: &Table<R>,
    parameters: &[&Parameter<R>],
    preset_recipe: &R,
    report: Option<&Report>,
) {
    let effect = report
        .and_then(|report| report.processes.iter().find(|(process, _)| *process == table.name))
        .map(|(_, effect)| effect);
    let name = to_sentence_case(if table.name.is_empty() { R::KIND } else { table.name });
    let title = match effect.and_then(|effect| effect.reason) {
        Some(reason) => RichText::new(format!("{name} (inactive: {reason})")).weak(),
        None => RichText::new(name).strong(),
    };
    // A separate id during a search expands the matches without changing the user's own expansion state.
    let is_searching = !editor.search_query.trim().is_empty();
    let section = CollapsingHeader::new(title)
        .id_salt((table.name, is_searching))
        .default_open(is_searching || EXPANDED_TABLES.contains(&table.name))
        .show_unindented(ui, |ui| {
            for parameter in parameters {
                show_parameter(ui, editor, parameter, preset_recipe);
            }
            if let Some(effect) = effect.filter(|effect| effect.wall_area_m2 > 0.0) {
                ui.weak(format!(
                    "Moved {:.0} m² of wall, by up to {:.2} m.",
                    effect.wall_area_m2, effect.greatest_depth_m
                ));
            }
            ui.add_space(TABLE_PADDING);
        });
    section.header_response.on_hover_text(table.doc);
}

fn show_parameter<R: Declared>(
    ui: &mut Ui,
    editor: &mut EditorState<R>,
    parameter: &Parameter<R>,
    preset_recipe: &R,
) {
    let default_value = parameter.get(preset_recipe);
    let edit_count = count_edits(editor.document.recipe());
    if parameter.key == "edits" && edit_count > MAX_LISTED_EDITS {
        ui.horizontal(|ui| {
            ui.label(format!("{} edits", format_count(edit_count))).on_hover_text(parameter.doc);
            if ui.small_button("Remove all").clicked() {
                editor.modify_recipe(|recipe| parameter.set(recipe, default_value));
            }
        });
        return;
    }
    let value = parameter.get(editor.document.recipe());
    let palette_value = find_palette_value(editor.document.recipe(), parameter);
    let widget = ParameterWidget { parameter, key: parameter.key.into(), palette_value };
    let new_value = widget.show(ui, value.clone(), &default_value);
    if new_value.as_ref().ok() != Some(&value) {
        editor.modify_recipe(|recipe| parameter.set(recipe, new_value?));
    }
}

/// The colour or number in effect, if `parameter` is one that the palette can supply.
fn find_palette_value<R: Declared>(recipe: &R, parameter: &Parameter<R>) -> Option<Value> {
    let has_palette_value = matches!(parameter.kind, Kind::Color | Kind::Override { .. });
    let recipe: &Recipe = (recipe as &dyn Any).downcast_ref().filter(|_| has_palette_value)?;
    let explicit = Recipe { appearance: recipe.appearance.to_explicit(), ..Recipe::default() };
    Some(Parameter::find(parameter.key).ok()?.get(&explicit))
}
