# Where zig's tools differ from Apple's. It links no bundles, but dlopen takes a library as well.
set(CMAKE_C_ARCHIVE_CREATE
    "\"${LOCKSTEP_CROSS_CACHE}/zig/bin/zig\" ar qcs --format=darwin <TARGET> <OBJECTS>")
set(CMAKE_C_ARCHIVE_APPEND "${CMAKE_C_ARCHIVE_CREATE}")
set(CMAKE_C_ARCHIVE_FINISH "")
set(CMAKE_RANLIB "" CACHE FILEPATH "zig's ar writes the index itself" FORCE)
set(CMAKE_SHARED_MODULE_CREATE_C_FLAGS "${CMAKE_SHARED_LIBRARY_CREATE_C_FLAGS}")
