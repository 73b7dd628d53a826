# Looks for libclang 19 or newer, and sets PHASM_CLANG_FOUND. Older ones cannot name an operator.

option(PHASM_WITH_CLANG "Let the command read C and C++ source, if libclang is found" ON)
set(PHASM_CLANG_FOUND OFF)
if(NOT PHASM_WITH_CLANG)
    return()
endif()

set(roots /usr/lib/llvm-19 /usr/lib/llvm-20 /usr/lib/llvm-21)
find_path(PHASM_CLANG_INCLUDE_DIR clang-c/Index.h HINTS ${Clang_ROOT} ENV Clang_ROOT ${roots}
    PATH_SUFFIXES include)
if(PHASM_CLANG_INCLUDE_DIR)
    find_library(PHASM_CLANG_LIBRARY clang HINTS "${PHASM_CLANG_INCLUDE_DIR}/.."
        PATH_SUFFIXES lib lib64)
    file(STRINGS "${PHASM_CLANG_INCLUDE_DIR}/clang-c/Index.h" recent
        REGEX "clang_Cursor_getBinaryOpcode\\(")
    if(recent AND PHASM_CLANG_LIBRARY AND NOT CMAKE_CROSSCOMPILING)
        set(PHASM_CLANG_FOUND ON)
    endif()
endif()
if(NOT PHASM_CLANG_FOUND)
    message(STATUS "No libclang 19: for phasm discover, install libclang-19-dev or set Clang_ROOT")
endif()
