# lockstep_embed(<target> <table> <folder> <pattern>...)
# Compiles the files under <folder> that match into `const ls_embedded_file <table>[]`
# (os/embedded.h), each named by its path in the folder. <target> is one of the calling folder's.
function(lockstep_embed target table folder)
  get_filename_component(folder "${folder}" ABSOLUTE)
  list(TRANSFORM ARGN PREPEND "${folder}/")
  file(GLOB paths CONFIGURE_DEPENDS LIST_DIRECTORIES false ${ARGN})
  list(SORT paths)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${table}.c")
  add_custom_command(OUTPUT "${source}"
    COMMAND "${CMAKE_COMMAND}" "-DTABLE=${table}" "-DFOLDER=${folder}" "-DPATHS=${paths}"
            "-DSOURCE=${source}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${paths} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}" VERBATIM)
  target_sources(${target} PRIVATE "${source}")
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
  set(text "#include \"os/embedded.h\"\n\nconst ls_embedded_file ${TABLE}[] = {\n")
  foreach(path IN LISTS PATHS)
    file(RELATIVE_PATH name "${FOLDER}" "${path}")
    file(SIZE "${path}" size)
    file(READ "${path}" digits HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
    string(APPEND text "    {\"${name}\", (const uint8_t[]){${bytes}0}, ${size}},\n")
  endforeach()
  file(WRITE "${SOURCE}" "${text}    {0}};\n")
endif()
