// The C library's structs and functions, as client.h, bindings.h, local.h and types.h declare them.
// Every struct is passed by its address and never marshalled, so a C bool is a byte.
#nullable enable
#pragma warning disable CS0169, CS0649 // The C library fills these fields.
using System;
using System.Runtime.InteropServices;
using static System.Runtime.InteropServices.UnmanagedType;

namespace Lockstep
{
    unsafe struct NativeError
    {
        public ErrorKind Kind;
        fixed byte message[508];

        public LockstepException ToException()
        {
            fixed (byte* text = message)
                return new LockstepException(Kind, Utf8.Read((IntPtr)text));
        }
    }

    unsafe struct NativeBuffer : IDisposable
    {
        byte* data;
        UIntPtr size, capacity;

        public ReadOnlySpan<byte> Bytes => new ReadOnlySpan<byte>(data, checked((int)size));
        public void Dispose() => Native.ls_buffer_free(ref this);
    }

    unsafe struct NativeType
    {
        public IntPtr Name;
        public Role Role;
        public uint Flags;
        public int Size, FieldCount;
        public NativeMember* Fields;
    }

    // ls_field.
    unsafe struct NativeMember
    {
        public const int OptionCount = 7;
        public IntPtr Name;
        public FieldKind Kind;
        public FieldShape Shape;
        public int Capacity, Offset, Size, ItemsOffset;
        public NativeType* Nested;
        public fixed long Options[OptionCount * 4];
    }

    struct NativeOption
    {
        public const uint Names = 10;
        public uint Key;
        public long First, Second;
        public IntPtr Pointer;
    }

    // ls_client_field.
    unsafe struct NativeField
    {
        public NativeType* Type;
        public uint Index;
        public IntPtr Path, Hint;
        public FieldKind Kind;
        public FieldShape Shape;
        public int Capacity, Offset, ItemsOffset, ElementSize;
        public byte HasRange, IsOwner;
        public double Least, Most;
    }

    unsafe struct NativeValue
    {
        public NativeType* Type;
        public void* Data;
    }

    struct NativeClientOptions
    {
        public int StructSize;
        public IntPtr Address, Name, ServerKey, Token;
        public byte Spectate;
        public IntPtr GameName;
        public uint RulesVersion;
        public IntPtr Game, Simulator, Executor;
        public uint ConnectTimeoutMs, ReconnectTimeoutMs, InterpolationDelayMs;
        public byte NeverInterpolates;
        public uint LagMs, JitterMs;
        public double Loss;
        public ulong ImpairmentSeed;
        public IntPtr Joined, Updated, Entered, Left, Destroyed, Notice, Warning, User;
        public uint Mtu;
        public IntPtr ResumeToken, Predictor;
        public uint MaxPredictionMs, InputDelayMs, SmoothingMs;
        public IntPtr PredictedNotice;
        public byte OwnTimeline;
    }

    struct NativeClientStatus
    {
        public int StructSize;
        public ClientState State;
        public int Player;
        public uint RulesVersion;
        public int TickRateHz;
        public ulong Tick;
        public byte Exact;
        public IntPtr Room, Game, Hints, ServerKey, Result;
    }

    struct NativeDataFile
    {
        public IntPtr Type, Name, Bytes;
        public UIntPtr Size;
    }

    struct NativeLocalOptions
    {
        public int StructSize;
        public IntPtr Game, Executor;
        public byte Stepped;
        public IntPtr ReplayPath, ReplayBytes;
        public UIntPtr ReplaySize;
        public ulong Seed;
        public IntPtr SettingsJson, DataFiles;
        public uint DataFileCount, Players, Bots, TickRateHz;
        public ulong LastTick;
        public IntPtr RecordPath;
        public byte RecordInMemory;
    }

    struct NativeJoin
    {
        public int StructSize, Seat, Team;
        public IntPtr ValueJson;
    }

