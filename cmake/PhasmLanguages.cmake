# C++ and Fortran for the tests and examples that are written in them. Both are optional.

include_guard(GLOBAL)
include(CheckLanguage)

# Enables CXX or Fortran for the current folder if it can, and sets `result` to whether it did.
macro(phasm_try_language language result)
    check_language(${language})
    if(CMAKE_${language}_COMPILER)
        enable_language(${language})
        set(${result} ON)
    else()
        unset(CMAKE_${language}_COMPILER CACHE)
        set(${result} OFF)
    endif()
    # One program cannot have the sanitizer runtimes of two makers.
    if(PHASM_SANITIZE AND NOT CMAKE_${language}_COMPILER_ID STREQUAL CMAKE_C_COMPILER_ID)
        set(${result} OFF)
    endif()
    if(NOT ${result})
        file(RELATIVE_PATH phasm_folder "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
        message(STATUS "phasm: no suitable ${language} compiler, so that part of ${phasm_folder} "
            "is left out")
    endif()
endmacro()

function(phasm_use_cxx target standard)
    set_target_properties(${target} PROPERTIES
        CXX_STANDARD ${standard} CXX_STANDARD_REQUIRED ON CXX_EXTENSIONS OFF)
endfunction()

# Compiles the phasm module into `target`, as a user's build does.
function(phasm_use_fortran target)
    target_sources(${target} PRIVATE "${PROJECT_SOURCE_DIR}/include/phasm/phasm.f90")
    # Ninja does not see what a Fortran INCLUDE line reads.
    file(GLOB parts "${PROJECT_SOURCE_DIR}/include/phasm/fortran/*.inc")
    set_source_files_properties("${PROJECT_SOURCE_DIR}/include/phasm/phasm.f90" PROPERTIES
        OBJECT_DEPENDS "${parts}")
    set_target_properties(${target} PROPERTIES
        Fortran_MODULE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${target}-modules")
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-Wall;-Wextra>")
endfunction()
