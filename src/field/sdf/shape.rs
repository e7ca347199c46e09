//! The primitive from which all caves are carved: a cross-section swept along a line segment. The CPU reference of
//! `shaders/common/shape.wgsl`.

use bytemuck::{Pod, Zeroable};
use glam::{BVec4A, IVec3, Vec2, Vec3, Vec4};

use crate::math::{
    noise::{smooth_max, smooth_min},
    simd::{Lanes, transpose},
};

shader_constants! {
    /// The width of the fillet where two passages meet, in metres.
    pub(crate) JUNCTION_BLEND: f32 = 0.7;
    /// The width of the fillet at the base and top of a pillar, in metres.
    pub(crate) PILLAR_BLEND: f32 = 1.8;
    /// The width of the fillet between a wall and a flat floor or ceiling, in metres.
    pub(crate) FLOOR_BLEND: f32 = 0.5;
    /// The width of the fillet at the rim of a carved feature, in metres.
    pub(crate) LIP_BLEND: f32 = 0.25;
    /// The minimum section dimension after narrowing, in metres.
    MIN_SECTION_SIZE: f32 = 0.05;
    /// The `chain` of a pillar, which is rock instead of air.
    pub(crate) PILLAR: u32 = u32::MAX;
    /// The maximum edge radius of a lens, as a fraction of its half-thickness. At 1 its arcs have infinite radius.
    MAX_EDGE_RADIUS_FRACTION: f32 = 0.95;
    /// The distance to an empty set of shapes, in metres.
    pub(crate) FAR_DISTANCE: f32 = 1e4;
}

/// A cross-section, in metres from the axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct CrossSection {
    pub half_width: f32,
    pub half_height: f32,
    /// The depth of the flat floor. A value of at least `half_height` plus [`FLOOR_BLEND`] has no effect.
    pub floor: f32,
    /// The height of the flat ceiling.
    pub ceiling: f32,
}

impl CrossSection {
    /// A section with no flat floor or ceiling.
    pub fn rounded(half_width: f32, half_height: f32) -> Self {
        let inactive_distance = half_height + FLOOR_BLEND;
        Self { half_width, half_height, floor: inactive_distance, ceiling: inactive_distance }
    }

    /// The depth of the lowest point below the axis.
    pub fn depth(&self) -> f32 {
        self.half_height.min(self.floor)
    }

    /// The height of the highest point above the axis.
    pub fn headroom(&self) -> f32 {
        self.half_height.min(self.ceiling)
    }

    fn to_vec4(self) -> Vec4 {
        Vec4::new(self.half_width, self.half_height, self.floor, self.ceiling)
    }
}

/// A shape independent of any grid, in metres from the centre of the box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sweep {
    pub ends: [Vec3; 2],
    pub sections: [CrossSection; 2],
    /// The direction of the section's height. It need not be perpendicular to the axis.
    pub up: Vec3,
    /// The rounding of the section's two edges: a sharp lens near 0, and a slot at 1.
    pub bluntness: f32,
    /// Shapes in the same chain are joined without a fillet, which would widen a passage at every station.
    pub chain: u32,
    /// 0 for a lens section, or 3 to 7 for a prism with this many planes circumscribing the section.
    pub side_count: u32,
    /// The translation of a carved feature at a process strength of 0, in metres.
    pub zero_strength_offset: Vec3,
    /// The reduction in half-width at a strength of 0, in metres. A prism's half-height is reduced equally.
    pub narrowing: f32,
}

impl Sweep {
    pub fn new(ends: [Vec3; 2], sections: [CrossSection; 2]) -> Self {
        Self {
            ends,
            sections,
            up: Vec3::Y,
            bluntness: 1.0,
            chain: 0,
            side_count: 0,
            zero_strength_offset: Vec3::ZERO,
            narrowing: 0.0,
        }
    }

    /// The signed distance from `point` to the shape, in metres. Negative inside.
    pub fn distance(&self, point: Vec3) -> f32 {
        self.build_shape(1.0).full_strength_distance(point - self.ends[0])
    }

