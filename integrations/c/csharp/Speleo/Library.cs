#nullable enable
using System;

namespace Speleo
{
    /// <summary>The native library as a whole.</summary>
    public static class Library
    {
        private static readonly uint AbiVersion = Native.speleo_get_abi_version();

        static Library()
        {
            if (AbiVersion == Native.SPELEO_ABI_VERSION)
            {
                AppDomain.CurrentDomain.ProcessExit += (_, _) => Shutdown();
                AppDomain.CurrentDomain.DomainUnload += (_, _) => Shutdown();
            }
        }

        /// <summary>
        /// Stops every stream for good, and blocks until their threads end. It runs automatically when the process exits
        /// or the domain unloads. New streams can be created afterwards.
        /// </summary>
        public static void Shutdown() => Native.speleo_shutdown();

        /// <summary>Loads the library. Each call that creates a handle or reads a struct with no handle calls it first.</summary>
        internal static void EnsureCompatible()
        {
            if (AbiVersion != Native.SPELEO_ABI_VERSION)
            {
                throw new SpeleoException(
                    Status.InvalidState,
                    $"speleo_c has ABI version {AbiVersion}, and this binding needs {Native.SPELEO_ABI_VERSION}");
            }
        }
    }
}
