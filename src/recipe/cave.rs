//! The cave recipe beyond its parameter table: constraints between keys, regions and change detection.

use glam::{DVec3, IVec3, Vec3};

use super::{
    declared::Declared,
    edits::{Edit, MAX_EDITS},
    parameter::{Parameter, Stage, Table},
    pins::Pins,
    table::{Boundary, Recipe},
};
use crate::{Error, Result};

/// The maximum number of voxels along one side of the box. Beyond it, `f32` cannot keep mesh vertices distinct.
pub const MAX_VOXELS_PER_SIDE: f32 = 16_384.0;

/// Each side of a region is a multiple of this many voxels.
const REGION_ALIGNMENT_VOXELS: i32 = 8;

/// The reference of every parameter of a cave, in Markdown.
pub fn reference_page() -> String {
    Recipe::reference_page()
}

/// A JSON Schema of cave recipe files, for completion and validation in editors.
pub fn json_schema() -> String {
    Recipe::json_schema()
}

impl Table {
    /// Every table of a cave, the top-level keys first.
    pub fn all() -> &'static [Table] {
        Recipe::tables()
    }
}

impl Parameter {
    /// Every parameter of a cave, in the order of the reference page.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        Recipe::parameters()
    }

    /// The parameter of a cave with this dotted `key`, ignoring case.
    pub fn find(key: &str) -> Result<&'static Self> {
        Recipe::parameter(key)
    }
}

impl Recipe {
    /// Whether `survey` or `map` determines the layout, and therefore the box.
    pub(crate) fn has_layout_file(&self) -> bool {
        [&self.survey, &self.map].iter().any(|path| !path.as_os_str().is_empty())
    }

    /// Whether the final cave must pass [`Cave::verify`](crate::Cave::verify), whatever its `boundary` and `edits`.
    pub fn is_playable(&self) -> bool {
        self.playable
    }

    /// Whether the mesh has openings: at the sides of the box, or in the terrain.
    pub fn is_open(&self) -> bool {
        self.boundary != Boundary::Closed || self.terrain.is_enabled()
    }

    /// Whether a corridor is graded for the walker, and repaired.
    pub(crate) fn has_corridor(&self) -> bool {
        self.playable
    }

    /// Checks the constraints that involve several keys.
    pub(super) fn check_constraints(&self) -> Result<()> {
        if self.boundary == Boundary::Endless && (self.has_layout_file() || self.pins != Pins::default()) {
            let allowed = "closed or open with `pins`, `survey` or `map`";
            return Err(Error::invalid_value("boundary", "\"endless\"", allowed));
        }
        self.resolve_chamber_zones()?;
        if self.boundary == Boundary::Endless && !self.areas.is_empty() {
            return Err(Error::invalid_value("boundary", "\"endless\"", "closed or open with `areas`"));
        }
        self.check_region("region", self.region)?;
        for (index, edit) in self.edits.iter().enumerate().filter(|(_, edit)| edit.region != [0; 3]) {
            self.check_region(&format!("edits[{index}].region"), edit.region)?;
        }
        self.check_stamps()?;
        self.check_voxel_count(self.size.into_iter().fold(0.0, f32::max))
    }

    /// Checks an `edit` that is about to be appended, without rechecking the existing edits.
    pub(crate) fn check_next_edit(&self, edit: &Edit) -> Result<()> {
        let index = self.edits.len();
        if index >= MAX_EDITS {
            return Err(Error::TooLarge(format!("a recipe holds at most {MAX_EDITS} `edits`")));
        }
        edit.check_ranges(&format!("edits[{index}]"))?;
        self.check_region(&format!("edits[{index}].region"), edit.region)
    }

    fn check_region(&self, key: &str, region: [i32; 3]) -> Result<()> {
        if region != [0; 3] && self.boundary != Boundary::Endless {
            let allowed = "[0, 0, 0] unless `boundary` is \"endless\"";
            return Err(Error::invalid_value(key, format!("{region:?}"), allowed));
        }
        Ok(())
    }

    /// Checks that `longest_side`, in metres, spans at most [`MAX_VOXELS_PER_SIDE`] voxels.
    pub(crate) fn check_voxel_count(&self, longest_side: f32) -> Result<()> {
        if longest_side / self.voxel_size > MAX_VOXELS_PER_SIDE {
            let min_voxel_size = longest_side / MAX_VOXELS_PER_SIDE;
            let allowed = format!("at least {min_voxel_size} m in a box with a side of {longest_side} m");
            return Err(Error::invalid_value("voxel_size", self.voxel_size, allowed));
        }
        Ok(())
    }

    /// The size of a region of an endless cave in voxels: `size`, rounded to a multiple of eight voxels.
    pub(crate) fn region_size_in_voxels(&self) -> IVec3 {
        let alignment = REGION_ALIGNMENT_VOXELS as f32 * self.voxel_size;
        REGION_ALIGNMENT_VOXELS * (Vec3::from(self.size) / alignment).round().as_ivec3()
    }

    /// The size of a region of an endless cave in metres: `size`, rounded to a multiple of eight voxels.
    pub fn region_size(&self) -> Vec3 {
        self.region_size_in_voxels().as_vec3() * self.voxel_size
    }

    /// The centre of `region`, in metres from the centre of region `[0, 0, 0]`.
    pub fn region_offset(&self, region: IVec3) -> DVec3 {
        region.as_dvec3() * self.region_size().as_dvec3()
    }

    /// Splits a world `position` into its region and the offset from that region's centre.
    /// A bounded cave is a single region.
    pub fn locate(&self, position: DVec3) -> (IVec3, Vec3) {
        let region = match self.boundary {
            Boundary::Endless => (position / self.region_size().as_dvec3()).round().as_ivec3(),
            _ => IVec3::ZERO,
        };
        (region, (position - self.region_offset(region)).as_vec3())
    }

    /// `edit` with its `position` and `region` set to the world `position`, which keeps its precision in an endless cave.
    pub fn move_edit(&self, edit: Edit, position: DVec3) -> Edit {
        let (region, position) = self.locate(position);
        Edit { position: position.into(), region: region.into(), ..edit }
    }

    /// The earliest stage that is affected by a parameter that differs between the two recipes.
    pub fn first_change(&self, other: &Self) -> Option<Stage> {
        Parameter::all()
            .filter(|parameter| parameter.get(self) != parameter.get(other))
            .map(|parameter| parameter.stage)
            .min()
    }
}
