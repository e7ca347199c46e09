//! The formats that hold only a mesh: OBJ, PLY and STL. All are in metres, with y up.

use std::io::{Result, Write};

use rayon::prelude::*;

use super::GENERATOR;
use crate::{Group, Mesh, Vertex, appearance::Palette};

/// The number of items that one parallel task formats.
const ITEMS_PER_TASK: usize = 4096;
/// The number of items that are formatted before their text is written. It bounds the memory use.
const ITEMS_PER_BATCH: usize = 64 * ITEMS_PER_TASK;

/// A PLY face: the corner count (`u8`), three indices (`u32`) and the group (`u8`).
const PLY_FACE_BYTES: usize = 14;
const STL_HEADER_BYTES: usize = 80;
/// An STL facet: the normal and three corners (12 `f32`), and a zero attribute count (`u16`).
const STL_FACET_BYTES: usize = 50;

/// Formats `items` in parallel and writes them in order. Number formatting dominates the cost of a text format.
fn write_lines<T: Sync>(
    items: &[T],
    out: &mut dyn Write,
    format_item: impl Fn(&T, &mut Vec<u8>) -> Result<()> + Sync,
) -> Result<()> {
    for batch in items.chunks(ITEMS_PER_BATCH) {
        let buffers: Vec<Vec<u8>> = batch
            .par_chunks(ITEMS_PER_TASK)
            .map(|task_items| {
                let mut buffer = Vec::new();
                task_items.iter().try_for_each(|item| format_item(item, &mut buffer))?;
                Ok(buffer)
            })
            .collect::<Result<_>>()?;
        for buffer in buffers {
            out.write_all(&buffer)?;
        }
    }
    Ok(())
}

/// Writes an MTL file with a material for every group, so that it is valid for any cave.
pub(super) fn write_material_library(palette: &Palette, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "# {GENERATOR}")?;
    for group in Group::ALL {
        let [red, green, blue] = palette.material(group).color.into();
        writeln!(out, "\nnewmtl {}\nKd {red} {green} {blue}\nKs 0 0 0\nillum 1", group.name())?;
    }
    Ok(())
}

/// `material_library` is the name of the MTL file. Without one, the groups have no materials.
pub(super) fn write_obj(mesh: &Mesh, material_library: Option<&str>, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "# {GENERATOR}: metres, y up")?;
    if let Some(name) = material_library {
        writeln!(out, "mtllib {name}")?;
    }
    writeln!(out, "o cave")?;
    write_lines(&mesh.vertices, out, |&Vertex { position: [x, y, z], normal: [nx, ny, nz], .. }, text| {
        writeln!(text, "v {x} {y} {z}\nvn {nx} {ny} {nz}")
    })?;
    for group in Group::ALL.into_iter().filter(|&group| !mesh.group(group).is_empty()) {
        writeln!(out, "g {}", group.name())?;
        if material_library.is_some() {
            writeln!(out, "usemtl {}", group.name())?;
        }
        write_lines(mesh.group(group), out, |triangle, text| {
            let [a, b, c] = triangle.map(|index| index + 1);
            writeln!(text, "f {a}//{a} {b}//{b} {c}//{c}")
        })?;
    }
    Ok(())
}

pub(super) fn write_ply(mesh: &Mesh, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "ply\nformat binary_little_endian 1.0\ncomment {GENERATOR}: metres, y up")?;
    writeln!(out, "comment groups from 0: {}", Group::ALL.map(Group::name).join(" "))?;
    writeln!(out, "element vertex {}", mesh.vertices.len())?;
    for name in ["x", "y", "z", "nx", "ny", "nz"] {
        writeln!(out, "property float {name}")?;
    }
    writeln!(out, "element face {}", mesh.triangles.len())?;
    writeln!(out, "property list uchar uint vertex_indices\nproperty uchar group\nend_header")?;
    for vertex in &mesh.vertices {
        out.write_all(
            [vertex.position, vertex.normal]
                .map(|vector| vector.map(f32::to_le_bytes))
                .as_flattened()
                .as_flattened(),
        )?;
    }
    for group in Group::ALL {
        for triangle in mesh.group(group) {
            let mut face = [3; PLY_FACE_BYTES];
            face[1..13].copy_from_slice(triangle.map(u32::to_le_bytes).as_flattened());
            face[13] = group as u8;
            out.write_all(&face)?;
        }
    }
    Ok(())
}

pub(super) fn write_stl(mesh: &Mesh, out: &mut dyn Write) -> Result<()> {
    write!(out, "{:STL_HEADER_BYTES$}", format!("{GENERATOR}: metres, y up"))?;
    out.write_all(&(mesh.triangles.len() as u32).to_le_bytes())?;
    for &triangle in &mesh.triangles {
        let [a, b, c] = mesh.corners(triangle);
        let vectors = [(b - a).cross(c - a).normalize_or_zero(), a, b, c];
        let mut facet = [0; STL_FACET_BYTES];
        facet[..48].copy_from_slice(
            vectors.map(|vector| vector.to_array().map(f32::to_le_bytes)).as_flattened().as_flattened(),
        );
        out.write_all(&facet)?;
    }
    Ok(())
}
