# How every target of this project is compiled. All of it stays within the project's folders.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

if(CATENA_WERROR)
  add_compile_options(-Wall -Wextra -Werror)
elseif(PROJECT_IS_TOP_LEVEL)
  add_compile_options(-Wall -Wextra)
else()
  # The parent's warnings, and its -Werror, are meant for its own code.
  add_compile_options(-w)
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  # The build type is the parent's to set. An -O among the parent's flags comes later, and wins.
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    string(PREPEND CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS_RELEASE} ")
  endif()
  # Whatever the parent asks for, the library exports its symbols and keeps NaN and infinity.
  set(CMAKE_CXX_VISIBILITY_PRESET default)
  add_compile_options(-fno-fast-math)
endif()

if(CATENA_SANITIZE)
  add_compile_options(-fsanitize=${CATENA_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${CATENA_SANITIZE})
endif()
