//! Cached shadow maps: one for the headlamp, six cube faces for each placed light, and the sun's and the zenith's.

use glam::{Vec2, Vec3};

use super::{
    Scene, Shot,
    camera::Projection,
    daylight::{DaylightUniform, build_scene_lights},
    draw_list::{DrawList, DrawTarget},
    lighting_setup::FigurePose,
    lights::{CUBE_FACE_TAN_HALF_FOV, HEADLAMP_TAN_HALF_FOV, LIGHT_COUNT, LIGHT_RANGE, SHADOW_MAP_SIZE},
    pipeline_cache::PipelineCache,
    pipelines::RenderPipelineId,
    targets::{DEPTH_FORMAT, begin_depth_pass, create_render_texture},
};
use crate::{Result, gpu::Gpu};

const LAMP_LAYER_COUNT: u32 = 1 + 6 * (LIGHT_COUNT - 1);
const LAYER_COUNT: u32 = LAMP_LAYER_COUNT + 2;

/// Everything that a shadow map's contents depend on.
#[derive(Clone, Copy, Debug, PartialEq)]
struct ShadowCacheKey {
    scene_id: u64,
    figure: Option<FigurePose>,
    projection: Projection,
}

#[derive(Debug)]
pub(super) struct ShadowMaps {
    pub maps: wgpu::TextureView,
    pub sampler: wgpu::Sampler,
    /// Each layer's view and the key of its contents. A layer without a key is cleared, and casts no shadow.
    layers: Vec<(wgpu::TextureView, Option<ShadowCacheKey>)>,
}

impl ShadowMaps {
    pub fn new(gpu: &Gpu) -> Self {
        let maps = create_render_texture(gpu, [SHADOW_MAP_SIZE; 2], LAYER_COUNT, DEPTH_FORMAT);
        let layers = (0..LAYER_COUNT).map(|base_array_layer| {
            let view = maps.create_view(&wgpu::TextureViewDescriptor {
                dimension: Some(wgpu::TextureViewDimension::D2),
                base_array_layer,
                array_layer_count: Some(1),
                ..Default::default()
            });
            (view, None)
        });
        Self {
            maps: maps.create_view(&Default::default()),
            sampler: gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: wgpu::FilterMode::Linear,
                min_filter: wgpu::FilterMode::Linear,
                compare: Some(wgpu::CompareFunction::GreaterEqual),
                ..Default::default()
            }),
            layers: layers.collect(),
        }
    }

    /// Redraws the stale maps. If `is_draft`, the headlamp casts no shadow, and a placed light keeps a map that was
    /// drawn with the same projection for an earlier scene.
    pub fn update(
        &mut self,
        pipelines: &mut PipelineCache,
        encoder: &mut wgpu::CommandEncoder,
        draw_list: &DrawList<'_>,
        scene: &Scene,
        shot: &Shot,
        is_draft: bool,
    ) -> Result<()> {
        let (scene_id, plan) = (scene.id, scene.cave().plan());
        let lights = build_scene_lights(plan, shot);
        // A light that is off has no projection.
        let lamp_projections = (0..LAMP_LAYER_COUNT as usize).map(|layer| {
            let light = lights[layer.div_ceil(6)];
            let (axes, tan_half_fov) = if layer == 0 {
                (shot.camera.axes(), HEADLAMP_TAN_HALF_FOV)
            } else {
                (get_cube_face_axes((layer - 1) % 6), CUBE_FACE_TAN_HALF_FOV)
            };
            let half_extent = Vec2::splat(tan_half_fov);
            (light.color != Vec3::ZERO).then_some(Projection {
                eye: light.position,
                axes,
                half_extent,
                is_orthographic: false,
            })
        });
        let daylight = DaylightUniform::new(plan, &shot.camera);
        let projections =
            lamp_projections.chain(daylight.iter().flat_map(DaylightUniform::list_projections).map(Some));
        for (layer, ((view, cached_key), projection)) in self.layers.iter_mut().zip(projections).enumerate() {
            let Some(projection) = projection else { continue };
            let key = ShadowCacheKey { scene_id, figure: draw_list.figure.map(|(_, pose)| pose), projection };
            let required_key = (!(is_draft && layer == 0)).then_some(key);
            let can_reuse = is_draft
                && layer > 0
                && cached_key.is_some_and(|cached_key| cached_key.projection == projection);
            if *cached_key != required_key && !can_reuse {
                if required_key.is_some() {
                    let target = DrawTarget {
                        pipeline: RenderPipelineId::Shadow,
                        colors: &[],
                        depth: view,
                        occluder_depth: None,
                        projection,
                        max_distance: (!projection.is_orthographic).then_some(LIGHT_RANGE),
                        clip_offset: Vec2::ZERO,
                    };
                    draw_list.draw(pipelines, encoder, target)?;
                } else {
                    drop(begin_depth_pass(encoder, &[], view, true));
                }
                *cached_key = required_key;
            }
        }
        Ok(())
    }
}

/// The right, up and forward vectors of a cube face, in the order +x, -x, +y, -y, +z, -z.
fn get_cube_face_axes(index: usize) -> [Vec3; 3] {
    let forward = Vec3::AXES[index / 2] * if index.is_multiple_of(2) { 1.0 } else { -1.0 };
    let up = Vec3::AXES[(index / 2 + 2) % 3];
    [forward.cross(up), up, forward]
}
