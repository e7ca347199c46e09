//! Rimstone terraces: a low, lobed cone on a floor, whose height is quantized. The CPU reference of
//! `shaders/common/terraces.wgsl`.
//!
//! A bank joins the cone to the eroded floor, within the envelope of a [coating](super::coating). A dam stands on each
//! contour line of that smooth surface, so its crest is level. A contour line is closed or ends in the rock, so each
//! dam holds water on any floor.
//!
//! | Member that differs from a coating's | Meaning, in metres |
//! |---|---|
//! | `detail.z`, `detail.w` | The depth of the pools, and the height of the cone on the envelope's axis |
//! | `waves.x`, `waves.y` | The rise and the distance from one dam to the next |

use glam::{IVec3, Vec2, Vec3};

use super::{coating::BORDER_WIDTH, solid::AnalyticSolid};
use crate::math::noise::{smooth_min, smooth_step};

shader_constants! {
    /// The rows, relative to a brick, between which its floor is sought. No other floor can affect its surface.
    pub(crate) MIN_FLOOR_ROW: i32 = -8;
    pub(crate) MAX_FLOOR_ROW: i32 = 11;
    /// The distance along each axis from a column to the four that smooth its floor, in voxels.
    pub(crate) FLOOR_FILTER_RADIUS: i32 = 3;
    /// The frequency of the lobes across the flow, in radians per pool, and their amplitude, in dams.
    LOBE_FREQUENCY: f32 = 2.0;
    LOBE_AMPLITUDE: f32 = 0.4;
    /// The shift of the lobes along the flow, which staggers them: its amplitude in radians, and its radians per pool.
    LOBE_STAGGER: f32 = 1.2;
    STAGGER_FREQUENCY: f32 = 2.3;
    /// The gradient of the bank relative to the floor, and the width of its fillet with the cone, in metres.
    pub(crate) BANK_SLOPE: f32 = 1.1;
    BANK_BLEND: f32 = 0.15;
    /// The minimum of the gradient that converts a height above a contour line to a distance from it.
    MIN_CONTOUR_GRADIENT: f32 = 0.1;
    /// The width of a dam's level crest, and of its inner and outer shoulders, in voxels. Water would leak
    /// along a diagonal edge through a narrower crest.
    CREST_WIDTH_VOXELS: f32 = 1.4;
    INNER_SHOULDER_VOXELS: f32 = 1.2;
    OUTER_SHOULDER_VOXELS: f32 = 0.7;
    /// The gradient of a dam's outer face.
    DAM_SLOPE: f32 = 2.0;
    /// The extent of the terraces below the floor, in voxels.
    FOOTING_VOXELS: f32 = 2.0;
}

/// The bedrock floor of a column of samples. Heights are relative to the start of a solid, in metres.
pub(crate) struct ColumnFloor {
    pub height: f32,
    /// The height and the horizontal gradient after low-pass filtering.
    pub filtered_height: f32,
    pub gradient: Vec2,
}

impl AnalyticSolid {
    /// The lowest floor within the envelope's height, in the column whose lowest cell is `base` and whose bedrock at
    /// an offset from there is `sample_bedrock(offset)`.
    pub fn find_column_floor(
        &self,
        base: IVec3,
        voxel_size: f32,
        sample_bedrock: impl Fn(IVec3) -> f32,
    ) -> Option<ColumnFloor> {
        let get_height = |row: i32| self.shape.get_relative_position(base + IVec3::Y * row, voxel_size).y;
        let (row, fraction) = (MIN_FLOOR_ROW..MAX_FLOOR_ROW).find_map(|row| {
            let [lower, upper] = [row, row + 1].map(|row| sample_bedrock(IVec3::Y * row));
            let is_floor = lower >= 0.0 && upper < 0.0 && get_height(row + 2) > -self.shape.length;
            is_floor.then(|| (row, lower / (lower - upper)))
        })?;
        // Beside the floor, the field is about the rise to the floor there.
        let [a, b, c, d] = [[-1, -1], [1, -1], [-1, 1], [1, 1]].map(|[x, z]| {
            let offset = IVec3::new(x * FLOOR_FILTER_RADIUS, row, z * FLOOR_FILTER_RADIUS);
            let lower = sample_bedrock(offset);
            lower + (sample_bedrock(offset + IVec3::Y) - lower) * fraction
        });
        let height = get_height(row) + fraction * voxel_size;
        Some(ColumnFloor {
            height,
            filtered_height: height + (a + b + c + d) / 6.0,
            gradient: Vec2::new(b + d - a - c, c + d - a - b)
                / (4.0 * FLOOR_FILTER_RADIUS as f32 * voxel_size),
        })
    }

    /// The height of the flight before it is stepped, over a relative `point` of the floor.
    pub fn compute_smooth_height(&self, point: Vec3) -> f32 {
        let local = self.shape.rotate_to_local(point);
        let [rise, width, phase, _] = self.waves.to_array();
        let apex_distance = self.shape.start_section.x;
        let run = (Vec2::new(local.x, local.y + apex_distance).length() - apex_distance) / width;
        let stagger = LOBE_STAGGER * (STAGGER_FREQUENCY * run + phase).sin();
        let lobe = (LOBE_FREQUENCY * local.x / width + stagger).sin().abs();
        let cone = self.detail.w + rise * (LOBE_AMPLITUDE * lobe - run);
        let bank =
            point.y + (BANK_SLOPE * (self.sample_coating(point).depth - BORDER_WIDTH)).min(self.detail.x);
        smooth_min(cone, bank, BANK_BLEND)
    }

    /// The height of the terraces over `floor`, at the horizontal position of a relative `point`.
    fn compute_terrace_height(&self, point: Vec3, floor: &ColumnFloor, voxel_size: f32) -> f32 {
        let [height, next_x, next_z] = [Vec2::ZERO, Vec2::X, Vec2::Y].map(|direction| {
            let offset = Vec3::new(direction.x, floor.gradient.dot(direction), direction.y) * voxel_size;
            self.compute_smooth_height(point.with_y(floor.filtered_height) + offset)
        });
        let gradient = ((Vec2::new(next_x, next_z) - height).length() / voxel_size).max(MIN_CONTOUR_GRADIENT);
        let step = self.waves.x;
        let level = (height / step).floor() * step;
        // The horizontal distances to the dam below and to the dam above, in voxels.
        let inside = (height - level) / (gradient * voxel_size);
        let outside = (level + step - height) / (gradient * voxel_size);
        let bed = level
            - self.detail.z
                * smooth_step(CREST_WIDTH_VOXELS, CREST_WIDTH_VOXELS + INNER_SHOULDER_VOXELS, inside);
        // The second term keeps the face below the lower crest, however close the dams are.
        let fall = (DAM_SLOPE * voxel_size * outside * outside / (outside + OUTER_SHOULDER_VOXELS))
            .max(level + step - height);
        bed.max(level + step - fall)
    }

    /// The terraces' field at a relative `point` over `floor`: positive inside them.
    pub fn evaluate_terraces(&self, point: Vec3, floor: &ColumnFloor, voxel_size: f32) -> f32 {
        (self.compute_terrace_height(point, floor, voxel_size) - point.y)
            .min(point.y - floor.height + FOOTING_VOXELS * voxel_size)
    }
}
