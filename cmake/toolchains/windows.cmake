# Windows x64, with MinGW. Programs run under Wine.
set(CROSS_TARGET windows)
include("${CMAKE_CURRENT_LIST_DIR}/prefix.cmake")
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
list(APPEND CMAKE_FIND_ROOT_PATH /usr/x86_64-w64-mingw32)

# Debian's Wine has no preloader, so a randomly placed heap now and then covers an address that
# Windows fixes, and the program exits before it starts. A container may forbid this remedy.
execute_process(COMMAND setarch -R true RESULT_VARIABLE refused OUTPUT_QUIET ERROR_QUIET)
set(fixed_addresses)
if(NOT refused)
  set(fixed_addresses setarch -R)
endif()

# The overrides stop Wine from downloading Mono and Gecko, and from adding desktop menus. WINEPATH
# lets a program outside bin/ find the DLLs. Wine takes the encoding of file names from the locale.
set(CMAKE_CROSSCOMPILING_EMULATOR
    env "WINEPREFIX=${LOCKSTEP_CROSS_CACHE}/wine" "WINEPATH=${CMAKE_BINARY_DIR}/bin" WINEDEBUG=-all
    "WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=" LC_ALL=C.UTF-8
    ${fixed_addresses} wine)
string(REPLACE ";" "\n" lines "${CMAKE_CROSSCOMPILING_EMULATOR}")
file(WRITE "${CMAKE_BINARY_DIR}/emulator.txt" "${lines}\n")
