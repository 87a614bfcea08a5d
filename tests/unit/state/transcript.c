// Prints, as JSON Lines, a seeded market's traffic on a bad network and all that the C mirror made
// of it: `stream_transcript SEED`. Decoders in other languages must come to the same.
// Seed 0 has a perfect network.
#include "link.h"
#include "market.h"

#include "schema/json.h"
#include <stdio.h>

static void print_hex(const char *key, ls_bytes bytes) {
    printf("{\"%s\":\"", key);
    for (size_t i = 0; i < bytes.size; i++)
        printf("%02x", bytes.data[i]);
    printf("\"");
}

static void hear(void *data, ls_entity entity, ls_presence presence) {
    const char *const names[] = {"entered", "left", "destroyed"};
    ls_buffer *heard = ((state_link *)data)->data;
    ls_write_text(heard, heard->size ? ",[" : "[");
    ls_json_write_entity(heard, entity);
    ls_write_format(heard, ",\"%s\"]", names[presence]);
}

static void observer(state_link *link, ls_bytes bytes, bool is_ack, ls_mirror_result result) {
    const char *const names[] = {"applied", "ignored", "mismatch", "malformed"};
    ls_buffer *heard = link->data;
    print_hex(is_ack ? "ack" : "datagram", bytes);
    if (!is_ack)
        printf(",\"result\":\"%s\",\"tick\":%llu,\"exact\":%s,\"heard\":[%s]", names[result],
               (unsigned long long)ls_mirror_tick(link->mirror),
               ls_mirror_exact(link->mirror) ? "true" : "false",
               heard->size ? (const char *)heard->data : "");
    puts("}");
    heard->size = 0;
}

static void print_view(const ls_mirror *mirror) {
    ls_buffer json = {0};
    ls_mirror_write_json(mirror, &json);
    printf("{\"view\":{%s}}\n", (const char *)json.data);
    ls_buffer_free(&json);
}

int main(int count, char **arguments) {
    uint64_t seed = count > 1 ? strtoull(arguments[1], NULL, 10) : 1;
    market *town = market_create(seed, 150);
    ls_buffer text = {0};
    ls_schema_encode(town->schema, &text);
    print_hex("schema", ls_buffer_bytes(&text));
    puts("}");
    text.size = 0;
    state_link *link = link_create(town->stream, town->schema, seed % 2 ? 0 : LS_VIEWER_ALL, hear);
    link->observer = observer;
    link->data = &text;
    link->seed = seed;
    link->options.datagram_bytes = seed % 3 ? LS_MIN_STATE_DATAGRAM_BYTES : 16000;
    if (seed) {
        link->loss_percent = 15;
        link->duplicate_percent = link->damage_percent = 5;
        link->delay = 1;
        link->jitter = 3;
    }
    for (uint32_t tick = 1; tick <= 90; tick++) {
        market_mutate(town, 60);
        market_tick(town);
        link_update(link, town->capture);
        if (tick % 30 == 0)
            print_view(link->mirror);
    }
    bool settled = link_settle(link, town->capture, 1000);
    print_view(link->mirror);
    ls_buffer_free(&text);
    link_destroy(link);
    market_destroy(town);
    return !settled;
}
