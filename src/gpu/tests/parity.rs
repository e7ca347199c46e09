//! Compares each pass with its CPU reference on the same input, then complete caves. `--nocapture` prints the errors.

use std::collections::BTreeMap;

use glam::{IVec3, Vec3};

use super::{GPU, create_pipeline, create_small_recipe, run_step};
use crate::{
    Backend, Blueprint, Field, Generator, Mesh, Preset, Recipe, Vertex,
    blueprint::{MeshPass, Step},
    corridor::{Diagnosis, PitFill, RepairState},
    field::{
        Samples,
        frame::{CHUNK_CORNERS, FRAME_TEXELS, FlowFrame},
        sdf::solid::AnalyticSolid,
    },
    gpu::{
        Pipeline,
        ids::{BufferId, TextureId},
        inputs::select_bedrock_texture,
        kernel_modules::link_pipeline_modules,
        layout::{ATLAS_HEIGHT, FRAME_LAYER_SIZE},
        mesh_passes::MeshInput,
        status::PageCounts,
    },
    math::iterate_lattice,
    mesh::{MaterialWeights, UnweldedMesh},
    process::PROCESSES,
    recipe::{Boundary, Edit, Normals, Stage},
    reference::{Atlas, SurfaceMesher},
};

/// In voxels. Hardware fuses and approximates arithmetic.
fn get_tolerance() -> f32 {
    // Regression range.
    if GPU.is_software() { 1e-4 } else { 1e-2 }
}

fn compute_max_difference(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    assert!(a.iter().chain(b).all(|value| value.is_finite()));
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

fn read_frames(pipeline: &Pipeline, chunk_count: usize) -> Vec<[FlowFrame; CHUNK_CORNERS]> {
    let mut frames = Vec::new();
    for layer in 0..chunk_count.div_ceil(ATLAS_HEIGHT as usize) {
        let texels: Vec<[f32; 4]> = pipeline
            .context
            .recorder
            .resources
            .read_layers(
                TextureId::Frames,
                FRAME_LAYER_SIZE,
                512,
                layer..layer + 1,
                bytemuck::pod_collect_to_vec,
            )
            .unwrap();
        for row in 0..ATLAS_HEIGHT as i32 {
            let read_frame = |corner: IVec3| {
                let first = corner.x + 32 * (corner.y + 5 * row + FRAME_LAYER_SIZE.y as i32 * corner.z);
                bytemuck::cast::<[[f32; 4]; FRAME_TEXELS as usize], FlowFrame>(std::array::from_fn(|texel| {
                    texels[first as usize + 5 * texel]
                }))
            };
            frames.push(
                iterate_lattice(IVec3::ZERO, IVec3::splat(4))
                    .map(read_frame)
                    .collect::<Vec<_>>()
                    .try_into()
                    .unwrap(),
            );
        }
    }
    frames.truncate(chunk_count);
    frames
}

/// The values of `solids` that anchoring changes, in metres.
fn list_anchored_values(solids: &[AnalyticSolid]) -> Vec<f32> {
    solids
        .iter()
        .flat_map(|AnalyticSolid { shape, shear, .. }| {
            [shape.offset.x, shape.offset.y, shape.offset.z, shape.length, shear * shape.length]
        })
        .collect()
}

/// Each pass's maximum error, in voxels. The GPU's output is the input of the reference's next pass.
fn measure_pass_errors(pipeline: &mut Pipeline, recipe: &Recipe) -> BTreeMap<&'static str, f32> {
    let mut blueprint = Blueprint::new(recipe).unwrap();
    if let Some(corridor) = &blueprint.inputs.corridor {
        // Few caves need repair, so a pit fill is added to exercise that code.
        let pit_fills = vec![PitFill { top: corridor.points[5].position + 0.8, radius: 0.6, depth: 1.0 }];
        blueprint = blueprint
            .with_repair_state(RepairState::default().plan_round(Diagnosis::Pits(pit_fills)).unwrap())
            .unwrap();
    }
    let mut atlas = Atlas::new(&blueprint).unwrap();
    let mut errors = BTreeMap::new();
    pipeline.start(blueprint.clone()).unwrap();
    let mut steps = blueprint.list_steps(Stage::Shapes);
    steps.insert(steps.iter().position(|&step| step == Step::SaveErosion).unwrap() + 1, Step::RestoreErosion);
    for step in steps {
        run_step(pipeline, &blueprint, step);
        atlas.run_step(&blueprint, step);
        let compare_channel = |texture: TextureId, expected: &mut Vec<Samples>, unit: f32| {
            let actual = pipeline.context.recorder.resources.read_atlas(texture, expected.len()).unwrap();
            let error = compute_max_difference(actual.as_flattened(), expected.as_flattened()) / unit;
            *expected = actual;
            error
        };
        let [chemical, mechanical, crest] = &mut atlas.erosion;
        let voxel_size = recipe.voxel_size;
        let error = match (step, step.stage()) {
            (Step::Frames, _) => {
                let actual = read_frames(pipeline, atlas.frames.len());
                let error = compute_max_difference(
                    bytemuck::cast_slice(&actual),
                    bytemuck::cast_slice(&atlas.frames),
                );
                atlas.frames = actual;
                error
            }
            (_, Stage::Shapes) => compare_channel(TextureId::Base, &mut atlas.base, voxel_size),
            (_, Stage::Structure | Stage::Flow) => compare_channel(TextureId::Chemical, chemical, voxel_size)
                .max(compare_channel(TextureId::Mechanical, mechanical, voxel_size))
                .max(compare_channel(TextureId::Crest, crest, 1.0)),
            (Step::AnchorSolids, _) => {
                let resources = &pipeline.context.recorder.resources;
                let actual: Vec<AnalyticSolid> =
                    resources.read_table(TextureId::AnchoredSolids, atlas.anchored_solids.len()).unwrap();

                let error = compute_max_difference(
                    &list_anchored_values(&actual),
                    &list_anchored_values(&atlas.anchored_solids),
                ) / voxel_size;
                atlas.anchored_solids = actual;
                error
            }
            (Step::Supersample, _) => {
                compare_channel(select_bedrock_texture(&blueprint), &mut atlas.field.distance, voxel_size)
            }
            (Step::Edit | Step::Stamp(_), _) => {
                compare_channel(TextureId::Finished, &mut atlas.field.distance, voxel_size)
                    .max(compare_channel(select_bedrock_texture(&blueprint), &mut atlas.bedrock, voxel_size))
            }
            (_, Stage::Deposits) => {
                compare_channel(TextureId::Finished, &mut atlas.field.distance, voxel_size)
            }
            _ => compare_channel(TextureId::Distance, &mut atlas.field.distance, voxel_size),
        };
        let max_error: &mut f32 = errors.entry(step.name()).or_default();
        *max_error = max_error.max(error);
    }
    errors.extend(measure_mesh_pass_errors(
        pipeline,
        SurfaceMesher { blueprint: &blueprint, atlas: &atlas, patch: None },
    ));
    errors
}

