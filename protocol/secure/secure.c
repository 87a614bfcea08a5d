#include "secure/secure.h"

#include "base/memory.h"
#include "base/reader.h"
#include "base/versions.h"
#include "secure/noise.h"

#include <stdio.h>

#define MAGIC_BYTES 4
#define PROLOGUE_BYTES (MAGIC_BYTES + 2)
#define COUNTER_BYTES (LS_SECURE_DATAGRAM_OVERHEAD - LS_NOISE_TAG_BYTES)
#define COUNTER_SPAN (UINT64_C(1) << (8 * COUNTER_BYTES))
#define CHANNEL_SHIFT 56
#define MAX_REASON_BYTES 300

static const uint8_t magic[MAGIC_BYTES] = {'L', 'K', 'S', 'T'};

enum { ANSWER_ACCEPTED, ANSWER_REFUSED };

typedef enum phase { AWAITING_HELLO, AWAITING_ANSWER, ESTABLISHED, FAILED } phase;

typedef struct direction {
    ls_key key;
    uint64_t next[LS_CHANNEL_COUNT]; // One past the highest counter used.
} direction;

struct ls_secure {
    phase phase;
    uint16_t version;
    bool pinned;
    const ls_server_keys *keys;
    ls_key server_key, ephemeral_secret;
    ls_noise_state noise;
    direction sending, receiving;
    uint64_t seen[LS_SECURE_REPLAY_WINDOW / 64]; // A ring of bits, by datagram counter.
};

// NX's first message is "e". Its empty payload is hashed too.
static void mix_hello(ls_secure *secure, const uint8_t *hello) {
    ls_noise_start(&secure->noise, (ls_bytes){hello, PROLOGUE_BYTES});
    ls_noise_mix_hash(&secure->noise, (ls_bytes){hello + PROLOGUE_BYTES, LS_KEY_BYTES});
    ls_noise_mix_hash(&secure->noise, (ls_bytes){0});
}

ls_secure *ls_secure_client(uint16_t version, const ls_key *pinned, ls_buffer *hello) {
    ls_secure *secure = LS_NEW(ls_secure);
    *secure = (ls_secure){.phase = AWAITING_ANSWER, .version = version, .pinned = pinned != NULL};
    if (pinned)
        secure->server_key = *pinned;
    ls_key ephemeral;
    ls_key_pair_generate(&secure->ephemeral_secret, &ephemeral);
    size_t start = hello->size;
    ls_write_bytes(hello, magic, MAGIC_BYTES);
    ls_write_u16(hello, version);
    ls_write_bytes(hello, ephemeral.bytes, LS_KEY_BYTES);
    mix_hello(secure, hello->data + start);
    return secure;
}

ls_secure *ls_secure_server(uint16_t version, const ls_server_keys *keys) {
    ls_secure *secure = LS_NEW(ls_secure);
    *secure = (ls_secure){
        .phase = AWAITING_HELLO, .version = version, .keys = keys, .server_key = keys->public_key};
    return secure;
}

void ls_secure_destroy(ls_secure *secure) {
    if (secure)
        ls_secure_wipe(secure, sizeof *secure);
    ls_free(secure);
}

bool ls_secure_is_established(const ls_secure *secure) { return secure->phase == ESTABLISHED; }

const ls_key *ls_secure_server_key(const ls_secure *secure) { return &secure->server_key; }

void ls_secure_write_refusal(uint16_t version, const char *reason, ls_buffer *answer) {
    ls_write_u8(answer, ANSWER_REFUSED);
    ls_write_u16(answer, version);
    ls_write_bytes(answer, reason, strlen(reason));
}

static bool refuse(const ls_secure *secure, ls_status status, const char *reason, ls_buffer *answer,
                   ls_error *error) {
    answer->size = 0;
    ls_secure_write_refusal(secure->version, reason, answer);
    return LS_FAIL(error, status, "%s", reason);
}

// NX's second message is "e, ee, s, es".
static bool write_answer(ls_secure *secure, const ls_key *client_key, ls_buffer *answer) {
    ls_key ephemeral;
    ls_key_pair_generate(&secure->ephemeral_secret, &ephemeral);
    ls_write_u8(answer, ANSWER_ACCEPTED);
    ls_write_bytes(answer, ephemeral.bytes, LS_KEY_BYTES);
    ls_noise_mix_hash(&secure->noise, ls_key_bytes(&ephemeral));
    if (!ls_noise_mix_exchange(&secure->noise, &secure->ephemeral_secret, client_key))
        return false;
    ls_noise_encrypt_and_hash(&secure->noise, ls_key_bytes(&secure->server_key), answer);
    if (!ls_noise_mix_exchange(&secure->noise, &secure->keys->secret_key, client_key))
        return false;
    ls_noise_encrypt_and_hash(&secure->noise, (ls_bytes){0}, answer);
    return true;
}

