cmake_minimum_required(VERSION 3.22)
project(catena VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A define-by-run deep learning framework in C++20")

option(CATENA_ONEDNN "Use oneDNN for large products and convolutions" ON)
option(CATENA_CUDA "Build the CUDA module, if the toolkit and cuDNN are there" ON)
option(CATENA_OPENMP "Run large operations on several threads" ON)
option(CATENA_COMMAND "Build the commands catena and catena-dnc" ${PROJECT_IS_TOP_LEVEL})
option(CATENA_INSTALL "Let cmake --install install Catena" ${PROJECT_IS_TOP_LEVEL})
option(CATENA_TESTS "Build the tests, examples, benchmarks and conformance runner" OFF)
option(CATENA_WERROR "Treat compiler warnings as errors" OFF)
set(CATENA_SANITIZE "" CACHE STRING "The sanitizers to build with, as -fsanitize takes them")

# Not an option, since in the cache it would change the libraries of a parent project.
if(DEFINED CATENA_SHARED_LIBS)
  set(BUILD_SHARED_LIBS ${CATENA_SHARED_LIBS})
elseif(NOT DEFINED BUILD_SHARED_LIBS)
  set(BUILD_SHARED_LIBS ON)
endif()

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endif()

include(cmake/compiler.cmake)
include(cmake/unity.cmake)

add_subdirectory(src)
if(CATENA_SANITIZE)
  # The programs below keep ASan alone, and call its checks, which halves their compile time.
  add_compile_options(-fno-sanitize=undefined
                      $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
endif()
if(CATENA_COMMAND OR CATENA_TESTS)
  add_subdirectory(tools)
endif()
if(CATENA_TESTS)
  enable_testing()
  foreach(folder examples benchmarks tests conformance)
    add_subdirectory(${folder})
  endforeach()
endif()

# The module is loaded, not linked, so nothing else builds it for a program's --device.
if(TARGET catena_cuda AND PROJECT_IS_TOP_LEVEL)
  foreach(program catena_command catena_dnc bench conformance ${catena_examples})
    if(TARGET ${program})
      add_dependencies(${program} catena_cuda)
    endif()
  endforeach()
endif()

if(CATENA_INSTALL)
  include(cmake/install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/debian.cmake)
  endif()
endif()
