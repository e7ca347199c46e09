//! The limits and the optional outputs of a stream.

use std::time::Duration;

use crate::{
    SpeleoStatus, SpeleoStream,
    arguments::{read_number, read_reference, write_output},
    status::guard,
    stream::{read_stream, write_stream},
};

const MAX_BUDGET_MS: f32 = 60_000.0;

/// The limits and the optional outputs of a stream. A flag is true unless it is 0.
#[repr(C)]
pub struct SpeleoSettings {
    /// The maximum memory of the loaded regions, in bytes. The farthest are unloaded first. The default is 1 GiB.
    pub memory_cap: u64,
    /// The target GPU time of generation for each poll, in milliseconds, up to 60,000. The default is 2.
    pub budget_ms: f32,
    /// The streaming radius of an endless cave, in metres. The default is 24.
    pub reach: f32,
    /// Rock beyond 1, 2 and 4 times this distance from the focus is simplified to within 4, 8 and 16 cm. It is in
    /// metres, and infinity keeps full detail. The default is 32.
    pub lod_distance: f32,
    /// A flag: whether there is a collider layer. The default is 1.
    pub has_collider: u32,
    /// A flag: whether there is a navmesh layer. The default is 0.
    pub has_navmesh: u32,
    /// A flag: whether rock that a dig detaches is removed and reported. The default is 1.
    pub removes_detached_rock: u32,
}

/// Gets the stream's settings.
///
/// Ownership: nothing is allocated.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_stream_get_settings(
    stream: *const SpeleoStream,
    settings: *mut SpeleoSettings,
) -> SpeleoStatus {
    let get_settings = || {
        let settings = unsafe { read_stream(stream) }?.settings();
        Ok(SpeleoSettings {
            memory_cap: settings.memory_cap,
            budget_ms: (settings.budget.as_secs_f64() * 1e3) as f32,
            reach: settings.reach,
            lod_distance: settings.lod_distance,
            has_collider: settings.collider.into(),
            has_navmesh: settings.navmesh.into(),
            removes_detached_rock: settings.removes_detached_rock.into(),
        })
    };
    unsafe { write_output("settings", settings, get_settings) }
}

/// Sets all of the stream's settings, which regenerates nothing. Start from `speleo_stream_get_settings`.
///
/// Ownership: `settings` is copied.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_stream_set_settings(
    stream: *mut SpeleoStream,
    settings: *const SpeleoSettings,
) -> SpeleoStatus {
    guard(|| {
        let (mut stream, source) = unsafe { (write_stream(stream)?, read_reference("settings", settings)?) };
        let mut settings = stream.settings();
        let budget_ms = read_number("settings.budget_ms", source.budget_ms, MAX_BUDGET_MS)?;
        settings.budget = Duration::from_secs_f64(f64::from(budget_ms) / 1e3);
        settings.memory_cap = source.memory_cap;
        settings.reach = read_number("settings.reach", source.reach, f32::INFINITY)?;
        settings.lod_distance = read_number("settings.lod_distance", source.lod_distance, f32::INFINITY)?;
        settings.collider = source.has_collider != 0;
        settings.navmesh = source.has_navmesh != 0;
        settings.removes_detached_rock = source.removes_detached_rock != 0;
        stream.set_settings(settings);
        Ok(())
    })
}
