//! An exported GLB in Bevy's glTF loader, as `docs/engines/bevy.md` describes it.

use avian3d::prelude::*;
use bevy::{
    camera::{primitives::Aabb, visibility::VisibilityClass},
    gltf::{
        GltfExtras, GltfMaterialExtras, GltfMaterialName, GltfMeshExtras, GltfMeshName, GltfSceneExtras,
        GltfSceneName,
    },
    prelude::*,
    world_serialization::WorldInstanceReady,
};
use bevy_speleo::speleo::{Backend, Generator};

use crate::{
    offscreen::update_until,
    support::{TestApp, create_renderer_plugins, parse_recipe, take_logged_errors, to_bevy_vector},
};

/// Bevy's default feature `reflect_auto_register` does this.
fn register_scene_types(app: &mut App) {
    app.register_type::<(Transform, GlobalTransform, TransformTreeChanged, ChildOf, Children, Name)>()
        .register_type::<(Visibility, InheritedVisibility, ViewVisibility, VisibilityClass, Aabb)>()
        .register_type::<(Mesh3d, MeshMaterial3d<StandardMaterial>, GltfExtras, GltfSceneExtras, GltfSceneName)>()
        .register_type::<(GltfMeshExtras, GltfMeshName, GltfMaterialExtras, GltfMaterialName)>();
}

fn add_colliders(
    ready: On<WorldInstanceReady>,
    children: Query<&Children>,
    meshes: Query<&Name, With<Mesh3d>>,
    mut commands: Commands,
) {
    for entity in children.iter_descendants(ready.entity) {
        if meshes.get(entity).is_ok_and(|name| name.ends_with(".collider")) {
            let collider = ColliderConstructor::TrimeshFromMesh;
            commands.entity(entity).insert((collider, RigidBody::Static, Visibility::Hidden));
        }
    }
}

#[test]
fn engine_glb_loads_with_its_baked_maps_collider_and_markers() {
    let mut app = TestApp::new(None, |app, assets| {
        app.add_plugins((create_renderer_plugins(assets), PhysicsPlugins::default(), register_scene_types));
    });
    let recipe =
        "preset = 'engine'\nsize = [24, 14, 24]\nvoxel_size = 0.5\nexport.texel_size = 0.25\nexport.lods = 1";
    let cave = Generator::new(Backend::Gpu).unwrap().generate(&parse_recipe(recipe)).unwrap();
    cave.save(app.asset_directory.path().join("cave.glb")).unwrap();
    let scene = app.world().load_asset(GltfAssetLabel::Scene(0).from_asset("cave.glb"));
    let gltf: Handle<Gltf> = app.world().load_asset("cave.glb");
    app.world_mut().spawn(WorldAssetRoot(scene)).observe(add_colliders);
    update_until(&mut app, |app| {
        assert_eq!(take_logged_errors(), [""; 0]);
        app.world_mut().query::<&Collider>().iter(app.world()).next().is_some()
    });
    app.update();
    app.update();

    let mut nodes = app.world_mut().query::<(&Name, &GlobalTransform, &GltfExtras)>();
    let (_, entrance, extras) =
        nodes.iter(app.world()).find(|(name, ..)| name.as_str() == "entrance").unwrap();
    let position = entrance.translation();
    assert!(extras.value.contains("station"));
    assert!(position.distance(to_bevy_vector(cave.spawn_point().unwrap().unwrap())) < 1e-3);
    let floor_distance = app.cast_physics_ray(Ray3d::new(position + Vec3::Y, Dir3::NEG_Y)).unwrap();
    assert!((floor_distance - 1.0).abs() < 0.3, "{floor_distance} m");

    let world = app.world();
    assert_eq!(world.resource::<Assets<Gltf>>().get(&gltf).unwrap().scenes.len(), 2);
    let materials = world.resource::<Assets<StandardMaterial>>().iter().map(|(_, material)| material);
    let baked_maps: Vec<_> = materials.filter_map(|material| material.occlusion_texture.as_ref()).collect();
    assert!(!baked_maps.is_empty());
    assert!(baked_maps.iter().all(|&map| world.resource::<Assets<Image>>().contains(map)));
}
