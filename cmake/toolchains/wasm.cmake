# WebAssembly with SIMD, from clang and wasi-libc. CMake knows WASI by name only from 3.31.
set(CROSS_TARGET wasm)
include("${CMAKE_CURRENT_LIST_DIR}/prefix.cmake")
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR wasm32)
set(CMAKE_C_COMPILER clang-19)
set(CMAKE_C_COMPILER_TARGET wasm32-wasi)
set(CMAKE_EXECUTABLE_SUFFIX_C .wasm)
# Debian's clang would otherwise fall back on the host's headers.
set(CMAKE_C_FLAGS_INIT "-nostdlibinc -isystem /usr/include/wasm32-wasi -msimd128")
# With the stack first in memory, an overflow traps, and overwrites no data.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,-z,stack-size=1048576,--stack-first")
