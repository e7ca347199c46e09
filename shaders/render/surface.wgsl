// A point of the surface, as the materials and the lighting receive it. The materials do not read `hit`, `view_depth`
// or `to_eye`.

#import render/rock

// The height above the stream bed that an attribute of 1 encodes, in metres.
const ATTRIBUTE_HEIGHT_RANGE = 8.0;
// The base-2 logarithm of the speed in m/s that a flow attribute of 1 encodes.
const ATTRIBUTE_LOG_SPEED_RANGE = 8.0;

struct Surface {
    // 1 on geometry, and 0 on the background.
    hit: f32,
    view_depth: f32,
    position: vec3f,
    normal: vec3f,
    to_eye: vec3f,
    // A group index, FIGURE or WATER. The material of the rock depends on `weights`, and not on the group.
    material: u32,
    // The side of the pixel, in metres.
    footprint: f32,
    flow: vec3f,
    log_speed: f32,
    // `Vertex::surface`: exposure, height above the stream bed, reactant and scallop weight.
    attributes: vec4f,
    // `Vertex::weights`: wetness, and the coverage of speleothems, breakdown and sediment.
    weights: vec4f,
    // The result of `sample_style`.
    style: RockStyle,
}