    struct NativeLocalStatus
    {
        public int StructSize;
        public ClientState State;
        public ulong Tick, Hash, LastTick;
        public byte Diverged;
        public IntPtr Fault;
    }

    static unsafe class Native
    {
        const string Library = "lockstep-client";

        [DllImport(Library)]
        public static extern void ls_buffer_free(ref NativeBuffer buffer);
        [DllImport(Library)]
        public static extern IntPtr ls_client_module_open(byte[] path, out NativeError error);
        [DllImport(Library)]
        public static extern IntPtr ls_client_module_game(ModuleHandle module);
        [DllImport(Library)]
        public static extern void ls_client_module_close(IntPtr module);

        [DllImport(Library)]
        public static extern IntPtr ls_client_simulator();
        [DllImport(Library)]
        public static extern IntPtr ls_client_predictor();
        [DllImport(Library)]
        public static extern void ls_client_read_defaults(ref NativeClientOptions options);
        [DllImport(Library)]
        public static extern IntPtr ls_client_connect(in NativeClientOptions options, out NativeError error);
        [DllImport(Library)]
        public static extern void ls_client_close(ClientHandle client);
        [DllImport(Library)]
        public static extern void ls_client_destroy(IntPtr client);
        [DllImport(Library)] [return: MarshalAs(U1)]
        public static extern bool ls_client_poll(ClientHandle client, out NativeError error);
        [DllImport(Library)]
        public static extern void ls_client_wait(ClientHandle client, uint mostMs);
        [DllImport(Library)]
        public static extern void ls_client_read_status(ClientHandle client, ref NativeClientStatus status);
        [DllImport(Library)]
        public static extern void ls_client_read_stats(ClientHandle client, ClientStats* stats);
        [DllImport(Library)]
        public static extern void ls_client_read_prediction(ClientHandle client, PredictionStats* stats);
        [DllImport(Library)]
        public static extern IntPtr ls_client_resume_token(ClientHandle client);
        [DllImport(Library)]
        public static extern IntPtr ls_client_player_name(ClientHandle client, byte player);
        [DllImport(Library)]
        public static extern int ls_client_player_team(ClientHandle client, byte player);

        [DllImport(Library)]
        public static extern NativeType* ls_client_type_at(ClientHandle client, int index);
        [DllImport(Library)] [return: MarshalAs(U1)]
        public static extern bool ls_client_field_at(ClientHandle client, NativeType* type, int index,
            out NativeField field);
        [DllImport(Library)] [return: MarshalAs(U1)]
        public static extern bool ls_client_default_value(ClientHandle client, NativeType* type, void* value);
        [DllImport(Library)]
        public static extern int ls_field_length(in NativeField field, void* value);
        [DllImport(Library)]
        public static extern double ls_field_number(in NativeField field, void* value, int element);
        [DllImport(Library)]
        public static extern void ls_field_set_number(in NativeField field, void* value, int element, double number);

