// Brings a simulating client up to the present tick, and keeps it there. The client first gets a
// snapshot, in compressed chunks on the reliable channel, paced by its byte budget and its backlog.
// Clients that start at the same tick share one snapshot. From the snapshot's tick on, each tick's
// inputs and hash are queued for the client, and repeated in every update until it acknowledges
// them. Before any state, every client gets the match's data, in chunks that are paced likewise.
//
// A client that reports a desync starts again with a new snapshot, after a delay that doubles each
// time, so that a broken client cannot keep the room saving its world.
#include "room/internal.h"

#include "base/reader.h"

#include <zstd.h>

enum {
    MAX_SNAPSHOTS = 4,          // Being sent at once. Clients that start together share one.
    SNAPSHOT_INTERVAL_MS = 250, // Saving a world takes time from its ticks.
    // Below ENet's reliable window of 64 KiB with a chunk to spare, so that ticks still pass.
    LEAST_WINDOW_BYTES = 40 << 10,
    // Of all a room's downloads. It bounds the time that an update spends on compression.
    MOST_WINDOW_BYTES = 1 << 20,
    DATA_CHUNKS_PER_UPDATE = 32,
    STALL_TIMEOUT_MS = 30000,
    RESYNC_DELAY_MS = 250, // It doubles with each desync of a connection.
    MAX_RESYNC_DOUBLINGS = 6,
    DESYNC_REPORT_INTERVAL_MS = 10000, // The least time between two reports of one room.
    QUESTIONS_PER_REPORT = 8,
    TICK_HEAD_BYTES = 8 + 3 // In an update: the hash, and the size of the inputs.
};

struct ls_shared_snapshot {
    uint32_t users;
    uint64_t tick;
    ls_buffer bytes;
};

void ls_download_add_tick(ls_broadcast_group *group, const ls_inputs *inputs) {
    ls_room *room = group->room;
    room->packed.size = 0;
    FOR_EACH_CLIENT(room, client) {
        if (client->group != group || !client->download.following)
            continue;
        if (!room->packed.size && ls_inputs_count(inputs))
            ls_inputs_encode(inputs, &room->packed);
        ls_fifo_push(&client->download.ticks, (ls_queued){group->hash, group->tick, 0, 0},
                     ls_buffer_bytes(&room->packed));
    }
}

static void send_ticks_reliably(ls_room_client *client) {
    ls_fifo *ticks = &client->download.ticks;
    for (const ls_queued *tick; (tick = ls_fifo_first(ticks)); ls_fifo_pop(ticks)) {
        ls_message message = {LS_MESSAGE_TICK,
                              .tick = {tick->when, tick->number, .inputs = ls_queued_bytes(tick)}};
        if (ticks->count == 1) {
            message.tick.held = client->header.held;
            message.tick.last_order = client->header.last_order;
        }
        ls_room_client_send(client, &message);
    }
}

// Each update repeats every tick that is not acknowledged, so a loss costs one tick's wait. On the
// reliable channel it would hold up all later ticks for a round trip, and again for each
// further loss. That channel takes only what outgrows a datagram.
ls_bytes ls_download_pack_ticks(ls_room_client *client, uint32_t budget_bytes) {
    const ls_fifo *ticks = &client->download.ticks;
    size_t most = ls_min_u32(client->max_datagram - LS_MAX_UPDATE_HEADER_BYTES, budget_bytes);
    if (ticks->bytes + (ticks->count + 1) * TICK_HEAD_BYTES > most)
        send_ticks_reliably(client);
    if (!ticks->count)
        return (ls_bytes){0};
    ls_buffer *out = &client->group->room->packed;
    out->size = 0;
    ls_write_varint(out, ticks->count);
    for (const ls_queued *tick = ls_fifo_first(ticks); tick; tick = ls_fifo_next(ticks, tick)) {
        ls_write_u64(out, tick->number);
        ls_write_blob(out, ls_queued_bytes(tick).data, tick->size);
    }
    return ls_buffer_bytes(out);
}

bool ls_download_acknowledge(ls_room_client *client, ls_bytes ack, ls_error *error) {
    // After a handover, a delayed spectator still acknowledges the ticks of the old room.
    if (!client->group->world)
        return true;
    ls_reader reader = ls_reader_of(ack.data, ack.size);
    uint64_t newest = ls_read_varint(&reader, client->group->tick);
    if (!ls_reader_finished(&reader))
        return LS_FAIL(error, LS_ERROR_INVALID, "the acknowledgement is not a tick that was sent");
    const ls_queued *tick;
    while ((tick = ls_fifo_first(&client->download.ticks)) && tick->when <= newest)
        ls_fifo_pop(&client->download.ticks);
    return true;
}

