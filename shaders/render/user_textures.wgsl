// Triplanar sampling of the user's texture sets. Matches `src/material/texture_layers.rs`.

#import constants/render
#import render/rock
#import render/surface

// One layer for each set. The colours have the roughness in alpha.
@group(0) @binding(20) var user_colors: texture_2d_array<f32>;
@group(0) @binding(21) var user_normals: texture_2d_array<f32>;
@group(0) @binding(22) var user_sampler: sampler;

// A projection has no weight where the normal's component along its axis is below this.
const PROJECTION_CUTOFF = 0.4;
// Limits the slope of a normal map.
const MIN_MAP_NORMAL_Z = 0.2;

// Sums over the groups that have a map, each multiplied by the group's weight.
struct TextureSample {
    color: vec3f,
    roughness: f32,
    slope: vec3f,
}

// `axis_mask` at the three bits of `group`, if that group has a map and a weight.
fn get_projection_bits(group: u32, weight: f32, axis_mask: u32) -> u32 {
    return select(0u, axis_mask << (3u * group), weight * rock.texture_sets[group].texels_per_metre > 0.0);
}

// `weights` holds those of the groups after WALLS.
fn sample_user_textures(surface: Surface, walls_weight: f32, weights: vec4f) -> TextureSample {
    let alignment = max(abs(surface.normal) - PROJECTION_CUTOFF, vec3(0.0));
    let axis_weights = alignment * alignment / max(dot(alignment, alignment), 1e-6);
    let axis_mask = dot(vec3u(alignment > vec3(0.0)), vec3(1u, 2u, 4u));
    let point = surface.position * rock.texture_frequency + rock.texture_offset;
    let facing = sign(surface.normal);
    var pending = get_projection_bits(WALLS, walls_weight, axis_mask)
        | get_projection_bits(WET_WALLS, weights.x, axis_mask)
        | get_projection_bits(SPELEOTHEMS, weights.y, axis_mask)
        | get_projection_bits(BREAKDOWN, weights.z, axis_mask)
        | get_projection_bits(SEDIMENT, weights.w, axis_mask);
    var sum: TextureSample;
    for (; pending != 0u; pending &= pending - 1u) {
        let group = firstTrailingBit(pending) / 3u;
        let is_axis = vec3(firstTrailingBit(pending) % 3u) == vec3(0u, 1u, 2u);
        let weight = dot(axis_weights, vec3f(is_axis))
            * select(dot(weights, vec4f(vec4(group) == vec4(1u, 2u, 3u, 4u))), walls_weight, group == WALLS);
        // The image's axes. It is upright on a wall, and never mirrored.
        let right = select(vec3(select(facing.z, 1.0, is_axis.y), 0.0, 0.0), vec3(0.0, 0.0, -facing.x), is_axis.x);
        let up = select(vec3(0.0, 1.0, 0.0), vec3(0.0, 0.0, -facing.y), is_axis.y);
        let uv = vec2(dot(point, right), -dot(point, up));
        let maps = rock.texture_sets[group];
        let level = log2(surface.footprint * maps.texels_per_metre);
        let color = textureSampleLevel(user_colors, user_sampler, uv, maps.layer, level);
        let normal = 2.0 * textureSampleLevel(user_normals, user_sampler, uv, maps.layer, level).xyz - 1.0;
        let map_weights = weight * maps.has_maps;
        sum.color += map_weights.x * maps.tint * color.rgb;
        sum.slope -= map_weights.y * (normal.x * right + normal.y * up) / max(normal.z, MIN_MAP_NORMAL_Z);
        sum.roughness += map_weights.z * color.a;
    }
    return sum;
}
