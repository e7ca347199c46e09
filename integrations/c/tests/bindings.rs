//! The committed header and C# declarations match the source. `UPDATE_BINDINGS=1` rewrites them.

use std::{fs, path::PathBuf};

/// The types of this file are public in C#. All other declarations are internal.
const VALUES_PATH: &str = "src/values.rs";
const VALUES_SOURCE: &str = include_str!("../src/values.rs");

#[track_caller]
fn assert_is_current(path: &str, expected: &str) {
    if std::env::var_os("UPDATE_BINDINGS").is_some() {
        fs::write(path, expected).unwrap();
    }
    let actual = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(actual == expected, "{path} is stale: run `UPDATE_BINDINGS=1 cargo test`");
}

fn generate_header() -> String {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let mut header = Vec::new();
    cbindgen::Builder::new()
        .with_config(config)
        .with_src("src/lib.rs")
        .generate()
        .unwrap()
        .write(&mut header);
    String::from_utf8(header).unwrap()
}

fn list_value_types() -> impl Iterator<Item = &'static str> {
    VALUES_SOURCE.lines().filter_map(|line| {
        line.strip_prefix("pub struct ").or(line.strip_prefix("pub enum "))?.strip_suffix(" {")
    })
}

/// Public types lose the prefix, which their namespace replaces.
fn rename_type(name: String) -> String {
    if list_value_types().any(|value_type| value_type == name) {
        name.replacen("Speleo", "", 1)
    } else {
        name
    }
}

fn generate_csharp(builder: csbindgen::Builder, file_name: &str) -> String {
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(file_name);
    builder.csharp_namespace("Speleo").csharp_type_rename(rename_type).generate_csharp_file(&path).unwrap();
    fs::read_to_string(path).unwrap()
}

/// Changes the name in a line that declares a field to PascalCase.
fn rename_field(line: &str) -> String {
    let field = line.strip_suffix(';').filter(|_| line.trim_start().starts_with("public "));
    let Some((prefix, name)) = field.and_then(|field| field.rsplit_once(' ')) else { return line.into() };
    let name = String::from_iter(name.split('_').map(|word| word[..1].to_uppercase() + &word[1..]));
    format!("{prefix} {name};")
}

#[test]
fn the_header_is_current() {
    assert_is_current("include/speleo.h", &generate_header());
}

#[test]
fn every_function_documents_its_ownership_and_threading() {
    let header = generate_header();
    let (_, functions) = header.split_once("extern \"C\" {").unwrap();
    let declarations = Vec::from_iter(functions.split("\n\n").filter(|block| block.ends_with(");")));
    let sources = list_sources().map(|path| fs::read_to_string(path).unwrap());
    let function_count: usize = sources.map(|source| source.matches("#[unsafe(no_mangle)]").count()).sum();
    assert_eq!(declarations.len(), function_count);
    for declaration in declarations {
        assert!(
            declaration.contains("// Ownership: ") && declaration.contains("// Threading: "),
            "{declaration}"
        );
    }
}

fn list_sources() -> impl Iterator<Item = PathBuf> {
    let mut paths = Vec::from_iter(fs::read_dir("src").unwrap().map(|entry| entry.unwrap().path()));
    paths.sort();
    paths.into_iter()
}

#[test]
fn the_public_csharp_types_are_current() {
    let builder = csbindgen::Builder::new()
        .input_extern_file(VALUES_PATH)
        .always_included_types(list_value_types())
        .csharp_class_accessibility("public");
    let source = generate_csharp(builder, "Values.g.cs");
    let source = String::from_iter(source.lines().map(|line| rename_field(line) + "\n"));
    assert_is_current("csharp/Speleo/Values.g.cs", &source);
}

#[test]
fn the_native_csharp_declarations_are_current() {
    let builder = list_sources()
        .filter(|path| !path.ends_with(VALUES_PATH))
        .fold(csbindgen::Builder::new(), csbindgen::Builder::input_extern_file)
        .csharp_class_name("Native")
        .csharp_dll_name("speleo_c")
        .csharp_generate_const_filter(|name| name.starts_with("SPELEO_"));
    assert_is_current("csharp/Speleo/Native.g.cs", &generate_csharp(builder, "Native.g.cs"));
}
