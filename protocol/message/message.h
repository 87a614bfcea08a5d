// Control messages: MessagePack maps on the reliable channel. docs/protocol.md gives their meaning.
#ifndef LS_MESSAGE_MESSAGE_H
#define LS_MESSAGE_MESSAGE_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/channel.h"
#include "base/system_times.h"

#define LS_PROTOCOL_VERSION 1

#define LS_MIN_DATAGRAM_BYTES 512 // The plaintext that any link's unreliable channel must carry.
#define LS_MAX_CLIENT_MESSAGE_BYTES (66 << 10)
// Enough for the largest list of a tick's inputs.
#define LS_MAX_SERVER_MESSAGE_BYTES (17 << 20)
#define LS_MAX_OPAQUE_BYTES (64 << 10) // Of each message that explains a desync.
#define LS_MAX_ROOM_NAME_BYTES 63
#define LS_MAX_JOIN_TOKEN_BYTES 2047
#define LS_MAX_RESUME_BYTES 64
#define LS_MAX_REASON_BYTES 511
#define LS_MAX_CHUNK_BYTES (16 << 10) // Of a snapshot or of data, before compression.

// The most orders, and bytes of them, that a player may have sent and not yet seen applied.
#define LS_ORDER_WINDOW 1024
#define LS_ORDER_WINDOW_BYTES (256 << 10)

// A viewpoint says whose view a client is sent. It is a seat's number, or one of these.
enum { LS_VIEWPOINT_PUBLIC = -1, LS_VIEWPOINT_ALL = -2 };
#define LS_NO_SEAT (-1)

static inline uint64_t ls_ms_to_ns(uint64_t ms) { return ms * 1000000; }
// The clock's readings may reach a room or a session slightly out of order.
static inline uint64_t ls_ns_since(uint64_t then_ns, uint64_t now_ns) {
    return now_ns > then_ns ? now_ns - then_ns : 0;
}

typedef enum ls_phase {
    LS_PHASE_WAITING,
    LS_PHASE_RUNNING,
    LS_PHASE_PAUSED,
    LS_PHASE_ENDED
} ls_phase;

// Why a server refuses or closes a connection.
typedef enum ls_bye_code {
    LS_BYE_OTHER, // Also any code that this build does not know.
    LS_BYE_PROTOCOL,
    LS_BYE_GAME,
    LS_BYE_FULL,
    LS_BYE_FORBIDDEN,
    LS_BYE_TOKEN,
    LS_BYE_SEAT_GONE,
    LS_BYE_MALFORMED,
    LS_BYE_LIMIT,
    LS_BYE_KICKED,
    LS_BYE_REPLACED,
    LS_BYE_LEFT,
    LS_BYE_ENDED,
    // After these two, the same hello may succeed later.
    LS_BYE_SLOW,
    LS_BYE_UNAVAILABLE
} ls_bye_code;

typedef enum ls_replay_action {
    LS_REPLAY_PLAY,
    LS_REPLAY_PAUSE,
    LS_REPLAY_SPEED, // The value is in percent.
    LS_REPLAY_STEP,  // Pauses, and moves by the value, which may be negative.
    LS_REPLAY_SEEK   // The value is a tick.
} ls_replay_action;

// An interest area. Its edges are in 65,536ths of the game's unit.
typedef struct ls_area_request {
    bool on;
    uint32_t most;
    int64_t left, top, right, bottom;
} ls_area_request;

typedef struct ls_hello {
    uint32_t protocol;
    char room[LS_MAX_ROOM_NAME_BYTES + 1];
    char name[LS_MAX_PLAYER_NAME_BYTES + 1];
    char token[LS_MAX_JOIN_TOKEN_BYTES + 1];
    ls_bytes resume;
    uint64_t notices_from; // With `resume`: the first tick whose notices are wanted again, or 0.
    bool spectate, simulate;
    bool predict; // A thin client that runs the game's predicted systems.
    // Compared with the room's where `game` is not empty; the last two if `simulate` or `predict`.
    char game[LS_MAX_NAME_BYTES + 1];
    uint32_t rules_version, simulation_version;
    uint64_t fingerprint;
    bool own_timeline; // In a replay.
    ls_area_request area;
} ls_hello;

typedef struct ls_welcome {
    uint32_t protocol;
    char room[LS_MAX_ROOM_NAME_BYTES + 1];
    ls_bytes schema;
    int32_t player; // Or LS_NO_SEAT.
    uint32_t epoch, tick_rate_hz, orders_per_tick, delay_ms;
    uint64_t last_order;
    bool waits;   // The room waits for every player's input.
    bool reveals; // A spectator may choose any view, and the inspector answers in full.
    bool replay;
    uint64_t data_size, data_hash; // Of the data that this client may see. It must ask for it.
    bool predicts; // The room grants the hello's `predict`, and only then sets these two.
    uint64_t public_seed;
    ls_bytes unrounded; // A bit for each type id, low bits first. Missing bytes are zeros.
} ls_welcome;

typedef struct ls_sent_order {
    uint64_t sequence, tick;
    uint32_t type;
    ls_bytes value; // Packed. Trailing zeros may be left out.
} ls_sent_order;

// What a replay's viewer wants in `fields` messages.
typedef struct ls_examination {
    bool on, entity;
    uint32_t slot, generation; // Of the entity. Generation 0 is whichever has that slot.
} ls_examination;

