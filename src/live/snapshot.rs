//! An immutable CPU copy of a cave's field and mesh, for spatial queries.

use std::sync::Arc;

use glam::{DVec3, IVec3, Vec3};

use crate::{
    Cave, Field, Group, Mesh,
    field::editable::EditableField,
    math::iterate_lattice,
    mesh::{Aabb, ChunkedMesh, IndexedChunk, MeshIndex, Triangle},
};

/// The slab test treats a smaller direction component as parallel to its axis planes.
const MIN_DIRECTION_COMPONENT: f32 = 1e-20;
/// The reciprocal of such a component. It is finite, because 0 × ∞ is NaN.
const MAX_INVERSE_DIRECTION: f32 = 1e20;
/// Padding of the boxes in the slab test against rounding, in metres.
const BOX_PADDING: f32 = 1e-4;
/// Keeps the bounding box of an unbounded cast finite, in metres.
const MAX_CAST_BOUNDS_LENGTH: f32 = 1e9;
/// A cast with a radius up to this, in metres, returns the face normal.
const MAX_RAY_RADIUS: f32 = 1e-3;
/// A query beyond this chunk coordinate scans every chunk, so that no coordinate overflows.
const MAX_CHUNK_COORDINATE: f32 = 1e6;

/// A point on the mesh that a query found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// Metres from the centre of the box.
    pub position: Vec3,
    /// A unit vector into the air: the face normal for a ray, and the direction to the centre for a sphere.
    pub normal: Vec3,
    /// The distance that the ray or sphere travelled, or the distance from the query point, in metres.
    pub distance: f32,
    /// The material group of the triangle.
    pub group: Group,
}

/// A cave at one moment, for queries. It is immutable, cheap to clone, and usable from any thread.
///
/// Positions are metres from the centre of the box. Everything outside the box is rock, with no surface.
/// [`Self::distance`], [`Self::is_rock`] and [`Self::normal`] sample the field, and are the fastest.
/// The other queries are exact on the mesh.
///
/// ```
/// use speleo::{Backend, Generator, Preset, Recipe, live::Snapshot};
///
/// let mut generator = Generator::new(Backend::Auto)?;
/// let cave = generator.generate(&Recipe::preset(Preset::Plain))?;
/// let snapshot = Snapshot::new(cave.mesh()?, &generator.field()?);
///
/// let station = cave.plan().stations[5].position;
/// assert!(!snapshot.is_rock(station));
/// assert!(snapshot.floor_below(station, 20.0).is_some_and(|floor| floor.normal.y > 0.0));
/// # Ok::<(), speleo::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub(super) field: Arc<EditableField>,
    pub(crate) rock: Arc<MeshIndex>,
}

impl Snapshot {
    /// Creates a snapshot of `mesh` and the `field` that it was extracted from. [`Live`](super::Live) does this itself.
    pub fn new(mesh: &Mesh, field: &Field) -> Self {
        let rock = ChunkedMesh::from_mesh(mesh, field.bricks.grid.chunk_size());
        Self::from_chunks(rock, EditableField::new(field, &field.distance), None)
    }

    /// A snapshot of `field` with the meshes of `chunks`. All other chunks are shared with `previous`.
    pub(super) fn with_chunks(
        chunks: Vec<(IVec3, Arc<Mesh>)>,
        field: EditableField,
        previous: Option<&Self>,
    ) -> Self {
        let mut rock = previous.map_or_else(
            || ChunkedMesh::new(field.grid().chunk_size(), []),
            |previous| previous.rock.mesh.clone(),
        );
        for (chunk, chunk_mesh) in chunks {
            // A chunk that was remeshed to the same result keeps its `Arc`, so nothing is derived from it again.
            if rock.get(chunk) != Some(&chunk_mesh) {
                rock.replace(chunk, chunk_mesh);
            }
        }
        Self::from_chunks(rock, field, previous)
    }

    pub(super) fn from_chunks(rock: ChunkedMesh, field: EditableField, previous: Option<&Self>) -> Self {
        let rock = MeshIndex::new(rock, previous.map(|previous| previous.rock.as_ref()));
        rock.build_bvhs();
        Self { field: Arc::new(field), rock: Arc::new(rock) }
    }

    /// The truncation distance of [`Self::distance`], in metres: three times the recipe's `voxel_size`.
    pub fn reach(&self) -> f32 {
        self.field.unedited_layout.truncation
    }

