//! Records the passes of an image: G-buffer, shadow maps, shading, water, tone mapping and annotations.

use std::slice::from_ref;

use glam::Vec2;
use wgpu::BindingResource::{Sampler, TextureView};

use super::{
    Overlay, RgbaImage, Scene, Shot, View,
    annotations::build_annotations,
    check_picture,
    draw_list::{DrawList, DrawTarget, RegionDraw},
    figure::build_figure_mesh,
    frame_uniform::FrameUniform,
    picture::read_picture,
    pipeline_cache::PipelineCache,
    pipelines::{RenderPipelineId, ShadingKernel, TonemapKernel},
    shader_interface::RenderBinding,
    shadows::ShadowMaps,
    slice::FieldSlice,
    targets::{HDR_FORMAT, RenderTargets, begin_depth_pass, begin_render_pass, create_render_texture},
};
use crate::{
    Cave, Error, Result,
    gpu::{Gpu, GpuMesh},
};

/// The draw distance of inside views, in metres.
const DRAW_DISTANCE: f32 = 70.0;
const DEFAULT_PICTURE_SIZE: [u32; 2] = [1280, 720];
const DEFAULT_SAMPLE_COUNT: u32 = 4;

impl Cave {
    /// Renders the image of a `.png` export, from the best inside camera.
    pub(crate) fn picture(&self) -> Result<RgbaImage> {
        let scene = Scene::new(self)?;
        let mut renderer = Renderer::new(scene.gpu())?;
        renderer.picture(&scene, &scene.shot(View::Inside, None)?, DEFAULT_PICTURE_SIZE, DEFAULT_SAMPLE_COUNT)
    }
}

/// Draws scenes on one device. Reuse it: it caches the compiled pipelines and the shadow maps.
#[derive(Debug)]
pub struct Renderer {
    pipelines: PipelineCache,
    shadows: ShadowMaps,
    /// One texel: the base-2 logarithm of the exposure.
    metered_exposure: wgpu::TextureView,
    figure: Option<GpuMesh>,
    slice: Option<FieldSlice>,
}

