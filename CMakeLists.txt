cmake_minimum_required(VERSION 3.22)
project(catena VERSION 0.1.0 LANGUAGES CXX)

option(CATENA_ONEDNN "Use oneDNN for large products and convolutions" ON)
option(CATENA_CUDA "Build the CUDA module, if the toolkit and cuDNN are there" ON)
option(CATENA_OPENMP "Run large operations on several threads" ON)
option(CATENA_WERROR "Treat compiler warnings as errors" OFF)
set(CATENA_SANITIZE "" CACHE STRING "The sanitizers to build with, as -fsanitize takes them")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(cmake/unity.cmake)

add_compile_options(-Wall -Wextra)
if(CATENA_WERROR)
  add_compile_options(-Werror)
endif()
if(CATENA_SANITIZE)
  add_compile_options(-fsanitize=${CATENA_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${CATENA_SANITIZE})
endif()

# A project that adds this one with add_subdirectory gets the library alone.
if(NOT PROJECT_IS_TOP_LEVEL)
  add_subdirectory(src)
  return()
endif()

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

enable_testing()
add_subdirectory(src)
if(CATENA_SANITIZE)
  # The programs below keep ASan alone, and call its checks, which halves their compile time.
  add_compile_options(-fno-sanitize=undefined
                      $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
endif()
file(GLOB lists CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} */CMakeLists.txt)
foreach(folder examples benchmarks tests conformance)
  if(${folder}/CMakeLists.txt IN_LIST lists)
    add_subdirectory(${folder})
  endif()
endforeach()

# The module is loaded, not linked, so nothing else builds it for a program's --device.
foreach(program dnc_copy fashion_mnist bench conformance)
  if(TARGET catena_cuda AND TARGET ${program})
    add_dependencies(${program} catena_cuda)
  endif()
endforeach()
