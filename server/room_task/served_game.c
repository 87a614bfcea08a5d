#include "room_task/served_game.h"

#include "base/memory.h"
#include "base/reader.h"
#include "os/clock.h"
#include "os/ipc.h"
#include "room_process/pinned_game.h"
#include <stdio.h>
#include <unistd.h>

enum { MESSAGE_ACCEPTED = 1, MESSAGE_REFUSED };

// Takes over the schema.
static ls_served_game *game_of(ls_schema *schema, const uint8_t *settings) {
    ls_served_game *game = LS_NEW(ls_served_game);
    game->users = 1;
    game->schema = schema;
    const ls_layout *layout = schema->settings;
    if (layout)
        game->settings = memcpy(ls_allocate(1, layout->size),
                                settings ? settings : layout->defaults, layout->size);
    return game;
}

ls_served_game *ls_served_game_create(const ls_schema *schema, const uint8_t *settings) {
    ls_buffer encoded = {0};
    ls_schema_encode(schema, &encoded);
    ls_schema *copy = ls_schema_decode(ls_buffer_bytes(&encoded), NULL);
    LS_ASSERT(copy);
    ls_buffer_free(&encoded);
    return game_of(copy, settings);
}

ls_served_game *ls_served_game_retain(ls_served_game *game) {
    game->users++;
    return game;
}

void ls_served_game_release(ls_served_game *game) {
    if (!game || --game->users)
        return;
    if (game->module)
        close(game->module);
    ls_schema_destroy(game->schema);
    free(game->settings);
    ls_buffer_free(&game->start);
    free(game->wasm_path);
    ls_data_release(game->data);
    free(game);
}

// ---- The probe's answer.

static void write_error(ls_buffer *out, const ls_error *error) {
    ls_write_u8(out, (uint8_t)error->status);
    ls_write_blob(out, error->message, error->status ? strlen(error->message) : 0);
}

static void read_error(ls_reader *reader, ls_error *error) {
    ls_status status = (ls_status)ls_read_u8(reader);
    ls_bytes text = ls_read_blob(reader, sizeof error->message);
    ls_error_set(error, status, "%.*s", (int)text.size, text.size ? (const char *)text.data : "");
}

// The probe ran the game's code, whose stray write may have wiped the cause.
static void read_refusal(ls_reader *reader, ls_error *error) {
    ls_error given;
    read_error(reader, &given);
    if (given.status == LS_OK || !*given.message)
        ls_error_set(error, LS_ERROR_GAME, "the game damaged its process's memory as it was tried");
    else
        ls_error_set(error, given.status, "%s", given.message);
}

static _Noreturn void answer(uint8_t kind, const ls_buffer *body) {
    (void)fflush(NULL);
    ls_ipc_send(LS_PARENT_CHANNEL, kind, body->data, body->size);
    _exit(0);
}

void ls_game_probe_refuse(const ls_error *error) {
    ls_buffer body = {0};
    write_error(&body, error);
    answer(MESSAGE_REFUSED, &body);
}

void ls_game_probe_accept(const ls_served_game *game) {
    ls_buffer schema = {0}, body = {0};
    ls_schema_encode(game->schema, &schema);
    ls_write_blob(&body, schema.data, schema.size);
    ls_write_blob(&body, game->settings, game->settings ? game->schema->settings->size : 0);
    ls_write_u64(&body, game->digest);
    ls_write_u8(&body, game->module != 0);
    write_error(&body, &game->unpinned);
    ls_write_u8(&body, game->predicts);
    ls_write_blob(&body, game->start.data, game->start.size);
    ls_write_u64(&body, game->start_seed);
    ls_write_blob(&body, game->wasm_path, strlen(game->wasm_path) + 1);
    ls_bytes data = ls_data_bytes(game->data, LS_DATA_WHOLE);
    ls_write_blob(&body, data.data, data.size);
    answer(MESSAGE_ACCEPTED, &body);
}

static ls_served_game *read_game(ls_game_probe *probe, ls_reader *reader, ls_error *error) {
    ls_schema *schema = ls_schema_decode(ls_read_blob(reader, SIZE_MAX), error);
    if (!schema)
        return NULL;
    ls_bytes settings = ls_read_blob(reader, SIZE_MAX);
    bool fits = schema->settings && settings.size == schema->settings->size;
    ls_served_game *game = game_of(schema, fits ? settings.data : NULL);
    game->digest = ls_read_u64(reader);
    if (ls_read_u8(reader)) {
        game->module = probe->module;
        probe->module = 0;
    }
    read_error(reader, &game->unpinned);
    game->predicts = ls_read_u8(reader);
    ls_bytes start = ls_read_blob(reader, SIZE_MAX);
    ls_write_bytes(&game->start, start.data, start.size);
    game->start_seed = ls_read_u64(reader);
    ls_bytes path = ls_read_blob(reader, SIZE_MAX);
    game->wasm_path =
        ls_copy_text(path.size && !path.data[path.size - 1] ? (const char *)path.data : "");
    if (schema->has_data)
        game->data = ls_data_decode(schema, ls_read_blob(reader, SIZE_MAX), error);
    if (game->data || !schema->has_data)
        return game;
    ls_served_game_release(game);
    return NULL;
}

// ---- Running a probe.

bool ls_game_probe_start(ls_game_probe *probe, const char *const *arguments, uint32_t timeout_ms,
                         ls_error *error) {
    int module = ls_pinned_game_create_file();
    *probe = (ls_game_probe){.module = module < 0 ? 0 : module,
                             .deadline_ns =
                                 timeout_ms ? ls_now_ns() + timeout_ms * LS_NS_PER_MS : UINT64_MAX};
    ls_process_options options = {.arguments = arguments, .file = probe->module};
    if (module < 0)
        ls_error_set(error, LS_ERROR_SYSTEM, "cannot make a file in memory for the game");
    else if (ls_process_start(&probe->process, &options, error))
        return true;
    ls_game_probe_stop(probe);
    return false;
}

void ls_game_probe_stop(ls_game_probe *probe) {
    ls_process_stop(&probe->process);
    if (probe->module)
        close(probe->module);
    *probe = (ls_game_probe){0};
}

static void explain_exit(ls_process_exit ended, ls_error *error) {
    if (ended.kind == LS_PROCESS_EXITED)
        ls_error_set(error, LS_ERROR_GAME, "the game exited with status %d as it was tried",
                     ended.code);
    else
        ls_error_set(error, LS_ERROR_GAME, "the game crashed as it loaded or in its start hook: %s",
                     ls_process_exit_cause(ended));
}

bool ls_game_probe_finish(ls_game_probe *probe, uint32_t wait_ms, ls_served_game **game,
                          ls_error *error) {
    bool answered = ls_ipc_wait(&probe->process.channel, 1, wait_ms);
    if (!answered && ls_now_ns() < probe->deadline_ns)
        return false;
    ls_buffer body = {0};
    uint8_t kind = answered ? ls_ipc_read(probe->process.channel, &body) : LS_IPC_CLOSED;
    ls_reader reader = ls_reader_of(body.data, body.size);
    *game = NULL;
    if (kind == MESSAGE_ACCEPTED)
        *game = read_game(probe, &reader, error);
    else if (kind == MESSAGE_REFUSED)
        read_refusal(&reader, error);
    else if (answered)
        explain_exit(ls_process_stop(&probe->process), error);
    else
        ls_error_set(error, LS_ERROR_GAME,
                     "the game passed --step-timeout as it loaded or in its start hook");
    ls_buffer_free(&body);
    ls_game_probe_stop(probe);
    return true;
}
