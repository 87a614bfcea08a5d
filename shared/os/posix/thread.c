#include "base/error.h"
#include "os/native.h"
#include <signal.h>

// A fault stays unblocked: it belongs to the thread that caused it.
static sigset_t outside_signals(void) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGPROF};
    sigset_t signals;
    sigfillset(&signals);
    for (size_t i = 0; i < LS_COUNT_OF(faults); i++)
        sigdelset(&signals, faults[i]);
    return signals;
}

int ls_native_create_thread(pthread_t *thread, const pthread_attr_t *attributes,
                            void *(*run)(void *data), void *data) {
    sigset_t blocked = outside_signals(), before;
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    int code = pthread_create(thread, attributes, run, data);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return code;
}
