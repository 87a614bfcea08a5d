# The toolchain file for WebAssembly with SIMD, from clang and wasi-libc. The WebAssembly package
# installs it beside LockstepConfig.cmake, for a game's project to use:
#   cmake -B build-wasm --toolchain PREFIX/lib/cmake/Lockstep/LockstepWasm.cmake
set(Lockstep_DIR "${CMAKE_CURRENT_LIST_DIR}")

set(LOCKSTEP_WASM_CLANG clang-19 CACHE STRING "The clang that compiles for WebAssembly")
set(LOCKSTEP_WASI_INCLUDE /usr/include/wasm32-wasi CACHE PATH "The headers of wasi-libc")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES LOCKSTEP_WASM_CLANG LOCKSTEP_WASI_INCLUDE)

set(CMAKE_SYSTEM_NAME Generic) # CMake knows WASI by name only from 3.31.
set(CMAKE_SYSTEM_PROCESSOR wasm32)
set(CMAKE_C_COMPILER "${LOCKSTEP_WASM_CLANG}")
set(CMAKE_C_COMPILER_TARGET wasm32-wasi)
set(CMAKE_EXECUTABLE_SUFFIX_C .wasm)
# Debian's clang would otherwise fall back on the host's headers. Every browser that has SIMD has
# the two other extensions.
set(CMAKE_C_FLAGS_INIT "-nostdlibinc -isystem \"${LOCKSTEP_WASI_INCLUDE}\"")
string(APPEND CMAKE_C_FLAGS_INIT " -msimd128 -mbulk-memory -mnontrapping-fptoint")
# A system gets the 8 MiB of stack that it has elsewhere. With the stack first in memory, an
# overflow traps, and overwrites no data.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,-z,stack-size=8388608,--stack-first")
