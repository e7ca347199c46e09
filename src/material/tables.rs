//! The tables of beds and joints that the material shaders read. They are textures because one load then fetches a
//! whole entry.

use bytemuck::Pod;
use glam::Vec4;

use crate::{Blueprint, field::strata::PROFILE_LENGTH, plan::geology::BED_PERIOD};

shader_constants! {
    /// The number of entries in a row of a table.
    pub(crate) STRATA_TABLE_WIDTH: u32 = 64;
}

/// A 2D texture of 32-bit floats, which is read without filtering.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Table {
    /// The width and the height, in texels.
    pub size: [u32; 2],
    /// `Rgba32Float` or `Rg32Float`.
    pub format: wgpu::TextureFormat,
    /// The texels, in row-major order.
    pub bytes: Vec<u8>,
}

impl Table {
    fn new<T: Pod>(entries: &[T], format: wgpu::TextureFormat) -> Self {
        let size = [STRATA_TABLE_WIDTH, entries.len() as u32 / STRATA_TABLE_WIDTH];
        Self { size, format, bytes: bytemuck::cast_slice(entries).to_vec() }
    }
}

/// The textures `bed_profile`, `joint_table` and `contacts`.
pub(crate) fn build_tables(blueprint: &Blueprint) -> [Table; 3] {
    use wgpu::TextureFormat::{Rg32Float, Rgba32Float};
    let strata = &blueprint.inputs.strata;
    [
        Table::new(&strata.profile, Rgba32Float),
        Table::new(&strata.joints, Rg32Float),
        Table::new(&build_contact_table(blueprint), Rgba32Float),
    ]
}

/// For each profile entry: the signed distance to the nearest bed contact, its weakness, and 1 if it is a stylolite.
/// Unlike the mesh's profile, it is not band-limited to the voxel size.
pub(crate) fn build_contact_table(blueprint: &Blueprint) -> Vec<Vec4> {
    let beds = &blueprint.plan.geology.beds;
    (0..PROFILE_LENGTH)
        .map(|entry| {
            let height = entry as f32 * BED_PERIOD / PROFILE_LENGTH as f32;
            let next = beds.partition_point(|bed| bed.base <= height);
            let [below, above] = [next + beds.len() - 1, next].map(|index| {
                let bed = beds[index % beds.len()];
                let offset = (height - bed.base + BED_PERIOD / 2.0).rem_euclid(BED_PERIOD) - BED_PERIOD / 2.0;
                Vec4::new(offset, bed.weakness, f32::from(bed.stylolite), 0.0)
            });
            if below.x.abs() < above.x.abs() { below } else { above }
        })
        .collect()
}
