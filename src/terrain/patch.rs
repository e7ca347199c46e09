//! A collar on the sample grid, and the stitching of its mesh to the heightmap.
//!
//! The field has air above the ground only within a *patch*, which is a few voxels larger than the collar. Rock
//! therefore encloses that air. The mesher's last pass collapses the enclosure's triangles. Stitching removes them and
//! the ground outside an inner rectangle of grid planes, and adds a strip from that rectangle to the collar's sides.
//! It reads one chunk at a time, so it also applies to a chunk that an edit has changed.

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use rustc_hash::FxHashSet;

use super::{
    clip::{ClipRegion, is_within},
    collar::Collar,
    column::GroundColumn,
    ground::{Ground, RIM_WIDTH},
    heightmap::Heightmap,
};
use crate::{
    Group, Mesh, Vertex,
    field::{BRICK_SIZE, CHUNK_SIZE},
    math::noise::smooth_step,
};

/// The air extends this far past the collar, so that the enclosure changes no normal inside it, in voxels.
const PATCH_MARGIN: i32 = 3;
/// The enclosure's triangles are within this distance of the patch's air, in voxels.
const ENCLOSURE_MARGIN: f32 = 1.5;
/// The minimum width of the strip, in voxels.
const MIN_STRIP_WIDTH: f32 = 0.5;
/// A vertex this close to a side of the inner rectangle is on it, in voxels.
const SIDE_TOLERANCE: f32 = 0.01;
/// The minimum distance between two vertices on a side of the collar, in metres.
const MIN_RIM_SPACING: f32 = 0.002;
/// The depth of an outcrop's relief, in metres.
const OUTCROP_RELIEF: f32 = 1.3;
/// The mean depth of that relief, as a fraction of the greatest.
const MEAN_RELIEF_FRACTION: f32 = 0.6;
/// The foot of an outcrop is the lowest ground at this distance from it, in metres.
const FOOT_SEARCH_RADIUS: f32 = 1.5;
/// The gradients over which the ground near a mouth becomes an outcrop.
const OUTCROP_GRADIENTS: [f32; 2] = [0.75, 1.6];
/// The width over which that relief fades in from the rim, in metres.
const OUTCROP_FADE: f32 = 1.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct CollarPatch {
    collar: Collar,
    voxel_size: f32,
    /// The x and z of the first and last columns of samples that have air.
    cells: [IVec2; 2],
    /// The minimum and maximum corners of the inner rectangle, in metres.
    inner_bounds: [Vec2; 2],
    /// The top of the air, in metres.
    pub sky_height: f32,
}

impl CollarPatch {
    pub fn new(ground: &Ground, collar: &Collar, voxel_size: f32) -> Self {
        let [min, max] = collar.bounds.map(|corner| corner / voxel_size);
        // An edge on the inner rectangle must have both its triangles in one chunk, with or without supersampling.
        let avoid_chunk_border = |cell: IVec2, step: i32| {
            cell.map(|index| if index % (BRICK_SIZE * CHUNK_SIZE / 2) == 0 { index + step } else { index })
        };
        let inner_cells = [
            avoid_chunk_border((min + MIN_STRIP_WIDTH).ceil().as_ivec2(), 1),
            avoid_chunk_border((max - MIN_STRIP_WIDTH).floor().as_ivec2(), -1),
        ];
        Self {
            collar: *collar,
            voxel_size,
            cells: [min.floor().as_ivec2() - PATCH_MARGIN, max.ceil().as_ivec2() + PATCH_MARGIN],
            inner_bounds: inner_cells.map(|cell| cell.as_vec2() * voxel_size),
            sky_height: ground.compute_height_range(collar)[1],
        }
    }

