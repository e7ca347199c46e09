//! The repair state machine: what to try next when a generated cave fails its playability check.
//!
//! The corridor is planned against the walls before erosion, so it can miss a pit. A round either fills the pits
//! that the check found, or plans a wider and gentler corridor. A cave is repaired without its edits, so that an
//! edit never changes the rock that was there before it; the last round restores them.

use glam::Vec3;

use crate::{Recipe, recipe::Edit};

/// The maximum number of repair rounds for one cave.
const MAX_ROUND_COUNT: u32 = 7;
/// The maximum number of rounds that fill the pits of one corridor.
const MAX_FILL_COUNT: u32 = 2;

/// The repairs that a blueprint includes. The default has none.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct RepairState {
    round_count: u32,
    corridor_attempt: u32,
    /// How many rounds have filled the pits of this corridor.
    fill_count: u32,
    pit_fills: Vec<PitFill>,
    edit_phase: EditPhase,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum EditPhase {
    /// Any edits are applied, and repair has not started without them.
    #[default]
    Applied,
    Withheld,
    /// Repair has finished, and the edits are applied again.
    Restored,
}

/// A vertical cylinder of rock under a layer of sediment. Lengths are in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PitFill {
    pub top: Vec3,
    pub radius: f32,
    /// From `top` to the floor of the pit.
    pub depth: f32,
}

/// The result of the playability check.
#[derive(Clone, Debug)]
pub(crate) enum Diagnosis {
    Playable,
    /// The only faults are traps, and these fills remove them.
    Pits(Vec<PitFill>),
    /// No fill can remove the faults.
    Blocked,
}

impl RepairState {
    /// The state in which the repair of `recipe` starts.
    pub fn for_recipe(recipe: &Recipe) -> Self {
        let withholds_edits = recipe.has_corridor() && !recipe.edits.is_empty();
        Self {
            edit_phase: if withholds_edits { EditPhase::Withheld } else { EditPhase::Applied },
            ..Self::default()
        }
    }

    /// The state of the next blueprint, or `None` if this one is final. `diagnose` runs only if its result matters.
    pub fn advance<E>(
        &self,
        recipe: &Recipe,
        diagnose: impl FnOnce() -> Result<Diagnosis, E>,
    ) -> Result<Option<Self>, E> {
        if !recipe.has_corridor() || self.edit_phase == EditPhase::Restored {
            return Ok(None);
        }
        if self.edit_phase == EditPhase::Applied && !recipe.edits.is_empty() {
            return Ok(Some(Self::for_recipe(recipe)));
        }
        let next_round = if self.round_count < MAX_ROUND_COUNT { self.plan_round(diagnose()?) } else { None };
        Ok(next_round.or_else(|| self.restore_edits()))
    }

    /// The repair for `diagnosis`; `None` if the cave needs none.
    pub fn plan_round(&self, diagnosis: Diagnosis) -> Option<Self> {
        let mut next = Self { round_count: self.round_count + 1, ..self.clone() };
        match diagnosis {
            Diagnosis::Playable => return None,
            Diagnosis::Pits(pit_fills) if self.fill_count < MAX_FILL_COUNT => {
                next.fill_count += 1;
                next.pit_fills.extend(pit_fills);
            }
            Diagnosis::Pits(_) | Diagnosis::Blocked => {
                next.corridor_attempt += 1;
                next.fill_count = 0;
                next.pit_fills.clear();
            }
        }
        Some(next)
    }

    fn restore_edits(&self) -> Option<Self> {
        (self.edit_phase == EditPhase::Withheld)
            .then(|| Self { edit_phase: EditPhase::Restored, ..self.clone() })
    }

    /// The edits of `recipe` that apply in this state.
    pub fn select_edits<'a>(&self, recipe: &'a Recipe) -> &'a [Edit] {
        if self.edit_phase == EditPhase::Withheld { &[] } else { &recipe.edits }
    }

    pub fn round_count(&self) -> u32 {
        self.round_count
    }

    /// The index of the corridor. Each is a little wider and gentler than the last, with other ramps.
    pub fn corridor_attempt(&self) -> u32 {
        self.corridor_attempt
    }

    pub fn pit_fills(&self) -> &[PitFill] {
        &self.pit_fills
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Preset;

    const PIT_FILL: PitFill = PitFill { top: Vec3::ZERO, radius: 0.5, depth: 1.0 };

    /// Every state after the first, when each check gives `diagnosis`.
    fn list_states(recipe: &Recipe, first: RepairState, diagnosis: &Diagnosis) -> Vec<RepairState> {
        let advance = |state: &RepairState| state.advance(recipe, || Ok::<_, ()>(diagnosis.clone())).unwrap();
        std::iter::successors(Some(first), advance).skip(1).collect()
    }

    #[test]
    fn pits_are_filled_twice_before_a_new_corridor_until_the_round_limit() {
        let states = list_states(
            &Recipe::preset(Preset::Game),
            RepairState::default(),
            &Diagnosis::Pits(vec![PIT_FILL]),
        );
        let rounds: Vec<_> =
            states.iter().map(|state| (state.corridor_attempt, state.pit_fills.len())).collect();
        assert_eq!(rounds, [(0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (2, 0), (2, 1)]);
    }

    #[test]
    fn edits_are_withheld_during_repair_and_restored_after_it() {
        let mut recipe = Recipe::preset(Preset::Game);
        recipe.edits.push(Edit::sphere(Vec3::ZERO, 1.0));
        for (diagnosis, round_count) in [(Diagnosis::Playable, 0), (Diagnosis::Blocked, MAX_ROUND_COUNT)] {
            let states = list_states(&recipe, RepairState::default(), &diagnosis);
            let (last, earlier) = states.split_last().unwrap();
            assert!(earlier.iter().all(|state| state.select_edits(&recipe).is_empty()));
            assert_eq!(earlier.len() as u32, 1 + round_count);
            assert_eq!((last.select_edits(&recipe).len(), last.round_count), (1, round_count));
        }
    }

    #[test]
    fn a_cave_without_a_corridor_is_not_checked() {
        assert_eq!(
            RepairState::default().advance(&Recipe::preset(Preset::Plain), || Err("checked")),
            Ok(None)
        );
    }
}
