//! Measures each process on generated caves, and checks that it is absent when its cause is.
//!
//! A *regression range* is an interval round a measured value. Every other bound states its source.

mod air;
mod areas;
mod calcite;
mod deposits;
mod floods;
mod parameters;
mod retreat;
mod scallops;
mod structure;
mod surface;
mod water;

use std::cell::RefCell;

use glam::Vec3;
use rayon::prelude::*;

use crate::{
    Backend, Cave, Field, Generator, Recipe, Vertex, math::SpatialHash, plan::Station, process::PROCESSES,
};

const SEEDS: [u32; 3] = [1, 2, 3];
/// Recipe overrides for features that need the voxel size of `showcase`.
const FINE_GRID: &str = "voxel_size=0.125 size=[44,22,34]";
/// The maximum length of a ray march, in metres, and its step in voxels.
const MAX_RAY_LENGTH: f32 = 12.0;
const RAY_STEP_VOXELS: f32 = 0.4;

thread_local! {
    static GENERATOR: RefCell<Generator> = RefCell::new(Generator::new(Backend::Gpu).unwrap());
}

/// The layout of `showcase` at the voxel size of `game`, with every process off, and then the `key=value` `overrides`.
fn create_recipe(seed: u32, overrides: &str) -> Recipe {
    let mut recipe = Recipe { seed, voxel_size: 0.25, ..Recipe::default() };
    for process in PROCESSES {
        recipe.set(&format!("{}.strength", process.table_name()), "0").unwrap();
    }
    recipe.surface.refinement = 0;
    recipe.wetness.strength = 0.0;
    for (key, value) in overrides.split_whitespace().map(|pair| pair.split_once('=').unwrap()) {
        recipe.set(key, value).unwrap();
    }
    recipe
}

fn generate_cave(recipe: &Recipe) -> Cave {
    GENERATOR.with_borrow_mut(|generator| generator.generate(recipe).unwrap())
}

fn generate_cave_and_field(recipe: &Recipe) -> (Cave, Field) {
    (generate_cave(recipe), GENERATOR.with_borrow_mut(|generator| generator.field().unwrap()))
}

/// A vertex of the baseline cave, and the displacement of the wall there.
#[derive(Clone, Copy, Debug)]
struct DepthSample {
    position: Vec3,
    /// Towards the air.
    normal: Vec3,
    /// The displacement of the wall into the rock, in metres.
    depth: f32,
    /// The index of the nearest station.
    station_index: usize,
    /// The height above the stream bed, in metres.
    height: f32,
    /// The flow speed, in m/s.
    speed: f32,
    flow: Vec3,
}

impl DepthSample {
    fn new(vertex: &Vertex, station_positions: &[Vec3], before: &Field, after: &Field) -> Self {
        let position = Vec3::from(vertex.position);
        let normal = Vec3::from(vertex.normal);
        let flow = vertex.flow.map(|byte| f32::from(byte) / 127.0);
        Self {
            position,
            normal,
            depth: march_to_wall(after, position, -normal) - march_to_wall(before, position, -normal),
            station_index: find_nearest_index(station_positions, position),
            height: f32::from(vertex.surface[1]) / 255.0 * 8.0,
            speed: (8.0 * flow[3]).exp2(),
            flow: Vec3::from_slice(&flow),
        }
    }

    /// Whether the displacement stays in thick rock. Near an edge or a thin blade, the ray measures another wall.
    fn is_backed_by_rock(&self, before: &Field) -> bool {
        (1..=(2.0 * self.depth) as u32 + 1)
            .all(|step| before.distance((self.position - self.normal * 0.5 * step as f32).into()) > 0.25)
    }

    fn is_ceiling(&self) -> bool {
        self.normal.y < -0.7
    }

    fn is_floor(&self) -> bool {
        self.normal.y > 0.7
    }

    fn is_side_wall(&self) -> bool {
        self.normal.y.abs() < 0.35
    }

    fn distance(&self, other: &Self) -> f32 {
        self.position.distance(other.position)
    }
}

