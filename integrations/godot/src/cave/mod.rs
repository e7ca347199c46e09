//! The node `SpeleoCave`: its properties and signals, and its work in each frame.

mod methods;
mod parameters;
mod runtime;

use std::time::{Duration, Instant};

use godot::{
    classes::{ArrayMesh, Engine, Material, node::InternalMode, notify::Node3DNotification},
    prelude::*,
    register::info::PropertyInfo,
};
use speleo::{glam::DVec3, live::StreamSettings};

use crate::{
    Result,
    convert::{to_vec3, to_vector3, to_vector3i},
    recipe::{InputFileCache, RecipeState, list_properties},
    scene::{NodeSettings, Notice},
};
use runtime::Runtime;

/// The editor has no frame rate to keep, so it shows a new cave sooner.
const EDITOR_BUDGET_FACTOR: f32 = 8.0;
const MAX_BUDGET_MS: f32 = 1000.0;
const MIB_SHIFT: u32 = 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, GodotConvert, Var, Export)]
#[godot(via = GString)]
#[expect(non_camel_case_types, reason = "the names are the property's values, in lower case like a recipe's")]
pub enum Backend {
    #[default]
    auto,
    gpu,
    cpu,
}

#[derive(GodotClass)]
#[class(tool, init, base = Node3D)]
pub struct SpeleoCave {
    base: Base<Node3D>,

    #[export_group(name = "Streaming")]
    #[export]
    #[var(get = get_focus, set = set_focus)]
    focus: PhantomVar<Option<Gd<Node3D>>>,
    #[export(range = (0.0, 256.0, 0.1, or_greater, suffix = "m"))]
    #[init(val = StreamSettings::default().reach)]
    streaming_radius: f32,
    #[export(range = (0.0, 256.0, 0.1, or_greater, suffix = "m"))]
    #[init(val = StreamSettings::default().lod_distance)]
    lod_distance: f32,
    #[export(range = (64.0, 16384.0, 1.0, or_greater, suffix = "MiB"))]
    #[init(val = (StreamSettings::default().memory_cap >> MIB_SHIFT) as u32)]
    memory_cap_mib: u32,
    #[export(range = (0.0, 16.0, 0.05, or_greater, suffix = "ms"))]
    #[init(val = 1.0)]
    frame_budget_ms: f32,
    #[export]
    backend: Backend,

    #[export_group(name = "Physics")]
    #[export]
    #[init(val = true)]
    collision_enabled: bool,
    #[export(flags_3d_physics)]
    #[init(val = 1)]
    collision_layer: u32,
    #[export]
    #[init(val = true)]
    navigation_enabled: bool,
    #[export(flags_3d_navigation)]
    #[init(val = 1)]
    navigation_layers: u32,
    #[export]
    #[init(val = true)]
    remove_detached_rock: bool,

    #[export_group(name = "Rendering")]
    #[export]
    #[init(val = true)]
    cast_shadows: bool,
    #[export]
    rock_material_override: Option<Gd<Material>>,
    #[export]
    water_material_override: Option<Gd<Material>>,

    focus_id: Option<InstanceId>,
    state: RecipeState,
    input_files: InputFileCache,
    /// Whether `state` has changed since it was last given to the stream.
    #[init(val = true)]
    is_recipe_dirty: bool,
    /// Whether the stream has newer edits than `state`. They are copied only when needed, as there may be thousands.
    has_newer_edits: bool,
    runtime: Option<Runtime>,
}

#[godot_api]
impl SpeleoCave {
    #[signal]
    fn generated();
    #[signal]
    fn generation_failed(message: GString);
    #[signal]
    fn work_finished();
    #[signal]
    fn region_ready(region: Vector3i);
    #[signal]
    fn region_removed(region: Vector3i);
    #[signal]
    fn faults_changed(region: Vector3i, faults: PackedStringArray);
    #[signal]
    fn rock_detached(mesh: Gd<ArrayMesh>, world_transform: Transform3D, volume: f32);
    #[signal]
    fn edited(command: PackedByteArray);

    #[func]
    fn get_focus(&self) -> Option<Gd<Node3D>> {
        Gd::try_from_instance_id(self.focus_id?).ok()
    }

    #[func]
    fn set_focus(&mut self, node: Option<Gd<Node3D>>) {
        self.focus_id = node.map(|node| node.instance_id());
    }
}

#[godot_api]
impl INode3D for SpeleoCave {
    // The internal notification leaves `_process` to a script that extends this class.
    fn on_notification(&mut self, notification: Node3DNotification) {
        match notification {
            Node3DNotification::READY => {
                self.base_mut().set_process_internal(true);
                self.submit_recipe();
            }
            Node3DNotification::INTERNAL_PROCESS => self.update(),
            _ => {}
        }
    }

    fn on_get_property_list(&mut self) -> Vec<PropertyInfo> {
        list_properties(self.state.recipe())
    }

    fn on_get(&self, property: StringName) -> Option<Variant> {
        self.read_property(&property.to_string())
    }

    fn on_set(&mut self, property: StringName, value: Variant) -> bool {
        self.write_property(&property.to_string(), &value)
    }

    fn on_property_get_revert(&self, property: StringName) -> Option<Variant> {
        self.read_property_default(&property.to_string())
    }
}

pub fn log_error(error: impl std::fmt::Display) {
    godot_error!("SpeleoCave: {error}");
}

fn is_editor() -> bool {
    Engine::singleton().is_editor_hint()
}

impl SpeleoCave {
    /// A deferred handler runs outside this node's methods, so it may do anything to the node.
    fn emit_deferred(&mut self, signal: &str, arguments: &[Variant]) {
        self.base_mut().call_deferred("emit_signal", &[&[signal.to_variant()], arguments].concat());
    }

