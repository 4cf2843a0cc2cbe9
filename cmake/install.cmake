# What cmake --install installs. Every path in it is relative, so the prefix can be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Libraries outside the system's folders are still found after the installation.
set_target_properties(catena PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS catena EXPORT catena-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/catena TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/catena RENAME copyright)

foreach(module catena_cuda catena_mpi)
  if(TARGET ${module})
    set_property(TARGET ${module} APPEND PROPERTY INSTALL_RPATH $ORIGIN)
    set_target_properties(${module} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${module} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  endif()
endforeach()

if(TARGET catena_command)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_property(TARGET catena_command catena_dnc APPEND PROPERTY INSTALL_RPATH $ORIGIN/${bin_to_lib})
  set_target_properties(catena_command catena_dnc PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS catena_command catena_dnc)
endif()

# What a program must link beside a static Catena. For a shared one the list is empty.
get_property(archive_needs TARGET catena PROPERTY CATENA_ARCHIVE_NEEDS)

# Named in lower case, these files answer both find_package(Catena) and find_package(catena).
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/catena)
install(EXPORT catena-targets NAMESPACE Catena:: DESTINATION ${package_folder})
configure_file(cmake/catena-config.cmake.in package/catena-config.cmake @ONLY)
write_basic_package_version_file(package/catena-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/catena-config.cmake
              ${PROJECT_BINARY_DIR}/package/catena-config-version.cmake DESTINATION ${package_folder})

set(pc_libraries -lcatena)
foreach(file IN LISTS archive_needs)
  string(REGEX REPLACE "^(.*)/lib([^/.]+)[^/]*$" " -L\\1 -l\\2" flags ${file})
  string(APPEND pc_libraries ${flags})
endforeach()
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
           OUTPUT_VARIABLE pc_to_prefix)
file(RELATIVE_PATH prefix_to_lib ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH prefix_to_include ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/catena.pc.in package/catena.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/catena.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
