find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

# What every object of the library is compiled with.
add_library(catena_internal INTERFACE)
target_include_directories(catena_internal INTERFACE ${PROJECT_SOURCE_DIR}/include
                                                     ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(catena_internal INTERFACE fmt::fmt)
target_compile_options(
  catena_internal INTERFACE -fno-math-errno -fno-trapping-math -fno-semantic-interposition
                            -fvisibility-inlines-hidden -ftls-model=initial-exec -fopenmp-simd)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(backends/(cpu/isa|cuda)|distributed/mpi)/")
file(GLOB isa_sources CONFIGURE_DEPENDS backends/cpu/isa/*.cpp)

# `code` is the target that compiles the sources, and `libraries` is all that they link.
if(BUILD_SHARED_LIBS)
  set(code catena)
  add_library(catena SHARED ${sources})
else()
  set(code catena_objects)
  # The objects are joined by the linker alone, which cannot read a compiler's intermediate code.
  target_compile_options(catena_internal INTERFACE -fno-lto)
  add_library(catena_objects OBJECT ${sources})
  target_compile_definitions(catena_objects PRIVATE CATENA_STATIC)
endif()
catena_join_sources(${code} functions)
target_link_libraries(${code} PRIVATE catena_internal nlohmann_json::nlohmann_json ZLIB::ZLIB)
set(libraries fmt::fmt ZLIB::ZLIB)

function(catena_use_header name header)
  find_path(CATENA_${name}_INCLUDE_DIR ${header} REQUIRED)
  target_include_directories(${code} SYSTEM PRIVATE ${CATENA_${name}_INCLUDE_DIR})
endfunction()

# For a library that has no package configuration, or one that asks for too much: Debian's wants
# the command-line tools for libzip, and the OpenCL headers for oneDNN.
function(catena_use_library name header)
  catena_use_header(${name} ${header})
  find_library(CATENA_${name}_LIBRARY ${name} REQUIRED)
  set(libraries ${libraries} ${CATENA_${name}_LIBRARY} PARENT_SCOPE)
endfunction()

catena_use_header(dlpack dlpack/dlpack.h)
catena_use_library(zip zip.h)
catena_use_library(csv csv.h)
catena_use_library(stb stb/stb_image.h)
set_source_files_properties(core/runtime.cpp PROPERTIES COMPILE_DEFINITIONS
                                                        CATENA_VERSION="${PROJECT_VERSION}")

# The CPU kernels, once for each instruction set. Keep the order from lowest to highest: of an
# inline function that several sets emit, the linker keeps the first, which all of them can run.
function(catena_add_instruction_set name)
  add_library(catena_${name} OBJECT ${isa_sources})
  target_link_libraries(catena_${name} PRIVATE catena_internal)
  target_compile_definitions(catena_${name} PRIVATE CATENA_ISA=${name})
  target_compile_options(catena_${name} PRIVATE -ffp-contract=fast -fwrapv ${ARGN})
  # Joined, the kernels would share one budget for inlining, so only a sanitizer build joins them.
  if(CATENA_SANITIZE)
    catena_join_sources(catena_${name})
  else()
    catena_precompile_headers(catena_${name} <fmt/core.h> $<${is_x86}:<immintrin.h$<ANGLE-R>>)
  endif()
  # CMake lists the precompiled header among the objects.
  set_property(GLOBAL APPEND PROPERTY catena_isa_objects
               "$<FILTER:$<TARGET_OBJECTS:catena_${name}>,EXCLUDE,[.][gp]ch$>")
  string(TOUPPER ${name} upper)
  target_compile_definitions(${code} PRIVATE CATENA_HAS_${upper})
endfunction()

# Without these g++ leaves unrolled chains one after another, and the processor cannot overlap them.
set_source_files_properties(
  backends/cpu/isa/interpreter.cpp backends/cpu/isa/softmax.cpp
  PROPERTIES COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")

set(CATENA_INSTRUCTION_SETS "" CACHE STRING "Which CPU kernels to build, if not all")
if(NOT CATENA_INSTRUCTION_SETS)
  set(CATENA_INSTRUCTION_SETS baseline avx2 avx512)
endif()
set(avx2_flags -mavx2 -mfma -mbmi -mbmi2 -mf16c -mtune=skylake)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512vl -mavx512bw -mavx512dq
                 -mprefer-vector-width=512)
set(is_x86 0)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(is_x86 1)
endif()
if("baseline" IN_LIST CATENA_INSTRUCTION_SETS OR NOT is_x86)
  catena_add_instruction_set(baseline)
endif()
foreach(name avx2 avx512)
  if(is_x86 AND name IN_LIST CATENA_INSTRUCTION_SETS)
    catena_add_instruction_set(${name} ${${name}_flags})
  endif()
endforeach()
if(TARGET catena_avx2 OR TARGET catena_avx512)
  catena_use_header(xbyak xbyak/xbyak.h)
  # It runs once for each formula, and Xbyak takes long to optimise.
  set_source_files_properties(backends/cpu/machine_code.cpp PROPERTIES COMPILE_OPTIONS -O1
                              COMPILE_DEFINITIONS CATENA_HAS_XBYAK)
endif()

if(CATENA_OPENMP)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  target_link_libraries(${code} PRIVATE OpenMP::OpenMP_CXX)
  list(APPEND libraries ${OpenMP_CXX_LIBRARIES})
endif()

if(CATENA_ONEDNN)
  catena_use_library(dnnl oneapi/dnnl/dnnl.hpp)
  set_source_files_properties(backends/cpu/onednn.cpp backends/cpu/isa/convolution.cpp
                              PROPERTIES COMPILE_DEFINITIONS CATENA_HAS_ONEDNN)
endif()

# The kernels follow the library's own objects, which any processor can run.
get_property(isa_objects GLOBAL PROPERTY catena_isa_objects)
if(BUILD_SHARED_LIBS)
  target_link_libraries(catena PRIVATE ${isa_objects} ${libraries} ${CMAKE_DL_LIBS})
  target_link_options(catena PRIVATE LINKER:-Bsymbolic)
  # Before 1.0 each minor version has a binary interface of its own.
  set_target_properties(catena PROPERTIES VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
else()
  include(../cmake/archive.cmake)
  catena_add_archive(catena OBJECTS $<TARGET_OBJECTS:catena_objects> ${isa_objects}
                     LIBRARIES ${libraries})
endif()
foreach(name objects baseline avx2 avx512)
  if(TARGET catena_${name})
    add_dependencies(catena catena_${name})
  endif()
endforeach()

# All that a user of the library inherits. Only this project wants the headers' warnings.
add_library(Catena::catena ALIAS catena)
add_library(catena::catena ALIAS catena)
target_compile_features(catena PUBLIC cxx_std_20)
set(headers $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
if(PROJECT_IS_TOP_LEVEL)
  target_include_directories(catena INTERFACE ${headers})
else()
  target_include_directories(catena SYSTEM INTERFACE ${headers})
endif()

if(CATENA_CUDA AND BUILD_SHARED_LIBS)
  add_subdirectory(backends/cuda)
elseif(CATENA_CUDA)
  message(STATUS "Leaving out the CUDA module, which needs a shared Catena")
endif()

if(CATENA_MPI AND BUILD_SHARED_LIBS)
  add_subdirectory(distributed/mpi)
endif()
