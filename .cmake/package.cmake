# `cpack` makes a tarball of the installed tree, and a .deb where Debian's tools are.
set(CPACK_GENERATOR TGZ)
find_program(HEED_SHLIBDEPS dpkg-shlibdeps)
if(HEED_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()

string(TOLOWER "heed-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}" CPACK_PACKAGE_FILE_NAME)
set(CPACK_PACKAGE_CONTACT "The heed authors")
set(CPACK_PACKAGE_DESCRIPTION "heed trains and runs GPT, BERT and T5 models on the CPU.
This package holds the command, and the C++ library with its headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ
                                                WORLD_EXECUTE)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
# dpkg-shlibdeps finds what the command links. It cannot see what the hub loads, nor what a user's program links.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libcurl4 | libcurl4t64, libssl3 | libssl3t64, \
libarchive-dev, libcsv-dev, libfmt-dev, libhwy-dev, libicu-dev, libpugixml-dev, zlib1g-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, g++, xdg-utils")

include(CPack)
