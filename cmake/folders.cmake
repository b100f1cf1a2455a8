# Sources are found by their names, so adding a file needs no change here:
#   FOLDER/**/x.cc        part of the library FOLDER
#   FOLDER/**/x_test.cc   part of the test program FOLDER_test
#   tests/x_test.cc       part of end_to_end_test, which runs the built program
#   bench/x_bench.cc      part of the program benchmarks

# In a unity build, each folder's sources are one unit. So names that are local to a file must still
# differ from those of its neighbours.
function(ctxfuzz_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

function(ctxfuzz_test name)
  add_executable(${name} ${ARGN})
  ctxfuzz_unite(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_support GTest::gmock_main rapidcheck)
  # Tests spend their time in the libraries, and compile twice as fast unoptimised.
  target_compile_options(${name} PRIVATE -O0)
  set(environment RC_PARAMS=seed=1 "CTXFUZZ_CACHE=${PROJECT_BINARY_DIR}/test-cache")
  if(name STREQUAL end_to_end_test)
    # These take most of the time, so they run in parts that can share the cores.
    foreach(part RANGE 3)
      add_test(NAME ${name}_${part} COMMAND ${name} --gtest_brief=1)
      set_tests_properties(${name}_${part} PROPERTIES COST 100 TIMEOUT 1800
        ENVIRONMENT "${environment};GTEST_TOTAL_SHARDS=4;GTEST_SHARD_INDEX=${part}")
    endforeach()
  else()
    add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
    set_tests_properties(${name} PROPERTIES TIMEOUT 1800 ENVIRONMENT "${environment}")
  endif()
endfunction()

# The remaining arguments are the libraries that the folder may use.
function(ctxfuzz_folder folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  set(tests ${sources})
  list(FILTER tests INCLUDE REGEX "_test\\.cc$")
  list(FILTER sources EXCLUDE REGEX "(_test|_bench|/cli/main)\\.cc$")
  if(sources)
    add_library(${folder} STATIC ${sources})
    ctxfuzz_unite(${folder} ${sources})
    target_link_libraries(${folder} PUBLIC ${ARGN})
  else()
    add_library(${folder} INTERFACE)
    target_link_libraries(${folder} INTERFACE ${ARGN})
  endif()
  if(BUILD_TESTING AND tests)
    ctxfuzz_test(${folder}_test ${tests})
    target_link_libraries(${folder}_test PRIVATE ${folder})
  endif()
endfunction()

# Puts every file under the given folders into `library`. See base/resources.h.
function(ctxfuzz_embed library)
  list(TRANSFORM ARGN APPEND "/*" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" ${patterns})
  set(output "${PROJECT_BINARY_DIR}/embedded.cc")
  add_custom_command(OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DFILES=${files}" "-DOUTPUT=${output}" -P cmake/embed.cmake
    DEPENDS ${files} cmake/embed.cmake
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    COMMENT "Embedding guest sources"
    VERBATIM)
  target_sources(${library} PRIVATE "${output}")
endfunction()

function(ctxfuzz_end_to_end_tests)
  file(GLOB tests CONFIGURE_DEPENDS tests/*_test.cc)
  file(GLOB support CONFIGURE_DEPENDS tests/*.cc)
  list(FILTER support EXCLUDE REGEX "_test\\.cc$")
  add_library(test_support STATIC ${support})
  ctxfuzz_unite(test_support ${support})
  target_link_libraries(test_support PUBLIC base nlohmann_json::nlohmann_json)
  target_compile_options(test_support PRIVATE -O0)
  target_compile_definitions(test_support PRIVATE
    CTXFUZZ_PROGRAM="${PROJECT_BINARY_DIR}/ctxfuzz" CTXFUZZ_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  ctxfuzz_test(end_to_end_test ${tests})
  add_dependencies(end_to_end_test ctxfuzz)
endfunction()

function(ctxfuzz_benchmarks)
  file(GLOB sources CONFIGURE_DEPENDS bench/*_bench.cc)
  add_executable(benchmarks ${sources})
  ctxfuzz_unite(benchmarks ${sources})
  target_link_libraries(benchmarks PRIVATE fuzz benchmark::benchmark_main)
  target_compile_definitions(benchmarks PRIVATE CTXFUZZ_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endfunction()
