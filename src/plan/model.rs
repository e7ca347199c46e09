//! The `Plan` type and its queries.

use std::sync::Arc;

use glam::Vec3;

use super::{
    chamber_floor::LevelFloor,
    chambers::Chamber,
    geology::Geology,
    keep_out::{KeepOut, MAX_KEEP_OUT_VOXEL_SIZE},
    pinned::PinnedSections,
    seams::Seam,
    stamp::PlacedStamp,
    types::{Leg, NamedPin, Passage, PinKind, Portal, Station, SurveyBox, WaterTableSurface},
};
use crate::{
    Error, Recipe, Result,
    field::sdf::shape::Sweep,
    recipe::Boundary,
    terrain::{Ground, Mouth},
};

/// The layout of a cave.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// Points about 1.25 m apart. The first is at the entrance.
    pub stations: Vec<Station>,
    /// In topological order: each leg follows all legs that flow into it.
    pub legs: Vec<Leg>,
    /// Largest first.
    pub chambers: Vec<Chamber>,
    /// In a routed cave: the entrance, the spring, then any other entrances.
    pub portals: Vec<Portal>,
    /// Entrances first, then chambers, passages and keep-out boxes.
    pub named_pins: Vec<NamedPin>,
    /// The fitted box, if the layout comes from a survey.
    pub survey: Option<SurveyBox>,
    /// The size of the fitted box, if the layout comes from a survey or a map, or has terrain.
    pub(crate) fitted_size: Option<Vec3>,
    pub(crate) ground: Option<Arc<Ground>>,
    /// In an endless cave, one per portal.
    pub(crate) seams: Vec<Seam>,
    /// In an endless cave, the seams of this region and of those around it, in the same order in every region.
    pub(crate) nearby_seams: Vec<Seam>,
    pub(crate) keep_out: KeepOut,
    pub(crate) pinned: PinnedSections,
    pub(crate) passages: Vec<Passage>,
    pub(crate) stamps: Arc<[PlacedStamp]>,
    pub(crate) geology: Geology,
    pub(crate) water_table: WaterTableSurface,
}

impl Plan {
    /// The size of the box in metres: the `size` of `recipe`, or the size fitted to a survey or a map. With terrain, it
    /// is enlarged to contain the collars.
    pub fn size(&self, recipe: &Recipe) -> Vec3 {
        if recipe.boundary == Boundary::Endless {
            return recipe.region_size();
        }
        self.fitted_size.unwrap_or(recipe.size.into())
    }

    /// The terrain, if the recipe has one.
    pub fn ground(&self) -> Option<&Ground> {
        self.ground.as_deref()
    }

    /// The openings in the terrain.
    pub(crate) fn mouths(&self) -> &[Mouth] {
        self.ground().map_or(&[], |ground| &ground.mouths)
    }

    /// The mouth of the portal at `portal_index`, if it has one.
    pub(crate) fn find_mouth(&self, portal_index: usize) -> Option<&Mouth> {
        self.mouths().iter().find(|mouth| mouth.portal == portal_index)
    }

    /// The mouth that the walker enters by, if the cave has terrain.
    pub(crate) fn find_entrance_mouth(&self) -> Option<&Mouth> {
        self.find_mouth(self.portals.iter().position(|portal| portal.station == 0 && !portal.spring)?)
    }

    /// Where the walker starts: the first station, moved out of its mouth if it has one.
    pub(crate) fn get_start_station(&self) -> Station {
        let station = &self.stations[0];
        let foot = self.find_entrance_mouth().and_then(|mouth| mouth.path.last());
        Station {
            position: foot.map_or(station.position, |&foot| foot + Vec3::Y * station.floor),
            ..station.clone()
        }
    }

    /// The total passage length, in metres.
    pub fn length(&self) -> f32 {
        self.legs.iter().map(|leg| leg.length).sum()
    }

