// The inside of an ls_client: a session, and the link that it talks through.
#ifndef LS_CONNECTION_INTERNAL_H
#define LS_CONNECTION_INTERNAL_H

#include "os/clock.h"
#include "schema/frame.h"
#include "secure/secure.h"
#include "session/interpolation.h"
#include "session/predictor.h"
#include "transport/udp.h"
#include <lockstep/client.h>

// All that a simulating client needs of the engine, whose functions only simulator.c names.
struct ls_simulator {
    struct ls_simulation *(*create)(const ls_client_options *options, ls_error *error);
    const ls_frame *(*frame)(struct ls_world *world);
    // A component, as packed bytes. `packed` may be NULL.
    bool (*read)(struct ls_world *world, ls_entity entity, const ls_layout *layout, uint8_t *packed,
                 ls_buffer *scratch);
    bool (*is_enabled)(struct ls_world *world, ls_entity entity, const ls_layout *layout);
    uint64_t (*sample)(const struct ls_world *world, const ls_entity *group, uint64_t set,
                       const ls_sampling *what, ls_scalars *scalars);
};

// Only predictor_factory.c names the predictor, and through it the engine. `now_ns` may be NULL.
struct ls_predictor_factory {
    ls_predictor *(*create)(const ls_client_options *options, uint64_t (*now_ns)(void),
                            ls_error *error);
};

typedef struct ls_address {
    char host[256]; // With its brackets, if it is an IPv6 address.
    uint16_t port;
    char room[LS_MAX_ROOM_NAME_BYTES + 1];
} ls_address;

bool ls_address_parse(const char *text, ls_address *address, ls_error *error);

// The release of the engine library that the program has loaded, against ours.
typedef struct ls_engine_check {
    bool done, differs;
} ls_engine_check;

// What carries a client's messages, and tells it the time: the network, or local play's queues.
typedef struct ls_link {
    // The session's callbacks. Each is given the client.
    void (*dial)(void *client);
    void (*hang_up)(void *client);
    void (*send)(void *client, ls_channel channel, ls_bytes bytes);
    // Passes all that has arrived to the session.
    void (*receive)(ls_client *client);
    // The rest is for local play, and is all zeros for the network.
    struct ls_local_link *local;
    uint64_t (*now_ns)(const ls_client *client);
    uint64_t (*due_ns)(const ls_client *client); // When `receive` next has work.
    void (*release)(ls_client *client);
    bool direct;  // Nothing is delayed or lost.
    bool stepped; // The time is virtual, so nothing may depend on a real clock.
} ls_link;

struct ls_client {
    ls_client_options options; // Its strings are not kept.
    ls_link link;
    ls_address address;
    ls_session *session;
    uint64_t update_due_ns, polled_ns;
    bool polling; // A callback may be running.
    bool stalled; // This poll comes long after the last.

    ls_endpoints endpoints; // The host's addresses.
    uint32_t endpoint;      // The one to dial, which is the last that answered if any has.
    uint32_t tries;         // Since one last answered.
    uint64_t next_try_ns;   // When to move on to the next, or UINT64_MAX.
    ls_lookup *lookup;      // A fresh lookup of the host's name, while one is under way.

    ls_transport *transport; // NULL between links.
    ls_peer peer;
    ls_secure *secure;
    ls_error dial_failure; // Until the session has been told.
    uint32_t dials;
    // The pinned server key: the caller's, or else the first that the server showed. A resume token
    // must not go to any other server.
    bool pinned;
    ls_key server_key;
    char server_key_text[LS_KEY_TEXT_BYTES];
    char resume_text[2 * LS_MAX_RESUME_BYTES + 1];
    uint64_t earlier_bytes_received, earlier_bytes_sent; // Over links that have gone.
    bool unflushed;
    ls_buffer plaintext, ciphertext;

    ls_interpolator *interpolator; // NULL until it is first needed.
    ls_entity *entities;
    uint32_t entity_count, entity_capacity;
    bool entities_current;
    ls_engine_check engine_check;
    ls_buffer packed, native, notice, chosen;
    ls_seat *seats; // LS_MAX_PLAYERS of them, to keep the names that were handed out.
    // By type id, the caller's descriptor that was last found to agree with it.
    const ls_type **matched;
};

// True unless the argument is NULL.
#define LS_GIVEN(argument, error)                                                                  \
    ((argument) || LS_FAIL(error, LS_ERROR_INVALID, "`" #argument "` is NULL"))

static inline uint64_t ls_client_now(const ls_client *client) {
    return client->link.local ? client->link.now_ns(client) : ls_now_ns();
}

// ---- library.c and status.c

// The world, for the caller to read with the engine library, or NULL if that is of another release.
struct ls_world *ls_share_world(ls_engine_check *check, struct ls_world *world);
ls_client_state ls_client_state_in(ls_phase phase);

// ---- client.c

// A failure releases the link too.
ls_client *ls_client_open(const ls_client_options *options, const ls_link *link, ls_error *error);

// ---- link.c: the network's ls_link, over an encrypted ENet connection that each dial makes anew.

void ls_link_dial(void *self);
void ls_link_hang_up(void *self);
void ls_link_send(void *self, ls_channel channel, ls_bytes bytes);
void ls_link_receive(ls_client *client);

// ---- fields.c

// NULL before the join, and for a type that is not the game's.
const ls_layout *ls_client_layout(const ls_client *client, const ls_type *type, ls_error *error);
// NULL too for a type of another role.
const ls_layout *ls_client_layout_as(const ls_client *client, const ls_type *type, ls_role role,
                                     ls_error *error);

// ---- reading.c and inputs.c

// A component's newest value. `layout` and `packed` may be NULL.
bool ls_client_read_packed(ls_client *client, ls_entity entity, const ls_layout *layout,
                           uint8_t *packed);
// ls_blend for a group of entities, at the moment to draw.
uint64_t ls_client_blend(ls_client *client, const ls_entity *group, uint64_t set,
                         const ls_blending *what);
// What ls_client_write_json puts between its braces.
void ls_client_write_members(ls_client *client, ls_buffer *out);
// The defaults for NULL. The bytes last until the client next reads or packs a value.
const uint8_t *ls_client_pack(ls_client *client, const ls_layout *layout, const void *native);

// At least `size` bytes, aligned for any type, which last until the buffer's next use.
static inline uint8_t *ls_reuse(ls_buffer *buffer, size_t size) {
    buffer->size = 0;
    return ls_buffer_extend(buffer, size);
}

#endif
