//! Device memory layout: texture layers, dispatch dimensions, and the structs that only shaders read.
//! `src/gpu/tests/shaders.rs` checks each struct against its WGSL declaration.

use bytemuck::{Pod, Zeroable};
use glam::{IVec3, UVec3};

use crate::{
    Recipe,
    field::{
        VoxelGrid,
        bricks::{BrickLayout, Chunk},
        frame::{FRAME_TEXELS, MAX_PROCESS_WEIGHTS},
    },
    math::random::derive_stream_seed,
    process::PROCESSES,
    recipe::{Parameter, Value},
};

shader_constants! {
    /// The maximum number of workgroups along one axis of a dispatch.
    pub(super) MAX_AXIS_GROUPS: u32 = 65_535;
    /// Workgroups along the x axis of a two-dimensional dispatch.
    pub(super) DISPATCH_WIDTH: u32 = 64;
    /// The maximum number of slices of one dispatch.
    pub(super) DISPATCH_PARTS: u32 = 16;
    /// The workgroup size of a kernel with one thread for each item.
    pub(super) GROUP_THREADS: u32 = 64;
    /// The depth of one atlas layer, in bricks.
    pub(super) ATLAS_DEPTH: u32 = 8;
    /// The height of the atlas, in bricks.
    pub(super) ATLAS_HEIGHT: u32 = 256;
    /// The size of one layer of a record table, in texels.
    pub(super) TABLE_WIDTH: u32 = 256;
    pub(super) TABLE_HEIGHT: u32 = 16;
    /// The index of the list of bricks in the narrow band. It follows the lists of the erosion groups.
    pub(super) NEAR_LIST: u32 = MAX_PROCESS_WEIGHTS;
    pub(super) LIST_COUNT: u32 = NEAR_LIST + 1;
    /// Each pass's statistics are split into this many stripes, to reduce atomic contention.
    pub(super) STATISTICS_STRIPES: u32 = 16;
    /// The size of a stripe in 32-bit words: one cache line.
    pub(super) STRIPE_WORDS: u32 = 16;
    /// The number of words that one thread of the prefix sum scans serially.
    pub(super) SCAN_RUN: u32 = 128;
}

pub(super) const WORD_BYTES: u64 = size_of::<u32>() as u64;
/// Three indirect dispatch dimensions, then an item count.
pub(super) const INDIRECT_HEADER_BYTES: u64 = 4 * WORD_BYTES;
/// The maximum size of a storage buffer binding under wgpu's default limits.
pub(super) const MAX_BINDING_BYTES: u64 = 128 << 20;

pub(super) const BRICKS_PER_LAYER: usize = (ATLAS_DEPTH * ATLAS_HEIGHT) as usize;
/// In texels. A brick is a tile of 64 × 8 texels, so a row is 256 bytes, the alignment that buffer copies require.
pub(super) const ATLAS_LAYER_SIZE: UVec3 = UVec3::new(64, 8 * ATLAS_HEIGHT, ATLAS_DEPTH);
/// In texels. A layer holds the flow frames at the 5³ brick corners of `ATLAS_HEIGHT` chunks.
pub(super) const FRAME_LAYER_SIZE: UVec3 = UVec3::new(5 * FRAME_TEXELS as u32, 5 * ATLAS_HEIGHT, 5);

/// `Grid` in `shaders/common/atlas.wgsl`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct GridUniform {
    pub min_cell: IVec3,
    pub voxel_size: f32,
    pub max_cell: IVec3,
    pub truncation: f32,
    pub origin: IVec3,
    pub band_width: f32,
    pub halo: i32,
    padding: [u32; 3],
}

impl GridUniform {
    pub fn new(bricks: &BrickLayout) -> Self {
        let VoxelGrid { min_cell, max_cell, voxel_size, origin, halo } = bricks.grid;
        let band_width = bricks.grid.band_width();
        Self {
            min_cell,
            voxel_size,
            max_cell,
            truncation: bricks.truncation,
            origin,
            band_width,
            halo,
            padding: [0; 3],
        }
    }
}

