//! Typed ids of the renderer's shader modules, entry points and pipelines.

use wgpu::{BlendComponent, BlendFactor, BlendState, CompareFunction, TextureFormat};

use super::{
    Overlay, camera, daylight, lights,
    shader_interface::{self, FIGURE_MATERIAL, WATER_MATERIAL},
    targets,
};
use crate::{
    Group, Result, field,
    gpu::{
        kernel_modules::list_shader_files,
        shaders::{LinkedShader, ShaderFile, ShaderLibrary, embed_shaders},
    },
    material,
};

/// A linked WGSL module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum RenderModule {
    Geometry,
    Shading,
    Daylight,
    Tonemap,
    Blit,
    Culling,
    MaterialSamples,
    /// It has no entry point.
    PbrMaterial,
}

impl RenderModule {
    /// The module for any cave.
    pub fn link(self) -> Result<LinkedShader> {
        self.link_variant(true)
    }

    /// Whether its variants differ.
    pub fn reads_areas(self) -> bool {
        matches!(self, Self::Shading | Self::MaterialSamples | Self::PbrMaterial)
    }

    /// Without `has_areas`, the material ignores the recipe's areas, and is faster on a software adapter.
    pub fn link_variant(self, has_areas: bool) -> Result<LinkedShader> {
        let roots: &[&str] = match self {
            Self::Geometry => &["render/geometry"],
            Self::Shading => &["render/lighting", "render/water", "render/exterior", "render/slice"],
            Self::Daylight => &["render/daylight"],
            Self::Tonemap => &["render/tonemap", "render/lines"],
            Self::Blit => &["render/blit"],
            Self::Culling => &["render/culling"],
            Self::MaterialSamples => &["render/material_samples"],
            Self::PbrMaterial => &["render/pbr_material"],
        };
        let files = embed_shaders![
            "render/bedrock",
            "render/blending",
            "render/blit",
            "render/calcite",
            "render/culling",
            "render/daylight",
            "render/exterior",
            "render/flat_color",
            "render/frame",
            "render/gbuffer",
            "render/geometry",
            "render/lighting",
            "render/lines",
            "render/local_style",
            "render/material",
            "render/material_base",
            "render/material_samples",
            "render/math",
            "render/patterns",
            "render/pbr_material",
            "render/rock",
            "render/sediment",
            "render/slice",
            "render/strata_tables",
            "render/surface",
            "render/tonemap",
            "render/user_textures",
            "render/water",
        ];
        let constants = ShaderFile::new("constants/render", generate_constants(has_areas));
        ShaderLibrary::new(list_shader_files().chain(files).chain([constants])).link(roots)
    }
}

/// The viewer's material as self-contained WGSL with no entry point, for a renderer of your own.
///
/// ```wgsl
/// fn shade_surface(position: vec3f, normal: vec3f, flow: vec4f, attributes: vec4f, weights: vec4f, footprint: f32)
///     -> PbrMaterial
/// ```
///
/// The first five arguments are the interpolated fields of a [`Vertex`](crate::Vertex), as
/// [`GpuMesh::VERTEX_LAYOUT`](crate::gpu::GpuMesh::VERTEX_LAYOUT) decodes them, and `footprint` is the side of a pixel
/// in metres. The result has a linear `color`, a perceptual `roughness`, a `normal` in cave coordinates and a
/// `translucency`. Every binding is in `@group(0)`, and [`MaterialData`](crate::material::MaterialData) has its contents.
pub fn material_wgsl() -> Result<String> {
    Ok(RenderModule::PbrMaterial.link()?.to_text())
}

fn generate_constants(has_areas: bool) -> String {
    let generators = [
        camera::SHADER_CONSTANTS,
        daylight::SHADER_CONSTANTS,
        lights::SHADER_CONSTANTS,
        shader_interface::SHADER_CONSTANTS,
        material::tables::SHADER_CONSTANTS,
        material::uniforms::SHADER_CONSTANTS,
    ];
    let groups = Group::ALL.map(|group| (group.name().to_owned(), group as usize));
    let overlays = [Overlay::Groups, Overlay::Flow, Overlay::Effect]
        .map(|overlay| (format!("{overlay:?}_overlay"), overlay as usize));
    let indices = groups
        .into_iter()
        .chain(overlays)
        .chain([("figure".to_owned(), FIGURE_MATERIAL), ("water".to_owned(), WATER_MATERIAL)]);
    let indices = indices.map(|(name, index)| format!("const {}: u32 = {index};\n", name.to_uppercase()));
    let curl_constant = format!("const CURL_CONSTANT: f32 = {:?};\n", field::rock::CURL_CONSTANT);
    let variant = format!("const HAS_AREAS: bool = {has_areas};\n");
    generators.map(|generate| generate()).into_iter().chain(indices).chain([curl_constant, variant]).collect()
}

