# Whether the compiler that LockstepWasm.cmake names can link a program.
function(lockstep_has_wasm_toolchain variable toolchain)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/lockstep_wasm_check")
  file(REMOVE_RECURSE "${folder}")
  file(WRITE "${folder}/CMakeLists.txt" "cmake_minimum_required(VERSION 3.21)\nproject(check C)\n"
       "include(CheckIncludeFile)\ncheck_include_file(stdio.h found)\n"
       "if(NOT found)\n  message(FATAL_ERROR)\nendif()\n")
  execute_process(COMMAND "${CMAKE_COMMAND}" -S . -B build -G "${CMAKE_GENERATOR}"
                          --toolchain "${toolchain}" ${ARGN}
                  WORKING_DIRECTORY "${folder}" RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  string(COMPARE EQUAL "${failed}" 0 works)
  set(${variable} ${works} PARENT_SCOPE)
endfunction()

# lockstep_add_wasm(<target>): for a game of lockstep_add_game(), also builds its .wasm file beside
# the module, where `lockstep serve` finds it for the page to predict with. That configures this
# project once more, for WebAssembly. Without the toolchain it only says what is missing.
function(lockstep_add_wasm target)
  if(CMAKE_CROSSCOMPILING OR NOT TARGET Lockstep::lockstep)
    return()
  endif()
  set(package "${LOCKSTEP_WASM_PACKAGE}")
  get_target_property(imported Lockstep::lockstep IMPORTED)
  if(NOT package AND imported)
    get_target_property(program Lockstep::lockstep LOCATION)
    get_filename_component(package "${program}/../../share/lockstep/wasm32" ABSOLUTE)
  endif()
  set(toolchain "${package}/lib/cmake/Lockstep/LockstepWasm.cmake")
  if(NOT EXISTS "${toolchain}")
    message(STATUS "${target}: the page will not predict: this Lockstep has no WebAssembly package. "
                   "LOCKSTEP_WASM_PACKAGE may name one, which `./dev cross wasm` makes")
    return()
  endif()
  set(settings "")
  foreach(name LOCKSTEP_WASM_CLANG LOCKSTEP_WASI_INCLUDE)
    if(${name})
      list(APPEND settings "-D${name}=${${name}}")
    endif()
  endforeach()
  lockstep_has_wasm_toolchain(works "${toolchain}" ${settings})
  if(NOT works)
    message(STATUS "${target}: the page will not predict: that needs the Debian packages clang-19, "
                   "lld-19, libclang-rt-19-dev-wasm32 and wasi-libc")
    return()
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_wasm")
  set(name "$<TARGET_FILE_BASE_NAME:${target}>.wasm")
  include(ExternalProject)
  ExternalProject_Add(${target}_wasm
    SOURCE_DIR "${PROJECT_SOURCE_DIR}" PREFIX "${folder}" BINARY_DIR "${folder}/build"
    CMAKE_ARGS --toolchain "${toolchain}" -DCMAKE_BUILD_TYPE=Release ${settings}
               "-DCMAKE_LIBRARY_OUTPUT_DIRECTORY=${folder}"
    BUILD_COMMAND "${CMAKE_COMMAND}" --build . --target ${target} BUILD_ALWAYS ON
    INSTALL_COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${folder}/${name}"
                    "$<TARGET_FILE_DIR:${target}>/${name}")
endfunction()
