//! Simplifies the cells of one tile to few triangles, by half-edge collapses.
//!
//! The floor only ever shrinks, so the capsule fits everywhere on the result, and it stays connected. The centre of
//! each cell is a sample, which must stay near a triangle that has its move.

use glam::{IVec2, Vec2};
use rustc_hash::FxHashMap;

use super::cells::{Cell, GridVertex, Side};
use crate::play::walk::route::Move;

/// The maximum height error of a sample, in metres.
const HEIGHT_TOLERANCE: f32 = 0.12;
/// How far a sample may be outside its triangle, in units. Each unit adds to its height tolerance, in metres.
const MAX_SAMPLE_DISTANCE: f32 = 9.0;
const HEIGHT_TOLERANCE_PER_UNIT: f32 = 0.01;
/// A cut from the border must leave this width, in units, or else this many times the depth of the cut.
const MIN_REMAINING_WIDTH: f32 = 14.0;
const MIN_WIDTH_PER_CUT_DEPTH: f32 = 4.0;
/// The minimum altitude of a triangle, in units.
const MIN_ALTITUDE: f32 = 1.0;
const NO_SAMPLE: u32 = u32::MAX;

/// Its vertices have a positive orientation in the xz plane. Side `i` starts at vertex `i`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Triangle {
    pub vertices: [u32; 3],
    pub sides: [Side; 3],
    pub movement: Move,
    first_sample: u32,
}

/// A triangle around the vertex that is being removed, rotated so that this vertex is its first.
#[derive(Clone, Copy)]
struct FanTriangle {
    index: usize,
    triangle: Triangle,
}

/// A triangle of a candidate collapse, prepared for the samples' tests.
#[derive(Clone, Copy)]
struct CandidateTriangle {
    index: usize,
    triangle: Triangle,
    points: [Vec2; 3],
    heights: [f32; 3],
}

impl CandidateTriangle {
    /// The height at `point`, if the triangle contains it.
    #[inline]
    fn interpolate(&self, point: Vec2) -> Option<f32> {
        let [a, b, c] = [self.points[0] - point, self.points[1] - point, self.points[2] - point];
        let weights = [b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)];
        (weights[0] >= 0.0 && weights[1] >= 0.0 && weights[2] >= 0.0).then(|| {
            (weights[0] * self.heights[0] + weights[1] * self.heights[1] + weights[2] * self.heights[2])
                / (weights[0] + weights[1] + weights[2])
        })
    }

    /// For each side, the squared distance from `point`, and the height of the closest point.
    fn project_to_sides(&self, point: Vec2) -> [(f32, f32); 3] {
        [(0, 1), (1, 2), (2, 0)].map(|(start, end)| {
            let delta = self.points[end] - self.points[start];
            let offset = point - self.points[start];
            let fraction = (offset.dot(delta) / delta.length_squared()).clamp(0.0, 1.0);
            let height = self.heights[start] + (self.heights[end] - self.heights[start]) * fraction;
            (offset.distance_squared(delta * fraction), height)
        })
    }
}

pub(super) struct Decimator<'a> {
    cells: &'a [Cell],
    /// Points are relative to this, so that their products are exact in `f32`.
    origin: IVec2,
    pub vertices: Vec<GridVertex>,
    /// A removed triangle is `None`.
    pub triangles: Vec<Option<Triangle>>,
    /// The triangles at each vertex.
    incident: Vec<Vec<u32>>,
    /// For each cell, the next sample of its triangle.
    next_samples: Vec<u32>,
    /// Scratch buffers of one collapse. An assignment is a sample and its new triangle.
    fan: Vec<FanTriangle>,
    candidates: Vec<CandidateTriangle>,
    assignments: Vec<(u32, usize)>,
}

impl<'a> Decimator<'a> {
    pub fn new(cells: &'a [Cell]) -> Self {
        let mut decimator = Self {
            cells,
            origin: cells.first().map_or(IVec2::ZERO, |cell| cell.centre.point),
            vertices: Vec::new(),
            triangles: Vec::with_capacity(2 * cells.len()),
            incident: Vec::new(),
            next_samples: vec![NO_SAMPLE; cells.len()],
            fan: Vec::new(),
            candidates: Vec::new(),
            assignments: Vec::new(),
        };
        let mut vertex_indices = FxHashMap::default();
        vertex_indices.reserve(2 * cells.len());
        for (index, cell) in cells.iter().enumerate() {
            let corners = cell.corners.map(|corner| {
                *vertex_indices.entry(corner.to_key()).or_insert_with(|| {
                    decimator.vertices.push(corner);
                    decimator.incident.push(Vec::with_capacity(8));
                    decimator.vertices.len() as u32 - 1
                })
            });
            decimator.add_cell(index, corners);
        }
        decimator
    }

