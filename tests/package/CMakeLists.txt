# These tests make builds of their own, without sanitizers.
if(PHASM_SANITIZE)
    return()
endif()

# Compiled here too, so that the project's warnings and linters see it.
add_library(package_program OBJECT program.c)
phasm_configure_target(package_program)
target_link_libraries(package_program PRIVATE phasm::phasm)

set(environment
    "PROJECT=${PROJECT_SOURCE_DIR}" "VERSION=${PROJECT_VERSION}" "CMAKE=${CMAKE_COMMAND}"
    "CPACK=${CMAKE_CPACK_COMMAND}" "CMAKE_GENERATOR=${CMAKE_GENERATOR}" "CC=${CMAKE_C_COMPILER}"
    "CXX=${CMAKE_CXX_COMPILER}" "WERROR=${PHASM_WERROR}" "WITH_TORCH=${PHASM_WITH_TORCH}"
    "TORCH_ROOT=${PHASM_TORCH_ROOT}" "CJSON_LIBRARY=${PHASM_CJSON_LIBRARY}"
    "CJSON_INCLUDE_DIR=${PHASM_CJSON_INCLUDE_DIR}")

# phasm_add_package_test(<name> [MAKES <fixture>] [NEEDS <fixture>...] [TRAINS]) adds the test
# package.<name>, which is the function of that name in cases.sh.
function(phasm_add_package_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test TRAINS MAKES NEEDS)
    set(labels package)
    if(test_TRAINS AND NOT PHASM_WITH_TORCH)
        return()
    elseif(test_TRAINS)
        list(APPEND labels torch)
    endif()
    add_test(NAME package.${name} COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/cases.sh" ${name})
    set_tests_properties(package.${name} PROPERTIES LABELS "${labels}" TIMEOUT 900
        ENVIRONMENT "${environment}" FIXTURES_SETUP "${test_MAKES}" FIXTURES_REQUIRED "${test_NEEDS}")
endfunction()

phasm_add_package_test(snapshot MAKES snapshot)
phasm_add_package_test(install_move_and_pack MAKES installation NEEDS snapshot)
phasm_add_package_test(clean_up)
set_tests_properties(package.clean_up PROPERTIES FIXTURES_CLEANUP "snapshot;installation")

phasm_add_package_test(exports_the_header_and_no_more NEEDS installation)
phasm_add_package_test(has_a_manual_page_and_completions NEEDS installation)
phasm_add_package_test(links_only_small_libraries NEEDS installation)
if(TARGET phasm_source AND TARGET phasm_trace AND TARGET phasm_inspect)
    phasm_add_package_test(tools_find_their_parts NEEDS installation)
endif()
phasm_add_package_test(pkg_config_program_learns NEEDS installation TRAINS)
phasm_add_package_test(find_package_program_learns NEEDS installation TRAINS)
phasm_add_package_test(inference_maps_no_libtorch NEEDS installation TRAINS)
phasm_add_package_test(archive_program_learns NEEDS installation TRAINS)
if(DEB IN_LIST PHASM_PACKAGE_FORMATS)
    phasm_add_package_test(debian_program_learns NEEDS installation TRAINS)
endif()
phasm_add_package_test(fetch_content_program_learns NEEDS snapshot TRAINS)
phasm_add_package_test(subdirectory_leaves_its_parent_alone NEEDS snapshot)
phasm_add_package_test(core_needs_no_libtorch_or_cxx NEEDS snapshot)

# CTest starts the costliest tests first, and the others then run beside these builds.
set_tests_properties(package.snapshot package.install_move_and_pack PROPERTIES COST 1000)
if(PHASM_WITH_TORCH)
    set_tests_properties(package.fetch_content_program_learns PROPERTIES COST 1000)
endif()
