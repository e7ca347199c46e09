//! A cavern's layout: the entrance, the arena, the route between them, and the space that the packs need.
//!
//! It is computed in route coordinates, where x points from the entrance towards the arena and y is perpendicular. The
//! route stays in front of the arena, so nothing that is carved from it can breach the arena's wall. Lengths are in tiles.

use glam::{IVec2, Vec2};

use crate::{
    Error, Result,
    math::{
        noise::{mix, smooth_max, smooth_min, smooth_step},
        random::Random,
        streams,
    },
    tiles::{
        Arena, CavernRecipe,
        grid::{iter_rectangle, rasterise_line},
        noise::Perlin2d,
    },
};

/// The minimum distance from the route and the packs to the map's edge.
const EDGE_MARGIN: i32 = 6;
/// The length of the straight approach from the end of the meander to the arena's wall.
const APPROACH_LENGTH: i32 = 4;
/// The gate marker is this far outside the arena's radius, in the middle of the wall.
const GATE_OFFSET: i32 = 2;

/// The turns keep this fraction of the floor's radius from the edge margin.
const TURN_MARGIN_RATIO: f32 = 0.45;
/// The range of the random term in the swing count.
const SWING_COUNT_JITTER: [f32; 2] = [-0.5, 1.5];
/// The jitter of a turn's x, as a fraction of the distance between turns.
const TURN_JITTER: f32 = 0.18;
/// The minimum sideways offset of an endpoint and of an interior turn, as fractions of the amplitude.
const MIN_ENDPOINT_OFFSET: f32 = 0.3;
const MIN_TURN_OFFSET: f32 = 0.7;
const SAMPLE_SPACING: f32 = 2.0;
/// The period of the bend noise, as a multiple of its amplitude.
const BEND_PERIOD_RATIO: f32 = 2.4;
/// The distance from each endpoint over which the bends fade in.
const BEND_FADE_DISTANCE: f32 = 14.0;
/// The blend width of the smooth clamp to the route's bounds, and the minimum that keeps it positive.
const CLAMP_BLEND_WIDTH: f32 = 8.0;
const MIN_CLAMP_BLEND_WIDTH: f32 = 0.01;

/// The transform from route coordinates to map coordinates.
#[derive(Clone, Copy)]
struct RouteFrame {
    origin: IVec2,
    x_axis: IVec2,
    y_axis: IVec2,
}

impl RouteFrame {
    fn to_map(self, point: IVec2) -> IVec2 {
        self.origin + self.x_axis * point.x + self.y_axis * point.y
    }
}

pub(super) struct CavernLayout {
    pub size: IVec2,
    pub arena: Arena,
    /// A 4-connected path from the entrance to the arena's centre.
    pub route: Vec<IVec2>,
    /// The tiles of the gate and its approach.
    pub gateway: Vec<IVec2>,
    frame: RouteFrame,
    /// The map's size in route coordinates.
    extent: IVec2,
}

impl CavernRecipe {
    /// Fails if the map is too small for the arena and the packs. The result does not depend on the seed.
    pub(in crate::tiles) fn check_constraints(&self) -> Result<()> {
        let size = self.size();
        let arena_margin = self.arena_margin();
        let min_extent =
            IVec2::new(2 * arena_margin + APPROACH_LENGTH + 2 * EDGE_MARGIN, 2 * arena_margin + 1);
        let mut extent = self.transpose_if_vertical(size).max(min_extent);
        while self.compute_pack_lattice_size(extent).element_product() < self.packs.count as i32 {
            extent += if extent.x <= extent.y { IVec2::X } else { IVec2::Y };
        }
        let required = self.transpose_if_vertical(extent);
        if required == size {
            return Ok(());
        }
        Err(Error::NoRoom(format!(
            "an arena of radius {} and {} packs {} tiles apart need a `width` of {} and a `height` of {}, and \
             this map is {} × {}; enlarge it, or lower `arena.radius`, `packs.count` or `packs.spacing`",
            self.arena.radius, self.packs.count, self.packs.spacing, required.x, required.y, size.x, size.y
        )))
    }

