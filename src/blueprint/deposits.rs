//! The solids that the processes place, the bricks that they need, and the list of them for each brick.

use std::{ops::Range, sync::Arc};

use super::{
    local_strengths,
    overlaps::{ChunkOverlap, OverlapList, TaskBricks, add_task_lists, sort_overlaps},
    stamps,
    work::WorkLists,
};
use crate::{
    field::{
        BRICK_SIZE, VoxelGrid,
        brick_set::{BrickBox, BrickSet},
        bricks::BrickLayout,
        sdf::{
            corridor_segment::CorridorSegment,
            solid::{AnalyticSolid, CAVITY_GROUP, COATING, GpuAnchorRay},
        },
    },
    math::{Deferred, random::Random},
    plan::Conduit,
    process::{
        PROCESSES, ProcessContext, ProcessId, ProcessInputs,
        conduit_deposits::{CONDUIT_PROCESSES, place_conduit_deposits},
        enclosures::open_enclosures,
        placer::{AnchorRay, AnchoredSolid, DecorInstance, DepositPlacer, Placement, PlacementSpace},
        slopes::{SLOPE_PROCESSES, classify_slopes, place_slope_deposits},
    },
};

/// The deposits as the passes read them.
#[derive(Debug, PartialEq)]
pub(crate) struct Deposits {
    /// At their positions on the walls before erosion.
    pub solids: Vec<AnalyticSolid>,
    /// The anchor rays of each solid's start and end.
    pub anchor_rays: Vec<[GpuAnchorRay; 2]>,
    /// Compressed sparse rows in one array: an offset for each final brick and an end offset, then the solid indices.
    pub brick_solids: Vec<u32>,
    pub decor: Vec<(ProcessId, DecorInstance)>,
    /// The tasks of the `deposit` pass. Its members are indices of solids.
    pub work: WorkLists,
    /// For each process, its range of `work.tasks`: the final bricks that its solids overlap.
    pub process_tasks: Vec<Range<usize>>,
}

impl Deposits {
    /// Whether `process` placed a solid or decor, at any strength.
    pub fn contains_process(&self, process: ProcessId) -> bool {
        !self.process_tasks[process].is_empty() || self.decor.iter().any(|&(owner, _)| owner == process)
    }

    /// The indices of the solids that can overlap the final brick in `slot`.
    pub fn get_brick_solids(&self, slot: usize) -> &[u32] {
        &self.brick_solids[self.brick_solids[slot] as usize..self.brick_solids[slot + 1] as usize]
    }
}

/// Deposit placement, up to the last process that has cavities. That is all that brick selection must wait for:
/// the other solids change only air and the narrow band, which are always stored.
pub(super) struct PartialDeposits {
    space: PlacementSpace,
    placement: Placement,
}

impl PartialDeposits {
    pub fn new(context: &ProcessContext<'_>, space: PlacementSpace) -> Self {
        profiling::scope!("cavity placement");
        let placement = run_processes(context, &space, Placement::default(), true);
        Self { space, placement }
    }

    /// Adds the bricks that a cavity can change to `stored`, which is on the grid before supersampling.
    pub fn reserve_bricks(&self, final_grid: &VoxelGrid, stored: &mut BrickSet) {
        for cavity in self.placement.solids.iter().filter(|placed| placed.solid.group == CAVITY_GROUP) {
            stored.insert_box(self.find_bricks(cavity, final_grid.voxel_size, &self.space.grid));
        }
    }

    /// Places the remaining deposits, and lists the solids of each of `final_bricks`, when the result is needed.
    pub fn defer(
        self,
        inputs: ProcessInputs,
        conduits: Vec<Conduit>,
        corridor_segments: Vec<CorridorSegment>,
        final_bricks: Arc<BrickLayout>,
    ) -> Deferred<Deposits> {
        Deferred::new(move || {
            profiling::scope!("deposit placement");
            let context = inputs.as_context();
            let mut placement = run_processes(&context, &self.space, self.placement.clone(), false);
            // It comes before the conduits' deposits, of which a seam's must not depend on the region.
            if context.recipe.has_corridor() {
                open_enclosures(&context, &mut placement);
            }
            for process in CONDUIT_PROCESSES {
                let earlier = Placement::default();
                let mut placer = DepositPlacer::new(&context, &self.space, &earlier, process);
                for conduit in &conduits {
                    place_conduit_deposits(&mut placer, process, conduit);
                }
                placement.append(placer.placement);
            }
            let placer = DepositPlacer::new(&context, &self.space, &placement, ProcessId::Bedding);
            let slopes = classify_slopes(&placer, &corridor_segments);
            for process in SLOPE_PROCESSES {
                let earlier = Placement::default();
                let mut placer = DepositPlacer::new(&context, &self.space, &earlier, process);
                place_slope_deposits(&mut placer, process, &slopes);
                placement.append(placer.placement);
            }
            local_strengths::apply_to_deposits(context.recipe, &mut placement);
            stamps::remove_deposits(&context.plan.stamps, final_bricks.grid.voxel_size, &mut placement);
            self.bind_to_bricks(placement, &final_bricks)
        })
    }

