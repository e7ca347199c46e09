// Evaluates the material at a list of surface points.

#import constants/render
#import render/math
#import render/pbr_material

// Both match `src/render/material_sampler.rs`.
struct SurfaceSample {
    position: array<f32, 3>,
    normal: array<f32, 3>,
    flow: u32,
    attributes: u32,
    weights: u32,
    footprint: f32,
}

struct MaterialSample {
    color_roughness: u32,
    normal: array<u32, 2>,
}

@group(0) @binding(40) var<storage> surface_samples: array<SurfaceSample>;
@group(0) @binding(41) var<storage, read_write> material_samples: array<MaterialSample>;

@compute @workgroup_size(SAMPLING_GROUP_SIZE)
fn sample_materials(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= arrayLength(&surface_samples) {
        return;
    }
    let point = surface_samples[thread.x];
    let material = shade_surface(
        vec3(point.position[0], point.position[1], point.position[2]),
        vec3(point.normal[0], point.normal[1], point.normal[2]),
        unpack4x8snorm(point.flow),
        unpack4x8unorm(point.attributes),
        unpack4x8unorm(point.weights),
        point.footprint,
    );
    material_samples[thread.x] = MaterialSample(
        pack4x8unorm(vec4(linear_to_srgb(material.color), material.roughness)),
        array(pack2x16snorm(material.normal.xy), pack2x16snorm(vec2(material.normal.z, 0.0))),
    );
}
