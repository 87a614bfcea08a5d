#include "bench.h"

#include <string.h>
#include <time.h>

double ms_since(uint64_t start_ns) { return (double)(ls_now_ns() - start_ns) / 1e6; }

uint64_t thread_cpu_ns(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * LS_NS_PER_S + (uint64_t)used.tv_nsec;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

spread spread_of(double *values, size_t count) {
    LS_ASSERT(count > 0);
    qsort(values, count, sizeof *values, ascending);
    double sum = 0, median = (values[(count - 1) / 2] + values[count / 2]) / 2;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return (spread){values[0], median, sum / (double)count, values[count - 1]};
}

static bool has_word(const char *words, const char *word) {
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (length == strlen(word) && !strncmp(words, word, length))
            return true;
    }
    return false;
}

void check_parts(int argc, char **argv, const char *parts) {
    for (int i = 1; i < argc; i++)
        if (!has_word(parts, argv[i]))
            errx(EXIT_FAILURE, "there is no part '%s'; there are: %s", argv[i], parts);
}

bool wants_part(int argc, char **argv, const char *part) {
    for (int i = 1; i < argc; i++)
        if (!strcmp(argv[i], part))
            return true;
    return argc < 2;
}
