#nullable enable
using System;

namespace Speleo
{
    /// <summary>A cave that generates, streams and digs on its own threads. It is thread-safe, and no call waits for that work.</summary>
    public sealed unsafe partial class CaveStream : IDisposable
    {
        private readonly StreamHandle handle;
        /// <summary>It guards the two arrays.</summary>
        private readonly object pollLock = new();
        private SpeleoEvent[] nativeEvents = Array.Empty<SpeleoEvent>();
        private CaveEvent[] lastEvents = Array.Empty<CaveEvent>();

        /// <summary>
        /// Starts to generate a copy of <paramref name="recipe"/>. If the backend cannot be opened, the stream has an
        /// <see cref="EventKind.Failed"/> and stops.
        /// </summary>
        public CaveStream(Recipe recipe, Backend backend = Backend.Auto)
        {
            using var source = AcquireRecipe(recipe);
            SpeleoStream* stream;
            Interop.Check(Native.speleo_stream_create((uint)backend, source.Pointer, &stream));
            handle = new StreamHandle(stream);
        }

        /// <summary>Whether any work or any event remains.</summary>
        public bool IsBusy
        {
            get
            {
                using var stream = handle.Acquire();
                bool isBusy;
                Interop.Check(Native.speleo_stream_is_busy(stream.Pointer, &isBusy));
                return isBusy;
            }
        }

        /// <summary>
        /// Takes up to <paramref name="maxCount"/> events; the rest stay queued. Call it once a frame, which also renews the
        /// GPU budget. It disposes the events of the previous call, and allocates nothing if there is no event.
        /// </summary>
        public ReadOnlySpan<CaveEvent> Poll(int maxCount = 16)
        {
            if (maxCount < 0) throw new ArgumentOutOfRangeException(nameof(maxCount), maxCount, "It must be 0 or more.");
            lock (pollLock)
            {
                using var stream = handle.Acquire();
                DisposeLastEvents();
                if (nativeEvents.Length < maxCount) nativeEvents = new SpeleoEvent[maxCount];
                nuint count;
                fixed (SpeleoEvent* events = nativeEvents)
                {
                    Interop.Check(Native.speleo_stream_poll(stream.Pointer, events, (nuint)maxCount, &count));
                    lastEvents = Interop.ReadArray(events, count, source => new CaveEvent(source));
                }
                return lastEvents;
            }
        }

        /// <summary>Sets the centre of streaming and of the levels of detail, such as the player's position.</summary>
        public void Follow(DVec3 focus)
        {
            using var stream = handle.Acquire();
            Interop.Check(Native.speleo_stream_follow(stream.Pointer, focus));
        }

        /// <summary>
        /// Regenerates from a copy of <paramref name="recipe"/>, whose edits replace the stream's. The old cave stays until
        /// the new one is complete, and also if the recipe fails.
        /// </summary>
        public void SetRecipe(Recipe recipe)
        {
            using var stream = handle.Acquire();
            using var source = AcquireRecipe(recipe);
            Interop.Check(Native.speleo_stream_set_recipe(stream.Pointer, source.Pointer));
        }

        /// <summary>Copies the recipe, with its files and every edit so far. Setting a copy with only another [appearance] regenerates nothing.</summary>
        public Recipe CopyRecipe()
        {
            using var stream = handle.Acquire();
            SpeleoRecipe* recipe;
            Interop.Check(Native.speleo_stream_copy_recipe(stream.Pointer, &recipe));
            return new Recipe(recipe);
        }

        /// <summary>Gets a copy of the settings.</summary>
        public StreamSettings GetSettings()
        {
            using var stream = handle.Acquire();
            SpeleoSettings settings;
            Interop.Check(Native.speleo_stream_get_settings(stream.Pointer, &settings));
            return new StreamSettings(settings);
        }

        /// <summary>Sets all the settings, which regenerates nothing.</summary>
        public void SetSettings(StreamSettings settings)
        {
            using var stream = handle.Acquire();
            SpeleoSettings value = (settings ?? throw new ArgumentNullException(nameof(settings))).Value;
            Interop.Check(Native.speleo_stream_set_settings(stream.Pointer, &value));
        }

        /// <summary>Cancels the work and disposes the last events, without waiting. Regions and retained events stay valid.</summary>
        public void Dispose()
        {
            lock (pollLock)
            {
                DisposeLastEvents();
                handle.Dispose();
            }
        }

        private static RecipeHandle.Lease AcquireRecipe(Recipe recipe) =>
            (recipe ?? throw new ArgumentNullException(nameof(recipe))).Handle.Acquire();

        private void DisposeLastEvents()
        {
            foreach (CaveEvent caveEvent in lastEvents) caveEvent.Dispose();
            lastEvents = Array.Empty<CaveEvent>();
        }
    }
}
