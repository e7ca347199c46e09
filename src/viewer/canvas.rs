//! Progressive rendering of the 3D view: a low-resolution draft after any change, then one full-resolution sample
//! per frame until the image converges.

use egui::{Pos2, Rect, vec2};

use crate::{
    Result,
    gpu::Gpu,
    render::{RenderTargets, Renderer, Scene, Shot},
};

#[derive(Clone, Copy, Debug)]
struct RenderQuality {
    max_draft_pixel_count: f32,
    draft_sample_count: u32,
    final_sample_count: u32,
}

/// The draft is about 1920 × 1080.
const HARDWARE_QUALITY: RenderQuality =
    RenderQuality { max_draft_pixel_count: 2.1e6, draft_sample_count: 2, final_sample_count: 24 };
/// The draft is about 400 × 225.
const SOFTWARE_QUALITY: RenderQuality =
    RenderQuality { max_draft_pixel_count: 9e4, draft_sample_count: 1, final_sample_count: 4 };
/// Blend factor towards the metered exposure, per frame of camera motion. Below 1, it suppresses flicker.
const EXPOSURE_ADAPTATION_RATE: f64 = 0.3;

#[derive(Debug)]
pub(super) struct Canvas {
    /// Position in the window, in pixels.
    pub rect: Rect,
    gpu: Gpu,
    renderer: Renderer,
    quality: RenderQuality,
    /// The scene id and the shot that the targets hold.
    rendered_view: Option<(u64, Shot)>,
    draft_target: RenderTargets,
    final_target: RenderTargets,
}

impl Canvas {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            rect: Rect::NOTHING,
            gpu: gpu.clone(),
            renderer: Renderer::new(gpu)?,
            quality: if gpu.is_software() { SOFTWARE_QUALITY } else { HARDWARE_QUALITY },
            rendered_view: None,
            draft_target: RenderTargets::new(gpu, [1, 1]),
            final_target: RenderTargets::new(gpu, [1, 1]),
        })
    }

    pub fn is_converged(&self) -> bool {
        self.final_target.sample_count >= self.quality.final_sample_count
    }

    /// Renders a draft if `scene`, `shot` or `size` changed. Otherwise adds one sample, if `may_refine`.
    /// After an error the image counts as converged, so that the failing view is not retried every frame.
    pub fn render(&mut self, scene: &Scene, shot: &Shot, size: [u32; 2], may_refine: bool) -> Result<()> {
        let gpu = self.gpu.clone();
        let result = gpu.with_error_scope(|| {
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            if self.rendered_view != Some((scene.id, *shot)) || self.final_target.size != size {
                self.render_draft(&mut encoder, scene, shot, size)?;
            } else if may_refine && !self.is_converged() {
                self.renderer.accumulate_sample(&mut encoder, &mut self.final_target, scene, shot, false)?;
                self.renderer.tonemap(&mut encoder, &self.final_target, scene, shot, 1.0)?;
            }
            gpu.queue.submit([encoder.finish()]);
            Ok(())
        });
        result.inspect_err(|_| self.final_target.sample_count = self.quality.final_sample_count)
    }

    /// Draws the best available image into [`Self::rect`] of `target`.
    pub fn blit(&mut self, pass: &mut wgpu::RenderPass<'_>, target: &wgpu::Texture) -> Result<()> {
        let target_rect =
            Rect::from_min_size(Pos2::ZERO, vec2(target.width() as f32, target.height() as f32));
        let rect = self.rect.intersect(target_rect);
        if !rect.is_positive() {
            return Ok(());
        }
        pass.set_viewport(rect.left(), rect.top(), rect.width(), rect.height(), 0.0, 1.0);
        let source = if self.final_target.sample_count > 0 { &self.final_target } else { &self.draft_target };
        self.renderer.blit(pass, target.format(), source)
    }

    fn render_draft(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        scene: &Scene,
        shot: &Shot,
        size: [u32; 2],
    ) -> Result<()> {
        let previous_view = self.rendered_view.replace((scene.id, *shot));
        if self.final_target.size != size {
            let scale = (self.quality.max_draft_pixel_count / (size[0] * size[1]) as f32).sqrt().min(1.0);
            self.draft_target =
                RenderTargets::new(&self.gpu, size.map(|side| (side as f32 * scale).ceil() as u32));
            self.final_target = RenderTargets::new(&self.gpu, size);
        }
        self.draft_target.sample_count = 0;
        self.final_target.sample_count = 0;
        for _ in 0..self.quality.draft_sample_count {
            self.renderer.accumulate_sample(
                encoder,
                &mut self.draft_target,
                scene,
                shot,
                self.gpu.is_software(),
            )?;
        }
        let is_camera_motion = previous_view
            .is_some_and(|(_, previous_shot)| Shot { camera: shot.camera, ..previous_shot } == *shot);
        let adaptation_rate = if is_camera_motion { EXPOSURE_ADAPTATION_RATE } else { 1.0 };
        self.renderer.tonemap(encoder, &self.draft_target, scene, shot, adaptation_rate)
    }
}
