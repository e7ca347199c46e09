//! The shapes that are subtracted from the rock: passages, portals, and each process's forms.

use std::ops::Range;

use super::{local_strengths::find_form_strength, seams};
use crate::{
    field::{
        VoxelGrid,
        sdf::shape::{FLOOR_BLEND, PILLAR, Shape, Sweep},
    },
    math::random::Random,
    process::{PROCESSES, Process, ProcessContext},
    recipe::{Boundary, Stage},
};

pub(super) struct CarvedShapes {
    /// Passages and pillars, then portals, then each process's forms.
    pub sweeps: Vec<Sweep>,
    /// `sweeps` on the grid.
    pub shapes: Vec<Shape>,
    /// The portals' range of `shapes`.
    pub portals: Range<usize>,
    /// Each process's range of `shapes`.
    pub forms: Vec<Range<usize>>,
}

impl CarvedShapes {
    /// `forms` has the result of [`build_forms`] for each process.
    pub fn new(
        context: &ProcessContext<'_>,
        grid: &VoxelGrid,
        passages: Vec<Sweep>,
        forms: Vec<Vec<Sweep>>,
    ) -> Self {
        let plan = context.plan;
        let shapes = passages
            .iter()
            .map(|sweep| widen_to_voxel(sweep, grid.voxel_size).build_shape(grid.voxel_size))
            .collect();
        let mut carved = Self { sweeps: passages, shapes, portals: 0..0, forms: Vec::new() };

        let open_portals = plan.portals.iter().filter(|_| context.recipe.boundary != Boundary::Closed);
        let portal_sweeps =
            open_portals.skip(plan.seams.len()).map(|portal| widen_to_voxel(&portal.sweep, grid.voxel_size));
        carved.portals = carved.append(portal_sweeps.collect(), grid);
        for seam in &plan.seams {
            carved.sweeps.extend(seam.build_sweeps());
            carved.shapes.extend(seams::build_shapes(seam, grid.voxel_size));
        }
        carved.portals.end = carved.shapes.len();

        carved.forms = forms.into_iter().map(|sweeps| carved.append(sweeps, grid)).collect();
        for (process, range) in PROCESSES.iter().zip(&carved.forms) {
            for (shape, form) in carved.shapes[range.clone()].iter_mut().zip(&carved.sweeps[range.clone()]) {
                if let Some(strength) = find_form_strength(process, context.recipe, form) {
                    (shape.local_strength, shape.has_local_strength) = (strength, 1);
                }
            }
        }
        carved
    }

    fn append(&mut self, sweeps: Vec<Sweep>, grid: &VoxelGrid) -> Range<usize> {
        let start = self.shapes.len();
        self.shapes.extend(sweeps.iter().map(|sweep| sweep.build_shape(grid.voxel_size)));
        self.sweeps.extend(sweeps);
        start..self.shapes.len()
    }

    /// For each process, the depth of its deepest form at full strength, in metres.
    pub fn compute_form_depths(&self) -> Vec<f32> {
        let process_forms = self.forms.iter().map(|range| self.shapes[range.clone()].iter());
        process_forms
            .map(|forms| {
                forms.map(|form| form.zero_strength_offset.length() + form.narrowing).fold(0.0, f32::max)
            })
            .collect()
    }
}

pub(super) fn build_forms(process: &Process, context: &ProcessContext<'_>, grid: &VoxelGrid) -> Vec<Sweep> {
    let Some(carving) = process.carving else { return Vec::new() };
    profiling::scope!("carved forms", process.name);
    let mut forms = (carving.build_shapes)(context, &mut Random::new(context.recipe.seed, process.stream));
    forms.retain(|form| context.plan.keep_out.find_intersecting_box(form).is_none());
    forms.retain(|form| !context.plan.keep_out.intersects_overburden(form));
    forms.retain(|form| context.plan.pinned.are_clear_of_form(form));
    forms.retain(|form| carving.stage != Stage::Finish || seams::avoids_halo(form, grid));
    forms
}

/// Widens a passage until the air samples along it are connected at `voxel_size`.
fn widen_to_voxel(sweep: &Sweep, voxel_size: f32) -> Sweep {
    let mut widened = *sweep;
    // A quadratic smooth maximum moves the surface by at most a quarter of its width.
    let min_clearance = voxel_size + FLOOR_BLEND / 4.0;
    for section in widened.sections.iter_mut().filter(|_| sweep.chain != PILLAR) {
        section.half_width = section.half_width.max(voxel_size);
        section.half_height = section.half_height.max(voxel_size);
        section.floor = section.floor.max(min_clearance);
        section.ceiling = section.ceiling.max(min_clearance);
    }
    widened
}
