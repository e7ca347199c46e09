#nullable enable
using System;

namespace Speleo
{
    /// <summary>An event's triangle mesh, with no copy. Its front faces are anticlockwise, and point into the air.</summary>
    public readonly unsafe struct MeshView
    {
        private readonly CaveEvent owner;

        internal MeshView(CaveEvent owner) => this.owner = owner;

        /// <summary>Relative to the event's origin.</summary>
        public ReadOnlySpan<Vertex> Vertices => owner.GetSpan(owner.Value.mesh.vertices, owner.Value.mesh.vertex_count);

        /// <summary>Three for each triangle, sorted by group.</summary>
        public ReadOnlySpan<int> Indices => owner.GetSpan((int*)owner.Value.mesh.indices, owner.Value.mesh.index_count);

        /// <summary>Gets the range of <see cref="Indices"/>, or of their copy, that has the material of <paramref name="group"/>.</summary>
        public Range GetIndexRange(Group group)
        {
            if (group > Group.Sediment) throw new ArgumentOutOfRangeException(nameof(group), group, "It must be a named Group.");
            SpeleoMesh mesh = owner.Value.mesh;
            return (int)mesh.group_starts[(int)group]..(int)mesh.group_starts[(int)group + 1];
        }

        /// <summary>Copies the mesh into separate arrays, with the axes, the unit and the winding of an engine.</summary>
        public void CopyTo(Axes axes, Span<Vec3> positions, Span<Vec3> normals, Span<int> indices)
        {
            if (positions.Overlaps(normals)) throw new ArgumentException("It cannot overlap the positions.", nameof(normals));
            using var storage = owner.Storage.Acquire();
            SpeleoMesh mesh = owner.Value.mesh;
            var vertexCapacity = (nuint)Math.Min(positions.Length, normals.Length);
            fixed (Vec3* positionBuffer = positions, normalBuffer = normals)
            fixed (int* indexBuffer = indices)
            {
                Interop.Check(Native.speleo_mesh_convert(
                    &mesh, (uint)axes, positionBuffer, normalBuffer, vertexCapacity, (uint*)indexBuffer, (nuint)indices.Length));
            }
        }

        /// <summary>Writes one colour for each vertex. Water is transparent at the shore, and any other layer is opaque.</summary>
        public void ComputeColors(Palette palette, Span<Rgba> colors) => ComputeColors(palette, (SpeleoRecipe*)null, colors);

        /// <summary>The same, with the palettes of the areas of <paramref name="recipe"/>.</summary>
        public void ComputeColors(Palette palette, Recipe recipe, Span<Rgba> colors)
        {
            using var handle = recipe.Handle.Acquire();
            ComputeColors(palette, handle.Pointer, colors);
        }

        private void ComputeColors(Palette palette, SpeleoRecipe* recipe, Span<Rgba> colors)
        {
            using var storage = owner.Storage.Acquire();
            SpeleoMesh mesh = owner.Value.mesh;
            fixed (Rgba* buffer = colors)
            {
                Interop.Check(
                    Native.speleo_mesh_compute_colors(&mesh, (uint)owner.Layer, &palette, recipe, buffer, (nuint)colors.Length));
            }
        }
    }

    /// <summary>An event's convex polygons of foot positions, with no copy.</summary>
    public readonly unsafe struct NavmeshView
    {
        private readonly CaveEvent owner;

        internal NavmeshView(CaveEvent owner) => this.owner = owner;

        /// <summary>Relative to the event's origin.</summary>
        public ReadOnlySpan<Vec3> Vertices => owner.GetSpan(owner.Value.navmesh.vertices, owner.Value.navmesh.vertex_count);

        /// <summary>The move on each polygon.</summary>
        public ReadOnlySpan<Move> Moves => owner.GetSpan(owner.Value.navmesh.moves, owner.Value.navmesh.polygon_count);

        public int PolygonCount => (int)owner.Value.navmesh.polygon_count;

        /// <summary>Gets the indices of a polygon's vertices, anticlockwise from above.</summary>
        public ReadOnlySpan<int> GetPolygon(int index)
        {
            if (index < 0 || index >= PolygonCount) throw new ArgumentOutOfRangeException(nameof(index), index, $"There are {PolygonCount} polygons.");
            SpeleoNavmesh navmesh = owner.Value.navmesh;
            ReadOnlySpan<int> starts = owner.GetSpan((int*)navmesh.polygon_starts, navmesh.polygon_count + 1);
            return owner.GetSpan((int*)navmesh.indices, navmesh.index_count)[starts[index]..starts[index + 1]];
        }
    }
}
