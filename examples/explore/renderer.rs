//! The game's renderer: a device, a surface, and one pipeline that draws the cave's GPU buffers without a copy.

use std::{error::Error, sync::Arc, time::Duration};

use speleo::{
    Group,
    glam::{DVec3, Mat4, Quat, Vec3, Vec4},
    gpu::GpuMesh,
    live::Live,
    wgpu::{self, BufferUsages, CurrentSurfaceTexture, util::DeviceExt, wgc::present::ConfigureSurfaceError},
};
use winit::window::Window;

const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
/// Consecutive surface failures that end the program. A resize or a display change causes a few.
const MAX_CONSECUTIVE_FAILURES: u32 = 50;
const RETRY_INTERVAL: Duration = Duration::from_millis(100);
/// The cotangent of half the vertical field of view.
const FOCAL_LENGTH: f32 = 1.5;
/// In metres.
const NEAR_PLANE: f32 = 0.05;
/// One instance per draw: the region's offset from the eye, and the group's colour.
const INSTANCE_LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
    array_stride: size_of::<[Vec3; 2]>() as u64,
    step_mode: wgpu::VertexStepMode::Instance,
    attributes: &wgpu::vertex_attr_array![4 => Float32x3, 5 => Float32x3],
};

pub struct Renderer {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    instance: wgpu::Instance,
    window: Arc<Window>,
    /// `None` after the surface is lost.
    surface: Option<wgpu::Surface<'static>>,
    configuration: wgpu::SurfaceConfiguration,
    /// `None` while the surface needs to be configured.
    depth_view: Option<wgpu::TextureView>,
    is_suboptimal: bool,
    consecutive_failure_count: u32,
    pipeline: wgpu::RenderPipeline,
}

