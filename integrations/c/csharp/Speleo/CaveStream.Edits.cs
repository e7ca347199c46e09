#nullable enable
using System;
using System.Collections.Generic;

namespace Speleo
{
    public sealed unsafe partial class CaveStream
    {
        /// <summary>Digs or adds rock, and returns the edit's new id. The chunks change a few frames later.</summary>
        public ulong ApplyEdit(Edit edit)
        {
            using var stream = handle.Acquire();
            ulong id;
            Interop.Check(Native.speleo_stream_edit(stream.Pointer, &edit.Value, &id));
            return id;
        }

        /// <summary>Undoes every edit with <paramref name="id"/>, and restores any rock that they detached.</summary>
        public void RemoveEdit(ulong id)
        {
            using var stream = handle.Acquire();
            Interop.Check(Native.speleo_stream_remove_edit(stream.Pointer, id));
        }

        /// <summary>Encodes the command that appends <paramref name="edit"/> with <paramref name="id"/>. It changes nothing.</summary>
        public byte[] EncodeEdit(Edit edit, ulong id)
        {
            using var stream = handle.Acquire();
            SpeleoCommand command;
            Interop.Check(Native.speleo_stream_encode_edit(stream.Pointer, &edit.Value, id, &command));
            return ReadCommand(command);
        }

        /// <summary>Encodes the command that undoes every edit with <paramref name="id"/>.</summary>
        public static byte[] EncodeRemoval(ulong id)
        {
            Library.EnsureCompatible();
            SpeleoCommand command;
            Interop.Check(Native.speleo_encode_removal(id, &command));
            return ReadCommand(command);
        }

        /// <summary>Applies one command, which need not be trusted. The same commands in the same order give each peer the same cave.</summary>
        public void ApplyCommand(ReadOnlySpan<byte> command)
        {
            using var stream = handle.Acquire();
            fixed (byte* bytes = command) Interop.Check(Native.speleo_stream_apply_command(stream.Pointer, bytes, (nuint)command.Length));
        }

        /// <summary>Lists one command for each edit. They bring a peer that has no edits up to date.</summary>
        public IReadOnlyList<byte[]> ListCommands()
        {
            using var stream = handle.Acquire();
            SpeleoCommandList list;
            Interop.Check(Native.speleo_stream_list_commands(stream.Pointer, &list));
            using var storage = new StorageHandle(list.storage);
            return Interop.ReadArray(list.commands, list.count, ReadCommand);
        }

        private static byte[] ReadCommand(SpeleoCommand command) => Interop.ToSpan(command.bytes, command.length).ToArray();
    }
}