    /// The name of the pinned entrance or chamber at `station`, if it has one.
    pub fn find_pin_name(&self, kind: PinKind, station: usize) -> Option<&str> {
        self.named_pins
            .iter()
            .find(|pin| pin.kind == kind && pin.stations == [station])
            .map(|pin| pin.name.as_str())
    }

    /// The level floor below `station`, if there is one.
    pub(crate) fn find_level_floor(&self, station: usize) -> Option<&LevelFloor> {
        self.chambers.iter().find_map(|chamber| chamber.find_level_floor(self.stations[station].position))
    }

    /// Whether `point` is in the air above a flat floor or a lake.
    pub(crate) fn is_over_fixed_floor(&self, point: Vec3) -> bool {
        self.chambers.iter().any(|chamber| chamber.is_over_lobes(chamber.fixed_lobes(), point, 0.0))
    }

    /// Checks the limits on `recipe.voxel_size` that depend on the layout.
    pub(crate) fn validate_voxel_size(&self, recipe: &Recipe) -> Result<()> {
        if recipe.voxel_size > MAX_KEEP_OUT_VOXEL_SIZE && (!self.keep_out.is_empty() || self.ground.is_some())
        {
            let allowed = format!("at most {MAX_KEEP_OUT_VOXEL_SIZE} m with `pins.keep_out` or `terrain`");
            return Err(Error::invalid_value("voxel_size", recipe.voxel_size, allowed));
        }
        recipe.check_voxel_count(self.size(recipe).max_element())
    }

    /// The former water table: at the floor of the largest chamber or, with no chamber, of the trunk's midpoint.
    pub(crate) fn compute_paleo_water_table(&self) -> WaterTableSurface {
        let trunk = &self.passages[0].stations;
        let datum =
            &self.stations[self.chambers.first().map_or(trunk[trunk.len() / 2], |chamber| chamber.station)];
        let rise = self.water_table.height_above(datum.position) - datum.floor;
        WaterTableSurface { spring: self.water_table.spring + Vec3::Y * rise, ..self.water_table }
    }

    /// The shapes of the passages, portals, chamber lobes, seams and mouths in chain order, followed by the pillars.
    pub(crate) fn build_sweeps(&self) -> Vec<Sweep> {
        let positions: Vec<Vec3> = self.stations.iter().map(|station| station.position).collect();
        let mut sweeps = Vec::new();
        for (passage, chain) in self.passages.iter().zip(0..) {
            sweeps.extend(
                (0..passage.leg_count()).map(|leg| Sweep { chain, ..passage.build_sweep(&positions, leg) }),
            );
        }
        // Each portal and lobe is a chain of one shape. A seam replaces its portal.
        let portals =
            self.portals.iter().skip(self.seams.len()).map(|portal| std::slice::from_ref(&portal.sweep));
        // Fillets would deepen a level floor where its lobes overlap, so they are one chain.
        let lobes = self.chambers.iter().flat_map(|chamber| {
            chamber.lobes.chunks(if chamber.level_floor.is_some() { usize::MAX } else { 1 })
        });
        for (shapes, chain) in portals.chain(lobes).zip(self.passages.len() as u32..) {
            sweeps.extend(shapes.iter().map(|sweep| Sweep { chain, ..*sweep }));
        }
        let first_seam_chain = sweeps.last().map_or(0, |sweep| sweep.chain + 1);
        for (seam, chain) in self.seams.iter().zip(first_seam_chain..) {
            sweeps.extend(seam.build_sweeps().map(|sweep| Sweep { chain, ..sweep }));
        }
        for mouth in self.mouths() {
            let first_chain = sweeps.last().map_or(0, |sweep| sweep.chain + 1);
            sweeps.extend(
                mouth.sweeps.iter().map(|sweep| Sweep { chain: first_chain + sweep.chain, ..*sweep }),
            );
        }
        sweeps.extend(self.chambers.iter().flat_map(|chamber| &chamber.pillars));
        sweeps
    }
}
