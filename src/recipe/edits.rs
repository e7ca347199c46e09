//! `[[edits]]`: shapes that are subtracted from the rock of a finished cave, added to it, or that smooth or flatten it.

use glam::{EulerRot, Mat3, Quat, Vec3};

use super::parameter::ListItem;
use crate::Result;

/// The maximum absolute region coordinate of an endless cave, along any axis.
pub const MAX_REGION: i32 = 30_000;
/// The maximum number of edits in a recipe.
pub const MAX_EDITS: usize = 50_000;

choice! {
    /// The shape of an edit.
    EditShape {
        /// A sphere of `radius`.
        Sphere = "sphere",
        /// That sphere, swept along `length`.
        Capsule = "capsule",
        /// A box of `size`, rotated by `rotation`.
        Box = "box",
    }
}

choice! {
    /// What an edit does inside its shape.
    EditMode {
        /// Removes the rock or, with `add`, adds it.
        Solid = "solid",
        /// Blurs the surface over five voxels. Repeating it smooths more.
        Smooth = "smooth",
        /// Moves the surface on to a plane through the shape's centre.
        Flatten = "flatten",
    }
}

item! {
    /// One shape in which rock is dug out, added, smoothed or flattened.
    Edit {
        /// Its shape.
        shape: EditShape = EditShape::Sphere;
        /// What it does. Smoothing and flattening fade out in the outer half of the shape.
        mode: EditMode = EditMode::Solid;
        /// Whether a `solid` edit adds rock. Otherwise it removes rock.
        add: bool = false;
        /// The centre of a sphere or a box, or of a capsule's first end.
        position: Point = [0.0; 3], [-8192.0, 8192.0] "m";
        /// The radius of a sphere or a capsule.
        radius: f32 = 1.0, [0.01, 16.0] "m";
        /// From a capsule's first end to its second.
        length: Point = [0.0; 3], [-64.0, 64.0] "m";
        /// The sides of a box.
        size: Size = [2.0; 3], [0.02, 64.0] "m";
        /// The rotation about x, then y, then z of a box, and of the plane that `flatten` makes, which is otherwise a level floor.
        rotation: Point = [0.0; 3], [-360.0, 360.0] "°";
        /// In an endless cave, the region from whose centre `position` is measured.
        region: Cell = [0; 3], [-MAX_REGION as f32, MAX_REGION as f32];
    }
}

impl Edit {
    /// Checks each field against its range. Errors name the field as a key of `table`.
    pub(crate) fn check_ranges(&self, table: &str) -> Result<()> {
        let item = self.to_item();
        let mut parameters = Self::SCHEMA.parameters.iter();
        parameters.try_for_each(|parameter| {
            parameter.check(&format!("{table}.{}", parameter.key), &parameter.get(&item))
        })
    }

    /// Subtracts a sphere.
    pub fn sphere(centre: Vec3, radius: f32) -> Self {
        Self { position: centre.into(), radius, ..Self::default() }
    }

    /// Subtracts a capsule.
    pub fn capsule(from: Vec3, to: Vec3, radius: f32) -> Self {
        Self { shape: EditShape::Capsule, length: (to - from).into(), ..Self::sphere(from, radius) }
    }

    /// Subtracts a box with sides of `size`.
    pub fn cuboid(centre: Vec3, size: Vec3, rotation: Quat) -> Self {
        Self {
            shape: EditShape::Box,
            position: centre.into(),
            size: size.into(),
            rotation: to_degrees(rotation),
            ..Self::default()
        }
    }

    /// The same shape, added instead of subtracted.
    pub fn added(self) -> Self {
        Self { add: true, ..self }
    }

    /// The same shape, smoothing the surface inside it.
    pub fn smoothed(self) -> Self {
        Self { mode: EditMode::Smooth, ..self }
    }

    /// The same shape, flattening the surface inside it on to the plane through its centre whose `normal` points into
    /// the air. It replaces `rotation`, so a box is turned until its top faces that way.
    pub fn flattened(self, normal: Vec3) -> Self {
        let rotation = to_degrees(Quat::from_rotation_arc(Vec3::Y, normal.normalize_or(Vec3::Y)));
        Self { mode: EditMode::Flatten, rotation, ..self }
    }

    /// The matrix of `rotation`.
    pub(crate) fn compute_rotation(&self) -> Mat3 {
        let [x, y, z] = self.rotation.map(f32::to_radians);
        Mat3::from_euler(EulerRot::XYZEx, x, y, z)
    }

    /// The same shape, with its position measured from the centre of a region of an endless cave.
    pub fn in_region(self, region: glam::IVec3) -> Self {
        Self { region: region.into(), ..self }
    }
}

/// The angles of `rotation` about x, then y, then z.
fn to_degrees(rotation: Quat) -> [f32; 3] {
    <[f32; 3]>::from(rotation.to_euler(EulerRot::XYZEx)).map(f32::to_degrees)
}
