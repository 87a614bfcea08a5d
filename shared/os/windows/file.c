#include "base/memory.h"
#include "os/native.h"
#include "os/windows/win32.h"
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <sddl.h>

// As on POSIX, an open file may be read, written, renamed and removed by others.
#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

static HANDLE handle_of(int fd) { return (HANDLE)_get_osfhandle(fd); }

static HANDLE open_handle(const char *path, DWORD access, SECURITY_ATTRIBUTES *security,
                          DWORD disposition, DWORD flags) {
    wchar_t *wide = ls_widen(path);
    HANDLE handle = wide ? CreateFileW(wide, access, SHARE_ALL, security, disposition, flags, NULL)
                         : INVALID_HANDLE_VALUE;
    ls_free_wide(wide);
    if (handle == INVALID_HANDLE_VALUE)
        ls_set_errno();
    return handle;
}

// ---- Paths and folders.

static ls_file_status status_of(HANDLE handle) {
    ls_file_status status = {LS_PATH_ABSENT, 0, 0, 0};
    DWORD type = GetFileType(handle);
    BY_HANDLE_FILE_INFORMATION file;
    FILE_ATTRIBUTE_TAG_INFO tag;
    if (type == FILE_TYPE_PIPE || type == FILE_TYPE_CHAR) {
        status.kind = type == FILE_TYPE_PIPE ? LS_PATH_PIPE : LS_PATH_DEVICE;
    } else if (GetFileInformationByHandle(handle, &file)) {
        // Other reparse points, such as the files of a cloud drive, are no links.
        bool is_link =
            file.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT &&
            GetFileInformationByHandleEx(handle, FileAttributeTagInfo, &tag, sizeof tag) &&
            IsReparseTagNameSurrogate(tag.ReparseTag);
        status.kind = is_link                                            ? LS_PATH_LINK
                      : file.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? LS_PATH_FOLDER
                                                                         : LS_PATH_FILE;
        status.size = (uint64_t)file.nFileSizeHigh << 32 | file.nFileSizeLow;
        status.volume = file.dwVolumeSerialNumber;
        status.number = (uint64_t)file.nFileIndexHigh << 32 | file.nFileIndexLow;
    } else {
        ls_set_errno();
    }
    return status;
}

ls_file_status ls_status_of_path(const char *path, bool follow_links) {
    DWORD flags = FILE_FLAG_BACKUP_SEMANTICS | (follow_links ? 0 : FILE_FLAG_OPEN_REPARSE_POINT);
    HANDLE handle = open_handle(path, FILE_READ_ATTRIBUTES, NULL, OPEN_EXISTING, flags);
    if (handle == INVALID_HANDLE_VALUE)
        return (ls_file_status){LS_PATH_ABSENT, 0, 0, 0};
    ls_file_status status = status_of(handle);
    CloseHandle(handle);
    return status;
}

ls_file_status ls_status_of_descriptor(int fd) { return status_of(handle_of(fd)); }

char *ls_path_resolve(const char *path) {
    wchar_t *full = ls_status_of_path(path, true).kind ? ls_full_path(path) : NULL;
    char *whole = full ? ls_narrow(full) : NULL;
    ls_free_wide(full);
    for (size_t size = whole ? strlen(whole) : 0;
         size && whole[size - 1] == '\\' && size > ls_native_root_size(whole);)
        whole[--size] = 0;
    return whole;
}

bool ls_may_write_in(const char *folder) {
    HANDLE handle =
        open_handle(folder, FILE_ADD_FILE, NULL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
    return handle != INVALID_HANDLE_VALUE && CloseHandle(handle);
}

// "C:", "C:\", "\" or "\\server\share\".
size_t ls_native_root_size(const char *path) {
    size_t size = strspn(path, LS_PATH_SEPARATORS);
    if (!size)
        return !*path || path[1] != ':' ? 0 : strspn(path + 2, LS_PATH_SEPARATORS) ? 3 : 2;
    if (size != 2)
        return 1;
    for (int part = 0; part < 2; part++) {
        size += strcspn(path + size, LS_PATH_SEPARATORS);
        size += path[size] != 0;
    }
    return size;
}

bool ls_native_make_folder(const char *path) {
    wchar_t *wide = ls_widen(path);
    bool made = wide && CreateDirectoryW(wide, NULL);
    ls_free_wide(wide);
    return made || ls_set_errno();
}

bool ls_native_list_names(const char *folder, void (*take)(void *self, const char *name),
                          void *self) {
    ls_buffer pattern = {0};
    ls_write_format(&pattern, "%s%s*", folder,
                    strchr("/\\:", *folder ? folder[strlen(folder) - 1] : 0) ? "" : "\\");
    wchar_t *wide = ls_widen((const char *)pattern.data);
    WIN32_FIND_DATAW entry;
    HANDLE search = wide ? FindFirstFileW(wide, &entry) : INVALID_HANDLE_VALUE;
    bool more = search != INVALID_HANDLE_VALUE;
    for (; more; more = FindNextFileW(search, &entry)) {
        char *name = ls_narrow(entry.cFileName);
        take(self, name);
        ls_free(name);
    }
    // An empty root has not even ".".
    bool listed = GetLastError() == ERROR_NO_MORE_FILES || GetLastError() == ERROR_FILE_NOT_FOUND ||
                  ls_set_errno();
    if (search != INVALID_HANDLE_VALUE)
        FindClose(search);
    ls_free_wide(wide);
    ls_buffer_free(&pattern);
    return listed;
}

// ---- Files.

// All access for this process's user, and no rights inherited from the folder. For LocalFree.
static PSECURITY_DESCRIPTOR owner_alone(void) {
    struct {
        TOKEN_USER user;
        BYTE space[SECURITY_MAX_SID_SIZE];
    } found;
    HANDLE token = NULL;
    char *user = NULL, rules[512];
    PSECURITY_DESCRIPTOR rights = NULL;
    if (OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token) &&
        GetTokenInformation(token, TokenUser, &found, sizeof found, &(DWORD){0}) &&
        ConvertSidToStringSidA(found.user.User.Sid, &user)) {
        (void)snprintf(rules, sizeof rules, "O:%sD:P(A;;FA;;;%s)", user, user);
        ConvertStringSecurityDescriptorToSecurityDescriptorA(rules, SDDL_REVISION_1, &rights, NULL);
    }
    if (!rights)
        ls_set_errno();
    LocalFree(user);
    if (token)
        CloseHandle(token);
    return rights;
}

