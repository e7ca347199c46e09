//! The GLB container: top-level JSON arrays, the binary chunk and the header.
//!
//! The binary chunk is never held in memory. It is encoded in parallel, a batch at a time, while the file is written.

use std::{io::Write, ops::Range};

use bytemuck::Pod;
use glam::{DVec3, Vec3};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::{Error, Result, formats::GENERATOR};

pub(super) const UNSIGNED_BYTE: u32 = 5121;
const UNSIGNED_SHORT: u32 = 5123;
pub(super) const UNSIGNED_INT: u32 = 5125;
pub(super) const FLOAT: u32 = 5126;
/// The maximum vertex count for 16-bit indices. Index 65535 is reserved for primitive restart.
pub(super) const MAX_U16_VERTEX_COUNT: usize = u16::MAX as usize;
const LINEAR: u32 = 9729;
const LINEAR_MIPMAP_LINEAR: u32 = 9987;
const CLAMP_TO_EDGE: u32 = 33071;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;
/// The 12-byte file header and two 8-byte chunk headers.
const HEADER_BYTE_COUNT: usize = 28;
/// The maximum number of elements in a block, which one task encodes.
const BLOCK_LENGTH: usize = 4096;
/// The number of blocks that are encoded while the previous ones are written.
const BATCH_LENGTH: usize = 128;

/// Returns the minimum and maximum corners of the bounding box of `points`.
pub(super) fn compute_bounds(points: impl Iterator<Item = Vec3>) -> [Vec3; 2] {
    points.fold([Vec3::MAX, Vec3::MIN], |[min, max], point| [min.min(point), max.max(point)])
}

/// A glTF buffer view, with its contents.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct BufferView<'a> {
    buffer: usize,
    byte_offset: usize,
    byte_length: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<u32>,
    #[serde(skip)]
    element_count: usize,
    /// Returns the bytes of a range of elements.
    #[serde(skip)]
    encode: Box<dyn Fn(Range<usize>) -> Vec<u8> + Send + Sync + 'a>,
}

impl<'a> BufferView<'a> {
    fn from_fn<T: Pod>(element_count: usize, get_element: impl Fn(usize) -> T + Send + Sync + 'a) -> Self {
        let encode = move |range: Range<usize>| {
            bytemuck::cast_slice(&range.map(&get_element).collect::<Vec<T>>()).to_vec()
        };
        let byte_length = element_count * size_of::<T>();
        Self { buffer: 0, byte_offset: 0, byte_length, target: None, element_count, encode: Box::new(encode) }
    }

    /// The block that starts at element `first_index`. The last one is padded to a multiple of 4 bytes.
    fn encode_block(&self, first_index: usize) -> Vec<u8> {
        let mut bytes = (self.encode)(first_index..self.element_count.min(first_index + BLOCK_LENGTH));
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        bytes
    }
}

/// A glTF accessor.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Accessor {
    buffer_view: usize,
    component_type: u32,
    #[serde(rename = "type")]
    element_type: &'static str,
    count: usize,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub normalized: bool,
    /// An `f64` prints the exact value of an `f32`, which validators compare with the data.
    #[serde(skip_serializing_if = "Option::is_none")]
    min: Option<DVec3>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max: Option<DVec3>,
}

/// Element data and the accessor that describes it.
pub(super) struct AccessorData<'a> {
    view: BufferView<'a>,
    pub accessor: Accessor,
}

impl<'a> AccessorData<'a> {
    /// `element_type` is the accessor's `type`, such as `VEC3`.
    pub fn new<T: Pod + Send + Sync>(items: Vec<T>, component_type: u32, element_type: &'static str) -> Self {
        Self::from_fn(items.len(), move |index| items[index], component_type, element_type)
    }

