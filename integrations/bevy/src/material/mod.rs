//! The rock's material, which is Speleo's WGSL under Bevy's lighting, and the water's.

mod bindings;

use bevy::{
    asset::uuid_handle,
    material::OpaqueRendererMethod,
    mesh::MeshVertexBufferLayoutRef,
    pbr::{ExtendedMaterial, MaterialExtension, MaterialExtensionKey, MaterialExtensionPipeline},
    prelude::*,
    render::render_resource::{RenderPipelineDescriptor, SpecializedMeshPipelineError},
    shader::ShaderRef,
};
pub use bindings::{MaterialUploader, RockExtension};
use speleo::material::MaterialData;

use crate::meshes::{ATTRIBUTE_FLOW, ATTRIBUTE_SURFACE, ATTRIBUTE_WEIGHTS};

const ROCK_SHADER: Handle<Shader> = uuid_handle!("6f0d1c52-83a7-4b9e-a1c4-2e57d9b0c3f8");
const CORE_SHADER: Handle<Shader> = uuid_handle!("b94e27a1-5c08-4d63-8f72-c1a03e6d95b4");

/// The material of rock, decor and debris. The `base_color` and `perceptual_roughness` of its base are factors on the
/// procedural values, and changes to the base persist while the region is loaded.
pub type CaveMaterial = ExtendedMaterial<StandardMaterial, RockExtension>;

impl MaterialExtension for RockExtension {
    fn vertex_shader() -> ShaderRef {
        ROCK_SHADER.into()
    }

    fn fragment_shader() -> ShaderRef {
        ROCK_SHADER.into()
    }

    fn specialize(
        _pipeline: &MaterialExtensionPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        layout: &MeshVertexBufferLayoutRef,
        _key: MaterialExtensionKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        // The prepass and the shadow passes keep Bevy's own shader and layout.
        if descriptor.vertex.shader == ROCK_SHADER {
            descriptor.vertex.buffers = vec![layout.0.get_layout(&[
                Mesh::ATTRIBUTE_POSITION.at_shader_location(0),
                Mesh::ATTRIBUTE_NORMAL.at_shader_location(1),
                ATTRIBUTE_FLOW.at_shader_location(2),
                ATTRIBUTE_SURFACE.at_shader_location(3),
                ATTRIBUTE_WEIGHTS.at_shader_location(4),
            ])?];
        }
        Ok(())
    }
}

pub fn register_material(app: &mut App) {
    app.add_plugins(MaterialPlugin::<CaveMaterial>::default()).add_systems(PreStartup, insert_shaders);
}

fn insert_shaders(mut shaders: ResMut<Assets<Shader>>) -> Result {
    let core_source = bindings::relocate_bindings(&speleo::render::material_wgsl()?)?;
    shaders.insert(&CORE_SHADER, Shader::from_wesl(core_source, "embedded://bevy_speleo/material.wesl"))?;
    let rock_source = include_str!("rock.wesl");
    shaders.insert(&ROCK_SHADER, Shader::from_wesl(rock_source, "embedded://bevy_speleo/rock.wesl"))?;
    Ok(())
}

/// It keeps the base of `previous`.
pub fn create_rock_material(extension: RockExtension, previous: Option<&CaveMaterial>) -> CaveMaterial {
    let default_base = || StandardMaterial {
        perceptual_roughness: 1.0,
        // The mesh has only the air side of the rock, so its back faces must cast the shadows of lights outside the cave.
        cull_mode: None,
        opaque_render_method: OpaqueRendererMethod::Forward,
        ..default()
    };
    CaveMaterial { base: previous.map_or_else(default_base, |material| material.base.clone()), extension }
}

/// Its colour and opacity are in the vertices. It keeps all but the roughness of `previous`.
pub fn create_water_material(data: &MaterialData, previous: Option<&StandardMaterial>) -> StandardMaterial {
    let material = previous.cloned().unwrap_or_else(|| StandardMaterial {
        alpha_mode: AlphaMode::Blend,
        cull_mode: None,
        double_sided: true,
        ..default()
    });
    StandardMaterial { perceptual_roughness: data.palette.water.roughness, ..material }
}
