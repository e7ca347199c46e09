//! Finds the pairs of triangles that intersect.
//!
//! The broad phase splits the bounding boxes recursively in space, and finds the overlaps in each leaf with bitsets. It
//! stores no tree, and skips any region without a modified triangle, so a test after a local change is cheap. A
//! separating plane in `f32` then rejects nearly every pair, and the rest are tested in `f64`.

use glam::{DVec3, Vec3A, Vec4};

use super::vec3x4::{Vec3x4, sqrt_lanes};

/// The length of a bitset, in words and in triangles. A region with no more triangles than that is not split.
const WORD_COUNT: usize = 8;
const BLOCK_LENGTH: usize = 64 * WORD_COUNT;
/// How many slabs a leaf has along each axis.
const SLAB_COUNT: usize = 128;
/// A split must leave at most this fraction of a region's triangles on each side.
const MAX_SPLIT_FRACTION: f32 = 0.9;
/// A triangle that crosses a plane of another by less than this fraction of that one's size only touches the plane.
const CONTACT_TOLERANCE: f32 = 1e-6;
/// A region with fewer triangles is searched on one thread.
const MIN_PARALLEL_LENGTH: usize = 4096;

/// A triangle with its axis-aligned bounds.
#[derive(Clone, Copy)]
pub(super) struct BoundedTriangle {
    min: Vec3A,
    max: Vec3A,
    corners: [Vec3A; 3],
    pub index: u32,
    /// A pair is tested only if this is true for one of its triangles.
    pub is_modified: bool,
}

impl BoundedTriangle {
    #[inline]
    pub fn new(index: u32, corners @ [a, b, c]: [Vec3A; 3], is_modified: bool) -> Self {
        Self { min: a.min(b).min(c), max: a.max(b).max(c), corners, index, is_modified }
    }
}

/// The indices of each pair of `triangles` that intersect and are not both unmodified, in ascending order.
pub(super) fn find_intersections(triangles: &[BoundedTriangle]) -> Vec<[u32; 2]> {
    let mut pairs = search_region(triangles.iter().collect(), [Vec3A::MIN, Vec3A::MAX]);
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}

/// Keeps the `items` that satisfy `predicate`, without a branch on it.
#[inline(always)]
pub(super) fn retain_unpredictable<T: Copy>(items: &mut Vec<T>, predicate: impl Fn(T) -> bool) {
    let mut length = 0;
    let slice = items.as_mut_slice();
    for index in 0..slice.len() {
        let item = slice[index];
        slice[length] = item;
        length += usize::from(predicate(item));
    }
    items.truncate(length);
}

/// Finds at least the pairs whose bounds overlap inside `region`.
fn search_region(triangles: Vec<&BoundedTriangle>, region: [Vec3A; 2]) -> Vec<[u32; 2]> {
    if triangles.len() <= BLOCK_LENGTH || !triangles.iter().any(|triangle| triangle.is_modified) {
        return search_leaf(triangles, region);
    }
    let (axis, split) = choose_split(&triangles);
    let (mut lower, mut upper) = (triangles.clone(), triangles.clone());
    let (mut lower_count, mut upper_count) = (0, 0);
    for &triangle in &triangles {
        (lower[lower_count], upper[upper_count]) = (triangle, triangle);
        lower_count += usize::from(triangle.min[axis] < split);
        upper_count += usize::from(triangle.max[axis] >= split);
    }
    if lower_count.max(upper_count) as f32 > MAX_SPLIT_FRACTION * triangles.len() as f32 {
        return search_leaf(triangles, region);
    }
    lower.truncate(lower_count);
    upper.truncate(upper_count);
    let [min, max] = region;
    let (mut lower_max, mut upper_min) = (max, min);
    (lower_max[axis], upper_min[axis]) = (split.min(max[axis]), split.max(min[axis]));
    let search_lower = || search_region(lower, [min, lower_max]);
    let search_upper = || search_region(upper, [upper_min, max]);
    let (mut pairs, upper_pairs) = if triangles.len() < MIN_PARALLEL_LENGTH {
        (search_lower(), search_upper())
    } else {
        rayon::join(search_lower, search_upper)
    };
    pairs.extend(upper_pairs);
    pairs
}

/// The longest axis of the triangles' centres, and their median along it, both estimated from an evenly spaced sample.
fn choose_split(triangles: &[&BoundedTriangle]) -> (usize, f32) {
    const SAMPLE_COUNT: usize = 31;
    let mut centres: [Vec3A; SAMPLE_COUNT] = std::array::from_fn(|index| {
        let triangle = triangles[index * triangles.len() / SAMPLE_COUNT];
        triangle.min.midpoint(triangle.max)
    });
    let extent =
        centres.into_iter().fold(Vec3A::MIN, Vec3A::max) - centres.into_iter().fold(Vec3A::MAX, Vec3A::min);
    let axis = extent.max_position();
    (axis, centres.select_nth_unstable_by(SAMPLE_COUNT / 2, |a, b| a[axis].total_cmp(&b[axis])).1[axis])
}

