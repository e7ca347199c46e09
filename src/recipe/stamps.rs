//! `[[stamps]]`: the user's closed meshes, placed in the cave as air or as rock.

use glam::{Affine3A, EulerRot, Quat, Vec3};

/// The maximum number of stamps in a recipe.
pub const MAX_STAMPS: usize = 256;
/// The maximum size of a stamp's file, in bytes.
pub const MAX_STAMP_FILE_BYTES: u64 = 64 << 20;
/// The maximum number of triangles in a stamp's file. Each instance of a mesh counts.
pub const MAX_STAMP_TRIANGLES: usize = 250_000;

choice! {
    /// What the inside of a stamp becomes.
    StampFill {
        /// A cavity.
        Air = "air",
        /// Solid rock.
        Rock = "rock",
    }
}

item! {
    /// A rectangular opening in a wall of an air stamp, at which a passage can end.
    Doorway {
        /// Its name in a passage's `from` and `to`.
        name: String = String::new();
        /// The middle of its sill, where the wall meets the floor, in the coordinates of the mesh.
        position: Point = [0.0; 3], [-100_000.0, 100_000.0];
        /// Its width, which the stamp's `scale` does not change.
        width: f32 = 2.0, [0.6, 20.0] "m";
        /// Its height, which the stamp's `scale` does not change.
        height: f32 = 2.6, [0.6, 20.0] "m";
    }
}

item! {
    /// A closed mesh that becomes air or rock.
    Stamp {
        /// Its name in markers, plans and the level JSON, if it has doorways.
        name: String = String::new();
        /// A `.glb` or `.obj` file, with y up. A stamp with no file has no effect.
        file: File = std::path::PathBuf::new();
        /// Whether the inside of the mesh becomes air or rock.
        fill: StampFill = StampFill::Air;
        /// Whether it is eroded with the cave. Otherwise it keeps its exact shape, and has no deposits.
        erode: bool = false;
        /// The position of the mesh's origin.
        position: Point = [0.0; 3], [-512.0, 512.0] "m";
        /// Its rotation about x, then y, then z.
        rotation: Point = [0.0; 3], [-360.0, 360.0] "°";
        /// The metres per unit of the mesh, along the mesh's x, y and z.
        scale: Size = [1.0; 3], [0.001, 1000.0];
        /// The openings that make an air stamp a room of the cave.
        doorways: Vec<Doorway> = Vec::new(), [0, 16];
    }
}

impl Stamp {
    /// Whether it names a file.
    pub fn has_file(&self) -> bool {
        !self.file.as_os_str().is_empty()
    }

    /// Converts the coordinates of the mesh to those of the cave: `scale`, then `rotation`, then `position`.
    pub fn compute_transform(&self) -> Affine3A {
        let [x, y, z] = self.rotation.map(f32::to_radians);
        let rotation = Quat::from_euler(EulerRot::XYZEx, x, y, z);
        Affine3A::from_scale_rotation_translation(self.scale.into(), rotation, self.position.into())
    }

    /// The centre of the opening of `doorway`, in the coordinates of the cave.
    pub fn compute_doorway_centre(&self, doorway: &Doorway) -> Vec3 {
        self.compute_transform().transform_point3(doorway.position.into()) + Vec3::Y * doorway.height / 2.0
    }
}
