find_package(CLI11 QUIET)
find_package(nlohmann_json QUIET)
if(NOT CLI11_FOUND OR NOT nlohmann_json_FOUND)
  message(STATUS "Leaving out the benchmarks, which need CLI11 and nlohmann-json")
  return()
endif()

file(GLOB workload_sources CONFIGURE_DEPENDS workloads/*.cpp)
add_library(workloads STATIC spec.cpp workload.cpp ${workload_sources})
catena_precompile_headers(workloads)
target_include_directories(workloads PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(workloads PUBLIC catena)

add_executable(bench main.cpp measure.cpp)
target_link_libraries(bench PRIVATE workloads CLI11::CLI11 nlohmann_json::nlohmann_json)
# Nothing in this file is timed, and its two libraries take long to optimise.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(trainer_cost trainer_cost.cpp)
target_link_libraries(trainer_cost PRIVATE workloads)

add_executable(rank_speed rank_speed.cpp)
target_link_libraries(rank_speed PRIVATE workloads)

add_executable(first_gradient first_gradient.cpp)
target_link_libraries(first_gradient PRIVATE catena)
