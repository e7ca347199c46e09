//! The sample lattice, and the width of the narrow band around the walls.

use glam::{IVec3, Vec3};

shader_constants! {
    /// The maximum total erosion depth behind the carved shapes, in metres. It sets the width of the narrow band, so
    /// any deeper feature must be a shape.
    pub(crate) MAX_EROSION_DEPTH: f32 = 1.1;
    /// The soft knee of the erosion limiter, in metres. Greater depths are compressed towards the maximum.
    pub(crate) EROSION_KNEE: f32 = 0.75;
    /// The truncation distance on each side of the wall, in voxels. It is sufficient for central differences.
    pub(crate) TRUNCATION_VOXELS: f32 = 3.0;
    /// The maximum depth of the envelope, the rock that closes the sides of the box, in metres.
    pub(crate) ENVELOPE_DEPTH: f32 = 2.6;
    /// The width of the fillet between the envelope and a passage, in metres.
    pub(crate) ENVELOPE_BLEND: f32 = 0.6;
}

/// Samples along one side of a brick.
pub(crate) const BRICK_SIZE: i32 = 8;
/// Samples in a brick.
pub(crate) const BRICK_SAMPLES: usize = 512;
/// Bricks along one side of a chunk.
pub(crate) const CHUNK_SIZE: i32 = 4;

/// One channel of one brick, at [`get_sample_index`].
pub(crate) type Samples = [f32; BRICK_SAMPLES];

/// An axis-aligned box of samples. A sample has the coordinates of the cell whose minimum corner it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct VoxelGrid {
    /// The sample spacing, in metres.
    pub voxel_size: f32,
    /// The minimum sample coordinates, inclusive.
    pub min_cell: IVec3,
    /// The maximum sample coordinates, inclusive.
    pub max_cell: IVec3,
    /// The world-lattice coordinates of cell zero. Noise and strata use world cells, while shapes and vertices use
    /// local coordinates, so precision is independent of the distance from the world's origin.
    pub origin: IVec3,
    /// The number of sample layers on each side that overlap the next region of an endless cave. They are not meshed.
    pub halo: i32,
}

impl VoxelGrid {
    /// The grid of a box of `size` metres, centred on the origin.
    pub fn from_size(size: Vec3, voxel_size: f32) -> Self {
        let max_cell = (size / (2.0 * voxel_size)).round().as_ivec3();
        Self { voxel_size, min_cell: -max_cell, max_cell, origin: IVec3::ZERO, halo: 0 }
    }

    /// The same box at half the voxel size.
    pub fn to_supersampled(self) -> Self {
        Self {
            voxel_size: self.voxel_size / 2.0,
            min_cell: self.min_cell * 2,
            max_cell: self.max_cell * 2,
            origin: self.origin * 2,
            halo: self.halo * 2,
        }
    }

    /// The same box without its halo.
    pub fn without_halo(self) -> Self {
        Self { min_cell: self.min_cell + self.halo, max_cell: self.max_cell - self.halo, halo: 0, ..self }
    }

    /// The minimum and maximum corners of the meshed box, in metres.
    pub fn meshed_bounds(&self) -> [Vec3; 2] {
        [self.min_cell + self.halo, self.max_cell - self.halo].map(|cell| self.cell_to_position(cell))
    }

    /// The side of a chunk, in metres.
    pub fn chunk_size(&self) -> f32 {
        (BRICK_SIZE * CHUNK_SIZE) as f32 * self.voxel_size
    }

    pub fn cell_to_position(&self, cell: IVec3) -> Vec3 {
        cell.as_vec3() * self.voxel_size
    }

    pub fn contains(&self, cell: IVec3) -> bool {
        cell.cmpge(self.min_cell).all() && cell.cmple(self.max_cell).all()
    }

    /// The cell that contains `point`, and the fractional position within it. `None` outside the box.
    pub fn locate_point(&self, point: Vec3) -> Option<(IVec3, Vec3)> {
        let coordinates = point / self.voxel_size;
        let is_inside = coordinates.cmpge(self.min_cell.as_vec3()).all()
            && coordinates.cmple(self.max_cell.as_vec3()).all();
        // The offset from the minimum corner is non-negative, so the conversion rounds down.
        let cell = (coordinates - self.min_cell.as_vec3()).as_ivec3() + self.min_cell;
        is_inside.then(|| (cell, coordinates - cell.as_vec3()))
    }

    /// The distance from `cell` to the nearest side of the meshed box, in metres. Negative outside.
    pub fn compute_depth_in_box(&self, cell: IVec3) -> f32 {
        ((cell - self.min_cell).min(self.max_cell - cell).min_element() - self.halo) as f32 * self.voxel_size
    }

    /// Whether the next region of an endless cave has a sample at `cell` too.
    pub fn is_in_halo(&self, cell: IVec3) -> bool {
        self.halo > 0 && (cell - self.min_cell).min(self.max_cell - cell).min_element() <= 2 * self.halo
    }

    /// The field's value in solid rock, in metres. Open air has its negative.
    pub fn truncation(&self) -> f32 {
        TRUNCATION_VOXELS * self.voxel_size
    }

    /// The width of the narrow band: the maximum distance behind the carved shapes at which a sample can differ from
    /// solid rock, in metres.
    pub fn band_width(&self) -> f32 {
        MAX_EROSION_DEPTH + self.truncation()
    }
}

/// The index of a sample within its brick. Columns along y are contiguous.
pub(crate) fn get_sample_index(local: IVec3) -> usize {
    (local.y + BRICK_SIZE * (local.x + BRICK_SIZE * local.z)) as usize
}

/// The inverse of [`get_sample_index`].
pub(crate) fn get_sample_offset(index: usize) -> IVec3 {
    let index = index as i32;
    IVec3::new((index >> 3) & 7, index & 7, index >> 6)
}
