# The CUDA back end, as a module that the library loads on first use. It links none of NVIDIA's
# libraries and needs no nvcc: only their headers.

find_package(CUDAToolkit 12.1 QUIET)
find_path(CUDNN_INCLUDE_DIR cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(NOT CUDAToolkit_FOUND OR NOT CUDNN_INCLUDE_DIR)
  message(STATUS "Leaving out the CUDA module, which needs the CUDA toolkit and cuDNN")
  return()
endif()

add_library(catena_cuda_headers INTERFACE)
target_include_directories(catena_cuda_headers SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS}
                                                                ${CUDNN_INCLUDE_DIR})

file(STRINGS ${CUDNN_INCLUDE_DIR}/cudnn_version.h cudnn_major REGEX "define CUDNN_MAJOR ")
string(REGEX MATCH "[0-9]+" cudnn_major "${cudnn_major}")
set(CATENA_NVIDIA_LIBRARIES
    libcuda.so.1 libnvrtc.so.${CUDAToolkit_VERSION_MAJOR}
    libcublasLt.so.${CUDAToolkit_VERSION_MAJOR} libcudnn.so.${cudnn_major} CACHE INTERNAL "")

file(GLOB headers CONFIGURE_DEPENDS device/*.cuh)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
foreach(header IN LISTS headers)
  file(READ ${header} text)
  cmake_path(GET header FILENAME name)
  string(APPEND embedded_headers "{\"${name}\", R\"cuh(${text})cuh\"},\n")
endforeach()
configure_file(device_headers.cpp.in device_headers.cpp @ONLY)

# The part that needs no driver, which tests use alone.
set(compiler_sources attention_graph.cpp compiler.cpp disk_cache.cpp dnn_graph.cpp library.cpp)
add_library(catena_cuda_compiler STATIC ${compiler_sources}
                                        ${CMAKE_CURRENT_BINARY_DIR}/device_headers.cpp)
catena_join_sources(catena_cuda_compiler)
target_link_libraries(catena_cuda_compiler PUBLIC catena catena_internal catena_cuda_headers
                      PRIVATE ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_link_options(catena_cuda_compiler INTERFACE LINKER:--enable-new-dtags
                    LINKER:-rpath,${CUDAToolkit_LIBRARY_DIR})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources ${compiler_sources})
add_library(catena_cuda MODULE ${sources})
target_link_libraries(catena_cuda PRIVATE catena_cuda_compiler)
target_compile_definitions(catena_cuda PRIVATE CATENA_VERSION="${PROJECT_VERSION}")
target_compile_options(catena_cuda PRIVATE $<$<CONFIG:Release>:-O2>)
target_link_options(catena_cuda PRIVATE LINKER:--exclude-libs,ALL)
# The library looks for it beside itself, and by one name in every build type.
set_target_properties(catena_cuda PROPERTIES CXX_VISIBILITY_PRESET hidden DEBUG_POSTFIX ""
                                             LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:catena>)
catena_join_sources(catena_cuda)
