#nullable enable

namespace Speleo
{
    /// <summary>The limits and the optional outputs of a stream. Get a copy from <see cref="CaveStream.GetSettings"/>.</summary>
    public sealed class StreamSettings
    {
        internal SpeleoSettings Value;

        internal StreamSettings(SpeleoSettings value) => Value = value;

        /// <summary>The maximum memory of the loaded regions, in bytes. The default is 1 GiB.</summary>
        public ulong MemoryCap { get => Value.memory_cap; set => Value.memory_cap = value; }

        /// <summary>The target GPU time of generation for each poll. The default is 2.</summary>
        public float BudgetMilliseconds { get => Value.budget_ms; set => Value.budget_ms = value; }

        /// <summary>The streaming radius of an endless cave, in metres. The default is 24.</summary>
        public float Reach { get => Value.reach; set => Value.reach = value; }

        /// <summary>Rock beyond this many metres from the focus is simplified. The default is 32.</summary>
        public float LodDistance { get => Value.lod_distance; set => Value.lod_distance = value; }

        /// <summary>Whether there is a <see cref="Layer.Collider"/>. The default is true.</summary>
        public bool HasCollider { get => Value.has_collider != 0; set => Value.has_collider = value ? 1u : 0u; }

        /// <summary>Whether there is a <see cref="Layer.Navmesh"/>. The default is false.</summary>
        public bool HasNavmesh { get => Value.has_navmesh != 0; set => Value.has_navmesh = value ? 1u : 0u; }

        /// <summary>Whether rock that a dig detaches is removed and reported. The default is true.</summary>
        public bool RemovesDetachedRock { get => Value.removes_detached_rock != 0; set => Value.removes_detached_rock = value ? 1u : 0u; }
    }
}
