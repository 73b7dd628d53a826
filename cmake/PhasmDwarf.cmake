# Looks for elfutils' libelf and libdw, and sets PHASM_DWARF_FOUND.

option(PHASM_WITH_DWARF "Let the command read built programs, if libdw is found" ON)
set(PHASM_DWARF_FOUND OFF)
if(NOT PHASM_WITH_DWARF)
    return()
endif()

find_path(PHASM_DWARF_INCLUDE_DIR elfutils/libdw.h)
find_library(PHASM_DW_LIBRARY dw)
find_library(PHASM_ELF_LIBRARY elf)
if(PHASM_DWARF_INCLUDE_DIR AND PHASM_DW_LIBRARY AND PHASM_ELF_LIBRARY)
    set(PHASM_DWARF_FOUND ON)
else()
    message(STATUS "No libdw: to trace, profile or change a built program, install libdw-dev")
endif()
