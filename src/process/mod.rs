//! The registry of geological processes. Each has a file here, an entry in the registry and a recipe table.
//!
//! A process has one or two of these parts:
//!
//! - **Carving** cuts large forms. The process builds bounded shapes from the plan, and the shared `carve` pass
//!   subtracts them from the field.
//! - **Erosion** displaces the walls by a small depth at each sample. The process computes a weight for each
//!   station, and holds the CPU reference of `shaders/process/NAME.wgsl`.
//! - **Deposition** adds solids to the eroded rock, or subtracts them. The process places them, the `anchor_solids` pass
//!   moves them onto the eroded wall, and the shared `deposit` pass combines them with the field.
//!
//! Lengths are in metres unless another unit is stated. "Facing" is the vertical orientation of a wall: -1 on a
//! floor, 0 on a side wall and 1 on a ceiling.

mod abrasion;
mod armoring;
mod bedding;
mod biogenic;
mod block_scour;
mod boxwork;
mod breakdown;
mod canyon_profile;
mod coatings;
mod condensation;
pub(crate) mod conduit_deposits;
mod constriction;
mod context;
mod cupolas;
mod curtains;
mod detachment;
mod dripstone_cones;
mod dripstones;
pub(crate) mod enclosures;
mod facets;
mod fallen_block;
mod feeders;
mod fissures;
mod flood_scallops;
mod flowstone;
mod incision;
mod interpolation;
mod joints;
mod karren;
mod knickpoints;
mod lithology;
mod mass_transfer;
mod microstructure;
mod mixing;
mod paragenesis;
pub(crate) mod placer;
mod plucking;
mod pockets;
mod potholes;
mod primitives;
mod relief;
pub(crate) mod retreat;
mod rimstone;
mod rubble;
mod scallops;
mod seam_deposits;
mod sediment;
mod sites;
pub(crate) mod slopes;
mod spacing;
#[cfg(test)]
mod tests;
mod undercut;
mod water_table;

use std::{ops::Index, sync::LazyLock};

use glam::Vec3;

pub(crate) use context::{ProcessContext, ProcessInputs};

use crate::{
    Recipe,
    field::{
        sample_context::{Erosion, SampleContext},
        sdf::shape::Sweep,
    },
    math::{random::Random, shader_constants::ShaderConstants, streams::StreamId},
    recipe::{Parameter, Stage, Value, find_max_strength, is_strength_overridden, sample_strength},
};

/// Declares the processes. Within each stage, they run in the order listed.
macro_rules! registry {
    ($($id:ident => $module:ident,)*) => {
        /// Identifies a process, and indexes [`PROCESSES`] and any other per-process list.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) enum ProcessId {
            $($id,)*
        }

        impl ProcessId {
            pub const ALL: &[Self] = &[$(Self::$id,)*];
        }

        pub(crate) const PROCESSES: &[Process] =
            &[$(Process { id: ProcessId::$id, name: stringify!($module), ..$module::PROCESS },)*];
    };
}

impl<T> Index<ProcessId> for [T] {
    type Output = T;

    fn index(&self, id: ProcessId) -> &T {
        &self[id as usize]
    }
}

impl<T> Index<ProcessId> for Vec<T> {
    type Output = T;

    fn index(&self, id: ProcessId) -> &T {
        &self[id as usize]
    }
}

registry! {
    Incision => incision,
    Undercut => undercut,
    Mixing => mixing,
    Constriction => constriction,
    Knickpoints => knickpoints,
    Cupolas => cupolas,
    Feeders => feeders,
    Pockets => pockets,
    Facets => facets,
    Paragenesis => paragenesis,
    Relief => relief,
    Microstructure => microstructure,
    Bedding => bedding,
    Lithology => lithology,
    Joints => joints,
    Scallops => scallops,
    WaterTable => water_table,
    FloodScallops => flood_scallops,
    Boxwork => boxwork,
    Karren => karren,
    Condensation => condensation,
    Biogenic => biogenic,
    MassTransfer => mass_transfer,
    Armoring => armoring,
    Abrasion => abrasion,
    Plucking => plucking,
    Potholes => potholes,
    Retreat => retreat,
    Breakdown => breakdown,
    BlockScour => block_scour,
    Sediment => sediment,
    Flowstone => flowstone,
    Rimstone => rimstone,
    Curtains => curtains,
    Dripstones => dripstones,
    Detachment => detachment,
}

