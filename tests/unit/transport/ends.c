#include "ends.h"

#include "base/memory.h"

network *network_open(const char *address, ls_transport_limits limits) {
    network *net = LS_NEW(network);
    ls_udp_listener listener = {0};
    ls_error error;
    assert_ok(ls_udp_listen(address, 0, limits, &listener, &error), error);
    net->server.transport = listener.transport;
    net->port = listener.port;
    net->dialled = address;
    return net;
}

static void release(end *self) {
    ls_transport_destroy(self->transport);
    for (int channel = 0; channel < LS_CHANNEL_COUNT; channel++)
        ls_buffer_free(&self->received[channel]);
}

void network_close(network *net) {
    release(&net->server);
    for (uint32_t i = 0; i < net->client_count; i++)
        release(&net->clients[i]);
    free(net);
}

end *add_client(network *net, ls_transport_limits limits, ls_impairment impairment) {
    end *client = &net->clients[net->client_count++];
    ls_error error;
    ls_endpoint server;
    assert_true(ls_endpoint_parse(net->dialled, net->port, &server));
    client->transport = ls_udp_connect(server, limits, impairment, &error);
    assert_ok(client->transport, error);
    return client;
}

end *connect_client(network *net) {
    uint32_t before = net->server.connects;
    end *client = add_client(net, (ls_transport_limits){0}, (ls_impairment){0});
    SERVICE_UNTIL(net, client->connects && net->server.connects > before);
    return client;
}

static uint32_t drain(end *self) {
    uint32_t count = 0;
    ls_transport_event event;
    for (; self->transport && !self->stalled && ls_transport_next(self->transport, &event);
         count++) {
        self->user = event.user;
        if (event.kind == LS_PEER_CONNECTED) {
            self->connects++;
            self->peer = event.peer;
        } else if (event.kind == LS_PEER_CLOSED) {
            self->closes++;
            self->reason = event.reason;
        } else {
            self->messages[event.channel]++;
            ls_write_bytes(&self->received[event.channel], event.message.data, event.message.size);
        }
    }
    return count;
}

void service(network *net) {
    uint32_t events = drain(&net->server);
    for (uint32_t i = 0; i < net->client_count; i++)
        events += drain(&net->clients[i]);
    if (!events)
        ls_sleep_ns(LS_NS_PER_MS / 2);
}

ENetAddress loopback(uint16_t port) {
    return (ENetAddress){.host = ENET_HOST_TO_NET_32(INADDR_LOOPBACK), .port = port};
}

ENetSocket open_socket(ENetAddress *address) {
    ENetSocket socket = enet_socket_create(ENET_SOCKET_TYPE_DATAGRAM);
    *address = loopback(0);
    assert_int_equal(enet_socket_bind(socket, address), 0);
    enet_socket_get_address(socket, address);
    enet_socket_set_option(socket, ENET_SOCKOPT_NONBLOCK, 1);
    return socket;
}

void send_raw(ENetSocket socket, ENetAddress to, void *bytes, size_t size) {
    ENetBuffer buffer = {.data = bytes, .dataLength = size};
    assert_int_equal(enet_socket_send(socket, &to, &buffer, 1), size);
}

ls_peer_info info_of(const end *self) {
    ls_peer_info info = {0};
    assert_true(ls_transport_info(self->transport, self->peer, &info));
    return info;
}

bool send_text(const end *self, ls_channel channel, const char *text) {
    return ls_transport_send(self->transport, self->peer, channel,
                             (ls_bytes){(const uint8_t *)text, strlen(text)});
}

bool send_zeros(const end *self, ls_channel channel, size_t size) {
    uint8_t *zeros = ls_allocate(size, 1);
    bool sent = ls_transport_send(self->transport, self->peer, channel, (ls_bytes){zeros, size});
    free(zeros);
    return sent;
}
