// Broken on purpose: lets a file decide, and calls a function that no list of hazards names.
#include "zoo.h"
#include <locale.h>
#include <stdio.h>

LS_SYSTEM(consult, (write, Walker, walker)) {
    FILE *file = cx->tick == 4 && walker->number == 0 ? fopen("moods.txt", "rb") : NULL;
    if (file)
        walker->mood = fclose(file) + 1;
}

LS_SYSTEM(converse, (write, Walker, walker), (sequential)) {
    if (cx->tick == 6)
        walker->mood = localeconv()->decimal_point[0] == ',';
}

ZOO_GAME("reads_file", consult, converse);
