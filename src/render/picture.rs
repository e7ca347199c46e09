//! CPU-side images: size limits, contact sheets, readback and PNG encoding.

use std::io::Write;

use image::{ImageEncoder, Rgba, RgbaImage, codecs::png::PngEncoder};

use crate::{Error, Result, gpu::Gpu};

/// The maximum width or height of a picture, in pixels.
pub const MAX_SIDE: u32 = 4096;
/// The maximum number of samples per pixel.
pub const MAX_SAMPLES: u32 = 64;
/// The maximum number of pictures on a [`Sheet`].
pub const MAX_TILES: usize = 64;
/// The minimum width or height of a picture, in pixels.
pub const MIN_SIDE: u32 = 16;
/// The maximum pixel count of a sheet.
const MAX_SHEET_PIXELS: u64 = 1 << 27;
/// Pixels between the pictures on a sheet.
const GUTTER: u32 = 4;
const BACKGROUND_COLOR: Rgba<u8> = Rgba([16, 16, 18, 255]);

/// Validates `size` and `samples`. Call it before generating, to fail early.
pub fn check_picture(size @ [width, height]: [u32; 2], samples: u32) -> Result<()> {
    if !size.iter().all(|side| (MIN_SIDE..=MAX_SIDE).contains(side)) {
        return Err(Error::invalid_value(
            "size",
            format!("{width}x{height}"),
            format!("{MIN_SIDE} to {MAX_SIDE} pixels each way"),
        ));
    }
    if !(1..=MAX_SAMPLES).contains(&samples) {
        return Err(Error::invalid_value("samples", samples, format!("an integer from 1 to {MAX_SAMPLES}")));
    }
    Ok(())
}

/// A contact sheet: a grid of equally sized pictures.
#[derive(Clone, Debug)]
pub struct Sheet {
    image: RgbaImage,
    tile_size: [u32; 2],
    column_count: u32,
    filled_count: u32,
}

impl Sheet {
    /// Creates an empty, roughly square grid for `tile_count` pictures of `tile_size` pixels.
    pub fn new(tile_count: usize, tile_size: [u32; 2]) -> Result<Self> {
        check_picture(tile_size, 1)?;
        if !(1..=MAX_TILES).contains(&tile_count) {
            return Err(Error::invalid_value(
                "sheet",
                format!("{tile_count} pictures"),
                format!("1 to {MAX_TILES} pictures"),
            ));
        }
        let column_count = (tile_count as f32).sqrt().ceil() as u32;
        let row_count = (tile_count as u32).div_ceil(column_count);
        let width = column_count * (tile_size[0] + GUTTER) - GUTTER;
        let height = row_count * (tile_size[1] + GUTTER) - GUTTER;
        if u64::from(width) * u64::from(height) > MAX_SHEET_PIXELS {
            return Err(Error::TooLarge(format!(
                "this sheet is {width}x{height}, and the limit is {MAX_SHEET_PIXELS} pixels; \
                 use a smaller `size` or fewer pictures"
            )));
        }
        Ok(Self {
            image: RgbaImage::from_pixel(width, height, BACKGROUND_COLOR),
            tile_size,
            column_count,
            filled_count: 0,
        })
    }

    /// Copies `picture` into the next cell, in row-major order.
    pub fn add(&mut self, picture: &RgbaImage) {
        let left = i64::from(self.filled_count % self.column_count) * i64::from(self.tile_size[0] + GUTTER);
        let top = i64::from(self.filled_count / self.column_count) * i64::from(self.tile_size[1] + GUTTER);
        image::imageops::replace(&mut self.image, picture, left, top);
        self.filled_count += 1;
    }

    /// The sheet's current image.
    pub fn image(&self) -> &RgbaImage {
        &self.image
    }
}

/// Writes a picture as a PNG.
pub fn write_png(picture: &RgbaImage, out: &mut dyn Write) -> Result<()> {
    let result = PngEncoder::new(out).write_image(
        picture,
        picture.width(),
        picture.height(),
        image::ExtendedColorType::Rgba8,
    );
    Ok(result.map_err(std::io::Error::other)?)
}

/// Reads back a texture with four bytes per pixel. Blocks until the device is done.
pub(crate) fn read_picture(gpu: &Gpu, texture: &wgpu::Texture) -> Result<RgbaImage> {
    let stride = (4 * texture.width()).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let pixels: Vec<[u8; 4]> = gpu.download(
        u64::from(stride) * u64::from(texture.height()),
        |encoder, buffer| {
            let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride), ..Default::default() };
            encoder.copy_texture_to_buffer(
                texture.as_image_copy(),
                wgpu::TexelCopyBufferInfo { buffer, layout },
                texture.size(),
            );
        },
        bytemuck::pod_collect_to_vec,
    )?;
    Ok(RgbaImage::from_fn(texture.width(), texture.height(), |x, y| {
        Rgba(pixels[(y * stride / 4 + x) as usize])
    }))
}
