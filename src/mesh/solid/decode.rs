//! Decodes the triangles of a GLB or an OBJ file. Only positions are read.

use std::path::Path;

use glam::{Mat4, Vec3};
use gltf::{
    Accessor, Document, Glb, Primitive, Semantic,
    accessor::{DataType, Dimensions},
    buffer::Source,
    mesh::Mode,
};

use super::{polygon::triangulate_polygon, triangle_set::Corners};
use crate::{
    Error, Result,
    recipe::{MAX_STAMP_FILE_BYTES, MAX_STAMP_TRIANGLES},
};

/// The maximum number of corners of an OBJ face.
const MAX_FACE_CORNERS: usize = 1024;
/// The maximum number of primitives in a GLB's scene, and of vertices in them. Each instance counts.
const MAX_GLB_ELEMENTS: usize = 64 * MAX_STAMP_TRIANGLES;
const GLB_HEADER_BYTES: u32 = 12;
/// The glTF extensions that change how positions or indices are stored.
const GEOMETRY_EXTENSIONS: [&str; 4] = [
    "KHR_draco_mesh_compression",
    "EXT_meshopt_compression",
    "KHR_meshopt_compression",
    "KHR_mesh_quantization",
];

/// The triangles of the file at `path`, whose contents are `bytes`. The extension of `path` selects the format.
pub(crate) fn decode_triangles(path: &Path, bytes: &[u8]) -> Result<Vec<Corners>> {
    if bytes.len() as u64 > MAX_STAMP_FILE_BYTES {
        return Err(Error::TooLarge(format!("a stamp's file has at most {MAX_STAMP_FILE_BYTES} bytes")));
    }
    let triangles = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("glb") => decode_glb(bytes)?,
        Some("obj") => decode_obj(bytes)?,
        _ => return Err(Error::Stamp("its extension must be .glb or .obj".into())),
    };
    match triangles.as_flattened().iter().find(|corner| !corner.is_finite()) {
        Some(corner) => Err(Error::Stamp(format!("the vertex {corner} is not finite"))),
        None => Ok(triangles),
    }
}

fn check_triangle_count(triangle_count: usize) -> Result<()> {
    if triangle_count > MAX_STAMP_TRIANGLES {
        return Err(Error::TooLarge(format!(
            "a stamp's file has at most {MAX_STAMP_TRIANGLES} triangles, and this has at least {triangle_count}; \
             decimate it, since the cave keeps no detail smaller than `voxel_size`"
        )));
    }
    Ok(())
}

fn decode_obj(bytes: &[u8]) -> Result<Vec<Corners>> {
    // Only vertices and faces are passed on, so names may have any encoding, and a material library may be missing.
    let (mut text, mut triangle_count) = (String::new(), 0);
    let source = String::from_utf8_lossy(bytes).replace("\\\r\n", " ").replace("\\\n", " ");
    for line in source.trim_start_matches('\u{feff}').split(['\n', '\r']) {
        let mut words = line.split('#').next().unwrap_or_default().split_whitespace();
        let (keyword, max_word_count) = match words.next() {
            Some("v") => ("v", 3),
            Some("f") => {
                let corner_count = words.clone().count();
                if corner_count > MAX_FACE_CORNERS {
                    return Err(Error::TooLarge(format!(
                        "a face has at most {MAX_FACE_CORNERS} corners, and one has {corner_count}; triangulate it"
                    )));
                }
                triangle_count += corner_count.saturating_sub(2);
                check_triangle_count(triangle_count)?;
                ("f", if corner_count < 3 { continue } else { corner_count })
            }
            _ => continue,
        };
        text += keyword;
        for word in words.take(max_word_count) {
            text.extend([" ", word.split('/').next().unwrap_or_default()]);
        }
        text.push('\n');
    }
    let options = tobj::LoadOptions::default();
    let (models, _) = tobj::load_obj_buf(&mut text.as_bytes(), &options, |_| Ok(Default::default()))
        .map_err(|cause| Error::Stamp(format!("it is not a valid OBJ file ({cause})")))?;
    let mut triangles = Vec::with_capacity(triangle_count);
    for mesh in models.iter().map(|model| &model.mesh) {
        let (positions, _) = mesh.positions.as_chunks::<3>();
        let mut corners = mesh.indices.iter().map(|&index| Vec3::from(positions[index as usize]));
        // A mesh of triangles alone has no arities.
        let mut arities = mesh.face_arities.iter().map(|&arity| arity as usize);
        while corners.len() > 0 {
            let polygon: Vec<Vec3> = corners.by_ref().take(arities.next().unwrap_or(3)).collect();
            triangulate_polygon(polygon, &mut triangles);
        }
    }
    Ok(triangles)
}

fn create_glb_error(cause: impl std::fmt::Display) -> Error {
    Error::Stamp(format!("it is not a valid GLB file ({cause})"))
}

