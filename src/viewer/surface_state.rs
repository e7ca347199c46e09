//! Decides when the window's surface is reconfigured, and when its failures become an error.

use std::{error::Error as StdError, fmt::Display};

use wgpu::{SurfaceStatus, wgc::present::ConfigureSurfaceError};

use crate::{Error, Result};

/// Consecutive failed frames after which the surface is considered unusable. A resize or a display change causes a
/// few; at the event loop's retry interval this many take 5 s.
pub(super) const MAX_CONSECUTIVE_FAILURES: u32 = 50;

/// The configuration state machine of a surface. It makes no device calls.
#[derive(Debug, Default)]
pub(super) struct SurfaceState {
    /// Size of the swapchain in pixels, or `None` if there is no usable swapchain.
    configured_size: Option<[u32; 2]>,
    /// The swapchain is usable, but no longer matches the window.
    is_suboptimal: bool,
    consecutive_failure_count: u32,
}

impl SurfaceState {
    pub fn needs_configure(&self, size: [u32; 2]) -> bool {
        self.is_suboptimal || !self.can_acquire(size)
    }

    pub fn can_acquire(&self, size: [u32; 2]) -> bool {
        self.configured_size == Some(size)
    }

    /// Records the result of `Surface::configure` for `size`. Returns `error` once it is persistent.
    pub fn record_configure(&mut self, size: [u32; 2], error: Option<wgpu::Error>) -> Result<()> {
        match error {
            None => {
                self.configured_size = Some(size);
                self.is_suboptimal = false;
                Ok(())
            }
            // wgpu keeps the previous swapchain in this case, and a later frame retries.
            Some(error) if is_concurrent_submission(&error) => {
                self.configured_size.take_if(|previous_size| *previous_size != size);
                Ok(())
            }
            Some(error) => self.record_failure(error),
        }
    }

    /// Records the result of `Surface::get_current_texture`. Returns an error once a failure is persistent.
    pub fn record_acquire(&mut self, status: SurfaceStatus) -> Result<()> {
        match status {
            SurfaceStatus::Good | SurfaceStatus::Suboptimal => {
                self.is_suboptimal |= matches!(status, SurfaceStatus::Suboptimal);
                self.consecutive_failure_count = 0;
            }
            SurfaceStatus::Outdated => self.configured_size = None,
            SurfaceStatus::Lost => self.record_failure("the surface was lost")?,
            SurfaceStatus::Validation => self.record_failure("acquiring a texture failed validation")?,
            SurfaceStatus::Timeout | SurfaceStatus::Occluded => {}
        }
        Ok(())
    }

    fn record_failure(&mut self, cause: impl Display) -> Result<()> {
        self.configured_size = None;
        self.consecutive_failure_count += 1;
        if self.consecutive_failure_count < MAX_CONSECUTIVE_FAILURES {
            log::warn!("the window surface failed and will be reconfigured: {cause}");
            return Ok(());
        }
        Err(Error::device(format!(
            "the window surface failed in {MAX_CONSECUTIVE_FAILURES} consecutive frames: {cause}"
        )))
    }
}

/// `Surface::configure` waits for an idle queue, and fails if the worker submits during that wait. This can repeat
/// for as long as a generation runs, so it does not count as a failure.
fn is_concurrent_submission(error: &wgpu::Error) -> bool {
    std::iter::successors(error.source(), |&cause| cause.source())
        .any(|cause| matches!(cause.downcast_ref(), Some(ConfigureSurfaceError::GpuWaitTimeout)))
}
