//! Parsers for option values. Each error states the expected format.

use std::{ops::Range, str::FromStr};

use clap::ValueEnum;
use speleo::{
    glam::Vec3,
    render::{Axis, check_picture},
};

/// Half the side of the largest box, in metres.
const MAX_SLICE_OFFSET: f32 = 512.0;
const MAX_EXPOSURE_STOPS: f32 = 4.0;

/// Parses exactly `N` values separated by `separator`.
fn parse_array<T: FromStr, const N: usize>(text: &str, separator: &str) -> Option<[T; N]> {
    let values: Option<Vec<T>> = text.split(separator).map(|value| value.trim().parse().ok()).collect();
    values?.try_into().ok()
}

/// Parses `WxH`, in pixels.
pub fn parse_image_size(text: &str) -> Result<[u32; 2], String> {
    let size =
        parse_array(&text.to_lowercase(), "x").ok_or("it must be a width and a height, such as 1280x720")?;
    check_picture(size, 1).map(|()| size).map_err(|error| error.to_string())
}

/// Parses `X,Y,Z`.
pub fn parse_point(text: &str) -> Result<Vec3, &'static str> {
    parse_array(text, ",").map(Vec3::from_array).ok_or("it must be three numbers, such as 4,-2.5,10")
}

/// Parses `X,Y,WIDTH,HEIGHT`.
pub fn parse_rectangle(text: &str) -> Result<[i32; 4], &'static str> {
    parse_array(text, ",").ok_or("it must be four integers, such as 100,200,64,64")
}

/// Parses `A..B`, a non-empty half-open range.
pub fn parse_seed_range(text: &str) -> Result<Range<u32>, &'static str> {
    let range = parse_array(text, "..").map(|[start, end]| start..end);
    range.filter(|range| !range.is_empty()).ok_or("it must be two seeds, the smaller first, such as 1..10")
}

/// Parses `AXIS=METRES`.
pub fn parse_slice_plane(text: &str) -> Result<(Axis, f32), String> {
    if let Some((axis, offset)) = text.split_once('=')
        && let Ok(axis) = Axis::from_str(axis.trim(), true)
        && let Ok(offset) = offset.trim().parse::<f32>()
        && offset.abs() <= MAX_SLICE_OFFSET
    {
        return Ok((axis, offset));
    }
    Err(format!(
        "it must be x, y or z, and metres from -{MAX_SLICE_OFFSET} to {MAX_SLICE_OFFSET}, such as y=-2.5"
    ))
}

/// Parses an exposure compensation, in stops.
pub fn parse_exposure(text: &str) -> Result<f32, String> {
    let stops = text.parse().ok().filter(|stops: &f32| stops.abs() <= MAX_EXPOSURE_STOPS);
    stops.ok_or_else(|| format!("it must be a number from -{MAX_EXPOSURE_STOPS} to {MAX_EXPOSURE_STOPS}"))
}
