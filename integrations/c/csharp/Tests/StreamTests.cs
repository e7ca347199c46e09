namespace Speleo.Tests;

static class StreamTests
{
    public static void SpansHaveEachChunksArrays(Engine engine)
    {
        Assert.That(Enum.GetValues<Layer>().All(layer => engine.GetChunks(layer).Any()));
        foreach (CaveEvent chunk in engine.GetChunks(Layer.Rock))
        {
            MeshView mesh = chunk.Mesh;
            Assert.That(Enum.GetValues<Group>().Sum(group => mesh.Indices[mesh.GetIndexRange(group)].Length) == mesh.Indices.Length);
            Vertex vertex = mesh.Vertices[mesh.Indices[^1]];
            Assert.That(Math.Abs(((DVec3)vertex.Normal).Length - 1) < 1e-3);
            Assert.That(engine.Stream.FindNearest(chunk.Origin + vertex.Position) is { Distance: < 1e-4f });
        }
        foreach (CaveEvent chunk in engine.GetChunks(Layer.Navmesh))
        {
            NavmeshView navmesh = chunk.Navmesh;
            ReadOnlySpan<int> polygon = navmesh.GetPolygon(navmesh.PolygonCount - 1);
            Assert.That(polygon.Length >= 3 && navmesh.Moves.Length == navmesh.PolygonCount && chunk.Mesh.Vertices.IsEmpty);
            Assert.That(engine.Stream.FindFloor(chunk.Origin + navmesh.Vertices[polygon[0]] + new Vec3(0, 0.7f, 0)) is not null);
            Assert.Throws<ArgumentOutOfRangeException>(() => navmesh.GetPolygon(navmesh.PolygonCount));
        }
    }

    public static void MeshesAreCopiedForUnityWithColours(Engine engine)
    {
        MeshView mesh = engine.GetChunks(Layer.Water).MaxBy(chunk => chunk.Mesh.Indices.Length)!.Mesh;
        Vec3[] positions = new Vec3[mesh.Vertices.Length], normals = new Vec3[mesh.Vertices.Length];
        var (indices, colors) = (new int[mesh.Indices.Length], new Rgba[mesh.Vertices.Length]);
        mesh.CopyTo(Axes.Unity, positions, normals, indices);
        Assert.That(positions[^1].X == -mesh.Vertices[^1].Position.X && normals[0].Y > 0.5f && indices[1] == mesh.Indices[2]);
        mesh.ComputeColors(engine.LastEvents[EventKind.PaletteChanged].Palette, colors);
        Assert.That(colors.Min(color => color.A) == 0 && colors.Max(color => color.A) > 0.2f);
        SpeleoException error = Assert.Throws<SpeleoException>(() => mesh.CopyTo(Axes.Unity, positions, normals.AsSpan(1), indices));
        Assert.That(error.Status == Status.BufferTooSmall);

        Assert.That(new DVec3(1, 2, 3).ConvertPosition(Axes.Speleo, Axes.Unreal) is { X: 100, Y: 300, Z: 200 });
        Assert.That(new Vec3(1, 2, 3).ConvertDirection(Axes.Unity, Axes.Speleo) is { X: -1, Y: 2, Z: 3 });
        Assert.That(new Quat(0, 1, 0, 0).ConvertRotation(Axes.Speleo, Axes.Unity) is { Y: -1, W: 0 });
    }

