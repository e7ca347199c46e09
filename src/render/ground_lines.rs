//! The terrain in exterior views, as lines that do not hide the cave: contours on a plan, and otherwise sections.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::{
    Shot, View,
    annotations::{LineBuilder, Rgba8, round_down_length},
};
use crate::{Cave, terrain::Heightmap};

const GROUND_COLOR: Rgba8 = [96, 140, 60, 150];
/// In annotation units.
const LINE_WIDTH: f32 = 1.0;
/// The number of cells along each side of the cave's box at which the ground is sampled.
const CELL_COUNT: u32 = 48;
/// The number of cells between two sections.
const SECTION_STRIDE: usize = 6;
/// The minimum number of contour intervals in the range of heights.
const MIN_INTERVAL_COUNT: f32 = 6.0;

/// The ground over a box of `size`, which is centred on the origin.
struct GroundGrid<'a> {
    heightmap: &'a Heightmap,
    size: Vec2,
}

impl GroundGrid<'_> {
    fn get_position(&self, column: u32, row: u32) -> Vec3 {
        let point = (Vec2::new(column as f32, row as f32) / CELL_COUNT as f32 - 0.5) * self.size;
        point.extend(self.heightmap.sample_height(point)).xzy()
    }

    /// The segments of the sections along x, or else along z.
    fn list_sections(&self, is_along_x: bool) -> impl Iterator<Item = [Vec3; 2]> {
        let steps = (0..=CELL_COUNT)
            .step_by(SECTION_STRIDE)
            .flat_map(|line| (0..CELL_COUNT).map(move |step| (line, step)));
        steps.map(move |(line, step)| {
            [step, step + 1].map(|step| {
                if is_along_x { self.get_position(step, line) } else { self.get_position(line, step) }
            })
        })
    }

    /// The segments of the contours, by marching triangles.
    fn list_contours(&self) -> Vec<[Vec3; 2]> {
        let cells = (0..CELL_COUNT).flat_map(|row| (0..CELL_COUNT).map(move |column| (column, row)));
        let triangles: Vec<[Vec3; 3]> = cells
            .flat_map(|(column, row)| {
                [[(0, 0), (1, 0), (1, 1)], [(0, 0), (1, 1), (0, 1)]]
                    .map(|corners| corners.map(|(x, z)| self.get_position(column + x, row + z)))
            })
            .collect();
        let heights = triangles.as_flattened().iter().map(|corner| corner.y);
        let range = heights.clone().fold(f32::MIN, f32::max) - heights.fold(f32::MAX, f32::min);
        let interval = round_down_length(range / MIN_INTERVAL_COUNT);
        let mut segments = Vec::new();
        for mut corners in triangles {
            corners.sort_by(|a, b| a.y.total_cmp(&b.y));
            let [low, middle, high] = corners;
            for level in (low.y / interval).floor() as i32 + 1..(high.y / interval).ceil() as i32 {
                let height = level as f32 * interval;
                let cross = |[start, end]: [Vec3; 2]| start.lerp(end, (height - start.y) / (end.y - start.y));
                segments.push(
                    [[low, high], if height < middle.y { [low, middle] } else { [middle, high] }].map(cross),
                );
            }
        }
        segments
    }
}

impl LineBuilder {
    pub(super) fn add_ground(&mut self, cave: &Cave, shot: &Shot) {
        let Some(ground) = cave.plan().ground() else { return };
        let grid = GroundGrid { heightmap: ground.heightmap(), size: cave.plan().size(cave.recipe()).xz() };
        let segments = match shot.view {
            View::Inside | View::Slice => Vec::new(),
            View::Plan => grid.list_contours(),
            View::Profile => grid.list_sections(shot.camera.axes()[0].abs().max_position() == 0).collect(),
            View::Cutaway => grid.list_sections(true).chain(grid.list_sections(false)).collect(),
        };
        for segment in segments {
            self.add_world_line(segment, LINE_WIDTH, GROUND_COLOR);
        }
    }
}
