//! One segment of a playable cave's floor, or of a passage with a pinned size, in the layout that the `grade` and
//! `corridor` passes read. The CPU reference of `shaders/common/corridor_segment.wgsl`.

use bytemuck::{Pod, Zeroable};
use glam::{IVec3, Vec2, Vec3, Vec3Swizzles};

use crate::math::noise::{compute_phase, sample_gradient_noise};

shader_constants! {
    /// The mean depth to which erosion lowers a floor of a playable cave, in metres.
    pub(crate) EROSION_ALLOWANCE: f32 = 0.28;
    /// A wall starts to count as a floor, and fully counts, at these y components of its normal.
    pub(crate) FLOOR_FADE_START: f32 = 0.3;
    pub(crate) FLOOR_FADE_END: f32 = 0.7;
    /// Grading fades out over this fraction of the truncation distance, towards solid rock.
    pub(crate) SOLID_FADE: f32 = 0.25;

    /// The limits on the displacement of a pinned wall into the rock, in metres. Retreat adds up to 0.06 m.
    pub(crate) MIN_PINNED_EROSION: f32 = -0.05;
    pub(crate) MAX_PINNED_EROSION: f32 = 0.05;
    /// The erosion depth at which a pinned wall stays in place, in metres, and the fraction of any difference that is kept.
    pub(crate) PINNED_EROSION_CENTRE: f32 = 0.35;
    pub(crate) PINNED_EROSION_GAIN: f32 = 0.25;
    /// The displacement fades in up to this erosion depth in metres, so that a wall with no erosion has none.
    pub(crate) PINNED_EROSION_FADE: f32 = 0.1;

    /// The distance outside its passage at which a segment's blend weight in the base level reaches 0, in metres.
    pub(crate) BLEND_RANGE: f32 = 2.2;
    /// Coefficients in the denominator of that weight's falloff: of the squared distance outside the passage, of the
    /// squared horizontal distance to the segment, and the constant term in m².
    pub(crate) FALLOFF_OUTSIDE: f32 = 3.0;
    pub(crate) FALLOFF_LATERAL: f32 = 0.1;
    pub(crate) FALLOFF_BIAS: f32 = 0.15;
    /// Beside a canyon, the base level rises to the passage's floor: from this distance in metres, at this gradient.
    pub(crate) BANK_START: f32 = 1.6;
    pub(crate) BANK_SLOPE: f32 = 2.5;
    /// The width of the fillet between a wall and the base level or a pit fill, in metres.
    pub(crate) BASE_LEVEL_BLEND: f32 = 0.25;

    /// The amplitude and wavelength of the noise in the height of the tread and the base level, in metres.
    pub(crate) UNDULATION_AMPLITUDE: f32 = 0.08;
    pub(crate) UNDULATION_WAVELENGTH: f32 = 3.4;
    /// The wavelength of the roughness of added rock, and its amplitude on the base level, on the tread and on the sides
    /// of a bridge, in metres.
    pub(crate) ROUGHNESS_WAVELENGTH: f32 = 1.4;
    pub(crate) BASE_LEVEL_ROUGHNESS: f32 = 0.14;
    pub(crate) TREAD_ROUGHNESS: f32 = 0.02;
    pub(crate) SHOULDER_ROUGHNESS: f32 = 0.26;

    /// The distance outside its corridor at which a segment's blend weight in the tread reaches 0, in metres.
    pub(crate) TREAD_RANGE: f32 = 0.9;
    /// The distance past a segment's end at which that weight is halved, in metres. A longer one would let the planes
    /// of both neighbours steepen the middle of a segment.
    pub(crate) TREAD_OVERSHOOT: f32 = 0.22;
    /// The initial sum of those weights, which defines the tread where no segment is in range. Rounding errors are large
    /// where a segment's weight is as small, so it is the weight within 2 mm of the end of the range.
    pub(crate) INITIAL_TREAD_WEIGHT: f32 = 1e-15;
    /// The half-width within which the tread replaces the floor, as a fraction of the corridor's.
    pub(crate) TREAD_WIDTH_FRACTION: f32 = 0.9;
    /// The height above a segment within which it does so, in metres.
    pub(crate) TREAD_CUT_HEIGHT: f32 = 0.3;
    /// The distance over which the tread then blends into the rock and the air around it, in metres.
    pub(crate) SHOULDER_WIDTH: f32 = 0.7;
    /// A bridge narrows by `SUPPORT_TAPER` on each side per metre, from `SUPPORT_TAPER_DEPTH` metres below its tread.
    pub(crate) SUPPORT_TAPER: f32 = 0.35;
    pub(crate) SUPPORT_TAPER_DEPTH: f32 = 0.5;

    /// An apron is level up to this distance from its segment, in metres, which varies by this much per unit of noise.
    pub(crate) APRON_CREST_WIDTH: f32 = 1.1;
    pub(crate) APRON_WIDTH_VARIATION: f32 = 0.5;
    /// Distances past the ends of a segment count this many times, so that an apron ends soon after it.
    pub(crate) APRON_END_SCALE: f32 = 1.8;
    /// How far each side of an apron extends across the segment's axis, in metres.
    pub(crate) APRON_OVERLAP: f32 = 0.3;
    /// The width of the rounding at its lower edge, in metres.
    pub(crate) APRON_BLEND: f32 = 0.5;

    /// How far past its tolerance the tread may lie after retreat and deposits, as a fraction of the floor's relief.
    pub(crate) DEPOSIT_TOLERANCE_FRACTION: f32 = 0.4;
    /// A deposit may rise past that tolerance by at most this multiple of it, so its edge makes no step on a steep slope.
    pub(crate) MAX_DEPOSIT_TOLERANCE_RATIO: f32 = 2.0;
    /// The depth below the tread to which sediment fills a hollow, in metres.
    pub(crate) TREAD_FILL_DEPTH: f32 = 0.6;
    /// A pit fill is bedrock from `PIT_ROCK_DEPTH` below its top, under a layer of sediment `PIT_SEDIMENT_DEPTH` deep.
    /// The bedrock is wider by `PIT_ROCK_MARGIN`, so that it carries all the sediment. All are in metres.
    pub(crate) PIT_ROCK_DEPTH: f32 = 0.2;
    pub(crate) PIT_SEDIMENT_DEPTH: f32 = 0.4;
    pub(crate) PIT_ROCK_MARGIN: f32 = 0.15;
    /// The height at which the headroom cut starts, in metres. Below it, the cut follows the blended tread.
    pub(crate) HEADROOM_START: f32 = 0.55;
    /// The mean width of the cleared volume, relative to the corridor's width, and its change per unit of noise.
    pub(crate) CLEAR_WIDTH_SCALE: f32 = 1.1;
    pub(crate) CLEAR_WIDTH_VARIATION: f32 = 0.15;
    /// The widths of the fillets within that volume at its floor and its ceiling, and with the rock, in metres.
    pub(crate) CLEAR_FLOOR_BLEND: f32 = 0.3;
    pub(crate) CLEAR_CEILING_BLEND: f32 = 0.6;
    pub(crate) RIM_BLEND: f32 = 0.15;
}

