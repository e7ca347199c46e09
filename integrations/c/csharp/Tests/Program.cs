// Runs every test. An exception ends the process with an error.

using System.Reflection;
using Speleo;
using Speleo.Tests;

using (var engine = new Engine())
{
    foreach (Type suite in (Type[])[typeof(RecipeTests), typeof(StreamTests), typeof(LifetimeTests)])
    {
        foreach (MethodInfo test in suite.GetMethods(BindingFlags.Public | BindingFlags.Static).OrderBy(method => method.MetadataToken))
        {
            test.Invoke(null, test.GetParameters().Length == 0 ? [] : [engine]);
            Console.WriteLine($"{test.Name}: ok");
        }
    }
}

// The process exits with a stream in the middle of generation on the GPU. This handler runs after the binding's.
var abandoned = new CaveStream(Recipe.FromPreset("game"), Backend.Gpu);
for (int frame = 0; frame < 300; frame++, Thread.Sleep(5)) abandoned.Poll(0);
AppDomain.CurrentDomain.ProcessExit += (_, _) =>
{
    Assert.Throws<SpeleoException>(() => abandoned.ApplyEdit(Edit.Sphere(default, 1)), "stopped");
    Console.WriteLine("ExitStopsEveryStream: ok");
};
