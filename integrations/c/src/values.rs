//! The enums, and the structs that have no pointers. They are public types in C#.

use speleo::glam::{DVec3, IVec3, Quat, Vec3};

/// The result of a call. Errors are negative, and `speleo_get_last_error` has their message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum SpeleoStatus {
    /// Success.
    Ok = 0,
    /// Success, with no result: for example, a cast that hits nothing.
    Empty = 1,
    /// A null or misaligned pointer, invalid UTF-8, an unknown enum value, or a number that is NaN or out of range.
    InvalidArgument = -1,
    /// A buffer of the caller's is too short. Nothing is written to it.
    BufferTooSmall = -2,
    /// A recipe, an input file, an edit or a command has a syntax error, an unknown key or an invalid value.
    InvalidValue = -3,
    /// Reading or writing a file failed.
    Io = -4,
    /// The request exceeds a documented limit.
    TooLarge = -5,
    /// No cave satisfies the recipe: it does not fit in its box, or its pins conflict.
    Unsatisfiable = -6,
    /// A `playable` cave has faults.
    Unplayable = -7,
    /// There is no graphics adapter, or the device failed.
    Device = -8,
    /// The stream has stopped.
    InvalidState = -9,
    /// A bug in Speleo, such as a panic.
    Internal = -10,
}

/// Where a stream generates.
#[derive(Clone, Copy, Debug)]
#[repr(u32)]
pub enum SpeleoBackend {
    /// A device of its own on the first adapter that works, or else the CPU.
    Auto = 0,
    /// The same adapter, with a failure instead of the CPU fallback.
    Gpu = 1,
    /// The CPU. It loads no graphics driver.
    Cpu = 2,
}

/// What an event reports. A region's other events come between its addition and its removal.
#[derive(Clone, Copy, Debug)]
#[repr(u32)]
pub enum SpeleoEventKind {
    /// A region is new. Its chunks follow, and then it is ready.
    RegionAdded = 0,
    /// A region has been generated again, and its offset may have changed. The changes follow, and then it is ready.
    RegionChanged = 1,
    /// A new or regenerated region has all its chunks but the navmesh. It has markers and a spawn point.
    RegionReady = 2,
    /// A region is unloaded. Each of its chunks has been removed.
    RegionRemoved = 3,
    /// A chunk has geometry, and had none.
    ChunkAdded = 4,
    /// A chunk has new geometry.
    ChunkChanged = 5,
    /// A chunk has no geometry any more.
    ChunkRemoved = 6,
    /// A region has a palette: before the chunks of each generation, and after a change to `[appearance]`.
    PaletteChanged = 7,
    /// A region's navmesh has other links. It starts with none.
    LinksChanged = 8,
    /// A `playable` region has other faults. It starts with none.
    FaultsChanged = 9,
    /// A dig has detached a piece of rock, which is no longer part of the cave.
    RockDetached = 10,
    /// Some work failed, and is not retried. Every chunk stays.
    Failed = 11,
}

/// A kind of geometry. Each has its own chunks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum SpeleoLayer {
    /// The rock to draw, at the level of detail for its distance from the focus.
    Rock = 0,
    /// A simplified mesh for physics.
    Collider = 1,
    /// The surface of pools and streams.
    Water = 2,
    /// Straws, curtains, pebbles and other small forms.
    Decor = 3,
    /// The walkable floor, as convex polygons.
    Navmesh = 4,
}

/// The material of a triangle.
#[derive(Clone, Copy, Debug)]
#[repr(u32)]
pub enum SpeleoGroup {
    /// Dry bedrock.
    Walls = 0,
    /// Bedrock under a film of water.
    WetWalls = 1,
    /// Calcite.
    Speleothems = 2,
    /// Fallen blocks.
    Breakdown = 3,
    /// Clay, sand and gravel.
    Sediment = 4,
}

/// How the walker moves on a polygon, a link or a segment of a path.
#[derive(Clone, Copy, Debug)]
#[repr(u32)]
pub enum SpeleoMove {
    /// Upright.
    Walk = 0,
    /// On the bed, in shallow water.
    Wade = 1,
    /// Under a low ceiling.
    Crouch = 2,
    /// Afloat.
    Swim = 3,
    /// Up or down a ledge.
    Jump = 4,
    /// Up or down a wall.
    Climb = 5,
}

/// Where a route ends.
#[derive(Clone, Copy, Debug)]
#[repr(u32)]
pub enum SpeleoDestination {
    /// A chamber.
    Chamber = 0,
    /// A portal other than the entrance. In an endless cave, a side of the region.
    Portal = 1,
}

/// The shape of an edit.
#[derive(Clone, Copy, Debug)]
#[repr(u32)]
pub enum SpeleoShape {
    /// It has a radius.
    Sphere = 0,
    /// It has a radius and a length.
    Capsule = 1,
    /// It has a size and a rotation.
    Box = 2,
}

/// What an edit does inside its shape.
#[derive(Clone, Copy, Debug)]
#[repr(u32)]
pub enum SpeleoEditMode {
    /// It removes or adds rock.
    Solid = 0,
    /// It blurs the surface.
    Smooth = 1,
    /// It moves the surface on to a plane through the shape's centre.
    Flatten = 2,
}

