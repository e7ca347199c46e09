//! A generated cave, and the meshes that are derived from it on first use.

mod markers;
mod pipeline;
mod playability;
mod product;

use std::sync::Arc;

use crate::{
    Blueprint, Mesh, Plan, Pool, Recipe, Report, Result,
    decor::Decor,
    gpu::mesh::GpuMesh,
    mesh::{ChunkedMesh, Collider, GraftedCollider, MeshIndex, Obstacle},
    play::Walk,
    populate::Population,
    recipe::{Appearance, Export, InputFiles, Packs, PopulationRules},
    water::Water,
};
pub use markers::Marker;
use product::Product;

/// A generated cave: its recipe, plan, report and mesh. [`Cave::save`] writes it to a file.
#[derive(Clone, Debug)]
pub struct Cave {
    blueprint: Blueprint,
    pub(crate) report: Report,
    gpu_mesh: Option<GpuMesh>,
    rock: Product<MeshIndex>,
    /// The collider without the decor.
    rock_collider: Product<Collider>,
    collider: Product<GraftedCollider>,
    water: Product<Water>,
    decor: Product<Decor>,
    /// The chunks of the rock, the collider, the water and the decor, each joined into one mesh.
    mesh: Product<Mesh>,
    collider_mesh: Product<Mesh>,
    water_mesh: Product<Mesh>,
    decor_mesh: Product<Mesh>,
    walk: Product<Walk>,
    population: Product<Population>,
}

impl Cave {
    fn new(blueprint: Blueprint, report: Report, gpu_mesh: Option<GpuMesh>) -> Self {
        Self {
            blueprint,
            report,
            gpu_mesh,
            rock: Product::default(),
            rock_collider: Product::default(),
            collider: Product::default(),
            water: Product::default(),
            decor: Product::default(),
            mesh: Product::default(),
            collider_mesh: Product::default(),
            water_mesh: Product::default(),
            decor_mesh: Product::default(),
            walk: Product::default(),
            population: Product::default(),
        }
    }

    pub(crate) fn from_chunks(blueprint: Blueprint, report: Report, rock: ChunkedMesh) -> Self {
        Self::from_index(blueprint, report, Arc::new(MeshIndex::new(rock, None)))
    }

    pub(crate) fn from_index(blueprint: Blueprint, report: Report, rock: Arc<MeshIndex>) -> Self {
        Self { rock: Product::from_value(rock), ..Self::new(blueprint, report, None) }
    }

    #[cfg(test)]
    pub(crate) fn from_mesh(blueprint: Blueprint, report: Report, mesh: Mesh) -> Self {
        let rock = ChunkedMesh::from_mesh(&mesh, blueprint.inputs.final_bricks.grid.chunk_size());
        Self { mesh: Product::from_value(Arc::new(mesh)), ..Self::from_chunks(blueprint, report, rock) }
    }

    /// This cave after edits, which `blueprint` and `rock` include. Its products are updated from this cave's.
    pub(crate) fn to_edited(&self, blueprint: Blueprint, report: Report, rock: Arc<MeshIndex>) -> Self {
        Self {
            rock_collider: self.rock_collider.to_next_revision(),
            collider: self.collider.to_next_revision(),
            water: self.water.to_next_revision(),
            decor: self.decor.to_next_revision(),
            walk: self.walk.to_next_revision(),
            ..Self::from_index(blueprint, report, rock)
        }
    }

    pub(crate) fn into_parts(self) -> (Blueprint, Report, Option<GpuMesh>) {
        (self.blueprint, self.report, self.gpu_mesh)
    }

    /// The blueprint that it was generated from, which [`Blueprint::revised`] can reuse.
    pub fn blueprint(&self) -> &Blueprint {
        &self.blueprint
    }

    /// The recipe.
    pub fn recipe(&self) -> &Recipe {
        self.blueprint.recipe()
    }

