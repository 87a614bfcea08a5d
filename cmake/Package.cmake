# What `cmake --install` copies, and what `cpack` makes of it.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS ${LOCKSTEP_PUBLIC_TARGETS}
        EXPORT Lockstep INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY shared/include/ client/include/ TYPE INCLUDE FILES_MATCHING PATTERN "*.h")
set(doc_folder "${CMAKE_INSTALL_DATAROOTDIR}/doc/lockstep")
install(DIRECTORY docs/ DESTINATION "${doc_folder}")
install(DIRECTORY examples DESTINATION "${doc_folder}" REGEX "predict/CMakeLists.txt$" EXCLUDE)
install(DIRECTORY shared/games/arena shared/games/armies shared/games/life shared/games/skirmish
        DESTINATION "${doc_folder}/shared/games")
install(FILES LICENSE DESTINATION "${doc_folder}")
# For `lockstep new --godot`, if `./dev engines godot` has built it.
install(DIRECTORY build/engines/godot/addons DESTINATION share/lockstep/godot USE_SOURCE_PERMISSIONS OPTIONAL)
if(WIN32) # MSVC makes its import libraries from these.
  install(FILES "${PROJECT_BINARY_DIR}/lockstep.def" "${PROJECT_BINARY_DIR}/lockstep-client.def"
          TYPE LIB OPTIONAL)
endif()

# A cross build's dependencies are inside its programs, and its static libraries need them.
if(CROSS_PREFIX)
  set(bundled "${CMAKE_INSTALL_LIBDIR}/lockstep")
  install(DIRECTORY "${CROSS_PREFIX}/lib/" DESTINATION "${bundled}" FILES_MATCHING PATTERN "*.a"
          PATTERN "*cmocka*" EXCLUDE PATTERN pkgconfig EXCLUDE)
  install(DIRECTORY "${CROSS_PREFIX}/licenses" DESTINATION "${doc_folder}" PATTERN "cmocka*" EXCLUDE)
  if(MINGW) # Its runtime and its threads are linked in too.
    install(FILES /usr/share/doc/mingw-w64-common/copyright DESTINATION "${doc_folder}/licenses"
            RENAME mingw-w64.txt OPTIONAL)
  endif()
  target_link_directories(lockstep_game INTERFACE "$<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${bundled}>")
endif()

# ---- For browsers.

# Node takes a .js file for a module only beside such a package.json.
set(package_json "${PROJECT_BINARY_DIR}/loader/package.json")
file(CONFIGURE OUTPUT "${package_json}" CONTENT "{\"type\": \"module\"}\n")
set(shared_folder "${CMAKE_INSTALL_DATAROOTDIR}/lockstep")
if(LOCKSTEP_WASM)
  file(GLOB loader CONFIGURE_DEPENDS client/web/lib/wasm*.js)
  install(FILES ${loader} "${package_json}" DESTINATION "${shared_folder}/wasm")
  install(TARGETS game_arena game_armies game_life game_skirmish RUNTIME DESTINATION games)
