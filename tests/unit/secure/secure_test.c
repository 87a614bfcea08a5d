#include "secure/secure.h"

#include "base/memory.h"
#include "secure/noise.h"
#include "support/test.h"

#include <sodium.h>

#define VERSION 3

typedef struct pair {
    ls_server_keys keys;
    ls_secure *client, *server;
    ls_buffer hello, answer, sealed, plain;
    ls_error error;
} pair;

static pair *begin(uint16_t client_version, const ls_key *pinned) {
    pair *p = LS_NEW(pair);
    ls_server_keys_generate(&p->keys);
    p->client = ls_secure_client(client_version, pinned, &p->hello);
    p->server = ls_secure_server(VERSION, &p->keys);
    return p;
}

static ls_secure_result give_hello(pair *p) {
    return ls_secure_receive(p->server, LS_CHANNEL_CONTROL, ls_buffer_bytes(&p->hello), &p->answer,
                             &p->error);
}

static ls_secure_result give_answer(pair *p) {
    return ls_secure_receive(p->client, LS_CHANNEL_CONTROL, ls_buffer_bytes(&p->answer), &p->plain,
                             &p->error);
}

static pair *established(void) {
    pair *p = begin(VERSION, NULL);
    assert_int_equal(give_hello(p), LS_SECURE_ESTABLISHED);
    assert_int_equal(give_answer(p), LS_SECURE_ESTABLISHED);
    assert_int_equal(p->plain.size, 0);
    return p;
}

static void finish(pair *p) {
    ls_secure_destroy(p->client);
    ls_secure_destroy(p->server);
    ls_buffer_free(&p->hello);
    ls_buffer_free(&p->answer);
    ls_buffer_free(&p->sealed);
    ls_buffer_free(&p->plain);
    free(p);
}

static const char secret[] = "attack at dawn";

static ls_bytes client_seals(pair *p, ls_channel channel) {
    return ls_secure_seal(p->client, channel, (ls_bytes){(const uint8_t *)secret, sizeof secret},
                          &p->sealed);
}

static ls_secure_result server_opens(pair *p, ls_channel channel, ls_bytes message) {
    return ls_secure_receive(p->server, channel, message, &p->plain, &p->error);
}

TEST(messages_are_hidden_and_cost_the_stated_overhead) {
    pair *p = established();
    const size_t overheads[] = {LS_SECURE_RELIABLE_OVERHEAD, LS_SECURE_DATAGRAM_OVERHEAD};
    for (ls_channel channel = 0; channel < LS_CHANNEL_COUNT; channel++) {
        ls_bytes sealed = client_seals(p, channel);
        assert_int_equal(sealed.size, sizeof secret + overheads[channel]);
        for (size_t at = 0; at + 6 <= sealed.size; at++)
            assert_memory_not_equal(sealed.data + at, "attack", 6);
        assert_int_equal(server_opens(p, channel, sealed), LS_SECURE_MESSAGE);
        assert_string_equal((const char *)p->plain.data, secret);
    }
    finish(p);
}

TEST(an_earlier_version_is_served) {
    for (uint16_t version = 0; version < VERSION; version++) {
        pair *p = begin(version, NULL);
        assert_int_equal(give_hello(p), version ? LS_SECURE_ESTABLISHED : LS_SECURE_FAILED);
        assert_int_equal(give_answer(p), version ? LS_SECURE_ESTABLISHED : LS_SECURE_FAILED);
        finish(p);
    }
}

TEST(a_later_version_is_refused_with_both_numbers) {
    pair *p = begin(VERSION + 1, NULL);
    assert_int_equal(give_hello(p), LS_SECURE_FAILED);
    assert_int_equal(give_answer(p), LS_SECURE_FAILED);
    assert_int_equal(p->error.status, LS_ERROR_VERSION);
    assert_contains(p->error.message, "version 3 and the client 4; update the server");
    finish(p);
}

TEST(a_refusal_reaches_the_client_as_plain_text) {
    pair *p = begin(VERSION, NULL);
    ls_secure_write_refusal(VERSION + 1, "too busy\033[2J", &p->answer);
    assert_int_equal(give_answer(p), LS_SECURE_FAILED);
    assert_int_equal(p->error.status, LS_ERROR_REFUSED);
    assert_string_equal(p->error.message, "refused: too busy?[2J");
    finish(p);
}

