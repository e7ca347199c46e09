//! The names and types that the released manual shows. These functions only have to compile: if one stops
//! compiling, so does a user's program.

#![expect(dead_code, reason = "the compiler is the test")]

use std::{sync::Arc, time::Duration};

use speleo::{
    Backend, Blueprint, Cave, Error, Field, Generator, Group, Mesh, Plan, Pool, Preset, Recipe, Report,
    Result,
    formats::{Format, Output},
    glam::{DVec3, IVec2, IVec3, Mat4, Quat, Vec2, Vec3},
    gpu::{Gpu, GpuMesh, Mesher, Pipeline},
    live::{Event, Live, Snapshot},
    play::{Access, Floor, Move},
    populate::{Demand, Director, Ground, Order, Plane, Player, Population, View, bonus_factor},
    recipe::{Edit, Style},
    render::{self, Camera, Look, Renderer, Scene},
    tiles::{CavernRecipe, CavernStyle, Layers, LayersRecipe, Object, TileMap, TileRecipe},
    wgpu,
};

fn use_recipe() -> Result<Recipe> {
    let _ = [Preset::Showcase, Preset::Lab, Preset::Game, Preset::System, Preset::Plain];
    let mut recipe = Recipe::preset(Preset::Game);
    recipe.seed = 7;
    recipe.style = Style::Labyrinth;
    recipe.playable = true;
    recipe.set("scallops.strength", "0.5")?;
    let _: Vec3 = recipe.region_size();
    Recipe::from_toml(&recipe.to_toml())
}

fn use_generator(recipe: &Recipe) -> Result<()> {
    let _ = [Backend::Gpu, Backend::Cpu];
    let mut generator = Generator::new(Backend::Auto)?;
    let _: Cave = generator.generate(recipe)?;
    let cave = generator.build(Blueprint::new(recipe)?.revised(recipe)?)?;
    let _: Option<Blueprint> = cave.mended()?;
    let _: Cave = generator.mend(cave)?;
    let _: Field = generator.field()?;
    let _: Mesh = generator.mesh(&Field::from_samples([2; 3], 1.0, &[0.0; 8])?)?;
    Ok(())
}

fn use_cave(mut cave: Cave) -> Result<()> {
    cave.set_export(cave.recipe().export)?;
    cave.save("cave.glb")?;
    cave.write(Format::Glb, &mut Vec::new())?;
    let output = Output::new("cave.obj")?;
    output.write(|file| cave.write_for(&output, file))?.commit()?;
    let _: [&Mesh; 4] = [cave.mesh()?, cave.water()?, cave.decor()?, cave.collider()?];
    let _: &[Pool] = cave.pools()?;
    let _: f32 = cave.collider_error()?;
    let _: bool = cave.mesh()?.audit().is_closed_cave();
    let _: Option<&GpuMesh> = cave.gpu_mesh();
    let _: &Population = cave.population()?;
    let _: u32 = cave.report().mendings;
    let _: usize = cave.anchors()?.len() + cave.walk()?.routes[0].points.len() + cave.walk()?.faults.len();
    let _: bool = matches!(cave.verify(), Err(Error::Unplayable(faults)) if faults.is_empty());
    Ok(())
}

fn use_plan(recipe: &Recipe) -> Result<()> {
    let plan = Plan::new(recipe)?;
    let _: [f32; 2] = [plan.length(), plan.stations[plan.portals[0].station].head];
    let _: (Vec3, bool) = (plan.stations[0].position, plan.portals[0].spring);
    let _: usize = plan.legs.len() + plan.chambers.len() + plan.links().len();
    Ok(())
}

fn use_floor(cave: &Cave) -> Result<()> {
    let _: Floor = Floor::new(cave.collider()?, &cave.recipe().walker, Vec3::ZERO, &[])?;
    let floor: &Floor = &cave.walk()?.floor;
    let _: [f32; 2] = [floor.area(Access::Safe), floor.spots()[0].distance];
    let _: Option<usize> = floor.nearest(Vec3::ZERO, 1.0, |spot| spot.access == Access::Safe);
    let _: [Option<usize>; 2] = [floor.below(Vec3::ZERO), floor.neighbours(0).next()];
    let _: Option<Vec<Vec3>> = floor.route(0);
    let _: [Vec3; 2] = [floor.moved(Vec3::ZERO, Vec3::X), floor.wedges()[0]];
    let navmesh = cave.navmesh()?;
    let _: (Vec3, &[u32], Move) = (navmesh.vertices[0], &navmesh.polygons[0], navmesh.moves[0]);
    let _: [usize; 3] = [navmesh.links.len(), navmesh.chunks[0].polygons.len(), navmesh.triangulate().len()];
    let _: Option<(Vec<Vec3>, Vec<Move>, f32)> =
        cave.find_path(Vec3::ZERO, Vec3::X)?.map(|path| (path.points, path.moves, path.length));
    let _: Vec<Move> = cave.find_moves(&cave.walk()?.routes[0])?;
    let _: Option<Vec<Move>> = cave.find_link_moves(&cave.plan().links()[0])?;
    Ok(())
}

