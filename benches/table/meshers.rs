//! Speleo's mesher against two other libraries, on the same samples of one cave. Each mesher's input is resident in
//! its own memory before timing starts, and its positions and normals are not copied out.

use fast_surface_nets::{SurfaceNetsBuffer, ndshape::RuntimeShape, surface_nets};
use isomesh_gpu::{FieldBuffer, GridParams, MarchingCubesGpu};
use rayon::prelude::*;
use speleo::{
    Backend, Field, Generator, Preset,
    glam::{UVec3, Vec3},
    gpu::Mesher,
    wgpu,
};

use crate::support::{Result, create_recipe, format_duration, measure_median_duration, print_heading};

/// The maximum samples per axis that `isomesh-gpu` accepts under wgpu's default limits.
const MAX_PEER_RESOLUTION: u32 = 160;
const RUN_COUNT: u32 = 7;

/// Samples `field` on a grid of `counts` points, with x varying fastest. `to_position` maps grid coordinates to metres.
fn sample_field(field: &Field, counts: UVec3, to_position: impl Fn(Vec3) -> Vec3 + Sync) -> Vec<f32> {
    (0..counts.element_product())
        .into_par_iter()
        .map(|index| {
            let cell =
                UVec3::new(index % counts.x, index / counts.x % counts.y, index / (counts.x * counts.y));
            field.distance(to_position(cell.as_vec3()).into())
        })
        .collect()
}

/// Runs `fast-surface-nets` on z slabs in parallel, reusing its buffers. Returns the median duration in milliseconds
/// and the triangle count.
fn measure_surface_nets(values: &[f32], counts: UVec3) -> Result<(f64, usize)> {
    const SLAB_DEPTH: u32 = 8;
    let layer_size = (counts.x * counts.y) as usize;
    let mut buffers: Vec<SurfaceNetsBuffer> =
        (0..(counts.z - 2).div_ceil(SLAB_DEPTH)).map(|_| Default::default()).collect();
    let elapsed_ms = measure_median_duration(RUN_COUNT, |_| {
        buffers.par_iter_mut().enumerate().for_each(|(slab_index, buffer)| {
            let first_layer = slab_index as u32 * SLAB_DEPTH;
            let slab_counts = counts.with_z((counts.z - first_layer).min(SLAB_DEPTH + 2));
            let values = &values[first_layer as usize * layer_size..][..slab_counts.z as usize * layer_size];
            let shape = RuntimeShape::<u32, 3>::new(slab_counts.into());
            surface_nets(values, &shape, [0; 3], (slab_counts - 1).into(), buffer);
        });
        Ok(())
    })?;
    Ok((elapsed_ms, buffers.iter().map(|buffer| buffer.indices.len() / 3).sum()))
}

/// Two table cells: a peer's duration and triangle count, and the ratio of that duration to `speleo_ms`.
fn format_peer_cells((elapsed_ms, triangle_count): (f64, usize), speleo_ms: f64) -> String {
    format!("{} ({triangle_count}) | {:.1}", format_duration(elapsed_ms), elapsed_ms / speleo_ms)
}

pub fn compare_meshers() -> Result {
    let mut generator = Generator::new(Backend::Gpu)?;
    let recipe = create_recipe(Preset::Showcase, 0);
    let cave = generator.generate(&recipe)?;
    let field = generator.field()?;
    let gpu = generator.gpu().ok_or("no adapter")?;
    let mut mesher = Mesher::new(gpu)?;
    let peer = MarchingCubesGpu::new(&gpu.device, &gpu.queue)?;

    let size = Vec3::from(recipe.size);
    let voxel_size = recipe.voxel_size;
    let cube_counts = UVec3::splat(MAX_PEER_RESOLUTION);
    let box_counts = (size / voxel_size).as_uvec3() + 1;
    let chamber_station = cave.plan().chambers.first().map_or(0, |chamber| chamber.station);
    let chamber_position = cave.plan().stations[chamber_station].position;
    let cube_origin = (chamber_position / voxel_size - (MAX_PEER_RESOLUTION / 2) as f32).round() * voxel_size;
    // The dense field is the whole cave scaled to fit the cube. The sparse one is a cube around a chamber.
    let dense =
        sample_field(&field, cube_counts, |cell| (cell / (MAX_PEER_RESOLUTION - 1) as f32 - 0.5) * size);
    let sparse = sample_field(&field, cube_counts, |cell| cube_origin + cell * voxel_size);
    let full = sample_field(&field, box_counts, |cell| -size / 2.0 + cell * voxel_size);

    print_heading(
        "Meshers, on a `showcase` field: time (triangles)",
        &["Field", "Speleo", "With upload", "`isomesh-gpu`", "Ratio", "`fast-surface-nets`", "Ratio"],
    );
    for (label, counts, values) in [
        ("160³, dense", cube_counts, dense),
        ("160³, sparse", cube_counts, sparse),
        ("The whole box", box_counts, full),
    ] {
        let with_upload_ms = measure_median_duration(RUN_COUNT, |_| {
            Ok(mesher.mesh(&Field::from_samples(counts.into(), voxel_size, &values)?)?)
        })?;
        let speleo_ms = measure_median_duration(RUN_COUNT, |_| Ok(mesher.remesh()?))?;
        let triangle_count = mesher.remesh()?.triangle_count();
        let isomesh_cells = if counts == cube_counts {
            let grid = GridParams::new(counts.into(), [0.0; 3], voxel_size)?;
            let buffer = FieldBuffer::uploaded(&gpu.device, &gpu.queue, grid, &values)?;
            let extract = |_| -> Result<usize> {
                let geometry = peer.extract_buffers(&gpu.device, &gpu.queue, &buffer)?;
                gpu.device.poll(wgpu::PollType::wait_indefinitely())?;
                Ok(geometry.triangles as usize)
            };
            format_peer_cells((measure_median_duration(RUN_COUNT, extract)?, extract(0)?), speleo_ms)
        } else {
            "Exceeds its limit |".to_owned()
        };
        println!(
            "| {label} | {} ({triangle_count}) | {} | {isomesh_cells} | {} |",
            format_duration(speleo_ms),
            format_duration(with_upload_ms),
            format_peer_cells(measure_surface_nets(&values, counts)?, speleo_ms)
        );
    }
    Ok(())
}
