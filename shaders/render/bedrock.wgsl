// The material of the bedrock, dry or wet, and of the blocks that fell from it. Beds and joints use the same
// tables as the mesh. `render/material_base` explains the names of the constants.

#import common/noise
#import common/strata
#import constants/render
#import constants/strata
#import render/material_base
#import render/math
#import render/patterns
#import render/rock
#import render/strata_tables
#import render/surface

struct Bedding {
    // The result of `sample_bed`.
    bed: vec4f,
    // The signed distance from the nearest contact, in metres.
    contact_offset: f32,
    // 0 on a horizontal surface, and 1 on a vertical one.
    steepness: f32,
    // The coverage of the contact's line.
    parting: f32,
    // The gradient and value of the lamina noise.
    laminae: vec4f,
    // The coordinate across the folded beds, in laminae.
    lamina_height: f32,
}

// Bedding partings: the stylolite amplitude and the widths are in metres.
const STYLOLITE_AMPLITUDE = 0.02;
const PARTING_START = -0.7;
const PARTING_END = 0.4;
const PARTING_MIN_WIDTH = 0.012;
const PARTING_WIDTH_PER_WEAKNESS = 0.03;

// Laminae: frequencies per metre across and along the beds, the warp in laminae, and the thickness in metres.
const LAMINA_FREQUENCY = 14.0;
const LAMINA_LATERAL_FREQUENCY = 0.7;
const LAMINA_WARP = 0.4;
const LAMINA_THICKNESS = 0.07;

// Folding, in laminae.
const FOLD_BROAD = 11.0;
const FOLD_PATCHES = 1.5;
// Cross-bedding: laminae in a set, their warp in sets, their rise per metre, and their curvature in laminae.
const LAMINAE_PER_SET = 7.0;
const SET_WARP = 0.7;
const FORESET_FREQUENCY = 6.0;
const FORESET_CURVATURE = 5.0;

// The offset in laminae that inclines each set of them in one of four directions.
fn compute_foreset_offset(surface: Surface, octaves: NoiseOctaves, bed_height: f32) -> f32 {
    let set_height = bed_height / LAMINAE_PER_SET + SET_WARP * octaves.broad;
    let random = hash_to_vector(hash_periodic_point(vec3(0, i32(floor(set_height)), 0)));
    let lateral = to_pattern_space(surface.position, vec3(FORESET_FREQUENCY));
    return select(lateral.x, lateral.z, random.x > 0.0) * select(-1.0, 1.0, random.y > 0.0)
        + FORESET_CURVATURE * sqrt(fract(set_height));
}

fn sample_bedding(surface: Surface, octaves: NoiseOctaves, cell: vec3i) -> Bedding {
    let bed = sample_bed(cell + rock.cell_offsets[4].xyz);
    let entry = locate_cell(strata.beds, cell + rock.cell_offsets[4].xyz, PROFILE_LENGTH);
    let contact = load_contact(entry.index);
    let contact_offset = contact.x + entry.fraction * strata.beds.spacing
        + STYLOLITE_AMPLITUDE * contact.z * octaves.pits.w;
    let steepness = 1.0 - surface.normal.y * surface.normal.y;
    let parting_weight = smooth_step(PARTING_START, PARTING_END, octaves.patches + octaves.edge_noise) * steepness
        * surface.style.bedding * surface.style.palette.bedding;
    let parting = compute_line_coverage(contact_offset, PARTING_MIN_WIDTH + PARTING_WIDTH_PER_WEAKNESS * contact.y,
        surface.footprint) * parting_weight;
    // Soft beds weather into laminae.
    let bed_height = dot(to_pattern_space(surface.position, LAMINA_FREQUENCY * rock.bed_normal), vec3(1.0));
    let lamina_height = bed_height + LAMINA_WARP * octaves.lumps.w
        + surface.style.palette.veins * (FOLD_BROAD * octaves.broad + FOLD_PATCHES * octaves.patches)
        + select(0.0, compute_foreset_offset(surface, octaves, bed_height), surface.style.palette.cross_bedding > 0.0);
    let lateral = to_pattern_space(surface.position, vec3(LAMINA_LATERAL_FREQUENCY));
    let laminae = sample_simplex(vec3(lateral.xz, lamina_height))
        * compute_lod_weight(LAMINA_THICKNESS, surface.footprint) * max(steepness, surface.style.palette.veins);
    return Bedding(bed, contact_offset, steepness, parting, laminae, lamina_height);
}

