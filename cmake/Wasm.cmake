# Lockstep::wasm, the static library that lockstep_add_game() links with a game into one .wasm file.
# It holds the engine, the verifier and the client library with local play. Each part's `wasm`
# subfolder has what stands in for the operating system there, and what client/web/lib/wasm.js calls.

file(GLOB sources CONFIGURE_DEPENDS
     client/connection/*.c client/connection/wasm/*.c server/replay/wasm/*.c shared/os/wasm/*.c
     client/local/*.c client/local/wasm/*.c server/room/*.c)
list(FILTER sources EXCLUDE REGEX "/(connection/link|local/files)\\.c$") # For ENet and for files.
add_library(ls_wasm STATIC ${sources} shared/os/generic/engine.c shared/os/posix/clock.c
            server/replay/checkpoints.c server/replay/replayer.c server/replay/trace.c
            server/replay/verify.c)
target_include_directories(ls_wasm PRIVATE server client/include)
target_link_libraries(ls_wasm PUBLIC ls_simulation ls_prediction ls_desync ls_recording ls_state_sender)
lockstep_strict(ls_wasm)
lockstep_game_flags(ls_wasm)

link_closure(ls_wasm)
list(TRANSFORM parts REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
add_library(lockstep_wasm STATIC ${objects})
add_library(Lockstep::wasm ALIAS lockstep_wasm)
link_externals(lockstep_wasm ${externals})
target_link_libraries(lockstep_wasm PUBLIC lockstep_game)
set_target_properties(lockstep_wasm PROPERTIES EXPORT_NAME wasm OUTPUT_NAME lockstep-wasm
  LINKER_LANGUAGE C ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
list(APPEND LOCKSTEP_PUBLIC_TARGETS lockstep_wasm)

# A call that is added to a public header is exported with no change here.
file(GLOB files CONFIGURE_DEPENDS shared/include/lockstep/*.h client/include/lockstep/*.h
     client/connection/wasm/*.c client/local/wasm/*.c server/replay/wasm/*.c shared/sim/wasm/*.c)
public_functions(names ${files})
list(FILTER names EXCLUDE REGEX "^ls_(module|client_module|pool)_") # There are no modules and no threads.
list(JOIN names ",--export=" names)
target_link_options(lockstep_wasm INTERFACE -mexec-model=reactor
  "LINKER:--export=malloc,--export=free,--export=${names}" $<$<CONFIG:Release>:LINKER:--strip-debug>)
