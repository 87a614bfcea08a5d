# The flags that give float arithmetic the same bits on every machine: no fused multiply-add, no
# reordering, and no extra precision.
function(lockstep_float_flags variable)
  set(flags -ffp-contract=off -fno-fast-math -fno-math-errno)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^i.86$" OR
     (CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND CMAKE_SIZEOF_VOID_P EQUAL 4))
    list(APPEND flags -msse2 -mfpmath=sse) # In place of the x87.
  elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^s390" AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
    list(APPEND flags -fexcess-precision=fast) # Under -std=c11, floats would be computed as doubles.
  endif()
  # gcc does not align the stack for AVX on Windows, and an aligned move would crash.
  if(MINGW AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
    list(APPEND flags -Wa,-muse-unaligned-vector-move)
  endif()
  set(${variable} ${flags} PARENT_SCOPE)
endfunction()

# lockstep_game_flags(<target>): for any target that holds game code.
function(lockstep_game_flags target)
  if(MSVC)
    message(FATAL_ERROR "${target}: game code needs gcc or clang, and not MSVC. Configure a new "
                        "build folder with -G Ninja -DCMAKE_C_COMPILER=gcc")
  endif()
  lockstep_float_flags(flags)
  target_compile_options(${target} PRIVATE ${flags})
  # Linking with -ffast-math adds start-up code that changes the floating-point mode.
  target_link_options(${target} PRIVATE -fno-fast-math)
endfunction()

# lockstep_default_data(<folder> <output folder>): writes "default_data.h", which holds the folder's
# files as `default_data`, for the member of that name in LS_GAME.
function(lockstep_default_data folder output)
  get_filename_component(folder "${folder}" ABSOLUTE)
  if(NOT IS_DIRECTORY "${folder}")
    message(FATAL_ERROR "DATA must name the folder of a game's data, and ${folder} is no folder")
  endif()
  string(REGEX REPLACE "[][*?]" "[\\0]" pattern "${folder}")
  # Hidden files are left out, such as the ._level.tmj that macOS puts beside a copy.
  set(extensions "[jJ][sS][oO][nN]" "[tT][mM][jJ]" "[cC][sS][vV]" "[tT][sS][vV]")
  list(TRANSFORM extensions PREPEND "${pattern}/[!.]*." OUTPUT_VARIABLE patterns)
  file(GLOB paths CONFIGURE_DEPENDS LIST_DIRECTORIES false ${patterns})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})
  set(text "#include <lockstep/types.h>\n\n")
  set(table "")
  foreach(path IN LISTS paths)
    get_filename_component(name "${path}" NAME)
    string(MAKE_C_IDENTIFIER "default_data_${name}" array)
    file(READ "${path}" digits HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
    string(APPEND text "static const unsigned char ${array}[] = {${bytes}0};\n")
    string(APPEND table "    {NULL, \"${name}\", ${array}, sizeof ${array} - 1},\n")
  endforeach()
  string(APPEND text "static const ls_data_file default_data[] = {\n${table}    {NULL, NULL, NULL, 0}};\n")
  file(CONFIGURE OUTPUT "${output}/default_data.h" CONTENT "${text}" @ONLY)
endfunction()

# lockstep_add_game(<target> <source>... [DATA <folder>]): builds a module that `--game` loads,
# <target>.so or on Windows <target>.dll. For WebAssembly it builds <target>.wasm, which holds the
# engine too. The folder holds the game's default data.
function(lockstep_add_game target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" DATA "")
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "wasm32")
    add_executable(${target} ${arg_UNPARSED_ARGUMENTS})
    target_link_libraries(${target} PRIVATE Lockstep::wasm)
    # It goes where a module would.
    set_target_properties(${target} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY "$<TARGET_PROPERTY:${target},LIBRARY_OUTPUT_DIRECTORY>")
  else()
    add_library(${target} MODULE ${arg_UNPARSED_ARGUMENTS})
  endif()
  if(arg_DATA)
    lockstep_default_data("${arg_DATA}" "${CMAKE_CURRENT_BINARY_DIR}/${target}_data")
    target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${target}_data")
  endif()
  if(MINGW)
    target_link_options(${target} PRIVATE -static) # The module needs none of MinGW's own DLLs.
  endif()
  target_link_libraries(${target} PRIVATE Lockstep::game)
  if(CMAKE_CXX_COMPILER_LOADED) # Clang 14 and 15 default to C++14, in which a game does not load.
    target_compile_features(${target} PRIVATE cxx_std_17)
  endif()
  # Descriptors leave out the members that they do not need, which g++ takes for an oversight.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-missing-field-initializers>)
  # A desync's trace says how the module was compiled. Only ELF files have a place for that.
  target_compile_options(${target} PRIVATE $<$<PLATFORM_ID:Linux>:-frecord-gcc-switches>)
  set_target_properties(${target} PROPERTIES
    PREFIX "" C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
  lockstep_game_flags(${target})
endfunction()

# lockstep_add_sanitized_game(<target>): builds that game a second time, with AddressSanitizer and
# UndefinedBehaviorSanitizer, as <module>.sanitized. `lockstep check` finds it beside the module.
# It adds nothing where the check could not load the file, or beside ThreadSanitizer.
function(lockstep_add_sanitized_game game)
  if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR CMAKE_CROSSCOMPILING
     OR "${CMAKE_C_FLAGS} ${CMAKE_CXX_FLAGS}" MATCHES "-fsanitize=thread")
    return()
  endif()
  # At the end of the folder's script, the game has all of its sources and flags.
  cmake_language(EVAL CODE "cmake_language(DEFER CALL lockstep_copy_with_sanitizers ${game})")
endfunction()

function(lockstep_copy_with_sanitizers game)
  set(language C)
  if(NOT CMAKE_C_COMPILER_LOADED)
    set(language CXX)
  endif()
  set(flags -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  set(link_flags ${flags})
  if(CMAKE_${language}_COMPILER_ID MATCHES "Clang") # Its runtime is not on the loader's path.
    execute_process(COMMAND "${CMAKE_${language}_COMPILER}" -print-runtime-dir
                    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
    list(APPEND link_flags -shared-libasan "-Wl,-rpath,${runtime}")
  endif()
  include(CheckSourceCompiles)
  set(CMAKE_REQUIRED_QUIET ON)
  set(CMAKE_REQUIRED_LINK_OPTIONS ${link_flags})
  check_source_compiles(${language} "int main(void) { return 0; }" LOCKSTEP_HAS_SANITIZERS)
  if(NOT LOCKSTEP_HAS_SANITIZERS)
    message(STATUS "${game}: no sanitized build, since the compiler cannot link its sanitizers")
    return()
  endif()

  set(target ${game}_sanitized)
  add_library(${target} MODULE)
  foreach(property SOURCES OUTPUT_NAME LIBRARY_OUTPUT_DIRECTORY LINK_LIBRARIES LINK_OPTIONS
                   COMPILE_OPTIONS COMPILE_DEFINITIONS COMPILE_FEATURES INCLUDE_DIRECTORIES
                   C_STANDARD CXX_STANDARD C_VISIBILITY_PRESET CXX_VISIBILITY_PRESET)
    get_target_property(value ${game} ${property})
    if(value)
      set_property(TARGET ${target} PROPERTY ${property} "${value}")
    elseif(property STREQUAL "OUTPUT_NAME")
      set_property(TARGET ${target} PROPERTY OUTPUT_NAME ${game})
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX .so.sanitized)
  target_compile_options(${target} PRIVATE ${flags} -O1 -g -w) # The game's own build gives the warnings.
  target_link_options(${target} PRIVATE ${link_flags})
  add_dependencies(${game} ${target}) # So that it is never the older of the two.
endfunction()