    /// An accessor of `count` elements, which are computed when the file is written.
    pub fn from_fn<T: Pod>(
        count: usize,
        get_element: impl Fn(usize) -> T + Send + Sync + 'a,
        component_type: u32,
        element_type: &'static str,
    ) -> Self {
        let accessor = Accessor { component_type, element_type, count, ..Accessor::default() };
        Self { view: BufferView::from_fn(count, get_element), accessor }
    }

    /// An index buffer for `vertex_count` vertices, of the smallest type that every engine reads.
    pub fn from_indices(indices: &'a [u32], vertex_count: usize) -> Self {
        if vertex_count <= MAX_U16_VERTEX_COUNT {
            Self::from_fn(indices.len(), |index| indices[index] as u16, UNSIGNED_SHORT, "SCALAR")
        } else {
            Self::from_fn(indices.len(), |index| indices[index], UNSIGNED_INT, "SCALAR")
        }
    }

    /// A `POSITION` attribute, with the bounds that glTF requires.
    pub fn from_positions(count: usize, get_position: impl Fn(usize) -> Vec3 + Send + Sync + 'a) -> Self {
        let [min, max] = compute_bounds((0..count).map(&get_position));
        let mut data = Self::from_fn(count, get_position, FLOAT, "VEC3");
        (data.accessor.min, data.accessor.max) = (Some(min.as_dvec3()), Some(max.as_dvec3()));
        data
    }
}

/// A GLB file under construction.
#[derive(Default, Serialize)]
pub(super) struct GlbDocument<'a> {
    /// The top-level properties, except for the two longest arrays.
    #[serde(flatten)]
    properties: Map<String, Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    accessors: Vec<Accessor>,
    #[serde(rename = "bufferViews", skip_serializing_if = "Vec::is_empty")]
    views: Vec<BufferView<'a>>,
    #[serde(skip)]
    byte_length: usize,
    #[serde(skip)]
    other_scenes: Vec<Value>,
}

impl<'a> GlbDocument<'a> {
    /// Appends `item` to the top-level array `array_name`, such as `nodes`, and returns its index.
    pub fn push(&mut self, array_name: &str, item: Value) -> usize {
        let items = self.properties.entry(array_name).or_insert_with(|| json!([])).as_array_mut();
        items.map_or(0, |items| {
            items.push(item);
            items.len() - 1
        })
    }

    /// Returns the index of the item called `name`, inserting the result of `create` if there is none.
    pub fn get_or_insert_named(
        &mut self,
        array_name: &str,
        name: &str,
        create: impl FnOnce(&mut Self) -> Value,
    ) -> usize {
        let items = self.properties.get(array_name).and_then(Value::as_array);
        items.and_then(|items| items.iter().position(|item| item["name"] == name)).unwrap_or_else(|| {
            let mut item = create(self);
            item["name"] = name.into();
            self.push(array_name, item)
        })
    }

    /// Adds a node called `name` unless `children` is empty, and returns its index.
    pub fn add_parent(&mut self, name: &str, children: &[usize]) -> Option<usize> {
        (!children.is_empty()).then(|| self.push("nodes", json!({ "name": name, "children": children })))
    }

    /// Adds a vertex attribute or an index buffer, and returns the accessor index.
    pub fn add_accessor(&mut self, AccessorData { view, mut accessor }: AccessorData<'a>) -> usize {
        let target = if accessor.element_type == "SCALAR" { ELEMENT_ARRAY_BUFFER } else { ARRAY_BUFFER };
        accessor.buffer_view = self.add_buffer_view(BufferView { target: Some(target), ..view });
        self.accessors.push(accessor);
        self.accessors.len() - 1
    }