/// Meshes the pipeline's field as one page, and runs `passes` on it.
fn mesh_single_page(pipeline: &mut Pipeline, blueprint: &Blueprint, passes: &[MeshPass]) -> UnweldedMesh {
    let recorder = &mut pipeline.context.recorder;
    let page_pool = &mut pipeline.context.page_pool;
    loop {
        GPU.submit_and_wait(|encoder| {
            recorder.reset();
            page_pool.queue_mesh(recorder, MeshInput::from_blueprint(blueprint, passes))?;
            recorder.encode_all(encoder)
        })
        .unwrap();
        let totals: Vec<u32> = recorder.resources.read_buffer(BufferId::Totals, 8).unwrap();
        let counts = PageCounts::from_totals(&totals);
        if let Some(mesh) = page_pool.finish_mesh(&GPU, &[counts]) {
            let material_weights =
                recorder.resources.read_buffer(BufferId::MaterialWeights, counts.vertices as usize).unwrap();
            return UnweldedMesh { material_weights, ..mesh.pages()[0].read(&GPU).unwrap() };
        }
    }
}

/// The maximum difference in position (in voxels), normal and material weights.
fn compare_vertices(
    (a, a_weights): (&Vertex, &MaterialWeights),
    (b, b_weights): (&Vertex, &MaterialWeights),
    voxel_size: f32,
) -> f32 {
    // Quantised attributes may differ by one step.
    assert!(compute_max_difference(&a.flow.map(f32::from), &b.flow.map(f32::from)) <= 1.0);
    assert!(compute_max_difference(&a.surface.map(f32::from), &b.surface.map(f32::from)) <= 1.0);
    assert!(compute_max_difference(&a.weights.map(f32::from), &b.weights.map(f32::from)) <= 1.0);
    let weights = [a_weights, b_weights].map(|&weights| bytemuck::cast::<MaterialWeights, [f32; 5]>(weights));
    (compute_max_difference(&a.position, &b.position) / voxel_size)
        .max(compute_max_difference(&a.normal, &b.normal))
        .max(compute_max_difference(&weights[0], &weights[1]))
}