    /// The approximate signed distance to the wall, in metres: positive in rock, negative in air, and clamped to
    /// [`Self::reach`]. It is zero on the wall. Elsewhere, [`Self::nearest`] gives the exact distance.
    pub fn distance(&self, point: Vec3) -> f32 {
        self.field.distance(point)
    }

    /// Whether `point` is inside the rock.
    pub fn is_rock(&self, point: Vec3) -> bool {
        self.distance(point) >= 0.0
    }

    /// The unit direction from the rock toward the air, if `point` is within [`Self::reach`] of a wall.
    pub fn normal(&self, point: Vec3) -> Option<Vec3> {
        let step = self.field.grid().voxel_size / 2.0;
        let differences =
            Vec3::AXES.map(|axis| self.distance(point - axis * step) - self.distance(point + axis * step));
        Vec3::from(differences).try_normalize()
    }

    /// The material group of the nearest surface, if any is within [`Self::reach`].
    pub fn material(&self, point: Vec3) -> Option<Group> {
        self.nearest(point, self.reach()).map(|hit| hit.group)
    }

    /// The nearest point of the mesh, if any is within `max_distance` metres.
    pub fn nearest(&self, point: Vec3, mut max_distance: f32) -> Option<Hit> {
        let mut nearest_hit = None;
        for chunk in self.find_chunks_near([point; 2], max_distance) {
            traverse_chunk(
                chunk,
                &mut max_distance,
                |&[min, max]| point.max(min).min(max).distance(point),
                |triangle, group, max_distance| {
                    let position = triangle.closest_point(point);
                    let distance = position.distance(point);
                    if distance <= *max_distance {
                        *max_distance = distance;
                        nearest_hit = Some(Hit { position, normal: triangle.normal, distance, group });
                    }
                },
            );
        }
        nearest_hit
    }

    /// The first intersection of a ray with the air side of a wall, within `max_distance` metres.
    pub fn ray_cast(&self, origin: Vec3, direction: Vec3, max_distance: f32) -> Option<Hit> {
        self.sphere_cast(origin, direction, max_distance, 0.0)
    }

    /// The first contact of a sphere that moves from `origin` with a wall, within `max_distance` metres. A sphere
    /// that already touches a wall hits it at distance 0, unless it is moving away from it.
    pub fn sphere_cast(&self, origin: Vec3, direction: Vec3, max_distance: f32, radius: f32) -> Option<Hit> {
        let direction = direction.try_normalize()?;
        let radius = radius.max(0.0);
        let is_parallel = direction.abs().cmplt(Vec3::splat(MIN_DIRECTION_COMPONENT));
        let inverse_direction =
            Vec3::select(is_parallel, Vec3::splat(MAX_INVERSE_DIRECTION), direction.recip());
        let mut hit_distance = max_distance.min(f32::MAX);
        let mut first_contact = None;
        let end = origin + direction * hit_distance.min(MAX_CAST_BOUNDS_LENGTH);
        for chunk in self.find_chunks_near([origin.min(end), origin.max(end)], radius) {
            traverse_chunk(
                chunk,
                &mut hit_distance,
                |bounds| compute_entry_distance(bounds, origin, inverse_direction, radius),
                |triangle, group, hit_distance| {
                    if let Some(distance) = triangle.sweep_sphere(origin, direction, radius)
                        && distance <= *hit_distance
                    {
                        *hit_distance = distance;
                        first_contact = Some((triangle, group));
                    }
                },
            );
        }
        let (triangle, group) = first_contact?;
        let centre = origin + direction * hit_distance;
        let position = triangle.closest_point(centre);
        let normal = if radius > MAX_RAY_RADIUS {
            (centre - position).normalize_or(triangle.normal)
        } else {
            triangle.normal
        };
        Some(Hit { position, normal, distance: hit_distance, group })
    }

