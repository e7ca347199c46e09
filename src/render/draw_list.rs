//! Draws meshes front to back, in bands of distance. The depth of the nearer bands culls each later one.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec2, Vec3, Vec4};

use super::{
    camera::Projection,
    culling::{CullableMesh, CullingView, VisibleDraws, compute_tile_depths},
    lighting_setup::FigurePose,
    pipeline_cache::PipelineCache,
    pipelines::RenderPipelineId,
    shader_interface::{FIGURE_MATERIAL, RenderBinding, WATER_MATERIAL},
    targets::begin_depth_pass,
};
use crate::{Group, Result, gpu::GpuMesh};

/// The distances at which a view from inside the cave starts a new band, in metres.
const BAND_LIMITS: [f32; 2] = [3.0, 11.0];

/// Matches `Draw` in `shaders/render/geometry.wgsl`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct DrawUniform {
    clip_from_model: Mat4,
    yaw_cos_sin: Vec2,
    material: [f32; 2],
    offset: Vec4,
}

impl DrawUniform {
    fn with_material(self, material: usize) -> Self {
        Self { material: [material as f32; 2], ..self }
    }

    fn bind(
        self,
        pipelines: &mut PipelineCache,
        render_pass: &mut wgpu::RenderPass<'_>,
        pipeline: RenderPipelineId,
    ) -> Result<()> {
        let buffer = pipelines.upload(&[self])?;
        pipelines.bind(render_pass, pipeline, &[(RenderBinding::Draw, buffer.as_entire_binding())])
    }
}

/// The meshes to draw for one region.
#[derive(Default)]
pub(super) struct RegionDraw<'a> {
    /// The region's centre relative to the camera's region, in metres.
    pub offset: Vec3,
    pub rock: Option<&'a CullableMesh>,
    pub ground: Option<&'a CullableMesh>,
    pub decor: Option<&'a CullableMesh>,
    pub water: Option<&'a CullableMesh>,
}

/// All geometry of one pass.
pub(super) struct DrawList<'a> {
    pub regions: Vec<RegionDraw<'a>>,
    /// The scale figure's mesh and pose.
    pub figure: Option<(&'a GpuMesh, FigurePose)>,
}

/// The attachments and the view that a [`DrawList`] is drawn with.
#[derive(Clone, Copy)]
pub(super) struct DrawTarget<'a> {
    pub pipeline: RenderPipelineId,
    pub colors: &'a [wgpu::TextureView],
    /// It is cleared first.
    pub depth: &'a wgpu::TextureView,
    /// The depth of an earlier pass with the same view. Geometry behind it may be skipped.
    pub occluder_depth: Option<&'a wgpu::TextureView>,
    pub projection: Projection,
    /// The draw distance of a view from inside the cave, in metres. An exterior view has none.
    pub max_distance: Option<f32>,
    /// A translation in clip space.
    pub clip_offset: Vec2,
}

impl DrawTarget<'_> {
    fn to_clip_matrix(self) -> Mat4 {
        Mat4::from_translation(self.clip_offset.extend(0.0)) * self.projection.to_matrix()
    }
}

/// The draws of one region in one band.
struct RegionBand<'a> {
    offset: Vec3,
    /// Rock, ground and decor.
    solids: Vec<VisibleDraws<'a>>,
    water: Vec<VisibleDraws<'a>>,
}

impl DrawList<'_> {
    pub fn draw(
        &self,
        pipelines: &mut PipelineCache,
        encoder: &mut wgpu::CommandEncoder,
        target: DrawTarget<'_>,
    ) -> Result<()> {
        let has_bands = target.max_distance.is_some() && target.occluder_depth.is_none();
        let limits: &[f32] = if has_bands { &BAND_LIMITS } else { &[] };
        let ends = limits.iter().copied().chain([target.max_distance.unwrap_or(f32::INFINITY)]);
        let mut start = 0.0;
        for (band_index, end) in ends.enumerate() {
            let is_last = band_index == limits.len();
            let occluder_depth = if band_index == 0 { target.occluder_depth } else { Some(target.depth) };
            let tile_depths = compute_tile_depths(pipelines, encoder, occluder_depth)?;
            let regions = self.cull_band(pipelines, encoder, target, start..end, is_last, &tile_depths)?;
            let mut render_pass = begin_depth_pass(encoder, target.colors, target.depth, band_index == 0);
            for region in regions {
                region.draw(pipelines, &mut render_pass, target)?;
            }
            if is_last {
                self.draw_figure(pipelines, &mut render_pass, target)?;
            }
            start = end;
        }
        Ok(())
    }

    fn cull_band(
        &self,
        pipelines: &mut PipelineCache,
        encoder: &mut wgpu::CommandEncoder,
        target: DrawTarget<'_>,
        distances: Range<f32>,
        is_last: bool,
        tile_depths: &wgpu::Buffer,
    ) -> Result<Vec<RegionBand<'_>>> {
        let mut bands = Vec::new();
        for &RegionDraw { offset, rock, ground, decor, water } in &self.regions {
            let view = CullingView {
                projection: Projection { eye: target.projection.eye - offset, ..target.projection },
                clip_from_model: target.to_clip_matrix() * Mat4::from_translation(offset),
                distances: distances.clone(),
                includes_uploaded_meshes: is_last,
                tile_depths,
            };
            let mut band = RegionBand { offset, solids: Vec::new(), water: Vec::new() };
            for mesh in rock.into_iter().chain(ground).chain(decor) {
                band.solids.extend(mesh.cull(pipelines, encoder, &view)?);
            }
            if let Some(mesh) = water {
                band.water = mesh.cull(pipelines, encoder, &view)?;
            }
            bands.push(band);
        }
        Ok(bands)
    }

    fn draw_figure(
        &self,
        pipelines: &mut PipelineCache,
        render_pass: &mut wgpu::RenderPass<'_>,
        target: DrawTarget<'_>,
    ) -> Result<()> {
        let Some((mesh, FigurePose { foot_position, facing })) = self.figure else { return Ok(()) };
        let world_from_model =
            Mat4::from_translation(foot_position) * Mat4::from_rotation_y(facing.x.atan2(facing.z));
        let uniform = DrawUniform {
            clip_from_model: target.to_clip_matrix() * world_from_model,
            yaw_cos_sin: Vec2::new(facing.z, facing.x),
            ..DrawUniform::zeroed()
        };
        uniform.with_material(FIGURE_MATERIAL).bind(pipelines, render_pass, target.pipeline)?;
        mesh.draw(render_pass, Group::Walls);
        Ok(())
    }
}

impl RegionBand<'_> {
    fn draw(
        &self,
        pipelines: &mut PipelineCache,
        render_pass: &mut wgpu::RenderPass<'_>,
        target: DrawTarget<'_>,
    ) -> Result<()> {
        let uniform = DrawUniform {
            clip_from_model: target.to_clip_matrix(),
            yaw_cos_sin: Vec2::X,
            offset: self.offset.extend(0.0),
            ..DrawUniform::zeroed()
        };
        let solids = Group::ALL.map(|group| (group as usize, group, &self.solids));
        for (material, group, pages) in
            solids.into_iter().chain([(WATER_MATERIAL, Group::Walls, &self.water)])
        {
            if !pages.is_empty() {
                uniform.with_material(material).bind(pipelines, render_pass, target.pipeline)?;
            }
            for page in pages {
                page.draw(render_pass, group);
            }
        }
        Ok(())
    }
}
