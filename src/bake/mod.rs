//! Bakes the renderer's material into texture maps, so that a program with no custom shader shows the same rock.
//!
//! An [`Atlas`] unwraps some triangles of a simplified mesh. Each of its texels is projected on to the full mesh, the GPU
//! evaluates the material there, and the shading normal is stored relative to the simplified surface.

mod atlas;
mod charts;
mod packing;
mod rasterizer;
mod surface_walk;
#[cfg(test)]
mod tests;
mod texel_image;

use glam::{Vec3, Vec3A, Vec4};
use image::RgbImage;
use rayon::prelude::*;

use crate::{
    Error, Mesh, Result, Vertex,
    render::{MaterialSample, MaterialSampler, SurfaceSample},
};
use atlas::AtlasChart;
pub(crate) use atlas::{Atlas, compute_smooth_normals};
use packing::CELL_SIZE;
pub(crate) use packing::MAX_ATLAS_SIDE;
use rasterizer::{Fragment, rasterize_chart};
use surface_walk::{SurfacePoint, SurfaceWalker};
use texel_image::{Texel, TexelImage};

/// The maximum number of texels that a cave's surface may cover. Their maps take about 500 MB in a file.
const MAX_TEXEL_COUNT: f32 = 2.5e8;
/// The charts of one dispatch have about this many texels in their bounding boxes.
const BATCH_TEXEL_COUNT: u32 = 1 << 17;
/// A texel's point on the full mesh is at most this multiple of the level's error, plus this many texels, away.
const SEARCH_DISTANCE_PER_ERROR: f32 = 2.0;
const SEARCH_DISTANCE_TEXELS: f32 = 4.0;
/// The footprint at which the material is filtered. A texture is filtered again when it is drawn, so it keeps finer
/// detail than a pixel of the same size would.
pub(crate) const FOOTPRINT_PER_TEXEL: f32 = 0.6;
/// The minimum z of a tangent-space normal. Engines reconstruct it from x and y, so it cannot be negative.
const MIN_NORMAL_Z: f32 = 0.1;

/// The maps of one atlas.
pub(crate) struct BakedMaps {
    /// In sRGB.
    pub color: RgbImage,
    /// In tangent space, with green up.
    pub normal: RgbImage,
    /// Occlusion in red and roughness in green, at half the resolution.
    pub occlusion_roughness: RgbImage,
}

/// Refuses a `texel_size` at which `mesh` has too many texels.
pub(crate) fn check_texel_count(mesh: &Mesh, texel_size: f32) -> Result<()> {
    let area = atlas::compute_area(mesh, &mesh.triangles);
    let min_size = (1000.0 * (area / MAX_TEXEL_COUNT).sqrt()).ceil() / 1000.0;
    if texel_size < min_size {
        let allowed = format!("at least {min_size} m for this cave's {area:.0} m² of rock");
        return Err(Error::invalid_value("export.texel_size", texel_size, allowed));
    }
    Ok(())
}

/// Bakes atlases of any simplification of one mesh.
pub(crate) struct Baker<'a> {
    mesh: &'a Mesh,
    walker: SurfaceWalker<'a>,
    /// The factor on ambient light at each vertex.
    occlusion: &'a [f32],
    sampler: &'a MaterialSampler,
}

/// What is needed to store a texel once its material is known.
struct PendingTexel {
    /// Its index in the chart's image.
    index: u32,
    occlusion: f32,
    normal: Vec3,
    tangent: Vec3,
}

impl<'a> Baker<'a> {
    pub fn new(mesh: &'a Mesh, occlusion: &'a [f32], sampler: &'a MaterialSampler) -> Self {
        Self { mesh, walker: SurfaceWalker::new(mesh), occlusion, sampler }
    }

    /// `atlas` was unwrapped with `smooth_normals`, from triangles that are within `error` metres of the full mesh.
    pub fn bake_atlas(&self, atlas: &Atlas, smooth_normals: &[Vec3], error: f32) -> Result<BakedMaps> {
        let mut texel_count = 0;
        let batches: Vec<&[AtlasChart]> = (atlas.charts)
            .split_inclusive(|chart| {
                texel_count += chart.outline.size().element_product();
                let is_full = texel_count >= BATCH_TEXEL_COUNT;
                texel_count *= u32::from(!is_full);
                is_full
            })
            .collect();
        let batches = batches.into_par_iter().with_max_len(1);
        let chart_images: Vec<Vec<TexelImage>> =
            batches.map(|charts| self.bake_charts(charts, smooth_normals, error)).collect::<Result<_>>()?;
        let mut image = TexelImage::new(atlas.size);
        for (chart, chart_image) in atlas.charts.iter().zip(chart_images.into_iter().flatten()) {
            copy_chart(chart, &chart_image, &mut image);
        }
        image.fill_empty_texels();
        Ok(BakedMaps {
            color: image.to_rgb(|[red, green, blue, ..]| [red, green, blue]),
            normal: image.to_rgb(|[_, _, _, x, y, z, ..]| [x, y, z]),
            occlusion_roughness: image
                .downsample()
                .to_rgb(|[.., occlusion, roughness]| [occlusion, roughness, 0]),
        })
    }

    /// The bounding box of each chart, with its padding filled from that chart alone.
    fn bake_charts(
        &self,
        charts: &[AtlasChart],
        smooth_normals: &[Vec3],
        error: f32,
    ) -> Result<Vec<TexelImage>> {
        let mut surfaces = Vec::new();
        let pending: Vec<Vec<PendingTexel>> = charts
            .iter()
            .map(|chart| self.project_chart(chart, smooth_normals, error, &mut surfaces))
            .collect();
        let mut materials = self.sampler.evaluate(&surfaces)?.into_iter();
        let images = charts.iter().zip(pending).map(|(chart, pending)| {
            let mut image = TexelImage::new(chart.outline.size());
            for (texel, material) in pending.iter().zip(&mut materials) {
                image.texels[texel.index as usize] = Some(encode_texel(texel, &material));
            }
            image.fill_empty_texels();
            image
        });
        Ok(images.collect())
    }