typedef enum ls_field_part {
    LS_FIELD_ENTITY,
    LS_FIELD_INPUT,
    LS_FIELD_ORDER,
    LS_FIELD_SINGLETON
} ls_field_part;

typedef struct ls_field_entry {
    uint32_t part;             // An ls_field_part.
    uint32_t player;           // Of an input or an order.
    ls_bytes name, value, was; // Text. `was` is empty unless the last step changed the value.
    bool hidden;               // No player is sent it.
} ls_field_entry;

typedef struct ls_notice_entry {
    uint32_t type;
    ls_bytes value; // Packed.
} ls_notice_entry;

typedef struct ls_entries {
    const void *items;
    uint32_t count;
} ls_entries;

typedef struct ls_timeline {
    uint64_t tick, first_tick, last_tick, hash;
    uint32_t speed_percent;
    bool playing, verified;
    bool own, seeking;
    uint64_t recorded_hash;
} ls_timeline;

typedef enum ls_message_kind {
    LS_MESSAGE_UNKNOWN, // From a newer peer, and ignored.
    // From a client.
    LS_MESSAGE_HELLO,
    LS_MESSAGE_ORDER,
    LS_MESSAGE_LEAVE,
    LS_MESSAGE_DESYNC,
    LS_MESSAGE_ANSWER,
    LS_MESSAGE_INSPECT,
    LS_MESSAGE_STEER,
    LS_MESSAGE_FETCH,
    LS_MESSAGE_EXAMINE,
    LS_MESSAGE_AREA,
    // From either end.
    LS_MESSAGE_VIEW,
    // From the server.
    LS_MESSAGE_WELCOME,
    LS_MESSAGE_SEATED,
    LS_MESSAGE_PHASE,
    LS_MESSAGE_NOTICES,
    LS_MESSAGE_WARNING,
    LS_MESSAGE_SNAPSHOT,
    LS_MESSAGE_CHUNK,
    LS_MESSAGE_TICK,
    LS_MESSAGE_QUESTION,
    LS_MESSAGE_INSPECTION,
    LS_MESSAGE_TIMELINE,
    LS_MESSAGE_OUTLINE,
    LS_MESSAGE_VERDICT,
    LS_MESSAGE_FIELDS,
    LS_MESSAGE_DATA,
    LS_MESSAGE_SAMPLING,
    LS_MESSAGE_BYE,
    LS_MESSAGE_KINDS
} ls_message_kind;

// Text in an array is valid UTF-8 with a terminator. An ls_bytes of text has none.
typedef struct ls_message {
    ls_message_kind kind;
    union {
        ls_hello hello;
        ls_sent_order order;
        struct {
            uint64_t tick, hash;
            ls_bytes data;
        } desync;
        // Of an answer, a question, a chunk and `data`; the token of `seated`; the JSON of an
        // outline and a verdict.
        ls_bytes data;
        ls_examination examine;
        ls_area_request area;
        uint32_t sampling; // 0 where no area applies.
        bool inspect;
        struct {
            uint32_t action; // An ls_replay_action.
            int64_t value;
        } steer;
        struct {
            uint64_t from; // How many of the data's bytes the client has.
            bool zstd;
        } fetch;
        int32_t view;
        ls_welcome welcome;
        struct {
            uint32_t phase; // An ls_phase.
            uint64_t tick, hash;
            ls_bytes reason, result;  // Text.
            uint32_t players, needed; // While the room waits.
        } phase;
        struct {
            uint64_t tick;
            ls_entries entries; // Of ls_notice_entry.
        } notices;
        struct {
            char code[32];
            char text[LS_MAX_REASON_BYTES + 1];
        } warning;
        struct {
            uint64_t tick, hash, size;
        } snapshot;
        struct {
            uint64_t tick, hash, held, last_order;
            ls_bytes inputs;
        } tick;
        struct {
            uint64_t tick, hash;
            bool withheld;
            ls_entries systems; // Of ls_system_time.
        } inspection;
        ls_timeline timeline;
        struct {
            uint64_t tick;
            uint32_t slot, generation, omitted;
            bool found;
            ls_entries rows; // Of ls_field_entry.
        } fields;
        struct {
            uint32_t code; // An ls_bye_code.
            char reason[LS_MAX_REASON_BYTES + 1];
        } bye;
    };
} ls_message;

// Appends the message.
void ls_message_encode(const ls_message *message, ls_buffer *out);

// Byte strings point into `bytes`, and entries into `arena`. A server passes no arena, and so
// takes only what a client may send. A hello or welcome of another protocol is LS_ERROR_VERSION,
// whatever else it holds.
bool ls_message_decode(ls_bytes bytes, ls_arena *arena, ls_message *message, ls_error *error);

// Decodes a connection's first message. On failure, `refusal` is the code to send with the error's
// text.
bool ls_hello_decode(ls_bytes bytes, ls_hello *hello, ls_bye_code *refusal, ls_error *error);
// A long reason is cut between characters.
void ls_bye_encode(ls_bye_code code, const char *reason, ls_buffer *out);

// Copies as much valid UTF-8 as fits in `capacity` bytes with a terminator.
void ls_copy_fitting(char *to, size_t capacity, const char *text);

const char *ls_bye_code_name(ls_bye_code code);
const char *ls_phase_name(ls_phase phase);

#endif