/// The index of the point nearest to `target`, among at most 1,024 `points`.
fn find_nearest_index(points: &[Vec3], target: Vec3) -> usize {
    // Packing the index into the low bits of the distance lets the search vectorise.
    const INDEX_MASK: u32 = 1023;
    let keys = points
        .iter()
        .zip(0..)
        .map(|(point, index)| point.distance_squared(target).to_bits() & !INDEX_MASK | index);
    (keys.min().unwrap() & INDEX_MASK) as usize
}

/// The distance along a ray to the wall. It is negative if `origin` is in rock.
fn march_to_wall(field: &Field, origin: Vec3, direction: Vec3) -> f32 {
    let sample = |distance: f32| field.distance((origin + direction * distance).into());
    let step = RAY_STEP_VOXELS * field.voxel_size() * if sample(0.0) < 0.0 { 1.0 } else { -1.0 };
    let mut distance = 0.0f32;
    while (sample(distance + step) < 0.0) == (step > 0.0) && distance.abs() < MAX_RAY_LENGTH {
        distance += step;
    }
    distance + step * (sample(distance) / (sample(distance) - sample(distance + step))).clamp(0.0, 1.0)
}

/// One cave before and after a change to its recipe.
struct CaveDiff {
    /// The cave after the change.
    cave: Cave,
    before: Field,
    after: Field,
    samples: Vec<DepthSample>,
    sample_indices: SpatialHash<usize>,
}

impl CaveDiff {
    /// Compares the recipe overrides `baseline` with `baseline` followed by `change`.
    fn new(seed: u32, baseline: &str, change: &str) -> Self {
        let (baseline_cave, before) = generate_cave_and_field(&create_recipe(seed, baseline));
        let (cave, after) = generate_cave_and_field(&create_recipe(seed, &format!("{baseline} {change}")));
        let station_positions: Vec<Vec3> =
            cave.plan().stations.iter().map(|station| station.position).collect();
        let vertices = &baseline_cave.mesh().unwrap().vertices;
        let samples: Vec<DepthSample> = vertices
            .par_iter()
            .map(|vertex| DepthSample::new(vertex, &station_positions, &before, &after))
            .filter(|sample| sample.is_backed_by_rock(&before))
            .collect();
        let mut sample_indices = SpatialHash::new(1.0);
        for (index, sample) in samples.iter().enumerate() {
            sample_indices.insert([sample.position; 2], index);
        }
        Self { cave, before, after, samples, sample_indices }
    }

    fn get_station(&self, sample: &DepthSample) -> &Station {
        &self.cave.plan().stations[sample.station_index]
    }

    fn query_sphere(&self, centre: Vec3, radius: f32) -> impl Iterator<Item = &DepthSample> {
        self.sample_indices
            .query_box([centre - radius, centre + radius])
            .map(|&index| &self.samples[index])
            .filter(move |sample| sample.position.distance(centre) < radius)
    }

    /// The samples that are deeper than `min_depth` and are local maxima within `radius`.
    fn find_peaks(&self, min_depth: f32, radius: f32) -> Vec<DepthSample> {
        self.samples
            .par_iter()
            .filter(|sample| {
                sample.depth > min_depth
                    && self.query_sphere(sample.position, radius).all(|other| other.depth <= sample.depth)
            })
            .copied()
            .collect()
    }

    fn adds_no_rock(&self) -> bool {
        let (after, before) = (self.after.distance.as_flattened(), self.before.distance.as_flattened());
        after.iter().zip(before).all(|(after, before)| after <= before)
    }

    fn is_unchanged(&self) -> bool {
        self.before.distance == self.after.distance
    }

    /// The displacement of the wall that a ray from `origin`, in air, hits.
    fn measure_depth(&self, origin: Vec3, direction: Vec3) -> f32 {
        march_to_wall(&self.after, origin, direction) - march_to_wall(&self.before, origin, direction)
    }
}

fn diff_seeds(seeds: impl IntoIterator<Item = u32>, baseline: &str, change: &str) -> Vec<CaveDiff> {
    seeds.into_iter().map(|seed| CaveDiff::new(seed, baseline, change)).collect()
}

/// The effect of `process` at strength 1, for each of [`SEEDS`].
fn diff_process(process: &str, baseline: &str) -> Vec<CaveDiff> {
    diff_seeds(SEEDS, baseline, &format!("{process}.strength=1"))
}

