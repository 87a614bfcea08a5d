// Preloaded, it reports a limit of a billion open files until the program sets another. A test
// cannot have such a limit for real without changing a setting of the kernel.
#include <dlfcn.h>
#include <sys/resource.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))
#define REAL(name) (*(__typeof__(name) **)&(void *){dlsym(RTLD_NEXT, #name)})

static long limit = 1 << 30;

EXPORTED long sysconf(int name) { return name == _SC_OPEN_MAX ? limit : REAL(sysconf)(name); }

EXPORTED int getrlimit(__rlimit_resource_t resource, struct rlimit *limits) {
    if (resource != RLIMIT_NOFILE)
        return prlimit(0, resource, NULL, limits);
    *limits = (struct rlimit){(rlim_t)limit, 1 << 30};
    return 0;
}

EXPORTED int setrlimit(__rlimit_resource_t resource, const struct rlimit *limits) {
    if (resource != RLIMIT_NOFILE)
        return prlimit(0, resource, limits, NULL);
    limit = (long)limits->rlim_cur;
    return 0;
}
