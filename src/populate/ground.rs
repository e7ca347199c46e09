//! A walkable area as a point set with radius queries.

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use rustc_hash::FxHashMap;

use crate::{Error, Result, math::random::angle_to_direction};

/// The maximum magnitude of a site's coordinates.
const MAX_COORDINATE: f32 = 1e6;
/// The minimum gap and cylinder width.
const MIN_LENGTH: f32 = 0.01;

/// A position where a monster can stand, and that the player can reach.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Site {
    /// In a cave, metres. On a tile map, the centre of a tile in x and y, with z = 0.
    pub position: Vec3,
    /// The walking distance from the entrance. The site with the minimum is the entrance.
    pub distance: f32,
    /// From 0 in a passage to 1 in a chamber.
    pub openness: f32,
    /// Whether the site has enough clearance to be a pack's spot. Members can stand on any site.
    pub is_roomy: bool,
}

/// The plane in which a ground extends.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Plane {
    /// A tile map.
    #[default]
    Xy,
    /// A tile map whose x wraps from this width to 0.
    Cylinder(f32),
    /// A 3D floor with y up. It may have several storeys.
    Xz,
}

impl Plane {
    fn project(self, point: Vec3) -> Vec2 {
        if self == Self::Xz { point.xz() } else { point.xy() }
    }

    /// The unit vector in the plane at `angle` radians.
    pub(super) fn compute_direction(self, angle: f32) -> Vec3 {
        let horizontal = angle_to_direction(angle);
        if self == Self::Xz { horizontal } else { horizontal.xzy() }
    }

    /// The periodic image of `point` that is nearest to `anchor`.
    pub(super) fn find_nearest_image(self, point: Vec3, anchor: Vec3) -> Vec3 {
        match self {
            Self::Cylinder(width) => point + Vec3::X * width * ((anchor.x - point.x) / width).round(),
            _ => point,
        }
    }
}

/// Every [`Site`] of a level. A site is identified by its index.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ground {
    sites: Vec<Site>,
    plane: Plane,
    gap: f32,
    entrance: Option<usize>,
    /// Fallback pack spots, which the level's generator has kept clear and far enough apart.
    pub(crate) reserved_sites: Vec<usize>,
    /// Sites that are in a given zone at any distance, as indices into the zones, by the bits of their positions.
    fixed_zones: FxHashMap<[u32; 3], usize>,
    grid: SiteGrid,
}

impl Ground {
    /// `gap` is the minimum distance between two monsters. The sites' spacing should be at most about `gap`.
    pub fn new(sites: Vec<Site>, plane: Plane, gap: f32) -> Result<Self> {
        let width = if let Plane::Cylinder(width) = plane { width } else { gap };
        for (key, length) in [("gap", gap), ("width", width)] {
            if !(MIN_LENGTH..=MAX_COORDINATE).contains(&length) {
                return Err(Error::invalid_value(
                    key,
                    length,
                    format!("a number from {MIN_LENGTH} to {MAX_COORDINATE}"),
                ));
            }
        }
        for (index, site) in sites.iter().enumerate() {
            let is_in_bounds = site.position.abs().cmple(Vec3::splat(MAX_COORDINATE)).all();
            if !(is_in_bounds && site.distance.is_finite() && (0.0..=1.0).contains(&site.openness)) {
                let allowed = format!(
                    "within {MAX_COORDINATE} of the origin, with a finite distance and an openness from 0 to 1"
                );
                return Err(Error::invalid_value(&format!("sites[{index}]"), format!("{site:?}"), allowed));
            }
        }
        let entrance = (0..sites.len()).min_by(|&a, &b| sites[a].distance.total_cmp(&sites[b].distance));
        let grid = SiteGrid::new(&sites, plane, 2.0 * gap);
        Ok(Self {
            sites,
            plane,
            gap,
            entrance,
            reserved_sites: Vec::new(),
            fixed_zones: FxHashMap::default(),
            grid,
        })
    }

    /// Makes radius queries allow for a difference in height that is `height_error` less than the sites'.
    pub(crate) fn with_height_error(mut self, height_error: f32) -> Self {
        self.grid.height_error = height_error;
        self
    }

    /// Puts each site for whose position `find_zone` returns an index in that zone.
    pub(crate) fn with_fixed_zones(mut self, find_zone: impl Fn(Vec3) -> Option<usize>) -> Self {
        let zones = self
            .sites
            .iter()
            .filter_map(|site| Some((bytemuck::cast(site.position), find_zone(site.position)?)));
        self.fixed_zones = zones.collect();
        self
    }

    pub(super) fn get_fixed_zone(&self, site: &Site) -> Option<usize> {
        self.fixed_zones.get(&bytemuck::cast::<_, [u32; 3]>(site.position)).copied()
    }

    /// Every site, in the order given to [`Self::new`].
    pub fn sites(&self) -> &[Site] {
        &self.sites
    }

    /// The plane in which the ground extends.
    pub fn plane(&self) -> Plane {
        self.plane
    }

    /// The minimum distance between two monsters.
    pub fn gap(&self) -> f32 {
        self.gap
    }

