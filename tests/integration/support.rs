//! Helpers for tests that run the `speleo` command.

use std::{
    fs,
    path::Path,
    process::{Command, Output},
};

/// The path of the `speleo` executable under test.
pub const EXECUTABLE: &str = env!("CARGO_BIN_EXE_speleo");

/// A `speleo` command that runs in `directory`. `arguments` is split at whitespace, without quoting.
pub fn create_command(directory: impl AsRef<Path>, arguments: &str) -> Command {
    let mut command = Command::new(EXECUTABLE);
    command.current_dir(directory).args(arguments.split_whitespace());
    command
}

/// Runs the command to completion, whatever its exit status.
pub fn run_command(directory: impl AsRef<Path>, arguments: &str) -> Output {
    create_command(directory, arguments).output().unwrap()
}

/// Asserts that the command succeeds, and returns its stdout followed by its stderr.
#[track_caller]
pub fn run_successfully(directory: impl AsRef<Path>, arguments: &str) -> String {
    let output = run_command(directory, arguments);
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{arguments}: {text}");
    text
}

/// Asserts that the command fails with `expected` in its stderr, and returns the stderr.
#[track_caller]
pub fn assert_command_fails(directory: impl AsRef<Path>, arguments: &str, expected: &str) -> String {
    let output = run_command(directory, arguments);
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(!output.status.success() && message.contains(expected), "{arguments}: {message}");
    message
}

/// Asserts that a command with `--json` succeeded, and parses its stdout.
#[track_caller]
pub fn parse_report(output: &Output) -> serde_json::Value {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The sorted names of the entries of `directory`.
pub fn list_file_names(directory: impl AsRef<Path>) -> Vec<String> {
    let entries = fs::read_dir(directory).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}
