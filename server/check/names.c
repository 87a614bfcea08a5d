// Matching the names of imports, variables and instructions against patterns.
#include "check/internal.h"

static bool matches(const char *pattern, const char *end, const char *name) {
    const char *after_star = NULL, *retry = NULL;
    while (*name) {
        if (pattern < end && *pattern == '*') {
            after_star = ++pattern;
            retry = name;
        } else if (pattern < end && (*pattern == *name || *pattern == '?')) {
            pattern++;
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = ++retry;
        } else {
            return false;
        }
    }
    while (pattern < end && *pattern == '*')
        pattern++;
    return pattern == end;
}

bool ls_name_matches(const char *patterns, const char *name) {
    while (*patterns) {
        const char *end = patterns + strcspn(patterns, " ");
        if (matches(patterns, end, name))
            return true;
        patterns = end + (*end != 0);
    }
    return false;
}

bool ls_check_allows(const ls_check_options *options, const char *name) {
    for (uint32_t i = 0; i < options->allowed_count; i++)
        if (ls_name_matches(options->allowed[i], name))
            return true;
    return false;
}
