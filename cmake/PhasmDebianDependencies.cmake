# Run by CPack on the staged files. What the library and the command link becomes Depends; what only
# the plugins link becomes Recommends. CPack's own scan would make every machine install libtorch.

if(NOT CPACK_GENERATOR STREQUAL "DEB")
    return()
endif()

file(GLOB_RECURSE staged "${CPACK_TEMPORARY_DIRECTORY}/*")
set(required "")
set(recommended "")
foreach(file IN LISTS staged)
    file(READ "${file}" magic LIMIT 4 HEX)
    if(IS_SYMLINK "${file}" OR NOT magic STREQUAL "7f454c46")
        continue()
    elseif(file MATCHES "/phasm/tracer/")
        continue() # it links nothing
    elseif(file MATCHES "/phasm/libphasm_[^/]*$")
        list(APPEND recommended "-e${file}")
    else()
        # The agent links libphasm, which is in no installed package yet.
        get_filename_component(own_folder "${file}" DIRECTORY)
        list(APPEND required "-e${file}" "-l${own_folder}")
    endif()
endforeach()

# dpkg-shlibdeps works only in what looks like a source package. A libtorch that is not Debian's
# belongs to no package.
set(folder "${CPACK_TOPLEVEL_DIRECTORY}/dependencies")
file(WRITE "${folder}/debian/control" "")
execute_process(
    COMMAND "${CPACK_PHASM_DPKG_SHLIBDEPS}" -O --ignore-missing-info --warnings=0
        -dDepends ${required} -dRecommends ${recommended}
    WORKING_DIRECTORY "${folder}" OUTPUT_VARIABLE fields ERROR_VARIABLE messages
    RESULT_VARIABLE status)
# It warns of every file that is not staged as Debian's own tools would have it.
if(NOT status EQUAL 0)
    message(FATAL_ERROR "dpkg-shlibdeps failed: ${messages}")
endif()

if(fields MATCHES "shlibs:Depends=([^\n]+)")
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "${CMAKE_MATCH_1}")
endif()
if(fields MATCHES "shlibs:Recommends=([^\n]+)")
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "${CMAKE_MATCH_1}")
    # Debian's libtorch is content with the reference BLAS, which trains far more slowly.
    if(CPACK_DEBIAN_PACKAGE_RECOMMENDS MATCHES libtorch)
        string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", libopenblas0")
    endif()
    # libclang finds stddef.h and its like in a package that it does not depend on.
    if(CPACK_DEBIAN_PACKAGE_RECOMMENDS MATCHES "libclang1-([0-9]+)")
        string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", libclang-common-${CMAKE_MATCH_1}-dev")
    endif()
endif()
