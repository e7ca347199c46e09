//! The life of a stream: creation, polling, regeneration and destruction.

use std::{
    sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard, Weak},
    time::Duration,
};

use speleo::{
    Backend, Recipe,
    live::{CaveStream, StreamReleaser},
};

use crate::{
    SpeleoDVec3, SpeleoEvent, SpeleoRecipe, SpeleoStatus,
    arguments::{
        borrow_buffer, fill_buffer, lock_exclusive, lock_shared, read_enum, read_position, read_reference,
        write_output,
    },
    event::EventConverter,
    recipe::{RecipeState, copy_recipe_state},
    status::{Result, guard},
};

/// How often `speleo_shutdown` checks whether a stream has stopped.
const STOP_POLL_INTERVAL: Duration = Duration::from_millis(1);

/// The streams that `speleo_shutdown` stops. Its lock is held for the whole of a shutdown, and while a stream is
/// passed to `RELEASER`, so that no stream is missed between the two.
static STREAMS: RwLock<Vec<Weak<SpeleoStream>>> = RwLock::new(Vec::new());
static RELEASER: StreamReleaser = StreamReleaser::new();

/// A cave that generates, streams and digs on its own threads.
pub struct SpeleoStream {
    stream: RwLock<CaveStream>,
    converter: RwLock<EventConverter>,
}

pub(crate) unsafe fn read_stream<'a>(stream: *const SpeleoStream) -> Result<RwLockReadGuard<'a, CaveStream>> {
    unsafe { read_reference("stream", stream) }.map(|handle| lock_shared(&handle.stream))
}

pub(crate) unsafe fn write_stream<'a>(stream: *mut SpeleoStream) -> Result<RwLockWriteGuard<'a, CaveStream>> {
    unsafe { read_reference("stream", stream) }.map(|handle| lock_exclusive(&handle.stream))
}

/// Starts to generate `recipe` on the `SpeleoBackend` `backend`, and returns at once. If the backend cannot be opened,
/// the stream has a `SPELEO_EVENT_KIND_FAILED` and stops. The focus starts at the centre of the recipe's `region`.
///
/// Ownership: the caller destroys `*stream`. `recipe` is copied.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_stream_create(
    backend: u32,
    recipe: *const SpeleoRecipe,
    stream: *mut *mut SpeleoStream,
) -> SpeleoStatus {
    let create = || {
        let backend = read_enum("backend", backend, &[Backend::Auto, Backend::Gpu, Backend::Cpu])?;
        let RecipeState { recipe, files } = unsafe { copy_recipe_state(recipe) }?;
        let stream = RwLock::new(CaveStream::new(backend, recipe, files)?);
        let handle = Arc::new(SpeleoStream { stream, converter: RwLock::default() });
        lock_exclusive(&STREAMS).push(Arc::downgrade(&handle));
        Ok(Arc::into_raw(handle).cast_mut())
    };
    unsafe { write_output("stream", stream, create) }
}

/// Removes `stream` from `STREAMS`, and passes it to `consume` under that lock.
unsafe fn take_stream<T>(stream: *mut SpeleoStream, consume: impl FnOnce(CaveStream) -> T) -> Option<T> {
    let mut streams = lock_exclusive(&STREAMS);
    let index = streams.iter().position(|other| other.as_ptr() == stream)?;
    streams.swap_remove(index);
    let handle = Arc::into_inner(unsafe { Arc::from_raw(stream) })?;
    Some(consume(handle.stream.into_inner().unwrap_or_else(PoisonError::into_inner)))
}

/// Cancels the stream's work, and destroys it. Null is ignored.
///
/// Ownership: it consumes `stream`, and releases the storage of its last events. Regions and retained storage stay valid.
/// Threading: any thread, once no other call is using `stream`. It blocks until the stages in progress end, which can
/// take seconds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_stream_destroy(stream: *mut SpeleoStream) {
    guard(|| {
        drop(unsafe { take_stream(stream, |stream| stream) });
        Ok(())
    });
}

