# macOS, with zig, which needs no Apple SDK. CROSS_TARGET is macos-arm64 or macos-x86_64.
include("${CMAKE_CURRENT_LIST_DIR}/prefix.cmake")
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_VERSION 22) # macOS 13
string(REPLACE macos- "" CMAKE_SYSTEM_PROCESSOR "${CROSS_TARGET}")
string(REPLACE arm64 aarch64 cpu "${CMAKE_SYSTEM_PROCESSOR}")

set(zig "${LOCKSTEP_CROSS_CACHE}/zig/bin/zig")
set(CMAKE_C_COMPILER "${zig}" cc -target ${cpu}-macos.13.0)
set(CMAKE_C_FLAGS_INIT -g0) # zig adds debug information unless it is told not to.
foreach(kind EXE SHARED MODULE) # For libiconv.tbd.
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-L\"${CMAKE_CURRENT_LIST_DIR}\"")
endforeach()
set(CMAKE_USER_MAKE_RULES_OVERRIDE "${CMAKE_CURRENT_LIST_DIR}/zig_rules.cmake")

# zig has no install_name_tool, so files are linked with their final names and paths.
set(CMAKE_INSTALL_NAME_TOOL false)
set(CMAKE_INSTALL_NAME_DIR @rpath)
set(CMAKE_BUILD_WITH_INSTALL_NAME_DIR ON)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
