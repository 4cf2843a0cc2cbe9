# The first C++ block of each of these pages is a whole program: it must compile, and end with
# status 0.

function(add_page_test name page)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${page})
  file(READ ${PROJECT_SOURCE_DIR}/${page} text)
  set(program "#error ${page} has no C++ block\n")
  if(text MATCHES "```cpp\r?\n(.*)")
    string(FIND "${CMAKE_MATCH_1}" "```" length)
    string(SUBSTRING "${CMAKE_MATCH_1}" 0 ${length} program)
  endif()
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "@program@" @ONLY)

  add_executable(${name}_test ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name}_test PRIVATE catena)
  target_compile_options(${name}_test PRIVATE -O0)
  add_dependencies(tests ${name}_test)
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()

add_page_test(readme README.md)
add_page_test(training_page docs/training.md)
add_page_test(distributed_page docs/distributed.md)