// The noise range over which cracks appear.
const CRACK_START = -0.5;
const CRACK_END = 0.3;

fn sample_joint_cracks(surface: Surface, octaves: NoiseOctaves, cell: vec3i) -> f32 {
    return max(
        max(sample_joint_crack(0u, cell, surface.footprint), sample_joint_crack(1u, cell, surface.footprint)),
        max(sample_joint_crack(2u, cell, surface.footprint), sample_joint_crack(3u, cell, surface.footprint)),
    ) * surface.style.joints * smooth_step(CRACK_START, CRACK_END, octaves.edge_noise - octaves.patches);
}

// Bed colour, from grey to cream.
const CREAM_START = 0.15;
const CREAM_END = 0.75;
const CREAM_PATCHES = 0.12;
const CREAM_EDGE = 0.08;

// Iron and manganese stains.
const IRON_OPACITY = 0.7;
const IRON_START = 0.0;
const IRON_END = 0.8;
const IRON_PATCHES = 0.35;
const IRON_EDGE = 0.45;
const IRON_BED = 0.3;
const MANGANESE_OPACITY = 0.7;

// Factors on the colour, from the weathered crust and the fine relief.
const FLAKED_BRIGHTNESS = 0.87;
const CRUST_BRIGHTNESS = 1.05;
const CRUST_START = -0.16;
const CRUST_END = -0.04;
const BRIGHTNESS_KNOBS = 0.1;
const BRIGHTNESS_PITS = 0.13;
const BRIGHTNESS_GRIT = 0.16;
const BRIGHTNESS_LAMINAE = 0.2;
const MIN_MOTTLING = 0.2;

// Moonmilk. Its height is in metres above the stream bed.
const MOONMILK_START = 0.55;
const MOONMILK_END = 0.7;
const MOONMILK_PATCHES = 0.4;
const MOONMILK_STREAKS = 0.3;
const MOONMILK_EDGE = 0.8;
const MOONMILK_HEIGHT_START = 1.0;
const MOONMILK_HEIGHT_END = 3.0;
const MOONMILK_OPACITY = 0.55;

// The colour of the sediment film.
const FILM_BRIGHTNESS_EDGE = 0.45;
const FILM_BRIGHTNESS_GRIT = 0.3;
const FILM_OPACITY = 0.75;

// The tints of cross-bedded laminae.
const FORESET_START = -0.6;
const FORESET_END = 0.6;
const FORESET_OPACITY = 0.7;

// Marble's folded bands, and the veins that cross them. A vein's warp and width are in spacings.
const BAND_START = 0.05;
const BAND_END = 0.7;
const BAND_LAMINAE = 0.6;
const BAND_PATCHES = 0.3;
const BAND_WAVES = 0.5;
const LAMINAE_PER_BAND = 10.0;
const BAND_OPACITY = 0.9;
const VEIN_FREQUENCY = vec3(0.55, 0.35, -0.4);
const VEIN_BROAD = 0.7;
const VEIN_PATCHES = 0.12;
const VEIN_LUMPS = 0.035;
const VEIN_KNOBS = 0.012;
const VEIN_PITS = 0.004;
const VEIN_WIDTH = 0.018;
const VEIN_OPACITY = 1.0;

const GRAIN_BRIGHTNESS = 0.14;
// The factor on the colour of wet silt and of wet blocks, if the rock is porous.
const WET_DARKENING = 0.62;