/// The static description of one process.
#[derive(Clone, Copy)]
pub(crate) struct Process {
    /// Set by the registry.
    pub id: ProcessId,
    /// The name of its files, its pass and its recipe table. Set by the registry.
    pub name: &'static str,
    /// The random stream for its placement and its noise.
    pub stream: StreamId,
    /// The process whose recipe table it uses, if it has no separate table.
    pub table: Option<ProcessId>,
    /// The reason in the report when no location meets its preconditions.
    pub missing_cause_reason: &'static str,
    /// The reason in the report when its passes run and move no wall.
    pub no_effect_reason: &'static str,
    /// A prerequisite process. This one is inactive whenever the prerequisite is.
    pub depends_on: Option<ProcessId>,
    pub carving: Option<CarvePass>,
    pub erosion: Option<ErosionPass>,
    /// Places its solids for strength 1. Each has a strength threshold, at or below which it is omitted.
    pub place_deposits: Option<fn(&mut placer::DepositPlacer<'_>, &mut Random)>,
    /// Whether any of its solids are subtracted. Those need bricks past the narrow band, so they are placed before
    /// the bricks are selected.
    pub has_cavities: bool,
}

/// The carving part of a process.
#[derive(Clone, Copy)]
pub(crate) struct CarvePass {
    /// `Shapes` carves before erosion; `Finish` carves after it, which preserves sharp edges.
    pub stage: Stage,
    /// Builds the shapes for strength 1.
    pub build_shapes: fn(&ProcessContext<'_>, &mut Random) -> Vec<Sweep>,
}

/// The erosion part of a process.
#[derive(Clone, Copy)]
pub(crate) struct ErosionPass {
    /// `Structure` or `Flow`.
    pub stage: Stage,
    /// Computes the process weight at each station, from 0 to 1.
    pub compute_weights: fn(&ProcessContext<'_>, &mut Random) -> Vec<f32>,
    /// The erosion channels that it writes.
    pub output_channels: &'static [ErosionChannel],
    /// Applies the process to the erosion accumulated at one sample. The CPU reference of `shader`.
    pub cpu_reference: fn(&SampleContext<'_>, Erosion) -> Erosion,
    /// The WGSL source.
    pub shader: &'static str,
    pub shader_constants: ShaderConstants,
}

/// A field of [`Erosion`]. Each is stored in a separate atlas channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ErosionChannel {
    Chemical,
    Mechanical,
    Crest,
}

impl Process {
    /// A process with no carving, erosion or deposition part. One with a dedicated pass needs none.
    pub const fn new(stream: StreamId) -> Self {
        Self {
            id: ProcessId::Detachment,
            name: "",
            stream,
            table: None,
            missing_cause_reason: "no passage has its cause",
            no_effect_reason: "it moves no wall by more than 1 mm",
            depends_on: None,
            carving: None,
            erosion: None,
            place_deposits: None,
            has_cavities: false,
        }
    }

    /// The name of its recipe table.
    pub fn table_name(&self) -> &'static str {
        PROCESSES[self.table.unwrap_or(self.id)].name
    }

    /// The `strength` key of its recipe table.
    pub fn get_strength(&self, recipe: &Recipe) -> f32 {
        static PARAMETERS: LazyLock<Vec<Option<&Parameter>>> = LazyLock::new(|| {
            let keys = PROCESSES.iter().map(|process| format!("{}.strength", process.table_name()));
            keys.map(|key| Parameter::all().find(|parameter| parameter.key == key)).collect()
        });
        match PARAMETERS[self.id].map(|parameter| parameter.get(recipe)) {
            Some(Value::Number(strength)) => strength,
            _ => 0.0,
        }
    }

    /// Its strength at `position`, with the recipe's areas applied.
    pub fn sample_strength(&self, recipe: &Recipe, position: Vec3) -> f32 {
        sample_strength(&recipe.areas, self.table_name(), self.get_strength(recipe), position)
    }

    /// Its greatest strength at any position.
    pub fn get_max_strength(&self, recipe: &Recipe) -> f32 {
        find_max_strength(&recipe.areas, self.table_name(), self.get_strength(recipe))
    }

    /// Whether any area overrides its strength.
    pub fn is_overridden(&self, recipe: &Recipe) -> bool {
        is_strength_overridden(&recipe.areas, self.table_name())
    }
}

/// The index of an erosion process's weight in a flow frame.
pub(crate) const fn get_weight_index(process: ProcessId) -> usize {
    let mut count = 0;
    let mut index = 0;
    while index < process as usize {
        count += PROCESSES[index].erosion.is_some() as usize;
        index += 1;
    }
    count
}
