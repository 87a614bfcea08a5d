# The libraries of a cross build, one entry each. `./dev cross` compiles them into a static prefix.
# Library.cmake explains an entry.
cmake_minimum_required(VERSION 3.21)
project(LockstepCrossLibraries LANGUAGES C)
include(Library.cmake)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden) # A program that loads our libraries may have its own copies.
set(NETWORKED "windows|macos|portable")
if(WIN32)
  set(enet_libs -lws2_32 -lwinmm)
  set(sodium_libs -ladvapi32)
elseif(CROSS_TARGET STREQUAL "portable")
  set(enet_options -DHAS_POLL -DHAS_FCNTL -DHAS_MSGHDR_FLAGS -DHAS_GETADDRINFO -DHAS_INET_PTON)
elseif(CROSS_TARGET STREQUAL "wasm")
  set(xxhash_options -U__wasm_simd128__) # Or it expects Emscripten's emulation of NEON.
  set(msgpack_cflags -include arpa/inet.h)
endif()

library(xxhash FROM xxhash/trixie MODULE libxxhash TOP_ONLY SOURCES xxhash.c HEADERS xxhash.h
        OPTIONS ${xxhash_options})

# Without the locale's decimal point, a host program's setlocale() would change how numbers parse.
set(json_inline inline)
set(json_have_long_long 1)
set(json_have_localeconv 1)
set(json_have_atomic_builtins 1)
set(json_have_sync_builtins 1)
file(WRITE "${CMAKE_BINARY_DIR}/empty/jansson_private_config.h" "")
library(jansson FROM jansson/trixie SOURCES src/*.c INCLUDES src HEADERS src/jansson.h
        CONFIGURE src/jansson_config.h.in jansson_config.h
        OPTIONS -DHAVE_STDINT_H -DHAVE_UNISTD_H -DHAVE_ATOMIC_BUILTINS -DUSE_WINDOWS_CRYPTOAPI
                $<$<PLATFORM_ID:Darwin,Linux>:-DUSE_URANDOM> -include fcntl.h
                "-I${CMAKE_BINARY_DIR}/empty")

library(csv FROM libcsv/trixie MODULE libcsv TOP_ONLY SOURCES libcsv.c HEADERS csv.h)

set(MSGPACK_ENDIAN_BIG_BYTE 0)
set(MSGPACK_ENDIAN_LITTLE_BYTE 1)
library(msgpackc FROM msgpack-c/bookworm MODULE msgpack SOURCES src/*.c INCLUDES include
        HEADERS include/ OPTIONS "-I${CMAKE_BINARY_DIR}/include/msgpackc/msgpack"
        CONFIGURE cmake/sysdep.h.in msgpack/sysdep.h cmake/pack_template.h.in msgpack/pack_template.h
        CFLAGS ${msgpack_cflags})

library(zstd FROM libzstd/trixie MODULE libzstd
        SOURCES lib/common/*.c lib/compress/*.c lib/decompress/*.c
        HEADERS lib/zstd.h lib/zstd_errors.h OPTIONS -DZSTD_DISABLE_ASM -DZSTD_TRACE=0)

library(sodium FROM libsodium/trixie MODULE libsodium TARGETS ${NETWORKED}
        SOURCES src/libsodium/*.c INCLUDES src/libsodium/include/sodium HEADERS src/libsodium/include/
        CONFIGURE builds/msvc/version.h sodium/version.h
        OPTIONS -DCONFIGURED=1 -DNATIVE_LITTLE_ENDIAN -DHAVE_TI_MODE -DHAVE_INLINE_ASM
                $<$<PLATFORM_ID:Darwin,Linux>:-DHAVE_PTHREAD> -fno-strict-aliasing -fno-strict-overflow
                "-I${CMAKE_BINARY_DIR}/include/sodium/sodium"
        CFLAGS -DSODIUM_STATIC LIBS ${sodium_libs})

library(enet FROM enet/trixie MODULE libenet TARGETS ${NETWORKED} TOP_ONLY SOURCES *.c
        INCLUDES include HEADERS include/ OPTIONS -DHAS_SOCKLEN_T ${enet_options} LIBS ${enet_libs})

library(cmocka FROM cmocka/trixie TARGETS windows SOURCES src/cmocka.c INCLUDES include
        HEADERS include/cmocka.h
        OPTIONS -DHAVE_SIGNAL_H -DHAVE_INTTYPES_H -DHAVE_MALLOC_H -DHAVE_STRINGS_H -DHAVE_SNPRINTF
                -DHAVE_VSNPRINTF -DHAVE_GCC_THREAD_LOCAL_STORAGE -DCMOCKA_STATIC)
