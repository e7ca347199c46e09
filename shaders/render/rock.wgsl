// The per-cave uniform of the materials and patterns. Matches `src/material/uniforms.rs`.

#import common/area_volume
#import constants/render

// `src/appearance/palette.rs` documents each member. A material is a colour and a roughness.
struct Palette {
    walls: vec4f,
    wet_walls: vec4f,
    speleothems: vec4f,
    breakdown: vec4f,
    sediment: vec4f,
    water: vec4f,
    dark_bed_tint: vec3f,
    light_bed_tint: vec3f,
    stain_tint: vec3f,
    seepage_tint: vec3f,
    silt_color: vec4f,
    bedding: f32,
    weathering: f32,
    grain: f32,
    veins: f32,
    cross_bedding: f32,
    vesicles: f32,
    polish: f32,
    translucency: f32,
}

// What an area can override.
struct RockStyle {
    // The strengths of the processes that shading continues below the voxel size.
    relief: f32,
    bedding: f32,
    joints: f32,
    scallops: f32,
    palette: Palette,
}

// An area that overrides some of the style.
struct StyledArea {
    volume: AreaVolume,
    // In the order of `RockStyle`. One that it does not override is negative.
    strengths: vec4f,
    // An index into `named_palettes`, and 1 if it applies or else 0.
    palette_index: u32,
    has_palette: f32,
}

// The user's maps for one group.
struct TextureSet {
    // 1 or 0 for each of the colour, normal and roughness maps.
    has_maps: vec3f,
    layer: u32,
    // A factor on the colour map.
    tint: vec3f,
    texels_per_metre: f32,
}

struct Rock {
    bed_normal: vec3f,
    // The resolution of the strata lattice.
    cells_per_metre: f32,
    // Offsets the patterns by seed, in metres.
    pattern_offset: vec3f,
    voxel_size: f32,
    // The region's centre in an endless cave, rounded to integer metres. `pattern_offset` includes the remainder.
    origin: vec3i,
    // The lattice offset of each joint set, and then of the beds.
    cell_offsets: array<vec4i, 5>,
    asymmetry: f32,
    area_count: u32,
    // The style outside every area.
    style: RockStyle,
    // The texture coordinates of the region's centre, and the repeats of a texture per metre.
    texture_offset: vec3f,
    texture_frequency: f32,
    texture_sets: array<TextureSet, FIGURE>,
    named_palettes: array<Palette, PALETTE_COUNT>,
    areas: array<StyledArea, MAX_STYLED_AREAS>,
}

@group(0) @binding(7) var<uniform> rock: Rock;
