//! The macros that generate types and descriptors from a parameter table. `parameters!` documents the syntax.

/// Declares an enum whose variants a recipe selects by name.
macro_rules! choice {
    (#[doc = $doc:literal] $name:ident { $($(#[$meta:meta])* $variant:ident = $text:literal,)* }) => {
        #[doc = $doc]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $($(#[$meta])* $variant,)* }

        impl $name {
            /// Every choice, in the order of [`Self::NAMES`].
            pub const ALL: &[Self] = &[$(Self::$variant,)*];
            /// The name of each choice in a recipe.
            pub const NAMES: &[&str] = &[$($text,)*];

            /// The name of this choice in a recipe.
            pub fn name(self) -> &'static str {
                Self::NAMES[self as usize]
            }
        }

        impl $crate::recipe::Choice for $name {
            const ALL: &[Self] = Self::ALL;
            const NAMES: &[&str] = Self::NAMES;

            fn index(self) -> usize {
                self as usize
            }
        }
    };
}

/// The Rust type of a declared type.
macro_rules! field_type {
    (Size) => { [f32; 3] };
    (Point) => { [f32; 3] };
    (Cell) => { [i32; 3] };
    (Color) => { Option<[u8; 3]> };
    (Override) => { Option<f32> };
    (Strengths) => { std::collections::BTreeMap<String, f32> };
    (File) => { std::path::PathBuf };
    (Vec<$item:ident>) => { Vec<field_type!($item)> };
    ($other:ident) => { $other };
}

/// The `Kind` of a declared type and range.
#[rustfmt::skip]
macro_rules! kind {
    (f32, $min:expr, $max:expr) => { $crate::recipe::Kind::Number { min: $min, max: $max } };
    (u32, $min:expr, $max:expr) => { $crate::recipe::Kind::Integer { min: $min, max: $max } };
    (Size, $min:expr, $max:expr) => { $crate::recipe::Kind::Size { min: $min, max: $max } };
    (Point, $min:expr, $max:expr) => { $crate::recipe::Kind::Point { min: $min, max: $max } };
    (Cell, $min:expr, $max:expr) => { $crate::recipe::Kind::Cell { min: $min, max: $max } };
    (Vec<f32>, $min:expr, $max:expr) => { $crate::recipe::Kind::Numbers { min: $min, max: $max } };
    (Vec<Point>, $min:expr, $max:expr) => { $crate::recipe::Kind::Points { min: $min, max: $max } };
    (Vec<$item:ident>, $min:expr, $max:expr) => {
        $crate::recipe::Kind::List { min: $min, max: $max, item: &<$item as $crate::recipe::ListItem>::SCHEMA }
    };
    (Override, $min:expr, $max:expr) => { $crate::recipe::Kind::Override { min: $min, max: $max } };
    (Strengths, $min:expr, $max:expr) => {
        $crate::recipe::Kind::NamedNumbers { names: $crate::recipe::STRENGTH_NAMES, min: $min, max: $max }
    };
    (Color,) => { $crate::recipe::Kind::Color };
    (bool,) => { $crate::recipe::Kind::Flag };
    (String,) => { $crate::recipe::Kind::Text };
    (File,) => { $crate::recipe::Kind::File };
    ($choice:ident,) => { $crate::recipe::Kind::Choice($choice::NAMES) };
}

