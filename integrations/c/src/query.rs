//! Spatial queries on the regions that a stream has delivered.

use speleo::{
    glam::Vec3,
    live::{Hit, StreamRegion},
};

use crate::{
    SpeleoDVec3, SpeleoHit, SpeleoStatus, SpeleoStream, SpeleoVec3,
    arguments::{read_direction, read_number, read_position, write_optional_output},
    stream::read_stream,
};

/// The maximum radius of a cast, in metres.
const MAX_CAST_RADIUS: f32 = 1000.0;

fn convert_hit((region, hit): (&StreamRegion, Hit)) -> SpeleoHit {
    SpeleoHit {
        position: (region.offset + hit.position.as_dvec3()).into(),
        normal: hit.normal.into(),
        distance: hit.distance,
        group: hit.group.into(),
    }
}

/// Finds the first contact of a sphere that moves from `origin` with the rock or with decor that collides. A `radius`
/// of 0 casts a ray, and `max_distance` may be infinite. Walls are hit only from the air. With no hit it returns
/// `SPELEO_STATUS_EMPTY`.
///
/// Ownership: nothing is allocated.
/// Threading: any thread; queries run in parallel.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_stream_cast(
    stream: *const SpeleoStream,
    origin: SpeleoDVec3,
    direction: SpeleoVec3,
    max_distance: f32,
    radius: f32,
    hit: *mut SpeleoHit,
) -> SpeleoStatus {
    let cast = || {
        let (origin, direction) = (read_position("origin", origin)?, read_direction("direction", direction)?);
        let max_distance = read_number("max_distance", max_distance, f32::INFINITY)?;
        let radius = read_number("radius", radius, MAX_CAST_RADIUS)?;
        Ok(unsafe { read_stream(stream) }?.cast(origin, direction, max_distance, radius).map(convert_hit))
    };
    unsafe { write_optional_output("hit", hit, cast) }
}

/// Finds the floor vertically below `position`, within `max_distance`. With none it returns `SPELEO_STATUS_EMPTY`.
///
/// Ownership: nothing is allocated.
/// Threading: any thread; queries run in parallel.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_stream_find_floor(
    stream: *const SpeleoStream,
    position: SpeleoDVec3,
    max_distance: f32,
    hit: *mut SpeleoHit,
) -> SpeleoStatus {
    let find_floor = || {
        let position = read_position("position", position)?;
        let max_distance = read_number("max_distance", max_distance, f32::INFINITY)?;
        Ok(unsafe { read_stream(stream) }?.cast(position, Vec3::NEG_Y, max_distance, 0.0).map(convert_hit))
    };
    unsafe { write_optional_output("hit", hit, find_floor) }
}

/// Finds the nearest point of the rock, within `max_distance`. With none it returns `SPELEO_STATUS_EMPTY`.
///
/// Ownership: nothing is allocated.
/// Threading: any thread; queries run in parallel.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_stream_find_nearest(
    stream: *const SpeleoStream,
    position: SpeleoDVec3,
    max_distance: f32,
    hit: *mut SpeleoHit,
) -> SpeleoStatus {
    let find_nearest = || {
        let position = read_position("position", position)?;
        let max_distance = read_number("max_distance", max_distance, f32::INFINITY)?;
        let stream = unsafe { read_stream(stream) }?;
        let hits = stream.regions().filter_map(|region| {
            Some((region, region.snapshot.nearest((position - region.offset).as_vec3(), max_distance)?))
        });
        Ok(hits.min_by(|(_, a), (_, b)| a.distance.total_cmp(&b.distance)).map(convert_hit))
    };
    unsafe { write_optional_output("hit", hit, find_nearest) }
}

/// Gets the approximate signed distance to the wall: positive in rock, negative in air, and clamped to three voxels.
/// It is the fastest query. If the region of `position` is not loaded, it returns `SPELEO_STATUS_EMPTY`.
///
/// Ownership: nothing is allocated.
/// Threading: any thread; queries run in parallel.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_stream_get_distance(
    stream: *const SpeleoStream,
    position: SpeleoDVec3,
    distance: *mut f32,
) -> SpeleoStatus {
    unsafe {
        write_optional_output("distance", distance, || {
            let (stream, position) = (read_stream(stream)?, read_position("position", position)?);
            Ok(stream.locate(position).map(|(region, position)| region.snapshot.distance(position)))
        })
    }
}
