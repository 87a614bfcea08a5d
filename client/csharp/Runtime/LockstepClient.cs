// A client's life cycle, and what it sends.
#nullable enable
using System;
using System.Runtime.InteropServices;

namespace Lockstep
{
    /// <summary>
    /// A player or a spectator in a match. Call <see cref="Poll"/> on every frame: events are raised
    /// inside it. One thread at a time may use a client.
    /// </summary>
    public sealed unsafe partial class LockstepClient : IDisposable
    {
        /// <summary>For <see cref="ChooseView"/>: what everyone may see, and everything.</summary>
        public const int PublicView = -1, FullView = -2;

        readonly ClientHandle handle;
        readonly LocalMatch? match;
        readonly Dispatcher dispatcher;
        readonly Bindings? bindings;
        Schema? schema;
        ClientState reported;
        bool disposed, mismatched, leaving, closed;

        internal LockstepClient(ClientOptions options, string? address, LocalMatch? match, in NativeJoin join)
        {
            this.match = match;
            dispatcher = match?.Dispatcher ?? new Dispatcher();
            bindings = options.Bindings;
            using var pins = new Pins();
            NativeClientOptions native = options.ToNative(pins);
            native.Address = match == null ? pins.Add(Utf8.Terminated(address!, nameof(address))) : IntPtr.Zero;
            LocalHandle? local = match?.Live;
            handle = new ClientHandle(this, options.Module?.Live);
            SetCallbacks(ref native, handle.User);
            NativeError error;
            IntPtr created = local == null
                ? Native.ls_client_connect(native, out error)
                : Native.ls_local_connect(local, native, join, out error);
            handle.Own(created, ref error);
        }

        /// <summary>
        /// Starts to connect to <c>host</c>, <c>host:port</c> or <c>host:port/room</c>. It blocks only
        /// to look up the host's name.
        /// </summary>
        public static LockstepClient Connect(string address, ClientOptions? options = null) =>
            new(options ?? new ClientOptions(), address, null, default);

        /// <summary>The <c>ls_client</c>, for calls of the C API that this class does not wrap.</summary>
        public SafeHandle Handle => Live;

        internal ClientHandle Live => disposed ? throw new ObjectDisposedException(nameof(LockstepClient)) : handle;

        /// <summary>
        /// Receives, raises events, sends what is due, and reconnects when needed. False once the client
        /// has closed, after which its view stays readable.
        /// </summary>
        /// <exception cref="LockstepException">Once, if the client was refused or lost.</exception>
        public bool Poll()
        {
            ClientHandle live = Live;
            dispatcher.Enter(nameof(Poll));
            try
            {
                if (!closed && !Native.ls_client_poll(live, out NativeError error))
                {
                    closed = true;
                    if (error.Kind != 0 && !mismatched)
                        dispatcher.Fail(error.ToException());
                }
                FollowState();
            }
            finally
            {
                dispatcher.Exit();
            }
            return !closed && !disposed;
        }

        /// <summary>For a loop with no frames: sleeps until a poll has work, or the time has passed.</summary>
        public void Wait(TimeSpan most) => Native.ls_client_wait(Live, Arguments.Milliseconds(most, nameof(most)));

        /// <summary>Gives up the seat. Polling goes on until the server has heard, for a second at most.</summary>
        public void Leave()
        {
            if (leaving || disposed)
                return;
            leaving = true;
            dispatcher.WhenIdle(() => Native.ls_client_close(handle));
        }

        /// <summary>Without a <see cref="Leave"/> first, it waits up to 0.3 s for the server to hear.</summary>
        public void Dispose()
        {
            if (disposed)
                return;
            disposed = true;
            dispatcher.WhenIdle(() =>
            {
                handle.Dispose();
                match?.Forget(this);
            });
        }

        void TakeSchema()
        {
            var arrived = new Schema(this);
            if (bindings?.Bind(arrived) is string difference)
            {
                mismatched = true;
                Leave();
                throw new LockstepException(ErrorKind.Version,
                    $"{difference}; run `lockstep bindings --csharp` on the game that the server runs");
            }
            schema = arrived;
        }

        /// <summary>The player holds this input until the next call.</summary>
        public void Hold<T>(in T input) where T : unmanaged, IInput
        {
            fixed (T* data = &input)
                Hold(Schema.TypeOf<T>(), data);
        }

        public void Hold(Value input)
        {
            fixed (byte* data = Own(input).Bytes)
                Hold(input.Type, data);
        }

        void Hold(GameType type, void* data)
        {
            if (!Native.ls_client_hold(Live, new NativeValue { Type = type.Pointer, Data = data }, out var error))
                throw error.ToException();
        }

        /// <summary>Sends an order, which is applied exactly once. Returns its sequence number.</summary>
        public ulong Order<T>(in T order) where T : unmanaged, IOrder
        {
            fixed (T* data = &order)
                return Order(Schema.TypeOf<T>(), data);
        }

        public ulong Order(Value order)
        {
            fixed (byte* data = Own(order).Bytes)
                return Order(order.Type, data);
        }

        ulong Order(GameType type, void* data)
        {
            ulong number = Native.ls_client_order(Live, new NativeValue { Type = type.Pointer, Data = data }, out var error);
            return number != 0 ? number : throw error.ToException();
        }

        // Another client's type may have been freed, or have another layout.
        Value Own(Value value) => (value ?? throw new ArgumentNullException(nameof(value))).Type.Schema == Schema
            ? value
            : throw new ArgumentException("another client made this value", nameof(value));

        /// <summary>
        /// For lag compensation, the moment that the player sees, where that is not the one that
        /// interpolation gives. A negative tick gives the choice back.
        /// </summary>
        public void SetDrawnTick(double tick) => Native.ls_client_set_drawn_tick(Live, tick);

        /// <summary>
        /// Asks only for the entities in a box, in the game's units. With <paramref name="most"/> above 0,
        /// a box that holds more gives an even sample.
        /// </summary>
        public void SetArea(double left, double top, double right, double bottom, int most = 0)
        {
            if (!Native.ls_client_set_area(Live, left, top, right, bottom, Arguments.Count(most, nameof(most)), out var error))
                throw error.ToException();
        }

        public void ClearArea() => Native.ls_client_clear_area(Live);

        /// <summary>A spectator sees what a seat sees, or <see cref="PublicView"/> or <see cref="FullView"/>.</summary>
        public void ChooseView(int view)
        {
            if (!Native.ls_client_choose_view(Live, view, out var error))
                throw error.ToException();
        }

        /// <summary>0 pauses. A live room ignores it.</summary>
        public void SetReplaySpeed(double speed) => Native.ls_client_replay_speed(Live, speed);
        /// <summary>A live room ignores it.</summary>
        public void SeekReplay(ulong tick) => Native.ls_client_replay_seek(Live, tick);
    }
}
