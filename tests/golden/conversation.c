// One client's whole match with a room, in simulated time, as the plaintext on the wire.
//
//     golden_conversation record|client|server KIND MODULE FILE
//
// The kinds are thin, waiting, simulating, predicting and area.
// `record` runs both ends and writes the file. The other two run today's code at that end alone,
// against the file's bytes for the other, and print what it made of them.
// A line of the file is: when it arrives in milliseconds, `up` or `down`, the channel, and hex.
#include "base/memory.h"
#include "message/fifo.h"
#include "os/clock.h"
#include "prediction/prediction.h"
#include "room/room.h"
#include "schema/input_list.h"
#include "schema/json.h"
#include "schema/values.h"
#include "session/session.h"
#include "session/simulation.h"
#include "state_mirror/mirror.h"
#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>

enum { STEP_MS = 10, LAG_MS = 20, END_MS = 3000, LAST_TICK = 45, LOSE_EVERY = 7 };
enum { INPUT_EVERY_MS = 200, LAST_INPUT_MS = 800, DATAGRAM_BYTES = 1200 };
enum { AREA_MOVES_MS = 600, AREA_SAMPLE = 6 };
enum { UP, DOWN };

typedef struct conversation {
    uint32_t now_ms, datagrams;
    uint64_t seed;
    ls_fifo travelling[2];
    FILE *record;
    ls_room *room;
    ls_session *session;
    bool admitted, dialling, has_area;
    ls_bye_code bye;
    ls_buffer heard; // The inputs that the room sealed, or the notices that the client got.
} conversation;

static void transmit(conversation *talk, int direction, ls_channel channel, ls_bytes bytes) {
    if (!talk->record || (channel == LS_CHANNEL_DATAGRAM && ++talk->datagrams % LOSE_EVERY == 0))
        return;
    ls_fifo_push(&talk->travelling[direction],
                 (ls_queued){.when = talk->now_ms + LAG_MS, .kind = channel}, bytes);
    fprintf(talk->record, "%u %s %d ", talk->now_ms + LAG_MS, direction == UP ? "up" : "down",
            channel);
    for (size_t i = 0; i < bytes.size; i++)
        fprintf(talk->record, "%02x", bytes.data[i]);
    fputc('\n', talk->record);
}

static void read_transcript(conversation *talk, FILE *file) {
    char *line = NULL, *rest;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        uint64_t when = strtoull(strtok_r(line, " ", &rest), NULL, 10);
        int direction = strcmp(strtok_r(NULL, " ", &rest), "up") == 0 ? UP : DOWN;
        uint32_t channel = *strtok_r(NULL, " ", &rest) == '1';
        size_t size = strlen(rest) / 2;
        uint8_t *bytes = ls_allocate(size, 1);
        LS_ASSERT(sodium_hex2bin(bytes, size, rest, size * 2, NULL, NULL, NULL) == 0);
        ls_fifo_push(&talk->travelling[direction], (ls_queued){.when = when, .kind = channel},
                     (ls_bytes){bytes, size});
        free(bytes);
    }
    free(line);
}

static const ls_queued *arrival(conversation *talk, int direction) {
    const ls_queued *first = ls_fifo_first(&talk->travelling[direction]);
    return first && first->when <= talk->now_ms ? first : NULL;
}

static void hear(conversation *talk, const ls_layout *type, const uint8_t *packed) {
    ls_write_text(&talk->heard, talk->heard.size ? "," : "");
    ls_json_write_value(&talk->heard, type, packed);
}

// ---- The server's end.

static void send_down(void *self, uint64_t peer LS_UNUSED, ls_channel channel, ls_bytes bytes) {
    transmit(self, DOWN, channel, bytes);
}

static void dismiss(void *self, uint64_t peer LS_UNUSED, ls_bye_code code) {
    ((conversation *)self)->bye = code;
}

