//! Reads `terrain.heightmap`: a 16-bit PNG or a raw file.

use std::io::{self, Cursor};

use glam::{UVec2, Vec2};
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, codecs::png::PngDecoder};

use super::heightmap::Heightmap;
use crate::{
    Error, Result,
    recipe::{InputFiles, Terrain},
};

/// The maximum number of samples along each side of a heightmap.
pub const MAX_HEIGHTMAP_SIDE: u32 = 8193;
/// The maximum size of a heightmap file, in bytes.
pub const MAX_HEIGHTMAP_BYTES: u64 = 160 << 20;

/// The heightmap that `terrain` names, if it names one.
pub(crate) fn load_heightmap(terrain: &Terrain, files: &InputFiles) -> Result<Option<Heightmap>> {
    let path = &terrain.heightmap;
    if path.as_os_str().is_empty() {
        return Ok(None);
    }
    if terrain.generate {
        return Err(Error::invalid_value(
            "terrain.generate",
            true,
            "false if `terrain.heightmap` names a file",
        ));
    }
    let size = get_size(terrain)?;
    let height_range = match terrain.height_range[..] {
        [low, high] if low < high => [low, high],
        _ => {
            let value = format!("{:?}", terrain.height_range);
            return Err(Error::invalid_value("terrain.height_range", value, "two heights, the lower first"));
        }
    };
    let read_samples = || {
        let bytes = files.read(path, MAX_HEIGHTMAP_BYTES)?;
        if bytes.len() as u64 > MAX_HEIGHTMAP_BYTES {
            return Err(create_data_error(format!("a heightmap has at most {MAX_HEIGHTMAP_BYTES} bytes")));
        }
        let is_png = image::guess_format(&bytes).ok() == Some(ImageFormat::Png);
        if is_png || ImageFormat::from_path(path).is_ok() {
            decode_png(&bytes)
        } else {
            decode_raw(&bytes, terrain.raw_width)
        }
    };
    let (samples, resolution) =
        read_samples().map_err(|error| files.locate_error("terrain.heightmap", path, error.into()))?;
    Ok(Some(Heightmap { samples, resolution, size, height_range, offset: terrain.offset.into() }))
}

/// `terrain.size`, which must have two elements.
pub(super) fn get_size(terrain: &Terrain) -> Result<Vec2> {
    match terrain.size[..] {
        [x, z] => Ok(Vec2::new(x, z)),
        _ => Err(Error::invalid_value("terrain.size", format!("{:?}", terrain.size), "two lengths: [x, z]")),
    }
}

fn decode_png(bytes: &[u8]) -> io::Result<(Vec<u16>, UVec2)> {
    let convert_error = |error: ImageError| create_data_error(format!("not a valid PNG file: {error}"));
    let decoder = PngDecoder::new(Cursor::new(bytes)).map_err(convert_error)?;
    let resolution = UVec2::from(decoder.dimensions());
    check_resolution(resolution)?;
    if decoder.color_type().bytes_per_pixel() != 2 * decoder.color_type().channel_count() {
        return Err(create_data_error(
            "the PNG has at most 8 bits per sample, and a heightmap needs 16".into(),
        ));
    }
    Ok((DynamicImage::from_decoder(decoder).map_err(convert_error)?.into_luma16().into_raw(), resolution))
}

/// `raw_width` is the number of samples in a row, or 0 for a square.
fn decode_raw(bytes: &[u8], raw_width: u32) -> io::Result<(Vec<u16>, UVec2)> {
    let (samples, _) = bytes.as_chunks::<2>();
    let width = if raw_width == 0 { samples.len().isqrt() } else { raw_width as usize };
    let row_count = if raw_width == 0 { width } else { samples.len() / width };
    if 2 * width * row_count != bytes.len() {
        let byte_count = bytes.len();
        return Err(create_data_error(if raw_width == 0 {
            format!(
                "the raw heightmap has {byte_count} bytes, which is not a square of 16-bit samples: {width} × {width} \
                 samples take {} bytes. Set `terrain.raw_width` if it is not square",
                2 * width * width
            )
        } else {
            format!(
                "the raw heightmap has {byte_count} bytes, which is not a whole number of rows: with \
                 `terrain.raw_width` at {width}, a row of 16-bit samples takes {} bytes",
                2 * width
            )
        }));
    }
    let resolution = UVec2::new(width as u32, row_count as u32);
    check_resolution(resolution)?;
    Ok((samples.iter().map(|&sample| u16::from_le_bytes(sample)).collect(), resolution))
}

fn check_resolution(resolution: UVec2) -> io::Result<()> {
    if resolution.min_element() < 2 || resolution.max_element() > MAX_HEIGHTMAP_SIDE {
        return Err(create_data_error(format!(
            "the heightmap has {} × {} samples, and each side must have 2 to {MAX_HEIGHTMAP_SIDE}",
            resolution.x, resolution.y
        )));
    }
    Ok(())
}

fn create_data_error(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message)
}
