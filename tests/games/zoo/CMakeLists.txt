# Games that are broken on purpose, for `lockstep check` and `lockstep explain` to catch.
foreach(game drift static_counter stale_cache wall_clock pointer_order uninitialised stale_scratch
             data_race plain_char plain_long fused vector_path const_write careless_maths crash
             forward_cache filled_once reads_file overrun estimate cpu_model lobby)
  lockstep_add_game(${game} ${game}.c)
endforeach()

# zoo_variant(<target> <game> <flag>...): the flags follow the helper's, and so undo them.
function(zoo_variant target game)
  lockstep_add_game(${target} ${game}.c)
  target_compile_options(${target} PRIVATE ${ARGN})
endfunction()

zoo_variant(filled_before filled_once -DEARLIER_MATCH=7)
zoo_variant(overrun_pointer overrun -DPOINTER)
zoo_variant(overrun_far overrun -DFAR)
zoo_variant(patched_before patched -DPATCH=0)
zoo_variant(patched_after patched -DPATCH=1)
zoo_variant(patched_failing patched -DPATCH=0 -DFAILING)
foreach(game overrun overrun_pointer overrun_far patched_before)
  lockstep_add_sanitized_game(${game})
endforeach()

# What a compiler does when left to itself: it fuses wherever the base instruction set can.
zoo_variant(fused_unsafe fused -O2 -ffp-contract=fast)

# These let one machine stand in for two.
zoo_variant(plain_char_signed plain_char -fsigned-char)
zoo_variant(plain_char_unsigned plain_char -funsigned-char)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  zoo_variant(fused_fma fused -O2 -ffp-contract=fast -mfma)
else()
  zoo_variant(fused_fma fused -O2 -ffp-contract=fast)
endif()
