//! Perlin worms: winding tunnels between galleries. Each depends only on its cell of a jittered grid and on the
//! nearby galleries.

use glam::{IVec2, Vec2, Vec3};

use super::{
    gallery::{BORDER_ROWS, Gallery, embed_column},
    window::TileWindow,
};
use crate::{
    math::{
        noise::{derive_seed, hash_u32, smooth_step},
        random::{derive_stream_seed, hash_to_unit},
        streams,
    },
    tiles::{LayersRecipe, LayersStep, WormSet, grid::iter_rectangle, noise::Perlin2d},
};

/// The amplitude of the radius noise, as a fraction of the radius.
const RADIUS_VARIATION: f32 = 0.3;
/// The frequency of the radius noise, relative to that of the bends.
const RADIUS_FREQUENCY: f32 = 2.5;
/// Discs of this radius in tiles, one tile apart, are still 4-connected.
const MIN_RADIUS: f32 = 1.5;
/// The maximum distance between the knots of a worm's polyline, in tiles.
const KNOT_SPACING: f32 = 3.0;
/// The distance from each end over which the bends fade in, as a multiple of `wander`.
const BEND_FADE_RATIO: f32 = 1.5;
/// The vertical distance within which an endpoint snaps to a gallery, as a fraction of `length`.
const SNAP_RATIO: f32 = 0.7;
/// An endpoint snaps only to a gallery with at least this opening.
const MIN_OPENING: f32 = 0.35;

#[derive(Clone, Debug)]
pub(super) struct Worm<'a> {
    /// In tiles. The second may be beyond the seam.
    pub endpoints: [Vec2; 2],
    pub seed: u32,
    pub set: &'a WormSet,
}

impl WormSet {
    /// An upper bound on the distance from a worm's chord to any tile that it opens.
    fn bounds_margin(&self) -> f32 {
        self.wander + self.radius * (1.0 + RADIUS_VARIATION) + 1.0
    }
}

impl<'a> Worm<'a> {
    /// The worms of `recipe.worms[set_index]` that could open a tile from `min` to `max` inclusive. The columns may be
    /// beyond the seam.
    pub fn find_overlapping(
        recipe: &'a LayersRecipe,
        gallery_sets: &[Vec<Gallery>],
        set_index: usize,
        min: IVec2,
        max: IVec2,
    ) -> impl Iterator<Item = Self> {
        let set = &recipe.worms[set_index];
        let world_size = recipe.size();
        let seed = derive_seed(derive_stream_seed(recipe.seed, streams::WORMS), set_index as u32);
        // An integer number of cells spans the world, so the grid is periodic.
        let cell_counts = (world_size / set.spacing as i32).max(IVec2::ONE);
        let cell_size = world_size.as_vec2() / cell_counts.as_vec2();
        let max_x_offset = set.lean * set.length + 1.0;
        let snap_distance = SNAP_RATIO * set.length;
        let search_min =
            min.as_vec2() - Vec2::new(max_x_offset, set.length + 2.0 * snap_distance) - set.bounds_margin();
        let search_max = max.as_vec2() + Vec2::new(max_x_offset, snap_distance) + set.bounds_margin() + 1.0;
        let [min_cell, max_cell] =
            [search_min, search_max].map(|corner| (corner / cell_size).floor().as_ivec2());
        let max_cell = max_cell.min(IVec2::new(min_cell.x + cell_counts.x - 1, cell_counts.y - 1));
        iter_rectangle(min_cell.with_y(min_cell.y.max(0)), max_cell).filter_map(move |cell| {
            let cell = cell.with_x(cell.x.rem_euclid(cell_counts.x));
            let sample_uniform = |channel: i32| hash_to_unit(seed, &[cell.x, cell.y, channel]);
            if sample_uniform(0) >= set.chance {
                return None;
            }
            let jittered = (cell.as_vec2() + Vec2::new(sample_uniform(1), sample_uniform(2))) * cell_size;
            let start = snap_to_gallery(gallery_sets, world_size.x, jittered, snap_distance)?;
            let lean =
                set.lean * (0.5 + 0.5 * sample_uniform(3)) * if sample_uniform(4) < 0.5 { -1.0 } else { 1.0 };
            let target = start + Vec2::new(lean, 1.0) * set.length;
            // Without a gallery near the target, the worm is a dead end of half the length.
            let midpoint = start.midpoint(target);
            let dead_end = midpoint.with_y(midpoint.y.min(world_size.y as f32));
            let end = snap_to_gallery(gallery_sets, world_size.x, target, snap_distance).unwrap_or(dead_end);
            Some(Self { endpoints: [start, end], seed: hash_u32(seed ^ sample_uniform(5).to_bits()), set })
        })
    }

