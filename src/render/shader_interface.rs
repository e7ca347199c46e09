//! The bindings, constants, material indices and instance layout that the render shaders declare.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};
use wgpu::BufferUsages;

use crate::{Group, Vertex, gpu::ids::wgsl_names};

/// The material indices that follow those of the groups.
pub(super) const FIGURE_MATERIAL: usize = Group::ALL.len();
pub(super) const WATER_MATERIAL: usize = FIGURE_MATERIAL + 1;

shader_constants! {
    pub(super) VERTEX_WORDS: u32 = (size_of::<Vertex>() / size_of::<u32>()) as u32;
    /// The number of consecutive triangles that are culled together.
    pub(super) CLUSTER_SIZE: u32 = 128;
    /// The grid of tiles over which occlusion culling reduces the depth buffer.
    pub(super) TILE_COLUMN_COUNT: u32 = 48;
    pub(super) TILE_ROW_COUNT: u32 = 32;
    pub(super) CULLING_GROUP_SIZE: u32 = 64;
    pub(super) SAMPLING_GROUP_SIZE: u32 = 64;
}

/// The usages of every buffer that the renderer uploads.
pub(super) const UPLOAD_USAGE: BufferUsages =
    BufferUsages::UNIFORM.union(BufferUsages::STORAGE).union(BufferUsages::VERTEX);

wgsl_names! {
    /// A global variable of the render shaders.
    pub(super) enum RenderBinding {
        Draw = "draw",
        Frame = "frame",
        GbufferDepth = "gbuffer_depth",
        GbufferNormal = "gbuffer_normal",
        GbufferFlow = "gbuffer_flow",
        GbufferAttributes = "gbuffer_attributes",
        ShadowMaps = "shadow_maps",
        ShadowSampler = "shadow_sampler",
        Rock = "rock",
        Strata = "strata",
        BedProfile = "bed_profile",
        JointTable = "joint_table",
        Contacts = "contacts",
        UserColors = "user_colors",
        UserNormals = "user_normals",
        UserSampler = "user_sampler",
        SlicePlane = "slice_plane",
        SliceDistances = "slice_distances",
        OpaqueColor = "opaque_color",
        WaterDepth = "water_depth",
        WaterFlow = "water_flow",
        AccumulatedColor = "accumulated_color",
        MeteredExposure = "metered_exposure",
        BlitSource = "blit_source",
        LinearSampler = "linear_sampler",
        CullingView = "culling_view",
        PageVertices = "page_vertices",
        PageIndices = "page_indices",
        PageDraws = "page_draws",
        DrawWindows = "draw_windows",
        ClusterBounds = "cluster_bounds",
        ClusterVisibility = "cluster_visibility",
        TrimmedDraws = "trimmed_draws",
        TileDepths = "tile_depths",
        OccluderDepth = "occluder_depth",
        SurfaceSamples = "surface_samples",
        MaterialSamples = "material_samples",
    }
}

/// An antialiased screen-space line with round caps: the input of `line_vertex` in `shaders/render/lines.wgsl`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct LineInstance {
    /// Pixel coordinates in x and y, and reversed depth in z.
    pub endpoints: [Vec3; 2],
    /// In pixels.
    pub half_width: f32,
    pub image_size: Vec2,
    pub color: [u8; 4],
}

impl LineInstance {
    pub const LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
        array_stride: size_of::<Self>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x3, 3 => Unorm8x4],
    };
}