    public static void RoutesAndPathsLeadFromTheSpawnPoint(Engine engine)
    {
        CaveEvent ready = engine.LastEvents[EventKind.RegionReady];
        Assert.That(ready.Spawn is { Kind: "entrance", Name: "entrance" });
        Assert.That(engine.Stream.Cast(engine.Eye, new Vec3(0, -1, 0)) is { Distance: > 0.5f and < 1.5f, Normal.Y: > 0.5f });
        Assert.That(engine.Stream.FindFloor(engine.Eye, 0.1f) is null && engine.Stream.GetDistance(engine.Eye) < 0);
        using CaveRegion region = engine.Stream.FindRegion(engine.Eye)!;
        Route route = region.ListRoutes()[0];
        DVec3 chamber = ready.Markers.First(marker => marker.Kind == "chamber").Position;
        Assert.That(route is { Destination: Destination.Chamber, DestinationIndex: 0 } && (route.Polyline.Points[^1] - chamber).Length == 0);
        Polyline path = region.FindPath(ready.Spawn.Position, chamber)!;
        Assert.That((path.Points[^1] - chamber).Length < 0.5 && path.Moves.Count == path.Points.Count - 1 && path.Length > 0);
        Assert.That(region.FindPath(chamber, new DVec3(0, 99, 0)) is null);
    }

    public static void ARegionIsExportedWithOtherOptions(Engine engine)
    {
        using CaveRegion region = engine.Stream.FindRegion(default)!;
        using Recipe options = Recipe.Parse("export.small_pieces = true");
        Assert.That(region.Export(Format.Toml, options).AsSpan().IndexOf("small_pieces = true"u8) > 0);
        region.Save("höhle.stl");
        Assert.That(File.ReadAllBytes("höhle.stl").SequenceEqual(region.Export(Format.Stl)));
        Assert.Throws<SpeleoException>(() => region.Save("cave.fbx"), ".glb");
    }

    public static void EditsReachAPeerAndAreUndone(Engine engine)
    {
        int rockHash = engine.HashRock();
        using var peer = new Engine();
        ulong wall = engine.Stream.ApplyEdit(Edit.Box(new DVec3(2, 0, 0), new Vec3(2, 17, 26)).Added());
        foreach (byte[] command in engine.Stream.ListCommands()) peer.Stream.ApplyCommand(command);
        Edit tunnel = Edit.Capsule(engine.Eye, engine.Eye + new Vec3(0, -3, 0), 0.8f);
        ulong dig = engine.Stream.ApplyEdit(tunnel);
        peer.Stream.ApplyCommand(engine.Stream.EncodeEdit(tunnel, dig));
        engine.RunUntilIdle();
        peer.RunUntilIdle();
        Assert.That(engine.Stream.GetDistance(engine.Eye + new Vec3(0, -2, 0)) < 0);
        Assert.That(engine.HashRock() != rockHash && peer.HashRock() == engine.HashRock());
        Assert.That(engine.LastEvents[EventKind.FaultsChanged].Faults[0].Message.Contains(" at "));
        using Recipe recipe = engine.Stream.CopyRecipe();
        Assert.That(recipe["edits"].Contains("capsule"));

        engine.Stream.RemoveEdit(wall);
        engine.Stream.ApplyCommand(CaveStream.EncodeRemoval(dig));
        engine.RunUntilIdle();
        Assert.That(engine.HashRock() == rockHash && engine.LastEvents[EventKind.FaultsChanged].Faults.Count == 0);
        Assert.Throws<SpeleoException>(() => engine.Stream.ApplyEdit(Edit.Sphere(default, 99)), "radius");
        Assert.Throws<SpeleoException>(() => engine.Stream.ApplyEdit(Edit.Sphere(default, 1).Flattened(default)), "edit.normal");
        Assert.Throws<SpeleoException>(() => engine.Stream.ApplyCommand([]), "command");
    }

    public static void AnIdleFrameAllocatesNothing(Engine engine)
    {
        long byteCount = 0;
        // The first frame allocates the event buffer.
        for (int frame = 0; frame < 2; frame++)
        {
            byteCount = GC.GetAllocatedBytesForCurrentThread();
            engine.Stream.Follow(default);
            Assert.That(engine.Stream.Poll().IsEmpty && engine.Stream.FindNearest(default) is not null);
        }
        Assert.That(GC.GetAllocatedBytesForCurrentThread() == byteCount);
    }
}
