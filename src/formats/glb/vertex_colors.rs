//! Vertex attributes for tiling materials: beds, stains and ambient occlusion as colours, and the inputs of detail
//! shaders.

use glam::{IVec3, Vec2, Vec3, Vec3A};
use rayon::prelude::*;

use super::{box_projection::ProjectionAxis, material::MaterialLibrary, occlusion::VertexLighting};
use crate::{
    Blueprint, Group, Mesh, Vertex,
    appearance::Palette,
    field::{BRICK_SAMPLES, BRICK_SIZE, VoxelGrid, get_sample_index, rock::CURL_CONSTANT},
    math::{
        noise::{compute_phase, derive_seed, mix, sample_gradient_noise, smooth_step},
        random::derive_stream_seed,
        streams,
    },
    recipe::sample_strength,
};

pub(super) const DETAIL_ATTRIBUTES: [&str; 5] =
    ["TEXCOORD_1", "TEXCOORD_2", "TEXCOORD_3", "TEXCOORD_4", "TEXCOORD_5"];

/// Blend weights and darkening factors of the stains at full coverage.
const IRON_WEIGHT: f32 = 0.7;
const SEEPAGE_WEIGHT: f32 = 0.6;
const SILT_WEIGHT: f32 = 0.7;
const PARTING_DARKENING: f32 = 0.3;
/// The brightness of fully stained calcite, and the least stain that it has.
const STAINED_CALCITE_BRIGHTNESS: f32 = 0.62;
const MIN_CALCITE_STAIN: f32 = 0.4;
/// The blend weight from which a material limits the albedo to what its own vertex colours can show.
const LIMITING_WEIGHT: f32 = 0.45;
/// Noise wavelengths in metres. Streak noise is compressed horizontally by `STREAK_STRETCH`.
const STAIN_WAVELENGTH: f32 = 4.5;
const STREAK_WAVELENGTH: f32 = 3.6;
const STREAK_STRETCH: IVec3 = IVec3::new(6, 1, 6);
/// A normalised `Vertex::flow` speed of 1 encodes this base-2 logarithm of the speed in m/s.
const LOG_SPEED_SCALE: f32 = 8.0;
/// The range of exported scallop lengths, in metres.
const SCALLOP_LENGTH_RANGE: [f32; 2] = [0.02, 2.0];

/// The number of consecutive vertices that share a cache of the noise by cell.
const NOISE_TASK_LENGTH: usize = 4096;

/// Computes the attributes of one mesh of rock.
pub(super) struct VertexColors<'a> {
    blueprint: &'a Blueprint,
    materials: &'a MaterialLibrary<'a>,
    /// Per vertex: the stain noise and the streak noise. It is empty without `export.colors`.
    noise: Vec<Vec2>,
    lighting: VertexLighting,
}

impl<'a> VertexColors<'a> {
    pub fn new(
        blueprint: &'a Blueprint,
        mesh: &Mesh,
        lighting: VertexLighting,
        materials: &'a MaterialLibrary<'a>,
    ) -> Self {
        let noise =
            if blueprint.recipe.export.colors { sample_stain_noise(blueprint, mesh) } else { Vec::new() };
        Self { blueprint, materials, noise, lighting }
    }

    /// Returns `COLOR_0` for the material of `group`: the linear tint times the occlusion factor in RGB, and that
    /// factor in alpha. It gives every group at a vertex the same albedo, so no border shows.
    pub fn compute_color(&self, index: usize, vertex: &Vertex, group: Group) -> [u8; 4] {
        let sets = Group::ALL.map(|group| self.materials.get_set(group));
        let (weights, albedos) = (vertex.group_weights(), self.compute_albedos(index, vertex));
        let mut albedo: Vec3 = std::iter::zip(weights, albedos).map(|(weight, albedo)| weight * albedo).sum();
        // A vertex colour cannot brighten a dark material, so the brighter side of a border does all the fading.
        for (weight, set) in std::iter::zip(weights, sets).filter(|&(weight, _)| weight > 0.0) {
            albedo = albedo.lerp(albedo.min(set.max_color), smooth_step(0.0, LIMITING_WEIGHT, weight));
        }
        sets[group as usize].encode_color(albedo, self.lighting.occlusion[index])
    }

