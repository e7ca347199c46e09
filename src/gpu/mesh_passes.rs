//! The commands that mesh one page: marching cubes, then the passes that finish a cave's surface.
//!
//! Marching cubes counts, scans and lists the surface's edges and cells, and then runs one thread for each vertex
//! and each triangle.

use std::ops::Range;

use super::{
    args::Args,
    ids::{
        Binding, BufferId, KernelId,
        ResourceRef::{Buffer, PageBuffer, Texture},
        TextureId, bind_final_field,
    },
    inputs::{is_supersampled, select_bedrock_texture},
    layout::WORD_BYTES,
    mesh::{Page, TRIANGLE_BYTES},
    recorder::{DispatchSize, PageItems, Recorder},
    scan::{compute_scan_bytes, queue_scan},
    status::TOTALS_BYTES,
};
use crate::{
    Blueprint, Group, Result,
    blueprint::{MeshPass, Step},
    field::{BRICK_SAMPLES, bricks::Chunk},
    math::{random::derive_stream_seed, streams},
    mesh::MaterialWeights,
    recipe::Stage,
};

/// One sign bit for each sample.
const SIGN_WORDS_PER_BRICK: usize = BRICK_SAMPLES / u32::BITS as usize;
/// A brick has 8 × 8 columns, and owns one more along each axis at the end of a chunk.
const ROWS_PER_BRICK: usize = 9;
const COLUMNS_PER_ROW: usize = 9;
/// The size of an element of `columns` in `shaders/mesh/page.wgsl`.
const COLUMN_BYTES: u64 = 2 * WORD_BYTES;
/// The welding hash table has a load factor of at most one half.
const WELD_TABLE_BYTES_PER_VERTEX: u64 = 2 * WORD_BYTES;
/// The size of an element of `normal_sums` in `shaders/mesh/normals.wgsl`.
const NORMAL_SUM_BYTES: u64 = 4 * WORD_BYTES;
/// Ping-pong buffers: a pass that splits triangles reads one and writes the other.
const COUNT_BUFFERS: [BufferId; 2] = [BufferId::Counts, BufferId::OtherCounts];

/// The field to mesh.
#[derive(Clone, Copy, Debug)]
pub(super) struct MeshInput<'a> {
    pub chunks: &'a [Chunk],
    /// Slots past the last chunk are read as neighbours, and are not meshed.
    pub slot_count: usize,
    pub field: TextureId,
    /// The field before any deposit.
    pub bedrock: TextureId,
    pub has_materials: bool,
    /// `None` for a field that the caller supplied.
    pub blueprint: Option<&'a Blueprint>,
    pub passes: &'a [MeshPass],
    /// Whether [`BufferId::Signs`] already matches `field`.
    pub has_signs: bool,
}

impl<'a> MeshInput<'a> {
    /// A cave's final field.
    pub fn from_blueprint(blueprint: &'a Blueprint, passes: &'a [MeshPass]) -> Self {
        Self {
            chunks: &blueprint.inputs.final_bricks.chunks,
            slot_count: blueprint.inputs.final_bricks.len(),
            field: TextureId::Finished,
            bedrock: select_bedrock_texture(blueprint),
            has_materials: false,
            blueprint: Some(blueprint),
            passes,
            has_signs: matches!(blueprint.list_steps(Stage::Deposits).last(), Some(Step::Detach(_))),
        }
    }
}

/// Packs the signs of the first `slot_count` bricks of `field` into [`BufferId::Signs`].
pub(super) fn queue_signs(recorder: &mut Recorder, slot_count: usize, field: TextureId) -> Result<()> {
    let word_count = SIGN_WORDS_PER_BRICK * slot_count;
    recorder.resources.reserve_buffer(BufferId::Signs, WORD_BYTES * word_count as u64)?;
    let args = Args::from_range(0..slot_count);
    recorder.dispatch(KernelId::Signs, args, DispatchSize::Threads(word_count), &bind_final_field(field))
}

