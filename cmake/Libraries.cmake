# The public libraries, each shared and static: Lockstep::engine, Lockstep::engine_static,
# Lockstep::client and Lockstep::client_static.

# Sets `parts` to the given parts and all that they link, and `externals` to the other libraries.
function(link_closure)
  set(queue ${ARGN})
  set(parts "")
  set(externals "")
  while(queue)
    list(POP_FRONT queue item)
    if(item MATCHES "^ls_" AND NOT item IN_LIST parts)
      list(APPEND parts ${item})
      get_target_property(linked ${item} LINK_LIBRARIES)
      list(APPEND queue ${linked})
    elseif(NOT item MATCHES "^(ls_|lockstep_|::@)")
      list(APPEND externals ${item})
    endif()
  endwhile()
  list(REMOVE_DUPLICATES externals)
  set(parts ${parts} PARENT_SCOPE)
  set(externals ${externals} PARENT_SCOPE)
endfunction()

# public_functions(<variable> <header>...): those declared on a line that starts with LS_API.
function(public_functions variable)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(names "")
  foreach(header IN LISTS ARGN)
    file(READ "${header}" text)
    string(REGEX MATCHALL "\nLS_API [^;(]*\\(" declarations "${text}")
    list(TRANSFORM declarations REPLACE "^.*[^a-z0-9_]([a-z0-9_]+)\\($" "\\1")
    list(APPEND names ${declarations})
  endforeach()
  set(${variable} ${names} PARENT_SCOPE)
endfunction()

# export_only(<target> <header>...): exports the headers' public functions. A list, unlike
# dllexport, lets one object file serve the static library too, and keeps the client's copy of the
# engine to itself.
function(export_only target)
  public_functions(names ${ARGN})
  get_target_property(file ${target} OUTPUT_NAME)
  if(WIN32)
    set(file "${PROJECT_BINARY_DIR}/${file}.def")
    list(JOIN names "\n" names)
    set(text "EXPORTS\n${names}\n")
    target_sources(${target} PRIVATE "${file}")
  elseif(APPLE)
    set(file "${PROJECT_BINARY_DIR}/${file}.exports")
    list(JOIN names "\n_" names)
    set(text "_${names}\n")
    target_link_options(${target} PRIVATE "LINKER:-exported_symbols_list,${file}"
      LINKER:-dead_strip,-dead_strip_dylibs)
  else()
    set(file "${PROJECT_BINARY_DIR}/${file}.map")
    set(text "{ global: ${names}; local: *; };\n")
    # Both libraries export ls_buffer_free. Each must call its own, which knows its allocator.
    # The library stays loaded, since the thread of a name lookup may outlive its client.
    target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete
      "LINKER:--version-script=${file}" LINKER:--as-needed LINKER:--gc-sections)
  endif()
  file(CONFIGURE OUTPUT "${file}" CONTENT "${text}" @ONLY)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS "${file}")
endfunction()

# An installed static library names its dependencies by their linker names, which the property
# LINK_NAMES keeps for pkg-config.
function(link_externals target)
  set(names "")
  foreach(item IN LISTS ARGN)
    target_link_libraries(${target} PRIVATE "$<BUILD_INTERFACE:${item}>")
    if(item MATCHES "^PkgConfig::(.+)")
      list(APPEND names ${${CMAKE_MATCH_1}_LIBRARIES})
    elseif(NOT item STREQUAL "Threads::Threads")
      list(APPEND names ${item})
    elseif(NOT LOCKSTEP_WASM)
      list(APPEND names pthread)
    endif()
  endforeach()
  foreach(name IN LISTS names)
    target_link_libraries(${target} INTERFACE "$<INSTALL_INTERFACE:${name}>")
  endforeach()
  set_target_properties(${target} PROPERTIES LINK_NAMES "${names}")
endfunction()

# public_library(<name> <file name> PARTS <part>... HEADERS <header>... [INCLUDES <folder>])
function(public_library name file_name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" INCLUDES "PARTS;HEADERS")
  link_closure(${arg_PARTS})
  list(TRANSFORM parts REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)

  set(static lockstep_${name}_static)
  set(targets ${static})
  add_library(${static} STATIC ${objects})
  add_library(Lockstep::${name}_static ALIAS ${static})
  link_externals(${static} ${externals})
  # MSVC's import library has the plain name.
  set_target_properties(${static} PROPERTIES
    EXPORT_NAME ${name}_static OUTPUT_NAME ${file_name}$<$<BOOL:${MSVC}>:-static>)

  set(shared lockstep_${name}_library)
  list(APPEND targets ${shared})
  list(TRANSFORM arg_PARTS REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  add_library(${shared} SHARED ${objects})
  add_library(Lockstep::${name} ALIAS ${shared})
  target_link_libraries(${shared} PRIVATE ${arg_PARTS})
  set_target_properties(${shared} PROPERTIES EXPORT_NAME ${name} OUTPUT_NAME ${file_name}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  if(WIN32)
    set_target_properties(${shared} PROPERTIES PREFIX "")
  endif()
  export_only(${shared} ${arg_HEADERS})

  foreach(target IN LISTS targets)
    target_link_libraries(${target} PUBLIC lockstep_game)
    target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${arg_INCLUDES}>")
  endforeach()
  set_target_properties(${targets} PROPERTIES LINKER_LANGUAGE C
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
    ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
  set(LOCKSTEP_PUBLIC_TARGETS ${LOCKSTEP_PUBLIC_TARGETS} ${targets} PARENT_SCOPE)
endfunction()

set(LOCKSTEP_PUBLIC_TARGETS lockstep_game)
set_target_properties(lockstep_game PROPERTIES EXPORT_NAME game)
if(LOCKSTEP_WASM)
  include(cmake/Wasm.cmake)
  return()
endif()

file(GLOB headers CONFIGURE_DEPENDS shared/include/lockstep/*.h)
public_library(engine lockstep PARTS ls_sim ls_snapshot ls_data_file ls_ecs ls_schema ls_os ls_base
               HEADERS ${headers})
if(LOCKSTEP_CLIENT)
  list(FILTER headers INCLUDE REGEX "/common\\.h$")
  file(GLOB client_headers CONFIGURE_DEPENDS client/include/lockstep/*.h)
  public_library(client lockstep-client PARTS ls_local ls_connection ls_session ls_base
                 HEADERS ${headers} ${client_headers} INCLUDES "${PROJECT_SOURCE_DIR}/client/include")
endif()
if(LOCKSTEP_PROGRAMS)
  add_executable(Lockstep::lockstep ALIAS lockstep)
  add_executable(Lockstep::lockstep-client ALIAS lockstep-client)
  list(APPEND LOCKSTEP_PUBLIC_TARGETS lockstep lockstep-client)
endif()
