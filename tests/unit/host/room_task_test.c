// Which file the front process acts on after a room has died, whatever the room has told it.
#include "base/memory.h"
#include "os/file.h"
#include "os/folder.h"
#include "room_task/internal.h"
#include "support/scratch.h"
#include <lockstep/game.h>
#include <signal.h>

LS_GAME(.name = "empty");

#define OWN "recordings/19700102-000000-000000000007"
#define OTHER "recordings/other"
enum { DAY_S = 86400 };

static void deliver(void *self LS_UNUSED, ls_room_task *task LS_UNUSED,
                    const ls_room_message *message LS_UNUSED) {}

static void count(void *self LS_UNUSED, const ls_room_counts *counts LS_UNUSED) {}

static void wake(void *self LS_UNUSED) {}

static void take(ls_room_task *task, const ls_room_message *message) {
    ls_buffer batch = {0};
    ls_write_u32(&batch, (uint32_t)ls_room_task_post_size(message));
    ls_room_message_write(&batch, message);
    ls_reader stream = ls_reader_of(batch.data, batch.size);
    assert_true(ls_mailbox_take_batches(task, &stream));
    ls_buffer_free(&batch);
}

// The supervisor never writes, so no room runs. Rooms in the front process are not restarted.
static void crash_after(const ls_room_message *message, const char *resume_path) {
    assert_true(ls_make_folder("recordings", NULL) &&
                ls_write_file(OWN ".lsrec", "own", 3, 0, NULL) &&
                ls_write_file(OTHER ".lsrec", "other", 5, 0, NULL));
    ls_logger *logger = ls_logger_create(&(ls_logger_options){1, 1, .level = LS_LOG_ERROR}, NULL);
    ls_supervisor *supervisor = ls_supervisor_create(
        &(ls_supervisor_options){
            {.logger = logger, .deliver = deliver, .count = count, .wake = wake},
            {.record_folder = "recordings"},
            .in_process = true},
        NULL);
    ls_schema *schema = ls_schema_create(&ls_game_module, NULL);
    ls_served_game *game = ls_served_game_create(schema, NULL);
    ls_room_task *task = ls_room_task_create(
        supervisor, 1,
        &(ls_room_plan){"hall",
                        {7},
                        game,
                        schema,
                        .resume_path = resume_path ? ls_copy_text(resume_path) : NULL});
    take(task, message);
    assert_false(ls_room_task_judge(task, (ls_process_exit){LS_PROCESS_CRASHED, SIGSEGV}));
    ls_room_task_destroy(task);
    ls_served_game_release(game);
    ls_schema_destroy(schema);
    ls_supervisor_destroy(supervisor);
    ls_logger_destroy(logger);
}

TEST(a_room_cannot_name_the_file_that_is_set_aside) {
    crash_after(&(ls_room_message){LS_ROOM_MESSAGE_RECORDING, true, .number = DAY_S,
                                   .body = ls_terminated(OTHER ".lsrec")},
                NULL);
    assert_true(ls_path_exists(OTHER ".lsrec"));
    assert_true(ls_path_exists(OWN ".crashed.lsrec"));
}

TEST(a_resumed_room_keeps_the_file_that_it_was_resumed_from) {
    crash_after(&(ls_room_message){LS_ROOM_MESSAGE_RECORDING, true, .number = DAY_S,
                                   .body = ls_terminated(OWN ".lsrec")},
                OTHER ".lsrec");
    assert_true(ls_path_exists(OWN ".lsrec"));
    assert_true(ls_path_exists(OTHER ".crashed.lsrec"));
}

TEST(a_time_beyond_any_calendar_names_no_file) {
    crash_after(&(ls_room_message){LS_ROOM_MESSAGE_RECORDING, true, .number = INT64_MAX,
                                   .body = ls_terminated(OWN ".lsrec")},
                NULL);
    assert_true(ls_path_exists(OWN ".lsrec") && ls_path_exists(OTHER ".lsrec"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_room_cannot_name_the_file_that_is_set_aside),
        scratch_test(a_resumed_room_keeps_the_file_that_it_was_resumed_from),
        scratch_test(a_time_beyond_any_calendar_names_no_file)};
    return RUN_TESTS(tests);
}