    /// Converts a size between map and route coordinates, in either direction.
    fn transpose_if_vertical(&self, size: IVec2) -> IVec2 {
        if self.style.base_parameters().is_vertical { IVec2::new(size.y, size.x) } else { size }
    }

    /// The minimum distance from the arena's centre to the map's edge.
    fn arena_margin(&self) -> i32 {
        self.arena.radius as i32 + Arena::WALL_THICKNESS + 1
    }

    fn compute_meander_end_x(&self, extent: IVec2) -> i32 {
        extent.x - 2 * self.arena_margin() - APPROACH_LENGTH
    }

    /// The number of packs that fit along each axis, on a square lattice that starts one spacing after the entrance.
    fn compute_pack_lattice_size(&self, extent: IVec2) -> IVec2 {
        let available =
            IVec2::new(self.compute_meander_end_x(extent) - EDGE_MARGIN, extent.y - 1 - 2 * EDGE_MARGIN);
        available.max(IVec2::ZERO) / self.packs.spacing as i32 + IVec2::Y
    }
}

impl CavernLayout {
    pub fn new(recipe: &CavernRecipe) -> Self {
        let size = recipe.size();
        let extent = recipe.transpose_if_vertical(size);
        let mut rng = Random::new(recipe.seed, streams::ROUTE);
        let is_mirrored = rng.sample_bernoulli(0.5);
        let frame = if recipe.style.base_parameters().is_vertical {
            RouteFrame { origin: IVec2::new(0, size.y - 1), x_axis: IVec2::NEG_Y, y_axis: IVec2::X }
        } else if is_mirrored {
            RouteFrame { origin: IVec2::new(size.x - 1, 0), x_axis: IVec2::NEG_X, y_axis: IVec2::Y }
        } else {
            RouteFrame { origin: IVec2::ZERO, x_axis: IVec2::X, y_axis: IVec2::Y }
        };
        let mut points = generate_meander(recipe, extent, &mut rng);
        let meander_end = points[points.len() - 1];
        let centre = meander_end.with_x(extent.x - 1 - recipe.arena_margin());
        points.push(centre);
        let segments = points.windows(2).flat_map(|pair| rasterise_line(pair[0], pair[1]).skip(1));
        let route = std::iter::once(points[0]).chain(segments).map(|point| frame.to_map(point)).collect();
        let gate_width = recipe.arena.gate as i32;
        let gateway = iter_rectangle(
            meander_end - IVec2::Y * (gate_width / 2),
            centre + IVec2::Y * ((gate_width - 1) / 2),
        )
        .map(|point| frame.to_map(point))
        .collect();
        let radius = recipe.arena.radius as i32;
        let arena = Arena {
            centre: frame.to_map(centre),
            // The extra half tile avoids a single-tile tip on each axis.
            radius: radius as f32 + 0.5,
            gate: frame.to_map(centre - IVec2::X * (radius + GATE_OFFSET)),
        };
        Self { size, arena, route, gateway, frame, extent }
    }

    pub fn entrance(&self) -> IVec2 {
        self.route[0]
    }

    /// Whether the route x of `cell` is at most that of the meander's end.
    pub fn is_before_arena(&self, recipe: &CavernRecipe, cell: IVec2) -> bool {
        (cell - self.frame.origin).dot(self.frame.x_axis) <= recipe.compute_meander_end_x(self.extent)
    }

    /// At least `packs.count` tiles that are `packs.spacing` apart.
    pub fn iter_pack_lattice(&self, recipe: &CavernRecipe) -> impl Iterator<Item = IVec2> {
        let spacing = recipe.packs.spacing as i32;
        iter_rectangle(IVec2::X, recipe.compute_pack_lattice_size(self.extent) - IVec2::Y)
            .map(move |point| self.frame.to_map(EDGE_MARGIN + point * spacing))
    }
}

