//! Applies converted updates to the entities of each cave, within a budget for each frame.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use bevy::{camera::visibility::NoAutoAabb, ecs::system::SystemParam, light::NotShadowCaster, prelude::*};
use speleo::{
    Marker, glam,
    live::{ChunkKey, Layer, StreamEvent},
};

use crate::{
    cave::CaveState,
    conversion::Update,
    events::{CaveReady, RegionReady, RockDetached, report_failure},
    hierarchy::{CaveChunk, CaveDebris, CaveMarker, CaveRegion, RegionFaults, RegionLinks},
    material::{CaveMaterial, create_rock_material, create_water_material},
    math::ConvertGlam,
    meshes::BoundedMesh,
};

/// A frame adds no more meshes once it has this many bytes of them, which bounds the render thread's uploads.
const MAX_FRAME_BYTE_COUNT: usize = 4 << 20;

#[derive(Resource)]
pub struct FrameBudget(pub Duration);

/// The descendants of a cave.
#[derive(Component, Default)]
pub struct CaveEntities {
    regions: HashMap<glam::IVec3, RegionEntities>,
}

struct RegionEntities {
    entity: Entity,
    chunks: HashMap<ChunkKey, Entity>,
    /// The markers and the debris, which last for one generation.
    objects: Vec<Entity>,
}

impl CaveEntities {
    pub fn despawn_regions(self, commands: &mut Commands) {
        for region in self.regions.into_values() {
            commands.entity(region.entity).try_despawn();
        }
    }
}

/// Each update is a run of its own system, so the budget includes its commands and the observers that they trigger.
pub fn apply_updates(world: &mut World) -> Result {
    let deadline = Instant::now().checked_add(world.resource::<FrameBudget>().0);
    let mut frame_byte_count = 0;
    while let Some(byte_count) = world.run_system_cached(apply_next_update)? {
        frame_byte_count += byte_count;
        if frame_byte_count >= MAX_FRAME_BYTE_COUNT || deadline.is_some_and(|time| Instant::now() >= time) {
            break;
        }
    }
    Ok(())
}

/// Returns the size of the update's mesh, or `None` if no cave has an update.
fn apply_next_update(
    mut caves: Query<(Entity, &mut CaveState, &mut CaveEntities, &GlobalTransform)>,
    mut spawner: Spawner,
) -> Option<usize> {
    caves.iter_mut().find_map(|(cave, mut state, mut entities, cave_transform)| {
        let update = state.updates.converted.pop_front()?;
        let byte_count = update.mesh.as_ref().map_or(0, BoundedMesh::count_bytes);
        spawner.apply_update(update, cave, cave_transform, &mut entities);
        Some(byte_count)
    })
}

/// The assets are `None` in an app with no renderer.
#[derive(SystemParam)]
struct Spawner<'w, 's> {
    commands: Commands<'w, 's>,
    regions: Query<'w, 's, (&'static CaveRegion, &'static GlobalTransform)>,
    meshes: Option<ResMut<'w, Assets<Mesh>>>,
    rock_materials: Option<ResMut<'w, Assets<CaveMaterial>>>,
    water_materials: Option<ResMut<'w, Assets<StandardMaterial>>>,
}

impl Spawner<'_, '_> {
    fn apply_update(
        &mut self,
        update: Update,
        cave: Entity,
        cave_transform: &GlobalTransform,
        entities: &mut CaveEntities,
    ) {
        let coordinate = match &update.event {
            &(StreamEvent::RegionAdded { region, offset }
            | StreamEvent::RegionChanged { region, offset }) => {
                let region =
                    entities.regions.entry(region).or_insert_with(|| self.spawn_region(cave, region));
                let transform = Transform::from_translation(offset.as_vec3().convert());
                self.commands.entity(region.entity).try_insert((transform, *cave_transform * transform));
                for object in region.objects.drain(..) {
                    self.commands.entity(object).try_despawn();
                }
                return;
            }
            StreamEvent::RegionRemoved(region) => {
                if let Some(region) = entities.regions.remove(region) {
                    self.commands.entity(region.entity).try_despawn();
                }
                return;
            }
            StreamEvent::Failed(error) => return report_failure(&mut self.commands, cave, error),
            StreamEvent::ChunkAdded(key, _)
            | StreamEvent::ChunkChanged(key, _)
            | StreamEvent::ChunkRemoved(key) => key.region,
            StreamEvent::MaterialChanged { region, .. }
            | StreamEvent::RegionReady { region, .. }
            | StreamEvent::LinksChanged { region, .. }
            | StreamEvent::FaultsChanged { region, .. }
            | StreamEvent::RockDetached { region, .. } => *region,
            _ => return,
        };
        if let Some(region) = entities.regions.get_mut(&coordinate) {
            self.update_region(update, cave, region);
        }
    }

