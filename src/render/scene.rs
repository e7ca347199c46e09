//! The GPU resources and camera placement of a cave.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicU64, Ordering},
};

use glam::{Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::{
    Axis, Camera, LightingSetup, Look, Overlay, Shot, View,
    culling::CullableMesh,
    daylight::frame_entrance,
    material_buffers::{MaterialBuffers, upload_material_buffers, upload_styled_buffers},
    occupancy::{OccupancyGrid, OccupancyRaycaster},
    user_textures::UserTextures,
    viewpoints::select_viewpoints,
};
use crate::{
    Cave, Error, Field, Mesh, Recipe, Result,
    gpu::{Gpu, GpuMesh},
    process::PROCESSES,
    recipe::{Appearance, Parameter, Value},
};

/// The narrowest aspect ratio that exterior views are framed for.
const MIN_ASPECT_RATIO: f32 = 1.3;
/// The vertical field of view of exterior views, in degrees.
const EXTERIOR_FIELD_OF_VIEW: f32 = 32.0;
/// The unnormalised direction from the cave to the cutaway camera.
const CUTAWAY_DIRECTION: Vec3 = Vec3::new(0.42, 0.72, 0.8);
/// Framing margins: metres around each station, and a factor on the camera's distance.
const STATION_MARGIN: f32 = 1.0;
const DISTANCE_MARGIN: f32 = 1.06;
/// A point is in the cave's air if a station within this distance is visible from it, in metres.
const MAX_STATION_DISTANCE: f32 = 15.0;
/// In metres.
const MIN_CLEARANCE: f32 = 0.25;
/// The smallest displacement that saturates the effect overlay, in voxels.
const MIN_EFFECT_SCALE: f32 = 0.1;

/// A cave's meshes and material buffers on a device. Clones share the resources.
#[derive(Clone, Debug)]
pub struct Scene {
    /// A cache key, which changes whenever the scene's appearance does.
    pub(crate) id: u64,
    cave: Arc<Cave>,
    pub(super) rock_mesh: CullableMesh,
    /// The terrain outside the collars.
    pub(super) ground: Option<CullableMesh>,
    pub(super) water: Option<CullableMesh>,
    pub(super) decor: Option<CullableMesh>,
    /// A copy of the rock mesh, with one process's displacement in its vertices.
    pub(crate) effect: Option<CullableMesh>,
    pub(crate) field: Option<Arc<Field>>,
    pub(super) material_buffers: MaterialBuffers,
    bounds: [Vec3; 2],
    occupancy: Arc<OnceLock<OccupancyGrid>>,
    /// Other regions of an endless cave, each with its offset from this one.
    neighbors: Arc<[(Vec3, Self)]>,
}

fn allocate_scene_id() -> u64 {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    NEXT_ID.fetch_add(1, Ordering::Relaxed)
}

fn upload_unless_empty(gpu: &Gpu, mesh: &Mesh) -> Result<Option<CullableMesh>> {
    (!mesh.triangles.is_empty()).then(|| GpuMesh::upload(gpu, mesh).map(CullableMesh::from_mesh)).transpose()
}

impl Scene {
    /// Creates a scene on the device that holds the cave's mesh, with its water and decor. For a cave from the CPU
    /// backend, it opens an adapter.
    pub fn new(cave: &Cave) -> Result<Self> {
        Self::on(&cave.gpu_mesh().map_or_else(Gpu::open, |mesh| Ok(mesh.gpu().clone()))?, cave)
    }

    /// Like [`Self::new`], on `gpu`. The mesh is uploaded if it is not already on that device.
    pub fn on(gpu: &Gpu, cave: &Cave) -> Result<Self> {
        Self::from_rock(gpu, cave)?.with_water_and_decor()
    }

    /// Adds the water and the decor. This reads the mesh back from the device.
    pub(crate) fn with_water_and_decor(self) -> Result<Self> {
        let water = upload_unless_empty(self.gpu(), self.cave.water()?)?;
        let mut decor = self.cave.decor()?.clone();
        crate::decor::flat_shade_rubble(&mut decor);
        let decor = upload_unless_empty(self.gpu(), &decor)?;
        Ok(Self { id: allocate_scene_id(), water, decor, ..self })
    }

    /// Creates a scene without water or decor.
    pub(crate) fn from_rock(gpu: &Gpu, cave: &Cave) -> Result<Self> {
        // Collars are stitched on the CPU.
        let is_drawable = |mesh: &&GpuMesh| mesh.gpu().device == gpu.device && cave.plan().ground().is_none();
        let rock_mesh = match cave.gpu_mesh().filter(is_drawable) {
            Some(mesh) => CullableMesh::from_chunks(cave, mesh),
            None => CullableMesh::from_mesh(GpuMesh::upload(gpu, cave.mesh()?)?),
        };
        Self::from_model(Arc::new(cave.clone()), rock_mesh)
    }

    /// Creates the scene of a live region, whose `rock` may have been edited since `cave` was generated.
    #[cfg(feature = "viewer")]
    pub(crate) fn from_live_region(cave: &Arc<Cave>, rock: &GpuMesh) -> Result<Self> {
        Self::from_model(cave.clone(), CullableMesh::from_chunks(cave, rock))?.with_water_and_decor()
    }

    /// Replaces the rock mesh after an edit, keeping the water and decor.
    #[cfg(feature = "viewer")]
    pub(crate) fn with_edited_rock(&self, rock: &GpuMesh) -> Self {
        Self {
            id: allocate_scene_id(),
            rock_mesh: CullableMesh::from_chunks(&self.cave, rock),
            ..self.clone()
        }
    }

    /// Adds other regions of the same endless cave. They use this scene's lights and materials.
    #[cfg(any(test, feature = "viewer"))]
    pub(crate) fn with_neighbors<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> Self {
        let offset =
            |other: &Self| self.cave.recipe().region_offset(other.region() - self.region()).as_vec3();
        let others = others.into_iter().filter(|other| other.region() != self.region());
        Self {
            id: allocate_scene_id(),
            neighbors: others.map(|other| (offset(other), other.clone())).collect(),
            ..self.clone()
        }
    }

    /// The region whose centre is the origin of camera coordinates.
    #[cfg(any(test, feature = "viewer"))]
    pub(crate) fn region(&self) -> glam::IVec3 {
        self.cave.recipe().region.into()
    }

    /// This region and then its neighbours, each with its offset in metres.
    pub(crate) fn regions(&self) -> impl Iterator<Item = (Vec3, &Self)> {
        [(Vec3::ZERO, self)].into_iter().chain(self.neighbors.iter().map(|(offset, other)| (*offset, other)))
    }

    pub(super) fn has_water(&self) -> bool {
        self.regions().any(|(_, region)| region.water.is_some())
    }

    fn from_model(cave: Arc<Cave>, rock_mesh: CullableMesh) -> Result<Self> {
        let gpu = &rock_mesh.mesh.gpu().clone();
        let extents = cave.plan().stations.iter().map(|station| {
            let half = Vec3::new(station.width, station.height, station.width) / 2.0;
            [station.position - half, station.position + half]
        });
        let half_size = cave.plan().size(cave.recipe()).xz() / 2.0;
        let ground_mesh =
            cave.plan().ground().map(|ground| GpuMesh::upload(gpu, &ground.build_mesh(half_size)));
        Ok(Self {
            id: allocate_scene_id(),
            rock_mesh,
            ground: ground_mesh.transpose()?.map(CullableMesh::from_mesh),
            water: None,
            decor: None,
            effect: None,
            field: None,
            material_buffers: gpu.with_error_scope(|| upload_material_buffers(gpu, cave.blueprint()))?,
            bounds: extents
                .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
                .unwrap_or([Vec3::ZERO, Vec3::ONE]),
            occupancy: Arc::default(),
            neighbors: Arc::new([]),
            cave,
        })
    }

    /// This scene, drawn with `appearance` instead of that of its cave's recipe. The meshes are shared, and texture
    /// files are read only if they have changed.
    pub fn with_appearance(&self, appearance: &Appearance) -> Result<Self> {
        Recipe { appearance: appearance.clone(), ..Recipe::default() }.validate()?;
        let current = &self.material_buffers.user_textures;
        let textures = if current.layout.is_current(appearance) {
            current.clone()
        } else {
            self.gpu().with_error_scope(|| {
                UserTextures::load(self.gpu(), appearance, &self.cave.blueprint().input_files)
            })?
        };
        self.with_textures(appearance, textures)
    }

    /// [`Self::with_appearance`], given the `textures` that `appearance` names.
    pub(crate) fn with_textures(&self, appearance: &Appearance, textures: UserTextures) -> Result<Self> {
        let upload = || upload_styled_buffers(self.gpu(), self.cave.blueprint(), appearance, textures);
        Ok(Self {
            id: allocate_scene_id(),
            material_buffers: self.gpu().with_error_scope(upload)?,
            ..self.clone()
        })
    }

    /// Adds the cave's field, which [`View::Slice`] needs.
    pub fn with_field(self, field: Field) -> Self {
        Self { id: allocate_scene_id(), field: Some(Arc::new(field)), ..self }
    }

    /// Adds the data for [`Overlay::Effect`]: the distance from each vertex to the walls of the field `without`, such
    /// as one generated from [`Self::recipe_without`].
    pub fn with_effect(self, without: &Field) -> Result<Self> {
        let mut mesh = self.cave.mesh()?.clone();
        let displacements: Vec<f32> =
            mesh.vertices.par_iter().map(|vertex| without.distance(vertex.position)).collect();
        // Normalise by the contraharmonic mean, so that weak processes use the full scale. The lower limit keeps
        // meshing error from being amplified.
        let sum_powers = |exponent: i32| {
            displacements
                .iter()
                .map(|&displacement| f64::from(displacement.abs()).powi(exponent))
                .sum::<f64>()
        };
        let scale =
            ((sum_powers(2) / sum_powers(1).max(1e-9)) as f32).max(MIN_EFFECT_SCALE * without.voxel_size());
        for (vertex, displacement) in mesh.vertices.iter_mut().zip(displacements) {
            vertex.surface[2] = (128.0 + 127.0 * (displacement / scale).clamp(-1.0, 1.0)).round() as u8;
        }
        Ok(Self {
            id: allocate_scene_id(),
            effect: Some(CullableMesh::from_mesh(GpuMesh::upload(self.gpu(), &mesh)?)),
            ..self
        })
    }

    /// Returns `recipe` with the strength of `process` set to 0.
    pub fn recipe_without(recipe: &Recipe, process: &str) -> Result<Recipe> {
        let names: Vec<&str> = PROCESSES.iter().map(|process| process.name).collect();
        if !names.iter().any(|name| name.eq_ignore_ascii_case(process)) {
            return Err(Error::invalid_value(
                "effect",
                format!("{process:?}"),
                format!("one of {}", names.join(", ")),
            ));
        }
        let mut recipe = recipe.clone();
        Parameter::find(&format!("{process}.strength"))?.set(&mut recipe, Value::Number(0.0))?;
        for area in &mut recipe.areas {
            area.strengths.retain(|name, _| !name.eq_ignore_ascii_case(process));
        }
        Ok(recipe)
    }

    /// The device that holds the scene's resources.
    pub fn gpu(&self) -> &Gpu {
        self.rock_mesh.mesh.gpu()
    }

    /// The cave.
    pub fn cave(&self) -> &Cave {
        &self.cave
    }

    /// Selects `count` cameras in the cave's air, best first. With terrain, the first is outside the entrance. The first
    /// call reads the mesh back.
    pub fn viewpoints(&self, count: usize) -> Result<Vec<Camera>> {
        let (plan, count) = (self.cave.plan(), count.min(super::MAX_TILES));
        let inside = select_viewpoints(plan, &self.get_raycaster()?, count);
        Ok(frame_entrance(plan).into_iter().chain(inside).take(count).collect())
    }

    /// Whether `point` is in the cave's air, clear of the walls and visible from a station, or is above the terrain.
    pub fn has_clearance_at(&self, point: Vec3) -> Result<bool> {
        let raycaster = self.get_raycaster()?;
        let sees_station = self.cave.plan().stations.iter().any(|station| {
            station.position.distance(point) < MAX_STATION_DISTANCE
                && raycaster.has_line_of_sight(station.position, point)
        });
        let is_outdoors = self.cave.plan().ground().is_some_and(|ground| !ground.is_underground(point));
        Ok((sees_station || is_outdoors) && raycaster.push_from_walls(point, MIN_CLEARANCE) == point)
    }

    /// Builds the occupancy grids, which the first camera or light placement would otherwise do.
    #[cfg(feature = "viewer")]
    pub(crate) fn prepare_occupancy_grids(&self) -> Result<()> {
        self.get_raycaster().map(drop)
    }

    /// Creates a shot from `camera`, or from an automatic one if it is `None`. Inside views get lights placed for it.
    pub fn shot(&self, view: View, camera: Option<Camera>) -> Result<Shot> {
        let size = self.bounds[1] - self.bounds[0];
        let camera = match (camera, view) {
            (Some(camera), _) => camera,
            (None, View::Inside) => {
                self.viewpoints(1)?.pop().ok_or_else(|| Error::NoRoom("the cave has no stations".into()))?
            }
            (None, view) => get_view_side(view, size)
                .map_or_else(|| self.slice_camera(Axis::Y, None), |side| self.frame_cave(side)),
        };
        camera.validate()?;
        let lighting = if view == View::Inside {
            LightingSetup::new(&self.get_raycaster()?, &camera)
        } else {
            LightingSetup::NONE
        };
        Ok(Shot {
            view,
            camera,
            lighting,
            look: Look::Photo,
            overlay: Overlay::None,
            figure: false,
            exposure: 0.0,
            label: None,
            names: true,
        })
    }

    /// The camera of a slice normal to `axis`, at `coordinate` in metres or else through the largest
    /// cross-section.
    pub fn slice_camera(&self, axis: Axis, coordinate: Option<f32>) -> Camera {
        let largest = self.cave.plan().stations.iter().max_by(|a, b| a.area().total_cmp(&b.area()));
        let coordinate = coordinate.or(largest.map(|station| station.position[axis as usize])).unwrap_or(0.0);
        let mut camera = self.frame_cave(axis.direction());
        camera.position[axis as usize] = coordinate + camera.target_distance();
        camera.target[axis as usize] = coordinate;
        camera
    }

    /// A camera for an exterior `view` that frames the box and not the passages. `None` for other views.
    pub fn frame_box(&self, view: View) -> Option<Camera> {
        let size = self.cave.plan().size(self.cave.recipe());
        let corners = crate::math::iterate_lattice(glam::IVec3::ZERO, glam::IVec3::ONE);
        let spheres = corners.map(|corner| ((corner.as_vec3() - 0.5) * size, 0.0));
        Some(Self::frame_spheres(get_view_side(view, size)?, Vec3::ZERO, spheres))
    }

    /// A camera that frames the entire cave from the unit direction `side`.
    fn frame_cave(&self, side: Vec3) -> Camera {
        let stations = self.cave.plan().stations.iter();
        let spheres = stations.map(|station| (station.position, 0.5 * station.width + STATION_MARGIN));
        Self::frame_spheres(side, self.bounds[0].midpoint(self.bounds[1]), spheres)
    }

    /// A camera that looks at `target` from `side`, and sees each of `spheres`: a centre and a radius.
    fn frame_spheres(side: Vec3, target: Vec3, spheres: impl Iterator<Item = (Vec3, f32)>) -> Camera {
        let camera = Camera { position: target + side, target, field_of_view: EXTERIOR_FIELD_OF_VIEW };
        let [right, up, _] = camera.axes();
        let is_oblique = side.abs().max_element() < 1.0;
        let distances = spheres.map(|(centre, radius)| {
            let offset = centre - target;
            let half = (offset.dot(right).abs() / MIN_ASPECT_RATIO).max(offset.dot(up).abs()) + radius;
            half / camera.tan_half_fov() + if is_oblique { offset.dot(side) } else { 0.0 }
        });
        Camera { position: target + side * DISTANCE_MARGIN * distances.fold(1.0, f32::max), ..camera }
    }

    /// The minimum and maximum corners of the passages in all regions.
    pub(super) fn bounds(&self) -> [Vec3; 2] {
        self.neighbors.iter().fold(self.bounds, |[low, high], (offset, other)| {
            [low.min(other.bounds[0] + offset), high.max(other.bounds[1] + offset)]
        })
    }

    fn get_raycaster(&self) -> Result<OccupancyRaycaster<'_>> {
        let occupancy = self.regions().map(|(offset, region)| {
            let mesh = region.cave.mesh()?;
            Ok((
                offset,
                region.occupancy.get_or_init(|| OccupancyGrid::new(mesh, region.cave.recipe().voxel_size)),
            ))
        });
        Ok(OccupancyRaycaster { grids: occupancy.collect::<Result<_>>()? })
    }
}

/// The unit direction from which an exterior `view` sees a box of `size`. `None` for other views.
fn get_view_side(view: View, size: Vec3) -> Option<Vec3> {
    match view {
        View::Cutaway => Some(CUTAWAY_DIRECTION.normalize()),
        View::Plan => Some(Vec3::Y),
        View::Profile => Some(if size.x >= size.z { Vec3::Z } else { Vec3::X }),
        View::Inside | View::Slice => None,
    }
}
