//! The compute shader modules, and the entry point of each kernel.

use super::{
    erosion_group::{ErosionGroup, encode_process_mask},
    ids::KernelId,
    layout,
    shaders::{LinkedShader, ShaderFile, ShaderLibrary, embed_shaders},
    strength_overrides::declare_strength_indices,
};
use crate::{
    Result, field,
    math::{self, shader_constants::ShaderConstants},
    mesh,
    process::{self, PROCESSES, ProcessId, get_weight_index},
    report, terrain,
};

/// The WGSL that is generated from Rust, by import name.
const CONSTANT_FILES: [(&str, ShaderConstants); 24] = [
    ("constants/boundary", field::boundary::SHADER_CONSTANTS),
    ("constants/brick_ref", field::brick_ref::SHADER_CONSTANTS),
    ("constants/coating", field::sdf::coating::SHADER_CONSTANTS),
    ("constants/corridor_segment", field::sdf::corridor_segment::SHADER_CONSTANTS),
    ("constants/filter", field::sdf::filter::SHADER_CONSTANTS),
    ("constants/frame", field::frame::SHADER_CONSTANTS),
    ("constants/grid", field::SHADER_CONSTANTS),
    ("constants/ground", terrain::column::SHADER_CONSTANTS),
    ("constants/layout", layout::SHADER_CONSTANTS),
    ("constants/mesh_table", mesh::table::SHADER_CONSTANTS),
    ("constants/noise", math::noise::SHADER_CONSTANTS),
    ("constants/recipe", layout::declare_recipe_uniform),
    ("constants/report", report::SHADER_CONSTANTS),
    ("constants/retreat", process::retreat::SHADER_CONSTANTS),
    ("constants/retreat_pass", field::retreat::SHADER_CONSTANTS),
    ("constants/rock", field::rock::SHADER_CONSTANTS),
    ("constants/shape", field::sdf::shape::SHADER_CONSTANTS),
    ("constants/fracture", field::sdf::fracture::SHADER_CONSTANTS),
    ("constants/solid", field::sdf::solid::SHADER_CONSTANTS),
    ("constants/stamp", field::sdf::stamp::SHADER_CONSTANTS),
    ("constants/strata", field::strata::SHADER_CONSTANTS),
    ("constants/strengths", declare_strength_indices),
    ("constants/surface", mesh::surface_constants::SHADER_CONSTANTS),
    ("constants/terraces", field::sdf::terraces::SHADER_CONSTANTS),
];