fn decode_glb(bytes: &[u8]) -> Result<Vec<Corners>> {
    // `Glb::from_slice` panics on a declared length that is less than the header's.
    let declared_length = bytes.as_chunks().0.get(2).map_or(0, |&word| u32::from_le_bytes(word));
    if !bytes.starts_with(b"glTF") || declared_length < GLB_HEADER_BYTES {
        return Err(create_glb_error("it has no GLB header"));
    }
    let glb = Glb::from_slice(bytes).map_err(create_glb_error)?;
    let document = parse_document(&glb.json)?;
    let binary = glb.bin.as_deref().unwrap_or_default();
    let mut triangles = Vec::new();
    for (primitive, transform) in list_primitives(&document, binary.len())? {
        let reader = primitive.reader(|buffer| matches!(buffer.source(), Source::Bin).then_some(binary));
        let create_data_error = || create_glb_error("a mesh's data is not in its binary chunk");
        let positions: Vec<Vec3> = (reader.read_positions().ok_or_else(create_data_error)?)
            .map(|position| transform.transform_point3(position.into()))
            .collect();
        let corners: Vec<Vec3> = match primitive.indices() {
            Some(_) => (reader.read_indices().ok_or_else(create_data_error)?.into_u32())
                .map(|index| positions.get(index as usize).copied())
                .collect::<Option<_>>()
                .ok_or_else(|| create_glb_error("an index is past the last vertex"))?,
            None => positions,
        };
        let is_mirrored = transform.determinant() < 0.0;
        triangles.extend((0..count_triangles(primitive.mode(), corners.len())).map(|index| {
            let [a, b, c] = match primitive.mode() {
                Mode::TriangleStrip => [index, index + 1 + index % 2, index + 2 - index % 2],
                Mode::TriangleFan => [0, index + 1, index + 2],
                _ => [3 * index, 3 * index + 1, 3 * index + 2],
            };
            (if is_mirrored { [a, c, b] } else { [a, b, c] }).map(|corner| corners[corner])
        }));
    }
    Ok(triangles)
}

fn parse_document(json: &[u8]) -> Result<Document> {
    let mut root = gltf::json::Root::from_slice(json).map_err(create_glb_error)?;
    // Any other required extension concerns materials, textures or lights.
    if let Some(name) =
        root.extensions_required.drain(..).find(|name| GEOMETRY_EXTENSIONS.contains(&name.as_str()))
    {
        return Err(Error::Stamp(format!(
            "it needs the extension {name}; export it without mesh compression"
        )));
    }
    // The library's validation panics on such an index.
    let mut attributes = root
        .meshes
        .iter()
        .flat_map(|mesh| &mesh.primitives)
        .flat_map(|primitive| primitive.attributes.values());
    if attributes.any(|accessor| accessor.value() >= root.accessors.len()) {
        return Err(create_glb_error("an attribute's accessor does not exist"));
    }
    Document::from_json(root).map_err(create_glb_error)
}

/// The primitives of the default scene that have triangles, each with its world transform. Their sizes are checked.
fn list_primitives(document: &Document, binary_length: usize) -> Result<Vec<(Primitive<'_>, Mat4)>> {
    let scene = document.default_scene().or_else(|| document.scenes().next());
    let mut stack: Vec<_> =
        scene.iter().flat_map(gltf::Scene::nodes).map(|node| (node, Mat4::IDENTITY)).collect();
    let mut is_visited = vec![false; document.nodes().len()];
    let mut primitives = Vec::new();
    let (mut triangle_count, mut element_count) = (0, 0);
    while let Some((node, parent_transform)) = stack.pop() {
        if std::mem::replace(&mut is_visited[node.index()], true) {
            return Err(create_glb_error(format!("node {} has several parents", node.index())));
        }
        let transform = parent_transform * Mat4::from_cols_array_2d(&node.transform().matrix());
        stack.extend(node.children().map(|child| (child, transform)));
        for primitive in node.mesh().into_iter().flat_map(|mesh| mesh.primitives()) {
            let vertex_count = (primitive.get(&Semantic::Positions)).map_or(Ok(0), |accessor| {
                check_accessor(&accessor, Dimensions::Vec3, &[DataType::F32], binary_length)
            })?;
            let index_types = [DataType::U8, DataType::U16, DataType::U32];
            let corner_count = (primitive.indices()).map_or(Ok(vertex_count), |accessor| {
                check_accessor(&accessor, Dimensions::Scalar, &index_types, binary_length)
            })?;
            let added_count = count_triangles(primitive.mode(), corner_count);
            triangle_count += added_count;
            check_triangle_count(triangle_count)?;
            element_count += 1 + vertex_count;
            if element_count > MAX_GLB_ELEMENTS {
                return Err(Error::TooLarge(format!(
                    "a stamp's file has at most {MAX_GLB_ELEMENTS} vertices"
                )));
            }
            primitives.extend((added_count > 0 && vertex_count > 0).then_some((primitive, transform)));
        }
    }
    Ok(primitives)
}

/// Checks what the library's reader assumes of `accessor`, and returns its element count.
fn check_accessor(
    accessor: &Accessor<'_>,
    dimensions: Dimensions,
    data_types: &[DataType],
    binary_length: usize,
) -> Result<usize> {
    let is_in_chunk = accessor.view().is_some_and(|view| {
        [view.offset(), view.length(), accessor.offset(), accessor.count()]
            .iter()
            .all(|&size| size <= binary_length)
            && view.stride().is_none_or(|stride| stride >= accessor.size())
    });
    let has_type = accessor.dimensions() == dimensions && data_types.contains(&accessor.data_type());
    if !is_in_chunk || !has_type || accessor.sparse().is_some() {
        let index = accessor.index();
        return Err(create_glb_error(format!(
            "accessor {index} must be a dense array of {dimensions:?} {data_types:?} in the binary chunk"
        )));
    }
    Ok(accessor.count())
}

fn count_triangles(mode: Mode, corner_count: usize) -> usize {
    match mode {
        Mode::Triangles => corner_count / 3,
        Mode::TriangleStrip | Mode::TriangleFan => corner_count.saturating_sub(2),
        _ => 0,
    }
}
