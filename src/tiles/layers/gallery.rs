//! A gallery: a ceiling and a floor around one row, both functions of the column alone. Rows increase downwards.

use std::{f64::consts::TAU, ops::Range};

use glam::Vec2;

use crate::{
    math::{
        noise::derive_seed,
        random::{derive_stream_seed, hash_to_unit},
        streams,
    },
    tiles::{
        LayerSet, LayersRecipe, LayersStep,
        noise::{Perlin2d, compute_threshold},
    },
};

/// The rows at the top and at the bottom of the world that always remain rock.
pub(super) const BORDER_ROWS: i32 = 2;
/// The minimum number of rows over which a gallery closes as it approaches the border.
const BORDER_TAPER_ROWS: f32 = 10.0;
/// The top border's taper is longer by this many nominal ceiling heights.
const BORDER_TAPER_CEILINGS: f32 = 1.5;
/// The minimum ceiling height as a fraction of the nominal one, so that an open segment is never pinched off.
const MIN_CEILING_RATIO: f32 = 0.45;
/// The frequency of the ceiling's second octave, relative to the first.
const ROUGHNESS_LACUNARITY: f32 = 4.0;
/// The larger this is, the more gradually `soft_clamp` saturates.
const SOFT_CLAMP_KNEE: f32 = 0.6;
const STREAMS_PER_ROW: u32 = 8;

/// Maps `column` to a circle of circumference `width`. Noise that is sampled there has no seam.
pub(super) fn embed_column(column: i32, width: i32) -> Vec2 {
    let (sine, cosine) = libm::sincos(TAU * f64::from(column.rem_euclid(width)) / f64::from(width));
    Vec2::new(cosine as f32, sine as f32) * (f64::from(width) / TAU) as f32
}

/// A gallery's centre line at one column.
pub(super) struct CentreLineSample {
    pub row: f32,
    /// From 0 at the tip of a taper to 1 where the gallery is fully open.
    pub opening: f32,
}

#[derive(Clone, Debug)]
pub(super) struct Gallery {
    pub set: LayerSet,
    base_row: f32,
    world_height: i32,
    /// The gallery is open where `gate_noise` exceeds this.
    gate_threshold: f32,
    gate_noise: Perlin2d,
    ceiling_noise: Perlin2d,
    roughness_noise: Perlin2d,
    floor_noise: Perlin2d,
    slope_noise: Perlin2d,
}

impl Gallery {
    /// The galleries of `recipe.layers[set_index]`, from the top down.
    pub fn create_set(recipe: &LayersRecipe, set_index: usize) -> Vec<Self> {
        let set = &recipe.layers[set_index];
        let seed = derive_seed(derive_stream_seed(recipe.seed, streams::LAYERS), set_index as u32);
        let gate_threshold = compute_threshold(set.open);
        (set.spacing.min(recipe.height) / 2..recipe.height)
            .step_by(set.spacing as usize)
            .filter(|&row| hash_to_unit(seed, &[row as i32]) < set.chance)
            .map(|row| {
                let create_noise = |channel: u32, period: f32| {
                    Perlin2d::new(derive_seed(seed, STREAMS_PER_ROW * row + channel), period)
                };
                Self {
                    set: set.clone(),
                    base_row: row as f32,
                    world_height: recipe.height as i32,
                    gate_threshold,
                    gate_noise: create_noise(1, set.gate_period),
                    ceiling_noise: create_noise(2, set.roof_period),
                    roughness_noise: create_noise(3, set.roof_period / ROUGHNESS_LACUNARITY),
                    floor_noise: create_noise(4, set.floor_period),
                    slope_noise: create_noise(5, set.slope_period),
                }
            })
            .collect()
    }

    /// The galleries of `sets` whose bounds overlap `rows`.
    pub fn find_overlapping(sets: &[Vec<Self>], rows: Range<f32>) -> impl Iterator<Item = &Self> {
        sets.iter().flat_map(move |galleries| {
            let start = galleries.partition_point(|gallery| {
                gallery.base_row + gallery.set.slope + gallery.max_depth() < rows.start
            });
            let end = galleries.partition_point(|gallery| {
                gallery.base_row - gallery.set.slope - gallery.max_height() < rows.end
            });
            &galleries[start..end.max(start)]
        })
    }

    /// An upper bound on the open rows above the centre line.
    fn max_height(&self) -> f32 {
        self.set.roof + self.set.roof_size * (1.0 + self.set.roughness) + 1.0
    }

    /// An upper bound on the open rows below the centre line.
    fn max_depth(&self) -> f32 {
        self.set.floor + self.set.floor_size + 1.0
    }

    /// Returns `None` where the gallery is closed. `column` is from [`embed_column`].
    #[inline]
    pub fn sample_centre_line(&self, column: Vec2, until: LayersStep) -> Option<CentreLineSample> {
        let gate = if until >= LayersStep::Gate {
            self.gate_noise.sample(column) - self.gate_threshold
        } else {
            1.0
        };
        if gate <= 0.0 {
            return None;
        }
        let elevation =
            if until >= LayersStep::Slope { soft_clamp(self.slope_noise.sample(column)) } else { 0.0 };
        let row = self.base_row - self.set.slope * elevation;
        if until < LayersStep::Taper {
            return Some(CentreLineSample { row, opening: 1.0 });
        }
        let top_taper =
            (row - BORDER_ROWS as f32) / (BORDER_TAPER_CEILINGS * self.set.roof + BORDER_TAPER_ROWS);
        let bottom_taper =
            ((self.world_height - BORDER_ROWS) as f32 - row) / (self.set.floor + BORDER_TAPER_ROWS);
        let opening = (gate / self.set.taper).min(top_taper).min(bottom_taper).min(1.0);
        (opening > 0.0).then_some(CentreLineSample { row, opening })
    }

    /// The part of `rows` that is open in `column`, which is from [`embed_column`].
    #[inline]
    pub fn compute_open_rows(&self, column: Vec2, rows: &Range<i32>, until: LayersStep) -> Range<i32> {
        let set = &self.set;
        let Some(CentreLineSample { row, opening }) = self.sample_centre_line(column, until) else {
            return 0..0;
        };
        if row + self.max_depth() <= rows.start as f32 || row - self.max_height() >= rows.end as f32 {
            return 0..0;
        }
        let mut ceiling_height = 1.0;
        if until >= LayersStep::Roof {
            let relief = self.ceiling_noise.sample(column).clamp(-1.0, 1.0)
                + set.roughness * self.roughness_noise.sample(column).clamp(-1.0, 1.0);
            ceiling_height = (set.roof + set.roof_size * relief).max(MIN_CEILING_RATIO * set.roof);
        }
        let mut floor_depth = 0.0;
        if until >= LayersStep::Floor {
            floor_depth =
                (set.floor + set.floor_size * self.floor_noise.sample(column).clamp(-1.0, 1.0)).max(0.0);
        }
        // In a taper the ceiling is an elliptical arch, and the floor is a gentler parabola.
        let parabola = opening * (2.0 - opening);
        let top = row - ceiling_height * parabola.sqrt();
        let bottom = row + floor_depth * parabola;
        let start = ((top + 0.5) as i32).max(BORDER_ROWS);
        let end = ((bottom + 0.5) as i32).min(self.world_height - BORDER_ROWS);
        start.max(rows.start)..end.min(rows.end)
    }
}

/// An algebraic sigmoid, which maps `value` into (-1, 1) without a plateau.
fn soft_clamp(value: f32) -> f32 {
    value / (SOFT_CLAMP_KNEE + value * value).sqrt()
}
