//! For each brick, the corridor segments that the `grade` and `corridor` passes read in it.

use std::ops::Range;

use glam::{IVec2, Vec2, Vec3Swizzles};
use rustc_hash::FxHashMap;

use super::work::WorkLists;
use crate::field::{
    BRICK_SIZE, VoxelGrid,
    bricks::BrickLayout,
    sdf::corridor_segment::{
        APRON_CREST_WIDTH, APRON_WIDTH_VARIATION, BASE_LEVEL_BLEND, BASE_LEVEL_ROUGHNESS, BLEND_RANGE,
        CLEAR_WIDTH_SCALE, CLEAR_WIDTH_VARIATION, CorridorSegment, PIT_SEDIMENT_DEPTH, RIM_BLEND,
        TREAD_CUT_HEIGHT, TREAD_FILL_DEPTH, TREAD_RANGE, UNDULATION_AMPLITUDE,
    },
};

/// The distance from a brick's first sample to its last after supersampling, in voxels.
const BRICK_EXTENT_VOXELS: f32 = BRICK_SIZE as f32 - 0.5;

/// An inclusive range of the y coordinates of bricks.
#[derive(Clone, Copy)]
struct Layers {
    min: i32,
    max: i32,
}

impl Layers {
    const EMPTY: Self = Self { min: i32::MAX, max: i32::MIN };

    #[inline]
    fn contains(self, y: i32) -> bool {
        (self.min <= y) & (y <= self.max)
    }
}

/// The layers in which one segment applies, in one vertical column of bricks.
struct ColumnEntry {
    segment: u32,
    /// Where it has a blend weight in the `grade` pass.
    blended: Layers,
    /// The highest of those layers in which it may change a sample.
    max_graded: i32,
    /// Where the `corridor` pass reads it.
    cleared: Layers,
}

pub(super) struct CorridorBrickIndex {
    /// By the x and z of a brick before supersampling. Each column's entries are in the order of the segments.
    columns: FxHashMap<IVec2, Vec<ColumnEntry>>,
    supersample: i32,
}

impl CorridorBrickIndex {
    /// `grid` is the one before supersampling.
    pub fn new(segments: &[CorridorSegment], grid: &VoxelGrid, supersample: i32) -> Self {
        let brick_size = BRICK_SIZE as f32 * grid.voxel_size;
        let half_extent = 0.5 * BRICK_EXTENT_VOXELS * grid.voxel_size;
        let truncation = grid.truncation();
        let to_brick = |coordinate: f32| (coordinate / brick_size).floor() as i32;
        let mut columns = FxHashMap::<IVec2, Vec<ColumnEntry>>::default();
        for (segment, index) in segments.iter().zip(0..) {
            let [start, end] = segment.compute_ends(grid.voxel_size);
            let [min, max] = [start.min(end), start.max(end)];
            let to_bricks = |depth: f32, height: f32| Layers {
                min: to_brick(min.y - depth),
                max: to_brick(max.y + height),
            };

            let mut blend_radius = segment.passage_half_width.max_element() + BLEND_RANGE;
            let apron_depth = segment.apron_depths.max_element();
            if apron_depth > 0.0 {
                let apron_width = (apron_depth + truncation) / segment.apron_gradient;
                blend_radius = blend_radius.max(APRON_CREST_WIDTH + APRON_WIDTH_VARIATION + apron_width);
            }
            let fill_depth = segment.pit_fill_depth.max(apron_depth);
            let blend_depth = BLEND_RANGE.max(fill_depth + truncation + BASE_LEVEL_BLEND);
            let blended = to_bricks(blend_depth, segment.ceiling_height.max_element() + BLEND_RANGE);
            let max_base_level =
                segment.bank_height.max_element() + UNDULATION_AMPLITUDE + BASE_LEVEL_ROUGHNESS;
            let graded_height =
                (max_base_level + truncation + BASE_LEVEL_BLEND).max(TREAD_CUT_HEIGHT + TREAD_RANGE);
            let max_graded =
                if segment.protection > 0.0 { blended.max } else { to_brick(max.y + graded_height) };
            let is_blended = segment.weight.max(segment.protection).max(segment.pit_fill_depth) > 0.0;

            let margin = (truncation + RIM_BLEND.max(BASE_LEVEL_BLEND)).max(TREAD_RANGE);
            let (clear_radius, cleared) = if segment.pit_fill_depth > 0.0 {
                (segment.passage_half_width.x + margin, to_bricks(PIT_SEDIMENT_DEPTH + margin, margin))
            } else {
                let half_width = (CLEAR_WIDTH_SCALE + CLEAR_WIDTH_VARIATION) * segment.half_width;
                let height = segment.headroom.max(TREAD_FILL_DEPTH) + UNDULATION_AMPLITUDE;
                (half_width + margin, to_bricks(TREAD_FILL_DEPTH + margin, height + margin))
            };

            let radius = if is_blended { blend_radius.max(clear_radius) } else { clear_radius };
            for z in to_brick(min.z - radius)..=to_brick(max.z + radius) {
                for x in to_brick(min.x - radius)..=to_brick(max.x + radius) {
                    let centre = IVec2::new(x, z).as_vec2() * brick_size + half_extent;
                    let distance = bound_distance(segment, centre - start.xz(), half_extent);
                    if distance < radius {
                        columns.entry(IVec2::new(x, z)).or_default().push(ColumnEntry {
                            segment: index,
                            blended: if is_blended { blended } else { Layers::EMPTY },
                            max_graded,
                            cleared: if distance < clear_radius { cleared } else { Layers::EMPTY },
                        });
                    }
                }
            }
        }
        Self { columns, supersample }
    }