// How much of each feature covers the bedrock, from 0 to 1.
struct BedrockMasks {
    wet: f32,
    // A fracture face of a fallen block.
    fresh: f32,
    weathered: f32,
    seepage: f32,
    // The noise whose contour is the edge of the crust.
    flake: f32,
    film: f32,
}

fn compute_vein_coverage(surface: Surface, octaves: NoiseOctaves, bedding: Bedding) -> f32 {
    let waves = sin(2.0 * PI * fract(bedding.lamina_height / LAMINAE_PER_BAND));
    let band = smooth_step(BAND_START, BAND_END,
        BAND_LAMINAE * bedding.laminae.w + BAND_WAVES * waves + BAND_PATCHES * octaves.patches);
    let vein_phase = dot(to_pattern_space(surface.position, VEIN_FREQUENCY), vec3(1.0)) + VEIN_BROAD * octaves.broad
        + VEIN_PATCHES * octaves.patches + VEIN_LUMPS * octaves.lumps.w + VEIN_KNOBS * octaves.knobs.w
        + VEIN_PITS * octaves.pits.w;
    let vein = compute_line_coverage(fract(vein_phase) - 0.5, VEIN_WIDTH, length(VEIN_FREQUENCY) * surface.footprint);
    return surface.style.palette.veins
        * max(BAND_OPACITY * band, VEIN_OPACITY * vein * saturate(1.0 + octaves.streaks));
}

// The colour of the beds and their stains, relative to the base colour.
fn compute_bedrock_tint(surface: Surface, octaves: NoiseOctaves, bedding: Bedding, masks: BedrockMasks) -> vec3f {
    let bed_tone = smooth_step(CREAM_START, CREAM_END,
        bedding.bed.w + CREAM_PATCHES * octaves.patches + CREAM_EDGE * octaves.edge_noise);
    var tint = mix(surface.style.palette.dark_bed_tint, surface.style.palette.light_bed_tint, mix(bed_tone,
        smooth_step(FORESET_START, FORESET_END, bedding.laminae.w),
        FORESET_OPACITY * surface.style.palette.cross_bedding));
    tint *= mix(vec3(1.0), surface.style.palette.stain_tint, IRON_OPACITY * smooth_step(IRON_START, IRON_END,
        octaves.broad + IRON_PATCHES * octaves.patches + IRON_EDGE * octaves.edge_noise + IRON_BED * bedding.bed.x));
    tint *= mix(vec3(1.0), surface.style.palette.seepage_tint,
        max(MANGANESE_OPACITY * masks.seepage * bedding.steepness, compute_vein_coverage(surface, octaves, bedding)));
    let crust = mix(FLAKED_BRIGHTNESS, CRUST_BRIGHTNESS, smooth_step(CRUST_START, CRUST_END, masks.flake));
    let mottling = BRIGHTNESS_KNOBS * octaves.knobs.w + BRIGHTNESS_PITS * octaves.pits.w
        + BRIGHTNESS_GRIT * octaves.grit.w;
    return tint * mix(1.0, crust, masks.weathered)
        * (1.0 + mottling * mix(MIN_MOTTLING, 1.0, surface.style.palette.weathering)
        + GRAIN_BRIGHTNESS * surface.style.palette.grain * octaves.grit.w
        + BRIGHTNESS_LAMINAE * bedding.laminae.w * surface.style.bedding * surface.style.palette.bedding);
}

