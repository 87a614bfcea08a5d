// Compiles as it stands. With MISTAKE defined from 1 to 5, it must not.
#include <lockstep/game.h>

LS_COMPONENT(Position, (i32, x));
LS_COMPONENT(Velocity, (i32, x));
LS_SINGLETON(Wind, (i32, x));

LS_SYSTEM(each, (read, Position, at), (read_singleton, Wind, wind)) {
#if MISTAKE == 1
    at->x = 1;
#elif MISTAKE == 2
    wind->x = 1;
#elif MISTAKE == 3
    velocity->x = at->x;
#endif
}

LS_BATCH_SYSTEM(all, (read, Position, at)) {
#if MISTAKE == 4
    at.x[0] = 1;
#endif
}

void execute(const ls_chunk *chunk LS_UNUSED) {
#if MISTAKE == 5
    ls_destroy(chunk->cx, LS_NO_ENTITY);
#endif
}

void label(char *pointer LS_UNUSED) {
#if MISTAKE == 6
    LS_SET_TEXT(pointer, "its size is not that of a field");
#endif
}
