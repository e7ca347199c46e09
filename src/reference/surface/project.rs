//! Positions the vertices that edge splitting adds.

use glam::{IVec3, Vec3, Vec4};

use super::mesher::{SurfaceMesher, encode_coverage, select_group};
use crate::{
    Field, Vertex,
    blueprint::MeshPass,
    field::sdf::solid::FIRST_DEPOSIT_GROUP,
    math::{
        get_corner_offset, interpolate_trilinear,
        noise::{mix, smooth_step},
    },
    mesh::{
        MaterialWeights, UnweldedMesh,
        marching_cubes::normalize_or,
        surface_constants::{
            CREASE_FADE_END, CREASE_FADE_START, GRADIENT_STEP, MIN_GRADIENT, NEWTON_STEPS,
            PROJECTION_FRACTION, SLOPE_FADE_END, SLOPE_FADE_START, SPLIT_MARGIN, TILT_FADE_END,
            TILT_FADE_START,
        },
        table::EDGE_MARGIN,
    },
};

/// An edge that is being split.
struct SplitEdge {
    start: Vec3,
    /// The end position minus the start position.
    delta: Vec3,
    normals: [Vec3; 2],
    material_weights: [MaterialWeights; 2],
}

impl SplitEdge {
    fn interpolate_position(&self, fraction: f32) -> Vec3 {
        self.start + self.delta * fraction
    }

    fn interpolate_normal(&self, fraction: f32) -> Vec3 {
        normalize_or(self.normals[0].lerp(self.normals[1], fraction), self.normals[0])
    }
}

/// The geometry of a new vertex.
struct SplitPoint {
    /// The parameter along the edge at which the other attributes are interpolated.
    fraction: f32,
    position: Vec3,
    normal: Vec3,
}

