// What the files of the check share. Both ends of a socket are the same program, so structs travel
// as they lie in memory.
#ifndef LS_REPLAY_CHECK_PARTS_H
#define LS_REPLAY_CHECK_PARTS_H

#include "replay/check.h"

typedef enum ls_note {
    LS_NOTE_CLOSED, // What a read gives once the other end has gone.
    // To a player.
    LS_NOTE_STEP,  // The reference's ls_stage_result of each stage, or nothing for the reference.
    LS_NOTE_FETCH, // A u32: the reference sends its state after that stage.
    // From a player.
    LS_NOTE_STAGE,   // An ls_stage_result that gave no cause for alarm.
    LS_NOTE_STATE,   // A snapshot: the one fetched, or that of the next stage, which differs.
    LS_NOTE_FINDING, // An ls_finding that the reference made by itself.
    LS_NOTE_FAILED,  // The error's message, with its zero.
    LS_NOTE_DONE     // A bool: whether the match has ended.
} ls_note;

typedef struct ls_stage_result {
    ls_stage_label label;
    uint64_t hash;
} ls_stage_result;

// A send to an end that has gone does nothing; the next read says so.
void ls_note_send(int socket, ls_note note, const void *body, size_t size);
// Replaces the content of `body`.
ls_note ls_note_read(int socket, ls_buffer *body);

// The reference's states in one tick, and its own checks on them.
typedef struct ls_watch {
    ls_buffer *states; // By stage. Empty where the stage changed nothing, or past the budget.
    uint32_t *holders; // For each stage, the place in `states` of its state, or UINT32_MAX.
    uint32_t count, capacity;
    ls_buffer latest, before;
    size_t kept_bytes;
    uint64_t hash;
    bool seen_nan, seen_write;
} ls_watch;

// Sends any finding to the socket. `system` may be NULL.
void ls_watch_stage(ls_watch *watch, ls_world *world, const ls_stage_result *stage,
                    const ls_system *system, int socket);
void ls_watch_next_tick(ls_watch *watch);
// Empty if it was not kept.
ls_bytes ls_watch_state(const ls_watch *watch, uint32_t stage);
void ls_watch_free(ls_watch *watch);

// NULL once the report is full.
ls_finding *ls_report_add(ls_check_report *report, ls_finding_kind kind);
// Adds a finding for each function that the game's module imports and should not.
bool ls_check_imports(const ls_game *game, ls_check_report *report, ls_error *error);
// Gives a cause and a cure to each finding that has none.
void ls_check_diagnose(ls_check_report *report);

#endif