fn mean(values: impl IntoIterator<Item = f32>) -> f32 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + f64::from(value), count + 1.0));
    assert!(count > 0.0, "the mean of no values is undefined");
    (sum / count) as f32
}

/// The fraction of `values` that are true.
fn true_fraction(values: impl IntoIterator<Item = bool>) -> f32 {
    mean(values.into_iter().map(f32::from))
}

fn quantile(values: impl IntoIterator<Item = f32>, fraction: f32) -> f32 {
    let mut values: Vec<f32> = values.into_iter().collect();
    values.sort_by(f32::total_cmp);
    values[((values.len() - 1) as f32 * fraction) as usize]
}

fn median(values: impl IntoIterator<Item = f32>) -> f32 {
    quantile(values, 0.5)
}

/// Every sample of `diffs`, with the diff that contains it.
fn iter_samples(diffs: &[CaveDiff]) -> impl Iterator<Item = (&CaveDiff, &DepthSample)> {
    diffs.iter().flat_map(|diff| diff.samples.iter().map(move |sample| (diff, sample)))
}

/// The depths of the samples that satisfy `predicate`.
fn collect_depths(diffs: &[CaveDiff], predicate: impl Fn(&CaveDiff, &DepthSample) -> bool) -> Vec<f32> {
    let depths: Vec<f32> = iter_samples(diffs)
        .filter(|(diff, sample)| predicate(diff, sample))
        .map(|(_, sample)| sample.depth)
        .collect();
    assert!(!depths.is_empty(), "no wall sample satisfies the predicate");
    depths
}

/// The fraction of the samples deeper than `min_depth` that satisfy `predicate`.
fn measure_eroded_fraction(
    diffs: &[CaveDiff],
    min_depth: f32,
    predicate: impl Fn(&CaveDiff, &DepthSample) -> bool,
) -> f32 {
    let eroded = iter_samples(diffs).filter(|(_, sample)| sample.depth > min_depth);
    true_fraction(eroded.map(|(diff, sample)| predicate(diff, sample)))
}

/// The fraction of all samples that are deeper than `min_depth`.
fn measure_coverage(diffs: &[CaveDiff], min_depth: f32) -> f32 {
    true_fraction(iter_samples(diffs).map(|(_, sample)| sample.depth > min_depth))
}

/// Absolute depth differences between pairs of samples, grouped by their direction relative to the flow.
#[derive(Default)]
struct DepthDifferences {
    along_flow: Vec<f32>,
    across_flow: Vec<f32>,
}

impl DepthDifferences {
    /// Pairs `sample` with each sample whose distance from it is between `min_distance` and `max_distance`.
    fn add_pairs(
        &mut self,
        diff: &CaveDiff,
        sample: &DepthSample,
        flow: Vec3,
        [min_distance, max_distance]: [f32; 2],
    ) {
        for other in diff
            .query_sphere(sample.position, max_distance)
            .filter(|other| other.distance(sample) > min_distance)
        {
            let cosine = (other.position - sample.position).normalize().dot(flow).abs();
            let difference = (other.depth - sample.depth).abs();
            if cosine > 0.9 {
                self.along_flow.push(difference);
            } else if cosine < 0.3 {
                self.across_flow.push(difference);
            }
        }
    }
}

/// Asserts that `process` leaves the field of `baseline` unchanged, and that the report gives a cause for that.
fn assert_absent(process: &str, baseline: &str) {
    for diff in diff_process(process, baseline) {
        assert!(diff.is_unchanged(), "{process} changes the field with `{baseline}`");
        let (_, effect) = diff.cave.report().processes.iter().find(|(name, _)| *name == process).unwrap();
        assert!(
            !effect.active && effect.reason.is_some_and(|reason| !reason.contains("strength")),
            "{effect:?}"
        );
    }
}

/// Prints a measurement, and asserts that it is in a range.
macro_rules! assert_in {
    ($value:expr, $range:expr) => {{
        let (value, range) = ($value, $range);
        println!("{}:{} {value} in {range:?}", file!(), line!());
        assert!(range.contains(&value), "{} is {value}, outside {range:?}", stringify!($value));
    }};
}
use assert_in;
