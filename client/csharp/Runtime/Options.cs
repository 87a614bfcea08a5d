#nullable enable
using System;
using System.Collections.Generic;

namespace Lockstep
{
    /// <summary>How a client joins. A duration that is null takes the C library's default.</summary>
    public sealed class ClientOptions
    {
        /// <summary>The player's name.</summary>
        public string? Name { get; set; }
        public bool Spectate { get; set; }
        /// <summary>What <c>lockstep bindings</c> wrote. The calls that take a struct need it.</summary>
        public Bindings? Bindings { get; set; }
        /// <summary>The game's rules. A room that runs others refuses the client.</summary>
        public GameModule? Module { get; set; }
        /// <summary>Run ahead of the server, so that inputs show at once. It needs the module.</summary>
        public bool Predict { get; set; }
        /// <summary>Receive inputs in place of state, and run the whole game here. It needs the module.</summary>
        public bool Simulate { get; set; }

        /// <summary>A join token, for a server that asks for one.</summary>
        public string? Token { get; set; }
        /// <summary>64 hex digits. Without it any key is trusted, an interceptor's too.</summary>
        public string? ServerKey { get; set; }
        /// <summary>The <see cref="LockstepClient.ResumeToken"/> of an earlier client, whose seat this takes.</summary>
        public string? ResumeToken { get; set; }
        /// <summary>Without a module, a room of another game or rules version refuses the client.</summary>
        public string? GameName { get; set; }
        public uint RulesVersion { get; set; }
        public TimeSpan? ConnectTimeout { get; set; }
        /// <summary>Zero never tries to reconnect.</summary>
        public TimeSpan? ReconnectTimeout { get; set; }
        /// <summary>The most UDP payload in one datagram: 576 to 1,400, or 0 for 1,200.</summary>
        public int Mtu { get; set; }
        /// <summary>In a replay, ask for a timeline that nobody else steers.</summary>
        public bool OwnTimeline { get; set; }

        public TimeSpan? InterpolationDelay { get; set; }
        /// <summary>Keep no past values, which saves memory and time.</summary>
        public bool NeverInterpolates { get; set; }
        public TimeSpan? MaxPrediction { get; set; }
        /// <summary>The least wait before an input shows.</summary>
        public TimeSpan? InputDelay { get; set; }
        /// <summary>A drawn correction shrinks to a tenth in this time.</summary>
        public TimeSpan? Smoothing { get; set; }

        /// <summary>Added to the round trip, to feel how the game plays on such a link.</summary>
        public TimeSpan Lag { get; set; }
        /// <summary>Up to this much more lag.</summary>
        public TimeSpan Jitter { get; set; }
        /// <summary>The share of datagrams to drop each way, from 0 to 1.</summary>
        public double Loss { get; set; }

        internal unsafe NativeClientOptions ToNative(Pins pins)
        {
            if ((Predict || Simulate) && Module == null)
                throw new ArgumentException("a client that predicts or simulates needs the game's Module");
            var to = new NativeClientOptions { StructSize = sizeof(NativeClientOptions) };
            Native.ls_client_read_defaults(ref to);
            to.Name = pins.Add(Name, nameof(Name));
            to.Spectate = Convert.ToByte(Spectate);
            to.Game = Module?.Game ?? IntPtr.Zero;
            to.Predictor = Predict ? Native.ls_client_predictor() : IntPtr.Zero;
            to.Simulator = Simulate ? Native.ls_client_simulator() : IntPtr.Zero;
            to.Token = pins.Add(Token, nameof(Token));
            to.ServerKey = pins.Add(ServerKey, nameof(ServerKey));
            to.ResumeToken = pins.Add(ResumeToken, nameof(ResumeToken));
            to.GameName = pins.Add(GameName, nameof(GameName));
            to.RulesVersion = RulesVersion;
            to.Mtu = Arguments.Count(Mtu, nameof(Mtu));
            to.OwnTimeline = Convert.ToByte(OwnTimeline);
            to.NeverInterpolates = Convert.ToByte(NeverInterpolates);
            to.Loss = Loss;
            Set(ref to.ConnectTimeoutMs, ConnectTimeout, nameof(ConnectTimeout));
            Set(ref to.ReconnectTimeoutMs, ReconnectTimeout, nameof(ReconnectTimeout));
            Set(ref to.InterpolationDelayMs, InterpolationDelay, nameof(InterpolationDelay));
            Set(ref to.MaxPredictionMs, MaxPrediction, nameof(MaxPrediction));
            Set(ref to.InputDelayMs, InputDelay, nameof(InputDelay));
            Set(ref to.SmoothingMs, Smoothing, nameof(Smoothing));
            Set(ref to.LagMs, Lag, nameof(Lag));
            Set(ref to.JitterMs, Jitter, nameof(Jitter));
            return to;
        }

