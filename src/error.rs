//! The crate's error type. Each message names the cause and, where possible, the fix.

use std::{any::Any, path::PathBuf};

/// The result of any fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A recipe names a key that does not exist.
    #[error("unknown key `{key}`; the nearest is `{nearest}`")]
    UnknownKey {
        /// The key as it was given.
        key: String,
        /// The known key with the most similar spelling.
        nearest: String,
    },
    /// A value has the wrong type or is out of range.
    #[error("`{key}` cannot be {value}: it must be {allowed}")]
    InvalidValue {
        /// The key or argument.
        key: String,
        /// The value as it was given.
        value: String,
        /// The allowed type or range.
        allowed: String,
    },
    /// A recipe is not TOML.
    #[error("not valid TOML: {0}")]
    Syntax(String),
    /// An error on one line of a recipe.
    #[error("line {line}: {cause}")]
    Line {
        /// The 1-based line number.
        line: usize,
        /// The underlying error.
        cause: Box<Error>,
    },
    /// An error in or about a file.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// The underlying error.
        cause: Box<Error>,
    },
    /// Reading or writing failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The request exceeds a documented limit.
    #[error("too large: {0}")]
    TooLarge(String),
    /// The recipe's cave does not fit in its box.
    #[error("no room: {0}")]
    NoRoom(String),
    /// A pin cannot be satisfied, or conflicts with another.
    #[error("{0}")]
    Pin(String),
    /// A survey file cannot be read as a cave.
    #[error("cannot use this `survey`: {0}")]
    Survey(String),
    /// A stamp's file cannot be read as a closed mesh.
    #[error("cannot use this mesh as a stamp: {0}")]
    Stamp(String),
    /// The walker cannot reach a destination, or cannot return from somewhere it can reach.
    #[error(
        "not playable: {}. To export the cave with these faults, set `export.allow_faults = true`",
        crate::fault::format_faults(.0)
    )]
    Unplayable(Vec<crate::fault::Fault>),
    /// The layout of a `playable` cave has a destination that no corridor can reach. No field was generated.
    #[error("not playable: {0}")]
    Disconnected(String),
    /// The call needs a graphics adapter and there is none.
    #[error(
        "no graphics adapter: install a Vulkan, Metal or DirectX 12 driver \
         (on Debian or Ubuntu, `apt-get install mesa-vulkan-drivers libvulkan1` gives a software one)"
    )]
    NoAdapter,
    /// The viewer could not open its window.
    #[error(
        "no display ({0}): run the viewer on a desktop or under `xvfb-run`, or take a picture with `speleo cave -o cave.png`"
    )]
    NoDisplay(String),
    /// The graphics device could not be opened, rejected a command or was lost.
    #[error("the graphics device failed: {0}")]
    Device(String),
    /// A shader failed to parse, validate or compile for the adapter.
    #[error("shader compilation failed: {0}")]
    Shader(String),
    /// A method was called before its precondition held. The message names the call to make first.
    #[error("{0}")]
    InvalidState(String),
    /// A background thread panicked. The value is the panic message, if it is known.
    #[error("a worker thread panicked: {0}")]
    WorkerPanic(String),
    /// An internal invariant does not hold. This is a bug in Speleo.
    #[error("internal error: {0}")]
    Internal(String),
}

impl Error {
    pub(crate) fn invalid_value(key: &str, value: impl ToString, allowed: impl ToString) -> Self {
        Self::InvalidValue { key: key.to_owned(), value: value.to_string(), allowed: allowed.to_string() }
    }

    pub(crate) fn in_file(self, path: impl Into<PathBuf>) -> Self {
        Self::File { path: path.into(), cause: Box::new(self) }
    }

    /// Strips the source location that winit puts before the cause.
    #[cfg(feature = "viewer")]
    pub(crate) fn no_display(cause: impl ToString) -> Self {
        let cause = cause.to_string();
        Self::NoDisplay(cause.rsplit(": ").next().unwrap_or_default().trim_end_matches('.').to_owned())
    }

    /// `requirement` is a noun phrase that follows "this cave needs".
    pub(crate) fn out_of_memory(requirement: &str) -> Self {
        Self::TooLarge(format!(
            "this cave needs {requirement}, and that much memory is not free; use a larger `voxel_size` or a smaller `size`"
        ))
    }

    pub(crate) fn device(cause: impl ToString) -> Self {
        Self::Device(cause.to_string())
    }

    pub(crate) fn invalid_state(message: impl ToString) -> Self {
        Self::InvalidState(message.to_string())
    }

    pub(crate) fn internal(message: impl ToString) -> Self {
        Self::Internal(message.to_string())
    }

    /// Converts the payload that `JoinHandle::join` returns for a thread that panicked.
    pub(crate) fn from_panic(payload: Box<dyn Any + Send>) -> Self {
        let message = payload.downcast_ref::<String>().map(String::as_str);
        let message = message.or_else(|| payload.downcast_ref::<&str>().copied());
        Self::WorkerPanic(message.unwrap_or("the payload is not a string").to_owned())
    }
}
