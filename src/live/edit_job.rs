//! One batch of changes to the edits of one region.
//!
//! A region lists the edits that it includes, and a job applies the difference from the recipe's. New edits are applied
//! to the current field. The bricks of a removed edit are restored from the field as generated, and every remaining
//! edit is replayed on them.

use std::{ops::Range, sync::Arc};

use glam::IVec3;

use super::{
    background::drop_in_background,
    debris::{Debris, extract_debris},
    detached::{DetachedComponent, find_detached_rock},
    edit_replay::ReplayBricks,
    event::Event,
    recipe_state::{DebrisEdits, RecipeState},
    region::Region,
    region_store::RegionStore,
    snapshot::Snapshot,
};
use crate::{
    Blueprint, Mesh, Result,
    blueprint::{RemeshPatch, build_operation},
    field::{
        editable::{EditChanges, EditableField},
        sdf::{filter::EditOperation, solid::AnalyticSolid},
    },
    gpu::GpuMesh,
    recipe::Edit,
    session::remesh_on_cpu,
};

/// A job examines no edit with a further id after this many edits, or once its brushes cover this many bricks.
const MAX_BATCH_EDIT_COUNT: usize = 256;
const MAX_BATCH_BRICK_COUNT: f32 = 2048.0;

/// How the edits of a region differ from a prefix of the recipe's. The indices are into the recipe's.
#[derive(Debug)]
struct EditDifference {
    /// The length of the common prefix of the two lists.
    common_count: usize,
    /// How many of the first edits the field as generated includes.
    baked_count: usize,
    /// The edits to append. The region has all the earlier ones.
    appended: Range<usize>,
    /// The edits that only the region has, and that overlap it.
    removed_operations: Vec<EditOperation>,
    /// Whether any of them is in the field as generated.
    removes_baked_brush: bool,
    has_appended_brush: bool,
}

impl EditDifference {
    fn new(region: &Region, state: &RecipeState) -> Self {
        let common_count = region.applied_edit_count;
        let mut difference = Self {
            common_count,
            baked_count: region.baked_edit_count,
            appended: common_count..common_count,
            removed_operations: Vec::new(),
            removes_baked_brush: false,
            has_appended_brush: false,
        };
        let edits = &state.recipe.edits;
        let mut end = common_count;
        for (index, edit) in region.applied_edits.iter().enumerate().skip(common_count) {
            if edits.get(end) == Some(edit) {
                end += 1;
            } else {
                let operation = build_overlapping_operation(edit, &region.blueprint);
                let is_baked = index < region.baked_edit_count;
                difference.baked_count -= usize::from(is_baked);
                difference.removes_baked_brush |= is_baked && operation.is_some();
                difference.removed_operations.extend(operation);
            }
        }
        let start = end;
        let bricks = &region.blueprint.inputs.final_bricks;
        let mut brick_count = 0.0;
        for edit in &edits[start..] {
            let is_full = end - start >= MAX_BATCH_EDIT_COUNT || brick_count >= MAX_BATCH_BRICK_COUNT;
            if is_full && state.edit_ids[end] != state.edit_ids[end - 1] {
                break;
            }
            if let Some(operation) = build_overlapping_operation(edit, &region.blueprint) {
                brick_count +=
                    operation.brush().estimate_brick_count(bricks.grid.voxel_size, bricks.truncation);
                difference.has_appended_brush = true;
            }
            end += 1;
        }
        Self { appended: start..end, ..difference }
    }

    /// Updates the region's list. `edits` are those that the difference was computed from.
    fn mark_applied(&self, region: &mut Region, edits: &[Edit]) {
        region.applied_edits.truncate(self.common_count);
        region.applied_edits.extend_from_slice(&edits[self.common_count..self.appended.end]);
        region.applied_edit_count = self.appended.end;
        region.baked_edit_count = self.baked_count;
    }
}

fn build_overlapping_operation(edit: &Edit, blueprint: &Blueprint) -> Option<EditOperation> {
    let bricks = &blueprint.inputs.final_bricks;
    build_operation(edit, &blueprint.recipe, &bricks.grid)
        .filter(|operation| operation.brush().overlaps_grid(&bricks.grid, bricks.truncation))
}

#[derive(Debug)]
pub(super) struct EditJob {
    /// The generation that produced the region.
    region_job_id: u64,
    state: RecipeState,
    difference: EditDifference,
    removes_detached_rock: bool,
    pub blueprint: Arc<Blueprint>,
    anchored_solids: Arc<[AnalyticSolid]>,
    generated_field: Arc<EditableField>,
    /// The region's mesh and snapshot, which the job replaces with the edited ones.
    mesh: Option<GpuMesh>,
    snapshot: Snapshot,
    pub patch: RemeshPatch,
    detached_components: Vec<DetachedComponent>,
    debris: Vec<Debris>,
    debris_edits: Option<DebrisEdits>,
    /// How much the snapshot has grown.
    added_bytes: u64,
}