static bool take_hello(ls_secure *secure, ls_bytes hello, ls_buffer *answer, ls_error *error) {
    if (hello.size < PROLOGUE_BYTES || memcmp(hello.data, magic, MAGIC_BYTES) != 0)
        return refuse(secure, LS_ERROR_INVALID, "the first message is not a Lockstep handshake",
                      answer, error);
    unsigned version = (unsigned)ls_load_le(hello.data + MAGIC_BYTES, 2);
    if (!ls_version_is_known(version, secure->version)) {
        char reason[MAX_REASON_BYTES];
        (void)snprintf(reason, sizeof reason,
                       "the server speaks protocol version %u and the client %u; update the %s",
                       secure->version, version, version ? "server" : "client");
        return refuse(secure, LS_ERROR_VERSION, reason, answer, error);
    }
    secure->version = (uint16_t)version;
    if (hello.size != PROLOGUE_BYTES + LS_KEY_BYTES)
        return refuse(secure, LS_ERROR_INVALID, "the handshake has the wrong length", answer,
                      error);
    ls_key client_key;
    memcpy(client_key.bytes, hello.data + PROLOGUE_BYTES, LS_KEY_BYTES);
    mix_hello(secure, hello.data);
    if (!write_answer(secure, &client_key, answer))
        return refuse(secure, LS_ERROR_INVALID, "the handshake's key is not valid", answer, error);
    ls_noise_split(&secure->noise, &secure->receiving.key, &secure->sending.key);
    return true;
}

static bool read_answer(ls_secure *secure, ls_reader *reader, ls_key *server_key) {
    const size_t sealed_key_bytes = LS_KEY_BYTES + LS_NOISE_TAG_BYTES;
    const uint8_t *ephemeral_bytes = ls_read_bytes(reader, LS_KEY_BYTES);
    ls_bytes sealed_key = {ls_read_bytes(reader, sealed_key_bytes), sealed_key_bytes};
    ls_bytes payload = {ls_read_bytes(reader, LS_NOISE_TAG_BYTES), LS_NOISE_TAG_BYTES};
    if (!ephemeral_bytes || !ls_reader_finished(reader))
        return false;
    ls_key ephemeral;
    uint8_t nothing[1];
    memcpy(ephemeral.bytes, ephemeral_bytes, LS_KEY_BYTES);
    ls_noise_mix_hash(&secure->noise, ls_key_bytes(&ephemeral));
    return ls_noise_mix_exchange(&secure->noise, &secure->ephemeral_secret, &ephemeral) &&
           ls_noise_decrypt_and_hash(&secure->noise, sealed_key, server_key->bytes) &&
           ls_noise_mix_exchange(&secure->noise, &secure->ephemeral_secret, server_key) &&
           ls_noise_decrypt_and_hash(&secure->noise, payload, nothing);
}

static bool take_refusal(const ls_secure *secure, ls_reader *reader, ls_error *error) {
    bool understood = ls_version_is_known(secure->version, ls_read_u16(reader));
    ls_status status = understood ? LS_ERROR_REFUSED : LS_ERROR_VERSION;
    int size = (int)ls_min_size(ls_reader_left(reader), MAX_REASON_BYTES);
    return LS_FAIL(error, status, "refused: %.*s", size,
                   (const char *)reader->data + reader->offset);
}

static bool take_answer(ls_secure *secure, ls_bytes answer, ls_error *error) {
    ls_reader reader = ls_reader_of(answer.data, answer.size);
    uint8_t kind = ls_read_u8(&reader);
    if (kind == ANSWER_REFUSED && ls_reader_left(&reader) >= 2)
        return take_refusal(secure, &reader, error);
    ls_key server_key;
    if (kind != ANSWER_ACCEPTED || !read_answer(secure, &reader, &server_key))
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "the handshake's answer is not valid; is this a Lockstep server?");
    if (secure->pinned && memcmp(server_key.bytes, secure->server_key.bytes, LS_KEY_BYTES) != 0) {
        char text[LS_KEY_TEXT_BYTES];
        ls_key_format(&server_key, text);
        return LS_FAIL(error, LS_ERROR_REFUSED,
                       "the server's key is %s, which is not the pinned key: either the server has "
                       "a new key file or someone is intercepting the connection",
                       text);
    }
    secure->server_key = server_key;
    ls_noise_split(&secure->noise, &secure->sending.key, &secure->receiving.key);
    return true;
}

static uint64_t nonce_of(ls_channel channel, uint64_t counter) {
    return (uint64_t)channel << CHANNEL_SHIFT | counter;
}

