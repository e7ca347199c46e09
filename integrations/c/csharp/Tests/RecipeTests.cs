namespace Speleo.Tests;

static class RecipeTests
{
    public static void ValuesRoundTripThroughToml()
    {
        Assert.That(Recipe.ListPresets().Contains("game"));
        using Recipe recipe = Recipe.FromPreset("game");
        recipe["size"] = "[32, 16, 32]";
        recipe["appearance.walls_color"] = "#0000ff";
        recipe.SetNumber("voxel_size", 0.5);
        recipe.Validate();
        using Recipe parsed = Recipe.Parse(recipe.ToToml()), copy = parsed.Copy();
        Assert.That(copy["size"] == "[32.0, 16.0, 32.0]" && copy.GetNumber("voxel_size") == 0.5);
        Assert.That(copy.GetNumber("appearance.walls_roughness") is null && copy.GetPalette().Walls.Color is { X: 0, Z: 1 });
    }

    public static void ErrorsAreExceptionsWithTheirMessages()
    {
        using Recipe recipe = Recipe.Parse("seed = 3"u8);
        Assert.That(Assert.Throws<SpeleoException>(() => recipe["sede"] = "1", "the nearest is `seed`").Status == Status.InvalidValue);
        Assert.Throws<SpeleoException>(() => Recipe.Parse("\nseed = 'é'"), "line 2");
        Assert.Throws<SpeleoException>(() => recipe.SetNumber("seed", double.NaN), "NaN");
        Assert.Throws<SpeleoException>(() => _ = new CaveStream(recipe, (Backend)9), "`backend`");
        Assert.Throws<ArgumentException>(() => recipe["seed\0x"] = "1", "NUL");
        Assert.Throws<ArgumentException>(() => recipe["survey"] = "\ud800");
        Assert.Throws<ArgumentNullException>(() => recipe["seed"] = null!);
        Assert.That(recipe["seed"] == "3");
    }

    public static void TheParameterTableHasRangesChoicesAndItems()
    {
        Dictionary<string, Parameter> parameters = Parameter.ListAll().ToDictionary(parameter => parameter.Key);
        Assert.That(parameters["voxel_size"] is { Kind: ParameterKind.Number, Unit: "m", Min: > 0, Regenerates: true });
        Assert.That(parameters["appearance.palette"] is { Regenerates: false } palette && palette.Choices.Contains("ice"));
        Assert.That(parameters["edits"].ItemParameters.Any(item => item is { Key: "radius", Max: 16 }));
    }

    public static void AFileFromMemoryReachesTheStream(Engine engine)
    {
        int rockHash = engine.HashRock();
        using Recipe recipe = Recipe.Parse("map = 'пещера.toml'");
        Assert.That(recipe.ListFiles() is ["пещера.toml"]);
        recipe.AddFile("пещера.toml", "kind = 'cavern'\nwidht = 4"u8);
        engine.Stream.SetRecipe(recipe);
        engine.RunUntilIdle(allowsFailure: true);
        string message = engine.LastEvents[EventKind.Failed].Error!.Message;
        Assert.That(message.Contains("пещера.toml") && message.Contains("`widht`") && engine.HashRock() == rockHash);
    }
}
