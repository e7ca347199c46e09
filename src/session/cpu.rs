//! The CPU backend: runs the reference implementation of every pass.

use std::{sync::Arc, time::Instant};

use glam::IVec3;

use crate::{
    Blueprint, Cave, Mesh, Report, Result,
    blueprint::RemeshPatch,
    field::{editable::EditableField, sdf::solid::AnalyticSolid},
    recipe::Stage,
    reference::{self, Atlas},
    report::to_milliseconds,
};

/// Generates the cave of `blueprint` and its atlas, with no checkpoints. Returns `None` if `is_superseded` is true
/// between two passes.
pub(crate) fn generate_on_cpu(
    blueprint: Blueprint,
    is_superseded: &mut dyn FnMut() -> bool,
) -> Result<Option<(Cave, Atlas)>> {
    let start_time = Instant::now();
    let mut atlas = Atlas::new(&blueprint)?;
    let mut statistics = Vec::new();
    let mut pass_times = Vec::new();
    for step in blueprint.list_steps(Stage::Shapes) {
        profiling::scope!("CPU field pass", step.name());
        let pass_start_time = Instant::now();
        statistics.push((step, atlas.run_step(&blueprint, step)));
        if is_superseded() {
            return Ok(None);
        }
        pass_times.push((step.name(), to_milliseconds(pass_start_time.elapsed())));
    }
    let field_ms = to_milliseconds(start_time.elapsed());

    profiling::scope!("CPU mesh");
    let mesh = reference::SurfaceMesher { blueprint: &blueprint, atlas: &atlas, patch: None }.build_mesh();
    let mesh_ms = to_milliseconds(start_time.elapsed()) - field_ms;
    pass_times.push(("mesh", mesh_ms));

    let mut report = Report {
        adapter: format!("the CPU reference, on {} threads", rayon::current_num_threads()),
        triangles: mesh.count_triangles(),
        memory_bytes: atlas.count_bytes() + mesh.count_bytes(),
        ..Report::new(&blueprint, &statistics)
    };
    report.set_pass_times(&pass_times);
    // The field time also includes the allocation of the atlas.
    report.timings_ms.field = field_ms;
    Ok(Some((Cave::from_chunks(blueprint, report, mesh), atlas)))
}

/// The mesh of each chunk of `patch`, which is part of `field`. A mesh may be empty.
pub(crate) fn remesh_on_cpu(
    blueprint: &Blueprint,
    anchored_solids: &[AnalyticSolid],
    field: &EditableField,
    patch: &RemeshPatch,
) -> Vec<(IVec3, Arc<Mesh>)> {
    profiling::scope!("CPU remesh");
    reference::remesh_patch(blueprint, anchored_solids, field, patch)
}
