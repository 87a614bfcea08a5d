// Threads, mutexes and conditions are MinGW's, linked statically.
#include "os/thread.h"

#include "os/native.h"
#include "os/windows/win32.h"

int ls_native_create_thread(pthread_t *thread, const pthread_attr_t *attributes,
                            void *(*run)(void *data), void *data) {
    // The thread of a name lookup may outlive its client, so this library must stay loaded.
    static const wchar_t own_address = 0;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                       &own_address, &(HMODULE){0});
    return pthread_create(thread, attributes, run, data);
}

// MinGW 10 does not declare this function of Windows 10.
void ls_native_name_thread(const char *name) {
    typedef HRESULT WINAPI describer(HANDLE thread, PCWSTR description);
    FARPROC found = GetProcAddress(GetModuleHandleW(L"kernel32.dll"), "SetThreadDescription");
    wchar_t *wide = ls_widen(name);
    if (found && wide)
        ((describer *)(void (*)(void))found)(GetCurrentThread(), wide);
    ls_free_wide(wide);
}

void ls_thread_lower_priority(void) {
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_BELOW_NORMAL);
}

int ls_current_cpu(void) {
    PROCESSOR_NUMBER processor;
    GetCurrentProcessorNumberEx(&processor);
    return processor.Group * 64 + processor.Number;
}

void ls_futex_wait(atomic_uint *word, unsigned value) {
    WaitOnAddress((void *)word, &value, sizeof value, INFINITE);
}

void ls_futex_wake(atomic_uint *word) { WakeByAddressSingle((void *)word); }

// The mask is empty for a process that spans several groups of 64 cores.
uint32_t ls_native_core_count(void) {
    DWORD_PTR allowed, all;
    return GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) && allowed
               ? (uint32_t)__builtin_popcountll(allowed)
               : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}
