#nullable enable
using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Speleo
{
    /// <summary>Conversions of statuses, strings and arrays at the native boundary.</summary>
    internal static unsafe class Interop
    {
        /// <summary>It throws on a lone surrogate, which the default encoding would replace.</summary>
        private static readonly UTF8Encoding StrictUtf8 = new(false, true);

        /// <summary>Throws for an error, and otherwise returns whether the call has a result.</summary>
        public static bool Check(Status status) =>
            status >= 0 ? status == Status.Ok : throw new SpeleoException(status, ReadString(Native.speleo_get_last_error()));

        /// <summary>The UTF-8 of <paramref name="text"/>, with a terminating NUL.</summary>
        public static byte[] ToCString(string text, string name)
        {
            if (text is null) throw new ArgumentNullException(name);
            if (text.Contains('\0')) throw new ArgumentException("It cannot contain a NUL character.", name);
            return StrictUtf8.GetBytes(text + '\0');
        }

        public static string ReadString(byte* text) => Marshal.PtrToStringUTF8((IntPtr)text) ?? "";

        public static string[] ReadStrings(byte** strings, nuint count) =>
            ReadArray((IntPtr*)strings, count, text => ReadString((byte*)text));

        public static ReadOnlySpan<T> ToSpan<T>(T* elements, nuint count) where T : unmanaged =>
            new(elements, checked((int)count));

        public static TResult[] ReadArray<T, TResult>(T* elements, nuint count, Func<T, TResult> convert) where T : unmanaged
        {
            TResult[] results = count == 0 ? Array.Empty<TResult>() : new TResult[checked((int)count)];
            for (int index = 0; index < results.Length; index++) results[index] = convert(elements[index]);
            return results;
        }

        /// <summary>Copies <paramref name="bytes"/>, and releases their storage.</summary>
        public static byte[] TakeBytes(SpeleoBytes bytes)
        {
            using var storage = new StorageHandle(bytes.storage);
            return ToSpan(bytes.data, bytes.length).ToArray();
        }

        public static string TakeString(SpeleoBytes bytes) => StrictUtf8.GetString(TakeBytes(bytes));

        public static string[] TakeStrings(SpeleoStringList list)
        {
            using var storage = new StorageHandle(list.storage);
            return ReadStrings(list.strings, list.count);
        }
    }
}