fn search_leaf(triangles: Vec<&BoundedTriangle>, region: [Vec3A; 2]) -> Vec<[u32; 2]> {
    let (mut sorted, mut unmodified) = (triangles.clone(), triangles);
    retain_unpredictable(&mut sorted, |triangle| triangle.is_modified);
    if sorted.is_empty() {
        return Vec::new();
    }
    let (min, max) = sorted.iter().fold((Vec3A::MAX, Vec3A::MIN), |(min, max), triangle| {
        (min.min(triangle.min), max.max(triangle.max))
    });
    let region @ [min, max] = [min.max(region[0]), max.min(region[1])];
    retain_unpredictable(&mut unmodified, |triangle| {
        !triangle.is_modified & (triangle.min.cmple(max) & triangle.max.cmpge(min)).all()
    });
    let modified_count = sorted.len();
    sorted.extend(unmodified);
    let planes: Vec<BoundingPlanes> =
        sorted.iter().map(|triangle| BoundingPlanes::new(triangle.corners)).collect();
    let mut pairs = find_overlaps(&sorted, modified_count, region);
    let may_intersect =
        |first: u32, second: u32| !planes[first as usize].exclude(&sorted[second as usize].corners);
    retain_unpredictable(&mut pairs, |[first, second]| may_intersect(first, second));
    retain_unpredictable(&mut pairs, |[first, second]| may_intersect(second, first));
    let pairs = pairs.iter().map(|pair| pair.map(|index| sorted[index as usize]));
    pairs
        .filter(|[first, second]| is_pierced_by(first, second) || is_pierced_by(second, first))
        .map(|[first, second]| [first.index.min(second.index), first.index.max(second.index)])
        .collect()
}

/// The index pairs of `triangles` whose bounds share a slab of `region` on every axis. The first of a pair is the
/// lower, and is under `modified_count`.
fn find_overlaps(
    triangles: &[&BoundedTriangle],
    modified_count: usize,
    [min, max]: [Vec3A; 2],
) -> Vec<[u32; 2]> {
    let scale = SLAB_COUNT as f32 / (max - min).max(Vec3A::splat(1e-6));
    let get_slabs = |position: Vec3A| {
        // After adding 2²³, the low bits of a float are its rounded value.
        let slabs = ((position - min) * scale).max(Vec3A::ZERO).min(Vec3A::splat((SLAB_COUNT - 1) as f32));
        let slabs = slabs + (1 << 23) as f32;
        [slabs.x.to_bits() as u8, slabs.y.to_bits() as u8, slabs.z.to_bits() as u8]
    };
    let slabs: Vec<[[u8; 3]; 2]> =
        triangles.iter().map(|triangle| [get_slabs(triangle.min), get_slabs(triangle.max)]).collect();
    let mut pairs = Vec::new();
    for (block, first_index) in slabs.chunks(BLOCK_LENGTH).zip((0..).step_by(BLOCK_LENGTH)) {
        let query_count = modified_count.min(first_index + block.len());
        let words = find_overlap_words(&slabs[..query_count], block, first_index);
        // One loop for all the words, as the number of bits in each is unpredictable.
        let pair_count: u32 = words.iter().map(|word| word.bits.count_ones()).sum();
        let (mut index, mut visited_bits) = (0, 0);
        pairs.extend((0..pair_count).map(|_| {
            let word = &words[index];
            let bits = word.bits & !visited_bits;
            let is_last = bits & bits.wrapping_sub(1) == 0;
            visited_bits =
                std::hint::select_unpredictable(is_last, 0, visited_bits | bits.isolate_lowest_one());
            index += usize::from(is_last);
            [word.query_index, word.first_index | bits.trailing_zeros()]
        }));
    }
    pairs
}

/// Which of 64 consecutive triangles overlap another.
#[derive(Clone, Copy, Default)]
struct OverlapWord {
    query_index: u32,
    first_index: u32,
    bits: u64,
}

