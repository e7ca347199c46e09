#nullable enable
using System;
using System.Collections.Generic;

namespace Speleo
{
    /// <summary>
    /// One change for an engine to apply. Its meshes are views of native memory, which are valid until it is disposed.
    /// The stream disposes it in its next poll; see <see cref="Retain"/>.
    /// </summary>
    public sealed unsafe class CaveEvent : IDisposable
    {
        internal readonly SpeleoEvent Value;
        internal readonly StorageHandle Storage;

        internal CaveEvent(SpeleoEvent value)
        {
            Native.speleo_storage_retain(value.storage);
            Storage = new StorageHandle(value.storage);
            Value = value;
            Markers = Interop.ReadArray(value.markers, value.marker_count, marker => new Marker(marker));
            Spawn = value.spawn == null ? null : Markers[(int)(value.spawn - value.markers)];
            Links = Interop.ReadArray(value.links, value.link_count, link => link);
            Faults = Interop.ReadArray(value.faults, value.fault_count, fault => new Fault(fault));
            Error = value.message == null ? null : new SpeleoException(value.status, Interop.ReadString(value.message));
        }

        public EventKind Kind => Value.kind;
        /// <summary>Every kind but a failure: the coordinate of the region.</summary>
        public IVec3 Region => Value.region;
        /// <summary>The world position that vertices are relative to: the centre of detached rock, or else of the region.</summary>
        public DVec3 Origin => Value.origin;
        /// <summary>Chunk events: the layer.</summary>
        public Layer Layer => Value.layer;
        /// <summary>Chunk events: the coordinate within the region and the layer.</summary>
        public IVec3 Chunk => Value.chunk;
        /// <summary>Chunk events: a small index that identifies the chunk from its addition to its removal, and is then reused.</summary>
        public int Slot => (int)Value.slot;
        /// <summary>Detached rock: its volume in cubic metres.</summary>
        public float Volume => Value.volume;
        /// <summary>An added or changed chunk of any layer but the navmesh, or detached rock. Otherwise it is empty.</summary>
        public MeshView Mesh => new(this);
        /// <summary>An added or changed chunk of the navmesh. Otherwise it is empty.</summary>
        public NavmeshView Navmesh => new(this);
        /// <summary>A ready region: the markers that replace its previous ones.</summary>
        public IReadOnlyList<Marker> Markers { get; }
        /// <summary>A ready region: its entrance, unless the walker has nowhere to stand there.</summary>
        public Marker? Spawn { get; }
        /// <summary>Changed links: those that replace the region's previous ones.</summary>
        public IReadOnlyList<Link> Links { get; }
        /// <summary>Changed faults: none if the region is playable again.</summary>
        public IReadOnlyList<Fault> Faults { get; }
        /// <summary>A changed palette.</summary>
        public Palette Palette => Value.palette;
        /// <summary>A failure, for the engine's log. It is not thrown, because the old cave stays.</summary>
        public SpeleoException? Error { get; }

        /// <summary>Returns an event that shares these arrays, and that is valid on any thread until the caller disposes it.</summary>
        public CaveEvent Retain()
        {
            using var storage = Storage.Acquire();
            return new CaveEvent(Value);
        }

        /// <summary>Releases the arrays. Do not use a span of them afterwards.</summary>
        public void Dispose() => Storage.Dispose();

        /// <summary>Throws if this event is disposed.</summary>
        internal ReadOnlySpan<T> GetSpan<T>(T* elements, nuint count) where T : unmanaged
        {
            using var storage = Storage.Acquire();
            return Interop.ToSpan(elements, count);
        }
    }

    /// <summary>A named position of a level, as in a GLB.</summary>
    public sealed unsafe class Marker
    {
        internal Marker(SpeleoMarker source)
        {
            Name = Interop.ReadString(source.name);
            Kind = Interop.ReadString(source.kind);
            Properties = Interop.ReadString(source.properties);
            (Position, Facing) = (source.position, source.facing);
        }

        /// <summary>Unique within a region.</summary>
        public string Name { get; }
        /// <summary>"entrance", "exit", "chamber", "pack" or "monster".</summary>
        public string Kind { get; }
        /// <summary>A JSON object.</summary>
        public string Properties { get; }
        /// <summary>The lowest point of the walker's capsule.</summary>
        public DVec3 Position { get; }
        /// <summary>A horizontal unit vector.</summary>
        public Vec3 Facing { get; }
    }

    /// <summary>A reason that a region cannot be played.</summary>
    public sealed unsafe class Fault
    {
        internal Fault(SpeleoFault source) => (Message, Position) = (Interop.ReadString(source.message), source.position);

        public string Message { get; }
        public DVec3 Position { get; }
    }
}