fn compute_bedrock_color(surface: Surface, octaves: NoiseOctaves, bedding: Bedding, masks: BedrockMasks) -> vec3f {
    let darkening = mix(1.0, WET_DARKENING, masks.wet * (1.0 - surface.style.palette.polish));
    let base = mix(mix(surface.style.palette.walls.rgb, surface.style.palette.wet_walls.rgb, masks.wet),
        darkening * surface.style.palette.breakdown.rgb, masks.fresh);
    // Moonmilk on dry rock high above the stream.
    let height = ATTRIBUTE_HEIGHT_RANGE * surface.attributes.y;
    let moonmilk = smooth_step(MOONMILK_START, MOONMILK_END, MOONMILK_PATCHES * octaves.patches
        + MOONMILK_STREAKS * octaves.streaks + MOONMILK_EDGE * octaves.edge_noise)
        * smooth_step(MOONMILK_HEIGHT_START, MOONMILK_HEIGHT_END, height) * masks.weathered * (1.0 - masks.wet);
    let color = mix(base * compute_bedrock_tint(surface, octaves, bedding, masks),
        surface.style.palette.speleothems.rgb, MOONMILK_OPACITY * moonmilk);
    return mix(color, darkening * surface.style.palette.silt_color.rgb
        * (1.0 + FILM_BRIGHTNESS_EDGE * octaves.edge_noise
        + FILM_BRIGHTNESS_GRIT * octaves.grit.w), FILM_OPACITY * masks.film);
}

// The domain warp of beds and joints, in metres.
const STRATA_WARP_LUMPS = 0.022;
const STRATA_WARP_KNOBS = 0.012;

// The coverage of gravel and of the sediment film, by the normal's y component.
const FLATNESS_START = 0.72;
const FLATNESS_END = 0.92;
const FLATNESS_PATCHES = 0.1;
const FILM_START = 0.66;
const FILM_END = 0.84;
const FILM_EDGE = 0.3;
const FILM_PATCHES = 0.2;
const FILM_ON_BLOCKS = 0.4;

// The masks of seepage and of the flaking crust.
const SEEPAGE_START = 0.2;
const SEEPAGE_END = 0.55;
const SEEPAGE_STREAKS = 0.6;
const SEEPAGE_BROAD = 0.6;
const SEEPAGE_EDGE = 0.2;
const FLAKE_PATCHES = 0.5;
const FLAKE_LAMINAE = 0.25;

// The strength of etching.
const ETCH_MIN = 0.35;
const ETCH_RELIEF = 0.65;
const SCALLOP_POLISH = 0.55;
const ETCH_BASE = 0.62;
const ETCH_BED = 0.3;
const ETCH_PATCHES = 0.3;
const ETCH_BROAD = 0.35;

// Ridges, steps at the crust's edges, and the mask of pitted rock.
const RIDGE_SLOPE = -0.16;
const RIDGE_SHARPNESS = 8.0;
const CRUST_STEP_AMPLITUDE = 0.5;
const CRUST_STEP_START = 0.09;
const CRUST_STEP_END = 0.0;
const CRUST_STEP_OFFSET = 0.1;
const CRUST_STEP_LUMPS = 0.5;
const PITTED_START = 0.4;
const PITTED_END = -0.4;
const PITTED_LUMPS = 0.7;

// The weight of each gradient in the limestone's slope.
const KNOB_SLOPE = 0.17;
const PIT_SLOPE = 0.06;
const PIT_SLOPE_PITTED = 0.2;
const CRUST_STEP_SLOPE = 0.4;
const GRIT_SLOPE = 0.04;
const GRIT_SLOPE_PITTED = 0.09;
const SCALLOP_SLOPE = 0.3;
const FILM_SMOOTHING = 0.6;
const LAMINA_SLOPE = 0.08;
const LAMINA_SLOPE_BED = 0.25;
const PARTING_SLOPE = 1.2;

// Micro-occlusion, wetness and roughness, from 0 to 1.
const PARTING_OCCLUSION = 0.75;
const CRACK_OCCLUSION = 0.6;
const ETCH_OCCLUSION = 0.5;
const ETCH_OCCLUSION_START = -0.15;
const ETCH_OCCLUSION_END = -0.65;
const SEEPAGE_WETNESS = 0.4;
const FILM_ROUGHENING = 0.2;
const ROUGHNESS_PITTED = 0.12;

