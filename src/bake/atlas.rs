//! Unwraps a set of triangles into one atlas, with a tangent frame at each vertex.

use glam::{UVec2, Vec2, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{
    charts::{Chart, Projection, build_charts},
    packing::{MAX_ATLAS_SIDE, Outline, pack_outlines},
};
use crate::Mesh;

/// Factors on the texel size. An atlas takes the first that gives it as few texels as the last does.
const TEXEL_SCALES: [f32; 4] = [1.0, 1.07, 1.14, 1.2];
/// No packing covers more than this fraction of an atlas, so a larger surface is not tried.
const MAX_COVERAGE: f32 = 0.6;
/// A vertex keeps its smooth normal while the cosine to its chart's own normal is above this. Otherwise the border is a
/// hard edge, because a normal map cannot point below the tangent plane.
const MIN_SMOOTH_NORMAL_COSINE: f32 = 0.75;

/// A vertex of one chart.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AtlasVertex {
    /// Its index in the full mesh.
    pub source: u32,
    pub normal: Vec3,
    /// Along increasing u. No chart is mirrored, so the bitangent is `normal × tangent`.
    pub tangent: Vec3,
    /// In texels, from the corner of the chart's outline.
    pub(super) position: Vec2,
}

#[derive(Clone, Debug)]
pub(crate) struct AtlasChart {
    pub vertices: Vec<AtlasVertex>,
    /// Each has its index among the unwrapped triangles, and its corners in `vertices`.
    pub faces: Vec<(usize, [u32; 3])>,
    pub(super) projection: Projection,
    pub(super) outline: Outline,
    /// The corner of the outline in the atlas, in texels.
    pub(super) corner: UVec2,
}

/// Charts that do not overlap.
#[derive(Clone, Debug)]
pub(crate) struct Atlas {
    /// In texels. Each side is a power of two.
    pub size: UVec2,
    pub charts: Vec<AtlasChart>,
}

impl Atlas {
    /// `triangles` index the vertices of `mesh` and `smooth_normals`. `None` if they need more than one atlas.
    pub fn new(
        mesh: &Mesh,
        smooth_normals: &[Vec3],
        triangles: &[[u32; 3]],
        texel_size: f32,
    ) -> Option<Self> {
        let [.., max_scale] = TEXEL_SCALES;
        if compute_area(mesh, triangles)
            > MAX_COVERAGE * (MAX_ATLAS_SIDE as f32 * max_scale * texel_size).powi(2)
        {
            return None;
        }
        let charts = build_charts(mesh, smooth_normals, triangles, texel_size);
        let pack_charts = |scale: f32| {
            let charts = charts
                .par_iter()
                .map(|chart| AtlasChart::new(mesh, smooth_normals, triangles, chart, scale * texel_size));
            let mut charts: Vec<AtlasChart> = charts.collect();
            let (size, corners) =
                pack_outlines(&charts.iter().map(|chart| &chart.outline).collect::<Vec<_>>())?;
            charts.iter_mut().zip(corners).for_each(|(chart, corner)| chart.corner = corner);
            Some(Self { size, charts })
        };
        let min_texel_count = pack_charts(max_scale)?.size.element_product();
        TEXEL_SCALES
            .into_iter()
            .filter_map(pack_charts)
            .find(|atlas| atlas.size.element_product() <= min_texel_count)
    }

    /// The texture coordinates of one of the vertices of `chart`, from 0 to 1.
    pub fn get_uv(&self, chart: &AtlasChart, vertex: &AtlasVertex) -> Vec2 {
        (chart.corner.as_vec2() + vertex.position) / self.size.as_vec2()
    }
}

impl AtlasChart {
    fn new(
        mesh: &Mesh,
        smooth_normals: &[Vec3],
        triangles: &[[u32; 3]],
        chart: &Chart,
        texel_size: f32,
    ) -> Self {
        let projection = Projection { texel_size, ..chart.projection };
        let mut vertices: Vec<AtlasVertex> = Vec::new();
        let mut vertex_indices = FxHashMap::default();
        let mut get_or_insert_vertex = |source: u32| {
            *vertex_indices.entry(source).or_insert_with(|| {
                let position = projection.project(mesh.vertices[source as usize].position.into());
                vertices.push(AtlasVertex { source, normal: Vec3::ZERO, tangent: Vec3::ZERO, position });
                vertices.len() as u32 - 1
            })
        };
        let faces: Vec<(usize, [u32; 3])> = (chart.faces.iter())
            .map(|&index| (index as usize, triangles[index as usize].map(&mut get_or_insert_vertex)))
            .collect();
        let corners: Vec<(usize, Vec3)> = (faces.iter())
            .flat_map(|&(index, corners)| {
                let normals = compute_corner_normals(mesh.corners(triangles[index]));
                corners.into_iter().map(|corner| corner as usize).zip(normals)
            })
            .collect();
        corners.iter().for_each(|&(vertex, normal)| vertices[vertex].normal += normal);
        for vertex in &mut vertices {
            let chart_normal = vertex.normal.normalize_or(projection.right.cross(projection.up));
            let smooth_normal = smooth_normals[vertex.source as usize];
            let is_smooth = smooth_normal.dot(chart_normal) > MIN_SMOOTH_NORMAL_COSINE;
            vertex.normal = if is_smooth { smooth_normal } else { chart_normal };
        }
        // As MikkTSpace weights them, because some importers ignore a file's tangents and compute those.
        for (vertex, normal) in corners {
            let vertex = &mut vertices[vertex];
            let face_tangent = projection.up.cross(normal).reject_from_normalized(vertex.normal);
            vertex.tangent += normal.length() * face_tangent.normalize_or_zero();
        }
        let projected: Vec<[Vec2; 3]> = faces
            .iter()
            .map(|(_, corners)| corners.map(|corner| vertices[corner as usize].position))
            .collect();
        let (outline, origin) = Outline::new(&projected);
        for vertex in &mut vertices {
            vertex.tangent = vertex.tangent.normalize_or(vertex.normal.any_orthonormal_vector());
            vertex.position -= origin;
        }
        Self { vertices, faces, projection, outline, corner: UVec2::ZERO }
    }
}

/// The angle-weighted normal of `triangles` at each vertex of `mesh`. A vertex that they do not use keeps its own.
pub(crate) fn compute_smooth_normals(mesh: &Mesh, triangles: impl Iterator<Item = [u32; 3]>) -> Vec<Vec3> {
    let mut normals = vec![Vec3::ZERO; mesh.vertices.len()];
    for triangle in triangles {
        for (vertex, normal) in triangle.into_iter().zip(compute_corner_normals(mesh.corners(triangle))) {
            normals[vertex as usize] += normal;
        }
    }
    for (normal, vertex) in normals.iter_mut().zip(&mesh.vertices) {
        *normal = normal.normalize_or(vertex.normal.into());
    }
    normals
}

/// The face normal, times the angle at each corner in radians.
fn compute_corner_normals([a, b, c]: [Vec3; 3]) -> [Vec3; 3] {
    let (normal, double_area) = (b - a).cross(c - a).normalize_and_length();
    [(b - a).dot(c - a), (c - b).dot(a - b), (a - c).dot(b - c)]
        .map(|dot| normal * libm::atan2f(double_area, dot))
}

/// In square metres.
pub(super) fn compute_area(mesh: &Mesh, triangles: &[[u32; 3]]) -> f32 {
    let corners = triangles.iter().map(|&triangle| mesh.corners(triangle));
    corners.map(|[a, b, c]| f64::from((b - a).cross(c - a).length()) / 2.0).sum::<f64>() as f32
}