/// A shader module and the kernels that are compiled from it.
#[derive(Clone, Debug)]
pub(super) struct KernelModule {
    pub source: LinkedShader,
    pub entry_points: Vec<(KernelId, &'static str)>,
    /// Whether it is compiled at its first dispatch, and not with the pipeline.
    pub is_lazy: bool,
}

/// Describes a [`KernelModule`] before it is linked.
#[derive(Clone)]
struct ModuleDescriptor {
    /// The import names of the root files. The first one names the module.
    roots: Vec<String>,
    entry_points: Vec<(KernelId, &'static str)>,
    /// WGSL constants that select a variant of the root file.
    specialization: String,
    is_lazy: bool,
}

impl ModuleDescriptor {
    fn new(root: &str, entry_points: &[(KernelId, &'static str)]) -> Self {
        Self {
            roots: vec![root.to_owned()],
            entry_points: entry_points.to_vec(),
            specialization: String::new(),
            is_lazy: false,
        }
    }

    /// Defers compilation to the first dispatch, for a feature that most recipes do not use.
    fn lazy(self) -> Self {
        Self { is_lazy: true, ..self }
    }

    fn with_flag(mut self, name: &str, value: bool) -> Self {
        self.specialization += &format!("const {name}: bool = {value};\n");
        self
    }

    /// Sets `WEIGHT_INDEX` to the index of a process's weight in the flow frame.
    fn with_weight_index(mut self, process: ProcessId) -> Self {
        self.specialization += &format!("const WEIGHT_INDEX: u32 = {};\n", get_weight_index(process));
        self
    }
}

/// The modules of a [`Mesher`](crate::gpu::Mesher).
pub(super) fn link_mesher_modules() -> Result<Vec<KernelModule>> {
    let mut descriptors = describe_marching_cubes();
    descriptors.extend([
        ModuleDescriptor::new("mesh/plain_vertices", &[(KernelId::Vertices, "emit_vertices")]),
        // Only a field that the caller supplies can have a material for each sample.
        ModuleDescriptor::new(
            "mesh/classify",
            &[(KernelId::CountMaterialCells, "count_cells"), (KernelId::ListMaterialCells, "list_cells")],
        )
        .with_flag("HAS_MATERIALS", true),
    ]);
    link_modules(descriptors)
}

/// The modules of a [`Pipeline`](crate::gpu::Pipeline).
pub(super) fn link_pipeline_modules() -> Result<Vec<KernelModule>> {
    let mut descriptors = describe_field_passes();
    descriptors.extend(ErosionGroup::list_all().map(describe_erosion_group));
    descriptors.extend(describe_marching_cubes());
    descriptors.extend(describe_surface_passes());
    link_modules(descriptors.into_iter().flat_map(describe_strength_variants).collect())
}

/// `module` alone, or its two variants if its kernel calls `sample_strength`.
fn describe_strength_variants(mut module: ModuleDescriptor) -> Vec<ModuleDescriptor> {
    let (kernel, entry_point) = module.entry_points[0];
    let Some((local_kernel, _)) = kernel.find_local_variant() else { return vec![module] };
    let mut local_module =
        ModuleDescriptor { entry_points: vec![(local_kernel, entry_point)], ..module.clone() };
    local_module.roots.push("common/local_strengths".into());
    module.roots.push("common/global_strengths".into());
    vec![module, local_module.lazy()]
}

fn describe_field_passes() -> Vec<ModuleDescriptor> {
    vec![
        ModuleDescriptor::new("pass/frames", &[(KernelId::Frames, "blend_frames")]),
        ModuleDescriptor::new("pass/shapes", &[(KernelId::Shapes, "evaluate_shapes")]),
        ModuleDescriptor::new("pass/carve", &[(KernelId::CarveSweeps, "carve_features")])
            .with_flag("PRISMS", false),
        ModuleDescriptor::new("pass/carve", &[(KernelId::CarvePrisms, "carve_features")])
            .with_flag("PRISMS", true),
        ModuleDescriptor::new(
            "pass/boundary",
            &[(KernelId::Envelope, "apply_envelope"), (KernelId::Seal, "seal_boundary")],
        ),
        describe_brick_selection(),
        ModuleDescriptor::new("pass/subtract_erosion", &[(KernelId::SubtractErosion, "subtract_erosion")]),
        ModuleDescriptor::new("pass/retreat", &[(KernelId::Retreat, "apply_retreat")]),
        ModuleDescriptor::new("pass/supersample", &[(KernelId::Supersample, "supersample_field")]),
        ModuleDescriptor::new("pass/anchor_solids", &[(KernelId::AnchorSolids, "anchor_solids")]),
        ModuleDescriptor::new("pass/deposit", &[(KernelId::Deposit, "deposit_solids")]),
        ModuleDescriptor::new("pass/grade", &[(KernelId::Grade, "grade_bedrock")]),
        ModuleDescriptor::new("pass/ground", &[(KernelId::Ground, "open_ground")]).lazy(),
        ModuleDescriptor::new("pass/corridor", &[(KernelId::Corridor, "apply_corridor")]),
        ModuleDescriptor::new(
            "pass/stamp",
            &[(KernelId::ErodedStamps, "apply_eroded_stamps"), (KernelId::ExactStamps, "apply_exact_stamps")],
        )
        .lazy(),
        ModuleDescriptor::new("pass/edit", &[(KernelId::Edit, "apply_edits")]),
        ModuleDescriptor::new(
            "pass/filter",
            &[(KernelId::FilterBrick, "filter_brick"), (KernelId::StoreFiltered, "store_filtered")],
        )
        .lazy(),
        ModuleDescriptor::new(
            "pass/detach",
            &[
                (KernelId::LabelComponents, "label_components"),
                (KernelId::LinkComponents, "link_components"),
                (KernelId::AnchorComponents, "anchor_components"),
                (KernelId::InvertDetachedComponents, "invert_detached_components"),
            ],
        ),
    ]
}

fn describe_brick_selection() -> ModuleDescriptor {
    let entry_points = [(KernelId::MarkBricks, "mark_bricks"), (KernelId::ListBricks, "list_bricks")];
    let first_processes = encode_process_mask(ErosionGroup::list_all().map(ErosionGroup::first_process));
    ModuleDescriptor {
        specialization: format!("const FIRST_PROCESS_MASK: u32 = {first_processes};\n"),
        ..ModuleDescriptor::new("pass/select", &entry_points)
    }
}

fn describe_erosion_group(group: ErosionGroup) -> ModuleDescriptor {
    let process_files = group.processes.iter().map(|&process| format!("process/{}", PROCESSES[process].name));
    ModuleDescriptor {
        roots: process_files.chain(["pass/erosion".to_owned()]).collect(),
        entry_points: vec![(KernelId::Erode(group.first_process()), "accumulate_erosion")],
        specialization: group.generate_wgsl(),
        is_lazy: false,
    }
}

/// Every stage of marching cubes except [`KernelId::Vertices`], which has two variants.
fn describe_marching_cubes() -> Vec<ModuleDescriptor> {
    vec![
        ModuleDescriptor::new("mesh/signs", &[(KernelId::Signs, "pack_signs")]),
        ModuleDescriptor::new(
            "mesh/scan",
            &[(KernelId::ScanReduce, "reduce_runs"), (KernelId::ScanDownsweep, "scan_runs")],
        ),
        ModuleDescriptor::new(
            "mesh/classify",
            &[(KernelId::CountCells, "count_cells"), (KernelId::ListCells, "list_cells")],
        )
        .with_flag("HAS_MATERIALS", false),
        ModuleDescriptor::new("mesh/draws", &[(KernelId::Draws, "write_draws")]),
        ModuleDescriptor::new("mesh/triangles", &[(KernelId::Triangles, "build_triangles")]),
    ]
}

/// The vertex attributes of a cave, and the mesh passes that finish its surface.
fn describe_surface_passes() -> Vec<ModuleDescriptor> {
    vec![
        ModuleDescriptor::new("mesh/vertex_attributes", &[(KernelId::Vertices, "emit_vertices")])
            .with_weight_index(ProcessId::Scallops),
        ModuleDescriptor::new(
            "mesh/split",
            &[(KernelId::CountRefinements, "count_splits"), (KernelId::ListRefinements, "list_splits")],
        )
        .with_flag("CUTS", false),
        ModuleDescriptor::new(
            "mesh/split",
            &[(KernelId::CountCuts, "count_splits"), (KernelId::ListCuts, "list_splits")],
        )
        .with_flag("CUTS", true),
        ModuleDescriptor::new(
            "mesh/project",
            &[
                (KernelId::ProjectVertices, "project_vertex"),
                (KernelId::PlaceBorderVertices, "place_border_vertex"),
            ],
        ),
        ModuleDescriptor::new("mesh/clip", &[(KernelId::ClipTriangles, "clip_triangles")]).lazy(),
        ModuleDescriptor::new(
            "mesh/normals",
            &[
                (KernelId::WeldVertices, "weld_vertices"),
                (KernelId::GatherNormals, "gather_normals"),
                (KernelId::ApplyNormals, "apply_normals"),
            ],
        ),
    ]
}

fn link_modules(descriptors: Vec<ModuleDescriptor>) -> Result<Vec<KernelModule>> {
    let library = ShaderLibrary::new(list_shader_files());
    descriptors
        .into_iter()
        .map(|descriptor| {
            // The linker visits its last root first.
            let roots: Vec<&str> = descriptor.roots.iter().rev().map(String::as_str).collect();
            let mut source = library.link(&roots)?;
            source.files.push(ShaderFile::new("constants/specialization", descriptor.specialization));
            Ok(KernelModule { source, entry_points: descriptor.entry_points, is_lazy: descriptor.is_lazy })
        })
        .collect()
}

/// Every file that a compute shader can import. The renderer shares some of them.
pub(crate) fn list_shader_files() -> impl Iterator<Item = ShaderFile> {
    let embedded = embed_shaders![
        "common/area_volume",
        "common/atlas",
        "common/brush",
        "common/coating",
        "common/corridor_segment",
        "common/dispatch",
        "common/draw_arguments",
        "common/field",
        "common/fracture",
        "common/frame",
        "common/global_strengths",
        "common/lists",
        "common/local_strengths",
        "common/mask",
        "common/noise",
        "common/rock",
        "common/sample_context",
        "common/shape",
        "common/solid",
        "common/statistics",
        "common/strata",
        "common/strata_tables",
        "common/table",
        "common/terraces",
        "mesh/classify",
        "mesh/clip",
        "mesh/coverage",
        "mesh/draws",
        "mesh/normals",
        "mesh/page",
        "mesh/plain_vertices",
        "mesh/project",
        "mesh/scan",
        "mesh/signs",
        "mesh/solid_query",
        "mesh/split",
        "mesh/triangles",
        "mesh/vertex_attributes",
        "mesh/vertices",
        "pass/anchor_solids",
        "pass/boundary",
        "pass/carve",
        "pass/corridor",
        "pass/deposit",
        "pass/detach",
        "pass/edit",
        "pass/erosion",
        "pass/filter",
        "pass/frames",
        "pass/grade",
        "pass/ground",
        "pass/retreat",
        "pass/select",
        "pass/shapes",
        "pass/stamp",
        "pass/subtract_erosion",
        "pass/supersample",
    ];
    let constants = CONSTANT_FILES.map(|(name, generate)| ShaderFile::new(name, generate()));
    let processes = PROCESSES.iter().filter_map(|process| {
        Some(ShaderFile::new(format!("process/{}", process.name), process.erosion?.shader))
    });
    embedded.into_iter().chain(constants).chain(processes)
}
