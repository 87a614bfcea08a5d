// Judges a module's imports. Each is a finding, unless it is known to stay inside the match.
#include "check/internal.h"
#include "os/binary.h"

static const char *const harmless[] = {
    // Memory, text and sorting. The poison and repeat trials expose a dependence on the heap.
    "malloc calloc realloc reallocarray free aligned_alloc posix_memalign memalign",
    "memcpy memmove mempcpy memset memcmp bcmp bzero memchr memrchr memmem",
    "strlen strnlen strcmp strncmp strcpy strncpy stpcpy strcat strncat strdup strndup strchr",
    "strrchr strstr strspn strcspn strpbrk strsep strtok_r strtol strtoll strtoul strtoull",
    "strtoimax strtoumax __isoc23_strto*l atoi atol atoll snprintf sprintf vsnprintf vsprintf",
    "tolower toupper __ctype_*_loc qsort qsort_r bsearch abs labs llabs div ldiv lldiv",
    "__mem*_chk __str*_chk __stp*_chk __snprintf_chk __sprintf_chk __vsnprintf_chk __vsprintf_chk",
    // A failed assertion, and streams, which do nothing without a function.
    "abort __assert_fail __errno_location stdout stderr",
    // What compilers and their start-up code add.
    "__stack_chk_* __tls_get_* ___tls_get_addr __gmon_start__ _ITM_* __getauxval __*di2 __*di3",
    "__*ti2 __*ti3 __*ti4 __asan_* __ubsan_* __tsan_* __msan_* __sanitizer_* __sancov_*",
    // C++: exceptions, new and delete, type information, strings and containers.
    "__cxa_* __gxx_personality_* __gcc_personality_* _Unwind_* __dynamic_cast _Znw* _Zna* _Zdl*",
    "_Zda* _ZTI* _ZTV* _ZSt9terminatev _ZSt*__throw_* _ZSt7nothrow _ZSt*_Rb_tree_*",
    "_ZSt11_Hash_bytes*",
    "_ZNSt*basic_string* _ZNKSt*basic_string* _ZNSaI* _ZN*_List_node_base* _ZN*_rehash_policy*",
    "_ZNSt*_error* _ZNKSt*_error* _ZNSt9exception* _ZNSt8ios_base4Init* __libc_single_threaded"};

// IEEE 754 fixes their results. Each may end in `f`.
static const char exact_maths[] =
    "sqrt floor ceil trunc round lround llround rint lrint llrint nearbyint fabs fmod remainder "
    "copysign fmin fmax fdim fma frexp ldexp scalbn modf nextafter ilogb logb";

// The last takes all others.
static const ls_hazard hazards[] = {
    {"rand rand_r srand random random_r srandom ?rand48 arc4random* getrandom getentropy",
     "Its numbers come from state outside the world, and differ between C libraries.",
     "Draw with ls_random."},
    {"time clock clock_gettime gettimeofday timespec_get __time64 __clock_gettime64 "
     "__gettimeofday64 _ZNSt6chrono*3nowEv",
     "A clock gives every run another value.", "Count time in ticks, from cx->tick."},
    {"sin cos tan sincos asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp exp2 exp10 "
     "expm1 log log2 log10 log1p pow cbrt hypot erf erfc tgamma lgamma",
     "C libraries, and one library on different CPUs, round it differently.",
     "Use the functions of <lockstep/fixed.h>. Of the float functions, sqrt, floor, ceil, trunc, "
     "round, fabs and fmod are exact."},
    {"getenv secure_getenv environ __environ getpid gettid pthread_self sched_getcpu",
     "Its result belongs to the process, and no recording holds it.",
     "Declare a setting, which is recorded."},
    {"pthread_create thrd_create", "Threads of the game's own finish in any order.",
     "Declare a job, which the engine merges in order."},
    {"fopen fopen64 open open64 __open*_2 fread __fread_chk read __read_chk fgets __fgets_chk "
     "fgetc getc getline *fscanf fseek* ftell* fclose close access stat* opendir mmap*",
     "Files differ between machines, and no recording holds them.",
     "Declare a data type, whose files the engine loads and records."},
    {"*printf *printf_chk puts fputs putchar putc fputc fwrite fflush perror write",
     "It writes outside the world, and does so again in each replay and rollback.",
     "Log with LS_LOG, or send a notice."},
    {"*", "It is not known to depend on the match alone.",
     "Remove the call. If its result is the same on every machine, or never reaches the state, "
     "give --allow with its name."}};

// The maths functions have forms such as sinf and sinl.
static bool has_form(const char *names, const char *name, const char *suffixes) {
    char stem[16] = "";
    size_t size = strlen(name);
    if (size && size < sizeof stem && strchr(suffixes, name[size - 1]))
        memcpy(stem, name, size - 1);
    return ls_name_matches(names, name) || (*stem && ls_name_matches(names, stem));
}

static bool is_harmless(const char *name) {
    for (size_t i = 0; i < LS_COUNT_OF(harmless); i++)
        if (ls_name_matches(harmless[i], name))
            return true;
    return has_form(exact_maths, name, "f");
}

bool ls_check_imports(const ls_check_options *options, ls_check_report *report, ls_error *error) {
    ls_buffer names = {0};
    bool read = ls_binary_imports(options->game, &names, error);
    for (size_t at = 0; at < names.size; at += strlen((const char *)names.data + at) + 1) {
        const char *name = (const char *)names.data + at;
        if (is_harmless(name) || ls_check_allows(options, name))
            continue;
        const ls_hazard *hazard = hazards;
        while (!has_form(hazard->names, name, "fl"))
            hazard++;
        ls_report_add_hazard(report, LS_FINDING_IMPORT, name, hazard);
    }
    ls_buffer_free(&names);
    return read;
}