fn splits_triangles(pass: MeshPass) -> bool {
    matches!(pass, MeshPass::Refine | MeshPass::Cut)
}

/// Queues the commands for one page.
pub(super) struct PagePasses<'a> {
    recorder: &'a mut Recorder,
    input: MeshInput<'a>,
    page: &'a Page,
    args: Args,
    /// The index of the ping-pong buffers that are being written. The page's own index buffer is number 0.
    target_index: usize,
}

impl<'a> PagePasses<'a> {
    pub fn new(
        recorder: &'a mut Recorder,
        input: MeshInput<'a>,
        page: &'a Page,
        slots: Range<usize>,
    ) -> Self {
        let args = Args {
            seed: input
                .blueprint
                .map_or(0, |blueprint| derive_stream_seed(blueprint.recipe.seed, streams::WETNESS)),
            vertex_capacity: page.buffers.capacity.vertices as u32,
            triangle_capacity: page.buffers.capacity.triangles as u32,
            chunk_count: page.coordinates.len() as u32,
            supersample_shift: input.blueprint.is_some_and(is_supersampled).into(),
            ..Args::from_range(slots)
        };
        // Each split swaps the buffers, and the last one must write the page's own.
        let target_index = input.passes.iter().filter(|&&pass| splits_triangles(pass)).count() % 2;
        Self { recorder, input, page, args, target_index }
    }

    pub fn queue(mut self) -> Result<()> {
        self.reserve_scratch_buffers()?;
        self.recorder.clear_buffer(BufferId::Totals, 0..TOTALS_BYTES)?;
        if self.input.has_materials {
            self.queue_compaction(KernelId::CountMaterialCells, KernelId::ListMaterialCells)?;
        } else {
            self.queue_compaction(KernelId::CountCells, KernelId::ListCells)?;
        }
        let kernel = KernelId::Vertices;
        let kernel =
            self.input.blueprint.map_or(kernel, |blueprint| kernel.select_variant(&blueprint.recipe));
        self.dispatch(kernel, DispatchSize::PageItems(PageItems::Vertices))?;
        self.dispatch(KernelId::Triangles, DispatchSize::PageItems(PageItems::Triangles))?;
        let mut is_welded = false;
        for &pass in self.input.passes {
            match pass {
                MeshPass::Refine => {
                    self.queue_split(
                        KernelId::CountRefinements,
                        KernelId::ListRefinements,
                        KernelId::ProjectVertices,
                    )?;
                }
                MeshPass::Cut => {
                    self.queue_split(KernelId::CountCuts, KernelId::ListCuts, KernelId::PlaceBorderVertices)?;
                }
                MeshPass::Clip => {
                    self.dispatch(KernelId::ClipTriangles, DispatchSize::PageItems(PageItems::Triangles))?
                }
                MeshPass::FaceNormals | MeshPass::Smooth => {
                    if !is_welded {
                        self.queue_weld()?;
                    }
                    self.queue_normals(pass == MeshPass::Smooth)?;
                }
            }
            is_welded = !splits_triangles(pass);
        }
        Ok(())
    }

    fn slot_count(&self) -> usize {
        self.args.count as usize
    }

    fn row_count(&self) -> usize {
        self.slot_count() * ROWS_PER_BRICK
    }

    /// For each row, a vertex count and a triangle count for each group. The last word receives the total.
    fn counter_count(&self) -> usize {
        self.row_count() * (1 + Group::ALL.len()) + 1
    }

