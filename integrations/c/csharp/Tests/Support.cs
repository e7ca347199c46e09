using System.Diagnostics;
using System.Runtime.CompilerServices;

namespace Speleo.Tests;

static class Assert
{
    public static void That([System.Diagnostics.CodeAnalysis.DoesNotReturnIf(false)] bool condition, [CallerArgumentExpression(nameof(condition))] string text = "")
    {
        if (!condition) throw new InvalidOperationException($"Failed: {text}");
    }

    public static T Throws<T>(Action action, string expectedText = "") where T : Exception
    {
        try
        {
            action();
        }
        catch (T exception) when (exception.Message.Contains(expectedText))
        {
            return exception;
        }
        throw new InvalidOperationException($"Expected a {typeof(T).Name} with \"{expectedText}\"");
    }
}

/// <summary>A model of an engine, which retains the last event of each slot and of each kind.</summary>
sealed class Engine : IDisposable
{
    public const string SmallRecipe = "preset = 'game'\nseed = 1\nsize = [36, 16, 24]\nvoxel_size = 0.5";
    /// <summary>Ends a test that hangs. It is not a performance bound.</summary>
    public static readonly TimeSpan Timeout = TimeSpan.FromMinutes(10);

    public CaveStream Stream { get; }
    public Dictionary<int, CaveEvent> Chunks { get; } = [];
    public Dictionary<EventKind, CaveEvent> LastEvents { get; } = [];
    public DVec3 Eye => LastEvents[EventKind.RegionReady].Spawn!.Position + new Vec3(0, 1, 0);

    public Engine()
    {
        using Recipe recipe = Recipe.Parse(SmallRecipe);
        Stream = new CaveStream(recipe, Backend.Cpu);
        StreamSettings settings = Stream.GetSettings();
        (settings.HasNavmesh, settings.LodDistance) = (true, float.PositiveInfinity);
        Stream.SetSettings(settings);
        RunUntilIdle();
    }

    public void RunUntilIdle(bool allowsFailure = false)
    {
        var stopwatch = Stopwatch.StartNew();
        for (; Stream.IsBusy; Thread.Sleep(1))
        {
            foreach (CaveEvent caveEvent in Stream.Poll(7))
            {
                if (caveEvent.Error is not null && !allowsFailure) throw caveEvent.Error;
                LastEvents.GetValueOrDefault(caveEvent.Kind)?.Dispose();
                LastEvents[caveEvent.Kind] = caveEvent.Retain();
                if (caveEvent.Kind is not (EventKind.ChunkAdded or EventKind.ChunkChanged or EventKind.ChunkRemoved)) continue;
                Assert.That(Chunks.Remove(caveEvent.Slot, out CaveEvent? previous) == (caveEvent.Kind != EventKind.ChunkAdded));
                previous?.Dispose();
                if (caveEvent.Kind != EventKind.ChunkRemoved) Chunks[caveEvent.Slot] = caveEvent.Retain();
            }
            Assert.That(stopwatch.Elapsed < Timeout);
        }
    }

    public IEnumerable<CaveEvent> GetChunks(Layer layer) => Chunks.Values.Where(chunk => chunk.Layer == layer);

    /// <summary>A hash of the rock's vertices, which does not depend on the order of its chunks.</summary>
    public int HashRock() => GetChunks(Layer.Rock).Aggregate(0, (sum, chunk) =>
    {
        var hash = new HashCode();
        hash.AddBytes(System.Runtime.InteropServices.MemoryMarshal.AsBytes(chunk.Mesh.Vertices));
        return sum ^ hash.ToHashCode();
    });

    public void Dispose()
    {
        Stream.Dispose();
        foreach (CaveEvent caveEvent in Chunks.Values.Concat(LastEvents.Values)) caveEvent.Dispose();
    }
}
