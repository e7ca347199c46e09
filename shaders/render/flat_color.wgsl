// Flat colours, for the clay look and the overlays that recolour the walls.

#import constants/render
#import render/frame
#import render/gbuffer
#import render/material

const CLAY_COLOR: vec3f = vec3(0.42, 0.40, 0.37);

// The groups overlay, in linear RGB.
const GROUP_WET_WALLS_COLOR = vec3(0.04, 0.24, 0.62);
const GROUP_SPELEOTHEMS_COLOR = vec3(0.85, 0.66, 0.08);
const GROUP_BREAKDOWN_COLOR = vec3(0.58, 0.08, 0.06);
const GROUP_SEDIMENT_COLOR = vec3(0.10, 0.38, 0.10);

fn get_group_color(material: u32) -> vec3f {
    switch material {
        case WET_WALLS: { return GROUP_WET_WALLS_COLOR; }
        case SPELEOTHEMS: { return GROUP_SPELEOTHEMS_COLOR; }
        case BREAKDOWN: { return GROUP_BREAKDOWN_COLOR; }
        case SEDIMENT: { return GROUP_SEDIMENT_COLOR; }
        default: { return CLAY_COLOR; }
    }
}

// The speed ramp: its offset and range as base-2 logarithms of m/s, and its colours in linear RGB.
const SPEED_RAMP_OFFSET = 6.0;
const SPEED_RAMP_RANGE = 8.0;
const SPEED_BLUE = vec3(0.03, 0.07, 0.42);
const SPEED_GREEN = vec3(0.02, 0.42, 0.36);
const SPEED_YELLOW = vec3(0.75, 0.6, 0.04);
const SPEED_RED = vec3(0.7, 0.04, 0.02);

// Blue at 1/64 m/s, through green and yellow, to red at 4 m/s.
fn get_speed_color(log_speed: f32) -> vec3f {
    let ramp_position = saturate((log_speed + SPEED_RAMP_OFFSET) / SPEED_RAMP_RANGE) * 3.0;
    let slow_color = mix(SPEED_BLUE, SPEED_GREEN, saturate(ramp_position));
    return mix(mix(slow_color, SPEED_YELLOW, saturate(ramp_position - 1.0)), SPEED_RED,
        saturate(ramp_position - 2.0));
}

// The effect overlay, in linear RGB.
const ADDED_ROCK_COLOR = vec3(0.02, 0.2, 0.8);
const REMOVED_ROCK_COLOR = vec3(0.85, 0.16, 0.01);

// Orange where a process removed rock, and blue where it added rock.
fn get_effect_color(encoded: f32) -> vec3f {
    let displacement = (encoded * 255.0 - 128.0) / 127.0;
    return mix(CLAY_COLOR, select(ADDED_ROCK_COLOR, REMOVED_ROCK_COLOR, displacement > 0.0),
        saturate(abs(displacement)));
}

fn get_flat_color(surface: Surface, base_color: vec3f) -> vec3f {
    if surface.material == FIGURE {
        return surface.attributes.rgb * surface.attributes.rgb;
    }
    if surface.material == WATER {
        return get_opaque_water_color(surface);
    }
    switch frame.overlay {
        case GROUPS_OVERLAY: { return get_group_color(surface.material); }
        case FLOW_OVERLAY: { return get_speed_color(surface.log_speed); }
        case EFFECT_OVERLAY: { return get_effect_color(surface.attributes.z); }
        default: { return base_color; }
    }
}