    /// Converts the sweep to a [`Shape`] on a grid with a spacing of `voxel_size` metres.
    pub fn build_shape(&self, voxel_size: f32) -> Shape {
        let line = self.ends[1] - self.ends[0];
        let axis = line.try_normalize().unwrap_or_else(|| self.up.normalize().any_orthonormal_vector());
        // If `up` is parallel to the axis, its rejection is only rounding error, with an arbitrary direction.
        let up = Some(self.up.reject_from_normalized(axis))
            .filter(|up| up.length_squared() > 1e-4)
            .map(Vec3::normalize);
        let cell = (self.ends[0] / voxel_size).round().as_ivec3();
        let side_angle = std::f32::consts::TAU / self.side_count.max(1) as f32;
        Shape {
            cell,
            chain: self.chain,
            offset: self.ends[0] - cell.as_vec3() * voxel_size,
            length: line.length().max(1e-3),
            axis,
            bluntness: self.bluntness,
            up: up.unwrap_or_else(|| axis.any_orthonormal_vector()),
            side_count: self.side_count,
            start_section: self.sections[0].to_vec4(),
            section_delta: self.sections[1].to_vec4() - self.sections[0].to_vec4(),
            zero_strength_offset: self.zero_strength_offset,
            narrowing: self.narrowing,
            side_rotation: Vec2::new(libm::cosf(side_angle), libm::sinf(side_angle)),
            local_strength: 0.0,
            has_local_strength: 0,
        }
    }
}

/// A [`Sweep`] in the layout that the shaders read. Its start is an integer `cell` plus a small `offset`.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Shape {
    pub cell: IVec3,
    pub chain: u32,
    pub offset: Vec3,
    pub length: f32,
    pub axis: Vec3,
    pub bluntness: f32,
    pub up: Vec3,
    pub side_count: u32,
    /// The half-width, half-height, floor and ceiling at the start.
    pub start_section: Vec4,
    /// The end section minus the start section.
    pub section_delta: Vec4,
    pub zero_strength_offset: Vec3,
    pub narrowing: f32,
    /// The cosine and sine of the angle between adjacent planes of a prism.
    pub side_rotation: Vec2,
    /// The strength of a carved form, in place of its process's, if `has_local_strength` is 1.
    pub local_strength: f32,
    pub has_local_strength: u32,
}

impl Shape {
    /// The position of `cell` relative to the shape's start, in metres.
    #[inline]
    pub fn get_relative_position(&self, cell: IVec3, voxel_size: f32) -> Vec3 {
        (cell - self.cell).as_vec3() * voxel_size - self.offset
    }

    /// Rotates `vector` into the shape's local frame: lateral, up and axial.
    #[inline]
    pub fn rotate_to_local(&self, vector: Vec3) -> Vec3 {
        Vec3::new(vector.dot(self.up.cross(self.axis)), vector.dot(self.up), vector.dot(self.axis))
    }

    /// The signed distance from a [relative](Self::get_relative_position) point to a shape with a lens section. Negative inside.
    pub fn distance(&self, point: Vec3) -> f32 {
        self.swept_distance(self.rotate_to_local(point))
    }

    /// The signed distance to a shape with either kind of section, at a strength of 1.
    pub fn full_strength_distance(&self, point: Vec3) -> f32 {
        match self.side_count {
            0 => self.swept_distance(self.rotate_to_local(point)),
            _ => self.prism_distance(self.rotate_to_local(point)),
        }
    }

