#include "cli/commands.h"
#include "cli/game_flags.h"
#include "cli/output.h"
#include "replay/match_diff.h"
#include <inttypes.h>

typedef struct diff_flags {
    ls_game_flags shared;
    const char *against;
    const char *paths[2];
    ls_diff_subject subject;
} diff_flags;

static const char *const letters[] = {"A", "B"};

static void write_headline(ls_buffer *out, const ls_match_diff *diff) {
    const ls_difference *difference = &diff->difference;
    if (diff->kind == LS_DIFF_NONE) {
        ls_write_format(out, "no difference in %" PRIu64 " ticks%s", diff->tick - diff->first_tick,
                        diff->stops_at_gap ? ", after which a recording has a gap" : "");
        return;
    }
    ls_label_write(out, diff->tick, &diff->stage);
    if (diff->kind == LS_DIFF_LENGTH) {
        ls_write_format(out, ": %s has ended, and %s goes on", letters[diff->side],
                        letters[!diff->side]);
    } else if (diff->kind == LS_DIFF_FAILURE) {
        ls_write_format(out, ": the step fails in %s: %s", letters[diff->side],
                        diff->failure.message);
    } else if (!difference->part) {
        ls_write_text(out, ": the hashes differ");
    } else {
        if (diff->kind == LS_DIFF_KEYFRAME && diff->keyframe_tick != diff->tick)
            ls_write_format(out, ": the hashes differ\nAt the keyframe of tick %" PRIu64,
                            diff->keyframe_tick);
        ls_write_text(out, ", ");
        ls_difference_write_place(out, difference);
        ls_write_format(out, ": %s in A, %s in B", difference->here, difference->there);
    }
}

static void write_text(ls_buffer *out, const diff_flags *flags, const ls_diff_side sides[2],
                       const ls_match_diff *diff) {
    write_headline(out, diff);
    if (diff->difference.other_rows)
        ls_write_format(out, "\nOther entities of its table that differ: %" PRIu64,
                        diff->difference.other_rows);
    if (diff->given)
        ls_write_format(out, "\nThe two have different %s%s.", diff->given,
                        diff->tick > diff->first_tick ? " in that tick" : "");
    ls_write_text(out, "\n");
    for (int side = 0; side < 2; side++) {
        const ls_found_game *found = &sides[side].found;
        ls_write_format(out, "\n  %s  ", letters[side]);
        ls_write_printable(out, flags->paths[side]);
        bool recorded = diff->kind == LS_DIFF_KEYFRAME
                            ? side == diff->side
                            : flags->subject == LS_DIFF_RECORDED && !side;
        ls_write_text(out, recorded      ? ", as recorded"
                           : found->path ? ", played by "
                                         : ", played by the bundled ");
        if (!recorded)
            ls_write_printable(out, found->path ? found->path : found->schema->game);
    }
    if (diff->kind == LS_DIFF_KEYFRAME)
        ls_write_format(
            out,
            "\n\nNo build here gives the recorded state of %s. To name the system and "
            "the first field, give that build with --game and the other with --against%s",
            letters[diff->side], diff->side ? ", and swap the recordings." : ".");
}

static void write_json(ls_buffer *out, const ls_match_diff *diff) {
    static const char *const kinds[] = {"", "state", "keyframe", "failure", "length"};
    ls_write_format(out, "{\"differs\":%s,\"tick\":%" PRIu64, ls_json_bool(diff->kind), diff->tick);
    ls_json_write_text_key(out, "kind", kinds[diff->kind]);
    ls_json_write_text_key(out, "side", diff->kind <= LS_DIFF_STATE ? "" : diff->side ? "b" : "a");
    ls_label_write_json(out, &diff->stage);
    ls_difference_write_json(out, &diff->difference, "a", "b");
    ls_write_format(out, ",\"other_rows\":%" PRIu64, diff->difference.other_rows);
    if (diff->kind == LS_DIFF_KEYFRAME && diff->difference.part)
        ls_write_format(out, ",\"keyframe\":%" PRIu64, diff->keyframe_tick);
    else
        ls_write_text(out, ",\"keyframe\":null");
    ls_json_write_text_key(out, "given", diff->given ? diff->given : "");
    ls_json_write_text_key(out, "failure",
                           diff->kind == LS_DIFF_FAILURE ? diff->failure.message : "");
    ls_write_format(out, ",\"stops_at_gap\":%s}", ls_json_bool(diff->stops_at_gap));
}

