#include "session/simulation.h"

#include "base/memory.h"
#include "base/reader.h"
#include "message/fifo.h"
#include "message/notices.h"

#include <zstd.h>

enum {
    MAX_SNAPSHOT_BYTES = 1 << 30,
    MAX_WAITING_BYTES = 256 << 20, // Of ticks that came during a download, or ahead of the steps.
    CHECKPOINT_TICKS = 256         // How far back a desync client may have to start.
};

// After a desync, the desync client needs the state just before the bad tick. While RERUNNING, a
// second world steps there from the checkpoint, one tick a call, so that no call takes long.
typedef enum stage { WITHOUT_WORLD, DOWNLOADING, STEPPING, RERUNNING } stage;

// What precedes a tick's inputs in the queue, where `number` is its hash and `when` the tick.
typedef struct included {
    uint64_t held, last_order;
} included;

typedef struct simulation {
    ls_simulation table;
    const ls_game *game;
    ls_tuning tuning;
    ls_desync_hooks desync_hooks;
    stage stage;
    ls_world *world, *rerun;
    uint64_t bad_tick, server_hash;
    bool broken; // A step failed, so the world accepts only a restore.
    ls_inputs *inputs;
    ls_buffer snapshot;      // The download, and then the desync client's checkpoint.
    ZSTD_DCtx *decompressor; // During a download.
    uint64_t snapshot_size, snapshot_hash, newest_tick;
    ls_fifo waiting, since_checkpoint;
    ls_notice_entry *notices;
    uint32_t notice_capacity;
    ls_buffer scratch;
} simulation;

static void end_download(simulation *self) {
    ZSTD_freeDCtx(self->decompressor);
    self->decompressor = NULL;
}

static void restart(ls_simulation *table) {
    simulation *self = (simulation *)table;
    self->stage = WITHOUT_WORLD;
    ls_fifo_clear(&self->waiting);
    if (self->rerun)
        ls_world_destroy(self->rerun);
    self->rerun = NULL;
    end_download(self);
}

// Ticks go on coming until the server has heard of a desync.
static bool takes_ticks(const simulation *self) {
    return self->stage == DOWNLOADING || self->stage == STEPPING;
}

static ls_world *world_from_snapshot(simulation *self, ls_error *error) {
    ls_world_options options = ls_world_defaults();
    options.snapshot = self->snapshot.data;
    options.snapshot_size = self->snapshot.size;
    options.data = self->table.data;
    options.tuning = &self->tuning;
    options.max_entities = LS_MAX_ENTITIES;
    return ls_world_create(self->game, &options, error);
}

// `before` is a snapshot of the tick before the bad one, or empty.
static void report_desync(simulation *self, ls_bytes before, ls_simulation_outcome *outcome) {
    ls_message message = {.kind = LS_MESSAGE_DESYNC, .desync.tick = self->bad_tick};
    self->scratch.size = 0;
    if (!self->broken) {
        message.desync.hash = ls_world_hash(self->world);
        ls_desync_evidence evidence = {self->game,        self->world, self->bad_tick,
                                       self->server_hash, before,      {0}};
        if (before.size)
            evidence.inputs = ls_queued_bytes(ls_fifo_first(&self->since_checkpoint));
        if (self->desync_hooks.begin)
            self->desync_hooks.begin(self->desync_hooks.self, &evidence, &self->scratch);
    }
    if (self->scratch.size <= LS_MAX_OPAQUE_BYTES)
        message.desync.data = ls_buffer_bytes(&self->scratch);
    ls_message_encode(&message, outcome->reply);
    restart(&self->table);
}

static void note_desync(simulation *self, uint64_t tick, uint64_t server_hash,
                        ls_simulation_outcome *outcome) {
    self->bad_tick = tick;
    self->server_hash = server_hash;
    outcome->desynced = true;
    if (self->stage == STEPPING && !self->broken && self->desync_hooks.begin)
        self->rerun = world_from_snapshot(self, NULL);
    if (self->rerun)
        self->stage = RERUNNING;
    else
        report_desync(self, (ls_bytes){0}, outcome);
}

static void rerun_a_tick(simulation *self, ls_simulation_outcome *outcome) {
    if (self->since_checkpoint.count == 1) {
        self->snapshot.size = 0;
        ls_world_save(self->rerun, &self->snapshot);
        report_desync(self, ls_buffer_bytes(&self->snapshot), outcome);
        return;
    }
    ls_bytes inputs = ls_queued_bytes(ls_fifo_first(&self->since_checkpoint));
    ls_inputs *decoded = ls_inputs_create(ls_world_schema(self->rerun));
    bool stepped = ls_inputs_decode(decoded, inputs.data, inputs.size, NULL) &&
                   ls_world_step(self->rerun, decoded, NULL);
    ls_inputs_destroy(decoded);
    if (stepped)
        ls_fifo_pop(&self->since_checkpoint);
    else
        report_desync(self, (ls_bytes){0}, outcome);
}

