//! The resources of chunks. Godot's front faces are clockwise, so every polygon is reversed.

use godot::{
    classes::{
        ArrayMesh, ConcavePolygonShape3D, Material, NavigationMesh,
        mesh::{ArrayCustomFormat, ArrayFormat, ArrayType, PrimitiveType},
    },
    obj::IndexEnum,
    prelude::*,
};
use speleo::{Mesh, Vertex, appearance::PaletteMap, material::compute_water_color, play::NavmeshChunk};

use crate::convert::to_vector3;

fn collect_vectors(mesh: &Mesh, get_vector: impl Fn(&Vertex) -> [f32; 3]) -> Variant {
    PackedVector3Array::from(Vec::from_iter(mesh.vertices.iter().map(get_vector).map(to_vector3)))
        .to_variant()
}

fn iterate_clockwise_indices(mesh: &Mesh) -> impl Iterator<Item = u32> {
    mesh.triangles.iter().flat_map(|&[a, b, c]| [a, c, b])
}

/// Positions are not compressed: each chunk would quantise them differently, which opens cracks.
fn create_mesh(
    mesh: &Mesh,
    attributes: &[(ArrayType, Variant)],
    format: ArrayFormat,
    material: &Gd<Material>,
) -> Gd<ArrayMesh> {
    let indices =
        PackedInt32Array::from(Vec::from_iter(iterate_clockwise_indices(mesh).map(u32::cast_signed)));
    let mut arrays = VarArray::new();
    arrays.resize(ArrayType::ENUMERATOR_COUNT, &Variant::nil());
    arrays.set(ArrayType::VERTEX.to_index(), &collect_vectors(mesh, |vertex| vertex.position));
    arrays.set(ArrayType::NORMAL.to_index(), &collect_vectors(mesh, |vertex| vertex.normal));
    arrays.set(ArrayType::INDEX.to_index(), &indices.to_variant());
    for (array_type, array) in attributes {
        arrays.set(array_type.to_index(), array);
    }
    let mut array_mesh = ArrayMesh::new_gd();
    array_mesh.add_surface_from_arrays_ex(PrimitiveType::TRIANGLES, &arrays).flags(format).done();
    array_mesh.surface_set_material(0, material);
    array_mesh
}

/// `COLOR` holds the `weights` of each vertex, and `CUSTOM0` holds 256 times its `flow` plus its `surface`.
/// The Compatibility renderer reads only the first component of a custom attribute that has 8-bit components.
pub fn create_rock_mesh(mesh: &Mesh, material: &Gd<Material>) -> Gd<ArrayMesh> {
    let colors = Vec::from_iter(mesh.vertices.iter().map(|vertex| {
        // Godot truncates each component back to a byte.
        let [red, green, blue, alpha] = vertex.weights.map(|weight| (f32::from(weight) + 0.5) / 255.0);
        Color::from_rgba(red, green, blue, alpha)
    }));
    let packed_bytes = Vec::from_iter(mesh.vertices.iter().map(|vertex| -> [f32; 4] {
        std::array::from_fn(|index| 256.0 * f32::from(vertex.flow[index]) + f32::from(vertex.surface[index]))
    }));
    let attributes = [
        (ArrayType::COLOR, PackedColorArray::from(colors).to_variant()),
        (ArrayType::CUSTOM0, PackedFloat32Array::from(packed_bytes.into_flattened()).to_variant()),
    ];
    let format = (ArrayCustomFormat::RGBA_FLOAT.ord() as u64) << ArrayFormat::CUSTOM0_SHIFT.ord();
    create_mesh(mesh, &attributes, ArrayFormat::from_ord(format), material)
}

/// The vertex colours are in sRGB, because they have 8 bits and deep water is dark.
pub fn create_water_mesh(mesh: &Mesh, palette_map: &PaletteMap, material: &Gd<Material>) -> Gd<ArrayMesh> {
    let colors = mesh.vertices.iter().map(|vertex| {
        let color = compute_water_color(&palette_map.sample(vertex.position), vertex);
        Color::from_rgba(color.x, color.y, color.z, color.w).linear_to_srgb()
    });
    let attributes = [(ArrayType::COLOR, PackedColorArray::from(Vec::from_iter(colors)).to_variant())];
    create_mesh(mesh, &attributes, ArrayFormat::from_ord(0), material)
}

pub fn create_collision_shape(mesh: &Mesh) -> Gd<ConcavePolygonShape3D> {
    let corners =
        iterate_clockwise_indices(mesh).map(|index| to_vector3(mesh.vertices[index as usize].position));
    let mut shape = ConcavePolygonShape3D::new_gd();
    shape.set_faces(&Vec::from_iter(corners).into());
    shape
}

pub fn create_navigation_mesh(chunk: &NavmeshChunk) -> Gd<NavigationMesh> {
    let mut navigation_mesh = NavigationMesh::new_gd();
    navigation_mesh.set_vertices(&chunk.vertices.iter().copied().map(to_vector3).collect());
    for polygon in &chunk.polygons {
        navigation_mesh.add_polygon(&polygon.iter().rev().map(|index| index.cast_signed()).collect());
    }
    navigation_mesh
}