    /// Opens the worm's tiles in `window`, by sweeping a disc along its polyline.
    pub fn carve(&self, window: &mut TileWindow<'_>) {
        let [start, end] = self.endpoints;
        let min = (start.min(end) - self.set.bounds_margin()).floor().as_ivec2();
        let max = (start.max(end) + self.set.bounds_margin()).ceil().as_ivec2();
        let world_width = window.world_size.x;
        let is_disjoint_in_x = (min.x - window.min.x).rem_euclid(world_width) >= window.size.x
            && (window.min.x - min.x).rem_euclid(world_width) > max.x - min.x;
        if is_disjoint_in_x || max.y < window.min.y || min.y > window.max().y {
            return;
        }
        let mut knots = self.compute_knots(window.world_size.y);
        let Some(mut previous) = knots.next() else { return };
        for knot in knots {
            let step_count = previous.distance(knot) as i32 + 1;
            for step in 0..=step_count {
                let disc = previous + (knot - previous) * (step as f32 / step_count as f32);
                carve_disc(window, disc.truncate(), disc.z, min.x);
            }
            previous = knot;
        }
    }

    /// The vertices of the polyline, each with its radius in z.
    fn compute_knots(&self, world_height: i32) -> impl Iterator<Item = Vec3> {
        let Self { endpoints: [start, end], seed, set } = *self;
        let bend_noise = Perlin2d::new(seed, set.period);
        let radius_noise = Perlin2d::new(!seed, set.period / RADIUS_FREQUENCY);
        let length = start.distance(end).max(1.0);
        let segment_count = (length / KNOT_SPACING).ceil();
        (0..=segment_count as i32).map(move |index| {
            let distance = index as f32 / segment_count * length;
            let noise_point = Vec2::new(distance, 0.0);
            let bend_weight =
                smooth_step(0.0, BEND_FADE_RATIO * set.wander + 1.0, distance.min(length - distance));
            let bend = bend_noise.sample_vector(noise_point).clamp(Vec2::NEG_ONE, Vec2::ONE);
            let centre = start + (end - start) * (distance / length) + bend * set.wander * bend_weight;
            let variation = RADIUS_VARIATION * radius_noise.sample(noise_point).clamp(-1.0, 1.0);
            let y = centre.y.clamp(BORDER_ROWS as f32 + 0.5, (world_height - BORDER_ROWS) as f32 - 0.5);
            centre.with_y(y).extend((set.radius * (1.0 + variation)).max(MIN_RADIUS))
        })
    }
}

/// `min_column` must be left of the disc. Columns are rounded relative to it, because a cast truncates towards zero.
fn carve_disc(window: &mut TileWindow<'_>, centre: Vec2, radius: f32, min_column: i32) {
    let start_row = ((centre.y - radius + 0.5) as i32).max(BORDER_ROWS).max(window.min.y);
    let end_row =
        ((centre.y + radius + 0.5) as i32).min(window.world_size.y - BORDER_ROWS).min(window.max().y + 1);
    for row in start_row..end_row {
        let dy = row as f32 + 0.5 - centre.y;
        let half_width = (radius * radius - dy * dy).max(0.0).sqrt();
        let [start, end] = [centre.x - half_width, centre.x + half_width]
            .map(|x| (x - min_column as f32 + 0.5) as i32 + min_column);
        window.carve_span(row, start..end);
    }
}

/// The nearest open gallery position in the column of `point`, if one is within `max_distance` rows.
fn snap_to_gallery(
    gallery_sets: &[Vec<Gallery>],
    world_width: i32,
    point: Vec2,
    max_distance: f32,
) -> Option<Vec2> {
    let x = point.x.floor();
    let column = embed_column(x as i32, world_width);
    let nearest_y = Gallery::find_overlapping(gallery_sets, point.y - max_distance..point.y + max_distance)
        .filter_map(|gallery| gallery.sample_centre_line(column, LayersStep::Worms))
        .filter(|sample| sample.opening >= MIN_OPENING)
        // One row above the centre line, so that the worm's end leaves the floor intact.
        .map(|sample| sample.row - 1.0)
        .min_by(|a, b| (a - point.y).abs().total_cmp(&(b - point.y).abs()))?;
    ((nearest_y - point.y).abs() <= max_distance).then_some(Vec2::new(x + 0.5, nearest_y))
}
