cmake_minimum_required(VERSION 3.20)

file(STRINGS include/phasm/phasm.h version_line REGEX "define PHASM_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(phasm VERSION ${version} LANGUAGES C
    DESCRIPTION "Swaps an expensive function for a neural surrogate")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" top_level)
option(PHASM_BUILD_TESTS "Build the tests" OFF)
option(PHASM_BUILD_EXAMPLES "Build the examples" ${PHASM_BUILD_TESTS})
option(PHASM_BUILD_BENCH "Build the benchmarks" OFF)
option(PHASM_WERROR "Treat warnings as errors" OFF)
set(PHASM_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(top_level AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()

include(cmake/PhasmTargets.cmake)
include(cmake/PhasmTorch.cmake)
include(cmake/PhasmDwarf.cmake)
include(cmake/PhasmIsolation.cmake)

add_subdirectory(src)
add_subdirectory(shim)

phasm_keep_layout(phasm)
foreach(companion phasm_cli phasm_torch)
    if(TARGET ${companion})
        phasm_keep_layout(${companion})
        # A program that links the library trains through these, even if it builds only itself.
        if(NOT top_level)
            add_dependencies(phasm ${companion})
        endif()
    endif()
endforeach()

if(TARGET phasm_torch)
    # With no source path in its messages, the plugin is the same wherever it is built.
    target_compile_options(phasm_torch PRIVATE "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")
    # clang-tidy and clangd need a command for each file.
    if(top_level AND CMAKE_EXPORT_COMPILE_COMMANDS)
        set_target_properties(phasm_torch PROPERTIES UNITY_BUILD OFF)
    endif()
endif()

include(cmake/PhasmInstall.cmake)
if(top_level)
    include(cmake/PhasmPackage.cmake)
endif()

if(PHASM_BUILD_TESTS)
    enable_testing()
endif()
if(PHASM_BUILD_EXAMPLES)
    add_subdirectory(examples)
endif()
if(PHASM_BUILD_TESTS OR PHASM_BUILD_BENCH)
    add_subdirectory(tests/support)
endif()
if(PHASM_BUILD_TESTS)
    add_subdirectory(tests)
elseif(PHASM_BUILD_BENCH OR PHASM_SANITIZE MATCHES fuzzer)
    add_subdirectory(tests/fuzz)
endif()
if(PHASM_BUILD_BENCH)
    add_subdirectory(bench)
endif()
