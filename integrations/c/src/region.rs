//! Paths, routes and export of one region. They can block, so they use an immutable handle and not the stream.

use std::{borrow::Cow, ffi::c_char};

use speleo::{
    Cave,
    formats::Format,
    glam::Vec3,
    live::StreamRegion,
    play::{Destination, Move},
};

use crate::{
    SpeleoBytes, SpeleoDVec3, SpeleoDestination, SpeleoMove, SpeleoRecipe, SpeleoStatus, SpeleoStorage,
    SpeleoStream,
    arguments::{
        destroy_handle, read_enum, read_position, read_reference, read_string, write_optional_output,
        write_output,
    },
    recipe::copy_recipe_state,
    status::{Result, guard},
    stream::read_stream,
};

/// One region of a cave at one moment. Later edits and recipes do not change it.
pub struct SpeleoRegion {
    region: StreamRegion,
}

/// A polyline that the walker can follow in both directions.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SpeleoPolyline {
    /// Foot positions, at most 0.25 m apart.
    pub points: *const SpeleoDVec3,
    pub point_count: usize,
    /// The move from each point to the next, so one fewer than the points.
    pub moves: *const SpeleoMove,
    /// In metres.
    pub length: f32,
}

/// A path between two positions.
#[repr(C)]
pub struct SpeleoPath {
    /// It owns the polyline's arrays.
    pub storage: *const SpeleoStorage,
    pub polyline: SpeleoPolyline,
}

/// A verified path from a region's entrance.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SpeleoRoute {
    pub polyline: SpeleoPolyline,
    pub destination: SpeleoDestination,
    /// The index among the region's chambers or portals.
    pub destination_index: u32,
}

/// A list of routes.
#[repr(C)]
pub struct SpeleoRouteList {
    /// It owns the list and all that it points to.
    pub storage: *const SpeleoStorage,
    pub routes: *const SpeleoRoute,
    pub count: usize,
}

impl SpeleoRegion {
    fn create_polyline(
        &self,
        storage: &mut SpeleoStorage,
        points: &[Vec3],
        moves: &[Move],
        length: f32,
    ) -> SpeleoPolyline {
        let (points, point_count) =
            storage.add_array(points.iter().map(|point| (self.region.offset + point.as_dvec3()).into()));
        let (moves, _) = storage.add_array(moves.iter().copied().map(SpeleoMove::from));
        SpeleoPolyline { points, point_count, moves, length }
    }

    /// The cave, with the `[export]` table of `options` unless that is null.
    unsafe fn prepare_export(&self, options: *const SpeleoRecipe) -> Result<Cow<'_, Cave>> {
        let mut cave = Cow::Borrowed(&*self.region.cave);
        if !options.is_null() {
            cave.to_mut().set_export(unsafe { copy_recipe_state(options) }?.recipe.export)?;
        }
        Ok(cave)
    }
}

/// Gets the region that contains `position`, as of the last poll. A bounded cave is a single region. If it is not
/// loaded, it returns `SPELEO_STATUS_EMPTY`.
///
/// Ownership: the caller destroys `*region`, which shares the stream's data, and may outlive the stream.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_stream_find_region(
    stream: *const SpeleoStream,
    position: SpeleoDVec3,
    region: *mut *mut SpeleoRegion,
) -> SpeleoStatus {
    unsafe {
        write_optional_output("region", region, || {
            let (stream, position) = (read_stream(stream)?, read_position("position", position)?);
            let region = stream.locate(position).map(|(region, _)| SpeleoRegion { region: region.clone() });
            Ok(region.map(|region| Box::into_raw(Box::new(region))))
        })
    }
}

/// Destroys `region`. Null is ignored.
///
/// Ownership: it consumes `region`. Paths, routes and exported bytes stay valid.
/// Threading: any thread, once no other call is using `region`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_region_destroy(region: *mut SpeleoRegion) {
    unsafe { destroy_handle(region) }
}

