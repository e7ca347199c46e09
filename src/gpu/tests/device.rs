//! Device loss, out-of-memory errors and shader errors are returned, and leave the caller's handlers in place.

use std::sync::{Arc, mpsc::channel};

use super::GPU;
use crate::{
    Blueprint, Error, Field, Preset, Recipe, Result,
    gpu::{Gpu, GpuMesh, Mesher, Pipeline, kernel_modules::link_mesher_modules, upload::UploadBatch},
    render::Scene,
};

#[track_caller]
fn assert_device_lost<T>(result: Result<T>) {
    match result.map(drop) {
        Err(Error::Device(message)) => assert!(message.contains("lost"), "{message}"),
        other => panic!("expected a device loss, got {other:?}"),
    }
}

#[test]
fn every_entry_point_reports_device_loss_and_keeps_the_callers_handlers() {
    let owner = Gpu::open().unwrap();
    let (loss_sender, losses) = channel();
    owner.device.set_device_lost_callback(move |reason, _| loss_sender.send(reason).unwrap());
    let (error_sender, uncaptured_errors) = channel();
    owner
        .device
        .on_uncaptured_error(Arc::new(move |error: wgpu::Error| _ = error_sender.send(error.to_string())));
    let gpu = Gpu::borrow(&owner.device, &owner.queue);
    let blueprint = Blueprint::new(&Recipe { voxel_size: 0.5, ..Recipe::preset(Preset::Plain) }).unwrap();
    let mut pipeline = Pipeline::new(&gpu).unwrap();
    let mut mesher = Mesher::new(&gpu).unwrap();
    let cave = pipeline.generate(blueprint.clone()).unwrap();
    let mesh = cave.mesh().unwrap();
    gpu.create_buffer("invalid", 4, wgpu::BufferUsages::empty());
    assert_eq!(uncaptured_errors.try_iter().count(), 1);

    // The device is lost with a job in flight.
    pipeline.start(blueprint.clone()).unwrap();
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    pipeline.record(&mut encoder, usize::MAX).unwrap();
    gpu.queue.submit([encoder.finish()]);
    gpu.device.destroy();
    assert_device_lost(pipeline.poll());
    assert_device_lost(pipeline.generate(blueprint));
    assert_device_lost(cave.gpu_mesh().unwrap().read());
    assert_device_lost(GpuMesh::upload(&gpu, mesh));
    assert_device_lost(mesher.mesh(&Field::from_samples([2; 3], 1.0, &[1.0; 8]).unwrap()));
    assert_device_lost(Mesher::new(&gpu));
    assert_device_lost(Scene::new(&cave));

    owner.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    assert_eq!(losses.try_recv(), Ok(wgpu::DeviceLostReason::Destroyed));
    assert_eq!(uncaptured_errors.try_iter().collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_wait_ends_when_the_device_is_lost() {
    let gpu = Gpu::open().unwrap();
    let (_sender, receiver) = channel::<()>();
    gpu.device.destroy();
    assert_device_lost(gpu.wait_for_callback(&receiver));
}

#[test]
fn a_dropped_callback_is_an_error_only_if_the_device_is_lost() {
    let gpu = Gpu::open().unwrap();
    let (_, receiver) = channel();
    gpu.wait_for_map(&receiver).unwrap();
    gpu.device.destroy();
    assert_device_lost(gpu.wait_for_map(&receiver));
}

#[test]
fn a_pipeline_that_the_device_rejects_is_a_shader_error() {
    let mut modules = link_mesher_modules().unwrap();
    modules.truncate(1);
    // Valid WGSL, but past the device's limit on workgroup size.
    let root = &mut modules[0].source.files[0];
    root.text = root.text.replace("@workgroup_size(GROUP_THREADS)", "@workgroup_size(2048)").into();
    let result = Pipeline::from_modules(&GPU, &modules).map(drop);
    assert!(matches!(&result, Err(Error::Shader(message)) if message.contains("2048")), "{result:?}");
}

#[test]
fn texture_uploads_pad_unaligned_rows() {
    let size = wgpu::Extent3d { width: 3, height: 2, depth_or_array_layers: 1 };
    let texture = GPU.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size,
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::COPY_SRC | wgpu::TextureUsages::COPY_DST,
        view_formats: &[],
    });
    let bytes: Vec<u8> = (1..=24).collect();
    let mut uploads = UploadBatch::new(&GPU);
    uploads.write_texture(texture.as_image_copy(), &bytes, size).unwrap();
    uploads.submit();
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(256), ..Default::default() };
    let rows = GPU.download(
        512,
        |encoder, buffer| {
            encoder.copy_texture_to_buffer(
                texture.as_image_copy(),
                wgpu::TexelCopyBufferInfo { buffer, layout },
                size,
            )
        },
        |padded| [&padded[..12], &padded[256..268]].concat(),
    );
    assert_eq!(rows.unwrap(), bytes);
}

/// The software adapter allocates from the process's address space, so a child process limits its own.
#[cfg(target_os = "linux")]
#[test]
fn an_upload_that_runs_out_of_memory_keeps_the_device() {
    use std::process::Command;

    const CHILD_VARIABLE: &str = "SPELEO_TEST_OUT_OF_MEMORY";
    const UPLOAD_BYTES: usize = 250 << 20;
    const FREE_BYTES: usize = 100 << 20;

    if std::env::var_os(CHILD_VARIABLE).is_none() {
        let output = Command::new(std::env::current_exe().unwrap())
            .arg("an_upload_that_runs_out_of_memory_keeps_the_device")
            .env(CHILD_VARIABLE, "1")
            .output()
            .unwrap();
        let stdout = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && stdout.contains("1 passed"), "{output:?}");
        return;
    }

    let gpu = Gpu::on(Gpu::adapters(&Gpu::instance()).last().unwrap()).unwrap();
    let usage = wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST;
    let target = gpu.create_buffer("target", UPLOAD_BYTES as u64, usage);
    let bytes = vec![0u8; UPLOAD_BYTES];
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let size_line = status.lines().find_map(|line| line.strip_prefix("VmSize:")).unwrap();
    let used_bytes = 1024 * size_line.trim_end_matches("kB").trim().parse::<usize>().unwrap();
    let limit = format!("--as={}:", used_bytes + FREE_BYTES);
    let pid = format!("--pid={}", std::process::id());
    assert!(Command::new("prlimit").args([&pid, &limit]).status().unwrap().success());

    let mut uploads = UploadBatch::new(&gpu);
    let result = gpu.with_error_scope(|| uploads.write_buffer(&target, &bytes));
    assert!(matches!(result, Err(Error::TooLarge(_))), "{result:?}");

    assert!(Command::new("prlimit").args([&pid, "--as=unlimited:"]).status().unwrap().success());
    uploads.write_buffer(&target, &[1u32, 2, 3]).unwrap();
    uploads.submit();
    assert_eq!(gpu.read_buffer::<u32>(&target, 3).unwrap(), [1, 2, 3]);
}
