// The handshake with what follows it, and tokens. The harness holds the keys.
#include "fuzz.h"

#include "secure/join_token.h"
#include "secure/secure.h"
#include <sodium.h>

// A piece's kind is its action times two, plus the end that sends.
enum { CLIENT, SERVER };
enum {
    SHAKE,    // That end's handshake message, XORed with the payload.
    SEAL,     // The payload after a byte for the channel, sealed and delivered.
    WITHHOLD, // Likewise, but kept for later.
    REPEAT,   // What was last kept, XORed with the payload.
    LOSE,     // Eight datagrams for each unit of the first byte.
    FORGE,    // The payload after a byte for the channel, as it is.
    REFUSE,   // A refusal, with the payload as its reason.
    ACTIONS
};

typedef struct end {
    ls_secure *secure;
    ls_buffer handshake, kept;
    ls_channel kept_channel;
    bool kept_arrived;
} end;

typedef struct conversation {
    end ends[2];
    ls_buffer wire, out;
    bool failed;
} conversation;

static ls_secure_result deliver(conversation *talk, end *to, ls_channel channel, ls_bytes bytes) {
    uint8_t *copy = fuzz_copy(bytes);
    ls_error error = {0};
    ls_secure_result result =
        ls_secure_receive(to->secure, channel, (ls_bytes){copy, bytes.size}, &talk->out, &error);
    talk->failed |= !fuzz_judge(result != LS_SECURE_FAILED, &error);
    if (result == LS_SECURE_ESTABLISHED || result == LS_SECURE_FAILED)
        ls_write_bytes(&to->handshake, talk->out.data, talk->out.size);
    free(copy);
    return result;
}

// Into `wire`. False if that changed nothing.
static bool alter(conversation *talk, const ls_buffer *message, ls_bytes mask) {
    talk->wire.size = 0;
    ls_write_bytes(&talk->wire, message->data, message->size);
    for (size_t i = 0; i < mask.size; i++)
        if (i < message->size)
            talk->wire.data[i] ^= mask.data[i];
        else
            ls_write_u8(&talk->wire, mask.data[i]);
    return !fuzz_equal(&talk->wire, message);
}

static void act_sealed(conversation *talk, unsigned action, end *from, end *to, ls_bytes payload) {
    ls_channel channel = (ls_channel)(payload.data[0] % LS_CHANNEL_COUNT);
    ls_bytes rest = {payload.data + 1, payload.size - 1};
    if (action == SEAL) {
        ls_bytes sealed = ls_secure_seal(from->secure, channel, rest, &talk->wire);
        if (deliver(talk, to, channel, sealed) == LS_SECURE_MESSAGE)
            LS_ASSERT(fuzz_equal(&talk->out, &(ls_buffer){(uint8_t *)rest.data, rest.size}));
    } else if (action == WITHHOLD) {
        ls_secure_seal(from->secure, channel, rest, &from->kept);
        from->kept_channel = channel;
        from->kept_arrived = false;
    }
    for (int i = 0; action == LOSE && i < 8 * payload.data[0]; i++)
        ls_secure_seal(from->secure, LS_CHANNEL_DATAGRAM, (ls_bytes){0}, &talk->wire);
}

static void act(conversation *talk, unsigned action, end *from, end *to, ls_bytes payload) {
    if (action == SHAKE) {
        bool altered = alter(talk, &from->handshake, payload);
        ls_secure_result result =
            deliver(talk, to, LS_CHANNEL_CONTROL, ls_buffer_bytes(&talk->wire));
        // A server cannot tell an altered hello, but a client can tell an altered answer.
        LS_ASSERT(result != LS_SECURE_ESTABLISHED || !altered || to == &talk->ends[SERVER]);
    } else if (action == REPEAT) {
        bool altered = alter(talk, &from->kept, payload);
        if (deliver(talk, to, from->kept_channel, ls_buffer_bytes(&talk->wire)) ==
            LS_SECURE_MESSAGE) {
            LS_ASSERT(!altered && !from->kept_arrived);
            from->kept_arrived = true;
        }
    } else if (action == REFUSE) {
        talk->wire.size = 0;
        ls_secure_write_refusal(1, "", &talk->wire);
        ls_write_bytes(&talk->wire, payload.data, payload.size);
        deliver(talk, to, LS_CHANNEL_CONTROL, ls_buffer_bytes(&talk->wire));
    } else if (action == FORGE && payload.size) {
        LS_ASSERT(deliver(talk, to, (ls_channel)(payload.data[0] % (LS_CHANNEL_COUNT + 1)),
                          (ls_bytes){payload.data + 1, payload.size - 1}) != LS_SECURE_MESSAGE);
    } else if (payload.size && ls_secure_is_established(from->secure)) {
        act_sealed(talk, action, from, to, payload);
    }
}