impl Renderer {
    /// Creates a renderer. Pipelines are compiled on first use.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        gpu.with_error_scope(|| {
            Ok(Self {
                pipelines: PipelineCache::new(gpu),
                shadows: ShadowMaps::new(gpu),
                metered_exposure: create_render_texture(gpu, [1, 1], 1, HDR_FORMAT)
                    .create_view(&Default::default()),
                figure: None,
                slice: None,
            })
        })
    }

    /// Renders `shot` and blocks until it is read back. More `samples` smooth edges and shadows; 8 is usually enough.
    pub fn picture(&mut self, scene: &Scene, shot: &Shot, size: [u32; 2], samples: u32) -> Result<RgbaImage> {
        check_picture(size, samples)?;
        let gpu = self.pipelines.gpu.clone();
        let mut targets = gpu.with_error_scope(|| Ok(RenderTargets::new(&gpu, size)))?;
        for _ in 0..samples {
            gpu.submit_and_wait(|encoder| self.accumulate_sample(encoder, &mut targets, scene, shot, false))?;
        }
        gpu.submit_and_wait(|encoder| self.tonemap(encoder, &targets, scene, shot, 1.0))?;
        read_picture(&gpu, targets.output.texture())
    }

    /// Accumulates one sample into `targets`. `is_draft` selects cheaper shadows.
    pub(crate) fn accumulate_sample(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        targets: &mut RenderTargets,
        scene: &Scene,
        shot: &Shot,
        is_draft: bool,
    ) -> Result<()> {
        let result = self.record_sample(encoder, targets, scene, shot, is_draft);
        self.pipelines.uploads.submit();
        result
    }

    fn record_sample(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        targets: &mut RenderTargets,
        scene: &Scene,
        shot: &Shot,
        is_draft: bool,
    ) -> Result<()> {
        shot.validate()?;
        if scene.gpu().device != self.pipelines.gpu.device {
            return Err(Error::invalid_value("scene", "on another device", "on the renderer's device"));
        }
        self.pipelines.has_areas = scene.material_buffers.has_areas;
        let frame = FrameUniform::new(scene, shot, targets.size, targets.sample_count);
        self.record_geometry(encoder, targets, scene, shot, frame.jitter, is_draft)?;
        let frame = self.pipelines.upload(&[frame])?;
        let mut resources = vec![
            (RenderBinding::Frame, frame.as_entire_binding()),
            (RenderBinding::GbufferDepth, TextureView(&targets.depth)),
            (RenderBinding::ShadowMaps, TextureView(&self.shadows.maps)),
            (RenderBinding::ShadowSampler, Sampler(&self.shadows.sampler)),
        ];
        resources.extend(
            [RenderBinding::GbufferNormal, RenderBinding::GbufferFlow, RenderBinding::GbufferAttributes]
                .into_iter()
                .zip(targets.gbuffer.iter().map(TextureView)),
        );
        resources.extend(scene.material_buffers.iter_resources());
        if let Some(slice) = &self.slice {
            resources.extend([
                (RenderBinding::SlicePlane, slice.uniform.as_entire_binding()),
                (RenderBinding::SliceDistances, TextureView(&slice.distances)),
            ]);
        }
        let kernel = match (shot.view, shot.uses_flat_colors()) {
            (View::Inside, false) if scene.ground.is_some() => ShadingKernel::Daylit,
            (View::Inside, false) => ShadingKernel::Lit,
            (View::Inside, true) => ShadingKernel::Clay,
            (View::Cutaway, false) => ShadingKernel::Cutaway,
            (View::Cutaway, true) => ShadingKernel::ClayCutaway,
            (View::Plan | View::Profile, _) => ShadingKernel::Survey,
            (View::Slice, _) => ShadingKernel::Slice,
        };
        targets.sample_count += 1;
        let weight = 1.0 / f64::from(targets.sample_count);
        let pipeline = RenderPipelineId::Shade(kernel);
        if !shot.is_lit() || !scene.has_water() {
            let output = &targets.accumulated_color;
            return self.pipelines.draw_fullscreen(encoder, output, pipeline, &resources, weight);
        }
        self.pipelines.draw_fullscreen(encoder, &targets.opaque_color, pipeline, &resources, 1.0)?;
        resources.extend([
            (RenderBinding::OpaqueColor, TextureView(&targets.opaque_color)),
            (RenderBinding::WaterDepth, TextureView(&targets.water_depth)),
            (RenderBinding::WaterFlow, TextureView(&targets.water_gbuffer[1])),
        ]);
        // The water's depth sends each pixel to one of the two kernels.
        let mut render_pass =
            begin_render_pass(encoder, from_ref(&targets.accumulated_color), Some(&targets.water_depth));
        for kernel in [ShadingKernel::Water, ShadingKernel::Dry] {
            self.pipelines.draw_triangle(
                &mut render_pass,
                RenderPipelineId::Shade(kernel),
                &resources,
                weight,
            )?;
        }
        Ok(())
    }

    /// Updates the inputs of shading: the G-buffer, and the shadow maps or the slice.
    fn record_geometry(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        targets: &RenderTargets,
        scene: &Scene,
        shot: &Shot,
        jitter: Vec2,
        is_draft: bool,
    ) -> Result<()> {
        if shot.view == View::Slice {
            self.slice = Some(FieldSlice::from_camera(scene, &shot.camera, self.slice.take())?);
            drop(begin_depth_pass(encoder, &[], &targets.depth, true));
            return Ok(());
        }
        let figure_pose = shot.lighting.figure.filter(|_| shot.figure);
        if figure_pose.is_some() && self.figure.is_none() {
            self.figure = Some(GpuMesh::upload(scene.gpu(), &build_figure_mesh()?)?);
        }
        let regions = scene.regions().map(|(offset, region)| RegionDraw {
            offset,
            rock: Some(&region.rock_mesh),
            ground: region.ground.as_ref().filter(|_| shot.view == View::Inside),
            decor: region
                .decor
                .as_ref()
                .filter(|_| shot.view == View::Inside && shot.overlay != Overlay::Effect),
            water: region
                .water
                .as_ref()
                .filter(|_| matches!(shot.view, View::Cutaway | View::Plan) && shot.overlay == Overlay::None),
        });
        let mut draw_list =
            DrawList { regions: regions.collect(), figure: self.figure.as_ref().zip(figure_pose) };
        let is_lit = shot.is_lit();
        if is_lit {
            self.shadows.update(&mut self.pipelines, encoder, &draw_list, scene, shot, is_draft)?;
        }
        if shot.overlay == Overlay::Effect {
            let missing_effect_error = || {
                Error::invalid_value(
                    "overlay",
                    "an effect",
                    "another overlay, unless `Scene::with_effect` was called",
                )
            };
            draw_list.regions[0].rock = Some(scene.effect.as_ref().ok_or_else(missing_effect_error)?);
        }
        let target = DrawTarget {
            pipeline: RenderPipelineId::Gbuffer,
            colors: &targets.gbuffer,
            depth: &targets.depth,
            occluder_depth: None,
            projection: shot.to_projection(targets.size),
            max_distance: (shot.view == View::Inside).then_some(DRAW_DISTANCE),
            clip_offset: jitter * Vec2::new(-2.0 / targets.size[0] as f32, 2.0 / targets.size[1] as f32),
        };
        draw_list.draw(&mut self.pipelines, encoder, target)?;
        if is_lit && scene.has_water() {
            let regions = scene.regions().map(|(offset, region)| RegionDraw {
                offset,
                water: region.water.as_ref(),
                ..RegionDraw::default()
            });
            let target = DrawTarget {
                colors: &targets.water_gbuffer,
                depth: &targets.water_depth,
                occluder_depth: Some(&targets.depth),
                ..target
            };
            DrawList { regions: regions.collect(), figure: None }.draw(
                &mut self.pipelines,
                encoder,
                target,
            )?;
        }
        Ok(())
    }

    /// Tone-maps `targets` and draws the annotations. `adaptation` is the blend weight from the previous exposure to
    /// the newly metered one.
    pub(crate) fn tonemap(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        targets: &RenderTargets,
        scene: &Scene,
        shot: &Shot,
        adaptation: f64,
    ) -> Result<()> {
        let result = self.record_tonemap(encoder, targets, scene, shot, adaptation);
        self.pipelines.uploads.submit();
        result
    }

    fn record_tonemap(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        targets: &RenderTargets,
        scene: &Scene,
        shot: &Shot,
        adaptation: f64,
    ) -> Result<()> {
        let frame = self.pipelines.upload(&[FrameUniform::new(scene, shot, targets.size, 0)])?;
        let resources = [
            (RenderBinding::Frame, frame.as_entire_binding()),
            (RenderBinding::AccumulatedColor, TextureView(&targets.accumulated_color)),
            (RenderBinding::MeteredExposure, TextureView(&self.metered_exposure)),
            (RenderBinding::GbufferDepth, TextureView(&targets.depth)),
        ];
        if shot.view == View::Inside {
            self.pipelines.draw_fullscreen(
                encoder,
                &self.metered_exposure,
                RenderPipelineId::Meter,
                &resources,
                adaptation,
            )?;
        }
        let kernel = if shot.view.is_parallel() {
            TonemapKernel::Linear
        } else if shot.view == View::Inside {
            TonemapKernel::Metered
        } else {
            TonemapKernel::Fixed
        };
        self.pipelines.draw_fullscreen(
            encoder,
            &targets.output,
            RenderPipelineId::Tonemap(kernel),
            &resources,
            1.0,
        )?;
        let lines = build_annotations(scene, shot, targets.size)?;
        if !lines.is_empty() {
            let mut render_pass = begin_render_pass(encoder, from_ref(&targets.output), None);
            self.pipelines.bind(&mut render_pass, RenderPipelineId::Lines, &resources)?;
            render_pass.set_vertex_buffer(0, self.pipelines.upload(&lines)?.slice(..));
            render_pass.draw(0..4, 0..lines.len() as u32);
        }
        Ok(())
    }

    /// Draws the output of `targets` over the viewport of `render_pass`, with bilinear filtering.
    #[cfg(feature = "viewer")]
    pub(crate) fn blit(
        &mut self,
        render_pass: &mut wgpu::RenderPass<'_>,
        format: wgpu::TextureFormat,
        targets: &RenderTargets,
    ) -> Result<()> {
        let filter = wgpu::FilterMode::Linear;
        let sampler = self.pipelines.gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: filter,
            min_filter: filter,
            ..Default::default()
        });
        self.pipelines.bind(
            render_pass,
            RenderPipelineId::Blit(format),
            &[
                (RenderBinding::BlitSource, TextureView(&targets.output)),
                (RenderBinding::LinearSampler, Sampler(&sampler)),
            ],
        )?;
        render_pass.draw(0..3, 0..1);
        Ok(())
    }
}