    /// The index of the site where play starts, or `None` if there are no sites.
    pub fn entrance(&self) -> Option<usize> {
        self.entrance
    }

    /// The Euclidean distance between two points, across the seam if that is shorter.
    pub fn distance_between(&self, from: Vec3, to: Vec3) -> f32 {
        self.plane.find_nearest_image(to, from).distance(from)
    }

    /// The index of the nearest site that satisfies `predicate` and is less than `radius` from `point`.
    pub fn nearest(&self, point: Vec3, radius: f32, predicate: impl Fn(usize) -> bool) -> Option<usize> {
        let mut nearest = None;
        let mut min_distance_squared = f32::INFINITY;
        self.for_each_in_radius(point, radius, |site, distance_squared| {
            if distance_squared < min_distance_squared && predicate(site) {
                nearest = Some(site);
                min_distance_squared = distance_squared;
            }
        });
        nearest
    }

    /// Calls `visit` with the index and squared distance of each site that is less than `radius` from `point`.
    pub(super) fn for_each_in_radius(&self, point: Vec3, radius: f32, mut visit: impl FnMut(usize, f32)) {
        match self.plane {
            _ if self.sites.is_empty() || !(radius > 0.0 && point.is_finite()) => {}
            Plane::Cylinder(width) => {
                let wrapped = self.plane.find_nearest_image(point, Vec3::X * width / 2.0);
                for image in [-width, 0.0, width].map(|shift| wrapped + Vec3::X * shift) {
                    if (-radius..=width + radius).contains(&image.x) {
                        self.grid.query_sphere(self.plane, image, radius, &mut visit);
                    }
                }
            }
            _ => self.grid.query_sphere(self.plane, point, radius, &mut visit),
        }
    }
}

/// A dense uniform grid over the plane, in compressed sparse row form. Unlike a spatial hash, it scans a row of cells
/// as one contiguous slice. Its traversal order breaks ties between equidistant sites.
#[derive(Clone, Debug, Default, PartialEq)]
struct SiteGrid {
    origin: Vec2,
    inverse_cell_size: f32,
    cell_counts: IVec2,
    /// Queries reduce each difference in y by this.
    height_error: f32,
    /// The position and index of each site, sorted by cell.
    entries: Vec<(Vec3, u32)>,
    /// The offset in `entries` of each cell's first site.
    offsets: Vec<u32>,
}

impl SiteGrid {
    fn new(sites: &[Site], plane: Plane, min_cell_size: f32) -> Self {
        let mut min = Vec2::splat(MAX_COORDINATE);
        let mut max = Vec2::splat(-MAX_COORDINATE);
        for point in sites.iter().map(|site| plane.project(site.position)) {
            min = min.min(point);
            max = max.max(point);
        }
        let extent = (max - min).max(Vec2::ZERO);
        let site_count = sites.len().max(1) as f32;
        // Keeps the cell count linear in the site count, for any distribution of sites.
        let cell_size = (extent.element_product() / site_count)
            .sqrt()
            .max(extent.max_element() / site_count)
            .max(min_cell_size);
        let cell_counts = (extent / cell_size).as_ivec2() + 1;
        let grid = Self { origin: min, inverse_cell_size: 1.0 / cell_size, cell_counts, ..Self::default() };

        // Counting sort. The counts are shifted by two, so that the scatter leaves each cell's start at its index.
        let cell_indices: Vec<usize> = sites
            .iter()
            .map(|site| grid.get_cell(plane.project(site.position)))
            .map(|cell| (cell.y * cell_counts.x + cell.x) as usize)
            .collect();
        let mut offsets = vec![0; cell_counts.element_product() as usize + 2];
        for cell_index in &cell_indices {
            offsets[cell_index + 2] += 1;
        }
        for index in 1..offsets.len() {
            offsets[index] += offsets[index - 1];
        }
        let mut entries = vec![(Vec3::ZERO, 0); sites.len()];
        for ((site, cell_index), site_index) in sites.iter().zip(cell_indices).zip(0..) {
            entries[offsets[cell_index + 1] as usize] = (site.position, site_index);
            offsets[cell_index + 1] += 1;
        }
        Self { entries, offsets, ..grid }
    }

    fn get_cell(&self, point: Vec2) -> IVec2 {
        ((point - self.origin) * self.inverse_cell_size).as_ivec2().clamp(IVec2::ZERO, self.cell_counts - 1)
    }

    fn query_sphere(&self, plane: Plane, centre: Vec3, radius: f32, visit: &mut impl FnMut(usize, f32)) {
        let [min, max] = [-radius, radius].map(|offset| self.get_cell(plane.project(centre) + offset));
        for row_start in (min.y..=max.y).map(|row| row * self.cell_counts.x) {
            let [start, end] =
                [min.x, max.x + 1].map(|column| self.offsets[(row_start + column) as usize] as usize);
            for &(position, site) in &self.entries[start..end] {
                let offset = position - centre;
                let distance_squared =
                    offset.with_y((offset.y.abs() - self.height_error).max(0.0)).length_squared();
                if distance_squared < radius * radius {
                    visit(site as usize, distance_squared);
                }
            }
        }
    }
}