    fn spawn_region(&mut self, cave: Entity, coordinate: glam::IVec3) -> RegionEntities {
        let region = CaveRegion {
            coordinate: coordinate.convert(),
            rock_material: reserve_handle(self.rock_materials.as_deref()),
            water_material: reserve_handle(self.water_materials.as_deref()),
        };
        let entity =
            self.commands.spawn((Name::new(format!("region {coordinate}")), region, ChildOf(cave))).id();
        RegionEntities { entity, chunks: HashMap::new(), objects: Vec::new() }
    }

    /// Does nothing if the game has despawned the region's entity.
    fn update_region(&mut self, update: Update, cave: Entity, entities: &mut RegionEntities) {
        let Ok((region, &region_transform)) = self.regions.get(entities.entity) else { return };
        // Observers and physics read the global transform before it is next propagated.
        let attach_to_region =
            |transform: Transform| (ChildOf(entities.entity), transform, region_transform * transform);
        let mesh = update
            .mesh
            .zip(self.meshes.as_mut())
            .map(|(BoundedMesh { mesh, bounds }, meshes)| (Mesh3d(meshes.add(mesh)), bounds, NoAutoAabb));
        let rock_material = MeshMaterial3d(region.rock_material.clone());
        let commands = &mut self.commands;
        match update.event {
            StreamEvent::ChunkAdded(key, data) | StreamEvent::ChunkChanged(key, data) => {
                let spawn_chunk = || commands.spawn(attach_to_region(Transform::IDENTITY)).id();
                let entity = *entities.chunks.entry(key).or_insert_with(spawn_chunk);
                let mut chunk = commands.entity(entity);
                match mesh {
                    Some(mesh) if key.layer == Layer::Water => {
                        chunk.try_insert((
                            mesh,
                            MeshMaterial3d(region.water_material.clone()),
                            NotShadowCaster,
                        ));
                    }
                    Some(mesh) => _ = chunk.try_insert((mesh, rock_material)),
                    None => {}
                }
                #[cfg(feature = "avian")]
                if let Some(body) = update.body {
                    body.insert_into(&mut chunk);
                }
                chunk.try_insert(CaveChunk { key, data });
            }
            StreamEvent::ChunkRemoved(key) => {
                if let Some(chunk) = entities.chunks.remove(&key) {
                    commands.entity(chunk).try_despawn();
                }
            }
            StreamEvent::MaterialChanged { material, .. } => {
                if let (Some(extension), Some(rock_materials), Some(water_materials)) =
                    (update.material, &mut self.rock_materials, &mut self.water_materials)
                {
                    let rock = create_rock_material(extension, rock_materials.get(&region.rock_material));
                    let water = create_water_material(&material, water_materials.get(&region.water_material));
                    // Insertion fails only for an id with no strong handle.
                    _ = rock_materials.insert(&region.rock_material, rock);
                    _ = water_materials.insert(&region.water_material, water);
                }
            }
            StreamEvent::RegionReady { markers, .. } => {
                entities.objects.extend(markers.iter().map(|marker| {
                    let components = (Name::new(marker.name.clone()), CaveMarker(marker.clone()));
                    commands.spawn((attach_to_region(compute_marker_transform(marker)), components)).id()
                }));
                commands.trigger(RegionReady { entity: cave, region: entities.entity });
                if let Some(first_region) = update.first_region {
                    let spawn_point = first_region.spawn_marker.map(|marker| {
                        let transform = region_transform * compute_marker_transform(&marker);
                        transform.compute_transform().with_scale(Vec3::ONE)
                    });
                    commands.trigger(CaveReady { entity: cave, spawn_point });
                }
            }
            StreamEvent::LinksChanged { links, .. } => {
                commands.entity(entities.entity).try_insert(RegionLinks(links));
            }
            StreamEvent::FaultsChanged { faults, .. } => {
                commands.entity(entities.entity).try_insert(RegionFaults(faults));
            }
            StreamEvent::RockDetached { debris, .. } => {
                let centre = debris.centre.convert();
                let mut piece = commands
                    .spawn((attach_to_region(Transform::from_translation(centre)), CaveDebris(debris)));
                if let Some(mesh) = mesh {
                    piece.with_child((mesh, rock_material, Transform::from_translation(-centre)));
                }
                #[cfg(feature = "avian")]
                if let Some(body) = update.body {
                    body.insert_into(&mut piece);
                }
                let debris = piece.id();
                entities.objects.push(debris);
                commands.trigger(RockDetached { entity: cave, debris });
            }
            _ => {}
        }
    }
}

fn reserve_handle<A: Asset>(assets: Option<&Assets<A>>) -> Handle<A> {
    assets.map(Assets::reserve_handle).unwrap_or_default()
}

/// A marker faces along its +z axis, and Bevy's forward is -z.
fn compute_marker_transform(marker: &Marker) -> Transform {
    let rotation = marker.rotation.convert() * Quat::from_rotation_y(std::f32::consts::PI);
    Transform::from_translation(marker.position.convert()).with_rotation(rotation)
}
