// Prometheus' text format. No label holds a room's or a player's name, so the series are few.
//
// To add a metric, add a line to ls_write_metrics and a row to docs/operating.md. A counter's value
// comes from host/totals.h, and a gauge's from ls_room_summary in host/room_registry.h.
#include "host/http/internal.h"
#include <inttypes.h>

static void describe(ls_buffer *out, const char *name, const char *type, const char *help) {
    ls_write_format(out, "# HELP lockstep_%s %s\n# TYPE lockstep_%s %s\n", name, help, name, type);
}

static void sample(ls_buffer *out, const char *name, const char *label, const char *value,
                   uint64_t number) {
    ls_write_format(out, "lockstep_%s{%s=\"%s\"} %" PRIu64 "\n", name, label, value, number);
}

static void plain(ls_buffer *out, const char *name, const char *type, const char *help,
                  uint64_t number) {
    describe(out, name, type, help);
    ls_write_format(out, "lockstep_%s %" PRIu64 "\n", name, number);
}

static void counter(ls_buffer *out, const char *name, const char *help, uint64_t total) {
    plain(out, name, "counter", help, total);
}

static void by_transport(ls_buffer *out, const char *name, const char *type, const char *help,
                         uint64_t udp, uint64_t websocket) {
    describe(out, name, type, help);
    sample(out, name, "transport", "udp", udp);
    sample(out, name, "transport", "websocket", websocket);
}

static void write_tick_times(ls_buffer *out, const ls_totals *totals) {
    describe(out, "tick_duration_seconds", "histogram", "Time to seal, step, record and encode.");
    uint64_t count = 0;
    for (uint32_t i = 0; i < LS_TICK_BUCKETS; i++) {
        count += totals->tick_buckets[i];
        ls_write_format(out, "lockstep_tick_duration_seconds_bucket{le=\"%g\"} %" PRIu64 "\n",
                        (double)ls_tick_bucket_ns(i) / 1e9, count);
    }
    sample(out, "tick_duration_seconds_bucket", "le", "+Inf", totals->ticks);
    ls_write_format(out, "lockstep_tick_duration_seconds_sum %.6f\n",
                    (double)totals->tick_ns / 1e9);
    ls_write_format(out, "lockstep_tick_duration_seconds_count %" PRIu64 "\n", totals->ticks);
}

static void write_traffic(ls_buffer *out, ls_http *http) {
    ls_transport_status udp = ls_transport_status_of(http->host.udp),
                        web = ls_transport_status_of(&http->transport);
    by_transport(out, "peers", "gauge", "Open connections.", udp.peers, web.peers);
    by_transport(out, "sent_bytes_total", "counter", "Payload sent.", udp.bytes_sent,
                 web.bytes_sent);
    by_transport(out, "received_bytes_total", "counter", "Payload received.", udp.bytes_received,
                 web.bytes_received);
    by_transport(out, "sent_packets_total", "counter", "Datagrams or messages sent.",
                 udp.datagrams_sent, web.datagrams_sent);
    by_transport(out, "received_packets_total", "counter", "Datagrams or messages received.",
                 udp.datagrams_received, web.datagrams_received);
}

void ls_write_metrics(ls_http *http, ls_buffer *out) {
    const ls_totals *totals = http->host.totals;
    ls_room_summary summary = ls_room_registry_summary(http->host.rooms);
    describe(out, "rooms", "gauge", "Rooms, by state.");
    for (ls_phase phase = LS_PHASE_WAITING; phase <= LS_PHASE_ENDED; phase++)
        sample(out, "rooms", "state", ls_phase_name(phase), summary.rooms[phase]);
    plain(out, "players", "gauge", "Connected players.", summary.players);
    plain(out, "spectators", "gauge", "Connected spectators.", summary.spectators);
    plain(out, "entities", "gauge", "Live entities in all rooms.", summary.entities);
    plain(out, "stalled_rooms", "gauge", "Rooms whose tick is long overdue.",
          summary.stalled_rooms);
    plain(out, "failing_recordings", "gauge", "Rooms whose ticks are not reaching the disk.",
          summary.failing_recordings);
    counter(out, "rooms_opened_total", "Rooms made or resumed.", totals->rooms_opened);
    counter(out, "room_restarts_total", "Times that a room was started again from its recording.",
            totals->room_restarts);
    counter(out, "rooms_failed_total", "Rooms that ended by a fault.", totals->rooms_failed);
    counter(out, "rooms_set_aside_total", "Failed rooms whose recording was set aside.",
            totals->rooms_set_aside);
    counter(out, "ticks_total", "Ticks of all rooms.", totals->ticks);
    counter(out, "late_ticks_total", "Ticks that began over a period late.", totals->late_ticks);
    counter(out, "late_inputs_total", "Inputs that missed their tick.", totals->late_inputs);
    counter(out, "orders_total", "Orders applied.", totals->orders);
    counter(out, "desyncs_total", "Wrong hashes that simulating clients reported.",
            totals->desyncs);
    counter(out, "view_mismatches_total", "Wrong views that thin clients reported.",
            totals->view_mismatches);
    counter(out, "refusals_total", "Clients turned away or cut off.", totals->refusals);
    counter(out, "recording_failures_total", "Times that a recording could not be written.",
            totals->recording_failures);
    ls_results_status results = ls_results_get_status(http->host.rooms->results);
    plain(out, "unsent_results", "gauge", "Results that wait in memory for the webhook.",
          results.unsent);
    counter(out, "webhook_deliveries_total", "Results that the webhook took.", results.deliveries);
    counter(out, "webhook_failures_total", "Posts to the webhook that failed.",
            results.failed_tries);
    write_tick_times(out, totals);
    write_traffic(out, http);
}
