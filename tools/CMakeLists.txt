find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(catena_command ${sources})
catena_join_sources(catena_command)
set_target_properties(catena_command PROPERTIES OUTPUT_NAME catena)
target_link_libraries(catena_command PRIVATE catena catena_internal CLI11::CLI11
                                             nlohmann_json::nlohmann_json)
# It only reads the flags, and CLI11 takes long to optimise.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
