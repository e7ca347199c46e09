//! Links WGSL files into modules by resolving their `#import` directives.
//!
//! `#import common/atlas` includes `shaders/common/atlas.wgsl` once in the module. Names under `constants/` are
//! generated from Rust constants.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Error, Result};

const IMPORT_DIRECTIVE: &str = "#import ";

/// Embeds files of `shaders/`, given their import names, as an array of [`ShaderFile`]s.
macro_rules! embed_shaders {
    ($($name:literal),* $(,)?) => {
        [$($crate::gpu::shaders::ShaderFile::new(
            $name,
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $name, ".wgsl")),
        )),*]
    };
}
pub(crate) use embed_shaders;

/// An embedded or generated WGSL file.
#[derive(Clone, Debug)]
pub(crate) struct ShaderFile {
    /// The import name: the path within `shaders/`, without the extension.
    pub name: Cow<'static, str>,
    pub text: Cow<'static, str>,
}

impl ShaderFile {
    pub fn new(name: impl Into<Cow<'static, str>>, text: impl Into<Cow<'static, str>>) -> Self {
        Self { name: name.into(), text: text.into() }
    }
}

/// The files that can be imported, by name.
#[derive(Debug)]
pub(crate) struct ShaderLibrary(FxHashMap<Cow<'static, str>, ShaderFile>);

impl ShaderLibrary {
    pub fn new(files: impl IntoIterator<Item = ShaderFile>) -> Self {
        Self(files.into_iter().map(|file| (file.name.clone(), file)).collect())
    }

    /// Collects `roots` and their transitive imports, each once.
    pub fn link(&self, roots: &[&str]) -> Result<LinkedShader> {
        let mut files = Vec::new();
        let mut visited = FxHashSet::default();
        let mut pending: Vec<(&str, &str)> = roots.iter().map(|&root| (root, "the module")).collect();
        while let Some((name, importer)) = pending.pop() {
            if visited.insert(name) {
                let Some(file) = self.0.get(name) else {
                    return Err(Error::Shader(format!("{importer} imports `{name}`, which does not exist")));
                };
                let imports = file.text.lines().filter_map(|line| line.strip_prefix(IMPORT_DIRECTIVE));
                pending.extend(imports.map(|import| (import.trim(), name)));
                files.push(file.clone());
            }
        }
        Ok(LinkedShader { files })
    }
}

/// The files of one shader module. WGSL declarations are order-independent, so any file order is valid.
#[derive(Clone, Debug)]
pub(crate) struct LinkedShader {
    pub files: Vec<ShaderFile>,
}

impl LinkedShader {
    /// The concatenated files. A directive becomes an empty line, which preserves line numbers.
    pub fn to_text(&self) -> String {
        let lines = self.files.iter().flat_map(|file| file.text.lines());
        lines.flat_map(|line| [if line.starts_with(IMPORT_DIRECTIVE) { "" } else { line }, "\n"]).collect()
    }

    /// Parses the module and validates it against the WebGPU baseline. An error names its file and line.
    pub fn parse(&self) -> Result<(naga::Module, naga::valid::ModuleInfo)> {
        let text = self.to_text();
        let module = naga::front::wgsl::parse_str(&text)
            .map_err(|error| self.locate_error(error.location(&text), &error))?;
        let mut validator = naga::valid::Validator::new(
            naga::valid::ValidationFlags::all(),
            naga::valid::Capabilities::default(),
        );
        let info =
            validator.validate(&module).map_err(|error| self.locate_error(error.location(&text), &error))?;
        Ok((module, info))
    }

    /// Maps a location in the concatenated text to a file and a line.
    fn locate_error(
        &self,
        location: Option<naga::SourceLocation>,
        error: &(dyn std::error::Error + 'static),
    ) -> Error {
        let causes: Vec<String> =
            std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect();
        let message = causes.join(": ");
        let mut line = location.map_or(1, |location| location.line_number as usize);
        for file in &self.files {
            let line_count = file.text.lines().count();
            if line <= line_count {
                return Error::Shader(format!("shaders/{}.wgsl:{line}: {message}", file.name));
            }
            line -= line_count;
        }
        Error::Shader(message)
    }
}

/// The name and binding number of each global variable that any of `entry_points` uses.
pub(crate) fn find_used_bindings<'a>(
    module: &'a naga::Module,
    info: &naga::valid::ModuleInfo,
    entry_points: &[&str],
) -> Vec<(&'a str, u32)> {
    let functions: Vec<&naga::valid::FunctionInfo> = (0..module.entry_points.len())
        .filter(|&index| entry_points.contains(&module.entry_points[index].name.as_str()))
        .map(|index| info.get_entry_point(index))
        .collect();
    module
        .global_variables
        .iter()
        .filter(|(handle, _)| functions.iter().any(|function| !function[*handle].is_empty()))
        .filter_map(|(_, global)| Some((global.name.as_deref()?, global.binding.as_ref()?.binding)))
        .collect()
}

/// Creates a shader module without wgpu's loop counters, which prevent drivers from unrolling loops.
pub(crate) fn create_shader_module(
    device: &wgpu::Device,
    label: &str,
    module: naga::Module,
) -> wgpu::ShaderModule {
    let descriptor = wgpu::ShaderModuleDescriptor {
        label: Some(label),
        source: wgpu::ShaderSource::Naga(Cow::Owned(module)),
    };
    let checks =
        wgpu::ShaderRuntimeChecks { force_loop_bounding: false, ..wgpu::ShaderRuntimeChecks::checked() };
    // SAFETY: only this crate's shaders get here, and every loop in them terminates: it counts, clears bits, or
    // follows strictly decreasing keys. Bounds checks stay enabled.
    unsafe { device.create_shader_module_trusted(descriptor, checks) }
}

/// Panics unless the source is valid for the WebGPU baseline, and translates to SPIR-V, HLSL and MSL.
#[cfg(test)]
pub(crate) fn assert_portable(source: &LinkedShader) {
    use naga::back::{hlsl, msl, spv};
    let (module, info) = source.parse().unwrap();
    spv::write_vec(&module, &info, &Default::default(), None).unwrap();
    hlsl::Writer::new(&mut String::new(), &Default::default(), &Default::default())
        .write(&module, &info, None)
        .unwrap();
    let options = msl::Options { lang_version: (2, 3), ..Default::default() };
    let (_, translated) = msl::write_string(&module, &info, &options, &Default::default()).unwrap();
    assert!(translated.entry_point_names.iter().all(|name| name.is_ok()));
}
