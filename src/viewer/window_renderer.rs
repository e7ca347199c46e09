//! Owns the window's surface, and composites the egui output over the canvas.

use std::sync::Arc;

use egui_wgpu::ScreenDescriptor;
use wgpu::{CurrentSurfaceTexture, SurfaceStatus, TextureFormat};
use winit::window::Window;

use super::{canvas::Canvas, surface_state::SurfaceState};
use crate::{
    Error, Result,
    gpu::Gpu,
    render::{RgbaImage, begin_render_pass, create_render_texture, read_picture},
};

/// In order of preference. Not `*Srgb` formats: egui and the canvas both output sRGB-encoded values.
const SURFACE_FORMATS: [TextureFormat; 2] = [TextureFormat::Bgra8Unorm, TextureFormat::Rgba8Unorm];
/// Frames that may be queued for presentation. This is wgpu's default.
const MAX_FRAME_LATENCY: u32 = 2;

/// The tessellated UI of one frame.
pub(super) struct UiGeometry {
    pub primitives: Vec<egui::ClippedPrimitive>,
    pub pixels_per_point: f32,
}

pub(super) struct WindowRenderer {
    pub gpu: Gpu,
    pub window: Arc<Window>,
    instance: wgpu::Instance,
    /// `None` after the surface is lost, until the next frame recreates it.
    surface: Option<wgpu::Surface<'static>>,
    surface_state: SurfaceState,
    format: TextureFormat,
    ui_renderer: egui_wgpu::Renderer,
    /// Kept from the last frame, for [`Self::capture_frame`].
    ui_geometry: UiGeometry,
}

impl WindowRenderer {
    /// Opens a device on the first adapter that can present to `window`.
    pub fn new(window: Arc<Window>) -> Result<Self> {
        let instance = Gpu::instance();
        let adapters = Gpu::adapters(&instance);
        if adapters.is_empty() {
            return Err(Error::NoAdapter);
        }
        let surface = instance.create_surface(window.clone()).map_err(Error::no_display)?;
        let (adapter, format) = adapters
            .iter()
            .find_map(|adapter| Some((adapter, select_format(&surface, adapter)?)))
            .ok_or_else(|| Error::no_display("no adapter can present to the window"))?;
        let gpu = Gpu::on(adapter)?;
        let options = egui_wgpu::RendererOptions { dithering: false, ..Default::default() };
        Ok(Self {
            ui_renderer: egui_wgpu::Renderer::new(&gpu.device, format, options),
            gpu,
            window,
            instance,
            surface: Some(surface),
            surface_state: SurfaceState::default(),
            format,
            ui_geometry: UiGeometry { primitives: Vec::new(), pixels_per_point: 1.0 },
        })
    }

    /// In pixels, or `None` while the window is minimised.
    pub fn surface_size(&self) -> Option<[u32; 2]> {
        let size: [u32; 2] = self.window.inner_size().into();
        let max_side = self.gpu.device.limits().max_texture_dimension_2d;
        (!size.contains(&0)).then(|| size.map(|side| side.min(max_side)))
    }

    /// Returns false if the surface had no texture available, in which case the caller should retry.
    pub fn present_frame(
        &mut self,
        ui_geometry: UiGeometry,
        mut textures_delta: egui::TexturesDelta,
        canvas: Option<&mut Canvas>,
    ) -> Result<bool> {
        self.ui_geometry = ui_geometry;
        let updated_textures = std::mem::take(&mut textures_delta.set);
        let freed_textures = std::mem::take(&mut textures_delta.free);
        let gpu = self.gpu.clone();
        gpu.with_error_scope(|| {
            for (id, deltas) in &updated_textures {
                for delta in deltas.iter() {
                    self.ui_renderer.update_texture(&gpu.device, &gpu.queue, *id, delta);
                }
            }
            let mut needs_retry = false;
            if let Some(size) = self.surface_size() {
                match self.acquire_texture(size)? {
                    Some(frame) => {
                        self.render_to_texture(&frame.texture, canvas)?;
                        self.window.pre_present_notify();
                        gpu.queue.present(frame);
                    }
                    None => needs_retry = true,
                }
            }
            freed_textures.iter().for_each(|id| self.ui_renderer.free_texture(id));
            Ok(!needs_retry)
        })
    }

