# Every library comes from the system, through pkg-config.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET GLOBAL jansson)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET GLOBAL libzstd)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET GLOBAL libsodium)
pkg_check_modules(enet REQUIRED IMPORTED_TARGET GLOBAL libenet)
pkg_check_modules(uv REQUIRED IMPORTED_TARGET GLOBAL libuv)
pkg_search_module(msgpack REQUIRED IMPORTED_TARGET GLOBAL msgpack-c msgpack)

# Only some builds of xxHash have the entry points that choose a vector width at run time.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::xxhash)
check_symbol_exists(XXH3_64bits_dispatch xxh_x86dispatch.h LOCKSTEP_HAVE_XXH_DISPATCH)
unset(CMAKE_REQUIRED_LIBRARIES)