/// The maximum error of marching cubes and of each mesh pass, in ascending order. The indices must be equal.
fn measure_mesh_pass_errors(pipeline: &mut Pipeline, surface: SurfaceMesher<'_>) -> Vec<(&'static str, f32)> {
    let passes = surface.blueprint.list_mesh_passes();
    let mut expected = surface.extract_chunk_meshes();
    let mut errors = Vec::new();
    for count in 0..=passes.len() {
        let actual = mesh_single_page(pipeline, surface.blueprint, &passes[..count]);
        let pass = passes[..count].last().inspect(|&&pass| surface.run_mesh_pass(pass, &mut expected));
        let mut first = 0;
        let mut triangles = Vec::new();
        for chunk_mesh in &expected {
            triangles
                .extend(chunk_mesh.triangles.iter().map(|triangle| triangle.map(|corner| first + corner)));
            first += chunk_mesh.vertices.len() as u32;
        }
        assert!(actual.triangles == triangles, "{pass:?}");
        assert_eq!(actual.vertices.len(), first as usize);
        let expected_vertices = expected
            .iter()
            .flat_map(|chunk_mesh| chunk_mesh.vertices.iter().zip(&chunk_mesh.material_weights));

        let max_error = actual
            .vertices
            .iter()
            .zip(&actual.material_weights)
            .zip(expected_vertices)
            .map(|(actual, expected)| compare_vertices(actual, expected, surface.blueprint.recipe.voxel_size))
            .fold(0.0, f32::max);
        let name = pass.map_or("mesh", |&pass| ["refine", "faces", "smooth", "cut", "clip"][pass as usize]);
        errors.push((name, max_error));
        expected = vec![actual];
    }
    errors.sort_by(|(_, a), (_, b)| a.total_cmp(b));
    errors
}

#[test]
fn every_pass_matches_the_cpu_reference() {
    let mut fine = Recipe::preset(Preset::Lab);
    fine.seed = 5;
    fine.size = [16.0, 13.0, 14.0];
    fine.boundary = Boundary::Open;
    let mut refined = create_small_recipe(2);
    refined.surface.refinement = 2;
    refined.surface.smoothing = 0.5;
    refined.surface.normals = Normals::Faces;
    refined.edits = vec![
        Edit::capsule(Vec3::splat(-20.0), Vec3::splat(9.0), 1.2),
        Edit::cuboid(Vec3::ONE, Vec3::new(6.0, 2.0, 3.0), glam::Quat::from_rotation_x(0.4)).added(),
    ];
    let mut endless = create_small_recipe(7);
    endless.boundary = Boundary::Endless;
    endless.region = [5000, -3, 2];
    endless.size = [22.0, 14.0, 22.0];
    let mut pipeline = create_pipeline();
    let mut max_errors = BTreeMap::new();
    // A playable cave's corridor excludes breakdown blocks from its stream.
    let unplayable = Recipe { playable: false, ..Recipe::preset(Preset::Game) };
    fine.playable = true;
    for recipe in [unplayable, refined, fine, endless] {
        for (pass, error) in measure_pass_errors(&mut pipeline, &recipe) {
            let max_error: &mut f32 = max_errors.entry(pass).or_default();
            *max_error = max_error.max(error);
        }
    }
    println!("largest errors in voxels on {}: {max_errors:#?}", GPU.name());
    assert!(max_errors.values().all(|&error| error <= get_tolerance()), "{max_errors:#?}");
    assert!(max_errors.contains_key("corridor"));
    for process in PROCESSES {
        assert!(max_errors.contains_key(process.name), "no recipe here runs {}", process.name);
    }
}

#[test]
fn the_terrain_passes_match_the_cpu_reference() {
    let mut recipe = Recipe { size: [24.0, 14.0, 24.0], voxel_size: 0.45, ..create_small_recipe(3) };
    recipe.terrain.generate = true;
    let errors = measure_pass_errors(&mut create_pipeline(), &recipe);
    println!("errors in voxels on {}: {errors:#?}", GPU.name());
    assert!(errors["ground"].max(errors["clip"]) <= get_tolerance(), "{errors:#?}");
}

