// The tables that `common/strata` reads in a compute pass.

#import common/table

@group(0) @binding(12) var bed_profile: texture_3d<u32>;
// Two joints to a texel.
@group(0) @binding(13) var joint_table: texture_3d<u32>;

fn load_bed_entry(index: u32) -> vec4f {
    return load_table_floats(bed_profile, index);
}

fn load_joint_entry(index: u32) -> vec2f {
    let pair = load_table_floats(joint_table, index / 2u);
    return select(pair.xy, pair.zw, index % 2u == 1u);
}
