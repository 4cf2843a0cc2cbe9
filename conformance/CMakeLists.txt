find_package(CLI11 QUIET)
find_package(nlohmann_json QUIET)
if(NOT CLI11_FOUND OR NOT nlohmann_json_FOUND)
  message(STATUS "Leaving out the conformance runner, which needs CLI11 and nlohmann-json")
  return()
endif()
find_package(ZLIB REQUIRED)

# Optimising the runner would take far longer than running it.
add_compile_options(-O0)

file(GLOB replay_sources CONFIGURE_DEPENDS runner/*.cpp)
file(GLOB binding_sources CONFIGURE_DEPENDS runner/bindings/*.cpp)
list(FILTER replay_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(conformance_runner OBJECT ${replay_sources} ${binding_sources})
target_include_directories(conformance_runner PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(conformance_runner PUBLIC catena nlohmann_json::nlohmann_json
                      PRIVATE ZLIB::ZLIB)
catena_join_sources(conformance_runner runner)

add_executable(conformance runner/main.cpp)
target_link_libraries(conformance PRIVATE conformance_runner CLI11::CLI11)
