//! Conversions to and from the coordinate systems of Unity and Unreal.

use speleo::glam::{DVec3, Quat, Vec3, Vec3Swizzles};

use crate::{
    SpeleoAxes, SpeleoDVec3, SpeleoMesh, SpeleoQuat, SpeleoStatus, SpeleoVec3,
    arguments::{
        borrow_buffer, fill_buffer, read_enum, read_reference, read_rotation, read_slice, reject_argument,
        write_output,
    },
    status::{Result, guard},
};

impl SpeleoAxes {
    /// The reflection between these axes and Speleo's, which is its own inverse.
    fn reflect(self, vector: DVec3) -> DVec3 {
        match self {
            Self::Speleo => vector,
            Self::Unity => vector.with_x(-vector.x),
            Self::Unreal => vector.xzy(),
        }
    }

    fn get_units_per_metre(self) -> f64 {
        if self == Self::Unreal { 100.0 } else { 1.0 }
    }
}

#[derive(Clone, Copy)]
struct Conversion {
    from: SpeleoAxes,
    to: SpeleoAxes,
}

impl Conversion {
    fn new(from_axes: u32, to_axes: u32) -> Result<Self> {
        let variants = [SpeleoAxes::Speleo, SpeleoAxes::Unity, SpeleoAxes::Unreal];
        Ok(Self {
            from: read_enum("from_axes", from_axes, &variants)?,
            to: read_enum("to_axes", to_axes, &variants)?,
        })
    }

    fn convert_direction(self, direction: Vec3) -> Vec3 {
        self.to.reflect(self.from.reflect(direction.into())).as_vec3()
    }

    fn convert_position(self, position: DVec3) -> DVec3 {
        self.to.reflect(self.from.reflect(position)) * self.to.get_units_per_metre()
            / self.from.get_units_per_metre()
    }

    /// The axis of a rotation is a pseudovector, which each reflection also negates.
    fn convert_rotation(self, rotation: Quat) -> Quat {
        let changes_handedness = (self.from == SpeleoAxes::Speleo) != (self.to == SpeleoAxes::Speleo);
        let axis = self.convert_direction(rotation.xyz());
        Quat::from_vec4(if changes_handedness { -axis } else { axis }.extend(rotation.w))
    }
}

fn check_finite(name: &str, vector: DVec3) -> Result<()> {
    vector.is_finite().then_some(()).ok_or_else(|| reject_argument(name, vector, "finite"))
}

/// Converts a position or a displacement from one `SpeleoAxes` to another, with its unit.
///
/// Ownership: nothing is allocated.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_convert_position(
    from_axes: u32,
    to_axes: u32,
    position: SpeleoDVec3,
    converted: *mut SpeleoDVec3,
) -> SpeleoStatus {
    let convert = || {
        check_finite("position", position.into())?;
        Ok(Conversion::new(from_axes, to_axes)?.convert_position(position.into()).into())
    };
    unsafe { write_output("converted", converted, convert) }
}

/// Converts a direction or a normal from one `SpeleoAxes` to another. Its length stays.
///
/// Ownership: nothing is allocated.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_convert_direction(
    from_axes: u32,
    to_axes: u32,
    direction: SpeleoVec3,
    converted: *mut SpeleoVec3,
) -> SpeleoStatus {
    let convert = || {
        check_finite("direction", Vec3::from(direction).into())?;
        Ok(Conversion::new(from_axes, to_axes)?.convert_direction(direction.into()).into())
    };
    unsafe { write_output("converted", converted, convert) }
}

/// Converts a rotation from one `SpeleoAxes` to another.
///
/// Ownership: nothing is allocated.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_convert_rotation(
    from_axes: u32,
    to_axes: u32,
    rotation: SpeleoQuat,
    converted: *mut SpeleoQuat,
) -> SpeleoStatus {
    let convert = || {
        Ok(Conversion::new(from_axes, to_axes)?.convert_rotation(read_rotation("rotation", rotation)?).into())
    };
    unsafe { write_output("converted", converted, convert) }
}

/// Copies `mesh` into separate arrays in the `SpeleoAxes` `to_axes`, with the winding that makes that engine's front
/// faces point into the air. `positions` and `normals` each have `vertex_capacity` elements, and `indices` has
/// `index_capacity`. The mesh's `group_starts` apply to the copy.
///
/// Ownership: the caller's buffers, which must not overlap; nothing is allocated.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_mesh_convert(
    mesh: *const SpeleoMesh,
    to_axes: u32,
    positions: *mut SpeleoVec3,
    normals: *mut SpeleoVec3,
    vertex_capacity: usize,
    indices: *mut u32,
    index_capacity: usize,
) -> SpeleoStatus {
    guard(|| unsafe {
        let conversion = Conversion::new(SpeleoAxes::Speleo as u32, to_axes)?;
        let mesh = read_reference("mesh", mesh)?;
        let vertices = read_slice("mesh.vertices", mesh.vertices, mesh.vertex_count)?;
        let (triangles, []) = read_slice("mesh.indices", mesh.indices, mesh.index_count)?.as_chunks() else {
            return Err(reject_argument("mesh.index_count", mesh.index_count, "a multiple of 3"));
        };
        let positions = borrow_buffer("positions", positions, vertex_capacity, vertices.len())?;
        let normals = borrow_buffer("normals", normals, vertex_capacity, vertices.len())?;
        let indices = borrow_buffer("indices", indices, index_capacity, mesh.index_count)?;
        for ((vertex, position), normal) in vertices.iter().zip(positions).zip(normals) {
            position.write(conversion.convert_position(Vec3::from(vertex.position).into()).as_vec3().into());
            normal.write(conversion.convert_direction(vertex.normal.into()).into());
        }
        // On screen, Unity's front faces are clockwise. Unreal's are anticlockwise, as Speleo's are.
        let is_clockwise = conversion.to == SpeleoAxes::Unity;
        fill_buffer(
            indices,
            triangles.iter().flat_map(|&[a, b, c]| if is_clockwise { [a, c, b] } else { [a, b, c] }),
        );
        Ok(())
    })
}