TEST(only_the_pinned_key_is_accepted) {
    ls_server_keys known;
    ls_server_keys_generate(&known);
    for (int genuine = 0; genuine < 2; genuine++) {
        pair *p = begin(VERSION, &known.public_key);
        if (genuine) {
            p->keys = known;
            ls_secure_destroy(p->server);
            p->server = ls_secure_server(VERSION, &p->keys);
        }
        assert_int_equal(give_hello(p), LS_SECURE_ESTABLISHED);
        assert_int_equal(give_answer(p), genuine ? LS_SECURE_ESTABLISHED : LS_SECURE_FAILED);
        assert_int_equal(ls_secure_is_established(p->client), genuine);
        if (!genuine)
            assert_contains(p->error.message, "not the pinned key");
        finish(p);
    }
}

TEST(showing_the_pinned_key_without_its_secret_fails) {
    ls_server_keys known;
    ls_server_keys_generate(&known);
    pair *p = begin(VERSION, &known.public_key);
    p->keys.public_key = known.public_key;
    ls_secure_destroy(p->server);
    p->server = ls_secure_server(VERSION, &p->keys);
    assert_int_equal(give_hello(p), LS_SECURE_ESTABLISHED);
    assert_int_equal(give_answer(p), LS_SECURE_FAILED);
    finish(p);
}

TEST(no_changed_or_cut_handshake_succeeds) {
    const size_t hello_bytes = 38, answer_bytes = 97;
    for (size_t at = 0; at < 2 * (hello_bytes + answer_bytes); at++) {
        pair *p = begin(VERSION, NULL);
        size_t offset = at / 2;
        bool in_hello = offset < hello_bytes;
        if (!in_hello) {
            give_hello(p);
            offset -= hello_bytes;
        }
        ls_buffer *message = in_hello ? &p->hello : &p->answer;
        if (at % 2)
            message->size = offset;
        else
            message->data[offset] ^= (uint8_t)(1 << offset % 8);
        if (in_hello)
            give_hello(p);
        assert_int_equal(give_answer(p), LS_SECURE_FAILED);
        finish(p);
    }
}

TEST(a_key_of_low_order_is_refused) {
    pair *p = begin(VERSION, NULL);
    memset(p->hello.data + 6, 0, LS_KEY_BYTES);
    assert_int_equal(give_hello(p), LS_SECURE_FAILED);
    assert_contains(p->error.message, "key is not valid");
    finish(p);
}

TEST(a_changed_or_cut_message_ends_the_connection) {
    for (ls_channel channel = 0; channel < LS_CHANNEL_COUNT; channel++)
        for (size_t at = 0; at < 2 * (sizeof secret + LS_SECURE_RELIABLE_OVERHEAD); at++) {
            pair *p = established();
            ls_bytes sealed = client_seals(p, channel);
            if (at % 2)
                sealed.size = at / 2;
            else
                p->sealed.data[at / 2] ^= 1;
            assert_int_equal(server_opens(p, channel, sealed), LS_SECURE_FAILED);
            assert_int_equal(p->plain.size, 0);
            assert_int_equal(server_opens(p, channel, client_seals(p, channel)), LS_SECURE_FAILED);
            finish(p);
        }
}

TEST(a_reliable_message_is_not_replayed_skipped_reflected_or_moved) {
    for (int way = 0; way < 4; way++) {
        pair *p = established();
        ls_bytes sealed = client_seals(p, way == 3 ? LS_CHANNEL_DATAGRAM : LS_CHANNEL_CONTROL);
        if (way == 0)
            assert_int_equal(server_opens(p, LS_CHANNEL_CONTROL, sealed), LS_SECURE_MESSAGE);
        if (way == 1)
            sealed = client_seals(p, LS_CHANNEL_CONTROL);
        if (way == 3)
            sealed = (ls_bytes){sealed.data + 3, sealed.size - 3};
        assert_int_equal(ls_secure_receive(way == 2 ? p->client : p->server, LS_CHANNEL_CONTROL,
                                           sealed, &p->plain, NULL),
                         LS_SECURE_FAILED);
        finish(p);
    }
}

TEST(a_datagram_ahead_of_the_handshake_is_ignored) {
    pair *p = begin(VERSION, NULL);
    assert_int_equal(server_opens(p, LS_CHANNEL_DATAGRAM, ls_buffer_bytes(&p->hello)),
                     LS_SECURE_IGNORED);
    assert_int_equal(give_hello(p), LS_SECURE_ESTABLISHED);
    finish(p);
}

