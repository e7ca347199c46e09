//! Playability faults and their positions.

use std::fmt;

use glam::Vec3;
use serde::Serialize;

/// The maximum number of faults in an error message.
const MAX_LISTED_FAULTS: usize = 8;

/// A chamber or portal that the walker must be able to reach, as an index into the [`Plan`](crate::Plan).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", content = "index", rename_all = "lowercase")]
pub enum Destination {
    /// One of the chambers.
    Chamber(usize),
    /// One of the portals, open or closed, other than the entrance.
    Portal(usize),
}

/// A reason that a cave cannot be played.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Fault {
    /// There is no walkable floor at the entrance, which is at this position.
    NoEntrance(Vec3),
    /// No route leads to the destination, which is at this position.
    Unreached(Destination, Vec3),
    /// The walker can reach this position, but cannot return.
    Trap(Vec3),
}

impl Fault {
    /// The position of the fault, in metres.
    pub fn position(&self) -> Vec3 {
        let (Self::NoEntrance(position) | Self::Unreached(_, position) | Self::Trap(position)) = *self;
        position
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoEntrance(_) => write!(formatter, "no floor at the entrance"),
            Self::Unreached(Destination::Chamber(index), _) => {
                write!(formatter, "no route to chamber {index}")
            }
            Self::Unreached(Destination::Portal(index), _) => write!(formatter, "no route to portal {index}"),
            Self::Trap(_) => write!(formatter, "a trap"),
        }?;
        write!(formatter, " at {:.1}", self.position())
    }
}

/// Formats the first [`MAX_LISTED_FAULTS`] faults and the count of the rest on one line.
pub(crate) fn format_faults(faults: &[Fault]) -> String {
    let messages: Vec<String> = faults.iter().take(MAX_LISTED_FAULTS).map(Fault::to_string).collect();
    let suffix = if faults.len() > MAX_LISTED_FAULTS {
        format!("; and {} more", faults.len() - MAX_LISTED_FAULTS)
    } else {
        String::new()
    };
    messages.join("; ") + &suffix
}
