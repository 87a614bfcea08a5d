#include "base/versions.h"
#include "cli/commands.h"
#include "cli/game_flags.h"
#include "cli/output.h"
#include "cli/recording_command.h"
#include "replay/opened_recording.h"
#include "sim/inspect.h"
#include "snapshot/snapshot.h"
#include "state_sender/capture.h"
#include <inttypes.h>

typedef struct dump_flags {
    ls_game_flags shared;
    uint64_t tick, player;
    bool as_player;
} dump_flags;

static bool print_piece(void *data LS_UNUSED, ls_buffer *text) { return ls_print_buffer(text); }

static void print_frame(const dump_flags *flags, const ls_frame *frame, uint64_t hash) {
    ls_buffer out = {0};
    if (flags->as_player) {
        ls_write_format(&out, "{\"tick\":%" PRIu64 ",\"hash\":\"%016" PRIx64 "\",", frame->tick,
                        hash);
        ls_frame_stream_view_json(frame, (ls_viewer)flags->player, &out, print_piece, NULL);
        ls_write_text(&out, "}");
    } else {
        ls_snapshot_write_json(frame, hash, &out, print_piece, NULL);
    }
    ls_write_text(&out, "\n");
    ls_print_buffer(&out);
    ls_buffer_free(&out);
}

static bool dump_keyframe(const dump_flags *flags, ls_opened_recording *opened,
                          const ls_keyframe *keyframe, ls_error *error) {
    const ls_recording_header *header = opened->file->header;
    ls_buffer snapshot = {0};
    ls_arena arena = {0};
    ls_frame frame;
    bool read = ls_recording_load(opened->file->reader, keyframe, &snapshot, error) &&
                ls_snapshot_read(header->schema, ls_buffer_bytes(&snapshot), &arena, &frame, error);
    if (read && ls_version_is_known(header->simulation_version, LS_SIMULATION_VERSION) &&
        ls_frame_hash(&frame) != keyframe->hash)
        read = LS_FAIL(error, LS_ERROR_GAME,
                       "the keyframe of tick %" PRIu64 " does not have its recorded hash",
                       keyframe->tick);
    if (read)
        print_frame(flags, &frame, keyframe->hash);
    ls_arena_free(&arena);
    ls_buffer_free(&snapshot);
    return read || ls_opened_recording_blame(opened, error);
}

static bool dump(const void *given, ls_opened_recording *opened, ls_error *error) {
    const dump_flags *flags = given;
    const ls_schema *schema = opened->file->header->schema;
    if (flags->as_player && flags->player >= schema->max_players)
        return LS_FAIL(error, LS_ERROR_INVALID, "--view: the players of %s are 0 to %u",
                       schema->game, schema->max_players - 1);
    if (!ls_opened_recording_holds(opened, flags->tick, error))
        return false;
    const ls_keyframe *keyframe = ls_keyframe_before(&opened->summary, flags->tick);
    if (keyframe && keyframe->tick == flags->tick)
        return dump_keyframe(flags, opened, keyframe, error);
    if (!ls_opened_recording_start(opened, &flags->shared, error))
        return false;
    if (ls_replayer_seek(opened->replayer, flags->tick, error) != LS_REPLAYER_AGREES)
        return ls_opened_recording_blame(opened, error);
    print_frame(flags, ls_world_frame(ls_replayer_world(opened->replayer)),
                ls_replayer_recorded_hash(opened->replayer));
    return true;
}

int ls_command_dump(int argc, char **argv) {
    dump_flags to = {.shared = LS_GAME_FLAG_DEFAULTS};
    const ls_flag flags[] = {
        {"tick", "N", "The tick to print; 0 is the start.", .number = &to.tick, .required = true},
        {"view", "PLAYER", "Filter and quantise it as the player in this seat gets it.",
         .number = &to.player, .most = LS_MAX_PLAYERS - 1, .given = &to.as_player},
        LS_GAME_FLAGS(&to.shared),
        LS_LOG_FLAG(&to.shared),
        {"json", NULL, "A dump is always JSON. This sends what a game prints to stderr.",
         .on = &to.shared.json},
        {0}};
    ls_command_line line = {.command = "lockstep dump",
                            .synopsis = "FILE",
                            .summary = "Prints the world at a tick of a recording as JSON. A tick "
                                       "with a keyframe needs no game code.",
                            .example = "lockstep dump match.lsrec --tick 450 --view 0",
                            .flags = flags,
                            .least_operands = 1,
                            .most_operands = 1};
    return ls_run_on_recording(&line, argc, argv, dump, &to);
}
