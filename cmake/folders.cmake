# Sources are found by their names, so adding a file needs no change here:
#   FOLDER/x.cc        part of that folder's library, such as emu_debug
#   TOP/**/x_test.cc   part of the test program TOP_test
#   tests/x_test.cc    part of end_to_end_test, which runs the built program
#   bench/x_bench.cc   part of the program benchmarks

# The name of the top folder that holds `source`. Those in fuzz/ count as top folders.
function(ctxfuzz_top_folder result source)
  cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${PROJECT_SOURCE_DIR}")
  string(REGEX MATCH "^(fuzz/)?[a-z_]+" folder "${source}")
  string(REPLACE "/" "_" folder "${folder}")
  set(${result} ${folder} PARENT_SCOPE)
endfunction()

# Most of a unit's time goes to its headers. So in a unity build each library is one unit, and so are
# the tests of a top folder. Names that are local to a file must still differ within a top folder.
function(ctxfuzz_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    ctxfuzz_top_folder(group "${source}")
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# For clang-tidy, lint/TOP.cc includes the sources of all libraries in a top folder. It is not built.
function(ctxfuzz_lint_units)
  foreach(source IN LISTS ARGN)
    ctxfuzz_top_folder(top "${source}")
    string(APPEND text_of_${top} "#include \"${source}\"\n")
    list(APPEND tops ${top})
  endforeach()
  list(REMOVE_DUPLICATES tops)
  add_library(lint OBJECT EXCLUDE_FROM_ALL)
  set_target_properties(lint PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(lint PRIVATE cli)
  foreach(top IN LISTS tops)
    file(CONFIGURE OUTPUT lint/${top}.cc CONTENT "${text_of_${top}}")
    target_sources(lint PRIVATE "${PROJECT_BINARY_DIR}/lint/${top}.cc")
  endforeach()
endfunction()

function(ctxfuzz_test name)
  add_executable(${name} ${ARGN})
  ctxfuzz_unite(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_support GTest::gmock_main rapidcheck)
  # Tests spend their time in the libraries, and compile twice as fast unoptimised.
  target_compile_options(${name} PRIVATE -O0)
  # Each test is a process of its own, so that it has its own time limit and can share the cores.
  # CMake flattens a list within PROPERTIES, so the environment comes from the test preset.
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    EXTRA_ARGS --gtest_brief=1 PROPERTIES TIMEOUT 600)
endfunction()

# Makes a library of each folder that `graph` lists, and a test program of each top folder.
function(ctxfuzz_folders graph)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${graph})
  file(STRINGS ${graph} lines REGEX "^[a-z_/]+:")
  foreach(line IN LISTS lines)
    string(REGEX MATCH "^(([a-z_]+)[a-z_/]*):(.*)" line "${line}")
    set(folder ${CMAKE_MATCH_1})
    set(top ${CMAKE_MATCH_2})
    string(REGEX REPLACE "[][]" "" uses "${CMAKE_MATCH_3}")
    string(REPLACE "/" "_" uses "${uses}")
    separate_arguments(uses)
    string(REPLACE "/" "_" library ${folder})
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
    list(FILTER sources EXCLUDE REGEX "(_test|_bench|/cli/main)\\.cc$")
    add_library(${library} STATIC ${sources})
    set_target_properties(${library} PROPERTIES UNITY_BUILD_MODE GROUP)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${library})
    target_link_libraries(${library} PUBLIC ${uses})
    list(APPEND tops ${top})
    list(APPEND libraries_of_${top} ${library})
    list(APPEND all_sources ${sources})
  endforeach()
  ctxfuzz_lint_units(${all_sources})
  list(REMOVE_DUPLICATES tops)
  foreach(top IN LISTS tops)
    file(GLOB_RECURSE tests CONFIGURE_DEPENDS ${top}/*_test.cc)
    if(BUILD_TESTING AND tests)
      ctxfuzz_test(${top}_test ${tests})
      target_link_libraries(${top}_test PRIVATE ${libraries_of_${top}})
    endif()
  endforeach()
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
  target_link_libraries(benchmarks PRIVATE cli benchmark::benchmark_main)
  target_compile_definitions(benchmarks PRIVATE CTXFUZZ_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endfunction()
