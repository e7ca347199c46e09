//! The `[pins]` table: the parts of a cave that its author places.

choice! {
    /// The floor of a pinned chamber.
    ChamberFloor {
        /// Eroded, with blocks, sediment and calcite.
        Natural = "natural",
        /// Level bedrock, with no pillar or other obstacle.
        Flat = "flat",
    }
}

item! {
    /// An entrance to the box. It runs straight to the nearest side.
    EntrancePin {
        /// Its name in markers, plans and the level JSON, and in a passage's `from` and `to`.
        name: String = String::new();
        /// Its centre, on a side of the box or inside it.
        position: Point = [0.0; 3], [-512.0, 512.0] "m";
        /// Whether the water leaves here. At most one is the spring.
        spring: bool = false;
    }
}

item! {
    /// A chamber.
    ChamberPin {
        /// Its name in markers, plans and the level JSON, and in a passage's `from` and `to`.
        name: String = String::new();
        /// Its centre, 1.3 m above its floor.
        position: Point = [0.0; 3], [-512.0, 512.0] "m";
        /// Its approximate radius.
        radius: f32 = 5.0, [2.0, 30.0] "m";
        /// From floor to ceiling, at least 3 m; at 0 it follows the radius.
        height: f32 = 0.0, [0.0, 30.0] "m";
        /// Whether its floor is eroded and has deposits, or is level and clear.
        floor: ChamberFloor = ChamberFloor::Natural;
        /// The depth of its lake; 0 for none.
        water_depth: f32 = 0.0, [0.0, 10.0] "m";
        /// The name of the population zone that it belongs to; empty for that of its distance from the entrance.
        zone: String = String::new();
    }
}

impl ChamberPin {
    /// Whether its floor is planned on one level: it is flat, or has a lake.
    pub(crate) fn has_level_floor(&self) -> bool {
        self.floor == ChamberFloor::Flat || self.water_depth > 0.0
    }
}

item! {
    /// A passage through given points.
    PassagePin {
        /// Its name in markers, plans and the level JSON.
        name: String = String::new();
        /// The name of the chamber, entrance or doorway at which it starts, before `points`.
        from: String = String::new();
        /// The name of the one at which it ends, after `points`.
        to: String = String::new();
        /// Its centre line, downstream. Pins that share a point are joined there.
        points: Vec<Point> = Vec::new(), [-512.0, 512.0] "m";
        /// Its width, at least 0.6 m; at 0 it follows the height, or the flow.
        width: f32 = 0.0, [0.0, 20.0] "m";
        /// Its height, at least 0.6 m; at 0 it follows the width, or the flow.
        height: f32 = 0.0, [0.0, 20.0] "m";
    }
}

item! {
    /// A box that stays solid rock.
    KeepOutPin {
        /// Its name in the level JSON.
        name: String = String::new();
        /// Its minimum corner.
        min: Point = [-1.0; 3], [-1024.0, 1024.0] "m";
        /// Its maximum corner.
        max: Point = [1.0; 3], [-1024.0, 1024.0] "m";
    }
}

table! {
    /// Parts of the cave that are fixed for every seed. The rest is generated around them.
    pins: Pins {
        /// Entrances to the box. The first that is not the spring is where the cave starts.
        entrances: Vec<EntrancePin> = Vec::new(), [0, 64] => Network;
        /// Chambers, besides those that the seed adds.
        chambers: Vec<ChamberPin> = Vec::new(), [0, 256] => Network;
        /// Passages through given points.
        passages: Vec<PassagePin> = Vec::new(), [0, 256] => Network;
        /// Boxes that the eroded cave does not intersect.
        keep_out: Vec<KeepOutPin> = Vec::new(), [0, 64] => Network;
    }
}
