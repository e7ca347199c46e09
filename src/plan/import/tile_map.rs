//! Imports a tile map: passages follow its medial axis, each as large as the map allows.

use glam::Vec3;

use super::{
    conversion::create_fitted_plan,
    layout_graph::{LayoutGraph, LayoutPoint},
};
use crate::{
    Error, Recipe, Result,
    math::noise::{mix, smooth_step},
    plan::{
        chambers::FLOOR_DEPTH,
        model::Plan,
        network::{ChamberSite, PassageSize},
        types::WaterTableSurface,
    },
    recipe::{Declared, InputFiles, MAX_FILE_BYTES, Pins, decode_text, parse_kind},
    tiles::{CavernRecipe, LayersRecipe, MedialAxis, MedialDisc, Source, TileMap, TileRecipe},
};

const MAX_TILES: u64 = 1 << 22;
/// Passages are inset from the map's walls by about what erosion removes: a fraction of the radius, limited in metres.
const INSET_FRACTION: f32 = 0.25;
const MAX_INSET: f32 = 0.7;
/// The minimum radius of a passage, in metres.
const MIN_RADIUS: f32 = 0.6;
/// Shallower alcoves are pruned from the medial axis: in metres, and in tiles.
const MIN_ALCOVE_DEPTH: f32 = 0.9;
const MIN_ALCOVE_TILES: f32 = 0.8;
/// The extent of a chamber's lobes, in chamber radii.
const LOBE_EXTENT: f32 = 1.4;
/// The minimum radius of an open area that becomes a chamber, in metres.
const MIN_CHAMBER_RADIUS: f32 = 3.0;
/// In a plan view, a passage up to `NARROW_RADIUS` has its axis `NARROW_AXIS_HEIGHT` above the floor, in metres.
const NARROW_RADIUS: f32 = 1.0;
const NARROW_AXIS_HEIGHT: f32 = 0.8;
/// In a plan view, the height of the ceiling above the axis: metres, plus a multiple of the radius, limited in metres.
const BASE_RISE: f32 = 1.4;
const RISE_PER_RADIUS: f32 = 0.3;
const MAX_RISE: f32 = 8.0;

pub(in crate::plan) fn import_tile_map(recipe: &Recipe, files: &InputFiles) -> Result<Plan> {
    if recipe.pins != Pins::default() || !recipe.survey.as_os_str().is_empty() {
        return Err(Error::Pin(
            "`pins` and `survey` cannot be used with a `map`, which gives the whole layout".into(),
        ));
    }
    let map = generate_map(recipe, files).map_err(|error| files.locate_error("map", &recipe.map, error))?;
    convert_map(recipe, &map).map_err(|error| error.in_file(&recipe.map))
}

fn generate_map(recipe: &Recipe, files: &InputFiles) -> Result<TileMap> {
    let bytes = files.read(&recipe.map, MAX_FILE_BYTES)?;
    let text = decode_text(&bytes)?;
    match parse_kind(text)?.as_str() {
        CavernRecipe::KIND => CavernRecipe::from_toml(text)?.generate(),
        LayersRecipe::KIND => generate_layers_map(&LayersRecipe::from_toml(text)?),
        kind => Err(Error::invalid_value("kind", kind, "layers or cavern in the recipe that `map` names")),
    }
}

fn generate_layers_map(recipe: &LayersRecipe) -> Result<TileMap> {
    let LayersRecipe { width, height, .. } = *recipe;
    if u64::from(width) * u64::from(height) > MAX_TILES {
        return Err(Error::TooLarge(format!(
            "{width} × {height} tiles, and a `map` has at most {MAX_TILES}"
        )));
    }
    recipe.generate()
}

fn convert_map(recipe: &Recipe, map: &TileMap) -> Result<Plan> {
    let is_ring = matches!(&map.source, Source::Layers(layers) if layers.cave.ring);
    let medial_axis =
        MedialAxis::new(map, is_ring, (MIN_ALCOVE_DEPTH / map.tile_size()).max(MIN_ALCOVE_TILES))
            .ok_or_else(|| Error::NoRoom("this `map` has no cave".into()))?;
    let points: Vec<LayoutPoint> = medial_axis.discs.iter().map(|disc| create_point(map, disc)).collect();
    let mut chambers: Vec<ChamberSite> = medial_axis
        .chambers
        .iter()
        .filter_map(|&centre| {
            let radius = compute_passage_radius(map, &medial_axis.discs[centre]);
            let height = Some(points[centre].size?.up + FLOOR_DEPTH);
            (radius >= MIN_CHAMBER_RADIUS).then_some(ChamberSite {
                centre,
                radius: radius / LOBE_EXTENT,
                height,
                pin: None,
            })
        })
        .collect();
    chambers.sort_by_key(|site| site.centre);
    chambers.dedup();
    let graph = LayoutGraph {
        points,
        chambers,
        links: medial_axis.links,
        entrance: medial_axis.entrance,
        ..LayoutGraph::default()
    };
    let mut plan = create_fitted_plan(recipe, &graph, map.is_side_view())?;
    // Only the map decides where rock remains.
    for chamber in &mut plan.chambers {
        chamber.pillars.clear();
    }
    if !map.is_side_view() {
        plan.water_table = WaterTableSurface { spring: Vec3::ZERO, gradient: 0.0 };
    }
    Ok(plan)
}

/// The radius of `disc` before erosion, in metres.
fn compute_passage_radius(map: &TileMap, disc: &MedialDisc) -> f32 {
    let radius = disc.radius * map.tile_size();
    (radius - (INSET_FRACTION * radius).min(MAX_INSET)).max(MIN_RADIUS)
}