    fn report_failure(&mut self, error: impl std::fmt::Display) {
        log_error(&error);
        self.emit_deferred("generation_failed", vslice![error.to_string()]);
    }

    fn get_world_transform(&self) -> Transform3D {
        if self.base().is_inside_tree() {
            self.base().get_global_transform()
        } else {
            self.base().get_transform()
        }
    }

    fn to_cave_position(&self, world_position: Vector3) -> DVec3 {
        to_vec3(self.get_world_transform().affine_inverse() * world_position).into()
    }

    /// The transform from a region's space, whose origin is at `offset` in the cave, to world space.
    fn get_region_transform(&self, offset: DVec3) -> Transform3D {
        self.get_world_transform().translated_local(to_vector3(offset.as_vec3()))
    }

    /// In the cave's space. `None` if there is neither a focus nor a game's camera.
    fn find_focus_position(&self) -> Option<DVec3> {
        let find_camera =
            || self.base().get_viewport().filter(|_| !is_editor())?.get_camera_3d().map(Gd::upcast);
        let node = self.get_focus().or_else(find_camera).filter(|node| node.is_inside_tree())?;
        Some(self.to_cave_position(node.get_global_position()))
    }

    fn get_stream_settings(&self) -> StreamSettings {
        let mut settings = StreamSettings::default();
        settings.reach = self.streaming_radius;
        settings.memory_cap = u64::from(self.memory_cap_mib) << MIB_SHIFT;
        settings.collider = self.collision_enabled;
        settings.navmesh = self.navigation_enabled;
        settings.lod_distance =
            if self.lod_distance > 0.0 && !is_editor() { self.lod_distance } else { f32::INFINITY };
        settings.removes_detached_rock = self.remove_detached_rock;
        settings
    }

    fn get_node_settings(&self) -> NodeSettings {
        NodeSettings {
            collision_layer: self.collision_layer,
            navigation_layers: self.navigation_layers,
            casts_shadows: self.cast_shadows,
            rock_material: self.rock_material_override.clone(),
            water_material: self.water_material_override.clone(),
        }
    }

    /// Gives the stream any change to the recipe. A new `backend` starts a new stream.
    fn submit_recipe(&mut self) {
        if std::mem::take(&mut self.is_recipe_dirty)
            && let Err(error) = self.try_submit_recipe()
        {
            self.report_failure(error);
        }
    }

    fn try_submit_recipe(&mut self) -> Result<()> {
        self.copy_newer_edits();
        let recipe = self.state.recipe().clone();
        let files = self.input_files.load(&recipe)?;
        let backend = self.backend;
        if let Some(runtime) = self.runtime.as_mut().filter(|runtime| runtime.can_continue_on(backend)) {
            runtime.mark_busy();
            return Ok(runtime.stream_mut().set_recipe(recipe, files)?);
        }
        let (mut runtime, root) = Runtime::start(backend, recipe, files, self.get_node_settings())?;
        runtime.stream_mut().set_settings(self.get_stream_settings());
        if let Some(previous) = self.runtime.replace(runtime) {
            previous.free_nodes();
        }
        // An internal child with no owner is neither saved nor duplicated.
        self.base_mut().add_child_ex(&root).internal(InternalMode::FRONT).done();
        Ok(())
    }

    fn update(&mut self) {
        let start_time = Instant::now();
        self.submit_recipe();
        let (focus, stream_settings, node_settings) =
            (self.find_focus_position(), self.get_stream_settings(), self.get_node_settings());
        let budget_ms = self.frame_budget_ms * if is_editor() { EDITOR_BUDGET_FACTOR } else { 1.0 };
        let budget = Duration::try_from_secs_f32(budget_ms.min(MAX_BUDGET_MS) / 1e3).unwrap_or_default();
        let Some(runtime) = &mut self.runtime else { return };
        runtime.stream_mut().set_settings(stream_settings);
        let recipe = self.state.recipe();
        runtime.follow(focus.unwrap_or_else(|| recipe.region_offset(recipe.region.into())));
        let scene = runtime.poll();

        // A handler of the tree's signals may call this node while its descendants change.
        let guard = self.base_mut();
        let notices = scene.borrow_mut().advance(node_settings, start_time, budget);
        drop(guard);
        for notice in notices {
            self.report_notice(notice);
        }
        if self.runtime.as_mut().is_some_and(Runtime::has_become_idle) && !self.is_recipe_dirty {
            self.emit_deferred("work_finished", &[]);
        }
    }

    fn report_notice(&mut self, notice: Notice) {
        let Some(runtime) = &mut self.runtime else { return };
        match notice {
            Notice::RegionReady(region) => {
                let is_new_cave = runtime.is_first_of_recipe(region);
                self.emit_deferred("region_ready", vslice![to_vector3i(region)]);
                if is_new_cave {
                    self.emit_deferred("generated", &[]);
                }
            }
            Notice::RegionRemoved(region) => {
                self.emit_deferred("region_removed", vslice![to_vector3i(region)])
            }
            Notice::FaultsChanged(region, faults) => {
                let messages = PackedStringArray::from_iter(
                    faults.iter().map(|fault| GString::from(&fault.to_string())),
                );
                self.emit_deferred("faults_changed", vslice![to_vector3i(region), messages]);
            }
            Notice::RockDetached { region, mesh, centre, volume } => {
                let Some(offset) = runtime.stream().region(region).map(|region| region.offset) else {
                    return;
                };
                let transform = self.get_region_transform(offset).translated_local(centre);
                self.emit_deferred("rock_detached", vslice![mesh, transform, volume]);
            }
            Notice::Failed(error) => self.report_failure(error),
        }
    }
}
