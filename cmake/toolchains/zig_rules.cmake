# Where zig's tools differ from Apple's. It links no bundles, but dlopen takes a library as well.
set(CMAKE_C_ARCHIVE_CREATE
    "\"${LOCKSTEP_CROSS_CACHE}/zig/bin/zig\" ar qcs --format=darwin <TARGET> <OBJECTS>")
set(CMAKE_C_ARCHIVE_APPEND "${CMAKE_C_ARCHIVE_CREATE}")
set(CMAKE_C_ARCHIVE_FINISH "")
set(CMAKE_RANLIB "" CACHE FILEPATH "zig's ar writes the index itself" FORCE)
set(CMAKE_SHARED_MODULE_CREATE_C_FLAGS "${CMAKE_SHARED_LIBRARY_CREATE_C_FLAGS}")

# zig's linker takes no list of exports, so LLVM's links the public libraries, against zig's
# description of the system library. As on macOS, libm is another name for that.
set(system_libraries "${CMAKE_BINARY_DIR}/system-libraries")
file(MAKE_DIRECTORY "${system_libraries}")
foreach(name System m)
  file(CREATE_LINK "${LOCKSTEP_CROSS_CACHE}/zig/lib/zig/libc/darwin/libSystem.tbd"
       "${system_libraries}/lib${name}.tbd" SYMBOLIC)
endforeach()
string(JOIN " " CMAKE_C_CREATE_SHARED_LIBRARY
  "clang-19 -target ${CMAKE_SYSTEM_PROCESSOR}-apple-macos13 -fuse-ld=lld -L\"${system_libraries}\""
  "<CMAKE_SHARED_LIBRARY_CREATE_C_FLAGS> <LINK_FLAGS> -o <TARGET>"
  "<SONAME_FLAG> <TARGET_INSTALLNAME_DIR><TARGET_SONAME> <OBJECTS> <LINK_LIBRARIES>")
