//! A cave's gameplay data: walkable floor, routes, faults, navmesh, repair and population.

use std::collections::BTreeSet;

use glam::Vec3;

use super::Cave;
use crate::{
    Blueprint, Error, Mesh, Result,
    play::{self, Anchor, Destination, Link, Move, Navmesh, Path, Route, Walk},
    populate::Population,
};

impl Cave {
    /// Returns an error with the position of each fault, unless the walker can reach every chamber and portal and
    /// return, and can enter no trap. Edits are included.
    ///
    /// Exporting a `playable` cave calls this, unless `export.allow_faults` is set.
    pub fn verify(&self) -> Result<()> {
        let faults = &self.walk()?.faults;
        if faults.is_empty() { Ok(()) } else { Err(Error::Unplayable(faults.clone())) }
    }

    /// The blueprint of the next repair round, if this cave is `playable` and has faults. It fills the pits with
    /// sediment, or else plans other ramps; no station moves. `None` also after seven rounds.
    ///
    /// A cave with `edits` is repaired without them, and the last blueprint restores them.
    pub fn mended(&self) -> Result<Option<Blueprint>> {
        let repair_state = &self.blueprint.inputs.repair_state;
        let next_state = repair_state.advance(self.recipe(), || self.walk().map(Walk::diagnose))?;
        let Some(next_state) = next_state else { return Ok(None) };
        log::debug!(
            "repair round {}: corridor {}, {} pit fills, {} edits applied",
            next_state.round_count(),
            next_state.corridor_attempt(),
            next_state.pit_fills().len(),
            next_state.select_edits(self.recipe()).len()
        );
        profiling::scope!("prepare repair");
        self.blueprint.with_repair_state(next_state).map(Some)
    }

    /// The walker's initial foot position: the GLB's `entrance` marker, and the level JSON's `entrance`.
    /// `None` if the walker has nowhere to stand there.
    ///
    /// With `playable`, `export.collider` or `export.navmesh` it is on the collider, and every route starts from it. Otherwise it is on
    /// the full mesh, and no collider is built; a GLB with `export.triangles` then has it on its simplified rock.
    pub fn spawn_point(&self) -> Result<Option<Vec3>> {
        self.find_spawn_point(self.mesh()?)
    }

    /// [`Self::spawn_point`], with `rock` in place of the full mesh.
    pub(crate) fn find_spawn_point(&self, rock: &Mesh) -> Result<Option<Vec3>> {
        Ok(match self.get_exported_walk()? {
            Some(walk) => walk.floor.spawn_point(),
            None => play::find_foot_position(rock, &self.recipe().walker, &self.plan().get_start_station()),
        })
    }

    /// Where the walker stands at `destination`: the end of its route, or else the floor nearest to its station.
    /// It is on the same mesh as [`Self::find_spawn_point`].
    pub(crate) fn find_foot_position(&self, destination: Destination, rock: &Mesh) -> Result<Option<Vec3>> {
        let plan = self.plan();
        let walk = self.get_exported_walk()?;
        if let Some(route) = walk.and_then(|walk| walk.routes.iter().find(|route| route.to == destination)) {
            return Ok(route.points.last().copied());
        }
        let station_index = match destination {
            Destination::Chamber(index) => plan.chambers[index].station,
            Destination::Portal(index) => plan.portals[index].station,
        };
        let mesh = if walk.is_some() { self.collider()? } else { rock };
        Ok(play::find_foot_position(mesh, &self.recipe().walker, &plan.stations[station_index]))
    }

    /// [`Self::walk`], if exports need the collider in any case. Building one takes seconds for a large cave.
    pub(crate) fn get_exported_walk(&self) -> Result<Option<&Walk>> {
        let export = &self.recipe().export;
        (self.recipe().is_playable() || export.collider || export.navmesh).then(|| self.walk()).transpose()
    }

    /// Positions for props on the floors, walls and ceilings of the reachable area, about 2.5 m apart.
    pub fn anchors(&self) -> Result<Vec<Anchor>> {
        Ok(self.walk()?.floor.find_anchors(self.mesh()?, self.blueprint.inputs.corridor.as_ref()))
    }

    /// The walkable floor of the collider for the recipe's walker, with its routes and faults. Computed on first use.
    pub fn walk(&self) -> Result<&Walk> {
        self.walk.get_or_compute(|previous| {
            let collider = &self.get_collider()?.chunks;
            let water = self.recipe().walker.wade_limit().map(|_| self.water()).transpose()?;
            profiling::scope!("build floor");
            let walk = Walk::new(&self.blueprint, self.get_rock_index()?, collider, water, previous)?;
            log::debug!("found {} routes and {} faults", walk.routes.len(), walk.faults.len());
            Ok(walk)
        })
    }

    /// The floor that routes can use, as convex polygons. Computed on first use.
    pub fn navmesh(&self) -> Result<&Navmesh> {
        Ok(self.walk()?.get_navmesh(self.water()?))
    }

    /// A path over [`Self::navmesh`] between the positions on it that are nearest to the foot positions `from` and `to`.
    /// `None` if either is more than 2 m from the navmesh.
    pub fn find_path(&self, from: Vec3, to: Vec3) -> Result<Option<Path>> {
        Ok(self.walk()?.find_path(self.water()?, from, to))
    }

    /// The move from each point of `route`, which is one of this cave's, to the next.
    pub fn find_moves(&self, route: &Route) -> Result<Vec<Move>> {
        Ok(self.walk()?.find_moves(self.water()?, route))
    }

    /// The distinct moves on the path between the chambers of `link`, sorted. `None` if either has no route.
    pub fn find_link_moves(&self, link: &Link) -> Result<Option<Vec<Move>>> {
        let routes = &self.walk()?.routes;
        let [Some(&from), Some(&to)] = link.chambers.map(|chamber| {
            routes.iter().find(|route| route.to == Destination::Chamber(chamber))?.points.last()
        }) else {
            return Ok(None);
        };
        Ok(self.find_path(from, to)?.map(|path| BTreeSet::from_iter(path.moves).into_iter().collect()))
    }

    /// The packs of monsters, on floor that the walker can reach and return from. Computed on first use.
    pub fn population(&self) -> Result<&Population> {
        self.population.get_or_compute(|_| {
            let floor = &self.walk()?.floor;
            profiling::scope!("populate");
            play::populate_floor(&self.blueprint, floor, self.get_rock_index()?)
        })
    }

    /// The population in exported files. Only a `playable` cave has one, since its floor is computed in any case.
    pub(crate) fn get_exported_population(&self) -> Result<Option<&Population>> {
        self.recipe().playable.then(|| self.population()).transpose()
    }

    /// [`Self::walk`], if it has been computed.
    pub(crate) fn cached_walk(&self) -> Option<&Walk> {
        self.walk.get()
    }
}
