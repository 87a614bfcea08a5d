# WebAssembly, with the libraries that `./dev cross` compiled.
set(CROSS_TARGET wasm)
include("${CMAKE_CURRENT_LIST_DIR}/prefix.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/../LockstepWasm.cmake")
