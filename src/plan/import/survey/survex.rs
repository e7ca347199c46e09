//! Parses Survex `.3d` files, versions 3 to 8, following the two format specifications that ship with Survex.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::Arc,
};

use glam::IVec3;
use rustc_hash::FxHashMap;

use crate::{Error, Result};

const SIGNATURE: &[u8] = b"Survex 3D Image File";
/// Every name is hashed in full, so without a limit a small file could take hours to parse.
const MAX_NAME_BYTES: usize = 4096;
/// The maximum total size of the distinct survey names. They are delta-encoded, so it can far exceed the file's.
const MAX_SURVEY_NAME_BYTES: usize = 16 << 20;
/// The maximum number of names of one station that are used to name its legs.
const MAX_STATION_SURVEYS: usize = 8;
/// The character between the components of a name, unless the header gives another. Parsed names always have this one.
pub(super) const SEPARATOR: char = '.';
/// The size of a traverse's error record, which is skipped.
const ERROR_RECORD_BYTES: usize = 20;

/// Flags in the header of version 8, and in the low bits of item codes.
const FILE_EXTENDED_ELEVATION: u8 = 0x80;
const LEG_SURFACE: u8 = 1;
const LEG_DUPLICATE: u8 = 2;
const LEG_SPLAY: u8 = 4;
const STATION_ENTRANCE: u8 = 4;
const LRUD_ENDS_TUBE: u8 = 1;
const LRUD_32_BIT: u8 = 2;

/// Centimetres east, north and up. Stations with equal coordinates are merged.
pub(super) type SurveyCoordinates = IVec3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LegKind {
    Passage,
    /// A resurvey of a passage.
    Duplicate,
    /// A shot from a station to a wall.
    Splay,
    Surface,
}

impl LegKind {
    pub fn is_centre_line(self) -> bool {
        matches!(self, Self::Passage | Self::Duplicate)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct SurvexLeg {
    pub ends: [SurveyCoordinates; 2],
    pub kind: LegKind,
    /// The full name of the survey that contains the leg, in lower case. Empty at the top level.
    pub survey: Arc<str>,
}

/// The distances from a station to the walls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Lrud {
    pub coordinates: SurveyCoordinates,
    /// Left, right, up and down in metres. `None` if not measured.
    pub distances: [Option<f32>; 4],
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct SurvexData {
    pub legs: Vec<SurvexLeg>,
    pub entrances: Vec<SurveyCoordinates>,
    /// The measurements along each passage. Their order defines left and right.
    pub tubes: Vec<Vec<Lrud>>,
    /// The file's separator, if it is not [`SEPARATOR`].
    pub separator: Option<char>,
}

impl SurvexData {
    /// `name` as [`SurvexLeg::survey`] spells it: in lower case, with [`SEPARATOR`] between its components only.
    pub fn normalise_name(&self, name: &str) -> String {
        let name = name.trim().replace(self.separator.unwrap_or(SEPARATOR), &SEPARATOR.to_string());
        name.trim_matches(SEPARATOR).to_lowercase()
    }
}

pub(super) fn parse_file(bytes: &[u8]) -> Result<SurvexData> {
    let Some(remaining) = bytes.strip_prefix(SIGNATURE) else {
        return Err(Error::Survey(
            "it is not a Survex .3d file; Survex's `cavern` makes one from a .svx file".into(),
        ));
    };
    let mut parser = SurvexParser { remaining, file_length: bytes.len(), ..SurvexParser::default() };
    parser.read_header()?;
    while !parser.is_finished {
        let code = parser.read_byte()?;
        if parser.version == 8 { parser.read_item(code) } else { parser.read_legacy_item(code) }?;
    }
    parser.end_tube();
    parser.name_legs_after_stations();
    Ok(parser.survey)
}

#[derive(Default)]
struct SurvexParser<'a> {
    remaining: &'a [u8],
    file_length: usize,
    version: u8,
    /// The current station name, which items edit.
    name: Vec<u8>,
    /// Keyed by a hash of the name. Names are delta-encoded, so their total size can far exceed the file's.
    stations: FxHashMap<u64, SurveyCoordinates>,
    /// Each survey name as the file spells it, and as [`SurvexLeg::survey`] does.
    survey_names: FxHashMap<Vec<u8>, Arc<str>>,
    survey_name_bytes: usize,
    /// The survey of each station name. Equated stations have several.
    station_surveys: FxHashMap<SurveyCoordinates, Vec<Arc<str>>>,
    /// The start of the next leg.
    cursor: Option<SurveyCoordinates>,
    tube: Vec<Lrud>,
    /// In version 8, a "normal style" item while the style is already normal ends the file.
    is_style_normal: bool,
    is_finished: bool,
    survey: SurvexData,
}

impl<'a> SurvexParser<'a> {
    fn read_header(&mut self) -> Result<()> {
        self.read_line()?;
        self.version = match self.read_line()?.trim_ascii_end() {
            &[b'v', digit @ b'3'..=b'8'] => digit - b'0',
            other => {
                return Err(Error::Survey(format!(
                    "its format is {:?}, and only v3 to v8 are read; `cavern --3d-version=8` remakes it",
                    String::from_utf8_lossy(&other[..other.len().min(12)])
                )));
            }
        };
        let title = self.read_line()?;
        // In version 8 the line is the title, the coordinate system and the separator, with NULs between them.
        if let Some(&[separator]) = title.split(|&byte| byte == 0).nth(2) {
            self.survey.separator =
                Some(char::from(separator)).filter(|&other| other.is_ascii() && other != SEPARATOR);
        }
        let _timestamp = self.read_line()?;
        let is_extended = if self.version == 8 {
            self.read_byte()? & FILE_EXTENDED_ELEVATION != 0
        } else {
            title.ends_with(b" (extended)")
        };
        if is_extended {
            return Err(Error::Survey(
                "it is an extended elevation, which is flat; use the .3d file that it was made from".into(),
            ));
        }
        Ok(())
    }