// The density of gravel on bedrock.
const ROCK_GRAVEL_DENSITY = 0.6;
const ROCK_GRAVEL_PATCHES = 0.55;
const ROCK_GRAVEL_LUMPS = 0.35;

// The slope weights of fracture faces, of grains and of unweathered rock.
const FRACTURE_LUMP_SLOPE = 0.16;
const FRACTURE_KNOB_SLOPE = 0.09;
const FRACTURE_PIT_SLOPE = 0.07;
const FRACTURE_LAMINA_SLOPE = 0.2;
const GRAIN_SLOPE = 0.06;
const UNDULATION_SLOPE = 0.05;

// Vesicles are the troughs of the pit and grit noise, and cluster where the lumps are high.
const VESICLE_START = -0.5;
const VESICLE_END = -0.7;
const VESICLE_LUMPS = -0.14;
const VESICLE_PATCHES = -0.2;
const VESICLE_SLOPE = 0.5;
const VESICLE_OCCLUSION = 0.75;
// The factor on the colour of the cracks and bubbles in translucent rock.
const INCLUSION_BRIGHTNESS = 2.2;

// The slope and the coverage of gas bubbles of two sizes.
fn sample_vesicles(surface: Surface, octaves: NoiseOctaves) -> vec4f {
    let clustering = VESICLE_LUMPS * octaves.lumps.w + VESICLE_PATCHES * octaves.patches;
    let large = smooth_step(VESICLE_START, VESICLE_END, octaves.pits.w + clustering);
    let small = smooth_step(VESICLE_START, VESICLE_END, octaves.grit.w + clustering);
    return surface.style.palette.vesicles
        * vec4(VESICLE_SLOPE * (large * octaves.pits.xyz + small * octaves.grit.xyz), max(large, small));
}

fn compute_bedrock_masks(surface: Surface, octaves: NoiseOctaves, bedding: Bedding, wet: f32, fresh: f32)
    -> BedrockMasks {
    let seepage = smooth_step(SEEPAGE_START, SEEPAGE_END,
        SEEPAGE_STREAKS * octaves.streaks - SEEPAGE_BROAD * octaves.broad + SEEPAGE_EDGE * octaves.edge_noise);
    // A weathered crust has flaked off in patches, with a step at their edges.
    let flake = FLAKE_PATCHES * octaves.patches + octaves.edge_noise + FLAKE_LAMINAE * bedding.laminae.w;
    let film = smooth_step(FILM_START, FILM_END,
        surface.normal.y + FILM_EDGE * octaves.edge_noise + FILM_PATCHES * octaves.patches);
    return BedrockMasks(wet, fresh, surface.style.palette.weathering * (1.0 - fresh), seepage * (1.0 - fresh), flake,
        film * mix(1.0, FILM_ON_BLOCKS, fresh));
}