/// A line segment of floor. Its start is an integer `cell` of the grid before supersampling, plus a small `offset`.
/// Lengths are in metres.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct CorridorSegment {
    pub cell: IVec3,
    /// The length of the horizontal projection.
    pub horizontal_length: f32,
    pub offset: Vec3,
    /// The rise per metre of horizontal length.
    pub gradient: f32,
    pub direction: Vec2,
    /// The half-width of the corridor. Large and negative if the segment has no corridor.
    pub half_width: f32,
    /// How far the natural floor may lie above or below the tread.
    pub tolerance: f32,
    /// The half-width of the surrounding passage, at the start and the end.
    pub passage_half_width: Vec2,
    /// The height of the passage's ceiling above the segment, at the start and the end.
    pub ceiling_height: Vec2,
    /// The depth of the rock that supports the tread, without its shoulder.
    pub support_depth: f32,
    /// The blend weight in the base level, below which there is only rock.
    pub weight: f32,
    /// The depth of the base level below the segment.
    pub base_level_depth: f32,
    /// Positive in a pinned passage: the factor from the blend window to the protection from erosion.
    pub protection: f32,
    /// The height of the corridor.
    pub headroom: f32,
    /// The depth to which bedrock fills a pit. Large and negative if there is no pit fill.
    pub pit_fill_depth: f32,
    /// How far the base level rises beside a canyon, at the start and the end.
    pub bank_height: Vec2,
    /// The depth of the apron on the side of negative and of positive [`SegmentProjection::lateral_offset`]. Large and
    /// negative on a side that has none.
    pub apron_depths: Vec2,
    /// The fall of the apron per metre.
    pub apron_gradient: f32,
    pub padding: f32,
}

