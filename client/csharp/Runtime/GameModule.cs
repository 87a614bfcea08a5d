#nullable enable
using System;

namespace Lockstep
{
    /// <summary>A game's compiled rules, which prediction, local play and replays need.</summary>
    public sealed class GameModule : IDisposable
    {
        readonly ModuleHandle handle = new();
        bool disposed;

        GameModule() { }

        /// <summary>Loads a <c>.so</c> or <c>.dll</c> file. It is native code, so load only your own.</summary>
        public static GameModule Open(string path)
        {
            var module = new GameModule();
            module.handle.Own(Native.ls_client_module_open(Utf8.Terminated(path, nameof(path)), out var error), ref error);
            return module;
        }

        internal ModuleHandle Live => disposed ? throw new ObjectDisposedException(nameof(GameModule)) : handle;
        internal IntPtr Game => Native.ls_client_module_game(Live);

        /// <summary>The module stays loaded until the clients and matches that use it are gone too.</summary>
        public void Dispose()
        {
            disposed = true;
            handle.Dispose();
        }
    }
}
