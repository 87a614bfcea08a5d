// Small files that claim a huge size, or inflate to one, are refused under a cap on memory and CPU.
#include "support/test.h"

#include "base/hash.h"
#include "fuzz.h"
#include "recording/record.h"
#include "recording/writer.h"
#include "replay/explain.h"
#include "replay/verify.h"
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define CAP_BYTES (128u << 20)
#define CAP_SECONDS 5
#define HUGE_BYTES (1u << 30)

LS_SINGLETON(Land, (array(u8, LS_MAX_VALUE_BYTES), cells));
LS_SINGLETON(Sea, (array(u8, LS_MAX_VALUE_BYTES), cells));
LS_SINGLETON(Sky, (array(u8, LS_MAX_VALUE_BYTES), cells));

// Makes ASan's allocator fail as libc's does.
__attribute__((visibility("default"))) const char *__asan_default_options(void);
const char *__asan_default_options(void) { return "allocator_may_return_null=1"; }

typedef bool reading(ls_bytes file, ls_error *error);

// A sanitizer reserves terabytes at the start, so the cap is on what is added.
static rlim_t mapped_bytes(void) {
    char text[64] = "";
    FILE *statm = fopen("/proc/self/statm", "r");
    LS_ASSERT(statm && fgets(text, sizeof text, statm) && fclose(statm) == 0);
    return (rlim_t)strtoull(text, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE);
}

// Whether a capped child refuses the file for this cause. Running out of memory does not count.
static bool is_refused(reading *read_file, ls_bytes file, const char *cause) {
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        rlim_t most = mapped_bytes() + CAP_BYTES;
        ls_error error = {0};
        bool refused = !setrlimit(RLIMIT_AS, &(struct rlimit){most, most}) &&
                       !setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) &&
                       !setrlimit(RLIMIT_CPU, &(struct rlimit){CAP_SECONDS, CAP_SECONDS}) &&
                       !read_file(file, &error) && strstr(error.message, cause);
        if (!refused)
            (void)fprintf(stderr, "expected \"%s\", and got \"%s\"\n", cause, error.message);
        _exit(!refused);
    }
    int status;
    return waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

// A zstd frame of HUGE_BYTES zeros, in 32 KiB: a head, and then blocks that repeat one byte.
static ls_buffer zeros_frame(void) {
    enum { BLOCK_BYTES = 128 << 10, REPEATS = 2, WINDOW_OF_1_MIB = 10 << 3, HAS_U32_SIZE = 0x80 };
    ls_buffer frame = {0};
    ls_write_u32(&frame, 0xfd2fb528);
    ls_write_u8(&frame, HAS_U32_SIZE);
    ls_write_u8(&frame, WINDOW_OF_1_MIB);
    ls_write_u32(&frame, HUGE_BYTES);
    for (uint32_t left = HUGE_BYTES / BLOCK_BYTES; left--;)
        ls_write_u32(&frame, BLOCK_BYTES << 3 | REPEATS | (left == 0));
    return frame;
}

static bool allocate_in_full(ls_bytes file LS_UNUSED, ls_error *error) {
    void *volatile memory = ls_allocate(HUGE_BYTES, 1);
    free(memory);
    return LS_FAIL(error, LS_ERROR_LIMIT, "too late");
}

TEST(the_cap_stops_a_reader_that_allocates_first) {
    assert_false(is_refused(allocate_in_full, (ls_bytes){0}, "too late"));
}

// ---- Recordings.

static bool load_keyframe(ls_bytes file, ls_error *error) {
    ls_recording_source source = ls_recording_source_of(file);
    ls_recording_reader *reader = ls_recording_open(&source, error);
    ls_replayer *replayer =
        reader ? ls_replayer_create(reader, &ls_game_medley, NULL, error) : NULL;
    ls_recording_summary summary;
    ls_buffer snapshot = {0};
    return replayer && ls_recording_survey(reader, false, &summary, error) &&
           ls_recording_load(reader, &summary.keyframes[0], &snapshot, error);
}

