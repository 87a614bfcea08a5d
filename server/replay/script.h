// Input scripts: a match's inputs as JSON Lines. docs/command-line.md gives the lines.
// Both directions stream.
#ifndef LS_REPLAY_SCRIPT_H
#define LS_REPLAY_SCRIPT_H

#include "recording/format.h"
#include "schema/data.h"
#include "schema/input_list.h"
#include <lockstep/world.h>

// ---- Reading. Errors give the file and the line.

typedef struct ls_script ls_script;

// What the optional first line says.
typedef struct ls_script_header {
    uint64_t line;                // Its number, or 0 if the script has no header.
    const char *game, *data_hash; // Or NULL.
    bool has_rules_version, has_seed, has_policy, has_ticks;
    uint64_t rules_version, seed, ticks;
    uint64_t tick_rate_hz; // Or 0.
    ls_policy policy;
} ls_script_header;

// "-" is standard input.
ls_script *ls_script_open(const char *path, ls_error *error);
void ls_script_close(ls_script *script);
const ls_script_header *ls_script_header_of(const ls_script *script);

// Changes the packed settings that the header names.
bool ls_script_read_settings(const ls_script *script, const ls_schema *schema, uint8_t *settings,
                             ls_error *error);
// Whether this is the data that the header names, if it names any.
bool ls_script_check_data(const ls_script *script, const ls_data *data, ls_error *error);
// Call it once before reading ticks, with the packed settings that the match starts from.
void ls_script_begin(ls_script *script, const ls_schema *schema, const uint8_t *settings);

// Appends the inputs of `tick`, which rises by one from 1.
bool ls_script_fill(ls_script *script, uint64_t tick, ls_inputs *inputs, ls_error *error);
// For a match that starts from this world: passes over the lines up to and with its tick. Later
// lines go on from its seats and held inputs, and from the settings that ls_script_begin was given.
bool ls_script_skip(ls_script *script, const ls_world *world, ls_error *error);
// Reads all that is left, so that a mistake there is not passed over, and counts its lines.
bool ls_script_check_rest(ls_script *script, uint64_t *lines, ls_error *error);
// The tick of the last line that has been read.
uint64_t ls_script_last_tick(const ls_script *script);
// Whether merges and drops of best-effort jobs come from the script, as far as it has been read.
bool ls_script_decides_jobs(const ls_script *script);
// For inputs that the world refused: names the first line of their tick. Always false.
bool ls_script_blame(const ls_script *script, ls_error *error);

// ---- Writing.

// Start from all zeros.
typedef struct ls_script_writer {
    uint64_t last_order[LS_MAX_PLAYERS];
} ls_script_writer;

void ls_script_write_header(const ls_recording_header *header, uint64_t ticks, ls_buffer *out);
void ls_script_write_tick(ls_script_writer *writer, uint64_t tick, const ls_inputs *inputs,
                          ls_buffer *out);

// An order's fields stand beside the line's own keys, unless one has the name of such a key.
bool ls_script_nests_fields(const ls_layout *order);

#endif
