//! The parameters of a side-view world. Lengths are in tiles.

use glam::IVec2;

use crate::{
    Result,
    recipe::{DirectorRules, Loot, PopulationRules},
};

choice! {
    /// A named world to start from.
    LayersPreset {
        /// 3,000 × 1,000 tiles, of which any part can be made alone.
        World = "world",
        /// 800 × 400 tiles, all one cave.
        Level = "level",
    }
}

choice! {
    /// The steps that make a side-view world.
    LayersStep {
        /// Which rows host a gallery.
        Rows = "rows",
        /// The stretches of each row that are open.
        Gate = "gate",
        /// Headroom.
        Roof = "roof",
        /// Depth below the row.
        Floor = "floor",
        /// Roof and floor close at each end.
        Taper = "taper",
        /// Galleries rise and fall, and so run into one another.
        Slope = "slope",
        /// Big, tall rooms.
        Chambers = "chambers",
        /// Links between levels.
        Worms = "worms",
        /// With `connect`, small caves are filled and the rest are linked. Then the packs are placed.
        Connect = "connect",
    }
}

item! {
    /// Galleries or chambers of one character.
    LayerSet {
        /// Whether its stretches count as chambers, and appear at that step.
        chambers: bool = false;
        /// The distance between the rows that may host one.
        spacing: u32 = 54, [8, 2000] "tiles";
        /// The chance that such a row does.
        chance: f32 = 0.92, [0.0, 1.0];
        /// The share of a row that is open.
        open: f32 = 0.6, [0.0, 1.0];
        /// The usual length of an open or a closed stretch.
        gate_period: f32 = 420.0, [16.0, 8000.0] "tiles";
        /// The value of the gate under which roof and floor close. The higher, the longer the ends.
        taper: f32 = 0.16, [0.01, 1.0];
        /// The usual height of the roof above the row.
        roof: f32 = 8.5, [1.0, 200.0] "tiles";
        /// How far the roof rises and falls from that.
        roof_size: f32 = 7.0, [0.0, 200.0] "tiles";
        /// The length of one rise or fall of the roof.
        roof_period: f32 = 30.0, [4.0, 1000.0] "tiles";
        /// The share of `roof_size` that is added in crags a quarter as long.
        roughness: f32 = 0.3, [0.0, 1.0];
        /// The usual depth of the floor below the row.
        floor: f32 = 2.0, [0.0, 100.0] "tiles";
        /// How far the floor rises and falls from that.
        floor_size: f32 = 2.0, [0.0, 100.0] "tiles";
        /// The length of one rise or fall of the floor.
        floor_period: f32 = 42.0, [4.0, 1000.0] "tiles";
        /// How far the whole gallery is lifted and dropped.
        slope: f32 = 85.0, [0.0, 1000.0] "tiles";
        /// The length of one climb or descent.
        slope_period: f32 = 420.0, [32.0, 16000.0] "tiles";
    }
}

item! {
    /// Wandering tunnels of one character. Each starts in a gallery or a chamber, and seeks another below.
    WormSet {
        /// The side of the squares that may each hold one.
        spacing: u32 = 125, [24, 4000] "tiles";
        /// The chance that such a square does.
        chance: f32 = 0.78, [0.0, 1.0];
        /// How far down it seeks. It is at most four times `spacing`.
        length: f32 = 105.0, [12.0, 1000.0] "tiles";
        /// How far it goes sideways, for each tile down. At 0 it is a shaft.
        lean: f32 = 1.1, [0.0, 2.0];
        /// Its usual radius.
        radius: f32 = 2.7, [1.5, 12.0] "tiles";
        /// How far it strays from a straight line.
        wander: f32 = 17.0, [0.0, 60.0] "tiles";
        /// The length of one bend.
        period: f32 = 46.0, [12.0, 400.0] "tiles";
    }
}

parameters! {
    /// Everything that decides a side-view world.
    LayersRecipe = "layers", LayersPreset::World {
        /// Picks one world of all those that the other parameters describe.
        seed: u32 = 1, [0, 4294967295];
        /// The way round the world. The last column joins the first.
        width: u32 = 3000, [64, 65536] "tiles";
        /// From the top row to the bottom.
        height: u32 = 1000, [32, 16384] "tiles";
        /// Whether to link every cave into one, and fill those that are too small. This needs the whole world.
        connect: bool = false;
        /// The smallest cave that `connect` keeps.
        min_cave: u32 = 300, [1, 1000000] "tiles";
        /// The last step that runs. An earlier one gives an unfinished map.
        until: LayersStep = LayersStep::Connect;
        /// The sets of galleries and chambers.
        layers: Vec<LayerSet> = vec![LayerSet::default(), LayerSet::create_chambers()], [0, 16];
        /// The sets of tunnels between them.
        worms: Vec<WormSet> = vec![WormSet::default(), WormSet::create_shafts()], [0, 16];
    }
    /// The 3D cave that it becomes as the `map` of a cave's recipe.
    cave: LayersCave {
        /// The side of a tile.
        tile_size: f32 = 0.4, [0.1, 2.0] "m";
        /// Whether the cave curves round to close the seam. Otherwise it is flat, and cut there.
        ring: bool = false;
    }
    /// How many packs of monsters stand on the ledges of the entrance's cave. A part of a world has none.
    packs: LayersPacks {
        /// How many to each 1,000 tiles of ledge, as far as they fit; 0 leaves only the zones' quotas.
        density: f32 = 4.0, [0.0, 50.0];
        /// The least distance between two, and from one to the entrance.
        spacing: u32 = 30, [3, 300] "tiles";
    }
    use population: PopulationRules;
    use loot: Loot;
    use director: DirectorRules;
}

impl LayerSet {
    fn create_chambers() -> Self {
        Self {
            chambers: true,
            spacing: 140,
            chance: 1.0,
            open: 0.22,
            gate_period: 190.0,
            taper: 0.38,
            roof: 46.0,
            roof_size: 24.0,
            roof_period: 40.0,
            roughness: 0.25,
            floor: 7.0,
            floor_size: 5.0,
            floor_period: 60.0,
            slope: 50.0,
            slope_period: 520.0,
        }
    }
}

impl WormSet {
    fn create_shafts() -> Self {
        Self { spacing: 300, chance: 0.35, length: 100.0, lean: 0.1, radius: 3.2, wander: 6.0, period: 30.0 }
    }
}

impl LayersRecipe {
    /// The unmodified recipe of `preset`.
    pub fn preset(preset: LayersPreset) -> Self {
        match preset {
            LayersPreset::World => Self::default(),
            LayersPreset::Level => Self { preset, width: 800, height: 400, connect: true, ..Self::default() },
        }
    }

    pub(super) fn size(&self) -> IVec2 {
        IVec2::new(self.width as i32, self.height as i32)
    }

    /// Generating a part tests every worm that could overlap it, so `length / spacing` must be bounded.
    fn check_constraints(&self) -> Result<()> {
        for (index, set) in self.worms.iter().enumerate() {
            let max_length = 4 * set.spacing;
            if set.length > max_length as f32 {
                let allowed = format!("at most {max_length} tiles, which is four times its `spacing`");
                return Err(crate::Error::invalid_value(
                    &format!("worms[{index}].length"),
                    set.length,
                    allowed,
                ));
            }
        }
        Ok(())
    }
}
