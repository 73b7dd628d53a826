if(NOT PHASM_WITH_TORCH)
    return()
endif()

add_library(phasm_torch MODULE chain.cpp composed.cpp dense.cpp entry.cpp host.cpp module.cpp
    package.cpp pipeline.cpp quicken.cpp script.cpp silu.c soap.cpp trainer.cpp tuner.cpp)
phasm_configure_target(phasm_torch)
target_include_directories(phasm_torch PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(phasm_torch PRIVATE PHASM_TORCH_VERSION="${PHASM_TORCH_VERSION}")
target_compile_options(phasm_torch PRIVATE -fno-fast-math)
# Its loop is only vectorised at this level.
set_source_files_properties(silu.c PROPERTIES
    COMPILE_OPTIONS "-O3;-ffp-contract=fast" SKIP_UNITY_BUILD_INCLUSION ON)
if(PHASM_SANITIZE)
    # This check needs type information that libtorch does not export.
    target_compile_options(phasm_torch PRIVATE -fno-sanitize=vptr)
endif()
if(PHASM_SANITIZE AND CMAKE_CXX_COMPILER_ID MATCHES Clang)
    # This one needs a C++ runtime in the executable, and clang leaves it out of a C program.
    target_compile_options(phasm_torch PRIVATE -fno-sanitize=function)
endif()
target_link_libraries(phasm_torch PRIVATE phasm_libtorch Threads::Threads)
target_link_options(phasm_torch PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(phasm_torch PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${PHASM_PLUGIN_DIR}"
    LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
    CXX_STANDARD 17 # stated, or clang-tidy would take its own default; a later libtorch raises it
    CXX_VISIBILITY_PRESET hidden CXX_EXTENSIONS OFF)

# Parsing ATen's headers is most of the work, so do it once, unless a tool wants each file's command.
if(NOT CMAKE_EXPORT_COMPILE_COMMANDS)
    set_target_properties(phasm_torch PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()

# libtorch stays where it is when the installation moves, so its path is absolute.
if(NOT PHASM_TORCH_LIBRARY_DIR IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
    set_target_properties(phasm_torch PROPERTIES
        INSTALL_RPATH "${PHASM_TORCH_LIBRARY_DIR}" INSTALL_RPATH_USE_LINK_PATH ON)
endif()
install(TARGETS phasm_torch LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/phasm")
