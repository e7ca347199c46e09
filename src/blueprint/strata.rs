//! Lookup tables of the plan's beds and joints, band-limited to the voxel size.

use glam::{Vec2, Vec3, Vec4};

use crate::{
    Plan, Recipe,
    field::strata::{JOINT_PERIOD, PROFILE_LENGTH, PlaneSet, Strata, StrataUniform},
    math::{
        noise::{mix, smooth_step},
        random::{derive_stream_seed, hash_to_unit},
        streams,
    },
    plan::geology::{BED_PERIOD, Geology},
    recipe::Rock,
};

/// The height between two entries of the bedding profile, in metres.
const PROFILE_SPACING: f32 = BED_PERIOD / PROFILE_LENGTH as f32;
/// The height of a bedding notch above its plane, in metres: the base, and the gain at full weakness.
const NOTCH_CEILING_BASE: f32 = 0.1;
const NOTCH_CEILING_GAIN: f32 = 0.12;
/// The same for the notch's sloping sill, below the plane.
const NOTCH_SILL_BASE: f32 = 0.2;
const NOTCH_SILL_GAIN: f32 = 0.35;
/// The narrowest features that do not alias, in voxels.
const MIN_CEILING_VOXELS: f32 = 1.4;
const MIN_SILL_VOXELS: f32 = 1.8;
const CONTACT_HALF_WIDTH_VOXELS: f32 = 0.9;
const STYLOLITE_HALF_WIDTH_VOXELS: f32 = 1.4;
/// The weight of a bed's softness in its tone. The remainder is random.
const TONE_SOFTNESS_WEIGHT: f32 = 0.4;

pub(super) fn build_strata(recipe: &Recipe, plan: &Plan, voxel_size: f32) -> Strata {
    let geology = &plan.geology;
    let water_table = plan.compute_paleo_water_table();
    let (microporosity, contrast) = match recipe.rock {
        Rock::Microporous => (1.0, 0.12),
        Rock::Heterogeneous => (0.2, 0.5),
        Rock::Wormhole => (0.03, 1.0),
    };
    let uniform = StrataUniform {
        beds: build_planes(geology.bed_normal, PROFILE_SPACING, PROFILE_LENGTH, voxel_size),
        joint_sets: geology
            .joint_sets
            .each_ref()
            .map(|set| build_planes(set.normal, set.spacing, JOINT_PERIOD, voxel_size)),
        water_table: water_table.spring.extend(water_table.gradient),
        microporosity,
        contrast,
        relief_seed: derive_stream_seed(recipe.seed, streams::RELIEF),
        pore_seed: derive_stream_seed(recipe.seed, streams::MICROSTRUCTURE),
    };
    let joints = geology.joint_sets.iter().flat_map(|set| set.joints);
    Strata {
        uniform,
        profile: build_bedding_profile(geology, voxel_size),
        joints: joints.map(|joint| Vec2::new(joint.offset_fraction, joint.aperture)).collect(),
    }
}

/// Parallel planes that repeat every `count` spacings, as a fixed-point phase increment for each cell.
fn build_planes(normal: Vec3, spacing: f32, count: u32, voxel_size: f32) -> PlaneSet {
    let period = f64::from(spacing) * f64::from(count);
    let steps = normal.as_dvec3() * f64::from(voxel_size) / period * (1u64 << 32) as f64;
    PlaneSet { phase_steps: steps.round().as_ivec3(), spacing }
}

/// One period of the beds. Each entry has the notch depth, softness, stylolite weight and tone.
fn build_bedding_profile(geology: &Geology, voxel_size: f32) -> Vec<Vec4> {
    let mut profile = vec![Vec4::ZERO; PROFILE_LENGTH as usize];
    let contact_half_width = CONTACT_HALF_WIDTH_VOXELS * voxel_size;
    for (index, bed) in geology.beds.iter().enumerate() {
        let top = geology.beds.get(index + 1).map_or(BED_PERIOD, |next| next.base);
        let natural_ceiling = NOTCH_CEILING_BASE + NOTCH_CEILING_GAIN * bed.weakness;
        let natural_sill = NOTCH_SILL_BASE + NOTCH_SILL_GAIN * bed.weakness;
        let ceiling = natural_ceiling.max(MIN_CEILING_VOXELS * voxel_size);
        let sill = natural_sill.max(MIN_SILL_VOXELS * voxel_size);
        // A widened notch is made shallower, which preserves its area.
        let notch_depth = bed.weakness * (natural_ceiling + natural_sill) / (ceiling + sill);
        let tone = mix(hash_to_unit(bed.base.to_bits(), &[]), bed.softness, TONE_SOFTNESS_WEIGHT);
        for entry_index in
            ((bed.base - sill) / PROFILE_SPACING) as i32 - 1..=((top + ceiling) / PROFILE_SPACING) as i32
        {
            let height = entry_index as f32 * PROFILE_SPACING - bed.base;
            let bed_weight = smooth_step(-contact_half_width, contact_half_width, height)
                - smooth_step(-contact_half_width, contact_half_width, height + bed.base - top);
            let entry = &mut profile[entry_index.rem_euclid(PROFILE_LENGTH as i32) as usize];
            entry.x = entry
                .x
                .max(notch_depth * smooth_step(if height > 0.0 { ceiling } else { -sill }, 0.0, height));
            entry.y += bed.softness * bed_weight;
            if bed.stylolite {
                entry.z =
                    entry.z.max(smooth_step(STYLOLITE_HALF_WIDTH_VOXELS * voxel_size, 0.0, height.abs()));
            }
            entry.w += tone * bed_weight;
        }
    }
    profile
}
