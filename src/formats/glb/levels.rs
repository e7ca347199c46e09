//! Splits a mesh into chunks and levels of detail.

use std::collections::BTreeMap;

use glam::{Vec3, Vec3A};

use super::{document::compute_bounds, material::GlbMaterial};
use crate::{Group, Mesh, Recipe, mesh::Simplifier, recipe::Export};

/// The tolerance that simplification starts from, in voxels.
const INITIAL_TOLERANCE: f32 = 0.06;

/// The error, in metres, at which a level of detail stops above its target count: passages would lose their shape.
const MAX_LOD_ERROR: f32 = 1.0;
/// The error is expected to be inversely proportional to the triangle count. A level stops at this multiple of that.
const MAX_ERROR_EXCESS: f32 = 1.6;
/// The smallest error that the next level's is extrapolated from, in voxels.
const MIN_BASE_ERROR: f32 = 0.1;

#[derive(Clone, Copy, Debug)]
pub(super) struct ExportTriangle {
    pub corners: [u32; 3],
    pub material: GlbMaterial,
}

/// One level of detail.
pub(super) struct LodLevel {
    /// Triangles by chunk coordinate. Within a chunk, triangles of one material are contiguous.
    pub chunks: BTreeMap<[i32; 3], Vec<ExportTriangle>>,
    /// One-sided Hausdorff bound from the full mesh's vertices to this level, in metres.
    pub error: f32,
}

impl LodLevel {
    /// All triangles of `mesh`. If `material` is `None`, each group uses its rock material.
    pub fn from_mesh(mesh: &Mesh, material: Option<GlbMaterial>, options: &Export) -> Self {
        let faces = Group::ALL.into_iter().flat_map(|group| {
            let material = material.unwrap_or(GlbMaterial::Rock(group));
            mesh.group(group).iter().map(move |&corners| {
                (get_chunk_coordinate(mesh, corners, options), ExportTriangle { corners, material })
            })
        });
        Self::from_faces(faces, 0.0)
    }

    /// The simplifier's remaining triangles. `chunks` has the chunk of each source triangle.
    fn from_simplifier(simplifier: &Simplifier<'_>, chunks: &[[i32; 3]]) -> Self {
        let faces = Group::ALL.into_iter().flat_map(|group| {
            let material = GlbMaterial::Rock(group);
            simplifier
                .iter_triangles(group)
                .map(move |(index, corners)| (chunks[index], ExportTriangle { corners, material }))
        });
        Self::from_faces(faces, simplifier.error())
    }

    pub fn count_faces(&self) -> usize {
        self.chunks.values().map(Vec::len).sum()
    }

    /// Collects faces, each with its chunk.
    pub fn from_faces(faces: impl Iterator<Item = ([i32; 3], ExportTriangle)>, error: f32) -> Self {
        let mut chunks: BTreeMap<_, Vec<ExportTriangle>> = BTreeMap::new();
        // Faces come in long runs of one chunk, and each run is looked up once.
        let mut faces = faces.peekable();
        while let Some(&(chunk, _)) = faces.peek() {
            let run = std::iter::from_fn(|| faces.next_if(|(next_chunk, _)| *next_chunk == chunk));
            chunks.entry(chunk).or_default().extend(run.map(|(_, face)| face));
        }
        Self { chunks, error }
    }
}

/// The rock's finest level, and the state from which the coarser ones follow.
pub(super) struct LodChain<'a> {
    pub finest: LodLevel,
    /// With the chunk of each source triangle. It is `None` if no level is simplified.
    simplifier: Option<(Simplifier<'a>, Vec<[i32; 3]>)>,
    recipe: &'a Recipe,
}