impl EditJob {
    /// The job for the earliest edits in which any region differs. Edits that miss a region are marked as applied to it.
    pub fn select_next(store: &mut RegionStore) -> Option<Box<Self>> {
        let mut candidates: Vec<(usize, [i32; 3])> = store
            .regions
            .values()
            .filter(|region| region.snapshot.is_some() && store.has_pending_edits(region))
            .map(|region| (region.applied_edit_count, region.coordinate().into()))
            .collect();
        candidates.sort_unstable();
        candidates.into_iter().find_map(|(_, coordinate)| {
            let region = store.regions.get_mut(&coordinate)?;
            let difference = EditDifference::new(region, &store.state);
            if difference.removes_baked_brush {
                region.is_outdated = true;
                return None;
            }
            if difference.removed_operations.is_empty() && !difference.has_appended_brush {
                difference.mark_applied(region, &store.state.recipe.edits);
                return None;
            }
            Some(Box::new(Self {
                region_job_id: region.job.id,
                state: store.state.clone(),
                difference,
                removes_detached_rock: store.removes_detached_rock,
                blueprint: region.blueprint.clone(),
                anchored_solids: region.anchored_solids.clone(),
                generated_field: region.generated_field.clone()?,
                mesh: region.mesh.clone(),
                snapshot: region.snapshot.clone()?,
                patch: RemeshPatch::default(),
                detached_components: Vec::new(),
                debris: Vec::new(),
                debris_edits: None,
                added_bytes: 0,
            }))
        })
    }

    pub fn coordinate(&self) -> IVec3 {
        self.blueprint.recipe.region.into()
    }

    /// Returns an edited copy of the field, and sets `patch` to the chunks that changed.
    pub fn edit_field(&mut self) -> EditableField {
        profiling::scope!("apply edits");
        let mut field = (*self.snapshot.field).clone();
        let mut changes = EditChanges::default();
        self.revert_removed_edits(&mut field, &mut changes);
        if self.removes_detached_rock {
            self.append_until_detachment(&mut field, &mut changes);
        } else {
            let edits = &self.state.recipe.edits[self.difference.appended.clone()];
            self.apply_edits(edits, |_| true, &mut field, &mut changes);
            let detached_rock = find_detached_rock(&field, &changes.removed_cells);
            self.detached_components = detached_rock.into_iter().map(|rock| rock.component).collect();
        }
        self.patch = RemeshPatch::new(
            &self.blueprint,
            &self.anchored_solids,
            &field,
            changes.dirty_chunks.into_iter(),
        );
        field
    }

    fn apply_edits(
        &self,
        edits: &[Edit],
        is_included: impl Fn(&IVec3) -> bool,
        field: &mut EditableField,
        changes: &mut EditChanges,
    ) {
        let protected_layers = self.blueprint.recipe.boundary.protected_layer_count();
        let stencil_radius = self.blueprint.mesh_stencil_radius();
        for operation in edits.iter().filter_map(|edit| build_overlapping_operation(edit, &self.blueprint)) {
            match &operation {
                EditOperation::Solid(brush) => {
                    field.apply_brush(brush, &is_included, protected_layers, stencil_radius, changes)
                }
                EditOperation::Filter(filter) => {
                    field.apply_filter(filter, &is_included, protected_layers, stencil_radius, changes)
                }
            }
        }
    }

    fn revert_removed_edits(&self, field: &mut EditableField, changes: &mut EditChanges) {
        let EditDifference { removed_operations, baked_count, common_count, appended, .. } = &self.difference;
        if removed_operations.is_empty() {
            return;
        }
        let edits = &self.state.recipe.edits[*baked_count..appended.start];
        let build_operations = |edits: &[Edit]| -> Vec<EditOperation> {
            edits.iter().filter_map(|edit| build_overlapping_operation(edit, &self.blueprint)).collect()
        };
        let (earlier, later) = edits.split_at(common_count.saturating_sub(*baked_count));
        let bricks = ReplayBricks::new(
            removed_operations,
            &build_operations(earlier),
            &build_operations(later),
            &field.unedited_layout,
        );
        let mut replayed_field = (*self.generated_field).clone();
        self.apply_edits(
            edits,
            |brick| bricks.replayed.contains(brick),
            &mut replayed_field,
            &mut EditChanges::default(),
        );
        for brick in bricks.changed {
            field.replace_channels(
                brick,
                replayed_field.get_channels(brick),
                self.blueprint.mesh_stencil_radius(),
                changes,
            );
        }
    }

