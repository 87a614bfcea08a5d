// A process's id and a channel are handles, which have 32 significant bits. The channel is a named
// pipe that the child gets as its standard input, with a greeting from the parent already in it.
#include "os/process.h"

#include "base/memory.h"
#include "os/clock.h"
#include "os/native.h"
#include "os/windows/win32.h"
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>

#define PIPE_BYTES 65536
#define GREETING_MARK UINT64_C(0x706574736b636f6c)
#define STATUS_ABORTED ((DWORD)0x40000015) // STATUS_FATAL_APP_EXIT
#define STATUS_KILLED STATUS_CONTROL_C_EXIT

typedef struct greeting {
    uint64_t mark, parent_id;
} greeting;

static HANDLE parent_pipe; // In a child.
static DWORD parent_id;

// No handle has the value of LS_PARENT_CHANNEL, since each is a multiple of four.
static HANDLE pipe_of(ls_ipc_channel channel) {
    return channel == LS_PARENT_CHANNEL ? parent_pipe : LongToHandle(channel);
}

static void close_handle(HANDLE handle) {
    DWORD code = GetLastError();
    if (handle && handle != INVALID_HANDLE_VALUE)
        CloseHandle(handle);
    SetLastError(code);
}

// ---- Channels.

size_t ls_native_send(ls_ipc_channel channel, const void *bytes, size_t size) {
    DWORD sent;
    return WriteFile(pipe_of(channel), bytes, (DWORD)ls_min_size(size, PIPE_BYTES), &sent, NULL)
               ? sent
               : 0;
}

size_t ls_native_receive(ls_ipc_channel channel, void *bytes, size_t size) {
    DWORD got;
    return ReadFile(pipe_of(channel), bytes, (DWORD)ls_min_size(size, PIPE_BYTES), &got, NULL) ? got
                                                                                               : 0;
}

// Windows cannot wait for a blocking pipe without reading from it.
bool ls_ipc_wait(const ls_ipc_channel *channels, uint32_t count, uint32_t timeout_ms) {
    for (uint64_t deadline_ns = ls_now_ns() + timeout_ms * LS_NS_PER_MS;;
         ls_sleep_ns(LS_NS_PER_MS)) {
        for (uint32_t i = 0; i < count; i++) {
            DWORD waiting;
            if (!PeekNamedPipe(pipe_of(channels[i]), NULL, 0, NULL, &waiting, NULL) || waiting)
                return true;
        }
        if (ls_now_ns() >= deadline_ns)
            return false;
    }
}

// Only `theirs` can be inherited. The caller closes both, after a failure too.
static bool make_channel(HANDLE *ours, HANDLE *theirs) {
    static atomic_uint made;
    char name[96];
    (void)snprintf(name, sizeof name, "\\\\.\\pipe\\lockstep-%lu-%u-%" PRIu64,
                   GetCurrentProcessId(), made++, ls_now_ns());
    *ours = CreateNamedPipeA(name, PIPE_ACCESS_DUPLEX | FILE_FLAG_FIRST_PIPE_INSTANCE,
                             PIPE_REJECT_REMOTE_CLIENTS, 1, PIPE_BYTES, PIPE_BYTES, 0, NULL);
    if (*ours == INVALID_HANDLE_VALUE)
        return false;
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    *theirs =
        CreateFileA(name, GENERIC_READ | GENERIC_WRITE, 0, &inherited, OPEN_EXISTING, 0, NULL);
    greeting hello = {GREETING_MARK, GetCurrentProcessId()};
    return *theirs != INVALID_HANDLE_VALUE &&
           ls_native_send(HandleToLong(*ours), &hello, sizeof hello) == sizeof hello;
}

// ---- In the parent.

// The C library reads backslashes as themselves, except before a quote.
static void write_argument(ls_buffer *line, const char *text) {
    ls_write_text(line, " \"");
    for (; *text; text++) {
        bool before_quote = strchr("\"", text[strspn(text, "\\")]) != NULL; // Or before the end.
        ls_write_format(line, before_quote ? "\\%c" : "%c", *text);
    }
    ls_write_text(line, "\"");
}

static wchar_t *command_line(const char *const *arguments) {
    ls_buffer line = {0};
    ls_write_text(&line, "lockstep");
    for (; *arguments; arguments++)
        write_argument(&line, *arguments);
    wchar_t *wide = ls_widen((const char *)line.data);
    ls_buffer_free(&line);
    return wide;
}

