# Installs the library and its headers, with the files that pkg-config and find_package read. Every
# path in them is relative, so an installation can be moved.

include(CMakePackageConfigHelpers)

install(TARGETS phasm EXPORT phasm LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/phasm" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}"
    PATTERN backend.h EXCLUDE)
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/phasm")

set(config_dir "${CMAKE_INSTALL_LIBDIR}/cmake/phasm")
install(EXPORT phasm NAMESPACE phasm:: FILE phasm-targets.cmake DESTINATION "${config_dir}")
write_basic_package_version_file("${PROJECT_BINARY_DIR}/phasm-config-version.cmake"
    COMPATIBILITY AnyNewerVersion)
install(FILES "${CMAKE_CURRENT_LIST_DIR}/phasm-config.cmake"
    "${PROJECT_BINARY_DIR}/phasm-config-version.cmake" DESTINATION "${config_dir}")

file(RELATIVE_PATH pkgconfig_to_prefix "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig"
    "${CMAKE_INSTALL_PREFIX}/.")
string(REGEX REPLACE "/$" "" pkgconfig_to_prefix "${pkgconfig_to_prefix}")
file(RELATIVE_PATH prefix_to_lib "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_LIBDIR}")
file(RELATIVE_PATH prefix_to_include "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file("${CMAKE_CURRENT_LIST_DIR}/phasm.pc.in" "${PROJECT_BINARY_DIR}/phasm.pc" @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/phasm.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
