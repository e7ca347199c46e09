#nullable enable
using System.Collections.Generic;

namespace Speleo
{
    /// <summary>The description of one parameter of a recipe, from which an editor can generate its inspector.</summary>
    public sealed unsafe class Parameter
    {
        private Parameter(SpeleoParameter source)
        {
            Key = Interop.ReadString(source.key);
            Description = Interop.ReadString(source.description);
            Unit = Interop.ReadString(source.unit);
            Allowed = Interop.ReadString(source.allowed);
            (Kind, Regenerates, Min, Max) = (source.kind, source.regenerates != 0, source.min, source.max);
            Choices = Interop.ReadStrings(source.choices, source.choice_count);
            ItemParameters = Interop.ReadArray(source.item_parameters, source.item_parameter_count, item => new Parameter(item));
        }

        /// <summary>The dotted key.</summary>
        public string Key { get; }
        public string Description { get; }
        /// <summary>Empty if it is dimensionless.</summary>
        public string Unit { get; }
        /// <summary>The allowed values, in words.</summary>
        public string Allowed { get; }
        public ParameterKind Kind { get; }
        /// <summary>Whether a change to it regenerates the cave.</summary>
        public bool Regenerates { get; }
        /// <summary>The inclusive minimum of each number, or 0 for a kind that has none.</summary>
        public double Min { get; }
        /// <summary>The inclusive maximum of each number, or 0 for a kind that has none.</summary>
        public double Max { get; }
        /// <summary>The names of a <see cref="ParameterKind.Choice"/>.</summary>
        public IReadOnlyList<string> Choices { get; }
        /// <summary>The keys of each item of a <see cref="ParameterKind.List"/>.</summary>
        public IReadOnlyList<Parameter> ItemParameters { get; }

        /// <summary>Lists every parameter, with those of each table together.</summary>
        public static IReadOnlyList<Parameter> ListAll()
        {
            Library.EnsureCompatible();
            SpeleoParameterList list;
            Interop.Check(Native.speleo_list_parameters(&list));
            using var storage = new StorageHandle(list.storage);
            return Interop.ReadArray(list.parameters, list.count, parameter => new Parameter(parameter));
        }
    }
}
