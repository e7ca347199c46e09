//! Changes to the list of edits, and their encodings for a network.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{
    Error, Result,
    recipe::{Choice, Edit, EditMode, EditShape},
};

/// The first byte of an encoded command.
const ENCODING_VERSION: u8 = 1;
/// The second byte of a removal. That of an edit is 1, plus its `add`, plus twice the index of its `mode`.
const REMOVE_OPERATION: u8 = 0;
const MAX_OPERATION: u8 = 2 * EditMode::ALL.len() as u8;

/// The bits of `position`, `radius`, `length`, `size`, `rotation` and `region`.
type EditWords = [u32; 16];

/// Identifies an edit while the list changes around it. The edits of a new recipe have their indices as ids.
///
/// Edits may share an id, such as those of one stroke, and are then removed together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EditId(pub u64);

/// One change to the edits of a running cave. Peers that apply the same commands in the same order have the same edits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EditCommand {
    /// Appends an edit.
    Append(EditId, Edit),
    /// Removes every edit with this id.
    Remove(EditId),
}

impl EditCommand {
    /// The lossless, little-endian encoding: 10 bytes for a removal, about 29 for a sphere, and at most 77.
    ///
    /// It has a version byte, an operation byte and the 64-bit id. An edit adds a shape byte, a 16-bit mask of the
    /// numbers that differ from [`Edit::default`], and those numbers in 32 bits each.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (operation, id) = match self {
            Self::Append(id, edit) => (1 + u8::from(edit.add) + 2 * edit.mode as u8, id),
            Self::Remove(id) => (REMOVE_OPERATION, id),
        };
        let mut bytes = vec![ENCODING_VERSION, operation];
        bytes.extend(id.0.to_le_bytes());
        if let Self::Append(_, edit) = self {
            let [words, default_words] = [edit, &Edit::default()].map(to_words);
            let indices = (0..words.len()).filter(|&index| words[index] != default_words[index]);
            bytes.push(edit.shape as u8);
            bytes.extend(indices.clone().map(|index| 1u16 << index).sum::<u16>().to_le_bytes());
            bytes.extend(indices.flat_map(|index| words[index].to_le_bytes()));
        }
        bytes
    }

    /// Decodes exactly one command of [`Self::to_bytes`], and checks every number against its range.
    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self> {
        let [version] = read_field(&mut bytes, "version")?;
        if version != ENCODING_VERSION {
            let allowed = format!("{ENCODING_VERSION} in this release");
            return Err(Error::invalid_value("command.version", version, allowed));
        }
        let [operation] = read_field(&mut bytes, "operation")?;
        let id = EditId(u64::from_le_bytes(read_field(&mut bytes, "id")?));
        let command = match operation {
            REMOVE_OPERATION => Self::Remove(id),
            1..=MAX_OPERATION => {
                let (mode, add) = (EditMode::ALL[usize::from(operation - 1) / 2], operation % 2 == 0);
                Self::Append(id, Edit { mode, add, ..read_edit(&mut bytes)? })
            }
            _ => {
                return Err(Error::invalid_value(
                    "command.operation",
                    operation,
                    format!("at most {MAX_OPERATION}"),
                ));
            }
        };
        if !bytes.is_empty() {
            let value = format!("followed by {} more bytes", bytes.len());
            return Err(Error::invalid_value("command", value, "exactly one command"));
        }
        Ok(command)
    }
}

fn to_words(edit: &Edit) -> EditWords {
    let numbers = [&edit.position[..], &[edit.radius], &edit.length, &edit.size, &edit.rotation].concat();
    std::array::from_fn(|index| match numbers.get(index) {
        Some(number) => number.to_bits(),
        None => edit.region[index - numbers.len()].cast_unsigned(),
    })
}

fn read_field<const N: usize>(bytes: &mut &[u8], name: &str) -> Result<[u8; N]> {
    let (field, rest) = bytes.split_first_chunk().ok_or_else(|| {
        Error::invalid_value(
            &format!("command.{name}"),
            format!("{} bytes", bytes.len()),
            format!("{N} bytes"),
        )
    })?;
    *bytes = rest;
    Ok(*field)
}

fn read_edit(bytes: &mut &[u8]) -> Result<Edit> {
    let [shape_index] = read_field(bytes, "shape")?;
    let shape = *EditShape::ALL.get(usize::from(shape_index)).ok_or_else(|| {
        Error::invalid_value("command.shape", shape_index, format!("less than {}", EditShape::ALL.len()))
    })?;
    let mask = u16::from_le_bytes(read_field(bytes, "mask")?);
    let mut words = to_words(&Edit::default());
    for (_, word) in words.iter_mut().enumerate().filter(|(index, _)| mask >> index & 1 != 0) {
        *word = u32::from_le_bytes(read_field(bytes, "numbers")?);
    }
    let get_triple = |start: usize| [words[start], words[start + 1], words[start + 2]];
    let edit = Edit {
        shape,
        mode: EditMode::Solid,
        add: false,
        position: get_triple(0).map(f32::from_bits),
        radius: f32::from_bits(words[3]),
        length: get_triple(4).map(f32::from_bits),
        size: get_triple(7).map(f32::from_bits),
        rotation: get_triple(10).map(f32::from_bits),
        region: get_triple(13).map(u32::cast_signed),
    };
    edit.check_ranges("edit")?;
    Ok(edit)
}