// The child's stdout and stderr, which it can inherit.
static HANDLE open_output(bool silent) {
    HANDLE self = GetCurrentProcess(), errors = GetStdHandle(STD_ERROR_HANDLE), copy;
    if (!silent && errors != INVALID_HANDLE_VALUE &&
        DuplicateHandle(self, errors, self, &copy, 0, TRUE, DUPLICATE_SAME_ACCESS))
        return copy;
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    return CreateFileW(L"NUL", GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, &inherited,
                       OPEN_EXISTING, 0, NULL);
}

// The job's one handle closes when this process ends, however it does, and that kills the children.
static HANDLE children;

static void make_job(void) {
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE};
    children = CreateJobObjectW(NULL, NULL);
    SetInformationJobObject(children, JobObjectExtendedLimitInformation, &limits, sizeof limits);
}

// The child inherits its two handles, and none that another thread is handing to another child.
static HANDLE spawn(const ls_process_options *options, HANDLE channel) {
    HANDLE handles[] = {channel, open_output(options->silent)};
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    STARTUPINFOEXW start = {.StartupInfo = {.cb = sizeof start,
                                            .dwFlags = STARTF_USESTDHANDLES,
                                            .hStdInput = handles[0],
                                            .hStdOutput = handles[1],
                                            .hStdError = handles[1]},
                            .lpAttributeList = ls_allocate(size, 1)};
    wchar_t *program = ls_program_file(), *line = command_line(options->arguments);
    PROCESS_INFORMATION child = {0};
    if (program && line && InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &size)) {
        if (UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                      handles, sizeof handles, NULL, NULL) &&
            CreateProcessW(program, line, NULL, NULL, TRUE, EXTENDED_STARTUPINFO_PRESENT, NULL,
                           NULL, &start.StartupInfo, &child)) {
            static pthread_once_t once = PTHREAD_ONCE_INIT;
            pthread_once(&once, make_job);
            AssignProcessToJobObject(children, child.hProcess);
            CloseHandle(child.hThread);
        }
        DeleteProcThreadAttributeList(start.lpAttributeList);
    }
    DWORD code = GetLastError();
    close_handle(handles[1]);
    ls_free(program);
    ls_free(line);
    ls_free(start.lpAttributeList);
    SetLastError(code);
    return child.hProcess;
}

bool ls_process_start(ls_process *process, const ls_process_options *options, ls_error *error) {
    *process = (ls_process){.channel = LS_NO_CHANNEL};
    HANDLE ours = NULL, theirs = NULL;
    HANDLE child = make_channel(&ours, &theirs) ? spawn(options, theirs) : NULL;
    close_handle(theirs);
    if (!child) {
        close_handle(ours);
        return ls_report_last_error(error, LS_ERROR_SYSTEM, "cannot start a process: ");
    }
    *process = (ls_process){HandleToLong(child), HandleToLong(ours)};
    return true;
}

// A process that ends on an exception has its status, with the top bit set, as its exit code.
static ls_process_exit exit_of(DWORD code) {
    bool crashed = code == STATUS_ABORTED || (code >> 31 && code < 0xf0000000u);
    return (ls_process_exit){code == STATUS_KILLED ? LS_PROCESS_KILLED
                             : crashed             ? LS_PROCESS_CRASHED
                                                   : LS_PROCESS_EXITED,
                             (int)code};
}

bool ls_process_wait(ls_process *process, uint64_t deadline_ns, ls_process_exit *ended) {
    LS_ASSERT(process->id);
    HANDLE child = LongToHandle(process->id);
    for (;;) {
        uint64_t left_ns = deadline_ns - ls_min_u64(deadline_ns, ls_now_ns());
        DWORD wait_ms = left_ns ? (DWORD)ls_min_u64(left_ns / LS_NS_PER_MS + 1, INT32_MAX) : 0;
        if (WaitForSingleObject(child, wait_ms) != WAIT_TIMEOUT)
            break;
        if (!left_ns)
            return false;
    }
    DWORD code = 0;
    GetExitCodeProcess(child, &code);
    CloseHandle(child);
    if (process->channel != LS_NO_CHANNEL)
        CloseHandle(pipe_of(process->channel));
    *process = (ls_process){.channel = LS_NO_CHANNEL};
    *ended = exit_of(code);
    return true;
}

