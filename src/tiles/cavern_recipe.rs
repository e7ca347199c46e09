//! The parameters of a top-down cavern. Lengths are in tiles.

use glam::IVec2;

use crate::recipe::{DirectorRules, Loot, PopulationRules};

choice! {
    /// A named cavern to start from.
    CavernPreset {
        /// 128 × 96 tiles, with twelve packs.
        Level = "level",
        /// 256 × 192 tiles, with forty-eight packs.
        Large = "large",
    }
}

choice! {
    /// The character of a cavern.
    CavernStyle {
        /// Broad. Lava flows across it, with places to cross.
        Ashen = "ashen",
        /// Tight, and climbing by switchbacks to the top of the map. Pillars, and puddles of ooze.
        Warrens = "warrens",
        /// Mostly flooded: sheets of water, with raised walkways.
        Grotto = "grotto",
    }
}

choice! {
    /// The steps that make a cavern.
    CavernStep {
        /// A meandering line joins the entrance and the boss.
        Route = "route",
        /// Cells start as floor by a chance that falls away from the route.
        Sow = "sow",
        /// The automaton's rounds.
        Smooth = "smooth",
        /// The route is cleared again.
        Reopen = "reopen",
        /// A walled disc with one gate.
        Arena = "arena",
        /// Floor with no way to it turns to rock.
        Prune = "prune",
        /// No passage, and no wall, stays one cell wide.
        Widen = "widen",
        /// Pillars stand where there is room, and room is kept for the packs.
        Furnish = "furnish",
        /// Liquid, the causeways over it, and then the packs.
        Flood = "flood",
    }
}

parameters! {
    /// Everything that decides a top-down cavern.
    CavernRecipe = "cavern", CavernPreset::Level {
        /// Picks one cavern of all those that the other parameters describe.
        seed: u32 = 1, [0, 4294967295];
        /// Its character. The factors below scale what the style would have.
        style: CavernStyle = CavernStyle::Ashen;
        /// The number of columns.
        width: u32 = 128, [1, 1024] "tiles";
        /// The number of rows.
        height: u32 = 96, [1, 1024] "tiles";
        /// The last step that runs. An earlier one gives an unfinished map.
        until: CavernStep = CavernStep::Flood;
    }
    /// The line from the entrance to the boss.
    route: CavernRoute {
        /// How far it swings from side to side, as a share of the room that there is.
        swing: f32 = 1.0, [0.0, 1.0];
        /// Scales the distance from one swing to the next.
        pitch: f32 = 1.0, [0.5, 3.0];
        /// Scales its smaller bends.
        wander: f32 = 1.0, [0.0, 2.0];
    }
    /// The cellular automaton that grows the floor.
    floor: CavernFloor {
        /// Scales how far from the route floor is sown.
        reach: f32 = 1.0, [0.2, 3.0];
        /// Scales how much noise varies that reach.
        variation: f32 = 1.0, [0.0, 1.5];
        /// A cell's chance of starting as floor near the route. The lower, the more islands of rock and loops.
        chance: f32 = 0.595, [0.4, 0.95];
        /// The rounds of the automaton.
        rounds: u32 = 5, [0, 12];
        /// Scales the number of pillars.
        pillars: f32 = 1.0, [0.0, 3.0];
    }
    /// Where the boss waits.
    arena: CavernArena {
        /// The radius of its floor.
        radius: u32 = 9, [4, 100] "tiles";
        /// The width of its gate.
        gate: u32 = 3, [2, 5] "tiles";
    }
    /// Lava, ooze or water.
    liquid: CavernLiquid {
        /// Scales how much there is; 0 is none.
        amount: f32 = 1.0, [0.0, 2.0];
    }
    /// How many packs of monsters there are. Their spots are all on dry floor.
    packs: CavernPacks {
        /// How many there are, unless the zones' quotas come to more.
        count: u32 = 12, [0, 500];
        /// The least distance between two, and from one to the entrance.
        spacing: u32 = 10, [3, 100] "tiles";
    }
    /// The 3D form.
    rock: CavernRock {
        /// The side of a tile.
        tile_size: f32 = 1.0, [0.1, 10.0] "m";
        /// The usual height of the rock above the floor.
        height: f32 = 3.0, [0.5, 12.0] "tiles";
        /// The share of that by which its top rises and falls.
        relief: f32 = 0.4, [0.0, 0.7];
    }
    use population: PopulationRules;
    use loot: Loot;
    use director: DirectorRules;
}

impl CavernRecipe {
    /// The unmodified recipe of `preset`.
    pub fn preset(preset: CavernPreset) -> Self {
        let mut recipe = Self { preset, ..Self::default() };
        if preset == CavernPreset::Large {
            (recipe.width, recipe.height, recipe.packs.count) = (256, 192, 48);
        }
        recipe
    }

    pub(super) fn size(&self) -> IVec2 {
        IVec2::new(self.width as i32, self.height as i32)
    }
}