/// The serde form of an [`Edit`], with the keys of `[[edits]]`.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Edit", default = "Edit::default", deny_unknown_fields)]
struct EditFields {
    shape: EditShape,
    add: bool,
    position: [f32; 3],
    radius: f32,
    length: [f32; 3],
    size: [f32; 3],
    rotation: [f32; 3],
    region: [i32; 3],
    mode: EditMode,
}

impl Serialize for Edit {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        EditFields::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Edit {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let edit = EditFields::deserialize(deserializer)?;
        edit.check_ranges("edit").map_err(de::Error::custom)?;
        Ok(edit)
    }
}

impl Serialize for EditShape {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for EditShape {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_name("edit.shape", &String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

impl Serialize for EditMode {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for EditMode {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_name("edit.mode", &String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;
    use proptest::{array::uniform3, collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    fn generate_command() -> impl Strategy<Value = EditCommand> {
        let shape = (
            0..EditShape::ALL.len(),
            0..EditMode::ALL.len(),
            any::<bool>(),
            prop_oneof![Just(1f32), 0.01f32..16.0],
        );
        let vectors = (uniform3(-64f32..64.0), uniform3(0.02f32..64.0), uniform3(-30_000..30_000));
        let edit = (shape, vectors).prop_map(|((shape, mode, add, radius), (position, size, region))| {
            let [length, rotation] = [size.map(|side| -side), position.map(|value| value.max(0.0))];
            Edit {
                shape: EditShape::ALL[shape],
                mode: EditMode::ALL[mode],
                add,
                position,
                radius,
                length,
                size,
                rotation,
                region,
            }
        });
        (any::<u64>(), proptest::option::of(edit)).prop_map(|(id, edit)| match edit {
            Some(edit) => EditCommand::Append(EditId(id), edit),
            None => EditCommand::Remove(EditId(id)),
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn commands_round_trip_and_any_other_length_is_an_error(command in generate_command()) {
            let mut bytes = command.to_bytes();
            prop_assert!(bytes.len() <= 77);
            prop_assert_eq!(&EditCommand::from_bytes(&bytes).unwrap(), &command);
            let json = serde_json::to_string(&command).unwrap();
            prop_assert_eq!(&serde_json::from_str::<EditCommand>(&json).unwrap(), &command);
            prop_assert!((0..bytes.len()).all(|length| EditCommand::from_bytes(&bytes[..length]).is_err()));
            bytes.push(0);
            prop_assert!(EditCommand::from_bytes(&bytes).is_err());
        }

        #[test]
        fn corrupted_bytes_give_an_error_or_a_valid_edit(
            command in generate_command(),
            corruptions in vec((0..77usize, any::<u8>()), 1..4),
        ) {
            let mut bytes = command.to_bytes();
            let length = bytes.len();
            for (index, value) in corruptions {
                bytes[index % length] = value;
            }
            if let Ok(EditCommand::Append(_, edit)) = EditCommand::from_bytes(&bytes) {
                let boundary = crate::recipe::Boundary::Endless;
                let recipe = crate::Recipe { boundary, edits: vec![edit], ..Default::default() };
                prop_assert!(recipe.validate().is_ok());
            }
        }
    }

    #[test]
    fn version_1_encoding_is_stable() {
        let command = EditCommand::Append(EditId(7), Edit::sphere(Vec3::new(1.0, 0.0, -2.0), 0.5).added());
        let expected = [1, 2, 7, 0, 0, 0, 0, 0, 0, 0, 0, 13, 0, 0, 0, 128, 63, 0, 0, 0, 192, 0, 0, 0, 63];
        assert_eq!(command.to_bytes(), expected);
        assert_eq!(EditCommand::Remove(EditId(258)).to_bytes(), [1, 0, 2, 1, 0, 0, 0, 0, 0, 0]);
    }

    #[test]
    fn errors_name_the_field() {
        let invalid_bytes = EditCommand::Append(EditId(0), Edit::sphere(Vec3::NAN, 1.0)).to_bytes();
        for (bytes, key) in [(&invalid_bytes[..], "edit.position"), (&[2, 0], "command.version")] {
            assert!(EditCommand::from_bytes(bytes).unwrap_err().to_string().contains(key), "{key}");
        }
        for (json, key) in [(r#"{"radius": 99}"#, "edit.radius"), (r#"{"shape": "cone"}"#, "edit.shape")] {
            assert!(serde_json::from_str::<Edit>(json).unwrap_err().to_string().contains(key), "{key}");
        }
    }
}