void ls_process_kill(const ls_process *process) {
    if (process->id)
        TerminateProcess(LongToHandle(process->id), STATUS_KILLED);
}

ls_process_exit ls_process_stop(ls_process *process) {
    ls_process_exit ended = {0};
    ls_process_kill(process);
    if (process->id)
        ls_process_wait(process, UINT64_MAX, &ended);
    return ended;
}

const char *ls_process_exit_cause(ls_process_exit ended) {
    switch ((DWORD)ended.code) {
    case STATUS_KILLED:
        return "Killed";
    case STATUS_ABORTED:
        return "Aborted";
    case STATUS_ACCESS_VIOLATION:
        return "Access violation";
    case STATUS_STACK_OVERFLOW:
        return "Stack overflow";
    case STATUS_ILLEGAL_INSTRUCTION:
        return "Illegal instruction";
    case STATUS_INTEGER_DIVIDE_BY_ZERO:
        return "Integer division by zero";
    case STATUS_INTEGER_OVERFLOW:
        return "Integer overflow";
    default:
        return "Unhandled exception";
    }
}

// ---- In the child. A crash must end it at once, with no dialog box and no debugger.

static LONG WINAPI end_on_exception(EXCEPTION_POINTERS *exception) {
    TerminateProcess(GetCurrentProcess(), exception->ExceptionRecord->ExceptionCode);
    return EXCEPTION_EXECUTE_HANDLER;
}

// abort() would exit with 3, as a game may too.
static void end_on_abort(int signal LS_UNUSED) {
    TerminateProcess(GetCurrentProcess(), STATUS_ABORTED);
}

bool ls_process_attach(ls_error *error) {
    HANDLE self = GetCurrentProcess(), input = GetStdHandle(STD_INPUT_HANDLE);
    greeting hello = {0};
    if (!PeekNamedPipe(input, &hello, sizeof hello, &(DWORD){0}, NULL, NULL) ||
        hello.mark != GREETING_MARK ||
        !DuplicateHandle(self, input, self, &parent_pipe, 0, FALSE, DUPLICATE_SAME_ACCESS))
        return LS_FAIL(error, LS_ERROR_INVALID, "this is only for Lockstep's own processes");
    ls_native_receive(LS_PARENT_CHANNEL, &hello, sizeof hello);
    parent_id = (DWORD)hello.parent_id;
    (void)freopen("NUL", "rb", stdin);
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    SetUnhandledExceptionFilter(end_on_exception);
    (void)signal(SIGABRT, end_on_abort);
    return true;
}

// ---- Shared memory. Its id is the parent's handle, and it starts with this header.

typedef struct memory_header {
    _Alignas(LS_CACHE_LINE) HANDLE mapping;
    DWORD owner_id;
} memory_header;

void *ls_shared_memory_create(size_t size, int *id, ls_error *error) {
    uint64_t whole = size + sizeof(memory_header);
    HANDLE mapping = CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE,
                                        (DWORD)(whole >> 32), (DWORD)whole, NULL);
    memory_header *header = mapping ? MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, 0) : NULL;
    if (!header) {
        close_handle(mapping);
        ls_report_last_error(error, LS_ERROR_SYSTEM, "cannot make shared memory: ");
        return NULL;
    }
    *header = (memory_header){mapping, GetCurrentProcessId()};
    *id = HandleToLong(mapping);
    return header + 1;
}

void *ls_shared_memory_open(int id, ls_error *error) {
    HANDLE parent = OpenProcess(PROCESS_DUP_HANDLE, FALSE, parent_id), mapping = NULL;
    memory_header *header = NULL;
    if (parent && DuplicateHandle(parent, LongToHandle(id), GetCurrentProcess(), &mapping, 0, FALSE,
                                  DUPLICATE_SAME_ACCESS))
        header = MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, 0);
    close_handle(mapping);
    close_handle(parent);
    if (!header)
        ls_report_last_error(error, LS_ERROR_SYSTEM, "cannot map shared memory: ");
    return header ? header + 1 : NULL;
}

void ls_shared_memory_close(void *memory) {
    memory_header *header = (memory_header *)memory - 1;
    if (header->owner_id == GetCurrentProcessId())
        CloseHandle(header->mapping);
    UnmapViewOfFile(header);
}