        [DllImport(Library)]
        public static extern Entity* ls_client_entities(ClientHandle client, out int count);
        [DllImport(Library)]
        public static extern Entity* ls_client_entities_with(ClientHandle client, NativeType* type, out int count);
        [DllImport(Library)] [return: MarshalAs(U1)]
        public static extern bool ls_client_has(ClientHandle client, ulong entity, NativeType* type);
        [DllImport(Library)] [return: MarshalAs(U1)]
        public static extern bool ls_client_is_enabled(ClientHandle client, ulong entity, NativeType* type);
        [DllImport(Library)] [return: MarshalAs(U1)]
        public static extern bool ls_client_is_predicted(ClientHandle client, ulong entity);
        [DllImport(Library)]
        public static extern ulong ls_client_server_entity(ClientHandle client, ulong entity);
        [DllImport(Library)] [return: MarshalAs(U1)]
        public static extern bool ls_client_get(ClientHandle client, ulong entity, NativeType* type, void* value);
        [DllImport(Library)] [return: MarshalAs(U1)]
        public static extern bool ls_client_get_confirmed(ClientHandle client, ulong entity, NativeType* type,
            void* value);
        [DllImport(Library)] [return: MarshalAs(U1)]
        public static extern bool ls_client_get_many(ClientHandle client, NativeType* type, Entity* entities,
            int count, void* values, out NativeError error);
        [DllImport(Library)] [return: MarshalAs(U1)]
        public static extern bool ls_client_singleton(ClientHandle client, NativeType* type, void* value);
        [DllImport(Library)] [return: MarshalAs(U1)]
        public static extern bool ls_client_result(ClientHandle client, NativeType* type, void* value);
        [DllImport(Library)]
        public static extern byte* ls_client_data(ClientHandle client, NativeType* type);
        [DllImport(Library)]
        public static extern double ls_client_render_tick(ClientHandle client);
        [DllImport(Library)] [return: MarshalAs(U1)]
        public static extern bool ls_client_interpolate_many(ClientHandle client, NativeField* fields,
            int fieldCount, Entity* entities, int count, float* numbers, out NativeError error);
        [DllImport(Library)]
        public static extern void ls_client_write_json(ClientHandle client, ref NativeBuffer json);
        [DllImport(Library)] [return: MarshalAs(U1)]
        public static extern bool ls_client_write_value_json(ClientHandle client, NativeValue value,
            ref NativeBuffer json);

        [DllImport(Library)] [return: MarshalAs(U1)]
        public static extern bool ls_client_hold(ClientHandle client, NativeValue input, out NativeError error);
        [DllImport(Library)]
        public static extern ulong ls_client_order(ClientHandle client, NativeValue order, out NativeError error);
        [DllImport(Library)]
        public static extern ulong ls_client_orders_applied(ClientHandle client);
        [DllImport(Library)]
        public static extern void ls_client_set_drawn_tick(ClientHandle client, double tick);
        [DllImport(Library)] [return: MarshalAs(U1)]
        public static extern bool ls_client_set_area(ClientHandle client, double left, double top, double right,
            double bottom, uint most, out NativeError error);
        [DllImport(Library)]
        public static extern void ls_client_clear_area(ClientHandle client);
        [DllImport(Library)]
        public static extern int ls_client_area_sampling(ClientHandle client);
        [DllImport(Library)] [return: MarshalAs(U1)]
        public static extern bool ls_client_choose_view(ClientHandle client, int view, out NativeError error);
        [DllImport(Library)]
        public static extern void ls_client_replay_speed(ClientHandle client, double speed);
        [DllImport(Library)]
        public static extern void ls_client_replay_seek(ClientHandle client, ulong tick);

        [DllImport(Library)]
        public static extern void ls_local_read_defaults(ref NativeLocalOptions options);
        [DllImport(Library)]
        public static extern IntPtr ls_local_create(in NativeLocalOptions options, out NativeError error);
        [DllImport(Library)]
        public static extern void ls_local_destroy(IntPtr local);
        [DllImport(Library)]
        public static extern void ls_local_read_status(LocalHandle local, ref NativeLocalStatus status);
        [DllImport(Library)]
        public static extern IntPtr ls_local_connect(LocalHandle local, in NativeClientOptions options,
            in NativeJoin join, out NativeError error);
        [DllImport(Library)] [return: MarshalAs(U1)]
        public static extern bool ls_local_step(LocalHandle local, uint ticks, out NativeError error);
        [DllImport(Library)] [return: MarshalAs(U1)]
        public static extern bool ls_local_pause(LocalHandle local, [MarshalAs(U1)] bool paused, out NativeError error);
        [DllImport(Library)] [return: MarshalAs(U1)]
        public static extern bool ls_local_set(LocalHandle local, byte[] key, byte[] text, out NativeError error);
        [DllImport(Library)] [return: MarshalAs(U1)]
        public static extern bool ls_local_end(LocalHandle local, out NativeError error);
        [DllImport(Library)]
        public static extern void ls_local_take_recording(LocalHandle local, ref NativeBuffer bytes);
    }
}
