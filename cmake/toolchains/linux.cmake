# A toolchain file for Debian's cross compilers. scripts/matrix.sh gives it:
#   CROSS_CPU        aarch64, s390x or i686
#   CROSS_LIBRARIES  a folder into which that CPU's library packages were unpacked
# It covers C alone, so build named targets: the few tests in C++ would be the host's.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CROSS_CPU CROSS_LIBRARIES)
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR ${CROSS_CPU})
set(CMAKE_C_COMPILER ${CROSS_CPU}-linux-gnu-gcc)

string(REPLACE i686 i386 family "${CROSS_CPU}")
set(libraries "${CROSS_LIBRARIES}/usr/lib/${family}-linux-gnu")
set(ENV{PKG_CONFIG_LIBDIR} "${libraries}/pkgconfig")
set(ENV{PKG_CONFIG_SYSROOT_DIR} "${CROSS_LIBRARIES}")
set(CMAKE_C_STANDARD_INCLUDE_DIRECTORIES "${CROSS_LIBRARIES}/usr/include")
set(CMAKE_LIBRARY_PATH "${libraries}") # Some .pc files name no folder.

# The cross compiler's own libc comes first, or an i686 program may load the host's.
set(runtime /usr/${CROSS_CPU}-linux-gnu)
set(CMAKE_CROSSCOMPILING_EMULATOR
    qemu-${family} -L ${runtime} -E "LD_LIBRARY_PATH=${runtime}/lib:${libraries}")
string(REPLACE ";" "\n" lines "${CMAKE_CROSSCOMPILING_EMULATOR}")
file(WRITE "${CMAKE_BINARY_DIR}/emulator.txt" "${lines}\n")
