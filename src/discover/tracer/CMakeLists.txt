# The tracer is a Valgrind tool: a static executable without a C library, under the GPL, which
# nothing else links. It takes none of the project's sanitizers.
option(PHASM_WITH_VALGRIND "Build the tracer, if Valgrind's headers and libraries are found" ON)
if(NOT PHASM_WITH_VALGRIND OR NOT PHASM_DWARF_FOUND)
    return()
endif()

set(platform amd64-linux)
find_path(PHASM_VALGRIND_INCLUDE_DIR pub_tool_tooliface.h PATH_SUFFIXES valgrind)
find_library(PHASM_VALGRIND_CORE_LIBRARY coregrind-${platform} PATH_SUFFIXES valgrind)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 OR NOT PHASM_VALGRIND_INCLUDE_DIR
   OR NOT PHASM_VALGRIND_CORE_LIBRARY)
    message(STATUS "No Valgrind for x86-64: to trace a built program, install valgrind")
    return()
endif()
get_filename_component(libraries "${PHASM_VALGRIND_CORE_LIBRARY}" DIRECTORY)
set(load_address 0x58000000)
if(EXISTS "${libraries}/../pkgconfig/valgrind.pc")
    file(STRINGS "${libraries}/../pkgconfig/valgrind.pc" load_address REGEX "^valt_load_address=")
    string(REGEX REPLACE ".*=" "" load_address "${load_address}")
endif()

add_executable(phasm_tracer arithmetic.c calls.c channel.c footprint.c heap.c instrument.c main.c)
target_include_directories(phasm_tracer PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_include_directories(phasm_tracer SYSTEM PRIVATE "${PHASM_VALGRIND_INCLUDE_DIR}")
target_compile_definitions(phasm_tracer PRIVATE
    VGA_amd64=1 VGO_linux=1 VGP_amd64_linux=1 VGPV_amd64_linux_vanilla=1)
target_compile_options(phasm_tracer PRIVATE ${PHASM_WARNINGS} ${PHASM_C_WARNINGS}
    $<$<BOOL:${PHASM_WERROR}>:-Werror> -O2 -fno-builtin -fno-strict-aliasing -fno-stack-protector
    -fno-pie -fno-lto -fno-sanitize=all -U_FORTIFY_SOURCE)
target_link_options(phasm_tracer PRIVATE -static -nodefaultlibs -nostartfiles -fno-sanitize=all
    $<$<C_COMPILER_ID:GNU>:-no-pie> LINKER:-u,_start LINKER:-Ttext-segment=${load_address}
    LINKER:--wrap=vgPlain_di_notify_mmap)
target_link_libraries(phasm_tracer PRIVATE "${PHASM_VALGRIND_CORE_LIBRARY}"
    "${libraries}/libvex-${platform}.a" gcc "${libraries}/libgcc-sup-${platform}.a")
set_target_properties(phasm_tracer PROPERTIES
    OUTPUT_NAME phasm-${platform} RUNTIME_OUTPUT_DIRECTORY "${PHASM_PLUGIN_DIR}/tracer"
    C_STANDARD 11 POSITION_INDEPENDENT_CODE OFF INTERPROCEDURAL_OPTIMIZATION OFF
    SKIP_BUILD_RPATH ON INSTALL_RPATH "" INSTALL_RPATH_USE_LINK_PATH OFF)

add_library(phasm_tracer_preload MODULE preload.c)
target_link_options(phasm_tracer_preload PRIVATE -nostdlib)
set_target_properties(phasm_tracer_preload PROPERTIES PREFIX ""
    OUTPUT_NAME vgpreload_core-${platform} LIBRARY_OUTPUT_DIRECTORY "${PHASM_PLUGIN_DIR}/tracer")
add_dependencies(phasm_tracer phasm_tracer_preload)

set(destination "${CMAKE_INSTALL_LIBDIR}/phasm/tracer")
install(TARGETS phasm_tracer phasm_tracer_preload
    RUNTIME DESTINATION "${destination}" LIBRARY DESTINATION "${destination}")
install(FILES COPYING DESTINATION "${destination}")