/// The route from the entrance to the arena's approach, in route coordinates: smoothstep curves between turns,
/// displaced by noise.
fn generate_meander(recipe: &CavernRecipe, extent: IVec2, rng: &mut Random) -> Vec<IVec2> {
    let bend_amplitude = recipe.style.base_parameters().bend_amplitude;
    let min = IVec2::splat(EDGE_MARGIN);
    let max = IVec2::new(recipe.compute_meander_end_x(extent), extent.y - 1 - EDGE_MARGIN);
    let turns = generate_turns(recipe, extent, rng);
    let [first, last] = [turns[0], turns[turns.len() - 1]];
    let bend_noise = Perlin2d::new(rng.next_u32(), BEND_PERIOD_RATIO * bend_amplitude);
    let mut points = Vec::new();
    for &[start, end] in turns.array_windows() {
        let sample_count = (start.distance(end) / SAMPLE_SPACING) as i32 + 1;
        for index in 0..sample_count {
            let t = index as f32 / sample_count as f32;
            let point = Vec2::new(mix(start.x, end.x, t), mix(start.y, end.y, smooth_step(0.0, 1.0, t)));
            let bend_weight =
                smooth_step(0.0, BEND_FADE_DISTANCE, point.distance(first).min(point.distance(last)));
            let displaced =
                point + bend_noise.sample_vector(point) * bend_amplitude * recipe.route.wander * bend_weight;
            // A hard clamp would make the route run straight along its bounds.
            let blend_width = CLAMP_BLEND_WIDTH * bend_weight + MIN_CLAMP_BLEND_WIDTH;
            let clamped = [0, 1].map(|axis| {
                smooth_min(
                    smooth_max(displaced[axis], min[axis] as f32, blend_width),
                    max[axis] as f32,
                    blend_width,
                )
            });
            points.push(Vec2::from(clamped).as_ivec2().clamp(min, max));
        }
    }
    points.push(IVec2::new(max.x, last.y as i32));
    points
}

/// The meander's endpoints and turning points, on alternating sides of the map's centre line.
fn generate_turns(recipe: &CavernRecipe, extent: IVec2, rng: &mut Random) -> Vec<Vec2> {
    let style = recipe.style.base_parameters();
    let length = (recipe.compute_meander_end_x(extent) - EDGE_MARGIN) as f32;
    let centre_y = extent.y as f32 / 2.0;
    let amplitude = (centre_y - EDGE_MARGIN as f32 - TURN_MARGIN_RATIO * style.floor_radius).max(0.0)
        * recipe.route.swing;
    let count_jitter = rng.sample_range(SWING_COUNT_JITTER[0], SWING_COUNT_JITTER[1]);
    let swing_count = (length / (style.pitch * recipe.route.pitch) + count_jitter).max(1.0) as usize;
    let mut side = rng.sample_sign();
    let mut turns = Vec::with_capacity(swing_count + 1);
    for index in 0..=swing_count {
        let is_endpoint = index == 0 || index == swing_count;
        let progress = (index as f32 + if is_endpoint { 0.0 } else { rng.sample_symmetric(TURN_JITTER) })
            / swing_count as f32;
        side = -side;
        let offset = rng.sample_range(if is_endpoint { MIN_ENDPOINT_OFFSET } else { MIN_TURN_OFFSET }, 1.0);
        turns.push(Vec2::new(EDGE_MARGIN as f32 + progress * length, centre_y + side * amplitude * offset));
    }
    // The arena is aligned with the last point, and must fit in the map.
    let arena_margin = recipe.arena_margin();
    let last = &mut turns[swing_count];
    last.y = last.y.floor().clamp(arena_margin as f32, (extent.y - 1 - arena_margin) as f32);
    turns
}
