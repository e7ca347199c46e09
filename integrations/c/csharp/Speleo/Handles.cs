#nullable enable
using System;
using System.Runtime.InteropServices;

namespace Speleo
{
    /// <summary>Owns a native object, which is destroyed once it is disposed and no call is using it.</summary>
    internal abstract unsafe class NativeHandle<T> : SafeHandle where T : unmanaged
    {
        protected NativeHandle(T* pointer) : base(IntPtr.Zero, true) => SetHandle((IntPtr)pointer);

        public override bool IsInvalid => handle == IntPtr.Zero;

        /// <summary>Keeps the object alive for one call. It throws if the handle is disposed.</summary>
        public Lease Acquire()
        {
            bool isAcquired = false;
            DangerousAddRef(ref isAcquired);
            return new Lease(this);
        }

        protected abstract void Destroy(T* pointer);

        protected override bool ReleaseHandle()
        {
            Destroy((T*)handle);
            return true;
        }

        /// <summary>The default value has a null pointer.</summary>
        public readonly struct Lease : IDisposable
        {
            private readonly NativeHandle<T>? owner;

            public Lease(NativeHandle<T> owner) => this.owner = owner;

            public T* Pointer => owner is null ? null : (T*)owner.handle;

            public void Dispose() => owner?.DangerousRelease();
        }
    }

    internal sealed unsafe class RecipeHandle : NativeHandle<SpeleoRecipe>
    {
        public RecipeHandle(SpeleoRecipe* pointer) : base(pointer) { }

        protected override void Destroy(SpeleoRecipe* pointer) => Native.speleo_recipe_destroy(pointer);
    }

    internal sealed unsafe class StreamHandle : NativeHandle<SpeleoStream>
    {
        public StreamHandle(SpeleoStream* pointer) : base(pointer) { }

        protected override void Destroy(SpeleoStream* pointer) => Native.speleo_stream_destroy_async(pointer);
    }

    internal sealed unsafe class RegionHandle : NativeHandle<SpeleoRegion>
    {
        public RegionHandle(SpeleoRegion* pointer) : base(pointer) { }

        protected override void Destroy(SpeleoRegion* pointer) => Native.speleo_region_destroy(pointer);
    }

    internal sealed unsafe class StorageHandle : NativeHandle<SpeleoStorage>
    {
        public StorageHandle(SpeleoStorage* pointer) : base(pointer) { }

        protected override void Destroy(SpeleoStorage* pointer) => Native.speleo_storage_release(pointer);
    }
}
