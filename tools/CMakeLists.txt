find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# add_command(TARGET NAME FOLDER)
function(add_command target name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${target} ${sources})
  catena_join_sources(${target})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(${target} PRIVATE catena catena_internal CLI11::CLI11
                                          nlohmann_json::nlohmann_json)
  # It only reads the flags, and CLI11 takes long to optimise.
  set_source_files_properties(${folder}/main.cpp PROPERTIES COMPILE_OPTIONS -O0)
endfunction()

add_command(catena_command catena ${CMAKE_CURRENT_SOURCE_DIR})
add_command(catena_dnc catena-dnc ${CMAKE_CURRENT_SOURCE_DIR}/dnc)
# The library does the work.
target_compile_options(catena_dnc PRIVATE $<$<CONFIG:Release>:-O1>)