static bool run_handshake(ls_bytes input) {
    ls_server_keys keys;
    ls_server_keys_generate(&keys);
    conversation talk = {0};
    const ls_key *pins[] = {NULL, &keys.public_key, &keys.resume_key};
    const ls_key *pinned = pins[input.size ? input.data[0] / (2 * ACTIONS) % 3 : 0];
    talk.ends[CLIENT].secure = ls_secure_client(1, pinned, &talk.ends[CLIENT].handshake);
    talk.ends[SERVER].secure = ls_secure_server(1, &keys);
    for (fuzz_pieces piece = {input}; fuzz_next_piece(&piece);)
        act(&talk, piece.kind / 2u % ACTIONS, &talk.ends[piece.kind % 2],
            &talk.ends[!(piece.kind % 2)], fuzz_payload(&piece));
    bool established = ls_secure_is_established(talk.ends[CLIENT].secure);
    LS_ASSERT(!established || pinned != &keys.resume_key);
    for (end *one = talk.ends; one < talk.ends + 2; one++) {
        ls_secure_destroy(one->secure);
        ls_buffer_free(&one->handshake);
        ls_buffer_free(&one->kept);
    }
    ls_buffer_free(&talk.wire);
    ls_buffer_free(&talk.out);
    return established && !talk.failed;
}

static void sow_handshakes(const fuzz_seeds *seeds) {
    static const uint8_t zeros[38] = {0}, datagram[] = {LS_CHANNEL_DATAGRAM, 'h', 'i'};
    static const uint8_t control[] = {LS_CHANNEL_CONTROL, 'h', 'i'};
    for (unsigned from = CLIENT; from <= SERVER; from++) {
        ls_buffer seed = {0};
        fuzz_write_piece(&seed, 2 * SHAKE + CLIENT, (ls_bytes){zeros, from ? sizeof zeros : 0});
        fuzz_write_piece(&seed, 2 * SHAKE + SERVER, (ls_bytes){zeros, from ? 0 : sizeof zeros});
        fuzz_write_piece(&seed, 2 * SEAL + from, (ls_bytes){control, sizeof control});
        for (unsigned action = WITHHOLD; action; action--)
            fuzz_write_piece(&seed, 2 * action + from, (ls_bytes){datagram, sizeof datagram});
        fuzz_write_piece(&seed, 2 * LOSE + from, (ls_bytes){datagram, 1});
        for (int i = 0; i < 2; i++)
            fuzz_write_piece(&seed, 2 * REPEAT + from, (ls_bytes){zeros, 4});
        fuzz_sow(seeds, &seed);
    }
}

// ---- Tokens. The pieces that are parts or text make up one, which is then signed.

enum { PART, TEXT, KEY_FILE, RESUME_TOKEN, TOKEN_KINDS };

#define BASE64 sodium_base64_VARIANT_URLSAFE_NO_PADDING
static const ls_key token_key = {{1}};

static void write_base64(ls_buffer *token, ls_bytes bytes) {
    size_t room = sodium_base64_encoded_len(bytes.size, BASE64);
    ls_write_text(token, token->size ? "." : "");
    sodium_bin2base64((char *)ls_buffer_extend(token, room), room, bytes.data, bytes.size, BASE64);
    token->size--;
}

