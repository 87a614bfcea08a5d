// What the files of shared/os ask of one operating system. Nothing outside shared/os includes this.
//
// The files at the top of the folder serve every system. Each subfolder implements this header, and
// those functions of the other headers that have no common part. cmake/Options.cmake says which
// subfolders a system takes.
#ifndef LS_OS_NATIVE_H
#define LS_OS_NATIVE_H

#include "os/file.h"
#include "os/folder.h"
#include "os/process.h"
#include <pthread.h>

// ---- Threads.

// As pthread_create, but the thread takes no signal from outside the process.
int ls_native_create_thread(pthread_t *thread, const pthread_attr_t *attributes,
                            void *(*run)(void *data), void *data);
void ls_native_name_thread(const char *name); // The calling one.
uint32_t ls_native_core_count(void);

// ---- Files, as the C library's descriptors. A failure is false or -1, with the reason in errno.

// `how` is made of open's flags. Child processes do not inherit the file.
int ls_native_open(const char *path, int how, bool is_private);
int ls_native_open_without_waiting(const char *path); // For reading, if it is a pipe too.
bool ls_native_lock(int fd);                          // EWOULDBLOCK if another holds the lock.
int64_t ls_native_read_at(int fd, void *bytes, size_t size, uint64_t offset);
bool ls_native_truncate(int fd, uint64_t size);
bool ls_native_make_private(int fd);
bool ls_native_sync(int fd);
// As far as it can be done: not every folder can be opened, nor every file system sync one.
void ls_native_sync_folder(const char *path);
// Gives a file a second name, or moves it there. Without `force`, a name in use is EEXIST.
bool ls_native_publish(const char *draft, const char *path, bool force);

// ---- Folders, with failures as above.

// The length of the part of a path that has no parent, such as "/" or "C:\".
size_t ls_native_root_size(const char *path);
bool ls_native_make_folder(const char *path);
// Hands over each name in a folder, in any order, and perhaps with "." and "..".
bool ls_native_list_names(const char *folder, void (*take)(void *self, const char *name),
                          void *self);

// ---- Modules.

// Why the system's loader should not be given this file, or NULL.
const char *ls_native_module_fault(ls_file *file);
// Takes the path as it is, and searches no folders. An error holds only the loader's own words.
void *ls_native_load(const char *path, ls_error *error);
void *ls_native_symbol(void *library, const char *name);
void ls_native_unload(void *library);
bool ls_native_floats_trap(void);

// ---- Channels. Each moves some of the bytes, and returns how many, or 0 if the other end has
// gone.

size_t ls_native_send(ls_ipc_channel channel, const void *bytes, size_t size);
size_t ls_native_receive(ls_ipc_channel channel, void *bytes, size_t size);

#endif
