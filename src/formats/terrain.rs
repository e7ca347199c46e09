//! The files that an engine's terrain needs: the hole mask, a generated heightmap, and their placement.

use std::io::Cursor;

use glam::{Vec2, Vec3};
use image::{DynamicImage, ImageBuffer, ImageFormat};
use serde::Serialize;

use super::{collision::check_collisions, format::Format, output::Output};
use crate::{
    Cave, Error, Result,
    recipe::list_input_files,
    terrain::{Collar, Ground},
};

/// The `terrain` object of the level JSON.
#[derive(Serialize)]
pub(super) struct TerrainJson<'a> {
    resolution: [u32; 2],
    size: Vec2,
    height_range: [f32; 2],
    offset: Vec3,
    collars: &'a [Collar],
}

impl<'a> TerrainJson<'a> {
    pub fn new(ground: &'a Ground) -> Self {
        let heightmap = ground.heightmap();
        Self {
            resolution: heightmap.resolution(),
            size: heightmap.size(),
            height_range: heightmap.height_range(),
            offset: heightmap.offset(),
            collars: ground.collars(),
        }
    }
}

/// The files that go beside `output` with their contents. There are none unless it is a mesh of a cave with terrain.
pub(super) fn encode_terrain_files(cave: &Cave, output: &Output) -> Result<Vec<(Output, Vec<u8>)>> {
    let is_mesh = matches!(output.format(), Format::Glb | Format::Obj | Format::Ply | Format::Stl);
    let Some(ground) = cave.plan().ground().filter(|_| is_mesh) else { return Ok(Vec::new()) };
    let create_output =
        |extension: &str, format| Output::from_path(output.path().with_extension(extension), format);
    let mut files =
        vec![(create_output("holes.png", Format::Png), encode_png(ground.build_hole_mask().into())?)];
    if cave.recipe().terrain.generate {
        let (samples, [width, height]) = (ground.heightmap().samples(), ground.heightmap().resolution());
        let image =
            ImageBuffer::from_fn(width, height, |x, y| image::Luma([samples[(y * width + x) as usize]]));
        let raw = samples.iter().flat_map(|sample| sample.to_le_bytes()).collect();
        files.push((create_output("heightmap.png", Format::Png), encode_png(image.into())?));
        files.push((create_output("heightmap.raw", Format::Text), raw));
    }
    check_collisions(files.iter().map(|(output, _)| output), &list_input_files(cave.recipe()))?;
    Ok(files)
}

fn encode_png(image: DynamicImage) -> Result<Vec<u8>> {
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, ImageFormat::Png).map_err(Error::internal)?;
    Ok(bytes.into_inner())
}