    /// Changes the recipe's `[export]` table, to write the same cave with other options. No pass is rerun.
    pub fn set_export(&mut self, export: Export) -> Result<()> {
        let recipe = Recipe { export, ..self.recipe().clone() };
        recipe.validate()?;
        if export.collider_error != self.recipe().export.collider_error {
            self.rock_collider.reset();
            self.collider.reset();
            self.collider_mesh.reset();
            self.walk.reset();
            self.population.reset();
        }
        self.blueprint = self.blueprint.with_recipe(recipe);
        Ok(())
    }

    /// Changes the recipe's `[appearance]` table, for later pictures and exports. Nothing is computed again.
    pub fn set_appearance(&mut self, appearance: Appearance) -> Result<()> {
        let recipe = Recipe { appearance, ..self.recipe().clone() };
        recipe.validate()?;
        self.blueprint = self.blueprint.with_recipe(recipe);
        Ok(())
    }

    /// Changes the source of the `[appearance]` textures.
    pub(crate) fn set_input_files(&mut self, files: InputFiles) {
        self.blueprint.input_files = files;
    }

    /// Changes the recipe's `[packs]` and `[population]` tables. Only the population is computed again.
    pub fn set_population(&mut self, packs: Packs, population: PopulationRules) -> Result<()> {
        let recipe = Recipe { packs, population, ..self.recipe().clone() };
        recipe.validate()?;
        self.population.reset();
        self.blueprint = self.blueprint.with_recipe(recipe);
        Ok(())
    }

    /// The layout: stations, legs, chambers and portals.
    pub fn plan(&self) -> &Plan {
        self.blueprint.plan()
    }

    /// Statistics and timings of the generation.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The mesh in GPU buffers; `None` for the CPU backend.
    pub fn gpu_mesh(&self) -> Option<&GpuMesh> {
        self.gpu_mesh.as_ref()
    }

    /// The mesh on the CPU. The first call reads it back, and blocks on the device.
    pub fn mesh(&self) -> Result<&Mesh> {
        self.mesh.get_or_compute(|_| {
            let rock = self.get_rock_chunks()?;
            profiling::scope!("weld mesh");
            Ok(rock.to_mesh())
        })
    }

    /// [`Self::mesh`], by chunk.
    pub(crate) fn get_rock_chunks(&self) -> Result<&ChunkedMesh> {
        Ok(&self.get_rock_index()?.mesh)
    }

    fn get_rock_index(&self) -> Result<&MeshIndex> {
        self.rock.get_or_compute(|_| {
            profiling::scope!("read back mesh");
            let chunks = self.gpu_mesh.as_ref().map(GpuMesh::read_chunks).transpose()?;
            let chunk_size = self.blueprint.inputs.final_bricks.grid.chunk_size();
            let chunks = self.blueprint.inputs.ground.stitch_chunks(chunks.unwrap_or_default());
            Ok(MeshIndex::new(ChunkedMesh::new(chunk_size, chunks), None))
        })
    }

    /// Computes everything that a level needs, in parallel: the water and the decor, the collider if the recipe exports
    /// one, and for a `playable` cave the collider and [`Self::walk`]. Otherwise each is computed on its first use.
    pub fn post_process(&self) -> Result<()> {
        self.compute_products(self.recipe().is_playable())
    }

    /// [`Self::post_process`], with [`Self::walk`] only if `includes_walk`.
    pub(crate) fn compute_products(&self, includes_walk: bool) -> Result<()> {
        self.get_rock_index()?;
        // The walk needs the collider, which needs the decor.
        let compute_critical_path = || {
            if includes_walk {
                self.walk().map(drop)
            } else if self.recipe().is_playable() || self.recipe().export.collider {
                self.get_collider().map(drop)
            } else {
                self.get_decor().map(drop)
            }
        };
        let (critical_path, water) = rayon::join(compute_critical_path, || self.get_water());
        critical_path.and(water.map(drop))
    }

