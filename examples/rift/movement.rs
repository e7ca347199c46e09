//! Flow-field navigation and wall collision. Lengths are in tiles.

use speleo::{
    glam::{IVec2, Vec2},
    tiles::{Grid, TileMap},
};

/// The hero's radius, and half the side of every character's collision box.
pub const BODY_RADIUS: f32 = 0.35;

pub fn tile_centre(tile: IVec2) -> Vec2 {
    tile.as_vec2() + 0.5
}

/// The direction of steepest descent on `distances` at `position`, or `None` at the minimum. Corners are not cut.
pub fn find_descent_direction(distances: &Grid<u32>, position: Vec2) -> Option<Vec2> {
    let tile = position.as_ivec2();
    let distance_at = |offset: IVec2| distances.get(tile + offset).unwrap_or(u32::MAX);
    let best_offset = (-1..=1)
        .flat_map(|y| (-1..=1).map(move |x| IVec2::new(x, y)))
        .filter(|offset| distance_at(offset.with_x(0)) < u32::MAX && distance_at(offset.with_y(0)) < u32::MAX)
        .min_by_key(|&offset| distance_at(offset))?;
    (best_offset != IVec2::ZERO).then(|| (tile_centre(tile + best_offset) - position).normalize_or_zero())
}

/// Applies `motion` one axis at a time, so that a blocked character slides along the wall.
pub fn move_and_slide(map: &TileMap, mut position: Vec2, motion: Vec2) -> Vec2 {
    let corners = [Vec2::ONE, Vec2::NEG_ONE, Vec2::new(1.0, -1.0), Vec2::new(-1.0, 1.0)];
    for axis_motion in [motion.with_y(0.0), motion.with_x(0.0)] {
        if corners
            .iter()
            .all(|&corner| map.is_walkable((position + axis_motion + corner * BODY_RADIUS).as_ivec2()))
        {
            position += axis_motion;
        }
    }
    position
}