    /// Appends to `surfaces` the point of the full mesh under each baked texel of `chart`.
    fn project_chart(
        &self,
        chart: &AtlasChart,
        smooth_normals: &[Vec3],
        error: f32,
        surfaces: &mut Vec<SurfaceSample>,
    ) -> Vec<PendingTexel> {
        let texel_size = chart.projection.texel_size;
        let max_distance = SEARCH_DISTANCE_PER_ERROR * error + SEARCH_DISTANCE_TEXELS * texel_size;
        let get_corners = |face: usize| chart.faces[face].1.map(|corner| &chart.vertices[corner as usize]);
        // Each walk starts where the last one for the same face ended.
        let mut start_triangles: Vec<u32> = (0..chart.faces.len())
            .map(|face| self.walker.get_vertex_triangle(get_corners(face)[0].source))
            .collect();
        let mut pending = Vec::new();
        for (index, fragment) in (0..).zip(rasterize_chart(chart)) {
            let Some(Fragment { face, barycentric, offset }) = fragment else { continue };
            let corners = get_corners(face as usize);
            let sources = corners.map(|corner| corner.source);
            let origin = interpolate(self.mesh.corners(sources), barycentric)
                + chart.projection.unproject_offset(offset);
            // Smooth normals give both charts at a border the same direction.
            let direction = interpolate(sources.map(|source| smooth_normals[source as usize]), barycentric);
            let (origin, direction) = (Vec3A::from(origin), Vec3A::from(direction).normalize_or(Vec3A::Y));
            let find_crossing =
                |start: u32| self.walker.find_crossing(start, origin, direction, max_distance);
            let start = &mut start_triangles[face as usize];
            let crossing = find_crossing(*start).or_else(|| {
                sources.iter().find_map(|&source| find_crossing(self.walker.get_vertex_triangle(source)))
            });
            // Under a fold of the full mesh, the simplified triangle stands in for it.
            let (vertices, weights) =
                crossing.map_or((sources, barycentric), |SurfacePoint { triangle, barycentric }| {
                    *start = triangle;
                    (self.mesh.triangles[triangle as usize], barycentric)
                });
            let vertex =
                interpolate_vertex(vertices.map(|index| &self.mesh.vertices[index as usize]), weights);
            surfaces.push(SurfaceSample { vertex, footprint: FOOTPRINT_PER_TEXEL * texel_size });
            pending.push(PendingTexel {
                index,
                occlusion: weights.dot(vertices.map(|index| self.occlusion[index as usize]).into()),
                normal: interpolate(corners.map(|corner| corner.normal), barycentric),
                tangent: interpolate(corners.map(|corner| corner.tangent), barycentric),
            });
        }
        pending
    }
}

#[inline(always)]
fn interpolate([a, b, c]: [Vec3; 3], weights: Vec3) -> Vec3 {
    a * weights.x + b * weights.y + c * weights.z
}

#[inline(always)]
fn interpolate_vertex([a, b, c]: [&Vertex; 3], weights: Vec3) -> Vertex {
    let blend = |get: fn(&Vertex) -> [f32; 4]| {
        Vec4::from(get(a)) * weights.x + Vec4::from(get(b)) * weights.y + Vec4::from(get(c)) * weights.z
    };
    // The bias makes every value positive, so that truncation rounds it.
    let flow = (blend(|vertex| vertex.flow.map(f32::from)) + 128.5).as_ivec4() - 128;
    Vertex {
        position: interpolate([a.position.into(), b.position.into(), c.position.into()], weights).into(),
        normal: interpolate([a.normal.into(), b.normal.into(), c.normal.into()], weights).into(),
        flow: flow.as_i8vec4().into(),
        surface: (blend(|vertex| vertex.surface.map(f32::from)) + 0.5).as_u8vec4().into(),
        weights: (blend(|vertex| vertex.weights.map(f32::from)) + 0.5).as_u8vec4().into(),
    }
}

#[inline]
fn encode_texel(texel: &PendingTexel, material: &MaterialSample) -> Texel {
    let (normal, tangent) = (Vec3A::from(texel.normal), Vec3A::from(texel.tangent));
    let bitangent = normal.cross(tangent);
    // Cramer's rule, because an interpolated frame is not orthogonal.
    let local = Vec3A::from(
        [bitangent.cross(normal), bitangent, tangent.cross(bitangent)].map(|row| row.dot(material.normal())),
    );
    let local = local.normalize_or(Vec3A::Z);
    let [x, y, z] = (127.5 * local.with_z(local.z.max(MIN_NORMAL_Z)).normalize() + 128.0).as_u8vec3().into();
    let [red, green, blue] = material.color;
    [red, green, blue, x, y, z, (255.0 * texel.occlusion + 0.5) as u8, material.roughness]
}

/// Copies the cells that `chart` owns.
fn copy_chart(chart: &AtlasChart, chart_image: &TexelImage, atlas_image: &mut TexelImage) {
    for (x, rows) in (0..).step_by(CELL_SIZE as usize).zip(&chart.outline.columns) {
        for y in CELL_SIZE * rows.start..CELL_SIZE * rows.end {
            let source = (y * chart_image.size.x + x) as usize;
            let target = ((chart.corner.y + y) * atlas_image.size.x + chart.corner.x + x) as usize;
            atlas_image.texels[target..][..CELL_SIZE as usize]
                .copy_from_slice(&chart_image.texels[source..][..CELL_SIZE as usize]);
        }
    }
}
