#include "host/results.h"
#include "support/test.h"

static bool is_taken(const char *match) {
    ls_host_options options = {0};
    options.logger = ls_logger_create(&(ls_logger_options){1, 1, .level = LS_LOG_ERROR}, NULL);
    ls_results *results = ls_results_create(&options);
    assert_true(ls_results_start(results, NULL));
    ls_buffer sent = {0}, found = {0};
    ls_write_format(&sent, "{\"room\":\"hall\",\"match\":\"%s\"}", match);
    ls_results_add(results, 1, ls_buffer_bytes(&sent), false);
    bool taken = ls_results_find_room(results, "hall", &found);
    ls_results_destroy(results);
    ls_logger_destroy(options.logger);
    ls_buffer_free(&sent);
    ls_buffer_free(&found);
    return taken;
}

// The id comes from the room's process, and goes into a file's name and the webhook's header.
TEST(a_result_must_have_the_id_of_a_match) {
    assert_true(is_taken("0123456789abcdef0123456789abcdef"));
    assert_false(is_taken("../3456789abcdef0123456789abcdef"));
    assert_false(is_taken("0123456789abcdef0123456789abcd\\r\\n"));
    assert_false(is_taken("0123456789abcdef0123456789abcdef/"));
    assert_false(is_taken(""));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_result_must_have_the_id_of_a_match)};
    return RUN_TESTS(tests);
}