/// Generates the struct, the defaults and the descriptors of a block of keys.
macro_rules! keys {
    // `$access` selects the accessors: for a field of a recipe, of one of its tables, or of a list item.
    (@describe $prefix:expr, $access:tt {
        $(#[doc = $doc:literal] $name:ident: $type:ident $(<$item:ident>)? = $default:expr
          $(, [$min:expr, $max:expr] $($unit:literal)?)? $(=> $stage:ident)?;)*
    }) => {
        &[$($crate::recipe::Parameter {
            key: concat!($prefix, stringify!($name)),
            doc: $doc.trim_ascii(),
            unit: concat!("" $($(, $unit)?)?),
            kind: kind!($type $(<$item>)?, $($min, $max)?),
            stage: [$($crate::recipe::Stage::$stage,)? $crate::recipe::Stage::Network][0],
            read: keys!(@read $access $name),
            write: keys!(@write $access $name),
        },)*]
    };
    (@read [recipe] $name:ident) => { |recipe| $crate::recipe::RecipeField::to_value(&recipe.$name) };
    (@write [recipe] $name:ident) => {
        |recipe, value| $crate::recipe::RecipeField::set_value(&mut recipe.$name, value)
    };
    (@read [table] $name:ident) => { |recipe: &R| $crate::recipe::RecipeField::to_value(&recipe.table().$name) };
    (@write [table] $name:ident) => {
        |recipe: &mut R, value| $crate::recipe::RecipeField::set_value(&mut recipe.table_mut().$name, value)
    };
    (@read [item $Key:ident] $name:ident) => { |item| item.0[$Key::$name as usize].clone() };
    (@write [item $Key:ident] $name:ident) => { |item, value| item.0[$Key::$name as usize] = value };
    // `$extra` are fields that are not keys, with their defaults.
    (@struct $(#[$meta:meta])* $Name:ident {
        $(#[doc = $doc:literal] $name:ident: $type:ident $(<$item:ident>)? = $default:expr
          $(, [$min:expr, $max:expr] $($unit:literal)?)? $(=> $stage:ident)?;)*
    } $(#[doc = $extra_doc:expr] $extra:ident: $Extra:ty = $extra_default:expr;)*) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct $Name {
            $(#[doc = $doc] pub $name: field_type!($type $(<$item>)?),)*
            $(#[doc = $extra_doc] pub $extra: $Extra,)*
        }

        #[allow(clippy::derivable_impls, reason = "it is derivable only for some defaults")]
        impl Default for $Name {
            fn default() -> Self {
                Self { $($name: $default,)* $($extra: $extra_default,)* }
            }
        }
    };
    (@copy $Name:ident {
        $(#[doc = $doc:literal] $name:ident: $type:ident $(<$item:ident>)? = $default:expr
          $(, [$min:expr, $max:expr] $($unit:literal)?)? $(=> $stage:ident)?;)*
    }) => {
        // `for<>` makes the bounds non-trivial: an unsatisfied one disables the impl instead of failing to compile.
        impl Copy for $Name where $(for<'a> field_type!($type $(<$item>)?): Copy,)* {}
    };
    (@list_item $Name:ident $keys:tt {
        $(#[doc = $doc:literal] $name:ident: $type:ident $(<$item:ident>)? = $default:expr
          $(, [$min:expr, $max:expr] $($unit:literal)?)?;)*
    }) => {
        impl $crate::recipe::ListItem for $Name {
            const SCHEMA: $crate::recipe::ItemSchema = {
                #[allow(non_camel_case_types, reason = "the variants are named after the keys")]
                enum Key { $($name,)* }
                $crate::recipe::ItemSchema {
                    name: stringify!($Name),
                    parameters: keys!(@describe "", [item Key] $keys),
                    create_default: || $crate::recipe::ListItem::to_item(&Self::default()),
                }
            };

            fn to_item(&self) -> $crate::recipe::Item {
                $crate::recipe::Item(vec![$($crate::recipe::RecipeField::to_value(&self.$name),)*])
            }

            fn from_item(item: $crate::recipe::Item) -> Self {
                let mut result = Self::default();
                let mut values = item.0.into_iter();
                $(values.next().map(|value| $crate::recipe::RecipeField::set_value(&mut result.$name, value));)*
                result
            }
        }
    };
}

/// Declares one item of a list of tables.
macro_rules! item {
    (#[doc = $doc:literal] $Name:ident $keys:tt) => {
        keys!(@struct #[doc = $doc] $Name $keys);
        keys!(@list_item $Name $keys $keys);
    };
}

/// Declares a table that any kind of recipe can contain.
macro_rules! table {
    (#[doc = $doc:literal] $name:ident: $Name:ident $keys:tt) => {
        keys!(@struct #[doc = $doc] $Name $keys);
        keys!(@copy $Name $keys);

        impl<R: $crate::recipe::HasTable<$Name>> $crate::recipe::TableOf<R> for $Name {
            const TABLE: $crate::recipe::Table<R> = $crate::recipe::Table {
                name: stringify!($name),
                doc: $doc.trim_ascii(),
                parameters: keys!(@describe concat!(stringify!($name), "."), [table] $keys),
            };
        }
    };
}

/// Declares a kind of recipe, a struct for each of its tables, and their descriptors.
///
/// ```text
/// item! {
///     /// One item of a list. An omitted key has its default.
///     Pin {
///         /// Its position.
///         at: Point = [0.0; 3], [-512.0, 512.0] "m";
///     }
/// }
///
/// parameters! {
///     /// The recipe's doc.
///     Recipe = "cave", Preset::Showcase {
///         /// `[[pins]]` in TOML.
///         pins: Vec<Pin> = Vec::new(), [0, 64] => Network;
///     }
///     /// A table. `[[walker.name]]` is a list in it.
///     walker: Walker { ... }
///     use population: Population;
/// }
/// ```
///
/// A key is one line of doc, then `name: type = default, [min, max] "unit" => first stage that it affects;`.
/// The unit is optional, and so is the stage, which is then `Network`. The keys of an `item!` have no stage.
/// `use` follows the other tables, and adds one that `table!` has declared for several kinds of recipe.
///
/// | Type | Field | Range | In shaders |
/// |---|---|---|---|
/// | `f32`, `u32` | Same type | Of the number | Itself |
/// | `bool` | Same type | None | 0 or 1 |
/// | An enum from `choice!` | Same type | None | Its index |
/// | `String` | Same type | None | |
/// | `File` | `PathBuf`, empty for none | None | |
/// | `Color` | `Option<[u8; 3]>` in sRGB, `None` for the palette's | None | |
/// | `Override` | `Option<f32>`, `None` for the palette's | Of the number | |
/// | `Strengths` | `BTreeMap<String, f32>`, by the name of a process | Of each number | |
/// | `Size`, `Point` | `[f32; 3]` | Of each coordinate | |
/// | `Cell` | `[i32; 3]` | Of each coordinate | |
/// | `Vec<f32>`, `Vec<Point>` | `Vec<f32>`, `Vec<[f32; 3]>` | Of each number | |
/// | `Vec<Pin>`, from `item!` | Same type | Of the number of items | |
///
/// A table's struct is `Copy` if all its fields are. The caller implements
/// `fn preset(preset) -> Self`, and `fn check_constraints(&self) -> Result<()>` for rules that span several keys.
macro_rules! parameters {
    (
        #[doc = $doc:literal] $Recipe:ident = $kind:literal, $Preset:ident::$preset:ident $keys:tt
        $(#[doc = $table_doc:literal] $table:ident: $Table:ident $table_keys:tt)*
        $(use $shared:ident: $Shared:ident;)*
    ) => {
        $(table! { #[doc = $table_doc] $table: $Table $table_keys })*
        parameters! { @recipe $doc $Recipe $kind $Preset $preset $keys
            $(($table_doc) $table $Table)*
            $((concat!("The `[", stringify!($shared), "]` table.")) $shared $Shared)* }
    };
    (@recipe $doc:literal $Recipe:ident $kind:literal $Preset:ident $preset:ident $keys:tt
        $(($table_doc:expr) $table:ident $Table:ident)*
    ) => {
        keys!(@struct #[doc = $doc] $Recipe $keys
            /// The preset that this recipe started from. It supplies the keys that a stored recipe omits.
            preset: $Preset = $Preset::$preset;
            $(#[doc = $table_doc] $table: $Table = $Table::default();)*
        );

        $(impl $crate::recipe::HasTable<$Table> for $Recipe {
            fn table(&self) -> &$Table {
                &self.$table
            }

            fn table_mut(&mut self) -> &mut $Table {
                &mut self.$table
            }
        })*

        impl $crate::recipe::Declared for $Recipe {
            const KIND: &str = $kind;
            type Preset = $Preset;

            fn tables() -> &'static [$crate::recipe::Table<Self>] {
                static TABLES: &[$crate::recipe::Table<$Recipe>] = &[
                    $crate::recipe::Table {
                        name: "",
                        doc: concat!("The top-level keys of a ", $kind, " recipe."),
                        parameters: keys!(@describe "", [recipe] $keys),
                    },
                    $(<$Table as $crate::recipe::TableOf<$Recipe>>::TABLE,)*
                ];
                TABLES
            }

            fn from_preset(preset: $Preset) -> Self {
                Self::preset(preset)
            }

            fn base_preset(&self) -> $Preset {
                self.preset
            }

            fn set_base_preset(&mut self, preset: $Preset) {
                self.preset = preset;
            }

            fn validate(&self) -> $crate::Result<()> {
                for parameter in Self::parameters() {
                    parameter.check(parameter.key, &parameter.get(self))?;
                }
                self.check_constraints()
            }

            fn from_toml(text: &str) -> $crate::Result<Self> {
                $crate::recipe::parse_recipe(text, None, None)
            }

            fn open(path: &std::path::Path, preset: Option<$Preset>) -> $crate::Result<Self> {
                $crate::recipe::open_recipe(path, preset)
            }

            fn to_toml(&self) -> String {
                $crate::recipe::format_recipe(self)
            }

            fn set(&mut self, key: &str, value: &str) -> $crate::Result<()> {
                $crate::recipe::set_from_text(self, key, value)
            }

            fn reference_page() -> String {
                $crate::recipe::format_reference_page::<Self>()
            }

            fn json_schema() -> String {
                $crate::recipe::format_json_schema::<Self>()
            }
        }

        // Inherent methods, so that the common calls need no trait in scope.
        impl $Recipe {
            /// Reads a recipe: an optional `preset` to start from, and any keys to change.
            pub fn from_toml(text: &str) -> $crate::Result<Self> {
                $crate::recipe::Declared::from_toml(text)
            }

            /// Reads a recipe file. A `preset` given here replaces the one that the file names.
            /// Relative paths in the recipe are resolved against its directory.
            pub fn open(path: impl AsRef<std::path::Path>, preset: Option<$Preset>) -> $crate::Result<Self> {
                $crate::recipe::Declared::open(path.as_ref(), preset)
            }

            /// The full recipe, with every key.
            pub fn to_toml(&self) -> String {
                $crate::recipe::Declared::to_toml(self)
            }

            /// Sets the parameter with a dotted `key` from a TOML value, whose quotes are optional.
            /// `list[0].key` is a key of a list's first item. On an error the recipe is unchanged.
            pub fn set(&mut self, key: &str, value: &str) -> $crate::Result<()> {
                $crate::recipe::Declared::set(self, key, value)
            }

            /// Checks every value. Generation does this itself, so fields can be assigned freely.
            pub fn validate(&self) -> $crate::Result<()> {
                $crate::recipe::Declared::validate(self)
            }
        }
    };
}
