//! Generates a karst hill over a planned cave: a massif with limestone benches and dolines, among cone hills, with a
//! dry valley at each entrance.

use glam::{IVec2, UVec2, Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::{file::get_size, heightmap::Heightmap, mouth::MouthSite, noise::sample_plane_noise};
use crate::{
    Error, Recipe, Result,
    field::sdf::shape::{PILLAR, Sweep},
    math::{
        noise::{mix, smooth_max, smooth_min, smooth_step},
        random::{derive_stream_seed, hash_to_unit},
        streams,
    },
};

/// The maximum `terrain.size` of a generated hill, in metres.
const MAX_SIZE: f32 = 2048.0;
/// The number of cells along each side is a power of two, as Unity requires, and at most this.
const MAX_CELL_COUNT: u32 = 1024;
/// The minimum distance from the cave's box to the edge of the heightmap, in metres.
const BOX_MARGIN: f32 = 72.0;
/// The height of a cell with nothing under it, in metres.
const NO_HEIGHT: f32 = -1e4;

/// The gradient at which the required cover falls away from a passage. With chamfer distances it stays under 1.
const COVER_GRADIENT: f32 = 0.92;
/// The radius of the cover's flat top past a shape, relative to its thickness: at least tan(22.5°).
const COVER_SHOULDER: f32 = 0.42;
/// The spacing at which a shape is sampled along its axis, in metres.
const SPLAT_SPACING: f32 = 1.5;
/// The massif: its height over the cover in metres, the gradient of its flanks, and its blur radius in metres.
const MASSIF_HEIGHT: f32 = 6.0;
const MASSIF_GRADIENT: f32 = 0.5;
const MASSIF_BLUR_RADIUS: f32 = 7.0;
/// The width of the fillets between landforms, and with the cover, in metres.
const LANDFORM_BLEND: f32 = 5.0;
const COVER_BLEND: f32 = 1.5;

/// Each octave of the relief of all ground: its wavelength and amplitude, in metres.
const RELIEF_OCTAVES: [[f32; 2]; 3] = [[42.0, 4.5], [15.0, 1.3], [5.0, 0.3]];
/// The cone hills: their wavelength and height in metres, and the distances from the box over which they fade in.
const CONE_WAVELENGTH: f32 = 70.0;
const CONE_HEIGHT: f32 = 32.0;
const CONE_FADE: [f32; 2] = [15.0, 70.0];
/// The benches: their vertical period in metres, the greatest relative change of gradient, and the wavelength of
/// their strength in metres.
const BENCH_PERIOD: f32 = 5.5;
const BENCH_STRENGTH: f32 = 0.9;
const BENCH_WAVELENGTH: f32 = 28.0;
/// At most one doline is in each square of this side, in metres.
const DOLINE_SPACING: f32 = 36.0;
const DOLINE_PROBABILITY: f32 = 0.55;
/// The range of a doline's radius in metres, and its depth in radii.
const DOLINE_RADIUS: [f32; 2] = [5.0, 11.0];
const DOLINE_DEPTH: f32 = 0.36;
/// A valley's head: its distance from the station in cover thicknesses, and its gradient.
const VALLEY_SETBACK: f32 = 2.2;
const VALLEY_HEAD_GRADIENT: f32 = 0.85;
/// A valley's sides: the radius of its bottom in metres, and their gradient.
const VALLEY_RADIUS: f32 = 9.0;
const VALLEY_SIDE_GRADIENT: f32 = 0.45;
/// The fraction of the relief that remains in a valley.
const VALLEY_RELIEF: f32 = 0.25;

/// A square grid of heights in metres, centred on the origin.
#[derive(Clone)]
struct HeightGrid {
    heights: Vec<f32>,
    /// The number of samples along each side.
    side: i32,
    cell_size: Vec2,
}

impl HeightGrid {
    fn to_point(&self, index: usize) -> Vec2 {
        (IVec2::new(index as i32 % self.side, index as i32 / self.side) - self.side / 2).as_vec2()
            * self.cell_size
    }

    /// `sample` is clamped to the grid.
    fn get_index(&self, sample: IVec2) -> usize {
        sample.clamp(IVec2::ZERO, IVec2::splat(self.side - 1)).dot(IVec2::new(1, self.side)) as usize
    }

    /// Raises every sample within `radius` metres of `centre` to its height.
    fn raise_disc(&mut self, centre: Vec3, radius: f32) {
        let [min, max] = [-radius, radius]
            .map(|offset| ((centre.xz() + offset) / self.cell_size).round().as_ivec2() + self.side / 2);
        for sample in (min.y..=max.y).flat_map(|z| (min.x..=max.x).map(move |x| IVec2::new(x, z))) {
            let index = self.get_index(sample);
            if self.to_point(index).distance(centre.xz()) <= radius {
                self.heights[index] = self.heights[index].max(centre.y);
            }
        }
    }

    /// Morphological dilation by a cone of `gradient`, as a two-pass chamfer transform.
    fn dilate(mut self, gradient: f32) -> Self {
        let sample_count = self.heights.len() as i32;
        for direction in [1, -1] {
            let steps = [[-1, 0], [-1, -1], [0, -1], [1, -1]].map(|step| IVec2::from(step) * direction);
            let falls = steps.map(|step| gradient * (step.as_vec2() * self.cell_size).length());
            for count in 0..sample_count {
                let index = if direction == 1 { count } else { sample_count - 1 - count };
                let sample = IVec2::new(index % self.side, index / self.side);
                for (step, fall) in steps.into_iter().zip(falls) {
                    let height = self.heights[self.get_index(sample + step)] - fall;
                    self.heights[index as usize] = self.heights[index as usize].max(height);
                }
            }
        }
        self
    }

    /// A separable box filter of `radius` metres.
    fn blur(mut self, radius: f32) -> Self {
        for axis in [IVec2::X, IVec2::Y] {
            let tap_radius = (radius / self.cell_size.dot(axis.as_vec2())).ceil() as i32;
            let filter = |index: i32| {
                let sample = IVec2::new(index % self.side, index / self.side);
                let taps =
                    (-tap_radius..=tap_radius).map(|tap| self.heights[self.get_index(sample + axis * tap)]);
                taps.sum::<f32>() / (2 * tap_radius + 1) as f32
            };
            self.heights = (0..self.heights.len() as i32).into_par_iter().map(filter).collect();
        }
        self
    }
}

/// A heightmap that is at least `cover` metres from each of `sweeps`, in a box of `box_size`. Each of `valleys` is an
/// entrance that opens in a slope.
pub(crate) fn generate_hill(
    recipe: &Recipe,
    box_size: Vec3,
    sweeps: &[Sweep],
    valleys: &[MouthSite],
    cover: f32,
) -> Result<Heightmap> {
    let requested_size = get_size(&recipe.terrain)?;
    if requested_size.max_element() > MAX_SIZE {
        let allowed = format!("at most {MAX_SIZE} m along each axis with `terrain.generate`");
        return Err(Error::invalid_value("terrain.size", requested_size, allowed));
    }
    let size = requested_size.max((box_size.xz() + 2.0 * BOX_MARGIN).ceil());
    let cell_count = (size.max_element() as u32).next_power_of_two().min(MAX_CELL_COUNT);
    let side = cell_count as i32 + 1;
    let cell_size = size / cell_count as f32;
    let mut tops = HeightGrid { heights: vec![NO_HEIGHT; (side * side) as usize], side, cell_size };
    for sweep in sweeps.iter().filter(|sweep| sweep.chain != PILLAR) {
        let top = sweep.ends[0].y + sweep.build_shape(1.0).compute_bounds(cover).1.y;
        let radius = sweep
            .sections
            .iter()
            .map(|section| section.half_width.max(section.half_height))
            .fold(0.0, f32::max);
        let step_count = (sweep.ends[0].distance(sweep.ends[1]) / SPLAT_SPACING).ceil().max(1.0);
        for step in 0..=step_count as u32 {
            let centre = sweep.ends[0].lerp(sweep.ends[1], step as f32 / step_count).with_y(top);
            tops.raise_disc(centre, radius + COVER_SHOULDER * cover + cell_size.max_element());
        }
    }
    let massif = tops.clone().dilate(MASSIF_GRADIENT).blur(MASSIF_BLUR_RADIUS);
    let required = tops.dilate(COVER_GRADIENT);
    let landscape = Landscape {
        valleys,
        half_size: box_size / 2.0,
        cover,
        seed: derive_stream_seed(recipe.seed, streams::TERRAIN),
    };
    let heights: Vec<f32> = (0..required.heights.len())
        .into_par_iter()
        .map(|index| {
            let height =
                landscape.sample_height(required.to_point(index), massif.heights[index] + MASSIF_HEIGHT);
            smooth_max(height, required.heights[index], COVER_BLEND)
        })
        .collect();
    let low = heights.iter().copied().fold(f32::MAX, f32::min).floor();
    let high = heights.iter().copied().fold(f32::MIN, f32::max).ceil();
    let scale = f32::from(u16::MAX) / (high - low);
    Ok(Heightmap {
        samples: heights.into_iter().map(|height| ((height - low) * scale).ceil() as u16).collect(),
        resolution: UVec2::splat(side as u32),
        size,
        height_range: [low, high],
        offset: Vec3::ZERO,
    })
}

/// The landforms, before the cover over the cave is restored.
struct Landscape<'a> {
    valleys: &'a [MouthSite],
    /// Of the cave's box, in metres.
    half_size: Vec3,
    cover: f32,
    seed: u32,
}

