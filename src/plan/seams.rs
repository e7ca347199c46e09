//! The seams between the regions of an endless cave. One passage crosses each side of a region.
//!
//! Its line and its sizes depend only on the seed and the side, so both regions can compute it. Near the side each
//! region cuts only that passage, so the two agree bit for bit without planning each other.

use glam::{IVec3, Vec3};

use super::{
    conduit::Conduit,
    geology::Geology,
    network::PassageNetwork,
    seam_line::{SeamLine, compute_min_incline_radius},
    types::{BOX_MARGIN, STATION_SPACING},
};
use crate::{
    Error, Recipe, Result,
    field::{
        BRICK_SIZE, VoxelGrid,
        sdf::shape::{CrossSection, Sweep},
    },
    math::{
        iterate_lattice,
        random::{Random, derive_stream_seed, hash_to_unit, sample_value_noise},
        streams,
    },
    recipe::{Boundary, EntrancePin, Genesis, PassagePin},
};

/// The size limits of a seam's passage, in metres.
const MIN_HALF_WIDTH: f32 = 0.85;
const MIN_HALF_HEIGHT: f32 = 1.15;
const MAX_SEAM_HALF_SIZE: f32 = 1.6;
/// The amplitude of the noise on those sizes in metres, and its length scale in legs.
const SIZE_NOISE: f32 = 0.35;
const SIZE_NOISE_SCALE: f32 = 3.0;
/// The depth of its flat floor, in metres.
const FLOOR_DEPTH: f32 = 0.9;
/// The range of the rounding of its edges.
const BLUNTNESS: [f32; 2] = [0.45, 0.8];
/// The probability that a level seam and an incline have a stream, and the range of its discharge as a fraction of the
/// recharge. Within a region, too, most level passages are dry.
const STREAM_PROBABILITIES: [f32; 2] = [0.4, 0.75];
const STREAM_FLOW_FRACTION: [f32; 2] = [0.05, 0.4];
/// The fraction of the available part of a side over which seams are distributed.
const PLACEMENT_FRACTION: f32 = 0.9;
/// The distance from an incline to the four sides, if the region is large enough, in metres. It clears their seams.
const PREFERRED_INCLINE_MARGIN: f32 = 8.0;
/// The space that an incline needs beyond its minimum radius, in metres.
const INCLINE_SLACK: f32 = 0.3;
/// The maximum overlap of two regions, in metres. A region's other shapes need the space beyond it to fade in.
const MAX_HALO_DEPTH: f32 = 3.0;
/// The stencil radius of the passes other than retreat, in voxels: one for erosion and two for meshing.
const STENCIL_RADIUS: i32 = 3;
/// The index of the downstream seam, which is the region's main spring.
const SPRING_SEAM: usize = 1;

/// Positions are relative to `cell`, and so are equal in both regions.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Seam {
    /// Where the centre line crosses the side.
    pub cell: IVec3,
    /// The position of `cell`, in metres from the centre of the region.
    pub origin: Vec3,
    pub outward: IVec3,
    /// The normal of the side that points downstream.
    normal: IVec3,
    /// The downstream direction of the passage, and its section, where its floor crosses the side.
    pub flow: Vec3,
    pub section: CrossSection,
    /// The legs of the passage, from upstream to downstream. Half of them are in each region.
    pub sweeps: Vec<Sweep>,
    /// As [`SeamLine::approaches`].
    approaches: [Vec<Vec3>; 2],
    /// Equal in both regions.
    pub seed: u32,
}

