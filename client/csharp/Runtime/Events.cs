// A client's events, and the static callbacks behind them.
#nullable enable
using System;
using System.Runtime.InteropServices;

namespace Lockstep
{
    /// <summary>What has become of a predicted notice.</summary>
    public enum NoticeStage { Predicted, Confirmed, Cancelled }

    /// <summary>The client reuses the notice. <see cref="Value.Clone"/> makes one to keep.</summary>
    public delegate void NoticeHandler(Value notice, ulong tick);
    public delegate void PredictedNoticeHandler(Value notice, ulong tick, ulong id, NoticeStage stage);

    // IL2CPP makes a native entry point for each static method with an attribute of this name.
    [AttributeUsage(AttributeTargets.Method)]
    sealed class MonoPInvokeCallbackAttribute : Attribute
    {
        public MonoPInvokeCallbackAttribute(Type signature) { }
    }

    public sealed unsafe partial class LockstepClient
    {
        /// <summary>The room let this client in, at first or after a reconnect.</summary>
        public event Action? Joined;
        public event Action<ClientState>? StateChanged;
        /// <summary>The view has reached another tick.</summary>
        public event Action<ulong>? Updated;
        public event Action<Entity>? Entered;
        /// <summary>The entity went out of view. Its last values can be read during the event.</summary>
        public event Action<Entity>? Left;
        /// <summary>The entity died. Its last values can be read during the event.</summary>
        public event Action<Entity>? Destroyed;
        /// <summary>A one-off event from the game. It comes once, as soon as it is predicted or confirmed.</summary>
        public event NoticeHandler? Notice;
        /// <summary>A predicted notice comes here too, and again with the same id once the server has ruled.</summary>
        public event PredictedNoticeHandler? PredictedNotice;
        /// <summary>The server turned something down, and the match goes on.</summary>
        public event Action<string>? Warned;
        /// <summary>The match is over, and its result can be read.</summary>
        public event Action? Ended;

        enum Callback { Joined, Updated, Entered, Left, Destroyed, Notice, PredictedNotice, Warning, State, Ended }

        delegate void JoinedCall(IntPtr user, IntPtr client);
        delegate void NumberCall(IntPtr user, IntPtr client, ulong number);
        delegate void NoticeCall(IntPtr user, IntPtr client, ulong tick, NativeValue notice);
        delegate void StageCall(IntPtr user, IntPtr client, ulong id, NoticeStage stage, ulong tick, NativeValue notice);
        delegate void TextCall(IntPtr user, IntPtr client, IntPtr text);

        // C holds pointers to these, so they must never be collected.
        static readonly JoinedCall onJoined = OnJoined;
        static readonly NumberCall onUpdated = OnUpdated, onEntered = OnEntered, onLeft = OnLeft;
        static readonly NumberCall onDestroyed = OnDestroyed;
        static readonly NoticeCall onNotice = OnNotice;
        static readonly StageCall onStage = OnStage;
        static readonly TextCall onWarning = OnWarning;

        static void SetCallbacks(ref NativeClientOptions options, IntPtr user)
        {
            options.User = user;
            options.Joined = Marshal.GetFunctionPointerForDelegate(onJoined);
            options.Updated = Marshal.GetFunctionPointerForDelegate(onUpdated);
            options.Entered = Marshal.GetFunctionPointerForDelegate(onEntered);
            options.Left = Marshal.GetFunctionPointerForDelegate(onLeft);
            options.Destroyed = Marshal.GetFunctionPointerForDelegate(onDestroyed);
            options.Notice = Marshal.GetFunctionPointerForDelegate(onNotice);
            options.PredictedNotice = Marshal.GetFunctionPointerForDelegate(onStage);
            options.Warning = Marshal.GetFunctionPointerForDelegate(onWarning);
        }

        [MonoPInvokeCallback(typeof(JoinedCall))]
        static void OnJoined(IntPtr user, IntPtr client) => Of(user)?.Raise(Callback.Joined);

        [MonoPInvokeCallback(typeof(NumberCall))]
        static void OnUpdated(IntPtr user, IntPtr client, ulong tick) => Of(user)?.Raise(Callback.Updated, tick);

        [MonoPInvokeCallback(typeof(NumberCall))]
        static void OnEntered(IntPtr user, IntPtr client, ulong id) => Of(user)?.Raise(Callback.Entered, id: id);

        [MonoPInvokeCallback(typeof(NumberCall))]
        static void OnLeft(IntPtr user, IntPtr client, ulong id) => Of(user)?.Raise(Callback.Left, id: id);

        [MonoPInvokeCallback(typeof(NumberCall))]
        static void OnDestroyed(IntPtr user, IntPtr client, ulong id) => Of(user)?.Raise(Callback.Destroyed, id: id);

        [MonoPInvokeCallback(typeof(NoticeCall))]
        static void OnNotice(IntPtr user, IntPtr client, ulong tick, NativeValue notice) =>
            Of(user)?.Raise(Callback.Notice, tick, notice: notice);

        [MonoPInvokeCallback(typeof(StageCall))]
        static void OnStage(IntPtr user, IntPtr client, ulong id, NoticeStage stage, ulong tick, NativeValue notice) =>
            Of(user)?.Raise(Callback.PredictedNotice, tick, id, stage, notice);

        [MonoPInvokeCallback(typeof(TextCall))]
        static void OnWarning(IntPtr user, IntPtr client, IntPtr text) => Of(user)?.Raise(Callback.Warning, text: text);

        static LockstepClient? Of(IntPtr user) => (LockstepClient?)GCHandle.FromIntPtr(user).Target;

        void Raise(Callback callback, ulong tick = 0, ulong id = 0, NoticeStage stage = default,
            NativeValue notice = default, IntPtr text = default)
        {
            if (disposed || mismatched)
                return;
            try
            {
                switch (callback)
                {
                    case Callback.Joined:
                        if (schema == null)
                            TakeSchema();
                        Joined?.Invoke();
                        break;
                    case Callback.Updated: Updated?.Invoke(tick); break;
                    case Callback.Entered: Entered?.Invoke(new Entity(id)); break;
                    case Callback.Left: Left?.Invoke(new Entity(id)); break;
                    case Callback.Destroyed: Destroyed?.Invoke(new Entity(id)); break;
                    case Callback.Notice: Notice?.Invoke(Schema.ValueOf(notice), tick); break;
                    case Callback.PredictedNotice:
                        PredictedNotice?.Invoke(Schema.ValueOf(notice), tick, id, stage);
                        break;
                    case Callback.Warning: Warned?.Invoke(Utf8.Read(text)); break;
                    case Callback.State: StateChanged?.Invoke(reported); break;
                    case Callback.Ended: Ended?.Invoke(); break;
                }
            }
            catch (Exception failure)
            {
                dispatcher.Fail(failure);
            }
        }

        // The C library has no callback for this.
        internal void FollowState()
        {
            if (State == reported)
                return;
            reported = State;
            Raise(Callback.State);
            if (reported == ClientState.Ended)
                Raise(Callback.Ended);
        }
    }
}