/// Finds a path over the region's navmesh between two foot positions. If either is more than 2 m from the navmesh, it
/// returns `SPELEO_STATUS_EMPTY`.
///
/// Ownership: the caller releases `path->storage`.
/// Threading: any thread. It blocks while it builds the navmesh, unless the stream or an earlier call has built it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_region_find_path(
    region: *const SpeleoRegion,
    start: SpeleoDVec3,
    end: SpeleoDVec3,
    path: *mut SpeleoPath,
) -> SpeleoStatus {
    let find_path = || {
        let handle = unsafe { read_reference("region", region) }?;
        let [start, end] = [read_position("start", start)?, read_position("end", end)?]
            .map(|position| (position - handle.region.offset).as_vec3());
        Ok(handle.region.cave.find_path(start, end)?.map(|path| {
            let mut storage = SpeleoStorage::default();
            let polyline = handle.create_polyline(&mut storage, &path.points, &path.moves, path.length);
            SpeleoPath { storage: storage.into_raw(), polyline }
        }))
    };
    unsafe { write_optional_output("path", path, find_path) }
}

/// Lists one route for each chamber that the walker can reach, and then one for each such portal.
///
/// Ownership: the caller releases `list->storage`.
/// Threading: any thread. It blocks while it verifies the region, unless the stream or an earlier call has done so. The
/// stream verifies a `playable` region before it is ready, and again after edits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_region_list_routes(
    region: *const SpeleoRegion,
    list: *mut SpeleoRouteList,
) -> SpeleoStatus {
    let create_list = || {
        let handle = unsafe { read_reference("region", region) }?;
        let (cave, mut storage, mut routes) = (&handle.region.cave, SpeleoStorage::default(), Vec::new());
        for route in &cave.walk()?.routes {
            let (destination, index) = match route.to {
                Destination::Chamber(index) => (SpeleoDestination::Chamber, index),
                Destination::Portal(index) => (SpeleoDestination::Portal, index),
            };
            let polyline =
                handle.create_polyline(&mut storage, &route.points, &cave.find_moves(route)?, route.length);
            routes.push(SpeleoRoute { polyline, destination, destination_index: index as u32 });
        }
        let (routes, count) = storage.add_array(routes);
        Ok(SpeleoRouteList { storage: storage.into_raw(), routes, count })
    };
    unsafe { write_output("list", list, create_list) }
}

/// Exports the region to memory in the `SpeleoFormat` `format`. If `options` is not null, its `[export]` table
/// replaces the region's. A `playable` region with faults is an error, unless `export.allow_faults` is set.
///
/// Ownership: the caller releases `bytes->storage`. `options` is not kept.
/// Threading: any thread. It blocks until the export is complete.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_region_export(
    region: *const SpeleoRegion,
    format: u32,
    options: *const SpeleoRecipe,
    bytes: *mut SpeleoBytes,
) -> SpeleoStatus {
    use Format::{Glb, Json, Obj, Ply, Png, Stl, Toml};
    unsafe {
        write_output("bytes", bytes, || {
            let format = read_enum("format", format, &[Glb, Obj, Ply, Stl, Json, Toml, Png])?;
            let mut bytes = Vec::new();
            read_reference("region", region)?.prepare_export(options)?.write(format, &mut bytes)?;
            Ok(SpeleoBytes::new(bytes))
        })
    }
}

/// `speleo_region_export` to the file at `path`, whose extension selects the format. On an error, an existing file is
/// unchanged.
///
/// Ownership: `path` and `options` are not kept.
/// Threading: any thread. It blocks until the file is written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_region_save(
    region: *const SpeleoRegion,
    path: *const c_char,
    options: *const SpeleoRecipe,
) -> SpeleoStatus {
    guard(|| unsafe {
        let path = read_string("path", path)?;
        Ok(read_reference("region", region)?.prepare_export(options)?.save(path)?)
    })
}
