//! The stamps on the grid: the bricks that they need, which samples are inside them, and the triangles near each brick.

use std::ops::Range;

use glam::{IVec3, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::work::WorkLists;
use crate::{
    Error, Result,
    field::{
        BRICK_SAMPLES, BRICK_SIZE, VoxelGrid,
        brick_set::{BrickBox, BrickSet},
        bricks::BrickLayout,
        get_sample_index,
        sdf::stamp::{STAMP_BLEND, STAMP_CLUSTER_SIZE, StampCluster, StampOverlap, StampTriangle},
    },
    math::iterate_lattice,
    mesh::{bounds, solid::Solid},
    plan::PlacedStamp,
    process::placer::Placement,
    recipe::StampFill,
};

/// The limit on the total brick count of the stamps' bounding boxes. Time and memory are proportional to it.
const MAX_CANDIDATE_BRICKS: u64 = 2_000_000;
/// The thickness of the rock that is kept round an exact room in voxels, and its limits in metres.
const WALL_VOXELS: f32 = 2.0;
const MIN_WALL_THICKNESS: f32 = 0.6;
const MAX_WALL_THICKNESS: f32 = 1.0;
/// No decor starts within this distance of an exact stamp, nor this far above or below it, in metres.
const DECOR_CLEARANCE: f32 = 0.75;
const DECOR_VERTICAL_CLEARANCE: f32 = 8.0;
const CLUSTER_SIZE: usize = STAMP_CLUSTER_SIZE as usize;

/// The point in the schedule at which a stamp is applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StampPass {
    /// Before erosion.
    Eroded,
    /// Exact stamps with doorways. Detachment follows, and fills any air that their walls have sealed.
    Rooms,
    /// The other exact stamps. They follow detachment, so they need not touch the cave.
    Exact,
}

/// The records that `pass/stamp` reads. The members of its tasks are indices of `overlaps`.
#[derive(Debug, Default)]
pub(crate) struct StampInputs {
    pub triangles: Vec<StampTriangle>,
    pub clusters: Vec<StampCluster>,
    pub overlaps: Vec<StampOverlap>,
    /// For each [`StampPass`], its range of the blueprint's tasks.
    tasks: [Range<usize>; 3],
}

/// One solid that is added or subtracted.
#[derive(Clone, Copy)]
struct Layer<'a> {
    pass: StampPass,
    solid: &'a Solid,
    fill: StampFill,
    /// In metres.
    dilation: f32,
    /// It changes no sample that is further outside its surface than this, in metres.
    range: f32,
}

/// The layers of `stamps` in order. `grid` is the one before supersampling.
fn list_layers<'a>(stamps: &'a [PlacedStamp], grid: &VoxelGrid) -> Vec<Layer<'a>> {
    let mut layers = Vec::new();
    for stamp in stamps {
        let (pass, range) = match (stamp.is_eroded, &stamp.opened_solid) {
            (true, _) => (StampPass::Eroded, grid.band_width() + STAMP_BLEND),
            (false, Some(_)) => (StampPass::Rooms, grid.truncation()),
            (false, None) => (StampPass::Exact, grid.truncation()),
        };
        let solid = stamp.opened_solid.as_ref().unwrap_or(&stamp.solid);
        let layer = Layer { pass, solid, fill: stamp.fill, dilation: 0.0, range: range + grid.voxel_size };
        layers.push(layer);
        if pass == StampPass::Rooms {
            // All walls come first, so that one room's do not block its neighbour.
            let dilation = (WALL_VOXELS * grid.voxel_size).clamp(MIN_WALL_THICKNESS, MAX_WALL_THICKNESS);
            let range = layer.range + dilation;
            layers.insert(0, Layer { solid: &stamp.solid, fill: StampFill::Rock, dilation, range, ..layer });
        }
    }
    layers
}

