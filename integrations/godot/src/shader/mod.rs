//! Translates the core's WGSL material into Godot's shading language, from naga's IR.
//!
//! naga's GLSL is not valid in that language, which has no uniform blocks and no structs as uniforms, and lacks several
//! built-in functions in the Compatibility renderer.

mod expression;
mod module;
mod statement;
#[cfg(test)]
mod tests;

use naga::valid::{Capabilities, ValidationFlags, Validator};

/// The source of the spatial shader of rock and decor.
pub fn generate_rock_shader() -> Result<String, String> {
    let wgsl = speleo::render::material_wgsl().map_err(|error| error.to_string())?;
    let functions = translate_function(&wgsl, "shade_surface")?;
    Ok(include_str!("rock.gdshader.in").replace("// TRANSLATED_MATERIAL\n", &functions))
}

/// Translates the function `name`, and the functions, structs and uniform blocks that it uses.
///
/// A uniform block becomes an `ivec4` array of its bytes. The caller declares each texture under its WGSL name, and
/// a function `decode_NAME` for the texels of each that is sampled. A struct member gets the suffix `_`.
fn translate_function(wgsl: &str, name: &str) -> Result<String, String> {
    let module = naga::front::wgsl::parse_str(wgsl).map_err(|error| error.emit_to_string(wgsl))?;
    let mut validator = Validator::new(ValidationFlags::empty(), Capabilities::default());
    let info = validator.validate(&module).map_err(|error| error.emit_to_string(wgsl))?;
    let (function, _) = (module.functions.iter())
        .find(|(_, function)| function.name.as_deref() == Some(name))
        .ok_or_else(|| format!("the WGSL has no function `{name}`"))?;
    let mut writer = module::ModuleWriter::new(&module, &info);
    writer.declare_function(function)?;
    Ok(writer.into_source())
}

fn create_unsupported_error(construct: impl std::fmt::Debug) -> String {
    format!("the translation to Godot's shading language does not support {construct:?}")
}
