//! The uniforms of the material shaders.

use bytemuck::{Pod, Zeroable};
use glam::{IVec3, IVec4, Vec3, Vec4};

use super::texture_layers::{TextureLayout, TextureSetUniform};
use crate::{
    Blueprint, Group,
    appearance::{MaterialStyle, Palette},
    field::strata::{PlaneSet, StrataUniform},
    math::random::hash_to_unit,
    recipe::{Appearance, Area, AreaVolume, MAX_AREAS, PaletteName},
};

/// Shading looks up beds and joints on a lattice with this many cells per voxel.
const SUBDIVISION: i32 = 128;
/// The maximum per-seed offset of the procedural patterns, in metres.
const MAX_PATTERN_OFFSET: f32 = 100.0;

/// The tables whose strengths shading reads, in the order of `RockStyle` in `shaders/render/rock.wgsl`.
const SHADED_STRENGTH_NAMES: [&str; 4] = ["relief", "bedding", "joints", "scallops"];

shader_constants! {
    pub(crate) PALETTE_COUNT: u32 = PaletteName::ALL.len() as u32;
    pub(crate) MAX_STYLED_AREAS: u32 = MAX_AREAS as u32;
}

/// Matches `Palette` in `shaders/render/rock.wgsl`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct PaletteUniform {
    materials: [Vec4; Group::ALL.len()],
    water: Vec4,
    /// The four tints, and the silt.
    colors: [Vec4; 5],
    pattern: [f32; 8],
}

impl PaletteUniform {
    fn new(palette: &Palette) -> Self {
        let pack_style = |style: MaterialStyle| style.color.extend(style.roughness);
        let &Palette { dark_bed_tint, light_bed_tint, stain_tint, seepage_tint, silt_color, pattern, .. } =
            palette;
        Self {
            materials: palette.materials.map(pack_style),
            water: pack_style(palette.water),
            colors: [dark_bed_tint, light_bed_tint, stain_tint, seepage_tint, silt_color]
                .map(|color| color.extend(0.0)),
            pattern: [
                pattern.bedding,
                pattern.weathering,
                pattern.grain,
                pattern.veins,
                pattern.cross_bedding,
                pattern.vesicles,
                pattern.polish,
                pattern.translucency,
            ],
        }
    }
}

/// Matches `StyledArea` in `shaders/render/rock.wgsl`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct AreaUniform {
    volume: AreaVolume,
    strengths: [f32; 4],
    palette_index: u32,
    has_palette: f32,
    padding: [u32; 2],
}

impl AreaUniform {
    /// `None` if `area` overrides nothing that shading reads.
    fn new(area: &Area) -> Option<Self> {
        let strengths = SHADED_STRENGTH_NAMES.map(|name| area.find_strength(name));
        (area.palette.is_some() || strengths.iter().any(Option::is_some)).then(|| Self {
            volume: area.to_volume(),
            strengths: strengths.map(|strength| strength.unwrap_or(-1.0)),
            palette_index: area.palette.map_or(0, |name| name as u32),
            has_palette: area.palette.is_some().into(),
            padding: [0; 2],
        })
    }
}

/// Matches `Rock` in `shaders/render/rock.wgsl`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct RockUniform {
    bed_normal: Vec3,
    cells_per_metre: f32,
    pattern_offset: Vec3,
    voxel_size: f32,
    origin: IVec4,
    cell_offsets: [IVec4; 5],
    asymmetry: f32,
    pub area_count: u32,
    padding: [u32; 2],
    /// With `palette`, the member `style`.
    strengths: [f32; 4],
    palette: PaletteUniform,
    texture_offset: Vec3,
    texture_frequency: f32,
    texture_sets: [TextureSetUniform; Group::ALL.len()],
    named_palettes: [PaletteUniform; PALETTE_COUNT as usize],
    areas: [AreaUniform; MAX_STYLED_AREAS as usize],
}

/// The uniforms `rock` and `strata` of a cave that is drawn with `appearance`, whose maps `layout` describes.
pub(crate) fn build_uniforms(
    blueprint: &Blueprint,
    appearance: &Appearance,
    layout: &TextureLayout,
) -> (RockUniform, StrataUniform) {
    let recipe = blueprint.recipe();
    let palette = appearance.resolve();
    let strata = &blueprint.inputs.strata;
    let grid = blueprint.inputs.bricks.grid;
    let origin = grid.origin.as_dvec3() * f64::from(grid.voxel_size);
    let [first, second, third, fourth] = &strata.uniform.joint_sets;
    let areas: Vec<AreaUniform> = recipe.areas.iter().filter_map(AreaUniform::new).collect();
    let rock = RockUniform {
        bed_normal: blueprint.plan.geology.bed_normal,
        cells_per_metre: SUBDIVISION as f32 / recipe.voxel_size,
        pattern_offset: Vec3::from(
            [0, 1, 2].map(|axis| MAX_PATTERN_OFFSET * hash_to_unit(recipe.seed, &[axis])),
        ) + (origin - origin.round()).as_vec3(),
        voxel_size: recipe.voxel_size,
        origin: origin.round().as_ivec3().extend(0),
        cell_offsets: [first, second, third, fourth, &strata.uniform.beds]
            .map(|planes| compute_cell_offset(planes, grid.origin).extend(0)),
        strengths: [
            recipe.relief.strength,
            recipe.bedding.strength,
            recipe.joints.strength,
            recipe.scallops.strength,
        ],
        asymmetry: recipe.scallops.asymmetry,
        area_count: areas.len() as u32,
        padding: [0; 2],
        palette: PaletteUniform::new(&palette),
        texture_offset: (origin / f64::from(appearance.texture_size)).fract_gl().as_vec3(),
        texture_frequency: appearance.texture_size.recip(),
        texture_sets: Group::ALL.map(|group| layout.to_uniform(appearance, group)),
        named_palettes: std::array::from_fn(|index| {
            PaletteUniform::new(&Palette::new(PaletteName::ALL[index]))
        }),
        areas: std::array::from_fn(|index| areas.get(index).copied().unwrap_or_else(AreaUniform::zeroed)),
    };
    let mut planes = strata.uniform;
    planes.beds = subdivide_planes(&strata.uniform.beds);
    planes.joint_sets = strata.uniform.joint_sets.each_ref().map(subdivide_planes);
    (rock, planes)
}

fn subdivide_planes(planes: &PlaneSet) -> PlaneSet {
    PlaneSet {
        phase_steps: (planes.phase_steps.as_dvec3() / f64::from(SUBDIVISION)).round().as_ivec3(),
        ..*planes
    }
}

/// Returns a fine-lattice cell, within one period of zero, that has the same phase in `planes` as the voxel `origin`.
/// The fine steps are rounded, so accumulating them up to `origin` would drift from the mesh.
fn compute_cell_offset(planes: &PlaneSet, origin: IVec3) -> IVec3 {
    let phase = origin.wrapping_mul(planes.phase_steps).to_array().into_iter().fold(0, i32::wrapping_add);
    let steps = subdivide_planes(planes).phase_steps;
    let axis = steps.abs().max_position();
    IVec3::AXES[axis] * phase.checked_div(steps[axis]).unwrap_or(0)
}