    /// The size of the chunks of the collider, the water and the decor that have been computed.
    pub(crate) fn count_product_bytes(&self) -> u64 {
        let products = [
            self.collider.get().map(|collider| &collider.chunks),
            self.water.get().map(|water| &water.chunks),
            self.decor.get().map(|decor| &decor.chunks),
        ];
        products.into_iter().flatten().map(ChunkedMesh::count_bytes).sum()
    }

    /// The surface of the pools and the stream, facing up. Every edge of it lies on the rock or in it.
    /// A vertex's second `surface` byte is the depth there, as a fraction of 2 m. Computed on first use.
    pub fn water(&self) -> Result<&Mesh> {
        self.water_mesh.get_or_compute(|_| Ok(self.water_chunks()?.to_mesh()))
    }

    /// [`Self::water`], by chunk.
    pub fn water_chunks(&self) -> Result<&ChunkedMesh> {
        Ok(&self.get_water()?.chunks)
    }

    /// The standing water in [`Self::water`].
    pub fn pools(&self) -> Result<&[Pool]> {
        Ok(self.get_water()?.pools())
    }

    pub(crate) fn get_water(&self) -> Result<&Water> {
        self.water.get_or_compute(|previous| {
            let rock = self.get_rock_index()?;
            profiling::scope!("build water");
            Ok(Water::new(&self.blueprint, rock, previous))
        })
    }

    /// Straws, curtains, pebbles and other forms that are too small for the grid, attached to the rock. They are not
    /// part of [`Self::mesh`], and only the large ones are in [`Self::collider`]. Computed on first use.
    pub fn decor(&self) -> Result<&Mesh> {
        self.decor_mesh.get_or_compute(|_| Ok(self.decor_chunks()?.to_mesh()))
    }

    /// [`Self::decor`], by chunk.
    pub fn decor_chunks(&self) -> Result<&ChunkedMesh> {
        Ok(&self.get_decor()?.chunks)
    }

    /// The decor that collides, if the decor has been computed.
    pub(crate) fn get_cached_obstacles(&self) -> &[Obstacle] {
        self.decor.get().map_or(&[], |decor| &decor.obstacles)
    }

    pub(crate) fn get_decor(&self) -> Result<&Decor> {
        self.decor.get_or_compute(|previous| {
            let rock = self.get_rock_index()?;
            profiling::scope!("build decor");
            Ok(Decor::new(&self.blueprint, rock, previous))
        })
    }

    /// A simplified mesh for physics, within `export.collider_error` of every vertex of [`Self::mesh`]. It has that
    /// mesh's topology, so it is as watertight. It also has a coarse hull for each piece of [decor](Self::decor) that
    /// stands higher than `walker.step`, or is thick and hangs within the walker's reach. Computed on first use.
    pub fn collider(&self) -> Result<&Mesh> {
        self.collider_mesh.get_or_compute(|_| Ok(self.collider_chunks()?.to_mesh()))
    }

    /// [`Self::collider`], by chunk, so that a game can replace only the chunks that an edit changes.
    pub fn collider_chunks(&self) -> Result<&ChunkedMesh> {
        Ok(&self.get_collider()?.chunks)
    }

    /// An upper bound on the distance from any vertex of the mesh to the collider, in metres. It excludes vertices
    /// that colliding decor covers.
    pub fn collider_error(&self) -> Result<f32> {
        Ok(self.get_rock_collider()?.error)
    }

    pub(crate) fn get_collider(&self) -> Result<&GraftedCollider> {
        self.collider.get_or_compute(|previous| {
            self.get_rock_index()?;
            let (rock_collider, decor) = rayon::join(|| self.get_rock_collider(), || self.get_decor());
            profiling::scope!("graft obstacles");
            Ok(GraftedCollider::new(&rock_collider?.chunks, &decor?.obstacles, previous))
        })
    }

    pub(crate) fn get_rock_collider(&self) -> Result<&Collider> {
        self.rock_collider.get_or_compute(|previous| {
            let rock = self.get_rock_chunks()?;
            profiling::scope!("build collider");
            Ok(Collider::new(rock, self.recipe().export.collider_error, previous))
        })
    }
}
