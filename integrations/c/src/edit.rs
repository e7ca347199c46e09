//! Edits, undo, and their commands for a network.

use std::ffi::c_void;

use speleo::{
    Recipe,
    glam::Vec3,
    live::{EditCommand, EditId},
    recipe::Edit,
};

use crate::{
    SpeleoDVec3, SpeleoEditMode, SpeleoQuat, SpeleoShape, SpeleoStatus, SpeleoStorage, SpeleoStream,
    SpeleoVec3,
    arguments::{
        read_direction, read_enum, read_position, read_reference, read_rotation, read_slice, write_output,
    },
    status::{Result, guard},
    stream::{read_stream, write_stream},
};

/// One shape in which rock is dug out, added, smoothed or flattened. The fields that it does not use are ignored, so a
/// zero-initialised edit with a `position` and a `radius` digs a sphere.
#[repr(C)]
pub struct SpeleoEdit {
    /// The centre of a sphere or a box, or of a capsule's first end.
    pub position: SpeleoDVec3,
    /// A `SpeleoShape`.
    pub shape: u32,
    /// 0 removes rock, and any other value adds it.
    pub adds_rock: u32,
    /// A sphere or a capsule: from 0.01 to 16 m.
    pub radius: f32,
    /// A capsule: from its first end to its second, within 64 m on each axis.
    pub length: SpeleoVec3,
    /// A box: its sides, each from 0.02 to 64 m.
    pub size: SpeleoVec3,
    /// A box: its rotation.
    pub rotation: SpeleoQuat,
    /// A `SpeleoEditMode`.
    pub mode: u32,
    /// Flattening: the plane's normal, which points into the air. It replaces a box's `rotation`.
    pub normal: SpeleoVec3,
}

impl SpeleoEdit {
    fn to_edit(&self, recipe: &Recipe) -> Result<Edit> {
        let shapes = [SpeleoShape::Sphere, SpeleoShape::Capsule, SpeleoShape::Box];
        let edit = match read_enum("edit.shape", self.shape, &shapes)? {
            SpeleoShape::Sphere => Edit::sphere(Vec3::ZERO, self.radius),
            SpeleoShape::Capsule => Edit::capsule(Vec3::ZERO, self.length.into(), self.radius),
            SpeleoShape::Box => {
                Edit::cuboid(Vec3::ZERO, self.size.into(), read_rotation("edit.rotation", self.rotation)?)
            }
        };
        let modes = [SpeleoEditMode::Solid, SpeleoEditMode::Smooth, SpeleoEditMode::Flatten];
        let edit = match read_enum("edit.mode", self.mode, &modes)? {
            SpeleoEditMode::Solid if self.adds_rock != 0 => edit.added(),
            SpeleoEditMode::Solid => edit,
            SpeleoEditMode::Smooth => edit.smoothed(),
            SpeleoEditMode::Flatten => edit.flattened(read_direction("edit.normal", self.normal)?),
        };
        Ok(recipe.move_edit(edit, read_position("edit.position", self.position)?))
    }
}

/// One encoded change to a stream's edits. Send the first `length` of its `bytes`; they are the same on every platform.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SpeleoCommand {
    pub length: u32,
    pub bytes: [u8; 80],
}

impl From<EditCommand> for SpeleoCommand {
    fn from(command: EditCommand) -> Self {
        let (encoding, mut bytes) = (command.to_bytes(), [0; _]);
        bytes[..encoding.len()].copy_from_slice(&encoding);
        Self { length: encoding.len() as u32, bytes }
    }
}

/// A list of commands.
#[repr(C)]
pub struct SpeleoCommandList {
    /// It owns the list.
    pub storage: *const SpeleoStorage,
    pub commands: *const SpeleoCommand,
    pub count: usize,
}

/// Applies an edit, and writes the edit's new id to `*id`. The edit is in the stream's recipe at once, and in its
/// chunks a few frames later. The edits of a new recipe have their indices as ids.
///
/// Ownership: `edit` is copied.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_stream_edit(
    stream: *mut SpeleoStream,
    edit: *const SpeleoEdit,
    id: *mut u64,
) -> SpeleoStatus {
    unsafe {
        write_output("id", id, || {
            let mut stream = write_stream(stream)?;
            let edit = read_reference("edit", edit)?.to_edit(&stream.recipe())?;
            Ok(stream.edit(edit)?.0)
        })
    }
}

/// Undoes every edit with `id`, and restores any rock that they detached. Only their chunks are rebuilt.
///
/// Ownership: nothing is allocated.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_stream_remove_edit(stream: *mut SpeleoStream, id: u64) -> SpeleoStatus {
    guard(|| Ok(unsafe { write_stream(stream) }?.remove_edit(EditId(id))?))
}

/// Encodes the command that appends `edit` with `id`, for the regions of the stream's recipe. It changes nothing.
///
/// Ownership: nothing is allocated.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_stream_encode_edit(
    stream: *const SpeleoStream,
    edit: *const SpeleoEdit,
    id: u64,
    command: *mut SpeleoCommand,
) -> SpeleoStatus {
    unsafe {
        write_output("command", command, || {
            let edit = read_reference("edit", edit)?.to_edit(&read_stream(stream)?.recipe())?;
            // Decoding checks the ranges, so that the sender gets the error instead of each peer.
            Ok(EditCommand::from_bytes(&EditCommand::Append(EditId(id), edit).to_bytes())?.into())
        })
    }
}

/// Encodes the command that undoes every edit with `id`.
///
/// Ownership: nothing is allocated.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_encode_removal(id: u64, command: *mut SpeleoCommand) -> SpeleoStatus {
    unsafe { write_output("command", command, || Ok(EditCommand::Remove(EditId(id)).into())) }
}

/// Applies the `length` bytes of one command. Peers that apply the same commands in the same order have the same
/// cave. The bytes need not be trusted: every number is checked.
///
/// Ownership: `bytes` is not kept.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_stream_apply_command(
    stream: *mut SpeleoStream,
    bytes: *const c_void,
    length: usize,
) -> SpeleoStatus {
    guard(|| unsafe {
        let command = EditCommand::from_bytes(read_slice("bytes", bytes.cast(), length)?)?;
        Ok(write_stream(stream)?.apply_command(command)?)
    })
}

/// Lists one command for each of the stream's edits. They bring a peer that has no edits up to date.
///
/// Ownership: the caller releases `list->storage`.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_stream_list_commands(
    stream: *const SpeleoStream,
    list: *mut SpeleoCommandList,
) -> SpeleoStatus {
    let create_list = || {
        let (sources, mut storage) =
            (unsafe { read_stream(stream) }?.list_commands(), SpeleoStorage::default());
        let (commands, count) = storage.add_array(sources.into_iter().map(SpeleoCommand::from));
        Ok(SpeleoCommandList { storage: storage.into_raw(), commands, count })
    };
    unsafe { write_output("list", list, create_list) }
}
