//! The `[terrain]` table: the ground above a cave.

use std::path::PathBuf;

table! {
    /// The ground above the cave. Each entrance opens into it, with a collar that meets the heightmap.
    terrain: Terrain {
        /// A 16-bit PNG, or a raw file of little-endian 16-bit samples. Rows run along +x, and the first is at -z.
        heightmap: File = PathBuf::new() => Network;
        /// Generates a karst hill that fits the cave, instead of reading a `heightmap`.
        generate: bool = false => Network;
        /// The distance from the first sample to the last, as `[x, z]`. A generated hill is at least this large.
        size: Vec<f32> = vec![256.0, 256.0], [16.0, 32768.0] "m" => Network;
        /// The heights of the `heightmap`'s sample values 0 and 65,535, as `[low, high]`.
        height_range: Vec<f32> = vec![0.0, 64.0], [-16384.0, 16384.0] "m" => Network;
        /// The position of the `heightmap`'s centre. Its y is added to every height.
        offset: Point = [0.0; 3], [-16384.0, 16384.0] "m" => Network;
        /// The number of samples in each row of a raw `heightmap`; 0 if it is square.
        raw_width: u32 = 0, [0, 8193] => Network;
        /// The minimum thickness of the rock between the cave and the ground, except within a collar.
        thickness: f32 = 3.0, [1.0, 20.0] "m" => Network;
    }
}

impl Terrain {
    /// Whether the cave has ground above it: `generate` is set, or `heightmap` names a file.
    pub fn is_enabled(&self) -> bool {
        self.generate || !self.heightmap.as_os_str().is_empty()
    }
}
