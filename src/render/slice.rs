//! Samples the distance field on an axis-aligned plane, into a texture.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};
use rayon::prelude::*;

use super::{Camera, Scene, shader_interface::UPLOAD_USAGE, targets::create_render_texture};
use crate::{Error, Result, gpu::upload::UploadBatch};

/// The maximum number of samples along a side.
const MAX_RESOLUTION: f32 = 1536.0;

/// Matches `SlicePlane` in `shaders/render/slice.wgsl`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SliceUniform {
    origin: Vec4,
    u_axis: Vec4,
    v_axis: Vec4,
}

#[derive(Debug)]
pub(super) struct FieldSlice {
    /// The cache key: the scene id, the normal axis, and the plane's coordinate on that axis.
    key: (u64, usize, f32),
    pub uniform: wgpu::Buffer,
    pub distances: wgpu::TextureView,
}

impl FieldSlice {
    /// Returns the slice that `camera` shows, reusing `cached` if it is the same one.
    pub fn from_camera(scene: &Scene, camera: &Camera, cached: Option<Self>) -> Result<Self> {
        let axis = camera.axes()[2].abs().max_position();
        let key = (scene.id, axis, camera.target[axis]);
        if let Some(cached) = cached.filter(|cached| cached.key == key) {
            return Ok(cached);
        }
        let field = scene.field.as_ref().ok_or_else(|| {
            Error::invalid_value("view", "a slice", "another view, unless `Scene::with_field` was called")
        })?;
        let grid = &field.bricks.grid;
        let mut origin = grid.min_cell.as_vec3() * grid.voxel_size;
        let size = (grid.max_cell - grid.min_cell).as_vec3() * grid.voxel_size;
        origin[axis] = camera.target[axis];
        let plane_axes = [(axis + 1) % 3, (axis + 2) % 3];
        let spacing = grid.voxel_size
            * (size[plane_axes[0]].max(size[plane_axes[1]]) / grid.voxel_size / MAX_RESOLUTION).ceil();
        let [width, height] = plane_axes.map(|plane_axis| ((size[plane_axis] / spacing) as u32).max(1) + 1);
        let [u_axis, v_axis] = plane_axes.map(|plane_axis| Vec3::AXES[plane_axis]);
        let distances: Vec<f32> = (0..width * height)
            .into_par_iter()
            .map(|index| {
                let offset = u_axis * (index % width) as f32 + v_axis * (index / width) as f32;
                field.distance((origin + offset * spacing).into())
            })
            .collect();
        let uniform = SliceUniform {
            origin: origin.extend(field.bricks.truncation),
            u_axis: (u_axis / spacing).extend(scene.cave().recipe().voxel_size),
            v_axis: (v_axis / spacing).extend(0.0),
        };
        let gpu = scene.gpu();
        gpu.with_error_scope(|| {
            let target = create_render_texture(gpu, [width, height], 1, wgpu::TextureFormat::R32Float);
            let mut uploads = UploadBatch::new(gpu);
            uploads.write_texture(target.as_image_copy(), bytemuck::cast_slice(&distances), target.size())?;
            let uniform = uploads.create_buffer(&[uniform], UPLOAD_USAGE)?;
            uploads.submit();
            Ok(Self { key, uniform, distances: target.create_view(&Default::default()) })
        })
    }
}
