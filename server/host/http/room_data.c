// The `data` of a request that opens a room: for each type, a file's text or its JSON.
#include "base/memory.h"
#include "data_file/load.h"
#include "host/http/internal.h"

typedef struct loading {
    uv_work_t work;
    ls_http *http;
    uint64_t request;
    ls_room_opener *open_room;
    ls_served_game *game;
    ls_buffer text;
    // The outcome. `body` is NULL after a fault, and `data` if the request gives none.
    json_t *body;
    const ls_data *data;
    ls_error error;
} loading;

static void load(uv_work_t *work) {
    loading *self = work->data;
    self->body = ls_admin_parse_body(ls_buffer_bytes(&self->text), &self->error);
    ls_buffer_free(&self->text);
    json_t *given = json_object_get(self->body, "data");
    if (!given)
        return;
    self->data = ls_data_from_json(self->game->schema, given, self->game->data, &self->error);
    if (self->data) {
        json_object_del(self->body, "data");
    } else {
        json_decref(self->body);
        self->body = NULL;
    }
}

static void finish(uv_work_t *work, int status LS_UNUSED) {
    loading *self = work->data;
    ls_http_connection *connection =
        self->http->closed ? NULL : self->http->connections[self->request & UINT16_MAX];
    if (connection && connection->exchange.id == self->request) {
        if (self->data && self->game != self->http->host.rooms->game)
            ls_respond_error(connection, 409, "the game was reloaded meanwhile; send it again");
        else if (self->body)
            self->open_room(connection, self->body, self->data);
        else
            ls_respond_error(connection, 400, "%s", self->error.message);
    }
    json_decref(self->body);
    ls_data_release(self->data);
    ls_served_game_release(self->game);
    free(self);
}

void ls_room_data_load(ls_http_connection *connection, ls_room_opener *open_room) {
    const ls_http_host *host = &connection->http->host;
    loading *self = LS_NEW(loading);
    *self = (loading){.work.data = self,
                      .http = connection->http,
                      .request = connection->exchange.id,
                      .open_room = open_room,
                      .game = ls_served_game_retain(host->rooms->game)};
    ls_buffer_swap(&self->text, &connection->exchange.request);
    int refused = uv_queue_work(host->loop, &self->work, load, finish);
    LS_ASSERT(!refused);
}
