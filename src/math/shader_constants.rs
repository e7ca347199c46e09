//! Constants that are defined once, in Rust, and shared with WGSL.

/// Declares Rust constants, and `SHADER_CONSTANTS`, which generates their WGSL declarations.
macro_rules! shader_constants {
    ($($(#[$meta:meta])* $visibility:vis $name:ident: $type:ident = $value:expr;)*) => {
        $($(#[$meta])* $visibility const $name: $type = $value;)*

        pub(crate) const SHADER_CONSTANTS: $crate::math::shader_constants::ShaderConstants = || {
            [$(format!("const {}: {} = {:?};\n", stringify!($name), stringify!($type), $name),)*].concat()
        };
    };
}

/// Generates the WGSL declarations of a module's constants.
pub(crate) type ShaderConstants = fn() -> String;
