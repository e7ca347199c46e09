//! Gives the editor the class reference, with a member for each parameter. It is also the inspector's tooltips.

use godot::obj::Singleton;
use speleo::recipe::Parameter;

use crate::recipe::{get_property_name, get_type_name};

fn format_member(parameter: &Parameter) -> String {
    // Markdown's code spans become BBCode.
    let text = format!("{}\nRecipe key `{}`: {}.", parameter.doc.trim(), parameter.key, parameter.allowed());
    let escaped = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let format_span = |(index, span): (usize, &str)| match index % 2 {
        0 => span.replace('[', "[lb]"),
        _ => format!("[code skip-lint]{span}[/code]"),
    };
    let description: String = escaped.split('`').enumerate().map(format_span).collect();
    let (name, type_name) = (get_property_name(parameter), get_type_name(parameter.kind));
    format!("<member name=\"{name}\" type=\"{type_name}\" setter=\"\" getter=\"\">{description}</member>\n")
}

pub fn register_class_reference() {
    let members: String = Parameter::all().map(format_member).collect();
    let xml = include_str!("../doc/SpeleoCave.xml").replace("<!-- PARAMETERS -->", &members);
    if godot::classes::Os::singleton().has_feature("editor") {
        // SAFETY: the pointer and the length are those of a UTF-8 string, and editor builds provide the function.
        unsafe {
            godot::sys::interface_fn!(editor_help_load_xml_from_utf8_chars_and_len)(
                xml.as_ptr().cast(),
                xml.len() as i64,
            );
        }
    }
}
