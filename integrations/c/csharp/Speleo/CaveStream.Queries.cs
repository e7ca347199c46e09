#nullable enable

namespace Speleo
{
    public sealed unsafe partial class CaveStream
    {
        /// <summary>Finds the first contact of a ray, or of a sphere, with the rock or with decor that collides.</summary>
        public Hit? Cast(DVec3 origin, Vec3 direction, float maxDistance = float.PositiveInfinity, float radius = 0)
        {
            using var stream = handle.Acquire();
            Hit hit;
            return Interop.Check(Native.speleo_stream_cast(stream.Pointer, origin, direction, maxDistance, radius, &hit)) ? hit : null;
        }

        /// <summary>Finds the floor vertically below <paramref name="position"/>.</summary>
        public Hit? FindFloor(DVec3 position, float maxDistance = float.PositiveInfinity)
        {
            using var stream = handle.Acquire();
            Hit hit;
            return Interop.Check(Native.speleo_stream_find_floor(stream.Pointer, position, maxDistance, &hit)) ? hit : null;
        }

        /// <summary>Finds the nearest point of the rock.</summary>
        public Hit? FindNearest(DVec3 position, float maxDistance = float.PositiveInfinity)
        {
            using var stream = handle.Acquire();
            Hit hit;
            return Interop.Check(Native.speleo_stream_find_nearest(stream.Pointer, position, maxDistance, &hit)) ? hit : null;
        }

        /// <summary>
        /// Gets the approximate signed distance to the wall: positive in rock, and clamped to three voxels. It is null if
        /// the region is not loaded.
        /// </summary>
        public float? GetDistance(DVec3 position)
        {
            using var stream = handle.Acquire();
            float distance;
            return Interop.Check(Native.speleo_stream_get_distance(stream.Pointer, position, &distance)) ? distance : null;
        }

        /// <summary>Gets the region that contains <paramref name="position"/> as it is now, if it is loaded. The caller disposes it.</summary>
        public CaveRegion? FindRegion(DVec3 position)
        {
            using var stream = handle.Acquire();
            SpeleoRegion* region;
            return Interop.Check(Native.speleo_stream_find_region(stream.Pointer, position, &region)) ? new CaveRegion(region) : null;
        }
    }
}