int ls_native_open(const char *path, int how, bool is_private) {
    DWORD access = how & O_RDWR     ? GENERIC_READ | GENERIC_WRITE
                   : how & O_WRONLY ? GENERIC_WRITE | FILE_READ_ATTRIBUTES
                                    : GENERIC_READ;
    DWORD disposition = how & O_EXCL ? CREATE_NEW : how & O_CREAT ? OPEN_ALWAYS : OPEN_EXISTING;
    SECURITY_ATTRIBUTES security = {sizeof security, is_private ? owner_alone() : NULL, FALSE};
    if (is_private && !security.lpSecurityDescriptor)
        return -1;
    HANDLE handle = open_handle(path, access | (is_private ? WRITE_DAC : 0), &security, disposition,
                                FILE_ATTRIBUTE_NORMAL);
    LocalFree(security.lpSecurityDescriptor);
    if (handle == INVALID_HANDLE_VALUE) {
        int code = errno;
        errno =
            code == EACCES && ls_status_of_path(path, true).kind == LS_PATH_FOLDER ? EISDIR : code;
        return -1;
    }
    int fd = _open_osfhandle((intptr_t)handle, (how & O_APPEND) | O_NOINHERIT);
    if (fd < 0)
        CloseHandle(handle);
    return fd;
}

int ls_native_open_without_waiting(const char *path) {
    return ls_native_open(path, O_RDONLY, false);
}

// A lock keeps readers from its bytes, so this one lies past the end of any file.
bool ls_native_lock(int fd) {
    OVERLAPPED place = {.OffsetHigh = 1u << 30};
    return LockFileEx(handle_of(fd), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0,
                      &place) ||
           ls_set_errno();
}

int64_t ls_native_read_at(int fd, void *bytes, size_t size, uint64_t offset) {
    OVERLAPPED place = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    DWORD got = 0;
    if (ReadFile(handle_of(fd), bytes, (DWORD)size, &got, &place) ||
        GetLastError() == ERROR_HANDLE_EOF)
        return got;
    ls_set_errno();
    return -1;
}

bool ls_native_truncate(int fd, uint64_t size) {
    FILE_END_OF_FILE_INFO end = {.EndOfFile.QuadPart = (LONGLONG)size};
    return SetFileInformationByHandle(handle_of(fd), FileEndOfFileInfo, &end, sizeof end) ||
           ls_set_errno();
}

bool ls_native_make_private(int fd) {
    PSECURITY_DESCRIPTOR rights = owner_alone();
    bool done =
        rights && (SetKernelObjectSecurity(handle_of(fd), DACL_SECURITY_INFORMATION, rights) ||
                   ls_set_errno());
    LocalFree(rights);
    return done;
}

bool ls_native_sync(int fd) {
    HANDLE handle = handle_of(fd);
    return GetFileType(handle) != FILE_TYPE_DISK || FlushFileBuffers(handle) || ls_set_errno();
}

void ls_native_sync_folder(const char *path LS_UNUSED) {} // A file's name is flushed with it.

bool ls_native_publish(const char *draft, const char *path, bool force) {
    wchar_t *from = ls_widen(draft), *to = from ? ls_widen(path) : NULL;
    bool moved =
        to &&
        MoveFileExW(from, to, MOVEFILE_WRITE_THROUGH | (force ? MOVEFILE_REPLACE_EXISTING : 0));
    ls_free_wide(from);
    ls_free_wide(to);
    return moved || ls_set_errno();
}

bool ls_remove_file(const char *path) {
    wchar_t *wide = ls_widen(path);
    bool removed = wide && DeleteFileW(wide);
    ls_free_wide(wide);
    return removed || ls_set_errno();
}