static bool begin_download(simulation *self, const ls_message *message, ls_error *error) {
    if (!message->snapshot.size || message->snapshot.size > MAX_SNAPSHOT_BYTES)
        return LS_FAIL(error, LS_ERROR_LIMIT, "a snapshot must have 1 to %d bytes",
                       MAX_SNAPSHOT_BYTES);
    restart(&self->table);
    self->stage = DOWNLOADING;
    self->decompressor = ZSTD_createDCtx();
    LS_ASSERT(self->decompressor);
    self->snapshot.size = 0;
    self->snapshot_size = message->snapshot.size;
    self->snapshot_hash = message->snapshot.hash;
    self->newest_tick = message->snapshot.tick;
    ls_fifo_clear(&self->since_checkpoint);
    return true;
}

static bool restore(simulation *self, ls_error *error) {
    // After a reconnection, a spectator may find another match in the room.
    if (self->world && ls_world_data(self->world) != self->table.data) {
        ls_inputs_destroy(self->inputs);
        ls_world_destroy(self->world);
        self->world = NULL;
        self->inputs = NULL;
    }
    if (self->world)
        return ls_world_restore(self->world, self->snapshot.data, self->snapshot.size, error);
    self->world = world_from_snapshot(self, error);
    if (self->world)
        self->inputs = ls_inputs_create(ls_world_schema(self->world));
    return self->world != NULL;
}

static bool take_chunk(simulation *self, ls_bytes chunk, ls_simulation_outcome *outcome,
                       ls_error *error) {
    if (self->stage != DOWNLOADING)
        return LS_FAIL(error, LS_ERROR_INVALID, "a chunk came without a snapshot");
    size_t size =
        ls_min_size((size_t)self->snapshot_size - self->snapshot.size, LS_MAX_CHUNK_BYTES);
    if (ZSTD_decompressDCtx(self->decompressor, ls_buffer_extend(&self->snapshot, size), size,
                            chunk.data, chunk.size) != size)
        return LS_FAIL(error, LS_ERROR_INVALID, "a chunk of the snapshot is damaged");
    if (self->snapshot.size < self->snapshot_size)
        return true;
    if (!restore(self, error))
        return LS_FAIL_WITHIN(error, "the snapshot");
    end_download(self);
    self->broken = false;
    outcome->tick = ls_world_tick(self->world);
    outcome->advanced = ls_world_hash(self->world) == self->snapshot_hash;
    if (outcome->advanced)
        self->stage = STEPPING;
    else
        note_desync(self, outcome->tick, self->snapshot_hash, outcome);
    if (!self->desync_hooks.begin)
        ls_buffer_free(&self->snapshot);
    return true;
}

static bool queue_tick(simulation *self, uint64_t hash, included inputs, ls_bytes encoded,
                       ls_error *error) {
    if (self->waiting.storage.size > MAX_WAITING_BYTES)
        return LS_FAIL(error, LS_ERROR_LIMIT, "this machine has fallen too far behind the match");
    self->scratch.size = 0;
    ls_write_bytes(&self->scratch, &inputs, sizeof inputs);
    ls_write_bytes(&self->scratch, encoded.data, encoded.size);
    ls_fifo_push(&self->waiting, (ls_queued){hash, ++self->newest_tick, 0, 0},
                 ls_buffer_bytes(&self->scratch));
    return true;
}

static bool take_tick(simulation *self, const ls_message *message, ls_error *error) {
    // An update may have had this one.
    if (!takes_ticks(self) || message->tick.tick <= self->newest_tick)
        return true;
    if (message->tick.tick != self->newest_tick + 1)
        return LS_FAIL(error, LS_ERROR_INVALID, "a tick came out of order");
    return queue_tick(self, message->tick.hash,
                      (included){message->tick.held, message->tick.last_order},
                      message->tick.inputs, error);
}

static bool receive_update(ls_simulation *table, const ls_update *update, ls_error *error) {
    simulation *self = (simulation *)table;
    ls_reader reader = ls_reader_of(update->state.data, update->state.size);
    for (uint64_t left = ls_read_varint(&reader, update->tick); left && !reader.failed;) {
        uint64_t tick = update->tick - --left, hash = ls_read_u64(&reader);
        ls_bytes encoded = ls_read_blob(&reader, update->state.size);
        included inputs = left ? (included){0} : (included){update->held, update->last_order};
        if (!reader.failed && takes_ticks(self) && tick == self->newest_tick + 1 &&
            !queue_tick(self, hash, inputs, encoded, error))
            return false;
    }
    return ls_reader_finished(&reader) ||
           LS_FAIL(error, LS_ERROR_INVALID, "the ticks of an update are malformed");
}

static void acknowledge(ls_simulation *table, ls_buffer *ack) {
    const simulation *self = (simulation *)table;
    if (takes_ticks(self))
        ls_write_varint(ack, self->newest_tick);
}