    /// Renders the last frame again offscreen, UI included, and reads it back.
    pub fn capture_frame(&mut self, size: [u32; 2], canvas: Option<&mut Canvas>) -> Result<RgbaImage> {
        let gpu = self.gpu.clone();
        gpu.with_error_scope(|| {
            let target = create_render_texture(&gpu, size, 1, self.format);
            self.render_to_texture(&target, canvas)?;
            let mut image = read_picture(&gpu, &target)?;
            if self.format == TextureFormat::Bgra8Unorm {
                image.pixels_mut().for_each(|pixel| pixel.0.swap(0, 2));
            }
            Ok(image)
        })
    }

    fn acquire_texture(&mut self, size: [u32; 2]) -> Result<Option<wgpu::SurfaceTexture>> {
        let surface = match &mut self.surface {
            Some(surface) => surface,
            slot => {
                slot.insert(self.instance.create_surface(self.window.clone()).map_err(Error::no_display)?)
            }
        };
        if self.surface_state.needs_configure(size) {
            let scope = self.gpu.device.push_error_scope(wgpu::ErrorFilter::Validation);
            surface.configure(&self.gpu.device, &create_configuration(self.format, size));
            self.surface_state.record_configure(size, pollster::block_on(scope.pop()))?;
        }
        if !self.surface_state.can_acquire(size) {
            return Ok(None);
        }
        let (status, frame) = match surface.get_current_texture() {
            CurrentSurfaceTexture::Success(frame) => (SurfaceStatus::Good, Some(frame)),
            CurrentSurfaceTexture::Suboptimal(frame) => (SurfaceStatus::Suboptimal, Some(frame)),
            CurrentSurfaceTexture::Outdated => (SurfaceStatus::Outdated, None),
            CurrentSurfaceTexture::Validation => (SurfaceStatus::Validation, None),
            CurrentSurfaceTexture::Timeout => (SurfaceStatus::Timeout, None),
            CurrentSurfaceTexture::Occluded => (SurfaceStatus::Occluded, None),
            CurrentSurfaceTexture::Lost => {
                self.surface = None;
                (SurfaceStatus::Lost, None)
            }
        };
        self.surface_state.record_acquire(status)?;
        Ok(frame)
    }

    fn render_to_texture(&mut self, target: &wgpu::Texture, canvas: Option<&mut Canvas>) -> Result<()> {
        let primitives = &self.ui_geometry.primitives;
        let screen = ScreenDescriptor {
            size_in_pixels: [target.width(), target.height()],
            pixels_per_point: self.ui_geometry.pixels_per_point,
        };
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let upload_commands = self.ui_renderer.update_buffers(
            &self.gpu.device,
            &self.gpu.queue,
            &mut encoder,
            primitives,
            &screen,
        );
        let mut pass = begin_render_pass(&mut encoder, &[target.create_view(&Default::default())], None)
            .forget_lifetime();
        if let Some(canvas) = canvas {
            canvas.blit(&mut pass, target)?;
        }
        self.ui_renderer.render(&mut pass, primitives, &screen);
        drop(pass);
        self.gpu.queue.submit(upload_commands.into_iter().chain([encoder.finish()]));
        Ok(())
    }
}

fn select_format(surface: &wgpu::Surface<'_>, adapter: &wgpu::Adapter) -> Option<TextureFormat> {
    let supported_formats = surface.get_capabilities(adapter).formats;
    SURFACE_FORMATS.into_iter().find(|format| supported_formats.contains(format))
}

fn create_configuration(format: TextureFormat, [width, height]: [u32; 2]) -> wgpu::SurfaceConfiguration {
    wgpu::SurfaceConfiguration {
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        format,
        color_space: Default::default(),
        width,
        height,
        present_mode: wgpu::PresentMode::AutoVsync,
        desired_maximum_frame_latency: MAX_FRAME_LATENCY,
        alpha_mode: wgpu::CompositeAlphaMode::Auto,
        view_formats: Vec::new(),
    }
}
