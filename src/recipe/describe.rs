//! Documentation generated from the parameter table: a Markdown reference and a JSON Schema.

use std::fmt::Write;

use serde_json::{Map, Value as Json, json};

use super::{
    declared::Declared,
    parameter::{Kind, Parameter},
    text::FORMAT_VERSION,
    value::{Choice, MAX_LIST_LENGTH, PALETTE_VALUE, Value},
};

pub(crate) fn format_reference_page<R: Declared>() -> String {
    let defaults = R::default();
    let kind = R::KIND;
    let preset = R::Preset::NAMES[defaults.base_preset().index()];
    let mut page = format!(
        "# {}{} parameters\n\nThe output of `speleo params {kind}`. Defaults are those of the `{preset}` preset.\n",
        kind[..1].to_uppercase(),
        &kind[1..]
    );
    for table in R::tables() {
        let title = if table.name.is_empty() { "Top level".into() } else { format!("`[{}]`", table.name) };
        _ = write!(page, "\n## {title}\n\n{}\n\n", table.doc);
        write_parameter_table(&mut page, "", table.parameters, &defaults);
    }
    page
}

/// Writes a Markdown table of `parameters`, followed by a section for each list among them.
fn write_parameter_table<R>(page: &mut String, prefix: &str, parameters: &[Parameter<R>], defaults: &R) {
    page.push_str("| Key | Default | Allowed | Meaning |\n|---|---|---|---|\n");
    for parameter in parameters {
        let default = match parameter.get(defaults) {
            Value::List(items) if !items.is_empty() => format!("A list of {}", items.len()),
            value => format!("`{}`", parameter.format(value)),
        };
        let name = parameter.name();
        let allowed = parameter.allowed();
        let doc = parameter.doc;
        _ = writeln!(page, "| `{name}` | {default} | {allowed} | {doc} |");
    }
    for parameter in parameters {
        if let Kind::List { item: item_schema, .. } = parameter.kind {
            _ = write!(page, "\n### `[[{prefix}{}]]`\n\n", parameter.key);
            write_parameter_table(
                page,
                &format!("{prefix}{}.", parameter.key),
                item_schema.parameters,
                &item_schema.default_item(),
            );
        }
    }
}

pub(crate) fn format_json_schema<R: Declared>() -> String {
    let defaults = R::default();
    let mut root_properties = Map::new();
    root_properties
        .insert("version".into(), json!({ "const": FORMAT_VERSION, "description": "The recipe format." }));
    root_properties.insert("kind".into(), json!({ "const": R::KIND, "description": "The kind of recipe." }));
    root_properties.insert(
        "preset".into(),
        json!({ "enum": R::Preset::NAMES, "description": "The preset that supplies omitted keys." }),
    );
    for table in R::tables() {
        let keys = describe_properties(table.parameters, &defaults);
        if table.name.is_empty() {
            root_properties.extend(keys);
        } else {
            root_properties.insert(table.name.into(), describe_object(table.doc, keys));
        }
    }
    let mut schema = describe_object(&format!("A Speleo {} recipe.", R::KIND), root_properties);
    schema["$schema"] = json!("https://json-schema.org/draft/2020-12/schema");
    format!("{schema:#}\n")
}

fn describe_object(doc: &str, properties: Map<String, Json>) -> Json {
    json!({ "type": "object", "description": doc, "additionalProperties": false, "properties": properties })
}

fn describe_properties<R>(parameters: &[Parameter<R>], defaults: &R) -> Map<String, Json> {
    parameters
        .iter()
        .map(|parameter| (parameter.name().into(), describe_property(parameter, defaults)))
        .collect()
}

/// Converts via the shortest decimal representation, so that 0.05 is not widened to 0.05000000074505806.
fn to_json_number(number: f32) -> Json {
    json!(number.to_string().parse::<f64>().ok())
}

fn describe_range(min: f32, max: f32) -> Json {
    json!({ "type": "number", "minimum": to_json_number(min), "maximum": to_json_number(max) })
}

fn describe_array(min_length: usize, max_length: usize, items: Json) -> Json {
    json!({ "type": "array", "minItems": min_length, "maxItems": max_length, "items": items })
}

fn describe_property<R>(parameter: &Parameter<R>, defaults: &R) -> Json {
    let mut property = match parameter.kind {
        Kind::Number { min, max } => describe_range(min, max),
        Kind::Integer { min, max } => json!({ "type": "integer", "minimum": min, "maximum": max }),
        Kind::Size { min, max } | Kind::Point { min, max } => describe_array(3, 3, describe_range(min, max)),
        Kind::Cell { min, max } => {
            describe_array(3, 3, json!({ "type": "integer", "minimum": min, "maximum": max }))
        }
        Kind::Choice(names) => json!({ "enum": names }),
        Kind::Color => {
            json!({ "type": "string", "pattern": format!("^(#[0-9a-fA-F]{{6}}|{PALETTE_VALUE})$") })
        }
        Kind::Override { min, max } => {
            json!({ "anyOf": [describe_range(min, max), { "const": PALETTE_VALUE }] })
        }
        Kind::NamedNumbers { names, min, max } => {
            describe_object("", names.iter().map(|&name| (name.into(), describe_range(min, max))).collect())
        }
        Kind::Flag => json!({ "type": "boolean" }),
        Kind::Text | Kind::File => json!({ "type": "string" }),
        Kind::Numbers { min, max } => describe_array(0, MAX_LIST_LENGTH, describe_range(min, max)),
        Kind::Points { min, max } => {
            describe_array(0, MAX_LIST_LENGTH, describe_array(3, 3, describe_range(min, max)))
        }
        Kind::List { min, max, item: item_schema } => describe_array(
            min,
            max,
            describe_object(
                item_schema.name,
                describe_properties(item_schema.parameters, &item_schema.default_item()),
            ),
        ),
    };
    // Converted via TOML text, which has the shortest decimal representation of each number.
    let default = parameter.format(parameter.get(defaults)).parse::<toml::Value>();
    property["default"] = json!(default.ok());
    property["description"] = match parameter.unit {
        "" => json!(parameter.doc),
        unit => json!(format!("{} ({unit})", parameter.doc)),
    };
    property
}
