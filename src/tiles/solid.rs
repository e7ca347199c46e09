//! A cavern's 3D form: one extruded mesh each for the rock, the floor, the liquid and the causeways.

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    CavernRecipe, Grid, Source, Tile, TileMap, contour::ContourSamples, grid::iter_rectangle,
    noise::Perlin2d, palette::Palette, smooth_mask::SmoothMask,
};
use crate::math::{random::derive_stream_seed, streams};

/// Heights above the floor, in tiles.
const BASE_HEIGHT: f32 = -0.6;
const LIQUID_HEIGHT: f32 = -0.2;
const CAUSEWAY_HEIGHT: f32 = 0.2;

/// The floor continues under rock tiles that are less than this many tiles from an open one.
const FLOOR_UNDERLAP: f32 = 1.5;
/// Contour offsets, in mask units. The overlaps hide the cracks between adjacent meshes.
const LIQUID_OVERLAP: f32 = 0.1;
const CAUSEWAY_OVERLAP: f32 = 0.02;
/// The minimum excess of the basin mask over the liquid mask, so that a plain shore gets no strip of causeway.
const CAUSEWAY_THRESHOLD: f32 = 0.1;

/// The periods of the two octaves of the rock's relief, in tiles.
const HILL_PERIOD: f32 = 11.0;
const CRAG_PERIOD: f32 = 4.0;
const CRAG_AMPLITUDE: f32 = 0.35;
const MAX_RELIEF_NOISE: f32 = 1.3;
/// The rock's brightness at floor height, and its increase over `rock.height`.
const ROCK_BRIGHTNESS: f32 = 1.3;
const ROCK_BRIGHTNESS_GAIN: f32 = 0.5;

/// A mesh in metres, with y up and the floor at y = 0. The map is centred on the origin, and its rows advance along z.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Solid {
    /// The material.
    pub tile: Tile,
    /// Whether the material is emissive, as lava and ooze are.
    pub glows: bool,
    /// The vertex positions, without duplicates.
    pub positions: Vec<Vec3>,
    /// One unit normal per vertex.
    pub normals: Vec<Vec3>,
    /// One sRGB colour per vertex, from 0 to 1.
    pub colours: Vec<Vec3>,
    /// Anticlockwise when seen from outside.
    pub triangles: Vec<[u32; 3]>,
}

impl TileMap {
    /// The non-empty meshes of a cavern, in the order of [`Tile::ALL`]. Empty for a side view.
    /// The rock mesh is closed, and extends to the map's edge.
    pub fn solids(&self) -> Vec<Solid> {
        let Source::Cavern(recipe) = &self.source else { return Vec::new() };
        let builder = SolidBuilder::new(self, recipe);
        Tile::ALL
            .into_iter()
            .filter(|tile| self.tiles.cells().contains(tile))
            .map(|tile| builder.build_solid(tile))
            .filter(|solid| !solid.triangles.is_empty())
            .collect()
    }
}

/// The fields that a cavern's meshes share. Positions and heights are in tiles.
struct SolidBuilder<'a> {
    map: &'a TileMap,
    recipe: &'a CavernRecipe,
    palette: Palette,
    liquid: SmoothMask,
    basin: SmoothMask,
    distances_to_open: Grid<f32>,
    hill_noise: Perlin2d,
    crag_noise: Perlin2d,
}

impl<'a> SolidBuilder<'a> {
    fn new(map: &'a TileMap, recipe: &'a CavernRecipe) -> Self {
        Self {
            map,
            recipe,
            palette: Palette::new(&map.source),
            liquid: SmoothMask::from_liquid(&map.tiles),
            basin: SmoothMask::from_basin(&map.tiles),
            distances_to_open: map.tiles.map(|tile| tile != Tile::Rock).compute_distance_transform(),
            hill_noise: Perlin2d::new(derive_stream_seed(recipe.seed, streams::HILLS), HILL_PERIOD),
            crag_noise: Perlin2d::new(derive_stream_seed(recipe.seed, streams::CRAGS), CRAG_PERIOD),
        }
    }

    fn build_solid(&self, tile: Tile) -> Solid {
        let footprint = FootprintMesh::new(&self.sample_footprint(tile));
        let Extrusion { positions, normals, triangles } =
            footprint.extrude(tile, |point| self.compute_height(tile, point));
        let tile_size = self.recipe.rock.tile_size;
        Solid {
            tile,
            glows: tile == Tile::Liquid && self.recipe.has_emissive_liquid(),
            colours: positions.iter().map(|&position| self.compute_colour(tile, position)).collect(),
            positions: positions
                .iter()
                .map(|position| self.map.in_metres(position.xz()).with_y(position.y * tile_size))
                .collect(),
            normals,
            triangles,
        }
    }

    fn sample_footprint(&self, tile: Tile) -> ContourSamples {
        let size = self.map.tiles.size();
        let resolution = SmoothMask::SAMPLES_PER_TILE;
        match tile {
            Tile::Rock => ContourSamples::from_tiles(&self.map.tiles, |tile| tile == Tile::Rock),
            Tile::Floor => ContourSamples::new(size, resolution, |point| {
                let is_near_open = self.distances_to_open.get_clamped(point.as_ivec2()) < FLOOR_UNDERLAP;
                f32::min(if is_near_open { 1.0 } else { -1.0 }, -self.basin.sample(point))
            }),
            Tile::Liquid => {
                ContourSamples::new(size, resolution, |point| self.basin.sample(point) + LIQUID_OVERLAP)
            }
            Tile::Causeway => ContourSamples::new(size, resolution, |point| {
                let basin = self.basin.sample(point);
                let liquid = self.liquid.sample(point);
                (basin + CAUSEWAY_OVERLAP).min(-liquid).min(basin - liquid - CAUSEWAY_THRESHOLD)
            }),
        }
    }

