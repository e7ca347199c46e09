#nullable enable
using System;

namespace Speleo
{
    /// <summary>An error from the native library. Its message names the key or the argument, and what is allowed.</summary>
    public sealed class SpeleoException : Exception
    {
        internal SpeleoException(Status status, string message) : base(message) => Status = status;

        /// <summary>The kind of error.</summary>
        public Status Status { get; }
    }
}
