// Passes Speleo's material to Bevy's forward lighting. `bevy_speleo::material` is `speleo::render::material_wgsl()`.

import bevy_pbr::{
    decal::clustered::apply_decals,
    render::{
        forward_io::{FragmentOutput, VertexOutput},
        mesh_functions,
        mesh_view_bindings::view,
        pbr_fragment::pbr_input_from_standard_material,
        pbr_functions::{apply_pbr_lighting, main_pass_post_lighting_processing},
        view_transformations::position_world_to_clip,
    },
};
import bevy_speleo::material::shade_surface;

// Relief that faces away from the eye would be hidden, and a headlamp would leave it black. Its normal is bent until its
// cosine with the view direction is this, or that of the mesh if that is less.
const MIN_FACING = 0.3;

// Matches the layout in `RockExtension::specialize`.
struct RockVertex {
    @builtin(instance_index) instance_index: u32,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) flow: vec4f,
    @location(3) attributes: vec4f,
    @location(4) weights: vec4f,
}

struct RockFragment {
    @builtin(position) position: vec4f,
    @location(0) local_position: vec3f,
    @location(1) local_normal: vec3f,
    @location(2) flow: vec4f,
    @location(3) attributes: vec4f,
    @location(4) weights: vec4f,
    @location(5) @interpolate(flat) instance_index: u32,
}

@vertex
fn vertex(in: RockVertex) -> RockFragment {
    let world_from_local = mesh_functions::get_world_from_local(in.instance_index);
    let world_position = mesh_functions::mesh_position_local_to_world(world_from_local, vec4(in.position, 1.0));
    return RockFragment(position_world_to_clip(world_position.xyz), in.position, in.normal, in.flow, in.attributes,
        in.weights, in.instance_index);
}

@fragment
fn fragment(in: RockFragment, @builtin(front_facing) is_front: bool) -> FragmentOutput {
    let world_from_local = mesh_functions::get_world_from_local(in.instance_index);
    // The side of a pixel in the cave's metres. `position.w` is the reciprocal of the clip-space w.
    let pixels_per_metre = 0.5 * view.clip_from_view[1][1] * view.viewport.w * abs(in.position.w);
    let footprint = 1.0 / (pixels_per_metre * length(world_from_local[1].xyz));
    // With MSAA, a pixel's centre can be outside its triangle, where the attributes are extrapolated.
    let surface = shade_surface(in.local_position, in.local_normal, clamp(in.flow, vec4(-1.0), vec4(1.0)),
        saturate(in.attributes), saturate(in.weights), footprint);

    var geometry: VertexOutput;
    geometry.position = in.position;
    geometry.world_position = world_from_local * vec4(in.local_position, 1.0);
    geometry.world_normal = mesh_functions::mesh_normal_local_to_world(in.local_normal, in.instance_index);
    geometry.instance_index = in.instance_index;

    var pbr_input = pbr_input_from_standard_material(geometry, is_front);
    pbr_input.material.base_color *= vec4(surface.color, 1.0);
    pbr_input.material.perceptual_roughness *= surface.roughness;
    let normal = mesh_functions::mesh_normal_local_to_world(surface.normal, in.instance_index);
    let min_facing = min(MIN_FACING, dot(pbr_input.world_normal, pbr_input.V));
    pbr_input.N = normalize(normal + pbr_input.V * max(min_facing - dot(normal, pbr_input.V), 0.0));
    apply_decals(&pbr_input);
    return FragmentOutput(main_pass_post_lighting_processing(pbr_input, apply_pbr_lighting(pbr_input)));
}