    /// The bricks of `grid` outside which a solid changes no sample.
    fn find_bricks(&self, placed: &AnchoredSolid, final_voxel_size: f32, grid: &VoxelGrid) -> BrickBox {
        let margin = self.space.grid.truncation() + placed.solid.blend_width.max(placed.solid.coating_width);
        let (min, max) = placed.compute_bounds(final_voxel_size, margin);
        // Rounding down includes the brick whose vertices lie up to a voxel past its last sample.
        let [min_cell, max_cell] = [min, max].map(|corner| (corner / grid.voxel_size).floor().as_ivec3());
        BrickBox::from_cells(grid, min_cell, max_cell)
    }

    fn bind_to_bricks(&self, placement: Placement, final_bricks: &BrickLayout) -> Deposits {
        let grid = &final_bricks.grid;
        let mut overlaps = Vec::new();
        for (placed, member) in placement.solids.iter().zip(0..) {
            self.find_bricks(placed, grid.voxel_size, grid)
                .for_each_chunk(|chunk, mask| overlaps.push(ChunkOverlap { chunk, member, mask }));
        }
        sort_overlaps(&mut overlaps);
        let mut process_overlaps = vec![Vec::new(); PROCESSES.len()];
        for &overlap in &overlaps {
            let solid = &placement.solids[overlap.member as usize].solid;
            // A coating with no thickness changes only the material, so only the mesher reads it.
            if solid.kind != COATING || solid.detail.x > 0.0 {
                process_overlaps[solid.process as usize].push(overlap);
            }
        }
        let lists: Vec<OverlapList<'_>> = process_overlaps
            .iter()
            .map(|overlaps| OverlapList { overlaps, first_member: 0, task_bricks: TaskBricks::Overlapped })
            .collect();
        let mut work = WorkLists::default();
        let anchor_rays =
            placement.solids.iter().map(|placed| placed.anchors.map(|ray| bind_ray(ray, final_bricks)));
        Deposits {
            solids: placement.solids.iter().map(|placed| placed.solid).collect(),
            anchor_rays: anchor_rays.collect(),
            brick_solids: list_brick_solids(&overlaps, final_bricks),
            decor: placement.decor,
            process_tasks: add_task_lists(&lists, final_bricks, &mut work),
            work,
        }
    }
}

/// Appends what each deposition process with this value of `has_cavities` places, in the order of the registry.
fn run_processes(
    context: &ProcessContext<'_>,
    space: &PlacementSpace,
    mut placement: Placement,
    has_cavities: bool,
) -> Placement {
    for process in PROCESSES.iter().filter(|process| process.has_cavities == has_cavities) {
        if let Some(place_deposits) = process.place_deposits {
            let mut placer = DepositPlacer::new(context, space, &placement, process.id);
            place_deposits(&mut placer, &mut Random::new(context.recipe.seed, process.stream));
            let added = placer.placement;
            placement.append(added);
        }
    }
    placement
}

/// [`Deposits::brick_solids`], from the sorted overlaps of every solid.
fn list_brick_solids(overlaps: &[ChunkOverlap], final_bricks: &BrickLayout) -> Vec<u32> {
    let mut rows = WorkLists::default();
    add_task_lists(
        &[OverlapList { overlaps, first_member: 0, task_bricks: TaskBricks::All }],
        final_bricks,
        &mut rows,
    );
    let offsets = rows.tasks.iter().map(|task| task.first).chain([rows.members.len() as u32]);
    offsets.map(|offset| final_bricks.len() as u32 + 1 + offset).chain(rows.members.iter().copied()).collect()
}

/// An anchor ray as a row of samples in `bricks`.
fn bind_ray(ray: AnchorRay, bricks: &BrickLayout) -> GpuAnchorRay {
    let voxel_size = bricks.grid.voxel_size;
    let [planned_distance, overshoot] = ray.search_range;
    let cell = ((ray.wall_point - ray.step.as_vec3() * planned_distance) / voxel_size).round().as_ivec3();
    GpuAnchorRay {
        cell,
        slot: bricks.find_slot(cell >> BRICK_SIZE.ilog2()).unwrap_or_default() as u32,
        step: ray.step,
        step_count: ((planned_distance + overshoot) / voxel_size) as u32,
        planned_distance,
        padding: [0; 3],
    }
}