impl Seam {
    /// The seam on the side with normal `outward` of the region that is `region_offset` from the recipe's.
    fn new(recipe: &Recipe, grid: &VoxelGrid, region_offset: IVec3, flow: IVec3, outward: IVec3) -> Self {
        let axis = flow.abs().max_position();
        let lower_region = IVec3::from(recipe.region) + region_offset + outward.min(IVec3::ZERO);
        let side_key = [lower_region.x, lower_region.y, lower_region.z, axis as i32];
        let seed = hash_to_unit(derive_stream_seed(recipe.seed, streams::SEAMS), &side_key).to_bits();
        let mut random = Random::new(seed, streams::SEAM);
        let (line, crossing) = place_line(recipe, grid, flow, &mut random);
        let half_cells = grid.without_halo().max_cell;
        let mut cell = (crossing / grid.voxel_size).as_ivec3();
        cell[axis] = outward[axis] * half_cells[axis];

        let mean_sizes =
            [MIN_HALF_WIDTH, MIN_HALF_HEIGHT].map(|min| (min, random.sample_range(min, MAX_SEAM_HALF_SIZE)));
        let compute_section = |index: usize| {
            let [half_width, half_height] = [0, 1].map(|axis| {
                let (min, mean) = mean_sizes[axis];
                let noise = sample_value_noise(seed ^ axis as u32, index as f32 / SIZE_NOISE_SCALE);
                (mean + SIZE_NOISE * noise).clamp(min, MAX_SEAM_HALF_SIZE)
            });
            CrossSection { floor: FLOOR_DEPTH, ..CrossSection::rounded(half_width, half_height) }
        };
        let bluntness = random.sample_range(BLUNTNESS[0], BLUNTNESS[1]);
        let sweeps: Vec<Sweep> = (line.points.array_windows().enumerate())
            .map(|(leg, &ends)| Sweep { bluntness, ..Sweep::new(ends, [leg, leg + 1].map(compute_section)) })
            .collect();
        let compute_floor_distance = |sweep: &&Sweep| {
            (sweep.ends[0].midpoint(sweep.ends[1]) - Vec3::Y * FLOOR_DEPTH)[axis].abs().to_bits()
        };
        let crossing_leg = *sweeps.iter().min_by_key(compute_floor_distance).unwrap_or(&sweeps[0]);
        cell += 2 * half_cells * region_offset;
        Self {
            cell,
            origin: grid.cell_to_position(cell),
            outward,
            normal: flow,
            flow: (crossing_leg.ends[1] - crossing_leg.ends[0]).normalize(),
            section: crossing_leg.sections[0],
            sweeps,
            approaches: line.approaches,
            seed,
        }
    }

    /// Whether the water leaves the region here. The region then has the first half of `sweeps`.
    pub fn is_spring(&self) -> bool {
        self.normal == self.outward
    }

    /// The discharge of the passage's stream, in m³/s. `None` if it is dry.
    pub fn compute_stream_discharge(&self, recipe: &Recipe) -> Option<f32> {
        let mut random = Random::new(self.seed, streams::WATER);
        let probability = STREAM_PROBABILITIES[usize::from(self.normal.y != 0)];
        (random.sample_bernoulli(probability) && recipe.genesis != Genesis::Hypogene).then(|| {
            recipe.hydrology.recharge * random.sample_range(STREAM_FLOW_FRACTION[0], STREAM_FLOW_FRACTION[1])
        })
    }

    pub fn to_conduit(&self, recipe: &Recipe) -> Conduit {
        Conduit {
            sweeps: self.sweeps.clone(),
            origin: self.cell,
            seed: self.seed,
            has_stream: self.compute_stream_discharge(recipe).is_some(),
            side_axis: Some(self.normal.abs().max_position()),
        }
    }

    /// The passage, in metres from the centre of the region.
    pub fn build_sweeps(&self) -> impl Iterator<Item = Sweep> {
        let origin = self.origin;
        self.sweeps.iter().map(move |sweep| Sweep { ends: sweep.ends.map(|end| end + origin), ..*sweep })
    }

