use super::{generate_rock_shader, translate_function};

#[test]
fn core_material_translates() {
    let source = generate_rock_shader().unwrap();
    assert!(source.contains("PbrMaterial shade_surface(vec3 position_a0, "));
    assert!(source.contains("uniform highp ivec4 rock[") && source.contains("uniform highp ivec4 strata["));
}

#[test]
fn uniform_members_are_read_at_their_wgsl_offsets() {
    let wgsl = "
        struct Item { direction: vec3f, count: u32, weights: vec4f }
        struct Block { scale: f32, items: array<Item, 3> }
        @group(0) @binding(0) var<uniform> block: Block;
        fn read(index: u32) -> f32 { return block.items[index].weights.z * f32(block.items[2].count); }";
    let source = translate_function(wgsl, "read").unwrap();
    assert!(source.contains("uniform highp ivec4 block[7];"), "{source}");
    assert!(source.contains("intBitsToFloat(block[int(index_a0) * 2 + 2].z)"), "{source}");
    assert!(source.contains("uint(block[5].w)"), "{source}");
}

#[test]
fn load_is_evaluated_before_a_later_store() {
    let wgsl = "fn swap() -> f32 { var a = 1.0; let old = a + 1.0; a = 5.0; return old; }";
    let source = translate_function(wgsl, "swap").unwrap();
    assert!(source.find("= a_l0;").unwrap() < source.find("a_l0 = 5.0;").unwrap(), "{source}");
}

#[test]
fn unsupported_construct_is_an_error() {
    let error = translate_function("fn wrap(a: f32) -> f32 { return a % 2.0; }", "wrap").unwrap_err();
    assert!(error.contains("`%` on floats"), "{error}");
}
