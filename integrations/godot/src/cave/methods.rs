//! The methods of `SpeleoCave`, which `doc/SpeleoCave.xml` documents. Positions are in world space.

use godot::{classes::Marker3D, global::Error as Status, prelude::*};
use speleo::{
    glam::{DVec3, Vec3},
    live::{CaveStream, EditCommand, EditId},
    recipe::{Edit, Parameter},
};

use super::{SpeleoCave, log_error, runtime::Runtime};
use crate::{
    Result,
    convert::{to_ivec3, to_marker_transform, to_vector3, to_vector3i},
    recipe::{RecipeState, load_recipe, parse_edit, save_recipe},
    scene::bake_scene,
};

const INVALID_EDIT_ID: i64 = -1;

fn to_status(result: Result<()>) -> Status {
    result.map_err(log_error).map_or(Status::FAILED, |()| Status::OK)
}

#[godot_api(secondary)]
impl SpeleoCave {
    #[func]
    fn set_parameter(&mut self, key: GString, value: Variant) -> Status {
        let result =
            Parameter::find(&key.to_string()).and_then(|parameter| self.write_parameter(parameter, &value));
        to_status(result.map_err(Into::into))
    }

    #[func]
    fn get_parameter(&self, key: GString) -> Variant {
        let parameter = Parameter::find(&key.to_string()).map_err(log_error).ok();
        parameter
            .and_then(|parameter| self.read_property(&crate::recipe::get_property_name(parameter)))
            .unwrap_or_default()
    }

    #[func]
    pub fn load_recipe(&mut self, path: GString) -> Status {
        let result =
            load_recipe(&path.to_string()).map(|recipe| self.replace_state(RecipeState::new(recipe)));
        to_status(result.map_err(|error| format!("{path}: {error}").into()))
    }

    #[func]
    pub fn save_recipe(&self, path: GString) -> Status {
        let result = save_recipe(&path.to_string(), self.get_current_state().recipe().clone());
        to_status(result.map_err(|error| format!("{path}: {error}").into()))
    }

    #[func]
    pub fn regenerate(&mut self) {
        self.is_recipe_dirty = true;
    }

    #[func]
    fn is_busy(&self) -> bool {
        self.is_recipe_dirty || self.runtime.as_ref().is_some_and(Runtime::is_busy)
    }

    #[func]
    fn is_loaded_at(&self, position: Vector3) -> bool {
        let is_ready = |runtime: &Runtime| {
            let (region, _) = runtime.stream().locate(self.to_cave_position(position))?;
            runtime.query_nodes(|nodes| nodes.is_region_ready(region.coordinate))
        };
        self.runtime.as_ref().and_then(is_ready).unwrap_or(false)
    }

    #[func]
    fn get_region_at(&self, position: Vector3) -> Vector3i {
        to_vector3i(self.state.recipe().locate(self.to_cave_position(position)).0)
    }

    #[func]
    fn get_spawn_transform(&self) -> Transform3D {
        let focus = self.find_focus_position().unwrap_or_default();
        let spawn_points = self
            .get_stream()
            .into_iter()
            .flat_map(|stream| stream.regions())
            .filter_map(|region| Some((region.recipe_version, region.offset, region.spawn_marker()?)));
        let nearest = spawn_points
            .min_by_key(|&(version, offset, _)| (std::cmp::Reverse(version), offset.distance(focus) as u64));
        match nearest {
            Some((_, offset, marker)) => {
                (self.get_region_transform(offset) * to_marker_transform(marker)).orthonormalized()
            }
            None => {
                log_error("there is no spawn point: wait for `generated`, and do not bury the entrance");
                self.get_world_transform()
            }
        }
    }

    #[func]
    fn get_markers(&self, #[opt(default = "")] kind: GString) -> Array<Gd<Marker3D>> {
        let markers =
            self.runtime.as_ref().and_then(|runtime| runtime.query_nodes(|nodes| nodes.list_markers()));
        let has_kind = |marker: &Gd<Marker3D>| {
            let extras =
                marker.has_meta("extras").then(|| marker.get_meta("extras").try_to::<VarDictionary>().ok());
            extras.flatten().and_then(|extras| extras.get("kind")) == Some(kind.to_variant())
        };
        markers.into_iter().flatten().filter(|marker| kind.is_empty() || has_kind(marker)).collect()
    }

    #[func]
    fn get_routes(&self, #[opt(default = Vector3i::ZERO)] region: Vector3i) -> Array<PackedVector3Array> {
        let Some(region) = self.get_stream().and_then(|stream| stream.region(to_ivec3(region))) else {
            return Array::new();
        };
        let transform = self.get_region_transform(region.offset);
        let routes = region.routes().unwrap_or_default().iter();
        routes
            .map(|route| {
                route
                    .points
                    .iter()
                    .map(|&point| transform * to_vector3(point))
                    .collect::<PackedVector3Array>()
            })
            .collect()
    }

