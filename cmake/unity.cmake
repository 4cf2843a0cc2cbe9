# Parsing the headers takes longer than compiling most sources, so a folder's sources are compiled
# as one. -DCMAKE_UNITY_BUILD=OFF compiles each alone.

# catena_join_sources(TARGET [TREE...])
# Makes one unit of each folder of the target, or of each TREE with all the folders below it.
# CMake leaves out a source that has options or definitions of its own.
function(catena_join_sources target)
  if(DEFINED CMAKE_UNITY_BUILD AND NOT CMAKE_UNITY_BUILD)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder)
    foreach(tree IN LISTS ARGN)
      cmake_path(IS_PREFIX tree ${folder} is_below)
      if(is_below)
        set(folder ${tree})
      endif()
    endforeach()
    if(folder MATCHES "^\\.\\.")
      continue()
    elseif(folder STREQUAL ".")
      set(folder ${target})
    endif()
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# catena_precompile_headers(TARGET [HEADER...])
# For a target whose sources stay apart: precompiles the standard headers that most of them read.
# Name no header of the project here, since the compiler would keep silent about its warnings.
function(catena_precompile_headers target)
  target_precompile_headers(
    ${target} PRIVATE <algorithm> <array> <atomic> <bit> <cmath> <functional> <map> <memory>
                      <optional> <span> <string> <variant> <vector> ${ARGN})
endfunction()