impl SurfaceMesher<'_> {
    /// Appends the vertex that splits the edge between the vertices at `endpoints`.
    pub(super) fn add_split_vertex(self, pass: MeshPass, mesh: &mut UnweldedMesh, mut endpoints: [usize; 2]) {
        // Sort by position, so that both triangles of the edge compute bit-identical vertices.
        if mesh.vertices[endpoints[0]].position > mesh.vertices[endpoints[1]].position {
            endpoints.reverse();
        }
        let [a, b] = endpoints.map(|index| mesh.vertices[index]);
        let material_weights @ [a_weights, b_weights] = endpoints.map(|index| mesh.material_weights[index]);
        let start = Vec3::from(a.position);
        let edge = SplitEdge {
            start,
            delta: Vec3::from(b.position) - start,
            normals: [a.normal.into(), b.normal.into()],
            material_weights,
        };
        let SplitPoint { fraction, position, normal } =
            if pass == MeshPass::Cut { self.place_border_vertex(&edge) } else { self.project_vertex(&edge) };
        let weights = MaterialWeights {
            deposits: std::array::from_fn(|index| {
                mix(a_weights.deposits[index], b_weights.deposits[index], fraction)
            }),
            rock: mix(a_weights.rock, b_weights.rock, fraction),
            wet: mix(a_weights.wet, b_weights.wet, fraction),
        };
        mesh.vertices.push(Vertex {
            position: position.into(),
            normal: normal.into(),
            flow: std::array::from_fn(|index| {
                mix(a.flow[index].into(), b.flow[index].into(), fraction).round() as i8
            }),
            surface: std::array::from_fn(|index| {
                mix(a.surface[index].into(), b.surface[index].into(), fraction).round() as u8
            }),
            weights: encode_coverage(&weights, self.atlas.field.bricks.truncation),
        });
        mesh.material_weights.push(weights);
    }

    /// Finds the point of `edge` where the weights of its endpoints' groups are equal.
    fn place_border_vertex(self, edge: &SplitEdge) -> SplitPoint {
        let deposits = edge
            .material_weights
            .map(|weights| select_group(&weights).checked_sub(FIRST_DEPOSIT_GROUP as usize));
        let differences = edge.material_weights.map(|weights| {
            let [first, second] =
                deposits.map(|deposit| deposit.map_or(weights.rock, |index| weights.deposits[index]));
            if deposits == [None; 2] { weights.wet.abs() } else { (first - second).abs() }
        });
        let margin =
            (EDGE_MARGIN * self.atlas.field.voxel_size() / edge.delta.length()).clamp(SPLIT_MARGIN, 0.5);
        let fraction =
            (differences[0] / (differences[0] + differences[1]).max(1e-20)).clamp(margin, 1.0 - margin);
        SplitPoint {
            fraction,
            position: edge.interpolate_position(fraction),
            normal: edge.interpolate_normal(fraction),
        }
    }

    /// Projects a point of `edge` on to the isosurface, by Newton's method along the mean normal of its endpoints.
    fn project_vertex(self, edge: &SplitEdge) -> SplitPoint {
        let field = &self.atlas.field;
        let grid = &field.bricks.grid;
        // Across a crease, start below the intersection of the endpoints' tangent planes. Otherwise start at the midpoint.
        let plane_distances =
            edge.normals.map(|normal| normal.dot(edge.delta).abs() + 1e-3 * grid.voxel_size);
        let crease_fraction = (plane_distances[1] / (plane_distances[0] + plane_distances[1]))
            .clamp(SPLIT_MARGIN, 1.0 - SPLIT_MARGIN);
        let crease_weight = smooth_step(
            CREASE_FADE_START,
            CREASE_FADE_END,
            edge.normals[0].distance_squared(edge.normals[1]),
        );
        let fraction = mix(0.5, crease_fraction, crease_weight);
        let start = edge.interpolate_position(fraction);
        let normal = edge.interpolate_normal(0.5);
        let cell = (start / grid.voxel_size).floor().as_ivec3();
        let offset = start - grid.cell_to_position(cell);
        let slot = field.bricks.find_brick(cell >> 3).slot();
        let corners: [Differences; 8] =
            std::array::from_fn(|index| compute_differences(field, slot, cell + get_corner_offset(index)));
        let corner_differences = corners.map(|corner| corner.second);
        let min_slope = corners
            .iter()
            .map(|corner| corner.descent.dot(normal) * (0.5 / grid.voxel_size))
            .fold(f32::INFINITY, f32::min);
        let rock_depth = mix(edge.material_weights[0].rock, edge.material_weights[1].rock, fraction);
        let analytic = self.query_solids(slot, cell, offset, rock_depth).analytic;
        let evaluate_field = |displacement: f32| {
            let point = offset + normal * displacement;
            let sampled = interpolate_quadratic(&corner_differences, point / grid.voxel_size);
            analytic.map_or(sampled, |(solid, weight)| {
                mix(
                    sampled,
                    solid.evaluate_solid(solid.shape.get_relative_position(cell, grid.voxel_size) + point),
                    weight,
                )
            })
        };
        let max_displacement = 0.5 * edge.delta.length();
        let step = GRADIENT_STEP * grid.voxel_size;
        let mut displacement = 0.0;
        for _ in 0..NEWTON_STEPS {
            let value = evaluate_field(displacement);
            let slope = ((value - evaluate_field(displacement + step)) / step).max(MIN_GRADIENT);
            displacement = (displacement + value / slope).clamp(-max_displacement, max_displacement);
        }
        // The vertex stays on its edge where moving it could make triangles intersect.
        let tilt = normal.dot(edge.delta).abs() / edge.delta.length();
        displacement *= smooth_step(SLOPE_FADE_START, SLOPE_FADE_END, min_slope)
            * smooth_step(TILT_FADE_END, TILT_FADE_START, tilt);
        // A vertex on an open side of the box stays in that plane, and no other vertex reaches it.
        let [min, max] = grid.meshed_bounds();
        let is_on_side = (start.cmpeq(min) | start.cmpeq(max)).any();
        let position = (start + normal * (displacement * PROJECTION_FRACTION))
            .clamp(start.midpoint(min), start.midpoint(max));
        SplitPoint { fraction, position: if is_on_side { start } else { position }, normal }
    }
}

/// The finite differences of the field at a sample.
#[derive(Clone, Copy)]
struct Differences {
    /// The previous sample minus the next one, along each axis.
    descent: Vec3,
    /// The second differences along the three axes (`xyz`), and the sample (`w`).
    second: Vec4,
}

/// `slot` is a stored brick near `cell`.
fn compute_differences(field: &Field, slot: Option<usize>, cell: IVec3) -> Differences {
    let sample_cell = |cell: IVec3| match slot {
        Some(slot) => field.sample_in_box(slot, cell - field.bricks.get_first_cell(slot)),
        None => field.sample(cell.clamp(field.bricks.grid.min_cell, field.bricks.grid.max_cell)),
    };
    let previous = Vec3::from(IVec3::AXES.map(|step| sample_cell(cell - step)));
    let next = Vec3::from(IVec3::AXES.map(|step| sample_cell(cell + step)));
    let value = sample_cell(cell);
    Differences { descent: previous - next, second: (previous + next - 2.0 * value).extend(value) }
}

/// Trilinear interpolation within a cell, plus a quadratic correction from the corners' second differences.
fn interpolate_quadratic(corner_differences: &[Vec4; 8], fraction: Vec3) -> f32 {
    interpolate_trilinear(fraction, |index| corner_differences[index])
        .dot((-0.5 * fraction * (1.0 - fraction)).extend(1.0))
}
