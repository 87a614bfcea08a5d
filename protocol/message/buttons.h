// The buttons of a held input, which are its bools. A tick shows the game one value of each, so a
// change that would undo another within one tick has to wait for the next.
#ifndef LS_MESSAGE_BUTTONS_H
#define LS_MESSAGE_BUTTONS_H

#include "schema/schema.h"

// A bit for each byte of the packed value, which is set for a bool that is true.
typedef uint64_t ls_buttons;

ls_buttons ls_buttons_of(const ls_layout *input, const uint8_t *packed);

// Whether the change from `now` to `next` would hide a press or a release made since `start`.
static inline bool ls_buttons_undo(ls_buttons start, ls_buttons now, ls_buttons next) {
    return ((start ^ now) & (now ^ next)) != 0;
}

#endif
