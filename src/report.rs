//! Statistics and timings of a generation.

use std::time::Duration;

use serde::{Serialize, Serializer};

use crate::{
    Blueprint,
    blueprint::Step,
    corridor::{Corridor, OpenedPin},
    process::{PROCESSES, Process, ProcessId},
    recipe::Stage,
};

/// Statistics and timings of a generation. It serialises to the JSON that `--json` prints.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// `gpu` or `cpu`.
    pub backend: &'static str,
    /// The adapter's name, marked if it is a software one.
    pub adapter: String,
    /// Why the [`Generator`](crate::Generator) is not on its first choice of adapter: one message for each that failed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fallback_causes: Vec<String>,
    /// The number of triangles in the mesh.
    pub triangles: usize,
    /// The number of bricks of 8³ samples, before any supersampling.
    pub bricks: usize,
    /// The box, in metres: the recipe's `size`, or the one that fits its survey or map.
    pub size_m: [f32; 3],
    /// The length of all the passages, in metres.
    pub passage_m: f32,
    /// The field and the mesh together, in bytes.
    pub memory_bytes: u64,
    /// The number of repair rounds of a `playable` cave. The timings are those of the last round.
    pub mendings: u32,
    /// The pinned passages whose size does not hold, because the walker has no other route.
    pub opened_pins: Vec<OpenedPin>,
    /// Time by stage.
    pub timings_ms: Timings,
    /// Time by pass, in the order that they first ran. Empty if the adapter gave no valid timestamps. On a GPU,
    /// erosion processes that run in one kernel each have an equal part of its time.
    #[serde(serialize_with = "serialize_as_map")]
    pub passes_ms: Vec<(&'static str, f64)>,
    /// Each process, by the name of its recipe table.
    #[serde(serialize_with = "serialize_as_map")]
    pub processes: Vec<(&'static str, Effect)>,
}

/// The duration of each stage, in milliseconds.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Timings {
    /// Opening the device and compiling the shaders, once for each generator.
    pub startup: f64,
    /// Layout and preparation: all CPU work before the first pass.
    pub plan: f64,
    /// From the plan to the finished field.
    pub field: f64,
    /// From the field to a mesh that can be drawn.
    pub mesh: f64,
}

/// The measured effect of one process.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Effect {
    /// Whether it moved any wall by more than a millimetre, or placed any decor.
    pub active: bool,
    /// Why it is inactive.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'static str>,
    /// The approximate wall area that it moved by more than a millimetre, in m².
    pub wall_area_m2: f32,
    /// The maximum displacement of the wall, in metres.
    pub greatest_depth_m: f32,
}

shader_constants! {
    /// The minimum change to a sample that a report counts, in metres.
    pub(crate) MIN_CHANGE: f32 = 0.001;
}

/// The number of wall samples that one pass changed, and its largest change in metres.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct PassStatistics {
    pub sample_count: u32,
    pub max_depth: f32,
}

impl PassStatistics {
    /// Counts a sample that is within half a voxel of the wall and has changed measurably. All are in metres.
    pub fn add_sample(&mut self, distance: f32, change: f32, voxel_size: f32) {
        if distance.abs() < 0.5 * voxel_size && change.abs() > MIN_CHANGE {
            *self = self.merge(Self { sample_count: 1, max_depth: change.abs() });
        }
    }

    pub fn merge(self, other: Self) -> Self {
        Self {
            sample_count: self.sample_count + other.sample_count,
            max_depth: self.max_depth.max(other.max_depth),
        }
    }
}

impl Report {
    /// The fields that are common to both backends. `statistics` has an entry for each step of the full schedule.
    pub(crate) fn new(blueprint: &Blueprint, statistics: &[(Step, PassStatistics)]) -> Self {
        let processes = PROCESSES
            .iter()
            .filter(|process| process.table.is_none())
            .map(|process| (process.name, measure_effect(blueprint, process, statistics)))
            .collect();
        Self {
            backend: "cpu",
            adapter: String::new(),
            fallback_causes: Vec::new(),
            triangles: 0,
            bricks: blueprint.inputs.bricks.len(),
            size_m: blueprint.plan.size(&blueprint.recipe).into(),
            passage_m: blueprint.plan.length(),
            memory_bytes: 0,
            mendings: blueprint.inputs.repair_state.round_count(),
            // The passages through stamped rooms follow the recipe's own.
            opened_pins: (blueprint.inputs.corridor.iter().flat_map(Corridor::list_opened_pins))
                .filter(|pin| pin.passage < blueprint.recipe.pins.passages.len())
                .collect(),
            timings_ms: Timings { plan: to_milliseconds(blueprint.elapsed), ..Timings::default() },
            passes_ms: Vec::new(),
            processes,
        }
    }