static void hear_inputs(void *self, const ls_inputs *inputs) {
    const ls_schema *schema = ls_inputs_schema(inputs);
    for (uint32_t i = 0; i < ls_inputs_count(inputs); i++) {
        ls_input input = ls_inputs_at(inputs, i);
        if (input.kind == LS_INPUT_HELD || input.kind == LS_INPUT_ORDER)
            hear(self, input.kind == LS_INPUT_HELD ? schema->input : &schema->types[input.subject],
                 input.value.data);
    }
}

static bool wants_keyframe(void *self LS_UNUSED, uint64_t tick LS_UNUSED, uint64_t hash LS_UNUSED) {
    return false;
}

static bool is_failing(void *self LS_UNUSED) { return false; }

static void open_room(conversation *talk, const ls_game *game, bool waits) {
    ls_room_options options = ls_room_defaults();
    options.host = (ls_room_host){.self = talk, .send = send_down, .close = dismiss};
    options.tick_rate_hz = 30;
    options.players_to_start = 1;
    options.last_tick = LAST_TICK;
    options.wait_for_inputs = waits;
    options.allow_simulating = true;
    ls_world_options world = ls_world_defaults();
    if (strcmp(game->name, "medley") == 0 || strcmp(game->name, "armies") == 0)
        world.settings_json = "{\"units\": 150}";
    talk->room = ls_room_create(game, &world, &options, 0, NULL);
    LS_ASSERT(talk->room);
    ls_room_record(talk->room,
                   &(ls_recording_sink){talk, hear_inputs, wants_keyframe, .failing = is_failing});
}

static void run_room(conversation *talk, uint64_t now_ns) {
    for (const ls_queued *piece; (piece = arrival(talk, UP)); ls_fifo_pop(&talk->travelling[UP])) {
        ls_hello hello;
        if (talk->admitted)
            ls_room_receive(talk->room, 1, piece->kind, ls_queued_bytes(piece), now_ns);
        else if (ls_hello_decode(ls_queued_bytes(piece), &hello, &talk->bye, NULL))
            talk->admitted = ls_room_connect(talk->room, 1, &hello, NULL, DATAGRAM_BYTES, now_ns);
    }
    ls_room_advance(talk->room, now_ns);
}

static void print_room(conversation *talk) {
    ls_room_status status = ls_room_get_status(talk->room);
    printf("{\"tick\":%" PRIu64 ",\"ended\":%s,\"timeouts\":%" PRIu64 ",\"inputs\":[%s]}\n",
           status.tick, talk->bye == LS_BYE_ENDED ? "true" : "false", status.wait_timeouts,
           talk->heard.size ? (char *)talk->heard.data : "");
}

// ---- The client's end.

static void dial(void *self) { ((conversation *)self)->dialling = true; }

static void hang_up(void *self) { ((conversation *)self)->dialling = false; }

static void send_up(void *self, ls_channel channel, ls_bytes bytes) {
    transmit(self, UP, channel, bytes);
}

static void hear_notice(void *self, const ls_session_event *event) {
    if (event->kind == LS_SESSION_NOTICE)
        hear(self, event->layout, event->packed);
}

static void open_session(conversation *talk, const ls_game *game, const char *kind) {
    ls_session_options options = ls_session_defaults();
    options.link = (ls_session_link){talk, dial, hang_up, send_up, hear_notice};
    options.name = "Zoë";
    if (strcmp(kind, "simulating") == 0)
        options.simulation = ls_simulation_create(game, NULL, NULL, NULL);
    if (strcmp(kind, "predicting") == 0)
        options.predictor = ls_predictor_create(game, &(ls_predictor_options){0}, NULL);
    talk->session = ls_session_create(&options, 0, NULL);
    talk->has_area = strcmp(kind, "area") == 0;
    if (talk->has_area)
        ls_session_set_area(talk->session, (double[]){-9, -9, 0, 0}, 0, NULL);
}

