// The tables of beds and joints. Matches `src/material/tables.rs`.

#import constants/render

@group(0) @binding(12) var bed_profile: texture_2d<f32>;
@group(0) @binding(13) var joint_table: texture_2d<f32>;
@group(0) @binding(8) var contacts: texture_2d<f32>;

fn get_entry_texel(index: u32) -> vec2u {
    return vec2(index % STRATA_TABLE_WIDTH, index / STRATA_TABLE_WIDTH);
}

fn load_bed_entry(index: u32) -> vec4f {
    return textureLoad(bed_profile, get_entry_texel(index), 0);
}

fn load_joint_entry(index: u32) -> vec2f {
    return textureLoad(joint_table, get_entry_texel(index), 0).xy;
}

// The contact nearest to an entry of the bed profile: metres below the entry, weakness, and 1 if it is a stylolite.
fn load_contact(index: u32) -> vec3f {
    return textureLoad(contacts, get_entry_texel(index), 0).xyz;
}