    /// The signed distance to a carved feature at its local strength or else at `strength`, intersected with its shape at
    /// a strength of 1.
    pub fn distance_at_strength(&self, point: Vec3, strength: f32) -> f32 {
        let strength = match self.has_local_strength {
            0 => strength,
            _ if self.local_strength == 0.0 => return FAR_DISTANCE,
            _ => self.local_strength,
        };
        if strength == 1.0 {
            return self.full_strength_distance(point);
        }
        let reduction =
            Vec4::new(1.0, f32::from(self.side_count > 0), 0.0, 0.0) * self.narrowing * (1.0 - strength);
        let [start_section, end_section] = [self.start_section, self.start_section + self.section_delta]
            .map(|section| (section - reduction).max(Vec4::splat(MIN_SECTION_SIZE)));
        let weakened = Self { start_section, section_delta: end_section - start_section, ..*self };
        self.full_strength_distance(point)
            .max(weakened.full_strength_distance(point - self.zero_strength_offset * (1.0 - strength)))
    }

    /// [`Self::full_strength_distance`] at four points in the local frame, given as one vector for each axis.
    #[inline(always)]
    pub fn compute_lane_distances(&self, local: [Vec4; 3]) -> Vec4 {
        match self.side_count {
            0 => evaluate_sweep(
                local,
                Vec4::splat(self.length),
                self.splat_sections(),
                Vec4::splat(self.bluntness),
            ),
            _ => self.evaluate_prism(local),
        }
    }

    #[inline(always)]
    fn splat_sections<T: Lanes>(&self) -> [[T; 4]; 2] {
        let splat =
            |values: Vec4| [T::splat(values.x), T::splat(values.y), T::splat(values.z), T::splat(values.w)];
        [splat(self.start_section), splat(self.section_delta)]
    }

    pub fn swept_distance(&self, local: Vec3) -> f32 {
        evaluate_sweep(
            local.into(),
            self.length,
            [self.start_section.into(), self.section_delta.into()],
            self.bluntness,
        )
    }

    pub fn prism_distance(&self, local: Vec3) -> f32 {
        self.evaluate_prism(local.into())
    }

    #[inline(always)]
    fn evaluate_prism<T: Lanes>(&self, [lateral, up, axial]: [T; 3]) -> T {
        let [cosine, sine] = self.side_rotation.to_array();
        let [start_section, section_delta] = self.splat_sections::<T>();
        let length = T::splat(self.length);
        let fraction = (axial / length).max(T::splat(0.0)).min(T::splat(1.0));
        let half_width = start_section[0] + section_delta[0] * fraction;
        let half_height = start_section[1] + section_delta[1] * fraction;
        let floor = start_section[2] + section_delta[2] * fraction;
        let mut normal = Vec2::Y;
        let mut distance = (-axial).max(axial - length).max(-up - floor);
        for _ in 0..self.side_count {
            let (normal_x, normal_y) = (T::splat(normal.x), T::splat(normal.y));
            let support_distance = compute_hypotenuse(normal_x * half_width, normal_y * half_height);
            distance = distance.max(normal_x * lateral + normal_y * up - support_distance);
            normal = Vec2::new(normal.x * cosine - normal.y * sine, normal.x * sine + normal.y * cosine);
        }
        distance
    }

    /// An upper bound on the gradient magnitude of the distance.
    pub fn lipschitz_bound(&self) -> f32 {
        let taper = self.section_delta.abs().max_element() / self.length;
        (1.0 + taper * taper).sqrt()
    }

    /// The bounds, relative to the start, outside which the distance exceeds `margin`.
    pub fn compute_bounds(&self, margin: f32) -> (Vec3, Vec3) {
        let max_section = self.start_section.max(self.start_section + self.section_delta) + margin;
        let compute_cylinder_extent = |axis: Vec3, radius: f32, half_length: f32| {
            (1.0 - axis * axis).max(Vec3::ZERO).map(f32::sqrt) * radius + axis.abs() * half_length
        };
        let extent = match self.side_count {
            0 => compute_cylinder_extent(self.up, max_section.x, max_section.y),
            _ => {
                let radius = self.compute_circumradius_ratio() * max_section.x.max(max_section.y);
                compute_cylinder_extent(self.axis, radius, margin)
            }
        };
        let end = self.axis * self.length;
        (end.min(Vec3::ZERO) - extent, end.max(Vec3::ZERO) + extent)
    }

