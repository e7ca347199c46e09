//! A blurred tile mask, whose contour does not show the grid.

use glam::{IVec2, Vec2, Vec4};

use super::{Grid, Tile, grid::iter_rectangle};

const SHORE_BLUR_PASSES: usize = 2;

/// A binary mask, filtered by a separable [1, 2, 1] kernel and interpolated by a cubic B-spline.
#[derive(Clone, Debug)]
pub(super) struct SmoothMask {
    values: Grid<f32>,
}

impl SmoothMask {
    /// The resolution at which a contour is traced.
    pub const SAMPLES_PER_TILE: i32 = 2;

    pub fn new(mask: &Grid<bool>, blur_passes: usize) -> Self {
        let mut values = mask.map(f32::from);
        for axis in IVec2::AXES.repeat(blur_passes) {
            values = Grid::from_fn(values.size(), |cell| {
                0.5 * values[cell]
                    + 0.25 * (values.get_clamped(cell - axis) + values.get_clamped(cell + axis))
            });
        }
        Self { values }
    }

    pub fn from_liquid(tiles: &Grid<Tile>) -> Self {
        Self::from_open_tiles(tiles, |tile| tile == Tile::Liquid)
    }

    /// The basin is the liquid and the causeways over it.
    pub fn from_basin(tiles: &Grid<Tile>) -> Self {
        Self::from_open_tiles(tiles, |tile| matches!(tile, Tile::Liquid | Tile::Causeway))
    }

    /// A rock tile takes the majority value of its open neighbours, or the blur would leave a dry strip along every wall.
    fn from_open_tiles(tiles: &Grid<Tile>, is_inside: impl Fn(Tile) -> bool) -> Self {
        let signs = tiles.map(|tile| if is_inside(tile) { 1 } else { -i32::from(tile != Tile::Rock) });
        let mask = Grid::from_fn(tiles.size(), |cell| match signs[cell] {
            0 => {
                iter_rectangle(cell - 1, cell + 1).map(|neighbour| signs.get_clamped(neighbour)).sum::<i32>()
                    > 0
            }
            sign => sign > 0,
        });
        Self::new(&mask, SHORE_BLUR_PASSES)
    }

    /// The value at `point`, which is in tiles: from -0.5 outside to 0.5 inside.
    pub fn sample(&self, point: Vec2) -> f32 {
        let cell = (point - 0.5).floor();
        let [x_weights, y_weights] = (point - 0.5 - cell).to_array().map(compute_b_spline_weights);
        let min = cell.as_ivec2() - 1;
        let row_values = (0..4).map(|y| {
            (0..4).map(|x| x_weights[x] * self.values.get_clamped(min + IVec2::new(x as i32, y))).sum::<f32>()
        });
        row_values.enumerate().map(|(y, value)| y_weights[y] * value).sum::<f32>() - 0.5
    }
}

/// The four weights of a uniform cubic B-spline at `t`, from 0 to 1.
fn compute_b_spline_weights(t: f32) -> Vec4 {
    let s = 1.0 - t;
    Vec4::new(s * s * s, (3.0 * t - 6.0) * t * t + 4.0, (3.0 * s - 6.0) * s * s + 4.0, t * t * t) / 6.0
}
