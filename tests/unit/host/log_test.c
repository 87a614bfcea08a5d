#include "base/buffer.h"
#include "log/log.h"
#include "support/test.h"
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static ls_logger *open_logger(bool json, FILE **output) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    *output = fdopen(ends[0], "r");
    return ls_logger_create(&(ls_logger_options){ends[1], ends[1], json, json, LS_LOG_INFO}, NULL);
}

static void expect_line(FILE *output, const char *part) {
    char line[512];
    assert_non_null(fgets(line, sizeof line, output));
    assert_contains(line, part);
}

TEST(a_name_cannot_forge_a_line_or_steer_a_terminal) {
    const char *name = "a\n\x1b[2J\xc2\x9b";
    for (int json = 0; json < 2; json++) {
        FILE *output;
        ls_logger *logger = open_logger(json, &output);
        ls_log_event(logger, "joined", json_pack("{so}", "name", ls_text_json(name)), "<%s>", name);
        expect_line(output, json ? "{\"event\":\"joined\",\"name\":\"a\\n\\u001B[2J\\u009B\"}\n"
                                 : "<a??[2J?");
        ls_log(logger, LS_LOG_DEBUG, "left out");
        ls_log(logger, LS_LOG_WARNING, "<%s>", name);
        expect_line(output,
                    json ? "\"level\":\"warning\",\"message\":\"<a??[2J?" : "warning: <a??[");
        ls_logger_destroy(logger);
        fclose(output);
    }
}

TEST(an_unread_pipe_blocks_no_writer_and_the_loss_is_told) {
    enum { LINE_BYTES = 2000, LINES = 3 * LS_LOG_QUEUE_BYTES / LINE_BYTES };
    FILE *output;
    ls_logger *logger = open_logger(false, &output);
    for (int i = 0; i < LINES; i++)
        ls_log_event(logger, "noise", NULL, "%*d", LINE_BYTES - 1, i);
    // The first line that fits after a loss is preceded by the count. There are two losses if the
    // logger's thread first runs when the queue is already full.
    char line[LINE_BYTES + 2];
    long kept = 0, dropped = 0;
    while (kept + dropped < LINES && fgets(line, sizeof line, output)) {
        if (strstr(line, "dropped")) {
            dropped += strtol(line, NULL, 10);
        } else if (strlen(line) == LINE_BYTES) {
            assert_int_equal(strtol(line, NULL, 10), kept + dropped);
            kept++;
            ls_log_event(logger, "noise", NULL, "more");
        }
    }
    assert_true(kept < LINES);
    assert_true(kept + dropped >= LINES);
    fclose(output);
    ls_logger_destroy(logger);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_cannot_forge_a_line_or_steer_a_terminal),
        cmocka_unit_test(an_unread_pipe_blocks_no_writer_and_the_loss_is_told)};
    return RUN_TESTS(tests);
}