    /// Appends the edits of one id at a time, so that the result does not depend on how they are batched. The batch
    /// ends after the first that detaches rock.
    fn append_until_detachment(&mut self, field: &mut EditableField, changes: &mut EditChanges) {
        let state = self.state.clone();
        let mut end = self.difference.appended.start;
        for ids in state.edit_ids[self.difference.appended.clone()].chunk_by(|a, b| a == b) {
            end += ids.len();
            changes.removed_cells.clear();
            self.apply_edits(&state.recipe.edits[end - ids.len()..end], |_| true, field, changes);
            if end <= state.stored_edit_count {
                continue;
            }
            let detached_rock = find_detached_rock(field, &changes.removed_cells);
            let (debris, edits): (Vec<Debris>, Vec<Vec<Edit>>) = detached_rock
                .iter()
                .filter_map(|rock| extract_debris(rock, field, &self.snapshot, self.coordinate()))
                .unzip();
            if !debris.is_empty() {
                let (edits, dig) = (edits.concat(), state.recipe.edits[end - 1].clone());
                self.apply_edits(&edits, |_| true, field, changes);
                self.debris = debris;
                self.debris_edits =
                    Some(DebrisEdits { recipe_version: state.version, dig_id: ids[0], dig, edits });
                self.difference.appended.end = end;
                return;
            }
        }
    }

    /// Does the whole job on the CPU.
    pub fn run_on_cpu(mut self: Box<Self>) -> Box<Self> {
        let field = self.edit_field();
        if !self.patch.chunks.is_empty() {
            let chunks = remesh_on_cpu(&self.blueprint, &self.anchored_solids, &field, &self.patch);
            self.update_snapshot(chunks, field);
        }
        self
    }

    /// Merges `patch_mesh` into the job's mesh and snapshot.
    pub fn read_back(mut self: Box<Self>, patch_mesh: &GpuMesh, field: EditableField) -> Result<Box<Self>> {
        profiling::scope!("read back edits");
        let chunks = self.blueprint.inputs.ground.stitch_chunks(patch_mesh.read_chunks()?);
        self.update_snapshot(chunks, field);
        let triangle_count = self.snapshot.rock.mesh.count_triangles();
        self.mesh = self.mesh.take().map(|mesh| mesh.with_patch(patch_mesh, triangle_count));
        Ok(self)
    }

    fn update_snapshot(&mut self, chunks: Vec<(IVec3, Arc<Mesh>)>, field: EditableField) {
        let snapshot = Snapshot::with_chunks(chunks, field, Some(&self.snapshot));
        let replaced_bytes = self.snapshot.count_chunk_bytes(self.list_chunks());
        self.added_bytes = snapshot.count_chunk_bytes(self.list_chunks()).saturating_sub(replaced_bytes);
        self.snapshot = snapshot;
    }

    pub fn store_result(mut self, store: &mut RegionStore) {
        let debris_edits = self.debris_edits.take();
        let Some(region) = store.regions.values_mut().find(|region| region.job.id == self.region_job_id)
        else {
            return;
        };
        self.difference.mark_applied(region, &self.state.recipe.edits);
        if let Some(debris_edits) = debris_edits {
            // If the recipe does not take these edits, the next job reverts them.
            region.applied_edits.extend_from_slice(&debris_edits.edits);
            if store.state.insert_debris_edits(&debris_edits) {
                region.debris.extend(
                    self.debris
                        .drain(..)
                        .map(|debris| (region.mesh_revision + 1, debris_edits.dig_id, debris)),
                );
                store.new_debris_edits.push(debris_edits);
            }
        }
        if !self.patch.chunks.is_empty() {
            let chunks = self.list_chunks().collect();
            drop_in_background(region.snapshot.replace(self.snapshot));
            region.mesh = self.mesh;
            region.mesh_revision += 1;
            region.snapshot_bytes += self.added_bytes;
            store.events.push(Event::Edited {
                region: region.coordinate(),
                chunks,
                loose: self.detached_components,
            });
        }
        if !Arc::ptr_eq(&self.state.recipe, &store.state.recipe)
            || region.applied_edits.len() > region.applied_edit_count
        {
            store.compare_edits();
        }
    }

    /// The coordinates of the chunks that are remeshed.
    fn list_chunks(&self) -> impl Iterator<Item = IVec3> {
        self.patch.chunks.iter().map(|chunk| chunk.coordinate)
    }
}
