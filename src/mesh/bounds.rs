//! Operations on axis-aligned boxes. A box includes its faces.

use glam::Vec3;

/// The minimum and maximum corners of an axis-aligned box.
pub(crate) type Aabb = [Vec3; 2];

/// The box that contains no point.
pub(crate) const EMPTY: Aabb = [Vec3::MAX, Vec3::MIN];

#[inline]
pub(crate) fn enclose_points(points: impl IntoIterator<Item = Vec3>) -> Aabb {
    points.into_iter().fold(EMPTY, |bounds, point| merge(bounds, [point; 2]))
}

#[inline]
pub(crate) fn merge([min, max]: Aabb, other: Aabb) -> Aabb {
    [min.min(other[0]), max.max(other[1])]
}

#[inline]
pub(crate) fn expand([min, max]: Aabb, margin: f32) -> Aabb {
    [min - margin, max + margin]
}

/// The same box, unbounded along y.
#[inline]
pub(crate) fn to_column([min, max]: Aabb) -> Aabb {
    [min.with_y(f32::MIN), max.with_y(f32::MAX)]
}

#[inline]
pub(crate) fn contains(&[min, max]: &Aabb, point: Vec3) -> bool {
    (point.cmpge(min) & point.cmple(max)).all()
}

#[inline]
pub(crate) fn overlaps(&[min, max]: &Aabb, other: &Aabb) -> bool {
    (min.cmple(other[1]) & max.cmpge(other[0])).all()
}

#[inline]
pub(crate) fn overlaps_any(bounds: &Aabb, others: &[Aabb]) -> bool {
    others.iter().any(|other| overlaps(bounds, other))
}

/// The distance between two boxes; 0 if they overlap.
#[inline]
pub(crate) fn compute_gap(&[min, max]: &Aabb, other: &Aabb) -> f32 {
    (min - other[1]).max(other[0] - max).max(Vec3::ZERO).length()
}
