//! Whole GLB files, as the Khronos validator and a user with a size limit see them.

use std::process::Command;

use serde_json::Value;

use crate::support::run_successfully;

/// `tests/run` installs its dependency.
const VALIDATOR_SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/engines/validate.js");

/// Returns the validator's messages about the file that `speleo cave ARGUMENTS` writes, and its size in bytes.
fn export_and_validate(arguments: &str) -> (Vec<Value>, u64) {
    let directory = tempfile::tempdir().unwrap();
    run_successfully(&directory, &format!("cave {arguments} -o cave.glb"));
    let path = directory.path().join("cave.glb");
    let output =
        Command::new("node").arg(VALIDATOR_SCRIPT).arg(&path).output().expect("Node.js 26 on `PATH`");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    (serde_json::from_slice(&output.stdout).unwrap(), path.metadata().unwrap().len())
}

#[test]
fn engine_preset_is_valid_and_at_most_20_megabytes() {
    let (messages, byte_count) = export_and_validate("--preset engine --seed 6 --set style=caverns");
    assert!(messages.is_empty() && byte_count <= 20_000_000, "{byte_count} bytes: {messages:#?}");
}

#[test]
fn unbaked_export_with_levels_is_valid() {
    let options = ["lods=2", "chunks=true", "shell=true", "navmesh=true", "triangles=9000"];
    let options = options.map(|option| format!(" --set export.{option}")).concat();
    let (messages, _) = export_and_validate(&format!("--preset game --set size=[24,14,24]{options}"));
    assert!(messages.is_empty(), "{messages:#?}");
}
