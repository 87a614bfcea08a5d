// Ownership of the C library's objects, and of the memory that a call borrows.
#nullable enable
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Lockstep
{
    // Keeps a module loaded while it lives, in whatever order the two are disposed or finalised.
    abstract class NativeHandle : SafeHandle
    {
        readonly ModuleHandle? module;

        protected NativeHandle(ModuleHandle? module) : base(IntPtr.Zero, true)
        {
            bool added = false;
            module?.DangerousAddRef(ref added);
            this.module = module;
        }

        public override bool IsInvalid => handle == IntPtr.Zero;

        // Takes what a creating call returned.
        public void Own(IntPtr created, ref NativeError error)
        {
            SetHandle(created);
            if (!IsInvalid)
                return;
            ReleaseHandle(); // The runtime skips this for an invalid handle.
            throw error.ToException();
        }

        // Takes zero too.
        protected abstract void Destroy();

        protected sealed override bool ReleaseHandle()
        {
            Destroy();
            module?.DangerousRelease();
            return true;
        }
    }

    sealed class ModuleHandle : NativeHandle
    {
        public ModuleHandle() : base(null) { }
        protected override void Destroy() => Native.ls_client_module_close(handle);
    }

    sealed class LocalHandle : NativeHandle
    {
        public LocalHandle(ModuleHandle module) : base(module) { }
        protected override void Destroy() => Native.ls_local_destroy(handle);
    }

    sealed class ClientHandle : NativeHandle
    {
        // Weak, so that a client which nobody disposed is still collected.
        GCHandle owner;

        public ClientHandle(LockstepClient client, ModuleHandle? module) : base(module) =>
            owner = GCHandle.Alloc(client, GCHandleType.Weak);

        public IntPtr User => GCHandle.ToIntPtr(owner);

        protected override void Destroy()
        {
            Native.ls_client_destroy(handle);
            owner.Free();
        }
    }

    // Arrays that stay in place until it is disposed.
    sealed class Pins : IDisposable
    {
        readonly List<GCHandle> pins = new();

        public IntPtr Add(Array? array)
        {
            if (array == null)
                return IntPtr.Zero;
            pins.Add(GCHandle.Alloc(array, GCHandleType.Pinned));
            return pins[pins.Count - 1].AddrOfPinnedObject();
        }

        // Unity stores a null string as an empty one, so both mean that no text was given.
        public IntPtr Add(string? text, string name) =>
            string.IsNullOrEmpty(text) ? IntPtr.Zero : Add(Utf8.Terminated(text!, name));

        public void Dispose() => pins.ForEach(pin => pin.Free());
    }

    static class Utf8
    {
        public static string Read(IntPtr text) => ReadOrNull(text) ?? "";
        public static string? ReadOrNull(IntPtr text) => text == IntPtr.Zero ? null : Marshal.PtrToStringUTF8(text);

        public static byte[] Terminated(string text, string name)
        {
            if ((text ?? throw new ArgumentNullException(name)).IndexOf('\0') >= 0)
                throw new ArgumentException("the text holds a zero character, at which C would cut it", name);
            return Encoding.UTF8.GetBytes(text + '\0');
        }
    }
}