#[test]
fn every_pass_matches_the_cpu_reference_in_areas() {
    let mut recipe = Recipe { voxel_size: 0.4, ..create_small_recipe(2) };
    let list_strengths = |phase: usize| {
        let names = crate::recipe::STRENGTH_NAMES.iter().zip(phase..);
        names.map(|(&name, index)| (name.into(), [0.0, 1.0, 0.4][index % 3])).collect()
    };
    recipe.set("areas[0]", "{ position = [-6, 0, 0], size = [14, 20, 18], softness = 4 }").unwrap();
    recipe
        .set("areas[1]", "{ shape = 'sphere', position = [3, -1, 2], radius = 7, softness = 0.5 }")
        .unwrap();
    recipe.areas.iter_mut().enumerate().for_each(|(index, area)| area.strengths = list_strengths(index));
    let errors = measure_pass_errors(&mut create_pipeline(), &recipe);
    println!("largest errors in voxels on {}: {errors:#?}", GPU.name());
    assert!(errors.values().all(|&error| error <= get_tolerance()), "{errors:#?}");
}

#[test]
fn every_stamp_pass_matches_the_cpu_reference() {
    let text = r#"preset = "game"
        size = [28, 16, 20]
        voxel_size = 0.5
        surface.supersample = 2
        stamps = [
            { file = "crypt.obj", scale = [0.7, 0.8, 0.7], rotation = [0, 10, 0], doorways = [{ position = [-7, 0, 0] }] },
            { file = "crypt.obj", erode = true, position = [8, -6, 5], rotation = [20, 40, 10], scale = [0.6, 0.6, 0.6] },
            { file = "plinth.obj", erode = true, fill = "rock", position = [8, -7, 5], scale = [2, 6, 2] },
            { file = "plinth.obj", fill = "rock", position = [2, 0, 0] },
            { file = "plinth.obj", position = [-13, -9, 0], scale = [3, 5, 3] },
        ]"#;
    let directory = std::path::Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/meshes"));
    let recipe = Recipe::from_bytes(text.as_bytes()).unwrap().map_input_files(|path| directory.join(path));
    let steps = Blueprint::new(&recipe).unwrap().list_steps(Stage::Shapes);
    assert_eq!(steps.iter().filter(|step| matches!(step, Step::Stamp(_))).count(), 3);
    let errors = measure_pass_errors(&mut create_pipeline(), &recipe);
    println!("largest error of the stamps in voxels on {}: {:e}", GPU.name(), errors["stamps"]);
    assert!(errors.values().all(|&error| error <= get_tolerance()), "{errors:#?}");
}

#[test]
fn edits_that_smooth_and_flatten_match_the_cpu_reference() {
    let mut recipe = Recipe {
        size: [20.0, 14.0, 18.0],
        voxel_size: 0.6,
        boundary: Boundary::Open,
        ..create_small_recipe(2)
    };
    recipe.surface.supersample = 2;
    recipe.edits = vec![
        Edit::capsule(Vec3::splat(-12.0), Vec3::splat(5.0), 1.5),
        Edit::cuboid(Vec3::NEG_X * 4.0, Vec3::new(16.0, 16.0, 12.0), glam::Quat::from_rotation_x(0.4))
            .smoothed(),
        Edit::sphere(Vec3::ONE, 1.0).added(),
        Edit::sphere(Vec3::ZERO, 3.0).flattened(Vec3::new(0.3, 1.0, -0.4)),
        Edit::capsule(Vec3::ZERO, Vec3::X * 9.0, 2.5).smoothed(),
    ];
    let errors = measure_pass_errors(&mut create_pipeline(), &recipe);
    println!("largest error of the edits in voxels on {}: {:e}", GPU.name(), errors["edits"]);
    assert!(errors["edits"] <= get_tolerance(), "{errors:#?}");
}