    /// The x and z of each column of samples that has air, with the ground there.
    pub fn build_columns(&self, ground: &Ground) -> Vec<(IVec2, GroundColumn)> {
        let iterate_cells = |[min, max]: [IVec2; 2]| {
            (min.y..=max.y).flat_map(move |z| (min.x..=max.x).map(move |x| IVec2::new(x, z)))
        };
        let [first, last] = [self.cells[0] - 1, self.cells[1] + 1];
        let heights: Vec<f32> = iterate_cells([first, last])
            .map(|cell| ground.sample_surface(cell.as_vec2() * self.voxel_size))
            .collect();
        let get_height = |cell: IVec2| {
            heights[(cell.clamp(first, last) - first).dot(IVec2::new(1, last.x - first.x + 1)) as usize]
        };
        let search_radius = (FOOT_SEARCH_RADIUS / self.voxel_size) as i32;
        let search_offsets: Vec<IVec2> =
            iterate_cells([IVec2::NEG_ONE, IVec2::ONE]).map(|step| step * search_radius).collect();
        let build_column = |cell: IVec2| {
            let point = cell.as_vec2() * self.voxel_size;
            let differences = IVec2::AXES.map(|axis| get_height(cell + axis) - get_height(cell - axis));
            let gradient = Vec2::from(differences).length() / (2.0 * self.voxel_size);
            let inset = self.collar.compute_inset(point);
            let normal_y = 1.0 / (1.0 + gradient * gradient).sqrt();
            let relief = OUTCROP_RELIEF
                * smooth_step(OUTCROP_GRADIENTS[0], OUTCROP_GRADIENTS[1], gradient)
                * smooth_step(RIM_WIDTH, RIM_WIDTH + OUTCROP_FADE, inset);
            let foot_height =
                search_offsets.iter().map(|&offset| get_height(cell + offset)).fold(f32::MAX, f32::min);
            // The relief only removes rock, so the face first moves out by its mean depth, within the natural ground.
            let height = (get_height(cell) + MEAN_RELIEF_FRACTION * relief / normal_y)
                .min(ground.heightmap.sample_height(point));
            let column = GroundColumn { height, normal_y, relief, foot_height };
            let boulders = ground.mouths.iter().flat_map(|mouth| &mouth.boulders);
            (cell, boulders.fold(column, |column, boulder| boulder.add_to_column(point, column)))
        };
        iterate_cells(self.cells).map(build_column).collect()
    }

    /// The minimum and maximum x and z of the enclosure, in metres.
    fn enclosure_bounds(&self) -> [Vec2; 2] {
        [self.cells[0].as_vec2() - ENCLOSURE_MARGIN, self.cells[1].as_vec2() + ENCLOSURE_MARGIN]
            .map(|cell| cell * self.voxel_size)
    }

    /// The clip region, with its `columns`' heights appended to `clip_heights`. It is the last region.
    pub fn build_clip_region(
        &self,
        columns: &[(IVec2, GroundColumn)],
        clip_heights: &mut Vec<f32>,
    ) -> ClipRegion {
        let margin = ENCLOSURE_MARGIN * self.voxel_size;
        let first_height = clip_heights.len() as u32;
        clip_heights.extend(columns.iter().map(|(_, column)| column.height - margin / column.normal_y));
        ClipRegion {
            kept_bounds: [self.cells[0] + PATCH_MARGIN, self.cells[1] - PATCH_MARGIN]
                .map(|cell| cell.as_vec2() * self.voxel_size),
            enclosure_bounds: self.enclosure_bounds(),
            first_cell: self.cells[0],
            cell_counts: self.cells[1] - self.cells[0] + 1,
            max_height: self.sky_height - margin,
            voxel_size: self.voxel_size,
            first_height,
            has_next: 0,
        }
    }

    /// Whether stitching removes `triangle`, which the clip pass may have collapsed.
    fn is_removed(&self, heightmap: &Heightmap, mesh: &Mesh, triangle: [u32; 3]) -> bool {
        let centroid = mesh.corners(triangle).into_iter().sum::<Vec3>() / 3.0;
        triangle[0] == triangle[1]
            || is_within(centroid.xz(), self.enclosure_bounds())
                && !is_within(centroid.xz(), self.inner_bounds)
                && heightmap.estimate_depth(centroid) < ENCLOSURE_MARGIN * self.voxel_size
    }

