//! Validates the recipe's pins and converts them to stations. Neither the result nor an error depends on the seed.

use glam::Vec3;

use crate::{
    Error, Recipe, Result,
    field::{
        ENVELOPE_DEPTH,
        sdf::shape::{CrossSection, Sweep},
    },
    plan::{
        chamber_floor::{LAKE_FREEBOARD, MAX_WALKABLE_LAKE_DEPTH},
        chambers::{FLOOR_DEPTH, MIN_OVERBURDEN},
        keep_out::{KeepOut, WALL_CLEARANCE},
        network::{CentreLine, ChamberSite, PassageSize, PortalSite, sort_sides_by_distance},
        stationing::{ControlPoint, place_stations},
        types::{BOX_MARGIN, MAX_PASSAGE_LENGTH, NamedPin, PassageRole, PinKind},
    },
    recipe::{ChamberPin, EntrancePin, PassagePin},
};

/// The minimum width and height of a pinned passage, in metres.
pub(crate) const MIN_PASSAGE_SIZE: f32 = 0.6;
/// The minimum height of a pinned chamber, in metres.
pub(crate) const MIN_CHAMBER_HEIGHT: f32 = 3.0;
/// Pinned points within this distance share a station, in metres.
pub(crate) const MERGE_DISTANCE: f32 = 0.05;
/// A point this far outside the bounds counts as inside, in metres.
const BOUNDS_TOLERANCE: f32 = 1e-3;
/// The half-size with which a passage of unspecified size is checked against the keep-out boxes, in metres.
const NOMINAL_HALF_SIZE: f32 = 0.1;
/// A passage within this many radii of a chamber's centre is connected to the centre.
const CHAMBER_LINK_DISTANCE: f32 = 0.6;
/// The meander of a pinned passage, relative to that of a surveyed one.
const MEANDER_SCALE: f32 = 0.7;

#[derive(Default)]
pub(super) struct ResolvedPins {
    /// The position of each station. The first is the entrance, or a placeholder if no entrance is pinned.
    pub positions: Vec<Vec3>,
    pub centre_lines: Vec<CentreLine>,
    pub chambers: Vec<ChamberSite>,
    pub entrances: Vec<PortalSite>,
    pub spring: Option<PortalSite>,
    /// The station at each point that the recipe gives, with the key of the first pin that gives it.
    pub keys: Vec<(usize, String)>,
    pub keep_out: KeepOut,
    /// The bounds of the stamped rooms, which routes avoid, and the stations in them, which no route joins.
    pub room_boxes: Vec<[Vec3; 2]>,
    pub enclosed_stations: rustc_hash::FxHashSet<usize>,
    pub names: Vec<NamedPin>,
}

impl ResolvedPins {
    pub fn new(recipe: &Recipe) -> Result<Self> {
        let pins = &recipe.pins;
        recipe.check_pin_names()?;
        let lines: Vec<Vec<[f32; 3]>> =
            pins.passages.iter().map(|pin| recipe.resolve_passage_points(pin)).collect::<Result<_>>()?;
        let length: f32 = lines
            .iter()
            .flat_map(|points| points.array_windows())
            .map(|&[a, b]| Vec3::from(a).distance(b.into()))
            .sum();
        if length > MAX_PASSAGE_LENGTH {
            return Err(Error::TooLarge(format!(
                "`pins.passages` are {length:.0} m long, and the limit is {MAX_PASSAGE_LENGTH} m"
            )));
        }
        let mut resolver = PinResolver {
            recipe,
            half_extent: Vec3::from(recipe.size) / 2.0 - BOX_MARGIN,
            resolved: Self {
                positions: vec![Vec3::ZERO],
                keep_out: KeepOut::new(recipe)?,
                ..Self::default()
            },
        };
        // The first entrance becomes station 0, so springs are resolved last.
        let mut entrances: Vec<_> = pins.entrances.iter().enumerate().collect();
        entrances.sort_by_key(|(_, pin)| pin.spring);
        for (index, pin) in entrances {
            resolver.add_entrance(&format!("pins.entrances[{index}]"), pin)?;
        }
        for (index, pin) in pins.chambers.iter().enumerate() {
            resolver.add_chamber(index, pin)?;
        }
        for (index, pin) in pins.passages.iter().enumerate() {
            resolver.add_passage(index, pin, &lines[index])?;
        }
        for pin in &pins.keep_out {
            resolver.add_name(
                PinKind::KeepOut,
                &pin.name,
                Vec3::from(pin.min).midpoint(pin.max.into()),
                Vec::new(),
            );
        }
        resolver.connect_chambers();
        Ok(resolver.resolved)
    }

