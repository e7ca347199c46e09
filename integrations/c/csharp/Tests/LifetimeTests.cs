using System.Diagnostics;
using System.Runtime.CompilerServices;

namespace Speleo.Tests;

static class LifetimeTests
{
    public static void AnEventIsDisposedByTheNextPollUnlessItIsRetained(Engine engine)
    {
        engine.Stream.ApplyEdit(Edit.Sphere(engine.Eye, 2));
        CaveEvent? polled = null;
        while (polled is not { Kind: EventKind.ChunkChanged })
        {
            Assert.That(engine.Stream.IsBusy);
            Thread.Sleep(1);
            polled = engine.Stream.Poll(1) is [var first] ? first : null;
        }
        int[] indices = polled.Mesh.Indices.ToArray();
        using CaveEvent retained = polled.Retain();
        using CaveRegion region = engine.Stream.FindRegion(default)!;
        engine.Stream.Poll(0);
        Assert.Throws<ObjectDisposedException>(() => _ = polled.Mesh.Vertices.Length);
        Assert.Throws<ObjectDisposedException>(() => polled.Retain());

        engine.Dispose();
        Library.Shutdown();
        Assert.Throws<ObjectDisposedException>(() => engine.Stream.Poll());
        Assert.That(indices.Length > 0 && retained.Mesh.Indices.SequenceEqual(indices));
        Assert.That(region.Export(Format.Toml).AsSpan().IndexOf("[[edits]]"u8) > 0);
    }

    public static void AStreamIsDisposedWhileOtherThreadsUseIt()
    {
        using Recipe recipe = Recipe.FromPreset("game");
        var stream = new CaveStream(recipe, Backend.Cpu);
        Task[] tasks = [.. Enumerable.Range(0, 2).Select(_ => Task.Run(() => Assert.Throws<ObjectDisposedException>(() =>
        {
            for (; ; stream.FindFloor(default)) stream.Poll();
        })))];
        Thread.Sleep(50);
        stream.Dispose();
        Task.WaitAll(tasks);
    }

    public static void AnAbandonedStreamIsFinalised()
    {
        Library.Shutdown();
        HashSet<string> earlierThreads = ListSpeleoThreads();
        StartStream(earlierThreads);
        GC.Collect();
        GC.WaitForPendingFinalizers();
        // A stream that is never destroyed keeps its thread.
        for (var stopwatch = Stopwatch.StartNew(); !ListSpeleoThreads().IsSubsetOf(earlierThreads); Thread.Sleep(20))
        {
            Assert.That(stopwatch.Elapsed < Engine.Timeout);
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void StartStream(HashSet<string> earlierThreads)
    {
        var stream = new CaveStream(Recipe.Parse(Engine.SmallRecipe), Backend.Cpu);
        for (; stream.IsBusy; Thread.Sleep(1)) stream.Poll();
        Assert.That(!ListSpeleoThreads().IsSubsetOf(earlierThreads));
        GC.KeepAlive(stream);
    }

    /// <summary>The threads of streams, and the idle workers that inherit their name.</summary>
    static HashSet<string> ListSpeleoThreads() => [.. Directory.GetDirectories("/proc/self/task").Where(directory =>
    {
        // A thread can end after it is listed.
        try { return File.ReadAllText($"{directory}/comm") == "speleo\n"; }
        catch (IOException) { return false; }
    })];
}
