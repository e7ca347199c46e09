//! The signed distance field of the planned shapes, evaluated on the CPU to place features on their walls.

use glam::{Vec3, Vec4};

use crate::{
    field::sdf::shape::{FAR_DISTANCE, JUNCTION_BLEND, PILLAR, PILLAR_BLEND, ShapeLanes, ShapeUnion, Sweep},
    math::{SpatialHash, simd::transpose},
};

/// The cell size of the spatial hash, in metres.
const CELL_SIZE: f32 = 4.0;
/// The maximum length of a ray, in metres.
const MAX_RAY_LENGTH: f32 = 14.0;

const LANE_COUNT: usize = 4;

/// Up to four consecutive shapes, with one in each SIMD lane. Unused lanes repeat the last shape.
struct ShapeBatch {
    /// The corners of the box outside which each shape affects no wall.
    min: [Vec4; 3],
    max: [Vec4; 3],
    /// A number that is the same for the shapes of one chain.
    chains: Vec4,
    is_pillar: bool,
    shapes: ShapeLanes,
}

/// The union of shapes with lens sections. A prism counts as the lens that it circumscribes.
pub(crate) struct ShapeSdf {
    batches: Vec<ShapeBatch>,
    /// Indices into `batches`.
    grid: SpatialHash<u32>,
}

impl ShapeSdf {
    /// Sphere tracing stops this close to a wall, in metres.
    pub const HIT_DISTANCE: f32 = 0.03;
    /// The minimum step of sphere tracing, in metres.
    pub const MIN_STEP: f32 = 0.08;

    /// The shapes of each chain must be consecutive, apart from pillars.
    pub fn new(sweeps: &[Sweep]) -> Self {
        let mut sdf =
            Self { batches: Vec::with_capacity(sweeps.len() / 2), grid: SpatialHash::new(CELL_SIZE) };
        let (pillars, voids): (Vec<&Sweep>, Vec<&Sweep>) =
            sweeps.iter().partition(|sweep| sweep.chain == PILLAR);
        let chain_numbers = voids.chunk_by(|a, b| a.chain == b.chain).zip(0..);
        let voids = chain_numbers.flat_map(|(chain, number)| chain.iter().map(move |&sweep| (sweep, number)));
        sdf.add_batches(&voids.collect::<Vec<_>>());
        sdf.add_batches(&pillars.into_iter().map(|sweep| (sweep, 0)).collect::<Vec<_>>());
        sdf
    }

    /// Adds shapes that are all pillars or all voids, each with the number of its chain.
    fn add_batches(&mut self, sweeps: &[(&Sweep, u32)]) {
        let are_adjacent = |(a, _): &(&Sweep, u32), (b, _): &(&Sweep, u32)| {
            a.ends[1].distance_squared(b.ends[0]) < CELL_SIZE * CELL_SIZE
        };
        for members in sweeps.chunk_by(are_adjacent).flat_map(|run| run.chunks(LANE_COUNT)) {
            let lanes: [_; LANE_COUNT] = std::array::from_fn(|lane| members[lane.min(members.len() - 1)]);
            let is_pillar = lanes[0].0.chain == PILLAR;
            let shapes = lanes.map(|(sweep, _)| sweep.build_shape(1.0));
            let bounds: [[Vec3; 2]; LANE_COUNT] = std::array::from_fn(|lane| {
                let (min, max) =
                    shapes[lane].compute_bounds(if is_pillar { PILLAR_BLEND } else { JUNCTION_BLEND });
                [min, max].map(|offset| lanes[lane].0.ends[0] + offset)
            });
            let [min, max] = [0, 1].map(|corner| transpose(bounds.map(|bounds| bounds[corner].to_array())));
            let batch_bounds = [min.map(Vec4::min_element).into(), max.map(Vec4::max_element).into()];
            self.grid.insert(batch_bounds, self.batches.len() as u32);
            self.batches.push(ShapeBatch {
                min,
                max,
                chains: lanes.map(|(_, chain_number)| chain_number as f32).into(),
                is_pillar,
                shapes: ShapeLanes::new(shapes.each_ref()),
            });
        }
    }

