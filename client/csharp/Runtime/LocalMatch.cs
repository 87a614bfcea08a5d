#nullable enable
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Lockstep
{
    /// <summary>
    /// A match or a replay inside this process. Polling any of its clients runs the ticks that are due.
    /// One thread at a time may use a match and all of its clients.
    /// </summary>
    public sealed unsafe class LocalMatch : IDisposable
    {
        internal readonly Dispatcher Dispatcher = new();
        readonly LocalHandle handle;
        // Were a client collected before its match, the finaliser's thread would destroy it mid-tick.
        readonly List<LockstepClient> clients = new();
        bool disposed;

        LocalMatch(GameModule module, NativeLocalOptions options)
        {
            options.Game = (module ?? throw new ArgumentNullException(nameof(module))).Game;
            handle = new LocalHandle(module.Live);
            handle.Own(Native.ls_local_create(options, out var error), ref error);
        }

        public static LocalMatch Start(GameModule module, MatchOptions? options = null)
        {
            using var pins = new Pins();
            return new LocalMatch(module, (options ?? new MatchOptions()).ToNative(pins));
        }

        /// <summary>Shows a recording's file. All of its clients are spectators.</summary>
        public static LocalMatch Replay(GameModule module, string path, bool stepped = false)
        {
            using var pins = new Pins();
            NativeLocalOptions options = Defaults(stepped);
            options.ReplayPath = pins.Add(Utf8.Terminated(path, nameof(path)));
            return new LocalMatch(module, options);
        }

        public static LocalMatch Replay(GameModule module, ReadOnlySpan<byte> recording, bool stepped = false)
        {
            if (recording.IsEmpty) // C would take it for no replay at all.
                throw new ArgumentException("the recording is empty", nameof(recording));
            NativeLocalOptions options = Defaults(stepped);
            fixed (byte* bytes = &MemoryMarshal.GetReference(recording))
            {
                (options.ReplayBytes, options.ReplaySize) = ((IntPtr)bytes, (UIntPtr)recording.Length);
                return new LocalMatch(module, options);
            }
        }

        internal static NativeLocalOptions Defaults(bool stepped)
        {
            var options = new NativeLocalOptions { StructSize = sizeof(NativeLocalOptions) };
            Native.ls_local_read_defaults(ref options);
            options.Stepped = Convert.ToByte(stepped);
            return options;
        }

        internal LocalHandle Live => disposed ? throw new ObjectDisposedException(nameof(LocalMatch)) : handle;

        NativeLocalStatus Status
        {
            get
            {
                var status = new NativeLocalStatus { StructSize = sizeof(NativeLocalStatus) };
                Native.ls_local_read_status(Live, ref status);
                return status;
            }
        }

        public ClientState State => Status.State;
        public ulong Tick => Status.Tick;
        public ulong Hash => Status.Hash;
        /// <summary>A replay's last tick, or else the option.</summary>
        public ulong LastTick => Status.LastTick;
        /// <summary>Whether a replay has shown a tick whose hash was not the recorded one.</summary>
        public bool HasDiverged => Status.Diverged != 0;

        /// <summary>The latest failure of the game or of a replay's file. Empty if there was none.</summary>
        public string Fault
        {
            get
            {
                string fault = Utf8.Read(Status.Fault);
                GC.KeepAlive(this);
                return fault;
            }
        }

        /// <summary>
        /// A client, which joins when it is polled. A seat of -1 is the lowest that is free, a team of -1
        /// is the game's default, and <paramref name="joinJson"/> is the game's join value.
        /// </summary>
        public LockstepClient Connect(ClientOptions? options = null, int seat = -1, int team = -1, string? joinJson = null)
        {
            using var pins = new Pins();
            var join = new NativeJoin { StructSize = sizeof(NativeJoin), Seat = seat, Team = team };
            join.ValueJson = pins.Add(joinJson, nameof(joinJson));
            var client = new LockstepClient(options ?? new ClientOptions(), null, this, join);
            clients.Add(client);
            return client;
        }

        internal void Forget(LockstepClient client) => clients.Remove(client);

        /// <summary>Lets ticks pass in a stepped match, and polls every client.</summary>
        public void Step(int ticks = 1)
        {
            LocalHandle live = Live;
            Dispatcher.Enter(nameof(Step));
            try
            {
                if (!Native.ls_local_step(live, Arguments.Count(ticks, nameof(ticks)), out var error))
                    Dispatcher.Fail(error.ToException());
                for (int i = 0; i < clients.Count; i++) // A handler may add one.
                    clients[i].FollowState();
            }
            finally
            {
                Dispatcher.Exit();
            }
        }

        public void Pause(bool paused = true)
        {
            if (!Native.ls_local_pause(Live, paused, out var error))
                throw error.ToException();
        }

        /// <summary>Changes a setting from the next tick on, as <c>--set KEY=TEXT</c> would.</summary>
        public void Set(string key, string text)
        {
            if (!Native.ls_local_set(Live, Utf8.Terminated(key, nameof(key)), Utf8.Terminated(text, nameof(text)), out var error))
                throw error.ToException();
        }

        /// <summary>Ends the match. It throws if the recording's file could not be completed.</summary>
        public void End()
        {
            if (!Native.ls_local_end(Live, out var error))
                throw error.ToException();
        }

        /// <summary>What has been recorded in memory since the last call. The pieces, in order, make the file.</summary>
        public byte[] TakeRecording()
        {
            NativeBuffer recording = default;
            Native.ls_local_take_recording(Live, ref recording);
            using (recording)
                return recording.Bytes.ToArray();
        }

        /// <summary>Ends the match. Its clients close at their next poll, and are disposed separately.</summary>
        public void Dispose()
        {
            disposed = true;
            Dispatcher.WhenIdle(handle.Dispose);
        }
    }
}
