# A project outside Catena, which scripts/test-install builds as a user would.
cmake_minimum_required(VERSION 3.22)
project(outside LANGUAGES CXX)

# Set first, so that they reach a fetched Catena too.
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror)

if(CATENA_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(Catena GIT_REPOSITORY ${CATENA_REPOSITORY} GIT_TAG ${CATENA_COMMIT})
  FetchContent_MakeAvailable(Catena)
else()
  find_package(Catena 0.1 REQUIRED)
endif()

add_executable(train train.cpp)
target_link_libraries(train PRIVATE Catena::catena)

if(NOT TARGET catena::catena)
  message(FATAL_ERROR "The alias catena::catena is missing")
endif()
foreach(setting CMAKE_BUILD_TYPE CMAKE_CXX_STANDARD CMAKE_RUNTIME_OUTPUT_DIRECTORY
                CMAKE_LIBRARY_OUTPUT_DIRECTORY BUILD_SHARED_LIBS BUILD_TESTING CPACK_GENERATOR)
  if(${setting})
    message(FATAL_ERROR "Catena has set ${setting} for this project")
  endif()
endforeach()
