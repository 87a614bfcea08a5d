#include "os/native.h"

// dyld checks a file's size and CPU before it maps it, and says what is wrong.
const char *ls_native_module_fault(ls_file *file LS_UNUSED) { return NULL; }
