find_package(CLI11 QUIET)
if(NOT CLI11_FOUND)
  message(STATUS "Leaving out the examples, which need CLI11")
  return()
endif()

find_package(nlohmann_json REQUIRED)

# The library does the work, and CLI11 takes long to optimise.
add_compile_options(-O0)
add_library(example_program STATIC program.cpp)
target_link_libraries(example_program PUBLIC catena PRIVATE CLI11::CLI11)

set(names fashion_mnist gpt maml pinn ptb resnet sentiment vae)
foreach(name IN LISTS names)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE example_program)
endforeach()

add_executable(tabular tabular.cpp tabular_model.cpp tabular_train.cpp)
target_include_directories(tabular PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tabular PRIVATE catena CLI11::CLI11 nlohmann_json::nlohmann_json)
set(catena_examples ${names} tabular PARENT_SCOPE)

# A sanitizer build makes the test programs only.
if(CATENA_SANITIZE)
  return()
endif()

foreach(name catena_dnc examples tabular)
  add_test(NAME programs.${name} COMMAND python3 -B ${PROJECT_SOURCE_DIR}/tests/programs/test_${name}.py
                                         ${PROJECT_BINARY_DIR}/bin)
endforeach()
if(EXISTS /usr/share/datasets/fashion-mnist)
  add_test(NAME programs.fashion_mnist COMMAND fashion_mnist --epochs 1)
  set_tests_properties(programs.fashion_mnist PROPERTIES PASS_REGULAR_EXPRESSION
                                                         "\"test_accuracy\": 0\\.8[0-9]*}\n$")
endif()