/// A fragment entry point that shades the G-buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ShadingKernel {
    Lit,
    /// `Lit`, for a cave with terrain.
    Daylit,
    Clay,
    Cutaway,
    ClayCutaway,
    Survey,
    Slice,
    /// The pixels that have water.
    Water,
    /// The other pixels of an image that has water.
    Dry,
}

impl ShadingKernel {
    fn entry_point(self) -> &'static str {
        match self {
            Self::Lit => "shade_lit",
            Self::Daylit => "shade_daylit",
            Self::Clay => "shade_clay",
            Self::Cutaway => "shade_cutaway",
            Self::ClayCutaway => "shade_clay_cutaway",
            Self::Survey => "shade_survey",
            Self::Slice => "shade_slice",
            Self::Water => "shade_water",
            Self::Dry => "shade_dry",
        }
    }
}

/// A fragment entry point that tone-maps the shaded image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum TonemapKernel {
    Metered,
    Fixed,
    Linear,
}

impl TonemapKernel {
    fn entry_point(self) -> &'static str {
        match self {
            Self::Metered => "tonemap_metered",
            Self::Fixed => "tonemap_fixed",
            Self::Linear => "tonemap_linear",
        }
    }
}

/// A compute entry point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ComputeKernel {
    BoundClusters,
    ReduceDepth,
    TestClusters,
    TrimDraws,
    SampleMaterials,
}

impl ComputeKernel {
    pub fn module(self) -> RenderModule {
        if self == Self::SampleMaterials { RenderModule::MaterialSamples } else { RenderModule::Culling }
    }

    pub fn entry_point(self) -> &'static str {
        match self {
            Self::BoundClusters => "bound_clusters",
            Self::ReduceDepth => "reduce_depth",
            Self::TestClusters => "test_clusters",
            Self::TrimDraws => "trim_draws",
            Self::SampleMaterials => "sample_materials",
        }
    }
}

/// A render pipeline. Those with a kernel draw a full-screen triangle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum RenderPipelineId {
    Gbuffer,
    Shadow,
    Shade(ShadingKernel),
    Meter,
    Tonemap(TonemapKernel),
    Lines,
    /// Copies the output to a window surface of this format.
    #[cfg_attr(not(feature = "viewer"), expect(dead_code))]
    Blit(TextureFormat),
}

/// Interpolates from the destination to the source by the blend constant.
const ACCUMULATION_BLEND: BlendComponent = BlendComponent {
    src_factor: BlendFactor::Constant,
    dst_factor: BlendFactor::OneMinusConstant,
    operation: wgpu::BlendOperation::Add,
};

impl RenderPipelineId {
    /// The module, and the vertex and fragment entry points.
    pub fn entry_points(self) -> (RenderModule, &'static str, Option<&'static str>) {
        match self {
            Self::Gbuffer => (RenderModule::Geometry, "gbuffer_vertex", Some("gbuffer_fragment")),
            Self::Shadow => (RenderModule::Geometry, "shadow_vertex", None),
            Self::Shade(kernel @ ShadingKernel::Daylit) => {
                (RenderModule::Daylight, "fullscreen_vertex", Some(kernel.entry_point()))
            }
            Self::Shade(kernel) => (RenderModule::Shading, "fullscreen_vertex", Some(kernel.entry_point())),
            Self::Meter => (RenderModule::Tonemap, "fullscreen_vertex", Some("meter_exposure")),
            Self::Tonemap(kernel) => (RenderModule::Tonemap, "fullscreen_vertex", Some(kernel.entry_point())),
            Self::Lines => (RenderModule::Tonemap, "line_vertex", Some("line_fragment")),
            Self::Blit(_) => (RenderModule::Blit, "blit_vertex", Some("blit_fragment")),
        }
    }

    /// The depth test, which is reversed, and whether depth is written. A full-screen triangle has a depth of 0.
    pub fn depth_test(self) -> Option<(CompareFunction, bool)> {
        match self {
            Self::Gbuffer | Self::Shadow => Some((CompareFunction::Greater, true)),
            Self::Shade(ShadingKernel::Water) => Some((CompareFunction::Less, false)),
            Self::Shade(ShadingKernel::Dry) => Some((CompareFunction::GreaterEqual, false)),
            _ => None,
        }
    }

    pub fn color_targets(&self) -> (&[TextureFormat], Option<BlendState>) {
        match self {
            Self::Gbuffer => (&targets::GBUFFER_FORMATS, None),
            Self::Shadow => (&[], None),
            Self::Blit(format) => (std::slice::from_ref(format), None),
            Self::Shade(_) | Self::Meter => (
                &[targets::HDR_FORMAT],
                Some(BlendState { color: ACCUMULATION_BLEND, alpha: ACCUMULATION_BLEND }),
            ),
            Self::Tonemap(_) => (&[targets::OUTPUT_FORMAT], None),
            Self::Lines => (&[targets::OUTPUT_FORMAT], Some(BlendState::ALPHA_BLENDING)),
        }
    }
}
