//! The `[population]`, `[loot]` and `[director]` tables, which every kind of recipe contains.

use super::parameter::{HasTable, TableOf};
use crate::Result;

item! {
    /// A band of walking distance from the entrance. It starts where the one before it ends.
    ZoneRule {
        /// Its name in exported files.
        name: String = "zone".into();
        /// Its floor area, relative to the other zones; at 0 it has only the pinned chambers that name it.
        share: f32 = 1.0, [0.0, 100.0];
        /// Its quota: exactly this many packs, or an error. At 0 it takes a part of those that `[packs]` asks for.
        packs: u32 = 0, [0, 10000];
        /// With no quota, its pack density, relative to the other zones; 0 leaves it empty.
        density: f32 = 1.0, [0.0, 10.0];
        /// Scales the budgets of its packs.
        factor: f32 = 1.0, [0.01, 100.0];
    }
}

item! {
    /// A kind of monster.
    Species {
        /// Its name in exported files.
        name: String = "monster".into();
        /// The cost of one monster, charged to a budget.
        cost: f32 = 1.0, [0.01, 100000.0];
        /// Its selection weight among the affordable species; 0 is never.
        weight: f32 = 1.0, [0.0, 1000.0];
    }
}

item! {
    /// One rarity that a source can drop.
    Rarity {
        /// Its name.
        name: String = "rare".into();
        /// Its probability if all earlier rarities fail, before any bonus.
        chance: f32 = 0.1, [0.0, 1.0];
    }
}

item! {
    /// What one source drops.
    DropTable {
        /// What drops it, such as a boss or a chest.
        source: String = "source".into();
        /// The drop when every rarity fails.
        commonest: String = "common".into();
        /// Tried in order, so the rarest comes first. The first success is the drop.
        rarities: Vec<Rarity> = Vec::new(), [0, 32];
    }
}

table! {
    /// The placement and composition of monster packs.
    population: PopulationRules {
        /// A pack's budget, before tier, heat, its zone's factor and the modifier multiply it.
        budget: f32 = 14.0, [0.1, 10000.0] => Export;
        /// The level's difficulty. It multiplies every budget, the director's too.
        tier: u32 = 1, [1, 100] => Export;
        /// The product of your game's own modifiers. It multiplies every budget, the director's too.
        modifier: f32 = 1.0, [0.1, 10.0] => Export;
        /// The amplitude of the noise that varies the heat around 1.
        heat_noise: f32 = 0.6, [0.0, 2.0] => Export;
        /// The length scale of that noise.
        heat_period: f32 = 3.0, [0.5, 12.0] "pack spacings" => Export;
        /// How much the heat is raised in chambers, and lowered in passages.
        chamber_heat: f32 = 0.3, [0.0, 1.0] => Export;
        /// Multiplies the selection weight of a territory's dominant species within it.
        favour: f32 = 6.0, [1.0, 20.0] => Export;
        /// Scales the distance of a pack's members from its position.
        formation: f32 = 1.0, [0.5, 4.0] => Export;
        /// The maximum number of members in a pack.
        members: u32 = 24, [1, 200] => Export;
        /// The bands, from the entrance onwards. With none there are no packs.
        zones: Vec<ZoneRule> = create_default_zones(), [0, 64] => Export;
        /// The species that packs and the director select from.
        monsters: Vec<Species> = create_default_monsters(), [0, 256] => Export;
    }
}

table! {
    /// What every source drops.
    loot: Loot {
        /// A table for each source.
        tables: Vec<DropTable> = create_default_drop_tables(), [0, 256] => Export;
    }
}