static bool open_side(const diff_flags *flags, int side, ls_diff_side *opened, ls_error *error) {
    ls_game_flags shared = flags->shared;
    if (side && flags->against)
        shared.game = flags->against;
    return ls_match_file_open_recording(&opened->match, flags->paths[side], error) &&
           ls_match_file_find_game(&opened->match, &shared, &opened->found, error);
}

static bool are_comparable(const diff_flags *flags, const ls_diff_side sides[2], ls_error *error) {
    const ls_schema *a = sides[0].found.schema, *b = sides[1].found.schema;
    if (strcmp(a->game, b->game) != 0)
        return LS_FAIL(error, LS_ERROR_INVALID, "%s is a match of %s, and %s is one of %s",
                       flags->paths[0], a->game, flags->paths[1], b->game);
    return a->fingerprint == b->fingerprint ||
           LS_FAIL(error, LS_ERROR_INVALID,
                   "%s and %s have different types, so their states cannot be compared",
                   flags->paths[0], flags->paths[1]);
}

static bool compare(const diff_flags *flags, bool *differs, ls_error *error) {
    ls_diff_side sides[2] = {{.match.path = NULL}, {.match.path = NULL}};
    ls_tuning tuning;
    ls_match_diff diff;
    ls_pool *pool = ls_start_workers(&flags->shared, &tuning, error);
    bool done = pool && open_side(flags, 0, &sides[0], error) &&
                open_side(flags, 1, &sides[1], error) && are_comparable(flags, sides, error) &&
                ls_diff_matches(sides, flags->subject, &tuning, &diff, error);
    if (done) {
        ls_buffer out = {0};
        if (flags->shared.json)
            write_json(&out, &diff);
        else
            write_text(&out, flags, sides, &diff);
        ls_write_text(&out, "\n");
        ls_print_buffer(&out);
        ls_buffer_free(&out);
        *differs = diff.kind != LS_DIFF_NONE;
    }
    ls_pool_destroy(pool);
    for (int side = 0; side < 2; side++) {
        ls_found_game_close(&sides[side].found);
        ls_match_file_close(&sides[side].match);
    }
    return done;
}

int ls_command_diff(int argc, char **argv) {
    diff_flags given = {.shared = LS_GAME_FLAG_DEFAULTS};
    const ls_flag flags[] = {LS_GAME_FLAGS(&given.shared),
                             {"against", "NAME|PATH",
                              "The build that plays B, or that plays A a second time.",
                              .text = &given.against},
                             LS_JSON_FLAG(&given.shared),
                             {0}};
    ls_command_line line = {
        .command = "lockstep diff",
        .synopsis = "A [B]",
        .summary = "Compares two recordings, or one recording under two builds of its game, and\n"
                   "names the first tick, system and field that differ. Exits 1 if one does.",
        .example = "lockstep diff match.lsrec --game ./old.so --against ./new.so",
        .flags = flags,
        .least_operands = 1,
        .most_operands = 2};
    if (!ls_command_line_parse(&line, argc, argv))
        return line.exit_status;
    given.paths[0] = line.operands.items[0];
    given.paths[1] = line.operands.items[line.operands.count - 1];
    given.subject = line.operands.count == 2 ? LS_DIFF_RECORDINGS
                    : given.against          ? LS_DIFF_BUILDS
                                             : LS_DIFF_RECORDED;
    ls_error error;
    bool differs = false;
    bool done = compare(&given, &differs, &error);
    ls_command_line_free(&line);
    return !done ? ls_command_failed(&line, &error) : differs ? LS_EXIT_NO : LS_EXIT_DONE;
}
