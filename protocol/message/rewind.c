#include "message/rewind.h"

#include "schema/values.h"

#include <lockstep/fixed.h>

double ls_rewind_of(const ls_layout *type, const uint8_t *packed) {
    if (!type->rewind)
        return 0;
    return (double)ls_scalar_load(LS_KIND_FIXED, packed + type->rewind->offset) / LS_FIXED_ONE;
}

double ls_rewind_clamp(const ls_layout *type, double ticks) {
    double most = type->rewind ? (double)type->rewind->most / LS_FIXED_ONE : 0;
    return ticks > most ? most : ticks > 0 ? ticks : 0;
}

void ls_rewind_set(const ls_layout *type, uint8_t *packed, double ticks) {
    if (type->rewind)
        ls_store_le(packed + type->rewind->offset,
                    (uint64_t)(ls_rewind_clamp(type, ticks) * LS_FIXED_ONE), sizeof(ls_fixed));
}

void ls_rewind_move(const ls_layout *type, uint8_t *packed, uint64_t aimed, uint64_t applied) {
    if (aimed)
        ls_rewind_set(type, packed, ls_rewind_of(type, packed) + ((double)applied - (double)aimed));
}
