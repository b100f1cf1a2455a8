# Everything here is installed by scripts/setup.
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(pugixml REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(elfutils REQUIRED IMPORTED_TARGET libelf libdw)
pkg_check_modules(z3 REQUIRED IMPORTED_TARGET z3)
pkg_check_modules(capstone REQUIRED IMPORTED_TARGET capstone)

if(BUILD_TESTING)
  find_package(GTest REQUIRED)
  find_package(rapidcheck REQUIRED)
  find_package(benchmark REQUIRED)
endif()

# Unicorn is linked statically, so that the program does not depend on .deps/.
if(NOT CTXFUZZ_SYSTEM_UNICORN)
  set(unicorn_prefix "${PROJECT_SOURCE_DIR}/.deps/unicorn")
endif()
find_library(unicorn_library libunicorn.a HINTS "${unicorn_prefix}/lib" NO_CACHE REQUIRED)
find_path(unicorn_include unicorn/unicorn.h HINTS "${unicorn_prefix}/include" NO_CACHE REQUIRED)
message(STATUS "Unicorn: ${unicorn_library}")
add_library(unicorn STATIC IMPORTED)
set_target_properties(unicorn PROPERTIES
  IMPORTED_LOCATION "${unicorn_library}"
  INTERFACE_INCLUDE_DIRECTORIES "${unicorn_include}"
  INTERFACE_LINK_LIBRARIES Threads::Threads)
# GNU ld 2.40 relaxes a `push f@GOTPCREL` from a newer assembler into `call f`. In conda-forge's
# archive that turns the helper for 64-bit loads into an endless recursion.
target_link_options(unicorn INTERFACE LINKER:--no-relax)
