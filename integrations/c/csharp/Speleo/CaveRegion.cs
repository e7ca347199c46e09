#nullable enable
using System;
using System.Collections.Generic;

namespace Speleo
{
    /// <summary>
    /// One region of a cave at one moment. It is immutable and thread-safe, and may outlive its stream. A call blocks while
    /// it computes what the stream has not needed, so make it on a worker thread.
    /// </summary>
    public sealed unsafe class CaveRegion : IDisposable
    {
        private readonly RegionHandle handle;

        internal CaveRegion(SpeleoRegion* pointer) => handle = new RegionHandle(pointer);

        /// <summary>Finds a path between two foot positions. It is null if either is more than 2 m from the navmesh.</summary>
        public Polyline? FindPath(DVec3 start, DVec3 end)
        {
            using var region = handle.Acquire();
            SpeleoPath path;
            if (!Interop.Check(Native.speleo_region_find_path(region.Pointer, start, end, &path))) return null;
            using var storage = new StorageHandle(path.storage);
            return new Polyline(path.polyline);
        }

        /// <summary>Lists one route for each chamber that the walker can reach, and then one for each such portal.</summary>
        public IReadOnlyList<Route> ListRoutes()
        {
            using var region = handle.Acquire();
            SpeleoRouteList list;
            Interop.Check(Native.speleo_region_list_routes(region.Pointer, &list));
            using var storage = new StorageHandle(list.storage);
            return Interop.ReadArray(list.routes, list.count, route => new Route(route));
        }

        /// <summary>Exports to memory. The [export] table of any <paramref name="options"/> replaces the region's.</summary>
        public byte[] Export(Format format, Recipe? options = null)
        {
            using var region = handle.Acquire();
            using var recipe = options?.Handle.Acquire() ?? default;
            SpeleoBytes bytes;
            Interop.Check(Native.speleo_region_export(region.Pointer, (uint)format, recipe.Pointer, &bytes));
            return Interop.TakeBytes(bytes);
        }

        /// <summary><see cref="Export"/> to a file, whose extension selects the format. On an error, an existing file is unchanged.</summary>
        public void Save(string path, Recipe? options = null)
        {
            using var region = handle.Acquire();
            using var recipe = options?.Handle.Acquire() ?? default;
            fixed (byte* pathText = Interop.ToCString(path, nameof(path))) Interop.Check(Native.speleo_region_save(region.Pointer, pathText, recipe.Pointer));
        }

        /// <summary>Releases the region's data.</summary>
        public void Dispose() => handle.Dispose();
    }

    /// <summary>A path that the walker can follow in both directions.</summary>
    public sealed unsafe class Polyline
    {
        internal Polyline(SpeleoPolyline source)
        {
            Points = Interop.ToSpan(source.points, source.point_count).ToArray();
            Moves = Interop.ToSpan(source.moves, (nuint)Math.Max(Points.Count - 1, 0)).ToArray();
            Length = source.length;
        }

        /// <summary>Foot positions, at most 0.25 m apart.</summary>
        public IReadOnlyList<DVec3> Points { get; }
        /// <summary>The move from each point to the next.</summary>
        public IReadOnlyList<Move> Moves { get; }
        /// <summary>In metres.</summary>
        public float Length { get; }
    }

    /// <summary>A verified path from a region's entrance.</summary>
    public sealed class Route
    {
        internal Route(SpeleoRoute source) =>
            (Polyline, Destination, DestinationIndex) = (new Polyline(source.polyline), source.destination, (int)source.destination_index);

        public Polyline Polyline { get; }
        public Destination Destination { get; }
        /// <summary>The index among the region's chambers or portals.</summary>
        public int DestinationIndex { get; }
    }
}