    /// Splits a cell along the diagonal that gives the larger minimum area, since the cell may be concave.
    fn add_cell(&mut self, index: usize, corners: [u32; 4]) {
        let cell = &self.cells[index];
        let get_half = |start: usize| Triangle {
            vertices: [start, start + 1, start + 2].map(|corner| corners[corner % 4]),
            sides: [cell.sides[start], cell.sides[(start + 1) % 4], Side::Interior],
            movement: cell.movement,
            first_sample: NO_SAMPLE,
        };
        let [first, second] = [[0, 2], [1, 3]].map(|starts| starts.map(get_half));
        let get_min_area = |halves: [Triangle; 2]| {
            let [a, b] =
                halves.map(|half| compute_double_area(half.vertices.map(|vertex| self.get_point(vertex))));
            a.min(b)
        };
        let mut halves = if get_min_area(first) >= get_min_area(second) { first } else { second };
        let is_in_first = self.prepare(0, halves[0]).interpolate(self.to_local(cell.centre)).is_some();
        halves[usize::from(!is_in_first)].first_sample = index as u32;
        for half in halves {
            half.vertices
                .iter()
                .for_each(|&vertex| self.incident[vertex as usize].push(self.triangles.len() as u32));
            self.triangles.push(Some(half));
        }
    }

    #[inline]
    fn to_local(&self, vertex: GridVertex) -> Vec2 {
        (vertex.point - self.origin).as_vec2()
    }

    #[inline]
    pub fn get_point(&self, vertex: u32) -> Vec2 {
        self.to_local(self.vertices[vertex as usize])
    }

    fn prepare(&self, index: usize, triangle: Triangle) -> CandidateTriangle {
        let vertices = triangle.vertices.map(|vertex| self.vertices[vertex as usize]);
        CandidateTriangle {
            index,
            triangle,
            points: vertices.map(|vertex| self.to_local(vertex)),
            heights: vertices.map(|vertex| vertex.height),
        }
    }

    /// The indices of the cells that `triangle` represents.
    pub fn iter_samples(&self, triangle: &Triangle) -> impl Iterator<Item = usize> + use<'_, 'a> {
        let to_sample = |sample: u32| (sample != NO_SAMPLE).then_some(sample as usize);
        std::iter::successors(to_sample(triangle.first_sample), move |&sample| {
            to_sample(self.next_samples[sample])
        })
    }

    /// Each pass removes an independent set of vertices, so that the triangles grow evenly.
    pub fn decimate(&mut self) {
        let mut pending: Vec<u32> = (0..self.vertices.len() as u32).collect();
        let mut next_pending = Vec::new();
        // The last pass in which each vertex had its triangles changed.
        let mut changed_passes = vec![0u32; self.vertices.len()];
        let mut pass = 0;
        while !pending.is_empty() {
            pass += 1;
            for vertex in pending.drain(..) {
                if changed_passes[vertex as usize] == pass || !self.remove_vertex(vertex) {
                    continue;
                }
                for &neighbour in self.fan.iter().flat_map(|entry| &entry.triangle.vertices[1..]) {
                    if std::mem::replace(&mut changed_passes[neighbour as usize], pass) != pass {
                        next_pending.push(neighbour);
                    }
                }
            }
            std::mem::swap(&mut pending, &mut next_pending);
        }
    }

