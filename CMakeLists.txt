cmake_minimum_required(VERSION 3.21)
project(ctxfuzz VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

option(CTXFUZZ_SYSTEM_UNICORN "Use the system's Unicorn even when .deps/ has a faster one" OFF)
include(CTest)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" "${CCACHE}")
endif()

# Designated initializers leave out the fields that have defaults, on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
include_directories("${PROJECT_SOURCE_DIR}")

include(cmake/dependencies.cmake)
include(cmake/folders.cmake)

ctxfuzz_folder(base fmt::fmt Threads::Threads PkgConfig::xxhash tomlplusplus::tomlplusplus)
ctxfuzz_embed(base guest corpus/faults corpus/campaigns corpus/monitors reports/templates)
ctxfuzz_folder(emu base unicorn PkgConfig::elfutils PkgConfig::capstone)
ctxfuzz_folder(oracle base)
ctxfuzz_folder(toolchain base emu)
ctxfuzz_folder(reports base oracle toolchain nlohmann_json::nlohmann_json SQLiteCpp pugixml::pugixml)
ctxfuzz_folder(fuzz emu oracle toolchain reports "${LIBFUZZER}")
ctxfuzz_folder(bench fuzz)
ctxfuzz_folder(cli bench CLI11::CLI11)

add_executable(ctxfuzz cli/main.cc)
target_link_libraries(ctxfuzz PRIVATE cli)
target_compile_definitions(ctxfuzz PRIVATE CTXFUZZ_VERSION="${PROJECT_VERSION}")

include(cmake/install.cmake)

if(BUILD_TESTING)
  ctxfuzz_end_to_end_tests()
  ctxfuzz_benchmarks()
endif()
