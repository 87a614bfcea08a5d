# The public libraries, what `cmake --install` copies, and the .deb.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# public_library(<name> <file name> <part>...): Lockstep::<name>, which exports what the parts mark
# LS_API and the version script cmake/<name>.map lets through.
function(public_library name file_name)
  set(target lockstep_${name}_library)
  set(exports "${PROJECT_SOURCE_DIR}/cmake/${name}.map")
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  add_library(${target} SHARED ${objects})
  add_library(Lockstep::${name} ALIAS ${target})
  target_link_libraries(${target} PUBLIC lockstep_game PRIVATE ${ARGN})
  target_link_options(${target} PRIVATE
    "LINKER:--version-script=${exports}" LINKER:--as-needed LINKER:--gc-sections)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${file_name} EXPORT_NAME ${name} LINKER_LANGUAGE C LINK_DEPENDS "${exports}"
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib" VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR})
endfunction()

public_library(engine lockstep ls_sim ls_snapshot ls_ecs ls_schema ls_os ls_base)
public_library(client lockstep-client ls_connection ls_session ls_base)
target_include_directories(lockstep_client_library INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/client/include>")
set_target_properties(lockstep_game PROPERTIES EXPORT_NAME game)
add_executable(Lockstep::lockstep ALIAS lockstep)
add_executable(Lockstep::lockstep-client ALIAS lockstep-client)

if(NOT LOCKSTEP_INSTALL)
  return()
endif()

install(TARGETS lockstep lockstep-client lockstep_game lockstep_engine_library
                lockstep_client_library
        EXPORT Lockstep INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY shared/include/ client/include/ TYPE INCLUDE FILES_MATCHING PATTERN "*.h")
set(doc_folder "${CMAKE_INSTALL_DATAROOTDIR}/doc/lockstep")
install(DIRECTORY docs/ DESTINATION "${doc_folder}")
install(DIRECTORY examples DESTINATION "${doc_folder}" REGEX "predict/CMakeLists.txt$" EXCLUDE)
install(DIRECTORY shared/games/arena shared/games/armies shared/games/life
        DESTINATION "${doc_folder}/shared/games")
install(FILES LICENSE DESTINATION "${doc_folder}")

# ---- find_package(Lockstep), from an installed tree or straight from this build folder.

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/Lockstep")
set(package_files LockstepConfig.cmake LockstepGame.cmake)
foreach(file IN LISTS package_files)
  configure_file(cmake/${file} ${file} COPYONLY)
endforeach()
write_basic_package_version_file(LockstepConfigVersion.cmake COMPATIBILITY SameMajorVersion)
list(APPEND package_files LockstepConfigVersion.cmake)
list(TRANSFORM package_files PREPEND "${PROJECT_BINARY_DIR}/")
install(FILES ${package_files} DESTINATION "${package_folder}")
install(EXPORT Lockstep NAMESPACE Lockstep:: FILE LockstepTargets.cmake
        DESTINATION "${package_folder}")
export(EXPORT Lockstep NAMESPACE Lockstep:: FILE LockstepTargets.cmake)

# ---- pkg-config. Paths are relative to the file, so an installed tree may move.

function(pkg_config_file name description cflags libs)
  file(RELATIVE_PATH to_headers "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig"
       "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  list(JOIN cflags " " cflags)
  configure_file(cmake/lockstep.pc.in ${name}.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${name}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()

lockstep_float_flags(float_flags)
pkg_config_file(lockstep-game "Headers and flags for a game module"
                "${float_flags};-fPIC;-fvisibility=hidden" -lm)
pkg_config_file(lockstep "The deterministic engine" "${float_flags}" "-L\${libdir} -llockstep -lm")
pkg_config_file(lockstep-client "The client library" "" "-L\${libdir} -llockstep-client -lm")

# ---- `cpack` in the build folder.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME lockstep)
set(CPACK_PACKAGE_CONTACT "The Lockstep authors")
set(CPACK_PACKAGE_DESCRIPTION
    "The server, the client, their libraries, and the headers and CMake package for games.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION games)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, gcc, make")
if(LOCKSTEP_HTTP)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libwebsockets-evlib-uv) # A plugin, which no scan finds.
endif()
include(CPack)