elseif(LOCKSTEP_CLIENT)
  file(GLOB library CONFIGURE_DEPENDS client/web/lib/*.js)
  install(FILES ${library} "${package_json}" DESTINATION "${shared_folder}/js")
endif()

# The server and lockstep_add_wasm() look for the WebAssembly package above the program's bin/.
set(LOCKSTEP_WASM_PACKAGE "" CACHE PATH "An installed WebAssembly package, to go inside this one")
if(LOCKSTEP_WASM_PACKAGE AND LOCKSTEP_HTTP)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/lockstep")
  file(CREATE_LINK "${LOCKSTEP_WASM_PACKAGE}" "${PROJECT_BINARY_DIR}/share/lockstep/wasm32" SYMBOLIC)
  install(CODE "if(NOT EXISTS \"${LOCKSTEP_WASM_PACKAGE}/games\")
    message(WARNING \"The page will not predict: run ./dev cross wasm first\")
  endif()")
  install(DIRECTORY "${LOCKSTEP_WASM_PACKAGE}/" DESTINATION share/lockstep/wasm32 OPTIONAL
          REGEX "/doc/lockstep/(examples|shared|[^/]*\\.(md|png))$" EXCLUDE)
endif()

# ---- find_package(Lockstep), from an installed tree or straight from this build folder.

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/Lockstep")
set(package_files LockstepConfig.cmake LockstepGame.cmake LockstepPage.cmake)
if(LOCKSTEP_WASM)
  list(APPEND package_files LockstepWasm.cmake)
endif()
foreach(file IN LISTS package_files)
  configure_file(cmake/${file} ${file} COPYONLY)
endforeach()
write_basic_package_version_file(LockstepConfigVersion.cmake COMPATIBILITY SameMajorVersion)
list(APPEND package_files LockstepConfigVersion.cmake)
list(TRANSFORM package_files PREPEND "${PROJECT_BINARY_DIR}/")
install(FILES ${package_files} DESTINATION "${package_folder}")
install(EXPORT Lockstep NAMESPACE Lockstep:: FILE LockstepTargets.cmake
        DESTINATION "${package_folder}")
# The static libraries of a build folder link targets that only this project has.
list(FILTER LOCKSTEP_PUBLIC_TARGETS EXCLUDE REGEX "_(static|wasm)$")
export(TARGETS ${LOCKSTEP_PUBLIC_TARGETS} NAMESPACE Lockstep:: FILE LockstepTargets.cmake)

# ---- pkg-config. Paths are relative to the file, so an installed tree may move.

# pkg_config_file(<name> <description> <cflags> <libs> [<static library>])
function(pkg_config_file name description cflags libs)
  if(ARGN)
    get_target_property(private_libs ${ARGN} LINK_NAMES)
    list(TRANSFORM private_libs PREPEND -l)
    if(CROSS_PREFIX)
      list(PREPEND private_libs "-L\${libdir}/lockstep")
    endif()
    list(JOIN private_libs " " private_libs)
  endif()
  file(RELATIVE_PATH to_headers "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig"
       "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  list(JOIN cflags " " cflags)
  configure_file(cmake/lockstep.pc.in ${name}.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${name}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()

lockstep_float_flags(float_flags)
if(NOT LOCKSTEP_WASM)
  pkg_config_file(lockstep-game "Headers and flags for a game module"
                  "${float_flags};-fPIC;-fvisibility=hidden" -lm)
  pkg_config_file(lockstep "The deterministic engine" "${float_flags}" "-L\${libdir} -llockstep -lm"
                  lockstep_engine_static)
endif()
if(LOCKSTEP_CLIENT)
  pkg_config_file(lockstep-client "The client library" "" "-L\${libdir} -llockstep-client -lm"
                  lockstep_client_static)
endif()

# ---- `cpack` in the build folder.

if(LOCKSTEP_LINUX)
  set(CPACK_GENERATOR DEB)
else()
  set(CPACK_GENERATOR ZIP)
endif()
if(CROSS_TARGET)
  set(CPACK_SYSTEM_NAME ${CROSS_TARGET})
endif()
set(CPACK_PACKAGE_NAME lockstep)
set(CPACK_PACKAGE_CONTACT "The Lockstep authors")
set(CPACK_PACKAGE_DESCRIPTION
    "The server, the client, their libraries, and the headers and CMake package for games.")
if(LOCKSTEP_LINUX OR MINGW)
  set(CPACK_STRIP_FILES ON)
endif()
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION games)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# To build a game, natively and for the page. `lockstep check` runs binutils' objdump.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "cmake, gcc, make, binutils, clang-19, lld-19, libclang-rt-19-dev-wasm32, wasi-libc")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates) # For a webhook over HTTPS.
if(LOCKSTEP_HTTP AND websockets_VERSION VERSION_GREATER_EQUAL 4.1)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libwebsockets-evlib-uv) # A plugin, which no scan finds.
endif()
include(CPack)