impl<'a> LodChain<'a> {
    /// The finest level has `target_count` triangles, or more if the topology needs them.
    pub fn new(mesh: &'a Mesh, recipe: &'a Recipe, target_count: usize) -> Self {
        let options = &recipe.export;
        if options.lods == 0 && mesh.triangles.len() <= target_count {
            return Self { finest: LodLevel::from_mesh(mesh, None, options), simplifier: None, recipe };
        }
        // Baked maps show the materials wherever the groups' borders move.
        let mut simplifier = Simplifier::new(mesh);
        if !options.bake {
            simplifier = simplifier.with_group_borders();
        }
        simplifier.simplify_to_count(
            target_count,
            INITIAL_TOLERANCE * recipe.voxel_size..Simplifier::MAX_TOLERANCE,
        );
        // A triangle stays in its first chunk, however its corners move later.
        let chunks = simplifier.map_triangles(|corners| get_chunk_coordinate(mesh, corners, options));
        Self {
            finest: LodLevel::from_simplifier(&simplifier, &chunks),
            simplifier: Some((simplifier, chunks)),
            recipe,
        }
    }

    /// Every level, finest first. Chunk borders are locked, so any mix of levels is watertight.
    pub fn into_levels(self) -> Vec<LodLevel> {
        let options = &self.recipe.export;
        let mut levels = vec![self.finest];
        if let Some((mut simplifier, chunks)) = self.simplifier {
            if options.chunks {
                simplifier.lock_seams(|index| chunks[index]);
            }
            for _ in 0..options.lods {
                simplify_to_next_level(&mut simplifier, self.recipe.voxel_size, options.lod_share);
                levels.push(LodLevel::from_simplifier(&simplifier, &chunks));
            }
        }
        levels
    }
}

/// Keeps `fraction` of the triangles that are not locked by seams, or more if the error would rise too fast.
fn simplify_to_next_level(simplifier: &mut Simplifier<'_>, voxel_size: f32, fraction: f32) {
    let locked_count = simplifier.count_locked_triangles();
    let unlocked_count = simplifier.triangle_count() - locked_count;
    let target_count = locked_count + (unlocked_count as f64 * f64::from(fraction)) as usize;
    let expected_error = simplifier.error().max(MIN_BASE_ERROR * voxel_size) / fraction;
    let max_tolerance = (MAX_ERROR_EXCESS * expected_error).min(MAX_LOD_ERROR);
    simplifier.simplify_to_count(target_count, INITIAL_TOLERANCE * voxel_size..max_tolerance);
}

/// The chunk that contains the centroid of a triangle.
#[inline]
pub(super) fn get_chunk_coordinate(mesh: &Mesh, corners: [u32; 3], options: &Export) -> [i32; 3] {
    if options.chunks {
        (compute_centroid(mesh, corners) / options.chunk_size).floor().as_ivec3().into()
    } else {
        [0; 3]
    }
}

#[inline]
fn compute_centroid(mesh: &Mesh, [a, b, c]: [u32; 3]) -> Vec3A {
    let get_position = |vertex: u32| Vec3A::from(mesh.vertices[vertex as usize].position);
    (get_position(a) + get_position(b) + get_position(c)) / 3.0
}

/// Splits `faces` at the median centroid along the longest axis of their bounds, preserving their order.
pub(super) fn split_at_median(mesh: &Mesh, faces: &[ExportTriangle]) -> [Vec<ExportTriangle>; 2] {
    let centroids: Vec<Vec3> = faces.iter().map(|face| compute_centroid(mesh, face.corners).into()).collect();
    let [min, max] = compute_bounds(centroids.iter().copied());
    let axis = (max - min).max_position();
    let compare = |&a: &usize, &b: &usize| centroids[a][axis].total_cmp(&centroids[b][axis]).then(a.cmp(&b));
    let mut indices: Vec<usize> = (0..faces.len()).collect();
    let (_, &mut median, _) = indices.select_nth_unstable_by(faces.len() / 2, compare);
    [true, false].map(|is_lower_half| {
        (0..faces.len())
            .filter(|index| compare(index, &median).is_lt() == is_lower_half)
            .map(|index| faces[index])
            .collect()
    })
}
