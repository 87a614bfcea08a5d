// What the files of shared/os ask of one operating system. Nothing outside shared/os includes this.
//
// The files at the top of the folder serve every system. Each subfolder implements this header, and
// those functions of the other headers that have no common part. cmake/Options.cmake says which
// subfolders a system takes.
#ifndef LS_OS_NATIVE_H
#define LS_OS_NATIVE_H

#include <lockstep/common.h>
#include <pthread.h>

// ---- Threads.

// As pthread_create, but the thread takes no signal from outside the process.
int ls_native_create_thread(pthread_t *thread, const pthread_attr_t *attributes,
                            void *(*run)(void *data), void *data);
void ls_native_name_thread(const char *name); // The calling one.
uint32_t ls_native_core_count(void);

#endif
