cmake_minimum_required(VERSION 3.21)
project(ctxfuzz VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

option(CTXFUZZ_SYSTEM_UNICORN "Use the system's Unicorn even when .deps/ has a faster one" OFF)
include(CTest)
include(GoogleTest)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" "${CCACHE}")
endif()

# Designated initializers leave out the fields that have defaults, on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
include_directories("${PROJECT_SOURCE_DIR}")

include(cmake/dependencies.cmake)
include(cmake/folders.cmake)

ctxfuzz_folders(cmake/folders.txt)
ctxfuzz_embed(base guest corpus/faults corpus/campaigns corpus/monitors reports/templates)

add_executable(ctxfuzz cli/main.cc)
target_link_libraries(ctxfuzz PRIVATE cli)
target_compile_definitions(ctxfuzz PRIVATE CTXFUZZ_VERSION="${PROJECT_VERSION}")

include(cmake/install.cmake)

if(BUILD_TESTING)
  # These tests build images, or look into those that they build.
  target_link_libraries(bench_test PRIVATE emu_qemu)
  target_link_libraries(emu_test PRIVATE toolchain)
  target_link_libraries(toolchain_test PRIVATE emu_debug)
  ctxfuzz_end_to_end_tests()
  ctxfuzz_benchmarks()
endif()
