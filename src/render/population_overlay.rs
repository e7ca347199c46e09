//! Colours and discs for the population overlays of caves and tile maps.

use glam::Vec3;

use super::Overlay;
use crate::populate::{HEAT_RANGE, Population, Site};

pub(crate) type Color = [u8; 3];

/// A categorical palette for zones, territories and species.
const CATEGORY_COLORS: [Color; 8] = [
    [70, 160, 255],
    [255, 170, 40],
    [90, 210, 110],
    [240, 80, 150],
    [170, 120, 255],
    [245, 235, 90],
    [70, 220, 220],
    [190, 130, 90],
];
/// Colour ramp from the minimum heat, through 1 at the middle stop, to high heat.
const HEAT_COLORS: [Color; 5] =
    [[30, 50, 170], [70, 160, 230], [225, 220, 190], [255, 130, 30], [220, 20, 30]];
/// The fraction of the heat range above 1 at which the ramp saturates.
const HEAT_SATURATION: f32 = 0.7;
const OUTLINE_COLOR: Color = [16, 16, 18];
// Diameters, as multiples of the site spacing. A monster's grows with the square root of its cost.
const OUTLINE_MARGIN: f32 = 0.35;
const PACK_DIAMETER: f32 = 1.3;
const MONSTER_BASE_DIAMETER: f32 = 0.55;
const MONSTER_DIAMETER_SCALE: f32 = 0.2;
const MAX_MONSTER_DIAMETER: f32 = 1.5;

/// A coloured disc on the floor.
pub(crate) struct OverlayDisc {
    pub position: Vec3,
    /// In metres for a cave, and in tiles for a tile map.
    pub diameter: f32,
    pub color: Color,
}

pub(crate) fn get_category_color(index: usize) -> Color {
    CATEGORY_COLORS[index % CATEGORY_COLORS.len()]
}

fn get_heat_color(heat: f32) -> Color {
    let span = if heat < 1.0 { 1.0 - HEAT_RANGE.start() } else { HEAT_SATURATION * (HEAT_RANGE.end() - 1.0) };
    let ramp_position = (2.0 + 2.0 * (heat - 1.0) / span).clamp(0.0, 3.999);
    let [from, to] = [0, 1].map(|step| Vec3::from(HEAT_COLORS[ramp_position as usize + step].map(f32::from)));
    from.lerp(to, ramp_position.fract()).to_array().map(|channel| channel as u8)
}

/// The colour of each site. It is empty unless `overlay` is heat, zones or territories.
pub(crate) fn iter_site_colors(
    population: &Population,
    overlay: Overlay,
) -> impl Iterator<Item = (&Site, Color)> {
    population.ground().sites().iter().map_while(move |site| match overlay {
        Overlay::Heat => Some((site, get_heat_color(population.heat(site)))),
        Overlay::Zones => Some((site, get_category_color(population.zone(site)))),
        Overlay::Territories => Some((site, get_category_color(population.territory(site)))),
        _ => None,
    })
}

/// One disc per monster, sized by cost, for [`Overlay::Packs`], and otherwise one per pack. Each disc is preceded by a
/// larger dark one that outlines it.
pub(crate) fn build_pack_discs(population: &Population, overlay: Overlay) -> Vec<OverlayDisc> {
    let site_spacing = population.ground().gap();
    let members = population.packs.iter().flat_map(|pack| &pack.members);
    match overlay {
        Overlay::Packs => members
            .flat_map(|member| {
                let size = (MONSTER_BASE_DIAMETER + MONSTER_DIAMETER_SCALE * member.cost.sqrt())
                    .min(MAX_MONSTER_DIAMETER);
                build_outlined_disc(member.position, size, site_spacing, get_category_color(member.species))
            })
            .collect(),
        _ => population
            .packs
            .iter()
            .flat_map(|pack| build_outlined_disc(pack.position, PACK_DIAMETER, site_spacing, [255; 3]))
            .collect(),
    }
}

fn build_outlined_disc(position: Vec3, size: f32, site_spacing: f32, color: Color) -> [OverlayDisc; 2] {
    [(size + OUTLINE_MARGIN, OUTLINE_COLOR), (size, color)].map(|(size, color)| OverlayDisc {
        position,
        diameter: size * site_spacing,
        color,
    })
}

/// The colour and label of each legend entry.
#[cfg(feature = "viewer")]
pub(crate) fn build_legend(population: &Population, overlay: Overlay) -> Vec<(Color, String)> {
    let species = &population.rules().monsters;
    let names: Vec<String> = match overlay {
        Overlay::Heat => {
            return [0.4, 0.7, 1.0, 1.35, 1.7]
                .map(|heat| (get_heat_color(heat), format!("Heat {heat}")))
                .into();
        }
        Overlay::Zones => {
            let zones = population.zones.iter();
            zones
                .map(|zone| {
                    let pack_count = population.packs.iter().filter(|pack| pack.zone == zone.name).count();
                    format!("{}: {:.0} to {:.0}, {pack_count} packs", zone.name, zone.from, zone.to)
                })
                .collect()
        }
        Overlay::Territories => (0..)
            .map_while(|territory| population.favourite(territory))
            .map(|index| species[index].name.clone())
            .collect(),
        _ => species.iter().map(|monster| format!("{}, at {}", monster.name, monster.cost)).collect(),
    };
    names.into_iter().enumerate().map(|(index, name)| (get_category_color(index), name)).collect()
}