TEST(each_datagram_within_the_window_is_taken_exactly_once) {
    enum { COUNT = 30000, SIZE = sizeof secret + LS_SECURE_DATAGRAM_OVERHEAD };
    pair *p = established();
    uint8_t(*sealed)[SIZE] = ls_allocate(COUNT, SIZE);
    bool *taken = ls_allocate(COUNT, sizeof *taken);
    for (uint32_t i = 0; i < COUNT; i++)
        memcpy(sealed[i], client_seals(p, LS_CHANNEL_DATAGRAM).data, SIZE);
    uint64_t seed = 1;
    uint32_t newest = 0, late = 0, stale = 0;
    for (uint32_t front = 0; front < COUNT; front += draw(&seed, 4000) ? draw(&seed, 2) : 2500) {
        uint32_t i = front - ls_min_u32(front, draw(&seed, 2) * draw(&seed, 1200));
        bool too_old = i + LS_SECURE_REPLAY_WINDOW <= newest;
        bool fresh = !taken[i] && !too_old;
        assert_int_equal(server_opens(p, LS_CHANNEL_DATAGRAM, (ls_bytes){sealed[i], SIZE}),
                         fresh ? LS_SECURE_MESSAGE : LS_SECURE_IGNORED);
        late += fresh && i < newest;
        stale += !taken[i] && too_old;
        taken[i] |= fresh;
        newest = ls_max_u32(newest, i);
    }
    assert_true(late > 1000 && stale > 100);
    free(sealed);
    free(taken);
    finish(p);
}

TEST(every_length_is_sealed_as_by_libsodiums_own_construction) {
    enum { MOST = 1600 };
    static uint8_t plain[MOST], ours[MOST + LS_NOISE_TAG_BYTES], theirs[sizeof ours], opened[MOST];
    assert_true(sodium_init() >= 0);
    uint64_t seed = 5;
    for (size_t size = 0; size <= MOST; size++) {
        ls_key key;
        for (size_t i = 0; i < sizeof key.bytes; i++)
            key.bytes[i] = (uint8_t)draw(&seed, 256);
        for (size_t i = 0; i < size; i++)
            plain[i] = (uint8_t)draw(&seed, 256);
        uint64_t nonce = seed;
        uint8_t padded[12] = {0};
        ls_store_le(padded + 4, nonce, 8);
        crypto_aead_chacha20poly1305_ietf_encrypt(theirs, NULL, plain, size, NULL, 0, NULL, padded,
                                                  key.bytes);
        ls_noise_encrypt(&key, nonce, (ls_bytes){0}, (ls_bytes){plain, size}, ours);
        ls_bytes sealed = {theirs, size + LS_NOISE_TAG_BYTES};
        assert_memory_equal(ours, theirs, sealed.size);
        assert_true(ls_noise_decrypt(&key, nonce, (ls_bytes){0}, sealed, opened));
        assert_memory_equal(opened, plain, size);
        assert_false(ls_noise_decrypt(&key, nonce + 1, (ls_bytes){0}, sealed, opened));
        theirs[draw(&seed, (uint32_t)sealed.size)] ^= (uint8_t)(1 << draw(&seed, 8));
        assert_false(ls_noise_decrypt(&key, nonce, (ls_bytes){0}, sealed, opened));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(messages_are_hidden_and_cost_the_stated_overhead),
        cmocka_unit_test(an_earlier_version_is_served),
        cmocka_unit_test(a_later_version_is_refused_with_both_numbers),
        cmocka_unit_test(a_refusal_reaches_the_client_as_plain_text),
        cmocka_unit_test(only_the_pinned_key_is_accepted),
        cmocka_unit_test(showing_the_pinned_key_without_its_secret_fails),
        cmocka_unit_test(no_changed_or_cut_handshake_succeeds),
        cmocka_unit_test(a_key_of_low_order_is_refused),
        cmocka_unit_test(a_changed_or_cut_message_ends_the_connection),
        cmocka_unit_test(a_reliable_message_is_not_replayed_skipped_reflected_or_moved),
        cmocka_unit_test(a_datagram_ahead_of_the_handshake_is_ignored),
        cmocka_unit_test(each_datagram_within_the_window_is_taken_exactly_once),
        cmocka_unit_test(every_length_is_sealed_as_by_libsodiums_own_construction),
    };
    return RUN_TESTS(tests);
}