    /// The mesh of a chunk, stitched to `heightmap`. `None` if it has no part of the enclosure or of the border.
    pub fn stitch_chunk(&self, heightmap: &Heightmap, mesh: &Mesh) -> Option<Mesh> {
        let mut removed_edges = FxHashSet::default();
        let mut groups = Group::ALL.map(|group| {
            let (removed, kept): (Vec<[u32; 3]>, Vec<[u32; 3]>) =
                mesh.group(group).iter().partition(|&&triangle| self.is_removed(heightmap, mesh, triangle));
            removed_edges.extend(removed.into_iter().flat_map(list_edges));
            kept
        });
        if removed_edges.is_empty() {
            return None;
        }
        let mut vertices = mesh.vertices.clone();
        for triangles in &mut groups {
            let edges = triangles.iter().copied().flat_map(list_edges);
            let border: Vec<[u32; 2]> =
                edges.filter(|&[start, end]| removed_edges.contains(&[end, start])).collect();
            for edge in border {
                self.add_strip(heightmap, edge, &mut vertices, triangles);
            }
        }
        Some(Mesh::from_groups(&vertices, groups.each_ref().map(Vec::as_slice)))
    }

    /// Maps a point on the inner rectangle to fractional sample indices on the collar's sides.
    fn map_to_rim(&self, point: Vec2) -> Option<Vec2> {
        let [min, max] = self.inner_bounds;
        let distances = (point - min).min(max - point);
        // Refinement can move a vertex off the rectangle.
        let threshold = distances.min_element().max(SIDE_TOLERANCE * self.voxel_size);
        let fraction = ((point - min) / (max - min)).clamp(Vec2::ZERO, Vec2::ONE);
        let fraction = Vec2::select(distances.cmple(Vec2::splat(threshold)), fraction.round(), fraction);
        let [first, last] = self.collar.samples.map(|sample| sample.as_vec2());
        (threshold < self.voxel_size).then(|| first + (last - first) * fraction)
    }

    /// Adds a fan from a border `edge` to the collar's side, with a vertex at each heightmap sample that it passes.
    fn add_strip(
        &self,
        heightmap: &Heightmap,
        edge: [u32; 2],
        vertices: &mut Vec<Vertex>,
        triangles: &mut Vec<[u32; 3]>,
    ) {
        let ends = edge.map(|index| vertices[index as usize]);
        let [Some(start), Some(end)] = ends.map(|vertex| self.map_to_rim(Vec3::from(vertex.position).xz()))
        else {
            return;
        };
        let axis = (end - start).abs().max_position();
        let margin = MIN_RIM_SPACING / heightmap.cell_size()[axis];
        let [low, high] = [start[axis].min(end[axis]) + margin, start[axis].max(end[axis]) - margin];
        let mut samples: Vec<Vec2> = (low.ceil() as i32..=high.floor() as i32)
            .map(|index| if axis == 0 { start.with_x(index as f32) } else { start.with_y(index as f32) })
            .collect();
        if end[axis] < start[axis] {
            samples.reverse();
        }
        samples.insert(0, start);
        samples.extend((end != start).then_some(end));
        let mut previous = edge[0];
        for coordinates in samples {
            let position = heightmap.to_position(coordinates);
            let normal = (-heightmap.compute_gradient(position.xz())).extend(1.0).xzy().normalize();
            let index = vertices.len() as u32;
            let source = ends[usize::from(previous != edge[0])];
            vertices.push(Vertex { position: position.into(), normal: normal.into(), ..source });
            triangles.push([edge[1], previous, index]);
            previous = index;
        }
    }
}

fn list_edges([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}
