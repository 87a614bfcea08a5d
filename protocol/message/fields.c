#include "message/fields.h"

#include "message/datagram.h"
#include <lockstep/types.h>

// These follow the order of their enums.
static const char *const phases[] = {"waiting", "running", "paused", "ended", NULL};
static const char *const actions[] = {"play", "pause", "speed", "step", "seek", NULL};
static const char *const parts[] = {"entity", "input", "order", "singleton", NULL};
static const char *const bye_codes[] = {
    "other", "protocol", "game",     "full", "forbidden", "token", "seat_gone",   "malformed",
    "limit", "kicked",   "replaced", "left", "ended",     "slow",  "unavailable", NULL};

const char *ls_bye_code_name(ls_bye_code code) { return bye_codes[code]; }
const char *ls_phase_name(ls_phase phase) { return phases[phase]; }

#define REQUIRED .required = true
#define KEY_IN(T, key, what, member, ...)                                                          \
    { .name = key, .kind = LS_WIRE_##what, .offset = offsetof(T, member), __VA_ARGS__ }
#define KEY(...) KEY_IN(ls_message, __VA_ARGS__)
#define FLAG(key, member) KEY(key, BOOL, member, .most = 1)
#define SMALL(key, member, ...) KEY(key, U32, member, .most = UINT32_MAX, __VA_ARGS__)
#define COUNTER(key, member, ...) KEY(key, U64, member, .most = LS_MAX_TICK, __VA_ARGS__)
#define HASH(key, member, ...) KEY(key, U64, member, .most = UINT64_MAX, __VA_ARGS__)
#define TEXT(key, member, ...)                                                                     \
    KEY(key, TEXT, member, .most = sizeof(((ls_message *)0)->member) - 1, __VA_ARGS__)
#define ENTRIES(key, member, T, spec)                                                              \
    KEY(key, ENTRIES, member, .most = sizeof(T), .entry = spec, REQUIRED)
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a member's name.
#define EDGE(key, member) KEY(key, I64, member, .most = LS_MAX_TICK)
#define AREA(member)                                                                               \
    FLAG("area", member.on), SMALL("most", member.most, ), EDGE("left", member.left),              \
        EDGE("top", member.top), EDGE("right", member.right), EDGE("bottom", member.bottom)
// NOLINTEND(bugprone-macro-parentheses)
#define KEYS(...) ((const ls_message_field[]){__VA_ARGS__, {0}})

static const ls_message_field notice_keys[] = {
    KEY_IN(ls_notice_entry, "id", U32, type, .most = UINT16_MAX, REQUIRED),
    KEY_IN(ls_notice_entry, "value", BINARY, value, .most = UINT32_MAX, REQUIRED),
    {0}};

static const ls_message_field system_keys[] = {
    KEY_IN(ls_system_time, "name", TEXT, name, .most = LS_MAX_NAME_BYTES, REQUIRED),
    KEY_IN(ls_system_time, "ns", U64, ns, .most = UINT64_MAX, REQUIRED),
    {0}};

static const ls_message_field row_keys[] = {
    KEY_IN(ls_field_entry, "part", WORD, part, .words = parts, REQUIRED),
    KEY_IN(ls_field_entry, "player", U32, player, .most = LS_MAX_PLAYERS - 1),
    KEY_IN(ls_field_entry, "name", LONG_TEXT, name, .most = LS_MAX_REASON_BYTES, REQUIRED),
    KEY_IN(ls_field_entry, "value", LONG_TEXT, value, .most = LS_MAX_REASON_BYTES, REQUIRED),
    KEY_IN(ls_field_entry, "was", LONG_TEXT, was, .most = LS_MAX_REASON_BYTES),
    KEY_IN(ls_field_entry, "hidden", BOOL, hidden, .most = 1),
    {0}};

// clang-format off
static const ls_message_spec specs[LS_MESSAGE_KINDS] = {
    [LS_MESSAGE_HELLO] = {"hello", true, KEYS(
        SMALL("protocol", hello.protocol, REQUIRED),
        TEXT("room", hello.room, ),
        TEXT("name", hello.name, ),
        TEXT("token", hello.token, ),
        KEY("resume", BINARY, hello.resume, .most = LS_MAX_RESUME_BYTES),
        COUNTER("notices_from", hello.notices_from, ),
        FLAG("spectate", hello.spectate),
        FLAG("own_timeline", hello.own_timeline),
        FLAG("simulate", hello.simulate),
        FLAG("predict", hello.predict),
        AREA(hello.area),
        TEXT("game", hello.game, ),
        SMALL("rules_version", hello.rules_version, ),
        SMALL("simulation_version", hello.simulation_version, ),
        HASH("fingerprint", hello.fingerprint, ))},
    [LS_MESSAGE_ORDER] = {"order", true, KEYS(
        COUNTER("sequence", order.sequence, REQUIRED),
        COUNTER("tick", order.tick, ),
        SMALL("id", order.type, REQUIRED),
        KEY("value", BINARY, order.value, .most = LS_ORDER_WINDOW_BYTES, REQUIRED))},
    [LS_MESSAGE_LEAVE] = {"leave", true, (const ls_message_field[]){{0}}},
    [LS_MESSAGE_DESYNC] = {"desync", true, KEYS(
        COUNTER("tick", desync.tick, REQUIRED),
        HASH("hash", desync.hash, REQUIRED),
        KEY("data", BINARY, desync.data, .most = LS_MAX_OPAQUE_BYTES))},
    [LS_MESSAGE_ANSWER] = {"answer", true, KEYS(
        KEY("data", BINARY, data, .most = LS_MAX_OPAQUE_BYTES))},
    [LS_MESSAGE_INSPECT] = {"inspect", true, KEYS(FLAG("on", inspect))},
    [LS_MESSAGE_STEER] = {"steer", true, KEYS(
        KEY("action", WORD, steer.action, .words = actions, REQUIRED),
        KEY("value", I64, steer.value, .most = LS_MAX_TICK))},
    [LS_MESSAGE_FETCH] = {"fetch", true, KEYS(
        COUNTER("from", fetch.from, ),
        FLAG("zstd", fetch.zstd))},
    [LS_MESSAGE_EXAMINE] = {"examine", true, KEYS(
        FLAG("on", examine.on),
        FLAG("entity", examine.entity),
        SMALL("slot", examine.slot, ),
        SMALL("generation", examine.generation, ))},
    [LS_MESSAGE_AREA] = {"area", true, KEYS(AREA(area))},
    [LS_MESSAGE_VIEW] = {"view", true, KEYS(
        KEY("view", I32, view, .most = LS_MAX_PLAYERS - 1, REQUIRED))},
    [LS_MESSAGE_WELCOME] = {"welcome", false, KEYS(
        SMALL("protocol", welcome.protocol, REQUIRED),
        TEXT("room", welcome.room, REQUIRED),
        KEY("schema", BINARY, welcome.schema, .most = UINT32_MAX, REQUIRED),
        KEY("player", I32, welcome.player, .most = LS_MAX_PLAYERS - 1, REQUIRED),
        SMALL("epoch", welcome.epoch, REQUIRED),
        KEY("tick_rate", U32, welcome.tick_rate_hz, .most = 1000, REQUIRED),
        SMALL("orders_per_tick", welcome.orders_per_tick, REQUIRED),
        COUNTER("last_order", welcome.last_order, REQUIRED),
        SMALL("delay_ms", welcome.delay_ms, ),
        FLAG("waits", welcome.waits),
        FLAG("reveals", welcome.reveals),
        FLAG("replay", welcome.replay),
        KEY("data_size", U64, welcome.data_size, .most = LS_MAX_DATA_BYTES),
        HASH("data_hash", welcome.data_hash, ),
        FLAG("predicts", welcome.predicts),
        HASH("public_seed", welcome.public_seed, ),
        KEY("unrounded", BINARY, welcome.unrounded, .most = LS_MAX_TYPES / 8))},
    [LS_MESSAGE_SEATED] = {"seated", false, KEYS(
        KEY("resume", BINARY, data, .most = LS_MAX_RESUME_BYTES, REQUIRED))},
    [LS_MESSAGE_PHASE] = {"phase", false, KEYS(
        KEY("phase", WORD, phase.phase, .words = phases, REQUIRED),
        COUNTER("tick", phase.tick, REQUIRED),
        HASH("hash", phase.hash, ),
        KEY("reason", LONG_TEXT, phase.reason, .most = LS_MAX_REASON_BYTES),
        KEY("result", LONG_TEXT, phase.result, .most = UINT32_MAX),
        SMALL("players", phase.players, ),
        SMALL("needed", phase.needed, ))},
    [LS_MESSAGE_NOTICES] = {"notices", false, KEYS(
        COUNTER("tick", notices.tick, REQUIRED),
        ENTRIES("notices", notices.entries, ls_notice_entry, notice_keys))},
    [LS_MESSAGE_WARNING] = {"warning", false, KEYS(
        TEXT("code", warning.code, REQUIRED),
        TEXT("text", warning.text, REQUIRED))},
    [LS_MESSAGE_SNAPSHOT] = {"snapshot", false, KEYS(
        COUNTER("tick", snapshot.tick, REQUIRED),
        HASH("hash", snapshot.hash, REQUIRED),
        COUNTER("size", snapshot.size, REQUIRED))},
    [LS_MESSAGE_CHUNK] = {"chunk", false, KEYS(
        KEY("data", BINARY, data, .most = 2 * LS_MAX_CHUNK_BYTES, REQUIRED))},
    [LS_MESSAGE_TICK] = {"tick", false, KEYS(
        COUNTER("tick", tick.tick, REQUIRED),
        HASH("hash", tick.hash, REQUIRED),
        COUNTER("held", tick.held, ),
        COUNTER("last_order", tick.last_order, ),
        KEY("inputs", BINARY, tick.inputs, .most = UINT32_MAX))},
    [LS_MESSAGE_QUESTION] = {"question", false, KEYS(
        KEY("data", BINARY, data, .most = LS_MAX_OPAQUE_BYTES))},
    [LS_MESSAGE_INSPECTION] = {"inspection", false, KEYS(
        COUNTER("tick", inspection.tick, REQUIRED),
        HASH("hash", inspection.hash, ),
        FLAG("withheld", inspection.withheld),
        ENTRIES("systems", inspection.systems, ls_system_time, system_keys))},
    [LS_MESSAGE_TIMELINE] = {"timeline", false, KEYS(
        COUNTER("tick", timeline.tick, REQUIRED),
        COUNTER("first_tick", timeline.first_tick, REQUIRED),
        COUNTER("last_tick", timeline.last_tick, REQUIRED),
        HASH("hash", timeline.hash, REQUIRED),
        SMALL("speed", timeline.speed_percent, REQUIRED),
        KEY("playing", BOOL, timeline.playing, REQUIRED),
        KEY("verified", BOOL, timeline.verified, REQUIRED),
        HASH("recorded_hash", timeline.recorded_hash, ),
        FLAG("own", timeline.own),
        FLAG("seeking", timeline.seeking))},
    [LS_MESSAGE_OUTLINE] = {"outline", false, KEYS(
        KEY("json", LONG_TEXT, data, .most = UINT32_MAX, REQUIRED))},
    [LS_MESSAGE_VERDICT] = {"verdict", false, KEYS(
        KEY("json", LONG_TEXT, data, .most = UINT32_MAX, REQUIRED))},
    [LS_MESSAGE_FIELDS] = {"fields", false, KEYS(
        COUNTER("tick", fields.tick, REQUIRED),
        SMALL("slot", fields.slot, ),
        SMALL("generation", fields.generation, ),
        FLAG("found", fields.found),
        SMALL("omitted", fields.omitted, ),
        ENTRIES("rows", fields.rows, ls_field_entry, row_keys))},
    [LS_MESSAGE_DATA] = {"data", false, KEYS(
        KEY("data", BINARY, data, .most = 2 * LS_MAX_CHUNK_BYTES, REQUIRED))},
    [LS_MESSAGE_SAMPLING] = {"sampling", false, KEYS(SMALL("one_in", sampling, ))},
    [LS_MESSAGE_BYE] = {"bye", false, KEYS(
        KEY("code", WORD, bye.code, .words = bye_codes, .open = true, REQUIRED),
        TEXT("reason", bye.reason, REQUIRED))},
};
// clang-format on

const ls_message_spec *ls_message_spec_of(ls_message_kind kind) {
    LS_ASSERT(kind > LS_MESSAGE_UNKNOWN && kind < LS_MESSAGE_KINDS);
    return &specs[kind];
}
