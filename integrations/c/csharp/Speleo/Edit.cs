#nullable enable

namespace Speleo
{
    /// <summary>One shape of rock to dig out, add, smooth or flatten, at a world position.</summary>
    public readonly struct Edit
    {
        internal readonly SpeleoEdit Value;

        private Edit(SpeleoEdit value) => Value = value;

        /// <summary>Digs a sphere with a radius from 0.01 to 16 m.</summary>
        public static Edit Sphere(DVec3 centre, float radius) => new(new SpeleoEdit { position = centre, radius = radius });

        /// <summary>Digs a capsule whose ends are within 64 m on each axis.</summary>
        public static Edit Capsule(DVec3 start, DVec3 end, float radius)
        {
            DVec3 offset = end - start;
            var length = new Vec3((float)offset.X, (float)offset.Y, (float)offset.Z);
            return new(new SpeleoEdit { shape = (uint)Shape.Capsule, position = start, length = length, radius = radius });
        }

        /// <summary>Digs a box with sides from 0.02 to 64 m.</summary>
        public static Edit Box(DVec3 centre, Vec3 size, Quat rotation = default) =>
            new(new SpeleoEdit { shape = (uint)Shape.Box, position = centre, size = size, rotation = rotation });

        /// <summary>The same shape, added instead of dug.</summary>
        public Edit Added()
        {
            SpeleoEdit value = Value;
            value.adds_rock = 1;
            return new(value);
        }

        /// <summary>The same shape, smoothing the surface inside it.</summary>
        public Edit Smoothed()
        {
            SpeleoEdit value = Value;
            value.mode = (uint)EditMode.Smooth;
            return new(value);
        }

        /// <summary>The same shape, flattening the surface on to the plane through its centre whose normal points into the air.</summary>
        public Edit Flattened(Vec3 normal)
        {
            SpeleoEdit value = Value;
            (value.mode, value.normal) = ((uint)EditMode.Flatten, normal);
            return new(value);
        }
    }
}