/// A file format for export.
#[derive(Clone, Copy, Debug)]
#[repr(u32)]
pub enum SpeleoFormat {
    /// Binary glTF, with materials, markers, and what the `[export]` table asks for.
    Glb = 0,
    /// Wavefront OBJ. In memory it has no material library.
    Obj = 1,
    /// Binary PLY.
    Ply = 2,
    /// Binary STL.
    Stl = 3,
    /// The level's stations, chambers, portals, pools and routes.
    Json = 4,
    /// The full recipe.
    Toml = 5,
    /// A picture from inside the cave. It needs a graphics adapter.
    Png = 6,
}

/// The type of a parameter.
#[derive(Clone, Copy, Debug)]
#[repr(u32)]
pub enum SpeleoParameterKind {
    /// A real number.
    Number = 0,
    /// An unsigned integer.
    Integer = 1,
    /// Three lengths.
    Size = 2,
    /// One of the parameter's choices.
    Choice = 3,
    /// True or false.
    Flag = 4,
    /// A string.
    Text = 5,
    /// The path of a file; empty for none.
    File = 6,
    /// A position.
    Point = 7,
    /// Three integers.
    Cell = 8,
    /// A list of real numbers.
    Numbers = 9,
    /// A list of positions.
    Points = 10,
    /// A list of tables, which have the parameter's item parameters. The range is that of its length.
    List = 11,
    /// `"#rrggbb"` in sRGB, or `"palette"`.
    Color = 12,
    /// A real number, or `"palette"`.
    Override = 13,
}

/// A coordinate system and its unit of length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum SpeleoAxes {
    /// Right-handed, y up, in metres, as in glTF. Every other call uses it.
    Speleo = 0,
    /// Left-handed, y up, in metres: (-x, y, z).
    Unity = 1,
    /// Left-handed, z up, in centimetres: 100 (x, z, y).
    Unreal = 2,
}

/// A direction, a colour, or a position relative to the centre of a region.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct SpeleoVec3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

/// A world position, from the centre of the region (0, 0, 0).
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct SpeleoDVec3 {
    pub x: f64,
    pub y: f64,
    pub z: f64,
}

/// The coordinate of a region or a chunk.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct SpeleoIVec3 {
    pub x: i32,
    pub y: i32,
    pub z: i32,
}

/// A rotation. As an argument it is normalised, and all zeros are the identity.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct SpeleoQuat {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub w: f32,
}

/// A linear colour, with straight alpha.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct SpeleoRgba {
    pub r: f32,
    pub g: f32,
    pub b: f32,
    pub a: f32,
}

/// Four numbers from -1 to 1, in units of 1/127.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct SpeleoSnorm4 {
    pub x: i8,
    pub y: i8,
    pub z: i8,
    pub w: i8,
}

/// Four numbers from 0 to 1, in units of 1/255.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct SpeleoUnorm4 {
    pub x: u8,
    pub y: u8,
    pub z: u8,
    pub w: u8,
}

/// A vertex of 36 bytes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct SpeleoVertex {
    /// Relative to the event's origin.
    pub position: SpeleoVec3,
    /// A unit vector that points into the air.
    pub normal: SpeleoVec3,
    /// The downstream direction, then an eighth of the base-2 logarithm of the speed in m/s.
    pub flow: SpeleoSnorm4,
    /// Exposure to the flow, height above the bed as a fraction of 8 m, remaining reactant, and scallop weight.
    /// On water, y is the depth as a fraction of 2 m.
    pub surface: SpeleoUnorm4,
    /// Wetness, then the coverage of speleothems, breakdown and sediment.
    pub weights: SpeleoUnorm4,
}

/// The base colour and the roughness of one material.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct SpeleoMaterialStyle {
    /// In linear RGB.
    pub color: SpeleoVec3,
    /// Perceptual roughness, from 0 to 1.
    pub roughness: f32,
}

/// The materials that a recipe's `[appearance]` table selects: one for each group, and one for deep water.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct SpeleoPalette {
    pub walls: SpeleoMaterialStyle,
    pub wet_walls: SpeleoMaterialStyle,
    pub speleothems: SpeleoMaterialStyle,
    pub breakdown: SpeleoMaterialStyle,
    pub sediment: SpeleoMaterialStyle,
    pub water: SpeleoMaterialStyle,
}

/// A point on a surface that a query found.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct SpeleoHit {
    /// A world position.
    pub position: SpeleoDVec3,
    /// A unit vector into the air: the face normal for a ray, and the direction to the centre for a sphere.
    pub normal: SpeleoVec3,
    /// The distance that the ray or the sphere travelled, or the distance from the query's position.
    pub distance: f32,
    /// The material of the surface.
    pub group: SpeleoGroup,
}

/// A two-way connection between parts of a navmesh: vertically up from its start, then horizontally to its end.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct SpeleoLink {
    /// The lower foot position.
    pub start: SpeleoDVec3,
    /// The upper foot position.
    pub end: SpeleoDVec3,
    /// A jump or a climb.
    pub movement: SpeleoMove,
}

macro_rules! impl_glam_conversions {
    ($($type:ident <=> $glam_type:ident { $($field:ident)* })*) => {$(
        impl From<$glam_type> for $type {
            fn from(value: $glam_type) -> Self {
                Self { $($field: value.$field),* }
            }
        }

        impl From<$type> for $glam_type {
            fn from(value: $type) -> Self {
                Self::from_array([$(value.$field),*])
            }
        }
    )*};
}

impl_glam_conversions! {
    SpeleoVec3 <=> Vec3 { x y z }
    SpeleoDVec3 <=> DVec3 { x y z }
    SpeleoIVec3 <=> IVec3 { x y z }
    SpeleoQuat <=> Quat { x y z w }
}