fn use_pipeline(gpu: &Gpu, blueprint: Blueprint, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
    let _: Gpu = Gpu::open()?;
    let mut pipeline = Pipeline::new(&Gpu::borrow(&gpu.device, &gpu.queue))?;
    pipeline.start(blueprint)?;
    pipeline.record(encoder, 4)?;
    pipeline.record_within(encoder, Duration::ZERO)?;
    let _: Option<Cave> = pipeline.poll()?;
    let _: Mesh = Mesher::new(gpu)?.mesh(&pipeline.field()?)?.read()?;
    Ok(())
}

fn use_gpu_mesh(mesh: &GpuMesh, pass: &mut wgpu::RenderPass<'_>) {
    let _: wgpu::VertexBufferLayout<'_> = GpuMesh::VERTEX_LAYOUT;
    let page = &mesh.pages()[0];
    let _: [&wgpu::Buffer; 3] = [page.vertices(), page.indices(), page.draws()];
    mesh.draw(pass, Group::Walls);
}

fn use_live(gpu: &Gpu, recipe: Recipe, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
    let mut live = Live::new(gpu, recipe)?;
    let settings = &live.settings;
    let _: (Duration, f32, u64, bool) =
        (settings.budget, settings.reach, settings.memory_cap, settings.dressing);
    live.set_recipe(live.recipe().clone())?;
    live.follow(DVec3::ZERO);
    live.edit(Edit::sphere(Vec3::ZERO, 1.0).added())?;
    let _ = [Edit::capsule(Vec3::ZERO, Vec3::X, 1.0), Edit::cuboid(Vec3::ZERO, Vec3::ONE, Quat::IDENTITY)];
    for event in live.update(encoder)? {
        let _: IVec3 = match event {
            Event::Drawable(region) | Event::Queryable(region) | Event::Dressed(region) => region,
            Event::Edited { region, chunks, loose, .. } if loose.is_empty() => region + chunks[0],
            _ => continue,
        };
    }
    let _: bool = live.cast(DVec3::ZERO, Vec3::X, 1.0, 0.0).is_some();
    for region in live.regions().chain(live.region(IVec3::ZERO)) {
        let _: (&GpuMesh, DVec3, &Plan, &Report) =
            (region.mesh(), region.offset(), region.plan(), region.report());
        let _: (Option<&Snapshot>, Option<&Arc<Cave>>) = (region.snapshot(), region.cave());
    }
    Ok(())
}

fn use_snapshot(mesh: &Mesh, field: &Field, point: Vec3) {
    let snapshot = Snapshot::new(mesh, field);
    let _: (f32, f32, bool) = (snapshot.distance(point), snapshot.reach(), snapshot.is_rock(point));
    let _: (Option<Vec3>, Option<Group>) = (snapshot.normal(point), snapshot.material(point));
    let _: Option<&Mesh> = snapshot.chunk(IVec3::ZERO);
    let hits = [
        snapshot.nearest(point, 1.0),
        snapshot.ray_cast(point, Vec3::X, 1.0),
        snapshot.sphere_cast(point, Vec3::X, 1.0, 0.5),
        snapshot.floor_below(point, 1.0),
    ];
    let _: [Option<Vec3>; 4] = hits.map(|hit| hit.map(|hit| hit.position + hit.normal));
}

fn use_renderer(cave: &Cave) -> Result<()> {
    let scene = Scene::new(cave)?;
    let mut shot = scene.shot(render::View::Inside, Some(Camera::new(Vec3::ZERO, Vec3::X)?))?;
    shot.look = Look::Clay;
    let _: (u32, u32) = Renderer::new(scene.gpu())?.picture(&scene, &shot, [160, 90], 1)?.dimensions();
    Ok(())
}

fn use_tiles(mut recipe: CavernRecipe) -> Result<()> {
    recipe.style = CavernStyle::Grotto;
    let mut map: TileMap = recipe.generate()?;
    map.objects.push(Object::new("loot", "chest", IVec2::ZERO, Some('$')));
    map.save("grotto.tmj")?;
    let _: bool = map.walkable().all(|tile| map.is_walkable(tile));
    let _ = (map.pack_tiles(), map.openness());
    let _: String = Layers::new(&LayersRecipe::default())?.part(IVec2::ZERO, IVec2::ONE)?.to_text();
    Ok(())
}

fn use_population(
    population: &Population,
    recipe: &CavernRecipe,
    plane: Plane,
    demand: Demand,
) -> Result<()> {
    let site = &population.ground().sites()[0];
    let _: (f32, usize, usize) = (population.heat(site), population.zone(site), population.territory(site));
    let _: bool = population.zones.is_empty() && population.packs[0].spent <= population.packs[0].budget;
    let _: Population = Population::new(Ground::new(Vec::new(), plane, 1.0)?, 7, &recipe.population, demand)?;
    let _: Vec<(&str, f64)> = recipe.loot.table("boss")?.odds(bonus_factor([0.25, 0.6]));
    let mut director = Director::new(population, &recipe.director)?;
    let player = Player { position: population.packs[0].position, life: 1.0 };
    let view = View::rectangle(Vec2::ZERO, Vec2::ONE);
    let _: Option<Vec3> = director.border(Vec3::ZERO, &View::from_matrix(Mat4::IDENTITY));
    let orders = director.step(10.0, player, &view, []);
    let _: bool = matches!(&orders[0], Order::Spawn(spawn) if view.shows(spawn.position));
    Ok(())
}

#[cfg(feature = "viewer")]
fn use_viewer(recipe: Recipe) -> Result<()> {
    speleo::viewer::Viewer::new(recipe).run()
}
