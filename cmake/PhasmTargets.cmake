# Compiler settings and the build tree's layout, shared by every target.

include(GNUInstallDirs)
find_package(Threads REQUIRED)

find_path(PHASM_CJSON_INCLUDE_DIR cjson/cJSON.h)
find_library(PHASM_CJSON_LIBRARY cjson)
if(NOT PHASM_CJSON_INCLUDE_DIR OR NOT PHASM_CJSON_LIBRARY)
    message(FATAL_ERROR "phasm needs cJSON: install libcjson-dev, or run scripts/setup")
endif()

# The build tree is laid out as an installation is, so the library, the command and the plugin find
# each other by the same relative paths in both.
file(RELATIVE_PATH PHASM_LIB_TO_BIN "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_BINDIR}")
file(RELATIVE_PATH PHASM_BIN_TO_LIB "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set(PHASM_BIN_DIR "${PROJECT_BINARY_DIR}/bin")
get_filename_component(PHASM_LIB_DIR "${PHASM_BIN_DIR}/${PHASM_BIN_TO_LIB}" ABSOLUTE)
set(PHASM_PLUGIN_DIR "${PHASM_LIB_DIR}/phasm")

# A cJSON outside the system's folders must still be found after installing.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

set(PHASM_WARNINGS -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wdouble-promotion -Wformat=2
    -Wundef -Wvla)
set(PHASM_C_WARNINGS -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings)

# Warnings and sanitizers, for any target of this project.
function(phasm_configure_target target)
    set_target_properties(${target} PROPERTIES C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)
    target_compile_options(${target} PRIVATE
        "$<$<COMPILE_LANGUAGE:C,CXX>:${PHASM_WARNINGS}>"
        "$<$<COMPILE_LANGUAGE:C>:${PHASM_C_WARNINGS}>"
        $<$<BOOL:${PHASM_WERROR}>:-Werror>)
    if(PHASM_SANITIZE)
        target_compile_options(${target} PRIVATE -fsanitize=${PHASM_SANITIZE}
            -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
        target_link_options(${target} PRIVATE -fsanitize=${PHASM_SANITIZE})
    endif()
endfunction()

# What code that uses the headers under src/ needs.
add_library(phasm_internal INTERFACE)
target_include_directories(phasm_internal INTERFACE
    "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/src")
target_include_directories(phasm_internal SYSTEM INTERFACE "${PHASM_CJSON_INCLUDE_DIR}")
target_compile_definitions(phasm_internal INTERFACE _GNU_SOURCE)
target_link_libraries(phasm_internal INTERFACE
    "${PHASM_CJSON_LIBRARY}" Threads::Threads ${CMAKE_DL_LIBS} m)

# phasm_add_part(<folder> <source>... [USES <folder>...]) makes the static library phasm_<folder>.
# A part is always optimised and keeps IEEE arithmetic, whatever flags an enclosing project sets:
# the checks for NaN depend on it.
function(phasm_add_part name)
    cmake_parse_arguments(PARSE_ARGV 1 part "" "" USES)
    list(TRANSFORM part_USES PREPEND phasm_)
    add_library(phasm_${name} STATIC ${part_UNPARSED_ARGUMENTS})
    phasm_configure_target(phasm_${name})
    set_target_properties(phasm_${name} PROPERTIES
        POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
    target_compile_options(phasm_${name} PRIVATE -fno-fast-math $<$<CONFIG:>:-O2>)
    target_link_libraries(phasm_${name} PUBLIC phasm_internal ${part_USES})
endfunction()

# phasm_add_plugin(<name> <source>... [LINK <library>...] [EXPORTS <symbol>...]) makes and installs
# libphasm_<name>.so, which installation_plugin loads. It exports only those symbols, or by default
# phasm_<name>_plugin, whatever the parts that it links would. The command is built after it.
function(phasm_add_plugin name)
    cmake_parse_arguments(PARSE_ARGV 1 plugin "" "" "LINK;EXPORTS")
    if(NOT plugin_EXPORTS)
        set(plugin_EXPORTS phasm_${name}_plugin)
    endif()
    set(exports "${CMAKE_CURRENT_BINARY_DIR}/${name}.map")
    file(CONFIGURE OUTPUT "${exports}" CONTENT "{ global: @plugin_EXPORTS@; local: *; };\n" @ONLY)
    add_library(phasm_${name} MODULE ${plugin_UNPARSED_ARGUMENTS})
    phasm_configure_target(phasm_${name})
    set_target_properties(phasm_${name} PROPERTIES
        PREFIX lib C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY "${PHASM_PLUGIN_DIR}"
        LINK_DEPENDS "${exports}")
    target_link_options(phasm_${name} PRIVATE "LINKER:--version-script=${exports}")
    target_compile_options(phasm_${name} PRIVATE -fno-fast-math)
    target_link_libraries(phasm_${name} PRIVATE phasm_internal ${plugin_LINK})
    phasm_keep_layout(phasm_${name})
    install(TARGETS phasm_${name} LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/phasm")
    set_property(GLOBAL APPEND PROPERTY PHASM_PLUGINS phasm_${name})
endfunction()
