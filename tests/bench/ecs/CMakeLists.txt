lockstep_bench(ecs main.c workloads.c on_lockstep.c on_arrays.c LIBRARIES ls_sim)

# Every contender's loops get the same flags. The libraries behind them are plain -O3 builds.
include(CheckCCompilerFlag)
check_c_compiler_flag(-march=native LOCKSTEP_HAVE_MARCH_NATIVE)
if(LOCKSTEP_HAVE_MARCH_NATIVE)
  target_compile_options(bench_ecs PRIVATE -march=native)
endif()

# A peer takes part if it is installed, or under CMAKE_PREFIX_PATH.
find_path(FLECS_HEADERS flecs.h)
find_library(FLECS_LIBRARY NAMES flecs_static flecs)
if(FLECS_HEADERS AND FLECS_LIBRARY)
  target_sources(bench_ecs PRIVATE on_flecs.c)
  target_include_directories(bench_ecs SYSTEM PRIVATE "${FLECS_HEADERS}")
  target_link_libraries(bench_ecs PRIVATE "${FLECS_LIBRARY}")
  target_compile_definitions(bench_ecs PRIVATE HAVE_FLECS)
endif()

find_path(ENTT_HEADERS entt/entt.hpp)
if(ENTT_HEADERS)
  target_sources(bench_ecs PRIVATE on_entt.cpp)
  target_include_directories(bench_ecs SYSTEM PRIVATE "${ENTT_HEADERS}")
  target_compile_definitions(bench_ecs PRIVATE HAVE_ENTT)
endif()