    fn compute_height(&self, tile: Tile, point: Vec2) -> f32 {
        match tile {
            Tile::Rock => {
                let relief = self.hill_noise.sample(point) + CRAG_AMPLITUDE * self.crag_noise.sample(point);
                let rock = self.recipe.rock;
                rock.height * (1.0 + rock.relief * relief.clamp(-MAX_RELIEF_NOISE, MAX_RELIEF_NOISE))
            }
            Tile::Floor => 0.0,
            Tile::Liquid => LIQUID_HEIGHT,
            Tile::Causeway => CAUSEWAY_HEIGHT,
        }
    }

    fn compute_colour(&self, tile: Tile, position: Vec3) -> Vec3 {
        let point = position.xz();
        if tile == Tile::Liquid {
            return self.palette.liquid_colour(
                point,
                self.liquid.sample(point),
                self.recipe.has_emissive_liquid(),
            );
        }
        let colour = self.palette.tile_colour(tile, self.palette.sample_variation(point));
        match tile {
            Tile::Rock => {
                colour * (ROCK_BRIGHTNESS + ROCK_BRIGHTNESS_GAIN * position.y / self.recipe.rock.height)
            }
            _ => colour,
        }
    }
}

/// A 2D triangle mesh, in tiles.
#[derive(Default)]
struct FootprintMesh {
    points: Vec<Vec2>,
    triangles: Vec<[u32; 3]>,
}

/// A 3D triangle mesh, in tiles.
struct Extrusion {
    positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
}

impl FootprintMesh {
    /// Triangulates the inside of `samples` by marching squares.
    fn new(samples: &ContourSamples) -> Self {
        let mut mesh = Self::default();
        // A crossing's key is its inside and its outside sample. A corner's key is its sample, twice.
        let mut vertex_indices = FxHashMap::default();
        for square in iter_rectangle(IVec2::ZERO, samples.values.size() - 2) {
            let corners = [IVec2::ZERO, IVec2::Y, IVec2::ONE, IVec2::X].map(|corner| square + corner);
            let is_inside = corners.map(|corner| samples.is_inside(corner));
            let mut boundary: Vec<u32> = Vec::new();
            for index in (0..4).filter(|&index| is_inside[index]) {
                let adjacent = [3, 0, 1].map(|offset| (index + offset) % 4);
                for other_index in adjacent.into_iter().filter(|&other| other == index || !is_inside[other]) {
                    let key @ [corner, other] = [corners[index], corners[other_index]];
                    boundary.push(*vertex_indices.entry(key).or_insert_with(|| {
                        let point = if corner == other {
                            samples.position(corner)
                        } else {
                            samples.find_crossing(corner, other)
                        };
                        mesh.points.push(point);
                        mesh.points.len() as u32 - 1
                    }));
                }
            }
            // A saddle becomes two separate triangles, to match the 4-connected outlines.
            let is_saddle =
                is_inside[0] == is_inside[2] && is_inside[1] == is_inside[3] && is_inside[0] != is_inside[1];
            for polygon in boundary.chunks(if is_saddle { 3 } else { 5 }) {
                mesh.triangles.extend(polygon[1..].windows(2).map(|pair| [polygon[0], pair[0], pair[1]]));
            }
        }
        mesh
    }

    /// The half-edges that have no opposite.
    fn find_boundary_edges(&self) -> Vec<[u32; 2]> {
        let half_edges = self.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        let edge_set: FxHashSet<[u32; 2]> = half_edges.clone().collect();
        half_edges.filter(|&[start, end]| !edge_set.contains(&[end, start])).collect()
    }

    /// Raises each point to `height_at`. Every tile but liquid gets side walls, and rock also gets a bottom cap.
    fn extrude(&self, tile: Tile, height_at: impl Fn(Vec2) -> f32) -> Extrusion {
        let mut positions: Vec<Vec3> =
            self.points.iter().map(|&point| Vec3::new(point.x, height_at(point), point.y)).collect();
        let mut triangles = self.triangles.clone();
        let mut base_indices = vec![None; positions.len()];
        let mut get_base_vertex = |top_index: u32, positions: &mut Vec<Vec3>| {
            *base_indices[top_index as usize].get_or_insert_with(|| {
                positions.push(positions[top_index as usize].with_y(BASE_HEIGHT));
                positions.len() as u32 - 1
            })
        };
        if tile != Tile::Liquid {
            for [start, end] in self.find_boundary_edges() {
                let [base_start, base_end] = [start, end].map(|index| get_base_vertex(index, &mut positions));
                triangles.extend([[start, base_start, base_end], [start, base_end, end]]);
            }
        }
        let mut normals = vec![Vec3::ZERO; positions.len()];
        for triangle in &triangles {
            let [a, b, c] = triangle.map(|index| positions[index as usize]);
            let normal = (b - a).cross(c - a).normalize_or_zero();
            for &index in triangle {
                normals[index as usize] += normal;
            }
        }
        if tile == Tile::Rock {
            for &[a, b, c] in &self.triangles {
                triangles.push([a, c, b].map(|index| get_base_vertex(index, &mut positions)));
            }
        }
        normals.resize(positions.len(), Vec3::NEG_Y);
        let normals = normals.into_iter().map(|normal| normal.normalize_or(Vec3::Y)).collect();
        Extrusion { positions, normals, triangles }
    }
}