    /// Sets `fan` to the triangles at `vertex`, in order. Fails unless they form one disc or half-disc.
    fn collect_fan(&mut self, vertex: u32) -> bool {
        self.fan.clear();
        for &index in &self.incident[vertex as usize] {
            let Some(mut triangle) = self.triangles[index as usize] else { continue };
            while triangle.vertices[0] != vertex {
                let ([a, b, c], [ab, bc, ca]) = (triangle.vertices, triangle.sides);
                (triangle.vertices, triangle.sides) = ([b, c, a], [bc, ca, ab]);
            }
            self.fan.push(FanTriangle { index: index as usize, triangle });
        }
        if let Some(first) = self.fan.iter().position(|entry| entry.triangle.sides[0] != Side::Interior) {
            self.fan.swap(0, first);
        }
        for index in 1..self.fan.len() {
            let previous = self.fan[index - 1].triangle;
            let next =
                self.fan[index..].iter().position(|entry| entry.triangle.vertices[1] == previous.vertices[2]);
            match next {
                Some(offset) if previous.sides[2] == Side::Interior => self.fan.swap(index, index + offset),
                _ => return false,
            }
        }
        !self.fan.is_empty()
    }

    /// Collapses `vertex` into the nearest neighbour that gives a valid result, if there is one.
    fn remove_vertex(&mut self, vertex: u32) -> bool {
        if !self.collect_fan(vertex) {
            return false;
        }
        let (first, last) = (self.fan[0].triangle, self.fan[self.fan.len() - 1].triangle);
        let point = self.get_point(vertex);
        let mut targets = vec![first.vertices[1], last.vertices[2]];
        let [next, previous] = [targets[0], targets[1]].map(|target| self.get_point(target));
        let convexity = compute_double_area([point, next, previous]);
        match (first.sides[0], last.sides[2]) {
            (Side::Interior, Side::Interior) if targets[0] == targets[1] => {
                targets.clear();
                targets.extend(self.fan.iter().map(|entry| entry.triangle.vertices[1]));
            }
            (Side::Wall, Side::Wall) if convexity >= 0.0 && targets[0] != targets[1] => {
                if self.fan.len() == 1 {
                    return self.remove_ear(convexity);
                }
                let ring = self.fan[1..].iter().map(|entry| entry.triangle.vertices[1]);
                if !self.leaves_enough_width([previous, next], convexity, ring) {
                    return false;
                }
            }
            // The adjacent tile keeps this line too.
            (Side::Tile(a), Side::Tile(b)) if a == b && convexity == 0.0 => {}
            _ => return false,
        }
        targets.sort_unstable_by_key(|&target| {
            (self.get_point(target).distance_squared(point).to_bits(), target)
        });
        targets
            .into_iter()
            .any(|target| self.prepare_collapse(target) && self.assign_samples() && self.commit())
    }

    /// Whether a new wall from `start` to `end`, which cuts off a triangle of `double_area`, is far enough from `others`.
    fn leaves_enough_width(
        &self,
        [start, end]: [Vec2; 2],
        double_area: f32,
        mut others: impl Iterator<Item = u32>,
    ) -> bool {
        let length = start.distance(end);
        let min_width = (MIN_WIDTH_PER_CUT_DEPTH * double_area / length).min(MIN_REMAINING_WIDTH);
        others.all(|other| {
            let offset = self.get_point(other) - start;
            let fraction = (offset.dot(end - start) / (length * length)).clamp(0.0, 1.0);
            offset.distance((end - start) * fraction) >= min_width
        })
    }

    /// Removes the only triangle of `fan`. The triangle beyond its base takes its samples.
    fn remove_ear(&mut self, double_area: f32) -> bool {
        let FanTriangle { index: ear_index, triangle: ear } = self.fan[0];
        let [_, next, previous] = ear.vertices;
        let neighbour = self.incident[next as usize].iter().find_map(|&index| {
            let triangle = self.triangles[index as usize].filter(|_| index as usize != ear_index)?;
            let side = (0..3).find(|&side| {
                [triangle.vertices[side], triangle.vertices[(side + 1) % 3]] == [previous, next]
            })?;
            Some((index as usize, triangle, side))
        });
        let Some((index, mut triangle, side)) = neighbour else { return false };
        let base = [previous, next].map(|vertex| self.get_point(vertex));
        if !self.leaves_enough_width(base, double_area, std::iter::once(triangle.vertices[(side + 2) % 3])) {
            return false;
        }
        triangle.sides[side] = Side::Wall;
        // The neighbour is replaced by itself. Its rotation does not matter to the remaining steps.
        self.fan.push(FanTriangle { index, triangle });
        self.candidates.clear();
        self.candidates.push(self.prepare(index, triangle));
        self.assign_samples() && self.commit()
    }

