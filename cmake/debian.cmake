# The one Debian package that cpack makes: all that cmake --install installs, under /usr.

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_CONTACT "The Catena authors")
set(CPACK_PACKAGE_DESCRIPTION
    "The successor to Chainer: the library, its headers, its CMake and pkg-config\nfiles, and the catena command.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
                                                GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "g++ | clang, cmake, pkg-config")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")

# dpkg-shlibdeps reads programs and shared libraries, but not what an archive needs.
get_property(archive_needs TARGET catena PROPERTY CATENA_ARCHIVE_NEEDS)
if(archive_needs)
  execute_process(COMMAND dpkg-query --search ${archive_needs} OUTPUT_VARIABLE owners ERROR_QUIET)
  string(REGEX REPLACE ":[^\n]*\n" ";" owners "${owners}")
  list(REMOVE_ITEM owners "")
  list(REMOVE_DUPLICATES owners)
  list(JOIN owners ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
endif()

include(CPack)
