//! The blocking API: selects a backend, and generates a cave from a recipe in one call.

use std::time::Instant;

use crate::{
    Blueprint, Cave, Error, Field, Mesh, Recipe, Result,
    gpu::{Gpu, Mesher, Pipeline, device::try_adapters},
    recipe::InputFiles,
    report::to_milliseconds,
    session::{BlockingExecutor, ComputeBackend, GenerationSession},
};

/// Where generation runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Backend {
    /// The first adapter that opens and compiles the shaders, hardware before software, else the CPU.
    #[default]
    Auto,
    /// The same adapter as `Auto`, but an error instead of the CPU fallback.
    Gpu,
    /// The CPU reference.
    Cpu,
}

/// Generates caves. Reuse one instance: it holds the compiled shaders, the allocations and the checkpoints.
#[derive(Debug)]
pub struct Generator {
    session: GenerationSession<BlockingExecutor>,
    /// Compiled by the first call to [`Self::mesh`] on the GPU.
    mesher: Option<Box<Mesher>>,
}

impl Generator {
    /// Opens a backend. Each adapter that fails is logged as a warning, and listed in
    /// [`Report::fallback_causes`](crate::Report::fallback_causes).
    pub fn new(backend: Backend) -> Result<Self> {
        profiling::scope!("open backend");
        let start_time = Instant::now();
        let adapters = if backend == Backend::Cpu { Vec::new() } else { Gpu::adapters(&Gpu::instance()) };
        let mut generator =
            Self::from_adapters(backend, &adapters, |adapter| Pipeline::new(&Gpu::on(adapter)?))?;
        generator.session.executor.startup_ms = to_milliseconds(start_time.elapsed());
        Ok(generator)
    }

    fn from_adapters(
        backend: Backend,
        adapters: &[wgpu::Adapter],
        create_pipeline: impl FnMut(&wgpu::Adapter) -> Result<Pipeline>,
    ) -> Result<Self> {
        let mut fallback_causes = Vec::new();
        let backend = match try_adapters(adapters, &mut fallback_causes, create_pipeline) {
            Ok(pipeline) => ComputeBackend::Gpu(Box::new(pipeline)),
            Err(error) if backend == Backend::Gpu => return Err(error),
            Err(error) => {
                if backend == Backend::Auto {
                    log::warn!("generating on the CPU: {error}");
                    if adapters.is_empty() {
                        fallback_causes.push("there is no graphics adapter".to_owned());
                    }
                }
                ComputeBackend::Cpu { last_field: None }
            }
        };
        let executor = BlockingExecutor { backend, startup_ms: 0.0, fallback_causes };
        Ok(Self { session: GenerationSession::new(executor), mesher: None })
    }

    /// The device, or `None` on the CPU backend.
    pub fn gpu(&self) -> Option<&Gpu> {
        match &self.session.executor.backend {
            ComputeBackend::Gpu(pipeline) => Some(pipeline.gpu()),
            ComputeBackend::Cpu { .. } => None,
        }
    }

    /// The compiled pipeline, or `None` on the CPU backend.
    pub(crate) fn into_pipeline(self) -> Option<Pipeline> {
        match self.session.executor.backend {
            ComputeBackend::Gpu(pipeline) => Some(*pipeline),
            ComputeBackend::Cpu { .. } => None,
        }
    }

    /// Sets the source of the files that later recipes name. The default is the file system.
    pub fn set_input_files(&mut self, files: InputFiles) {
        self.session.input_files = files;
    }

    /// Generates a cave, and blocks until it is complete. The GPU reruns only the passes that differ from the last
    /// recipe's. A `playable` cave is also [repaired](Self::mend), which reads its mesh back.
    pub fn generate(&mut self, recipe: &Recipe) -> Result<Cave> {
        self.session.generate(recipe)
    }

    /// Repairs a `playable` cave: generates it again until [`Cave::mended`] returns `None`. Any other cave is
    /// returned unchanged. [`Cave::verify`] reports the faults that remain.
    pub fn mend(&mut self, cave: Cave) -> Result<Cave> {
        self.session.repair(cave)
    }

