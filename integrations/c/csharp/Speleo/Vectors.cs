#nullable enable
using System;

namespace Speleo
{
    public partial struct Vec3
    {
        public Vec3(float x, float y, float z) => (X, Y, Z) = (x, y, z);

        public override readonly string ToString() => FormattableString.Invariant($"({X}, {Y}, {Z})");
    }

    public partial struct DVec3
    {
        public DVec3(double x, double y, double z) => (X, Y, Z) = (x, y, z);

        public static implicit operator DVec3(Vec3 vector) => new(vector.X, vector.Y, vector.Z);

        public static DVec3 operator +(DVec3 a, DVec3 b) => new(a.X + b.X, a.Y + b.Y, a.Z + b.Z);

        public static DVec3 operator -(DVec3 a, DVec3 b) => new(a.X - b.X, a.Y - b.Y, a.Z - b.Z);

        public readonly double Length => Math.Sqrt(X * X + Y * Y + Z * Z);

        public override readonly string ToString() => FormattableString.Invariant($"({X}, {Y}, {Z})");
    }

    public partial struct IVec3 : IEquatable<IVec3>
    {
        public IVec3(int x, int y, int z) => (X, Y, Z) = (x, y, z);

        public readonly bool Equals(IVec3 other) => (X, Y, Z) == (other.X, other.Y, other.Z);

        public override readonly bool Equals(object? other) => other is IVec3 vector && Equals(vector);

        public override readonly int GetHashCode() => HashCode.Combine(X, Y, Z);

        public override readonly string ToString() => FormattableString.Invariant($"({X}, {Y}, {Z})");
    }

    public partial struct Quat
    {
        public Quat(float x, float y, float z, float w) => (X, Y, Z, W) = (x, y, z, w);
    }
}