    /// Tests four points in the local frame against a superset of a shape with a lens section, which is several times
    /// cheaper to evaluate: each section is replaced by the stadium around it. A lane is false only if the distance
    /// to the shape is at least `limit`, which must be positive.
    #[inline(always)]
    pub fn may_be_within(&self, [lateral, up, axial]: [Vec4; 3], limit: f32) -> BVec4A {
        let [start_section, section_delta] = self.splat_sections::<Vec4>();
        let clamped_axial = axial.max(Vec4::ZERO).min(Vec4::splat(self.length));
        let fraction = clamped_axial * self.length.recip();
        let half_width = start_section[0] + section_delta[0] * fraction;
        let half_height = start_section[1] + section_delta[1] * fraction;
        let radius = half_width.min(half_height);
        let horizontal =
            (compute_hypotenuse(lateral, axial - clamped_axial) - half_width + radius).max(Vec4::ZERO);
        let vertical = (up.abs() - half_height + radius).max(Vec4::ZERO);
        (horizontal * horizontal + vertical * vertical).cmplt((radius + limit) * (radius + limit))
    }

    /// A regular prism's circumradius divided by its inradius: the secant of half the angle between its planes.
    pub fn compute_circumradius_ratio(&self) -> f32 {
        (2.0 / (1.0 + self.side_rotation.x)).sqrt()
    }

    /// [`Self::compute_bounds`], less what a flat floor and a flat ceiling cut from a lens.
    pub fn compute_clipped_bounds(&self, margin: f32) -> (Vec3, Vec3) {
        let (min, max) = self.compute_bounds(margin);
        if self.side_count > 0 {
            return (min, max);
        }
        let max_section = self.start_section.max(self.start_section + self.section_delta);
        let [floor_cut, ceiling_cut] =
            [max_section.z, max_section.w].map(|plane| (max_section.y - plane).max(0.0));
        let (upward, downward) = (self.up.max(Vec3::ZERO), (-self.up).max(Vec3::ZERO));
        (min + upward * floor_cut + downward * ceiling_cut, max - upward * ceiling_cut - downward * floor_cut)
    }
}

/// Four shapes with lens sections, with one in each SIMD lane.
pub(crate) struct ShapeLanes {
    start: [Vec4; 3],
    /// The lateral, up and axial directions.
    axes: [[Vec4; 3]; 3],
    length: Vec4,
    sections: [[Vec4; 4]; 2],
    bluntness: Vec4,
}

impl ShapeLanes {
    /// `shapes` are on a grid with a spacing of 1 m.
    pub fn new(shapes: [&Shape; 4]) -> Self {
        Self {
            start: transpose(shapes.map(|shape| (shape.cell.as_vec3() + shape.offset).into())),
            axes: [
                transpose(shapes.map(|shape| shape.up.cross(shape.axis).into())),
                transpose(shapes.map(|shape| shape.up.into())),
                transpose(shapes.map(|shape| shape.axis.into())),
            ],
            length: shapes.map(|shape| shape.length).into(),
            sections: [
                transpose(shapes.map(|shape| shape.start_section.into())),
                transpose(shapes.map(|shape| shape.section_delta.into())),
            ],
            bluntness: shapes.map(|shape| shape.bluntness).into(),
        }
    }

    /// The signed distance to each shape from a point that is given as one vector for each axis.
    #[inline(always)]
    pub fn compute_distances(&self, point: [Vec4; 3]) -> Vec4 {
        let [x, y, z] = [point[0] - self.start[0], point[1] - self.start[1], point[2] - self.start[2]];
        let project = |axis: &[Vec4; 3]| x * axis[0] + y * axis[1] + z * axis[2];
        let local = [project(&self.axes[0]), project(&self.axes[1]), project(&self.axes[2])];
        evaluate_sweep(local, self.length, self.sections, self.bluntness)
    }
}