// Appends the signature first.
static bool read_token(ls_buffer *token, ls_join_claims *claims) {
    ls_join_claims again;
    ls_error error = {0};
    ls_bytes key = ls_key_bytes(&token_key);
    ls_write_text(token, "");
    ls_join_token_read(key, NULL, (const char *)token->data, claims, NULL);
    uint8_t signature[crypto_auth_hmacsha256_BYTES];
    crypto_auth_hmacsha256(signature, token->data, token->size, token_key.bytes);
    write_base64(token, (ls_bytes){signature, sizeof signature});
    if (!fuzz_judge(ls_join_token_read(key, NULL, (const char *)token->data, claims, &error),
                    &error))
        return false;
    error = (ls_error){0};
    fuzz_judge(ls_join_token_read(key, "eu", (const char *)token->data, &again, &error), &error);
    ls_join_claims_current(claims, 1000, NULL);
    token->size = 0;
    ls_join_token_write(key, NULL, claims, token);
    LS_ASSERT(ls_join_token_read(key, NULL, (const char *)token->data, &again, NULL));
    LS_ASSERT(!strcmp(claims->room, again.room) && !strcmp(claims->player, again.player) &&
              claims->spectator == again.spectator && claims->expires_s == again.expires_s &&
              !strcmp(claims->grant.account, again.grant.account));
    return true;
}

bool fuzz_read_claims(ls_bytes json, ls_join_claims *claims) {
    ls_buffer token = {0};
    write_base64(&token, fuzz_text("{\"alg\":\"HS256\"}"));
    write_base64(&token, json);
    bool read = read_token(&token, claims);
    ls_buffer_free(&token);
    return read;
}

static bool run_token(ls_bytes input) {
    ls_buffer token = {0};
    bool accepted = true;
    for (fuzz_pieces piece = {input}; fuzz_next_piece(&piece);) {
        ls_error error = {0};
        ls_server_keys keys;
        ls_resume_claim claim;
        ls_bytes payload = fuzz_payload(&piece);
        unsigned kind = piece.kind % TOKEN_KINDS;
        if (kind == PART)
            write_base64(&token, payload);
        else if (kind == TEXT)
            ls_write_bytes(&token, payload.data, payload.size);
        else if (kind == KEY_FILE)
            accepted &= fuzz_judge(ls_server_keys_read(payload, &keys, &error), &error);
        else
            accepted &= ls_resume_token_check(&token_key, fuzz_text("match"), payload, &claim);
    }
    accepted &= !token.size || read_token(&token, &(ls_join_claims){0});
    ls_buffer_free(&token);
    return accepted;
}

static void sow_tokens(const fuzz_seeds *seeds) {
    ls_buffer text = {0}, seed = {0};
    for (unsigned spectator = 0; spectator < 2; spectator++, text.size = 0) {
        ls_join_claims claims = {"hall",    "Zo\xc3\xab",
                                 spectator, spectator * 900,
                                 2000,      {"u1", true, true, 1, 2, "{\"gun\":1}"}};
        ls_join_token_write(ls_key_bytes(&token_key), "eu", &claims, &text);
        for (const char *from = (const char *)text.data, *dot; (dot = strchr(from, '.'));
             from = dot + 1) {
            uint8_t part[256];
            size_t size;
            LS_ASSERT(!sodium_base642bin(part, sizeof part, from, (size_t)(dot - from), NULL, &size,
                                         NULL, BASE64));
            fuzz_write_piece(&seed, PART, (ls_bytes){part, size});
        }
        fuzz_sow(seeds, &seed);
    }
    uint8_t resume[LS_RESUME_TOKEN_BYTES];
    ls_resume_token_make(&token_key, fuzz_text("match"), (ls_resume_claim){1, 2}, resume);
    fuzz_write_piece(&seed, RESUME_TOKEN, (ls_bytes){resume, sizeof resume});
    ls_server_keys_write(&(ls_server_keys){.secret_key = token_key}, &text);
    fuzz_write_piece(&seed, KEY_FILE, ls_buffer_bytes(&text));
    fuzz_sow(seeds, &seed);
    ls_buffer_free(&text);
}

const fuzz_target fuzz_handshake = {"handshake", sow_handshakes, run_handshake};
const fuzz_target fuzz_token = {"token", sow_tokens, run_token};
