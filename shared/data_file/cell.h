// Reads one cell of a CSV file into a field. The decimal mark is the one that the file's other
// numbers leave possible.
#ifndef LS_DATA_FILE_CELL_H
#define LS_DATA_FILE_CELL_H

#include "data_file/draft.h"

typedef struct ls_cell_reader {
    char delimiter;
    unsigned marks; // The decimal marks that the file's numbers show.
    ls_buffer text; // Scratch space, which the caller frees.
} ls_cell_reader;

// Call it for every cell before reading any.
void ls_note_decimal_mark(ls_cell_reader *from, const ls_member *member, const char *cell);
// A message starts with ": ", as those of ls_json_read_member do.
bool ls_read_cell(ls_cell_reader *from, const ls_member *member, const char *cell, uint8_t *packed,
                  ls_error *error);

#endif
