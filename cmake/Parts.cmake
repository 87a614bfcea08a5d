set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
if(NOT LOCKSTEP_WASM)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
if(APPLE)
  add_compile_definitions(_DARWIN_C_SOURCE)
elseif(WIN32)
  enable_language(RC)
  add_compile_definitions(_WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN NOMINMAX) # Windows 10
endif()
if(MINGW)
  add_compile_definitions(__USE_MINGW_ANSI_STDIO=1) # C's printf formats, such as %zu.
  add_compile_definitions(_POSIX_THREAD_SAFE_FUNCTIONS=200112L) # gmtime_r
  add_compile_definitions(getc_unlocked=getc)
  add_link_options(-static) # Nothing that we ship needs MinGW's own DLLs.
  add_link_options(LINKER:--stack,8388608) # A main thread runs systems too, as on Linux.
endif()

# The public headers alone: all that a game needs.
add_library(lockstep_game INTERFACE)
add_library(Lockstep::game ALIAS lockstep_game)
target_link_libraries(lockstep_game INTERFACE $<$<NOT:$<PLATFORM_ID:Windows>>:m>)
# The declaring macros need the standard preprocessor, which MSVC's C++ does not use by default.
target_compile_options(lockstep_game INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,MSVC>:/Zc:preprocessor>)
target_include_directories(lockstep_game INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/shared/include>")

function(lockstep_strict target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wconversion -Wshadow
    $<$<BOOL:${LOCKSTEP_WERROR}>:-Werror>)
  if(MINGW) # Its own isnan and isfinite set this off.
    target_compile_options(${target} PRIVATE -Wno-float-conversion)
  endif()
endfunction()

# lockstep_part_library(<name> <sources> <library>...): ls_<name>, with the settings of every part.
function(lockstep_part_library name sources)
  get_filename_component(side "${CMAKE_CURRENT_SOURCE_DIR}" DIRECTORY)
  add_library(ls_${name} STATIC ${sources})
  target_include_directories(ls_${name} PUBLIC "${side}")
  target_link_libraries(ls_${name} PUBLIC lockstep_game ${ARGN})
  lockstep_strict(ls_${name})
  lockstep_game_flags(ls_${name})
endfunction()

# lockstep_part(<library>...): the static library ls_<folder>, from the calling folder's sources.
# Its headers are included as "<folder>/<name>.h". Subfolders in LOCKSTEP_SYSTEM_FOLDERS count too.
function(lockstep_part)
  get_filename_component(folder "${CMAKE_CURRENT_SOURCE_DIR}" NAME)
  list(TRANSFORM LOCKSTEP_SYSTEM_FOLDERS APPEND /*.c OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS *.c ${patterns})
  lockstep_part_library(${folder} "${sources}" ${ARGN})
endfunction()

# lockstep_split_part(<name> SOURCES <file>... LIBRARIES <library>...): moves these sources of the
# calling folder's part into the library ls_<name>, for those who must link without the rest.
function(lockstep_split_part name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  get_filename_component(folder "${CMAKE_CURRENT_SOURCE_DIR}" NAME)
  list(TRANSFORM arg_SOURCES PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
  get_target_property(rest ls_${folder} SOURCES)
  list(REMOVE_ITEM rest ${arg_SOURCES})
  set_target_properties(ls_${folder} PROPERTIES SOURCES "${rest}")
  target_link_libraries(ls_${folder} PUBLIC ls_${name})
  lockstep_part_library(${name} "${arg_SOURCES}" ${arg_LIBRARIES})
endfunction()

# lockstep_server_only(<file>...): these sources of the calling folder serve `lockstep serve` alone.
function(lockstep_server_only)
  if(NOT LOCKSTEP_SERVER)
    set_source_files_properties(${ARGN} PROPERTIES HEADER_FILE_ONLY ON)
  endif()
endfunction()

# lockstep_program(<target>): for the programs that are installed.
function(lockstep_program target)
  lockstep_strict(${target})
  if(WIN32)
    target_sources(${target} PRIVATE "${PROJECT_SOURCE_DIR}/shared/os/windows/program.rc")
  endif()
endfunction()

# lockstep_add_folders(<pattern>...): adds each matching folder that has a CMakeLists.txt.
function(lockstep_add_folders)
  list(TRANSFORM ARGN APPEND /CMakeLists.txt)
  file(GLOB lists CONFIGURE_DEPENDS ${ARGN})
  list(REMOVE_DUPLICATES lists)
  foreach(list IN LISTS lists)
    get_filename_component(folder "${list}" DIRECTORY)
    add_subdirectory("${folder}")
  endforeach()
endfunction()