    fn reserve_scratch_buffers(&mut self) -> Result<()> {
        let counter_bytes = compute_scan_bytes(self.counter_count());
        let column_bytes = COLUMN_BYTES * (COLUMNS_PER_ROW * self.row_count()) as u64;
        let capacity = self.page.buffers.capacity;
        let resources = &mut self.recorder.resources;
        resources.reserve_buffer(BufferId::Counts, counter_bytes)?;
        resources.reserve_buffer(BufferId::Columns, column_bytes)?;
        if self.input.blueprint.is_some() {
            resources.reserve_buffer(BufferId::VertexGroups, WORD_BYTES * capacity.vertices)?;
            resources.reserve_buffer(BufferId::OtherCounts, counter_bytes)?;
            resources.reserve_buffer(BufferId::OtherIndices, TRIANGLE_BYTES * capacity.triangles)?;
            resources.reserve_buffer(
                BufferId::MaterialWeights,
                size_of::<MaterialWeights>() as u64 * capacity.vertices,
            )?;
        }
        Ok(())
    }

    fn dispatch(&mut self, kernel: KernelId, size: DispatchSize) -> Result<()> {
        let input = self.input;
        let material = if input.has_materials { TextureId::Material } else { input.field };
        let index_buffers = [PageBuffer(self.page.indices()), Buffer(BufferId::OtherIndices)];
        let source_index = 1 - self.target_index;
        let [grid, bricks, neighbours, field] = bind_final_field(input.field);
        let bindings = [
            grid,
            bricks,
            neighbours,
            field,
            (Binding::Material, Texture(material)),
            (Binding::Bedrock, Texture(input.bedrock)),
            (Binding::Vertices, PageBuffer(self.page.vertices())),
            (Binding::Draws, PageBuffer(self.page.draws())),
            (Binding::Counts, Buffer(COUNT_BUFFERS[self.target_index])),
            (Binding::Indices, index_buffers[self.target_index]),
            (Binding::PreviousCounts, Buffer(COUNT_BUFFERS[source_index])),
            (Binding::PreviousIndices, index_buffers[source_index]),
        ];
        self.recorder.dispatch(kernel, self.args, size, &bindings)
    }

    /// Stream compaction: count each row's output, scan the counts, and write the output at those offsets.
    fn queue_compaction(&mut self, count_kernel: KernelId, list_kernel: KernelId) -> Result<()> {
        let per_row = DispatchSize::Threads(self.row_count());
        let counters = 0..self.counter_count();
        self.dispatch(count_kernel, per_row)?;
        queue_scan(self.recorder, COUNT_BUFFERS[self.target_index], counters)?;
        self.dispatch(KernelId::Draws, DispatchSize::Threads(self.slot_count()))?;
        self.dispatch(list_kernel, per_row)
    }

    fn queue_split(
        &mut self,
        count_kernel: KernelId,
        list_kernel: KernelId,
        vertex_kernel: KernelId,
    ) -> Result<()> {
        self.target_index = 1 - self.target_index;
        self.queue_compaction(count_kernel, list_kernel)?;
        self.dispatch(vertex_kernel, DispatchSize::PageItems(PageItems::AddedVertices))
    }

    fn reserve_zeroed(&mut self, id: BufferId, byte_count: u64) -> Result<()> {
        self.recorder.resources.reserve_buffer(id, byte_count)?;
        self.recorder.clear_buffer(id, 0..byte_count)
    }

    fn queue_weld(&mut self) -> Result<()> {
        let vertex_capacity = self.page.buffers.capacity.vertices;
        self.recorder.resources.reserve_buffer(BufferId::Representatives, WORD_BYTES * vertex_capacity)?;
        self.reserve_zeroed(BufferId::WeldTable, WELD_TABLE_BYTES_PER_VERTEX * vertex_capacity)?;
        self.dispatch(KernelId::WeldVertices, DispatchSize::PageItems(PageItems::Vertices))
    }

    fn queue_normals(&mut self, is_smoothing: bool) -> Result<()> {
        self.args.is_smoothing = is_smoothing.into();
        self.reserve_zeroed(BufferId::NormalSums, NORMAL_SUM_BYTES * self.page.buffers.capacity.vertices)?;
        self.dispatch(KernelId::GatherNormals, DispatchSize::PageItems(PageItems::Triangles))?;
        self.dispatch(KernelId::ApplyNormals, DispatchSize::PageItems(PageItems::Vertices))
    }
}