impl Landscape<'_> {
    fn sample_height(&self, point: Vec2, massif_height: f32) -> f32 {
        let relief: f32 = (RELIEF_OCTAVES.iter().zip(0..))
            .map(|(&[wavelength, amplitude], layer)| {
                amplitude * sample_plane_noise(point, wavelength, self.seed, layer)
            })
            .sum();
        let box_distance = (point.abs() - self.half_size.xz()).max(Vec2::ZERO).length();
        let cones = CONE_HEIGHT
            * smooth_step(-0.15, 0.9, sample_plane_noise(point, CONE_WAVELENGTH, self.seed, 3))
            * smooth_step(CONE_FADE[0], CONE_FADE[1], box_distance);
        let upland =
            smooth_max(massif_height, self.sample_base_level(point) + cones, LANDFORM_BLEND) + relief;
        let strength = BENCH_STRENGTH
            * smooth_step(-0.35, 0.25, sample_plane_noise(point, BENCH_WAVELENGTH, self.seed, 4));
        let frequency = std::f32::consts::TAU / BENCH_PERIOD;
        let benched = upland + strength * libm::sinf(frequency * upland) / frequency;
        self.valleys.iter().fold(benched - self.sample_doline_depth(point), |height, site| {
            smooth_min(height, self.sample_valley(site, point) + VALLEY_RELIEF * relief, LANDFORM_BLEND)
        })
    }

    /// The height of the lowland: the inverse-distance-weighted mean of the entrances' floors.
    fn sample_base_level(&self, point: Vec2) -> f32 {
        let sums = self.valleys.iter().map(|site| {
            Vec2::new(site.floor.y, 1.0)
                / (site.floor.xz().distance_squared(point) + VALLEY_RADIUS * VALLEY_RADIUS)
        });
        sums.reduce(|a, b| a + b).map_or(0.0, |sum| sum.x / sum.y)
    }

    fn sample_valley(&self, site: &MouthSite, point: Vec2) -> f32 {
        let offset = point - site.floor.xz();
        let head_rise =
            VALLEY_HEAD_GRADIENT * (VALLEY_SETBACK * self.cover - offset.dot(site.heading)).max(0.0);
        let side_rise = VALLEY_SIDE_GRADIENT
            * (Vec2::new(offset.perp_dot(site.heading), VALLEY_RADIUS).length() - VALLEY_RADIUS);
        site.floor.y + Vec2::new(head_rise, side_rise).length()
    }

    fn sample_doline_depth(&self, point: Vec2) -> f32 {
        let square = (point / DOLINE_SPACING).floor();
        let [presence, scale, x, z] =
            [0, 1, 2, 3].map(|index| hash_to_unit(self.seed, &[square.x as i32, square.y as i32, index]));
        let radius = mix(DOLINE_RADIUS[0], DOLINE_RADIUS[1], scale);
        let centre = square * DOLINE_SPACING + radius + Vec2::new(x, z) * (DOLINE_SPACING - 2.0 * radius);
        let depth = DOLINE_DEPTH * radius * smooth_step(radius, 0.0, point.distance(centre));
        if presence < DOLINE_PROBABILITY { depth } else { 0.0 }
    }
}
