//! A stamp's mesh, read from its file and placed in the cave.

use std::{collections::BTreeMap, path::Path};

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::doorway::PlacedDoorway;
use crate::{
    Error, Recipe, Result,
    mesh::{
        Aabb, bounds,
        solid::{Shell, Solid, build_shells, decode_triangles},
    },
    recipe::{InputFiles, MAX_STAMP_FILE_BYTES, MAX_STAMP_TRIANGLES, Stamp, StampFill},
};

/// The maximum number of triangles in all the stamps of a recipe.
const MAX_TOTAL_TRIANGLES: usize = 4 * MAX_STAMP_TRIANGLES;
/// The maximum distance of a placed vertex from the origin along any axis, in metres. It preserves millimetres in `f32`.
const MAX_COORDINATE: f32 = 4096.0;
/// The target spacing of a stamp's interior points in metres, and the limits on their number along a side.
const INTERIOR_SPACING: f32 = 3.0;
const MIN_INTERIOR_COUNT: f32 = 3.0;
const MAX_INTERIOR_COUNT: f32 = 24.0;

#[derive(Debug, PartialEq)]
pub(crate) struct PlacedStamp {
    /// Its index in `stamps`.
    pub index: usize,
    pub fill: StampFill,
    pub is_eroded: bool,
    /// The mesh alone.
    pub solid: Solid,
    /// The union of the mesh and its doorways' openings, if it has doorways.
    pub opened_solid: Option<Solid>,
    pub(super) doorways: Vec<PlacedDoorway>,
}

/// Reads and places each stamp that has a file. A file is read once, however many stamps name it.
pub(super) fn place_stamps(recipe: &Recipe, files: &InputFiles) -> Result<Vec<PlacedStamp>> {
    let mut meshes: BTreeMap<&Path, Vec<Shell>> = BTreeMap::new();
    let stamps = || recipe.stamps.iter().enumerate().filter(|(_, stamp)| stamp.has_file());
    let mut triangle_count = 0;
    for (index, stamp) in stamps() {
        let path = stamp.file.as_path();
        if !meshes.contains_key(path) {
            let shells = read_shells(path, files)
                .map_err(|error| files.locate_error(&format!("stamps[{index}].file"), path, error))?;
            meshes.insert(path, shells);
        }
        triangle_count += meshes[path].iter().map(Vec::len).sum::<usize>();
        if triangle_count > MAX_TOTAL_TRIANGLES {
            return Err(Error::TooLarge(format!(
                "`stamps[0]` to `stamps[{index}]` have {triangle_count} triangles, and the limit is {MAX_TOTAL_TRIANGLES}"
            )));
        }
    }
    stamps().map(|(index, stamp)| PlacedStamp::new(index, stamp, &meshes[stamp.file.as_path()])).collect()
}

fn read_shells(path: &Path, files: &InputFiles) -> Result<Vec<Shell>> {
    build_shells(&decode_triangles(path, &files.read(path, MAX_STAMP_FILE_BYTES)?)?)
}

impl PlacedStamp {
    fn new(index: usize, stamp: &Stamp, shells: &[Shell]) -> Result<Self> {
        let transform = stamp.compute_transform();
        let mut shells = shells.to_vec();
        for corner in shells.iter_mut().flatten().flatten() {
            *corner = transform.transform_point3(*corner);
            if !corner.abs().cmple(Vec3::splat(MAX_COORDINATE)).all() {
                let allowed = format!(
                    "small enough to keep {:?} within {MAX_COORDINATE} m of the origin; it has a vertex at {corner:.0}",
                    stamp.file
                );
                return Err(Error::invalid_value(
                    &format!("stamps[{index}].scale"),
                    Vec3::from(stamp.scale),
                    allowed,
                ));
            }
        }
        let solid = Solid::new(&shells);
        let doorways: Vec<PlacedDoorway> = (0..stamp.doorways.len())
            .map(|doorway_index| PlacedDoorway::new(index, stamp, doorway_index, &solid))
            .collect::<Result<_>>()?;
        shells.extend(doorways.iter().map(PlacedDoorway::build_opening));
        let opened_solid = (!doorways.is_empty()).then(|| Solid::new(&shells));
        Ok(Self { index, fill: stamp.fill, is_eroded: stamp.erode, solid, opened_solid, doorways })
    }

    /// Fails if it lies outside a box of `size`, which usually means that the mesh has other units or another origin.
    pub(super) fn check_in_box(&self, recipe: &Recipe, size: Vec3) -> Result<()> {
        let extent @ [min, max] = self.solid.surface.bounds;
        if bounds::overlaps(&extent, &[-size / 2.0, size / 2.0]) {
            return Ok(());
        }
        let stamp = &recipe.stamps[self.index];
        let allowed = format!(
            "such that {:?} overlaps the box, which is ±{:.1} m; at this `scale` it spans {min:.1} to {max:.1}",
            stamp.file,
            size / 2.0
        );
        Err(Error::invalid_value(
            &format!("stamps[{}].position", self.index),
            Vec3::from(stamp.position),
            allowed,
        ))
    }

    /// Points inside it and inside `region`, a few metres apart.
    pub fn list_interior_points(&self, region: Aabb) -> Vec<Vec3> {
        let [min, max] = self.solid.surface.bounds;
        let [min, max] = [min.max(region[0]), max.min(region[1])];
        let counts = ((max - min) / INTERIOR_SPACING)
            .ceil()
            .map(|count| count.clamp(MIN_INTERIOR_COUNT, MAX_INTERIOR_COUNT));
        let spacing = (max - min) / counts;
        let mut points = Vec::new();
        for (x, z) in (0..counts.z as u32).flat_map(|z| (0..counts.x as u32).map(move |x| (x, z))) {
            let column = min.xz() + (Vec2::new(x as f32, z as f32) + 0.5) * spacing.xz();
            for [bottom, top] in self.solid.list_inside_spans(column) {
                let (bottom, height) = (bottom.max(min.y), top.min(max.y) - bottom.max(min.y));
                let count = (height / spacing.y.max(INTERIOR_SPACING)).ceil();
                points.extend(
                    (0..count as u32)
                        .map(|y| column.extend(bottom + (y as f32 + 0.5) / count * height).xzy()),
                );
            }
        }
        points
    }
}
