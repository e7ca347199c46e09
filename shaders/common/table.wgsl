// Record tables stored in textures, 16 bytes to a texel. A texel is one load on every driver, whereas some drivers
// load buffers one word and one thread at a time.
//
// A kernel's most used textures are bound as read-only storage textures, of which it may have four. A load from one
// has no mip level to resolve, which makes it about twice as fast on a software adapter.

#import constants/layout

fn get_table_texel(texel: u32) -> vec3u {
    let row = texel / TABLE_WIDTH;
    return vec3(texel % TABLE_WIDTH, row % TABLE_HEIGHT, row / TABLE_HEIGHT);
}

fn load_table_words(table: texture_3d<u32>, texel: u32) -> vec4u {
    return textureLoad(table, get_table_texel(texel), 0);
}

fn load_table_floats(table: texture_3d<u32>, texel: u32) -> vec4f {
    return bitcast<vec4f>(load_table_words(table, texel));
}
