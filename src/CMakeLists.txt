find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
# Debian's package configuration for libzip asks for its command-line tools, so find the library.
find_library(LIBZIP_LIBRARY zip REQUIRED)
find_path(LIBZIP_INCLUDE_DIR zip.h REQUIRED)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)

# What every object of the library is compiled with.
add_library(catena_internal INTERFACE)
target_include_directories(catena_internal INTERFACE ${PROJECT_SOURCE_DIR}/include
                                                     ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(catena_internal INTERFACE fmt::fmt)
target_compile_options(
  catena_internal INTERFACE -fno-math-errno -fno-trapping-math -fno-semantic-interposition
                            -fvisibility-inlines-hidden -ftls-model=initial-exec -fopenmp-simd)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/backends/(cpu/isa|cuda)/")
file(GLOB isa_sources CONFIGURE_DEPENDS backends/cpu/isa/*.cpp)

add_library(catena SHARED ${sources})
catena_join_sources(catena functions)
add_library(catena::catena ALIAS catena)
target_include_directories(catena PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_features(catena PUBLIC cxx_std_20)
target_include_directories(catena SYSTEM PRIVATE ${LIBZIP_INCLUDE_DIR} ${DLPACK_INCLUDE_DIR})
target_link_libraries(catena PRIVATE catena_internal ZLIB::ZLIB ${LIBZIP_LIBRARY} ${CMAKE_DL_LIBS})
target_link_libraries(catena PRIVATE nlohmann_json::nlohmann_json)
target_link_options(catena PRIVATE LINKER:-Bsymbolic)
set_source_files_properties(core/runtime.cpp PROPERTIES COMPILE_DEFINITIONS
                                                        CATENA_VERSION="${PROJECT_VERSION}")

# The CPU kernels, once for each instruction set. Keep the order from lowest to highest: of an
# inline function that several sets emit, the linker keeps the first, which all of them can run.
function(add_instruction_set name)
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
  target_compile_definitions(catena PRIVATE CATENA_HAS_${upper})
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
  add_instruction_set(baseline)
endif()
foreach(name avx2 avx512)
  if(is_x86 AND name IN_LIST CATENA_INSTRUCTION_SETS)
    add_instruction_set(${name} ${${name}_flags})
  endif()
endforeach()
if(TARGET catena_avx2 OR TARGET catena_avx512)
  find_path(XBYAK_INCLUDE_DIR xbyak/xbyak.h REQUIRED)
  target_include_directories(catena SYSTEM PRIVATE ${XBYAK_INCLUDE_DIR})
  # It runs once for each formula, and Xbyak takes long to optimise.
  set_source_files_properties(backends/cpu/machine_code.cpp PROPERTIES COMPILE_OPTIONS -O1
                              COMPILE_DEFINITIONS CATENA_HAS_XBYAK)
endif()
# As link items these follow the library's own objects, which any processor can run.
get_property(isa_objects GLOBAL PROPERTY catena_isa_objects)
target_link_libraries(catena PRIVATE ${isa_objects})
foreach(name baseline avx2 avx512)
  if(TARGET catena_${name})
    add_dependencies(catena catena_${name})
  endif()
endforeach()

if(CATENA_OPENMP)
  find_package(OpenMP REQUIRED)
  target_link_libraries(catena PRIVATE OpenMP::OpenMP_CXX)
endif()

if(CATENA_ONEDNN)
  # Debian's package configuration asks for OpenCL headers, so find the library itself.
  find_library(ONEDNN_LIBRARY dnnl REQUIRED)
  find_path(ONEDNN_INCLUDE_DIR oneapi/dnnl/dnnl.hpp REQUIRED)
  target_include_directories(catena SYSTEM PRIVATE ${ONEDNN_INCLUDE_DIR})
  target_link_libraries(catena PRIVATE ${ONEDNN_LIBRARY})
  set_source_files_properties(backends/cpu/onednn.cpp backends/cpu/isa/convolution.cpp
                              PROPERTIES COMPILE_DEFINITIONS CATENA_HAS_ONEDNN)
endif()

if(CATENA_CUDA)
  add_subdirectory(backends/cuda)
endif()
