//! Surface reconfiguration and failure reporting.

use wgpu::{
    SurfaceStatus,
    wgc::{error::ContextError, present::ConfigureSurfaceError},
};

use crate::viewer::surface_state::{MAX_CONSECUTIVE_FAILURES, SurfaceState};

const SIZE: [u32; 2] = [640, 480];

/// Wraps `cause` as wgpu does when `Surface::configure` fails.
fn create_configure_error(cause: ConfigureSurfaceError) -> Option<wgpu::Error> {
    let description = cause.to_string();
    let source =
        ContextError { fn_ident: "Surface::configure", source: Box::new(cause), label: String::new() };
    Some(wgpu::Error::Validation { source: Box::new(source), description })
}

fn create_configured_state() -> SurfaceState {
    let mut state = SurfaceState::default();
    state.record_configure(SIZE, None).unwrap();
    state
}

#[test]
fn suboptimal_outdated_and_lost_surfaces_are_reconfigured_once() {
    for (status, expected) in [
        (SurfaceStatus::Good, false),
        (SurfaceStatus::Timeout, false),
        (SurfaceStatus::Occluded, false),
        (SurfaceStatus::Suboptimal, true),
        (SurfaceStatus::Outdated, true),
        (SurfaceStatus::Lost, true),
    ] {
        let mut state = create_configured_state();
        let label = format!("{status:?}");
        state.record_acquire(status).unwrap();
        assert_eq!(state.needs_configure(SIZE), expected, "{label}");
        state.record_configure(SIZE, None).unwrap();
        assert!(!state.needs_configure(SIZE) && state.needs_configure([641, 480]), "{label}");
    }
}

#[test]
fn persistent_configure_error_is_returned_with_its_cause() {
    let mut state = create_configured_state();
    // The successful frame resets the count.
    for _ in 0..2 {
        state.record_acquire(SurfaceStatus::Good).unwrap();
        for _ in 1..MAX_CONSECUTIVE_FAILURES {
            state
                .record_configure(SIZE, create_configure_error(ConfigureSurfaceError::InvalidSurface))
                .unwrap();
            assert!(!state.can_acquire(SIZE));
        }
    }
    let error = state.record_configure(SIZE, create_configure_error(ConfigureSurfaceError::InvalidSurface));
    assert!(error.unwrap_err().to_string().ends_with("in 50 consecutive frames: Invalid surface"));
}

#[test]
fn surface_that_is_lost_after_every_configure_is_an_error() {
    let mut state = SurfaceState::default();
    let failed_frame = (1..=MAX_CONSECUTIVE_FAILURES).find(|_| {
        state.record_configure(SIZE, None).unwrap();
        state.record_acquire(SurfaceStatus::Lost).is_err()
    });
    assert_eq!(failed_frame, Some(MAX_CONSECUTIVE_FAILURES));
}

#[test]
fn concurrent_submissions_are_retried_without_limit_and_keep_the_swapchain() {
    let mut state = create_configured_state();
    state.record_acquire(SurfaceStatus::Suboptimal).unwrap();
    for _ in 0..2 * MAX_CONSECUTIVE_FAILURES {
        state.record_configure(SIZE, create_configure_error(ConfigureSurfaceError::GpuWaitTimeout)).unwrap();
        assert!(state.needs_configure(SIZE) && state.can_acquire(SIZE));
    }
}