    /// The entrance whose station is this region's end of the passage, and the approach to that station.
    fn create_pins(&self, recipe: &Recipe, is_main_spring: bool) -> (EntrancePin, PassagePin) {
        let half_size = recipe.region_size() / 2.0;
        let (end, approach) = match self.is_spring() {
            true => (self.sweeps[0].ends[0], &self.approaches[0]),
            false => (self.sweeps[self.sweeps.len() - 1].ends[1], &self.approaches[1]),
        };
        let clamp_inside =
            |offset: Vec3| (self.origin + offset).clamp(BOX_MARGIN - half_size, half_size - BOX_MARGIN);
        let position = Vec3::select(
            self.outward.cmpeq(IVec3::ZERO),
            clamp_inside(end),
            self.outward.as_vec3() * half_size,
        );
        let mut points = vec![position.to_array()];
        points.extend(approach.iter().map(|&offset| clamp_inside(offset).to_array()));
        if self.is_spring() {
            points.reverse();
        }
        (
            EntrancePin { position: position.into(), spring: is_main_spring, ..EntrancePin::default() },
            PassagePin { points, ..PassagePin::default() },
        )
    }
}

/// The line of a seam, and its offset from the centre of its side in metres.
fn place_line(recipe: &Recipe, grid: &VoxelGrid, flow: IVec3, random: &mut Random) -> (SeamLine, Vec3) {
    let half_size = grid.meshed_bounds()[1];
    let half_extent = (half_size - compute_side_clearance(grid)).max(Vec3::ZERO);
    let fractions = Vec3::ONE.map(|limit| random.sample_symmetric(PLACEMENT_FRACTION * limit));
    if flow.y == 0 {
        let crossing = fractions * (half_size - compute_min_half_width(grid)).clamp(Vec3::ZERO, half_extent);
        return (
            SeamLine::new_level(flow.as_vec3(), [-half_extent - crossing, half_extent - crossing], random),
            crossing,
        );
    }
    let min_half_extent = Vec3::splat(compute_min_incline_radius(&recipe.walker) + INCLINE_SLACK);
    let half_extent = (half_size - PREFERRED_INCLINE_MARGIN).max(min_half_extent).min(half_extent);
    let line = SeamLine::new_incline(&recipe.walker, 2.0 * half_extent, random);
    let [min, max] = line.compute_bounds();
    (line, fractions * (half_extent - (max - min) / 2.0).max(Vec3::ZERO) - min.midpoint(max))
}

/// The distance from a seam's centre line to every side but its own, in metres. The passage changes no sample in their
/// halos, even after its crossing is rounded to a cell.
fn compute_side_clearance(grid: &VoxelGrid) -> f32 {
    (MAX_SEAM_HALF_SIZE + grid.band_width() + (grid.halo + 1) as f32 * grid.voxel_size).max(BOX_MARGIN)
}

/// Half the minimum horizontal size of a region, in metres: a seam's passage, and the halo and the bricks around it.
fn compute_min_half_width(grid: &VoxelGrid) -> f32 {
    let brick_size = BRICK_SIZE as f32 * grid.voxel_size;
    (1.0 + std::f32::consts::SQRT_2) * brick_size + compute_min_half_height(grid)
}

fn compute_min_half_height(grid: &VoxelGrid) -> f32 {
    MAX_SEAM_HALF_SIZE + grid.band_width() + grid.halo as f32 * grid.voxel_size
}

/// The distances within which both regions need the same flow frames, in metres: from the side, and from the midpoint of
/// the nearest leg of a seam.
pub(crate) fn compute_shared_extent(grid: &VoxelGrid) -> [f32; 2] {
    // Frames are interpolated from the corners of a brick.
    let brick_size = BRICK_SIZE as f32 * grid.voxel_size;
    [
        grid.halo as f32 * grid.voxel_size + brick_size,
        MAX_SEAM_HALF_SIZE + grid.band_width() + 3f32.sqrt() * brick_size + STATION_SPACING / 2.0,
    ]
}

/// The grid of the recipe's region, including the halo that it shares with its neighbours.
pub(crate) fn create_region_grid(recipe: &Recipe) -> VoxelGrid {
    let cells = recipe.region_size_in_voxels();
    let halo = recipe.retreat.iterations as i32 + STENCIL_RADIUS;
    let origin = IVec3::from(recipe.region) * cells;
    VoxelGrid {
        voxel_size: recipe.voxel_size,
        min_cell: -cells / 2 - halo,
        max_cell: cells / 2 + halo,
        origin,
        halo,
    }
}

