# Each folder that holds a *_test.cpp becomes one program, made of all its sources:
# backends/cpu/ gives backends_cpu_test. The sources of support/ are linked into every program.
# It is one test, unless the folder has a CMakeLists.txt that says how to run it.
#
# The name of a suite says where it runs. `Huge...` runs once, without sanitizers. `Threads...` is
# all that runs under ThreadSanitizer.

find_package(GTest QUIET)
find_package(rapidcheck QUIET)
if(NOT GTest_FOUND OR NOT rapidcheck_FOUND OR NOT TARGET workloads)
  message(STATUS "Leaving out the tests, which need GoogleTest, RapidCheck and the benchmarks")
  return()
endif()
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

add_library(test_options INTERFACE)
target_include_directories(test_options INTERFACE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR})
target_link_libraries(test_options INTERFACE catena catena_internal GTest::gmock rapidcheck
                                             Threads::Threads)
# Optimising the tests would take far longer than running them.
target_compile_options(test_options INTERFACE -O0)
# Internal headers read the library's variables, of which a program would otherwise get copies.
target_compile_options(test_options INTERFACE -fPIC)

cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH parent)
target_compile_definitions(test_options INTERFACE CATENA_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                  CATENA_SHARED_DIR="${parent}/shared"
                                                  CATENA_BIN_DIR="${PROJECT_BINARY_DIR}/bin")

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
list(FILTER support_sources EXCLUDE REGEX "_test\\.cpp$")
add_library(test_support OBJECT main.cpp ${support_sources})
catena_join_sources(test_support)
target_link_libraries(test_support PUBLIC test_options)
catena_precompile_headers(test_support <filesystem> <fstream> <thread> <fmt/core.h> <gmock/gmock.h>
                          <gtest/gtest.h> <rapidcheck.h>)
# Every test's reference loops run here, so this one file repays optimising.
set_source_files_properties(support/naive.cpp PROPERTIES COMPILE_OPTIONS -O2
                                                         SKIP_PRECOMPILE_HEADERS ON)
# Programs reuse the precompiled header, so it must be compiled as they are.
set_target_properties(test_support PROPERTIES POSITION_INDEPENDENT_CODE OFF)

set(without_huge "-Huge*:*/Huge*")
if(CATENA_SANITIZE STREQUAL "thread")
  set(filter "Threads*:*/Threads*")
elseif(CATENA_SANITIZE)
  set(filter ${without_huge})
else()
  set(filter "*")
endif()

add_custom_target(tests)

function(add_test_program folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/catalogue/*.cpp)
  list(REMOVE_ITEM sources "" ${support_sources})
  if(CATENA_SANITIZE STREQUAL "thread")
    keep_thread_tests(sources)
    if(NOT sources MATCHES "_test\\.cpp")
      return()
    endif()
  endif()

  string(REPLACE "/" "_" name ${folder})
  add_executable(${name}_test ${sources})
  catena_join_sources(${name}_test ${folder})
  set_target_properties(${name}_test PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_link_libraries(${name}_test PRIVATE test_support)
  target_precompile_headers(${name}_test REUSE_FROM test_support)
  add_dependencies(tests ${name}_test)

  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
    return()
  endif()
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1 --gtest_filter=${filter})
  if(NOT CATENA_SANITIZE AND folder MATCHES "^(backends/cpu|kernels|plan|array|static_graph|conformance|models)")
    foreach(isa avx2 baseline)
      if(NOT TARGET catena_${isa})
        continue()
      endif()
      add_test(NAME ${name}.${isa} COMMAND ${name}_test --gtest_brief=1
                                           --gtest_filter=${without_huge})
      set_tests_properties(${name}.${isa} PROPERTIES ENVIRONMENT CATENA_ISA=${isa})
    endforeach()
  endif()
endfunction()

# Drops from a list the test files that have no `Threads` suite.
function(keep_thread_tests list_name)
  foreach(source IN LISTS ${list_name})
    file(STRINGS ${source} suites REGEX "\\(Threads")
    if(source MATCHES "_test\\.cpp$" AND NOT suites)
      list(REMOVE_ITEM ${list_name} ${source})
    endif()
  endforeach()
  set(${list_name} ${${list_name}} PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(TRANSFORM folders REPLACE "/[^/]+$" "")
list(REMOVE_DUPLICATES folders)
if(NOT TARGET catena_cuda)
  list(REMOVE_ITEM folders backends/cuda)
endif()
foreach(folder IN LISTS folders)
  add_test_program(${folder})
endforeach()

if(CATENA_ONEDNN AND TARGET backends_cpu_test)
  set_source_files_properties(backends/cpu/convolution_test.cpp PROPERTIES COMPILE_DEFINITIONS
                                                                           CATENA_HAS_ONEDNN)
endif()
# The longest program starts first.
if(TEST functions)
  set_tests_properties(functions PROPERTIES COST 30)
endif()
if(TARGET benchmarks_test)
  target_link_libraries(benchmarks_test PRIVATE workloads)
endif()
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
foreach(program io_test data_test data_table_test command_test fuzz_test)
  if(TARGET ${program})
    target_link_libraries(${program} PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB
                                             ${CATENA_stb_LIBRARY})
  endif()
endforeach()
if(TARGET command_test)
  add_dependencies(command_test catena_command)
endif()
if(TARGET conformance_test)
  target_link_libraries(conformance_test PRIVATE conformance_runner)
endif()

if(TARGET backends_cuda_test)
  target_link_libraries(backends_cuda_test PRIVATE catena_cuda_compiler)
  add_dependencies(tests catena_cuda)
  add_subdirectory(cuda_host)
endif()

# scripts/test-install builds this as a project of its own. The target gives the linter its flags.
add_executable(outside_project EXCLUDE_FROM_ALL install/train.cpp)
target_link_libraries(outside_project PRIVATE catena)

if(NOT CATENA_SANITIZE)
  include(readme.cmake)
  add_test(NAME scripts COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/scripts/test_scripts.py)
  set_tests_properties(scripts PROPERTIES ENVIRONMENT
                       PYTHONPATH=${PROJECT_SOURCE_DIR}/scripts/lib:${PROJECT_SOURCE_DIR}/benchmarks)
endif()

if(TARGET _core)
  set(python ${CATENA_PYTHON})
  add_test(NAME python COMMAND ${python} -m pytest -q WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(python PROPERTIES ENVIRONMENT CATENA_BIN_DIR=${PROJECT_BINARY_DIR}/bin COST 40)
  foreach(cases cases more_cases)
    add_test(NAME python.${cases} COMMAND ${python} replay.py catena ${cases}
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/conformance)
    set_tests_properties(python.${cases} PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/python)
  endforeach()
endif()
