#include "base/error.h"

#include "base/hooks.h"
#include "base/text.h"
#include <stdio.h>
#include <stdlib.h>

void ls_die(const char *file, int line, const char *message) {
    ls_log_to_embedder(message);
    if (ls_installed_hooks.assertion_failed)
        ls_installed_hooks.assertion_failed(ls_installed_hooks.user, message, file, line);
    abort();
}

void ls_abort(const char *file, int line, const char *condition) {
    char message[1024];
    (void)snprintf(message, sizeof message, "internal error at %s:%d: %s", file, line, condition);
    ls_die(file, line, message);
}

void ls_error_set_list(ls_error *error, ls_status status, const char *format, va_list arguments) {
    if (!error)
        return;
    ls_error made = {.status = status}; // An argument may point into the old message.
    (void)vsnprintf(made.message, sizeof made.message, format, arguments);
    ls_make_printable(made.message);
    *error = made;
}

void ls_error_set(ls_error *error, ls_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ls_error_set_list(error, status, format, arguments);
    va_end(arguments);
}

void ls_error_prefix(ls_error *error, const char *format, ...) {
    if (!error)
        return;
    ls_error prefix;
    va_list arguments;
    va_start(arguments, format);
    ls_error_set_list(&prefix, error->status, format, arguments);
    va_end(arguments);
    ls_error_set(error, error->status, "%s: %s", prefix.message, error->message);
}
