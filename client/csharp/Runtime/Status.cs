// What a client reports about itself. The two structs have the layouts of their C counterparts.
#nullable enable
#pragma warning disable CS0169, CS0649 // The C library fills these fields.
using System;

namespace Lockstep
{
    public enum ClientState
    {
        Connecting,
        /// <summary>In a room that has not started.</summary>
        Waiting,
        Running,
        Paused,
        Reconnecting,
        /// <summary>The match is over.</summary>
        Ended,
        /// <summary>Left, refused or lost.</summary>
        Closed
    }

    public readonly struct ClientStats
    {
        readonly int structSize;
        public readonly double RoundTripMs, JitterMs;
        /// <summary>The share of recent datagrams, from 0 to 1.</summary>
        public readonly double Loss;
        public readonly int InputLeadTicks, Reconnects;
        public readonly ulong Updates, BytesReceived, BytesSent, ViewMismatches, Desyncs;
    }

    public readonly struct PredictionStats
    {
        readonly int structSize;
        readonly byte active;
        /// <summary>The most ticks that the client would predict. A slow machine lowers it.</summary>
        public readonly int WindowTicks;
        /// <summary>The predicted present.</summary>
        public readonly ulong Tick;
        public readonly double DrawnTick, InputDelayMs;
        public readonly ulong Rollbacks, Steps, Corrections;
        public readonly ulong WithdrawnSpawns, PredictedNotices, CancelledNotices, TimeNs;

        /// <summary>False before the join, and where the game or the server cannot predict.</summary>
        public bool IsActive => active != 0;
    }

    public sealed unsafe partial class LockstepClient
    {
        NativeClientStatus Status
        {
            get
            {
                var status = new NativeClientStatus { StructSize = sizeof(NativeClientStatus) };
                Native.ls_client_read_status(Live, ref status);
                return status;
            }
        }

        public ClientState State => disposed ? ClientState.Closed : Status.State;
        /// <summary>Whether the client has joined and is still open, so that it takes inputs.</summary>
        public bool IsInRoom => !leaving && State is ClientState.Waiting or ClientState.Running or ClientState.Paused;
        /// <summary>The seat, or -1 for a spectator and before the join.</summary>
        public int Player => Status.Player;
        /// <summary>The newest tick that the server has confirmed.</summary>
        public ulong Tick => Status.Tick;
        /// <summary>Whether all of the view is of that tick. After a loss, some entities may be older.</summary>
        public bool IsExact => Status.Exact != 0;
        /// <summary>The moment to draw, in ticks.</summary>
        public double RenderTick => Native.ls_client_render_tick(Live);
        public int TickRateHz => Status.TickRateHz;
        public uint RulesVersion => Status.RulesVersion;
        public string Room => Copy(Status.Room)!;
        public string Game => Copy(Status.Game)!;
        public string Hints => Copy(Status.Hints)!;
        /// <summary>The key that the server showed, to pin next time.</summary>
        public string ServerKey => Copy(Status.ServerKey)!;
        /// <summary>Empty until the match has ended.</summary>
        public string ResultJson => Copy(Status.Result)!;
        /// <summary>A secret that returns to this seat. Null until the join is recorded.</summary>
        public string? ResumeToken => Copy(Native.ls_client_resume_token(Live));
        /// <summary>The view includes every order up to this sequence number.</summary>
        public ulong OrdersApplied => Native.ls_client_orders_applied(Live);
        /// <summary>0 while the server applies no area, and otherwise it sends one entity in so many.</summary>
        public int AreaSampling => Native.ls_client_area_sampling(Live);

        public ClientStats Stats
        {
            get
            {
                ClientStats stats = default;
                *(int*)&stats = sizeof(ClientStats);
                Native.ls_client_read_stats(Live, &stats);
                return stats;
            }
        }

        public PredictionStats Prediction
        {
            get
            {
                PredictionStats stats = default;
                *(int*)&stats = sizeof(PredictionStats);
                Native.ls_client_read_prediction(Live, &stats);
                return stats;
            }
        }

        /// <summary>Null for an empty seat. It is another user's text, so keep it out of rich text.</summary>
        public string? PlayerName(int seat) => Copy(Native.ls_client_player_name(Live, Seat(seat)));
        /// <summary>-1 for an empty seat.</summary>
        public int PlayerTeam(int seat) => Native.ls_client_player_team(Live, Seat(seat));

        static byte Seat(int seat) => (byte)Math.Min((uint)seat, byte.MaxValue);

        // The text belongs to the C client, which a finaliser must not destroy meanwhile.
        string? Copy(IntPtr text)
        {
            string? copy = Utf8.ReadOrNull(text);
            GC.KeepAlive(this);
            return copy;
        }
    }
}