static ls_buffer recording_with(size_t claimed, ls_bytes chunk) {
    ls_schema *schema = ls_schema_create(&ls_game_medley, NULL);
    ls_recording_writer *writer = ls_recording_writer_create(schema);
    ls_buffer file = {0};
    ls_recording_write_header(writer, &(ls_recording_header){schema}, &file);
    ls_recording_write_mark(writer, 0, 0, claimed, &file);
    ls_recording_write_chunk(writer, chunk, true, &file);
    ls_recording_writer_destroy(writer);
    ls_schema_destroy(schema);
    return file;
}

TEST(a_keyframe_that_claims_or_inflates_too_much_is_refused) {
    ls_buffer zeros = zeros_frame();
    const struct {
        size_t claimed, chunk_size;
        const char *cause;
    } cases[] = {{UINT32_MAX, zeros.size, "claims"},
                 {HUGE_BYTES, 20, "claims"},
                 {HUGE_BYTES, zeros.size, "claims"},
                 {1000, zeros.size, "larger than its mark says"}};
    for (size_t i = 0; i < LS_COUNT_OF(cases); i++) {
        ls_buffer file =
            recording_with(cases[i].claimed, (ls_bytes){zeros.data, cases[i].chunk_size});
        assert_true(is_refused(load_keyframe, ls_buffer_bytes(&file), cases[i].cause));
        ls_buffer_free(&file);
    }
    ls_buffer_free(&zeros);
}

TEST(a_real_state_of_zeros_is_padded_so_that_it_loads) {
    ls_bytes zeros = {ls_allocate(24 << 20, 1), 24 << 20};
    ls_schema *schema = ls_schema_create(&ls_game_medley, NULL);
    ls_memory_recording *recording = ls_memory_recording_create(&(ls_recording_header){schema}, 0);
    const ls_recording_sink *sink = ls_memory_recording_sink(recording);
    assert_true(sink->reached(sink->self, 0, 0));
    sink->keyframe(sink->self, &(ls_buffer){(uint8_t *)zeros.data, zeros.size, zeros.size});
    ls_recording_source source = ls_recording_source_of(ls_memory_recording_bytes(recording));
    ls_recording_reader *reader = ls_recording_open(&source, NULL);
    ls_recording_event mark;
    ls_buffer snapshot = {0};
    ls_error error;
    assert_ok(ls_recording_next(reader, &mark, &error), error);
    assert_ok(ls_recording_load(reader, &mark.keyframe, &snapshot, &error), error);
    assert_int_equal(snapshot.size, zeros.size);
    ls_buffer_free(&snapshot);
    ls_recording_close(reader);
    ls_memory_recording_destroy(recording);
    ls_schema_destroy(schema);
}

// A game may have singletons this large, so only the lack of memory speaks against them.
TEST(a_schema_that_claims_more_than_there_is_memory_for_is_refused) {
    const ls_game game = {LS_GAME_HEADER, .name = "vast", LS_TYPES(Land, Sea, Sky)};
    ls_error error;
    ls_schema *schema = ls_schema_create(&game, &error);
    assert_ok(schema, error);
    ls_memory_recording *recording = ls_memory_recording_create(&(ls_recording_header){schema}, 0);
    assert_true(is_refused(load_keyframe, ls_memory_recording_bytes(recording), "no memory"));
    ls_memory_recording_destroy(recording);
    ls_schema_destroy(schema);
}

// ---- Snapshots.

static bool restore(ls_bytes file, ls_error *error) {
    return ls_world_restore(fuzz_world(&ls_game_medley, LS_POLICY_DETERMINISTIC, NULL), file.data,
                            file.size, error);
}

static bool restore_json(ls_bytes file, ls_error *error) {
    return ls_world_restore_json(fuzz_world(&ls_game_medley, LS_POLICY_DETERMINISTIC, NULL),
                                 (const char *)file.data, file.size, error);
}