impl Renderer {
    pub async fn new(window: Arc<Window>) -> Result<Self, Box<dyn Error>> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let surface = instance.create_surface(window.clone())?;
        let options =
            wgpu::RequestAdapterOptions { compatible_surface: Some(&surface), ..Default::default() };
        let adapter = instance.request_adapter(&options).await?;
        let (device, queue) = adapter.request_device(&Default::default()).await?;
        let mut configuration =
            surface.get_default_config(&adapter, 1, 1).ok_or("the adapter does not support the surface")?;
        configuration.format = configuration.format.add_srgb_suffix();
        configuration.present_mode = wgpu::PresentMode::AutoVsync;
        let module = &device.create_shader_module(wgpu::include_wgsl!("rock.wgsl"));
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some("rock"),
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[Some(GpuMesh::VERTEX_LAYOUT), Some(INSTANCE_LAYOUT)],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(configuration.format.into())],
            }),
            primitive: wgpu::PrimitiveState { cull_mode: Some(wgpu::Face::Back), ..Default::default() },
            depth_stencil: Some(wgpu::DepthStencilState {
                format: DEPTH_FORMAT,
                depth_write_enabled: Some(true),
                depth_compare: Some(wgpu::CompareFunction::Greater),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        Ok(Self {
            device,
            queue,
            instance,
            window,
            surface: Some(surface),
            configuration,
            depth_view: None,
            is_suboptimal: false,
            consecutive_failure_count: 0,
            pipeline,
        })
    }

    /// Returns the next surface texture, or `None` if this frame must be skipped.
    pub fn acquire_frame(&mut self) -> Result<Option<wgpu::SurfaceTexture>, Box<dyn Error>> {
        let size = self.window.inner_size();
        if size.width == 0 || size.height == 0 {
            return Ok(None);
        }
        if (self.configuration.width, self.configuration.height) != size.into() {
            (self.configuration.width, self.configuration.height) = size.into();
            self.depth_view = None;
        }
        let surface = match &mut self.surface {
            Some(surface) => surface,
            slot => slot.insert(self.instance.create_surface(self.window.clone())?),
        };
        if self.is_suboptimal || self.depth_view.is_none() {
            let scope = self.device.push_error_scope(wgpu::ErrorFilter::Validation);
            surface.configure(&self.device, &self.configuration);
            match pollster::block_on(scope.pop()) {
                None => {
                    self.depth_view = Some(create_depth_view(&self.device, size.width, size.height));
                    self.is_suboptimal = false;
                }
                // wgpu keeps the previous swapchain, and the next frame retries.
                Some(error) if is_concurrent_submission(&error) => {}
                Some(error) => return self.record_failure(&error.to_string()).map(|()| None),
            }
        }
        if self.depth_view.is_none() {
            return Ok(None);
        }
        let status = surface.get_current_texture();
        self.is_suboptimal |= matches!(status, CurrentSurfaceTexture::Suboptimal(_));
        match status {
            CurrentSurfaceTexture::Success(frame) | CurrentSurfaceTexture::Suboptimal(frame) => {
                self.consecutive_failure_count = 0;
                return Ok(Some(frame));
            }
            CurrentSurfaceTexture::Outdated => self.depth_view = None,
            CurrentSurfaceTexture::Lost => {
                self.surface = None;
                self.record_failure("the surface was lost")?;
            }
            CurrentSurfaceTexture::Validation => {
                self.record_failure("acquiring a texture failed validation")?
            }
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded => {}
        }
        Ok(None)
    }

    /// Schedules a reconfiguration, and returns `cause` as an error once the failure is persistent.
    fn record_failure(&mut self, cause: &str) -> Result<(), Box<dyn Error>> {
        self.depth_view = None;
        self.consecutive_failure_count += 1;
        if self.consecutive_failure_count < MAX_CONSECUTIVE_FAILURES {
            std::thread::sleep(RETRY_INTERVAL);
            return Ok(());
        }
        Err(format!("the surface failed in {MAX_CONSECUTIVE_FAILURES} consecutive frames: {cause}").into())
    }

    pub fn draw(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        target: &wgpu::Texture,
        cave: &Live,
        eye: DVec3,
        orientation: Quat,
    ) {
        // An infinite reverse-Z perspective projection.
        let scale = Vec4::new(target.height() as f32 / target.width() as f32, 1.0, 0.0, 0.0) * FOCAL_LENGTH;
        let projection = Mat4::from_cols(scale * Vec4::X, scale * Vec4::Y, Vec4::NEG_W, Vec4::Z * NEAR_PLANE);
        let view_projection =
            self.create_buffer(&[projection * Mat4::from_quat(orientation.inverse())], BufferUsages::UNIFORM);
        let bind_group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry { binding: 0, resource: view_projection.as_entire_binding() }],
        });
        // Camera-relative rendering: `eye` is subtracted in `f64`, so precision does not fall with distance.
        let draws: Vec<_> =
            cave.regions().flat_map(|region| Group::ALL.map(|group| (region, group))).collect();
        let palette = cave.recipe().appearance.resolve();
        let instances: Vec<[Vec3; 2]> = draws
            .iter()
            .map(|(region, group)| [(region.offset() - eye).as_vec3(), palette.material(*group).color])
            .collect();
        let instance_buffer = self.create_buffer(&instances, BufferUsages::VERTEX);

        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &target.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            })],
            depth_stencil_attachment: self.depth_view.as_ref().map(|view| {
                wgpu::RenderPassDepthStencilAttachment {
                    view,
                    depth_ops: Some(Default::default()),
                    stencil_ops: None,
                }
            }),
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &bind_group, &[]);
        for ((region, group), index) in draws.into_iter().zip(0..) {
            pass.set_vertex_buffer(1, instance_buffer.slice(index * INSTANCE_LAYOUT.array_stride..));
            region.mesh().draw(&mut pass, group);
        }
    }

    fn create_buffer<T: bytemuck::Pod>(&self, items: &[T], usage: BufferUsages) -> wgpu::Buffer {
        let contents = bytemuck::cast_slice(items);
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
    }
}

fn create_depth_view(device: &wgpu::Device, width: u32, height: u32) -> wgpu::TextureView {
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: Some("depth"),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: DEPTH_FORMAT,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
    });
    texture.create_view(&Default::default())
}

/// `Surface::configure` waits for an idle queue, and fails if one of Speleo's threads submits during that wait. This
/// can repeat for as long as a generation runs, so it does not count as a failure.
fn is_concurrent_submission(error: &wgpu::Error) -> bool {
    std::iter::successors(error.source(), |&cause| cause.source())
        .any(|cause| matches!(cause.downcast_ref(), Some(ConfigureSurfaceError::GpuWaitTimeout)))
}
