//! Compiles shader modules into compute pipelines, and resolves their variables to typed ids.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{
    device::Gpu,
    ids::{Binding, BufferId, KernelId, TextureId},
    kernel_modules::KernelModule,
    shaders::{create_shader_module, find_used_bindings},
};
use crate::{Error, Result, math::try_get_or_compute};

/// A compiled entry point.
#[derive(Debug)]
pub(super) struct Kernel {
    /// The debug label of its pipeline and bind groups.
    pub label: String,
    pub pipeline: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
    pub variables: Vec<UsedVariable>,
}

/// A global variable that a kernel uses.
#[derive(Clone, Copy, Debug)]
pub(super) struct UsedVariable {
    pub variable: Variable,
    pub binding: u32,
    /// Whether it is declared writable, which is what wgpu places barriers by.
    pub is_written: bool,
}

type KernelMap = FxHashMap<KernelId, Arc<Kernel>>;

/// The kernels of a set of modules.
#[derive(Debug)]
pub(super) struct Kernels {
    compiled: KernelMap,
    lazy_modules: Vec<(KernelModule, OnceLock<KernelMap>)>,
}

impl Kernels {
    /// The kernel `id`. The first call for a kernel of a lazy module compiles that module.
    pub fn get_or_compile(&self, gpu: &Gpu, id: KernelId) -> Result<&Arc<Kernel>> {
        let mut lazy_modules = self.lazy_modules.iter();
        let kernels =
            match lazy_modules.find(|(module, _)| module.entry_points.iter().any(|entry| entry.0 == id)) {
                Some((module, cell)) => try_get_or_compute(cell, || {
                    gpu.with_compile_scope(|| compile_module(&gpu.device, module))
                })?,
                None => &self.compiled,
            };
        kernels.get(&id).ok_or_else(|| Error::internal(format!("the kernel {id:?} is not compiled")))
    }
}

/// What a WGSL global variable refers to.
#[derive(Clone, Copy, Debug)]
pub(super) enum Variable {
    Args,
    Binding(Binding),
    Buffer(BufferId),
    Texture(TextureId),
}

impl Variable {
    fn from_name(name: &str) -> Result<Self> {
        if name == "args" {
            return Ok(Self::Args);
        }
        Binding::from_name(name)
            .map(Self::Binding)
            .or_else(|| BufferId::from_name(name).map(Self::Buffer))
            .or_else(|| TextureId::from_name(name).map(Self::Texture))
            .ok_or_else(|| {
                Error::Shader(format!("the variable `{name}` is not a `Binding`, `BufferId` or `TextureId`"))
            })
    }
}

/// Compiles the modules that are not lazy, in parallel.
pub(super) fn compile_kernels(gpu: &Gpu, modules: &[KernelModule]) -> Result<Kernels> {
    let compiled: Vec<KernelMap> = modules
        .par_iter()
        .filter(|module| !module.is_lazy)
        .map(|module| gpu.with_compile_scope(|| compile_module(&gpu.device, module)))
        .collect::<Result<_>>()?;
    let lazy_modules = modules.iter().filter(|module| module.is_lazy);
    Ok(Kernels {
        compiled: compiled.into_iter().flatten().collect(),
        lazy_modules: lazy_modules.map(|module| (module.clone(), OnceLock::new())).collect(),
    })
}

fn compile_module(device: &wgpu::Device, module: &KernelModule) -> Result<KernelMap> {
    let (naga_module, info) = module.source.parse()?;
    let root_name = &module.source.files[0].name;
    let shader = create_shader_module(device, root_name, naga_module.clone());
    let mut kernels = KernelMap::default();
    for &(id, entry_point) in &module.entry_points {
        let label = format!("{root_name}:{entry_point}");
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(&label),
            layout: None,
            module: &shader,
            entry_point: Some(entry_point),
            compilation_options: Default::default(),
            cache: None,
        });
        let variables = find_used_bindings(&naga_module, &info, &[entry_point])
            .into_iter()
            .map(|(name, binding)| {
                let is_written = is_writable(&naga_module, name);
                Ok(UsedVariable { variable: Variable::from_name(name)?, binding, is_written })
            })
            .collect::<Result<_>>()?;
        let layout = pipeline.get_bind_group_layout(0);
        kernels.insert(id, Arc::new(Kernel { label, pipeline, layout, variables }));
    }
    Ok(kernels)
}

fn is_writable(module: &naga::Module, name: &str) -> bool {
    let mut globals = module.global_variables.iter().map(|(_, global)| global);
    globals.find(|global| global.name.as_deref() == Some(name)).is_some_and(|global| {
        match (global.space, &module.types[global.ty].inner) {
            (naga::AddressSpace::Storage { access }, _)
            | (_, &naga::TypeInner::Image { class: naga::ImageClass::Storage { access, .. }, .. }) => {
                access.contains(naga::StorageAccess::STORE)
            }
            _ => false,
        }
    })
}
