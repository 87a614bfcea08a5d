// The three kinds of failure: bad data and authors' mistakes fill an ls_error; a broken invariant
// aborts, in release builds too.
#ifndef LS_BASE_ERROR_H
#define LS_BASE_ERROR_H

#include <lockstep/common.h>
#include <stdarg.h>

#define LS_PRINTF(format_at, first_at)                                                             \
    __attribute__((format(LS_PP_PRINTF_STYLE, format_at, first_at)))
#define LS_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define LS_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define LS_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define LS_ASSERT(condition)                                                                       \
    (LS_LIKELY(condition) ? (void)0 : ls_abort(__FILE__, __LINE__, #condition))

// For checks that cost too much for a release build. The debug and sanitiser builds run them.
#ifdef NDEBUG
#define LS_DEBUG_ASSERT(condition) ((void)sizeof(!(condition)))
#else
#define LS_DEBUG_ASSERT(condition) LS_ASSERT(condition)
#endif

// Tells the embedder's hooks, and aborts.
_Noreturn void ls_die(const char *file, int line, const char *message);
_Noreturn void ls_abort(const char *file, int line, const char *condition);

// Control characters and broken UTF-8 in the message become '?', so it is safe on a terminal.
LS_PRINTF(3, 4) void ls_error_set(ls_error *error, ls_status status, const char *format, ...);
LS_PRINTF(3, 0)
void ls_error_set_list(ls_error *error, ls_status status, const char *format, va_list arguments);
// Puts "<formatted>: " before the message.
LS_PRINTF(2, 3) void ls_error_prefix(ls_error *error, const char *format, ...);

// Both are false, for `return LS_FAIL(error, ...)`.
#define LS_FAIL(...) (ls_error_set(__VA_ARGS__), false)
#define LS_FAIL_WITHIN(...) (ls_error_prefix(__VA_ARGS__), false)

#endif
