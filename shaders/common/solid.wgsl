// Analytic SDFs of deposits and their scars, anchored to the eroded rock. Its CPU reference is
// `src/field/sdf/solid.rs`, which documents each member.

#import common/fracture
#import common/shape
#import common/table
#import constants/solid

struct AnalyticSolid {
    shape: Shape,
    detail: vec4f,
    waves: vec4f,
    kind: u32,
    group: u32,
    blend_width: f32,
    coating_width: f32,
    shear: f32,
    length_compensation: f32,
    strength_threshold: f32,
    process: u32,
}

const SOLID_TEXELS: u32 = 12u;

@group(0) @binding(11) var anchored_solids: texture_3d<u32>;

fn load_solid(table: texture_3d<u32>, index: u32) -> AnalyticSolid {
    let first = SOLID_TEXELS * index;
    let shape_record = array(
        load_table_words(table, first),
        load_table_words(table, first + 1u),
        load_table_words(table, first + 2u),
        load_table_words(table, first + 3u),
        load_table_words(table, first + 4u),
        load_table_words(table, first + 5u),
        load_table_words(table, first + 6u),
        load_table_words(table, first + 7u),
    );
    let surface = load_table_words(table, first + 10u);
    let anchoring = load_table_words(table, first + 11u);
    return AnalyticSolid(
        decode_shape(shape_record),
        load_table_floats(table, first + 8u),
        load_table_floats(table, first + 9u),
        surface.x, surface.y, bitcast<f32>(surface.z), bitcast<f32>(surface.w),
        bitcast<f32>(anchoring.x), bitcast<f32>(anchoring.y), bitcast<f32>(anchoring.z), anchoring.w,
    );
}

fn load_solid_kind(table: texture_3d<u32>, index: u32) -> u32 {
    return load_table_words(table, SOLID_TEXELS * index + 10u).x;
}

fn spindle_distance(solid: AnalyticSolid, radial: vec2f, axial: f32) -> f32 {
    let edge_radius = solid.detail.y;
    let phase = solid.waves.z;
    let tip_distance = saturate(1.0 - axial / solid.shape.length);
    let taper = tip_distance * mix(1.0, tip_distance * tip_distance * tip_distance, solid.detail.x);
    let radius = solid.shape.start_section.x + solid.shape.section_delta.x * (1.0 - taper);
    // Two slow waves, incommensurate with the rings, vary their spacing and size, and displace the axis.
    // They stop half a ring from the tip, so that no sample of a cup's rim overhangs the one below it.
    let angle = solid.waves.x * min(axial, solid.shape.length - radians(180.0) / (abs(solid.waves.x) + 1e-3));
    let drift = sin(vec2(0.37, 0.23) * angle + vec2(1.0, 2.0) * phase);
    let offset = radial - drift * (WANDER_AMPLITUDE * solid.detail.z * radius);
    let direction = offset / sqrt(dot(offset, offset) + 1e-3);
    // A skewed wave gives plates with a sloping top and an undercut. Each is tilted.
    let plate_angle = angle + 1.1 * drift.x + 0.8 * (direction.x * drift.y - direction.y * drift.x);
    let plate = sin(plate_angle) * (1.0 + 0.7 * cos(plate_angle)) * (0.7 + 0.3 * drift.y);
    let flute_phase = direction * solid.waves.y + 0.4 * drift;
    let flute = 0.5 * (sin(flute_phase.x + phase) + sin(1.27 * flute_phase.y + 2.0 * phase));
    let side_distance = length(offset)
        - radius * (1.0 + solid.detail.z * (plate + BULGE_AMPLITUDE * drift.x * drift.y)) * (1.0 + solid.detail.w * flute * min(tip_distance / FLUTE_FADE_LENGTH, 1.0));
    let cup_radius = CUP_RADIUS * radius;
    let cup = max(1.0 - dot(offset, offset) / (cup_radius * cup_radius + 1e-4), 0.0);
    let cap_distance = max(axial - solid.shape.length + solid.shape.bluntness * cup, -axial - solid.waves.w);
    let outside = vec2(side_distance, cap_distance) + edge_radius;
    return length(max(outside, vec2(0.0))) + min(max(outside.x, outside.y), 0.0) - edge_radius;
}

// 1 for a solid that is added to the rock, and -1 for one that is subtracted.
fn get_solid_sign(solid: AnalyticSolid) -> f32 {
    return select(1.0, -1.0, solid.group == CAVITY_GROUP);
}

// The solid's field at a point relative to its shape's start: positive on the rock side of its surface.
fn evaluate_solid(solid: AnalyticSolid, point: vec3f) -> f32 {
    return evaluate_solid_kind(solid, solid.kind, point);
}

// `kind` must equal `solid.kind`. If it is a constant, the code of the other kinds is removed.
fn evaluate_solid_kind(solid: AnalyticSolid, kind: u32, point: vec3f) -> f32 {
    let local = rotate_to_local(solid.shape, point);
    var distance: f32;
    if kind == RIDGE {
        let rise = solid.shear * clamp(local.z, 0.0, solid.shape.length);
        distance = swept_distance(solid.shape, local - vec3(0.0, rise, 0.0));
    } else if kind == BLOCK {
        distance = max(prism_distance(solid.shape, local), dot(local, solid.detail.xyz) - solid.detail.w);
        distance = max(distance, fracture_distance(solid.shape, solid.waves, local));
    } else {
        distance = spindle_distance(solid, point.xz, local.z);
    }
    return -get_solid_sign(solid) * distance;
}