/// In a side view the passage fills `disc`. In a plan view the disc is its floor, and its height grows with its width.
fn create_point(map: &TileMap, disc: &MedialDisc) -> LayoutPoint {
    let radius = compute_passage_radius(map, disc);
    let (size, axis_offset) = if map.is_side_view() {
        let size = PassageSize::arched(2.0 * radius, 2.0 * radius);
        (size, size.down - radius)
    } else {
        let down =
            mix(NARROW_AXIS_HEIGHT, FLOOR_DEPTH, smooth_step(NARROW_RADIUS, MIN_CHAMBER_RADIUS, radius));
        let up = (BASE_RISE + RISE_PER_RADIUS * radius).min(MAX_RISE);
        (PassageSize { width: 2.0 * radius, up, down }, down)
    };
    LayoutPoint { position: map.in_metres(disc.centre) + Vec3::Y * axis_offset, size: Some(size) }
}

#[cfg(test)]
mod tests {
    use glam::IVec2;

    use super::*;
    use crate::{
        Backend, Generator, Preset,
        plan::shape_sdf::ShapeSdf,
        tiles::{CavernStyle, LayersPreset, Tile},
    };

    /// Whether a tile `wall_distance` tiles from rock is clear of the wall by `MAX_INSET` plus 0.5 m.
    fn is_interior(map: &TileMap, wall_distance: f32) -> bool {
        (wall_distance - 0.5) * map.tile_size() > 1.2
    }

    fn is_wall(map: &TileMap, cell: IVec2) -> bool {
        let neighbours = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y].map(|step| map.tile(cell + step));
        map.tile(cell) == Tile::Rock && neighbours != [Tile::Rock; 4]
    }

    /// The fractions of interior tiles and of wall tiles that are air in `plan`, `height` metres above the map.
    fn compute_air_fractions(map: &TileMap, plan: &Plan, height: f32) -> [f32; 2] {
        let sdf = ShapeSdf::new(&plan.build_sweeps());
        let wall_distances = map.openness();
        let interior: Vec<IVec2> =
            map.tiles.positions().filter(|&cell| is_interior(map, wall_distances[cell])).collect();
        let walls: Vec<IVec2> = map.tiles.positions().filter(|&cell| is_wall(map, cell)).collect();
        [interior, walls].map(|cells| {
            let air_count = cells
                .iter()
                .filter(|cell| sdf.distance(map.in_metres(cell.as_vec2() + 0.5) + Vec3::Y * height) < 0.0)
                .count();
            air_count as f32 / cells.len() as f32
        })
    }

    #[test]
    fn cavern_import_preserves_outline_loops_and_flat_floor() {
        for &style in CavernStyle::ALL {
            let map = CavernRecipe { style, seed: 5, ..Default::default() }.generate().unwrap();
            let plan = convert_map(&Recipe::default(), &map).unwrap();
            let [interior, wall] = compute_air_fractions(&map, &plan, 1.2);
            // Regression range.
            assert!(interior > 0.97 && wall < 0.01, "{style:?}: {interior}, {wall}");
            // Euler's formula: one cycle for each outline other than the outer one.
            assert_eq!(plan.legs.len() + 2, plan.stations.len() + map.wall_outlines().len());
            // Regression range.
            assert!(plan.stations.iter().all(|station| (station.position.y - station.floor).abs() < 0.5));
            let entrance = map.in_metres(map.entrance.unwrap().as_vec2() + 0.5);
            // Regression range.
            assert!(plan.stations[0].position.with_y(0.0).distance(entrance) < 1.0);
            assert_eq!(plan.portals[0].outward.y, 0.0);
        }
    }

    #[test]
    fn ring_import_preserves_profile_across_seam() {
        let mut layers = LayersRecipe::preset(LayersPreset::Level);
        layers.cave.ring = true;
        let map = layers.generate().unwrap();
        let plan = convert_map(&Recipe::default(), &map).unwrap();
        let [interior, wall] = compute_air_fractions(&map, &plan, 0.0);
        // Regression range.
        assert!(interior > 0.95 && wall < 0.05, "{interior}, {wall}");
        // Rounding the leg count stretches a leg to at most 1.5 times `STATION_SPACING`.
        let max_length = plan.legs.iter().map(|leg| leg.length).fold(0.0, f32::max);
        assert!(max_length < 2.0, "a leg of {max_length} m spans the seam");
        assert!(!plan.chambers.is_empty() && plan.chambers.len() <= map.chambers.len(), "{:?}", map.chambers);
    }

    #[test]
    fn map_key_generates_closed_cave_and_rejects_invalid_maps() {
        let directory = tempfile::tempdir().unwrap();
        let mut generator = Generator::new(Backend::Gpu).unwrap();
        let recipe = Recipe {
            map: directory.path().join("map.toml"),
            voxel_size: 0.5,
            ..Recipe::preset(Preset::Game)
        };
        for text in [
            "kind = 'cavern'\nwidth = 60\nheight = 40\npacks.count = 2",
            "kind = 'layers'\nwidth = 160\nheight = 100",
        ] {
            std::fs::write(&recipe.map, text).unwrap();
            let audit = generator.generate(&recipe).unwrap().mesh().unwrap().audit();
            // Regression range.
            assert!(audit.is_closed_cave() && audit.area > 500.0, "{audit:?}");
        }
        for (text, expected) in [
            ("seed = 1", "layers or cavern"),
            ("kind = 'layers'\nlayers = []", "has no cave"),
            ("kind = 'layers'\nheight = 9000", "at most 4194304"),
        ] {
            std::fs::write(&recipe.map, text).unwrap();
            let error = Plan::new(&recipe).unwrap_err().to_string();
            assert!(error.contains(expected) && error.contains("map.toml"), "{error}");
        }
    }
}
