# unpack(<variable> <package>/<release>): the folder of a Debian source package, with Debian's
# patches applied. It is fetched once for all targets, with the apt state of scripts/cross.sh.
function(unpack variable package)
  string(REPLACE / - name "${package}")
  set(folder "${LOCKSTEP_CROSS_CACHE}/sources/${name}")
  set(${variable} "${folder}" PARENT_SCOPE)
  if(IS_DIRECTORY "${folder}")
    return()
  endif()
  set(download "${CMAKE_BINARY_DIR}/download/${name}")
  file(MAKE_DIRECTORY "${download}" "${LOCKSTEP_CROSS_CACHE}/sources")
  execute_process(
    COMMAND apt-get -c "${LOCKSTEP_CROSS_CACHE}/apt/apt.conf" source --only-source ${package}
    WORKING_DIRECTORY "${download}" COMMAND_ERROR_IS_FATAL ANY)
  file(GLOB unpacked "${download}/*/debian")
  get_filename_component(unpacked "${unpacked}" DIRECTORY)
  file(RENAME "${unpacked}" "${folder}")
endfunction()

# library(<name> ...): compiles lib<name>.a, and installs it with its headers, licence and .pc file.
# Paths are relative to the source package.
#   FROM <package>/<release>      the Debian source package
#   MODULE <name>                 its name for pkg-config, if that is not <name>
#   TARGETS <regex>               the cross targets that need it, if not all
#   SOURCES <pattern>...          searched through subfolders, unless TOP_ONLY is given
#   INCLUDES <folder>...          for compiling it
#   HEADERS <file or folder>...   what its users include; "folder/" installs the contents
#   CONFIGURE <from> <to>...      headers made from templates, with the caller's variables
#   OPTIONS <flag>...             for compiling it
#   CFLAGS, LIBS <flag>...        for compiling it and its users, and for linking them
function(library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg TOP_ONLY "FROM;MODULE;TARGETS"
                        "SOURCES;INCLUDES;HEADERS;CONFIGURE;OPTIONS;CFLAGS;LIBS")
  if(arg_TARGETS AND NOT CROSS_TARGET MATCHES "${arg_TARGETS}")
    return()
  endif()
  unpack(folder ${arg_FROM})
  foreach(paths arg_SOURCES arg_INCLUDES arg_HEADERS)
    list(TRANSFORM ${paths} PREPEND "${folder}/")
  endforeach()

  set(generated "${CMAKE_BINARY_DIR}/include/${name}")
  file(MAKE_DIRECTORY "${generated}")
  while(arg_CONFIGURE)
    list(POP_FRONT arg_CONFIGURE from to)
    configure_file("${folder}/${from}" "${generated}/${to}" @ONLY)
  endwhile()

  if(arg_TOP_ONLY)
    file(GLOB sources ${arg_SOURCES})
  else()
    file(GLOB_RECURSE sources ${arg_SOURCES})
  endif()
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PRIVATE "${generated}" ${arg_INCLUDES})
  target_compile_options(${name} PRIVATE -w ${arg_OPTIONS} ${arg_CFLAGS})

  install(TARGETS ${name} DESTINATION lib)
  foreach(header IN LISTS arg_HEADERS ITEMS "${generated}/")
    if(IS_DIRECTORY "${header}")
      install(DIRECTORY "${header}" DESTINATION include FILES_MATCHING PATTERN "*.h")
    else()
      install(FILES "${header}" DESTINATION include)
    endif()
  endforeach()
  install(FILES "${folder}/debian/copyright" DESTINATION licenses RENAME ${name}.txt)

  if(NOT arg_MODULE)
    set(arg_MODULE ${name})
  endif()
  file(STRINGS "${folder}/debian/changelog" latest LIMIT_COUNT 1)
  string(REGEX MATCH "\\(([0-9]+:)?([0-9.]+)" _ "${latest}")
  list(JOIN arg_CFLAGS " " cflags)
  list(JOIN arg_LIBS " " libs)
  file(WRITE "${CMAKE_BINARY_DIR}/${arg_MODULE}.pc"
       "Name: ${name}\nDescription: Debian's ${arg_FROM}\nVersion: ${CMAKE_MATCH_2}\n"
       "Cflags: -I\${pcfiledir}/../../include ${cflags}\n"
       "Libs: -L\${pcfiledir}/.. -l${name} ${libs}\n")
  install(FILES "${CMAKE_BINARY_DIR}/${arg_MODULE}.pc" DESTINATION lib/pkgconfig)
endfunction()