    /// The albedo that each group's material has at `vertex`, with the features that are larger than a triangle.
    #[inline]
    fn compute_albedos(&self, index: usize, vertex: &Vertex) -> [Vec3; 5] {
        let Blueprint { inputs, recipe, .. } = self.blueprint;
        let palette = &self.materials.palette_map.sample(vertex.position);
        let bedding_strength =
            sample_strength(&recipe.areas, "bedding", recipe.bedding.strength, vertex.position.into());
        let [stain_noise, streak_noise] = self.noise[index].into();
        let stain = smooth_step(-0.1, 0.8, stain_noise + 0.45 * streak_noise);
        let stain_tint = Vec3::ONE.lerp(palette.stain_tint, IRON_WEIGHT * stain);
        let bed = inputs.strata.sample_bed(get_nearest_cell(&inputs.bricks.grid, vertex));
        let normal_y = vertex.normal[1];
        // Seepage darkens steep rock, and silt settles on horizontal rock.
        let seepage =
            smooth_step(0.2, 0.6, 0.7 * streak_noise - 0.5 * stain_noise) * (1.0 - normal_y * normal_y);
        let silt = compute_silt_weight(normal_y + 0.2 * streak_noise);
        let rock_tint = stain_tint
            * palette
                .dark_bed_tint
                .lerp(palette.light_bed_tint, smooth_step(0.15, 0.7, bed.w + 0.1 * streak_noise))
            * Vec3::ONE.lerp(palette.seepage_tint, SEEPAGE_WEIGHT * seepage)
            * (1.0 - PARTING_DARKENING * bed.x * bedding_strength);
        Group::ALL.map(|group| {
            let (set, color) = (self.materials.get_set(group), palette.material(group).color);
            match group {
                _ if set.has_custom_color => set.base_color,
                Group::Sediment => color,
                Group::Speleothems => color * compute_calcite_tint(palette, stain),
                _ => (color * rock_tint).lerp(palette.silt_color, silt),
            }
        })
    }

    /// Returns the [`DETAIL_ATTRIBUTES`]: flow in UV space, (scallop length in metres, wetness), (scallop strength,
    /// exposure), and the blend weights of (speleothems, breakdown) and (sediment, bedrock).
    pub fn compute_detail(&self, index: usize, vertex: &Vertex, projection: ProjectionAxis) -> [[f32; 2]; 5] {
        let weight = self.lighting.flow_weights[index];
        let [x, y, z, log_speed] = vertex.flow.map(|byte| weight * f32::from(byte) / 127.0);
        let [exposure, _, _, scallop_weight] = vertex.surface.map(|byte| weight * f32::from(byte) / 255.0);
        let along_wall = Vec3::new(x, y, z).reject_from_normalized(vertex.normal.into());
        let flow = projection.project(along_wall).normalize_or_zero() * along_wall.length().min(1.0);
        let length = (CURL_CONSTANT * libm::exp2f(-LOG_SPEED_SCALE * log_speed))
            .clamp(SCALLOP_LENGTH_RANGE[0], SCALLOP_LENGTH_RANGE[1]);
        let [dry_rock, wet_rock, speleothems, breakdown, sediment] = vertex.group_weights();
        let (bedrock, wetness) = (dry_rock + wet_rock, f32::from(vertex.weights[0]) / 255.0);
        let recipe = &self.blueprint.recipe;
        let strength = bedrock
            * scallop_weight
            * sample_strength(&recipe.areas, "scallops", recipe.scallops.strength, vertex.position.into());
        [flow.into(), [length, wetness], [strength, exposure], [speleothems, breakdown], [sediment, bedrock]]
    }
}

/// The opacity of the silt on rock whose normal has this y component.
pub(super) fn compute_silt_weight(normal_y: f32) -> f32 {
    SILT_WEIGHT * smooth_step(0.65, 0.9, normal_y)
}

/// The tint of calcite, from its cleanest at a `stain` of 0 to its most stained at 1.
pub(super) fn compute_calcite_tint(palette: &Palette, stain: f32) -> Vec3 {
    Vec3::ONE.lerp(STAINED_CALCITE_BRIGHTNESS * palette.stain_tint, mix(MIN_CALCITE_STAIN, 1.0, stain))
}

/// The world cell whose sample is nearest to `vertex`.
#[inline]
fn get_nearest_cell(grid: &VoxelGrid, vertex: &Vertex) -> IVec3 {
    (Vec3A::from(vertex.position) / grid.voxel_size + 0.5).floor().as_ivec3() + grid.origin
}

/// The stain noise and the streak noise of each vertex's cell. Vertices that are near in the mesh often share a cell.
fn sample_stain_noise(blueprint: &Blueprint, mesh: &Mesh) -> Vec<Vec2> {
    let grid = blueprint.inputs.bricks.grid;
    let seed = derive_stream_seed(blueprint.recipe.seed, streams::STAINS);
    let sample_layer = |layer: u32, cell: IVec3, wavelength: f32| {
        sample_gradient_noise(compute_phase(cell, grid.voxel_size / wavelength), derive_seed(seed, layer))
    };
    let mut noise = vec![Vec2::ZERO; mesh.vertices.len()];
    let tasks = noise.par_chunks_mut(NOISE_TASK_LENGTH).zip(mesh.vertices.par_chunks(NOISE_TASK_LENGTH));
    tasks.for_each(|(noise, vertices)| {
        let mut cache: [Option<(IVec3, Vec2)>; BRICK_SAMPLES] = [None; _];
        for (noise, vertex) in noise.iter_mut().zip(vertices) {
            let cell = get_nearest_cell(&grid, vertex);
            let slot = &mut cache[get_sample_index(cell & (BRICK_SIZE - 1))];
            *noise = match *slot {
                Some((cached_cell, cached_noise)) if cached_cell == cell => cached_noise,
                _ => Vec2::new(
                    sample_layer(0, cell, STAIN_WAVELENGTH),
                    sample_layer(1, cell.wrapping_mul(STREAK_STRETCH), STREAK_WAVELENGTH),
                ),
            };
            *slot = Some((cell, *noise));
        }
    });
    noise
}
