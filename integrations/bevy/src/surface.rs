//! Keeps generation from submitting while Bevy configures a window's surface.
//!
//! `Surface::configure` fails if another thread submits to the queue, and Bevy exits on that error. It calls
//! `configure` in `create_surfaces` for a new, resized or changed window, and in `prepare_windows` whenever the swap
//! chain turns out to be outdated.

use bevy::{
    prelude::*,
    render::{
        Render, RenderSystems,
        view::{ExtractedWindow, create_surfaces, prepare_windows},
    },
};
use speleo::gpu::{Gpu, SubmissionPause};

#[derive(Resource)]
struct SurfaceGuard {
    gpu: Gpu,
    pause: Option<SubmissionPause>,
}

pub fn pause_during_surface_configuration(render_app: &mut SubApp, gpu: Gpu) {
    render_app.insert_resource(SurfaceGuard { gpu, pause: None }).add_systems(
        Render,
        (
            pause_submissions
                .run_if(any_with_component::<ExtractedWindow>)
                .in_set(RenderSystems::PrepareViews)
                .before(create_surfaces),
            resume_submissions.in_set(RenderSystems::PrepareViews).after(prepare_windows),
        ),
    );
}

/// It is exclusive, so that it cannot run ahead of the earlier sets, which are ordered only where their data conflicts.
fn pause_submissions(world: &mut World) {
    let mut guard = world.resource_mut::<SurfaceGuard>();
    guard.pause = Some(guard.gpu.pause_submissions());
}

fn resume_submissions(mut guard: ResMut<SurfaceGuard>) {
    guard.pause = None;
}
