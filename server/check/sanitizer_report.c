// Reads what the sanitized trial's process printed before it ended.
#include "base/text.h"
#include "check/internal.h"

bool ls_sanitizer_report_read(FILE *output, char *summary, size_t size) {
    static const char asan[] = "SUMMARY: AddressSanitizer: ";
    char line[1024];
    bool found = false;
    (void)fseek(output, 0, SEEK_SET);
    while (!found && fgets(line, sizeof line, output)) {
        bool is_address = !strncmp(line, asan, strlen(asan));
        found = is_address || strstr(line, ": runtime error: ");
        (void)fputs(line, stderr);
        if (!found)
            continue;
        line[strcspn(line, "\n")] = 0;
        (void)snprintf(summary, size, "%.*s", (int)size - 1,
                       line + (is_address ? strlen(asan) : 0));
        ls_make_printable(summary);
    }
    return found;
}
