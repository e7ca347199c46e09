//! Marching cubes on the GPU, for a field that the caller supplies.

use std::sync::Arc;

use super::{
    context::ComputeContext,
    device::Gpu,
    ids::{BufferId, TextureId},
    kernel_modules::link_mesher_modules,
    kernels::compile_kernels,
    layout::{BrickRecord, GridUniform},
    mesh::GpuMesh,
    mesh_passes::MeshInput,
};
use crate::{Error, Field, Result, field::bricks::BrickLayout};

/// Meshes any [`Field`] on the GPU.
///
/// ```
/// use speleo::{Field, gpu::{Gpu, Mesher}};
///
/// // A sphere of air, 10 m in radius, in 32³ samples of rock.
/// let from_centre = |index: usize| [1, 32, 1024].map(|stride| (index / stride % 32) as f32 - 15.5);
/// let distance = |[x, y, z]: [f32; 3]| (x * x + y * y + z * z).sqrt() - 10.0;
/// let values: Vec<f32> = (0..32 * 32 * 32).map(from_centre).map(distance).collect();
///
/// let field = Field::from_samples([32; 3], 1.0, &values)?;
/// let mesh = Mesher::new(&Gpu::open()?)?.mesh(&field)?.read()?;
/// assert!(mesh.audit().is_closed_cave());
/// # Ok::<(), speleo::Error>(())
/// ```
#[derive(Debug)]
pub struct Mesher {
    pub(super) context: ComputeContext,
    uploaded_field: Option<UploadedField>,
}

/// Describes the field that is in device memory.
#[derive(Debug)]
struct UploadedField {
    bricks: Arc<BrickLayout>,
    has_materials: bool,
}

impl Mesher {
    /// Compiles the mesher's shaders.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let kernels = compile_kernels(gpu, &link_mesher_modules()?)?;
        Ok(Self { context: ComputeContext::new(gpu, Arc::new(kernels))?, uploaded_field: None })
    }

    /// Uploads a field, and waits for its mesh. The mesh is open where the surface leaves the samples.
    pub fn mesh(&mut self, field: &Field) -> Result<GpuMesh> {
        self.uploaded_field = None;
        self.context.with_error_recovery(|context| {
            let resources = &mut context.recorder.resources;
            resources.upload_buffer(BufferId::FinalGrid, &[GridUniform::new(&field.bricks)])?;
            resources.upload_table(TextureId::FinalBricks, &BrickRecord::from_bricks(&field.bricks, None))?;
            resources.upload_buffer(BufferId::FinalNeighbours, &field.build_neighbour_table())?;
            resources.upload_atlas(TextureId::Distance, field.distance.iter())?;
            if let Some(material) = &field.material {
                resources.upload_atlas(TextureId::Material, material.iter())?;
            }
            resources.submit_uploads();
            Ok(())
        })?;
        self.uploaded_field =
            Some(UploadedField { bricks: field.bricks.clone(), has_materials: field.material.is_some() });
        self.remesh()
    }

    /// Meshes the last field again. This is [`Self::mesh`] without the upload, for benchmarks.
    pub fn remesh(&mut self) -> Result<GpuMesh> {
        let Some(field) = self.uploaded_field.take() else {
            return Err(Error::invalid_state(
                "`Mesher::remesh` requires an uploaded field; call `mesh` first",
            ));
        };
        let input = MeshInput {
            chunks: &field.bricks.chunks,
            slot_count: field.bricks.len(),
            field: TextureId::Distance,
            bedrock: TextureId::Distance,
            has_materials: field.has_materials,
            blueprint: None,
            passes: &[],
            has_signs: false,
        };
        loop {
            if let Some(mesh) = self.context.with_error_recovery(|context| try_mesh(context, input))? {
                self.uploaded_field = Some(field);
                return Ok(mesh);
            }
        }
    }
}

/// Runs the mesher once and blocks. Returns `None` if a page overflowed.
fn try_mesh(context: &mut ComputeContext, input: MeshInput<'_>) -> Result<Option<GpuMesh>> {
    context.reset()?;
    let gpu = context.gpu().clone();
    let ComputeContext { recorder, page_pool, readback } = context;
    gpu.submit_and_wait(|encoder| {
        page_pool.queue_mesh(recorder, input)?;
        recorder.encode_all(encoder)?;
        readback.request(recorder, encoder)
    })?;
    Ok(page_pool.finish_mesh(&gpu, &readback.wait(recorder)?.page_counts))
}