    /// The horizontal direction from the entrance to the spring, if the pins imply one.
    pub fn drainage_direction(&self) -> Option<Vec3> {
        let [from, to] = [self.entrances.first(), self.spring.as_ref()]
            .map(|portal| portal.map_or(Vec3::ZERO, |portal| self.positions[portal.station]));
        (to - from).with_y(0.0).try_normalize()
    }

    /// The recipe key of the pin at `station`.
    pub fn get_key(&self, station: usize) -> &str {
        self.keys.iter().find(|(other, _)| *other == station).map_or("pins", |(_, key)| key)
    }
}

/// Each `key` parameter is the recipe key that errors name.
struct PinResolver<'a> {
    recipe: &'a Recipe,
    /// Half the size of the part of the box that stations stay in.
    half_extent: Vec3,
    resolved: ResolvedPins,
}

impl PinResolver<'_> {
    fn add_entrance(&mut self, key: &str, pin: &EntrancePin) -> Result<()> {
        let size = Vec3::from(self.recipe.size);
        let requested = Vec3::from(pin.position);
        let position = requested.clamp(-self.half_extent, self.half_extent);
        let clamped_axes = (requested - position)
            .map(|excess| if excess.abs() > BOUNDS_TOLERANCE { excess.signum() } else { 0.0 });
        if requested.abs().cmpgt(size / 2.0).any() || clamped_axes.length_squared() > 1.0 {
            let allowed =
                format!("within ±{:.1} m, and at least {BOX_MARGIN} m from all sides but one", size / 2.0);
            return Err(Error::invalid_value(&format!("{key}.position"), requested, allowed));
        }
        let outward =
            if clamped_axes == Vec3::ZERO { sort_sides_by_distance(size, position)[0] } else { clamped_axes };
        if let Some(other) = self.find_station(position) {
            return Err(self.create_conflict_error(key, "has the same position as", other));
        }
        if pin.spring
            && let Some(other) = self.resolved.spring
        {
            return Err(self.create_conflict_error(key, "cannot be the spring as well as", other.station));
        }
        let station = if !pin.spring && self.resolved.entrances.is_empty() {
            self.resolved.positions[0] = position;
            self.resolved.keys.push((0, key.to_owned()));
            0
        } else {
            self.get_or_add_station(key, position)
        };
        let portal = PortalSite { station, outward, is_spring: pin.spring };
        let section = CrossSection::rounded(NOMINAL_HALF_SIZE, NOMINAL_HALF_SIZE);
        self.check_keep_out(key, [position, portal.project_to_side(size, position)], section)?;
        self.add_name(PinKind::Entrance, &pin.name, requested, vec![station]);
        if pin.spring {
            self.resolved.spring = Some(portal);
        } else {
            self.resolved.entrances.push(portal);
        }
        Ok(())
    }

    fn add_chamber(&mut self, pin_index: usize, pin: &ChamberPin) -> Result<()> {
        let key = &format!("pins.chambers[{pin_index}]");
        let position = Vec3::from(pin.position);
        self.check_bounds(&format!("{key}.position"), position)?;
        let height = parse_optional_size(key, "height", pin.height, MIN_CHAMBER_HEIGHT)?;
        let to_sides = Vec3::from(self.recipe.size) / 2.0 - position.abs();
        let max_radius = to_sides.x.min(to_sides.z);
        let max_height =
            (self.recipe.size[1] / 2.0 - position.y - MIN_OVERBURDEN + FLOOR_DEPTH).max(MIN_CHAMBER_HEIGHT);
        for (field, value, max) in [("radius", pin.radius, max_radius), ("height", pin.height, max_height)] {
            if value > max {
                let allowed = format!(
                    "at most {:.1} m at this `position`, to fit the box",
                    (10.0 * max).floor() / 10.0
                );
                return Err(Error::invalid_value(&format!("{key}.{field}"), value, allowed));
            }
        }
        self.check_lake(key, pin)?;
        let centre = self.get_or_add_station(key, position);
        if self.resolved.chambers.iter().any(|site| site.centre == centre) {
            return Err(self.create_conflict_error(key, "has the same position as", centre));
        }
        let rise = height.map_or(pin.radius / 2.0, |height| height - FLOOR_DEPTH);
        self.check_keep_out(
            key,
            [position; 2],
            CrossSection { floor: FLOOR_DEPTH + pin.water_depth, ..CrossSection::rounded(pin.radius, rise) },
        )?;
        self.resolved.chambers.push(ChamberSite { centre, radius: pin.radius, height, pin: Some(pin_index) });
        self.add_name(PinKind::Chamber, &pin.name, position, vec![centre]);
        Ok(())
    }

    /// Checks that the lake fits the box and, in a playable cave, that the walker can cross it and leave it.
    fn check_lake(&self, key: &str, pin: &ChamberPin) -> Result<()> {
        let recipe = self.recipe;
        let box_depth =
            recipe.size[1] / 2.0 + pin.position[1] - FLOOR_DEPTH - LAKE_FREEBOARD - ENVELOPE_DEPTH;
        let mut limits = vec![(box_depth, "at this `position`, to fit the box")];
        if recipe.is_playable() {
            limits.push((
                MAX_WALKABLE_LAKE_DEPTH * pin.radius,
                "at this `radius`, so that the `walker` can leave the lake",
            ));
        }
        let wade_depth = recipe.walker.max_water_depth().filter(|_| recipe.is_playable());
        limits.extend(
            wade_depth.map(|depth| (depth, "at this `walker.wade_depth`, unless `walker.swim` is true")),
        );
        match limits.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((max, reason)) if pin.water_depth > max.max(0.0) + BOUNDS_TOLERANCE => {
                let allowed = format!(
                    "at most {:.2} m {reason}",
                    (100.0 * (max.max(0.0) + BOUNDS_TOLERANCE)).floor() / 100.0
                );
                Err(Error::invalid_value(&format!("{key}.water_depth"), pin.water_depth, allowed))
            }
            _ => Ok(()),
        }
    }

    fn add_name(&mut self, kind: PinKind, name: &str, position: Vec3, stations: Vec<usize>) {
        if !name.trim().is_empty() {
            self.resolved.names.push(NamedPin { kind, name: name.into(), position, stations });
        }
    }

    fn add_passage(&mut self, pin_index: usize, pin: &PassagePin, points: &[[f32; 3]]) -> Result<()> {
        let key = &format!("pins.passages[{pin_index}]");
        let width = parse_optional_size(key, "width", pin.width, MIN_PASSAGE_SIZE)?;
        let height = parse_optional_size(key, "height", pin.height, MIN_PASSAGE_SIZE)?;
        let size = width
            .or(height)
            .map(|default| PassageSize::arched(width.unwrap_or(default), height.unwrap_or(default)));
        let mut stations = Vec::new();
        let first_own_point = usize::from(!pin.from.trim().is_empty());
        for (index, &point) in points.iter().enumerate() {
            let mut position = Vec3::from(point);
            // An entrance may be on a side of the box, with its station further inside.
            if self.recipe.pins.entrances.iter().any(|entrance| entrance.position == point) {
                position = position.clamp(-self.half_extent, self.half_extent);
            }
            let point_key = match index.checked_sub(first_own_point) {
                None => format!("{key}.from"),
                Some(index) if index < pin.points.len() => format!("{key}.points[{index}]"),
                Some(_) => format!("{key}.to"),
            };
            self.check_bounds(&point_key, position)?;
            stations.push(self.get_or_add_station(key, position));
        }
        stations.dedup();
        if stations.len() < 2 {
            let allowed = "at least two different points, counting `from` and `to`";
            return Err(Error::invalid_value(&format!("{key}.points"), format!("{:?}", pin.points), allowed));
        }
        let mut lines = self.create_centre_lines(&stations, size);
        for supplied in lines.iter_mut().flat_map(|line| &mut line.overrides).flatten() {
            supplied.pin = Some(pin_index);
        }
        for line in &lines {
            let section = size.map_or(CrossSection::rounded(NOMINAL_HALF_SIZE, NOMINAL_HALF_SIZE), |size| {
                line.orient_section(size.to_section())
            });
            for leg in line.legs() {
                self.check_keep_out(key, leg.map(|station| self.resolved.positions[station]), section)?;
            }
        }
        let mut stations: Vec<usize> = lines.iter().flat_map(|line| &line.stations).copied().collect();
        stations.dedup();
        self.add_name(
            PinKind::Passage,
            &pin.name,
            self.resolved.positions[stations[stations.len() / 2]],
            stations,
        );
        self.resolved.centre_lines.extend(lines);
        Ok(())
    }

    /// Connects each chamber's centre to the nearest pinned passage, if that passage enters the chamber.
    fn connect_chambers(&mut self) {
        for site in self.resolved.chambers.clone() {
            let ResolvedPins { centre_lines, positions, .. } = &self.resolved;
            let nearest = centre_lines
                .iter()
                .flat_map(|line| &line.stations)
                .map(|&station| (station, positions[station].distance(positions[site.centre])))
                .min_by(|(_, a), (_, b)| a.total_cmp(b));
            if let Some((station, distance)) = nearest
                && station != site.centre
                && distance < CHAMBER_LINK_DISTANCE * site.radius
            {
                let lines = self.create_centre_lines(&[station, site.centre], None);
                self.resolved.centre_lines.extend(lines);
            }
        }
    }

    /// Creates the centre lines through `stations`, adding the stations between them.
    fn create_centre_lines(&mut self, stations: &[usize], size: Option<PassageSize>) -> Vec<CentreLine> {
        let positions = &mut self.resolved.positions;
        let points: Vec<ControlPoint> = stations
            .iter()
            .enumerate()
            .map(|(id, &station)| ControlPoint { position: positions[station], size, id: Some(id) })
            .collect();
        let mut stations_by_id: Vec<Option<usize>> = stations.iter().copied().map(Some).collect();
        let first_new_station = positions.len();
        let meander = MEANDER_SCALE * self.recipe.layout.meander;
        let lines =
            place_stations(&points, PassageRole::Tributary, meander, 0, &mut stations_by_id, positions);
        for position in &mut positions[first_new_station..] {
            *position = position.clamp(-self.half_extent, self.half_extent);
        }
        lines
    }

    fn find_station(&self, position: Vec3) -> Option<usize> {
        self.resolved
            .keys
            .iter()
            .map(|&(station, _)| station)
            .find(|&station| self.resolved.positions[station].distance(position) < MERGE_DISTANCE)
    }

    fn get_or_add_station(&mut self, key: &str, position: Vec3) -> usize {
        self.find_station(position).unwrap_or_else(|| {
            let station = self.resolved.positions.len();
            self.resolved.keys.push((station, key.to_owned()));
            self.resolved.positions.push(position);
            station
        })
    }

    fn check_bounds(&self, key: &str, position: Vec3) -> Result<()> {
        if position.abs().cmpgt(self.half_extent + BOUNDS_TOLERANCE).any() {
            let allowed =
                format!("within ±{:.1} m, which is {BOX_MARGIN} m inside the box", self.half_extent);
            return Err(Error::invalid_value(key, position, allowed));
        }
        Ok(())
    }

    fn check_keep_out(&self, key: &str, ends: [Vec3; 2], section: CrossSection) -> Result<()> {
        let Some(index) = self.resolved.keep_out.find_intersecting_box(&Sweep::new(ends, [section; 2]))
        else {
            return Ok(());
        };
        Err(Error::Pin(format!(
            "`{key}` is too near `pins.keep_out[{index}]` at {:.1}: erosion needs about {WALL_CLEARANCE:.1} m of rock \
             between a wall and a box",
            ends[0]
        )))
    }

    fn create_conflict_error(&self, key: &str, relation: &str, other_station: usize) -> Error {
        Error::Pin(format!("`{key}` {relation} `{}`", self.resolved.get_key(other_station)))
    }
}

/// Validates `size`, in metres, where 0 means unspecified.
fn parse_optional_size(key: &str, field: &str, size: f32, min_size: f32) -> Result<Option<f32>> {
    if size > 0.0 && size < min_size {
        return Err(Error::invalid_value(
            &format!("{key}.{field}"),
            size,
            format!("0, or at least {min_size} m"),
        ));
    }
    Ok((size > 0.0).then_some(size))
}
