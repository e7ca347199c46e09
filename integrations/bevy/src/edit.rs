//! Digging, filling and undo.

use bevy::prelude::*;
use speleo::{
    Recipe,
    glam::EulerRot,
    live::EditCommand,
    recipe::{Edit, EditMode, EditShape},
};

use crate::{
    cave::CaveState,
    events::{CaveEdited, report_failure},
    math::{ConvertGlam, to_cave_position},
};

/// Changes the rock of a cave. Messages are applied in order, and each triggers [`CaveEdited`] or
/// [`CaveFailed`](crate::CaveFailed).
#[derive(Message, Clone, Debug)]
pub struct EditCave {
    /// The entity with the [`Cave`](crate::Cave).
    pub cave: Entity,
    /// The change.
    pub operation: EditOperation,
}

/// One change to the edits of a cave.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum EditOperation {
    /// Appends an edit of any shape, whose coordinates are in world space.
    Append(Edit),
    /// Removes the latest edit that did not come with the recipe. It does nothing if there is none.
    Undo,
    /// Applies the `command` of a [`CaveEdited`] from another peer, or removes an edit by its id.
    Command(EditCommand),
}

impl EditCave {
    /// Removes a sphere of rock around the world-space `centre`.
    pub fn dig(cave: Entity, centre: Vec3, radius: f32) -> Self {
        Self { cave, operation: EditOperation::Append(Edit::sphere(centre.convert(), radius)) }
    }

    /// Removes a capsule of rock between two world-space points.
    pub fn dig_capsule(cave: Entity, from: Vec3, to: Vec3, radius: f32) -> Self {
        Self { cave, operation: EditOperation::Append(Edit::capsule(from.convert(), to.convert(), radius)) }
    }

    /// Adds a sphere of rock around the world-space `centre`.
    pub fn fill(cave: Entity, centre: Vec3, radius: f32) -> Self {
        Self { cave, operation: EditOperation::Append(Edit::sphere(centre.convert(), radius).added()) }
    }

    /// [`EditOperation::Undo`].
    pub fn undo(cave: Entity) -> Self {
        Self { cave, operation: EditOperation::Undo }
    }
}

pub fn apply_edits(
    mut commands: Commands,
    mut messages: MessageReader<EditCave>,
    mut caves: Query<(Entity, &mut CaveState, &GlobalTransform)>,
) {
    for EditCave { cave, operation } in messages.read() {
        match caves.get_mut(*cave) {
            Ok((_, mut state, _)) => state.pending_edits.push(operation.clone()),
            Err(_) => warn!("ignoring an `EditCave` whose `cave`, {cave}, is not an entity with a `Cave`"),
        }
    }
    for (entity, mut state, transform) in caves.iter_mut().filter(|(_, state, _)| state.stream.is_some()) {
        for operation in std::mem::take(&mut state.pending_edits) {
            match apply_operation(&mut state, operation, transform) {
                Ok(Some(command)) => commands.trigger(CaveEdited { entity, command }),
                Ok(None) => {}
                Err(error) => report_failure(&mut commands, entity, error),
            }
        }
    }
}

/// Returns the command that has the same effect, or `None` if nothing changed.
fn apply_operation(
    state: &mut CaveState,
    operation: EditOperation,
    cave_transform: &GlobalTransform,
) -> speleo::Result<Option<EditCommand>> {
    let Some(stream) = &mut state.stream else { return Ok(None) };
    let command = match operation {
        EditOperation::Append(edit) => {
            let edit = to_cave_space(edit, cave_transform, &stream.recipe());
            return Ok(Some(EditCommand::Append(stream.edit(edit.clone())?, edit)));
        }
        EditOperation::Undo => {
            match stream.list_commands().into_iter().skip(state.base_edits.len()).next_back() {
                Some(EditCommand::Append(id, _)) => EditCommand::Remove(id),
                _ => return Ok(None),
            }
        }
        EditOperation::Command(command) => command,
    };
    stream.apply_command(command.clone())?;
    Ok(Some(command))
}

fn to_cave_space(mut edit: Edit, cave_transform: &GlobalTransform, recipe: &Recipe) -> Edit {
    let cave_from_world = cave_transform.affine().inverse();
    let (scale, rotation, _) = cave_from_world.to_scale_rotation_translation();
    if edit.shape == EditShape::Box || edit.mode == EditMode::Flatten {
        let [x, y, z] = edit.rotation.map(f32::to_radians);
        let rotation = rotation.convert() * speleo::glam::Quat::from_euler(EulerRot::XYZEx, x, y, z);
        edit.rotation = <[f32; 3]>::from(rotation.to_euler(EulerRot::XYZEx)).map(f32::to_degrees);
    }
    if edit.shape == EditShape::Box {
        edit.size = edit.size.map(|side| side * scale.y);
    } else {
        edit.radius *= scale.y;
        edit.length = cave_from_world.transform_vector3(edit.length.into()).into();
    }
    let position = to_cave_position(cave_transform, std::mem::take(&mut edit.position).into());
    recipe.move_edit(edit, position)
}