// Returns a snapshot of the present tick, or NULL if too many are being sent or one was saved too
// recently.
static ls_shared_snapshot *share_snapshot(ls_broadcast_group *group) {
    ls_shared_snapshot *snapshot = group->newest_snapshot;
    uint64_t now_ns = group->room->now_ns;
    if (!snapshot || snapshot->tick != group->tick) {
        bool same_moment = group->snapshot_ns == now_ns;
        if (group->snapshot_count == MAX_SNAPSHOTS ||
            (!same_moment && group->snapshot_ns &&
             now_ns < group->snapshot_ns + ls_ms_to_ns(SNAPSHOT_INTERVAL_MS)))
            return NULL;
        snapshot = group->newest_snapshot = LS_NEW(ls_shared_snapshot);
        snapshot->tick = group->tick;
        ls_world_save_unchecked(group->world, &snapshot->bytes); // The client checks its hash.
        group->snapshot_count++;
        group->snapshot_ns = now_ns;
    }
    snapshot->users++;
    return snapshot;
}

static void release_snapshot(ls_room_client *client) {
    ls_broadcast_group *group = client->group;
    ls_shared_snapshot *snapshot = client->download.snapshot;
    client->download.snapshot = NULL;
    if (!snapshot || --snapshot->users)
        return;
    if (group->newest_snapshot == snapshot)
        group->newest_snapshot = NULL;
    LS_ASSERT(group->snapshot_count > 0);
    group->snapshot_count--;
    ls_buffer_free(&snapshot->bytes);
    ls_free(snapshot);
}

void ls_download_cancel(ls_room_client *client) {
    release_snapshot(client);
    client->download.following = false;
    ls_fifo_clear(&client->download.ticks);
}

static void begin(ls_room_client *client) {
    ls_broadcast_group *group = client->group;
    ls_download *download = &client->download;
    if (!group->world || group->room->now_ns < download->not_before_ns)
        return;
    download->snapshot = share_snapshot(group);
    if (!download->snapshot)
        return;
    download->following = true;
    download->offset = 0;
    download->progress_ns = group->room->now_ns;
    ls_room_client_send(client, &(ls_message){.kind = LS_MESSAGE_SNAPSHOT,
                                              .snapshot = {group->tick, group->hash,
                                                           download->snapshot->bytes.size}});
}

void ls_download_offer_data(ls_room_client *client, ls_welcome *welcome) {
    const ls_room *room = client->group->room;
    ls_data_part part = client->sender ? LS_DATA_VISIBLE : LS_DATA_WHOLE;
    client->data.left = ls_data_bytes(room->data, part);
    client->download.progress_ns = room->now_ns;
    welcome->data_size = client->data.left.size;
    welcome->data_hash = welcome->data_size ? ls_data_hash(room->data, part) : 0;
}

static ls_bytes take_front(ls_bytes *bytes, size_t most) {
    ls_bytes front = {bytes->data, ls_min_size(bytes->size, most)};
    *bytes = (ls_bytes){bytes->data + front.size, bytes->size - front.size};
    return front;
}

bool ls_download_fetch_data(ls_room_client *client, const ls_message *fetch, ls_error *error) {
    ls_data_download *data = &client->data;
    if (data->asked || !data->left.size || fetch->fetch.from > data->left.size)
        return LS_FAIL(error, LS_ERROR_INVALID, "a fetch comes once, and lies within the data");
    take_front(&data->left, (size_t)fetch->fetch.from);
    data->asked = true;
    data->compressed = fetch->fetch.zstd;
    return true;
}

// Each chunk is compressed as it goes, so that no tick pays for a whole download.
static ls_bytes compress(ls_room *room, ls_bytes chunk) {
    if (!room->compressor)
        room->compressor = ZSTD_createCCtx();
    LS_ASSERT(room->compressor);
    room->packed.size = 0;
    uint8_t *packed = ls_buffer_extend(&room->packed, ZSTD_compressBound(chunk.size));
    size_t size =
        ZSTD_compressCCtx(room->compressor, packed, room->packed.size, chunk.data, chunk.size, 1);
    LS_ASSERT(!ZSTD_isError(size));
    return (ls_bytes){packed, size};
}

