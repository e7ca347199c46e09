//! An image of baked texels, some of which are empty.

use glam::UVec2;
use image::RgbImage;

/// The channels of every map: sRGB colour, the tangent-space normal, occlusion and roughness.
pub(super) type Texel = [u8; 8];

#[derive(Clone, Debug)]
pub(super) struct TexelImage {
    pub size: UVec2,
    /// In row-major order.
    pub texels: Vec<Option<Texel>>,
}

impl TexelImage {
    pub fn new(size: UVec2) -> Self {
        Self { size, texels: vec![None; size.element_product() as usize] }
    }

    /// The next mipmap: each texel is the mean of those of its four that are not empty.
    pub fn downsample(&self) -> Self {
        let mut half = Self::new((self.size + 1) / 2);
        let (width, half_width) = (self.size.x as usize, half.size.x as usize);
        for (half_row, rows) in half.texels.chunks_mut(half_width).zip(self.texels.chunks(2 * width)) {
            let (upper, lower) = (&rows[..width], &rows[rows.len() - width..]);
            for (x, mean) in half_row.iter_mut().enumerate() {
                let right = (2 * x + 1).min(width - 1);
                let (mut sums, mut count) = ([0u16; 8], 0);
                for texel in [upper[2 * x], upper[right], lower[2 * x], lower[right]].iter().flatten() {
                    sums = std::array::from_fn(|channel| sums[channel] + u16::from(texel[channel]));
                    count += 1;
                }
                *mean = match count {
                    0 => None,
                    4 => Some(sums.map(|sum| ((sum + 2) / 4) as u8)),
                    _ => Some(sums.map(|sum| ((sum + count / 2) / count) as u8)),
                };
            }
        }
        half
    }

    /// Pull-push: an empty texel takes its value from the first mipmap that has one, so it changes no mipmap's mean.
    pub fn fill_empty_texels(&mut self) {
        if self.texels.len() > 1 {
            let mut half = self.downsample();
            half.fill_empty_texels();
            for (y, row) in self.texels.chunks_mut(self.size.x as usize).enumerate() {
                let half_row = &half.texels[y / 2 * half.size.x as usize..];
                row.iter_mut().enumerate().for_each(|(x, texel)| *texel = texel.or(half_row[x / 2]));
            }
        }
    }

    /// An image of the three values that `select` takes from each texel.
    pub fn to_rgb(&self, select: impl Fn(Texel) -> [u8; 3]) -> RgbImage {
        let pixels: Vec<[u8; 3]> =
            self.texels.iter().map(|texel| select(texel.unwrap_or_default())).collect();
        RgbImage::from_raw(self.size.x, self.size.y, pixels.into_flattened()).unwrap_or_default()
    }
}
