//! Typed ids for the buffers, textures, shader bindings and kernels of the compute passes.

use crate::process::ProcessId;

/// Declares an enum whose variants have WGSL names, with `ALL`, `name` and `from_name`.
macro_rules! wgsl_names {
    (
        $(#[$meta:meta])*
        $visibility:vis enum $enum_name:ident {
            $($(#[$variant_meta:meta])* $variant:ident = $name:literal,)*
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $visibility enum $enum_name {
            $($(#[$variant_meta])* $variant,)*
        }

        impl $enum_name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|id| id.name() == name)
            }
        }
    };
}
pub(crate) use wgsl_names;

wgsl_names! {
    /// A buffer in `Resources`. A WGSL variable with the same name binds to it.
    pub(super) enum BufferId {
        // The recipe and the blueprint.
        Recipe = "recipe",
        Strengths = "strengths",
        AnchorRays = "anchor_rays",
        BrickSolids = "brick_solids",
        Brushes = "brushes",
        Filters = "filters",
        ClipRegions = "clip_regions",
        ClipHeights = "clip_heights",
        Strata = "strata",
        Anchors = "anchors",
        // The bricks before supersampling.
        Grid = "grid",
        Neighbours = "neighbours",
        // The bricks that are meshed.
        FinalGrid = "final_grid",
        /// Detachment changes this copy of `Neighbours` or `FineNeighbours`.
        FinalNeighbours = "final_neighbours",
        FineNeighbours = "fine_neighbours",
        // Outputs of the field passes.
        Lists = "lists",
        BrickMarks = "brick_marks",
        StatisticsCounters = "statistics_counters",
        // Detachment.
        Components = "components",
        Parents = "parents",
        ExtraComponents = "extra_components",
        // Marching cubes.
        Cases = "cases",
        Signs = "signs",
        Columns = "columns",
        Counts = "counts",
        OtherCounts = "other_counts",
        OtherIndices = "other_indices",
        MaterialWeights = "material_weights",
        VertexGroups = "vertex_groups",
        /// The indirect dispatch arguments and counts of the page that is being meshed.
        Totals = "totals",
        /// A copy of `Totals` for each page.
        PageTotals = "page_totals",
        // Vertex normals.
        WeldTable = "weld_table",
        Representatives = "representatives",
        NormalSums = "normal_sums",
    }
}

wgsl_names! {
    /// A 3D texture in `Resources`. A WGSL variable with the same name binds to it.
    pub(super) enum TextureId {
        // Record tables.
        Tasks = "tasks",
        Members = "members",
        DepositTasks = "deposit_tasks",
        DepositMembers = "deposit_members",
        Bricks = "bricks",
        FinalBricks = "final_bricks",
        Shapes = "shapes",
        Sources = "sources",
        BedProfile = "bed_profile",
        JointTable = "joint_table",
        Solids = "solids",
        AnchoredSolids = "anchored_solids",
        CorridorSegments = "corridor_segments",
        GroundTiles = "ground_tiles",
        StrengthOverrides = "strength_overrides",
        StampTriangles = "stamp_triangles",
        StampClusters = "stamp_clusters",
        StampOverlaps = "stamp_overlaps",
        /// The flow frames at the brick corners of each chunk.
        Frames = "frames",
        // Atlas channels, with one `f32` for each sample.
        Base = "base",
        Chemical = "chemical",
        Mechanical = "mechanical",
        Crest = "crest",
        SavedChemical = "saved_chemical",
        SavedMechanical = "saved_mechanical",
        Distance = "distance",
        /// The noise that the first iteration of retreat computes, and the others reuse.
        EtchPattern = "etch_pattern",
        /// `Distance` after supersampling.
        Fine = "fine",
        /// The final field. Retreat uses it as scratch space before the deposits.
        Finished = "finished",
        /// The scratch bricks of the edits that smooth or flatten.
        Filtered = "filtered",
        Material = "material",
        /// One atlas layer that is never written: the source for clearing a channel.
        Zeros = "zeros",
    }
}

wgsl_names! {
    /// A WGSL variable whose resource each dispatch can choose.
    pub(super) enum Binding {
        Grid = "grid",
        Bricks = "bricks",
        Neighbours = "neighbours",
        Tasks = "tasks",
        Members = "members",
        Field = "field",
        Bedrock = "bedrock",
        Material = "material",
        Carved = "carved",
        Inverted = "inverted",
        Edited = "edited",
        NewFrames = "new_frames",
        NewLists = "new_lists",
        NewAnchoredSolids = "new_anchored_solids",
        NewNeighbours = "new_neighbours",
        NewTotals = "new_totals",
        Vertices = "vertices",
        Draws = "draws",
        Counts = "counts",
        Indices = "indices",
        PreviousCounts = "previous_counts",
        PreviousIndices = "previous_indices",
    }
}

/// A resource to bind.
#[derive(Clone, Copy, Debug)]
pub(super) enum ResourceRef<'a> {
    Buffer(BufferId),
    Texture(TextureId),
    /// A buffer of a mesh page, which `Resources` does not own.
    PageBuffer(&'a wgpu::Buffer),
}

impl TextureId {
    /// The texture that stores this channel when no checkpoint is kept. Channels that share one are never live at once.
    pub fn to_shared_storage(self) -> Self {
        match self {
            Self::Chemical | Self::SavedChemical => Self::Finished,
            Self::Mechanical | Self::SavedMechanical => Self::Distance,
            Self::EtchPattern => Self::Base,
            _ => self,
        }
    }
}

impl Binding {
    /// The resource that is bound if a dispatch chooses none.
    pub fn default_resource(self) -> Option<ResourceRef<'static>> {
        match self {
            Self::Grid => Some(ResourceRef::Buffer(BufferId::Grid)),
            Self::Bricks => Some(ResourceRef::Texture(TextureId::Bricks)),
            Self::Neighbours => Some(ResourceRef::Buffer(BufferId::Neighbours)),
            Self::Tasks => Some(ResourceRef::Texture(TextureId::Tasks)),
            Self::Members => Some(ResourceRef::Texture(TextureId::Members)),
            // Writable aliases of variables that `shaders/common` and `shaders/mesh/page.wgsl` declare read-only.
            Self::NewFrames => Some(ResourceRef::Texture(TextureId::Frames)),
            Self::NewLists => Some(ResourceRef::Buffer(BufferId::Lists)),
            Self::NewAnchoredSolids => Some(ResourceRef::Texture(TextureId::AnchoredSolids)),
            Self::NewNeighbours => Some(ResourceRef::Buffer(BufferId::FinalNeighbours)),
            Self::NewTotals => Some(ResourceRef::Buffer(BufferId::Totals)),
            _ => None,
        }
    }
}

/// Selects the bricks that are meshed, in place of those before supersampling.
pub(super) const FINAL_BRICK_BINDINGS: [(Binding, ResourceRef<'static>); 3] = [
    (Binding::Grid, ResourceRef::Buffer(BufferId::FinalGrid)),
    (Binding::Bricks, ResourceRef::Texture(TextureId::FinalBricks)),
    (Binding::Neighbours, ResourceRef::Buffer(BufferId::FinalNeighbours)),
];

/// [`FINAL_BRICK_BINDINGS`], with the texture that holds those bricks' samples.
pub(super) fn bind_final_field(field: TextureId) -> [(Binding, ResourceRef<'static>); 4] {
    let [grid, bricks, neighbours] = FINAL_BRICK_BINDINGS;
    [grid, bricks, neighbours, (Binding::Field, ResourceRef::Texture(field))]
}

/// A compute entry point. `kernel_modules.rs` gives each one's shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum KernelId {
    // The field.
    Frames,
    Shapes,
    CarveSweeps,
    CarvePrisms,
    Envelope,
    MarkBricks,
    ListBricks,
    /// The erosion group that starts with this process.
    Erode(ProcessId),
    SubtractErosion,
    Grade,
    Retreat,
    Ground,
    Seal,
    Supersample,
    AnchorSolids,
    Deposit,
    Corridor,
    ErodedStamps,
    ExactStamps,
    Edit,
    FilterBrick,
    StoreFiltered,
    // Detachment.
    LabelComponents,
    LinkComponents,
    AnchorComponents,
    InvertDetachedComponents,
    // The prefix sum.
    ScanReduce,
    ScanDownsweep,
    // Marching cubes.
    Signs,
    CountCells,
    ListCells,
    CountMaterialCells,
    ListMaterialCells,
    Draws,
    Vertices,
    Triangles,
    // The mesh passes that finish a cave's surface.
    CountRefinements,
    ListRefinements,
    ProjectVertices,
    CountCuts,
    ListCuts,
    PlaceBorderVertices,
    WeldVertices,
    GatherNormals,
    ApplyNormals,
    ClipTriangles,
    // The variants that apply the strengths of areas.
    LocalErode(ProcessId),
    LocalRetreat,
    LocalVertices,
}
