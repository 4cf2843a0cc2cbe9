# The suites named `Ranks...` run alone and on each rank of a job. Those named `Jobs...` start
# jobs.
set(on_each_rank $<TARGET_FILE:distributed_test> --gtest_brief=1 --gtest_filter=Ranks*)
add_test(NAME distributed.alone COMMAND ${on_each_rank})

add_executable(distributed_job EXCLUDE_FROM_ALL job/main.cpp)
target_link_libraries(distributed_job PRIVATE catena)
target_compile_options(distributed_job PRIVATE -O0)
if(NOT TARGET catena_mpi)
  return()
endif()

add_dependencies(distributed_test catena_mpi distributed_job catena_dnc fashion_mnist)
add_test(NAME distributed.jobs COMMAND distributed_test --gtest_brief=1 --gtest_filter=Jobs*)
foreach(ranks 2 3 4)
  add_test(NAME distributed.${ranks}_ranks
           COMMAND ${PROJECT_SOURCE_DIR}/scripts/lib/mpirun-locally ${ranks} ${on_each_rank})
endforeach()
if(TARGET _core)
  add_test(NAME distributed.python COMMAND ${CATENA_PYTHON} -m pytest -q tests/python/distributed
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endif()
