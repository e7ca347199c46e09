#nullable enable

namespace Speleo
{
    /// <summary>Converts between Speleo's coordinate system, which every other call uses, and an engine's.</summary>
    public static unsafe class AxesConversions
    {
        /// <summary>Converts a position or a displacement, with its unit.</summary>
        public static DVec3 ConvertPosition(this DVec3 position, Axes from, Axes to)
        {
            Interop.Check(Native.speleo_convert_position((uint)from, (uint)to, position, &position));
            return position;
        }

        /// <summary>Converts a direction or a normal. Its length stays.</summary>
        public static Vec3 ConvertDirection(this Vec3 direction, Axes from, Axes to)
        {
            Interop.Check(Native.speleo_convert_direction((uint)from, (uint)to, direction, &direction));
            return direction;
        }

        /// <summary>Converts a rotation.</summary>
        public static Quat ConvertRotation(this Quat rotation, Axes from, Axes to)
        {
            Interop.Check(Native.speleo_convert_rotation((uint)from, (uint)to, rotation, &rotation));
            return rotation;
        }
    }
}
