# Lets `cpack` make an archive and, where Debian's tools are installed, a Debian package.

set(PHASM_PACKAGE_FORMATS TGZ)
find_program(PHASM_DPKG_SHLIBDEPS dpkg-shlibdeps)
find_program(PHASM_FILE_COMMAND file)
if(PHASM_DPKG_SHLIBDEPS AND PHASM_FILE_COMMAND)
    list(APPEND PHASM_PACKAGE_FORMATS DEB)
endif()

set(CPACK_GENERATOR ${PHASM_PACKAGE_FORMATS})
set(CPACK_PACKAGE_VENDOR "The phasm authors")
set(CPACK_PACKAGE_CONTACT "${CPACK_PACKAGE_VENDOR}")
set(CPACK_PACKAGE_FILE_NAME phasm-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION "A C library and a command that capture the calls of a function,
train a small network on them, and answer later calls from it.
Training needs libtorch; capturing and inferring do not.")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
    GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "/\\.[a-z_]*cache/" "/build[^/]*/" "/phasm-data/")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
# CPack can write the list of libraries, but then warns of every plugin.
set(control "${PROJECT_BINARY_DIR}/debian-control")
get_target_property(soversion phasm SOVERSION)
file(WRITE "${control}/shlibs" "libphasm ${soversion} phasm (>= ${PROJECT_VERSION})\n")
file(WRITE "${control}/triggers" "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${control}/shlibs" "${control}/triggers")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/PhasmDebianDependencies.cmake"
    "${CMAKE_CURRENT_LIST_DIR}/PhasmDebianLayout.cmake")
set(CPACK_PHASM_DPKG_SHLIBDEPS "${PHASM_DPKG_SHLIBDEPS}")

include(CPack)