static void send_data_chunk(ls_room_client *client) {
    ls_bytes chunk = take_front(&client->data.left, LS_MAX_CHUNK_BYTES);
    if (client->data.compressed)
        chunk = compress(client->group->room, chunk);
    ls_room_client_send(client, &(ls_message){.kind = LS_MESSAGE_DATA, .data = chunk});
}

static void send_snapshot_chunk(ls_room_client *client) {
    ls_download *download = &client->download;
    const ls_buffer *whole = &download->snapshot->bytes;
    LS_ASSERT(download->following && download->offset < whole->size);
    size_t size = ls_min_size(whole->size - download->offset, LS_MAX_CHUNK_BYTES);
    ls_bytes chunk =
        compress(client->group->room, (ls_bytes){whole->data + download->offset, size});
    ls_room_client_send(client, &(ls_message){.kind = LS_MESSAGE_CHUNK, .data = chunk});
    download->offset += size;
    if (download->offset == whole->size)
        release_snapshot(client);
}

static bool is_downloading(const ls_room_client *client) {
    return client->data.left.size || client->download.snapshot;
}

// How many reliable bytes may be on their way: twice what the link took since the last update. So
// the window doubles while the link keeps up, and other messages wait for about two updates.
static size_t choose_window(const ls_room_client *client, size_t backlog) {
    const ls_room *room = client->group->room;
    size_t taken = client->download.backlog - ls_min_size(client->download.backlog, backlog);
    size_t downloads = 0;
    FOR_EACH_CLIENT(room, other) { downloads += is_downloading(other); }
    size_t most = ls_min_size(MOST_WINDOW_BYTES / ls_max_size(downloads, 1),
                              room->options.max_backlog_bytes / 4);
    return ls_max_size(ls_min_size(2 * taken, most), LEAST_WINDOW_BYTES);
}

bool ls_download_continue(ls_room_client *client, uint32_t budget_bytes) {
    const ls_room *room = client->group->room;
    ls_download *download = &client->download;
    const ls_data_download *data = &client->data;
    if (!data->left.size && !download->following)
        begin(client);
    if (!is_downloading(client))
        return true;
    download->credit_bytes =
        (download->credit_bytes < 0 ? download->credit_bytes : 0) + budget_bytes;
    size_t backlog = ls_room_client_backlog(client), window = choose_window(client, backlog);
    // Data that packs very well would otherwise all be compressed in one tick.
    for (uint32_t data_chunks = 0; download->credit_bytes > 0 && backlog < window;) {
        if (download->snapshot)
            send_snapshot_chunk(client);
        else if (data->left.size && data->asked && data_chunks++ < DATA_CHUNKS_PER_UPDATE)
            send_data_chunk(client);
        else
            break;
        download->progress_ns = room->now_ns;
        download->credit_bytes -= (int64_t)room->message.size;
        backlog += room->message.size;
    }
    download->backlog = backlog;
    return ls_ns_since(download->progress_ns, room->now_ns) <= ls_ms_to_ns(STALL_TIMEOUT_MS);
}

void ls_download_desync(ls_room_client *client, const ls_message *desync) {
    ls_room *room = client->group->room;
    ls_download *download = &client->download;
    // Only a client that has had all of a snapshot can have stepped.
    if (!download->following || download->snapshot)
        return;
    ls_download_cancel(client);
    uint32_t doublings = ls_min_u32(download->desyncs++, MAX_RESYNC_DOUBLINGS);
    download->not_before_ns = room->now_ns + (ls_ms_to_ns(RESYNC_DELAY_MS) << doublings);
    room->totals.desyncs++;
    if (room->now_ns < room->next_desync_ns || desync->desync.tick > client->group->tick)
        return;
    room->next_desync_ns = room->now_ns + ls_ms_to_ns(DESYNC_REPORT_INTERVAL_MS);
    download->questions_left = QUESTIONS_PER_REPORT;
    download->answers_owed = 0;
    ls_room_tell_host(room, client,
                      (ls_room_event){.kind = LS_ROOM_DESYNC,
                                      .tick = desync->desync.tick,
                                      .hash = desync->desync.hash,
                                      .data = desync->desync.data});
}