table! {
    /// The spawning of endless play. Danger is the minutes played. Lengths are tiles on a map, and metres in a cave.
    director: DirectorRules {
        /// How often the intensity passes its mean, on average.
        crossings: f32 = 25.0, [5.0, 100.0] "in 15 min" => Export;
        /// The budget that accrues each second, at the mean intensity and no danger.
        income: f32 = 1.5, [0.0, 100.0] => Export;
        /// The fraction of `income` that each point of danger adds.
        income_growth: f32 = 0.2, [0.0, 2.0] => Export;
        /// The fraction of a monster's life that each point of danger adds.
        life_growth: f32 = 0.38, [0.0, 2.0] => Export;
        /// What each point of danger then multiplies its life by.
        life_compound: f32 = 1.06, [1.0, 1.5] => Export;
        /// The fraction of a monster's damage that each point of danger adds.
        damage_growth: f32 = 0.12, [0.0, 2.0] => Export;
        /// The maximum number of living monsters, at zero danger.
        limit: u32 = 40, [1, 1000] => Export;
        /// How many more each point of danger allows.
        limit_growth: f32 = 8.0, [0.0, 100.0] => Export;
        /// The fraction of elites, at zero danger.
        elites: f32 = 0.02, [0.0, 1.0] => Export;
        /// What each point of danger adds to that fraction.
        elite_growth: f32 = 0.01, [0.0, 0.2] => Export;
        /// How many times its species' cost an elite takes.
        elite_cost: f32 = 3.0, [1.0, 20.0] => Export;
        /// The fraction of the player's life that, lost within a few seconds, starts a breather.
        heavy_damage: f32 = 0.3, [0.05, 1.0] => Export;
        /// How long a breather lasts.
        breather: f32 = 8.0, [0.0, 60.0] "s" => Export;
        /// The fraction of the normal income during a breather.
        breather_income: f32 = 0.15, [0.0, 1.0] => Export;
        /// The minimum spawn distance outside the view. It should cover the largest monster.
        margin: f32 = 1.5, [0.1, 20.0] => Export;
        /// The minimum spawn distance from the player, which matters when the camera can look away.
        clearance: f32 = 8.0, [0.0, 100.0] => Export;
        /// A monster this far from the player, and well out of view, is moved back to the border.
        leash: f32 = 40.0, [5.0, 1000.0] => Export;
    }
}

fn create_default_zones() -> Vec<ZoneRule> {
    [("approach", 0.75), ("depths", 1.0), ("lair", 1.35)]
        .map(|(name, factor)| ZoneRule { name: name.into(), factor, ..ZoneRule::default() })
        .into()
}

fn create_default_monsters() -> Vec<Species> {
    let species = [
        ("bat", 1.0, 3.0),
        ("crawler", 1.0, 3.0),
        ("spider", 2.0, 2.0),
        ("spitter", 3.0, 1.5),
        ("wraith", 4.0, 1.0),
        ("brute", 6.0, 1.0),
    ];
    species.map(|(name, cost, weight)| Species { name: name.into(), cost, weight }).into()
}

fn create_default_drop_tables() -> Vec<DropTable> {
    [("monster", [0.002, 0.02, 0.12]), ("elite", [0.02, 0.15, 0.4]), ("boss", [0.12, 0.5, 0.6])]
        .map(|(source, chances)| {
            let rarities = std::iter::zip(["unique", "rare", "magic"], chances)
                .map(|(name, chance)| Rarity { name: name.into(), chance })
                .collect();
            DropTable { source: source.into(), rarities, ..DropTable::default() }
        })
        .into()
}

/// Implements `validate` for tables that are also used without a recipe.
macro_rules! impl_validate {
    ($($Table:ident),*) => {$(
        impl HasTable<Self> for $Table {
            fn table(&self) -> &Self {
                self
            }

            fn table_mut(&mut self) -> &mut Self {
                self
            }
        }

        impl $Table {
            /// Checks every value against its range.
            pub fn validate(&self) -> Result<()> {
                let parameters = <Self as TableOf<Self>>::TABLE.parameters;
                parameters.iter().try_for_each(|parameter| parameter.check(parameter.key, &parameter.get(self)))
            }
        }
    )*};
}

impl_validate!(PopulationRules, Loot, DirectorRules);
