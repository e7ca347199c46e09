//! A stroke font of capitals, digits and some punctuation.

use glam::Vec2;

/// The horizontal advance per character, as a fraction of the glyph height.
pub(super) const ADVANCE: f32 = 0.8;

/// Polylines separated by `|`. Each point is two digits: x from 0 to 4, then y from 0 to 8.
fn get_glyph(character: char) -> &'static str {
    match character {
        '0' => "10 01 07 18 38 47 41 30 10",
        '1' => "06 28 20",
        '2' => "07 18 38 47 45 00 40",
        '3' => "07 18 38 47 45 24 43 41 30 10 01",
        '4' => "30 38 02 42",
        '5' => "48 08 05 35 44 41 30 10 01",
        '6' => "38 18 07 01 10 30 41 44 35 05",
        '7' => "08 48 10",
        '8' => "14 05 07 18 38 47 45 34 14 03 01 10 30 41 43 34",
        '9' => "10 30 41 47 38 18 07 04 13 43",
        '-' => "04 44",
        'm' => "00 05 35 44 40|25 20",
        'A' => "00 28 40|13 33",
        'B' => "00 08 38 47 45 34 04|34 43 41 30 00",
        'C' => "47 38 18 07 01 10 30 41",
        'D' => "00 08 28 46 42 20 00",
        'E' => "48 08 00 40|04 34",
        'F' => "48 08 00|04 34",
        'G' => "47 38 18 07 01 10 30 41 44 24",
        'H' => "00 08|40 48|04 44",
        'I' => "18 38|28 20|10 30",
        'J' => "48 41 30 10 01",
        'K' => "00 08|48 03|15 40",
        'L' => "08 00 40",
        'M' => "00 08 23 48 40",
        'N' => "00 08 40 48",
        'O' => "10 01 07 18 38 47 41 30 10",
        'P' => "00 08 38 47 45 34 04",
        'Q' => "10 01 07 18 38 47 41 30 10|22 40",
        'R' => "00 08 38 47 45 34 04|24 40",
        'S' => "47 38 18 07 05 14 34 43 41 30 10 01",
        'T' => "08 48|28 20",
        'U' => "08 01 10 30 41 48",
        'V' => "08 20 48",
        'W' => "08 10 25 30 48",
        'X' => "00 48|08 40",
        'Y' => "08 24 48|24 20",
        'Z' => "08 48 00 40",
        '_' => "00 40",
        '.' => "20 21",
        ',' => "21 10",
        '/' => "10 38",
        '\'' => "28 26",
        '(' => "38 26 22 30",
        ')' => "18 26 22 10",
        _ => "",
    }
}

/// `text` in the font's letters, from any script.
pub(super) fn transliterate(text: &str) -> String {
    deunicode::deunicode(text.trim()).to_ascii_uppercase()
}

/// The line segments of `text`, one unit tall, with the origin at the left of the baseline and y down.
pub(super) fn layout_text(text: &str) -> Vec<[Vec2; 2]> {
    let mut segments = Vec::new();
    for (index, character) in text.chars().enumerate() {
        for polyline in get_glyph(character).split('|') {
            let points: Vec<Vec2> = polyline
                .split(' ')
                .filter_map(|digits| digits.parse::<u8>().ok())
                .map(|code| {
                    Vec2::new(
                        f32::from(code / 10) / 8.0 + ADVANCE * index as f32,
                        f32::from(code % 10) / -8.0,
                    )
                })
                .collect();
            segments.extend(points.windows(2).map(|pair| [pair[0], pair[1]]));
        }
    }
    segments
}
