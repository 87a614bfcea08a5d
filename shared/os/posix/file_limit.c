#include "os/file_limit.h"

#include "base/numbers.h"
#include <sys/resource.h>

uint64_t ls_raise_file_limit(uint64_t wanted) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return wanted;
    uint64_t before = limit.rlim_cur;
    limit.rlim_cur = (rlim_t)ls_min_u64(wanted, limit.rlim_max);
    return limit.rlim_cur > before && setrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur
                                                                            : before;
}