/// The direction of the flow along each axis, starting with that of the drainage.
fn list_flow_directions(recipe: &Recipe) -> [IVec3; 3] {
    let downstream = Geology::new(recipe).drainage.as_ivec3();
    [downstream, downstream.cross(IVec3::Y), IVec3::NEG_Y]
}

/// The six seams of a region, starting with the upstream and downstream ones. Empty unless the cave is endless.
pub(super) fn create_seams(recipe: &Recipe) -> Result<Vec<Seam>> {
    if recipe.boundary != Boundary::Endless {
        return Ok(Vec::new());
    }
    let grid = create_region_grid(recipe);
    let halo_depth = grid.halo as f32 * grid.voxel_size;
    if halo_depth > MAX_HALO_DEPTH {
        let max_voxel_size = (100.0 * MAX_HALO_DEPTH / grid.halo as f32).floor() / 100.0;
        let allowed = format!(
            "at most {max_voxel_size} m in an endless cave with {} `retreat.iterations`",
            recipe.retreat.iterations
        );
        return Err(Error::invalid_value("voxel_size", recipe.voxel_size, allowed));
    }
    let incline_half_width =
        compute_side_clearance(&grid) + compute_min_incline_radius(&recipe.walker) + INCLINE_SLACK;
    let min_half_size = Vec3::splat(compute_min_half_width(&grid).max(incline_half_width))
        .with_y(compute_min_half_height(&grid));
    if grid.meshed_bounds()[1].cmplt(min_half_size).any() {
        let min_size = (2.0 * min_half_size + BRICK_SIZE as f32 * grid.voxel_size / 2.0).ceil();
        let allowed = format!(
            "at least {min_size} m in an endless cave with a `voxel_size` of {} m and a `walker.slope` of {}",
            grid.voxel_size, recipe.walker.slope
        );
        return Err(Error::invalid_value("size", Vec3::from(recipe.size), allowed));
    }
    Ok(list_flow_directions(recipe)
        .into_iter()
        .flat_map(|flow| [-flow, flow].map(|outward| Seam::new(recipe, &grid, IVec3::ZERO, flow, outward)))
        .collect())
}

/// The seams of the recipe's region and of the 26 around it, in an order that does not depend on the region.
pub(super) fn create_nearby_seams(recipe: &Recipe) -> Vec<Seam> {
    let grid = create_region_grid(recipe);
    let mut seams = Vec::new();
    for flow in list_flow_directions(recipe) {
        let outward = flow.abs();
        let region_offsets = iterate_lattice(IVec3::NEG_ONE - outward, IVec3::ONE);
        seams.extend(region_offsets.map(|offset| Seam::new(recipe, &grid, offset, flow, outward)));
    }
    seams
}

/// The recipe that lays out one region: it has a per-region seed, and an entrance and a passage pinned at each seam.
pub(crate) fn create_region_recipe(recipe: &Recipe, seams: &[Seam]) -> Recipe {
    let mut region_recipe = recipe.clone();
    if !seams.is_empty() {
        region_recipe.seed =
            (f64::from(hash_to_unit(recipe.seed, &recipe.region)) * f64::from(u32::MAX)) as u32;
        region_recipe.size = recipe.region_size().into();
        (region_recipe.pins.entrances, region_recipe.pins.passages) = seams
            .iter()
            .enumerate()
            .map(|(index, seam)| seam.create_pins(recipe, index == SPRING_SEAM))
            .unzip();
    }
    region_recipe
}

/// Makes a spring of every portal whose seam flows into the neighbouring region.
pub(super) fn add_seam_springs(seams: &[Seam], network: &mut PassageNetwork) {
    for portal in &mut network.portals {
        if !portal.is_spring
            && seams.iter().any(|seam| seam.outward.as_vec3() == portal.outward && seam.is_spring())
        {
            portal.is_spring = true;
            network.springs.push(portal.station);
            network.inlets.retain(|&(station, _)| station != portal.station);
        }
    }
}