    /// Adds `elapsed_ms` to the total of the pass `name`.
    pub(crate) fn add_pass(&mut self, name: &'static str, elapsed_ms: f64) {
        match self.passes_ms.iter_mut().find(|(pass_name, _)| *pass_name == name) {
            Some((_, total_ms)) => *total_ms += elapsed_ms,
            None => self.passes_ms.push((name, elapsed_ms)),
        }
    }

    /// Replaces the pass, field and mesh timings with wall-clock times: a pass name and milliseconds for each run.
    pub(crate) fn set_pass_times(&mut self, pass_times: &[(&'static str, f64)]) {
        self.passes_ms.clear();
        self.timings_ms = Timings { field: 0.0, mesh: 0.0, ..self.timings_ms };
        for &(name, elapsed_ms) in pass_times {
            self.add_pass(name, elapsed_ms);
            match name {
                "mesh" => self.timings_ms.mesh += elapsed_ms,
                _ => self.timings_ms.field += elapsed_ms,
            }
        }
    }
}

/// Combines the statistics of every pass that the recipe table of `process` controls.
fn measure_effect(blueprint: &Blueprint, process: &Process, statistics: &[(Step, PassStatistics)]) -> Effect {
    let inputs = &blueprint.inputs;
    let mut active = has_decor(blueprint, process.id);
    let mut wall_area_m2 = 0.0_f32;
    let mut total_depth_m = 0.0_f32;
    for &(step, pass_statistics) in statistics {
        if step.process().is_some_and(|process_id| PROCESSES[process_id].table_name() == process.name) {
            let grid =
                if step.stage() == Stage::Deposits { inputs.final_bricks.grid } else { inputs.bricks.grid };
            active |= pass_statistics.sample_count > 0;
            wall_area_m2 =
                wall_area_m2.max(pass_statistics.sample_count as f32 * grid.voxel_size * grid.voxel_size);
            total_depth_m += pass_statistics.max_depth;
        }
    }
    // A carved shape can be deeper than the truncation distance, beyond which the field measures nothing.
    let shape_depth_m =
        inputs.form_depths[process.id] * process.get_max_strength(&blueprint.recipe) * f32::from(active);
    let shape_depth_m = shape_depth_m.min(blueprint.get_max_carve_depth(Step::Carve(process.id)));
    Effect {
        active,
        reason: (!active).then(|| explain_inactivity(blueprint, process.id)),
        wall_area_m2,
        greatest_depth_m: total_depth_m.max(shape_depth_m),
    }
}

/// Whether the process `process_id` places any decor at its strength.
fn has_decor(blueprint: &Blueprint, process_id: ProcessId) -> bool {
    let [threshold, _] = blueprint.list_solid_strengths()[process_id];
    let instances = &blueprint.inputs.deposits.decor;
    instances
        .iter()
        .any(|(owner_id, instance)| *owner_id == process_id && instance.strength_threshold < threshold)
}

/// Why the process `process_id` had no effect.
fn explain_inactivity(blueprint: &Blueprint, process_id: ProcessId) -> &'static str {
    let process = &PROCESSES[process_id];
    let [threshold, _] = blueprint.list_solid_strengths()[process_id];
    let solids = &blueprint.inputs.deposits.solids;
    let has_solid =
        solids.iter().any(|solid| solid.process == process_id as u32 && solid.strength_threshold < threshold);
    if process.get_max_strength(&blueprint.recipe) <= 0.0 {
        "strength is 0"
    } else if !blueprint.is_active(process_id)
        || process.place_deposits.is_some() && !blueprint.inputs.deposits.contains_process(process_id)
    {
        process.missing_cause_reason
    } else if process.place_deposits.is_some() && !has_solid {
        "strength is too low to place any of its forms"
    } else {
        process.no_effect_reason
    }
}

pub(crate) fn to_milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}

fn serialize_as_map<S: Serializer>(
    entries: &[(&str, impl Serialize)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(entries.iter().map(|(key, value)| (key, value)))
}
