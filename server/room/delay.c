// The spectator delay: a second world that is given each tick's inputs later. Its broadcast group
// cannot reach the live world, so nothing newer can leak. The queue holds only inputs, so its size
// does not depend on the world's.
#include "room/internal.h"

enum { OPEN, TICK, PHASE };

struct ls_delay {
    ls_broadcast_group group;
    ls_world *world;
    ls_inputs *inputs;
    ls_fifo queue; // `when` is the time of release, and `number` the hash or the phase.
};

static void push(ls_delay *delay, uint32_t kind, uint64_t number, ls_bytes bytes) {
    const ls_room *room = delay->group.room;
    uint64_t release_ns = room->now_ns + ls_ms_to_ns(room->options.spectator_delay_ms);
    ls_fifo_push(&delay->queue, (ls_queued){number, release_ns, kind, 0}, bytes);
}

ls_delay *ls_delay_create(ls_room *room, const ls_game *game, const ls_world_options *options,
                          ls_error *error) {
    ls_buffer snapshot = {0};
    ls_world_save(room->live.world, &snapshot);
    ls_world_options copy = *options;
    copy.snapshot = snapshot.data;
    copy.snapshot_size = snapshot.size;
    copy.settings = (ls_value){0};
    copy.settings_json = NULL;
    copy.data = ls_world_data(room->live.world);
    // The live world has logged every tick.
    ls_tuning tuning = options->tuning ? *options->tuning : ls_tuning_defaults();
    tuning.log = NULL;
    copy.tuning = &tuning;
    ls_world *world = ls_world_create(game, &copy, error);
    ls_buffer_free(&snapshot);
    if (!world)
        return NULL;
    ls_delay *delay = LS_NEW(ls_delay);
    delay->world = world;
    delay->inputs = ls_inputs_create(ls_world_schema(world));
    ls_broadcast_start(&delay->group, room, ls_world_schema(world));
    // The state that a match starts or resumes from is delayed like any other.
    push(delay, OPEN, room->live.hash, (ls_bytes){0});
    return delay;
}

void ls_delay_destroy(ls_delay *delay) {
    ls_broadcast_finish(&delay->group);
    ls_inputs_destroy(delay->inputs);
    ls_world_destroy(delay->world);
    ls_fifo_clear(&delay->queue);
    ls_free(delay);
}

ls_broadcast_group *ls_delay_group(ls_delay *delay) { return &delay->group; }

void ls_delay_push_tick(ls_delay *delay, const ls_inputs *inputs, uint64_t hash) {
    ls_buffer *encoded = &delay->group.room->packed;
    encoded->size = 0;
    ls_inputs_encode(inputs, encoded);
    push(delay, TICK, hash, ls_buffer_bytes(encoded));
}

void ls_delay_push_phase(ls_delay *delay, ls_phase phase) {
    push(delay, PHASE, phase, (ls_bytes){0});
}

static bool step(ls_delay *delay, const ls_queued *tick, ls_error *error) {
    if (!ls_inputs_decode(delay->inputs, ls_queued_bytes(tick).data, tick->size, error) ||
        !ls_world_step(delay->world, delay->inputs, error))
        return LS_FAIL_WITHIN(error, "the spectators' copy of the match");
    if (ls_world_hash(delay->world) != tick->number)
        return LS_FAIL(error, LS_ERROR_GAME,
                       "the spectators' copy of the match has diverged, so the game is not "
                       "deterministic; `lockstep check` finds the cause");
    ls_broadcast_stepped(&delay->group, delay->world, tick->number, delay->inputs);
    ls_broadcast_send_updates(&delay->group);
    return true;
}

// The match itself is sound, and plays on without spectators.
static void give_up(ls_delay *delay, const ls_error *error) {
    ls_room *room = delay->group.room;
    ls_room_tell_host(room, NULL,
                      (ls_room_event){.kind = LS_ROOM_FAULT,
                                      .player = LS_NO_SEAT,
                                      .tick = delay->group.tick + 1,
                                      .text = error->message});
    FOR_EACH_CLIENT(room, client) {
        if (client->group == &delay->group)
            ls_room_client_close(client, LS_BYE_OTHER, "the server can no longer show this match");
    }
    ls_room_sweep(room);
    room->options.max_spectators = 0;
    room->delay = NULL;
    ls_delay_destroy(delay);
}

uint64_t ls_delay_advance(ls_delay *delay) {
    const ls_queued *next = ls_fifo_first(&delay->queue);
    if (next && next->when <= delay->group.room->now_ns) {
        ls_error error;
        if (next->kind == OPEN) {
            ls_broadcast_moved(&delay->group, delay->world, next->number);
        } else if (next->kind == PHASE) {
            ls_broadcast_set_phase(&delay->group, (ls_phase)next->number);
        } else if (!step(delay, next, &error)) {
            give_up(delay, &error);
            return UINT64_MAX;
        }
        ls_fifo_pop(&delay->queue);
        next = ls_fifo_first(&delay->queue);
    }
    return ls_min_u64(ls_broadcast_refresh(&delay->group), next ? next->when : UINT64_MAX);
}