impl Layer<'_> {
    fn find_candidate_bricks(&self, grid: &VoxelGrid) -> BrickBox {
        let [min, max] =
            bounds::expand(self.solid.surface.bounds, self.range).map(|corner| corner / grid.voxel_size);
        BrickBox::from_cells(grid, min.floor().as_ivec3(), max.ceil().as_ivec3())
    }

    /// The distance from the centre of `brick` to the surface, if any of its samples may be in range of that.
    fn find_centre_distance(&self, brick: IVec3, grid: &VoxelGrid) -> Option<f32> {
        let max_distance = self.range + compute_brick_radius(grid);
        self.solid
            .surface
            .find_nearest(compute_brick_centre(brick, grid), max_distance)
            .map(|(_, distance)| distance)
    }

    fn overlaps_brick(&self, brick: IVec3, grid: &VoxelGrid) -> bool {
        self.find_centre_distance(brick, grid).is_some()
            || self.solid.contains(compute_brick_centre(brick, grid))
    }

    /// The inside bits of `brick` and the clusters near it, if the layer can change it.
    fn find_overlap(
        &self,
        brick: IVec3,
        grid: &VoxelGrid,
        clusters: &[StampCluster],
    ) -> Option<(InsideBits, Vec<u32>)> {
        let centre = compute_brick_centre(brick, grid);
        let Some(centre_distance) = self.find_centre_distance(brick, grid) else {
            return self.solid.contains(centre).then(|| ([u32::MAX; _], Vec::new()));
        };
        let first_cell = brick * BRICK_SIZE;
        let brick_bounds = [first_cell, first_cell + BRICK_SIZE - 1].map(|cell| grid.cell_to_position(cell));
        // No sample is further from the surface than it is from the point that is nearest to the centre.
        let range = self.range.min(centre_distance + compute_brick_radius(grid));
        let mut near_clusters: Vec<u32> = Vec::new();
        self.solid.surface.for_each_near(brick_bounds, range, |triangle| {
            let cluster = (triangle / CLUSTER_SIZE) as u32;
            near_clusters.extend((near_clusters.last() != Some(&cluster)).then_some(cluster));
        });
        near_clusters.sort_by_cached_key(|&cluster| {
            let [min, max] = clusters[cluster as usize].map(|corner| corner.truncate());
            centre.distance_squared(centre.clamp(min, max)).to_bits()
        });
        Some((self.compute_inside_bits(first_cell, grid), near_clusters))
    }

    fn compute_inside_bits(&self, first_cell: IVec3, grid: &VoxelGrid) -> InsideBits {
        let mut bits = [0; _];
        for base in iterate_lattice(IVec3::ZERO, IVec3::new(BRICK_SIZE - 1, 0, BRICK_SIZE - 1)) {
            let spans = self.solid.list_inside_spans(grid.cell_to_position(first_cell + base).xz());
            for local in (0..BRICK_SIZE).map(|y| base.with_y(y)) {
                let (height, index) = (grid.cell_to_position(first_cell + local).y, get_sample_index(local));
                bits[index / 32] |=
                    u32::from(spans.iter().any(|&[min, max]| (min..max).contains(&height))) << (index % 32);
            }
        }
        bits
    }
}

type InsideBits = [u32; BRICK_SAMPLES / 32];

fn compute_brick_centre(brick: IVec3, grid: &VoxelGrid) -> Vec3 {
    grid.cell_to_position(brick * BRICK_SIZE) + (BRICK_SIZE - 1) as f32 / 2.0 * grid.voxel_size
}

/// Slightly more than the distance from a brick's centre to its furthest sample, in metres.
fn compute_brick_radius(grid: &VoxelGrid) -> f32 {
    3f32.sqrt() * (BRICK_SIZE / 2) as f32 * grid.voxel_size
}

/// Adds the bricks of `grid` that air stamps may open. Rock changes only bricks that are stored in any case.
pub(super) fn reserve_bricks(
    stamps: &[PlacedStamp],
    grid: &VoxelGrid,
    brick_limit: usize,
    stored: &mut BrickSet,
) -> Result<()> {
    let layers = list_layers(stamps, grid);
    let count_candidates = |layer: &Layer<'_>| {
        let BrickBox { min, max } = layer.find_candidate_bricks(grid);
        let count = (max - min + 1).max(IVec3::ZERO).as_u64vec3().element_product();
        if layer.fill == StampFill::Air { count } else { count.min(brick_limit as u64) }
    };
    let candidate_count: u64 = layers.iter().map(count_candidates).sum();
    if candidate_count > MAX_CANDIDATE_BRICKS {
        return Err(Error::TooLarge(format!(
            "the `stamps` together span {candidate_count} bricks of samples, and the limit is {MAX_CANDIDATE_BRICKS}; \
             check their `scale`, or use larger voxels"
        )));
    }
    for layer in layers.iter().filter(|layer| layer.fill == StampFill::Air) {
        let BrickBox { min, max } = layer.find_candidate_bricks(grid);
        let mut bricks: Vec<IVec3> = iterate_lattice(min, max).collect();
        bricks = bricks.into_par_iter().filter(|&brick| layer.overlaps_brick(brick, grid)).collect();
        bricks.into_iter().for_each(|brick| stored.insert(brick));
    }
    Ok(())
}

