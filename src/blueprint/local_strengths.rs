//! Applies the areas to carved forms and deposits. Each takes the strength at its centre, so none is cut at an area's
//! edge. They are placed at full strength beforehand, so an area moves none of them.

use glam::Vec3;
use rustc_hash::FxHashMap;

use crate::{
    Recipe,
    field::sdf::{shape::Sweep, solid::COATING},
    process::{
        PROCESSES, Process, ProcessId,
        placer::{AnchoredSolid, DecorKind, Placement},
    },
};

/// The strength thresholds of a deposit that is present, or absent, at any strength of its process.
const PRESENT_THRESHOLD: f32 = -1.0;
const ABSENT_THRESHOLD: f32 = f32::MAX;
/// The maximum distance from the centre of a deposit to any of its parts, in metres.
const MAX_DEPOSIT_RADIUS: f32 = 12.0;

/// The process that decides which of the forms and deposits of `process` are present.
fn get_leader(process: &Process) -> &'static Process {
    &PROCESSES[process.depends_on.unwrap_or(process.id)]
}

/// Whether preparation fixes the strengths of the forms and deposits of `process`, because they vary with position.
fn has_local_strength(process: &Process, recipe: &Recipe) -> bool {
    (process.carving.is_some() || process.place_deposits.is_some())
        && (process.is_overridden(recipe) || get_leader(process).is_overridden(recipe))
}

/// Whether a strength that preparation has fixed differs between two recipes with the same areas.
pub(super) fn is_affected_by_change(before: &Recipe, after: &Recipe) -> bool {
    let processes = PROCESSES.iter().filter(|process| has_local_strength(process, after));
    processes
        .flat_map(|process| [process, get_leader(process)])
        .any(|process| process.get_strength(before) != process.get_strength(after))
}

/// The strength of `process` at `position`, which is 0 where its leader's is.
fn sample_effective_strength(process: &Process, recipe: &Recipe, position: Vec3) -> f32 {
    process.sample_strength(recipe, position)
        * f32::from(get_leader(process).sample_strength(recipe, position) > 0.0)
}

/// The strength of one form of `process`, if it does not follow the recipe's.
pub(super) fn find_form_strength(process: &Process, recipe: &Recipe, form: &Sweep) -> Option<f32> {
    let centre = form.ends[0].midpoint(form.ends[1]);
    has_local_strength(process, recipe).then(|| sample_effective_strength(process, recipe, centre))
}

/// The centres of the deposits that have several parts, such as a rockfall or a column. The parts of one are
/// consecutive, and share their leader and their strength threshold.
struct DepositCentres(FxHashMap<(ProcessId, u32), Vec<Vec3>>);

impl DepositCentres {
    fn new(solids: &[AnchoredSolid]) -> Self {
        let get_key = |placed: &AnchoredSolid| {
            (ProcessId::ALL[placed.solid.process as usize], placed.solid.strength_threshold.to_bits())
        };
        let mut centres = FxHashMap::<_, Vec<Vec3>>::default();
        for parts in
            solids.chunk_by(|a, b| get_key(a) == get_key(b) && is_slope_coating(a) == is_slope_coating(b))
        {
            if !is_slope_coating(&parts[0]) {
                let centre = parts.iter().map(get_position).sum::<Vec3>() / parts.len() as f32;
                centres.entry(get_key(&parts[0])).or_default().push(centre);
            }
        }
        Self(centres)
    }

    /// The centre of the deposit that a part at `position` belongs to, or else `position`.
    fn find_centre(&self, process: &Process, strength_threshold: f32, position: Vec3) -> Vec3 {
        let centres =
            self.0.get(&(get_leader(process).id, strength_threshold.to_bits())).into_iter().flatten();
        centres
            .copied()
            .filter(|centre| centre.distance(position) < MAX_DEPOSIT_RADIUS)
            .min_by(|a, b| a.distance(position).total_cmp(&b.distance(position)))
            .unwrap_or(position)
    }
}

/// The coatings of slopes all have a threshold of 0, but each is a deposit of its own.
fn is_slope_coating(placed: &AnchoredSolid) -> bool {
    placed.solid.kind == COATING && placed.solid.strength_threshold == 0.0
}

fn get_position(placed: &AnchoredSolid) -> Vec3 {
    placed.anchors[0].wall_point.midpoint(placed.anchors[1].wall_point)
}

/// Fixes the presence and the size of each deposit whose process has a local strength.
pub(super) fn apply_to_deposits(recipe: &Recipe, placement: &mut Placement) {
    let is_local: Vec<bool> = PROCESSES.iter().map(|process| has_local_strength(process, recipe)).collect();
    if !is_local.contains(&true) {
        return;
    }
    let centres = DepositCentres::new(&placement.solids);
    let fix_threshold = |process: &Process, threshold: f32, position: Vec3| {
        let is_present = threshold < get_leader(process).sample_strength(recipe, position)
            && process.sample_strength(recipe, position) > 0.0;
        if is_present { PRESENT_THRESHOLD } else { ABSENT_THRESHOLD }
    };
    for placed in placement.solids.iter_mut().filter(|placed| is_local[placed.solid.process as usize]) {
        let process = &PROCESSES[placed.solid.process as usize];
        let position = match get_position(placed) {
            position if is_slope_coating(placed) => position,
            position => centres.find_centre(process, placed.solid.strength_threshold, position),
        };
        let solid = &mut placed.solid;
        solid.strength_threshold = fix_threshold(process, solid.strength_threshold, position);
        let strength = process.sample_strength(recipe, position);
        if strength != process.get_strength(recipe) {
            solid.shape.offset += std::mem::take(&mut solid.shape.zero_strength_offset) * (1.0 - strength);
        }
    }
    for (process_id, instance) in placement.decor.iter_mut().filter(|(process_id, _)| is_local[*process_id]) {
        let process = &PROCESSES[*process_id];
        let position = match instance.kind {
            // These rest on a solid, or hang from one.
            DecorKind::Curtain | DecorKind::Clast | DecorKind::Chip => {
                centres.find_centre(process, instance.strength_threshold, instance.origin)
            }
            _ => instance.origin,
        };
        instance.strength_threshold = fix_threshold(process, instance.strength_threshold, position);
    }
}
