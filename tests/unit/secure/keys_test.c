#include "secure/keys.h"

#include "support/bytes.h"

// The first pair of RFC 7748, section 6.1.
#define SECRET "77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a"
#define PUBLIC "8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a"

static ls_bytes text_of(const char *text) {
    return (ls_bytes){(const uint8_t *)text, strlen(text)};
}

TEST(a_key_file_reads_back) {
    ls_server_keys keys, again;
    ls_buffer text = {0};
    ls_error error;
    ls_server_keys_generate(&keys);
    ls_server_keys_write(&keys, &text);
    assert_ok(ls_server_keys_read(ls_buffer_bytes(&text), &again, &error), error);
    assert_memory_equal(&keys, &again, sizeof keys);
    for (size_t size = 0; size < text.size - 1; size++)
        assert_false(ls_server_keys_read((ls_bytes){text.data, size}, &again, NULL));
    ls_buffer_free(&text);
}

TEST(the_public_key_follows_from_the_file) {
    ls_server_keys keys;
    char hex[LS_KEY_TEXT_BYTES];
    assert_true(ls_server_keys_read(text_of("noise-secret " SECRET "\r\n\r\nresume-secret " PUBLIC),
                                    &keys, NULL));
    ls_key_format(&keys.public_key, hex);
    assert_string_equal(hex, PUBLIC);
}

TEST(a_bad_key_file_is_named_by_line_and_never_quoted) {
    const char *cases[][2] = {
        {"resume-secret " SECRET, "line 1"},
        {"noise-secret " SECRET "\nresume-secret x" SECRET, "line 2 should be \"resume"},
        {"noise-secret " SECRET "\nresume-secret " SECRET "\nmore", "should be the last"},
    };
    for (size_t i = 0; i < LS_COUNT_OF(cases); i++) {
        ls_server_keys keys;
        ls_error error;
        assert_false(ls_server_keys_read(text_of(cases[i][0]), &keys, &error));
        assert_contains(error.message, cases[i][1]);
        assert_null(strstr(error.message, "77076d"));
    }
}

TEST(a_key_is_exactly_64_hex_digits) {
    ls_key key;
    assert_true(ls_key_parse(PUBLIC, &key, NULL));
    assert_int_equal(key.bytes[31], 0x6a);
    assert_false(ls_key_parse(PUBLIC "0", &key, NULL));
    assert_false(ls_key_parse(&PUBLIC[1], &key, NULL));
    assert_false(ls_key_parse("", &key, NULL));
}

TEST(a_resume_token_holds_for_one_key_match_seat_and_occupancy) {
    ls_server_keys keys;
    ls_server_keys_generate(&keys);
    uint8_t token[LS_RESUME_TOKEN_BYTES];
    ls_bytes bytes = {token, sizeof token}, match = text_of("one");
    ls_resume_claim claim = {0};
    ls_resume_token_make(&keys.resume_key, match, (ls_resume_claim){127, 70000}, token);
    assert_true(ls_resume_token_check(&keys.resume_key, match, bytes, &claim));
    assert_int_equal(claim.seat, 127);
    assert_int_equal(claim.occupancy, 70000);
    assert_false(ls_resume_token_check(&keys.secret_key, match, bytes, &claim));
    assert_false(ls_resume_token_check(&keys.resume_key, text_of("two"), bytes, &claim));
    assert_false(ls_resume_token_check(&keys.resume_key, match, (ls_bytes){token, 5}, &claim));
    for (size_t bit = 0; bit < 8 * sizeof token; bit++) {
        flip_bit(token, bit);
        assert_false(ls_resume_token_check(&keys.resume_key, match, bytes, &claim));
        flip_bit(token, bit);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_key_file_reads_back),
        cmocka_unit_test(the_public_key_follows_from_the_file),
        cmocka_unit_test(a_bad_key_file_is_named_by_line_and_never_quoted),
        cmocka_unit_test(a_key_is_exactly_64_hex_digits),
        cmocka_unit_test(a_resume_token_holds_for_one_key_match_seat_and_occupancy),
    };
    return RUN_TESTS(tests);
}
