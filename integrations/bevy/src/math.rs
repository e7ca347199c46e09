//! Conversions between Speleo's version of glam and Bevy's.

use bevy::prelude::*;
use speleo::glam;

/// Converts a value to the same type of the other version of glam.
pub trait ConvertGlam<T> {
    fn convert(self) -> T;
}

macro_rules! implement_conversions {
    ($($name:ident),*) => {$(
        impl ConvertGlam<$name> for glam::$name {
            fn convert(self) -> $name {
                $name::from_array(self.to_array())
            }
        }

        impl ConvertGlam<glam::$name> for $name {
            fn convert(self) -> glam::$name {
                glam::$name::from_array(self.to_array())
            }
        }
    )*};
}

implement_conversions!(Vec3, IVec3, Quat);

/// The world-space `point`, in metres from the centre of region `[0, 0, 0]` of the cave at `cave_transform`.
pub fn to_cave_position(cave_transform: &GlobalTransform, point: Vec3) -> glam::DVec3 {
    cave_transform.affine().inverse().transform_point3(point).convert().as_dvec3()
}