        static void Set(ref uint milliseconds, TimeSpan? given, string name)
        {
            if (given is TimeSpan duration)
                milliseconds = Arguments.Milliseconds(duration, name);
        }
    }

    /// <summary>How a local match starts.</summary>
    public sealed class MatchOptions
    {
        /// <summary>Give each match its own, or all will start alike.</summary>
        public ulong Seed { get; set; } = 1;
        /// <summary>A JSON object with the settings that differ from the defaults.</summary>
        public string? SettingsJson { get; set; }
        /// <summary>Each data file's content, under its type's name, or a file name that starts with that and a dot.</summary>
        public IDictionary<string, byte[]> DataFiles { get; } = new Dictionary<string, byte[]>();
        /// <summary>The match starts when this many have joined.</summary>
        public int Players { get; set; } = 1;
        /// <summary>Players who send random inputs.</summary>
        public int Bots { get; set; }
        /// <summary>0 is the game's own.</summary>
        public int TickRateHz { get; set; }
        /// <summary>0 sets no limit.</summary>
        public ulong LastTick { get; set; }
        /// <summary>Time passes only in <see cref="LocalMatch.Step"/>.</summary>
        public bool Stepped { get; set; }
        /// <summary>A recording to make, which must not exist.</summary>
        public string? RecordPath { get; set; }
        /// <summary>Record for <see cref="LocalMatch.TakeRecording"/>, in place of a file.</summary>
        public bool RecordInMemory { get; set; }

        internal NativeLocalOptions ToNative(Pins pins)
        {
            var files = new List<NativeDataFile>();
            foreach (var (name, bytes) in DataFiles)
                files.Add(new NativeDataFile
                {
                    Name = pins.Add(Utf8.Terminated(name, nameof(DataFiles))),
                    Bytes = pins.Add(bytes ?? throw new ArgumentException($"the data file `{name}` is null")),
                    Size = (UIntPtr)bytes.Length
                });
            NativeLocalOptions to = LocalMatch.Defaults(Stepped);
            to.Seed = Seed;
            to.SettingsJson = pins.Add(SettingsJson, nameof(SettingsJson));
            to.DataFiles = pins.Add(files.ToArray());
            to.DataFileCount = (uint)files.Count;
            to.Players = Arguments.Count(Players, nameof(Players));
            to.Bots = Arguments.Count(Bots, nameof(Bots));
            to.TickRateHz = Arguments.Count(TickRateHz, nameof(TickRateHz));
            to.LastTick = LastTick;
            to.RecordPath = pins.Add(RecordPath, nameof(RecordPath));
            to.RecordInMemory = Convert.ToByte(RecordInMemory);
            return to;
        }
    }

    static class Arguments
    {
        public static uint Count(int count, string name) =>
            count >= 0 ? (uint)count : throw new ArgumentOutOfRangeException(name, count, "it is negative");

        // Rounds up, since zero often asks for a default.
        public static uint Milliseconds(TimeSpan duration, string name) => duration >= TimeSpan.Zero
            ? (uint)Math.Min(Math.Ceiling(duration.TotalMilliseconds), uint.MaxValue)
            : throw new ArgumentOutOfRangeException(name, duration, "it is negative");
    }
}