    /// The signed distance to the nearest wall in metres, negative in air. Deep in rock only the sign is valid.
    pub fn distance(&self, point: Vec3) -> f32 {
        const FAR: Vec4 = Vec4::splat(FAR_DISTANCE);
        let [x, y, z] = [Vec4::splat(point.x), Vec4::splat(point.y), Vec4::splat(point.z)];
        // Each lane tracks its nearest chain, and the distance to the nearest of its other chains.
        let mut nearest_chains = Vec4::NEG_ONE;
        let (mut nearest, mut second, mut pillar) = (FAR, FAR, FAR);
        for &index in self.grid.query_point(point) {
            let ShapeBatch { min, max, chains, is_pillar, shapes } = &self.batches[index as usize];
            let is_inside = (x.cmpge(min[0]) & x.cmple(max[0]))
                & (y.cmpge(min[1]) & y.cmple(max[1]))
                & (z.cmpge(min[2]) & z.cmple(max[2]));
            if !is_inside.any() {
                continue;
            }
            let distances = Vec4::select(is_inside, shapes.compute_distances([x, y, z]), FAR);
            if *is_pillar {
                pillar = pillar.min(distances);
            } else {
                second = second.min(Vec4::select(chains.cmpeq(nearest_chains), FAR, nearest.max(distances)));
                nearest_chains = Vec4::select(distances.cmplt(nearest), *chains, nearest_chains);
                nearest = nearest.min(distances);
            }
        }
        let nearest_distance = nearest.min_element();
        let is_nearest = nearest.cmpeq(Vec4::splat(nearest_distance));
        let nearest_chain = Vec4::select(is_nearest, nearest_chains, Vec4::NEG_ONE).max_element();
        let other_chains = Vec4::select(nearest_chains.cmpeq(Vec4::splat(nearest_chain)), second, nearest);
        ShapeUnion::blend_distances(nearest_distance, other_chains.min_element(), pillar.min_element())
    }

    /// The first wall along a ray. `None` if `origin` is not in air or no wall is within `MAX_RAY_LENGTH`.
    pub fn sphere_trace(&self, origin: Vec3, direction: Vec3) -> Option<Vec3> {
        let mut length = 0.0;
        while length < MAX_RAY_LENGTH {
            let position = origin + direction * length;
            let clearance = -self.distance(position);
            if clearance < Self::HIT_DISTANCE {
                return (length > 0.0).then_some(position);
            }
            length += clearance.max(Self::MIN_STEP);
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Plan, Recipe, math::random::Random};

    #[test]
    fn distance_near_a_wall_matches_the_scalar_union_of_every_shape() {
        let plan = Plan::new(&Recipe::default()).unwrap();
        let sweeps = plan.build_sweeps();
        let sdf = ShapeSdf::new(&sweeps);
        let shapes: Vec<_> = sweeps.iter().map(|sweep| sweep.build_shape(1.0)).collect();
        let mut hit_count = 0;
        for (index, station) in plan.stations.iter().enumerate() {
            let mut random = Random::for_item(1, index);
            let direction =
                (random.sample_horizontal_direction() + Vec3::Y * random.sample_symmetric(2.0)).normalize();
            let Some(point) = sdf.sphere_trace(station.position, direction) else { continue };
            let expected = shapes.iter().zip(&sweeps).fold(ShapeUnion::EMPTY, |union, (shape, sweep)| {
                union.add_shape(shape, shape.distance(point - sweep.ends[0]))
            });
            // A shape that is just outside its blend width can still contribute a few millimetres.
            assert!((sdf.distance(point) - expected.distance()).abs() < 0.01, "{point}");
            hit_count += 1;
        }
        assert!(hit_count > plan.stations.len() / 2);
    }
}
