// The style of the rock at a position, with the recipe's areas applied in order. The CPU reference of its palette is
// `src/appearance/palette_map.rs`.

#import common/area_volume
#import render/rock

fn mix_palettes(start: Palette, end: Palette, fraction: f32) -> Palette {
    return Palette(
        mix(start.walls, end.walls, fraction),
        mix(start.wet_walls, end.wet_walls, fraction),
        mix(start.speleothems, end.speleothems, fraction),
        mix(start.breakdown, end.breakdown, fraction),
        mix(start.sediment, end.sediment, fraction),
        mix(start.water, end.water, fraction),
        mix(start.dark_bed_tint, end.dark_bed_tint, fraction),
        mix(start.light_bed_tint, end.light_bed_tint, fraction),
        mix(start.stain_tint, end.stain_tint, fraction),
        mix(start.seepage_tint, end.seepage_tint, fraction),
        mix(start.silt_color, end.silt_color, fraction),
        mix(start.bedding, end.bedding, fraction),
        mix(start.weathering, end.weathering, fraction),
        mix(start.grain, end.grain, fraction),
        mix(start.veins, end.veins, fraction),
        mix(start.cross_bedding, end.cross_bedding, fraction),
        mix(start.vesicles, end.vesicles, fraction),
        mix(start.polish, end.polish, fraction),
        mix(start.translucency, end.translucency, fraction),
    );
}

fn sample_style(position: vec3f) -> RockStyle {
    var palette = rock.style.palette;
    var strengths = vec4(rock.style.relief, rock.style.bedding, rock.style.joints, rock.style.scallops);
    // HAS_AREAS removes the loop, of which a software adapter would run one iteration.
    if HAS_AREAS {
        for (var index = 0u; index < rock.area_count; index++) {
            let area = rock.areas[index];
            let weight = compute_area_weight(area.volume, position);
            if weight > 0.0 {
                strengths = mix(strengths, area.strengths, weight * step(vec4(0.0), area.strengths));
                palette = mix_palettes(palette, rock.named_palettes[area.palette_index], weight * area.has_palette);
            }
        }
    }
    return RockStyle(strengths.x, strengths.y, strengths.z, strengths.w, palette);
}