ls_bytes ls_secure_seal(ls_secure *secure, ls_channel channel, ls_bytes plaintext, ls_buffer *out) {
    LS_ASSERT(secure->phase == ESTABLISHED && channel < LS_CHANNEL_COUNT);
    uint64_t counter = secure->sending.next[channel]++;
    LS_ASSERT(counter >> CHANNEL_SHIFT == 0);
    out->size = 0;
    if (!ls_channel_is_reliable(channel))
        ls_store_le(ls_buffer_extend(out, COUNTER_BYTES), counter, COUNTER_BYTES);
    ls_noise_encrypt(&secure->sending.key, nonce_of(channel, counter), (ls_bytes){0}, plaintext,
                     ls_buffer_extend(out, plaintext.size + LS_NOISE_TAG_BYTES));
    return ls_buffer_bytes(out);
}

static ls_secure_result open_at(const ls_secure *secure, ls_channel channel, uint64_t counter,
                                ls_bytes sealed, ls_buffer *out, ls_error *error) {
    if (sealed.size >= LS_NOISE_TAG_BYTES &&
        ls_noise_decrypt(&secure->receiving.key, nonce_of(channel, counter), (ls_bytes){0}, sealed,
                         ls_buffer_extend(out, sealed.size - LS_NOISE_TAG_BYTES)))
        return LS_SECURE_MESSAGE;
    out->size = 0;
    ls_error_set(error, LS_ERROR_INVALID,
                 "a message on channel %d is damaged, forged, replayed or not encrypted", channel);
    return LS_SECURE_FAILED;
}

// The counter with these low bits that is nearest to `expected`.
static uint64_t widen_counter(uint64_t low_bits, uint64_t expected) {
    uint64_t ahead = (low_bits - expected) & (COUNTER_SPAN - 1);
    bool behind = ahead >= COUNTER_SPAN / 2 && expected + ahead >= COUNTER_SPAN;
    return expected + ahead - (behind ? COUNTER_SPAN : 0);
}

static uint64_t *seen_word(ls_secure *secure, uint64_t counter) {
    return &secure->seen[counter % LS_SECURE_REPLAY_WINDOW / 64];
}

static uint64_t seen_bit(uint64_t counter) { return UINT64_C(1) << counter % 64; }

static ls_secure_result open_datagram(ls_secure *secure, ls_bytes message, ls_buffer *out,
                                      ls_error *error) {
    ls_reader reader = ls_reader_of(message.data, message.size);
    uint64_t *next = &secure->receiving.next[LS_CHANNEL_DATAGRAM];
    uint64_t counter = widen_counter(ls_read_le(&reader, COUNTER_BYTES), *next);
    if (!reader.failed && counter < *next &&
        (*next - counter > LS_SECURE_REPLAY_WINDOW ||
         (*seen_word(secure, counter) & seen_bit(counter))))
        return LS_SECURE_IGNORED;
    ls_bytes sealed = {reader.data + reader.offset, ls_reader_left(&reader)};
    if (open_at(secure, LS_CHANNEL_DATAGRAM, counter, sealed, out, error) != LS_SECURE_MESSAGE)
        return LS_SECURE_FAILED;
    // Only an authentic datagram moves the window.
    uint64_t skipped_end = ls_min_u64(counter, *next + LS_SECURE_REPLAY_WINDOW);
    for (uint64_t skipped = *next; skipped < skipped_end; skipped++)
        *seen_word(secure, skipped) &= ~seen_bit(skipped);
    *seen_word(secure, counter) |= seen_bit(counter);
    *next = ls_max_u64(*next, counter + 1);
    return LS_SECURE_MESSAGE;
}

static ls_secure_result take(ls_secure *secure, ls_channel channel, ls_bytes message,
                             ls_buffer *out, ls_error *error) {
    if (secure->phase == FAILED || channel >= LS_CHANNEL_COUNT) {
        ls_error_set(error, LS_ERROR_INVALID, "channel %d is not open", channel);
        return LS_SECURE_FAILED;
    }
    if (!ls_channel_is_reliable(channel))
        return secure->phase == ESTABLISHED ? open_datagram(secure, message, out, error)
                                            : LS_SECURE_IGNORED;
    if (secure->phase == ESTABLISHED)
        return open_at(secure, channel, secure->receiving.next[channel]++, message, out, error);
    bool agreed = secure->phase == AWAITING_HELLO ? take_hello(secure, message, out, error)
                                                  : take_answer(secure, message, error);
    ls_secure_wipe(&secure->ephemeral_secret, sizeof secure->ephemeral_secret);
    return agreed ? LS_SECURE_ESTABLISHED : LS_SECURE_FAILED;
}

ls_secure_result ls_secure_receive(ls_secure *secure, ls_channel channel, ls_bytes message,
                                   ls_buffer *out, ls_error *error) {
    out->size = 0;
    ls_secure_result result = take(secure, channel, message, out, error);
    if (result == LS_SECURE_ESTABLISHED)
        secure->phase = ESTABLISHED;
    if (result == LS_SECURE_FAILED)
        secure->phase = FAILED;
    return result;
}