// `wet` is the coverage of water, and `fresh` is that of the fracture faces of fallen blocks.
fn evaluate_bedrock(surface: Surface, octaves: NoiseOctaves, wet: f32, fresh: f32) -> Layer {
    let cell = vec3i((surface.position + STRATA_WARP_LUMPS * octaves.lumps.w + STRATA_WARP_KNOBS * octaves.knobs.w)
        * rock.cells_per_metre);
    let bedding = sample_bedding(surface, octaves, cell);
    let cracks = sample_joint_cracks(surface, octaves, cell) * (1.0 - fresh);
    let scallops = sample_fine_scallops(surface, octaves, 1.0 - fresh);
    let vesicles = sample_vesicles(surface, octaves);
    let masks = compute_bedrock_masks(surface, octaves, bedding, wet, fresh);

    // Scalloped rock is polished. Other rock is etched, with sharp ridges between pits.
    let etched = masks.weathered * (ETCH_MIN + ETCH_RELIEF * surface.style.relief) * (1.0 - SCALLOP_POLISH * scallops.w)
        * (ETCH_BASE + ETCH_BED * bedding.bed.y + ETCH_PATCHES * octaves.patches + ETCH_BROAD * octaves.broad);
    let creases = clamp(RIDGE_SHARPNESS * octaves.lumps.w, -1.0, 1.0) * octaves.lumps.xyz;
    let steps = CRUST_STEP_AMPLITUDE * (CRUST_STEP_LUMPS * octaves.lumps.xyz + octaves.knobs.xyz + octaves.pits.xyz)
        * smooth_step(CRUST_STEP_START, CRUST_STEP_END, abs(masks.flake + CRUST_STEP_OFFSET));
    let pitted = smooth_step(PITTED_START, PITTED_END, octaves.knobs.w + PITTED_LUMPS * octaves.lumps.w);
    let lamina_slope = (LAMINA_SLOPE + LAMINA_SLOPE_BED * bedding.bed.y + FRACTURE_LAMINA_SLOPE * fresh)
        * surface.style.bedding * surface.style.palette.bedding;
    let slope = etched * (RIDGE_SLOPE * creases + KNOB_SLOPE * octaves.knobs.xyz
            + (PIT_SLOPE + PIT_SLOPE_PITTED * pitted) * octaves.pits.xyz + CRUST_STEP_SLOPE * steps)
        + fresh * (FRACTURE_LUMP_SLOPE * creases + FRACTURE_KNOB_SLOPE * sign(octaves.knobs.w) * octaves.knobs.xyz
            + FRACTURE_PIT_SLOPE * surface.style.palette.weathering * octaves.pits.xyz)
        + UNDULATION_SLOPE * (1.0 - surface.style.palette.weathering) * (octaves.lumps.xyz + octaves.knobs.xyz)
        + ((GRIT_SLOPE + GRIT_SLOPE_PITTED * pitted) * surface.style.palette.weathering
            + GRAIN_SLOPE * surface.style.palette.grain)
            * octaves.grit.xyz
        + SCALLOP_SLOPE * scallops.xyz * (1.0 - FILM_SMOOTHING * masks.film) + vesicles.xyz
        + rock.bed_normal * (bedding.laminae.z * lamina_slope
            + PARTING_SLOPE * sign(bedding.contact_offset) * bedding.parting);

    // Cracks and bubbles are dark in opaque rock, and scatter light in translucent rock.
    let inclusions = max(CRACK_OCCLUSION * cracks, VESICLE_OCCLUSION * vesicles.w);
    let scattering = surface.style.palette.translucency;
    let color = compute_bedrock_color(surface, octaves, bedding, masks)
        * mix(1.0, INCLUSION_BRIGHTNESS, inclusions * scattering);
    let cavity = (1.0 - PARTING_OCCLUSION * bedding.parting) * (1.0 - inclusions * (1.0 - scattering))
        * (1.0 - ETCH_OCCLUSION * etched * smooth_step(ETCH_OCCLUSION_START, ETCH_OCCLUSION_END, octaves.edge_noise));

    let wetness = max(SEEPAGE_WETNESS * masks.seepage, wet);
    let dry_roughness = mix(surface.style.palette.walls.w, surface.style.palette.breakdown.w, fresh);
    let roughness = mix(mix(dry_roughness, surface.style.palette.wet_walls.w, wetness),
        surface.style.palette.sediment.w, FILM_ROUGHENING * masks.film)
        + ROUGHNESS_PITTED * (pitted - 0.5) * surface.style.palette.weathering;
    let flatness = smooth_step(FLATNESS_START, FLATNESS_END, surface.normal.y + FLATNESS_PATCHES * octaves.patches);
    let gravel_density = flatness * (1.0 - fresh)
        * saturate(ROCK_GRAVEL_DENSITY + ROCK_GRAVEL_PATCHES * octaves.patches + ROCK_GRAVEL_LUMPS * octaves.lumps.w);
    return Layer(color, roughness, slope, cavity, max(wetness, surface.style.palette.polish), scattering,
        gravel_density);
}
