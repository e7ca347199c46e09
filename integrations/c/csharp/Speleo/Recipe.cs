#nullable enable
using System;
using System.Collections.Generic;

namespace Speleo
{
    /// <summary>The parameters and the edits of a cave, and any input files that were given as bytes. It is thread-safe.</summary>
    public sealed unsafe class Recipe : IDisposable
    {
        internal Recipe(SpeleoRecipe* pointer) => Handle = new RecipeHandle(pointer);

        internal RecipeHandle Handle { get; }

        /// <summary>Lists the names of the presets.</summary>
        public static IReadOnlyList<string> ListPresets()
        {
            Library.EnsureCompatible();
            SpeleoStringList names;
            Interop.Check(Native.speleo_list_presets(&names));
            return Interop.TakeStrings(names);
        }

        /// <summary>Creates the recipe of a preset, such as "game".</summary>
        public static Recipe FromPreset(string preset)
        {
            Library.EnsureCompatible();
            SpeleoRecipe* recipe;
            fixed (byte* name = Interop.ToCString(preset, nameof(preset))) Interop.Check(Native.speleo_recipe_create(name, &recipe));
            return new Recipe(recipe);
        }

        /// <summary>Creates a recipe from the bytes of a TOML file.</summary>
        public static Recipe Parse(ReadOnlySpan<byte> toml)
        {
            Library.EnsureCompatible();
            SpeleoRecipe* recipe;
            fixed (byte* bytes = toml) Interop.Check(Native.speleo_recipe_parse(bytes, (nuint)toml.Length, &recipe));
            return new Recipe(recipe);
        }

        /// <summary>Creates a recipe from TOML.</summary>
        public static Recipe Parse(string toml) => Parse(Interop.ToCString(toml, nameof(toml)).AsSpan()[..^1]);

        /// <summary>The parameter with a dotted key, as a TOML value. Its quotes are optional when it is set.</summary>
        public string this[string key]
        {
            get
            {
                using var recipe = Handle.Acquire();
                SpeleoBytes value;
                fixed (byte* keyText = Interop.ToCString(key, nameof(key))) Interop.Check(Native.speleo_recipe_get(recipe.Pointer, keyText, &value));
                return Interop.TakeString(value);
            }
            set
            {
                using var recipe = Handle.Acquire();
                fixed (byte* keyText = Interop.ToCString(key, nameof(key)), valueText = Interop.ToCString(value, nameof(value)))
                {
                    Interop.Check(Native.speleo_recipe_set(recipe.Pointer, keyText, valueText));
                }
            }
        }

        /// <summary>Gets a number or an integer, or null if its value is "palette".</summary>
        public double? GetNumber(string key)
        {
            using var recipe = Handle.Acquire();
            double value;
            fixed (byte* keyText = Interop.ToCString(key, nameof(key)))
            {
                return Interop.Check(Native.speleo_recipe_get_number(recipe.Pointer, keyText, &value)) ? value : null;
            }
        }

        /// <summary>Sets a number or an integer, whatever the current culture.</summary>
        public void SetNumber(string key, double value)
        {
            using var recipe = Handle.Acquire();
            fixed (byte* keyText = Interop.ToCString(key, nameof(key))) Interop.Check(Native.speleo_recipe_set_number(recipe.Pointer, keyText, value));
        }

        /// <summary>Gets the materials that the [appearance] table selects.</summary>
        public Palette GetPalette()
        {
            using var recipe = Handle.Acquire();
            Palette palette;
            Interop.Check(Native.speleo_recipe_get_palette(recipe.Pointer, &palette));
            return palette;
        }

        /// <summary>Lists the distinct paths of the input files that the recipe names.</summary>
        public IReadOnlyList<string> ListFiles()
        {
            using var recipe = Handle.Acquire();
            SpeleoStringList paths;
            Interop.Check(Native.speleo_recipe_list_files(recipe.Pointer, &paths));
            return Interop.TakeStrings(paths);
        }

        /// <summary>
        /// Copies the contents of one of <see cref="ListFiles"/>. A recipe that has any such file reads nothing from the
        /// file system.
        /// </summary>
        public void AddFile(string path, ReadOnlySpan<byte> contents)
        {
            using var recipe = Handle.Acquire();
            fixed (byte* pathText = Interop.ToCString(path, nameof(path)), bytes = contents)
            {
                Interop.Check(Native.speleo_recipe_add_file(recipe.Pointer, pathText, bytes, (nuint)contents.Length));
            }
        }

        /// <summary>Throws if the parameters conflict. A stream checks this itself.</summary>
        public void Validate()
        {
            using var recipe = Handle.Acquire();
            Interop.Check(Native.speleo_recipe_validate(recipe.Pointer));
        }

        /// <summary>Formats the full recipe, with its edits.</summary>
        public string ToToml()
        {
            using var recipe = Handle.Acquire();
            SpeleoBytes toml;
            Interop.Check(Native.speleo_recipe_to_toml(recipe.Pointer, &toml));
            return Interop.TakeString(toml);
        }

        /// <summary>Creates an independent copy, with the files.</summary>
        public Recipe Copy()
        {
            using var recipe = Handle.Acquire();
            SpeleoRecipe* copy;
            Interop.Check(Native.speleo_recipe_copy(recipe.Pointer, &copy));
            return new Recipe(copy);
        }

        /// <summary>Frees the recipe. A stream that was given it has its own copy.</summary>
        public void Dispose() => Handle.Dispose();
    }
}