static void give_inputs(conversation *talk) {
    const ls_schema *schema = ls_session_schema(talk->session);
    for (uint32_t id = 0; schema && id < schema->type_count; id++) {
        const ls_layout *type = &schema->types[id];
        uint8_t *packed = ls_allocate(type->size, 1);
        if (type == schema->input || type->role == LS_ROLE_ORDER)
            ls_value_random(type, &talk->seed, NULL, 0, packed);
        if (type == schema->input)
            ls_session_hold(talk->session, packed, NULL);
        else if (type->role == LS_ROLE_ORDER)
            ls_session_order(talk->session, type, packed, NULL);
        free(packed);
    }
}

static void run_session(conversation *talk, uint64_t now_ns) {
    for (const ls_queued *piece; (piece = arrival(talk, DOWN));
         ls_fifo_pop(&talk->travelling[DOWN]))
        ls_session_receive(talk->session, piece->kind, ls_queued_bytes(piece), now_ns);
    if (talk->now_ms % INPUT_EVERY_MS == 0 && talk->now_ms <= LAST_INPUT_MS)
        give_inputs(talk);
    if (talk->has_area && talk->now_ms == AREA_MOVES_MS)
        ls_session_set_area(talk->session, (double[]){-4, -4, 12, 12}, AREA_SAMPLE, NULL);
    ls_session_update(talk->session, now_ns);
    if (talk->dialling)
        ls_session_link_up(talk->session, DATAGRAM_BYTES, now_ns);
    talk->dialling = false;
}

static void print_session(conversation *talk) {
    const ls_session_status *status = ls_session_get_status(talk->session);
    ls_session_stats stats = ls_session_get_stats(talk->session);
    ls_world *world = ls_session_world(talk->session);
    const ls_data *data = ls_session_data(talk->session);
    ls_buffer view = {0};
    ls_write_format(&view, "\"predicts\":%d,\"sampling\":%u,\"data\":\"%016" PRIx64 "\",",
                    ls_session_predictor(talk->session) != NULL, status->area_sampling,
                    ls_data_hash(data, LS_DATA_VISIBLE));
    if (world)
        ls_write_format(&view, "\"hash\":\"%016" PRIx64 "\"", ls_world_hash(world));
    else
        ls_mirror_write_json(ls_session_mirror(talk->session), &view);
    printf("{\"tick\":%" PRIu64 ",\"status\":%d,\"faults\":%" PRIu64 ",\"last_order\":%" PRIu64
           ",\"result\":%s,\"notices\":[%s],%s}\n",
           status->tick, status->error.status, stats.view_mismatches + stats.desyncs,
           status->last_order, *status->result ? status->result : "null",
           talk->heard.size ? (char *)talk->heard.data : "", (char *)view.data);
    ls_buffer_free(&view);
}

int main(int count, char **arguments) {
    LS_ASSERT(count == 5);
    const char *end = arguments[1], *kind = arguments[2];
    bool records = strcmp(end, "record") == 0;
    ls_module *module = ls_module_open(arguments[3], NULL);
    FILE *file = fopen(arguments[4], records ? "w" : "r");
    LS_ASSERT(module && file);
    conversation talk = {.seed = 1, .record = records ? file : NULL};
    if (!records)
        read_transcript(&talk, file);
    if (strcmp(end, "client") != 0)
        open_room(&talk, ls_module_game(module), strcmp(kind, "waiting") == 0);
    if (strcmp(end, "server") != 0)
        open_session(&talk, ls_module_game(module), kind);

    for (; talk.now_ms < END_MS; talk.now_ms += STEP_MS) {
        if (talk.room)
            run_room(&talk, talk.now_ms * LS_NS_PER_MS);
        if (talk.session)
            run_session(&talk, talk.now_ms * LS_NS_PER_MS);
    }
    if (!talk.session)
        print_room(&talk);
    if (!talk.room)
        print_session(&talk);

    if (talk.session)
        ls_session_destroy(talk.session);
    if (talk.room)
        ls_room_destroy(talk.room);
    ls_fifo_clear(&talk.travelling[UP]);
    ls_fifo_clear(&talk.travelling[DOWN]);
    ls_buffer_free(&talk.heard);
    ls_module_close(module);
    return fclose(file) != 0;
}
