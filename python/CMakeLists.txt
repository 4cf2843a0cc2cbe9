# The extension module catena._core. For pip it is installed with the library beside it. Otherwise
# it is put into python/catena, for the interpreter that CATENA_PYTHON names.
if(NOT SKBUILD)
  if(NOT EXISTS "${CATENA_PYTHON}")
    message(STATUS "Leaving out the Python module, since there is no ${CATENA_PYTHON}")
    return()
  endif()
  set(Python_EXECUTABLE ${CATENA_PYTHON})
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(_core NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS ${sources})
catena_join_sources(_core)
target_include_directories(_core PRIVATE native)
target_include_directories(_core SYSTEM PRIVATE ${Python_NumPy_INCLUDE_DIRS}
                                                ${CATENA_dlpack_INCLUDE_DIR})
target_link_libraries(_core PRIVATE catena catena_internal)
target_compile_options(_core PRIVATE $<$<CONFIG:Release>:-O2>)

if(NOT SKBUILD)
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/catena)
  return()
endif()

# A wheel has no symbolic links, so the library goes by one name.
set_property(TARGET catena PROPERTY VERSION)
set_property(TARGET catena PROPERTY SOVERSION)
foreach(target _core catena catena_cuda catena_mpi)
  if(TARGET ${target})
    set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${target} LIBRARY DESTINATION catena)
  endif()
endforeach()
