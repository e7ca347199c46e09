//! The materials of a cave.

/// The material group of a triangle. Each group has one material.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Group {
    /// Dry limestone.
    Walls,
    /// Limestone under a film of water: darker and glossier.
    WetWalls,
    /// Calcite.
    Speleothems,
    /// Fallen blocks.
    Breakdown,
    /// Dark brown clay, sand and gravel.
    Sediment,
}

impl Group {
    /// Every group, in the order that meshes list them.
    pub const ALL: [Self; 5] =
        [Self::Walls, Self::WetWalls, Self::Speleothems, Self::Breakdown, Self::Sediment];

    /// The name of its material in exported files.
    pub fn name(self) -> &'static str {
        ["walls", "wet_walls", "speleothems", "breakdown", "sediment"][self as usize]
    }
}