    /// Adds the tasks of the `grade` pass: one for each of `bricks` that a segment may change, or with
    /// `limits_floors` one for every brick.
    pub fn add_grade_tasks(
        &self,
        bricks: &BrickLayout,
        limits_floors: bool,
        work: &mut WorkLists,
    ) -> Range<usize> {
        let select_members = |column: &[ColumnEntry], y: i32, members: &mut Vec<u32>| {
            let mut may_change = false;
            for entry in column {
                if entry.blended.contains(y) {
                    members.push(entry.segment);
                    may_change |= y <= entry.max_graded;
                }
            }
            if !may_change {
                members.clear();
            }
            may_change || limits_floors
        };
        self.add_selected_tasks(bricks, 0, work, select_members)
    }

    /// Adds a task for each of `final_bricks` that the `corridor` pass may change.
    pub fn add_tasks(&self, final_bricks: &BrickLayout, work: &mut WorkLists) -> Range<usize> {
        self.add_selected_tasks(final_bricks, self.supersample.ilog2(), work, |column, y, members| {
            for entry in column {
                if entry.cleared.contains(y) {
                    members.push(entry.segment);
                }
            }
            !members.is_empty()
        })
    }

    /// `select_members` lists the members of the brick in a column and layer, and returns whether it needs a task.
    fn add_selected_tasks(
        &self,
        bricks: &BrickLayout,
        supersample_shift: u32,
        work: &mut WorkLists,
        select_members: impl Fn(&[ColumnEntry], i32, &mut Vec<u32>) -> bool + Sync,
    ) -> Range<usize> {
        work.add_brick_tasks(&bricks.coordinates, |brick, members| {
            let brick = brick >> supersample_shift;
            select_members(self.columns.get(&brick.xz()).map_or(&[], Vec::as_slice), brick.y, members)
        })
    }
}

/// A lower bound on the horizontal distance from `segment` to the square with `half_extent` at `centre`, which is
/// relative to the segment's start: their separation along the line through their centres' nearest points.
fn bound_distance(segment: &CorridorSegment, centre: Vec2, half_extent: f32) -> f32 {
    let offset =
        centre - segment.direction * centre.dot(segment.direction).clamp(0.0, segment.horizontal_length);
    let distance = offset.length();
    distance - half_extent * offset.abs().element_sum() / distance.max(f32::MIN_POSITIVE)
}