    /// Sets `candidates` to the triangles that replace `fan`. Fails if one is inverted or a sliver.
    fn prepare_collapse(&mut self, target: u32) -> bool {
        self.candidates.clear();
        for (position, &FanTriangle { index, mut triangle }) in self.fan.iter().enumerate() {
            if triangle.vertices.contains(&target) {
                continue;
            }
            // A triangle that collapses passes its outer side on.
            let count = self.fan.len();
            let [before, after] =
                [position + count - 1, position + 1].map(|other| self.fan[other % count].triangle);
            if before.vertices[1..] == [target, triangle.vertices[1]] {
                triangle.sides[0] = before.sides[1];
            }
            if after.vertices[1..] == [triangle.vertices[2], target] {
                triangle.sides[2] = after.sides[1];
            }
            triangle.vertices[0] = target;
            let candidate = self.prepare(index, triangle);
            let [a, b, c] = candidate.points;
            let max_length_squared =
                a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a));
            if compute_double_area(candidate.points) < MIN_ALTITUDE * max_length_squared.sqrt() {
                return false;
            }
            self.candidates.push(candidate);
        }
        !self.candidates.is_empty()
    }

    /// Sets `assignments` for the samples of `fan`. Fails if `candidates` do not represent one of them.
    fn assign_samples(&mut self) -> bool {
        self.assignments.clear();
        for entry in &self.fan {
            let mut sample = entry.triangle.first_sample;
            while sample != NO_SAMPLE {
                let Some(index) = self.find_candidate(&self.cells[sample as usize]) else { return false };
                self.assignments.push((sample, index));
                sample = self.next_samples[sample as usize];
            }
        }
        true
    }

    /// The index of the member of `candidates` that represents `cell`.
    #[inline]
    fn find_candidate(&self, cell: &Cell) -> Option<usize> {
        let point = self.to_local(cell.centre);
        let mut is_under_easier_move = false;
        for candidate in &self.candidates {
            let Some(height) = candidate.interpolate(point) else { continue };
            if candidate.triangle.movement == cell.movement {
                return ((height - cell.centre.height).abs() <= HEIGHT_TOLERANCE).then_some(candidate.index);
            }
            is_under_easier_move |= candidate.triangle.movement < cell.movement;
        }
        // An agent that cannot crouch or swim must be able to avoid that floor by avoiding its polygons.
        if is_under_easier_move && cell.movement >= Move::Crouch {
            return None;
        }
        let mut nearest = None;
        let mut max_distance_squared = MAX_SAMPLE_DISTANCE * MAX_SAMPLE_DISTANCE;
        for candidate in
            self.candidates.iter().filter(|candidate| candidate.triangle.movement == cell.movement)
        {
            for (distance_squared, height) in candidate.project_to_sides(point) {
                if distance_squared <= max_distance_squared {
                    (nearest, max_distance_squared) = (Some((candidate.index, height)), distance_squared);
                }
            }
        }
        let (index, height) = nearest?;
        let tolerance = HEIGHT_TOLERANCE + HEIGHT_TOLERANCE_PER_UNIT * max_distance_squared.sqrt();
        ((height - cell.centre.height).abs() <= tolerance).then_some(index)
    }

    /// Replaces `fan` with `candidates`, and returns true.
    fn commit(&mut self) -> bool {
        for entry in &self.fan {
            self.triangles[entry.index] = None;
            for vertex in entry.triangle.vertices {
                self.incident[vertex as usize].retain(|&index| index as usize != entry.index);
            }
        }
        for &CandidateTriangle { index, triangle, .. } in &self.candidates {
            self.triangles[index] = Some(Triangle { first_sample: NO_SAMPLE, ..triangle });
            triangle.vertices.iter().for_each(|&vertex| self.incident[vertex as usize].push(index as u32));
        }
        for &(sample, index) in &self.assignments {
            if let Some(triangle) = &mut self.triangles[index] {
                self.next_samples[sample as usize] = std::mem::replace(&mut triangle.first_sample, sample);
            }
        }
        true
    }
}

/// Twice the signed area of a triangle.
#[inline]
pub(super) fn compute_double_area([a, b, c]: [Vec2; 3]) -> f32 {
    (b - a).perp_dot(c - a)
}
