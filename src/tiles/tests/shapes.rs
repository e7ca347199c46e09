use std::collections::BTreeSet;

use glam::{IVec2, Vec2, Vec3Swizzles};

use super::fixtures::generate_caverns;
use crate::{
    Mesh, Vertex,
    tiles::{
        LayersPreset, LayersRecipe, Outline, Tile, TileRecipe, grid::cell_centre, smooth_mask::SmoothMask,
    },
};

fn iter_segments(outline: &Outline) -> impl Iterator<Item = [Vec2; 2]> {
    let count = outline.points.len();
    (0..count - usize::from(!outline.closed))
        .map(move |index| [outline.points[index], outline.points[(index + 1) % count]])
}

#[test]
fn collision_outlines_separate_passable_from_impassable_tiles() {
    let world = LayersRecipe::preset(LayersPreset::Level).generate().unwrap();
    for map in generate_caverns(0..2).chain([world]) {
        let mut outline_length = 0;
        for [start, end] in map.collision_outlines().iter().flat_map(iter_segments) {
            let direction = (end - start).normalize();
            for step in 0..start.distance(end) as i32 {
                let midpoint = start + direction * (step as f32 + 0.5);
                let [right, left] =
                    [0.5, -0.5].map(|offset| map.tiles[(midpoint + direction.perp() * offset).as_ivec2()]);
                assert!(right.is_passable() && !left.is_passable());
                outline_length += 1;
            }
        }
        let boundary_edges = map
            .tiles
            .positions()
            .flat_map(|cell| IVec2::AXES.map(|axis| (map.tiles[cell], map.tiles.get(cell + axis))))
            .filter(|(tile, neighbour)| {
                neighbour.is_some_and(|neighbour| neighbour.is_passable() != tile.is_passable())
            });
        assert_eq!(outline_length, boundary_edges.count());
    }
}

#[test]
fn straight_rock_walls_lie_on_tile_edges_and_corners_are_bevelled() {
    for map in generate_caverns(2..4) {
        let rock = map.solids().swap_remove(0);
        let size = map.tiles.size().as_vec2();
        let mut straight_count = 0;
        let mut bevel_count = 0;
        for triangle in &rock.triangles {
            let [a, b, c] = triangle.map(|index| rock.positions[index as usize]);
            let normal = (b - a).cross(c - a).normalize();
            let centroid = ((a + b + c) / 3.0).xz() + size / 2.0;
            if normal.y != 0.0 || centroid.min(size - centroid).min_element() < 0.5 {
                continue;
            }
            if normal.x != 0.0 && normal.z != 0.0 {
                bevel_count += 1;
                continue;
            }
            let [behind, in_front] =
                [-0.001, 0.001].map(|offset| map.tile((centroid + normal.xz() * offset).as_ivec2()));
            assert!(behind == Tile::Rock && in_front != Tile::Rock, "the wall at {centroid}");
            straight_count += 1;
        }
        // Regression ranges.
        assert!(straight_count > 200 && bevel_count > 200);
    }
}

#[test]
fn rock_is_a_closed_mesh_with_a_continuous_top_out_to_the_map_edge() {
    for map in generate_caverns(4..6) {
        let rock = map.solids().swap_remove(0);
        let vertices = rock
            .positions
            .iter()
            .zip(&rock.normals)
            .map(|(position, normal)| Vertex {
                position: position.to_array(),
                normal: normal.to_array(),
                ..bytemuck::Zeroable::zeroed()
            })
            .collect();
        let audit = Mesh { vertices, triangles: rock.triangles, ..Mesh::default() }.audit();
        assert!(audit.is_manifold() && audit.open_edges == 0 && audit.volume < 0.0, "{audit:?}");
        let half_extent =
            rock.positions.iter().map(|position| position.xz().abs()).fold(Vec2::ZERO, Vec2::max);
        // Half of the default `width` and `height`.
        assert_eq!(half_extent, Vec2::new(64.0, 48.0));
        // A discontinuity would need two top vertices with the same x and z.
        let top_positions: Vec<_> = rock.positions.iter().filter(|position| position.y > 0.0).collect();
        let columns: BTreeSet<_> =
            top_positions.iter().map(|position| position.xz().to_array().map(f32::to_bits)).collect();
        assert_eq!(columns.len(), top_positions.len());
    }
}

#[test]
fn shores_are_smooth_and_follow_the_liquid_mask() {
    for map in generate_caverns(6..8) {
        let liquid = SmoothMask::from_liquid(&map.tiles);
        let mut corner_count = 0;
        let mut sharp_count = 0;
        for shore in map.shores() {
            for &[previous, point, next] in shore.points.array_windows() {
                if map.tile(point.as_ivec2()) == Tile::Rock {
                    continue;
                }
                // Regression range: the error of linear interpolation between samples.
                assert!(liquid.sample(point).abs() < 0.02);
                corner_count += 1;
                sharp_count +=
                    usize::from((point - previous).angle_to(next - point).abs() > 40f32.to_radians());
            }
        }
        // Regression range: under 2% of the corners are near the grid's 45°.
        assert!(corner_count > 100 && 50 * sharp_count < corner_count, "{sharp_count} of {corner_count}");
        let open_cells =
            map.tiles.positions().filter(|&cell| map.tiles[cell] != Tile::Rock).collect::<Vec<_>>();
        let mismatch_count = open_cells
            .iter()
            .filter(|&&cell| (liquid.sample(cell_centre(cell)) > 0.0) != (map.tiles[cell] == Tile::Liquid))
            .count();
        // Regression range: the picture misleads the player on under 4% of the open tiles.
        assert!(mismatch_count * 25 < open_cells.len());
    }
}