TEST(a_snapshot_that_claims_too_much_is_refused) {
    enum { COUNTS_AT = 32 }; // Of seats, slots, free slots and tables.
    const uint32_t claims[] = {LS_MAX_TABLES, LS_MAX_ENTITIES, UINT32_MAX};
    ls_world *world = fuzz_world(&ls_game_medley, LS_POLICY_DETERMINISTIC, NULL);
    for (size_t i = 0; i < 4 * LS_COUNT_OF(claims); i++) {
        ls_buffer file = {0};
        ls_world_save(world, &file);
        ls_store_le(file.data + COUNTS_AT + i % 4 * 4, claims[i / 4], 4);
        fuzz_repair_snapshot(file.data, file.size);
        assert_true(is_refused(restore, ls_buffer_bytes(&file), "damaged"));
        ls_buffer_free(&file);
    }
    ls_world_destroy(world);
    assert_true(is_refused(restore_json, fuzz_text("{\"entities\":[{\"id\":\"60000000v1\"}]}"),
                           "too many slots"));
}

// ---- Traces.

static bool explain(ls_bytes file, ls_error *error) {
    ls_trace trace;
    ls_explanation explanation;
    return ls_trace_read(file, &trace, error) &&
           ls_explain(&trace, &ls_game_medley, NULL, &explanation, error);
}

// A real trace, with its last patch replaced.
static ls_buffer trace_with(ls_bytes patch) {
    ls_world *world = fuzz_world(&ls_game_medley, LS_POLICY_DETERMINISTIC, NULL);
    ls_buffer file = {0};
    assert_true(ls_trace_state(world, (ls_bytes){0}, 0, &file, NULL));
    file.size -= 1 + 8; // The empty patch, and the checksum.
    ls_write_blob(&file, patch.data, patch.size);
    ls_write_u64(&file, ls_hash(file.data, file.size));
    ls_world_destroy(world);
    return file;
}

TEST(a_trace_that_claims_or_inflates_too_much_is_refused) {
    ls_buffer zeros = zeros_frame();
    const size_t sizes[] = {20, zeros.size};
    for (size_t i = 0; i < LS_COUNT_OF(sizes); i++) {
        ls_buffer file = trace_with((ls_bytes){zeros.data, sizes[i]});
        assert_true(is_refused(explain, ls_buffer_bytes(&file), "too large"));
        ls_buffer_free(&file);
    }
    ls_buffer_free(&zeros);
}

TEST(a_real_state_of_zeros_is_padded_so_that_its_trace_applies) {
    ls_buffer zeros = {ls_allocate(24 << 20, 1), 24 << 20}, file = {0}, made = {0};
    ls_world *world = fuzz_world(&ls_game_medley, LS_POLICY_DETERMINISTIC, NULL);
    ls_trace trace;
    ls_error error;
    assert_ok(ls_trace_state(world, ls_buffer_bytes(&zeros), 0, &file, &error), error);
    assert_ok(ls_trace_read(ls_buffer_bytes(&file), &trace, &error), error);
    assert_ok(ls_trace_apply(trace.state, &made, &error), error);
    assert_ok(ls_trace_apply(trace.other, &made, &error), error);
    assert_true(fuzz_equal(&made, &zeros));
    ls_trace_free(&trace);
    ls_world_destroy(world);
    ls_buffer_free(&zeros);
    ls_buffer_free(&file);
    ls_buffer_free(&made);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cap_stops_a_reader_that_allocates_first),
        cmocka_unit_test(a_keyframe_that_claims_or_inflates_too_much_is_refused),
        cmocka_unit_test(a_real_state_of_zeros_is_padded_so_that_it_loads),
        cmocka_unit_test(a_schema_that_claims_more_than_there_is_memory_for_is_refused),
        cmocka_unit_test(a_snapshot_that_claims_too_much_is_refused),
        cmocka_unit_test(a_trace_that_claims_or_inflates_too_much_is_refused),
        cmocka_unit_test(a_real_state_of_zeros_is_padded_so_that_its_trace_applies)};
    return RUN_TESTS(tests);
}
