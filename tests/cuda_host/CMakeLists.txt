# The tests that run the CUDA module on a simulated GPU. simulation.h describes it.

set(drivers ${PROJECT_BINARY_DIR}/cuda_host/lib)
set(kernels ${PROJECT_BINARY_DIR}/cuda_host/sources)

add_library(cuda_host SHARED cublas.cpp cudnn_convolution.cpp cudnn_graph.cpp cudnn_layers.cpp
                             driver.cpp nccl.cpp nvrtc.cpp simulation.cpp threads.cpp)
catena_join_sources(cuda_host)
target_include_directories(cuda_host PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(cuda_host PRIVATE catena_internal catena_cuda_headers ${CMAKE_DL_LIBS})
target_compile_definitions(cuda_host PRIVATE CUDA_HOST_COMPILER="${CMAKE_CXX_COMPILER}"
                                             CUDA_HOST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_options(cuda_host PRIVATE -O1)
set_target_properties(cuda_host PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${drivers})
file(MAKE_DIRECTORY ${drivers})
foreach(name IN LISTS CATENA_NVIDIA_LIBRARIES ITEMS libnccl.so.2)
  file(CREATE_LINK libcuda_host.so ${drivers}/${name} SYMBOLIC)
endforeach()

add_executable(compile_kernels compile_kernels.cpp)
target_link_libraries(compile_kernels PRIVATE catena_cuda_compiler)
target_compile_options(compile_kernels PRIVATE -O0)

# cuDNN 9.11 is the first that answers for a GPU which is not there.
file(STRINGS ${CUDNN_INCLUDE_DIR}/cudnn_version.h cudnn_version REGEX "define CUDNN_M(AJ|IN)OR ")
string(REGEX MATCHALL "[0-9]+" cudnn_version "${cudnn_version}")
list(JOIN cudnn_version . cudnn_version)
find_file(CUDA_DRIVER_STUB libcuda.so PATHS ${CUDNN_INCLUDE_DIR}/../lib64/stubs NO_DEFAULT_PATH)
if(cudnn_version VERSION_GREATER_EQUAL 9.11 AND CUDA_DRIVER_STUB)
  add_executable(match_attention match_attention.cpp)
  target_link_libraries(match_attention PRIVATE catena_cuda_compiler)
  target_compile_options(match_attention PRIVATE -O0)
  file(CREATE_LINK ${CUDA_DRIVER_STUB} ${CMAKE_CURRENT_BINARY_DIR}/libcuda.so.1 SYMBOLIC)
  add_test(NAME cuda_host.cudnn_knows_attention
           COMMAND env LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}:${CUDNN_INCLUDE_DIR}/../lib64
                   $<TARGET_FILE:match_attention>)
endif()

# add_simulated_test(NAME [VARIABLE=VALUE...] COMMAND...)
function(add_simulated_test name)
  add_test(NAME cuda_host.${name}
           COMMAND env LD_LIBRARY_PATH=${drivers} CATENA_CACHE_DIR=${PROJECT_BINARY_DIR}/cuda_host
                   CATENA_TEST_DEVICE=cuda ${ARGN})
endfunction()

set(backend $<TARGET_FILE:backends_cuda_test> --gtest_brief=1)
add_test(NAME cuda_host.forget_kernels COMMAND ${CMAKE_COMMAND} -E rm -rf ${kernels})
add_simulated_test(primitives CUDA_HOST_KERNELS=${kernels} CATENA_CUDA_POOL=0 ${backend}
                   --gtest_filter=Primitives.*:Libraries.*)
add_simulated_test(runtime CUDA_HOST_KERNELS=${kernels} ${backend}
                   --gtest_filter=-Primitives.*:Libraries.*:Huge*)
add_simulated_test(without_algorithms CUDA_HOST_LACKS=algorithms ${backend} --gtest_filter=Libraries.*)
add_simulated_test(hard_cases $<TARGET_FILE:functions_test> --gtest_brief=1
                   --gtest_filter=HardCases.*)

# There are two GPUs, so two ranks use NCCL, and three the host.
if(TARGET catena_mpi)
  foreach(ranks 2 3)
    add_simulated_test(${ranks}_ranks ${PROJECT_SOURCE_DIR}/scripts/lib/mpirun-locally ${ranks}
                       $<TARGET_FILE:distributed_test> --gtest_brief=1 --gtest_filter=Ranks*)
  endforeach()
  set_tests_properties(cuda_host.3_ranks PROPERTIES DEPENDS cuda_host.2_ranks)
endif()

# Each thing that can be missing is named. A file that is no library hides the machine's own.
function(add_missing_test name hidden expected)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/without_${name})
  file(WRITE ${folder}/${hidden} "")
  add_test(NAME cuda_host.missing_${name} COMMAND env LD_LIBRARY_PATH=${folder}:${drivers} ${ARGN}
                                                  $<TARGET_FILE:bench> --device cuda ops)
  set_tests_properties(cuda_host.missing_${name} PROPERTIES PASS_REGULAR_EXPRESSION ${expected})
endfunction()
list(GET CATENA_NVIDIA_LIBRARIES 1 nvrtc)
add_missing_test(driver libcuda.so.1 "the NVIDIA driver is missing")
add_missing_test(library ${nvrtc} "the NVRTC library is missing")
add_missing_test(device nothing "the device is missing" CUDA_HOST_LACKS=device)
add_missing_test(module libcatena_cuda.so "the CUDA module is missing")
get_target_property(soversion catena SOVERSION)
file(CREATE_LINK ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libcatena.so
     ${CMAKE_CURRENT_BINARY_DIR}/without_module/libcatena.so.${soversion} SYMBOLIC)

set(catena_dnc_arguments train copy)
set(conformance_arguments ${PROJECT_SOURCE_DIR}/conformance/cases)
foreach(program catena_dnc fashion_mnist conformance)
  add_test(NAME cuda_host.device_of_${program}
           COMMAND env LD_LIBRARY_PATH=${drivers} $<TARGET_FILE:${program}> ${${program}_arguments}
                   --device cuda:2)
  set_tests_properties(cuda_host.device_of_${program} PROPERTIES PASS_REGULAR_EXPRESSION
                                                                 "cuda:2 is missing")
endforeach()

set_tests_properties(cuda_host.forget_kernels PROPERTIES FIXTURES_SETUP no_kernels)
set_tests_properties(cuda_host.primitives cuda_host.runtime PROPERTIES FIXTURES_REQUIRED no_kernels
                                                                       FIXTURES_SETUP kernels)
foreach(architecture 80 90)
  add_test(NAME cuda_host.nvrtc_sm_${architecture} COMMAND compile_kernels ${kernels} ${architecture})
  set_tests_properties(cuda_host.nvrtc_sm_${architecture} PROPERTIES FIXTURES_REQUIRED kernels
                       ENVIRONMENT CATENA_CACHE_DIR=${PROJECT_BINARY_DIR}/cuda_host)
endforeach()

# In a new build folder CTest knows no times, and would start the longest chain of tests last.
set_tests_properties(cuda_host.forget_kernels cuda_host.primitives cuda_host.runtime
                     cuda_host.nvrtc_sm_80 cuda_host.nvrtc_sm_90 cuda_host.hard_cases
                     PROPERTIES COST 30)