/// `speleo_stream_destroy` with no wait. Call `speleo_shutdown` before the process exits.
///
/// Ownership: as `speleo_stream_destroy`.
/// Threading: any thread, once no other call is using `stream`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_stream_destroy_async(stream: *mut SpeleoStream) {
    guard(|| {
        unsafe { take_stream(stream, |stream| RELEASER.release(stream)) };
        Ok(())
    });
}

/// Stops every stream for good, and waits for their threads, including those of `speleo_stream_destroy_async`. A thread
/// that uses a graphics driver while the process exits can crash it, so call this before an exit, unless
/// `speleo_stream_destroy` has destroyed every stream. New streams can be created afterwards.
///
/// Ownership: every handle stays valid, and its owner still destroys it.
/// Threading: any thread, but not in `DllMain`, `atexit` or a static destructor. It blocks, as `speleo_stream_destroy`.
#[unsafe(no_mangle)]
pub extern "C" fn speleo_shutdown() {
    guard(|| {
        let registry = lock_exclusive(&STREAMS);
        let handles = Vec::from_iter(registry.iter().filter_map(Weak::upgrade));
        for handle in &handles {
            lock_exclusive(&handle.stream).stop();
        }
        while !handles.iter().all(|handle| lock_shared(&handle.stream).is_stopped()) {
            std::thread::sleep(STOP_POLL_INTERVAL);
        }
        RELEASER.wait_until_idle();
        Ok(())
    });
}

/// Writes up to `capacity` events to `events`, in order, and their number to `*count`. The rest stay queued, so
/// `capacity` limits a frame's uploads. Call it once a frame: generation on a GPU advances by one budget for each call.
///
/// Ownership: an event's pointers are valid until the next poll or the stream's destruction, unless the caller retains
/// its `storage`.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_stream_poll(
    stream: *mut SpeleoStream,
    events: *mut SpeleoEvent,
    capacity: usize,
    count: *mut usize,
) -> SpeleoStatus {
    unsafe {
        write_output("count", count, || {
            let handle = read_reference("stream", stream)?;
            let events = borrow_buffer("events", events, capacity, capacity)?;
            let (mut converter, mut stream) =
                (lock_exclusive(&handle.converter), lock_exclusive(&handle.stream));
            converter.storages.clear();
            Ok(fill_buffer(events, stream.poll().filter_map(|event| converter.convert(event))))
        })
    }
}

/// Gets whether any work or any event remains.
///
/// Ownership: nothing is allocated.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_stream_is_busy(
    stream: *const SpeleoStream,
    is_busy: *mut bool,
) -> SpeleoStatus {
    unsafe { write_output("is_busy", is_busy, || Ok(read_stream(stream)?.is_busy())) }
}

/// Sets the centre of streaming and of the levels of detail, such as the player's position.
///
/// Ownership: nothing is allocated.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_stream_follow(stream: *mut SpeleoStream, focus: SpeleoDVec3) -> SpeleoStatus {
    guard(|| {
        unsafe { write_stream(stream) }?.follow(read_position("focus", focus)?);
        Ok(())
    })
}

/// Regenerates from `recipe`, whose edits replace the stream's. Each old region stays until its replacement is complete.
/// If the recipe fails before that, there is a `SPELEO_EVENT_KIND_FAILED`, and the previous recipe is restored.
/// A recipe from `speleo_stream_copy_recipe` in which only `[appearance]` has changed regenerates nothing.
///
/// Ownership: `recipe` is copied.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_stream_set_recipe(
    stream: *mut SpeleoStream,
    recipe: *const SpeleoRecipe,
) -> SpeleoStatus {
    guard(|| unsafe {
        let RecipeState { recipe, files } = copy_recipe_state(recipe)?;
        Ok(write_stream(stream)?.set_recipe(recipe, files)?)
    })
}

/// Copies the stream's recipe, with its files and every edit so far. Saving its TOML is enough to reproduce the cave.
///
/// Ownership: the caller destroys `*recipe`.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_stream_copy_recipe(
    stream: *const SpeleoStream,
    recipe: *mut *mut SpeleoRecipe,
) -> SpeleoStatus {
    unsafe {
        write_output("recipe", recipe, || {
            let stream = read_stream(stream)?;
            Ok(SpeleoRecipe::create_handle(Recipe::clone(&stream.recipe()), stream.input_files()))
        })
    }
}
