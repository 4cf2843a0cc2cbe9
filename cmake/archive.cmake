# catena_add_archive(NAME OBJECTS item... LIBRARIES item...)
# Adds a static library whose one member is all the objects, joined in the given order. From many
# members a linker would take only those that the program names, in the order that it needs them,
# and could keep the AVX-512 copy of an inline function for code that any processor runs.
#
# The property CATENA_ARCHIVE_NEEDS lists the files of the libraries, for an installation.
function(catena_add_archive name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "OBJECTS;LIBRARIES")
  set(joined ${CMAKE_CURRENT_BINARY_DIR}/${name}$<CONFIG>.o)
  add_custom_command(
    OUTPUT ${joined}
    COMMAND ${CMAKE_LINKER} -r -o ${joined} ${given_OBJECTS}
    # As in a shared library, the globals are constructed before those of the program.
    COMMAND ${CMAKE_OBJCOPY} --rename-section .init_array=.init_array.00200 ${joined}
    DEPENDS ${given_OBJECTS}
    COMMENT "Joining the objects of ${name}"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_library(${name} STATIC ${joined})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)

  foreach(library IN LISTS given_LIBRARIES)
    target_link_libraries(${name} PRIVATE $<BUILD_INTERFACE:${library}>)
    if(NOT CATENA_INSTALL)
      continue()
    elseif(TARGET ${library})
      get_target_property(library ${library} LOCATION)
    endif()
    string(REGEX REPLACE "\\.so\\.[0-9.]+$" ".so" library ${library})
    set_property(TARGET ${name} APPEND PROPERTY CATENA_ARCHIVE_NEEDS ${library})
  endforeach()
endfunction()