/// The position of a point relative to a corridor segment.
pub(crate) struct SegmentProjection {
    /// The horizontal distance to the segment.
    pub horizontal_distance: f32,
    /// The signed horizontal distance to its axis, and the distance along that axis past its nearer end.
    pub lateral_offset: f32,
    pub overshoot: f32,
    /// The height above the nearest point of the segment.
    pub height: f32,
    /// The height above the segment's extrapolated plane.
    pub plane_height: f32,
    /// The parameter of the nearest point, in `[0, 1]`.
    pub fraction: f32,
    /// The horizontal factor of the segment's blend weight in the tread.
    pub tread_weight: f32,
}

impl CorridorSegment {
    /// The start and the end, in metres. `voxel_size` is that before supersampling.
    pub fn compute_ends(&self, voxel_size: f32) -> [Vec3; 2] {
        let start = self.cell.as_vec3() * voxel_size + self.offset;
        [start, start + Vec3::new(self.direction.x, self.gradient, self.direction.y) * self.horizontal_length]
    }

    /// `cell` is on a grid of `voxel_size`, which is `1 << supersample_shift` times finer than the segment's.
    pub fn project_cell(&self, cell: IVec3, voxel_size: f32, supersample_shift: u32) -> SegmentProjection {
        let point = (cell - (self.cell << supersample_shift)).as_vec3() * voxel_size - self.offset;
        let axial_distance = point.xz().dot(self.direction);
        let clamped_distance = axial_distance.clamp(0.0, self.horizontal_length);
        let horizontal_distance = (point.xz() - self.direction * clamped_distance).length();
        let falloff = (1.0 - horizontal_distance / (self.half_width + TREAD_RANGE)).max(0.0);
        let overshoot = (axial_distance - clamped_distance) / TREAD_OVERSHOOT;
        // The fifth power keeps a level branch from lifting a steep one that leaves it at an acute angle.
        let falloff_squared = falloff * falloff;
        let tread_weight =
            self.weight * falloff_squared * falloff_squared * falloff / (1.0 + overshoot * overshoot);
        SegmentProjection {
            horizontal_distance,
            lateral_offset: self.direction.perp_dot(point.xz()),
            overshoot: axial_distance - clamped_distance,
            height: point.y - self.gradient * clamped_distance,
            plane_height: point.y - self.gradient * axial_distance,
            fraction: clamped_distance / self.horizontal_length,
            tread_weight: if self.half_width > 0.0 { tread_weight } else { 0.0 },
        }
    }
}

/// The noise on the height of the tread and the base level, in the column of `world_cell`.
pub(crate) fn sample_undulation(world_cell: IVec3, voxel_size: f32, seed: u32) -> f32 {
    sample_gradient_noise(compute_phase(world_cell.with_y(0), voxel_size / UNDULATION_WAVELENGTH), seed)
}