    /// The first hit of [`Self::sphere_cast`] from a world position, on the rock or the colliding decor of any region.
    /// Each of `regions` is a value to return, an offset, a snapshot and a cave.
    pub(super) fn cast_through_regions<'a, T>(
        regions: impl Iterator<Item = (T, DVec3, &'a Self, Option<&'a Cave>)>,
        origin: DVec3,
        direction: Vec3,
        max_distance: f32,
        radius: f32,
    ) -> Option<(T, Hit)> {
        let unit_direction = direction.try_normalize()?;
        let hits = regions.filter_map(|(region, offset, snapshot, cave)| {
            let origin = (origin - offset).as_vec3();
            let mut hit = snapshot.sphere_cast(origin, direction, max_distance, radius);
            for obstacle in cave.map_or_default(Cave::get_cached_obstacles) {
                let max_distance = hit.map_or(max_distance, |hit| hit.distance);
                if let Some((distance, position, normal)) =
                    obstacle.sweep_sphere(origin, unit_direction, max_distance, radius.max(0.0))
                {
                    hit = Some(Hit { position, normal, distance, group: obstacle.group });
                }
            }
            Some((region, hit?))
        });
        hits.min_by(|(_, a), (_, b)| a.distance.total_cmp(&b.distance))
    }

    /// The floor vertically below `point`, within `max_depth` metres.
    pub fn floor_below(&self, point: Vec3, max_depth: f32) -> Option<Hit> {
        self.ray_cast(point, Vec3::NEG_Y, max_depth)
    }

    /// The chunks that may have a triangle within `radius` metres of a box.
    fn find_chunks_near(&self, [min, max]: Aabb, radius: f32) -> Vec<&IndexedChunk> {
        let voxel_size = self.field.grid().voxel_size;
        // Refinement can move a vertex slightly outside its chunk.
        let radius = radius + voxel_size;
        let chunk_size = self.rock.mesh.chunk_size;
        let [min, max] = [min - radius, max + radius].map(|corner| (corner / chunk_size).floor());
        if !(min.is_finite() && max.is_finite()) && radius.is_finite() {
            Vec::new()
        } else if (max - min + 1.0).element_product() < self.rock.chunks().len() as f32
            && max.abs().max_element() < MAX_CHUNK_COORDINATE
        {
            iterate_lattice(min.as_ivec3(), max.as_ivec3())
                .filter_map(|chunk| self.rock.get_chunk(chunk))
                .map(Arc::as_ref)
                .collect()
        } else {
            self.rock.chunks().iter().map(Arc::as_ref).collect()
        }
    }

    /// The coordinate and mesh of each non-empty chunk, in arbitrary order. Their borders match exactly, so a game can
    /// give each a separate collider and replace only those that an edit changes.
    pub fn chunks(&self) -> impl Iterator<Item = (IVec3, &Mesh)> {
        self.rock.mesh.iter().map(|(chunk, mesh)| (chunk, mesh.as_ref()))
    }

    /// The mesh of one chunk, if it has any triangles.
    pub fn chunk(&self, chunk: IVec3) -> Option<&Mesh> {
        self.rock.mesh.get(chunk).map(Arc::as_ref)
    }

    /// All the chunks, welded into one mesh.
    pub fn mesh(&self) -> Mesh {
        self.rock.mesh.to_mesh()
    }

    pub(super) fn count_bytes(&self) -> u64 {
        let chunks = self.field.unedited_layout.chunks.iter();
        self.count_chunk_bytes(chunks.map(|chunk| chunk.coordinate))
    }

    /// The memory use of the field and the meshes of `chunks`.
    pub(super) fn count_chunk_bytes(&self, chunks: impl Iterator<Item = IVec3>) -> u64 {
        chunks
            .map(|chunk| {
                self.field.count_chunk_bytes(chunk)
                    + self.rock.get_chunk(chunk).map_or(0, |chunk| chunk.count_bytes())
            })
            .sum()
    }
}

/// [`MeshBvh::traverse`](crate::mesh::MeshBvh::traverse), with each triangle's geometry and group.
fn traverse_chunk(
    chunk: &IndexedChunk,
    max_distance: &mut f32,
    lower_bound: impl Fn(&Aabb) -> f32,
    mut visit: impl FnMut(Triangle, Group, &mut f32),
) {
    let mesh = &chunk.mesh;
    chunk.bvh().traverse(max_distance, lower_bound, |index, max_distance| {
        visit(Triangle::new(mesh.corners(mesh.triangles[index])), mesh.get_group(index), max_distance);
    });
}

/// Slab test: the distance at which a ray enters a box that is expanded by `radius`, or infinity if it misses.
fn compute_entry_distance(&[min, max]: &Aabb, origin: Vec3, inverse_direction: Vec3, radius: f32) -> f32 {
    let [to_min, to_max] = [min - radius - BOX_PADDING, max + radius + BOX_PADDING]
        .map(|corner| (corner - origin) * inverse_direction);
    let entry_distance = to_min.min(to_max).max_element().max(0.0);
    let exit_distance = to_min.max(to_max).min_element();
    if entry_distance <= exit_distance { entry_distance } else { f32::INFINITY }
}
