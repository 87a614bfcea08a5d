# Libraries are found through pkg-config, and only if the options need it.
find_package(PkgConfig REQUIRED)

# lockstep_dependency(<name> <module>... [HEADER <file>]): PkgConfig::<name>, from the first module
# that exists. HEADER is for a library that ships no .pc file, which is then found by its files.
function(lockstep_dependency name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" HEADER "")
  pkg_search_module(${name} IMPORTED_TARGET GLOBAL ${arg_UNPARSED_ARGUMENTS})
  if(NOT ${name}_FOUND AND arg_HEADER)
    # A cross build's other libraries show where its own lie.
    find_library(${name}_LIBRARY NAMES ${name} lib${name} HINTS ${xxhash_LIBRARY_DIRS} REQUIRED)
    find_path(${name}_INCLUDE_DIR ${arg_HEADER} HINTS ${xxhash_INCLUDE_DIRS} REQUIRED)
    add_library(PkgConfig::${name} INTERFACE IMPORTED GLOBAL)
    target_link_libraries(PkgConfig::${name} INTERFACE "${${name}_LIBRARY}")
    target_include_directories(PkgConfig::${name} INTERFACE "${${name}_INCLUDE_DIR}")
    set(${name}_LIBRARIES ${name} CACHE INTERNAL "")
  elseif(NOT ${name}_FOUND AND VCPKG_TOOLCHAIN) # Not every port has a .pc file.
    find_library(${name}_LIBRARY ${name} REQUIRED)
    add_library(PkgConfig::${name} INTERFACE IMPORTED GLOBAL)
    target_link_libraries(PkgConfig::${name} INTERFACE "${${name}_LIBRARY}")
    target_include_directories(PkgConfig::${name} INTERFACE
                               "${VCPKG_INSTALLED_DIR}/${VCPKG_TARGET_TRIPLET}/include")
    set(${name}_LIBRARIES ${name} CACHE INTERNAL "")
  elseif(NOT ${name}_FOUND)
    list(JOIN ARGN " or " modules)
    message(FATAL_ERROR "pkg-config cannot find ${modules}. docs/building.md says where the "
                        "libraries come from, and which options leave some out.")
  else()
    # msgpack-c 6.0.1 names a relative include folder, which CMake refuses.
    set(folders ${${name}_INCLUDE_DIRS})
    list(FILTER folders INCLUDE REGEX "^(/|[A-Za-z]:)")
    set_target_properties(PkgConfig::${name} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${folders}")
  endif()
endfunction()

if(LOCKSTEP_WASM)
  add_library(Threads::Threads INTERFACE IMPORTED)
  include_directories("${PROJECT_SOURCE_DIR}/shared/os/wasm/include") # Locks that do nothing.
else()
  find_package(Threads REQUIRED)
endif()

lockstep_dependency(xxhash libxxhash)
lockstep_dependency(jansson jansson)
lockstep_dependency(csv libcsv HEADER csv.h)
if(LOCKSTEP_CLIENT OR LOCKSTEP_WASM)
  lockstep_dependency(zstd libzstd)
  lockstep_dependency(msgpack msgpack-c msgpack)
endif()
if(LOCKSTEP_CLIENT)
  lockstep_dependency(sodium libsodium)
  lockstep_dependency(enet libenet)
  if(WIN32)
    target_link_libraries(PkgConfig::enet INTERFACE ws2_32 winmm)
  endif()
endif()
if(LOCKSTEP_SERVER)
  lockstep_dependency(uv libuv)
  lockstep_dependency(inih inih)
endif()

# Only some builds of xxHash have the entry points that choose a vector width at run time. Debian
# leaves them out of libxxhash.a, so a program that links our static libraries needs libxxhash.so.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::xxhash)
check_symbol_exists(XXH3_64bits_dispatch xxh_x86dispatch.h LOCKSTEP_HAVE_XXH_DISPATCH)
unset(CMAKE_REQUIRED_LIBRARIES)

# lockstep_tests_lack(<variable>): what the tests need and this build does not have.
function(lockstep_tests_lack variable)
  include(CheckLanguage)
  check_language(CXX)
  pkg_check_modules(cmocka QUIET cmocka)
  # Debian's python3-* packages are visible only to its own Python.
  find_program(LOCKSTEP_PYTHON python3 HINTS /usr/bin)
  set(lacking "")
  if(NOT cmocka_FOUND)
    list(APPEND lacking cmocka)
  endif()
  if(NOT CMAKE_CXX_COMPILER)
    list(APPEND lacking "a C++ compiler")
    unset(CMAKE_CXX_COMPILER CACHE) # So that the next run looks again.
  endif()
  if(NOT LOCKSTEP_PYTHON)
    list(APPEND lacking python3)
  endif()
  if(NOT LOCKSTEP_PROGRAMS)
    list(APPEND lacking LOCKSTEP_PROGRAMS=ON)
  endif()
  if(APPLE OR MSVC)
    list(APPEND lacking "a linker with --wrap")
  endif()
  list(JOIN lacking ", " lacking)
  set(${variable} "${lacking}" PARENT_SCOPE)
endfunction()
