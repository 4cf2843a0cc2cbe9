find_package(CLI11 QUIET)
if(NOT CLI11_FOUND)
  message(STATUS "Leaving out the examples, which need CLI11")
  return()
endif()

foreach(name dnc_copy fashion_mnist tabular)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE catena CLI11::CLI11)
  # The library does the work, and CLI11 takes long to optimise.
  target_compile_options(${name} PRIVATE -O0)
endforeach()

find_package(nlohmann_json REQUIRED)
target_sources(tabular PRIVATE tabular_model.cpp tabular_train.cpp)
target_include_directories(tabular PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tabular PRIVATE nlohmann_json::nlohmann_json)

# A sanitizer build makes the test programs only.
if(CATENA_SANITIZE)
  return()
endif()

function(add_example_test name expected_output)
  add_test(NAME examples.${name} COMMAND ${ARGN})
  set_tests_properties(examples.${name} PROPERTIES PASS_REGULAR_EXPRESSION ${expected_output})
endfunction()

add_example_test(dnc_copy "{\"bit_accuracy\": 0\\.[0-9]+,[^\n]*}\n$" dnc_copy --updates 3 --attempts 2)
add_example_test(missing_data "absent: there is no such folder.*--data" fashion_mnist --data absent)
add_test(NAME examples.tabular COMMAND python3 -B ${PROJECT_SOURCE_DIR}/tests/examples/test_tabular.py
                                       $<TARGET_FILE:tabular>)
if(EXISTS /usr/share/datasets/fashion-mnist)
  add_example_test(fashion_mnist "{\"test_accuracy\": 0\\.8[0-9]+,[^\n]*}\n$" fashion_mnist --epochs 1)
endif()