    #[func]
    fn is_rock(&self, position: Vector3) -> bool {
        let location = self.get_stream().and_then(|stream| stream.locate(self.to_cave_position(position)));
        location.is_none_or(|(region, point)| region.snapshot.is_rock(point))
    }

    #[func]
    fn cast_ray(&self, from: Vector3, to: Vector3) -> VarDictionary {
        let origin = self.to_cave_position(from);
        let (direction, length) = (self.to_cave_position(to) - origin).as_vec3().normalize_and_length();
        let Some((region, hit)) =
            self.get_stream().and_then(|stream| stream.cast(origin, direction, length, 0.0))
        else {
            return VarDictionary::new();
        };
        let transform = self.get_region_transform(region.offset);
        vdict! {
            "position" => transform * to_vector3(hit.position),
            "normal" => (transform.basis * to_vector3(hit.normal)).normalized_or_zero(),
            "material" => hit.group.name(),
        }
    }

    #[func]
    fn dig(&mut self, position: Vector3, #[opt(default = 1.0)] radius: f32) -> i64 {
        self.append_edit(self.to_cave_position(position), Edit::sphere(Vec3::ZERO, radius))
    }

    #[func]
    fn dig_capsule(&mut self, from: Vector3, to: Vector3, #[opt(default = 1.0)] radius: f32) -> i64 {
        let start = self.to_cave_position(from);
        self.append_edit(
            start,
            Edit::capsule(Vec3::ZERO, (self.to_cave_position(to) - start).as_vec3(), radius),
        )
    }

    #[func]
    fn add_edit(&mut self, edit: AnyDictionary) -> i64 {
        match parse_edit(&edit.to_variant()) {
            Ok(edit) => self.append_edit(self.to_cave_position(to_vector3(edit.position)), edit),
            Err(error) => {
                log_error(error);
                INVALID_EDIT_ID
            }
        }
    }

    #[func]
    fn remove_edit(&mut self, id: i64) -> Status {
        let command = EditCommand::Remove(EditId(id.cast_unsigned()));
        let bytes = PackedByteArray::from(command.to_bytes());
        let result = self.modify_edits(|stream| stream.apply_command(command));
        to_status(result.map(|()| self.emit_deferred("edited", vslice![bytes])))
    }

    #[func]
    fn apply_command(&mut self, command: PackedByteArray) -> Status {
        to_status(
            self.modify_edits(|stream| stream.apply_command(EditCommand::from_bytes(command.as_slice())?)),
        )
    }

    #[func]
    fn list_commands(&self) -> Array<PackedByteArray> {
        let commands = self.get_stream().map(CaveStream::list_commands).unwrap_or_default();
        commands.iter().map(|command| PackedByteArray::from(command.to_bytes())).collect()
    }

    #[func]
    pub fn bake_scene(&mut self) -> Option<Gd<PackedScene>> {
        let result = match self.get_stream() {
            Some(stream) if !self.is_busy() && stream.regions().next().is_some() => {
                bake_scene(stream, self.get_node_settings())
            }
            _ => Err("there is no complete cave to bake: wait for `work_finished`".into()),
        };
        result.map_err(log_error).ok()
    }
}

impl SpeleoCave {
    fn get_stream(&self) -> Option<&CaveStream> {
        self.runtime.as_ref().map(Runtime::stream)
    }

    fn modify_edits<T>(&mut self, modify: impl FnOnce(&mut CaveStream) -> speleo::Result<T>) -> Result<T> {
        self.submit_recipe();
        let runtime =
            self.runtime.as_mut().ok_or("there is no cave to edit, because its recipe is invalid")?;
        let result = modify(runtime.stream_mut())?;
        runtime.mark_busy();
        self.has_newer_edits = true;
        Ok(result)
    }

    /// Appends `edit`, moved to `position` in the cave's space, and returns its id.
    fn append_edit(&mut self, position: DVec3, edit: Edit) -> i64 {
        let result = self.modify_edits(|stream| {
            let edit = stream.recipe().move_edit(edit, position);
            stream.edit(edit.clone()).map(|id| (id, EditCommand::Append(id, edit)))
        });
        result.map_err(log_error).map_or(INVALID_EDIT_ID, |(id, command)| {
            self.emit_deferred("edited", vslice![PackedByteArray::from(command.to_bytes())]);
            id.0.cast_signed()
        })
    }
}
