//! Conversions between the core's types and Godot's.

use godot::prelude::*;
use serde_json::Value as Json;
use speleo::{
    Marker,
    glam::{IVec3, Vec3},
};

pub fn to_vector3(vector: impl Into<[f32; 3]>) -> Vector3 {
    Vector3::from_array(vector.into())
}

pub fn to_vector3i(vector: IVec3) -> Vector3i {
    Vector3i::from_array(vector.into())
}

pub fn to_vec3(vector: Vector3) -> Vec3 {
    vector.to_array().into()
}

pub fn to_ivec3(vector: Vector3i) -> IVec3 {
    vector.to_array().into()
}

/// The transform of `marker` in its region. The core's markers face +z, and Godot's nodes face -z.
pub fn to_marker_transform(marker: &Marker) -> Transform3D {
    let basis = Basis::from_cols(
        to_vector3(marker.rotation * Vec3::NEG_X),
        Vector3::UP,
        to_vector3(marker.rotation * Vec3::NEG_Z),
    );
    Transform3D::new(basis, to_vector3(marker.position))
}

pub fn json_to_variant(json: &Json) -> Variant {
    match json {
        Json::Null => Variant::nil(),
        Json::Bool(flag) => flag.to_variant(),
        Json::Number(number) => match number.as_i64() {
            Some(integer) => integer.to_variant(),
            None => number.as_f64().unwrap_or_default().to_variant(),
        },
        Json::String(text) => text.to_variant(),
        Json::Array(elements) => VarArray::from_iter(elements.iter().map(json_to_variant)).to_variant(),
        Json::Object(entries) => {
            let mut dictionary = VarDictionary::new();
            for (key, value) in entries {
                dictionary.set(key.as_str(), &json_to_variant(value));
            }
            dictionary.to_variant()
        }
    }
}
