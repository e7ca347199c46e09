// Samples the flow frame: the hydrological state at a position. See `src/field/frame.rs`.

#import common/atlas
#import constants/layout

// The texels of a frame: the flow and log speed; the height, radius, reactant and exposure; then the process weights,
// four to a texel.
const FLOW_TEXEL: i32 = 0;
const PASSAGE_TEXEL: i32 = 1;
const FIRST_WEIGHT_TEXEL: i32 = 2;

@group(0) @binding(10) var frames: texture_storage_3d<rgba32float, read>;

// The texture coordinates of one texel of the frame at a brick corner of `chunk`.
fn get_frame_texel(chunk: u32, corner: vec3i, texel: i32) -> vec3i {
    return corner + 5 * vec3(texel, i32(chunk % ATLAS_HEIGHT), i32(chunk / ATLAS_HEIGHT));
}

fn load_frame_texel(texel: vec3i) -> vec4f {
    return textureLoad(frames, texel);
}

// One texel of the frame at the bottom and top of a vertical line through a brick.
struct FrameColumn {
    bottom: vec4f,
    top: vec4f,
}

// `fraction` is the line's position within the brick along x and z, in [0, 1].
fn load_frame_column(chunk: u32, brick: vec3i, texel: i32, fraction: vec2f) -> FrameColumn {
    let first_texel = get_frame_texel(chunk, brick & vec3(3), texel);
    // The four rows along x share one loop, which keeps the code small. Each result is shifted in.
    var rows: array<vec4f, 4>;
    var row = 0;
    loop {
        let texel = first_texel + vec3(0, row & 1, row >> 1u);
        let value = mix(load_frame_texel(texel), load_frame_texel(texel + vec3(1, 0, 0)), fraction.x);
        rows = array(rows[1], rows[2], rows[3], value);
        continuing {
            row++;
            break if row == 4;
        }
    }
    return FrameColumn(mix(rows[0], rows[2], fraction.y), mix(rows[1], rows[3], fraction.y));
}

fn interpolate_frame_column(column: FrameColumn, height_fraction: f32) -> vec4f {
    return mix(column.bottom, column.top, height_fraction);
}

fn get_weight_texel(weight_index: u32) -> i32 {
    return FIRST_WEIGHT_TEXEL + i32(weight_index / 4u);
}