static void answer(simulation *self, ls_bytes question, ls_simulation_outcome *outcome) {
    ls_message message = {.kind = LS_MESSAGE_ANSWER};
    self->scratch.size = 0;
    if (self->desync_hooks.answer)
        self->desync_hooks.answer(self->desync_hooks.self, question, &self->scratch);
    if (self->scratch.size <= LS_MAX_OPAQUE_BYTES)
        message.data = ls_buffer_bytes(&self->scratch);
    ls_message_encode(&message, outcome->reply);
}

static bool receive(ls_simulation *table, const ls_message *message, ls_simulation_outcome *outcome,
                    ls_error *error) {
    simulation *self = (simulation *)table;
    if (message->kind == LS_MESSAGE_SNAPSHOT)
        return begin_download(self, message, error);
    if (message->kind == LS_MESSAGE_CHUNK)
        return take_chunk(self, message->data, outcome, error);
    if (message->kind == LS_MESSAGE_TICK)
        return take_tick(self, message, error);
    answer(self, message->data, outcome);
    return true;
}

static ls_entries pack_notices(simulation *self) {
    const ls_schema *schema = ls_world_schema(self->world);
    uint32_t count;
    const ls_value *values = ls_world_notices(self->world, &count);
    LS_RESERVE(self->notices, self->notice_capacity, count);
    ls_notices_pack(schema, values, count, SIZE_MAX, &self->scratch, self->notices);
    return (ls_entries){self->notices, count};
}

static void keep_desync_evidence(simulation *self) {
    if (self->since_checkpoint.count == CHECKPOINT_TICKS) {
        ls_fifo_clear(&self->since_checkpoint);
        self->snapshot.size = 0;
        ls_world_save_unchecked(self->world, &self->snapshot);
    }
    self->scratch.size = 0;
    ls_inputs_encode(self->inputs, &self->scratch);
    ls_fifo_push(&self->since_checkpoint, (ls_queued){0}, ls_buffer_bytes(&self->scratch));
}

static bool step(ls_simulation *table, ls_simulation_outcome *outcome) {
    simulation *self = (simulation *)table;
    if (self->stage == RERUNNING) {
        rerun_a_tick(self, outcome);
        return true;
    }
    const ls_queued *next = ls_fifo_first(&self->waiting);
    if (self->stage != STEPPING || !next)
        return false;
    included inputs;
    const uint8_t *bytes = ls_queued_bytes(next).data;
    memcpy(&inputs, bytes, sizeof inputs);
    ls_inputs_clear(self->inputs);
    bool decoded =
        next->size == sizeof inputs ||
        ls_inputs_decode(self->inputs, bytes + sizeof inputs, next->size - sizeof inputs, NULL);
    if (self->desync_hooks.begin)
        keep_desync_evidence(self);
    self->broken = !decoded || !ls_world_step(self->world, self->inputs, NULL);
    if (self->broken || ls_world_hash(self->world) != next->number) {
        note_desync(self, next->when, next->number, outcome);
        return true;
    }
    outcome->advanced = true;
    outcome->tick = next->when;
    outcome->held = inputs.held;
    outcome->last_order = inputs.last_order;
    outcome->inputs = self->inputs;
    outcome->notices = pack_notices(self);
    ls_fifo_pop(&self->waiting);
    return true;
}

static ls_world *world(ls_simulation *table) {
    const simulation *self = (simulation *)table;
    return self->broken ? NULL : self->world;
}

static const ls_seat *seat(ls_simulation *table, ls_player player) {
    return world(table) && player < LS_MAX_PLAYERS ? ls_world_seat(world(table), player) : NULL;
}

static void destroy(ls_simulation *table) {
    simulation *self = (simulation *)table;
    if (self->desync_hooks.destroy)
        self->desync_hooks.destroy(self->desync_hooks.self);
    restart(table);
    if (self->world) {
        ls_inputs_destroy(self->inputs);
        ls_world_destroy(self->world);
    }
    ls_fifo_clear(&self->since_checkpoint);
    ls_buffer_free(&self->snapshot);
    ls_buffer_free(&self->scratch);
    ls_free(self->notices);
    ls_schema_destroy((ls_schema *)self->table.schema);
    ls_free(self);
}

ls_simulation *ls_simulation_create(const ls_game *game, const ls_tuning *tuning,
                                    const ls_desync_hooks *desync_hooks, ls_error *error) {
    ls_schema *schema = ls_schema_create(game, error);
    if (!schema)
        return NULL;
    simulation *self = LS_NEW(simulation);
    self->table = (ls_simulation){schema,  NULL, receive, receive_update, acknowledge,
                                  restart, step, world,   seat,           destroy};
    self->game = game;
    self->tuning = tuning ? *tuning : ls_tuning_defaults();
    if (desync_hooks)
        self->desync_hooks = *desync_hooks;
    return &self->table;
}
