# MPI, as a module that the library loads once a program under mpirun makes a Communicator.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(NOT MPI_FOUND)
  message(STATUS "Leaving out the MPI module, which needs Open MPI")
  return()
endif()

add_library(catena_mpi MODULE module.cpp)
target_link_libraries(catena_mpi PRIVATE catena_internal MPI::MPI_CXX)
target_compile_definitions(catena_mpi PRIVATE CATENA_VERSION="${PROJECT_VERSION}")
set_target_properties(catena_mpi PROPERTIES CXX_VISIBILITY_PRESET hidden DEBUG_POSTFIX ""
                                            LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:catena>)