impl StampInputs {
    /// Adds the stamps' tasks to `work`. Eroded stamps use `bricks`, and exact ones `final_bricks`.
    pub(super) fn new(
        stamps: &[PlacedStamp],
        bricks: &BrickLayout,
        final_bricks: &BrickLayout,
        work: &mut WorkLists,
    ) -> Self {
        let mut inputs = Self::default();
        let layers = list_layers(stamps, &bricks.grid);
        for (pass, bricks) in
            [(StampPass::Eroded, bricks), (StampPass::Rooms, final_bricks), (StampPass::Exact, final_bricks)]
        {
            // Each slot and one of its overlaps.
            let mut entries: Vec<(u32, u32)> = Vec::new();
            for layer in layers.iter().filter(|layer| layer.pass == pass) {
                inputs.add_layer(layer, bricks, work, &mut entries);
            }
            entries.sort_unstable();
            inputs.tasks[pass as usize] = work.add_sorted_entries(&entries);
        }
        inputs
    }

    fn add_layer(
        &mut self,
        layer: &Layer<'_>,
        bricks: &BrickLayout,
        work: &mut WorkLists,
        entries: &mut Vec<(u32, u32)>,
    ) {
        let first_cluster = self.clusters.len();
        for run in layer.solid.surface.triangles.chunks(CLUSTER_SIZE) {
            self.triangles
                .extend(run.iter().cycle().take(CLUSTER_SIZE).map(|&corners| StampTriangle::new(corners)));
            self.clusters.push(
                bounds::enclose_points(run.as_flattened().iter().copied()).map(|corner| corner.extend(0.0)),
            );
        }
        let BrickBox { min, max } = layer.find_candidate_bricks(&bricks.grid);
        let overlaps: Vec<_> = (bricks.coordinates.par_iter().enumerate())
            .filter(|(_, brick)| brick.clamp(min, max.max(min)) == **brick)
            .filter_map(|(slot, &brick)| {
                Some((slot, layer.find_overlap(brick, &bricks.grid, &self.clusters[first_cluster..])?))
            })
            .collect();
        for (slot, (inside_bits, clusters)) in overlaps {
            entries.push((slot as u32, self.overlaps.len() as u32));
            self.overlaps.push(StampOverlap {
                first: work.members.len() as u32,
                count: clusters.len() as u32,
                sign: if layer.fill == StampFill::Rock { 1.0 } else { -1.0 },
                dilation: layer.dilation,
                inside_bits,
            });
            work.members.extend(clusters.into_iter().map(|cluster| first_cluster as u32 + cluster));
        }
    }

    /// The range of the blueprint's tasks that `pass` runs.
    pub fn get_tasks(&self, pass: StampPass) -> Range<usize> {
        self.tasks[pass as usize].clone()
    }
}

/// Removes the solids and the decor that could touch an exact stamp. `voxel_size` is that of the final grid.
pub(super) fn remove_deposits(stamps: &[PlacedStamp], voxel_size: f32, placement: &mut Placement) {
    for stamp in stamps.iter().filter(|stamp| !stamp.is_eroded) {
        let solid = stamp.opened_solid.as_ref().unwrap_or(&stamp.solid);
        let is_near = |point: Vec3, radius: f32| solid.surface.find_nearest(point, radius).is_some();
        placement.solids.retain(|placed| {
            let (min, max) = placed.compute_bounds(voxel_size, 0.0);
            !bounds::overlaps(&[min, max], &solid.surface.bounds)
                || !is_near(min.midpoint(max), min.distance(max) / 2.0) && !solid.contains(min.midpoint(max))
        });
        placement.decor.retain(|(_, instance)| {
            let origin = instance.origin;
            let is_over = |&[min, max]: &[f32; 2]| {
                (origin.y - origin.y.clamp(min, max)).abs() < DECOR_VERTICAL_CLEARANCE
            };
            !is_near(origin, DECOR_CLEARANCE) && !solid.list_inside_spans(origin.xz()).iter().any(is_over)
        });
    }
}
