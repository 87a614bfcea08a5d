# Linux on this CPU, with the host's compiler. What it builds needs no library but the C library.
set(CROSS_TARGET portable)
include("${CMAKE_CURRENT_LIST_DIR}/prefix.cmake")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
