#include "light_bots.h"

#include "base/memory.h"
#include "message/datagram.h"
#include "os/clock.h"
#include "secure/secure.h"
#include "state_mirror/ack_window.h"
#include "transport/udp.h"
#include <lockstep/random.h>
#include <stdio.h>
#include <sys/epoll.h>

enum { PAD_BYTES = 4, UPDATES_AN_INPUT_IS_HELD = 8, LEAD_TICKS = 2, STARTS_A_ROUND = 4 };
enum { BOTS_FOR_EACH_TIMED = 8 };
#define ROUND_NS (2 * LS_NS_PER_MS)

typedef struct light_bot {
    ls_transport *transport;
    ls_peer peer;
    ls_secure *secure;
    uint32_t room;
    uint64_t random, tick;
    ls_ack_window ack_window;
    uint8_t pad[PAD_BYTES];
    uint64_t change, change_tick, applied;
    input_delays *delays; // Or NULL.
} light_bot;

typedef struct buffers {
    ls_buffer in, ack, plain, sealed;
} buffers;

static void send_plain(light_bot *self, ls_channel channel, buffers *use) {
    ls_transport_send(
        self->transport, self->peer, channel,
        ls_secure_seal(self->secure, channel, ls_buffer_bytes(&use->plain), &use->sealed));
    use->plain.size = 0;
}

static void take_update(light_bot *self, ls_bytes bytes) {
    ls_update update;
    if (!ls_is_update(bytes))
        return;
    LS_ASSERT(ls_update_decode(bytes, &update, NULL));
    if (self->delays && self->applied < self->change && update.held == self->change) {
        self->delays->inputs++;
        self->delays->ticks += update.tick - (self->change_tick - 1);
    }
    self->tick = update.tick;
    self->applied = update.held;
    ls_reader state = ls_reader_of(update.state.data, update.state.size);
    ls_state_header header;
    if (ls_read_state_header(&state, &header) &&
        ls_ack_window_is_new(&self->ack_window, header.sequence))
        ls_ack_window_add(&self->ack_window, header.sequence);
}

static void report(light_bot *self, buffers *use) {
    uint64_t bits = self->random = ls_mix64(self->random + 1);
    if (bits % UPDATES_AN_INPUT_IS_HELD == 0) {
        const uint8_t pad[PAD_BYTES] = {(uint8_t)((bits >> 8) % 3 - 1),
                                        (uint8_t)((bits >> 24) % 3 - 1), bits >> 40 & 1,
                                        (uint8_t)(bits >> 48)};
        memcpy(self->pad, pad, sizeof pad);
        self->change++;
        self->change_tick = self->tick + (self->delays ? 1 : LEAD_TICKS);
    }
    use->ack.size = 0;
    if (self->ack_window.due)
        ls_ack_window_write_ack(&self->ack_window, &use->ack);
    ls_report sent = {.stamp_ms = (uint16_t)(ls_now_ns() / LS_NS_PER_MS),
                      .first_held = self->change,
                      .change_count = self->change > self->applied,
                      .changes = {{self->change_tick, self->pad}},
                      .ack = ls_buffer_bytes(&use->ack)};
    ls_report_encode(&sent, PAD_BYTES, &use->plain);
    send_plain(self, LS_CHANNEL_DATAGRAM, use);
}

static void poll_bot(light_bot *self, buffers *use) {
    bool updated = false;
    for (ls_transport_event event; ls_transport_next(self->transport, &event);) {
        LS_ASSERT(event.kind != LS_PEER_CLOSED);
        if (event.kind == LS_PEER_CONNECTED) {
            self->peer = event.peer;
            use->sealed.size = 0;
            self->secure = ls_secure_client(LS_PROTOCOL_VERSION, NULL, &use->sealed);
            ls_transport_send(self->transport, self->peer, LS_CHANNEL_CONTROL,
                              ls_buffer_bytes(&use->sealed));
            continue;
        }
        ls_secure_result result =
            ls_secure_receive(self->secure, event.channel, event.message, &use->in, NULL);
        LS_ASSERT(result != LS_SECURE_FAILED);
        if (result == LS_SECURE_ESTABLISHED) {
            ls_message hello = {LS_MESSAGE_HELLO, .hello = {.protocol = LS_PROTOCOL_VERSION}};
            snprintf(hello.hello.room, sizeof hello.hello.room, "main-%u", self->room);
            ls_message_encode(&hello, &use->plain);
            send_plain(self, LS_CHANNEL_CONTROL, use);
        } else if (result == LS_SECURE_MESSAGE && event.channel == LS_CHANNEL_DATAGRAM) {
            take_update(self, ls_buffer_bytes(&use->in));
            updated = true;
        }
    }
    if (updated)
        report(self, use);
    ls_transport_flush(self->transport);
}

_Noreturn void play_light_bots(uint16_t port, uint32_t count, uint32_t rooms,
                               input_delays *delays) {
    light_bot *light_bots = ls_allocate(count, sizeof *light_bots);
    struct epoll_event *ready = ls_allocate(count, sizeof *ready);
    int watches = epoll_create1(0);
    buffers use = {0};
    for (uint32_t started = 0;; ls_sleep_ns(ROUND_NS)) {
        for (int i = 0; i < STARTS_A_ROUND && started < count; i++, started++) {
            light_bot *self = &light_bots[started];
            *self = (light_bot){.room = started % rooms + 1,
                                .random = ls_mix64(started),
                                .delays = started % BOTS_FOR_EACH_TIMED ? NULL : delays};
            self->transport = ls_udp_connect(ls_endpoint_loopback(port), (ls_transport_limits){0},
                                             (ls_impairment){0}, NULL);
            LS_ASSERT(self->transport);
            epoll_ctl(watches, EPOLL_CTL_ADD,
                      (int)ls_transport_status_of(self->transport).descriptor,
                      &(struct epoll_event){EPOLLIN, {.ptr = self}});
        }
        for (int i = epoll_wait(watches, ready, (int)count, 0); i-- > 0;)
            poll_bot(ready[i].data.ptr, &use);
    }
}