    /// Generates the cave of a prepared blueprint, with no playability check or repair.
    pub fn build(&mut self, blueprint: Blueprint) -> Result<Cave> {
        self.session.set_blueprint(blueprint.clone());
        self.session.build(blueprint)
    }

    /// The field of the last cave.
    pub fn field(&self) -> Result<Field> {
        match &self.session.executor.backend {
            ComputeBackend::Gpu(pipeline) if pipeline.has_field() => pipeline.field(),
            ComputeBackend::Cpu { last_field: Some(field) } => Ok(field.clone()),
            _ => Err(Error::invalid_state(
                "`Generator::field` requires a completed generation; call `generate` or `build` first",
            )),
        }
    }

    /// The last cave's field before deposition, and its anchored solids.
    #[cfg(test)]
    pub(crate) fn read_bedrock(&self) -> (Field, Vec<crate::field::sdf::solid::AnalyticSolid>) {
        let ComputeBackend::Gpu(pipeline) = &self.session.executor.backend else {
            panic!("`Generator::bedrock` requires the GPU backend")
        };
        pipeline.read_bedrock().unwrap()
    }

    /// Meshes any field. [`Mesher`] does the same, and leaves the mesh on the GPU.
    pub fn mesh(&mut self, field: &Field) -> Result<Mesh> {
        let ComputeBackend::Gpu(pipeline) = &self.session.executor.backend else {
            return Ok(crate::mesh::marching_cubes::extract_isosurface(field));
        };
        let mesher = match &mut self.mesher {
            Some(mesher) => mesher,
            slot => slot.insert(Box::new(Mesher::new(pipeline.gpu())?)),
        };
        mesher.mesh(field)?.read()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Preset;

    /// Opens a generator on two adapters, of which the first `failure_count` fail to compile.
    fn open_with_failures(backend: Backend, failure_count: usize) -> Result<Generator> {
        let adapter = Gpu::adapters(&Gpu::instance()).remove(0);
        let mut failures = (0..failure_count).map(|index| Error::Shader(format!("failure {index}")));
        Generator::from_adapters(backend, &[adapter.clone(), adapter], |adapter| match failures.next() {
            Some(error) => Err(error),
            None => Pipeline::new(&Gpu::on(adapter)?),
        })
    }

    #[test]
    fn auto_uses_the_next_adapter_and_reports_the_cause() {
        let mut generator = open_with_failures(Backend::Auto, 1).unwrap();
        let recipe = Recipe { voxel_size: 0.5, ..Recipe::preset(Preset::Plain) };
        let cave = generator.generate(&recipe).unwrap();
        assert_eq!(cave.report().backend, "gpu");
        let [cause] = cave.report().fallback_causes.as_slice() else { panic!("{:?}", cave.report()) };
        assert!(cause.contains(&generator.gpu().unwrap().device.adapter_info().name), "{cause}");
        assert!(cause.ends_with("shader compilation failed: failure 0"), "{cause}");
    }

    #[test]
    fn only_auto_falls_back_to_the_cpu_when_every_adapter_fails() {
        let generator = open_with_failures(Backend::Auto, 2).unwrap();
        assert!(generator.gpu().is_none());
        let fallback_causes = &generator.session.executor.fallback_causes;
        assert_eq!(fallback_causes.len(), 2);
        assert!(fallback_causes[1].ends_with("failure 1"));
        let result = open_with_failures(Backend::Gpu, 2);
        assert!(matches!(result, Err(Error::Shader(message)) if message == "failure 0"));
    }

    #[test]
    fn field_before_a_generation_is_an_invalid_state() {
        for backend in [Backend::Cpu, Backend::Gpu] {
            let result = Generator::new(backend).unwrap().field();
            assert!(
                matches!(result, Err(Error::InvalidState(message)) if message.contains("`Generator::field`"))
            );
        }
    }
}