    /// Reads an item of version 8.
    fn read_item(&mut self, code: u8) -> Result<()> {
        match code {
            0x00 => self.is_finished = std::mem::replace(&mut self.is_style_normal, true),
            0x01..=0x04 => self.is_style_normal = false,
            0x0f => self.cursor = Some(self.read_coordinates()?),
            // Date records.
            0x10..=0x13 => _ = self.read_bytes([0, 2, 3, 4][usize::from(code & 3)])?,
            0x1f => _ = self.read_bytes(ERROR_RECORD_BYTES)?,
            0x30..=0x33 => self.read_name_delta().and_then(|()| self.read_lrud(code))?,
            0x40..=0x5f => self.read_name_delta().and_then(|()| self.read_leg(code))?,
            0x60..=0x7f => self.read_leg(code)?,
            0x80..=0xff => self.read_name_delta().and_then(|()| self.read_station(code))?,
            _ => return Err(self.create_unknown_item_error(code)),
        }
        Ok(())
    }

    /// Reads an item of versions 3 to 7.
    fn read_legacy_item(&mut self, code: u8) -> Result<()> {
        match (code, self.version) {
            (0x00, _) => self.is_finished = std::mem::take(&mut self.name).is_empty(),
            (0x01..=0x0e, _) => {
                self.shorten_name(16)?;
                // Trim to the `code`th dot from the end. A trailing dot is skipped, since a fixed-length trim reaches it.
                let mut dots =
                    (0..self.name.len().saturating_sub(1)).rev().filter(|&index| self.name[index] == b'.');
                let dot = dots
                    .nth(usize::from(code) - 1)
                    .ok_or_else(|| self.create_corruption_error("a station name has too few dots to trim"))?;
                self.name.truncate(dot + 1);
            }
            (0x0f, _) => self.cursor = Some(self.read_coordinates()?),
            (0x10..=0x1f, _) => self.shorten_name(usize::from(code) - 15)?,
            // Date records, which are shorter in version 7.
            (0x20 | 0x21, ..=6) => _ = self.read_bytes([4, 8][usize::from(code & 1)])?,
            (0x20 | 0x21 | 0x23, _) => _ = self.read_bytes([2, 3, 0, 4][usize::from(code & 3)])?,
            (0x24, _) => {}
            (0x22, _) => _ = self.read_bytes(ERROR_RECORD_BYTES)?,
            (0x30..=0x33, _) => self.read_name_suffix().and_then(|()| self.read_lrud(code))?,
            (0x40..=0x7f, _) => self.read_name_suffix().and_then(|()| self.read_station(code))?,
            (0x80..=0xbf, _) => self.read_name_suffix().and_then(|()| self.read_leg(code))?,
            _ => return Err(self.create_unknown_item_error(code)),
        }
        Ok(())
    }

    fn read_leg(&mut self, flags: u8) -> Result<()> {
        let to = self.read_coordinates()?;
        let from =
            self.cursor.replace(to).ok_or_else(|| self.create_corruption_error("a leg has no start"))?;
        let kind = [
            (LEG_SURFACE, LegKind::Surface),
            (LEG_SPLAY, LegKind::Splay),
            (LEG_DUPLICATE, LegKind::Duplicate),
        ]
        .into_iter()
        .find(|(flag, _)| flags & flag != 0)
        .map_or(LegKind::Passage, |(_, kind)| kind);
        let survey = self.intern_survey_name(self.name.len())?;
        self.survey.legs.push(SurvexLeg { ends: [from, to], kind, survey });
        Ok(())
    }

    fn read_station(&mut self, flags: u8) -> Result<()> {
        let coordinates = self.read_coordinates()?;
        self.stations.insert(self.hash_name(), coordinates);
        let separator = self.survey.separator.unwrap_or(SEPARATOR);
        if let Some(length) = self.name.iter().rposition(|&byte| char::from(byte) == separator) {
            let survey = self.intern_survey_name(length)?;
            let surveys = self.station_surveys.entry(coordinates).or_default();
            if surveys.len() < MAX_STATION_SURVEYS {
                surveys.push(survey);
            }
        }
        if flags & STATION_ENTRANCE != 0 {
            self.survey.entrances.push(coordinates);
        }
        Ok(())
    }