/// For each of `queries`, the non-zero words of the set of later triangles in `block` that it overlaps. Both hold
/// minimum and maximum slabs, and `block` starts at triangle `first_index`.
fn find_overlap_words(
    queries: &[[[u8; 3]; 2]],
    block: &[[[u8; 3]; 2]],
    first_index: usize,
) -> Vec<OverlapWord> {
    // For each axis and slab, the triangles that start at or before it, and those that end at or after it.
    let mut starts = [[[0u64; WORD_COUNT]; SLAB_COUNT]; 3];
    let mut ends = starts;
    for (index, [min, max]) in block.iter().enumerate() {
        for axis in 0..3 {
            starts[axis][usize::from(min[axis]) % SLAB_COUNT][index / 64 % WORD_COUNT] |= 1 << (index % 64);
            ends[axis][usize::from(max[axis]) % SLAB_COUNT][index / 64 % WORD_COUNT] |= 1 << (index % 64);
        }
    }
    for axis in 0..3 {
        let (mut started, mut ending) = ([0; WORD_COUNT], [0; WORD_COUNT]);
        for slab in 0..SLAB_COUNT {
            for word in 0..WORD_COUNT {
                started[word] |= starts[axis][slab][word];
                ending[word] |= ends[axis][SLAB_COUNT - 1 - slab][word];
            }
            starts[axis][slab] = started;
            ends[axis][SLAB_COUNT - 1 - slab] = ending;
        }
    }
    let word_count = block.len().div_ceil(64).min(WORD_COUNT);
    let mut words = vec![OverlapWord::default(); word_count * queries.len() + 1];
    let mut length = 0;
    for (query_index, [min, max]) in queries.iter().enumerate() {
        let get_sets = |axis: usize| {
            (
                &starts[axis][usize::from(max[axis]) % SLAB_COUNT],
                &ends[axis][usize::from(min[axis]) % SLAB_COUNT],
            )
        };
        let (x, y, z) = (get_sets(0), get_sets(1), get_sets(2));
        let first_later = (query_index + 1).saturating_sub(first_index);
        let mut later_bits = u64::MAX << (first_later % 64);
        for word in first_later / 64..word_count {
            let bits = later_bits & x.0[word] & x.1[word] & y.0[word] & y.1[word] & z.0[word] & z.1[word];
            let first_index = (first_index + 64 * word) as u32;
            words[length] = OverlapWord { query_index: query_index as u32, first_index, bits };
            length += usize::from(bits != 0);
            later_bits = u64::MAX;
        }
    }
    words.truncate(length);
    words
}

/// The three planes that are perpendicular to a triangle at its edges, facing outwards, and its own plane.
struct BoundingPlanes {
    origin: Vec3A,
    normals: Vec3x4,
    /// A point is in front of a plane if its dot product is over `front`, and behind it if that is under `back`. Only
    /// the last plane has a back. Both include the points that touch the plane.
    front: Vec4,
    back: Vec4,
}

impl BoundingPlanes {
    #[inline(always)]
    fn new([a, b, c]: [Vec3A; 3]) -> Self {
        let (b, c) = (b - a, c - a);
        let normal = b.cross(c);
        let normals = Vec3x4::transpose([b.cross(normal), (c - b).cross(normal), normal.cross(c), normal]);
        let offsets = normals.dot(Vec3x4::splat(b)) * Vec4::Y;
        let size_squared = (b * b + c * c).element_sum();
        let margins = CONTACT_TOLERANCE * sqrt_lanes(normals.length_squared() * size_squared);
        let back = margins + Vec4::new(f32::NEG_INFINITY, f32::NEG_INFINITY, f32::NEG_INFINITY, 0.0);
        Self { origin: a, normals, front: offsets - margins, back }
    }

    /// Whether one of the planes separates the triangle from another with these corners.
    #[inline(always)]
    fn exclude(&self, [a, b, c]: &[Vec3A; 3]) -> bool {
        let a = self.normals.dot(Vec3x4::splat(a - self.origin));
        let b = self.normals.dot(Vec3x4::splat(b - self.origin));
        let c = self.normals.dot(Vec3x4::splat(c - self.origin));
        (a.min(b).min(c).cmpgt(self.front) | a.max(b).max(c).cmplt(self.back)).any()
    }
}

/// The corners at the ends of each edge of a triangle.
const EDGES: [[usize; 2]; 3] = [[0, 1], [1, 2], [2, 0]];

/// Whether an edge of `other` passes through `triangle`. Contact at a shared vertex or edge does not count.
fn is_pierced_by(triangle: &BoundedTriangle, other: &BoundedTriangle) -> bool {
    let corners @ [a, b, c] = triangle.corners.map(|corner| corner.as_dvec3());
    let points = other.corners.map(|corner| corner.as_dvec3());
    let normal = (b - a).cross(c - a);
    let heights = points.map(|point| if corners.contains(&point) { 0.0 } else { normal.dot(point - a) });
    let contains_point = |point: DVec3| {
        EDGES.into_iter().all(|[start, end]| {
            (corners[end] - corners[start]).cross(point - corners[start]).dot(normal) >= 0.0
        })
    };
    EDGES.into_iter().filter(|&[start, end]| heights[start] * heights[end] < 0.0).any(|[start, end]| {
        contains_point(points[start].lerp(points[end], heights[start] / (heights[start] - heights[end])))
    })
}