/// The signed distance to a section swept along a line segment. The arguments are the fields of [`Shape`].
#[inline(always)]
fn evaluate_sweep<T: Lanes>(
    [lateral, up, axial]: [T; 3],
    length: T,
    [start_section, section_delta]: [[T; 4]; 2],
    bluntness: T,
) -> T {
    let clamped_axial = axial.max(T::splat(0.0)).min(length);
    let fraction = clamped_axial / length;
    let half_width = start_section[0] + section_delta[0] * fraction;
    let half_height = start_section[1] + section_delta[1] * fraction;
    let floor = start_section[2] + section_delta[2] * fraction;
    let ceiling = start_section[3] + section_delta[3] * fraction;
    // Beyond each end the section is revolved about the up axis, so that bends have no gaps.
    let lens = lens_distance(
        compute_hypotenuse(lateral, axial - clamped_axial),
        up.abs(),
        half_width,
        half_height,
        bluntness,
    );
    smooth_max(lens, (-up - floor).max(up - ceiling), FLOOR_BLEND)
}

/// The signed distance to a lens (two circular arcs with rounded edges) from a point in the first quadrant.
#[inline(always)]
fn lens_distance<T: Lanes>(lateral: T, up: T, half_width: T, half_height: T, bluntness: T) -> T {
    // The major axis of the lens is x.
    let x = half_height.select_greater(half_width, up, lateral);
    let y = half_height.select_greater(half_width, lateral, up);
    let edge_radius = half_width.min(half_height) * bluntness * T::splat(MAX_EDGE_RADIUS_FRACTION);
    let major = half_width.max(half_height) - edge_radius;
    let minor = half_width.min(half_height) - edge_radius;
    let centre = (major * major - minor * minor) / (minor + minor);
    // The distance to the arc, rearranged to avoid cancellation when its centre is distant.
    let arc_distance = (x * x + y * y + (y + y) * centre - major * major)
        / (compute_hypotenuse(x, y + centre) + centre + minor);
    ((x - major) * centre).select_greater(y * major, compute_hypotenuse(x - major, y), arc_distance)
        - edge_radius
}

#[inline(always)]
fn compute_hypotenuse<T: Lanes>(x: T, y: T) -> T {
    (x * x + y * y).sqrt()
}

/// The smooth union of passage shapes, added chain by chain. Only the two nearest chains are blended, so the result
/// is independent of distant shapes and lies at most a quarter of the blend width outside the exact union.
pub(crate) struct ShapeUnion {
    chain: u32,
    current_distance: f32,
    nearest_distance: f32,
    second_distance: f32,
    pillar_distance: f32,
}

impl ShapeUnion {
    pub const EMPTY: Self = Self {
        chain: PILLAR,
        current_distance: FAR_DISTANCE,
        nearest_distance: FAR_DISTANCE,
        second_distance: FAR_DISTANCE,
        pillar_distance: FAR_DISTANCE,
    };

    /// Adds `shape`, at a signed distance of `distance` metres.
    pub fn add_shape(mut self, shape: &Shape, distance: f32) -> Self {
        if shape.chain != self.chain {
            self.end_chain();
            self.chain = shape.chain;
        }
        if shape.chain == PILLAR {
            self.pillar_distance = self.pillar_distance.min(distance);
        } else {
            self.current_distance = self.current_distance.min(distance);
        }
        self
    }

    pub fn distance(mut self) -> f32 {
        self.end_chain();
        Self::blend_distances(self.nearest_distance, self.second_distance, self.pillar_distance)
    }

    /// The union, from the distances to the two nearest chains and to the nearest pillar.
    #[inline]
    pub fn blend_distances(nearest_distance: f32, second_distance: f32, pillar_distance: f32) -> f32 {
        smooth_max(
            smooth_min(nearest_distance, second_distance, JUNCTION_BLEND),
            -pillar_distance,
            PILLAR_BLEND,
        )
    }

    fn end_chain(&mut self) {
        self.second_distance = self.second_distance.min(self.nearest_distance.max(self.current_distance));
        self.nearest_distance = self.nearest_distance.min(self.current_distance);
        self.current_distance = FAR_DISTANCE;
    }
}