    fn read_lrud(&mut self, flags: u8) -> Result<()> {
        let mut distances = [None; 4];
        for distance in &mut distances {
            let centimetres = match flags & LRUD_32_BIT {
                0 => i16::from_le_bytes(self.read_array()?).into(),
                _ => i32::from_le_bytes(self.read_array()?),
            };
            *distance = (centimetres >= 0).then_some(centimetres as f32 / 100.0);
        }
        if let Some(&coordinates) = self.stations.get(&self.hash_name()) {
            self.tube.push(Lrud { coordinates, distances });
        }
        if flags & LRUD_ENDS_TUBE != 0 {
            self.end_tube();
        }
        Ok(())
    }

    fn end_tube(&mut self) {
        if !self.tube.is_empty() {
            self.survey.tubes.push(std::mem::take(&mut self.tube));
        }
    }

    /// The first `length` bytes of the current name, as a survey name.
    fn intern_survey_name(&mut self, length: usize) -> Result<Arc<str>> {
        let bytes = &self.name[..length];
        if let Some(name) = self.survey_names.get(bytes) {
            return Ok(name.clone());
        }
        self.survey_name_bytes += length;
        if self.survey_name_bytes > MAX_SURVEY_NAME_BYTES {
            return Err(Error::Survey(format!(
                "its survey names exceed {MAX_SURVEY_NAME_BYTES} bytes in total"
            )));
        }
        let name: Arc<str> = self.survey.normalise_name(&String::from_utf8_lossy(bytes)).into();
        self.survey_names.insert(bytes.to_vec(), name.clone());
        Ok(name)
    }

    /// Some programs name only the stations. An unnamed leg then belongs to a survey that has both of its ends.
    fn name_legs_after_stations(&mut self) {
        for leg in self.survey.legs.iter_mut().filter(|leg| leg.survey.is_empty()) {
            let [Some(from), Some(to)] = leg.ends.map(|end| self.station_surveys.get(&end)) else { continue };
            // A leg between two surveys belongs to the one that it leads to.
            leg.survey = to.iter().find(|name| from.contains(name)).unwrap_or(&to[0]).clone();
        }
    }

    fn hash_name(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::new().hash_one(&self.name)
    }

    fn read_name_delta(&mut self) -> Result<()> {
        let (removed_count, added_count) = match self.read_byte()? {
            0 => (self.read_length()?, self.read_length()?),
            nibbles => (usize::from(nibbles >> 4), usize::from(nibbles & 15)),
        };
        self.shorten_name(removed_count)?;
        self.append_to_name(added_count)
    }

    fn read_name_suffix(&mut self) -> Result<()> {
        let added_count = match self.read_byte()? {
            0xfe => 254 + usize::from(u16::from_le_bytes(self.read_array()?)),
            0xff => u32::from_le_bytes(self.read_array()?) as usize,
            length => length.into(),
        };
        self.append_to_name(added_count)
    }

    fn shorten_name(&mut self, removed_count: usize) -> Result<()> {
        let new_length = self.name.len().checked_sub(removed_count);
        self.name.truncate(
            new_length
                .ok_or_else(|| self.create_corruption_error("a trim is longer than the station name"))?,
        );
        Ok(())
    }

    fn append_to_name(&mut self, added_count: usize) -> Result<()> {
        if added_count > MAX_NAME_BYTES - self.name.len() {
            return Err(self
                .create_corruption_error(&format!("a station name is longer than {MAX_NAME_BYTES} bytes")));
        }
        let suffix = self.read_bytes(added_count)?;
        self.name.extend(suffix);
        Ok(())
    }

    fn read_length(&mut self) -> Result<usize> {
        Ok(match self.read_byte()? {
            0xff => u32::from_le_bytes(self.read_array()?) as usize,
            length => length.into(),
        })
    }

    fn read_coordinates(&mut self) -> Result<SurveyCoordinates> {
        Ok([self.read_array()?, self.read_array()?, self.read_array()?].map(i32::from_le_bytes).into())
    }

    fn read_line(&mut self) -> Result<&'a [u8]> {
        let length = self.remaining.iter().position(|&byte| byte == b'\n').unwrap_or(self.remaining.len());
        Ok(&self.read_bytes(length + 1)?[..length])
    }

    fn read_byte(&mut self) -> Result<u8> {
        Ok(self.read_bytes(1)?[0])
    }

    fn read_array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let bytes = self.read_bytes(N)?;
        Ok(std::array::from_fn(|index| bytes[index]))
    }

    fn read_bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        self.remaining
            .split_off(..count)
            .ok_or_else(|| Error::Survey(format!("it is truncated after {} bytes", self.file_length)))
    }

    fn create_unknown_item_error(&self, code: u8) -> Error {
        self.create_corruption_error(&format!("v{} has no item {code:#04x}", self.version))
    }

    fn create_corruption_error(&self, reason: &str) -> Error {
        Error::Survey(format!(
            "it is damaged near byte {}: {reason}",
            self.file_length - self.remaining.len()
        ))
    }
}