#[test]
fn a_mutated_shader_fails_only_its_pass() {
    let mut modules = link_pipeline_modules().unwrap();
    let mut files = modules.iter_mut().flat_map(|module| &mut module.source.files);
    let scallops = files.find(|file| file.name == "process/scallops").unwrap();
    assert!(scallops.text.contains("sample.flow"));
    scallops.text = scallops.text.replace("sample.flow", "-sample.flow").into();
    let errors =
        measure_pass_errors(&mut Pipeline::from_modules(&GPU, &modules).unwrap(), &create_small_recipe(2));
    let failed: Vec<_> = errors.iter().filter(|&(_, &error)| error > get_tolerance()).collect();
    // Regression range.
    assert!(matches!(failed[..], [(&"scallops", &error)] if error > 0.05), "{failed:?}");
}

/// The maximum distance from a vertex of `mesh`, extracted from `source`, to the surface of `other`, in voxels.
fn measure_max_distance(mesh: &Mesh, source: &Field, other: &Field) -> f32 {
    // Vertices are offset from the sample points, so the value of `source` there is subtracted.
    let measure_distance = |position: [f32; 3]| (other.distance(position) - source.distance(position)).abs();
    mesh.vertices.iter().map(|vertex| measure_distance(vertex.position)).fold(0.0, f32::max)
        / source.voxel_size()
}

/// The mean difference between the vertex normals along the first edge of each triangle.
fn measure_roughness(mesh: &Mesh) -> f32 {
    let differences = mesh.triangles.iter().map(|&[a, b, _]| {
        Vec3::from(mesh.vertices[a as usize].normal).distance(mesh.vertices[b as usize].normal.into())
    });
    differences.sum::<f32>() / mesh.triangles.len() as f32
}

#[test]
fn complete_caves_match_the_cpu_reference() {
    let mut pipeline = create_pipeline();
    let mut reference = Generator::new(Backend::Cpu).unwrap();
    for seed in [11, 12, 13] {
        let cave = pipeline.generate(Blueprint::new(&create_small_recipe(seed)).unwrap()).unwrap();
        let expected = reference.generate(&create_small_recipe(seed)).unwrap();
        let (field, expected_field) = (pipeline.field().unwrap(), reference.field().unwrap());
        let (mesh, expected_mesh) = (cave.mesh().unwrap(), expected.mesh().unwrap());
        let error = measure_max_distance(mesh, &field, &expected_field).max(measure_max_distance(
            expected_mesh,
            &expected_field,
            &field,
        ));
        println!("seed {seed}: the surfaces are at most {error:e} voxels apart on {}", GPU.name());
        // The errors of about 40 passes accumulate. Regression range.
        assert!(error <= 10.0 * get_tolerance(), "{error}");
        // Regression range.
        assert!(
            (mesh.audit().volume / expected_mesh.audit().volume - 1.0).abs() < f64::from(get_tolerance())
        );
        for ((name, effect), (_, expected)) in
            cave.report().processes.iter().zip(&expected.report().processes)
        {
            assert_eq!(effect.active, expected.active, "{name}");
            // Regression range.
            assert!(
                (effect.wall_area_m2 - expected.wall_area_m2).abs() <= 0.5 + 0.01 * expected.wall_area_m2,
                "{name}"
            );
            // Regression range.
            assert!((effect.greatest_depth_m - expected.greatest_depth_m).abs() < 0.01, "{name}");
        }
    }
}

#[test]
fn accuracy_and_roughness_do_not_depend_on_distance_from_the_origin() {
    let recipe = create_small_recipe(4);
    let mut pipeline = create_pipeline();
    let near = Blueprint::new(&recipe).unwrap();
    let grid =
        crate::field::VoxelGrid { origin: IVec3::new(400_000, -400_000, 400_000), ..near.inputs.bricks.grid };
    let far = Blueprint::from_plan(&recipe, near.plan.clone(), grid, crate::blueprint::Coverage::NearWalls)
        .unwrap();
    let mut reference = Generator::new(Backend::Cpu).unwrap();
    reference.build(far.clone()).unwrap();
    let (near, far) = (pipeline.generate(near).unwrap(), pipeline.generate(far).unwrap());
    // The same bound as for complete caves near the origin. Regression range.
    assert!(
        measure_max_distance(far.mesh().unwrap(), &pipeline.field().unwrap(), &reference.field().unwrap())
            <= 10.0 * get_tolerance()
    );

    assert_ne!(near.mesh().unwrap(), far.mesh().unwrap());
    // Regression range.
    assert!(
        (measure_roughness(far.mesh().unwrap()) / measure_roughness(near.mesh().unwrap()) - 1.0).abs() < 0.1
    );
}