/// `Brick` in `shaders/common/atlas.wgsl`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct BrickRecord {
    pub coordinate: IVec3,
    pub frame_chunk: u32,
    pub chunk: u32,
    pub chunk_first: u32,
    pub chunk_count: u32,
    pub parent: u32,
}

impl BrickRecord {
    /// One record for each coordinate. Those past the last chunk's slots belong to no chunk.
    pub fn from_chunks(chunks: &[Chunk], coordinates: &[IVec3]) -> Vec<Self> {
        let mut records: Vec<Self> =
            coordinates.iter().map(|&coordinate| Self { coordinate, ..Self::default() }).collect();
        for (Chunk { slots, .. }, chunk_index) in chunks.iter().zip(0..) {
            for record in &mut records[slots.clone()] {
                record.chunk = chunk_index;
                record.frame_chunk = chunk_index;
                record.chunk_first = slots.start as u32;
                record.chunk_count = slots.len() as u32;
            }
        }
        records
    }

    /// If `bricks` are supersampled, `coarse_bricks` are their source.
    pub fn from_bricks(bricks: &BrickLayout, coarse_bricks: Option<&BrickLayout>) -> Vec<Self> {
        let mut records = Self::from_chunks(&bricks.chunks, &bricks.coordinates);
        if let Some(coarse_bricks) = coarse_bricks {
            for record in &mut records {
                let coarse_coordinate = record.coordinate >> 1;
                record.frame_chunk = coarse_bricks.find_chunk_index(coarse_coordinate) as u32;
                record.parent = coarse_bricks.find_slot(coarse_coordinate).unwrap_or_default() as u32;
            }
        }
        records
    }
}

/// The WGSL declaration of the `recipe` uniform: the seed of each erosion process by weight index, and then an `f32`
/// for each scalar parameter, named after its key.
pub(super) fn declare_recipe_uniform() -> String {
    let members: String = list_recipe_scalars(&Recipe::default())
        .map(|(key, _)| format!("    {}: f32,\n", key.replace('.', "_")))
        .collect();
    let seeds = format!("    process_seeds: array<vec4u, {}>,\n", MAX_PROCESS_WEIGHTS / 4);
    format!("struct Recipe {{\n{seeds}{members}}}\n@group(0) @binding(15) var<uniform> recipe: Recipe;\n")
}

/// The words of the `recipe` uniform.
pub(super) fn encode_recipe_uniform(recipe: &Recipe) -> Vec<u32> {
    let eroding = PROCESSES.iter().filter(|process| process.erosion.is_some());
    let mut words: Vec<u32> =
        eroding.map(|process| derive_stream_seed(recipe.seed, process.stream)).collect();
    words.resize(MAX_PROCESS_WEIGHTS as usize, 0);
    words.extend(list_recipe_scalars(recipe).map(|(_, value)| value.to_bits()));
    words
}

/// The keys and values of the `recipe` uniform. A choice is stored as its index, and a flag as 0 or 1.
fn list_recipe_scalars(recipe: &Recipe) -> impl Iterator<Item = (&'static str, f32)> {
    Parameter::all().filter_map(|parameter| match parameter.get(recipe) {
        Value::Number(number) => Some((parameter.key, number)),
        Value::Integer(number) => Some((parameter.key, number as f32)),
        Value::Choice(index) => Some((parameter.key, index as f32)),
        Value::Flag(flag) => Some((parameter.key, flag.into())),
        _ => None,
    })
}

pub(super) fn to_extent(size: UVec3) -> wgpu::Extent3d {
    wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: size.z }
}

/// The copy origin of one layer of a 3D texture.
pub(super) fn select_layer(
    view: &wgpu::TextureView,
    layer_size: UVec3,
    layer: usize,
) -> wgpu::TexelCopyTextureInfo<'_> {
    let origin = wgpu::Origin3d { x: 0, y: 0, z: layer as u32 * layer_size.z };
    wgpu::TexelCopyTextureInfo { origin, ..view.texture().as_image_copy() }
}