    /// Returns the index of the texture called `name`, inserting the PNG or JPEG `file` if there is none.
    pub fn get_or_insert_texture(&mut self, name: &str, file: &'a [u8], repeats: bool) -> usize {
        self.get_or_insert_named("textures", name, |document| {
            let mut sampler = json!({ "magFilter": LINEAR, "minFilter": LINEAR_MIPMAP_LINEAR });
            if !repeats {
                (sampler["wrapS"], sampler["wrapT"]) = (CLAMP_TO_EDGE.into(), CLAMP_TO_EDGE.into());
            }
            let sampler =
                document
                    .get_or_insert_named("samplers", if repeats { "tiling" } else { "atlas" }, |_| sampler);
            let view = document.add_buffer_view(BufferView::from_fn(file.len(), |index| file[index]));
            let mime_type = image::guess_format(file).map(|format| format.to_mime_type()).ok();
            let image =
                document.push("images", json!({ "name": name, "mimeType": mime_type, "bufferView": view }));
            json!({ "sampler": sampler, "source": image })
        })
    }

    /// Adds a scene other than the default one.
    pub fn add_scene(&mut self, name: &str, roots: &[usize]) {
        self.other_scenes.push(json!({ "name": name, "nodes": roots }));
    }

    pub fn get_node_name(&self, index: usize) -> &str {
        self.properties["nodes"][index]["name"].as_str().unwrap_or_default()
    }

    fn add_buffer_view(&mut self, view: BufferView<'a>) -> usize {
        let byte_offset = self.byte_length;
        self.byte_length += view.byte_length.next_multiple_of(4);
        self.views.push(BufferView { byte_offset, ..view });
        self.views.len() - 1
    }

    /// Writes the file with a default scene of `roots`. `recipe_text` is embedded in the asset's extras.
    pub fn write(mut self, recipe_text: &str, roots: &[usize], out: &mut dyn Write) -> Result<()> {
        let extras = json!({ "speleo": { "version": env!("CARGO_PKG_VERSION"), "recipe": recipe_text } });
        let asset = json!({ "version": "2.0", "generator": GENERATOR, "extras": extras });
        self.push("buffers", json!({ "byteLength": self.byte_length }));
        let scene = self.push("scenes", json!({ "nodes": roots }));
        for other_scene in std::mem::take(&mut self.other_scenes) {
            self.push("scenes", other_scene);
        }
        self.properties.shift_insert(0, "asset".into(), asset);
        self.properties.shift_insert(1, "scene".into(), scene.into());
        let mut json_chunk = serde_json::to_vec(&self).map_err(std::io::Error::from)?;
        json_chunk.resize(json_chunk.len().next_multiple_of(4), b' ');
        let file_length =
            u32::try_from(HEADER_BYTE_COUNT + json_chunk.len() + self.byte_length).map_err(|_| {
                Error::TooLarge(
                    "a GLB file holds at most 4 GiB; set `export.triangles`, or raise `voxel_size`".into(),
                )
            })?;
        out.write_all(&[*b"glTF", 2u32.to_le_bytes(), file_length.to_le_bytes()].concat())?;
        out.write_all(&[(json_chunk.len() as u32).to_le_bytes(), *b"JSON"].concat())?;
        out.write_all(&json_chunk)?;
        out.write_all(&[(self.byte_length as u32).to_le_bytes(), *b"BIN\0"].concat())?;
        Ok(write_views(&self.views, out)?)
    }
}

fn write_views(views: &[BufferView<'_>], out: &mut dyn Write) -> std::io::Result<()> {
    let blocks: Vec<(&BufferView<'_>, usize)> = views
        .iter()
        .flat_map(|view| {
            (0..view.element_count).step_by(BLOCK_LENGTH).map(move |first_index| (view, first_index))
        })
        .collect();
    let mut encoded: Vec<Vec<u8>> = Vec::new();
    for batch in blocks.chunks(BATCH_LENGTH).chain([&blocks[..0]]) {
        let previous = std::mem::take(&mut encoded);
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                let blocks = batch.par_iter().with_max_len(1);
                encoded = blocks.map(|&(view, first_index)| view.encode_block(first_index)).collect();
            });
            previous.into_iter().try_for_each(|bytes| out.write_all(&bytes))
        })?;
    }
    Ok(())
}
